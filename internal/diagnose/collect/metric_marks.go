package collect

import (
	"context"
	"fmt"
	"slices"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/promexpr"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

// settingLabels name a flag, where one metric holds many.
var settingLabels = []string{"feature_flag.key", "flag", "feature", "toggle"}

// marks reads the metrics that tell of changes.
func (r *metricReader) marks(ctx context.Context, w telemetry.Window) []observed.Mark {
	const maxQueries, carriers = 2 * maxBatch, 2
	versions := r.existing(metric.VersionLabels)
	var queries, carrying []observed.Query
	for _, q := range r.queries {
		switch role := q.Meaning.Role; {
		case role == metric.Version && len(versions) == 0:
		case role.Marks():
			queries = append(queries, q)
		case len(versions) > 0 && len(carrying) < carriers && q.Meaning.Owner == "" && !q.Meaning.Outbound && r.priority(q) == golden && q.Reading != observed.Count:
			// A version may be only a label of a service's ordinary metrics.
			q.Meaning.Role = metric.Version
			carrying = append(carrying, q)
		}
	}
	queries = append(carrying, queries...)
	if len(queries) > maxQueries {
		r.note(telemetry.Metrics, "changes in %d of %d metrics of versions and settings", len(queries)-maxQueries, len(queries))
		queries = queries[:maxQueries]
	}
	step := max(w.Step(framePoints), r.usualInterval, finestStep)
	labels := map[metric.Role][]string{metric.Version: versions, metric.StartTime: r.existing(metric.PodLabels), metric.Setting: r.existing(settingLabels)}
	return slices.Concat(mapEach(slices.Collect(slices.Chunk(queries, maxBatch)), func(queries []observed.Query) (marks []observed.Mark) {
		exprs := make([]string, len(queries))
		for i, q := range queries {
			function := "last_over_time"
			if q.Meaning.Role == metric.Version {
				function = "count_over_time"
			}
			each := promexpr.Over(r.conventions, function, q.SeriesName(), r.selector, max(step, r.intervalOf(q)))
			exprs[i] = fmt.Sprintf("max %s (%s)", r.by(slices.Concat(r.ownerLabels(q), r.scopeLabels(), labels[q.Meaning.Role])), owned(q, each))
		}
		for i, a := range r.evaluate(ctx, exprs, timeline{ranges: []telemetry.Window{w}, anchor: w.From}, step) {
			for _, s := range a.Data {
				marks = append(marks, observed.Mark{
					Owner: r.ownerOf(queries[i], s.Labels), Publisher: promexpr.Value(r.conventions, telemetry.FieldService, s.Labels), Query: queries[i],
					Label: s.Labels.First(labels[queries[i].Meaning.Role]...), Points: s.Points, Step: step, Meta: a.Meta,
				})
			}
		}
		return marks
	})...)
}

// seriesCount counts the series of the metric of requests that most services have, which
// shows when some of their instances stop reporting.
func (r *metricReader) seriesCount(ctx context.Context, f observed.Frame, series []*observed.Series) observed.Mark {
	var widest *observed.Series
	owners := map[string]int{}
	for _, s := range series {
		if s.Role == metric.Traffic && !s.Outbound && s.Operation == "" && s.Meta.Datasource == r.source.Info().UID {
			owners[s.Quantity]++
			if widest == nil || owners[s.Quantity] > owners[widest.Quantity] {
				widest = s
			}
		}
	}
	if widest == nil {
		return observed.Mark{}
	}
	name := widest.Query.SeriesName()
	if r.listing.Has("target_info") {
		name = "target_info"
	}
	expr := fmt.Sprintf("count(%s)", promexpr.Over(r.conventions, "count_over_time", name, r.selector, widest.Step+r.lag(widest.Query)))
	result := r.evaluate(ctx, []string{expr}, timelineOf(f), widest.Step)[0]
	if len(result.Data) == 0 {
		return observed.Mark{}
	}
	return observed.Mark{Points: result.Data[0].Points, Step: widest.Step, Meta: result.Meta}
}
