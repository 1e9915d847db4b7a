package collect

import (
	"cmp"
	"context"
	"slices"
	"time"

	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

// sampler draws whole traces from both windows. A random sample holds mostly
// the busiest requests, so it draws by operation and service instead.
type sampler struct {
	traceReader
	*observed.Traces
	// seen counts the unbiased traces that hold an operation, or a service (no name).
	seen  [2]map[observed.Operation]int
	drawn map[string]bool
	// requests is what is left of the sampler's budget.
	requests int
	// unit is how many traces one draw takes.
	unit int
}

// draw is a request for traces from one side.
type draw struct {
	target  observed.Operation // any operation if it has no name, and any service if none
	side    int
	traces  int
	failing bool
	// slowest takes only from the slowest tenth of the side's spans.
	slowest bool
}

// DrawTraces draws a few traces of anything, some that fail, and those of the
// operations whose aggregates moved. It leaves so many requests for later steps.
func (c *Collector) DrawTraces(ctx context.Context, o *observed.Observations, reserve int) {
	requests := min(c.allowance(tracesPercent, len(c.traces)), (c.budget.Left()-reserve)/max(1, len(c.traces)))
	c.samplers = nil
	for i, source := range c.traces {
		c.samplers = append(c.samplers, &sampler{
			traceReader: traceReader{c.on(source, len(c.traces)), source}, Traces: o.Traces[i],
			seen: [2]map[observed.Operation]int{{}, {}}, drawn: map[string]bool{}, requests: requests, unit: min(max(2, requests/28), 7),
		})
	}
	forEach(c.samplers, func(s *sampler) { s.survey(ctx) })
}

// WidenTraces draws traces of the services that the sample hardly shows.
func (c *Collector) WidenTraces(ctx context.Context) {
	forEach(c.samplers, func(s *sampler) {
		reserve, thin := s.requests/2, rarestServices(s.SpanCounts)
		for range 4 {
			thin = slices.DeleteFunc(thin, func(op observed.Operation) bool { return s.seen[observed.During][op] >= s.unit/2 })
			next := min(2, len(thin))
			s.run(ctx, s.topUp(thin[:next], s.unit*3/4), reserve)
			thin = thin[next:]
		}
	})
}

// FocusTraces spends the rest on the given operations or services.
func (c *Collector) FocusTraces(ctx context.Context, targets []observed.Operation) {
	// With this many traces before and during, more rarely change the ranking.
	const enough = 22
	forEach(c.samplers, func(s *sampler) {
		for i, target := range targets {
			target = s.Target(target)
			share := s.requests / min(2, len(targets)-i) / 2
			s.run(ctx, s.topUp([]observed.Operation{target}, min(s.seen[observed.During][target]+share-1, enough-4*i)), 0)
		}
	})
}

func (s *sampler) survey(ctx context.Context) {
	if s.requests < 4 {
		s.miss(telemetry.Traces, "whole traces did not fit the request budget")
		return
	}
	reserve, unit := s.requests/3, s.unit
	draws := []draw{{side: observed.Before, traces: unit}, {side: observed.During, traces: unit}}
	if failing := failingOperations(s.SpanCounts); len(failing) > 0 || !s.Comparable() {
		draws = append(draws, draw{side: observed.During, traces: unit, failing: true})
		for _, op := range failing[:min(2, len(failing))] {
			draws = append(draws, draw{target: s.Target(op), side: observed.During, traces: unit / 2, failing: true})
		}
	}
	s.run(ctx, draws, reserve)
	moved := movedOperations(s.SpanCounts)
	for i, pair := range slices.Collect(slices.Chunk(moved[:min(6, len(moved))], 2)) {
		s.run(ctx, s.topUp(pair, unit), reserve)
		if i == 0 {
			s.run(ctx, s.slowestOf(pair), reserve)
		}
	}
	if !s.Comparable() {
		s.run(ctx, s.topUp([]observed.Operation{{}}, 6*unit), reserve)
	}
}

// slowestOf draws the slowest traces of operations that slowed down, where the
// sample hardly has a slow one. Both sides give theirs, so that it stays unbiased.
func (s *sampler) slowestOf(targets []observed.Operation) (draws []draw) {
	const enough = 4
	for _, target := range targets {
		usual, now := s.Slow[observed.Before][target], s.Slow[observed.During][target]
		slow := 0
		for _, t := range s.Unbiased[observed.During] {
			if slices.ContainsFunc(t.Spans, func(span telemetry.Span) bool {
				return span.Service == target.Service && span.Name == target.Name && span.Duration.Seconds() > now/2
			}) {
				slow++
			}
		}
		if usual > 0 && now > 2*usual && slow < enough {
			for _, side := range observed.Sides {
				draws = append(draws, draw{target: target, side: side, traces: min(s.unit, enough+1), slowest: true})
			}
		}
	}
	return draws
}

func (s *sampler) topUp(targets []observed.Operation, traces int) []draw {
	var draws []draw
	for _, target := range targets {
		for _, side := range observed.Sides {
			if missing := traces - s.seen[side][target]; missing > 0 {
				draws = append(draws, draw{target: target, side: side, traces: missing})
			}
		}
	}
	return draws
}

// run searches for the draws, then reads the traces, while more than reserve
// requests are left.
func (s *sampler) run(ctx context.Context, draws []draw, reserve int) {
	var paid []draw
	for _, d := range draws {
		d.traces = min(d.traces, s.requests-reserve-1)
		if d.traces > 0 {
			paid, s.requests = append(paid, d), s.requests-d.traces-1
		}
	}
	type pick struct {
		draw
		*observed.Trace
	}
	var picks []pick
	for i, hits := range mapEach(paid, func(d draw) telemetry.Result[[]telemetry.Span] { return s.search(ctx, d) }) {
		fresh := slices.DeleteFunc(hits.Data, func(hit telemetry.Span) bool { return s.drawn[hit.TraceID] })
		slices.SortFunc(fresh, func(a, b telemetry.Span) int {
			return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.TraceID, b.TraceID))
		})
		fresh = spread(fresh, paid[i].traces)
		s.requests += paid[i].traces - len(fresh)
		for _, hit := range fresh {
			s.drawn[hit.TraceID] = true
			picks = append(picks, pick{paid[i], &observed.Trace{ID: hit.TraceID, Meta: hits.Meta}})
		}
	}
	forEach(picks, func(p pick) {
		result, _ := ask(ctx, s.session, telemetry.Traces, func() (telemetry.Result[[]telemetry.Span], error) { return s.source.Trace(ctx, p.ID) })
		p.Spans = result.Data
		p.Tree()
	})
	for _, p := range picks {
		switch {
		case len(p.Spans) == 0:
		case p.failing:
			s.Failing = append(s.Failing, p.Trace)
		default:
			s.keep(p.side, p.Trace)
		}
	}
}

// search asks for more hits than it needs: they are cheap, and a backend's
// first few come from one moment.
func (s *sampler) search(ctx context.Context, d draw) telemetry.Result[[]telemetry.Span] {
	const hits = 100
	filter := telemetry.SpanFilter{Selector: s.selector, Operation: d.target.Name, ErrorsOnly: d.failing}
	if d.target.Service != "" {
		filter.Selector = filter.Only(d.target.Service)
	}
	if d.slowest { // Tempo's percentile can be twice too high
		filter.MinDuration = time.Duration(0.6 * s.Slow[d.side][d.target] * float64(time.Second))
	}
	result, _ := ask(ctx, s.session, telemetry.Traces, func() (telemetry.Result[[]telemetry.Span], error) {
		return s.source.SearchSpans(ctx, filter, s.Frame[d.side], hits)
	})
	return result
}

func (s *sampler) keep(side int, t *observed.Trace) {
	s.Unbiased[side] = append(s.Unbiased[side], t)
	held := map[observed.Operation]bool{{}: true}
	for _, n := range t.Tree() {
		held[observed.OperationOf(n)], held[observed.Operation{Service: n.Service}] = true, true
	}
	for op := range held {
		s.seen[side][op]++
	}
}
