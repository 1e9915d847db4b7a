// Package detect answers the first question of a diagnosis: what changed, and is
// any of it trouble? Its detectors are pure functions of the observations.
package detect

import (
	"math"
	"slices"

	"srelens/internal/analysis/metric"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// Result is all that the detectors found.
type Result struct {
	Findings  []Finding
	Routine   []Routine
	Changes   []Change
	Gaps      []Gap
	Coverage  []Coverage
	Graph     Graph
	Directory *Directory
	// OpenEnds holds the services in Graph, without scopes, whose own calls it does not show.
	OpenEnds map[diagnose.Entity]bool
}

// Run weighs the findings of all signals together.
func (j *Judge) Run() Result {
	o, req, d := j.o, j.req, NewDirectory(j.o)
	r := Result{Directory: d, Graph: Graph{}, Coverage: j.coverage}
	distorted := map[*observed.Traces]bool{}
	for _, t := range o.Traces {
		if gap, found := j.resampled[t]; found {
			r.Gaps, distorted[t] = append(r.Gaps, gap), true
		}
	}
	j.refresh(d)
	r.Changes, r.Routine = changes(o, d, j.logged), slices.Clone(j.routine)
	if req.Uses(diagnose.CallGraph) {
		r.Graph = graphOf(o, d, req.Topology)
	}
	if req.Uses(diagnose.MetricShifts) {
		r.addMetrics(o.Frame, j.metrics, j.noise)
	}
	r.addLogs(j.logs, len(o.Traces) == 0 && req.Uses(diagnose.CallGraph))
	r.OpenEnds = openEnds(r.Graph, o, d, req.Topology)
	r.excuseChronic(o, req.Service)
	r.weighContext(o)
	r.excuseLoad()
	markStalls(r.Findings)
	markSecondhand(r.Findings)

	hurt := map[string]bool{}
	for _, f := range r.Findings {
		if f.Trouble && f.Symptom != Drop && f.Symptom != Skipped {
			hurt[f.Name] = true
		}
	}
	if req.Uses(diagnose.CoverageChecks) {
		r.addGaps(o, j.vanished, len(hurt) > 0, distorted)
	}
	for i, t := range o.Traces {
		// Distorted traces can locate a fault that other signals show, but not show one.
		r.Findings = append(r.Findings, slices.DeleteFunc(slices.Concat(j.surges[i], j.traces[i]), func(f Finding) bool { return distorted[t] && !hurt[f.Name] })...)
	}
	for _, p := range o.Profiles {
		if f := profileFinding(p); !isFaint(f) {
			r.Findings = append(r.Findings, f)
		}
	}
	for i, f := range r.Findings {
		if len(hurt) == 0 && slices.ContainsFunc(r.Gaps, func(g Gap) bool { return g.mimics(f) }) {
			r.Findings[i].Trouble, r.Findings[i].Strength = false, f.Strength/3
		}
		if !req.Uses(diagnose.Places) {
			r.Findings[i].Labels = nil
		}
	}
	r.addCluster(o.Cluster, req)
	d.settleScopes(r.Findings)
	return r
}

func (r *Result) addMetrics(frame observed.Frame, findings []Finding, noise func() []Finding) {
	for _, f := range findings {
		// Fewer replicas are no outage where fewer were asked for.
		scaledIn := f.Symptom == Down && f.During > 0 && slices.ContainsFunc(r.Changes, func(c Change) bool {
			return c.Kind == Scaled && c.Entity.Name == f.Name && c.To == evidence.Number(math.Round(f.During))
		})
		if !scaledIn {
			r.Findings = append(r.Findings, withReasons(withParts(f, frame)))
		}
	}
	discountNoise(r.Findings, noise)
	r.Findings = append(r.Findings, restartFindings(frame[observed.During], r.Changes)...)
}

// addLogs adds the findings and, with inferCalls, the calls that their errors tell of.
func (r *Result) addLogs(findings []Finding, inferCalls bool) {
	for _, f := range findings {
		if !inferCalls || f.Symptom != ErrorLog || !f.Trouble {
			continue
		}
		// An error that names another service is most likely about a call to it.
		if callee := mentioned(f.Message, f.Name, r.Directory); callee != "" {
			r.Graph.Add(f.Entity, r.Directory.Named(callee))
		}
	}
	r.Findings = append(r.Findings, findings...)
}

// weighContext asks more of signs that nobody feels, where services report their
// errors or latency. A shared machine, a queue or an obscure counter is busy at times.
func (r *Result) weighContext(o *observed.Observations) {
	const large = 2
	if !slices.ContainsFunc(o.Metrics, func(s *observed.Series) bool {
		return s.Owner.Kind == diagnose.KindService && (s.Role == metric.Latency || s.Role == metric.Errors)
	}) {
		return
	}
	for i, f := range r.Findings {
		switch {
		case f.Kind == diagnose.KindNode && f.Symptom != Down && f.Symptom != Restarts:
			r.Findings[i].Trouble = f.Trouble && f.Limit >= NearLimit && !f.Brief
			r.Findings[i].Strength *= 0.5 + 0.3*boolTo(r.Findings[i].Trouble) // a machine is busy when one of its pods is
		case slices.Contains([]Symptom{Saturation, Network, Disk, Shift}, f.Symptom):
			r.Findings[i].Trouble = f.Trouble && (f.Limit >= NearLimit || f.Size >= large+boolTo(f.Brief))
			// Whatever such a counter counts, a service that is no longer called does less of it.
			if f.Symptom == Shift && f.Falls && f.Curve.Series != nil && f.Curve.Series.PerSecond {
				r.Findings[i].Symptom = Drop
			}
		}
	}
	excuseInternals(r.Findings, o.Metrics)
}

// excuseLoad weakens a rise in the use of a resource that only keeps pace with
// the service's own traffic and stays clear of its limit, a modest rise in
// memory of which there is plenty, and any on a disk that stays next to empty.
func (r *Result) excuseLoad() {
	const slack, modest, plenty = 0.3, 1.5, 0.2 // two in doublings, and a share of the limit
	growth, memory := map[diagnose.Entity]float64{}, map[diagnose.Entity]float64{}
	for _, f := range r.Findings {
		if f.Symptom == Memory {
			memory[f.Entity] = max(memory[f.Entity], f.Limit)
		}
		if f.Symptom == Surge && f.Observer == "" {
			growth[f.Entity] = max(growth[f.Entity], f.Size)
		}
	}
	for i, f := range r.Findings {
		keepsPace := slices.Contains([]Symptom{CPU, Disk, Pool, Saturation}, f.Symptom) && growth[f.Entity] > 0 && f.Size <= growth[f.Entity]+slack
		if keepsPace && f.Limit < NearLimit || nextToEmpty(f, r.Findings) || f.Symptom == Memory && f.Size < modest && memory[f.Entity] > 0 && memory[f.Entity] < plenty {
			excuse(&r.Findings[i])
		}
	}
}

// nextToEmpty reports a disk's use whose share of its limit, which another finding may hold, is still slight.
func nextToEmpty(f Finding, findings []Finding) bool {
	const slight = 0.05
	return f.Symptom == Disk && f.Curve.Series != nil && slices.ContainsFunc(findings, func(share Finding) bool {
		s := share.Curve.Series
		return s != nil && share.Entity == f.Entity && s.Query.Name == f.Curve.Series.Query.Name && s.Query.Reading == observed.OfLimit && share.During < slight
	})
}

// addGaps finds the missing telemetry. hurt says whether metrics or logs show a fault.
func (r *Result) addGaps(o *observed.Observations, vanished []Finding, hurt bool, distorted map[*observed.Traces]bool) {
	for _, c := range r.Coverage {
		if g, steady, found := c.Gap(o.Frame); found && steady {
			r.Gaps = append(r.Gaps, g)
		}
	}
	// A service that is down hurts its callers, and one whose telemetry is lost does not.
	for _, f := range vanished {
		if hurt {
			r.Findings = append(r.Findings, f)
		} else {
			r.Gaps = append(r.Gaps, Gap{Signal: telemetry.Metrics, Text: f.Name + "'s metrics have stopped", Evidence: f.Evidence[0]})
		}
	}
	if g, found := thinning(o); found {
		r.Gaps = append(r.Gaps, g)
	}
	// A process that crashes loses its unfinished spans, so a fault breaks traces too.
	for _, t := range o.Traces {
		if g, found := brokenTraces(t.Unbiased, r.Directory); found && !hurt {
			r.Gaps, distorted[t] = append(r.Gaps, g), true
		}
	}
}
