package collect

import (
	"context"
	"fmt"
	"slices"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/promexpr"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

const (
	// framePoints is about how many points a series gets across both windows.
	framePoints = 280
	// finestStep keeps a fast scrape from giving steps with only a few requests in them.
	finestStep = 15 * time.Second
	// maxBatch is how many readings go in one request, and batchSeries about how
	// many series come back, if every service has every metric.
	maxBatch    = 32
	batchSeries = 2000
	// fullSeries is about how many series are read point by point. Metrics past
	// that are screened on the server.
	fullSeries = 12_000
)

// reading is a query with the series that it is for.
type reading struct {
	observed.Query
	selector telemetry.Selector
}

// timeline says at which times series are read.
type timeline struct {
	ranges []telemetry.Window
	// anchor is where a step begins, so that none straddles the incident's start.
	anchor time.Time
	step   time.Duration
}

func timelineOf(f observed.Frame) timeline {
	return timeline{f.Ranges(), f[observed.During].From, f.Step(framePoints)}
}

// readAll reads every metric for the frame, in at most about so many requests.
func (r *metricReader) readAll(ctx context.Context, f observed.Frame, requests int) []*observed.Series {
	return r.readOrScreen(ctx, r.where(func(observed.Query) bool { return true }), timelineOf(f), f, f[observed.During], requests/len(f.Ranges()))
}

// readOrScreen reads the first queries in full. Of the rest it reads what the
// screen picks.
func (r *metricReader) readOrScreen(ctx context.Context, queries []observed.Query, t timeline, f observed.Frame, swept telemetry.Window, requests int) []*observed.Series {
	full := r.readInFull(len(queries), requests)
	var wanted []reading
	for _, q := range queries[:full] {
		wanted = append(wanted, reading{q, r.selector})
	}
	series := r.read(ctx, wanted, t)
	if full == len(queries) {
		return series
	}
	// Where the data begins, every series would look new.
	settled := telemetry.Window{From: observed.FirstData(series).Add(2 * screenStep), To: swept.To}
	swept = swept.Intersect(settled.Union(f[observed.During]))
	return append(series, r.read(ctx, r.screen(ctx, queries[full:], f, swept, requests-full/r.batchSize()), t)...)
}

// readInFull is how many of so many queries can be read point by point.
func (r *metricReader) readInFull(queries, requests int) int {
	full := min(queries, max(maxBatch, fullSeries/r.services), r.batchSize()*requests)
	if full < queries {
		return min(full, r.batchSize()*max(1, requests/2))
	}
	return full
}

func (r *metricReader) batchSize() int { return min(maxBatch, max(4, batchSeries/r.services)) }

// read sends the readings in batches, each of one step.
func (r *metricReader) read(ctx context.Context, readings []reading, t timeline) []*observed.Series {
	type chunk struct {
		readings []reading
		step     time.Duration
	}
	var chunks []*chunk
	// Routes can be too many to read, which must not cost the totals.
	opened := map[bool]map[time.Duration]*chunk{true: {}, false: {}}
	for _, reading := range readings {
		step := max(t.step, r.intervalOf(reading.Query), finestStep)
		open, size := opened[reading.ByRoute], r.batchSize()
		if len(reading.selector.Services) > 0 {
			size = maxBatch
		}
		if open[step] == nil || len(open[step].readings) >= size {
			open[step] = &chunk{step: step}
			chunks = append(chunks, open[step])
		}
		open[step].readings = append(open[step].readings, reading)
	}
	answers := mapEach(chunks, func(c *chunk) []readingAnswer { return r.readChunk(ctx, c.readings, t, c.step) })
	return r.assemble(ctx, slices.Concat(answers...), t)
}

// readingAnswer is what the server gave for a reading.
type readingAnswer struct {
	asked reading
	answer
	born []telemetry.Series
	step time.Duration
}

func (r *metricReader) readChunk(ctx context.Context, readings []reading, t timeline, step time.Duration) []readingAnswer {
	var exprs, births []string
	for _, q := range readings {
		exprs = append(exprs, r.expr(q.Query, q.selector, step))
		if mayBeBorn(q.Query) {
			births = append(births, r.births(q.Query, q.selector, step))
		}
	}
	if readings[0].ByRoute {
		r = r.asExtra()
	}
	answers := r.evaluate(ctx, slices.Concat(exprs, births), t, step)
	paired, born := make([]readingAnswer, len(readings)), answers[len(readings):]
	for i, q := range readings {
		paired[i] = (readingAnswer{asked: q, answer: answers[i], step: step})
		if mayBeBorn(q.Query) {
			paired[i].born, born = born[0].Data, born[1:]
		}
	}
	return paired
}

// assemble makes series of the answers.
func (r *metricReader) assemble(ctx context.Context, answers []readingAnswer, t timeline) (series []*observed.Series) {
	reporting := map[string]time.Time{}
	for _, a := range answers {
		for _, s := range a.Data {
			if name := r.ownerOf(a.asked.Query, s.Labels).Name; reporting[name].IsZero() || s.Points[0].Time.Before(reporting[name]) {
				reporting[name] = s.Points[0].Time
			}
		}
	}
	var natives []reading
	for _, a := range answers {
		q := a.asked.Query
		a.Data = append(a.Data, r.errorBirths(q, a.born, reporting)...)
		series = append(series, r.seriesOf(q, a.seriesResult, a.step)...)
		// Without metadata, a native histogram looks like an empty gauge.
		if a.ok && len(a.Data) == 0 && q.Form == metric.Gauge && q.Meaning.Role == metric.Latency && r.listing[q.Name] == "" {
			for _, native := range r.queriesOf(metric.Family{Name: q.Name, Form: metric.Native}, q.Meaning) {
				natives = append(natives, reading{native, a.asked.selector})
			}
		}
	}
	fillAbsence(series, t)
	if len(natives) > 0 {
		series = append(series, r.asExtra().read(ctx, natives, t)...)
	}
	return series
}

// evaluate runs expressions in one request, and stamps each point with the end of its step.
func (r *metricReader) evaluate(ctx context.Context, exprs []string, t timeline, step time.Duration) []answer {
	var ranges []telemetry.Window
	for _, w := range t.ranges {
		// Ending each step a moment early leaves a sample on the boundary to the next.
		w.From = t.anchor.Add(w.From.Sub(t.anchor).Truncate(step) + step)
		w.To = w.To.Add(step - time.Millisecond)
		ranges = append(ranges, w.Shift(-time.Millisecond))
	}
	// With one sample per step, the last step is complete once that sample arrives.
	// So it is included where the window runs to the end of the data.
	latest := ranges[len(ranges)-1].To.Add(step)
	if end := t.ranges[len(t.ranges)-1].To; step <= r.usualInterval && r.now.Sub(end).Abs() < step/2 {
		latest = end.Add(-1).Truncate(time.Second).Add(step / 2)
		ranges[len(ranges)-1].To = end.Add(step - time.Millisecond)
	}
	answers := r.send(ctx, exprs, ranges, step, maxSplits)
	for _, a := range answers {
		for _, s := range a.Data {
			for i, p := range s.Points {
				s.Points[i].Time = p.Time.Round(time.Second)
				if p.Time.After(latest) {
					s.Points[i].Time = latest
				}
			}
		}
	}
	return answers
}

// addresses learns which service is scraped at which address, for naming the callee of a call.
func (r *metricReader) addresses(ctx context.Context, w telemetry.Window, into map[string]string) {
	if !r.listing.Has("up") {
		return
	}
	targets := promexpr.Over(r.conventions, "count_over_time", "up", r.selector, w.Duration().Round(time.Second)+r.usualInterval)
	expr := fmt.Sprintf("count %s (%s)", r.by(append(r.serviceLabels(), "instance")), targets)
	for _, s := range r.asExtra().send(ctx, []string{expr}, []telemetry.Window{w}, 0, 0)[0].Data {
		if name := promexpr.Value(r.conventions, telemetry.FieldService, s.Labels); name != "" {
			into[s.Labels["instance"]] = name
		}
	}
}
