package folder

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"srelens/internal/analysis/promexpr"
	"srelens/internal/dataset/recording/prom"
	"srelens/internal/telemetry"
)

// The engine's limits, which stop one query from taking the process down.
const (
	maxLoadedSamples = 10_000_000
	queryTimeout     = 30 * time.Second
	subqueryStep     = time.Minute // Prometheus's default evaluation interval
)

func (b *Builder) Metrics(batch pmetric.Metrics) error { return b.metrics.Add(batch) }

type metricSource struct {
	source
	store    *seriesStore
	engine   *promql.Engine
	metrics  map[string]telemetry.Metric
	lives    []telemetry.Window // by shape, which is a series: from its first sample to its last
	coverage telemetry.Window
}

func newMetricSource(base source, all []prom.Series) *metricSource {
	s := &metricSource{source: base, store: newSeriesStore(all), metrics: map[string]telemetry.Metric{}}
	s.engine = promql.NewEngine(promql.EngineOpts{
		MaxSamples: maxLoadedSamples, Timeout: queryTimeout, LookbackDelta: s.store.lookback,
		EnableAtModifier: true, EnableNegativeOffset: true,
		NoStepSubqueryIntervalFn: func(int64) int64 { return subqueryStep.Milliseconds() },
		Parser:                   parser.NewParser(parser.Options{}),
	})
	var set shapeSet
	var attributes []attribute
	resource := set.addResource(nil)
	for _, series := range all {
		attributes = attributes[:0]
		series.Labels.Range(func(l labels.Label) { attributes = append(attributes, attribute{l.Name, l.Value}) })
		set.addShape(resource, ownValues{}, attributes)
		life := telemetry.Window{From: time.UnixMilli(series.Samples[0].T), To: time.UnixMilli(series.Samples[len(series.Samples)-1].T)}.In(time.UTC)
		s.lives, s.coverage = append(s.lives, life), s.coverage.Union(life)
		s.metrics[series.Metric.Name] = series.Metric
	}
	s.index(set, nil, s.markSeries)
	var described []string
	for _, target := range s.store.byName[telemetry.TargetInfo] {
		target.Metric.Range(func(l labels.Label) { described = append(described, l.Name) })
	}
	s.conventions = s.conventions.WithTargets(described)
	return s
}

// markSeries finds the series that a query in w could see.
func (s *metricSource) markSeries(w telemetry.Window, present []bool) {
	earliest := w.From.Add(-s.store.lookback)
	for id, life := range s.lives {
		present[id] = !life.From.After(w.To) && life.To.After(earliest)
	}
}

func (s *metricSource) ListMetrics(ctx context.Context, sel telemetry.Selector, w telemetry.Window) (telemetry.Result[[]telemetry.Metric], error) {
	return answer(ctx, &s.source, s.describe(sel)+" | names", w, func(meta *telemetry.Meta) ([]telemetry.Metric, error) {
		names, err := s.values(telemetry.FieldMetric, sel, w, meta)
		if s.sampled != "" { // whole metrics may be missing
			meta.Precision = telemetry.Partial
		}
		metrics := make([]telemetry.Metric, len(names))
		for i, name := range names {
			metrics[i] = s.metrics[name]
		}
		return metrics, err
	})
}

func (s *metricSource) QueryMetrics(ctx context.Context, expr string, w telemetry.Window, step time.Duration) (telemetry.Result[[]telemetry.Series], error) {
	expr = promexpr.JoinTargets(s.conventions, expr)
	return answer(ctx, &s.source, expr, w, func(meta *telemetry.Meta) ([]telemetry.Series, error) {
		if err := checkSteps(w, step); err != nil {
			return nil, err
		}
		query, err := s.prepare(ctx, expr, w, step)
		if err != nil {
			return nil, engineError(ctx, err)
		}
		defer query.Close()
		result := query.Exec(ctx)
		if result.Err != nil {
			return nil, engineError(ctx, result.Err)
		}
		const maxWarnings = 5
		warnings, _ := result.Warnings.AsStrings(expr, maxWarnings, 0)
		slices.Sort(warnings)
		meta.Warnings = append(meta.Warnings, warnings...)
		return seriesOf(result.Value, step == 0 && result.Value.Type() == parser.ValueTypeMatrix, meta)
	})
}

func (s *metricSource) prepare(ctx context.Context, expr string, w telemetry.Window, step time.Duration) (promql.Query, error) {
	if step == 0 {
		return s.engine.NewInstantQuery(ctx, s.store, nil, expr, w.To)
	}
	return s.engine.NewRangeQuery(ctx, s.store, nil, expr, w.From, w.To, step)
}

// engineError sorts a failure. With the data in memory, the rest are the query's fault.
func engineError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return &telemetry.Error{Kind: telemetry.KindOf(ctx.Err()), Err: ctx.Err()}
	}
	kind := telemetry.Invalid
	if _, ok := errors.AsType[promql.ErrTooManySamples](err); ok {
		kind = telemetry.TooLarge
	} else if _, ok := errors.AsType[promql.ErrQueryTimeout](err); ok {
		kind = telemetry.Timeout
	}
	return &telemetry.Error{Kind: kind, Err: err}
}

func seriesOf(value parser.Value, raw bool, meta *telemetry.Meta) ([]telemetry.Series, error) {
	matrix, err := asMatrix(value)
	if err != nil {
		return nil, err
	}
	if len(matrix) > telemetry.MaxSeries {
		return nil, errTooManySeries(len(matrix), telemetry.MaxSeries)
	}
	if !raw && slices.ContainsFunc(matrix, func(s promql.Series) bool { return len(s.Histograms) > 0 }) {
		meta.Warnings = append(meta.Warnings, "native histograms are shown as their count of observations; use histogram_quantile or histogram_sum for what they measure")
	}
	var all []telemetry.Series
	for _, series := range matrix {
		if points := pointsOf(series); len(points) > 0 {
			all = append(all, telemetry.Series{Labels: series.Metric.Map(), Points: points})
			if raw {
				all[len(all)-1].Histograms = histogramsOf(series)
			}
		}
	}
	if len(all) == 0 && len(matrix) > 0 {
		meta.Warnings = append(meta.Warnings, "every value was NaN or infinite, as when a ratio or a quantile has no requests")
	}
	return all, nil
}

func pointsOf(series promql.Series) []telemetry.Point {
	points := make([]telemetry.Point, 0, len(series.Floats)+len(series.Histograms))
	add := func(millis int64, value float64) {
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			points = append(points, telemetry.Point{Time: time.UnixMilli(millis).UTC(), Value: value})
		}
	}
	for _, p := range series.Floats {
		add(p.T, p.F)
	}
	for _, p := range series.Histograms {
		add(p.T, p.H.Count)
	}
	if len(series.Histograms) > 0 {
		slices.SortFunc(points, func(a, b telemetry.Point) int { return a.Time.Compare(b.Time) })
	}
	return points
}

func histogramsOf(series promql.Series) (all []telemetry.NativeHistogram) {
	for _, p := range series.Histograms {
		h := telemetry.NativeHistogram{Time: time.UnixMilli(p.T).UTC(), Count: p.H.Count, Sum: p.H.Sum}
		for buckets := p.H.AllBucketIterator(); buckets.Next(); {
			if b := buckets.At(); b.Count > 0 {
				h.Buckets = append(h.Buckets, telemetry.Bucket{Lower: b.Lower, Upper: b.Upper, Count: b.Count})
			}
		}
		all = append(all, h)
	}
	return all
}

func asMatrix(value parser.Value) (promql.Matrix, error) {
	switch v := value.(type) {
	case promql.Matrix:
		return v, nil
	case promql.Scalar:
		return promql.Matrix{{Floats: []promql.FPoint{{T: v.T, F: v.V}}}}, nil
	case promql.Vector:
		matrix := make(promql.Matrix, len(v))
		for i, sample := range v {
			matrix[i].Metric = sample.Metric
			if sample.H != nil {
				matrix[i].Histograms = []promql.HPoint{{T: sample.T, H: sample.H}}
			} else {
				matrix[i].Floats = []promql.FPoint{{T: sample.T, F: sample.F}}
			}
		}
		return matrix, nil
	default:
		return nil, telemetry.Errorf(telemetry.Invalid, "the expression gives a %s, not numbers", value.Type())
	}
}
