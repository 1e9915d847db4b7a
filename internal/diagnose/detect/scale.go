package detect

import (
	"math"
	"slices"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/stats"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// scaled is a series on a scale where up is bad. For a known role 1 is a
// doubling; a metric of unknown meaning keeps its own units, since its zero may
// mean nothing.
type scaled struct {
	*observed.Series
	role    metric.Role
	inverse bool
	// floor is a value too small to matter, and ceiling a perfect success rate.
	floor, ceiling float64
	// forTraffic is set on CPU use where nothing counts requests, so that it alone shows work stopping.
	forTraffic bool
}

func (s scaled) linear() bool { return s.role == metric.Unknown }

// eitherWay reports whether a fall may be as bad as a rise.
func (s scaled) eitherWay() bool {
	return s.role == metric.Traffic || s.role == metric.Unknown || s.role == metric.Detail || s.forTraffic
}

func (s scaled) of(v float64) float64 {
	switch {
	case s.role == metric.Errors && s.inverse && s.ceiling > 0:
		return math.Log2(max(0, 1-v/s.ceiling) + 2*smallShare)
	case s.linear():
		return v
	case s.inverse || s.role == metric.Up:
		return -math.Log2(math.Abs(v) + s.floor)
	default:
		return math.Log2(math.Abs(v) + s.floor)
	}
}

// all scales the points, and turns them over if sign is -1.
func (s scaled) all(points []telemetry.Point, sign float64) []float64 {
	values := make([]float64, len(points))
	for i, p := range points {
		values[i] = sign * s.of(p.Value)
	}
	return values
}

// doublings is the size of the change between two scaled values.
func (s scaled) doublings(from, to float64) float64 {
	switch {
	case !s.linear():
		return to - from
	case to <= from:
		return 0
	default:
		return math.Log2(1 + (to-from)/(min(math.Abs(from), math.Abs(to))+s.floor))
	}
}

// minSpread is how much a series at this scaled level varies at the least.
func (s scaled) minSpread(level float64) float64 {
	if s.linear() {
		return 0.02*math.Abs(level) + s.floor/4
	}
	return minSpread
}

// scale groups the series by quantity. Units are often unknown, so what is too
// small to matter is judged from the same quantity in all services.
func scale(series []*observed.Series, d *Directory) [][]scaled {
	var groups [][]scaled
	index := map[string]int{}
	served := slices.ContainsFunc(series, func(s *observed.Series) bool { return s.Role == metric.Traffic || s.Role == metric.Latency })
	countsFailures := map[diagnose.Entity]bool{}
	for _, s := range series {
		countsFailures[s.Owner] = countsFailures[s.Owner] || s.Requests != nil
		// The mix of routes shifts all the time, so their traffic only says how sure their other figures are.
		if len(s.Points) == 0 || s.Role == metric.Traffic && s.Operation != "" {
			continue
		}
		if _, seen := index[s.Quantity]; !seen {
			index[s.Quantity], groups = len(groups), append(groups, nil)
		}
		member := scaled{Series: s, role: s.Role, inverse: s.Inverse, forTraffic: s.Role == metric.CPU && !served}
		if d.describesExporter(s.Query, s.Publisher) {
			member.role = metric.Detail
		}
		groups[index[s.Quantity]] = append(groups[index[s.Quantity]], member)
	}
	for _, group := range groups {
		var levels []float64
		var highest float64
		for _, s := range group {
			values := observed.Values(s.Points)
			// A low quantile is the calm level even where an incident fills most of the range.
			levels, highest = append(levels, math.Abs(stats.Quantile(0.3, values))), max(highest, slices.Max(values))
		}
		typical, ceiling := stats.Median(levels), ceilingOf(highest)
		for i := range group {
			s := &group[i]
			// What rests at 1 or 100 and can only fall is taken for a success rate, unless the real one is known.
			if s.role == metric.Unknown && !countsFailures[s.Owner] && !s.PerSecond && ceiling > 0 && s.Points[0].Value >= 0.99*ceiling && stats.Quantile(0.7, observed.Values(s.Points)) >= 0.999*ceiling {
				s.role, s.inverse = metric.Errors, true
			}
			s.floor, s.ceiling = s.floorOf(typical, highest), ceiling
		}
	}
	return groups
}

func (s scaled) floorOf(typical, highest float64) float64 {
	const ofTypical, ofHighest = 0.2, 0.02
	least := math.SmallestNonzeroFloat32
	switch {
	case s.Requests != nil: // a failure or two among few requests are no incident
		return smallShare + fewEvents/max(stats.Median(observed.Values(s.Requests.Points())), fewEvents)
	case s.role == metric.Up:
		return 0.05*highest + least
	case s.Unit == evidence.PerSecond && s.PerSecond:
		least = fewEvents / s.Step.Seconds()
	case s.Unit == evidence.Seconds:
		least = (2 * time.Millisecond).Seconds()
	case s.Unit == evidence.Cores || s.Unit == evidence.Ratio && s.role != metric.Errors:
		least = 0.02
	case s.Unit == evidence.BytesPerSecond && s.role == metric.Disk:
		least = 1 << 20
	case s.Unit == "" && typical == 0 && (s.role == metric.Saturation || s.role == metric.Pool || s.role == metric.Lock):
		return 0.25 // part of one waiter or connection
	}
	if s.linear() || s.role == metric.Memory || typical == 0 {
		return max(least, ofTypical/4*typical, ofHighest*highest*boolTo(typical == 0))
	}
	return max(least, ofTypical*typical)
}

func boolTo(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// ceilingOf is 1 for a ratio, 100 for a percentage and 0 for a count.
func ceilingOf(highest float64) float64 {
	for _, ceiling := range []float64{1, 100} {
		if highest <= ceiling*1.001 && highest >= ceiling*0.9 {
			return ceiling
		}
	}
	return 0
}
