package pipeline_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"srelens/internal/diagnose"
	"srelens/internal/telemetry"
)

// crowd is so many services and metrics of errors that those later in the alphabet are only screened.
func crowd() (curves []curve) {
	for i := range 400 {
		curves = append(curves, curve{fmt.Sprintf("a%02d_errors_total", i%40), of(fmt.Sprintf("svc%03d", i)), steady(0)})
	}
	return curves
}

// standing is trouble in cart that hardly differs from its baseline.
var standing = map[string]struct {
	kind   diagnose.FaultKind
	curves []curve
}{
	"a pool in full use": {diagnose.FaultConnectionPool, []curve{{"hikaricp_connections_active", of("cart"), steady(20)}, {"hikaricp_connections_max", of("cart"), steady(20)}}},
	"a volume that fills its last tenth": {diagnose.FaultDisk, []curve{
		{"kubelet_volume_stats_used_bytes", map[string]any{"persistentvolumeclaim": "cart"}, within(incident.Before(time.Hour), 10e9, 9e9)},
		{"kubelet_volume_stats_capacity_bytes", map[string]any{"persistentvolumeclaim": "cart"}, steady(10e9)},
	}},
	"a crash loop": {diagnose.FaultErrors, []curve{
		{"kube_pod_container_status_waiting_reason", map[string]any{"pod": "cart-7d9f8c6b5d-x2x4z", "reason": "CrashLoopBackOff"}, steady(1)},
	}},
	"a third of the requests failing": {diagnose.FaultErrors, serving(steady(0.3), "cart")},
	"every request failing":           {diagnose.FaultErrors, []curve{{"grpc_server_handled_total", of("cart", "grpc_code", "Unavailable"), steady(20)}}},
	"failures with a counter of their own": {diagnose.FaultErrors, []curve{
		{"jobs_failed_total", of("cart"), steady(3)}, {"jobs_requests_total", of("cart"), steady(10)},
	}},
	"a percentage of failures": {diagnose.FaultErrors, []curve{{"jobs_error_percent", of("cart"), steady(40)}}},
}

func TestTroubleThatStandsStillIsFoundInAScreenedMetric(t *testing.T) {
	for name, c := range standing {
		t.Run(name, func(t *testing.T) {
			sources := recorded(t, lastHour, time.Minute, append(crowd(), c.curves...)...)
			wantCause(t, run(t, sources, asked), "cart", c.kind)
			wantCause(t, run(t, sources, diagnose.Request{Search: lastHour, Now: incident.To}), "cart", c.kind)
		})
	}
}

func TestBriefTroubleIsFoundInAScreenedMetric(t *testing.T) {
	brief := telemetry.Window{From: incident.From.Add(-30 * time.Minute)}.Before(5 * time.Minute)
	hours := incident.Before(6 * time.Hour).Union(incident)
	sources := recorded(t, hours, time.Minute, append(crowd(), latency(within(brief, 0.1, 0.6)))...)
	for _, req := range []diagnose.Request{{Window: incident.Before(2 * time.Hour)}, {Search: incident.Before(3 * time.Hour).Union(incident)}} {
		req.Now = incident.To
		wantCause(t, run(t, sources, req), "cart", diagnose.FaultSlow)
	}
	calm := run(t, sources, diagnose.Request{Search: incident.Before(2 * time.Hour).Shift(-time.Hour)})
	wantText(t, strings.Join(calm.NotChecked, " "), "only near the end of the range")
}

func TestAScreenedLatencyIsSetAgainstYesterday(t *testing.T) {
	sources := recorded(t, twoDays, 5*time.Minute, append(crowd(), latency(since(ago(8), 0.1, 5)))...)
	wantCause(t, run(t, sources, asked), "cart", diagnose.FaultSlow)
}

func TestEveryLatencyIsSetAgainstYesterday(t *testing.T) {
	curves := []curve{latency(since(ago(8), 0.1, 5))}
	for i := range 40 {
		curves = append(curves, curve{fmt.Sprintf("a%02d_latency_seconds", i), of("shop"), steady(0.2)})
	}
	wantCause(t, run(t, recorded(t, twoDays, 5*time.Minute, curves...), asked), "cart", diagnose.FaultSlow)
}

func TestScreenedMetricsAtHealthyLevelsRaiseNoAlarm(t *testing.T) {
	sources := recorded(t, lastHour, time.Minute, slices.Concat(crowd(), serving(steady(0.02), "cart"), []curve{
		{"hikaricp_connections_active", of("cart"), steady(17)}, {"hikaricp_connections_max", of("cart"), steady(20)},
		{"jobs_failed_total", of("cart"), steady(0.3)}, {"jobs_requests_total", of("cart"), steady(10)},
	})...)
	wantVerdict(t, run(t, sources, asked), diagnose.NoAnomaly)
}
