package observe

import (
	"context"
	"slices"
	"strings"

	"srelens/internal/analysis/promexpr"
	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

type breakdownArgs struct {
	Metric  string   `json:"metric,omitempty"`
	Stat    string   `json:"stat,omitempty" enum:"rate,avg,sum"`
	ShareOf []string `json:"share_of,omitempty"`
	Count   string   `json:"count,omitempty" jsonschema:"instead of metric" enum:"logs,error_logs,spans,error_spans"`
	By      []string `json:"by,omitempty" jsonschema:"labels to try"`
	selection
}

// quantity is something that can be split by a field.
type quantity struct {
	title  string
	format func(float64) string
	probe  probe
	// fields lists what to split by, when the call names nothing.
	fields func(listed []string) []string
	read   func(ctx context.Context, w telemetry.Window, field string) (portions, telemetry.Meta, error)
	chart  func(ctx context.Context, field string, values []string) *evidence.Chart
}

// breakDown splits a change. If one service has most of it, that service is split in turn.
func breakDown(ctx context.Context, c *call, in breakdownArgs) (tool.Result, error) {
	if (in.Metric == "") == (in.Count == "") {
		return tool.Result{}, invalid("give either metric or count")
	}
	result, service, err := breakDownOnce(ctx, c, in)
	if err != nil || service == "" {
		return result, err
	}
	inner := &call{Options: c.Options, clock: c.clock}
	in.Service = service
	within, _, err := breakDownOnce(ctx, inner, in)
	if !c.skipped("the split within "+service, err) && within.Status != tool.Empty {
		within.Evidence[0].Summary = "Within " + service + ": " + within.Evidence[0].Summary
		result.Evidence, c.notChecked = append(result.Evidence, within.Evidence...), inner.notChecked
	}
	return result, nil
}

func breakDownOnce(ctx context.Context, c *call, in breakdownArgs) (_ tool.Result, leading string, err error) {
	if in.Count != "" {
		q, err := countQuantity(ctx, c, in)
		if err != nil {
			return tool.Result{}, "", err
		}
		return c.split(ctx, q, in.By)
	}
	query := metricQuery{call: c}
	if query.metrics, err = open(ctx, c, telemetry.Metrics, c.Catalog.Metrics(), in.selection, in.By...); err != nil {
		return tool.Result{}, "", err
	}
	m, empty, err := query.measurable(ctx, in.Metric, in.Stat, in.ShareOf, in.By)
	if err != nil || empty.Status != "" {
		return empty, "", err
	}
	return c.split(ctx, query.quantity(m), in.By)
}

func countQuantity(ctx context.Context, c *call, in breakdownArgs) (quantity, error) {
	if in.Stat != "" || len(in.ShareOf) > 0 {
		return quantity{}, invalid("stat and share_of go with metric, not with count")
	}
	var tally counter
	q := quantity{title: "count of " + strings.ReplaceAll(in.Count, "_", " "), format: count, fields: usualFields}
	if errors := strings.HasPrefix(in.Count, "error"); strings.HasSuffix(in.Count, "logs") {
		logs, err := open(ctx, c, telemetry.Logs, c.Catalog.Logs(), in.selection, in.By...)
		if err != nil {
			return q, err
		}
		s := logSearch{call: c, logs: logs, filter: telemetry.LogFilter{Selector: c.sel}}
		if errors {
			s.filter.Levels = []telemetry.Level{telemetry.LevelError}
		}
		q.probe, tally = s.prober(), s.counter(s.filter)
	} else {
		traces, err := open(ctx, c, telemetry.Traces, c.Catalog.Traces(), in.selection, in.By...)
		if err != nil {
			return q, err
		}
		s := traceSearch{c, traces, telemetry.SpanFilter{Selector: c.sel}}
		q.probe, tally = s.prober(), s.counter(errors)
		q.fields = func(listed []string) []string { return usualFields(slices.Insert(listed, 0, telemetry.FieldOperation)) }
	}
	q.read = func(ctx context.Context, w telemetry.Window, field string) (portions, telemetry.Meta, error) {
		result, err := tally(ctx, telemetry.Grouping{Window: w, By: []string{field}})
		return portionsOf(sums(result.Data, []string{field}), nil, c.toWindow(w)), result.Meta, err
	}
	q.chart = func(ctx context.Context, field string, values []string) *evidence.Chart {
		chart, _ := c.countChart(ctx, capital(q.title), tally, []string{field}, values)
		return chart
	}
	return q, nil
}

// usualFields keeps to fields that are known to have few values.
func usualFields(listed []string) []string {
	fields := []string{telemetry.FieldService}
	for rank := range explanatoryFields {
		if i := slices.IndexFunc(listed, func(field string) bool { return fieldRank(field) == rank }); i >= 0 {
			fields = append(fields, listed[i])
		}
	}
	return fields
}

func (q metricQuery) quantity(m measure) quantity {
	if quantiles[m.stat] > 0 || m.stat == "max" {
		m.stat = "avg" // only a mean is the sum of its parts
	}
	unit, scale := m.unit()
	return quantity{
		title: m.title(), format: unit.Format, probe: q.noSamples(m.SeriesName()),
		fields: m.ownLabels,
		read: func(ctx context.Context, w telemetry.Window, field string) (portions, telemetry.Meta, error) {
			var parts [2]map[string]float64
			var metas []telemetry.Meta
			for i, expr := range m.decomposable(field, w) {
				result, err := q.metrics.QueryMetrics(ctx, m.overall(expr), w, 0)
				if err != nil {
					return nil, result.Meta, err
				}
				parts[i], metas = sums(m.fields(result.Data, []string{field}), []string{field}), append(metas, result.Meta)
			}
			meta := merge(metas...)
			meta.Query = m.overall(m.expr([]string{field}, wholeSpan(w), true)) // both parts in one
			return portionsOf(parts[0], parts[1], scale), meta, nil
		},
		chart: func(ctx context.Context, field string, values []string) *evidence.Chart {
			a := metricAnswer{step: sampleStep(q.window.Duration()), scale: scale}
			a.span = max(minRateSpan, a.step)
			series, err := q.read(ctx, &a, m, []string{field})
			if q.skipped("the course over time", err) {
				return nil
			}
			chart := &evidence.Chart{Title: m.title(), Unit: unit}
			curves := a.join(byName(series, []string{field}, func(s telemetry.Series) []telemetry.Point { return s.Points }), nil, nil)
			for _, value := range values[:min(chartLines, len(values))] {
				if i := slices.IndexFunc(curves, func(c curve) bool { return c.name == value }); i >= 0 {
					chart.Lines = append(chart.Lines, evidence.Line{Name: value, Points: curves[i].points})
				}
			}
			return chart
		},
	}
}

// ownLabels puts the usual fields first, and then the metric's other labels.
// Those that define a share would explain it trivially.
func (m measure) ownLabels(listed []string) []string {
	taken := []string{telemetry.FieldMetric, "le", "quantile", telemetry.FieldService}
	taken = append(slices.Concat(taken, m.conv.ServiceLabels), telemetry.ScopeKeys...)
	for _, labels := range m.conv.ScopeLabels {
		taken = append(taken, labels...)
	}
	for _, condition := range m.part {
		taken = append(taken, promexpr.Labels(m.conv, condition.Field)...)
	}
	listed = slices.DeleteFunc(slices.Clone(listed), func(label string) bool { return slices.Contains(taken, label) })
	usual := usualFields(listed)
	return append(usual, slices.DeleteFunc(listed, func(label string) bool { return slices.Contains(usual, label) || instanceField.MatchString(label) })...)
}
