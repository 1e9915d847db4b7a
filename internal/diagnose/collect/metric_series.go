package collect

import (
	"cmp"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/promexpr"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// clusterExporters publish metrics about other workloads under their own name.
var clusterExporters = regexp.MustCompile(`kube-state-metrics|kubelet|cadvisor|kubernetes`)

func (r *metricReader) ownerOf(q observed.Query, labels telemetry.Labels) diagnose.Entity {
	value := func(field string) string { return promexpr.Value(r.conventions, field, labels) }
	owner := diagnose.Entity{Kind: diagnose.KindService, Name: value(telemetry.FieldService), Cluster: value(telemetry.Cluster), Namespace: value(telemetry.Namespace)}
	workload := cmp.Or(labels.First(controllerLabels...), labels[workloadLabel], labels.First("k8s.container.name"))
	switch caller := labels.First(q.Meaning.Caller...); {
	case q.Meaning.Owner == metric.Host:
		address := labels["instance"]
		if host, _, _ := net.SplitHostPort(address); observed.IsLoopback(host) {
			address = ""
		}
		return diagnose.Entity{Kind: diagnose.KindNode, Name: cmp.Or(labels.First(metric.NodeLabels...), address, owner.Name, "host"), Cluster: owner.Cluster}
	case caller != "":
		owner.Name = r.conventions.Aliases.Canonical(caller)
	case q.Meaning.Owner == metric.Workload && (owner.Name == "" || clusterExporters.MatchString(owner.Name) || workload != "" && labels["job"] == owner.Name):
		owner.Name = r.conventions.Aliases.Canonical(workload)
	case owner.Name == "":
		owner.Name = diagnose.Service("").Name
	}
	return owner
}

func (r *metricReader) subjectOf(q observed.Query, labels telemetry.Labels) observed.Subject {
	// Istio writes "unknown" for a workload that it did not reach.
	callee := slices.DeleteFunc(slices.Clone(q.Meaning.Callee), func(name string) bool { return labels[name] == "unknown" })
	p := observed.Subject{Owner: r.ownerOf(q, labels), Peer: observed.PeerOf(labels), Outbound: q.Meaning.Outbound || strings.HasSuffix(labels["span_kind"], "CLIENT")}
	p.Peer.Name = cmp.Or(labels.First(callee...), p.Peer.Name)
	if p.Peer.Name != "" {
		p.Peer.Name = r.conventions.Aliases.Canonical(p.Peer.Name)
	}
	if q.ByRoute {
		p.Operation = labels.First(metric.OperationLabels...)
	}
	return p
}

// seriesOf makes one series of each party's answers. Where statuses tell failures
// apart, it also gives their share, which is zero until the first error appears.
func (r *metricReader) seriesOf(q observed.Query, result seriesResult, step time.Duration) []*observed.Series {
	var subjects []observed.Subject
	members := map[observed.Subject][]telemetry.Series{}
	hasStatus := false
	for _, s := range result.Data {
		if p := r.subjectOf(q, s.Labels); p.Owner.Name != "" && q.ByRoute == (p.Operation != "") {
			if members[p] == nil {
				subjects = append(subjects, p)
			}
			members[p], hasStatus = append(members[p], s), hasStatus || s.Labels.First(metric.StatusLabels...) != ""
		}
	}
	blank, scale := r.describe(q)
	blank.Step, blank.Meta = step, result.Meta
	var all []*observed.Series
	for _, p := range subjects {
		s := blank
		s.Subject, s.Points = p, join(q, members[p])
		s.Publisher = promexpr.Value(r.conventions, telemetry.FieldService, members[p][0].Labels)
		idle := countsIdle(q) && members[p][0].Labels.First(idleLabels...) == "idle"
		for i := range s.Points {
			s.Points[i].Value *= scale
			if idle {
				s.Points[i].Value = max(0, 1-s.Points[i].Value)
			}
		}
		if hasStatus && s.Role == metric.Traffic {
			with := func(status func(telemetry.Labels) bool) []telemetry.Point {
				return join(q, slices.DeleteFunc(slices.Clone(members[p]), func(m telemetry.Series) bool { return !status(m.Labels) }))
			}
			all = append(all, failureShare(s, with(metric.Failed)))
			if refused := with(metric.Refused); len(refused) > 0 && !q.ByRoute {
				share := failureShare(s, refused)
				share.Quantity, share.Refusals = "share of requests refused with a 4xx status ("+q.Name+")", true
				all = append(all, share)
			}
		}
		all = append(all, differenced(&s))
	}
	return all
}

// join makes one line of the series that differ only in a status, or in a name's spelling.
func join(q observed.Query, series []telemetry.Series) []telemetry.Point {
	if len(series) == 1 {
		return slices.Clone(series[0].Points)
	}
	joined := observed.Tally{}
	for _, s := range series {
		for _, p := range s.Points {
			so, seen := joined[p.Time.Unix()]
			switch {
			case q.Reading == observed.Count || q.Reading == observed.Value && aggregation(q) == "sum":
				p.Value += so
			case seen && (q.Meaning.Inverse || q.Meaning.Role == metric.Up) && q.Reading == observed.Value:
				p.Value = min(p.Value, so)
			case seen:
				p.Value = max(p.Value, so)
			}
			joined[p.Time.Unix()] = p.Value
		}
	}
	return joined.Points()
}

// describe gives what all series of a query share, and the factor that converts to their unit.
func (r *metricReader) describe(q observed.Query) (s observed.Series, scale float64) {
	s = observed.Series{Query: q, Quantity: q.Name, Role: q.Meaning.Role, Inverse: q.Meaning.Inverse, PerSecond: q.Form == metric.Counter}
	s.Unit, scale = promexpr.Unit(q.Name, s.PerSecond)
	if q.Meaning.Unit != "" {
		s.Unit, scale = q.Meaning.Unit, cmp.Or(q.Meaning.Scale, 1)
	}
	if q.Form != metric.Gauge {
		s.Lag = r.lag(q)
	}
	switch {
	case q.Reading == observed.Mean:
		s.Quantity = "mean " + q.Name
	case q.Reading == observed.Count:
		s.Quantity, s.Role, s.Unit, s.PerSecond, scale = "request rate ("+q.Name+")", metric.Traffic, evidence.PerSecond, true, 1
	case q.Reading == observed.OfLimit:
		s.Quantity, s.Unit, s.Inverse, s.PerSecond, scale = "use of its limit ("+q.Name+")", evidence.Ratio, false, false, 1
	case countsIdle(q):
		s.Quantity, s.Unit, s.Inverse, s.PerSecond = "CPU use ("+q.Name+")", evidence.Ratio, false, false
	}
	return s, scale
}

func failureShare(total observed.Series, failed []telemetry.Point) *observed.Series {
	failures, share := observed.Tally{}, total
	failures.Add(failed)
	share.Quantity, share.Role, share.Unit, share.PerSecond = "share of failed requests ("+total.Query.Name+")", metric.Errors, evidence.Ratio, false
	share.Points, share.Requests = nil, observed.Tally{}
	for _, p := range total.Points {
		if p.Value > 0 {
			share.Points = append(share.Points, telemetry.Point{Time: p.Time, Value: failures[p.Time.Unix()] / p.Value})
			share.Requests[p.Time.Unix()] = p.Value * total.Step.Seconds()
		}
	}
	return &share
}

// differenced turns a counter that its name and metadata did not give away into
// its rate. It shows by rising at nearly every step, from the very start, and never falling.
func differenced(s *observed.Series) *observed.Series {
	const shortest = 8
	counted := []metric.Role{metric.Unknown, metric.Errors, metric.Traffic, metric.Detail, metric.CPU, metric.Network}
	if s.Query.Form != metric.Gauge || s.Query.Reading != observed.Value || !slices.Contains(counted, s.Role) || len(s.Points) < shortest {
		return s
	}
	values := observed.Values(s.Points)
	if !slices.IsSorted(values) || 10*len(slices.Compact(values)) < 9*len(s.Points) {
		return s
	}
	rates := make([]telemetry.Point, len(s.Points)-1)
	for i, p := range s.Points[1:] {
		rates[i] = telemetry.Point{Time: p.Time, Value: (p.Value - s.Points[i].Value) / p.Time.Sub(s.Points[i].Time).Seconds()}
	}
	s.Quantity, s.Unit, s.PerSecond, s.Points, s.Lag = "growth of "+s.Quantity, evidence.PerSecond, true, rates, s.Step
	return s
}
