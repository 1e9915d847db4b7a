package diagnose

import (
	"encoding/json"
	"time"

	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// Latest is the time at the end of a check whose mean counts as now.
const Latest = 5 * time.Minute

// Comparison is one of a cause's figures before its incident, during it, and
// now. A value that could not be read is nil.
type Comparison struct {
	Service  string        `json:"service"`
	Name     string        `json:"name"`
	Unit     evidence.Unit `json:"unit,omitempty"`
	Before   *float64      `json:"before,omitempty"`
	Then     *float64      `json:"then,omitempty"`
	Now      *float64      `json:"now,omitempty"`
	Evidence []string      `json:"evidence,omitempty"` // for Now
}

// Figure is a quantity that showed a cause. It is stored, for a later check to read again.
type Figure struct {
	Comparison
	// During is when the trouble showed in it.
	During telemetry.Window `json:"during"`
	// Curve says how to read it. It is an observed.Curve.
	Curve json.RawMessage `json:"curve"`
}

// Text words the three values.
func (c Comparison) Text() string {
	text := "no data now"
	if c.Now != nil {
		text = c.Unit.Format(*c.Now) + " now"
	}
	if c.Then != nil {
		text += ", " + c.Unit.Format(*c.Then) + " during the incident"
	}
	if c.Before != nil {
		text += ", " + c.Unit.Format(*c.Before) + " before it"
	}
	return text
}
