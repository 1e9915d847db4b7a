package snapshot

import (
	"cmp"
	"slices"
	"time"

	"srelens/internal/telemetry"
)

// draw is one search: at most limit records of one group, from one slice of time.
type draw struct {
	group  telemetry.Labels
	window telemetry.Window
	limit  int
}

// plan decides what to fetch, given how much each group holds at each step.
//
// Groups share the quota evenly, so a rare one is kept whole however noisy the
// others are. Within a group one rate holds for the whole window, so a surge
// stays a surge and steady traffic stays steady.
type plan struct {
	window telemetry.Window
	step   time.Duration
	quota  int // records in all
	page   int // records in one search
	draws  int // searches to aim for
}

func (p plan) of(counts []telemetry.Series) []draw {
	counts = slices.SortedStableFunc(slices.Values(counts), func(a, b telemetry.Series) int { return cmp.Compare(a.Sum(), b.Sum()) })
	var draws []draw
	for i, group := range counts {
		groupsLeft := len(counts) - i
		share := min(int(group.Sum()), p.quota/groupsLeft)
		p.quota -= share
		if share == int(group.Sum()) && share < p.page {
			draws = append(draws, draw{group.Labels, p.window, share + 1}) // a result that reaches its limit counts as cut
		} else {
			draws = append(draws, p.spread(group, share, max(1, (p.draws-len(draws))/groupsLeft))...)
		}
	}
	return draws
}

// spread divides a group's share among about so many slices, by what each holds.
func (p plan) spread(group telemetry.Series, share, searches int) []draw {
	aligned := p.window.Align(p.step)
	width := p.step * time.Duration((int(aligned.Duration()/p.step)+searches-1)/searches)
	total, points := group.Sum(), group.Points
	var draws []draw
	var seen float64
	var taken int
	for from := aligned.From; from.Before(aligned.To); from = from.Add(width) {
		slice := telemetry.Window{From: from, To: from.Add(width)}
		for ; len(points) > 0 && !points[0].Time.After(slice.To); points = points[1:] {
			seen += points[0].Value
		}
		// Rounding the running total carries fractions over to later slices.
		due := int(float64(share)*seen/total+0.5) - taken
		if due > 0 {
			taken += due
			draws = append(draws, draw{group.Labels, slice.Intersect(p.window), min(due, p.page)})
		}
	}
	return draws
}

func total(counts []telemetry.Series) int {
	var sum float64
	for _, group := range counts {
		sum += group.Sum()
	}
	return int(sum)
}
