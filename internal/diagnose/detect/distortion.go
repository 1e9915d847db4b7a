package detect

import (
	"fmt"
	"slices"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/stats"
	"srelens/internal/analysis/tracetree"
	"srelens/internal/diagnose/observed"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// The checks here find telemetry that still arrives but no longer stands for
// the traffic. Each sets one signal against another, or against itself.

// severalfold is more than the signals of one system ever differ by.
const severalfold = 2.5

// resampling reports traces whose number, or whose share of failures, changed
// severalfold while that of the requests which metrics count did not.
func resampling(o *observed.Observations, spans observed.SpanCounts) (Gap, bool) {
	if !spans.Comparable() {
		return Gap{}, false
	}
	traced := growth(spans.Grid, spans.All)
	traffic, known := trafficGrowth(o)
	for _, logs := range o.Logs {
		if logs.Comparable() {
			traffic, known = min(growth(logs.Grid, logs.All), traffic), true
		}
	}
	failures := observed.Tally{}
	for _, t := range spans.Failures {
		failures.Add(t.Points())
	}
	inTraces, inMetrics := spans.Rate(failures, spans.All).Total, failureTotals(o)
	rise := func(total [2]stats.Count) float64 {
		return (total[observed.During].Rate() + smallShare) / (total[observed.Before].Rate() + smallShare)
	}
	share := func(total [2]stats.Count, side int) string { return evidence.Ratio.Format(total[side].Rate()) }
	g := Gap{Signal: telemetry.Traces}
	switch {
	case known && spans.Exact() && traced*severalfold < traffic:
		g.Text = fmt.Sprintf("traces fell to %s of their usual number while traffic was at %s", evidence.Ratio.Format(traced), evidence.Ratio.Format(traffic))
	case inMetrics[observed.Before].Events > 0 && inMetrics[observed.During].Chances > 0 && rise(inMetrics) < 1.5 && rise(inTraces) > 2*severalfold:
		g.Text = fmt.Sprintf("the share of failed spans rose from %s to %s while that of failed requests was %s, against %s before",
			share(inTraces, observed.Before), share(inTraces, observed.During), share(inMetrics, observed.During), share(inMetrics, observed.Before))
	default:
		return Gap{}, false
	}
	g.Text += ", so the sampling of traces seems to have changed"
	g.Evidence = charted(telemetry.Traces, spans.CallsMeta, "Spans", evidence.PerSecond, "all services", spans.Rate(spans.All, nil).Line())
	return g, true
}

// trafficGrowth is the typical service's traffic over that in the baseline.
func trafficGrowth(o *observed.Observations) (growth float64, known bool) {
	var ratios []float64
	for _, s := range o.Metrics {
		if s.Role != metric.Traffic || s.Operation != "" {
			continue
		}
		pair := o.Frame.Split(s.Points, s.Step)
		if usual := stats.Mean(observed.Values(pair[observed.Before])); usual > 0 && len(pair[observed.During]) > 0 {
			ratios = append(ratios, stats.Median(observed.Values(pair[observed.During]))/usual)
		}
	}
	if len(ratios) == 0 {
		return 1, false
	}
	return stats.Median(ratios), true
}

// failureTotals adds up the requests, and the failed ones, that metrics count.
func failureTotals(o *observed.Observations) (total [2]stats.Count) {
	for _, s := range o.Metrics {
		if s.Requests == nil || s.Operation != "" || s.Refusals {
			continue
		}
		for side, points := range o.Frame.Split(s.Points, s.Step) {
			for _, p := range points {
				total[side].Chances += s.Requests[p.Time.Unix()]
				total[side].Events += s.Requests[p.Time.Unix()] * p.Value
			}
		}
	}
	return total
}

// growth is the typical count of a step during the incident over that before it.
func growth(g observed.Grid, counts observed.Tally) float64 {
	var typical [2]float64
	for side, steps := range g.Steps {
		events := make([]float64, len(steps))
		for i, second := range steps {
			events[i] = counts[second]
		}
		typical[side] = stats.Median(events)
	}
	return typical[observed.During] / typical[observed.Before]
}

// brokenTraces reports traces that have begun to arrive with spans missing.
func brokenTraces(sample [2][]*observed.Trace, d *Directory) (Gap, bool) {
	const doubt, many = 0.001, 0.25
	var broken [2]stats.Count
	var example *observed.Trace
	traced := servicesIn(sample[observed.Before])
	for side, traces := range sample {
		for _, t := range traces {
			broken[side].Chances++
			if slices.ContainsFunc(t.Tree(), func(n *tracetree.Node) bool { return n.Parent == nil && n.ParentID != "" || d.lostChild(n, traced) }) {
				broken[side].Events, example = broken[side].Events+1, t
			}
		}
	}
	before, during := broken[observed.Before], broken[observed.During]
	if during.Rate()-before.Rate() < many || stats.ShareRise(before, during) > doubt {
		return Gap{}, false
	}
	text := fmt.Sprintf("spans are missing from %.0f of %.0f sampled traces, such as %s, against %.0f of %.0f before",
		during.Events, during.Chances, example.ID, before.Events, before.Chances)
	return Gap{Signal: telemetry.Traces, Text: text, Evidence: citeTrace(example, "")}, true
}

// thinning reports that some instances have stopped sending metrics and that
// their traffic is missing too. After scaling down, the others would carry it.
func thinning(o *observed.Observations) (Gap, bool) {
	const fewer, less = 0.85, 0.9
	seriesCount := o.SeriesCount
	pair := o.Frame.Split(seriesCount.Points, seriesCount.Step)
	from, to := stats.Quantile(0.25, observed.Values(pair[observed.Before])), stats.Median(observed.Values(pair[observed.During]))
	if traffic, known := trafficGrowth(o); !known || traffic > less || len(pair[observed.During]) == 0 || to > fewer*from {
		return Gap{}, false
	}
	return Gap{
		Signal: telemetry.Metrics, Text: fmt.Sprintf("the series that report fell from %s to %s, and their traffic is missing with them", evidence.Number(from), evidence.Number(to)),
		Evidence: charted(telemetry.Metrics, seriesCount.Meta, "Series that report", "", "all services", seriesCount.Points),
	}, true
}
