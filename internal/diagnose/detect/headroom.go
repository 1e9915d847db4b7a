package detect

import (
	"slices"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/stats"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

// headroom says of each owner with a known memory limit whether it stayed under half of it.
type headroom map[diagnose.Entity]bool

func headroomOf(series []scaled) headroom {
	const half = 0.5
	h := headroom{}
	for _, s := range series {
		if whole, isShare := s.shareOfLimit(); isShare && s.role == metric.Memory {
			ample, known := h[s.Owner]
			h[s.Owner] = (ample || !known) && slices.Max(observed.Values(s.Points)) < half*whole
		}
	}
	return h
}

// harmless reports memory that settled at less than twice its old level, with room to spare,
// as it may after any restart or release. A leak does not settle.
func (h headroom) harmless(f Finding, s scaled) bool {
	const minPoints, stillRising = 8, 0.15
	if f.Symptom != Memory || f.Size >= 1 || s.inverse || !h[s.Owner] {
		return false
	}
	since := observed.Values(slices.DeleteFunc(slices.Clone(s.Points), func(p telemetry.Point) bool { return !p.Time.After(f.Onset) }))
	middle := len(since) / 2
	return len(since) >= minPoints && stats.Median(since[middle:])-stats.Median(since[:middle]) < stillRising*(f.During-f.Before)
}
