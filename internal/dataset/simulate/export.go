package simulate

import (
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"srelens/internal/dataset/recording"
	"srelens/internal/telemetry"
)

// gap is telemetry that never arrives.
type gap struct {
	period
	signals []telemetry.Signal
	zone    *zone // nil for every zone
	scrapes bool  // the cluster's metrics are lost too
}

func (g gap) hides(signal telemetry.Signal, p *pod, t float64) bool {
	return g.contains(t) && slices.Contains(g.signals, signal) && (g.zone == nil || g.zone == p.node.zone)
}

// exporter turns what happens in a world into batches of telemetry.
type exporter struct {
	dice
	world *world
	start time.Time
	sink  recording.Sink
	batch
}

// batch is the telemetry since the last flush, with one resource for each source.
type batch struct {
	metrics    pmetric.Metrics
	logs       plog.Logs
	traces     ptrace.Traces
	metricSets map[string]*metricSet
	lines      map[*pod]plog.LogRecordSlice
	spans      map[*pod]ptrace.SpanSlice
}

func newBatch() batch {
	return batch{
		metrics: pmetric.NewMetrics(), logs: plog.NewLogs(), traces: ptrace.NewTraces(),
		metricSets: map[string]*metricSet{}, lines: map[*pod]plog.LogRecordSlice{}, spans: map[*pod]ptrace.SpanSlice{},
	}
}

func newExporter(w *world, start time.Time, sink recording.Sink) *exporter {
	return &exporter{dice: newDice(w.seed, exportStream), world: w, start: start, sink: sink, batch: newBatch()}
}

// advance does what is due now that the world has run for so many seconds.
func (e *exporter) advance(seconds int) error {
	t := float64(seconds)
	if seconds%metricInterval == 0 {
		for p := range e.world.pods() {
			e.podMetrics(p, t)
		}
	}
	if seconds%scrapeInterval == 0 {
		e.scrapeCluster(t)
	}
	if seconds%batchInterval != 0 {
		return nil
	}
	if err := e.flush(); err != nil {
		return err
	}
	return e.profiles(t)
}

func (e *exporter) flush() error {
	b := e.batch
	e.batch = newBatch()
	if len(b.metricSets) > 0 {
		if err := e.sink.Metrics(b.metrics); err != nil {
			return err
		}
	}
	if len(b.lines) > 0 {
		if err := e.sink.Logs(b.logs); err != nil {
			return err
		}
	}
	if len(b.spans) > 0 {
		return e.sink.Traces(b.traces)
	}
	return nil
}

func (e *exporter) timestamp(t float64) pcommon.Timestamp {
	return pcommon.Timestamp(e.start.UnixNano() + int64(duration(t)))
}

// attributes are names and values in turn.
type attributes []string

func (a attributes) putInto(m pcommon.Map) {
	m.EnsureCapacity(len(a) / 2)
	for pair := range slices.Chunk(a, 2) {
		m.PutStr(pair[0], pair[1])
	}
}

func (p *pod) resource() attributes {
	return attributes{
		"service.name", p.service.name,
		"service.version", p.release.version(),
		"service.instance.id", p.name,
		"deployment.environment.name", p.service.env.name,
		"k8s.namespace.name", p.service.env.namespace,
		"k8s.pod.name", p.name,
		"k8s.node.name", p.node.name,
		"cloud.availability_zone", p.node.zone.name,
	}
}
