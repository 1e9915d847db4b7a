// Package collect reads the telemetry for a diagnosis, from every datasource,
// within a budget of requests and a deadline. It is the only step that waits.
package collect

import (
	"cmp"
	"context"
	"slices"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

// Collector reads for one diagnosis. Its methods are called one at a time.
type Collector struct {
	session
	request  diagnose.Request
	budget   *telemetry.Budget
	metrics  []*metricReader
	logs     []telemetry.LogSource
	traces   []telemetry.TraceSource
	profiles []telemetry.ProfileSource
	cluster  *clusterReader // nil without one
	samplers []*sampler
	siblings map[string]bool
}

// The percentages of the request budget that the parts may use. Each trace costs
// a request, so they get the most; the rest is for finding the window and for
// looking closer.
const (
	metricsPercent = 20
	logsPercent    = 12
	tracesPercent  = 52
)

// New lists the metrics of the given range. Requests are paid from budget, which must be that of ctx.
func New(ctx context.Context, sources telemetry.Catalog, req diagnose.Request, budget *telemetry.Budget, w telemetry.Window) *Collector {
	c := &Collector{
		session: newSession(req.Scope), request: req, budget: budget, siblings: map[string]bool{},
		logs: sources.Logs(), traces: sources.Traces(), profiles: sources.Profiles(),
	}
	for _, signal := range []telemetry.Signal{telemetry.Metrics, telemetry.Logs, telemetry.Traces, telemetry.Profiles} {
		own := sources.Sources(signal)
		if own.Empty() {
			c.note(signal, "no datasource")
		}
		for _, source := range own {
			c.siblings[source.Info().UID] = len(own) > 1
		}
	}
	c.cluster = c.pickCluster(sources.Clusters())
	c.metrics = slices.DeleteFunc(mapEach(sources.Metrics(), func(source telemetry.MetricSource) *metricReader {
		return newMetricReader(ctx, c.on(source, len(sources.Metrics())), source, req, w)
	}), func(r *metricReader) bool { return r == nil })
	return c
}

// allowance is a part of the budget for each of so many datasources.
func (c *Collector) allowance(percent, datasources int) int {
	return c.request.MaxRequests * percent / 100 / max(1, datasources)
}

// SampleInterval is the time between samples of the most common metrics, or 0 without any.
func (c *Collector) SampleInterval() (longest time.Duration) {
	for _, r := range c.metrics {
		longest = max(longest, r.usualInterval)
	}
	return longest
}

// ExpectedSeries is about how many series Read will hold.
func (c *Collector) ExpectedSeries() (series int) {
	for _, r := range c.metrics {
		series += min(fullSeries, r.services*len(r.queries))
	}
	return series
}

// Read takes a first look at everything: all metrics, the logs, and counts of spans.
func (c *Collector) Read(ctx context.Context, f observed.Frame) *observed.Observations {
	o := &observed.Observations{Frame: f, Addresses: map[string]string{}, Siblings: c.siblings}
	metricRequests := c.allowance(metricsPercent, len(c.metrics))
	if len(c.traces) == 0 {
		metricRequests *= 3
	}
	together(
		func() {
			o.Metrics = slices.Concat(mapEach(c.metrics, func(r *metricReader) []*observed.Series { return r.readAll(ctx, f, metricRequests) })...)
			if len(c.metrics) > 0 {
				o.SeriesCount = c.metrics[0].asExtra().seriesCount(ctx, f, o.Metrics)
			}
		},
		func() {
			for _, r := range c.metrics {
				r.addresses(ctx, f[observed.During], o.Addresses)
			}
			o.Marks = c.marks(ctx, c.around(f[observed.During]))
		},
		func() {
			o.Logs = mapEach(c.logs, func(source telemetry.LogSource) *observed.Logs {
				return logReader{c.on(source, len(c.logs)), source}.read(ctx, c.frames(f), c.allowance(logsPercent, len(c.logs)))
			})
		},
		func() {
			o.Traces = mapEach(c.traces, func(source telemetry.TraceSource) *observed.Traces {
				return traceReader{c.on(source, len(c.traces)), source}.read(ctx, c.frames(f))
			})
		},
		func() { o.Announced = c.announced(ctx, c.around(f[observed.During])) },
		func() { o.Cluster = c.readCluster(ctx, f[observed.During]) },
	)
	if o.Cluster == nil || !o.Cluster.Current && len(o.Cluster.Problems) == 0 {
		o.Cluster = cmp.Or(c.shippedEvents(ctx, o), o.Cluster)
	}
	return o
}

// frames lists those in which lines and spans are counted, each only if the one
// before has too little in its baseline. A baseline that was moved back may lie
// before a signal begins, and the time just before the window must then do.
func (c *Collector) frames(f observed.Frame) []observed.Frame {
	w := f[observed.During]
	// If the window ends now, extend it to a whole step, so that the newest lines are counted.
	if c.request.Now.Sub(w.To).Abs() < countStep(f) && w.To.After(f[observed.Before].To) {
		f[observed.During].To = w.Align(countStep(f)).To
	}
	if !c.request.Baseline.IsZero() || !f[observed.Before].To.Before(w.From) {
		return []observed.Frame{f}
	}
	return []observed.Frame{f, {w.Before(min(time.Hour, w.From.Sub(f[observed.Before].From))), f[observed.During]}}
}

// lacksBaseline reports a signal that has data in the window, but hardly any in the baseline.
func lacksBaseline(g observed.Grid) bool {
	return len(g.Steps[observed.During]) > 0 && time.Duration(len(g.Steps[observed.Before]))*g.Step < 2*time.Minute
}

// around is the time in which a change may have caused, or ended, trouble in w.
func (c *Collector) around(w telemetry.Window) telemetry.Window {
	end := w.To.Add(15 * time.Minute)
	if now := c.request.Now; !now.IsZero() && end.After(now) {
		end = now
	}
	return w.Union(telemetry.Window{From: w.From.Add(-time.Hour), To: end})
}

// ReadChanges reads just what tells of changes in w.
func (c *Collector) ReadChanges(ctx context.Context, w telemetry.Window) *observed.Observations {
	// A change shows against what came just before it.
	f := observed.Frame{w.Before(max(5*time.Minute, w.Duration()/50)), w}
	o := &observed.Observations{Frame: f, Marks: c.marks(ctx, f.Whole()), Announced: c.announced(ctx, w)}
	for _, r := range c.metrics {
		o.Metrics = append(o.Metrics, r.asExtra().readOrScreen(ctx, r.where(func(q observed.Query) bool { return q.Meaning.Role == metric.Up }), timelineOf(f), f, w, 4)...)
	}
	return o
}

// marks reads the metrics that tell of releases, restarts, scaling and settings.
func (c *Collector) marks(ctx context.Context, w telemetry.Window) []observed.Mark {
	return slices.Concat(mapEach(c.metrics, func(r *metricReader) []observed.Mark { return r.marks(ctx, w) })...)
}

// Skipped records trouble that was seen in a search, but not examined.
func (c *Collector) Skipped(signal telemetry.Signal, text string) { c.miss(signal, "%s", text) }

// Announcements stands for the signal in notes about recorded changes.
const Announcements telemetry.Signal = "changes"

// announced reads the changes that people and alerts have recorded.
func (c *Collector) announced(ctx context.Context, w telemetry.Window) []telemetry.Change {
	if c.request.Changes == nil {
		return nil
	}
	changes, err := c.request.Changes(ctx, w)
	if err != nil {
		c.note(Announcements, "%v", err)
	}
	return changes
}
