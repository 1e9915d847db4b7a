package detect

import (
	"slices"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/stats"
	"srelens/internal/diagnose/observed"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// The checks here judge levels that are plainly bad, and so need no baseline.

// down finds the time that something spent down, wholly or in part.
func down(f observed.Frame, s scaled) Finding {
	const low, much = 0.9, 0.25
	pair := sidesOf(f, s.Series)
	usual := stats.Median(observed.Values(pair[observed.Before]))
	found := Finding{Symptom: Down, Before: usual, Falls: true}
	if usual == 0 {
		// A name that only sounds like health, or a workload scaled to zero, may always be 0.
		wasUp := slices.ContainsFunc(s.Points, func(p telemetry.Point) bool { return p.Value > 0 })
		if !wasUp && (s.Query.Meaning.Guessed || s.Query.Meaning.Owner == metric.Workload) {
			return Finding{}
		}
		usual, found.Standing = 1, true
	}
	var lows []float64
	var lost time.Duration
	for _, p := range pair[observed.During] {
		if p.Value < low*usual && (!found.Standing || p.Value == 0) {
			lows, found.End = append(lows, p.Value), p.Time
			if len(lows) == 1 {
				found.Onset = p.Time.Add(-s.Step)
			}
			lost += time.Duration((1 - p.Value/usual) * float64(s.Step))
		}
	}
	if len(lows) == 0 {
		return Finding{}
	}
	found.During, found.Threshold = stats.Median(lows), low*usual
	depth := 1 - found.During/usual
	// One failed scrape is no outage.
	lasting := lost >= 25*time.Second && (len(lows) > 1 || lost > 90*time.Second)
	found.Size, found.Trouble = 4*depth, lasting && depth >= much
	found.Strength = 0.45 + 0.5*depth
	if !lasting {
		found.Strength /= 3
	} else if found.Standing {
		found.Strength *= standingPart
	}
	return found
}

// flagged finds a failure flag, such as a crash loop, that is set for most of both the baseline and the window.
func flagged(f observed.Frame, s scaled) Finding {
	pair := sidesOf(f, s.Series)
	before, during := stats.Median(observed.Values(pair[observed.Before])), stats.Median(observed.Values(pair[observed.During]))
	lasting := time.Duration(len(pair[observed.During]))*s.Step >= min(2*minHold, f[observed.During].Duration()/2)
	if !s.Query.Meaning.Flag || during <= 0 || !lasting || before <= 0 && len(pair[observed.Before]) > 0 {
		return Finding{}
	}
	return Finding{Symptom: Errors, Standing: true, Trouble: true, Before: before, During: during, Size: 2, Strength: 0.5, Threshold: during / 4}
}

// failingThroughout finds a share of failures that is high, though no higher than before.
func failingThroughout(total [2]stats.Count) Finding {
	before, during := total[observed.Before], total[observed.During]
	if during.Rate() < badShare || during.Events < 2*minEvents {
		return Finding{}
	}
	size := stats.Doublings(0, during.Rate(), badShare/4)
	return Finding{
		Symptom: Errors, Standing: before.Chances == 0 || before.Rate() >= during.Rate()/3, Trouble: true, Unit: evidence.Ratio,
		Before: before.Rate(), During: during.Rate(), Counts: total, Size: size, Strength: 0.9 * strength(0, size), Threshold: during.Rate() / 4,
	}
}

// deadRoute finds a route in steady use that fails most of its requests, as it did in the baseline.
func deadRoute(r observed.Rate, w telemetry.Window) Finding {
	const mostly, perSecond = 0.5, 0.2
	if during := r.Total[observed.During]; during.Rate() < mostly || during.Events < max(5*minEvents, perSecond*w.Duration().Seconds()) {
		return Finding{}
	}
	if found := failingThroughout(r.Total); found.Standing {
		found.Strength *= standingPart
		return found
	}
	return Finding{}
}

// impliedShare reads an error metric as a share of requests, where its name says
// that it is one, or the same service counts its requests under a like name.
func impliedShare(f observed.Frame, s scaled, traffic []*observed.Series) (total [2]stats.Count, scale float64) {
	const assumedRequests = 1000
	pair := sidesOf(f, s.Series)
	var requests [2]float64
	switch {
	case s.inverse:
	case !s.PerSecond:
		whole := metric.WholeOf(s.Query.Name)
		requests = [2]float64{whole, whole}
	default:
		counts := metric.NamedAfter(s.Query.Name)
		if i := slices.IndexFunc(traffic, func(t *observed.Series) bool {
			return t.Subject == s.Subject && t.PerSecond && counts(t.Query.Name)
		}); i >= 0 {
			for side, points := range sidesOf(f, traffic[i]) {
				requests[side] = stats.Mean(observed.Values(points))
			}
		}
	}
	for side, points := range pair {
		if mean := stats.Mean(observed.Values(points)); requests[side] > 0 && len(points) > 0 && mean <= 1.05*requests[side] {
			chances := float64(assumedRequests)
			if s.PerSecond {
				chances = requests[side] * float64(len(points)) * s.Step.Seconds()
			}
			total[side] = stats.Count{Events: mean / requests[side] * chances, Chances: chances}
		}
	}
	return total, requests[observed.During]
}

// shareOfLimit reports whether a series' values are shares of a limit, and what a whole is.
func (s scaled) shareOfLimit() (whole float64, ok bool) {
	limit := s.Query.Meaning.Limit
	switch {
	case s.Query.Reading == observed.OfLimit || limit != nil && len(limit.Metrics) == 0:
		return 1, true
	case s.inverse || s.role != metric.CPU && s.role != metric.Memory && s.role != metric.Disk:
		return 0, false
	case s.Unit == evidence.Percent:
		return 100, true
	default:
		return 1, s.Unit == evidence.Ratio
	}
}

// usedUp finds a resource that stays at its limit. Where running at the limit
// can be normal, it must have been well below it before.
func usedUp(f observed.Frame, s scaled) Finding {
	const wellBelow, fullDisk = 0.75, 0.98
	whole, isShare := s.shareOfLimit()
	pair := sidesOf(f, s.Series)
	if !isShare || len(pair[observed.During]) == 0 || s.role == metric.Detail {
		return Finding{}
	}
	values := observed.Values(pair[observed.During])
	stretches := stretchesOf(len(values), s.Step)
	held, start := highestMean(values, stretches[1])
	usual := stats.Median(observed.Values(pair[observed.Before]))
	hard := s.Query.Meaning.Limit != nil && !s.Query.Meaning.Limit.Soft
	rose := len(pair[observed.Before]) >= minBaselinePoints && usual < wellBelow*whole
	needed := atLimit
	if s.role == metric.Disk && !rose {
		needed = fullDisk
	}
	if highest, _ := highestMean(append(observed.Values(pair[observed.Before]), 0), stretches[1]); !hard && highest >= atLimit*whole {
		return Finding{}
	}
	if held < needed*whole || held > 1.1*whole && s.Query.Reading != observed.OfLimit || !hard && !rose {
		return Finding{}
	}
	found := Finding{
		Symptom: symptomOf(s.role), Before: usual, During: held, Limit: held / whole, Standing: usual >= needed*whole || len(pair[observed.Before]) == 0,
		Strength: 0.7, Size: 2, Trouble: true, Threshold: 0.95 * needed * whole, End: pair[observed.During][start+stretches[1]-1].Time,
	}
	first := slices.IndexFunc(values, func(v float64) bool { return v >= found.Threshold })
	found.Onset = pair[observed.During][first].Time.Add(-s.Step)
	if found.Standing {
		found.Strength = 0.5
	}
	return found
}
