package detect

import (
	"fmt"
	"math"
	"slices"
	"time"

	"srelens/internal/analysis/attribution"
	"srelens/internal/analysis/stats"
	"srelens/internal/analysis/tracetree"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// timing is the time that one trace spent in one place: the longest of its
// spans there. Spans of one trace are not independent, so a trace counts once.
type timing struct {
	trace   *observed.Trace
	node    *tracetree.Node
	seconds float64
	// request is how long the whole trace took.
	request float64
}

// timings are the observations of one place, on both sides.
type timings [2][]timing

func (t *timings) add(side int, one timing) {
	last := len(t[side]) - 1
	if last < 0 || t[side][last].trace != one.trace {
		t[side] = append(t[side], one)
	} else if one.seconds > t[side][last].seconds {
		t[side][last] = one
	}
}

func (t *timings) seconds(side int) []float64 {
	values := make([]float64, len(t[side]))
	for i, one := range t[side] {
		values[i] = one.seconds
	}
	return values
}

// testable reports whether each side has the smallest sample that says anything.
func (t *timings) testable() bool { return min(len(t[observed.Before]), len(t[observed.During])) >= 2 }

// slowdown is a tested set of timings.
type slowdown struct {
	stats.Shift
	*timings
	chance, size, strength float64
}

// test grades the rise. Its size is taken against the requests that it is part
// of as well, since a millisecond that doubles inside a second hurts no one.
func (t *timings) test(tests int) slowdown {
	const ofRequest = 0.05
	var requests []float64
	for _, one := range t[observed.Before] {
		requests = append(requests, one.request)
	}
	s := slowdown{Shift: stats.SampleRise(t.seconds(observed.Before), t.seconds(observed.During)), timings: t}
	s.chance, s.size = s.P*float64(tests), stats.Doublings(s.Before, s.After, ofRequest*stats.Median(requests)+(2*time.Millisecond).Seconds())
	// A rank test cannot tell a doubling from a hundredfold, which few traces suffice to show.
	if beyond := stats.Doublings(slices.Max(t.seconds(observed.Before)), s.After, s.After/1000); beyond > 2 && s.size > 2 {
		s.chance /= math.Exp2(beyond - 2)
	}
	s.strength = strength(s.chance, s.size)
	return s
}

// timingFindings finds operations that got slower by themselves, and calls whose
// time outside the callee's span grew.
func timingFindings(sample [2][]*observed.Trace, d *Directory, places bool) []Finding {
	own, calls, replies := map[observed.Operation]*timings{}, map[Edge]*timings{}, map[Edge]*timings{}
	traced := servicesIn(sample[observed.Before])
	for side, traces := range sample {
		for _, t := range traces {
			request := t.Tree().Window().Duration().Seconds()
			for _, n := range t.Tree() {
				one := timing{t, n, n.Self().Seconds(), request}
				if callee, isCall := d.callee(n); !isCall {
					ensure(own, observed.OperationOf(n)).add(side, one)
					for _, child := range n.Children {
						if child.Service != n.Service {
							ensure(replies, Edge{d.Named(n.Service), d.Named(child.Service)}).add(side, timing{t, child, afterReply(child).Seconds(), request})
						}
					}
				} else if !d.lostChild(n, traced) {
					ensure(calls, Edge{d.Named(n.Service), callee}).add(side, one)
				}
			}
		}
	}
	// The operations of a service rise and fall together, so services are the tests.
	var findings []Finding
	for _, op := range observed.SortedOperations(own) {
		if !own[op].testable() {
			continue
		}
		if s := own[op].test(d.Services()); s.strength > Faint {
			f := s.finding(d.Named(op.Service), ownSymptom(own[op][observed.Before][0].node), "own time in "+op.Name)
			f.Operation, f.Secondhand = op.Name, f.Symptom == UnseenTime
			findings = append(findings, f)
		}
	}
	return slices.Concat(findings, callFindings(calls, d.Services(), places), lateReplyFindings(replies, d.Services()))
}

// ownSymptom tells a span's own time from time that may be a wait for someone else:
// in a call whose callee is not named, or in a span whose calls have no spans on its own side.
func ownSymptom(n *tracetree.Node) Symptom {
	bare := !slices.ContainsFunc(n.Children, func(child *tracetree.Node) bool { return child.Service == n.Service })
	called := n.Parent != nil && n.Parent.Service != n.Service && len(n.Children) == 0
	if n.Kind == telemetry.KindClient || bare && (len(n.Children) > 0 || n.Kind == telemetry.KindUnspecified && !called) {
		return UnseenTime
	}
	return OwnTime
}

// includes reports whether a timing is one of the slow ones.
func (s slowdown) includes(one timing) bool {
	return one.seconds > math.Sqrt(max(s.Before, s.After/100)*s.After)
}

func (s slowdown) finding(who diagnose.Entity, symptom Symptom, quantity string) Finding {
	var parts []attribution.Part
	var slow []timing
	var resources []telemetry.Labels
	for _, one := range s.timings[observed.During] {
		part := attribution.Part{Labels: placeOf(runsOn(one.node, who)), Volume: 1}
		if s.includes(one) {
			part.Excess, slow, resources = 1, append(slow, one), append(resources, runsOn(one.node, who))
		}
		parts = append(parts, part)
	}
	if len(slow) == 0 {
		slow = slices.Clone(s.timings[observed.During])
	}
	f := Finding{
		Entity: who, Symptom: symptom, Quantity: quantity, Unit: evidence.Seconds, Before: s.Before, During: s.After,
		Strength: s.strength, Size: s.size, Trouble: s.chance <= maxChance/5 && s.size >= 1.5,
	}
	if cut, ok := attribution.Confine(parts); who.Kind == diagnose.KindService {
		f.Entity = who.In(scopeOf(resources))
		if ok && len(slow) >= 4 {
			f.Labels = cut.Labels
		}
	}
	slices.SortFunc(slow, func(a, b timing) int { return a.node.Start.Compare(b.node.Start) })
	example := slow[len(slow)/2]
	f.Onset, f.End = slow[0].node.Start, slow[len(slow)-1].node.End()
	// The backend's percentile of the whole span shows the course, if enough are slow to move it.
	if whole := example.node; whole.Name == whole.Operation && whole.Duration.Seconds() >= example.seconds && 4*len(slow) >= len(parts) {
		var usual []float64
		for _, one := range s.timings[observed.Before] {
			usual = append(usual, one.node.Duration.Seconds())
		}
		filter := telemetry.SpanFilter{Selector: telemetry.Selector{Services: []string{whole.Service}}, Operation: whole.Name}
		f.Curve = observed.Curve{Datasource: example.trace.Meta.Datasource, Spans: &filter, Durations: true, Step: time.Minute}
		f.Threshold = stats.Quantile(0.9, usual) + (s.After-s.Before)/3
	}
	f.Evidence = []*evidence.Evidence{citeTrace(example.trace, fmt.Sprintf("%s: %s was %s before and %s during, at p%.0f in %d and %d sampled traces. In trace %s it took %s.",
		who.Name, quantity, f.Unit.Format(s.Before), f.Unit.Format(s.After), 100*s.Quantile, len(s.timings[observed.Before]), len(s.timings[observed.During]),
		example.trace.ID, f.Unit.Format(example.seconds)))}
	return f
}

// runsOn is the resource of who's end of a span.
func runsOn(n *tracetree.Node, who diagnose.Entity) telemetry.Labels {
	if n.Service != who.Name && len(n.Children) == 1 {
		return n.Children[0].Resource
	}
	return n.Resource
}

// citeTrace makes evidence that shows a trace, under the search that found it.
func citeTrace(t *observed.Trace, summary string) *evidence.Evidence {
	const maxBars = 60
	e := cite(telemetry.Traces, t.Meta, summary)
	e.Precision = telemetry.Sampled
	bars := t.Tree().Waterfall()
	if len(bars) > maxBars {
		bars = slices.DeleteFunc(bars, func(b evidence.SpanBar) bool { return !b.Critical && !b.Failed })
	}
	e.Waterfall = bars[:min(maxBars, len(bars))]
	return e
}
