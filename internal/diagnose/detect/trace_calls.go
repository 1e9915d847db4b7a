package detect

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/stats"
	"srelens/internal/analysis/tracetree"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

// callFindings blames slow calls on the end that they have in common: the callee
// when all its callers see it, the caller when all its calls do.
func callFindings(calls map[Edge]*timings, tests int, places bool) []Finding {
	slow, tested := map[Edge]slowdown{}, map[Edge]bool{}
	for e, t := range calls {
		if !t.testable() {
			continue
		}
		s := t.test(tests)
		if s.strength > Faint {
			slow[e] = s
		}
		// A few timings can fail to be significant while as slow as the rest.
		if s.strength > Faint || s.size < 1 {
			tested[e] = true
		}
	}
	var findings []Finding
	for len(slow) > 0 {
		end, edges, agreement := commonEnd(slow, tested)
		if place, ok := commonPlace(slow); ok && places && len(edges) < len(slow) {
			end, edges, agreement = place, sortedEdges(slow), 1
		}
		worst := slices.MaxFunc(edges, func(a, b Edge) int { return cmp.Compare(slow[a].strength, slow[b].strength) })
		c := slow[worst].finding(end, SlowLink, callText(worst, end, len(edges)))
		miss := 1.0
		for _, e := range edges {
			miss *= 1 - slow[e].strength
			delete(slow, e)
		}
		c.Strength = (c.Strength + 1 - miss) / 2 * (0.5 + 0.5*agreement)
		c.Trouble = c.Trouble || len(edges) > 1 && c.Strength >= 2*Notable
		findings = append(findings, c)
	}
	return findings
}

// commonEnd picks the entity that explains the most slow calls and has the
// fewest sound ones. A tie goes to the callee.
func commonEnd(slow map[Edge]slowdown, tested map[Edge]bool) (end diagnose.Entity, edges []Edge, agreement float64) {
	touching, weight := map[diagnose.Entity][]Edge{}, map[diagnose.Entity]float64{}
	for _, e := range sortedEdges(slow) {
		touching[e.Caller], touching[e.Callee] = append(touching[e.Caller], e), append(touching[e.Callee], e)
		weight[e.Caller] += slow[e].strength
		weight[e.Callee] += slow[e].strength * 1.01
	}
	best := 0.0
	for _, s := range diagnose.SortedEntities(touching) {
		var links, inbound stats.Count
		for e := range tested {
			isSlow := boolTo(slices.Contains(touching[s], e))
			if e.Caller == s || e.Callee == s {
				links = stats.Total([]stats.Count{links, {Events: isSlow, Chances: 1}})
			}
			if e.Callee == s {
				inbound = stats.Total([]stats.Count{inbound, {Events: isSlow, Chances: 1}})
			}
		}
		// What holds up the way to a service need not hold up its own calls.
		agree := max(links.Rate(), inbound.Rate())
		if score := weight[s] * agree * agree; score > best {
			best, end, edges, agreement = score, s, touching[s], agree
		}
	}
	return end, edges, agreement
}

func callText(e Edge, end diagnose.Entity, edges int) string {
	text := fmt.Sprintf("time between %s's call and %s's own span", e.Caller.Name, e.Callee.Name)
	if e.Callee.Kind == diagnose.KindDependency {
		text = fmt.Sprintf("time that %s waits for %s", e.Caller.Name, e.Callee.Name)
	}
	if edges > 1 {
		text += fmt.Sprintf(" (one of %d slow links of %s)", edges, end.Name)
	}
	return text
}

// crossing is one timed call, with where its ends ran.
type crossing struct {
	ends [2]telemetry.Labels
	slow bool
}

func crossingsOf(slow map[Edge]slowdown) []crossing {
	var crossings []crossing
	for _, e := range sortedEdges(slow) {
		for _, one := range slow[e].timings[observed.During] {
			if slow[e].strength >= Notable/2 {
				ends := [2]telemetry.Labels{one.node.Resource, runsOn(one.node, e.Callee)}
				crossings = append(crossings, crossing{ends, slow[e].includes(one)})
			}
		}
	}
	return crossings
}

// commonPlace finds a node or a zone that nearly every slow call starts or ends
// in, while the calls that avoid it are sound. One pod must not explain as much.
func commonPlace(slow map[Edge]slowdown) (diagnose.Entity, bool) {
	const nearlyAll, doubt = 0.85, 0.001
	crossings := crossingsOf(slow)
	for _, level := range append([]PlaceLevel{{diagnose.KindService, metric.PodLabels}}, SharedLevels...) {
		slowAt := map[string]int{}
		for _, c := range crossings {
			for _, name := range slices.Compact([]string{c.ends[0].First(level.Labels...), c.ends[1].First(level.Labels...)}) {
				if c.slow && name != "" {
					slowAt[name]++
				}
			}
		}
		name := commonest(slowAt)
		var elsewhere, there stats.Count
		for _, c := range crossings {
			count := &elsewhere
			if c.ends[0].First(level.Labels...) == name || c.ends[1].First(level.Labels...) == name {
				count = &there
			}
			count.Chances++
			if c.slow {
				count.Events++
			}
		}
		if name != "" && there.Events >= nearlyAll*(there.Events+elsewhere.Events) && stats.ShareRise(elsewhere, there) < doubt {
			return diagnose.Entity{Kind: level.Kind, Name: name}, level.Kind != diagnose.KindService
		}
	}
	return diagnose.Entity{}, false
}

// PlaceLevel is a kind of place, with the labels that name one.
type PlaceLevel struct {
	Kind   diagnose.Kind
	Labels []string
}

// SharedLevels are the places that services share, the narrowest first.
var SharedLevels = []PlaceLevel{{diagnose.KindNode, metric.NodeLabels}, {diagnose.KindZone, metric.ZoneLabels}}

// afterReply is the time from a span's end until its parent next does anything.
// Where a call has no span on the caller's side, a late reply shows there.
func afterReply(n *tracetree.Node) time.Duration {
	next := n.Parent.End()
	for _, sibling := range n.Parent.Children {
		if sibling.End().After(n.End()) && sibling.Start.Before(next) {
			next = sibling.Start
		}
	}
	return max(0, next.Sub(n.End()))
}

// lateReplyFindings blames a service whose replies reach all of its callers late.
// With a single caller, the time may as well be that caller's own.
func lateReplyFindings(replies map[Edge]*timings, tests int) (findings []Finding) {
	slow, callers := map[diagnose.Entity][]Edge{}, map[diagnose.Entity]int{}
	tested := map[Edge]slowdown{}
	for _, e := range sortedEdges(replies) {
		if replies[e].testable() {
			tested[e], callers[e.Callee] = replies[e].test(tests), callers[e.Callee]+1
			if tested[e].strength > Faint && tested[e].size >= 1 {
				slow[e.Callee] = append(slow[e.Callee], e)
			}
		}
	}
	for _, callee := range diagnose.SortedEntities(slow) {
		if edges := slow[callee]; len(edges) == callers[callee] {
			worst := slices.MaxFunc(edges, func(a, b Edge) int { return cmp.Compare(tested[a].strength, tested[b].strength) })
			f := tested[worst].finding(callee, SlowLink, fmt.Sprintf("time from its reply until %s goes on", worst.Caller.Name))
			if len(edges) == 1 {
				f.Strength, f.Trouble = f.Strength/2, false
			}
			findings = append(findings, f)
		}
	}
	return findings
}
