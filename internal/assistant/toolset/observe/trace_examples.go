package observe

import (
	"cmp"
	"context"
	"slices"
	"time"

	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

const exampleTraces = 6

// examples picks traces worth reading. A search returns any spans, and only one
// of a trace, mostly the outermost; so the interesting ones are asked for.
func (s traceSearch) examples(ctx context.Context, found telemetry.Result[[]telemetry.Span], t spanStats) evidence.Evidence {
	var spans []telemetry.Span
	for _, f := range s.targetedSearches(t) {
		more, err := s.traces.SearchSpans(ctx, f, s.window, sampleTraces)
		if !s.skipped("an example trace", err) && len(more.Data) > 0 {
			best := slices.MaxFunc(more.Data, byDuration)
			if f.ErrorsOnly {
				best = typicalFailure(more.Data)
			}
			spans = append(spans, best)
		}
	}
	rest := slices.SortedStableFunc(slices.Values(found.Data), func(a, b telemetry.Span) int { return byDuration(b, a) })
	var picked []telemetry.Span
	for _, span := range append(spans, rest...) {
		alike := func(o telemetry.Span) bool { return spanName(o) == spanName(span) && o.Failed == span.Failed }
		if len(picked) < exampleTraces && !slices.ContainsFunc(picked, alike) {
			picked = append(picked, span)
		}
	}
	e := s.evidence("Example traces: typical failures, then the slowest of a sample.", found.Meta)
	e.Table = tableOf([]string{"trace", "time", "span", "duration", "error"}, picked, exampleTraces, func(span telemetry.Span) []string {
		return []string{span.TraceID, s.secondOf(span.Start), spanName(span), duration(span.Duration), errorOf(span)}
	})
	return e
}

func byDuration(a, b telemetry.Span) int { return cmp.Compare(a.Duration, b.Duration) }

// typicalFailure returns a span with the commonest message.
func typicalFailure(spans []telemetry.Span) telemetry.Span {
	seen := map[string]int{}
	for _, span := range spans {
		seen[span.Message]++
	}
	return slices.MaxFunc(spans, func(a, b telemetry.Span) int { return seen[a.Message] - seen[b.Message] })
}

// targetedSearches lists the searches for failures, in the worst group of each of a few
// services, and for the slowest spans.
func (s traceSearch) targetedSearches(t spanStats) (filters []telemetry.SpanFilter) {
	if s.filter.Raw != "" {
		return nil
	}
	failed := s.filter
	if failed.ErrorsOnly = true; t.errors == nil {
		filters = append(filters, failed)
	}
	errors := func(group telemetry.Series) float64 { return t.errors[groupName(group.Labels, t.by)] }
	seen := map[string]bool{}
	for _, group := range slices.SortedStableFunc(slices.Values(t.groups), func(a, b telemetry.Series) int { return cmp.Compare(errors(b), errors(a)) }) {
		service := group.Labels[telemetry.FieldService]
		if errors(group) == 0 || len(filters) == exampleTraces/2 || (seen[service] && service != "" && len(s.sel.Services) == 0) {
			continue
		}
		f := failed
		for _, field := range t.by {
			if value := group.Labels[field]; value != "" {
				f.Selector = f.And(field, telemetry.Equal, value)
			}
		}
		seen[service], filters = true, append(filters, f)
	}
	slow := s.filter
	for _, seconds := range t.p95 {
		slow.MinDuration = max(slow.MinDuration, time.Duration(seconds*float64(time.Second)).Truncate(time.Millisecond))
	}
	if slow.MinDuration > s.filter.MinDuration && !slow.ErrorsOnly {
		filters = append(filters, slow)
	}
	return filters
}
