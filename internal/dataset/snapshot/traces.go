package snapshot

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"srelens/internal/telemetry"
)

const maxSpanSearches = 500 // for each way of choosing

// traces saves whole traces, chosen by their spans: up to a quarter among the
// failed spans of each operation, a quarter among all spans of each operation,
// and the rest without regard to either, which gives the ordinary traffic.
func (c *copier) traces(ctx context.Context, source telemetry.TraceSource) error {
	chosen := &choice{has: map[string]bool{}}
	byOperation := []string{telemetry.FieldService, telemetry.FieldOperation}
	for _, failed := range []bool{true, false} {
		if _, err := c.choose(ctx, source, chosen, failed, byOperation, c.Traces/4); err != nil {
			return err
		}
	}
	spans, err := c.choose(ctx, source, chosen, false, nil, c.Traces-len(chosen.ids))
	if err != nil {
		return err
	}
	saved := 0
	err = fetch(c, chosen.ids, func(id string) (telemetry.Result[[]telemetry.Span], error) {
		r, err := source.Trace(ctx, id)
		if telemetry.KindOf(err) == telemetry.TooLarge {
			r.Warnings, err = []string{"traces too large to read were left out"}, nil
		}
		return r, err
	}, func(_ string, trace []telemetry.Span) error {
		if len(trace) == 0 {
			return nil
		}
		saved++
		c.Count += len(trace)
		return c.sink.Traces(traceBatch(trace))
	})
	if c.Count < spans || chosen.cut || saved < len(chosen.ids) {
		c.sampled("%d whole traces were saved, with failed spans and rare operations favoured", saved)
	}
	return err
}

// choice is the traces to save.
type choice struct {
	ids []string
	has map[string]bool
	cut bool // a search had more to give
}

// choose adds at most about quota traces, and returns how many spans it chose among.
func (c *copier) choose(ctx context.Context, source telemetry.TraceSource, chosen *choice, failed bool, by []string, quota int) (int, error) {
	step := c.Window.Step(countSteps)
	counts, err := source.CountSpans(ctx, telemetry.SpanFilter{Selector: c.selector(), ErrorsOnly: failed},
		telemetry.Grouping{Window: c.Window, By: by, Step: step})
	if kind := telemetry.KindOf(err); kind == telemetry.Unsupported || kind == telemetry.TooLarge {
		c.sampled("the datasource could not count spans, so the sample is even over time and hides changes in traffic")
		counts, err = c.evenCounts(ctx, source, step)
	}
	if err != nil {
		return 0, err
	}
	c.keepWarnings(counts.Meta)
	draws := plan{window: c.Window, step: step, quota: quota, page: telemetry.MaxTraceHits, draws: maxSpanSearches}.of(counts.Data)
	return total(counts.Data), fetch(c, draws, func(d draw) (telemetry.Result[[]telemetry.Span], error) {
		f := telemetry.SpanFilter{Selector: c.selectorOf(d.group), Operation: d.group[telemetry.FieldOperation], ErrorsOnly: failed}
		if len(d.group) == 0 {
			f.Selector = c.selector()
		}
		return source.SearchSpans(ctx, f, d.window, d.limit)
	}, func(d draw, hits []telemetry.Span) error {
		chosen.cut = chosen.cut || len(hits) == d.limit
		for _, hit := range hits {
			if !chosen.has[hit.TraceID] && len(chosen.ids) < c.Traces {
				chosen.has[hit.TraceID] = true
				chosen.ids = append(chosen.ids, hit.TraceID)
			}
		}
		return nil
	})
}

// evenCounts stands in for counts, as if every service were always busy.
func (c *copier) evenCounts(ctx context.Context, source telemetry.TraceSource, step time.Duration) (telemetry.Result[[]telemetry.Series], error) {
	services, err := source.Values(ctx, telemetry.FieldService, c.selector(), c.Window)
	var points []telemetry.Point
	for w := c.Window.Align(step); !w.Empty(); w.From = w.From.Add(step) {
		points = append(points, telemetry.Point{Time: w.From.Add(step), Value: telemetry.MaxTraceHits})
	}
	counts := telemetry.Result[[]telemetry.Series]{Meta: services.Meta}
	for _, service := range services.Data {
		counts.Data = append(counts.Data, telemetry.Series{Labels: telemetry.Labels{telemetry.FieldService: service}, Points: points})
	}
	return counts, err
}

var spanKinds = map[telemetry.SpanKind]ptrace.SpanKind{
	telemetry.KindInternal: ptrace.SpanKindInternal,
	telemetry.KindServer:   ptrace.SpanKindServer,
	telemetry.KindClient:   ptrace.SpanKindClient,
	telemetry.KindProducer: ptrace.SpanKindProducer,
	telemetry.KindConsumer: ptrace.SpanKindConsumer,
}

func traceBatch(trace []telemetry.Span) ptrace.Traces {
	batch := ptrace.NewTraces()
	byResource := map[string]ptrace.SpanSlice{}
	for _, s := range trace {
		key := s.Service + s.Resource.String()
		if _, ok := byResource[key]; !ok {
			resource := batch.ResourceSpans().AppendEmpty()
			putAll(resource.Resource().Attributes(), s.Resource)
			putAll(resource.Resource().Attributes(), telemetry.Labels{serviceName: s.Service})
			byResource[key] = resource.ScopeSpans().AppendEmpty().Spans()
		}
		span := byResource[key].AppendEmpty()
		span.SetTraceID(fromHex[pcommon.TraceID](s.TraceID))
		span.SetSpanID(fromHex[pcommon.SpanID](s.ID))
		span.SetParentSpanID(fromHex[pcommon.SpanID](s.ParentID))
		span.SetName(s.Name)
		span.SetKind(spanKinds[s.Kind])
		span.SetStartTimestamp(pcommon.NewTimestampFromTime(s.Start))
		span.SetEndTimestamp(pcommon.NewTimestampFromTime(s.End()))
		span.Status().SetMessage(s.Message)
		if s.Failed {
			span.Status().SetCode(ptrace.StatusCodeError)
		}
		putAll(span.Attributes(), s.Attributes)
	}
	return batch
}
