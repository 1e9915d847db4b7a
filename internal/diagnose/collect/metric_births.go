package collect

import (
	"fmt"
	"slices"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/promexpr"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

// A series of errors does not exist until the first error, and a rate leaves out
// the value that a series is born with. That can be a whole outage.

// mayBeBorn reports a reading whose series may count errors.
func mayBeBorn(q observed.Query) bool {
	role := q.Meaning.Role
	counter := q.Form == metric.Counter && q.Reading == observed.Value && (role == metric.Errors || role == metric.Traffic)
	return counter || q.Reading == observed.Count && q.Form != metric.Native
}

// births writes, per second of the step, the first values of the series that are new in it.
func (r *metricReader) births(q observed.Query, sel telemetry.Selector, step time.Duration) string {
	// A series that only missed some scrapes comes back with all that it ever counted.
	const absence = 15 * time.Minute
	sel = r.narrow(sel, q.Meaning.Where)
	first := promexpr.Over(r.conventions, "min_over_time", q.SeriesName(), sel, step)
	earlier := promexpr.Over(r.conventions, "last_over_time", q.SeriesName(), sel, max(absence, 3*step))
	earlier, _ = promexpr.Offset(earlier, step) // what does not parse is refused by the server, with its reason
	return fmt.Sprintf("sum %s (%s) / %g", r.by(r.groupLabels(q)), owned(q, "("+first+" > 0 unless "+earlier+")"), step.Seconds())
}

// errorBirths keeps the births of errors whose owner was reporting already. Where
// successes are born with them, the series are only new to the server.
func (r *metricReader) errorBirths(q observed.Query, born []telemetry.Series, reporting map[string]time.Time) (kept []telemetry.Series) {
	isError := func(s telemetry.Series) bool {
		return q.Meaning.Role == metric.Errors || metric.Failed(s.Labels) || metric.Refused(s.Labels)
	}
	type moment struct {
		observed.Subject
		second int64
	}
	wholesale := map[moment]bool{}
	for _, s := range born {
		for _, p := range s.Points {
			key := moment{r.subjectOf(q, s.Labels), p.Time.Unix()}
			wholesale[key] = wholesale[key] || !isError(s)
		}
	}
	for _, s := range born {
		subject := r.subjectOf(q, s.Labels)
		since, known := reporting[subject.Owner.Name]
		s.Points = slices.DeleteFunc(s.Points, func(p telemetry.Point) bool { return !p.Time.After(since) || wholesale[moment{subject, p.Time.Unix()}] })
		if known && isError(s) && len(s.Points) > 0 {
			kept = append(kept, s)
		}
	}
	return kept
}

// fillAbsence gives zeros to the exporters' gauges that exist only during a fault,
// for the time before, as far as other series show that it was recorded.
func fillAbsence(series []*observed.Series, t timeline) {
	var first time.Time
	for _, s := range series {
		if len(s.Points) > 0 && (first.IsZero() || s.Points[0].Time.Before(first)) {
			first = s.Points[0].Time
		}
	}
	for _, s := range series {
		if s.Role != metric.Errors || s.Query.Form != metric.Gauge || s.Query.Meaning.Guessed || s.Inverse || len(s.Points) == 0 {
			continue
		}
		var zeros []telemetry.Point
		for at := s.Points[0].Time.Add(-s.Step); !at.Before(first); at = at.Add(-s.Step) {
			if slices.ContainsFunc(t.ranges, func(w telemetry.Window) bool { return w.Contains(at.Add(-s.Step / 2)) }) {
				zeros = append(zeros, telemetry.Point{Time: at})
			}
		}
		slices.Reverse(zeros)
		s.Points = append(zeros, s.Points...)
	}
}
