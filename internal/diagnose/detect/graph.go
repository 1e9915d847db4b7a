package detect

import (
	"cmp"
	"maps"
	"slices"

	"srelens/internal/analysis/tracetree"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

// Edge is one entity calling another.
type Edge struct{ Caller, Callee diagnose.Entity }

func sortedEdges[V any](m map[Edge]V) []Edge {
	return slices.SortedFunc(maps.Keys(m), func(a, b Edge) int {
		return cmp.Or(a.Caller.Compare(b.Caller), a.Callee.Compare(b.Callee))
	})
}

// Graph lists whom each entity calls. Scopes are left out, since few calls name the callee's.
type Graph map[diagnose.Entity][]diagnose.Entity

// Add records a call.
func (g Graph) Add(caller, callee diagnose.Entity) {
	caller, callee = caller.Unscoped(), callee.Unscoped()
	if caller != callee && !slices.Contains(g[caller], callee) {
		g[caller] = append(g[caller], callee)
	}
}

// Edges lists the calls in order.
func (g Graph) Edges() []Edge {
	edges := map[Edge]bool{}
	for caller, callees := range g {
		for _, callee := range callees {
			edges[Edge{caller, callee}] = true
		}
	}
	return sortedEdges(edges)
}

// Below returns all that e depends on, directly or not, without scopes.
func (g Graph) Below(e diagnose.Entity) map[diagnose.Entity]bool {
	e = e.Unscoped()
	reached := map[diagnose.Entity]bool{}
	for next := []diagnose.Entity{e}; len(next) > 0; next = next[1:] {
		for _, callee := range g[next[0]] {
			if callee != e && !reached[callee] {
				reached[callee], next = true, append(next, callee)
			}
		}
	}
	return reached
}

// openEnds finds the services that may call anything, though the graph has them. Neither traces
// nor the user tell of their calls, and they have no callee or, as proxies, none that is a known service.
func openEnds(g Graph, o *observed.Observations, d *Directory, topology map[string][]string) map[diagnose.Entity]bool {
	told := map[string]bool{}
	for caller, callees := range topology {
		for _, name := range append([]string{caller}, callees...) {
			told[name] = true
		}
	}
	for _, traces := range o.Traces {
		maps.Copy(told, servicesIn(allTraces(traces)))
	}
	open := map[diagnose.Entity]bool{}
	for _, edge := range g.Edges() {
		for _, e := range []diagnose.Entity{edge.Caller, edge.Callee} {
			if _, judged := open[e]; judged || e.Kind != diagnose.KindService || told[e.Name] {
				continue
			}
			open[e] = len(g[e]) == 0 || d.Relays(e) && !slices.ContainsFunc(g[e], func(callee diagnose.Entity) bool { return d.Knows(callee.Name) })
		}
	}
	return open
}

// graphOf joins the calls that traces show, that metrics name and that the user declared.
func graphOf(o *observed.Observations, d *Directory, topology map[string][]string) Graph {
	g := Graph{}
	for caller, callees := range topology {
		for _, name := range callees {
			if callee, named := d.Peer(observed.Peer{Name: name}); named {
				g.Add(d.Named(caller), callee)
			}
		}
	}
	for _, s := range o.Metrics {
		switch peer, named := d.Peer(s.Peer); {
		case !named:
		case s.Outbound:
			g.Add(d.owner(s.Owner), peer)
		default:
			g.Add(peer, d.owner(s.Owner))
		}
	}
	for _, traces := range o.Traces {
		for _, t := range allTraces(traces) {
			for _, n := range t.Tree() {
				if n.Parent != nil {
					g.Add(d.Named(n.Parent.Service), d.Named(n.Service))
				}
				if callee, isCall := d.callee(n); isCall {
					g.Add(d.Named(n.Service), callee)
				}
			}
		}
	}
	return g
}

// callee returns what a span calls, if the span is nothing but that call.
// Without span kinds, a call is a span with one child, in another service, and
// a parent in its own.
func (d *Directory) callee(n *tracetree.Node) (diagnose.Entity, bool) {
	crosses := len(n.Children) == 1 && n.Children[0].Service != n.Service
	inner := n.Parent != nil && n.Parent.Service == n.Service
	switch {
	case crosses && (n.Kind == telemetry.KindClient || n.Kind == telemetry.KindUnspecified && inner):
		return d.Named(n.Children[0].Service), true
	case n.Kind == telemetry.KindClient && len(n.Children) == 0:
		return d.Peer(observed.PeerOf(n.Attributes))
	default:
		return diagnose.Entity{}, false
	}
}

func servicesIn(traces []*observed.Trace) map[string]bool {
	services := map[string]bool{}
	for _, t := range traces {
		for _, span := range t.Spans {
			services[span.Service] = true
		}
	}
	return services
}

// lostChild reports a call that a traced service answered, but whose span there never arrived.
func (d *Directory) lostChild(n *tracetree.Node, traced map[string]bool) bool {
	if len(n.Children) > 0 || n.Failed {
		return false
	}
	callee, isCall := d.callee(n)
	return isCall && traced[callee.Name]
}
