package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"srelens/internal/diagnose/collect"
	"srelens/internal/diagnose/detect"
	"srelens/internal/diagnose/explain"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

const (
	// lookBack is how far before a window a calm time is looked for.
	lookBack = 6 * time.Hour
	// fineRange is the longest range that is read finely enough to see a few minutes.
	fineRange = 6 * time.Hour
	// A past episode is examined if its intensity is at least faint. If it is at least strong,
	// that is done before the end of the range is, where counts may show what no curve does.
	faint, strong = 0.35, 0.6
)

// calmBefore chooses the baseline of a window: the latest calm time before it,
// and before any trouble that runs into it.
func (r *run) calmBefore(ctx context.Context, w telemetry.Window) (telemetry.Window, []string) {
	const samples = 40
	length := max(time.Hour, min(2*w.Duration(), 24*time.Hour), samples*r.collector.SampleInterval())
	reading, cancel := shareOfDeadline(ctx, 0.25)
	defer cancel()
	// A little of the window is enough to see whether an episode runs into it.
	seen := w.Before(max(lookBack, length)).Union(w.Intersect(telemetry.Window{From: w.From, To: w.From.Add(30 * time.Minute)}))
	series := r.collector.Overview(reading, seen)
	first, episodes := observed.FirstData(series), detect.Episodes(series)
	r.tellFirstSign(episodes, w)
	// A short recording is worth a second, finer look.
	if recorded := seen.Intersect(telemetry.Window{From: first, To: seen.To}); !recorded.Empty() && 4*recorded.Duration() < seen.Duration() {
		series = r.collector.Overview(reading, recorded)
		first, episodes = observed.FirstData(series), detect.Episodes(series)
	}
	end := w.From
	for _, e := range episodes {
		// An episode that ends within the window's first minute is a separate, earlier incident.
		if (e.Major || e.Intensity >= faint && !e.To.Before(seen.To.Add(-time.Minute))) && e.From.Before(end) && e.To.After(w.From.Add(min(time.Minute, w.Duration()/2))) {
			end = e.From
		}
	}
	episodes = slices.DeleteFunc(episodes, func(e detect.Episode) bool { return !e.Major })
	baseline := telemetry.Window{From: end}.Before(length)
	// The time before the data begins has no trouble in it, but is no baseline.
	if recorded := (telemetry.Window{From: first, To: end}); !first.IsZero() && !recorded.Empty() {
		baseline = calmPart(recorded, episodes, length)
	}
	if w.From.Sub(baseline.To) <= time.Minute {
		return baseline, nil
	}
	return baseline, []string{fmt.Sprintf("There was trouble before the window too, so the baseline ends at %s.", baseline.To.Round(time.Minute).In(r.Zone).Format("15:04"))}
}

// tellFirstSign reports the most pressing episode in w of the first survey, which
// comes seconds before the first look does.
func (r *run) tellFirstSign(episodes []detect.Episode, w telemetry.Window) {
	if r.FirstFinding == nil || r.surveyed {
		return
	}
	r.surveyed = true
	for _, e := range byUrgency(episodes) {
		if e.Major && e.Owner.Name != "" && !e.Intersect(w).Empty() {
			r.FirstFinding(explain.FirstSign(e, r.Zone))
			return
		}
	}
}

// calmPart is the latest part of w outside the episodes that is long enough, or
// else the longest, cut to length.
func calmPart(w telemetry.Window, episodes []detect.Episode, length time.Duration) telemetry.Window {
	parts := []telemetry.Window{w}
	for _, e := range episodes {
		var rest []telemetry.Window
		for _, p := range parts {
			// What rates and averages carry over ends a little after the episode.
			rest = append(rest, p.Intersect(telemetry.Window{From: p.From, To: e.From}), p.Intersect(telemetry.Window{From: e.To.Add(30 * time.Second), To: p.To}))
		}
		parts = slices.DeleteFunc(rest, telemetry.Window.Empty)
	}
	best := w
	if len(parts) > 0 {
		slices.Reverse(parts)
		best = slices.MaxFunc(parts, func(a, b telemetry.Window) int {
			return cmp.Compare(min(a.Duration(), length/2), min(b.Duration(), length/2))
		})
	}
	if best.Duration() < min(w.Duration(), length)/5 {
		best = w
	}
	return best.Intersect(telemetry.Window{From: best.To}.Before(length))
}

// examineWindow examines the window that was asked for. One that is too long to be read
// finely, or that has nothing before it, is searched as well.
func (r *run) examineWindow(ctx context.Context) (*look, []telemetry.Window) {
	l := r.firstPass(ctx, r.Window)
	blind := !slices.ContainsFunc(l.result.Coverage, detect.Coverage.Enough) &&
		slices.ContainsFunc(l.result.Coverage, func(c detect.Coverage) bool { return len(c.Steps[observed.During]) > 0 })
	if r.Baseline.IsZero() && !l.ranking.Trouble && (blind || r.Window.Duration() > 2*fineRange) {
		inner, others := r.search(ctx, r.Window)
		// Whole traces may show trouble in that stretch, or only across the window.
		kept := r.budget.Left() / 2
		if inner.ranking.Trouble {
			kept = 0
		}
		r.secondPass(ctx, inner, kept)
		if inner.ranking.Trouble {
			inner.notes[0] = fmt.Sprintf("This is the stretch with trouble within %s.", r.Window.In(r.Zone))
			return inner, others
		}
	}
	r.secondPass(ctx, l, 0)
	return l, nil
}

// search looks for trouble in a range, and glances at it as if its window had been
// asked for. It prefers what is happening now, and lists the other episodes.
func (r *run) search(ctx context.Context, within telemetry.Window) (*look, []telemetry.Window) {
	const maxTries = 3
	reading, cancel := shareOfDeadline(ctx, 0.4)
	defer cancel()
	episodes, recorded := r.episodes(reading, within)
	candidates := byUrgency(episodes)
	// In a long range something faint has always come and gone.
	candidates = slices.DeleteFunc(candidates, func(e detect.Episode) bool { return !e.Ongoing && e.Intensity < faint })
	candidates = candidates[:min(maxTries, len(candidates))]
	var l, end *look
	lookAtEnd := func() *look {
		if end == nil {
			end = r.firstPass(ctx, endOf(recorded, r.collector.SampleInterval()))
			end.notes = append([]string{fmt.Sprintf("No window was given and no clear onset stands out in %s, so the end of that range was examined.", within.In(r.Zone))}, end.notes...)
		}
		return end
	}
	spent := r.budget.Spent()
	for try, e := range candidates {
		// Each try costs about the same, and the closer look must still be paid for.
		if try > 0 && (ctx.Err() != nil || r.budget.Left() < r.MaxRequests/2+(r.budget.Spent()-spent)/try) {
			break
		}
		if !e.Ongoing && (e.Intensity < strong || !e.Major) && lookAtEnd().ranking.Trouble {
			break
		}
		candidate := r.firstPass(ctx, r.windowOf(reading, e, within))
		// Only whole traces can confirm that spans have slowed.
		if !candidate.ranking.Trouble && e.Major && e.Quantity == collect.SpanLatency {
			r.secondPass(ctx, candidate, r.budget.Left()/3)
		}
		if candidate.ranking.Trouble {
			l = candidate
			l.notes = append([]string{fmt.Sprintf("No window was given: this is the most pressing stretch found in %s.", within.In(r.Zone))}, l.notes...)
			break
		}
		episodes = slices.DeleteFunc(episodes, func(denied detect.Episode) bool { return denied == e })
	}
	if l == nil {
		l = lookAtEnd()
	}
	return l, apartFrom(l.observations.Frame[observed.During], episodes)
}

// apartFrom lists the major episodes outside w, in whole minutes, and joins those that overlap.
func apartFrom(w telemetry.Window, episodes []detect.Episode) (others []telemetry.Window) {
	for _, e := range slices.SortedFunc(slices.Values(episodes), func(a, b detect.Episode) int { return a.From.Compare(b.From) }) {
		other := telemetry.Window{From: e.From.Round(time.Minute), To: e.To.Round(time.Minute)}
		switch last := len(others) - 1; {
		case !e.Major || !other.Intersect(w).Empty():
		case last >= 0 && other.From.Before(others[last].To):
			others[last] = others[last].Union(other)
		default:
			others = append(others, other)
		}
	}
	return others
}

// episodes reads a long range coarsely, and its last hours again finely. It also
// returns the part of the range from which there is data.
func (r *run) episodes(ctx context.Context, within telemetry.Window) ([]detect.Episode, telemetry.Window) {
	recent := observed.Last(within, fineRange)
	series := r.collector.Search(ctx, recent)
	fine := detect.Episodes(series)
	r.tellFirstSign(fine, recent)
	if !recent.From.After(within.From) {
		return fine, cmp.Or(within.Intersect(telemetry.Window{From: observed.FirstData(series), To: within.To}), within)
	}
	coarse := slices.DeleteFunc(detect.Episodes(r.collector.Search(ctx, within)), func(e detect.Episode) bool {
		return slices.ContainsFunc(fine, func(f detect.Episode) bool { return !f.Intersect(e.Window).Empty() && e.From.After(recent.From) })
	})
	return append(coarse, fine...), within
}

// byUrgency puts what goes on first, then the latest of the worse episodes, then the rest.
func byUrgency(episodes []detect.Episode) []detect.Episode {
	const ofWorst = 0.6
	var worst float64
	for _, e := range episodes {
		worst = max(worst, e.Intensity)
	}
	class := func(e detect.Episode) int {
		switch grave := e.Intensity >= ofWorst*worst; {
		case e.Ongoing && (grave || e.Major):
			return 0
		case e.Major && grave:
			return 1
		default:
			return 2
		}
	}
	return slices.SortedStableFunc(slices.Values(episodes), func(a, b detect.Episode) int {
		if class(a) == 1 && class(b) == 1 {
			return b.To.Compare(a.To)
		}
		if class(a) == 0 && class(b) == 0 && a.Major && b.Major {
			return b.From.Compare(a.From)
		}
		return cmp.Or(class(a)-class(b), cmp.Compare(b.Intensity, a.Intensity))
	})
}

// windowOf gives an episode whole minutes. One that was seen in coarse steps is
// looked at again, to find the minutes that it really took.
func (r *run) windowOf(ctx context.Context, e detect.Episode, within telemetry.Window) telemetry.Window {
	if e.To.Before(within.To.Add(-fineRange)) && e.Duration() < fineRange/2 {
		around := within.Intersect(e.Before(2 * time.Hour).Union(e.Shift(e.Duration())))
		finer := slices.DeleteFunc(detect.Episodes(r.collector.Search(ctx, around)), func(f detect.Episode) bool { return f.Intersect(e.Window).Empty() })
		if len(finer) > 0 {
			e.Window = slices.MaxFunc(finer, func(a, b detect.Episode) int { return cmp.Compare(a.Intensity, b.Intensity) }).Window
		}
	}
	w := telemetry.Window{From: e.From.Add(25 * time.Second).Truncate(time.Minute), To: e.To.Round(time.Minute)}
	if e.Ongoing {
		// Seconds are too little to judge, and what led up to them may be the cause.
		w.To = within.To
		if w.Duration() < time.Minute {
			w.From = w.From.Add(-2 * time.Minute)
		}
	} else if w.Duration() < time.Minute {
		w.To = w.From.Add(time.Minute)
	}
	return cmp.Or(w.Intersect(within), e.Intersect(within), within)
}

// endOf is the last part of a range, with at least a few samples in it.
func endOf(within telemetry.Window, interval time.Duration) telemetry.Window {
	length := min(max(15*time.Minute, 3*interval), within.Duration()/5)
	if from := within.To.Add(-length).Truncate(time.Minute); from.After(within.From) {
		return telemetry.Window{From: from, To: within.To}
	}
	return telemetry.Window{From: within.To}.Before(length)
}
