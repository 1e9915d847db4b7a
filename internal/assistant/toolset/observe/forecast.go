package observe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/promexpr"
	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

const (
	minTrendPoints = 4
	// minFit is the share of a series' variance that a straight line must explain.
	minFit = 0.6
	// horizon is how many times its own length a trend is carried forward.
	horizon = 1000
)

// runsOutAtZero matches the names and states of what runs out at zero.
var runsOutAtZero = regexp.MustCompile(`(?i)free|avail|remaining`)

// outlook is where one series is heading, in the unit of its metric.
type outlook struct {
	name   string
	points []telemetry.Point
	target float64
	// long is the trend of the window, and recent that of its last quarter.
	long, recent trend
}

// trend is a straight line towards a target.
type trend struct {
	perHour figure
	left    figure // seconds until the target, if the line is steady and leads there
}

func (o outlook) soonest() float64 {
	soonest := math.Inf(1)
	for _, t := range []trend{o.long, o.recent} {
		if t.left.known {
			soonest = min(soonest, t.left.value)
		}
	}
	return soonest
}

// goal is what a forecast counts down to.
type goal struct {
	// of returns the target of a series, if it has one.
	of func(telemetry.Series) (float64, bool)
	// rising is +1 if the series runs up to its target, -1 if it runs down to it, and 0 if that is not known.
	rising func(telemetry.Series) float64
}

func fixed(value, direction float64) goal {
	return goal{func(telemetry.Series) (float64, bool) { return value, true }, func(telemetry.Series) float64 { return direction }}
}

func parseUntil(until string) (g goal, full bool, _ error) {
	if strings.EqualFold(strings.TrimSpace(until), "full") {
		return g, true, nil
	}
	value, err := strconv.ParseFloat(strings.TrimSpace(until), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return g, false, invalid("until is full, or a plain number in the metric's own unit such as 0.9 or 5e9, not %q", until)
	}
	return fixed(value, 0), false, nil
}

// forecastMetric follows each series alone: one disk fills while the sum of all looks fine.
func (q metricQuery) forecastMetric(ctx context.Context, m measure, until string) (tool.Result, error) {
	if m.Form != metric.Gauge || len(m.part) > 0 {
		return tool.Result{}, invalid("until needs a gauge, such as bytes used or free; for anything else write PromQL in query")
	}
	g, full, err := parseUntil(until)
	if full {
		if len(m.sel.Where) == 0 {
			m.sel.Where = m.meaning.Where
		}
		g, err = q.capacity(ctx, m)
	}
	if err != nil {
		return tool.Result{}, err
	}
	a := metricAnswer{title: m.Name}
	a.unit, a.scale = m.unit()
	return q.forecast(ctx, a, promexpr.Select(m.conv, m.Name, m.sel), g, q.noSamples(m.Name).explain)
}

// capacity finds out at which value a metric is full.
func (q metricQuery) capacity(ctx context.Context, m measure) (goal, error) {
	unit, _ := m.unit()
	isFree := func(c telemetry.Match) bool { return c.Op == telemetry.Equal && runsOutAtZero.MatchString(c.Value) }
	switch limit := m.meaning.Limit; {
	case m.meaning.Inverse || runsOutAtZero.MatchString(m.Name) || slices.ContainsFunc(m.sel.Where, isFree):
		return fixed(0, -1), nil
	case limit != nil && len(limit.Metrics) > 0:
		return q.limits(ctx, m)
	case unit == evidence.Ratio || limit != nil:
		return fixed(1, 1), nil
	case unit == evidence.Percent:
		return fixed(100, 1), nil
	default:
		return goal{}, invalid("the capacity of %s is not known; give until as a number, or ask for what is free, as with where state=free", m.Name)
	}
}

// limits pairs each series with the latest value of its limit.
func (q metricQuery) limits(ctx context.Context, m measure) (goal, error) {
	for _, name := range m.meaning.Limit.Metrics {
		expr := promexpr.Select(m.conv, name, telemetry.Selector{Scope: m.sel.Scope, Where: m.meaning.Limit.Where}) + " > 0" // zero is unlimited
		limits, err := q.metrics.QueryMetrics(ctx, expr, q.window, 0)
		if err != nil {
			return goal{}, err
		}
		if len(limits.Data) == 0 {
			continue
		}
		q.note("Full is " + name + ".")
		keys := slices.Concat([]string{"job", "instance", "service_instance_id"}, m.conv.ServiceLabels)
		if m.meaning.Owner == metric.Workload { // another exporter may publish the limit
			keys = []string{"container"}
		}
		keys = slices.Concat(keys, []string{"cluster", "namespace", "pod", "k8s_pod_name"}, m.meaning.Limit.Per)
		byKey := map[string]float64{}
		for _, limit := range limits.Data {
			byKey[groupName(limit.Labels, keys)] = limit.Sum()
		}
		g := fixed(0, 1)
		g.of = func(s telemetry.Series) (float64, bool) {
			limit, ok := byKey[groupName(s.Labels, keys)]
			return limit, ok
		}
		return g, nil
	}
	return goal{}, invalid("no limit of %s is set in %s; give until as a number", m.Name, strings.Join(m.meaning.Limit.Metrics, " or "))
}

func (q metricQuery) forecast(ctx context.Context, a metricAnswer, expr string, g goal, explain func(context.Context) (cause, error)) (tool.Result, error) {
	step := sampleStep(q.window.Duration())
	found, err := q.metrics.QueryMetrics(ctx, expr, grid(q.window, step), step)
	if err != nil {
		return tool.Result{}, err
	}
	if len(found.Data) == 0 {
		return q.empty(ctx, found.Meta, explain), nil
	}
	by := slices.DeleteFunc(distinguishing(found.Data), func(label string) bool { return label == telemetry.FieldMetric })
	if len(by) == 0 { // a lone series, with many labels
		by = slices.DeleteFunc(slices.Sorted(maps.Keys(found.Data[0].Labels)), func(label string) bool { return label == telemetry.FieldMetric })
	}
	var all []outlook
	for _, s := range found.Data {
		if target, ok := g.of(s); ok && q.window.To.Sub(s.Points[len(s.Points)-1].Time) < 2*step {
			since := sinceReset(s.Points, target)
			all = append(all, outlook{
				name: clip(groupName(s.Labels, by)), points: s.Points, target: target,
				long: fit(since, target, g.rising(s)), recent: fit(since[max(0, len(since)-len(s.Points)/4):], target, g.rising(s)),
			})
		}
	}
	if left := len(found.Data) - len(all); left > 0 {
		q.notChecked = append(q.notChecked, fmt.Sprintf("%d series that have ended or have no limit", left))
	}
	slices.SortStableFunc(all, func(x, y outlook) int {
		return cmp.Or(cmp.Compare(x.soonest(), y.soonest()), cmp.Compare(x.name, y.name))
	})
	return q.describeOutlooks(a, found.Meta, strings.Join(by, ", "), all), nil
}

func (q metricQuery) describeOutlooks(a metricAnswer, meta telemetry.Meta, heading string, all []outlook) tool.Result {
	summary := "no series is steadily approaching its target."
	if len(all) == 0 {
		summary = "no series can be followed."
	} else if left := all[0].soonest(); left == 0 {
		summary = all[0].name + " has reached its target."
	} else if !math.IsInf(left, 1) {
		at := q.window.To.Add(time.Duration(left) * time.Second).Round(time.Minute)
		summary = fmt.Sprintf("%s reaches %s first, in about %s, near %s.", all[0].name, a.unit.Format(all[0].target*a.scale), timeLeft(figure{left, true}), q.timeOf(at))
	}
	e := q.evidence(fmt.Sprintf("Forecast of %s: %s It extends straight lines: through the window since any reset, and through its last quarter.", a.title, summary), meta)
	e.Chart = &evidence.Chart{Title: a.title, Unit: a.unit}
	for _, o := range all[:min(len(all), chartLines)] {
		e.Chart.Lines = append(e.Chart.Lines, evidence.Line{Name: o.name, Points: scaled(o.points, a.scale)})
	}
	columns := []string{cmp.Or(heading, "series"), q.lastName(), "target", "change an hour", "time left", "recent change an hour", "time left at that pace"}
	e.Table = tableOf(columns, all, tableRows, func(o outlook) []string {
		row := []string{o.name, a.unit.Format(o.points[len(o.points)-1].Value * a.scale), a.unit.Format(o.target * a.scale)}
		for _, t := range []trend{o.long, o.recent} {
			row = append(row, figure{t.perHour.value * a.scale, t.perHour.known}.format(a.unit), timeLeft(t.left))
		}
		return row
	})
	return tableResult(e, "These have the least time left. Filter with where to see others.")
}

func timeLeft(seconds figure) string {
	switch d := time.Duration(seconds.value) * time.Second; {
	case !seconds.known:
		return "no steady approach"
	case seconds.value == 0:
		return "reached"
	case d >= 48*time.Hour:
		return evidence.Number(d.Hours()/24) + " days"
	case d >= 2*time.Hour:
		return evidence.Number(d.Hours()) + " h"
	default:
		return evidence.Number(d.Minutes()) + " min"
	}
}

// sinceReset drops what came before the last leap away from the target, such
// as a restart or a clean-up, which would hide the climb after it.
func sinceReset(points []telemetry.Point, target float64) []telemetry.Point {
	spread := slices.MaxFunc(points, byValue).Value - slices.MinFunc(points, byValue).Value
	for i := len(points) - 1; i > 0; i-- {
		if math.Abs(target-points[i].Value)-math.Abs(target-points[i-1].Value) > spread/2 {
			return points[i:]
		}
	}
	return points
}

func fit(points []telemetry.Point, target, rising float64) (t trend) {
	if len(points) == 0 {
		return t
	}
	last := points[len(points)-1]
	if distance := target - last.Value; distance == 0 || distance*rising < 0 {
		t.left.known = true
	}
	if len(points) < minTrendPoints {
		return t
	}
	seconds, values := make([]float64, len(points)), telemetry.Series{Points: points}.Values()
	for i, p := range points {
		seconds[i] = p.Time.Sub(last.Time).Seconds()
	}
	intercept, slope := stat.LinearRegression(seconds, values, nil, false)
	t.perHour = figure{slope * time.Hour.Seconds(), true}
	left := (target - last.Value) / slope
	if !t.left.known && left > 0 && left < -seconds[0]*horizon && stat.RSquared(seconds, values, nil, intercept, slope) >= minFit {
		t.left = figure{left, true}
	}
	return t
}
