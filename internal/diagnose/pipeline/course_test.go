package pipeline_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/pipeline"
	"srelens/internal/telemetry"
)

func TestTheCourseDoesNotDependOnTheWindow(t *testing.T) {
	data := lastHour.Union(incident.Shift(time.Hour))
	sources := recorded(t, data, 15*time.Second, serving(within(incident, 0, 0.2), "cart")...)
	for _, offset := range []time.Duration{-10 * time.Minute, 0, 10 * time.Minute} {
		report := run(t, sources, diagnose.Request{Window: incident.Shift(offset), Now: data.To})
		wantCause(t, report, "cart", diagnose.FaultErrors)
		wantNear(t, "it began", report.Began, incident.From, time.Minute)
		wantNear(t, "it ended", report.Ended, incident.To, time.Minute)
		for _, event := range report.Timeline {
			wantNear(t, event.Summary, event.Time, incident.From, time.Minute)
		}
	}
}

func TestACounterOfErrorsThatIsBornInTheWindowDatesTheTrouble(t *testing.T) {
	report := diagnosed(t, serving(steady(0), "cart"), []curve{{"payment_errors_total", of("cart"), fromIncident(-1, 5)}})
	if wantCause(t, report, "cart", diagnose.FaultErrors); strings.Contains(report.Summary, "or earlier") {
		t.Error(report.Summary)
	}
}

func TestTheNextStepNamesTheMinuteInWhichTroubleBegan(t *testing.T) {
	for quarter := range 4 {
		start := incident.From.Add(3*time.Minute + time.Duration(quarter)*15*time.Second)
		report := run(t, recorded(t, lastHour, 5*time.Second, serving(since(start, 0, 0.3), "cart")...), asked)
		wantCause(t, report, "cart", diagnose.FaultErrors)
		wantText(t, report.Suspects[0].Fault.NextStep, report.Began.Format("15:04"))
	}
}

func TestWhatGoesOnComesBeforeWhatWasWorse(t *testing.T) {
	earlier := incident.Shift(-40 * time.Minute)
	report := run(t, recorded(t, lastHour, 30*time.Second, append(serving(within(earlier, 0, 1), "shop"), serving(within(incident, 0, 0.1), "cart")...)...),
		diagnose.Request{Search: lastHour, Now: lastHour.To})
	if wantCause(t, report, "cart", diagnose.FaultErrors); len(report.OtherIncidents) != 1 || report.OtherIncidents[0].Intersect(earlier).Empty() {
		t.Errorf("the other incidents are %v", report.OtherIncidents)
	}
}

func TestOnlyOneNamespacesServiceFails(t *testing.T) {
	report := run(t, recorded(t, lastHour, time.Minute,
		append(serving(steady(0), "cart", "namespace", "blue"), serving(since(incident.From, 0, 0.3), "cart", "namespace", "green")...)...), asked)
	if wantCause(t, report, "cart", diagnose.FaultErrors); report.Suspects[0].Scope[telemetry.Namespace] != "green" {
		t.Errorf("the scope is %v", report.Suspects[0].Scope)
	}
	wantText(t, report.Summary, "namespace=green")
}

func TestADeclaredTopologyTellsTheCauseFromItsVictims(t *testing.T) {
	failing := since(incident.From, 0, 0.3)
	sources := recorded(t, lastHour, time.Minute, slices.Concat(serving(failing, "front"), serving(failing, "orders"), serving(steady(0), "mail"))...)
	req := asked
	if report := run(t, sources, req); report.Verdict != diagnose.CauseUnclear || !strings.Contains(report.ToTellApart, "topology") {
		t.Errorf("without a topology: %s, %q", report.Verdict, report.ToTellApart)
	}
	req.Service = "mail"
	wantText(t, strings.Join(run(t, sources, req).Notes, " "), "could not be restricted to mail")

	req.Topology = map[string][]string{"front": {"orders", "mail"}}
	report := run(t, sources, req)
	wantText(t, string(report.Verdict)+strings.Join(report.Notes, " "), "no_anomaly", "trouble in front and orders")
	req.Service = ""
	if report = run(t, sources, req); !slices.Equal(blamed(report), []string{"service orders"}) || report.Affected[0].Service != "front" {
		t.Errorf("blamed %v, with the affected %v", blamed(report), report.Affected)
	}
}

func TestWhatHappensEveryDayIsRoutine(t *testing.T) {
	days := incident.Before(26 * time.Hour).Union(incident)
	nightly := func(at time.Time) float64 {
		return max(within(incident, 10, 80)(at), within(incident.Shift(-24*time.Hour), 10, 75)(at))
	}
	sources := recorded(t, days, time.Minute, curve{"cpu_usage", of("batch"), nightly})
	if report := run(t, sources, asked); report.Verdict != diagnose.NoAnomaly {
		t.Errorf("got %s: %s", report.Verdict, report.Summary)
	}
	// Failures are never routine.
	daily := func(at time.Time) float64 { return nightly(at)/100 - 0.1 }
	wantCause(t, run(t, recorded(t, days, time.Minute, serving(daily, "cart")...), asked), "cart", diagnose.FaultErrors)
}

func TestAUserCanIgnoreAMetricOrGiveItARole(t *testing.T) {
	sources := recorded(t, lastHour, time.Minute, curve{"cups", of("a"), steady(3)}, curve{"brew_time", of("b"), since(incident.From, 10, 70)})
	req := asked
	req.Metrics = metric.NewTable([]metric.Rule{{Match: "brew_*", Role: metric.Latency}})
	wantCause(t, run(t, sources, req), "b", diagnose.FaultSlow)
	req.Metrics = metric.NewTable([]metric.Rule{{Match: "brew_*", Role: metric.Ignore}})
	if report := run(t, sources, req); report.Verdict != diagnose.NoAnomaly {
		t.Errorf("got %s: %s", report.Verdict, report.Summary)
	}
}

func TestHousekeepingOfStockExportersIsNoFault(t *testing.T) {
	curves := serving(steady(0), "shop")
	for _, name := range []string{"haproxy_backend_max_sessions", "haproxy_backend_response_time_average_seconds", "haproxy_server_check_failures_total", "python_gc_collections_total"} {
		curves = append(curves, curve{name, of("edge"), since(incident.From, 2, 200)})
	}
	// The exporter's own process is not Redis.
	curves = append(curves, curve{"redis_up", of("redis"), steady(1)}, curve{"process_resident_memory_bytes", of("redis"), since(incident.From, 1e7, 9e7)})
	if report := run(t, recorded(t, lastHour, time.Minute, curves...), asked); report.Verdict != diagnose.NoAnomaly {
		t.Errorf("got %s: %s", report.Verdict, report.Summary)
	}
}

func TestABadReleaseIsNamedWithItsRollback(t *testing.T) {
	data := lastHour.Union(incident.Shift(20 * time.Minute))
	sources := recorded(t, data, 15*time.Second, append(serving(within(incident, 0, 0.4), "orders"),
		curve{"app_info", of("orders", "version", "1.4.2"), within(incident, 1, -1)}, curve{"app_info", of("orders", "version", "1.5.0"), within(incident, -1, 1)})...)
	during := run(t, sources, diagnose.Request{Window: incident.Shift(-5 * time.Minute), Now: incident.To.Add(-5 * time.Minute)})
	wantCause(t, during, "orders", diagnose.FaultBadRelease)
	wantText(t, during.Suspects[0].Fault.Summary+during.Suspects[0].Fault.NextStep, "orders went from 1.4.2 to 1.5.0 at 12:00", "Roll orders back to 1.4.2")

	after := run(t, sources, diagnose.Request{Window: incident, Now: data.To})
	wantText(t, after.Suspects[0].Fault.NextStep, "went back to 1.4.2 at 12:15")
	changes, err := pipeline.Changes(t.Context(), sources, diagnose.Request{Window: data})
	if err != nil || len(changes.Changes) != 2 || changes.Changes[0].Summary != "version 1.4.2 to 1.5.0" || changes.Changes[1].Summary != "version 1.5.0 to 1.4.2" {
		t.Errorf("the changes are %+v, error %v", changes.Changes, err)
	}
}

func TestNothingIsRuledOutBesideFiguresThatDoubled(t *testing.T) {
	restless := func(at time.Time) float64 {
		return map[bool]float64{true: 100, false: 5}[at.Minute()%7 == 0 || incident.Contains(at) && at.Minute()%2 == 0]
	}
	report := run(t, recorded(t, lastHour, time.Minute, append(serving(since(incident.From, 0, 0.3), "cart"), curve{"cpu_usage", of("cart"), restless})...), asked)
	if len(report.RuledOut) != 1 || !strings.HasPrefix(report.RuledOut[0].Summary, "Traffic") {
		t.Errorf("ruled out: %v", report.RuledOut)
	}
}

func TestWhatIsFoundSoFarIsToldOnTheWay(t *testing.T) {
	told := func(failing float64, req diagnose.Request) (texts []string) {
		req.FirstFinding = func(text string) { texts = append(texts, text) }
		run(t, recorded(t, lastHour, 15*time.Second, serving(within(incident, 0, failing), "cart")...), req)
		return texts
	}
	for _, req := range []diagnose.Request{asked, {Search: lastHour, Now: lastHour.To}} {
		texts := told(0.2, req)
		if len(texts) != 2 {
			t.Fatalf("told %q", texts)
		}
		wantText(t, texts[0], "First sign, in cart: share of failed requests", "at about 12:00")
		wantText(t, texts[1], "trouble in cart")
		if texts := told(0, req); len(texts) > 0 {
			t.Errorf("told %q of a healthy service", texts)
		}
	}
}
