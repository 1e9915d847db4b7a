package collect

import (
	"context"
	"maps"
	"slices"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// SpanLatency is the quantity that a survey takes from the durations of spans.
const SpanLatency = "p90 of its spans"

// surveyPoints is about how many points a series gets when a range is searched for trouble.
const surveyPoints = 400

// Search reads all that could show when trouble began in w. Metrics that are too
// many to read in full are screened for the end of the range.
func (c *Collector) Search(ctx context.Context, w telemetry.Window) []*observed.Series {
	recent := min(15*time.Minute, w.Duration()/5)
	// Servers refuse to count lines and spans over long ranges, or would scan for minutes.
	const maxCounted = 24 * time.Hour
	if w.Duration() > maxCounted && len(c.logs)+len(c.traces) > 0 {
		c.note(telemetry.Logs, "logs and traces were searched for the start of trouble in the last 24 hours only")
	}
	split := w.To.Add(-recent)
	end := observed.Frame{{From: w.From, To: split}, {From: split, To: w.To}}
	return c.survey(ctx, c.session, w, observed.Last(w, maxCounted), func(r *metricReader, t timeline) []*observed.Series {
		queries := r.where(func(q observed.Query) bool { return r.priority(q) != detail })
		requests := c.allowance(metricsPercent, len(c.metrics)) / 2
		if r.readInFull(len(queries), requests) < len(queries) {
			r.note(telemetry.Metrics, "some metrics were searched only near the end of the range, as there are so many; for earlier trouble, give its window")
		}
		return r.readOrScreen(ctx, queries, t, end, observed.Last(w, time.Hour), requests)
	})
}

// Overview reads just the most telling metrics and counts in w, for finding a calm time.
func (c *Collector) Overview(ctx context.Context, w telemetry.Window) []*observed.Series {
	// Where metrics show the earlier hours, the dearer signals need not.
	counted := observed.Last(w, 8*time.Hour)
	if len(c.metrics) > 0 {
		counted = observed.Last(w, 2*time.Hour)
	}
	return c.survey(ctx, c.forExtras(), w, counted, func(r *metricReader, t timeline) []*observed.Series {
		const requests = 4
		queries := r.where(func(q observed.Query) bool { return r.priority(q) != detail })
		var readings []reading
		for _, q := range queries[:min(len(queries), requests*r.batchSize())] {
			readings = append(readings, reading{q, r.selector})
		}
		return r.asExtra().read(ctx, readings, t)
	})
}

func (c *Collector) survey(ctx context.Context, s session, w, counted telemetry.Window, metrics func(*metricReader, timeline) []*observed.Series) []*observed.Series {
	step := max(w.Step(surveyPoints), finestStep)
	var parts [3][][]*observed.Series
	together(
		func() {
			parts[0] = mapEach(c.metrics, func(r *metricReader) []*observed.Series {
				return metrics(r, timeline{ranges: []telemetry.Window{w}, anchor: w.Align(step).From, step: step})
			})
		},
		func() {
			parts[1] = mapEach(c.logs, func(source telemetry.LogSource) []*observed.Series {
				return logReader{s.on(source, len(c.logs)), source}.survey(ctx, counted, max(counted.Step(surveyPoints), finestStep))
			})
		},
		func() {
			parts[2] = mapEach(c.traces, func(source telemetry.TraceSource) []*observed.Series {
				return traceReader{s.on(source, len(c.traces)), source}.survey(ctx, counted, max(counted.Step(surveyPoints), finestStep))
			})
		},
	)
	return slices.Concat(slices.Concat(parts[:]...)...)
}

func (r logReader) survey(ctx context.Context, w telemetry.Window, step time.Duration) []*observed.Series {
	logs := r.count(ctx, []telemetry.Window{w}, step, telemetry.LevelError)
	return slices.Concat(
		countSeries("errors logged", metric.Errors, logs.Errors, logs.All, step),
		// Like a queue, the volume matters only when it grows, and less than errors do.
		countSeries("lines logged", metric.Saturation, logs.Lines, logs.All, step),
	)
}

func (r traceReader) survey(ctx context.Context, w telemetry.Window, step time.Duration) []*observed.Series {
	g := telemetry.Grouping{Window: w, By: []string{telemetry.FieldService}, Step: step}
	var results [2]seriesResult
	together(
		func() {
			results[0], _ = ask(ctx, r.session, telemetry.Traces, func() (seriesResult, error) {
				return r.source.SpanQuantile(ctx, telemetry.SpanFilter{Selector: r.selector}, 0.9, g)
			})
		},
		func() {
			results[1], _ = ask(ctx, r.session, telemetry.Traces, func() (seriesResult, error) {
				return r.source.CountSpans(ctx, telemetry.SpanFilter{Selector: r.selector, ErrorsOnly: true}, g)
			})
		},
	)
	var series []*observed.Series
	traced := observed.Tally{}
	for _, s := range results[0].Data {
		traced.Add(s.Points)
		series = append(series, &observed.Series{
			Subject: observed.Subject{Owner: diagnose.Service(s.Labels[telemetry.FieldService])}, Query: observed.Query{Meaning: metric.Meaning{Tail: true}},
			Quantity: SpanLatency, Role: metric.Latency, Unit: evidence.Seconds, Points: s.Points, Step: step,
		})
	}
	return append(series, countSeries("failed spans", metric.Errors, byService(results[1], nil), traced, step)...)
}

// countSeries makes a rate of each service's counts, over the steps in which the signal has any data.
func countSeries(quantity string, role metric.Role, counts observed.Tallies[string], all observed.Tally, step time.Duration) (series []*observed.Series) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		points := all.Points()
		for i, p := range points {
			points[i].Value = counts[name][p.Time.Unix()] / step.Seconds()
		}
		series = append(series, &observed.Series{
			Subject: observed.Subject{Owner: diagnose.Service(name)}, Quantity: quantity, Role: role, Unit: evidence.PerSecond, PerSecond: true, Points: points, Step: step,
		})
	}
	return series
}

// byService tallies counts by service, and adds them all to total unless it is nil.
func byService(result seriesResult, total observed.Tally) observed.Tallies[string] {
	counts := observed.Tallies[string]{}
	for _, s := range result.Data {
		counts.Of(s.Labels[telemetry.FieldService]).Add(s.Points)
		if total != nil {
			total.Add(s.Points)
		}
	}
	return counts
}
