package detect

import (
	"time"

	"srelens/internal/analysis/stats"
	"srelens/internal/diagnose/observed"
)

// rise is the stretch of the window in which counted events, such as failures,
// most exceed the rate of the baseline.
type rise struct {
	usual, then stats.Count
	// p is the chance of so many, and size is in doublings.
	p, size    float64
	onset, end time.Time
	brief      bool
}

// riseOf tests a rate that has steps in the window. floor is a rate too small to matter.
func riseOf(r observed.Rate, floor float64) rise {
	before, during := r.Buckets[observed.Before], r.Buckets[observed.During]
	usual := r.Total[observed.Before]
	// The stretch with the most events beyond a rate that would still be ordinary.
	ordinary := 1.5*usual.Rate() + max(floor/2, r.Total[observed.During].Rate()/4)
	first, last := 0, len(during)-1
	best, sum, start := 0.0, 0.0, 0
	for i, b := range during {
		if sum <= 0 {
			sum, start = 0, i
		}
		sum += b.Events - ordinary*b.Chances
		if sum > best {
			best, first, last = sum, start, i
		}
	}
	length := last - first + 1
	found := rise{usual: usual, then: stats.Total(during[first : last+1]), brief: 3*length < len(during)}
	found.onset, found.end = time.Unix(r.Steps[observed.During][first], 0).Add(-r.Step), time.Unix(r.Steps[observed.During][last], 0)
	// A burst counts as one observation, and the window has room for many stretches.
	found.p = stats.RateRise(usual, found.then, max(1, stats.Dispersion(before))) * float64(len(during)) / float64(length)
	// What the baseline did for as long is no news.
	peak := 0.0
	for i := 0; i+length <= len(before); i++ {
		peak = max(peak, stats.Total(before[i:i+length]).Rate())
	}
	found.size = stats.Doublings(max(usual.Rate(), peak/2), found.then.Rate(), floor+fewEvents/max(found.then.Chances, 1))
	return found
}

// finding grades the rise as one of so many tests.
func (r rise) finding(symptom Symptom, tests int) Finding {
	const minDoublings, many = 1.5, 5 * minEvents
	chance := r.p * float64(tests)
	lasting := r.end.Sub(r.onset) >= minHold*3/4 || r.then.Events >= many
	f := Finding{
		Symptom: symptom, Before: r.usual.Rate(), During: r.then.Rate(), Counts: [2]stats.Count{r.usual, r.then},
		Onset: r.onset, End: r.end, Brief: r.brief, Size: r.size, Strength: strength(chance, r.size),
		Trouble:   chance <= maxChance/10 && r.size >= minDoublings && r.then.Events >= minEvents && lasting,
		Threshold: r.usual.Rate() + (r.then.Rate()-r.usual.Rate())/4,
	}
	if !lasting {
		f.Strength *= 0.7
	}
	return f
}

// perSecond is a quarter of the way from the usual number of events a second to that of the rise.
func (r rise) perSecond(g observed.Grid) float64 {
	usual := r.usual.Events / max(1, float64(len(g.Steps[observed.Before]))*g.Step.Seconds())
	return usual + (r.then.Events/r.end.Sub(r.onset).Seconds()-usual)/4
}
