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

// screenedOwners is how many owners a screen names for each reading.
const screenedOwners = 3

// screen asks the server which owners' readings changed most between the sides, or
// are at a bad level, and returns those, for just these owners.
func (r *metricReader) screen(ctx context.Context, queries []observed.Query, f observed.Frame, requests int) []reading {
	const leastRatio, maxNominees = 1.3, 3 * maxBatch
	if room := max(1, requests-maxNominees/maxBatch) * maxBatch; len(queries) > room {
		hides := r.session
		if r.priority(queries[room]) == detail {
			hides = hides.forExtras()
		}
		hides.miss(telemetry.Metrics, "%d of %d metrics did not fit the request budget", len(queries)-room, len(r.queries))
		queries = queries[:room]
	}
	exprs := make([]string, len(queries))
	for i, q := range queries {
		length := max(f[observed.During].Duration(), r.intervalOf(q)).Round(time.Second)
		now := r.expr(q, r.selector, length)
		// The baseline is taken from as long a stretch, which costs the server no more.
		then, err := promexpr.Offset(now, f[observed.During].To.Sub(f[observed.Before].To))
		if err != nil {
			r.failed(telemetry.Metrics, err)
			return nil
		}
		exprs[i] = fmt.Sprintf("topk(%d, abs(ln(abs(((%s) + 1e-9) / ((%s) + 1e-9))))) > %.2f", screenedOwners, now, then, math.Log(leastRatio))
		if r.priority(q) == golden && q.Reading != observed.Mean { // a series of errors does not exist until its first event
			exprs[i] += fmt.Sprintf(" or topk(%d, (%s) > 0 unless (%s)) * 0 + 20", screenedOwners, now, then)
		}
		if level := r.badLevel(q, length); level != "" {
			exprs[i] += " or " + level
		}
	}
	change := map[int]float64{}
	answers := r.batch(ctx, exprs, maxBatch, []telemetry.Window{f[observed.During]}, 0)
	for i, a := range answers {
		// Failures are judged as a share of the requests, so those are read too.
		if requests, ok := r.requestsOf(queries[i]); ok {
			if j := slices.IndexFunc(queries, func(q observed.Query) bool { return q.ID() == requests.ID() }); j >= 0 {
				answers[j].Data = append(answers[j].Data, a.Data...)
			}
		}
	}
	for i, a := range answers {
		for _, s := range a.Data {
			change[i] = max(change[i], s.Sum()/float64(1+r.priority(queries[i])))
		}
		if r.asked[queries[i].Name] && r.priority(queries[i]) != detail {
			change[i] = 2*change[i] + 0.01
		}
	}
	changed := slices.Sorted(maps.Keys(change))
	slices.SortStableFunc(changed, func(a, b int) int { return cmp.Compare(change[b], change[a]) })
	var nominees []reading
	for _, i := range changed[:min(maxNominees, len(changed))] {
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
