package simulate

import (
	"math"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"srelens/internal/telemetry"
)

const poolNameKey = "db.client.connection.pool.name"

// instrument is a metric's name and form.
type instrument struct {
	name, unit string
	form       form
	bounds     []float64 // of an explicit histogram
}

// form is how a metric that is not a histogram is exported.
type form int

const (
	gauge form = iota
	counter
	upDownCounter
)

var (
	secondBounds      = []float64{0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10}
	millisecondBounds = []float64{5, 10, 25, 50, 75, 100, 250, 500, 750, 1000, 2500, 5000, 7500, 10000}
	databaseBounds    = []float64{0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1, 5, 10}

	rpcClientDuration = &instrument{name: "rpc.client.duration", unit: "ms", bounds: millisecondBounds}

	serverDuration = [...]*instrument{
		overHTTP: {name: "http.server.request.duration", unit: "s", bounds: secondBounds},
		overGRPC: {name: "rpc.server.duration", unit: "ms", bounds: millisecondBounds},
	}
	clientDuration = [...]*instrument{
		overHTTP: {name: "http.client.request.duration", unit: "s", bounds: secondBounds},
		overGRPC: rpcClientDuration,
		overSQL:  {name: "db.client.operation.duration", unit: "s", bounds: databaseBounds},
		overS3:   rpcClientDuration,
	}

	connectionWait     = &instrument{name: "db.client.connection.wait_time", unit: "s", bounds: databaseBounds}
	connectionCount    = &instrument{name: "db.client.connection.count", unit: "{connection}", form: upDownCounter}
	connectionMax      = &instrument{name: "db.client.connection.max", unit: "{connection}", form: upDownCounter}
	connectionPending  = &instrument{name: "db.client.connection.pending_requests", unit: "{request}", form: upDownCounter}
	connectionTimeouts = &instrument{name: "db.client.connection.timeouts", unit: "{timeout}", form: counter}

	processCPU    = &instrument{name: "process.cpu.time", unit: "s", form: counter}
	processMemory = &instrument{name: "process.memory.usage", unit: "By", form: upDownCounter}
)

// metricSet collects the metrics of one resource in one batch.
type metricSet struct {
	metrics    pmetric.MetricSlice
	known      map[*instrument]pmetric.Metric
	since, now pcommon.Timestamp // of the points being added
}

// metricSet returns the set of the named resource, ready for points that cover p.
func (e *exporter) metricSet(name string, resource attributes, p period) *metricSet {
	s, ok := e.metricSets[name]
	if !ok {
		r := e.metrics.ResourceMetrics().AppendEmpty()
		resource.putInto(r.Resource().Attributes())
		s = &metricSet{metrics: r.ScopeMetrics().AppendEmpty().Metrics(), known: map[*instrument]pmetric.Metric{}}
		e.metricSets[name] = s
	}
	s.since, s.now = e.timestamp(p.from), e.timestamp(p.to)
	return s
}

func (s *metricSet) metric(in *instrument) (m pmetric.Metric, isNew bool) {
	m, ok := s.known[in]
	if !ok {
		m = s.metrics.AppendEmpty()
		m.SetName(in.name)
		m.SetUnit(in.unit)
		s.known[in] = m
	}
	return m, !ok
}

func (s *metricSet) number(in *instrument, value float64, attrs ...string) {
	m, isNew := s.metric(in)
	var point pmetric.NumberDataPoint
	if in.form == gauge {
		if isNew {
			m.SetEmptyGauge()
		}
		point = m.Gauge().DataPoints().AppendEmpty()
	} else {
		if isNew {
			m.SetEmptySum().SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
			m.Sum().SetIsMonotonic(in.form == counter)
		}
		point = m.Sum().DataPoints().AppendEmpty()
		point.SetStartTimestamp(s.since)
	}
	point.SetTimestamp(s.now)
	point.SetDoubleValue(value)
	attributes(attrs).putInto(point.Attributes())
}

// podMetrics exports what a pod's own SDK reports at t.
func (e *exporter) podMetrics(p *pod, t float64) {
	if t > p.started && !e.world.gap.hides(telemetry.Metrics, p, t) {
		e.metricSet(p.name, p.resource(), period{p.started, t}).process(p, t)
	}
	for _, pool := range p.pools {
		pool.pending = 0
	}
}

func (s *metricSet) process(p *pod, t float64) {
	s.number(processCPU, p.cpu)
	s.number(processMemory, math.Round(p.memory()))
	for _, h := range p.histograms {
		if p.service.exponential {
			s.exponential(h)
		} else {
			s.explicit(h)
		}
	}
	for _, pool := range p.pools {
		size, used := float64(len(pool.freeAt)), pool.used(t)
		s.number(connectionCount, used, poolNameKey, pool.name, "db.client.connection.state", "used")
		s.number(connectionCount, size-used, poolNameKey, pool.name, "db.client.connection.state", "idle")
		s.number(connectionMax, size, poolNameKey, pool.name)
		s.number(connectionPending, pool.pending, poolNameKey, pool.name)
		s.number(connectionTimeouts, pool.timeouts, poolNameKey, pool.name)
	}
}
