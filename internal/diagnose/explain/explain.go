// Package explain writes the report. Every sentence about a finding is made here,
// from its figures, and cites the evidence for them.
package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"srelens/internal/diagnose"
	"srelens/internal/diagnose/detect"
	"srelens/internal/diagnose/observed"
	"srelens/internal/diagnose/rank"
	"srelens/internal/evidence"
)

// How much a report holds, so that it can be read at a glance.
const (
	maxSuspects        = 5
	maxFindingsOfCause = 6
	maxAffected        = 4
	maxChanges         = 6
	maxCalls           = 30
)

// Input is all that the earlier steps gave.
type Input struct {
	Request      diagnose.Request
	Observations *observed.Observations
	detect.Result
	rank.Ranking
	Course Course
}

// Course is when the trouble began and ended.
type Course struct {
	Began, Ended time.Time
	// Earlier is set if the trouble was already there at the start of the data.
	Earlier bool
}

// writer builds a report, numbering evidence as it is first cited.
type writer struct {
	Input
	out diagnose.Report
	ids map[*evidence.Evidence]string
	// leaders are the suspects that are told in full: the causes, or else the first under trouble.
	leaders []*rank.Suspect
}

func newWriter(in Input) *writer {
	zone, frame := in.Request.Zone, in.Observations.Frame
	return &writer{Input: in, ids: map[*evidence.Evidence]string{}, leaders: in.Causes, out: diagnose.Report{
		Window: frame[observed.During].In(zone), Baseline: frame[observed.Before].In(zone), Scope: in.Request.Scope,
		Suspects: []diagnose.Suspect{}, Evidence: []evidence.Evidence{},
	}}
}

// Report writes the diagnosis.
func Report(in Input) diagnose.Report {
	w := newWriter(in)
	if w.Trouble && len(w.leaders) == 0 {
		w.leaders = w.Suspects[:1]
	}
	for _, s := range w.Suspects[:min(maxSuspects, len(w.Suspects))] {
		w.addSuspect(s)
	}
	if w.Trouble {
		w.addTrouble()
		w.addAffected()
		w.addVictims()
		w.addCalls()
	} else {
		w.addNoTrouble()
	}
	w.addChanges()
	w.addTimeline()
	w.addRuledOut()
	w.addNotes()
	return w.out
}

// cite numbers evidence. What has no summary gets the given clause about name.
func (w *writer) cite(name, clause string, items ...*evidence.Evidence) []string {
	ids := []string{}
	for _, e := range items {
		if w.ids[e] == "" {
			numbered := *e
			numbered.ID, numbered.Summary = fmt.Sprintf("E%d", len(w.out.Evidence)+1), cmp.Or(e.Summary, strings.TrimPrefix(name+": ", ": ")+clause+".")
			numbered.Window, numbered.Baseline, numbered.Scope = w.out.Window, w.out.Baseline, w.Request.Scope
			w.ids[e], w.out.Evidence = numbered.ID, append(w.out.Evidence, numbered)
		}
		ids = append(ids, w.ids[e])
	}
	return ids
}

// citeFinding cites at most so many pieces of a finding's evidence.
func (w *writer) citeFinding(f detect.Finding, limit int) []string {
	clause := w.clause(f)
	if f.Basis == detect.Lines && f.TraceID != "" {
		clause += ", for example in trace " + f.TraceID
	}
	return w.cite(f.Name, clause, f.Evidence[:min(limit, len(f.Evidence))]...)
}

func (w *writer) addSuspect(s *rank.Suspect) {
	findings, pieces, leads := 1, 1, slices.Contains(w.leaders, s)
	if leads {
		findings, pieces = maxFindingsOfCause, math.MaxInt
	}
	entry := diagnose.Suspect{
		Service: s.Name, Kind: s.Kind, Scope: s.Scope(), Datasources: w.datasources(s), Score: math.Round(100*s.Score) / 100,
		Cause: slices.Contains(w.Causes, s), Evidence: []string{},
	}
	if s.Kind == diagnose.KindService {
		entry.Operation = s.Operation()
	}
	for _, f := range reported(s, findings) {
		f = w.ofOperation(f, entry.Operation)
		clause := w.clause(f)
		if f.Entity != s.Entity {
			clause = "in " + f.Name + ", " + clause
		}
		entry.Findings = append(entry.Findings, diagnose.Remark{Summary: sentence(clause), Evidence: w.citeFinding(f, pieces)})
	}
	switch {
	case s.VictimOf == nil || leads:
	case s.VictimOf.Entry && s.VictimOf.Finding(detect.Surge).Trouble:
		entry.Findings = append(entry.Findings, diagnose.Remark{Summary: fmt.Sprintf("It carries the surge in the traffic of %s.", s.VictimOf.Name)})
	default:
		entry.Findings = append(entry.Findings, diagnose.Remark{Summary: fmt.Sprintf("It depends on %s, which is in trouble too.", s.VictimOf.Name)})
	}
	var sentences []string
	for _, finding := range entry.Findings {
		sentences, entry.Evidence = append(sentences, finding.Summary), append(entry.Evidence, finding.Evidence...)
	}
	entry.Summary = strings.Join(sentences, " ")
	if leads {
		entry.Fault = w.fault(s)
	}
	w.out.Suspects = append(w.out.Suspects, entry)
}

// ofOperation prefers, where several operations show a symptom, the one that is blamed.
func (w *writer) ofOperation(f detect.Finding, operation string) detect.Finding {
	i := slices.IndexFunc(w.Findings, func(o detect.Finding) bool {
		return o.Entity == f.Entity && o.Symptom == f.Symptom && o.Operation == operation && o.Strength >= 0.75*f.Strength
	})
	if i < 0 || f.Operation == "" || operation == "" || f.Operation == operation {
		return f
	}
	return w.Findings[i]
}

// datasources lists those that show a suspect's trouble, where their signal has several.
func (w *writer) datasources(s *rank.Suspect) (uids []string) {
	for _, f := range reported(s, maxFindingsOfCause) {
		if uid := f.Evidence[0].Datasource; w.Observations.Siblings[uid] && (f.Trouble || !s.Trouble) && !slices.Contains(uids, uid) {
			uids = append(uids, uid)
		}
	}
	return uids
}

// reaches reports whether e's callers feel the trouble of a leader.
func (w *writer) reaches(e diagnose.Entity) bool {
	below := w.Graph.Below(e)
	return slices.ContainsFunc(w.leaders, func(c *rank.Suspect) bool { return below[c.Unscoped()] })
}

// addAffected lists those whose users feel a cause: its callers, what runs on it, and what carries its surge.
func (w *writer) addAffected() {
	for _, s := range slices.SortedStableFunc(slices.Values(w.Suspects), func(a, b *rank.Suspect) int { return cmp.Compare(b.Harm, a.Harm) }) {
		felt := slices.IndexFunc(s.Findings, func(f detect.Finding) bool {
			return (f.Symptom == detect.Errors || f.Symptom == detect.Latency) && f.Strength >= detect.Notable
		})
		if felt < 0 || slices.Contains(w.leaders, s) || len(w.out.Affected) == maxAffected {
			continue
		}
		if f := s.Findings[felt]; w.reaches(s.Entity) || w.leaders[0].Shared || slices.Contains(w.leaders, s.VictimOf) {
			w.out.Affected = append(w.out.Affected, diagnose.Remark{Service: s.Name, Summary: sentence(w.clause(f)), Evidence: w.citeFinding(f, 1)})
		}
	}
}

// addCalls keeps the calls that lead from the affected to a cause, and where that is unclear those between suspects.
func (w *writer) addCalls() {
	shown := map[string]bool{}
	for _, s := range w.out.Suspects {
		shown[s.Service] = s.Fault != nil || len(w.Causes) == 0 && s.Score >= detect.Notable
	}
	for _, affected := range w.out.Affected {
		shown[affected.Service] = true
		for between := range w.Graph.Below(w.Directory.Named(affected.Service)) {
			shown[between.Name] = shown[between.Name] || w.reaches(between)
		}
	}
	for _, e := range w.Graph.Edges() {
		if shown[e.Caller.Name] && shown[e.Callee.Name] && len(w.out.Calls) < maxCalls {
			w.out.Calls = append(w.out.Calls, diagnose.Call{From: e.Caller.Name, To: e.Callee.Name})
		}
	}
}
