package simulate

import (
	"math"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

const (
	// exponentialScale gives four buckets to each doubling.
	exponentialScale = 2
	// zeroThreshold is the duration below which exponential histograms count a zero.
	zeroThreshold = 1e-6
)

// series identifies one of a pod's histograms.
type series struct {
	instrument *instrument
	op         *operation
	peer       *service // set on the client's side
	status     *status
}

type histogram struct {
	series
	count   uint64
	sum     float64
	buckets []uint64
	// The exponential form also has the index of the first bucket, and a count of zeros.
	offset int
	zeros  uint64
}

// observe counts a duration in seconds.
func (p *pod) observe(s series, seconds float64) {
	i := slices.IndexFunc(p.histograms, func(h *histogram) bool { return h.series == s })
	if i < 0 {
		i, p.histograms = len(p.histograms), append(p.histograms, &histogram{series: s})
	}
	h, value := p.histograms[i], seconds
	if s.instrument.unit == "ms" {
		value /= millisecond
	}
	h.count++
	h.sum += value
	if p.service.exponential {
		h.addExponential(value)
	} else {
		h.addExplicit(value)
	}
}

func (h *histogram) addExplicit(value float64) {
	if h.buckets == nil {
		h.buckets = make([]uint64, len(h.instrument.bounds)+1)
	}
	i, _ := slices.BinarySearch(h.instrument.bounds, value)
	h.buckets[i]++
}

func (h *histogram) addExponential(value float64) {
	if value <= zeroThreshold {
		h.zeros++
		return
	}
	index := int(math.Ceil(math.Log2(value)*(1<<exponentialScale))) - 1
	if h.buckets == nil {
		h.offset = index
	}
	if missing := h.offset - index; missing > 0 {
		h.buckets, h.offset = append(make([]uint64, missing), h.buckets...), index
	}
	for index-h.offset >= len(h.buckets) {
		h.buckets = append(h.buckets, 0)
	}
	h.buckets[index-h.offset]++
}

// histogramPoint is what the two forms of histogram have in common.
type histogramPoint interface {
	SetStartTimestamp(pcommon.Timestamp)
	SetTimestamp(pcommon.Timestamp)
	Attributes() pcommon.Map
	SetCount(uint64)
	SetSum(float64)
}

func (s *metricSet) summarize(point histogramPoint, h *histogram) {
	point.SetStartTimestamp(s.since)
	point.SetTimestamp(s.now)
	h.describe(point.Attributes())
	point.SetCount(h.count)
	point.SetSum(h.sum)
}

func (s *metricSet) explicit(h *histogram) {
	m, isNew := s.metric(h.instrument)
	if isNew {
		m.SetEmptyHistogram().SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
	}
	point := m.Histogram().DataPoints().AppendEmpty()
	s.summarize(point, h)
	point.ExplicitBounds().FromRaw(h.instrument.bounds)
	point.BucketCounts().FromRaw(h.buckets)
}

func (s *metricSet) exponential(h *histogram) {
	m, isNew := s.metric(h.instrument)
	if isNew {
		m.SetEmptyExponentialHistogram().SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
	}
	point := m.ExponentialHistogram().DataPoints().AppendEmpty()
	s.summarize(point, h)
	point.SetScale(exponentialScale)
	point.SetZeroThreshold(zeroThreshold)
	point.SetZeroCount(h.zeros)
	point.Positive().SetOffset(int32(h.offset))
	point.Positive().BucketCounts().FromRaw(h.buckets)
}
