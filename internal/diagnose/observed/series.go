package observed

import (
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/diagnose"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

const (
	// Day is how long ago yesterday was.
	Day = 24 * time.Hour
	// DailySlack is how far what happens every day may stray from its time.
	DailySlack = 30 * time.Minute
)

// Reading is what is computed from a metric.
type Reading int

// The readings.
const (
	// Value is a gauge's level, or a counter's rate.
	Value Reading = iota
	// Mean and Count are of a distribution's observations.
	Mean
	Count
	// OfLimit is the share of its limit that is used.
	OfLimit
)

// Query is one reading of one metric.
type Query struct {
	metric.Family
	Meaning metric.Meaning
	Reading Reading
	// ByRoute keeps the operations apart, since a busy one hides the rest in a total.
	ByRoute bool
}

// QueryID tells the queries of one datasource apart.
type QueryID struct {
	metric.Family
	Reading
	ByRoute bool
}

// ID is a Query that can be compared.
func (q Query) ID() QueryID { return QueryID{q.Family, q.Reading, q.ByRoute} }

// Subject is whom a series is about.
type Subject struct {
	Owner diagnose.Entity
	// Peer is the other end of the calls measured: a callee if Outbound, else a caller.
	Peer     Peer
	Outbound bool
	// Operation is set where the series is of one route alone.
	Operation string
}

// Series is one quantity of one party over time. Each point stands for the step that ends at it.
type Series struct {
	Subject
	Query Query
	// Publisher is the service that reports the series, which may be only an exporter.
	Publisher string
	// Quantity names what is measured; series that share it are comparable.
	Quantity string
	Role     metric.Role
	// Inverse is set where a fall is the bad direction.
	Inverse bool
	Unit    evidence.Unit
	// PerSecond is set where the points are the rate of something counted.
	PerSecond bool
	Points    []telemetry.Point
	// Requests, for a share of failures, is the requests in each step.
	Requests Tally
	// Refusals is set where those failures are requests that were turned away.
	Refusals bool
	// Lag is how far a point reaches back beyond its step.
	Step, Lag time.Duration
	Meta      telemetry.Meta

	// The rest is read only for series that stand out.

	// Earlier is the time around the window on earlier days, by how long ago.
	Earlier map[time.Duration][]telemetry.Point
	// Parts are the series that were added up.
	Parts telemetry.Result[[]telemetry.Series]
	// Reasons counts the owner's containers by why they last ended.
	Reasons telemetry.Result[map[string]float64]
}

// Delay is how long a change takes, on average, to show. A counter tells of it only with the next sample.
func (s *Series) Delay() time.Duration {
	if s == nil {
		return 0
	}
	return (s.Lag / 2).Round(time.Second)
}

// FirstData is when the earliest of the series begins.
func FirstData(series []*Series) (first time.Time) {
	for _, s := range series {
		if len(s.Points) > 0 && (first.IsZero() || s.Points[0].Time.Add(-s.Step).Before(first)) {
			first = s.Points[0].Time.Add(-s.Step)
		}
	}
	return first
}

// Mark is a series that tells of changes: a version's presence, a start time, a
// number of replicas or a setting.
type Mark struct {
	Owner     diagnose.Entity
	Publisher string
	Query     Query
	// Label is the version, the instance that started, or the setting's name.
	Label  string
	Points []telemetry.Point
	Step   time.Duration
	Meta   telemetry.Meta
}
