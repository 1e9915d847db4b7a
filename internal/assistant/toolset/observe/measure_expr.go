package observe

import (
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/promexpr"
	"srelens/internal/telemetry"
)

// expr writes the measure by the given fields. Rates and quantiles look back
// over span, and so do gauges, averaged, if whole is set.
func (m measure) expr(by []string, span time.Duration, whole bool) string {
	if q, ok := quantiles[m.stat]; ok {
		return m.quantile(q, by, span)
	}
	amount, weight := m.fraction(by, span, whole)
	if weight == "" {
		return amount
	}
	return amount + " / " + weight
}

// overall adapts an expression whose ranges are a whole window. Prometheus 2
// cannot divide a native histogram, and VictoriaMetrics has none.
func (m measure) overall(expr string) string {
	if m.Form == metric.Native || m.Form == metric.Mixed {
		return expr
	}
	return promexpr.EvenRates(expr)
}

func (m measure) quantile(q float64, by []string, span time.Duration) string {
	of := func(name string, by []string) string {
		return fmt.Sprintf("histogram_quantile(%v, %s)", q, m.aggregate("sum", by, m.rate(name, span)))
	}
	classic := of(m.Name+"_bucket", append(slices.Clip(by), model.BucketLabel))
	switch m.Form {
	case metric.Native:
		return of(m.Name, by)
	case metric.Mixed:
		return classic + " or " + of(m.Name, by)
	default:
		return classic
	}
}

// perService reports whether the measure cannot span services: classic and
// native buckets do not add up.
func (m measure) perService() bool { return m.Form == metric.Mixed && quantiles[m.stat] > 0 }

// fraction writes a measure that is no quantile as an amount, and the weight to
// divide it by, if any.
func (m measure) fraction(by []string, span time.Duration, whole bool) (amount, weight string) {
	switch {
	case len(m.part) > 0:
		all := m
		all.part = nil
		part := all
		part.sel.Where = slices.Concat(m.sel.Where, m.part)
		// A series of errors does not exist until the first error.
		weight = all.expr(by, span, whole)
		return "(" + part.expr(by, span, whole) + " or 0 * " + weight + ")", weight
	case m.Form == metric.Gauge && whole:
		// Aggregating first counts a restarted pod once, not as two that ran all the time.
		return fmt.Sprintf("avg_over_time((%s)[%s:%s])", m.expr(by, span, false), period(span), period(sampleStep(span))), ""
	case m.Form == metric.Gauge:
		return m.aggregate(m.stat, by, promexpr.Select(m.conv, m.Name, m.sel)), ""
	case m.stat == "rate":
		return m.counterRate(metric.Count, by, span), ""
	default:
		return m.counterRate(metric.Sum, by, span), m.counterRate(metric.Count, by, span)
	}
}

// counterRate writes the rate of a counter, or of a part of a distribution.
func (m measure) counterRate(part metric.Part, by []string, span time.Duration) string {
	return m.aggregate("sum", by, m.Rate(m.conv, m.sel, part, span))
}

func (m measure) rate(name string, span time.Duration) string {
	return promexpr.Over(m.conv, "rate", name, m.sel, span)
}

func (m measure) aggregate(operator string, by []string, inner string) string {
	if len(by) == 0 {
		return operator + "(" + inner + ")"
	}
	return operator + " " + promexpr.By(m.conv, by...) + " (" + inner + ")"
}

// decomposable writes the amount of each value of field over w, and for a mean its weight.
func (m measure) decomposable(field string, w telemetry.Window) []string {
	by, span := []string{field}, wholeSpan(w)
	if m.Form == metric.Gauge && m.stat == "avg" {
		sum, n := m, m
		sum.stat, n.stat = "sum", "count"
		return []string{sum.expr(by, span, true), n.expr(by, span, true)}
	}
	amount, weight := m.fraction(by, span, true)
	return slices.DeleteFunc([]string{amount, weight}, func(expr string) bool { return expr == "" })
}
