package collect

import (
	"cmp"
	"maps"
	"slices"

	"srelens/internal/analysis/stats"
	"srelens/internal/diagnose/observed"
)

// failingOperations lists those that fail more than before, or much, the clearest first.
func failingOperations(s observed.SpanCounts) []observed.Operation {
	const much = 0.1
	surprise := map[observed.Operation]float64{}
	for op, failures := range s.Failures {
		total := s.Rate(failures, s.Calls[op]).Total
		before, during := total[observed.Before], total[observed.During]
		if stats.RateRise(before, during, 1) < 0.01 || during.Rate() >= much {
			surprise[op] = during.Rate() - before.Rate()
		}
	}
	return onePerService(surprise)
}

// movedOperations lists those worth a look: the one of each service that slowed
// down the most, or whose share of all spans fell the most.
func movedOperations(s observed.SpanCounts) []observed.Operation {
	// A doubling is within the error of Tempo's quantiles and of a small sample.
	const leastInterest = 1
	interest := map[observed.Operation]float64{}
	for op, calls := range s.Calls {
		r := s.Rate(calls, s.All)
		before, during := r.Total[observed.Before], r.Total[observed.During]
		enough := min(1, min(before.Events, during.Events)/10)
		slower := enough * stats.Doublings(s.Slow[observed.Before][op], s.Slow[observed.During][op], 0.002)
		rarer := 0.0
		if stats.RateRise(during, before, max(1, stats.Dispersion(r.Buckets[observed.Before]))) < 0.01 {
			rarer = stats.Doublings(during.Rate(), before.Rate(), before.Rate()/8)
		}
		if change := max(slower, rarer); change >= leastInterest {
			interest[s.Target(op)] = max(change, interest[s.Target(op)])
		}
	}
	return onePerService(interest)
}

func onePerService(scores map[observed.Operation]float64) []observed.Operation {
	ops := observed.SortedOperations(scores)
	slices.SortStableFunc(ops, func(a, b observed.Operation) int { return cmp.Compare(scores[b], scores[a]) })
	taken := map[string]bool{}
	return slices.DeleteFunc(ops, func(op observed.Operation) bool {
		repeated := taken[op.Service]
		taken[op.Service] = true
		return repeated
	})
}

// rarestServices lists the services with enough spans to compare, rarest first:
// their traces pass through the common ones too.
func rarestServices(s observed.SpanCounts) []observed.Operation {
	const minSpans = 5
	spans := map[observed.Operation]float64{}
	for op, calls := range s.Calls {
		total, whole := s.Rate(calls, s.All).Total, observed.Operation{Service: op.Service}
		spans[whole] = max(spans[whole], min(total[observed.Before].Events, total[observed.During].Events))
	}
	maps.DeleteFunc(spans, func(_ observed.Operation, n float64) bool { return n < minSpans })
	services := observed.SortedOperations(spans)
	slices.SortStableFunc(services, func(a, b observed.Operation) int { return cmp.Compare(spans[a], spans[b]) })
	return services
}
