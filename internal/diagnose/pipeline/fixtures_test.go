package pipeline_test

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"srelens/internal/source/folder"
	"srelens/internal/telemetry"
)

// curve is a synthetic series. That of a name ending in _total gives the rate, per second.
type curve struct {
	name   string
	labels map[string]any
	value  func(time.Time) float64
}

func steady(v float64) func(time.Time) float64 { return func(time.Time) float64 { return v } }

func since(start time.Time, usual, then float64) func(time.Time) float64 {
	return within(telemetry.Window{From: start, To: start.Add(1000 * time.Hour)}, usual, then)
}

func of(service string, more ...string) map[string]any {
	labels := map[string]any{"service": service}
	for i := 0; i < len(more); i += 2 {
		labels[more[i]] = more[i+1]
	}
	return labels
}

// serving is a service that takes 20 requests a second, of which some share fails.
func serving(failing func(time.Time) float64, service string, more ...string) []curve {
	return []curve{
		{"http_requests_total", of(service, append(more, "code", "200")...), func(at time.Time) float64 { return 20 * (1 - failing(at)) }},
		{"http_requests_total", of(service, append(more, "code", "500")...), func(at time.Time) float64 { return 20 * failing(at) }},
	}
}

// sampled gives curves a few percent of noise. Health, limits and times stay exact.
func sampled(w telemetry.Window, every time.Duration, curves ...curve) pmetric.Metrics {
	data, noise := pmetric.NewMetrics(), rand.New(rand.NewPCG(3, 4))
	metrics := data.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics()
	for _, c := range curves {
		metric, total, labels := metrics.AppendEmpty(), 0.0, pcommon.NewMap()
		metric.SetName(c.name)
		if err := labels.FromRaw(c.labels); err != nil {
			panic(err)
		}
		points := metric.SetEmptyGauge().DataPoints()
		for at := w.From; at.Before(w.To); at = at.Add(every) {
			value := c.value(at)
			if value < 0 {
				continue
			}
			if value != 1 && value < 1e9 && !strings.Contains(c.name, "max") && !strings.Contains(c.name, "limit") {
				value *= 1 + 0.02*noise.NormFloat64()
			}
			if strings.HasSuffix(c.name, "_total") {
				total, value = total+value*every.Seconds(), total
			}
			point := points.AppendEmpty()
			point.SetTimestamp(pcommon.NewTimestampFromTime(at))
			point.SetDoubleValue(value)
			labels.CopyTo(point.Attributes())
		}
	}
	return data
}

func recorded(t testing.TB, w telemetry.Window, every time.Duration, curves ...curve) telemetry.Catalog {
	return catalogOf(t, sampled(w, every, curves...))
}

func catalogOf(t testing.TB, data pmetric.Metrics) telemetry.Catalog {
	builder := folder.NewBuilder(folder.Options{})
	if err := builder.Metrics(data); err != nil {
		t.Fatal(err)
	}
	return builder.Build().Catalog()
}

// chatter is a log line that a service writes at a steady pace for a time.
type chatter struct {
	service, severity, text string
	during                  telemetry.Window
	every                   time.Duration
}

func logged(t testing.TB, all ...chatter) telemetry.Catalog {
	data, builder := plog.NewLogs(), folder.NewBuilder(folder.Options{})
	for _, c := range all {
		resource := data.ResourceLogs().AppendEmpty()
		resource.Resource().Attributes().PutStr("service.name", c.service)
		records := resource.ScopeLogs().AppendEmpty().LogRecords()
		for at := c.during.From; at.Before(c.during.To); at = at.Add(c.every) {
			record := records.AppendEmpty()
			record.SetTimestamp(pcommon.NewTimestampFromTime(at))
			record.SetSeverityText(c.severity)
			record.Body().SetStr(c.text)
		}
	}
	if err := builder.Logs(data); err != nil {
		t.Fatal(err)
	}
	return builder.Build().Catalog()
}

// traced holds a trace for each tick of w, in which shop calls cart, which takes so many milliseconds.
func traced(t testing.TB, w telemetry.Window, every time.Duration, millis func(time.Time) float64) telemetry.Catalog {
	data, builder, noise := ptrace.NewTraces(), folder.NewBuilder(folder.Options{}), rand.New(rand.NewPCG(5, 6))
	for i, service := range []string{"shop", "cart"} {
		resource := data.ResourceSpans().AppendEmpty()
		resource.Resource().Attributes().PutStr("service.name", service)
		spans := resource.ScopeSpans().AppendEmpty().Spans()
		for at := w.From; at.Before(w.To); at = at.Add(every) {
			span, start := spans.AppendEmpty(), at.Add(time.Duration(i)*time.Millisecond)
			span.SetTraceID(pcommon.TraceID([]byte(at.UTC().Format("2006-01-02T15:04"))))
			span.SetSpanID(pcommon.SpanID{byte(i + 1)})
			span.SetParentSpanID(pcommon.SpanID{byte(i)})
			span.SetName("GET /" + service)
			span.SetKind(ptrace.SpanKindServer)
			span.SetStartTimestamp(pcommon.NewTimestampFromTime(start))
			span.SetEndTimestamp(pcommon.NewTimestampFromTime(start.Add(time.Duration((millis(at) + 4*float64(1-i) + noise.Float64()) * 1e6))))
		}
	}
	if err := builder.Traces(data); err != nil {
		t.Fatal(err)
	}
	return builder.Build().Catalog()
}

type metricsResult = telemetry.Result[[]telemetry.Series]

// altered is a datasource of metrics under another uid, whose answers may be changed.
type altered struct {
	telemetry.MetricSource
	uid    string
	change func(ctx context.Context, expr string, result metricsResult) (metricsResult, error)
}

func (a altered) Info() telemetry.Info { return telemetry.Info{UID: a.uid, Type: "prometheus"} }

func (a altered) QueryMetrics(ctx context.Context, expr string, w telemetry.Window, step time.Duration) (metricsResult, error) {
	result, err := a.MetricSource.QueryMetrics(ctx, expr, w, step)
	if result.Datasource = a.uid; err != nil || a.change == nil {
		return result, err
	}
	return a.change(ctx, expr, result)
}
