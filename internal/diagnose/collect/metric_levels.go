package collect

import (
	"fmt"
	"slices"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/promexpr"
	"srelens/internal/diagnose/observed"
)

// badLevel writes a screen for trouble that shows as little or no change: an outage
// older than the baseline, or a disk that fills its last tenth. It is empty if no
// level of q is bad by itself. Its bounds are looser than the detectors', which decide.
func (r *metricReader) badLevel(q observed.Query, length time.Duration) string {
	const nearLimit, someFailures, slower = 0.9, 0.008, 3
	// Each is scored as a large change would be, and a share of failures by its size.
	worst := func(expr string, above, weight float64) string {
		return fmt.Sprintf("(topk(%d, %s) > %g) * %g", screenedOwners, expr, above, weight)
	}
	m, now := q.Meaning, r.expr(q, r.selector, length)
	requests, ofRequests := r.requestsOf(q)
	switch {
	case m.Role == metric.Up:
		return worst("1 - "+now, 1-nearLimit, 10)
	case m.Flag:
		return worst("clamp_max("+now+", 1)", 0, 5)
	case q.Reading == observed.OfLimit || m.Limit != nil && len(m.Limit.Metrics) == 0 && !m.Inverse:
		return worst(now, nearLimit, 5)
	case countsRequests(q):
		succeeded := r.narrow(r.selector, metric.Succeeded(r.existing(metric.StatusLabels)))
		if len(succeeded.Where) == len(r.selector.Where) {
			return ""
		}
		by := r.by(slices.DeleteFunc(r.groupLabels(q), func(label string) bool { return slices.Contains(r.existing(metric.StatusLabels), label) }))
		return worst(fmt.Sprintf("sum %s ((%s) unless (%s)) / (sum %[1]s (%[2]s) > 0)", by, now, r.expr(q, succeeded, length)), someFailures, 10)
	case ofRequests:
		by := r.by(slices.Concat(r.ownerLabels(q), r.scopeLabels()))
		return worst(fmt.Sprintf("sum %s (%s) / (sum %[1]s (%[3]s) > 0)", by, now, r.expr(requests, r.selector, length)), someFailures, 10)
	case m.Role == metric.Errors && !m.Inverse && q.Form == metric.Gauge && metric.WholeOf(q.Name) > 0:
		return worst(fmt.Sprintf("%s / %g", now, metric.WholeOf(q.Name)), someFailures, 10)
	case m.Role == metric.Latency && !m.Inverse && !q.ByRoute:
		// What does not parse is refused by the server, with its reason.
		yesterday, _ := promexpr.Offset(now, observed.Day)
		return worst(fmt.Sprintf("clamp_max(((%s) > 0) / ((%s) > 0), 10)", now, yesterday), slower, 0.5)
	default:
		return ""
	}
}

func countsRequests(q observed.Query) bool {
	return q.Reading == observed.Count || q.Meaning.Role == metric.Traffic && q.Form == metric.Counter
}

// requestsOf finds the count of requests that a counter of failures is named after.
func (r *metricReader) requestsOf(q observed.Query) (observed.Query, bool) {
	if q.Meaning.Role == metric.Errors && q.Form == metric.Counter && !q.Meaning.Inverse {
		counts := metric.NamedAfter(q.Name)
		for _, other := range r.queries {
			if countsRequests(other) && !other.ByRoute && counts(other.Name) {
				return other, true
			}
		}
	}
	return observed.Query{}, false
}
