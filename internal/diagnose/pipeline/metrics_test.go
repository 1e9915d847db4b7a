package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"srelens/internal/diagnose"
	"srelens/internal/diagnose/pipeline"
	"srelens/internal/source/folder"
	"srelens/internal/telemetry"
)

var incident = telemetry.Window{From: time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC), To: time.Date(2026, 5, 4, 12, 15, 0, 0, time.UTC)}

// system is synthetic metrics for services svc0, svc1 and so on.
type system struct {
	services, pods int
	metrics        []string
	every          time.Duration
	windows        []telemetry.Window
	// value is multiplied by a few percent of noise, unless it is 100. A negative one is left out.
	value func(service int, metric string, t time.Time) float64
}

func (s system) catalog(t testing.TB) telemetry.Catalog {
	noise, builder := rand.New(rand.NewPCG(1, 2)), folder.NewBuilder(folder.Options{})
	if s.windows == nil {
		s.windows = []telemetry.Window{incident.Before(time.Hour), incident}
	}
	for pod := range s.services * max(1, s.pods) {
		i, data := pod%s.services, pmetric.NewMetrics()
		resource := data.ResourceMetrics().AppendEmpty()
		resource.Resource().Attributes().PutStr("service.name", fmt.Sprint("svc", i))
		resource.Resource().Attributes().PutStr("k8s.pod.name", fmt.Sprint("pod", pod))
		metrics := resource.ScopeMetrics().AppendEmpty().Metrics()
		for _, name := range s.metrics {
			metric := metrics.AppendEmpty()
			metric.SetName(name)
			points := metric.SetEmptyGauge().DataPoints()
			for _, w := range s.windows {
				for at := w.From; at.Before(w.To); at = at.Add(s.every) {
					value := s.value(i, name, at)
					if value != 100 && !strings.HasSuffix(name, "_total") {
						value *= 1 + 0.03*noise.NormFloat64()
					}
					if value >= 0 {
						point := points.AppendEmpty()
						point.SetTimestamp(pcommon.NewTimestampFromTime(at))
						point.SetDoubleValue(value)
					}
				}
			}
		}
		if err := builder.Metrics(data); err != nil {
			t.Fatal(err)
		}
	}
	return builder.Build().Catalog()
}

// shift moves one metric of svc3 during the incident.
func shift(metric string, from, to float64) func(int, string, time.Time) float64 {
	return func(service int, name string, t time.Time) float64 {
		if service == 3 && name == metric && incident.Contains(t) {
			return to
		}
		return from
	}
}

func TestMetricsAlone(t *testing.T) {
	yesterday := incident.Shift(-24 * time.Hour)
	counter := func(service int, _ string, t time.Time) float64 {
		count := float64(int(t.Sub(incident.From).Minutes()+60) % 25) // it resets every 25 minutes
		if service == 3 && incident.Contains(t) {
			count += 400 * t.Sub(incident.From).Minutes()
		}
		return count
	}
	for name, c := range map[string]struct {
		system
		baseline telemetry.Window
		want     diagnose.Verdict
	}{
		"five-minute samples under an unknown name": {system: system{metrics: []string{"kpi_17"}, every: 5 * time.Minute, value: shift("kpi_17", 10, 900)}, want: diagnose.CauseFound},
		"a success rate under an unknown name":      {system: system{metrics: []string{"kpi_17"}, every: 5 * time.Minute, value: shift("kpi_17", 100, 85)}, want: diagnose.CauseFound},
		"a steady series that moves a little":       {system: system{metrics: []string{"latency"}, every: time.Minute, value: shift("latency", 10, 12.5)}, want: diagnose.NoAnomaly},
		"counters that reset":                       {system: system{metrics: []string{"errors_total"}, every: time.Minute, value: counter}, want: diagnose.CauseFound},
		"a service whose telemetry is lost":         {system: system{metrics: []string{"latency"}, every: time.Minute, value: shift("latency", 10, -1)}, want: diagnose.InsufficientData},
		"a baseline from yesterday": {
			system:   system{metrics: []string{"latency"}, every: time.Minute, windows: []telemetry.Window{yesterday, incident}, value: shift("latency", 10, 80)},
			baseline: yesterday, want: diagnose.CauseFound,
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.services = 8
			report := run(t, c.catalog(t), diagnose.Request{Window: incident, Baseline: c.baseline})
			if report.Verdict != c.want || c.want == diagnose.CauseFound && report.Suspects[0].Service != "svc3" {
				t.Errorf("got %s, want %s: %s", report.Verdict, c.want, report.Summary)
			}
		})
	}
}

func TestTheNewestSampleCounts(t *testing.T) {
	for _, offset := range []time.Duration{0, time.Minute, 4 * time.Minute} {
		newest := incident.From.Add(offset)
		recorded := telemetry.Window{From: newest.Add(-time.Hour), To: newest.Add(time.Millisecond)}
		sources := system{services: 8, metrics: []string{"latency"}, every: 5 * time.Minute, windows: []telemetry.Window{recorded}, value: shift("latency", 10, 300)}.catalog(t)
		report := run(t, sources, diagnose.Request{Window: telemetry.Window{From: incident.From, To: recorded.To}, Now: recorded.To})
		if report.Verdict != diagnose.CauseFound || report.Suspects[0].Service != "svc3" {
			t.Errorf("%v into the window: %s", offset, report.Summary)
		}
	}
}

func TestTheWorstOfSeveralIncidentsIsExamined(t *testing.T) {
	earlier, search := incident.Shift(-time.Hour), incident.Before(2*time.Hour).Union(incident.Shift(time.Hour))
	worse := shift("latency", 10, 200)
	sources := system{services: 8, metrics: []string{"latency"}, every: time.Minute, windows: []telemetry.Window{search},
		value: func(service int, metric string, t time.Time) float64 {
			if service == 5 && earlier.Contains(t) {
				return 50
			}
			return worse(service, metric, t)
		}}.catalog(t)
	report := run(t, sources, diagnose.Request{Search: search})
	if report.Suspects[0].Service != "svc3" || len(report.OtherIncidents) != 1 || report.OtherIncidents[0].Intersect(earlier).Duration() < 12*time.Minute {
		t.Errorf("blamed %v in %s, and saw %v", blamed(report), report.Window, report.OtherIncidents)
	}
	if !report.Baseline.Intersect(earlier).IsZero() {
		t.Errorf("the baseline %s holds the earlier incident", report.Baseline)
	}
}

func TestMoreMetricsThanRequests(t *testing.T) {
	wide := system{services: 6, metrics: []string{"zz_latency"}, every: 5 * time.Minute, value: shift("zz_latency", 10, 90)}
	for i := range 600 {
		wide.metrics = append(wide.metrics, fmt.Sprint("kpi_", i))
	}
	sources := wide.catalog(t)
	report := run(t, sources, diagnose.Request{Window: incident})
	if report.Requests > 60 || report.Suspects[0].Service != "svc3" {
		t.Errorf("blamed %v in %d requests", blamed(report), report.Requests)
	}
	report = run(t, sources, diagnose.Request{Window: incident.Shift(-20 * time.Minute), MaxRequests: 25})
	wantText(t, string(report.Verdict)+strings.Join(report.NotChecked, "\n"), "insufficient_data", "of 601 metrics did not fit the request budget")
}

func BenchmarkAMillionSeries(b *testing.B) {
	large := system{services: 500, pods: 2, metrics: []string{"zz_latency"}, every: 5 * time.Minute, value: shift("zz_latency", 10, 90)}
	for i := range 999 {
		large.metrics = append(large.metrics, fmt.Sprint("kpi_", i))
	}
	sources := large.catalog(b)
	runtime.GC() // of what building the folder left
	for b.Loop() {
		report, err := pipeline.Run(b.Context(), sources, diagnose.Request{Window: incident})
		if err != nil || report.Suspects[0].Service != "svc3" {
			b.Fatalf("blamed %v, error %v", blamed(report), err)
		}
		b.ReportMetric(float64(report.Requests), "requests")
	}
}
