package pipeline

import (
	"cmp"
	"context"
	"slices"
	"time"

	"srelens/internal/diagnose"
	"srelens/internal/diagnose/detect"
	"srelens/internal/diagnose/explain"
	"srelens/internal/diagnose/observed"
	"srelens/internal/diagnose/rank"
	"srelens/internal/telemetry"
)

// reaches are how far from the window trouble is followed, each only if the last did not suffice.
var reaches = []time.Duration{time.Hour, 8 * time.Hour, 48 * time.Hour}

// follow finds when the trouble began and whether it has ended, whatever the window was.
func (r *run) follow(ctx context.Context, l *look) (course explain.Course) {
	if !l.ranking.Trouble {
		return course
	}
	r.Progress("Finding when it began")
	w, findings := l.observations.Frame[observed.During], markers(l.ranking)
	course.Began = cmp.Or(l.ranking.Suspects[0].Onset(), w.From)
	ongoing := len(findings) == 0
	for _, f := range findings {
		began, earlier := r.began(ctx, f, w)
		earlier = earlier && !bornWithTrouble(f, began, l.observations)
		if began.Before(course.Began) || earlier {
			course.Began, course.Earlier = began, earlier
		}
		// A release is set against the true onset, which may lie before the window.
		for i, known := range l.result.Findings {
			if known.Evidence[0] == f.Evidence[0] {
				l.result.Findings[i].Onset = began
			}
		}
		ended, recovered := r.ended(ctx, f, w)
		ongoing = ongoing || !recovered
		if ended.After(course.Ended) {
			course.Ended = ended
		}
	}
	if ongoing {
		course.Ended = time.Time{}
	}
	// What the cluster shows now outweighs a curve, which may end only because the callers gave up.
	if stated := l.ranking.Suspects[0].Stated(); stated != nil {
		course.Ended = stated.Ended
		if !stated.Onset.IsZero() {
			course.Began, course.Earlier = stated.Onset, false
		}
	}
	// The first look reached an hour back for changes.
	around := telemetry.Window{From: course.Began.Add(-20 * time.Minute), To: course.Began.Add(5 * time.Minute)}
	if early := around.Intersect(telemetry.Window{From: around.From, To: w.From.Add(-time.Hour)}); !early.Empty() && !course.Earlier && r.Uses(diagnose.Rollouts) {
		l.result.Changes = append(detect.Changes(r.collector.ReadChanges(ctx, early), l.result.Directory), l.result.Changes...)
	}
	l.ranking = rank.Rank(l.result, r.Service)
	r.narrowQueries(ctx, l)
	return course
}

// markers picks the findings whose curves show the course: what users feel of the
// first suspect, or else its own trouble, or else what they feel of the others.
func markers(r rank.Ranking) []detect.Finding {
	const limit = 2
	for _, wanted := range []struct {
		suspects []*rank.Suspect
		felt     bool
	}{{r.Suspects[:1], true}, {r.Suspects[:1], false}, {r.Suspects, true}, {r.Suspects, false}} {
		var found []detect.Finding
		for _, s := range wanted.suspects {
			for _, f := range s.Findings {
				if f.Curve.Step > 0 && (f.Trouble || f.Strength >= 2*detect.Notable) && (f.Symptom.Felt() || !wanted.felt) {
					found = append(found, f)
				}
			}
		}
		// A percentile of spans is the roughest curve.
		if exact := slices.DeleteFunc(slices.Clone(found), func(f detect.Finding) bool { return f.Curve.Durations }); len(exact) > 0 {
			found = exact
		}
		if len(found) > 0 {
			return found[:min(limit, len(found))]
		}
	}
	return nil
}

func (r *run) began(ctx context.Context, f detect.Finding, w telemetry.Window) (began time.Time, earlier bool) {
	began = cmp.Or(f.Onset, w.From)
	if began.Sub(w.From) > max(time.Minute, 3*f.Curve.Step) && !f.Curve.Durations {
		return began, false
	}
	// A rate's first point also covers time before the window, so search back from two steps after the onset.
	for _, reach := range reaches {
		back := telemetry.Window{From: w.From.Add(-reach).Truncate(time.Minute), To: began.Add(2 * f.Curve.Step)}
		points, step := r.collector.Follow(ctx, f.Curve, back)
		began, earlier = f.Began(points, step, began)
		if !earlier || points[0].Time.Sub(back.From) > 3*step {
			break
		}
	}
	return began, earlier
}

// bornWithTrouble reports a counter of errors that begins after the other metrics do. Many exist only from their first event.
func bornWithTrouble(f detect.Finding, began time.Time, o *observed.Observations) bool {
	s := f.Curve.Series
	return s != nil && s.PerSecond && f.Symptom == detect.Errors && !f.Standing && began.Sub(observed.FirstData(o.Metrics)) > 3*s.Step
}

func (r *run) ended(ctx context.Context, f detect.Finding, w telemetry.Window) (ended time.Time, recovered bool) {
	ended = cmp.Or(f.Onset, w.From)
	for _, reach := range reaches {
		// A long incident is followed from near its end, to keep the steps fine.
		if recent := cmp.Or(f.End, w.To).Add(-time.Hour); ended.Before(recent) {
			ended = recent
		}
		on := telemetry.Window{From: ended, To: w.To.Add(reach)}
		last := !r.Now.IsZero() && !on.To.Before(r.Now)
		if last {
			on.To = r.Now
		}
		if on.Duration() < f.Curve.Step {
			break
		}
		points, step := r.collector.Follow(ctx, f.Curve, on)
		// The last step is incomplete, so its count is too low.
		points = slices.DeleteFunc(points, func(p telemetry.Point) bool { return p.Time.After(on.To.Add(step / 2)) })
		ended, recovered = f.Ended(points, step, ended, w.To)
		if recovered || last || len(points) == 0 {
			break
		}
	}
	if ended.Before(f.End) {
		ended = f.End
	}
	return ended, recovered
}

// narrowQueries replaces the wide queries that were sent, so that evidence opens on
// what it shows: one service's series, or a leading suspect's log statement.
func (r *run) narrowQueries(ctx context.Context, l *look) {
	for _, f := range l.result.Findings {
		if s := f.Curve.Series; s != nil && f.Evidence[0].Query == s.Meta.Query && f.Strength >= detect.Notable/2 {
			f.Evidence[0].Query = r.collector.MetricQuery(s)
		}
	}
	for _, s := range l.ranking.Suspects[:min(3, len(l.ranking.Suspects))] {
		for _, f := range s.Findings {
			if f.Curve.Logs != nil && f.Message != "" && f.Strength >= detect.Notable {
				f.Evidence[0].Query = cmp.Or(r.collector.LogQuery(ctx, f.Curve, l.observations.Frame[observed.During]), f.Evidence[0].Query)
			}
		}
	}
}
