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

// metricReader asks one datasource for a series per owner and metric.
type metricReader struct {
	session
	source      telemetry.MetricSource
	conventions telemetry.Conventions
	listing     metric.Listing
	// labels are the label names that the datasource has, or nil if it would not say.
	labels map[string]bool
	// queries are all that there is to read, the most telling first.
	queries []observed.Query
	// asked holds the families of the service that was asked about.
	asked    map[string]bool
	service  string
	services int
	now      time.Time
	// intervals is the time between samples, by the first word of a metric's name.
	intervals     map[string]time.Duration
	usualInterval time.Duration
}

// newMetricReader lists the metrics and learns how often they are sampled. It
// returns nil when there is nothing to read.
func newMetricReader(ctx context.Context, s session, source telemetry.MetricSource, req diagnose.Request, w telemetry.Window) *metricReader {
	conventions, err := source.Conventions(ctx)
	if err != nil {
		s.failed(telemetry.Metrics, err)
		return nil
	}
	r := &metricReader{session: s, source: source, conventions: conventions, service: req.Service, now: req.Now, asked: map[string]bool{}}
	var listed []telemetry.Metric
	var ok bool
	extra := r.asExtra() // copied before the reads below write to r
	together(
		func() { listed, ok = r.list(ctx, s.selector, w) },
		func() { r.listLabels(ctx, w) },
		func() { r.countServices(ctx, w) },
		func() {
			if req.Service != "" {
				own, _ := extra.list(ctx, s.selector.Only(req.Service), w)
				for _, f := range metric.Families(own) {
					r.asked[f.Name] = true
				}
			}
		},
	)
	if len(listed) == 0 {
		if ok {
			s.note(telemetry.Metrics, "no data in this window")
		}
		return nil
	}
	r.listing = metric.NewListing(listed)
	for _, f := range metric.Families(listed) {
		for _, q := range r.queriesOf(f, req.Metrics.Lookup(f.Name)) {
			r.queries = append(r.queries, q)
			ofRequests := q.Meaning.Role == metric.Traffic || q.Meaning.Role == metric.Latency
			if ofRequests && q.Form != metric.Gauge && !q.Meaning.Outbound && q.Meaning.Technology == "" && r.labels != nil && len(r.existing(metric.OperationLabels)) > 0 {
				q.ByRoute = true
				r.queries = append(r.queries, q)
			}
		}
	}
	slices.SortStableFunc(r.queries, func(a, b observed.Query) int { return cmp.Compare(r.priority(a), r.priority(b)) })
	r.probeIntervals(ctx, w)
	return r
}

// asExtra is a reader whose failures hide no trouble.
func (r *metricReader) asExtra() *metricReader {
	return &metricReader{
		session: r.forExtras(), source: r.source, conventions: r.conventions, listing: r.listing, queries: r.queries,
		labels: r.labels, services: r.services, now: r.now, intervals: r.intervals, usualInterval: r.usualInterval,
	}
}

func (r *metricReader) list(ctx context.Context, sel telemetry.Selector, w telemetry.Window) ([]telemetry.Metric, bool) {
	result, ok := ask(ctx, r.session, telemetry.Metrics, func() (telemetry.Result[[]telemetry.Metric], error) {
		return r.source.ListMetrics(ctx, sel, w)
	})
	return result.Data, ok
}

type nameList = telemetry.Result[[]string]

// listLabels learns which labels exist, which only keeps the queries short.
func (r *metricReader) listLabels(ctx context.Context, w telemetry.Window) {
	fields, err := try(ctx, r.forExtras(), telemetry.Metrics, func() (nameList, error) { return r.source.Fields(ctx, r.selector, w) })
	if err == nil && fields.Precision != telemetry.Partial && len(fields.Data) > 0 {
		r.labels = map[string]bool{}
		for _, name := range fields.Data {
			r.labels[name] = true
		}
	}
}

// countServices learns how many services there are, which only keeps the answers small.
func (r *metricReader) countServices(ctx context.Context, w telemetry.Window) {
	services, _ := try(ctx, r.forExtras(), telemetry.Metrics, func() (nameList, error) {
		return r.source.Values(ctx, telemetry.FieldService, r.selector, w)
	})
	r.services = max(1, len(services.Data))
}

// queriesOf lists the readings that a family takes.
func (r *metricReader) queriesOf(f metric.Family, m metric.Meaning) []observed.Query {
	if m.Counter && f.Form == metric.Gauge {
		f.Form = metric.Counter
	}
	// A counter of seconds spent grows with the traffic as much as with the latency.
	if f.Form == metric.Counter && (m.Role == metric.Latency || m.Role == metric.Up && !m.Counter) {
		m.Role = metric.Unknown
	}
	query := func(reading observed.Reading) observed.Query {
		return observed.Query{Family: f, Meaning: m, Reading: reading}
	}
	switch {
	case m.Role == metric.Ignore:
		return nil
	case f.Distribution() && m.Role == metric.Latency:
		return []observed.Query{query(observed.Mean), query(observed.Count)}
	case f.Distribution() && m.Role == metric.Traffic:
		return []observed.Query{query(observed.Count)}
	case f.Distribution():
		return []observed.Query{query(observed.Mean)}
	case r.limitOf(m) != "":
		return []observed.Query{query(observed.Value), query(observed.OfLimit)}
	default:
		return []observed.Query{query(observed.Value)}
	}
}

// limitOf names the listed metric that holds a limit, if any.
func (r *metricReader) limitOf(m metric.Meaning) string {
	if m.Limit != nil {
		if i := slices.IndexFunc(m.Limit.Metrics, r.listing.Has); i >= 0 {
			return m.Limit.Metrics[i]
		}
	}
	return ""
}

// The order in which metrics are read, so that a budget or a deadline cuts the least telling.
const (
	health = iota
	golden
	ofAskedService
	resource
	unknown
	detail
)

func (r *metricReader) priority(q observed.Query) int {
	switch role := q.Meaning.Role; {
	case q.ByRoute:
		return resource
	case role == metric.Up || role == metric.Restarts:
		return health
	case role == metric.Errors || role == metric.Latency || role == metric.Traffic:
		return golden
	case role == metric.Detail:
		return detail
	case r.asked[q.Name]:
		return ofAskedService
	case role == metric.Unknown:
		return unknown
	default:
		return resource
	}
}

// where lists the queries that keep accepts. Marks are left out.
func (r *metricReader) where(keep func(observed.Query) bool) []observed.Query {
	return slices.DeleteFunc(slices.Clone(r.queries), func(q observed.Query) bool { return q.Meaning.Role.Marks() || !keep(q) })
}
