package folder

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"srelens/internal/telemetry"
)

// filter is a signal's filter, compiled.
type filter struct {
	telemetry.Selector
	keep  func(row int) bool // what a shape cannot tell; nil keeps all
	query string
	err   error // reported when the query runs, so that it still returns its text
}

// aggregation reduces the records of each group and step to a number.
type aggregation struct {
	name      string
	maxSeries int
	reduce    func(rows []int32) float64
}

func count(rows []int32) float64 { return float64(len(rows)) }

func (s *source) aggregate(ctx context.Context, t timeline, f filter, a aggregation, g telemetry.Grouping) (telemetry.Result[[]telemetry.Series], error) {
	query, w := f.query+" | "+a.name, g.Window
	if len(g.By) > 0 {
		query += " by (" + strings.Join(g.By, ", ") + ")"
	}
	if g.Step > 0 {
		query, w = fmt.Sprintf("%s every %s", query, g.Step), w.Align(g.Step)
	}
	return answer(ctx, s, query, w, func(*telemetry.Meta) ([]telemetry.Series, error) {
		if f.err != nil {
			return nil, f.err
		}
		if err := checkSteps(w, g.Step); err != nil {
			return nil, err
		}
		groups, err := s.newGrouper(f.Selector, g.By)
		if err != nil {
			return nil, err
		}
		points, found := t.reduce(groups, f.keep, a.reduce, w, g.Step)
		if found > a.maxSeries {
			return nil, errTooManySeries(found, a.maxSeries)
		}
		return groups.series(points, g.By), nil
	})
}

func checkSteps(w telemetry.Window, step time.Duration) error {
	switch {
	case w.To.Before(w.From):
		return telemetry.Errorf(telemetry.Invalid, "the window ends before it starts")
	case step < 0 || (step > 0 && step < time.Millisecond):
		return telemetry.Errorf(telemetry.Invalid, "the step %s is under a millisecond", step)
	case step > 0 && w.Duration()/step > telemetry.MaxPoints:
		return telemetry.Errorf(telemetry.Invalid, "the window holds more than %d steps of %s: use a longer step", telemetry.MaxPoints, step)
	default:
		return nil
	}
}

func errTooManySeries(found, allowed int) error {
	return telemetry.Errorf(telemetry.TooLarge, "the answer has %d series, and the limit is %d: narrow the query or group by less", found, allowed)
}

// reduce returns each group's points, and how many groups have any.
func (t timeline) reduce(g *grouper, keep func(int) bool, reduce func([]int32) float64, w telemetry.Window, step time.Duration) (points [][]telemetry.Point, found int) {
	var rows [][]int32 // by group, for the current step
	var touched []int32
	row, last := t.rows(w)
	for row < last {
		end := w.To
		if step > 0 {
			end = w.From.Add((instant(t.times[row]).Sub(w.From)/step + 1) * step) //nolint:durationcheck // the quotient is a count
		}
		for stop := nanos(end); row < last && t.times[row] < stop; row++ {
			group := g.group(t.shapeOf[row])
			if group == noGroup || (keep != nil && !keep(row)) {
				continue
			}
			for int(group) >= len(rows) {
				rows, points = append(rows, nil), append(points, nil)
			}
			if len(rows[group]) == 0 {
				touched = append(touched, group)
			}
			rows[group] = append(rows[group], int32(row))
		}
		for _, group := range touched {
			if points[group] == nil {
				found++
			}
			points[group] = append(points[group], telemetry.Point{Time: end, Value: reduce(rows[group])})
			rows[group] = rows[group][:0]
		}
		touched = touched[:0]
	}
	return points, found
}

// series labels each group's points, and orders the groups by their labels.
func (g *grouper) series(points [][]telemetry.Point, by []string) []telemetry.Series {
	var all []telemetry.Series
	for group, run := range points {
		if run == nil {
			continue
		}
		labels := make(telemetry.Labels, len(by))
		for i, name := range by {
			if value := g.by[i].read(g.members[group-1]); value != "" {
				labels[name] = value
			}
		}
		all = append(all, telemetry.Series{Labels: labels, Points: run})
	}
	slices.SortFunc(all, func(a, b telemetry.Series) int {
		for _, name := range by {
			if order := strings.Compare(a.Labels[name], b.Labels[name]); order != 0 {
				return order
			}
		}
		return 0
	})
	return all
}

// picks returns a test for the rows that pass f.
func (s *source) picks(t timeline, f filter) (func(row int) bool, error) {
	if f.err != nil {
		return nil, f.err
	}
	g, err := s.newGrouper(f.Selector, nil)
	return func(row int) bool {
		return g.group(t.shapeOf[row]) != noGroup && (f.keep == nil || f.keep(row))
	}, err
}

func checkLimit(limit, allowed int) error {
	if limit < 1 || limit > allowed {
		return telemetry.Errorf(telemetry.Invalid, "the limit is %d, and must be from 1 to %d", limit, allowed)
	}
	return nil
}

func errRaw(language, server string) error {
	return telemetry.Errorf(telemetry.Unsupported, "%s needs a %s server, and this is a data folder: use the filter's other fields", language, server)
}
