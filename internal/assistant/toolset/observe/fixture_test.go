package observe_test

import (
	"context"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"srelens/internal/assistant/toolset/observe"
	"srelens/internal/source/folder"
	"srelens/internal/telemetry"
)

var noon = time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)

// fixture is telemetry of the service "shop", written by hand so that the right figures are known.
type fixture struct {
	records plog.LogRecordSlice
	metrics pmetric.MetricSlice
	batch   struct {
		logs    plog.Logs
		metrics pmetric.Metrics
	}
}

func newFixture() *fixture {
	f := &fixture{}
	f.batch.logs, f.batch.metrics = plog.NewLogs(), pmetric.NewMetrics()
	logs, metrics := f.batch.logs.ResourceLogs().AppendEmpty(), f.batch.metrics.ResourceMetrics().AppendEmpty()
	logs.Resource().Attributes().PutStr("service.name", "shop")
	metrics.Resource().Attributes().PutStr("service.name", "shop")
	f.records, f.metrics = logs.ScopeLogs().AppendEmpty().LogRecords(), metrics.ScopeMetrics().AppendEmpty().Metrics()
	return f
}

func (f *fixture) log(at time.Time, level, message string) plog.LogRecord {
	record := f.records.AppendEmpty()
	record.SetTimestamp(pcommon.NewTimestampFromTime(at))
	record.SetSeverityText(level)
	record.Body().SetStr(message)
	return record
}

// counter adds a series of orders_total that grows at a steady rate, with a sample a minute.
func (f *fixture) counter(shop string, w telemetry.Window, perSecond float64) {
	f.count("orders", "store", shop, w, perSecond)
}

func (f *fixture) count(name, label, value string, w telemetry.Window, perSecond float64) {
	metric := f.metrics.AppendEmpty()
	metric.SetName(name)
	sum := metric.SetEmptySum()
	sum.SetIsMonotonic(true)
	sum.SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
	for at := w.From; !at.After(w.To); at = at.Add(time.Minute) {
		point := sum.DataPoints().AppendEmpty()
		point.SetTimestamp(pcommon.NewTimestampFromTime(at))
		point.SetDoubleValue(1000 + perSecond*at.Sub(w.From).Seconds())
		point.Attributes().PutStr(label, value)
	}
}

// live serves the fixture as a live stack would at now: without a known coverage.
func (f *fixture) live(t *testing.T, now time.Time) observe.Options {
	t.Helper()
	builder := folder.NewBuilder(folder.Options{})
	if err := builder.Logs(f.batch.logs); err != nil {
		t.Fatal(err)
	}
	if err := builder.Metrics(f.batch.metrics); err != nil {
		t.Fatal(err)
	}
	return observe.Options{Catalog: builder.Build().Catalog(), Now: func() time.Time { return now }}
}

func before(end time.Time, d time.Duration) telemetry.Window {
	return telemetry.Window{From: end}.Before(d)
}

// alteredLogs is a log source with another identity, or with faults.
type alteredLogs struct {
	telemetry.LogSource
	info telemetry.Info
	// search, if set, may change each search's outcome.
	search func(f telemetry.LogFilter, limit int, result *telemetry.Result[[]telemetry.LogLine]) error
	// countErr fails every count.
	countErr error
}

func (a alteredLogs) Info() telemetry.Info { return a.info }

func (a alteredLogs) SearchLogs(ctx context.Context, f telemetry.LogFilter, w telemetry.Window, limit int) (telemetry.Result[[]telemetry.LogLine], error) {
	structured := f
	structured.Raw = ""
	result, err := a.LogSource.SearchLogs(ctx, structured, w, limit)
	if err == nil && a.search != nil {
		err = a.search(f, limit, &result)
	}
	return result, err
}

func (a alteredLogs) CountLogs(ctx context.Context, f telemetry.LogFilter, g telemetry.Grouping) (telemetry.Result[[]telemetry.Series], error) {
	if a.countErr != nil {
		return telemetry.Result[[]telemetry.Series]{}, a.countErr
	}
	return a.LogSource.CountLogs(ctx, f, g)
}

func withLogs(o observe.Options, altered alteredLogs) observe.Options {
	altered.LogSource = o.Catalog.Logs()[0]
	o.Catalog = append(without(o.Catalog, telemetry.Logs), altered)
	return o
}

// plainTraces is a trace source on a server that runs TraceQL but cannot aggregate.
type plainTraces struct{ telemetry.TraceSource }

func (plainTraces) Info() telemetry.Info { return telemetry.Info{UID: "tempo", Language: "TraceQL"} }

func (plainTraces) CountSpans(context.Context, telemetry.SpanFilter, telemetry.Grouping) (telemetry.Result[[]telemetry.Series], error) {
	return telemetry.Result[[]telemetry.Series]{}, telemetry.Errorf(telemetry.Unsupported, "TraceQL metrics are switched off")
}

func without(c telemetry.Catalog, signal telemetry.Signal) telemetry.Catalog {
	return c.Where(func(s telemetry.Source) bool { return telemetry.SignalOf(s) != signal })
}
