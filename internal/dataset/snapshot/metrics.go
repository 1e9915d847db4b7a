package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"srelens/internal/analysis/promexpr"
	"srelens/internal/dataset/recording/prom"
	"srelens/internal/telemetry"
)

const (
	maxSamples       = 10_000_000
	maxMetricSamples = 1_000_000 // so that one metric cannot take all the room
	seriesPerBatch   = 100
)

// metrics saves raw samples. A metric is saved whole or not at all, so that
// sums over what is saved stay exact.
func (c *copier) metrics(ctx context.Context, source telemetry.MetricSource) error {
	conventions, err := source.Conventions(ctx)
	if err != nil {
		return err
	}
	listed, err := source.ListMetrics(ctx, c.selector(), c.Window)
	if err != nil {
		return err
	}
	c.keepWarnings(listed.Meta)
	if c.Metrics != nil {
		c.sampled("only the metrics that match %s were saved", c.Metrics)
		listed.Data = slices.DeleteFunc(slices.Clone(listed.Data), func(m telemetry.Metric) bool { return !c.Metrics.MatchString(m.Name) })
	}
	outside, err := c.otherTargets(ctx, source, conventions)
	if err != nil {
		return err
	}
	var large []string
	defer func() {
		if len(large) > 0 {
			c.partial("metrics that are too large were left out (%d): %.300s", len(large), strings.Join(large, ", "))
		}
	}()
	return fetch(c, listed.Data, func(m telemetry.Metric) (telemetry.Result[[]telemetry.Series], error) {
		return c.rawSamples(ctx, source, promexpr.Selectors(conventions, m.Name, c.selector()))
	}, func(m telemetry.Metric, all []telemetry.Series) error {
		all = slices.DeleteFunc(all, outside)
		samples := 0
		for _, s := range all {
			samples += len(s.Points)
			for _, h := range s.Histograms {
				samples += len(h.Buckets)
			}
		}
		switch {
		case all == nil || samples > maxMetricSamples:
			large = append(large, m.Name)
		case c.Count+samples > maxSamples:
			return telemetry.Errorf(telemetry.TooLarge, "%s would pass the limit of %d samples; choose metrics by name, or a shorter window", m.Name, maxSamples)
		default:
			c.Count += samples
			return c.saveMetric(m, all, conventions)
		}
		return nil
	})
}

// otherTargets returns a test for the series that target_info puts outside the
// scope. A query for raw samples cannot leave them out itself.
func (c *copier) otherTargets(ctx context.Context, source telemetry.MetricSource, conv telemetry.Conventions) (func(telemetry.Series) bool, error) {
	type target struct{ key, job, instance string }
	others := map[target]bool{}
	for key := range c.Scope {
		expr := promexpr.OtherTargets(conv, c.Scope, key, c.Window.Duration())
		if expr == "" {
			continue
		}
		found, err := source.QueryMetrics(ctx, expr, c.Window, 0)
		if err != nil {
			return nil, err
		}
		c.keepWarnings(found.Meta)
		for _, s := range found.Data {
			others[target{key, s.Labels["job"], s.Labels["instance"]}] = true
		}
	}
	return func(s telemetry.Series) bool {
		return slices.ContainsFunc(telemetry.ScopeKeys, func(key string) bool {
			return others[target{key, s.Labels["job"], s.Labels["instance"]}] && promexpr.Value(conv, key, s.Labels) == ""
		})
	}, nil
}

// rawSamples returns nil data, as opposed to empty, if the datasource refuses the metric as too large.
func (c *copier) rawSamples(ctx context.Context, source telemetry.MetricSource, selectors []string) (telemetry.Result[[]telemetry.Series], error) {
	all := telemetry.Result[[]telemetry.Series]{Data: []telemetry.Series{}}
	for _, selector := range selectors {
		r, err := source.QueryMetrics(ctx, fmt.Sprintf("%s[%s]", selector, model.Duration(c.Window.Duration())), c.Window, 0)
		if kind := telemetry.KindOf(err); kind == telemetry.TooLarge || kind == telemetry.Timeout {
			return telemetry.Result[[]telemetry.Series]{}, nil
		}
		if err != nil {
			return all, err
		}
		all.Data, all.Warnings = append(all.Data, r.Data...), append(all.Warnings, r.Warnings...)
		if r.Precision == telemetry.Partial {
			all.Precision = r.Precision
		}
	}
	return all, nil
}

func (c *copier) saveMetric(m telemetry.Metric, all []telemetry.Series, conventions telemetry.Conventions) error {
	for some := range slices.Chunk(all, seriesPerBatch) {
		batch := pmetric.NewMetrics()
		for _, s := range some {
			resource := batch.ResourceMetrics().AppendEmpty() // so that labels are written once, not for each point
			labels := resource.Resource().Attributes()
			putAll(labels, s.Labels)
			labels.Remove(telemetry.FieldMetric)
			putAll(labels, standardLabels(s.Labels, conventions))

			metric := resource.ScopeMetrics().AppendEmpty().Metrics().AppendEmpty()
			metric.SetName(m.Name)
			metric.SetUnit(m.Unit)
			metric.SetDescription(m.Help)
			if len(s.Histograms) > 0 {
				metric.Metadata().PutStr(prom.TypeKey, string(telemetry.Histogram))
				putHistograms(metric, s.Histograms)
				continue
			}
			metric.Metadata().PutStr(prom.TypeKey, cmp.Or(string(m.Type), "unknown"))
			points := metric.SetEmptyGauge().DataPoints()
			for _, p := range s.Points {
				point := points.AppendEmpty()
				point.SetTimestamp(pcommon.NewTimestampFromTime(p.Time))
				point.SetDoubleValue(p.Value)
			}
		}
		if err := c.sink.Metrics(batch); err != nil {
			return err
		}
	}
	return nil
}

// standardLabels gives the label that a series needs for its service to be known
// without the stack's conventions, which do not travel with a folder.
func standardLabels(labels telemetry.Labels, conventions telemetry.Conventions) telemetry.Labels {
	service, _ := conventions.Service(labels)
	if assumed, _ := standard.Service(labels); assumed == service {
		return nil
	}
	return telemetry.Labels{serviceLabel: service}
}

var standard = func() (c telemetry.Conventions) {
	for _, candidate := range telemetry.ServiceCandidates {
		c.ServiceLabels = append(c.ServiceLabels, prom.LabelName(candidate))
	}
	return c
}()
