package collect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/promexpr"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

// defaultInterval stands in where no probe had an answer. It is the default of
// both Prometheus and OpenTelemetry.
const defaultInterval = time.Minute

// probeSpans are the ranges in which samples are counted. A short one cannot see
// slow sampling, and a long one overestimates the interval when the data starts inside it.
var probeSpans = []time.Duration{2 * time.Minute, 5 * time.Minute, 10 * time.Minute, time.Hour}

// group is the first word of a metric's name. Those that share it are mostly scraped together.
func group(q observed.Query) string {
	word, _, _ := strings.Cut(q.Name, "_")
	return word
}

// probeIntervals estimates the time between samples for the largest groups of metrics.
func (r *metricReader) probeIntervals(ctx context.Context, w telemetry.Window) {
	const maxGroups, perGroup, moments = 12, 2, 8
	members := map[string][]observed.Query{}
	for _, q := range r.queries {
		if (q.Reading == observed.Value || q.Reading == observed.Mean) && !q.ByRoute {
			members[group(q)] = append(members[group(q)], q)
		}
	}
	groups := slices.SortedFunc(maps.Keys(members), func(a, b string) int {
		return cmp.Or(cmp.Compare(r.priority(members[a][0]), r.priority(members[b][0])), len(members[b])-len(members[a]), cmp.Compare(a, b))
	})
	var probed []observed.Query
	var exprs []string
	for _, name := range groups[:min(maxGroups, len(groups))] {
		for _, q := range spread(members[name], perGroup) {
			probed = append(probed, q)
			// A rate must suit the slowest service. A gauge may skip samples where there is nothing to report.
			rank := 0.0
			if q.Form == metric.Gauge {
				rank = 0.6
			}
			for _, span := range probeSpans {
				samples := promexpr.Over(r.conventions, "count_over_time", q.SeriesName(), r.selector, span)
				exprs = append(exprs, fmt.Sprintf("quantile(%g, max %s (%s))", rank, r.by(r.serviceLabels()), samples))
			}
		}
	}
	// The moments end with the data, and lie close enough to meet a short recording.
	w = w.Intersect(telemetry.Window{From: w.To.Add(-3 * time.Hour), To: cmp.Or(r.now, w.To)})
	step := max(w.Duration()/moments, time.Second).Truncate(time.Second)
	w.From = w.To.Add(-step * moments)
	results := r.batch(ctx, exprs, len(exprs), []telemetry.Window{w}, step)

	r.intervals = map[string]time.Duration{}
	for i, q := range probed {
		if interval := intervalOf(results[i*len(probeSpans):]); interval > 0 {
			r.intervals[group(q)] = min(interval, cmp.Or(r.intervals[group(q)], interval))
		}
	}
	r.usualInterval = defaultInterval
	if known := slices.Sorted(maps.Values(r.intervals)); len(known) > 0 {
		r.usualInterval = known[len(known)/2]
	}
}

// intervalOf takes the shortest estimate, since missing samples only lengthen one.
func intervalOf(counts []answer) (interval time.Duration) {
	for i, span := range probeSpans {
		if len(counts[i].Data) == 0 {
			continue
		}
		// Prometheus 2 counts the sample at the far end of a range too.
		if samples := slices.Max(append(counts[i].Data[0].Values(), 0)); samples >= 3 {
			// With eight or more samples, allow for one that is missing.
			estimate := telemetry.Window{}.Before(time.Duration(float64(span) / (samples + math.Floor(min(1, samples/8))) * 0.95)).Step(1)
			interval = min(estimate, cmp.Or(interval, estimate))
		}
	}
	return interval
}

func (r *metricReader) intervalOf(q observed.Query) time.Duration {
	return cmp.Or(r.intervals[group(q)], r.usualInterval)
}

// spread picks n items evenly.
func spread[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	picked := make([]T, n)
	for i := range picked {
		picked[i] = items[(2*i+1)*len(items)/(2*n)]
	}
	return picked
}
