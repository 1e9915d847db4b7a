package observe

import (
	"fmt"
	"math"
	"slices"

	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

func (q metricQuery) summarise(a metricAnswer) tool.Result {
	e := q.evidence(q.describe(a), a.meta)
	e.Baseline, e.Chart = q.baseline, a.chart()
	if len(a.curves) == 1 {
		return tool.Result{Evidence: []evidence.Evidence{e}}
	}
	columns := []string{"overall", "before", "change", "total", "share", "peak", "at", "low", q.lastName()}
	e.Table = tableOf(append([]string{a.heading}, columns...), a.curves, tableRows, func(c curve) []string {
		cells := q.cells(a, c)
		row := []string{clip(c.name)}
		for _, column := range columns {
			row = append(row, cells[column])
		}
		return row
	})
	return tableResult(e, "These changed most, or are the largest. To cover all series, aggregate: fewer labels in by, or sum by (label) (...) in PromQL. To see others, filter with where.")
}

func (a metricAnswer) chart() *evidence.Chart {
	if a.instant {
		return nil
	}
	chart := &evidence.Chart{Title: a.title, Unit: a.unit}
	for _, c := range a.curves[:min(chartLines, len(a.curves))] {
		if len(c.points) > 0 {
			chart.Lines = append(chart.Lines, evidence.Line{Name: c.name, Points: c.points})
		}
	}
	return chart
}

// cells writes a curve's figures, by column.
func (q metricQuery) cells(a metricAnswer, c curve) map[string]string {
	cells := map[string]string{"overall": noValue, "before": noValue}
	if c.overall.known {
		cells["overall"] = a.unit.Format(c.overall.value)
		if a.rate {
			cells["total"] = totalOf(a.unit, c.overall.value*q.window.Duration().Seconds())
		}
		if a.addsUp && a.all != nil {
			cells["share"] = percent(c.overall.value, a.all.overall.value)
		}
	}
	if c.before.known {
		if cells["before"] = a.unit.Format(c.before.value); c.overall.known {
			cells["change"] = change(c.before.value, c.overall.value)
		}
	}
	if points := q.inside(a, c); len(points) == 0 {
		cells[q.lastName()] = "gone"
	} else if !a.instant {
		peak, last := slices.MaxFunc(points, byValue), points[len(points)-1]
		cells["peak"], cells["at"] = a.unit.Format(peak.Value), q.timeOf(peak.Time)
		cells["low"], cells[q.lastName()] = a.unit.Format(slices.MinFunc(points, byValue).Value), a.unit.Format(last.Value)
		switch lag := max(a.span, a.lag); {
		case q.window.To.Sub(last.Time) >= a.step:
			cells[q.lastName()] += " (ends " + q.timeOf(last.Time) + ")"
		case c.newest.known && math.Abs(c.newest.value-last.Value) > math.Abs(last.Value)/2:
			cells[q.lastName()] = fmt.Sprintf("%s in the last scrape (%s over the last %s)", c.newest.format(a.unit), a.unit.Format(last.Value), period(lag))
		case !c.newest.known && lag > 0 && len(a.curves) == 1:
			cells[q.lastName()] += " over the last " + period(lag)
		}
	}
	return cells
}

// inside drops the first points, which average over time before the window,
// unless no others are left.
func (q metricQuery) inside(a metricAnswer, c curve) []telemetry.Point {
	first := slices.IndexFunc(c.points, func(p telemetry.Point) bool { return !p.Time.Before(q.window.From.Add(a.span)) })
	return c.points[max(first, 0):]
}

// totalOf writes what a rate added up to.
func totalOf(rate evidence.Unit, sum float64) string {
	switch rate {
	case evidence.BytesPerSecond:
		return evidence.Bytes.Format(sum)
	case evidence.Cores:
		return evidence.Seconds.Format(sum)
	default:
		return count(sum)
	}
}

func (q metricQuery) describe(a metricAnswer) string {
	resolution := "Points are " + period(a.step) + " apart"
	if lag := max(a.span, a.lag); lag > 0 {
		resolution += ", each over the " + period(lag) + " before it"
	}
	if a.instant {
		resolution = "Its range is the whole window, so it was read once, at the end"
	}
	title := capital(a.title)
	switch {
	case len(a.curves) == 1:
		return fmt.Sprintf("%s, %s: %s. %s.", title, clip(a.curves[0].name), q.describeCurve(a, a.curves[0]), resolution)
	case a.all != nil:
		return fmt.Sprintf("%s, all %d series together: %s. %s.", title, len(a.curves), q.describeCurve(a, *a.all), resolution)
	default:
		return fmt.Sprintf("%s: %d series. %s.", title, len(a.curves), resolution)
	}
}

func (q metricQuery) describeCurve(a metricAnswer, c curve) string {
	cells := q.cells(a, c)
	text := cells["overall"] + " over the window"
	if cells["change"] != "" {
		text += fmt.Sprintf(", against %s in the baseline (%s)", cells["before"], cells["change"])
	}
	if cells["total"] != "" {
		text += "; about " + cells["total"] + " in total"
	}
	if a.instant {
		return text
	}
	return text + fmt.Sprintf("; peak %s at %s, low %s, %s %s", cells["peak"], cells["at"], cells["low"], q.lastName(), cells[q.lastName()]) + q.highPeriod(q.inside(a, c))
}

// highPeriod says when a curve that rose markedly was high.
func (c *call) highPeriod(points []telemetry.Point) string {
	if len(points) == 0 {
		return ""
	}
	low, peak := slices.MinFunc(points, byValue).Value, slices.MaxFunc(points, byValue).Value
	high := slices.DeleteFunc(slices.Clone(points), func(p telemetry.Point) bool { return p.Value < (low+peak)/2 })
	if peak < 3*low || len(high) < 2 || len(high) == len(points) {
		return ""
	}
	return fmt.Sprintf("; high between %s and %s", c.timeOf(high[0].Time), c.timeOf(high[len(high)-1].Time))
}
