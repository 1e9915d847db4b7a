package observe

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"time"

	"srelens/internal/assistant/tool"
	"srelens/internal/diagnose"
	"srelens/internal/telemetry"
)

// RunBaseline is the calm time that a run's latest diagnosis compared with. The
// other tools use it too: the period just before may lie inside the incident.
type RunBaseline struct {
	mu             sync.Mutex
	incident, calm telemetry.Window
}

func (b *RunBaseline) adopt(diagnosis tool.Result) {
	report, _ := diagnosis.Detail.(diagnose.Report) // resultOf sets it
	b.mu.Lock()
	defer b.mu.Unlock()
	b.incident, b.calm = report.Window, report.Baseline
}

// of returns the baseline for a window in or soon after the incident, or else the zero window.
func (b *RunBaseline) of(w telemetry.Window) telemetry.Window {
	const aftermath = time.Hour
	b.mu.Lock()
	defer b.mu.Unlock()
	if w.Intersect(telemetry.Window{From: b.incident.From, To: b.incident.To.Add(aftermath)}).IsZero() {
		return telemetry.Window{}
	}
	return b.calm
}

// sharedBaseline is the run's baseline or the asker's, unless it overlaps the call's window.
func (c *call) sharedBaseline() telemetry.Window {
	shared := cmp.Or(c.RunBaseline.of(c.window), c.Baseline)
	if !shared.Intersect(c.window).IsZero() {
		return telemetry.Window{}
	}
	return shared
}

// moved is the size of a change, or zero for one that is mostly noise.
func moved(before, after float64) float64 {
	if delta := math.Abs(after - before); delta > noiseShare*math.Abs(before) {
		return delta
	}
	return 0
}

// byChange reorders items, given the largest first, by how much they moved. The
// largest few keep a place among the first rows, for "who has most?".
func byChange[T any](items []T, rows int, moved func(T) float64) []T {
	const largest = 3
	order := make([]int, len(items))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(moved(items[b]), moved(items[a])) })
	var shown, rest []T
	free := rows - min(largest, rows/2)
	for _, i := range order {
		switch {
		case i < min(largest, rows/2):
			shown = append(shown, items[i])
		case free > 0:
			shown, free = append(shown, items[i]), free-1
		default:
			rest = append(rest, items[i])
		}
	}
	return append(shown, rest...)
}
