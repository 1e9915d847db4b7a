package observed

import (
	"math"

	"srelens/internal/analysis/stats"
	"srelens/internal/telemetry"
)

// Reread is an earlier diagnosis's figure, read again for a check.
type Reread struct {
	Signal telemetry.Signal
	Meta   telemetry.Meta
	Points []telemetry.Point // of the check's window
	// Before and Then are read only where the figure lacks them.
	Before, Then, Now *float64
}

// MeanIn is the mean of the steps that end in w, or NaN without any.
func MeanIn(points []telemetry.Point, w telemetry.Window) float64 {
	var values []float64
	for _, p := range points {
		if p.Time.After(w.From) && !p.Time.After(w.To) {
			values = append(values, p.Value)
		}
	}
	if len(values) == 0 {
		return math.NaN()
	}
	return stats.Mean(values)
}

// Known returns nil for what is not a finite number.
func Known(v float64) *float64 {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return nil
	}
	return &v
}
