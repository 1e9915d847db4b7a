package pipeline_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"srelens/internal/diagnose"
)

func TestAServiceWhoseErrorsAreAboutACallIsNotNamedTheCause(t *testing.T) {
	for text, want := range map[string]diagnose.Verdict{
		"dial tcp 10.0.0.7:8080: connect: connection refused": diagnose.CauseUnclear,
		"The operation was aborted due to timeout":            diagnose.CauseUnclear,
		"index out of range":                                  diagnose.CauseFound,
	} {
		sources := slices.Concat(recorded(t, lastHour, 30*time.Second, serving(fromIncident(0, 0.9), "door")...), logged(t,
			chatter{"door", "INFO", "served", lastHour, time.Second},
			chatter{"door", "ERROR", "handled request", incident, time.Second},
			chatter{"door", "ERROR", text, incident, time.Second}))
		if report := run(t, sources, asked); report.Verdict != want {
			t.Errorf("%q gave %s: %s", text, report.Verdict, report.Summary)
		}
	}
}

func TestAnyServiceMayBeBehindABackendThatHasAnotherName(t *testing.T) {
	sources := recorded(t, lastHour, 30*time.Second, slices.Concat(serving(fromIncident(0, 0.5), "shop"), []curve{
		{"haproxy_up", of("door"), steady(1)},
		{"haproxy_backend_status", of("door", "proxy", "default", "state", "UP"), steady(1)},
		{"haproxy_frontend_http_responses_total", of("door", "code", "2xx"), fromIncident(20, 10)},
		{"haproxy_frontend_http_responses_total", of("door", "code", "5xx"), fromIncident(0, 10)},
	})...)
	req := asked
	req.Service = "door"
	report := run(t, sources, req)
	wantCause(t, report, "shop", diagnose.FaultErrors)
	if !strings.Contains(strings.Join(report.Notes, " "), "could not be restricted") {
		t.Errorf("notes: %v", report.Notes)
	}
}

func TestBeingCalledByAProxySaysNothingOfWhatAServiceDependsOn(t *testing.T) {
	sources := recorded(t, lastHour, 30*time.Second, slices.Concat(serving(fromIncident(0, 0.5), "shop"), []curve{
		{"haproxy_up", of("door"), steady(1)},
		{"haproxy_backend_status", of("door", "proxy", "shop", "state", "UP"), steady(1)},
		{"redis_up", of("cache"), fromIncident(1, 0)},
	})...)
	for _, service := range []string{"door", "shop"} {
		req := asked
		req.Service = service
		wantCause(t, run(t, sources, req), "cache", diagnose.FaultDown)
	}
}

func TestAnAllClearDoesNotCoverDependenciesThatAreUnknown(t *testing.T) {
	req := asked
	req.Service = "shop"
	report := run(t, recorded(t, lastHour, 30*time.Second, append(serving(steady(0), "shop"),
		curve{"haproxy_backend_status", of("door", "proxy", "shop", "state", "UP"), steady(1)})...), req)
	wantText(t, report.Summary, "of shop changed")
}

func TestAServiceThatIsNoLongerCalledLeadsToItsCaller(t *testing.T) {
	req := asked
	req.Service, req.Topology = "shop", map[string][]string{"door": {"shop"}}
	wantCause(t, run(t, recorded(t, lastHour, 30*time.Second,
		curve{"http_requests_total", of("shop", "code", "200"), fromIncident(20, 0)},
		curve{"up", of("door"), fromIncident(1, 0)}), req), "door", diagnose.FaultDown)
}

func TestAnUptimeThatStandsStillIsAnOutage(t *testing.T) {
	uptime := func(until time.Time) func(time.Time) float64 {
		// So large a value is recorded without noise.
		return func(at time.Time) float64 { return float64(min(at.Unix(), until.Unix())) }
	}
	cache := func(until time.Time) []curve {
		return []curve{{"varnish_up", of("cache"), steady(1)}, {"varnish_backend_up", of("cache"), steady(0)}, {"varnish_main_uptime", of("cache"), uptime(until)}}
	}
	wantCause(t, diagnosed(t, serving(steady(0), "shop"), cache(incident.From)), "cache", diagnose.FaultDown)
	if report := diagnosed(t, serving(steady(0), "shop"), cache(incident.To)); report.Verdict != diagnose.NoAnomaly {
		t.Errorf("while it runs, got %s: %s", report.Verdict, report.Summary)
	}
}
