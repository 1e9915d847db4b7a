package detect

import (
	"fmt"
	"slices"

	"srelens/internal/analysis/stats"
	"srelens/internal/analysis/tracetree"
	"srelens/internal/diagnose/observed"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// step is an operation having a child of some name.
type step struct{ parent, child observed.Operation }

// stepCounts counts, on each side, the drawn traces that ran an operation and those
// in which it took a step.
type stepCounts struct {
	ran  map[observed.Operation]*[2]float64
	took map[step]*[2]float64
	// order lists the steps of the baseline; calls marks the parents that are
	// only a call, and so have no say in whether their child appears.
	order []step
	calls map[observed.Operation]bool
}

func countSteps(sample [2][]*observed.Trace, d *Directory) stepCounts {
	h := stepCounts{ran: map[observed.Operation]*[2]float64{}, took: map[step]*[2]float64{}, calls: map[observed.Operation]bool{}}
	for side, traces := range sample {
		for _, t := range traces {
			ran, took := map[observed.Operation]bool{}, map[step]bool{}
			for _, n := range t.Tree() {
				// A span that failed has told of it, and has a reason to stop short.
				if op := observed.OperationOf(n); !n.Failed {
					ran[op] = true
					h.calls[op] = h.calls[op] || n.Kind == telemetry.KindClient
					for _, s := range stepsOf(n, d) {
						if !took[s] && h.took[s] == nil && side == observed.Before {
							h.order = append(h.order, s)
						}
						took[s] = true
					}
				}
			}
			for op := range ran {
				ensure(h.ran, op)[side]++
			}
			for s := range took {
				ensure(h.took, s)[side]++
			}
		}
	}
	return h
}

// stepsOf names a call by what it reaches, since client spans often share one name.
func stepsOf(n *tracetree.Node, d *Directory) []step {
	if _, isCall := d.callee(n); isCall {
		return nil
	}
	var steps []step
	for _, child := range n.Children {
		if _, isCall := d.callee(child); isCall && len(child.Children) == 1 {
			child = child.Children[0]
		}
		steps = append(steps, step{observed.OperationOf(n), observed.OperationOf(child)})
	}
	return steps
}

// skipFindings finds steps that an operation used to take and now leaves out.
func skipFindings(t *observed.Traces, d *Directory) []Finding {
	const usually = 0.6
	h := countSteps(t.Unbiased, d)
	var findings []Finding
	for _, s := range h.order {
		var sample [2]stats.Count
		for _, side := range observed.Sides {
			sample[side] = stats.Count{Events: h.took[s][side], Chances: h.ran[s.parent][side]}
		}
		from, to := sample[observed.Before].Rate(), sample[observed.During].Rate()
		if h.calls[s.parent] || from < usually || sample[observed.During].Chances == 0 || to > from*0.8 {
			continue
		}
		example, found := lacking(t.Unbiased[observed.During], s, d)
		if !found {
			continue
		}
		f := Finding{
			Entity: d.Named(s.parent.Service), Symptom: Skipped, Basis: Omission, Operation: s.parent.Name, Quantity: s.child.Name + " in " + s.child.Service,
			Counts: sample, TraceID: example.ID, Size: stats.Doublings(to, from, from/16), Evidence: []*evidence.Evidence{citeTrace(example, "")},
		}
		p := stats.ShareRise(sample[observed.During], sample[observed.Before])
		if t.Exact() && t.Calls[s.child] != nil {
			p = confirmSkip(t.SpanCounts, &f, s, p)
		}
		// A step that was optional can fade with the mix of requests alone.
		chance := p * float64(max(d.Services(), len(h.order)/2))
		f.Strength, f.Trouble = from*from*strength(chance, f.Size), chance <= maxChance/2 && f.Size >= 1.5 && from >= 0.8
		if !isFaint(f) {
			findings = append(findings, f)
		}
	}
	return findings
}

// confirmSkip checks the sample against the backend's counts, and returns the
// p-value that then holds. Drawing traces by operation can fake a skip, but
// cannot make the child rarer among all spans.
func confirmSkip(counts observed.SpanCounts, f *Finding, skipped step, p float64) float64 {
	r := counts.Rate(counts.Calls[skipped.child], counts.Calls[skipped.parent])
	before, during := r.Total[observed.Before], r.Total[observed.During]
	lost, expected := before.Rate()-during.Rate(), f.Counts[observed.Before].Rate()-f.Counts[observed.During].Rate()
	// A child that others call too cannot be judged by this parent's count.
	const ownChild = 1.5
	if before.Rate() > ownChild && lost < expected*before.Rate()/2 {
		return p
	}
	if lost < expected/3 {
		return 1
	}
	e := charted(telemetry.Traces, counts.CallsMeta, "Spans", evidence.PerSecond, skipped.child.Service+" "+skipped.child.Name, r.Line())
	e.Summary = fmt.Sprintf("Spans of %s per %s in %s fell from %s to %s.", f.Quantity, skipped.parent.Name, skipped.parent.Service,
		evidence.Number(before.Rate()), evidence.Number(during.Rate()))
	f.Onset, f.Evidence = fallOnset(r), append(f.Evidence, e)
	return min(p, stats.RateRise(during, before, trustedDispersion(r)))
}

// lacking finds a trace in which the step was left out. A call that succeeded
// with nothing under it was made, and only its callee's spans were lost.
func lacking(traces []*observed.Trace, s step, d *Directory) (*observed.Trace, bool) {
	for _, t := range traces {
		for _, n := range t.Tree() {
			if observed.OperationOf(n) != s.parent || n.Failed || slices.Contains(stepsOf(n, d), s) {
				continue
			}
			if !slices.ContainsFunc(n.Children, func(child *tracetree.Node) bool {
				callee, _ := d.callee(child)
				return len(child.Children) == 0 && (callee.Name == s.child.Service || child.Name == s.child.Name)
			}) {
				return t, true
			}
		}
	}
	return nil, false
}

// spanSurgeFindings finds operations that are called far more often than before.
// One that hardly ran before is mostly an error handler, whose errors count already.
func spanSurgeFindings(counts observed.SpanCounts, d *Directory) []Finding {
	if !counts.Exact() {
		return nil
	}
	var findings []Finding
	seconds := counts.Seconds()
	for _, op := range observed.SortedOperations(counts.Calls) {
		share, perSecond := counts.Rate(counts.Calls[op], counts.All), counts.Rate(counts.Calls[op], seconds)
		if share.Total[observed.Before].Events < minEvents {
			continue
		}
		rise := riseOf(share, 0.001)
		from, to := perSecond.Total[observed.Before].Rate(), perSecond.Total[observed.During].Rate()
		size := min(rise.size, stats.Doublings(from, to, 0.001)) - 1
		if graded := strength(rise.p*float64(d.Services()), size); graded > Faint && !alarmingWords.MatchString(op.Name) {
			findings = append(findings, Finding{
				Entity: d.Named(op.Service), Symptom: Surge, Operation: op.Name, Quantity: "traced calls of " + op.Name, Unit: evidence.PerSecond,
				Before: from, During: to, Strength: graded, Size: size, Onset: rise.onset, End: rise.end,
				Evidence: []*evidence.Evidence{charted(telemetry.Traces, counts.CallsMeta, "Spans", evidence.PerSecond, op.Service+" "+op.Name, share.Line())},
			})
		}
	}
	return findings
}
