package pipeline_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"srelens/internal/app/wiring"
	"srelens/internal/config"
	"srelens/internal/dataset/replay"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/pipeline"
	"srelens/internal/source/remote/remotetest"
	"srelens/internal/telemetry"
)

// wide puts so many services, each with the same gauges, into a real Prometheus.
// The last gauge of the last service but nine rises in the window that it returns.
func wide(t testing.TB, services, names int) (telemetry.Catalog, diagnose.Request) {
	return pushed(t, services, func(service int, window telemetry.Window) []curve {
		name := fmt.Sprintf("svc%03d", service)
		curves := serving(steady(0.001), name)
		for i := range names - 1 {
			curves = append(curves, curve{fmt.Sprintf("kpi_%03d", i), of(name), steady(5)})
		}
		if service == services-10 {
			curves[len(curves)-1].value = within(window, 5, 1000)
		}
		return curves
	})
}

// pushed puts batches of curves into a real Prometheus, and asks about their last five minutes.
func pushed(t testing.TB, batches int, curves func(batch int, window telemetry.Window) []curve) (telemetry.Catalog, diagnose.Request) {
	url, now := remotetest.StartPrometheus(t, "").URL, time.Now().Truncate(time.Minute)
	window := telemetry.Window{From: now}.Before(5 * time.Minute)
	pusher, err := replay.NewPusher(t.Context(), replay.Targets{RemoteWrite: url + "/api/v1/write"})
	if err != nil {
		t.Fatal(err)
	}
	for batch := range batches {
		if err := pusher.Metrics(sampled(window.Before(20*time.Minute).Union(window), time.Minute, curves(batch, window)...)); err != nil {
			t.Fatal(err)
		}
	}
	if err := pusher.Flush(); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Parse(fmt.Appendf(nil, "datasources: [{uid: metrics, type: prometheus, url: %q}]", url), os.LookupEnv)
	if err != nil {
		t.Fatal(err)
	}
	stack, err := wiring.New(cfg, wiring.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stack.Close)
	view, err := stack.View(t.Context(), time.UTC, nil)
	if err != nil {
		t.Fatal(err)
	}
	return view.Catalog, diagnose.Request{Window: window, Now: now}
}

func TestMetricsAreScreenedInARealPrometheus(t *testing.T) {
	sources, req := wide(t, 60, 230)
	wantCause(t, run(t, sources, req), "svc050", diagnose.FaultUnknown)
	req.Window = req.Window.Shift(-6 * time.Minute)
	if report := run(t, sources, req); report.Verdict != diagnose.NoAnomaly {
		t.Errorf("got %s: %s %v", report.Verdict, report.Summary, report.NotChecked)
	}
}

func TestLevelsAreScreenedInARealPrometheus(t *testing.T) {
	for name, c := range standing {
		t.Run(name, func(t *testing.T) {
			sources, req := pushed(t, 1, func(int, telemetry.Window) []curve { return append(crowd(), c.curves...) })
			wantCause(t, run(t, sources, req), "cart", c.kind)
		})
	}
}

func BenchmarkARealPrometheus(b *testing.B) {
	for _, size := range [][2]int{{10, 882}, {200, 300}, {500, 1999}} {
		b.Run(fmt.Sprintf("%d services, %d names", size[0], size[1]), func(b *testing.B) {
			sources, req := wide(b, size[0], size[1])
			for b.Loop() {
				report, err := pipeline.Run(b.Context(), sources, req)
				if err != nil || !report.Verdict.Trouble() || report.Suspects[0].Service != fmt.Sprintf("svc%03d", size[0]-10) {
					b.Fatalf("%s %v, error %v", report.Summary, report.NotChecked, err)
				}
				b.ReportMetric(float64(report.Requests), "requests")
			}
		})
	}
}
