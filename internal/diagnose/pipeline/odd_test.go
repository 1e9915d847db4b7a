package pipeline_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"srelens/internal/diagnose"
	"srelens/internal/source/folder"
	"srelens/internal/telemetry"
)

// minutes calls f for each minute of the incident and of the hour before it.
func minutes(f func(at time.Time, stamp pcommon.Timestamp)) {
	for at := incident.From.Add(-time.Hour); at.Before(incident.To); at = at.Add(time.Minute) {
		f(at, pcommon.NewTimestampFromTime(at))
	}
}

// gauge is one synthetic series, which has no point where its value is negative.
type gauge struct {
	name   string
	labels map[string]any
	value  func(time.Time) float64
}

func gauges(t *testing.T, all ...gauge) telemetry.Catalog {
	data, builder := pmetric.NewMetrics(), folder.NewBuilder(folder.Options{})
	for _, g := range all {
		metric := data.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics().AppendEmpty()
		metric.SetName(g.name)
		points := metric.SetEmptyGauge().DataPoints()
		minutes(func(at time.Time, stamp pcommon.Timestamp) {
			if g.value(at) < 0 {
				return
			}
			point := points.AppendEmpty()
			point.SetTimestamp(stamp)
			point.SetDoubleValue(g.value(at))
			if err := point.Attributes().FromRaw(g.labels); err != nil {
				t.Fatal(err)
			}
		})
	}
	if err := builder.Metrics(data); err != nil {
		t.Fatal(err)
	}
	return builder.Build().Catalog()
}

func within(w telemetry.Window, usual, then float64) func(time.Time) float64 {
	return func(at time.Time) float64 {
		if w.Contains(at) {
			return then
		}
		return usual
	}
}

func TestABriefSurgeOnAnIdleRoute(t *testing.T) {
	burst := telemetry.Window{From: incident.From, To: incident.From.Add(5 * time.Minute)}
	report := run(t, gauges(t,
		gauge{"requests", map[string]any{"service": "a", "route": "/"}, within(burst, 10, 10)},
		gauge{"requests", map[string]any{"service": "a", "route": "/export"}, within(burst, 0, 500)},
	), diagnose.Request{Window: incident})
	wantText(t, report.Suspects[0].Summary, "rose from 10 to 510", `mostly with route="/export"`)
}

func TestTrafficThatFellIsNotRuledOut(t *testing.T) {
	report := run(t, gauges(t,
		gauge{"requests", map[string]any{"service": "a"}, within(incident, 100, 5)},
		gauge{"latency", map[string]any{"service": "a"}, within(incident, 10, 900)},
	), diagnose.Request{Window: incident})
	if report.Verdict != diagnose.CauseFound || len(report.RuledOut) > 0 {
		t.Errorf("got %s, and ruled out %v", report.Verdict, report.RuledOut)
	}
}

func TestOneVersionUnderTwoLabelsIsNoRollout(t *testing.T) {
	report := run(t, gauges(t,
		gauge{"latency", map[string]any{"service": "a", "version": "1"}, within(incident, 10, 10)},
		gauge{"threads", map[string]any{"service": "a", "job": "pods", "version": "1"}, within(incident, -1, 10)},
	), diagnose.Request{Window: incident})
	if len(report.Timeline) > 0 {
		t.Errorf("the timeline is %v", report.Timeline)
	}
}

func TestABusyNodeIsBlamedOnlyForWhatItShows(t *testing.T) {
	node := map[string]any{"node": "n1"}
	report := run(t, gauges(t,
		gauge{"node_load1", node, within(incident, 1, 900)},
		gauge{"node_oom_kills", node, within(incident, 1, 900)},
	), diagnose.Request{Window: incident})
	wantText(t, report.Summary, "the node n1: restarts")
}

func TestManyEpisodesInOneRange(t *testing.T) {
	search := incident.Before(40 * time.Hour)
	sources := system{services: 8, metrics: []string{"latency"}, every: 5 * time.Minute, windows: []telemetry.Window{search},
		value: func(service int, _ string, at time.Time) float64 {
			// The services take turns to be slow for a quarter of an hour.
			if quarter := int(at.Sub(search.From) / (15 * time.Minute)); quarter%5 == 3 && quarter/5%8 == service {
				return 900
			}
			return 10
		}}.catalog(t)
	if report := run(t, sources, diagnose.Request{Search: search}); len(report.OtherIncidents) < 25 {
		t.Errorf("saw %d other incidents: %v", len(report.OtherIncidents), report.Notes)
	}
}

func TestABaselineAfterTheWindowIsChartedInOrder(t *testing.T) {
	tomorrow := incident.Shift(24 * time.Hour)
	sources := system{services: 4, metrics: []string{"rpc_latency"}, every: time.Minute, windows: []telemetry.Window{incident, tomorrow}, value: shift("rpc_latency", 10, 80)}.catalog(t)
	sim := copySurge()
	early := sim.Window.Shift(-30 * time.Minute)
	for _, report := range []diagnose.Report{
		run(t, sources, diagnose.Request{Window: incident, Baseline: tomorrow}),
		run(t, sim.Catalog(), diagnose.Request{Window: early, Baseline: sim.Window}),
	} {
		for _, e := range report.Evidence {
			if e.Chart != nil && !slices.IsSortedFunc(e.Chart.Lines[0].Points, func(a, b telemetry.Point) int { return a.Time.Compare(b.Time) }) {
				t.Errorf("the chart of %q is out of order", e.Summary)
			}
		}
	}
}

func TestABaselineOfOneSampleIsNoAllClear(t *testing.T) {
	sources := system{services: 4, metrics: []string{"latency"}, every: 5 * time.Minute, value: shift("latency", 10, 900)}.catalog(t)
	if report := run(t, sources, diagnose.Request{Window: incident, Baseline: incident.Before(5 * time.Minute)}); report.Verdict != diagnose.InsufficientData {
		t.Errorf("got %s: %s", report.Verdict, report.Summary)
	}
}

type slowSearches struct{ telemetry.LogSource }

func (slowSearches) SearchLogs(context.Context, telemetry.LogFilter, telemetry.Window, int) (telemetry.Result[[]telemetry.LogLine], error) {
	return telemetry.Result[[]telemetry.LogLine]{}, telemetry.Errorf(telemetry.Timeout, "too slow")
}

func TestLogsThatWereNotReadAreNeitherClearNorEmpty(t *testing.T) {
	sim := copySurge()
	for _, source := range []telemetry.LogSource{slowSearches{sim.Catalog().Logs()[0]}, logsDown{sim.Catalog().Logs()[0]}} {
		report := run(t, telemetry.Catalog{source}, diagnose.Request{Window: sim.Window.Shift(-20 * time.Minute)})
		if report.Verdict != diagnose.InsufficientData || slices.Contains(report.NotChecked, "logs: no data in this window") {
			t.Errorf("%T: got %s, not checked: %v", source, report.Verdict, report.NotChecked)
		}
	}
}

func TestTelemetryThatNamesNoService(t *testing.T) {
	logs, traces, builder := plog.NewLogs(), ptrace.NewTraces(), folder.NewBuilder(folder.Options{})
	records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	spans := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	minutes(func(at time.Time, stamp pcommon.Timestamp) {
		records.AppendEmpty().SetTimestamp(stamp)
		for i := range byte(5) {
			span := spans.AppendEmpty()
			span.SetName("work")
			span.SetTraceID(pcommon.TraceID{1, byte(at.Hour()), byte(at.Minute()), i})
			span.SetSpanID(pcommon.SpanID{1})
			span.SetStartTimestamp(stamp)
			span.SetEndTimestamp(stamp + 1000)
			if incident.Contains(at) {
				span.Status().SetCode(ptrace.StatusCodeError)
			}
		}
	})
	if err := errors.Join(builder.Logs(logs), builder.Traces(traces)); err != nil {
		t.Fatal(err)
	}
	sources := builder.Build().Catalog()
	report := run(t, sources.Sources(telemetry.Logs), diagnose.Request{Window: incident})
	wantText(t, string(report.Verdict)+strings.Join(report.NotChecked, "\n"), "insufficient_data", "lines that name no service")
	wantText(t, run(t, sources, diagnose.Request{Window: incident}).Summary, "most likely unknown_service")
}

func TestAnAllClearForOneServiceSaysNothingOfOthers(t *testing.T) {
	sim := copySurge()
	report := run(t, sim.Catalog(), diagnose.Request{Window: sim.Window, Service: "auth", Changes: func(context.Context, telemetry.Window) ([]telemetry.Change, error) {
		return []telemetry.Change{{Time: sim.Window.From, Text: "Deploy media", Deploy: true, Query: "annotations"}}, nil
	}})
	wantText(t, report.Summary, "of auth and what it depends on")
	if slices.ContainsFunc(report.RuledOut, func(r diagnose.Remark) bool { return r.Service == "media" }) {
		t.Errorf("ruled out: %v", report.RuledOut)
	}
}

func TestTheTimeBeforeTheDataBeginsIsNoCalmBaseline(t *testing.T) {
	recorded := incident.Before(20 * time.Minute)
	earlier := telemetry.Window{From: recorded.From.Add(time.Minute), To: recorded.From.Add(6 * time.Minute)}
	sources := system{services: 4, metrics: []string{"latency"}, every: time.Minute, windows: []telemetry.Window{recorded, incident},
		value: func(service int, name string, at time.Time) float64 {
			if service == 1 && earlier.Contains(at) {
				return 900
			}
			return shift("latency", 10, 900)(service, name, at)
		}}.catalog(t)
	if report := run(t, sources, diagnose.Request{Window: incident}); report.Verdict != diagnose.CauseFound || report.Baseline.From.Before(earlier.To) {
		t.Errorf("got %s against the baseline %s", report.Verdict, report.Baseline)
	}
}

func TestAStretchWithNothingBeforeItDoesNotHideTheEndOfTheRange(t *testing.T) {
	search := incident.Before(time.Hour).Union(incident)
	startUp := telemetry.Window{From: search.From, To: search.From.Add(12 * time.Minute)}
	sources := system{services: 4, metrics: []string{"latency", "cpu_usage"}, every: time.Minute,
		value: func(service int, name string, at time.Time) float64 {
			if service == 1 && name == "latency" && startUp.Contains(at) {
				return 900
			}
			return shift("cpu_usage", 10, 90)(service, name, at)
		}}.catalog(t)
	report := run(t, sources, diagnose.Request{Search: search})
	if !slices.Equal(blamed(report), []string{"service svc3"}) || len(report.OtherIncidents) != 1 {
		t.Errorf("blamed %v in %s, with the others %v", blamed(report), report.Window, report.OtherIncidents)
	}
}

func TestAPodsCPUIsCountedOnce(t *testing.T) {
	cgroup := func(pod, container string, value func(time.Time) float64) curve {
		return curve{"container_cpu_usage_seconds_total", map[string]any{"namespace": "shop", "pod": pod + "-7d9f8c6b5d-x2x4z", "container": container}, value}
	}
	calm, burning := cgroup("mail", "mail", steady(0.2)), since(incident.From, 0.3, 3)
	for name, curves := range map[string][]curve{
		"its containers and its total": {calm, cgroup("cart", "cart", burning), cgroup("cart", "", burning)},
		"its containers alone":         {calm, cgroup("cart", "cart", burning)},
		"its total alone":              {calm, cgroup("cart", "", burning)},
	} {
		report := run(t, recorded(t, lastHour, time.Minute, curves...), asked)
		wantCause(t, report, "cart", diagnose.FaultCPU)
		if then := *report.Figures[0].Then; then < 2.8 || then > 3.2 {
			t.Errorf("%s: %s", name, report.Suspects[0].Findings[0].Summary)
		}
	}
}
