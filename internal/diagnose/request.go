// Package diagnose is the vocabulary of a diagnosis: what is asked, what can be
// blamed and what is reported. The steps are in the packages below it, and
// pipeline runs them. docs/contributing/method.md explains the method.
package diagnose

import (
	"context"
	"slices"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/telemetry"
)

// Request says what to investigate.
type Request struct {
	// Window is the incident. When it is zero, one is looked for in Search.
	Window telemetry.Window
	Search telemetry.Window
	// Baseline is a time when all was well. It defaults to the calm time before Window.
	Baseline telemetry.Window
	// Figures, if set, are those of an earlier cause, to be read again for Window.
	Figures []Figure
	// Now, if set, is when the data ends.
	Now time.Time
	// Service, if set, narrows the suspects to it and what it depends on.
	Service string
	Scope   telemetry.Scope
	Zone    *time.Location // for the times in the report; nil means UTC
	// Topology lists whom each service calls, beside what the telemetry shows.
	Topology map[string][]string
	// Metrics holds the user's word on what metrics mean.
	Metrics metric.Table
	// MaxRequests caps the backend requests; zero means DefaultMaxRequests.
	MaxRequests int
	// Changes, if set, lists the deploys and alerts in a range.
	Changes func(context.Context, telemetry.Window) ([]telemetry.Change, error)
	// Without switches detectors off, to measure what each contributes.
	Without []Detector
	// Progress, if set, is told of each stage, in words.
	Progress func(stage string)
	// FirstFinding, if set, is told in a sentence of the first sign of trouble, and again of what the first look shows.
	FirstFinding func(string)
	// Admit, if set, is called before the bulk is read, with about how many series that
	// is. It may wait for memory, which release gives back.
	Admit func(ctx context.Context, series int) (release func(), err error)
}

// DefaultMaxRequests is the request budget of one diagnosis. It leaves room
// under 400 for resolving the scope and the service first.
const DefaultMaxRequests = 380

// Detector names one part of the method.
type Detector string

// The detectors.
const (
	MetricShifts   Detector = "metrics"
	SpanTiming     Detector = "span-timing"
	SpanErrors     Detector = "span-errors"
	SkippedCalls   Detector = "skipped-calls"
	ErrorLogs      Detector = "error-logs"
	SilentLogs     Detector = "silent-logs"
	Profiles       Detector = "profiles"
	Rollouts       Detector = "rollouts"
	CallGraph      Detector = "call-graph"
	Places         Detector = "places"
	CoverageChecks Detector = "coverage"
	ClusterObjects Detector = "cluster"
)

// Detectors lists them all.
var Detectors = []Detector{
	MetricShifts, SpanTiming, SpanErrors, SkippedCalls, ErrorLogs, SilentLogs, Profiles, Rollouts, CallGraph, Places, CoverageChecks, ClusterObjects,
}

// Uses reports whether the detector is on.
func (r Request) Uses(d Detector) bool { return !slices.Contains(r.Without, d) }

// Validate says what is wrong with the request.
func (r Request) Validate() error {
	switch {
	case r.Window.IsZero() && r.Search.Empty():
		return telemetry.Errorf(telemetry.Invalid, "a window, or a range to look for one in, is needed")
	case !r.Window.IsZero() && r.Window.Empty():
		return telemetry.Errorf(telemetry.Invalid, "the window ends before it starts")
	case r.Baseline.IsZero():
		return nil
	case r.Window.IsZero():
		return telemetry.Errorf(telemetry.Invalid, "a baseline needs a window to be compared with")
	case r.Baseline.Empty():
		return telemetry.Errorf(telemetry.Invalid, "the baseline ends before it starts")
	case !r.Baseline.Intersect(r.Window).IsZero():
		return telemetry.Errorf(telemetry.Invalid, "the baseline overlaps the window: choose a time when all was well")
	default:
		return nil
	}
}
