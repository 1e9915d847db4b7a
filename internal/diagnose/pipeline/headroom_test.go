package pipeline_test

import (
	"testing"
	"time"

	"srelens/internal/diagnose"
)

func TestMemoryIsTroubleUnlessItSettlesWithRoomToSpare(t *testing.T) {
	const gigabyte = 1e9
	pod := map[string]any{"pod": "cart-7d9f8c6b5d-x2x4z", "container": "app"}
	leaking := func(at time.Time) float64 {
		return (2 + 1.5*max(0, at.Sub(incident.From).Seconds()/incident.Duration().Seconds())) * gigabyte
	}
	for name, c := range map[string]struct {
		used    func(time.Time) float64
		limit   float64
		trouble bool
	}{
		"settled at 30% of its limit":            {since(incident.From, 2*gigabyte, 3*gigabyte), 10 * gigabyte, false},
		"settled at 75% of its limit":            {since(incident.From, 2*gigabyte, 3*gigabyte), 4 * gigabyte, true},
		"settled with no known limit":            {since(incident.From, 2*gigabyte, 3*gigabyte), -1, true},
		"tripled":                                {since(incident.From, 2*gigabyte, 6*gigabyte), 20 * gigabyte, true},
		"doubled, by 30 MB":                      {since(incident.From, 3e7, 6e7), -1, false},
		"doubled, by 30 MB, to 90% of its limit": {since(incident.From, 3e7, 6e7), 6.6e7, true},
		"still growing":                          {leaking, 10 * gigabyte, true},
	} {
		t.Run(name, func(t *testing.T) {
			report := run(t, recorded(t, lastHour, 30*time.Second, append(serving(steady(0), "cart"),
				curve{"container_memory_working_set_bytes", pod, c.used},
				curve{"container_spec_memory_limit_bytes", pod, steady(c.limit)})...), asked)
			if c.trouble {
				wantCause(t, report, "cart", diagnose.FaultMemory)
			} else if report.Verdict != diagnose.NoAnomaly {
				t.Errorf("got %s: %s", report.Verdict, report.Summary)
			}
		})
	}
}

func TestADiskThatStaysNextToEmptyIsNoTrouble(t *testing.T) {
	for quota, trouble := range map[float64]bool{2e9: false, 2e7: true} {
		report := diagnosed(t, serving(steady(0), "cart"), []curve{
			{"etcd_mvcc_db_total_size_in_bytes", of("store"), fromIncident(1e6, 1.5e7)},
			{"etcd_server_quota_backend_bytes", of("store"), steady(quota)},
		})
		if report.Verdict.Trouble() != trouble {
			t.Errorf("with a quota of %g, got %s: %s", quota, report.Verdict, report.Summary)
		}
	}
}
