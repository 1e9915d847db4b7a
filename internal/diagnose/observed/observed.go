// Package observed holds what a diagnosis has read, as plain data. It records
// what was not seen as carefully as what was.
package observed

import (
	"time"

	"srelens/internal/diagnose"
	"srelens/internal/telemetry"
)

// Observations are all that was read for one window and its baseline.
type Observations struct {
	Frame   Frame
	Metrics []*Series
	Marks   []Mark
	// SeriesCount counts the series of the most common metrics of requests.
	SeriesCount Mark
	// Addresses gives the service that is scraped at each host and port.
	Addresses map[string]string
	// Logs and Traces have one entry for each datasource.
	Logs     []*Logs
	Traces   []*Traces
	Profiles []Profiles
	Cluster  *Cluster // nil without one
	// Announced are the deploys and alerts that people and tools have recorded.
	Announced []telemetry.Change
	// Yesterday holds the same hours of the errors that were logged all along.
	Yesterday []Recurrence
	Unread    []Unread
	// Siblings holds the uids of the datasources whose signal has several.
	Siblings map[string]bool
}

// Recurrence is a curve on an earlier day.
type Recurrence struct {
	Curve  Curve
	Points []telemetry.Point
}

// Unread is something that was not checked.
type Unread struct {
	Signal telemetry.Signal
	Text   string
	// Hides is set where trouble could lie in it, so that no all-clear can be given.
	Hides bool
}

// Profiles are one service's merged profiles of one type, before and during.
type Profiles struct {
	Service diagnose.Entity
	Type    telemetry.ProfileType
	Sides   [2]telemetry.Profile
	Meta    telemetry.Meta
}

// Curve says how to read a quantity again, for another time. One of Series,
// Logs and Spans is set; lines and spans are counted per second.
type Curve struct {
	Datasource string
	Series     *Series
	Logs       *telemetry.LogFilter
	Spans      *telemetry.SpanFilter
	// Durations asks for the 90th percentile of the spans, in place of their number.
	Durations bool
	Step      time.Duration
}
