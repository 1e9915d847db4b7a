package site

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"srelens/internal/assistant/chat"
)

// Grafana serves these without a login, so no label holds anything that a user
// or a model wrote.
var (
	requests     = counter("http_requests_total", "Requests answered.", "route", "status")
	runs         = counter("runs_total", "Runs that have ended.", "kind", "stop_reason")
	runSeconds   = seconds("run_duration_seconds", "How long runs took.", "kind")
	unsupported  = counter("unsupported_claims_total", "Claims in answers that the evidence did not support.")
	toolCalls    = counter("tool_calls_total", "Tool calls.", "tool", "status")
	toolSeconds  = seconds("tool_duration_seconds", "How long tool calls took.", "tool")
	modelCalls   = counter("model_calls_total", "Calls to a model.", "outcome")
	modelSeconds = seconds("model_duration_seconds", "How long calls to a model took.")
	modelTokens  = counter("model_tokens_total", "Tokens charged.", "type")
	activeRuns   = promauto.NewGauge(prometheus.GaugeOpts{Namespace: "srelens", Name: "active_runs", Help: "Runs under way on this replica."})
)

func counter(name, help string, labels ...string) *prometheus.CounterVec {
	return promauto.NewCounterVec(prometheus.CounterOpts{Namespace: "srelens", Name: name, Help: help}, labels)
}

func seconds(name, help string, labels ...string) *prometheus.HistogramVec {
	buckets := []float64{0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600}
	return promauto.NewHistogramVec(prometheus.HistogramOpts{Namespace: "srelens", Name: name, Help: help, Buckets: buckets}, labels)
}

func countRun(_ chat.Principal, turn chat.Turn) {
	runs.WithLabelValues(string(turn.Kind), string(turn.Result.StopReason)).Inc()
	runSeconds.WithLabelValues(string(turn.Kind)).Observe(turn.FinishedAt.Sub(turn.StartedAt).Seconds())
	unsupported.WithLabelValues().Add(float64(len(turn.Result.Unsupported)))
}

// StorageGauge counts, at each scrape, the orgs whose store cannot be written.
func StorageGauge(ctx context.Context, orgs func() []*chat.Service) prometheus.Collector {
	opts := prometheus.GaugeOpts{Namespace: "srelens", Name: "storage_degraded", Help: "Orgs whose store this replica cannot write to."}
	return prometheus.NewGaugeFunc(opts, func() (down float64) {
		for _, service := range orgs() {
			if service.Storage(ctx) == chat.Degraded {
				down++
			}
		}
		return down
	})
}
