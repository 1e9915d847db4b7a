// Package simulate produces the synthetic telemetry of a photo service. Requests
// flow through a model of the system and a fault changes that model, so the four
// signals agree with each other. docs/contributing/simulator.md describes the scenarios.
package simulate

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"srelens/internal/dataset/recording"
	"srelens/internal/telemetry"
)

// DefaultScenario is simulated when Options names none.
const DefaultScenario = "copy-surge"

// Options choose a simulation. Equal options give equal telemetry.
type Options struct {
	Scenario string
	Seed     uint64
	// Day gives the date and the zone of the clock times. Zero means 2026-03-02 UTC.
	Day time.Time
}

// Expectation is the right kind of answer to a scenario.
type Expectation string

// The right answers.
const (
	Cause     Expectation = "cause"
	NoAnomaly Expectation = "no_anomaly"
	Gap       Expectation = "telemetry_gap"
)

// Kind says what sort of thing a culprit is.
type Kind string

// The kinds of culprit. A dependency has no telemetry of its own, and goes by the
// server.address that its clients report.
const (
	Service    Kind = "service"
	Dependency Kind = "dependency"
	Node       Kind = "node"
	Zone       Kind = "zone"
)

// Culprit is the place of one fault.
type Culprit struct {
	Name      string
	Kind      Kind
	Operation string // set when the fault is in one operation
	Pod       string // set when the fault is in one pod
}

// Truth is what happened. It is for scoring, and is never part of the telemetry.
type Truth struct {
	Expect   Expectation
	Culprits []Culprit
	// Window holds the incident or the gap. In a healthy run it is nominal.
	Window telemetry.Window
	Scope  telemetry.Scope
}

// Simulation is one scenario with one seed. It is safe for concurrent use.
type Simulation struct {
	scenario Scenario
	seed     uint64
	start    time.Time
}

// New prepares a simulation. It fails only on an unknown scenario.
func New(o Options) (*Simulation, error) {
	if o.Day.IsZero() {
		o.Day = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
	}
	year, month, day := o.Day.Date()
	start := time.Date(year, month, day, startHour, 0, 0, 0, o.Day.Location())

	var names []string
	for _, s := range Scenarios() {
		if s.Name == cmp.Or(o.Scenario, DefaultScenario) {
			return &Simulation{scenario: s, seed: o.Seed, start: start}, nil
		}
		names = append(names, s.Name)
	}
	return nil, fmt.Errorf("unknown scenario %q: choose one of %s", o.Scenario, strings.Join(names, ", "))
}

// Emit runs the simulation and writes its telemetry to sink, oldest batch first.
// It stops at the sink's first error.
func (s *Simulation) Emit(sink recording.Sink) error {
	w := s.world()
	return w.run(newExporter(w, s.start, sink))
}

// Truth tells what the telemetry should lead to.
func (s *Simulation) Truth() Truth {
	w := s.world()
	return Truth{
		Expect:   s.scenario.expect,
		Culprits: w.culprits,
		Window:   s.window(w.incident),
		Scope:    telemetry.Scope{telemetry.Environment: w.production.name},
	}
}

// Coverage is the simulated time: 09:00 to 10:15 on the chosen day.
func (s *Simulation) Coverage() telemetry.Window { return s.window(period{0, runLength}) }

func (s *Simulation) window(p period) telemetry.Window {
	return telemetry.Window{From: s.start.Add(duration(p.from)), To: s.start.Add(duration(p.to))}
}

// world builds the model afresh, because running it uses it up.
func (s *Simulation) world() *world {
	w := newWorld(s.seed)
	s.scenario.arrange(w)
	if s.scenario.Name != DefaultScenario {
		w.distract()
	}
	return w
}
