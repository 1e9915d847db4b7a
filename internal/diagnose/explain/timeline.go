package explain

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"srelens/internal/diagnose"
	"srelens/internal/diagnose/detect"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

// Changes words the changes alone, for a question about what changed. Only the
// report's window, changes and evidence are set.
func Changes(in Input) diagnose.Report {
	w := newWriter(in)
	for _, c := range in.Changes {
		w.out.Changes = append(w.out.Changes, w.event(c))
	}
	return w.out
}

func (w *writer) event(c detect.Change) diagnose.Event {
	ids := w.cite(c.Entity.Name, change(c)+" at "+w.clock(c.Time), c.Evidence)
	return diagnose.Event{Time: c.Time.In(w.Request.Zone), Remark: diagnose.Remark{Service: c.Entity.Name, Summary: change(c), Evidence: ids}}
}

// nearestChanges picks those closest to the start of the trouble, a leader's before the rest.
func (w *writer) nearestChanges() []detect.Change {
	start := w.Observations.Frame[observed.During].From
	if w.Trouble {
		start = w.Course.Began
	}
	distance := func(c detect.Change) time.Duration {
		if len(w.leaders) > 0 && c.Entity.Name == w.leaders[0].Name {
			return c.Time.Sub(start).Abs() / 10
		}
		return c.Time.Sub(start).Abs()
	}
	changes := slices.SortedStableFunc(slices.Values(w.Changes), func(a, b detect.Change) int { return cmp.Compare(distance(a), distance(b)) })
	changes = changes[:min(maxChanges, len(changes))]
	slices.SortStableFunc(changes, func(a, b detect.Change) int { return a.Time.Compare(b.Time) })
	return changes
}

func (w *writer) addChanges() {
	for _, c := range w.nearestChanges() {
		w.out.Changes = append(w.out.Changes, w.event(c))
	}
}

func (w *writer) addTimeline() {
	for _, event := range w.out.Changes {
		event.Summary = sentence(event.Summary)
		w.out.Timeline = append(w.out.Timeline, event)
	}
	for _, s := range w.leaders {
		byMinute := map[int64][]detect.Finding{}
		for _, f := range reported(s, maxFindingsOfCause) {
			// What is there at the window's start may be older, and a sample shows no start at all.
			cut := w.Course.Began.Before(w.out.Window.From.Add(-time.Minute)) && f.Onset.Sub(w.out.Window.From).Abs() <= time.Minute
			if !f.Onset.IsZero() && !cut && !f.Standing && f.Evidence[0].Precision != telemetry.Sampled {
				minute := f.Onset.Round(time.Minute).Unix()
				byMinute[minute] = append(byMinute[minute], f)
			}
		}
		for _, minute := range slices.Sorted(maps.Keys(byMinute)) {
			event := diagnose.Event{Time: time.Unix(minute, 0).In(w.Request.Zone)}
			event.Service, event.Summary = s.Name, "First sign of "+headline(byMinute[minute])+"."
			for _, f := range byMinute[minute] {
				event.Evidence = append(event.Evidence, w.citeFinding(f, 1)...)
			}
			w.out.Timeline = append(w.out.Timeline, event)
		}
	}
	slices.SortStableFunc(w.out.Timeline, func(a, b diagnose.Event) int { return a.Time.Compare(b.Time) })
}
