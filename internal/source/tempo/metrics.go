package tempo

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"srelens/internal/source/remote"
	"srelens/internal/telemetry"
)

type metricsAnswer struct {
	progress
	Series []wireSeries
}

type wireSeries struct {
	Labels     attributes
	PromLabels string // sent before Tempo 2.9 only
	Value      any    // of an instant query; absent for zero, and a word for NaN
	Samples    []struct {
		TimestampMs int64 `json:",string"`
		Value       any
	}
}

func (s *Source) CountSpans(ctx context.Context, f telemetry.SpanFilter, g telemetry.Grouping) (telemetry.Result[[]telemetry.Series], error) {
	result, err := s.aggregate(ctx, f, "count_over_time()", g)
	result.Data = telemetry.MergeSeries(result.Data, func(a, b float64) float64 { return a + b })
	return result, err
}

func (s *Source) SpanQuantile(ctx context.Context, f telemetry.SpanFilter, q float64, g telemetry.Grouping) (telemetry.Result[[]telemetry.Series], error) {
	function := "quantile_over_time(duration, " + strconv.FormatFloat(q, 'f', -1, 64) + ")"
	if !(q >= 0 && q <= 1) {
		return telemetry.Result[[]telemetry.Series]{Meta: s.meta(function, g.Window)},
			telemetry.Errorf(telemetry.Invalid, "a quantile is from 0 to 1, not %g", q)
	}
	result, err := s.aggregate(ctx, f, function, g)
	groups := len(result.Data)
	result.Data = telemetry.MergeSeries(result.Data, func(a, b float64) float64 { return max(a, b) })
	if len(result.Data) < groups {
		result.Warnings = append(result.Warnings, "where a group goes by several names, the highest of their quantiles is shown")
	}
	return result, err
}

// aggregate returns one series for each of Tempo's groups. Aliases can give several the same labels.
func (s *Source) aggregate(ctx context.Context, f telemetry.SpanFilter, function string, g telemetry.Grouping) (telemetry.Result[[]telemetry.Series], error) {
	if g.Step > 0 {
		g.Window = g.Window.Align(g.Step)
	}
	query, schema, err := s.compile(ctx, f, g.Window)
	if err == nil {
		query += " | " + function + schema.by(g.By) + " with (exemplars=false)"
	}
	result := telemetry.Result[[]telemetry.Series]{Meta: s.meta(query, g.Window)}
	if err != nil || g.Window.Empty() {
		return result, err
	}
	var answer metricsAnswer
	err = s.client.Decode(ctx, metricsRequest(query, g), &answer)
	if telemetry.KindOf(err) == telemetry.Unsupported {
		return result, telemetry.Errorf(telemetry.Unsupported, "TraceQL metrics are not enabled (Tempo 2 needs the local-blocks processor): %w", err)
	}
	if err != nil {
		return result, err
	}
	if len(answer.Series) > telemetry.MaxSeries {
		return result, telemetry.Errorf(telemetry.TooLarge, "the answer has more than %d series; group by fewer fields", telemetry.MaxSeries)
	}
	answer.note(&result.Meta)
	for _, wire := range answer.Series {
		if points := wire.points(g); len(points) > 0 {
			result.Data = append(result.Data, telemetry.Series{Labels: schema.group(g.By, wire.Labels.labels()), Points: points})
		}
	}
	return result, nil
}

func (s schema) by(fields []string) string {
	var columns []string
	for _, field := range fields {
		for _, column := range s.columns(field) {
			if name := identifier(column); !slices.Contains(columns, name) {
				columns = append(columns, name)
			}
		}
	}
	if len(columns) == 0 {
		return ""
	}
	return " by (" + strings.Join(columns, ", ") + ")"
}

// group translates a series' labels back. Tempo writes "nil" for a missing attribute.
func (s schema) group(fields []string, wire telemetry.Labels) telemetry.Labels {
	group := telemetry.Labels{}
	for _, field := range fields {
		present := telemetry.Labels{}
		for _, column := range s.columns(field) {
			if value := cmp.Or(wire[column], wire[identifier(column)]); value != "nil" {
				present[column] = value
			}
		}
		if value := s.read(field, present); value != "" {
			group[field] = value
		}
	}
	return group
}

// metricsRequest allows for Tempo's ranges, which hold their end and not their
// start. An instant query can be moved by a nanosecond; steps cannot.
func metricsRequest(query string, g telemetry.Grouping) remote.Request {
	nanos := func(t time.Time) []string { return []string{strconv.FormatInt(t.UnixNano(), 10)} }
	if g.Step <= 0 {
		w := g.Window.Shift(-time.Nanosecond)
		return remote.Request{Path: "api/metrics/query", Query: url.Values{"q": {query}, "start": nanos(w.From), "end": nanos(w.To)}}
	}
	return remote.Request{Path: "api/metrics/query_range", Query: url.Values{
		"q": {query}, "start": nanos(g.Window.From), "end": nanos(g.Window.To), "step": {g.Step.String()},
	}}
}

// points drops the zeros that fill empty steps, and the steps that Tempo adds around the window.
func (w wireSeries) points(g telemetry.Grouping) []telemetry.Point {
	var points []telemetry.Point
	add := func(at time.Time, value any) {
		if v, ok := value.(float64); ok && v > 0 && at.After(g.Window.From) && !at.After(g.Window.To) {
			points = append(points, telemetry.Point{Time: at.UTC(), Value: v})
		}
	}
	add(g.Window.To, w.Value)
	for _, sample := range w.Samples {
		at := time.UnixMilli(sample.TimestampMs)
		if w.PromLabels != "" {
			at = at.Add(g.Step) // these versions stamp a step with its start
		}
		add(at, sample.Value)
	}
	return points
}
