package stats

import (
	moremath "github.com/aclements/go-moremath/stats"
)

// Shift is how a sample of positive values, such as durations, grew.
type Shift struct {
	// Before and After are the same quantile of each sample.
	Before, After float64
	Quantile      float64
	P             float64
}

// SampleRise tests whether after is larger than before, either as a whole or in
// a part of it, as when one instance of several is slow.
func SampleRise(before, after []float64) Shift {
	if len(before) == 0 || len(after) == 0 {
		return Shift{P: 1}
	}
	// The part that left the baseline's range is judged by its own middle.
	threshold := 2 * Quantile(0.9, before)
	usual, slow := exceeding(before, threshold), exceeding(after, threshold)
	q := 0.5
	if slow.Events >= 3 {
		q = max(q, 1-slow.Rate()/2)
	}
	return Shift{
		Before: Quantile(q, before), After: Quantile(q, after), Quantile: q,
		P: min(1, 2*min(mannWhitney(before, after), ShareRise(usual, slow))),
	}
}

func exceeding(values []float64, threshold float64) Count {
	count := Count{Chances: float64(len(values))}
	for _, v := range values {
		if v > threshold {
			count.Events++
		}
	}
	return count
}

// The exact distribution takes milliseconds at the library's default limits, and a
// diagnosis runs hundreds of tests. Past these sizes the approximation is close.
func init() { moremath.MannWhitneyExactLimit, moremath.MannWhitneyTiesExactLimit = 10, 7 }

// mannWhitney is the one-sided p-value that after tends to be larger than before.
func mannWhitney(before, after []float64) float64 {
	result, err := moremath.MannWhitneyUTest(before, after, moremath.LocationLess)
	if err != nil { // all values are equal
		return 1
	}
	return result.P
}
