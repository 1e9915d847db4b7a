package detect

import (
	"slices"
	"time"

	"srelens/internal/analysis/stats"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// Symptom is a kind of change. Several findings with one symptom count as one, so
// a fault that moves ten latency metrics is no likelier than one that moves one.
type Symptom string

// The symptoms.
const (
	// Misconfigured is any fault that a cluster's objects state.
	Misconfigured Symptom = "cluster"

	Down     Symptom = "down"
	Vanished Symptom = "vanished" // its metrics stop
	Stalled  Symptom = "stalled"  // work waits for it, and it finishes none
	Restarts Symptom = "restarts"
	Release  Symptom = "release"

	FirstError Symptom = "first error" // traces show that failures begin here
	Errors     Symptom = "errors"
	ErrorLog   Symptom = "error log"
	OddLog     Symptom = "odd log" // new or surging lines that are not errors
	Skipped    Symptom = "skipped" // work that it now leaves out

	OwnTime    Symptom = "own time"
	UnseenTime Symptom = "unseen time" // own time in a span that may hide a call
	SlowLink   Symptom = "slow link"
	Latency    Symptom = "latency"

	CPU        Symptom = "cpu"
	Memory     Symptom = "memory"
	Disk       Symptom = "disk"
	Network    Symptom = "network"
	Pool       Symptom = "connection pool"
	Lock       Symptom = "lock"
	Saturation Symptom = "saturation"
	Profile    Symptom = "profile"

	Surge  Symptom = "surge"
	Drop   Symptom = "drop"
	Shift  Symptom = "shift"  // in a metric of unknown meaning
	Detail Symptom = "detail" // in a metric that is never trouble by itself
)

// Felt reports whether users notice the symptom.
func (s Symptom) Felt() bool {
	return slices.Contains([]Symptom{Down, FirstError, Errors, ErrorLog, OwnTime, UnseenTime, SlowLink, Latency}, s)
}

// IsError reports failed requests or error lines.
func (s Symptom) IsError() bool { return s == FirstError || s == Errors || s == ErrorLog }

// Basis says what a finding's figures are, and so how to word it.
type Basis int

// The bases.
const (
	// Levels: Quantity went from Before to During.
	Levels Basis = iota
	// Growth: the counter Quantity grew by the events of Counts.
	Growth
	// Lines: Counts are of log lines like Message, and Quantity is their level.
	Lines
	// Silence: Counts are of the statement Message, against Quantity.
	Silence
	// Omission: Counts are of the traces in which Operation took the step Quantity.
	Omission
	// Absence: During is the share of the window without data.
	Absence
	// Sequence: Change came just before the trouble.
	Sequence
	// Objects: Stated says it all.
	Objects
	// EarlierDay: Quantity is at During, and was at Before at this time of earlier days.
	EarlierDay
)

// Finding is one change in one entity, with its evidence.
type Finding struct {
	diagnose.Entity
	Symptom Symptom
	Basis   Basis
	// Quantity names what was measured.
	Quantity       string
	Unit           evidence.Unit
	Before, During float64
	Counts         [2]stats.Count
	// Limit is the share of its limit that was reached, where that is known.
	Limit float64
	// Standing is set where the level is plainly bad, and the baseline no better.
	Standing bool

	Operation string
	// Observer is the caller that measured it, where the entity itself did not.
	Observer string
	// Caller is whose calls it concerns, where it concerns only some.
	Caller string
	// Labels are those that the change is confined to, such as a route or a pod.
	Labels telemetry.Labels
	// Message is an error's or a log line's text, and TraceID an example.
	Message, TraceID string
	// Secondhand is set where it may well be about a call, and so points elsewhere.
	Secondhand bool
	Change     *Change
	Stated     *Stated

	// Onset and End are as far as the window and its baseline show, and may be zero.
	Onset, End time.Time
	// Strength, from 0 to 1, is significance times size.
	Strength float64
	// Size is in doublings.
	Size float64
	// Trouble is set where this alone means that something is wrong.
	Trouble bool
	// Brief is set where it lasted for a small part of the window.
	Brief bool

	// Evidence without a summary is given the finding's sentence.
	Evidence []*evidence.Evidence
	// Curve, if it has a datasource, follows the quantity beyond the window. It is
	// bad on the far side of Threshold: above it, or below it if Falls.
	Curve     observed.Curve
	Threshold float64
	Falls     bool
}

// excuse leaves a finding to back a suspect, but not to be trouble.
func excuse(f *Finding) { f.Trouble, f.Strength = false, f.Strength/2 }

func isFaint(f Finding) bool { return f.Strength <= Faint }

func cite(signal telemetry.Signal, meta telemetry.Meta, summary string) *evidence.Evidence {
	return &evidence.Evidence{Signal: signal, Meta: meta, Summary: summary}
}

// charted is evidence with one line, which is named after its subject.
func charted(signal telemetry.Signal, meta telemetry.Meta, title string, unit evidence.Unit, name string, points []telemetry.Point) *evidence.Evidence {
	e := cite(signal, meta, "")
	e.Chart = &evidence.Chart{Title: title, Unit: unit, Lines: []evidence.Line{{Name: name, Points: points}}}
	return e
}
