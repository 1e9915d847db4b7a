package detect

import (
	"slices"
	"time"

	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

func (f Finding) bad(p telemetry.Point) bool {
	return p.Value != f.Threshold && (p.Value < f.Threshold) == f.Falls
}

// quietPeriod is how long a curve must look well for its trouble to have paused.
// Errors that come seldom have long pauses between them.
func (f Finding) quietPeriod(step time.Duration) time.Duration {
	quietPeriod := max(2*step, minHold)
	if events := f.Counts[observed.During].Events; events > 1 && f.End.After(f.Onset) && !f.Onset.IsZero() {
		quietPeriod = max(quietPeriod, time.Duration(4*float64(f.End.Sub(f.Onset))/events))
	}
	return quietPeriod
}

// Began follows a finding's curve back from a moment at which it was bad. It is
// open if the curve was still bad where the points begin.
func (f Finding) Began(points []telemetry.Point, step time.Duration, from time.Time) (began time.Time, open bool) {
	began = from
	for _, p := range slices.Backward(points) {
		switch {
		case p.Time.After(from.Add(f.Curve.Series.Delay())):
		case began.Sub(p.Time) >= f.quietPeriod(step):
			return began, false
		case f.bad(p):
			began = p.Time.Add(-step - f.Curve.Series.Delay())
		}
	}
	return began, len(points) > 0 && f.bad(points[0])
}

// Ended follows a finding's curve on from a moment at which it was bad. Trouble has
// recovered only if the curve then looks well for a while, and for longer than in
// any pause that the trouble made up to the time until.
func (f Finding) Ended(points []telemetry.Point, step time.Duration, from, until time.Time) (ended time.Time, recovered bool) {
	ended = from
	var well, pause time.Duration
	for _, p := range points {
		switch {
		case !p.Time.After(from):
		case f.bad(p):
			if ended.After(from) {
				pause = max(pause, well)
			}
			ended, well = p.Time, 0
		default:
			well += step
			if p.Time.After(until) && well >= max(f.quietPeriod(step), 2*pause) {
				return ended, true
			}
		}
	}
	// At the end of the data less must do, or a rollback would not show for minutes.
	return ended, well >= max(2*step, f.quietPeriod(step)/2, pause+step)
}
