package observe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/stats"
	"srelens/internal/analysis/tracetree"
	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
	"srelens/internal/telemetry/lookup"
)

// callTraces are read whole for each period, at a request each.
const callTraces = 20

// peerFields name the other end of a call that left no span there, as a database does not.
var peerFields = slices.Concat(metric.PeerLabels, metric.SystemLabels, metric.HostLabels)

// hop is one call from a service to another. Either span may be missing.
type hop struct {
	caller, callee string
	client, server *tracetree.Node
}

func (h hop) span() *tracetree.Node { return cmp.Or(h.server, h.client) }

func (h hop) name() string {
	return clip(h.caller + " → " + h.callee + " " + h.span().Operation)
}

func (h hop) failed() bool { return h.span().Failed || h.client != nil && h.client.Failed }

// waited is how long the call took for the caller.
func (h hop) waited() time.Duration { return cmp.Or(h.client, h.server).Duration }

func hopsOf(tree tracetree.Tree) (hops []hop) {
	for _, n := range tree {
		switch {
		case n.Parent != nil && n.Parent.Service != n.Service:
			h := hop{caller: n.Parent.Service, callee: n.Service, server: n}
			// Only a client span with this one child measures the call alone.
			if n.Parent.Kind == telemetry.KindClient && len(n.Parent.Children) == 1 {
				h.client = n.Parent
			}
			hops = append(hops, h)
		case n.Kind == telemetry.KindClient && len(n.Children) == 0:
			hops = append(hops, hop{caller: n.Service, callee: cmp.Or(n.Attributes.First(peerFields...), noLabel), client: n})
		}
	}
	return hops
}

// calls compares what callers waited with what callees worked, in a sample of traces.
func (s traceSearch) calls(ctx context.Context, caller, callee string) (tool.Result, error) {
	ends := []*string{&caller, &callee}
	for _, name := range ends {
		if known, note, err := lookup.Service(ctx, telemetry.Catalog{s.traces}, *name, s.sel.Scope, s.window); err == nil {
			*name = known
			s.note(note)
		}
	}
	all, meta, err := s.sampleHops(ctx, s.window, caller, callee)
	if err != nil {
		return tool.Result{}, err
	}
	now := s.between(all, caller, callee)
	if len(now) == 0 {
		return s.noCalls(ctx, meta, all), nil
	}
	var before map[string][]hop
	if !s.baseline.IsZero() {
		usual := s
		usual.filter.ErrorsOnly, usual.filter.MinDuration = false, 0
		earlier, _, err := usual.sampleHops(ctx, s.baseline, caller, callee)
		if s.baselineRead(err) {
			before = usual.between(earlier, caller, callee)
		}
	}
	names := slices.SortedFunc(maps.Keys(now), func(a, b string) int {
		rise := func(name string) float64 { return median(now[name], waited).value - median(before[name], waited).value }
		return cmp.Or(cmp.Compare(rise(b), rise(a)), cmp.Compare(a, b))
	})
	meta.Precision = telemetry.Sampled
	e := s.evidence(fmt.Sprintf("Median times of the calls in up to %d traces a period. Between is the caller's span less the callee's: network, proxies and waiting for a connection.", callTraces), meta)
	e.Baseline = s.baseline
	columns := []string{"call", "calls", "failed", "caller", "before", "callee", "before", "between", "before", "slowest trace"}
	e.Table = tableOf(columns, names, tableRows, func(name string) []string {
		hops := now[name]
		failed := slices.DeleteFunc(slices.Clone(hops), func(h hop) bool { return !h.failed() })
		row := []string{name, fmt.Sprint(len(hops)), fmt.Sprint(len(failed))}
		for _, part := range []timing{clientTime, serverTime, gap} {
			row = append(row, median(hops, part).format(evidence.Seconds), median(before[name], part).format(evidence.Seconds))
		}
		return append(row, slices.MaxFunc(hops, func(a, b hop) int { return cmp.Compare(a.waited(), b.waited()) }).span().TraceID)
	})
	return tableResult(e, "Give both caller and callee, or operation, to see the other rows."), nil
}

// timing is a time that a hop may have.
type timing func(hop) (time.Duration, bool)

func waited(h hop) (time.Duration, bool)     { return h.waited(), true }
func clientTime(h hop) (time.Duration, bool) { return h.waited(), h.client != nil }
func serverTime(h hop) (time.Duration, bool) { return h.span().Duration, h.server != nil }

// gap uses the spans' lengths alone, so clocks that differ do not matter.
func gap(h hop) (time.Duration, bool) {
	return max(0, h.waited()-h.span().Duration), h.client != nil && h.server != nil
}

func median(hops []hop, of timing) figure {
	var seconds []float64
	for _, h := range hops {
		if d, ok := of(h); ok {
			seconds = append(seconds, d.Seconds())
		}
	}
	if len(seconds) == 0 {
		return figure{}
	}
	return figure{stats.Median(seconds), true}
}

// sampleHops reads traces of either end, first those that have both.
func (s traceSearch) sampleHops(ctx context.Context, w telemetry.Window, caller, callee string) (hops []hop, meta telemetry.Meta, _ error) {
	var found []telemetry.Span
	seen := map[string]int{}
	for _, service := range []string{callee, caller} {
		if service == "" {
			continue
		}
		f := s.filter
		f.Services, f.Operation = []string{service}, ""
		result, err := s.traces.SearchSpans(ctx, f, w, sampleTraces)
		if err != nil {
			return nil, result.Meta, err
		}
		meta = merge(result.Meta, meta)
		for i := range result.Data {
			// Stepping by a prime above the length visits each span once, and spreads the first ones over the window.
			span := result.Data[i*1237%len(result.Data)]
			if seen[span.TraceID]++; seen[span.TraceID] == 1 {
				found = append(found, span)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b telemetry.Span) int { return seen[b.TraceID] - seen[a.TraceID] })
	type reading struct {
		id   string
		hops []hop
	}
	readings := make([]reading, min(len(found), callTraces))
	for i := range readings {
		readings[i].id = found[i].TraceID
	}
	errs := inParallel(readings, func(r *reading) error {
		trace, err := s.traces.Trace(ctx, r.id)
		r.hops = hopsOf(tracetree.Build(trace.Data))
		return err
	})
	for _, r := range readings {
		hops = append(hops, r.hops...)
	}
	if len(hops) == 0 {
		return nil, meta, cmp.Or(errs...)
	}
	s.skipped("some traces", cmp.Or(errs...))
	return hops, meta, nil
}

// between groups, by name, the hops that the call asks for.
func (s traceSearch) between(hops []hop, caller, callee string) map[string][]hop {
	groups := map[string][]hop{}
	for _, h := range hops {
		isCallee := func(field string) bool {
			return h.server == nil && strings.EqualFold(h.client.Attributes.First(field), callee)
		}
		if (caller == "" || h.caller == caller) && (callee == "" || h.callee == callee || slices.ContainsFunc(peerFields, isCallee)) &&
			(s.filter.Operation == "" || s.filter.Operation == h.span().Name || s.filter.Operation == h.span().Operation) &&
			(h.failed() || !s.filter.ErrorsOnly) && h.waited() >= s.filter.MinDuration {
			groups[h.name()] = append(groups[h.name()], h)
		}
	}
	return groups
}

func (s traceSearch) noCalls(ctx context.Context, meta telemetry.Meta, others []hop) tool.Result {
	var pairs []string
	for _, h := range others {
		pairs = append(pairs, clip(h.caller+" → "+h.callee))
	}
	slices.Sort(pairs)
	found := cause{
		"No trace of these services with a call between two was found. A callee that writes no spans, such as a database, is found only with its caller.",
		"Give caller alone to see whom it calls; discover lists the services.",
	}
	if len(pairs) > 0 {
		found.why = "A sample of traces has no such call, which does not show that there is none. It has: " + lookup.Choices("", slices.Compact(pairs)) + "."
	}
	return s.empty(ctx, meta, func(context.Context) (cause, error) { return found, nil })
}
