//go:build live

package eval

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"srelens/internal/app/wiring"
	"srelens/internal/assistant/tool"
	"srelens/internal/config"
	"srelens/internal/dataset/recording"
	"srelens/internal/dataset/replay"
	"srelens/internal/dataset/simulate"
	"srelens/internal/diagnose"
	"srelens/internal/source/remote/remotetest"
	"srelens/internal/telemetry"
)

// BenchmarkSlowServers diagnoses the synthetic demo incident in real Prometheus,
// Loki and Tempo, where no answer comes sooner than after 200 ms.
func BenchmarkSlowServers(b *testing.B) {
	loki, tempo, receiver := os.Getenv("SRELENS_TEST_LOKI_URL"), os.Getenv("SRELENS_TEST_TEMPO_URL"), os.Getenv("SRELENS_TEST_TEMPO_OTLP_URL")
	if slices.Contains([]string{loki, tempo, receiver}, "") {
		b.Skip("the addresses of Loki and Tempo are not all set")
	}
	sim, dir, tenant, prometheus := must(simulate.New(simulate.Options{Seed: 1})), b.TempDir(), rand.Text(), remotetest.StartPrometheus(b, "").URL
	writer := must(recording.Create(dir))
	must(0, sim.Emit(writer))
	must(0, writer.Finish(recording.Manifest{}))
	var requests atomic.Int64
	stack := must(wiring.New(must(config.Parse(fmt.Appendf(nil, `datasources:
  - {uid: metrics, type: prometheus, url: %q}
  - {uid: logs, type: loki, url: %q, tenant: %q}
  - {uid: traces, type: tempo, url: %q, tenant: %q}
`, slowed(b, prometheus, &requests), slowed(b, loki, &requests), tenant, slowed(b, tempo, &requests), tenant), os.LookupEnv)), wiring.Options{}))
	b.Cleanup(stack.Close)
	view := must(stack.View(b.Context(), time.UTC, nil))
	replayed := must(replay.Folder(b.Context(), dir, must(replay.NewPusher(b.Context(), replay.Targets{
		RemoteWrite: prometheus + "/api/v1/write", Logs: loki + "/otlp/v1/logs", Traces: receiver + "/v1/traces",
		Header: http.Header{"X-Scope-Orgid": {tenant}},
	})), replay.Options{Live: view.Catalog, Wait: 5 * time.Minute, Progress: func(string) {}}))
	window := sim.Truth().Window.Shift(time.Duration(replayed.ShiftSeconds) * time.Second)

	for _, crowd := range []struct {
		name   string
		people int
		window func(person int) telemetry.Window
	}{
		{"one", 1, func(int) telemetry.Window { return window }},
		{"one with no window", 1, func(int) telemetry.Window { return telemetry.Window{} }},
		{"12 with one window", 12, func(int) telemetry.Window { return window }},
		{"12 with no window", 12, func(int) telemetry.Window { return telemetry.Window{} }},
		{"12 with a window each", 12, func(i int) telemetry.Window { return window.Shift(time.Duration(i) * 10 * time.Second) }},
	} {
		b.Run(crowd.name, func(b *testing.B) {
			for b.Loop() {
				requests.Store(0)
				first, last, start := make([]float64, crowd.people), make([]float64, crowd.people), time.Now()
				var group sync.WaitGroup
				for i := range crowd.people {
					group.Go(func() {
						ctx, cancel := context.WithTimeout(b.Context(), tool.DefaultTimeout)
						defer cancel()
						report, err := stack.Diagnose(ctx, view, diagnose.Request{
							Window: crowd.window(i), FirstFinding: func(string) { first[i] = cmp.Or(first[i], time.Since(start).Seconds()) },
						})
						if last[i] = time.Since(start).Seconds(); err != nil || first[i] == 0 || !report.Verdict.Trouble() || report.Suspects[0].Service != sim.Truth().Culprits[0].Name {
							b.Errorf("%s %v, error %v", report.Summary, report.NotChecked, err)
						}
					})
				}
				group.Wait()
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(slices.Max(first), "s-to-first-finding")
				b.ReportMetric(slices.Max(last), "s-to-answer")
				b.ReportMetric(float64(requests.Load()), "requests")
			}
		})
	}
}

// slowed returns the address of a proxy that holds each answer until 200 ms have passed.
func slowed(b *testing.B, server string, requests *atomic.Int64) string {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(server)))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		due, held := time.After(200*time.Millisecond), *proxy
		held.ErrorLog = log.New(io.Discard, "", 0) // of reads that a diagnosis gave up
		held.ModifyResponse = func(*http.Response) error { <-due; return nil }
		held.ServeHTTP(w, r)
	}))
	b.Cleanup(front.Close)
	return front.URL
}
