// Package stats holds the tests that tell a change from noise. Each answers
// with the size of the change as well as the chance of seeing it by accident.
package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Quantile returns the q-quantile of values in any order, or 0 for none.
func Quantile(q float64, values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	position := q * float64(len(sorted)-1)
	below := int(position)
	above := min(below+1, len(sorted)-1)
	return sorted[below] + (position-float64(below))*(sorted[above]-sorted[below])
}

// Median returns the middle of values, or 0 for none.
func Median(values []float64) float64 { return Quantile(0.5, values) }

// Mean returns the mean of values, or 0 for none.
func Mean(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return stat.Mean(values, nil)
}

// Variance returns the sample variance, or 0 for fewer than two values.
func Variance(values []float64) float64 {
	if len(values) < 2 {
		return 0
	}
	return stat.Variance(values, nil)
}

// Doublings is the size of a rise. floor is a value too small to matter, which
// keeps a rise from almost nothing to very little from looking large.
func Doublings(from, to, floor float64) float64 { return math.Log2((to + floor) / (from + floor)) }
