package detect

import (
	"slices"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/stats"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/evidence"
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

// harmless reports memory that settled a little higher, as it may after any restart or release: at
// less than twice its old level with room to spare, or by a few megabytes. A leak does not settle.
func (h headroom) harmless(f Finding, s scaled) bool {
	const minPoints, stillRising, few = 8, 0.15, 50 << 20
	ample, limited := h[s.Owner]
	tiny := (ample || !limited) && s.Unit == evidence.Bytes && f.During-f.Before < few
	if f.Symptom != Memory || s.inverse || !tiny && (!ample || f.Size >= 1) {
		return false
	}
	since := observed.Values(slices.DeleteFunc(slices.Clone(s.Points), func(p telemetry.Point) bool { return !p.Time.After(f.Onset) }))
	if len(since) < minPoints {
		return tiny
	}
	middle := len(since) / 2
	return stats.Median(since[middle:])-stats.Median(since[:middle]) < stillRising*(f.During-f.Before)
}
