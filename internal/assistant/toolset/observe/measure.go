package observe

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/promexpr"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

var (
	partSuffix = regexp.MustCompile(`_(bucket|count|sum|total)$`)
	quantiles  = map[string]float64{"p50": 0.5, "p95": 0.95, "p99": 0.99}
)

// measure is a statistic of a metric, for which it writes the PromQL.
type measure struct {
	conv telemetry.Conventions
	sel  telemetry.Selector
	metric.Family
	meaning metric.Meaning
	stat    string
	// part, if set, makes the measure the share of the rate that it matches.
	part []telemetry.Match
}

// newMeasure looks the metric up. If it is not in the window, found is false.
func (q metricQuery) newMeasure(ctx context.Context, name, stat string, part []string) (m measure, found bool, err error) {
	m = measure{sel: q.sel, stat: stat}
	if m.part, err = parseConditions(part); err != nil {
		return m, false, err
	}
	if m.conv, err = q.metrics.Conventions(ctx); err != nil {
		return m, false, err
	}
	listed, err := q.metrics.ListMetrics(ctx, familySelector(q.sel.Scope, name).Only(q.sel.Services...), q.window)
	if err != nil {
		return m, false, err
	}
	listing := metric.NewListing(listed.Data)
	// x_count asks for the rate of the histogram x, in whichever form that is kept.
	if stem, isCount := strings.CutSuffix(name, "_count"); isCount {
		if f, ok := listing.Find(stem); ok && f.Distribution() {
			name, m.stat = stem, cmp.Or(strings.Replace(stat, "sum", "rate", 1), "rate")
		}
	}
	if m.Family, found = listing.Find(name); !found {
		if m.Family, found = q.translated(ctx, name); !found {
			return m, false, nil
		}
	}
	if m.meaning = q.Metrics.Lookup(m.Name); m.meaning.Counter && m.Form == metric.Gauge {
		m.Form = metric.Counter
	}
	q.noteTrap(m.Name)
	if m.meaning.PodTotals {
		if m.sel, err = q.withoutPodTotals(ctx, m.Name); err != nil {
			return m, false, err
		}
	}
	return m, true, m.chooseStat()
}

// withoutPodTotals picks just the containers, so that a sum counts nothing twice.
// Where only totals match, it leaves those.
func (q metricQuery) withoutPodTotals(ctx context.Context, name string) (telemetry.Selector, error) {
	containers := q.sel.And("container", telemetry.NotMatches, "|POD")
	listed, err := q.metrics.ListMetrics(ctx, containers.And(telemetry.FieldMetric, telemetry.Equal, name), q.window)
	if len(listed.Data) == 0 {
		return q.sel, err
	}
	return containers, err
}

// noteTrap warns of a metric that is known to mislead.
func (c *call) noteTrap(name string) {
	if trap := c.Metrics.Lookup(name).Trap; trap != "" {
		if note := fmt.Sprintf("Read %s with care: %s.", name, trap); !slices.Contains(c.notes, note) {
			c.note(note)
		}
	}
}

// translated finds the one metric that Prometheus would have made of an
// OpenTelemetry name: with underscores, and with a unit at the end.
func (q metricQuery) translated(ctx context.Context, typed string) (metric.Family, bool) {
	const endings = "(_(milliseconds|seconds|mebibytes|bytes|percent|ratio))?(_bucket|_count|_sum|_total)?"
	sel := telemetry.Selector{Scope: q.sel.Scope, Services: q.sel.Services}
	listed, err := q.metrics.ListMetrics(ctx, sel.And(telemetry.FieldMetric, telemetry.Matches, regexp.QuoteMeta(strings.ReplaceAll(typed, ".", "_"))+endings), q.window)
	families := metric.Families(listed.Data)
	if err != nil || len(families) != 1 {
		return metric.Family{}, false
	}
	q.note(fmt.Sprintf("Took metric %q to mean %s.", typed, families[0].Name))
	return families[0], true
}

// familySelector matches a metric under the suffixes that its name may have gained.
func familySelector(scope telemetry.Scope, name string) telemetry.Selector {
	stem := regexp.QuoteMeta(partSuffix.ReplaceAllString(name, ""))
	return telemetry.Selector{Scope: scope}.And(telemetry.FieldMetric, telemetry.Matches, stem+"(_bucket|_count|_sum|_total)*")
}

// statsOf lists what each form of metric can give, the default first.
var statsOf = map[metric.Form][]string{
	metric.Gauge:   {"sum", "avg", "max"},
	metric.Counter: {"rate"},
	metric.Classic: {"p95", "p50", "p99", "avg", "rate"},
	metric.Native:  {"p95", "p50", "p99", "avg", "rate"},
	metric.Mixed:   {"p95", "p50", "p99", "avg", "rate"},
	metric.Summary: {"avg", "rate"},
}

func (m *measure) chooseStat() error {
	possible := statsOf[m.Form]
	switch unit, _ := promexpr.Unit(m.Name, false); {
	case m.stat == "sum" && m.Form == metric.Counter, m.stat == "" && len(m.part) > 0 && m.Form != metric.Gauge:
		m.stat = "rate"
	case m.stat == "" && m.Form == metric.Gauge && (unit == evidence.Seconds || unit == evidence.Percent || strings.HasSuffix(m.Name, "_ratio")):
		m.stat = "max" // these do not add up
	}
	if m.stat = cmp.Or(m.stat, possible[0]); !slices.Contains(possible, m.stat) {
		return invalid("%s has no %s; its stats are: %s", m.Name, m.stat, strings.Join(possible, ", "))
	}
	if len(m.part) > 0 && !m.addsUp() {
		return invalid("share_of needs the stat rate or sum, not %s", m.stat)
	}
	return nil
}

func (m measure) addsUp() bool { return m.stat == "rate" || m.stat == "sum" }

func (m measure) unit() (evidence.Unit, float64) {
	switch {
	case len(m.part) > 0:
		return evidence.Ratio, 1
	case m.stat == "rate" && m.Form != metric.Counter:
		return evidence.PerSecond, 1
	case m.stat == "rate":
		return promexpr.Unit(m.Name, true)
	case m.meaning.Unit != "" && m.Form != metric.Counter:
		return m.meaning.Unit, cmp.Or(m.meaning.Scale, 1)
	default:
		return promexpr.Unit(m.Name, false)
	}
}

func (m measure) title() string {
	if m.stat == "rate" && len(m.part) == 0 {
		return "rate of " + m.SeriesName()
	}
	if len(m.part) > 0 {
		return fmt.Sprintf("share of %s with %s", m.SeriesName(), strings.Join(conditionTexts(m.part...), ", "))
	}
	return m.stat + " of " + m.Name
}

// sampleStep is the step at which a window of the given length is read.
func sampleStep(length time.Duration) time.Duration {
	return max(15*time.Second, telemetry.Window{To: time.Time{}.Add(length)}.Step(chartSteps))
}

// minRateSpan holds two samples of a metric that is exported once a minute.
const minRateSpan = 2 * time.Minute

// wholeSpan is the range over which one figure for w is computed.
func wholeSpan(w telemetry.Window) time.Duration {
	return max(minRateSpan, w.Duration().Round(time.Second))
}

// fields relabels series with the fields that they were grouped by.
func (m measure) fields(series []telemetry.Series, by []string) []telemetry.Series {
	relabelled := make([]telemetry.Series, len(series))
	for i, s := range series {
		relabelled[i] = telemetry.Series{Labels: telemetry.Labels{}, Points: s.Points}
		for _, field := range by {
			relabelled[i].Labels[field] = promexpr.Value(m.conv, field, s.Labels)
		}
	}
	return relabelled
}
