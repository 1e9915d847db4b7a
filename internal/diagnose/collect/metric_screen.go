package collect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"srelens/internal/analysis/promexpr"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

const (
	// screenedOwners is how many owners a screen names for each reading.
	screenedOwners = 3
	maxNominees    = 3 * maxBatch
	// screenStep is short enough for a few bad minutes to move its mean.
	screenStep = 15 * time.Minute
)

// screen asks the server which owners' readings changed most between the sides, or
// are at a bad level, and returns those, for just these owners. Metrics of health and
// of requests are screened step by step through all of swept, which ends with the frame.
func (r *metricReader) screen(ctx context.Context, queries []observed.Query, f observed.Frame, swept telemetry.Window, requests int) []reading {
	if room := max(1, requests-maxNominees/maxBatch) * maxBatch; len(queries) > room {
		hides := r.session
		if r.priority(queries[room]) == detail {
			hides = hides.forExtras()
		}
		hides.miss(telemetry.Metrics, "%d of %d metrics did not fit the request budget", len(queries)-room, len(r.queries))
		queries = queries[:room]
	}
	w := f[observed.During]
	step, stepped := min(screenStep, w.Duration()).Round(time.Second), 0
	if swept.Duration() > screenStep {
		for stepped < len(queries) && r.priority(queries[stepped]) <= golden {
			stepped++
		}
	}
	var exprs []string
	for i, q := range queries {
		length := w.Duration()
		if i < stepped {
			length = step
		}
		// The baseline is taken from as long a stretch, which costs the server no more.
		expr, err := r.screenExpr(q, max(length, r.intervalOf(q)).Round(time.Second), w.To.Sub(f[observed.Before].To))
		if err != nil {
			r.failed(telemetry.Metrics, err)
			return nil
		}
		exprs = append(exprs, expr)
	}
	var answers [2][]answer
	together(
		func() {
			ends := telemetry.Window{From: w.To}.Before((swept.Duration() - 1).Truncate(step))
			answers[0] = r.batch(ctx, exprs[:stepped], maxBatch, []telemetry.Window{ends}, step)
		},
		func() { answers[1] = r.batch(ctx, exprs[stepped:], maxBatch, []telemetry.Window{w}, 0) },
	)
	return r.nominees(queries, slices.Concat(answers[:]...))
}

// screenExpr scores the owners whose mean over length differs most from that of a time ago.
func (r *metricReader) screenExpr(q observed.Query, length, ago time.Duration) (string, error) {
	const leastRatio = 1.3
	now := r.expr(q, r.selector, length)
	then, err := promexpr.Offset(now, ago)
	expr := fmt.Sprintf("topk(%d, abs(ln(abs(((%s) + 1e-9) / ((%s) + 1e-9))))) > %.2f", screenedOwners, now, then, math.Log(leastRatio))
	if r.priority(q) == golden && q.Reading != observed.Mean { // a series of errors does not exist until its first event
		expr += fmt.Sprintf(" or topk(%d, (%s) > 0 unless (%s)) * 0 + 20", screenedOwners, now, then)
	}
	if level := r.badLevel(q, length); level != "" {
		expr += " or " + level
	}
	return expr, err
}

// nominees lists the readings that scored highest.
func (r *metricReader) nominees(queries []observed.Query, answers []answer) (nominees []reading) {
	for i, a := range answers {
		// Failures are judged as a share of the requests, so those are read too.
		if requests, ok := r.requestsOf(queries[i]); ok {
			if j := slices.IndexFunc(queries, func(q observed.Query) bool { return q.ID() == requests.ID() }); j >= 0 {
				answers[j].Data = append(answers[j].Data, a.Data...)
			}
		}
	}
	score := map[int]float64{}
	for i, a := range answers {
		for _, s := range a.Data {
			score[i] = max(score[i], slices.Max(observed.Values(s.Points))/float64(1+r.priority(queries[i])))
		}
		if r.asked[queries[i].Name] && r.priority(queries[i]) != detail {
			score[i] = 2*score[i] + 0.01
		}
	}
	best := slices.Sorted(maps.Keys(score))
	slices.SortStableFunc(best, func(a, b int) int { return cmp.Compare(score[b], score[a]) })
	for _, i := range best[:min(maxNominees, len(best))] {
		var services []string
		for _, s := range answers[i].Data {
			services = append(services, promexpr.Value(r.conventions, telemetry.FieldService, s.Labels))
		}
		if r.asked[queries[i].Name] {
			services = append(services, r.service)
		}
		slices.Sort(services)
		if slices.Contains(services, "") {
			services = nil
		}
		nominees = append(nominees, reading{queries[i], r.selector.Only(slices.Compact(services)...)})
	}
	return nominees
}
