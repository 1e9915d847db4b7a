package collect

import (
	"context"
	"time"

	"srelens/internal/analysis/tracetree"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

// traceReader asks one datasource for span counts and whole traces.
type traceReader struct {
	session
	source telemetry.TraceSource
}

var byOperation = []string{telemetry.FieldService, telemetry.FieldOperation}

func (r traceReader) read(ctx context.Context, frames []observed.Frame) *observed.Traces {
	t := &observed.Traces{Frame: frames[0], SpanCounts: r.count(ctx, frames[0])}
	if len(frames) > 1 && lacksBaseline(t.Grid) {
		t.Frame, t.SpanCounts = frames[1], r.count(ctx, frames[1])
	}
	return t
}

func (r traceReader) count(ctx context.Context, f observed.Frame) observed.SpanCounts {
	step := countStep(f)
	counts := observed.SpanCounts{
		All: observed.Tally{}, Calls: observed.Tallies[observed.Operation]{}, Failures: observed.Tallies[observed.Operation]{},
		Searchable: map[observed.Operation]bool{},
	}
	calls, ok := r.countBy(ctx, telemetry.SpanFilter{Selector: r.selector}, f.Ranges(), step)
	if !ok {
		return counts
	}
	for _, s := range calls.Data {
		op := labelledOperation(s.Labels)
		counts.Searchable[op] = op.Name == s.Labels[telemetry.FieldOperation]
		counts.Calls.Of(op).Add(s.Points)
		counts.All.Add(s.Points)
	}
	counts.Grid, counts.CallsMeta = observed.GridOf(f, step, counts.All), calls.Meta
	if len(counts.Steps[observed.During]) == 0 {
		return counts
	}
	together(
		func() {
			failures, _ := r.countBy(ctx, telemetry.SpanFilter{Selector: r.selector, ErrorsOnly: true}, f.Ranges(), step)
			for _, s := range failures.Data {
				counts.Failures.Of(labelledOperation(s.Labels)).Add(s.Points)
			}
			counts.FailuresMeta = failures.Meta
		},
		func() { counts.Slow[observed.Before] = r.slowest(ctx, f[observed.Before]) },
		func() { counts.Slow[observed.During] = r.slowest(ctx, f[observed.During]) },
	)
	return counts
}

func labelledOperation(labels telemetry.Labels) observed.Operation {
	return observed.Operation{Service: labels[telemetry.FieldService], Name: tracetree.Operation(labels[telemetry.FieldOperation])}
}

// countBy counts by operation, or by service where span names are too many.
func (r traceReader) countBy(ctx context.Context, filter telemetry.SpanFilter, ranges []telemetry.Window, step time.Duration) (seriesResult, bool) {
	count := func(by []string) (seriesResult, error) {
		return across(ctx, r.session, telemetry.Traces, ranges, func(w telemetry.Window) (seriesResult, error) {
			return r.source.CountSpans(ctx, filter, telemetry.Grouping{Window: w, By: by, Step: step})
		})
	}
	result, err := count(byOperation)
	if kind := telemetry.KindOf(err); kind == telemetry.TooLarge || kind == telemetry.Timeout {
		r.note(telemetry.Traces, "counts by operation, which are too many; spans were counted by service")
		result, err = count(byOperation[:1])
	}
	if err != nil {
		r.failed(telemetry.Traces, err)
	}
	return result, err == nil
}

func (r traceReader) slowest(ctx context.Context, w telemetry.Window) map[observed.Operation]float64 {
	result, _ := ask(ctx, r.session, telemetry.Traces, func() (seriesResult, error) {
		return r.source.SpanQuantile(ctx, telemetry.SpanFilter{Selector: r.selector}, 0.9, telemetry.Grouping{Window: w, By: byOperation})
	})
	slow := map[observed.Operation]float64{}
	for _, s := range result.Data {
		op := labelledOperation(s.Labels)
		slow[op] = max(slow[op], s.Sum())
	}
	return slow
}
