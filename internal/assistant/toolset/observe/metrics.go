package observe

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/promexpr"
	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

type metricArgs struct {
	Metric  string   `json:"metric,omitempty"`
	Stat    string   `json:"stat,omitempty" enum:"rate,p50,p95,p99,avg,sum,max"`
	By      []string `json:"by,omitempty" jsonschema:"labels; default service"`
	ShareOf []string `json:"share_of,omitempty" jsonschema:"for an error ratio, as code=~5.."`
	Query   string   `json:"query,omitempty" jsonschema:"PromQL"`
	Until   string   `json:"until,omitempty" jsonschema:"forecast time until: full, or a number"`
	selection
}

// curve is one series of an answer, with its figures for whole windows.
type curve struct {
	name   string
	points []telemetry.Point
	// overall is the figure for the window, and before that for the baseline.
	overall, before figure
	// newest is the rate between the last two samples. The last point averages over
	// a longer time, so it may still show a fault that has just ended.
	newest figure
}

// figure is a number that may be missing.
type figure struct {
	value float64
	known bool
}

func (f figure) format(unit evidence.Unit) string {
	if !f.known {
		return noValue
	}
	return unit.Format(f.value)
}

// metricAnswer is what a query of either kind found.
type metricAnswer struct {
	meta    telemetry.Meta
	title   string
	heading string // of the column that names the curves
	unit    evidence.Unit
	scale   float64 // converts values to the unit
	step    time.Duration
	span    time.Duration // that each point averages over, if known
	lag     time.Duration // that the last point of a raw query looks back over
	instant bool          // the expression itself spans the window, and has no course
	rate    bool          // values are per second, so they have a total
	addsUp  bool          // the sum of the curves has a meaning
	curves  []curve
	all     *curve // of all curves together, where they are several
}

// metricQuery is a call that reads metrics.
type metricQuery struct {
	*call
	metrics telemetry.MetricSource
}

func queryMetrics(ctx context.Context, c *call, in metricArgs) (_ tool.Result, err error) {
	q := metricQuery{call: c}
	if q.metrics, err = open(ctx, c, telemetry.Metrics, c.Catalog.Metrics(), in.selection, in.By...); err != nil {
		return tool.Result{}, err
	}
	// Models put a name in query, and PromQL in metric, so the text decides which it is.
	switch text := strings.TrimSpace(cmp.Or(in.Query, in.Metric)); {
	case text == "":
		return tool.Result{}, invalid("give metric or query; discover lists the metrics")
	case !strings.ContainsAny(text, "(){}[] /*+"):
		return q.named(ctx, text, in)
	case in.Stat != "" || len(in.By)+len(in.ShareOf) > 0:
		return tool.Result{}, invalid("stat, by and share_of go with the name of a metric; with PromQL, leave them out and aggregate in the expression")
	default:
		return q.raw(ctx, text, in.Until)
	}
}

// grid ends on the window's end, so that the last point is the latest value.
func grid(w telemetry.Window, step time.Duration) telemetry.Window {
	return telemetry.Window{From: w.To.Add(-w.Duration().Truncate(step)), To: w.To}
}

func (q metricQuery) named(ctx context.Context, name string, in metricArgs) (tool.Result, error) {
	m, empty, err := q.measurable(ctx, name, in.Stat, in.ShareOf, in.By)
	if err != nil || empty.Status != "" {
		return empty, err
	}
	if in.Until != "" {
		return q.forecastMetric(ctx, m, in.Until)
	}
	by := q.grouping(ctx, m, in.By)
	a := metricAnswer{
		title: m.title(), heading: strings.Join(by, ", "), step: sampleStep(q.window.Duration()),
		rate: m.stat == "rate" && len(m.part) == 0, addsUp: m.addsUp() && len(m.part) == 0,
	}
	if a.unit, a.scale = m.unit(); m.Form != metric.Gauge {
		if a.span = max(minRateSpan, a.step); q.window.Duration() < a.span {
			q.note("The window is too short for a rate, so the figures cover the " + period(a.span) + " up to its end.")
		}
	}
	series, err := q.read(ctx, &a, m, by)
	if err != nil {
		return tool.Result{}, err
	}
	if len(series) == 0 {
		return q.empty(ctx, a.meta, q.noSamples(m.SeriesName()).explain), nil
	}
	if len(in.By) > 0 {
		q.prober(m.SeriesName()).checkGroups(ctx, series, by)
	}
	q.checkPart(ctx, m, series)
	a.curves = q.figures(ctx, &a, m, by, series)
	if len(a.curves) > 1 && !m.perService() && !slices.ContainsFunc(by, kindLabel.MatchString) {
		if series, err = q.read(ctx, &a, m, nil); !q.skipped("all series together", err) && len(series) > 0 {
			a.all = &q.figures(ctx, &a, m, nil, series)[0]
		}
	}
	return q.summarise(a), nil
}

// kindLabel matches the labels whose values are different things, such as used
// and idle connections, which would mislead if they were added up.
var kindLabel = regexp.MustCompile(`(^|[._])(state|mode|resource|direction|phase|quantile)$`)

// grouping completes the fields that a call groups by.
func (q metricQuery) grouping(ctx context.Context, m measure, asked []string) []string {
	if len(asked) > 0 && (!m.perService() || slices.Contains(asked, telemetry.FieldService)) {
		return asked
	}
	by := append([]string{telemetry.FieldService}, asked...)
	if len(asked) > 0 || len(m.part) > 0 || m.Distribution() {
		return by
	}
	labels, err := q.metrics.Fields(ctx, q.prober(m.Name).base, q.window)
	q.skipped("the labels of "+m.Name, err)
	return append(by, slices.DeleteFunc(slices.Clone(labels.Data), func(label string) bool { return !kindLabel.MatchString(label) })...)
}

// measurable returns the measure, or the empty result that says why there is none.
// It spells out the short names in by.
func (q metricQuery) measurable(ctx context.Context, name, stat string, part, by []string) (m measure, empty tool.Result, err error) {
	m, found, err := q.newMeasure(ctx, name, stat, part)
	if err != nil {
		return m, empty, err
	}
	if !found {
		return m, q.noMetric(ctx, name), nil
	}
	p := q.partProber(m)
	q.spellOut(ctx, p.base, by, m.sel.Where, m.part)
	q.checkScope(ctx, p.base)
	// A share by a label that does not exist would be 0% or 100%, and look real.
	for _, condition := range m.part {
		values, err := q.metrics.Values(ctx, condition.Field, p.base, q.window.Union(q.around()))
		if err == nil && len(values.Data) == 0 {
			return m, q.empty(ctx, values.Meta, func(ctx context.Context) (cause, error) { return p.noField(ctx, condition) }), nil
		}
	}
	return m, empty, nil
}

func (q metricQuery) partProber(m measure) probe {
	p := q.prober(m.SeriesName())
	p.fix = func(wrong, right telemetry.Match) changes {
		return changes{"share_of": replaced(m.part, wrong, right)}
	}
	return p
}

func (q metricQuery) read(ctx context.Context, a *metricAnswer, m measure, by []string) ([]telemetry.Series, error) {
	result, err := q.metrics.QueryMetrics(ctx, m.expr(by, a.span, false), grid(q.window, a.step), a.step)
	a.add(result.Meta)
	return m.fields(result.Data, by), err
}

func (a *metricAnswer) add(meta telemetry.Meta) {
	if a.meta.Query == "" {
		a.meta = meta
	}
	a.meta = merge(a.meta, meta)
}

// checkPart says why a share is zero throughout, since a mistyped value looks like health.
func (q metricQuery) checkPart(ctx context.Context, m measure, series []telemetry.Series) {
	if slices.ContainsFunc(series, func(s telemetry.Series) bool { return s.Sum() != 0 }) {
		return
	}
	for _, condition := range m.part {
		found, err := q.partProber(m).check(ctx, condition)
		q.skipped("whether share_of can match", err)
		q.note(found.why, found.hint)
	}
}

// figures asks for each series' figure over whole windows. The mean of a
// quantile's or a ratio's points would be another number.
func (q metricQuery) figures(ctx context.Context, a *metricAnswer, m measure, by []string, series []telemetry.Series) []curve {
	whole := func(w telemetry.Window) (map[string]float64, error) {
		result, err := q.metrics.QueryMetrics(ctx, m.overall(m.expr(by, wholeSpan(w), true)), w, 0)
		a.add(result.Meta)
		return byName(m.fields(result.Data, by), by, func(s telemetry.Series) float64 { return s.Sum() }), err
	}
	overall, err := whole(q.window)
	q.skipped("the figures for the whole window", err)
	var before map[string]float64
	if !q.baseline.IsZero() {
		before, err = whole(q.baseline)
		if !q.baselineRead(cmp.Or(err, lacking(before))) {
			before = nil
		}
	}
	points := byName(series, by, func(s telemetry.Series) []telemetry.Point { return s.Points })
	curves := a.join(points, overall, before)
	if m.Form != metric.Gauge {
		result, _ := q.metrics.QueryMetrics(ctx, promexpr.InstantRates(m.expr(by, a.span, false)), q.window, 0) // the last point will do
		newest := byName(m.fields(result.Data, by), by, telemetry.Series.Sum)
		for i, c := range curves {
			value, ok := newest[c.name]
			curves[i].newest = figure{value * a.scale, ok}
		}
	}
	return curves
}

// byName indexes series by their group. Two can share one, as when a service is
// named under two labels; they stay apart, since not every figure adds up.
func byName[T any](series []telemetry.Series, by []string, value func(telemetry.Series) T) map[string]T {
	named := map[string]T{}
	for _, s := range series {
		name := groupName(s.Labels, by)
		for _, taken := named[name]; taken; _, taken = named[name] {
			name += " (other labels)"
		}
		named[name] = value(s)
	}
	return named
}

func lacking(before map[string]float64) error {
	if len(before) == 0 {
		return telemetry.Errorf(telemetry.Unavailable, "there is no data then")
	}
	return nil
}

// join makes a curve of every name. Where curves add up, one that is absent from
// a period was zero in it.
func (a *metricAnswer) join(points map[string][]telemetry.Point, overall, before map[string]float64) []curve {
	for name := range before {
		if _, ok := points[name]; !ok {
			points[name] = nil
		}
	}
	figureOf := func(values map[string]float64, name string) figure {
		value, ok := values[name]
		return figure{value * a.scale, ok || (a.addsUp && len(values) > 0)}
	}
	var curves []curve
	for name, raw := range points {
		curves = append(curves, curve{name: name, points: scaled(raw, a.scale), overall: figureOf(overall, name), before: figureOf(before, name)})
	}
	slices.SortFunc(curves, func(x, y curve) int { return cmp.Or(cmp.Compare(y.size(), x.size()), cmp.Compare(x.name, y.name)) })
	if len(before) == 0 {
		return curves
	}
	return byChange(curves, tableRows, func(c curve) float64 { return moved(c.before.value, c.overall.value) })
}

func scaled(points []telemetry.Point, scale float64) (all []telemetry.Point) {
	for _, p := range points {
		all = append(all, telemetry.Point{Time: p.Time, Value: p.Value * scale})
	}
	return all
}

// size is what curves are sorted by. One that has vanished is sorted by its earlier value.
func (c curve) size() float64 {
	if len(c.points) == 0 {
		return c.before.value
	}
	return c.overall.value
}
