package observe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"srelens/internal/analysis/tracetree"
	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

type readTraceArgs struct {
	TraceID string `json:"trace_id"`
	sourced
}

const (
	spanRows      = 20
	waterfallBars = 1000
	criticalParts = 3
)

func readTrace(ctx context.Context, c *call, in readTraceArgs) (tool.Result, error) {
	id, err := telemetry.ParseTraceID(in.TraceID)
	if err != nil {
		return tool.Result{}, err
	}
	source, err := pick(telemetry.Traces, c.Catalog.Traces(), in.Datasource)
	if err != nil {
		return tool.Result{}, err
	}
	c.signal, c.source = telemetry.Traces, source
	found, err := source.Trace(ctx, id)
	if err != nil {
		return tool.Result{}, err
	}
	if len(found.Data) == 0 {
		return c.empty(ctx, found.Meta, func(context.Context) (cause, error) { return c.noTrace(id), nil }), nil
	}
	tree := tracetree.Build(found.Data)
	critical := tree.CriticalPath()
	c.window, c.sel.Scope = tree.Window().In(c.zone()), scopeOf(tree[0].Resource)
	e := c.evidence(sentences(describeTrace(id, tree), describeFailure(tree), describePath(critical)), found.Meta)
	e.Table = spanTable(tree, critical)
	e.Waterfall = tree.Waterfall()
	e.Waterfall = e.Waterfall[:min(len(e.Waterfall), waterfallBars)]
	return tool.Result{Evidence: []evidence.Evidence{e}}, nil
}

func (c *call) noTrace(id string) cause {
	found := cause{
		fmt.Sprintf("There is no trace %s. The id may be wrong, or the trace was not sampled or has expired.", id),
		"search_traces lists ids of stored traces, and search_logs with trace_id may still find this one's lines.",
	}
	if len(c.Catalog.Traces()) > 1 {
		found.hint = c.otherSource()
	}
	return found
}

// scopeOf reads the scope from a resource: an id finds a trace in any environment.
func scopeOf(resource telemetry.Labels) telemetry.Scope {
	scope := telemetry.Scope{}
	for key, labels := range telemetry.ScopeCandidates {
		if i := slices.IndexFunc(labels, func(label string) bool { return resource[label] != "" }); i >= 0 {
			scope[key] = resource[labels[i]]
		}
	}
	return scope
}

func describeTrace(id string, tree tracetree.Tree) string {
	services, orphans := map[string]bool{}, 0
	for _, n := range tree {
		if services[n.Service] = true; n.Parent == nil && n.ParentID != "" {
			orphans++
		}
	}
	text := fmt.Sprintf("Trace %s: %s took %s, with %d spans in %d services.", id, spanName(tree[0].Span), duration(tree.Window().Duration()), len(tree), len(services))
	if orphans > 0 {
		text += fmt.Sprintf(" It is incomplete: %d spans lack their parent.", orphans)
	}
	return text
}

func describeFailure(tree tracetree.Tree) string {
	first := tree.FirstError()
	if first == nil {
		return "No span failed."
	}
	var facts []string
	for _, labels := range []telemetry.Labels{first.Attributes, first.Resource} {
		for _, name := range slices.Sorted(maps.Keys(labels)) {
			if fieldRank(name) >= 0 && len(facts) < maxConditions {
				facts = append(facts, name+"="+clip(labels[name]))
			}
		}
	}
	// After a colon, the error of an operation such as VerifyToken would be masked as a token.
	return joinFilled(", ", fmt.Sprintf("First error: %s, with %q", spanName(first.Span), errorOf(first.Span)), strings.Join(facts, ", ")) + "."
}

// describePath adds up the critical path by operation, so that many short calls show as one cost.
func describePath(critical map[*tracetree.Node]time.Duration) string {
	times, calls := map[string]time.Duration{}, map[string]int{}
	var whole time.Duration
	for n, d := range critical {
		name := clip(n.Service + " " + tracetree.Operation(n.Name))
		times[name], calls[name], whole = times[name]+d, calls[name]+1, whole+d
	}
	names := slices.SortedFunc(maps.Keys(times), func(a, b string) int { return cmp.Or(cmp.Compare(times[b], times[a]), cmp.Compare(a, b)) })
	var parts []string
	for _, name := range names[:min(len(names), criticalParts)] {
		part := fmt.Sprintf("%s %s (%s)", name, duration(times[name]), percent(times[name].Seconds(), whole.Seconds()))
		if calls[name] > 1 {
			part += fmt.Sprintf(" in %d spans", calls[name])
		}
		parts = append(parts, part)
	}
	return "Critical path: " + strings.Join(parts, ", ") + "."
}

// spanTable lists spans in tree order. A large trace keeps the way to its first
// error, and the spans that added the most time.
func spanTable(tree tracetree.Tree, critical map[*tracetree.Node]time.Duration) *evidence.Table {
	wanted := slices.Clone(tree)
	slices.SortStableFunc(wanted, func(a, b *tracetree.Node) int {
		return cmp.Or(cmp.Compare(critical[b], critical[a]), cmp.Compare(b.Duration, a.Duration))
	})
	kept := map[*tracetree.Node]bool{}
	for _, n := range slices.Insert(wanted, 0, tree.FirstError()) {
		for ; n != nil && len(kept) < spanRows; n = n.Parent {
			kept[n] = true
		}
	}
	start, own := tree.Window().From, ownTimes(tree)
	shown := slices.DeleteFunc(slices.Clone(tree), func(n *tracetree.Node) bool { return !kept[n] })
	table := tableOf([]string{"depth", "span", "start", "duration", "own time", "error"}, shown, spanRows, func(n *tracetree.Node) []string {
		return []string{fmt.Sprint(n.Depth), spanName(n.Span), duration(n.Start.Sub(start)), duration(n.Duration), duration(own[n]), errorOf(n.Span)}
	})
	table.Omitted = len(tree) - len(shown)
	return table
}

// ownTimes gives each span the time that no child covers. Siblings that overlap
// share that time, with all below them, so that own times add up to the trace's.
func ownTimes(tree tracetree.Tree) map[*tracetree.Node]time.Duration {
	own, weight := map[*tracetree.Node]time.Duration{}, map[*tracetree.Node]float64{}
	for _, n := range tree { // parents come first
		if n.Parent == nil {
			weight[n] = 1
		}
		own[n] = time.Duration(float64(n.Self()) * weight[n])
		for child, share := range shares(n.Children) {
			weight[child] = weight[n] * share
		}
	}
	return own
}

// shares returns the part of its duration that each span keeps when every moment
// is divided among the spans that run in it.
func shares(spans []*tracetree.Node) map[*tracetree.Node]float64 {
	type edge struct {
		at   time.Time
		span *tracetree.Node
		step int
	}
	var edges []edge
	kept := map[*tracetree.Node]float64{}
	for _, n := range spans {
		if n.Duration > 0 {
			edges = append(edges, edge{n.Start, n, 1}, edge{n.End(), n, -1})
		} else {
			kept[n] = 1
		}
	}
	slices.SortStableFunc(edges, func(a, b edge) int { return a.at.Compare(b.at) })
	running, earned := 0, 0.0 // what a span that ran from the start would have by now
	for i, e := range edges {
		if running > 0 {
			earned += float64(e.at.Sub(edges[i-1].at)) / float64(running)
		}
		running += e.step
		kept[e.span] -= float64(e.step) * earned / float64(e.span.Duration)
	}
	return kept
}
