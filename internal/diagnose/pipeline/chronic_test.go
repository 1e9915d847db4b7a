package pipeline_test

import (
	"slices"
	"testing"
	"time"

	"srelens/internal/diagnose"
	"srelens/internal/telemetry"
)

var twoDays = incident.Before(30 * time.Hour).Union(incident)

func ago(hours int) time.Time { return incident.From.Add(-time.Duration(hours) * time.Hour) }

func withShop(more ...curve) []curve { return append(serving(steady(0), "shop"), more...) }

func latency(value func(time.Time) float64) curve {
	return curve{"request_latency_seconds", of("cart"), value}
}

func wantVerdict(t *testing.T, report diagnose.Report, verdict diagnose.Verdict, texts ...string) {
	t.Helper()
	if report.Verdict != verdict {
		t.Fatalf("got %s, want %s: %s %v", report.Verdict, verdict, report.Summary, report.NotChecked)
	}
	wantText(t, report.Summary, texts...)
}

func TestAnOutageThatIsOlderThanTheBaseline(t *testing.T) {
	for name, c := range map[string]struct {
		curves []curve
		kind   diagnose.FaultKind
		began  time.Time
	}{
		"slow for eight hours":       {[]curve{latency(since(ago(8), 0.1, 5))}, diagnose.FaultSlow, ago(8)},
		"5% failing for eight hours": {serving(since(ago(8), 0.0005, 0.05), "cart"), diagnose.FaultErrors, ago(8)},
		"40% failing for over a day": {serving(since(ago(26), 0, 0.4), "cart"), diagnose.FaultErrors, ago(26)},
		"twice as bad as yesterday":  {serving(since(ago(8), 0.11, 0.23), "cart"), diagnose.FaultErrors, time.Time{}},
		"a crash loop for eight hours": {[]curve{
			{"kube_pod_container_status_waiting_reason", map[string]any{"pod": "cart-7d9f8c6b5d-x2x4z", "reason": "CrashLoopBackOff"}, since(ago(8), -1, 1)},
		}, diagnose.FaultErrors, time.Time{}},
		"a route beside a busy one": {[]curve{
			{"http_requests_total", of("cart", "code", "200", "route", "/"), steady(50)},
			{"http_requests_total", of("cart", "code", "200", "route", "/pay"), since(ago(8), 0.4, 0)},
			{"http_requests_total", of("cart", "code", "500", "route", "/pay"), since(ago(8), 0, 0.4)},
		}, diagnose.FaultErrors, ago(8)},
	} {
		t.Run(name, func(t *testing.T) {
			sources := recorded(t, twoDays, time.Minute, withShop(c.curves...)...)
			for _, req := range []diagnose.Request{asked, {Search: lastHour, Now: incident.To}} {
				report := run(t, sources, req)
				wantCause(t, report, "cart", c.kind)
				if !c.began.IsZero() {
					wantNear(t, "it began", report.Began, c.began, 20*time.Minute)
				}
			}
		})
	}
}

func TestAFaultThatLastedIsNotExcusedByTheNextDay(t *testing.T) {
	data := telemetry.Window{From: lastHour.From, To: incident.To.Add(26 * time.Hour)}
	report := run(t, recorded(t, data, time.Minute, withShop(latency(since(incident.From, 0.1, 0.5)))...), diagnose.Request{Window: incident, Now: data.To})
	wantCause(t, report, "cart", diagnose.FaultSlow)
	wantText(t, report.Evidence[0].Query, `cart"}`)
}

func TestAChronicStateIsNamedAndIsTroubleWhenAskedAbout(t *testing.T) {
	healthy := recorded(t, twoDays, time.Minute, withShop(latency(steady(0.1)))...).Sources(telemetry.Metrics)
	for state, sources := range map[string]telemetry.Catalog{
		"cart (an outage)": recorded(t, twoDays, time.Minute, withShop(curve{"up", of("cart"), steady(0)})...),
		"cart (constant errors in its log)": slices.Concat(healthy, logged(t,
			chatter{"cart", "ERROR", "cannot read an optional file", twoDays, 5 * time.Second}, chatter{"cart", "INFO", "tick", twoDays, 20 * time.Second})),
	} {
		wantVerdict(t, run(t, sources, asked), diagnose.NoAnomaly, state)
		if report := run(t, sources, diagnose.Request{Window: incident, Now: incident.To, Service: "cart"}); !report.Verdict.Trouble() {
			t.Errorf("%s, asked about: %s", state, report.Summary)
		}
	}
}

func TestALogOfNothingButErrorsIsTroubleWhereNothingElseCouldShowIt(t *testing.T) {
	logs := logged(t, chatter{"shop", "INFO", "served", lastHour, 2 * time.Second}, chatter{"cart", "ERROR", "cannot reach the database", lastHour, time.Second})
	if report := run(t, logs, asked); !report.Verdict.Trouble() || report.Suspects[0].Service != "cart" {
		t.Errorf("got %s: %s", report.Verdict, report.Summary)
	}
}

func TestASignalWithoutABaselineIsNoAllClear(t *testing.T) {
	sources := slices.Concat(recorded(t, incident, 15*time.Second, withShop(latency(steady(9)))...), logged(t, chatter{"shop", "INFO", "served", lastHour, 2 * time.Second}))
	wantVerdict(t, run(t, sources, diagnose.Request{Window: incident, Baseline: incident.Before(time.Hour), Now: incident.To}), diagnose.InsufficientData, "metrics have no baseline")
}

func TestADeprecationLoggedAsAnErrorIsNoFault(t *testing.T) {
	sources := slices.Concat(recorded(t, lastHour, time.Minute, withShop()...), logged(t,
		chatter{"shop", "INFO", "served", lastHour, 2 * time.Second}, chatter{"shop", "ERROR", "DeprecationWarning: this option will be removed", incident, 5 * time.Second}))
	wantVerdict(t, run(t, sources, asked), diagnose.NoAnomaly)
}
