package collect

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/promexpr"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

// lag is how far a rate must reach back beyond its step to find a sample to start from.
func (r *metricReader) lag(q observed.Query) time.Duration {
	return (r.intervalOf(q) * 11 / 10).Round(time.Second)
}

// expr writes a query for points that are step apart.
func (r *metricReader) expr(q observed.Query, sel telemetry.Selector, step time.Duration) string {
	by := r.by(r.groupLabels(q))
	part := func(p metric.Part) string {
		return fmt.Sprintf("sum %s (%s)", by, owned(q, q.Rate(r.conventions, r.narrow(sel, q.Meaning.Where), p, step+r.lag(q))))
	}
	switch q.Reading {
	case observed.Mean:
		return part(metric.Sum) + " / " + part(metric.Count)
	case observed.Count:
		return part(metric.Count)
	case observed.OfLimit:
		return r.ofLimit(q, sel, step)
	default:
		return fmt.Sprintf("%s %s (%s)", aggregation(q), by, owned(q, r.each(q, sel, step)))
	}
}

// each writes a counter's rates, or a gauge's levels. A gauge is averaged within
// the step, so that no sample shows twice and a missing one shows as a hole.
func (r *metricReader) each(q observed.Query, sel telemetry.Selector, step time.Duration) string {
	sel = r.narrow(sel, q.Meaning.Where)
	rate := func(sel telemetry.Selector) string { return q.Rate(r.conventions, sel, metric.Count, step+r.lag(q)) }
	switch role := q.Meaning.Role; {
	case q.Form != metric.Gauge && q.Meaning.PodTotals && len(r.existing([]string{"container"})) > 0:
		// Some kubelets give only the totals.
		pod := strings.TrimPrefix(r.by(slices.Concat(r.serviceLabels(), r.scopeLabels(), []string{"pod"})), "by ")
		return fmt.Sprintf("%s or on %s %s", rate(sel.And("container", telemetry.NotEqual, "")), pod, rate(sel.And("container", telemetry.Equal, "")))
	case q.Form != metric.Gauge && role == metric.Up:
		// An uptime runs or stands. Its rate also dips wherever samples are missing.
		return rate(sel) + " > bool 0"
	case q.Form != metric.Gauge:
		return rate(sel)
	case q.Meaning.Guessed && (role == metric.CPU || role == metric.Saturation):
		// Idle time and idle connections mirror what is in use.
		for _, label := range r.existing(idleLabels) {
			sel = sel.And(label, telemetry.NotEqual, "idle")
		}
	}
	return promexpr.Over(r.conventions, "avg_over_time", q.Name, sel, step)
}

var idleLabels = []string{"mode", "cpu_mode", "state"}

// countsIdle reports a metric of CPU time that is read through its idle part.
func countsIdle(q observed.Query) bool { return q.Meaning.Role == metric.CPU && q.Meaning.Inverse }

// aggregation joins an owner's instances so that one bad instance shows.
func aggregation(q observed.Query) string {
	switch m := q.Meaning; {
	case m.Role == metric.Up || countsIdle(q):
		return "avg"
	case m.Inverse:
		return "min"
	case m.Limit != nil && len(m.Limit.Metrics) == 0:
		return "max"
	case q.Form == metric.Counter || m.Role == metric.Traffic || m.Role == metric.Restarts:
		return "sum"
	default:
		return "max"
	}
}

// ofLimit divides use by its limit, instance by instance, and takes the worst.
func (r *metricReader) ofLimit(q observed.Query, sel telemetry.Selector, step time.Duration) string {
	limit := observed.Query{Meaning: metric.Meaning{Where: q.Meaning.Limit.Where}}
	limit.Family, _ = r.listing.Find(r.limitOf(q.Meaning))
	// A pod's limit may come from another exporter than its use.
	shared := []string{"namespace", "pod", "container"}
	if q.Meaning.Owner != metric.Workload {
		shared = slices.Concat(r.ownerLabels(q), []string{"instance"}, r.existing(metric.PodLabels))
	}
	shared = slices.Concat(shared, r.scopeLabels(), q.Meaning.Limit.Per)
	use := "max"
	if q.Meaning.Role == metric.Pool {
		use = "sum" // over databases and states
	}
	share := fmt.Sprintf("%s %s (%s) / (max %[2]s (%[4]s) > 0)", use, r.by(shared), r.each(q, sel, step), r.each(limit, sel, step))
	if q.Meaning.Inverse {
		share = "1 - " + share
	}
	return fmt.Sprintf("max %s (%s)", r.by(r.groupLabels(q)), owned(q, share))
}

// narrow adds the conditions whose labels the datasource has, or that a missing label fails.
func (r *metricReader) narrow(sel telemetry.Selector, where []telemetry.Match) telemetry.Selector {
	for _, m := range where {
		if matcher, err := promexpr.Compile(m); err != nil || !matcher.Matches("") || len(r.existing([]string{m.Field})) > 0 {
			sel = sel.And(m.Field, m.Op, m.Value)
		}
	}
	return sel
}

// workloadLabel holds a pod's name without the suffix that its controller adds.
const workloadLabel = "workload"

func owned(q observed.Query, expr string) string {
	if q.Meaning.Owner != metric.Workload {
		return expr
	}
	return fmt.Sprintf(`label_replace(%s, %q, "$1", "pod", "(.+?)(-[a-z0-9]{8,10})?-[a-z0-9]+")`, expr, workloadLabel)
}

// controllerLabels name a workload in the cluster's own metrics.
var controllerLabels = []string{"deployment", "statefulset", "daemonset", "k8s.deployment.name", "k8s.statefulset.name"}

func (r *metricReader) serviceLabels() []string {
	return slices.Clone(promexpr.Labels(r.conventions, telemetry.FieldService))
}

func (r *metricReader) scopeLabels() []string {
	return r.existing(slices.Concat(promexpr.Labels(r.conventions, telemetry.Cluster), promexpr.Labels(r.conventions, telemetry.Namespace)))
}

func (r *metricReader) ownerLabels(q observed.Query) []string {
	labels := append(r.serviceLabels(), r.existing(q.Meaning.Caller)...)
	switch q.Meaning.Owner {
	case metric.Host:
		return slices.Concat(labels, r.existing(metric.NodeLabels), r.existing([]string{"instance"}))
	case metric.Workload:
		return slices.Concat(labels, []string{workloadLabel}, r.existing(controllerLabels), r.existing([]string{"k8s.container.name"}))
	default:
		return labels
	}
}

// groupLabels are the owner's and, where they say more, the peer's and the status.
func (r *metricReader) groupLabels(q observed.Query) []string {
	m := q.Meaning
	more := slices.Clone(m.Callee)
	if m.Role == metric.Latency || m.Role == metric.Errors || m.Role == metric.Traffic {
		more = slices.Concat(more, []string{"span_kind"}, metric.PeerLabels)
	}
	if m.Outbound && len(m.Callee) == 0 {
		more = slices.Concat(more, metric.HostLabels, metric.PortLabels, metric.SystemLabels)
	}
	if q.Reading == observed.Count || m.Role == metric.Traffic {
		more = append(more, metric.StatusLabels...)
	}
	if q.ByRoute {
		more = append(more, metric.OperationLabels...)
	}
	if countsIdle(q) {
		more = append(more, idleLabels...)
	}
	return slices.Concat(r.ownerLabels(q), r.scopeLabels(), r.existing(more))
}

// existing spells the labels as the datasource does, and drops those that it lacks.
func (r *metricReader) existing(labels []string) (found []string) {
	for _, label := range labels {
		switch underscored := telemetry.Underscored(label); {
		case r.labels[label]:
			found = append(found, label)
		case r.labels == nil || r.labels[underscored]:
			found = append(found, underscored)
		}
	}
	return found
}

// by writes the clause that groups by exactly these labels.
func (r *metricReader) by(labels []string) string {
	return promexpr.By(telemetry.Conventions{ServiceLabels: labels}, telemetry.FieldService)
}
