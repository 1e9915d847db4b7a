// Package tool defines what a model can call, and the guards that every call passes.
package tool

import (
	"context"
	"encoding/json"

	"srelens/internal/evidence"
)

// Tool is one step of analysis that a model or an MCP client can ask for.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage // JSON Schema of the arguments
	// ReadOnly tools change nothing, so they may be retried.
	ReadOnly bool
	// After names a tool that opens this one: a model is offered it only once it has
	// called that. It suits tools that few questions need, and that take what the other finds.
	After string
	// MaxBytes replaces the default limit on the text of a result.
	MaxBytes int
	// Target names the datasource or gateway that a call with these arguments
	// would reach, so that one outage costs only its own calls. It may be nil.
	Target func(args json.RawMessage) string
	// Run fails with a *telemetry.Error, whose kind the guards act on.
	Run func(ctx context.Context, args json.RawMessage) (Result, error)
	// Adopt, if set, is given the result of an identical call in another run, which spared this one its own.
	Adopt func(Result)
}

// Status is how a call ended.
type Status string

// The outcomes of a call.
const (
	OK          Status = "ok"
	Empty       Status = "empty"
	Truncated   Status = "truncated"
	Invalid     Status = "invalid"
	Denied      Status = "denied"
	Unavailable Status = "unavailable"
)

// Failed reports whether the call gave no answer. An empty result is an answer.
func (s Status) Failed() bool { return s == Invalid || s == Denied || s == Unavailable }

// Result is a tool's answer. Tools return OK, Empty or Truncated; the guards
// turn errors into the other statuses.
type Result struct {
	Status Status `json:"status"`
	// Summary comes first in the text that a model reads. A result with one
	// piece of evidence, which has its own summary, needs none.
	Summary  string    `json:"summary,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
	// Evidence leaves a tool unnumbered. One stage gives it ids.
	Evidence []evidence.Evidence `json:"evidence,omitempty"`
	// Hint says what to try next, such as the corrected call after an empty result.
	Hint       string   `json:"hint,omitempty"`
	NotChecked []string `json:"not_checked,omitempty"`
	// Guidance is a hint for a model alone, on how to go on from a result.
	Guidance string `json:"-"`
	// Settled says that the findings answer the question, so a model is not sent the evidence that none cites.
	Settled bool `json:"-"`
	// Background is what the team knows, such as a runbook. No claim may rest on it.
	Background []string `json:"-"`
	// Detail is the tool's own structured answer, for a program that knows the
	// tool. No model sees it. The guards do not mask it: its sources are masked.
	Detail any `json:"-"`
}

// Finding is a conclusion that a tool draws from its evidence.
type Finding struct {
	Text     string `json:"text"`
	Evidence []int  `json:"evidence,omitempty"` // indexes into Result.Evidence
}
