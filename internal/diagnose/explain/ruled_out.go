package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/stats"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/detect"
	"srelens/internal/diagnose/observed"
	"srelens/internal/diagnose/rank"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// guess is something that people suspect first.
type guess struct {
	name     string
	role     metric.Role
	symptoms []detect.Symptom
}

var (
	traffic      = guess{"Traffic", metric.Traffic, []detect.Symptom{detect.Surge, detect.Drop}}
	guessedCause = []guess{{"CPU", metric.CPU, []detect.Symptom{detect.CPU}}, {"Memory", metric.Memory, []detect.Symptom{detect.Memory}}, traffic}
	guessedHarm  = []guess{{"Errors", metric.Errors, []detect.Symptom{detect.Errors}}, {"Latency", metric.Latency, []detect.Symptom{detect.Latency}}, traffic}
)

// addRuledOut answers the usual guesses, with figures: for a cause, its
// resources and traffic; with no trouble, the errors and latency of the busiest service.
func (w *writer) addRuledOut() {
	const limit = 5
	who, guesses := w.busiest(), guessedHarm
	if w.Trouble {
		who, guesses = w.leaders[0].Entity, guessedCause
	}
	for _, g := range guesses {
		changed := slices.ContainsFunc(w.Findings, func(f detect.Finding) bool {
			return f.Name == who.Name && slices.Contains(g.symptoms, f.Symptom) && f.Strength >= detect.Notable/2
		})
		if !changed {
			w.addSteady(who, g)
		}
	}
	slices.SortStableFunc(w.Routine, func(a, b detect.Routine) int { return cmp.Compare(b.Strength, a.Strength) })
	for _, r := range w.Routine[:min(2, len(w.Routine))] {
		when := cmp.Or(map[time.Duration]string{24 * time.Hour: "yesterday", -24 * time.Hour: "the next day"}[r.Ago], "a week ago")
		text := fmt.Sprintf("%s, but it was much the same at this time %s", w.clause(r.Finding), when)
		w.out.Notes = append(w.out.Notes, fmt.Sprintf("Taken as routine: in %s, %s [%s].", r.Name, text, w.cite(r.Name, text, r.Evidence[0])[0]))
	}
	for _, c := range w.nearestChanges() {
		harmed := slices.ContainsFunc(w.Suspects, func(s *rank.Suspect) bool { return s.Name == c.Entity.Name && (s.Trouble || s.Score >= detect.Notable) })
		outside := w.Restricted && c.Entity.Name != w.Request.Service && !w.Graph.Below(w.Directory.Named(w.Request.Service))[c.Unscoped()]
		if c.CanBreak() && w.Directory.Knows(c.Entity.Name) && !harmed && !outside && len(w.out.RuledOut) < limit {
			text := fmt.Sprintf("The change at %s: %s shows no fault of its own in this window.", w.clock(c.Time), c.Entity.Name)
			w.out.RuledOut = append(w.out.RuledOut, diagnose.Remark{Service: c.Entity.Name, Summary: text, Evidence: w.event(c).Evidence})
		}
	}
}

// addSteady shows a series of the role, provided that the figures of all of them look steady too.
func (w *writer) addSteady(who diagnose.Entity, g guess) {
	const steady, fewFailures = 0.4, 0.01 // doublings, and a share
	var shown *observed.Series
	var figures [2]float64
	for _, s := range w.Observations.Metrics {
		pair := w.Observations.Frame.Split(s.Points, s.Step)
		own := s.Owner.Name == who.Name && (s.Owner.Namespace == "" || who.Namespace == "" || s.Owner.Namespace == who.Namespace)
		ofExporter := s.Query.Meaning.Runtime && (who.Kind != diagnose.KindService || w.Directory.Relays(who))
		if !own || ofExporter || s.Role != g.role || s.Outbound || s.Operation != "" || s.Refusals || s.Peer != (observed.Peer{}) || len(pair[observed.Before]) < 2 || len(pair[observed.During]) == 0 {
			continue
		}
		before, during := stats.Mean(observed.Values(pair[observed.Before])), stats.Mean(observed.Values(pair[observed.During]))
		if before != during && math.Abs(stats.Doublings(before, during, 0)) > steady && (g.role != metric.Errors || during > before) || s.Requests != nil && during > fewFailures {
			return
		}
		// A limit or a clock never moves, and rules nothing out.
		if values := observed.Values(s.Points); shown == nil && (g.role == metric.Errors || slices.Max(values) > 1.001*slices.Min(values)) {
			shown, figures = s, [2]float64{before, during}
		}
	}
	if shown == nil {
		return
	}
	text := fmt.Sprintf("%s averaged %s, against %s in the baseline", shown.Quantity, shown.Unit.Format(figures[observed.During]), shown.Unit.Format(figures[observed.Before]))
	e := &evidence.Evidence{Signal: telemetry.Metrics, Meta: shown.Meta, Chart: &evidence.Chart{Title: shown.Quantity, Unit: shown.Unit, Lines: []evidence.Line{{Name: who.Name, Points: shown.Points}}}}
	w.out.RuledOut = append(w.out.RuledOut, diagnose.Remark{Service: who.Name, Summary: g.name + ": " + text + ".", Evidence: w.cite(who.Name, text, e)})
}

// busiest is the service that was asked about, or else the one with the most traffic.
func (w *writer) busiest() (who diagnose.Entity) {
	if w.Request.Service != "" {
		return w.Directory.Named(w.Request.Service)
	}
	highest := 0.0
	for _, s := range w.Observations.Metrics {
		if s.Role == metric.Traffic && !s.Outbound && w.Directory.Named(s.Owner.Name).Kind == diagnose.KindService {
			if mean := stats.Mean(observed.Values(s.Points)); mean > highest {
				who, highest = s.Owner, mean
			}
		}
	}
	return who
}
