package observed

import (
	"slices"
	"sort"
	"time"

	"srelens/internal/telemetry"
)

// The two sides of every comparison, as indexes into a pair.
const (
	Before = iota
	During
)

// Sides lists both.
var Sides = [2]int{Before, During}

// Frame is the baseline and the incident window.
type Frame [2]telemetry.Window

// Whole is the smallest window that holds both sides.
func (f Frame) Whole() telemetry.Window { return f[Before].Union(f[During]) }

// Ranges lists what a query must cover: one range, or two when the baseline
// lies far away, such as yesterday.
func (f Frame) Ranges() []telemetry.Window {
	switch {
	case f.Whole().Duration() <= (f[Before].Duration()+f[During].Duration())*3/2:
		return []telemetry.Window{f.Whole()}
	case f[Before].From.After(f[During].From):
		return []telemetry.Window{f[During], f[Before]}
	default:
		return f[:]
	}
}

// Step is the resolution at which the ranges take about so many points.
func (f Frame) Step(points int) time.Duration {
	return f[During].Before(f[Before].Duration() + f[During].Duration()).Step(points)
}

// Split sorts points, each standing for the step that ends at it, into the sides.
// The points must be in time order, and the sides share their memory.
func (f Frame) Split(points []telemetry.Point, step time.Duration) (pair [2][]telemetry.Point) {
	from := func(t time.Time) int {
		return sort.Search(len(points), func(i int) bool { return !points[i].Time.Before(t) })
	}
	// A step belongs where its middle lies, but none of the baseline's may reach into the window.
	first, end := from(f[Before].From.Add(step/2)), from(f[Before].To.Add(step/2))
	if f[Before].From.Before(f[During].From) {
		end = min(end, from(f[During].From.Add(1)))
	} else {
		first = max(first, from(f[During].To.Add(step)))
	}
	pair[Before] = slices.Clip(points[first:max(first, end)])
	first, end = from(f[During].From.Add(step/2)), from(f[During].To.Add(step/2))
	pair[During] = slices.Clip(points[first:max(first, end)])
	return pair
}

// SideOf is the side that a moment in either window belongs to.
func (f Frame) SideOf(t time.Time) int {
	if f[During].Contains(t) {
		return During
	}
	return Before
}

// Values lists the points' values.
func Values(points []telemetry.Point) []float64 { return telemetry.Series{Points: points}.Values() }

// Last is the end of w, of at most the given length.
func Last(w telemetry.Window, length time.Duration) telemetry.Window {
	return w.Intersect(telemetry.Window{From: w.To}.Before(length))
}
