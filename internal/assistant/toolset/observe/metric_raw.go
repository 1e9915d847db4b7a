package observe

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"srelens/internal/analysis/promexpr"
	"srelens/internal/analysis/stats"
	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// raw runs PromQL, confined to the call's scope, service and conditions.
func (q metricQuery) raw(ctx context.Context, typed, until string) (tool.Result, error) {
	step := sampleStep(q.window.Duration())
	typed = q.expandIntervals(typed)
	parsed, err := promexpr.Parse(typed)
	if err != nil {
		return tool.Result{}, err
	}
	if kind := parsed.Type(); kind != parser.ValueTypeVector && kind != parser.ValueTypeScalar {
		return tool.Result{}, invalid("the expression gives a %s; wrap it in a function such as rate, and set the time with from and to", parser.DocumentedType(kind))
	}
	expr, err := q.confine(ctx, typed, parsed)
	if err != nil {
		return tool.Result{}, err
	}
	explain := func(ctx context.Context) (cause, error) { return q.explainPromQL(ctx, parsed) }
	if until != "" {
		return q.forecastExpression(ctx, parsed, expr, until, explain)
	}
	a := metricAnswer{title: "mean of the expression", step: step, instant: rangesCover(parsed, q.window, step)}
	if a.instant {
		a.title = "the expression"
		if q.baseline.Duration() > q.window.Duration() { // the run's baseline may be longer than the range
			q.baseline.From = q.baseline.To.Add(-q.window.Duration())
		}
	}
	read := func(w telemetry.Window) (telemetry.Result[[]telemetry.Series], error) {
		if !a.instant {
			return q.metrics.QueryMetrics(ctx, expr, grid(w, step), step)
		}
		if !rangesCover(parsed, w, step) {
			return telemetry.Result[[]telemetry.Series]{}, errors.New("it is shorter than the expression's range")
		}
		return q.metrics.QueryMetrics(ctx, expr, w, 0)
	}
	now, err := read(q.window)
	if err != nil {
		return tool.Result{}, err
	}
	if len(now.Data) == 0 {
		return q.empty(ctx, now.Meta, explain), nil
	}
	a.add(now.Meta)
	q.checkScope(ctx, q.sel.And(telemetry.FieldMetric, telemetry.Matches, namesPattern(parsed)))
	q.inferUnit(&a, parsed)
	a.lag = longestRange(parsed)
	for _, s := range selectorsOf(parsed) {
		q.noteTrap(s.Name)
	}
	var then telemetry.Result[[]telemetry.Series]
	if !q.baseline.IsZero() {
		then, err = read(q.baseline)
		a.add(then.Meta)
		q.baselineRead(cmp.Or(err, lacking(sums(then.Data, nil))))
	}
	by := distinguishing(slices.Concat(now.Data, then.Data))
	a.heading, a.curves = strings.Join(by, ", "), q.means(&a, by, now.Data, then.Data)
	if a.addsUp && len(a.curves) > 1 {
		a.all = &q.means(&a, nil, summed(now.Data), summed(then.Data))[0]
	}
	return q.summarise(a), nil
}

func (q metricQuery) forecastExpression(ctx context.Context, parsed parser.Expr, expr, until string, explain func(context.Context) (cause, error)) (tool.Result, error) {
	g, full, err := parseUntil(until)
	if full {
		err = invalid("with PromQL, give until as the number at which it is full, such as 1 for a share or 0 for what is free")
	}
	if err != nil {
		return tool.Result{}, err
	}
	a := metricAnswer{title: "the expression"}
	q.inferUnit(&a, parsed)
	return q.forecast(ctx, a, expr, g, explain)
}

// longestRange is how far back each of an expression's points looks.
func longestRange(expr parser.Node) (longest time.Duration) {
	parser.Inspect(expr, func(node parser.Node, _ []parser.Node) error {
		if matrix, ok := node.(*parser.MatrixSelector); ok {
			longest = max(longest, matrix.Range)
		}
		return nil
	})
	return longest
}

// rangesCover reports whether every range in expr is as long as w, as in
// increase(x[$__range]). Then its value at the end is the figure for w, and
// each earlier one reaches back before w.
func rangesCover(expr parser.Expr, w telemetry.Window, tolerance time.Duration) bool {
	var ranges []time.Duration
	parser.Inspect(expr, func(node parser.Node, path []parser.Node) error {
		if slices.ContainsFunc(path, func(outer parser.Node) bool { _, ok := outer.(*parser.SubqueryExpr); return ok }) {
			return nil
		}
		switch n := node.(type) {
		case *parser.MatrixSelector:
			ranges = append(ranges, n.Range)
		case *parser.SubqueryExpr:
			ranges = append(ranges, n.Range)
		}
		return nil
	})
	return len(ranges) > 0 && !slices.ContainsFunc(ranges, func(r time.Duration) bool { return (r - w.Duration()).Abs() > tolerance })
}

// expandIntervals fills in the variables that a query copied from a panel has.
func (q metricQuery) expandIntervals(expr string) string {
	span, whole := period(max(minRateSpan, sampleStep(q.window.Duration()))), period(wholeSpan(q.window))
	return strings.NewReplacer(
		"$__rate_interval", span, "${__rate_interval}", span, "$__interval", span, "${__interval}", span, "$__range", whole, "${__range}", whole,
	).Replace(expr)
}

func (q metricQuery) confine(ctx context.Context, expr string, parsed parser.Expr) (string, error) {
	conv, err := q.metrics.Conventions(ctx)
	if err != nil {
		return "", err
	}
	sets, err := promexpr.Matchers(conv, q.sel)
	if err != nil {
		return "", err
	}
	if len(sets) > 1 { // an expression can take only one set: keep those that its series use
		if sets, err = q.inUse(ctx, sets, parsed); err != nil {
			return "", err
		}
	}
	if len(sets) > 1 {
		return "", invalid("these series name the service under different labels; use metric instead of query, or filter in the expression")
	}
	return promexpr.Narrow(expr, sets[0])
}

// inUse returns the sets that match series of expr, or else the first.
func (q metricQuery) inUse(ctx context.Context, sets [][]*labels.Matcher, expr parser.Expr) (used [][]*labels.Matcher, _ error) {
	var counts []string
	for _, s := range selectorsOf(expr) {
		counts = append(counts, "count("+s.String()+")")
	}
	for _, set := range sets {
		probe, err := promexpr.Narrow(strings.Join(append(counts, "vector(0) > 0"), " or "), set)
		if err != nil {
			return nil, err
		}
		if at, err := q.lastSample(ctx, probe, q.window); err != nil {
			return nil, err
		} else if !at.IsZero() {
			used = append(used, set)
		}
	}
	if len(used) == 0 {
		return sets[:1], nil
	}
	return used, nil
}

func selectorsOf(expr parser.Node) (selectors []*parser.VectorSelector) {
	parser.Inspect(expr, func(node parser.Node, _ []parser.Node) error {
		if s, ok := node.(*parser.VectorSelector); ok {
			selectors = append(selectors, s)
		}
		return nil
	})
	return selectors
}

// namesPattern matches the metrics that expr names.
func namesPattern(expr parser.Node) string {
	var names []string
	for _, s := range selectorsOf(expr) {
		names = append(names, cmp.Or(regexp.QuoteMeta(s.Name), ".+"))
	}
	return strings.Join(names, "|")
}

// inferUnit gives the answer a unit where the expression's form makes it certain.
func (q metricQuery) inferUnit(a *metricAnswer, expr parser.Expr) {
	a.scale = 1
	switch e := expr.(type) {
	case *parser.ParenExpr:
		q.inferUnit(a, e.Expr)
	case *parser.AggregateExpr:
		if slices.Contains([]parser.ItemType{parser.SUM, parser.AVG, parser.MIN, parser.MAX, parser.TOPK}, e.Op) {
			q.inferUnit(a, e.Expr)
			a.addsUp = a.addsUp && e.Op == parser.SUM
		}
	case *parser.VectorSelector:
		if strings.HasSuffix(e.Name, "_total") || strings.HasSuffix(e.Name, "_bucket") {
			q.note(e.Name + " only counts up since its process started; for a rate or a total, pass its name as metric.")
		} else {
			a.unit, a.scale = promexpr.Unit(e.Name, false)
		}
	case *parser.Call:
		selectors := selectorsOf(e)
		switch {
		case len(selectors) != 1:
		case e.Func.Name == "rate":
			a.unit, a.scale = promexpr.Unit(selectors[0].Name, true)
			a.addsUp = true
		case e.Func.Name == "increase":
			a.addsUp = true
		case e.Func.Name == "histogram_quantile":
			a.unit, a.scale = promexpr.Unit(strings.TrimSuffix(selectors[0].Name, "_bucket"), false)
		}
	case *parser.BinaryExpr:
		left, right := selectorsOf(e.LHS), selectorsOf(e.RHS)
		if e.Op == parser.DIV && len(left) == 1 && len(right) == 1 && left[0].Name == right[0].Name &&
			len(left[0].LabelMatchers) > len(right[0].LabelMatchers) && e.LHS.Type() == parser.ValueTypeVector && isAggregate(e.LHS) {
			a.unit = evidence.Ratio
		}
	}
}

func isAggregate(expr parser.Expr) bool {
	_, ok := expr.(*parser.AggregateExpr)
	return ok
}

// distinguishing lists the labels that tell series apart. A lone series keeps
// its labels if they are few.
func distinguishing(series []telemetry.Series) []string {
	names := map[string]bool{}
	for _, s := range series {
		for name := range s.Labels {
			names[name] = true
		}
	}
	all := slices.Sorted(maps.Keys(names))
	if len(all) <= 3 {
		return all
	}
	return slices.DeleteFunc(all, func(name string) bool {
		return !slices.ContainsFunc(series, func(s telemetry.Series) bool { return s.Labels[name] != series[0].Labels[name] })
	})
}

// means makes curves whose figures are the means of their points. A rate was
// zero while its series did not exist.
func (q metricQuery) means(a *metricAnswer, by []string, now, then []telemetry.Series) []curve {
	over := func(w telemetry.Window) func(telemetry.Series) float64 {
		return func(s telemetry.Series) float64 {
			if a.addsUp && !a.instant {
				return s.Sum() / float64(w.Duration()/a.step+1)
			}
			return stats.Mean(s.Values())
		}
	}
	points := byName(now, by, func(s telemetry.Series) []telemetry.Point { return s.Points })
	return a.join(points, byName(now, by, over(q.window)), byName(then, by, over(q.baseline)))
}

// summed returns the sum of series as one, or none for none.
func summed(series []telemetry.Series) []telemetry.Series {
	if len(series) == 0 {
		return nil
	}
	at := map[int64]telemetry.Point{}
	for _, s := range series {
		for _, p := range s.Points {
			p.Value += at[p.Time.UnixMilli()].Value
			at[p.Time.UnixMilli()] = p
		}
	}
	return []telemetry.Series{{Points: slices.SortedFunc(maps.Values(at), func(a, b telemetry.Point) int { return a.Time.Compare(b.Time) })}}
}
