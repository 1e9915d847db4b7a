// Package agent answers a question by letting a model call tools, within limits
// that the model cannot change, and checks the answer against the evidence.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"srelens/internal/assistant/llm"
	"srelens/internal/assistant/prompt"
	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// Agent is what one user's runs work with. It is cheap to make, and holds no
// state of a run.
type Agent struct {
	Model llm.Model
	// Fallback, if set, takes over for the rest of a run in which Model fails.
	Fallback llm.Model
	// These replace the model's limits for the fallback, if set.
	FallbackContextTokens, FallbackOutputTokens int

	Tools  tool.Set
	Prompt prompt.Layers
	Limits Limits
	Guards tool.Options

	// BeforeModel, if set, is asked before each model call, with an estimate of
	// its prompt. An error ends the run with QuotaExceeded, and is shown.
	BeforeModel func(ctx context.Context, promptTokens int) error
	// AfterModel, if set, is told the usage of each call that BeforeModel let
	// through, however it ended. Its context is never cancelled.
	AfterModel func(ctx context.Context, usage llm.Usage)
}

// Limits bound one run. A zero field takes its default.
type Limits struct {
	MaxRounds     int           // of tool calls; then one model call without tools
	ContextTokens int           // the model's window
	OutputTokens  int           // of one reply; at most an eighth of the window
	RunTokens     int           // of all model calls together
	ParallelCalls int           // tool calls that run at once
	Requests      int           // to the datasources, from all tool calls together
	Deadline      time.Duration // the last quarter is kept for the answer
}

// DefaultLimits holds the defaults.
var DefaultLimits = Limits{
	MaxRounds:     10,
	ContextTokens: 128_000,
	OutputTokens:  8192,
	RunTokens:     200_000,
	ParallelCalls: 4,
	Requests:      2000,
	Deadline:      10 * time.Minute,
}

func (l Limits) withDefaults() Limits {
	return Limits{
		MaxRounds:     cmp.Or(l.MaxRounds, DefaultLimits.MaxRounds),
		ContextTokens: cmp.Or(l.ContextTokens, DefaultLimits.ContextTokens),
		OutputTokens:  cmp.Or(l.OutputTokens, DefaultLimits.OutputTokens),
		RunTokens:     cmp.Or(l.RunTokens, DefaultLimits.RunTokens),
		ParallelCalls: cmp.Or(l.ParallelCalls, DefaultLimits.ParallelCalls),
		Requests:      cmp.Or(l.Requests, DefaultLimits.Requests),
		Deadline:      cmp.Or(l.Deadline, DefaultLimits.Deadline),
	}
}

// MaxQuestionLength is the most characters that a question may have.
const MaxQuestionLength = 16_000

// Request is a question. A follow-up carries the History and Evidence of the
// previous Result.
type Request struct {
	Question string
	History  []llm.Message
	Evidence []evidence.Evidence
	// Archive, if set, has the rest of the evidence. Then Evidence need hold only the newest.
	Archive Archive
	// Subject is what the user picked to look at, for a diagnosis that no model steers.
	Subject Subject
}

// Archive reads the evidence of earlier turns, as WithConclusions returns it.
type Archive interface {
	Cited(ctx context.Context, ids []string) []evidence.Evidence
	All(ctx context.Context) []evidence.Evidence
}

// Subject holds the diagnose tool's arguments.
type Subject struct {
	From    string `json:"from,omitempty"`
	To      string `json:"to,omitempty"`
	Service string `json:"service,omitempty"`
}

// StopReason says why a run ended.
type StopReason string

// The stop reasons.
const (
	Answered         StopReason = "answered"
	RoundLimit       StopReason = "round_limit"
	TokenLimit       StopReason = "token_limit"
	QuotaExceeded    StopReason = "quota_exceeded"
	Deadline         StopReason = "deadline"
	ModelUnavailable StopReason = "model_unavailable"
	Cancelled        StopReason = "cancelled"
	Interrupted      StopReason = "interrupted"
)

// ErrInterrupted is the cause of cancellation that tells a run that its
// process is stopping, and not that the user gave up.
var ErrInterrupted = errors.New("the server is stopping")

// Result is how a run ended. Its JSON form is a public contract.
type Result struct {
	Answer     string     `json:"answer"`
	Rounds     int        `json:"rounds"` // of tool calls
	StopReason StopReason `json:"stop_reason"`
	Usage      llm.Usage  `json:"usage"`
	// Evidence is that of the request and of the run.
	Evidence    []evidence.Evidence    `json:"evidence"`
	Unsupported []evidence.Unsupported `json:"unsupported"`
	Scope       telemetry.Scope        `json:"scope,omitempty"`
	NotChecked  []string               `json:"not_checked,omitempty"`
	// Notes tell the user what went wrong on the way, such as why a model failed.
	Notes []string `json:"notes,omitempty"`
	// Unanswered marks an Answer that SRELens wrote because the model gave none.
	Unanswered bool `json:"-"`
	// History is what a follow-up needs of the conversation so far.
	History []llm.Message `json:"-"`
}

// Run answers one question. It passes each event to emit, never concurrently,
// and ends with Done. It fails, before any event, only for a request that
// cannot be started; whatever goes wrong later is a Result with a StopReason.
func (a Agent) Run(ctx context.Context, req Request, emit func(Event)) (Result, error) {
	req.Question = strings.TrimSpace(req.Question)
	if req.Question == "" {
		return Result{}, errors.New("the question is empty")
	}
	if n := utf8.RuneCountInString(req.Question); n > MaxQuestionLength {
		return Result{}, fmt.Errorf("the question has %d characters; the limit is %d", n, MaxQuestionLength)
	}
	if err := a.Prompt.Validate(); err != nil {
		return Result{}, err
	}
	a.Limits = a.Limits.withDefaults()
	ctx, cancel := context.WithTimeout(ctx, a.Limits.Deadline)
	defer cancel()
	ctx, _ = telemetry.WithBudget(ctx, a.Limits.Requests)

	r := newRun(ctx, a, req, emit)
	if err := r.checkWindow(); err != nil {
		return Result{}, err
	}
	result := r.finish(r.loop(ctx))
	r.emit(Event{Type: Done, Result: &result})
	return result, nil
}
