// Package prom turns OTLP metrics into Prometheus series, named as
// Prometheus's own OTLP endpoint names them. Every resource attribute becomes a
// label, and deltas are added up, because PromQL expects running totals.
package prom

import (
	"fmt"
	"math"
	"strconv"

	"github.com/prometheus/otlptranslator"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"srelens/internal/telemetry"
)

// TypeKey is the metadata key with which the OpenTelemetry Collector marks a
// metric that came from Prometheus. Such a metric keeps its name.
const TypeKey = "prometheus.type"

// maxLabelBytes is far above real use, and below what the labels package can hold.
const maxLabelBytes = 1 << 20

// Converter collects OTLP metrics, in any order, into series.
type Converter struct {
	names    map[otlptranslator.Metric]string
	families map[string]*family // by name, resource and attributes
	series   map[string]*Series // by labels
	key      []byte
}

// family is the series that one OTLP stream feeds: one for a number, several
// for a histogram.
type family struct {
	labels  labels.Labels
	metric  telemetry.Metric
	members map[member]*Series
}

// member picks a series of a family, such as {"_bucket", "le", 0.5}.
type member struct {
	suffix, label string
	bound         float64
}

// NewConverter returns an empty Converter.
func NewConverter() *Converter {
	return &Converter{names: map[otlptranslator.Metric]string{}, families: map[string]*family{}, series: map[string]*Series{}}
}

// Add takes in one batch.
func (c *Converter) Add(batch pmetric.Metrics) error {
	for _, rm := range batch.ResourceMetrics().All() {
		resource := rm.Resource().Attributes()
		resourceKey := appendKey(nil, resource)
		for _, sm := range rm.ScopeMetrics().All() {
			for _, m := range sm.Metrics().All() {
				if err := c.addMetric(stream{c: c, resource: resource, resourceKey: resourceKey}, m); err != nil {
					return fmt.Errorf("metric %.100q: %w", m.Name(), err)
				}
			}
		}
	}
	return nil
}

// appendKey appends bytes that identify a list of attributes.
func appendKey(key []byte, attributes pcommon.Map) []byte {
	for name, v := range attributes.All() {
		key = append(append(key, name...), 0xff) // 0xff is never part of UTF-8
		key = append(append(key, v.AsString()...), 0xff)
	}
	return append(key, 0xfe)
}

// LabelName spells an attribute's name as Prometheus and Loki do: k8s.pod.name
// is k8s_pod_name. It is empty for a name that has no such spelling.
func LabelName(attribute string) string {
	namer := otlptranslator.LabelNamer{PreserveMultipleUnderscores: true}
	name, _ := namer.Build(attribute)
	return name
}

// stream is the context of a metric's points.
type stream struct {
	c           *Converter
	resource    pcommon.Map
	resourceKey []byte
	metric      telemetry.Metric
	delta       bool
}

func (c *Converter) addMetric(s stream, m pmetric.Metric) (err error) {
	if s.metric, err = c.describe(m); err != nil {
		return err
	}
	const delta = pmetric.AggregationTemporalityDelta
	switch m.Type() {
	case pmetric.MetricTypeGauge:
		return addPoints(s, m.Gauge().DataPoints().All(), addNumber)
	case pmetric.MetricTypeSum:
		s.delta = m.Sum().AggregationTemporality() == delta
		return addPoints(s, m.Sum().DataPoints().All(), addNumber)
	case pmetric.MetricTypeHistogram:
		s.delta = m.Histogram().AggregationTemporality() == delta
		return addPoints(s, m.Histogram().DataPoints().All(), addHistogram)
	case pmetric.MetricTypeExponentialHistogram:
		s.delta = m.ExponentialHistogram().AggregationTemporality() == delta
		return addPoints(s, m.ExponentialHistogram().DataPoints().All(), addExponential)
	case pmetric.MetricTypeSummary:
		return addPoints(s, m.Summary().DataPoints().All(), addSummary)
	default:
		return nil
	}
}

func (c *Converter) describe(m pmetric.Metric) (telemetry.Metric, error) {
	metric := telemetry.Metric{Unit: m.Unit(), Help: m.Description()}
	otlp := otlptranslator.Metric{Name: m.Name(), Unit: m.Unit()}
	metric.Type, otlp.Type = typeOf(m)
	if len(m.Name())+len(m.Unit()) > maxLabelBytes {
		return metric, errLabelSize
	}
	if original, ok := m.Metadata().Get(TypeKey); ok && m.Name() != "" {
		metric.Name = m.Name()
		switch metric.Type = telemetry.MetricType(original.Str()); metric.Type {
		case telemetry.Counter, telemetry.Gauge, telemetry.Histogram, telemetry.Summary:
		default:
			metric.Type = ""
		}
		return metric, nil
	}
	var err error
	metric.Name = c.names[otlp]
	if metric.Name == "" {
		namer := otlptranslator.MetricNamer{WithMetricSuffixes: true}
		metric.Name, err = namer.Build(otlp)
		c.names[otlp] = metric.Name
	}
	return metric, err
}

var errLabelSize = fmt.Errorf("a name or label is longer than %d bytes", maxLabelBytes)

func typeOf(m pmetric.Metric) (telemetry.MetricType, otlptranslator.MetricType) {
	switch m.Type() {
	case pmetric.MetricTypeSum:
		if m.Sum().IsMonotonic() {
			return telemetry.Counter, otlptranslator.MetricTypeMonotonicCounter
		}
		return telemetry.Gauge, otlptranslator.MetricTypeNonMonotonicCounter
	case pmetric.MetricTypeHistogram, pmetric.MetricTypeExponentialHistogram:
		return telemetry.Histogram, otlptranslator.MetricTypeHistogram
	case pmetric.MetricTypeSummary:
		return telemetry.Summary, otlptranslator.MetricTypeSummary
	default:
		return telemetry.Gauge, otlptranslator.MetricTypeGauge
	}
}

// family finds the family of a point. Labels are built only the first time.
func (s stream) family(attributes pcommon.Map) (*family, error) {
	c := s.c
	c.key = append(append(c.key[:0], s.metric.Name...), 0xff)
	c.key = appendKey(append(c.key, s.resourceKey...), attributes)
	if f, ok := c.families[string(c.key)]; ok {
		return f, nil
	}
	if len(c.key) > maxLabelBytes {
		return nil, errLabelSize
	}
	b := labels.NewBuilder(labels.EmptyLabels())
	for _, set := range []pcommon.Map{s.resource, attributes} {
		for attribute, v := range set.All() {
			if name := LabelName(attribute); name != "" {
				b.Set(name, v.AsString())
			}
		}
	}
	f := &family{labels: b.Labels(), metric: s.metric, members: map[member]*Series{}}
	c.families[string(c.key)] = f
	return f, nil
}

// member finds one series of a family. Families can share a series, when their
// attributes differ only in order or spelling.
func (c *Converter) member(f *family, m member) *Series {
	if series, ok := f.members[m]; ok {
		return series
	}
	metric := f.metric
	metric.Name += m.suffix
	b := labels.NewBuilder(f.labels).Set(telemetry.FieldMetric, metric.Name)
	if m.label != "" {
		b.Set(m.label, strconv.FormatFloat(m.bound, 'f', -1, 64))
	}
	set := b.Labels()
	key := string(set.Bytes(nil))
	if c.series[key] == nil {
		c.series[key] = &Series{Labels: set, Metric: metric}
	}
	f.members[m] = c.series[key]
	return c.series[key]
}

// Stale is the value that ends a series in Prometheus.
var Stale = math.Float64frombits(value.StaleNaN)
