package detect

import (
	"math"
	"reflect"
	"slices"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/stats"
	"srelens/internal/diagnose/observed"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// Trouble that is older than the baseline shows no change against it. The checks
// here set it against earlier days, to tell a long outage from a chronic state.

// Less added latency than this, or a smaller share of failures, is no outage on any day.
const minAdded, minShare = 50 * time.Millisecond, 0.01

// ComparesWithEarlierDays reports a series that worseThanEarlierDays could find fault with.
func ComparesWithEarlierDays(s *observed.Series) bool {
	reaches := func(level float64) bool {
		return slices.ContainsFunc(s.Points, func(p telemetry.Point) bool { return p.Value >= level })
	}
	slow := s.Role == metric.Latency && !s.Inverse && (s.Unit != evidence.Seconds || reaches(minAdded.Seconds()))
	return s.Operation == "" && (slow || s.Requests != nil && !s.Refusals && reaches(minShare))
}

// worseThanEarlierDays finds latency, or a share of failures, that through both the
// baseline and the window lies far above that of every earlier day that was read.
func worseThanEarlierDays(f observed.Frame, s scaled) Finding {
	const minPoints, minDoublings = 5, 2
	if len(s.Earlier) == 0 || !ComparesWithEarlierDays(s.Series) || s.role == metric.Detail {
		return Finding{}
	}
	pair := sidesOf(f, s.Series)
	if len(pair[observed.Before]) < minPoints || len(pair[observed.During]) == 0 {
		return Finding{}
	}
	found := Finding{Symptom: symptomOf(s.role), Basis: EarlierDay, During: stats.Median(observed.Values(pair[observed.During])), Trouble: true}
	high := math.Inf(-1)
	for ago, points := range s.Earlier {
		if ago > 0 && len(points) >= minPoints {
			values := observed.Values(points)
			found.Before, high = max(found.Before, stats.Median(values)), max(high, stats.Quantile(0.75, values))
		}
	}
	// The better part of today is set against the worse part of those days.
	low := min(found.During, stats.Quantile(0.25, observed.Values(pair[observed.Before])))
	found.Size, found.Threshold = stats.Doublings(high, low, smallShare*boolTo(s.Requests != nil)), (found.Before+low)/2
	slight := s.Unit == evidence.Seconds && low-high < minAdded.Seconds() || s.Requests != nil && low < minShare
	if high < 0 || high == 0 && s.Requests == nil || found.Size < minDoublings || slight {
		return Finding{}
	}
	found.Strength = standingPart * strength(0, found.Size)
	return found
}

// isChronic reports a bad level that was as bad yesterday, and is no outage for all
// that: a dead target that nobody removed, an error that is always logged.
func isChronic(f Finding, yesterday []telemetry.Point) bool {
	const muchWorse = 1.5
	if !f.Standing || len(yesterday) == 0 {
		return false
	}
	values := observed.Values(yesterday)
	switch {
	case f.Symptom == ErrorLog: // lines come in bursts
		return stats.Mean(values) >= 2*f.Threshold
	case f.Symptom == Errors && f.Unit == evidence.Ratio && f.Operation == "" && f.During >= outageShare:
		return false
	case f.Symptom == Errors: // the threshold is a quarter of today's level, in the curve's unit
		return stats.Median(values) >= 4*f.Threshold/muchWorse
	default:
		return (stats.Median(values) < f.Threshold) == f.Falls
	}
}

// excuseChronic makes routine of chronic states, but never in the service that was asked about.
func (r *Result) excuseChronic(o *observed.Observations, asked string) {
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
		var yesterday []telemetry.Point
		if s := f.Curve.Series; s != nil {
			yesterday = s.Earlier[observed.Day]
		} else if i := slices.IndexFunc(o.Yesterday, func(y observed.Recurrence) bool { return reflect.DeepEqual(y.Curve, f.Curve) }); i >= 0 {
			yesterday = o.Yesterday[i].Points
		}
		chronic := f.Name != asked && isChronic(f, yesterday)
		if chronic {
			r.Routine = append(r.Routine, Routine{f, observed.Day})
		}
		return chronic
	})
}
