package chat

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"srelens/internal/app/report"
	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/llm"
	"srelens/internal/assistant/tool"
	"srelens/internal/diagnose"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

const (
	diagnoseTool = "diagnose"
	// rivalsTold is how many suspects an answer names when none is the cause.
	rivalsTold  = 3
	shownToUser = "The user has been shown these results."
)

// Investigation asks for a diagnosis. Every part is optional.
type Investigation struct {
	From    string          `json:"from,omitempty"`
	To      string          `json:"to,omitempty"`
	Service string          `json:"service,omitempty"`
	Scope   telemetry.Scope `json:"scope,omitempty"`
	// Context fills in what the fields above leave out.
	Context Context `json:"context,omitzero"`
	// ReplaceContext takes nothing over from the previous turn's context.
	ReplaceContext bool   `json:"replace_context,omitempty"`
	ConversationID string `json:"conversation_id,omitempty"`
	Timezone       string `json:"timezone,omitempty"`
	IdempotencyKey string `json:"-"`
	// Alert is set by the worker that investigates one.
	Alert *Alert `json:"-"`
}

// Subject is what an investigation is about.
type Subject struct {
	Window  telemetry.Window // zero if the incident is to be searched for
	Service string
	Scope   telemetry.Scope
	Notes   []string
}

// Investigate starts a diagnosis that needs no model. The run does not end with ctx.
func (s *Service) Investigate(ctx context.Context, c Caller, in Investigation) (*Stream, error) {
	from := in.Context
	if in.From != "" || in.To != "" {
		from.From, from.To = in.From, in.To
	}
	from.Service, from.Scope = cmp.Or(in.Service, from.Service), from.Scope.With(in.Scope)
	return s.start(ctx, c, request{
		kind: KindInvestigate, conversationID: in.ConversationID, timezone: in.Timezone, alert: in.Alert,
		context: from, replaceContext: in.ReplaceContext, key: in.IdempotencyKey,
		work: func(ctx context.Context, r *run, a agent.Agent) (agent.Result, error) {
			if !a.Tools.Has(diagnoseTool) {
				return agent.Result{}, errors.New("the diagnose tool is not available")
			}
			arguments, _ := json.Marshal(r.turn.Context.subject()) // it holds only strings
			return r.callTools(ctx, a, []agent.ToolCall{{Name: diagnoseTool, Arguments: arguments}}), nil
		},
	})
}

// lookupsPerMinute bounds what refused investigations, which count as no request, cost the datasources.
const lookupsPerMinute = 60

// settleSubject refuses an investigation of nothing, and names any other after what it examines.
func (r *run) settleSubject(ctx context.Context) error {
	c := &r.turn.Context
	subject := Subject{Service: c.Service, Scope: c.Scope}
	if r.caller.Subject != nil {
		err := r.svc.meter.Throttle(ctx, r.caller.Account(), "lookups", lookupsPerMinute)
		if err == nil {
			subject, err = r.caller.Subject(ctx, r.setting.Zone, *c)
		}
		if err != nil {
			return err
		}
	}
	c.Service, c.Scope, r.setting.Scope, r.notes = subject.Service, subject.Scope, subject.Scope, subject.Notes
	r.turn.Question = "Investigate"
	if c.Service != "" {
		r.turn.Question += " " + c.Service
	}
	if len(c.Scope) > 0 {
		r.turn.Question += " in " + c.Scope.String()
	}
	if !subject.Window.IsZero() {
		r.turn.Question += " from " + subject.Window.In(r.setting.Zone).String()
	}
	return nil
}

// callTools makes calls that no model chose, under the agent's guards and
// limits. It leaves a history from which a model can answer a follow-up.
func (r *run) callTools(ctx context.Context, a agent.Agent, calls []agent.ToolCall) agent.Result {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(a.Limits.Deadline, agent.DefaultLimits.Deadline))
	defer cancel()
	ctx, _ = telemetry.WithBudget(ctx, cmp.Or(a.Limits.Requests, agent.DefaultLimits.Requests))
	runner := tool.NewRunner(r.remembering(r.sharingDiagnoses(a.Tools.Tools)), evidence.NewLedger(r.past.evidence...), a.Guards)

	history := append(slices.Clone(r.past.history), llm.Message{Role: llm.User, Text: r.turn.Question})
	notChecked := slices.Clone(a.Tools.Problems)
	for i := range notChecked {
		notChecked[i] = r.caller.mask(notChecked[i])
	}
	var parts []string
	for _, call := range calls {
		if ctx.Err() != nil {
			break
		}
		call.ID = rand.Text()[:9] // a form that every provider takes
		r.emit(agent.Event{Type: agent.ToolStarted, Tool: &call})
		out := runner.Call(ctx, call.Name, call.Arguments)
		call.Duration, call.Repeated, call.Result = out.Duration, out.Repeated, &out.Result
		r.emit(agent.Event{Type: agent.ToolFinished, Tool: &call})
		history = append(history,
			llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: call.ID, Name: call.Name, Arguments: string(call.Arguments)}}},
			llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: out.Text})
		notChecked = append(notChecked, out.Result.NotChecked...)
	}
	for _, step := range r.snapshot().Steps {
		parts = append(parts, step.describe())
	}
	result := ending(stopReason(ctx), cmp.Or(evidence.WithoutLinks(strings.Join(parts, "\n\n")), "The run was stopped."))
	result.Rounds, result.Scope, result.NotChecked = 1, a.Prompt.Scope, slices.Compact(slices.Sorted(slices.Values(notChecked)))
	if r.degraded {
		result.Notes = []string{"Storage was down when this ran."}
	}
	// The answer quotes telemetry, which must not speak with the model's voice.
	result.History = append(history, llm.Message{Role: llm.Assistant, Text: shownToUser})
	return result
}

// describe says what a step found, in the tool's own words.
func (s Step) describe() string {
	if s.Result.Status.Failed() {
		return "This could not be checked: " + s.Result.Summary
	}
	var lines []string
	if s.Report != nil {
		lines = append(lines, s.Report.Summary+"\n")
		for _, line := range report.Brief(*s.Report, s.Report.Window.From.Location()) {
			lines = append(lines, fmt.Sprintf("- %s: %s", line.Label, line.Text))
		}
		for _, c := range s.Report.ThenAndNow {
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf("- %s, %s: %s [%s]", c.Service, c.Name, c.Text(), strings.Join(c.Evidence, ", ")), " []"))
		}
		for rank, suspect := range s.Report.Suspects {
			if suspect.Cause || (s.Report.Verdict == diagnose.CauseUnclear && rank < rivalsTold) {
				lines = append(lines, fmt.Sprintf("- %s: %s [%s]", suspect.Service, suspect.Summary, strings.Join(suspect.Evidence, ", ")))
			}
		}
	} else {
		lines = append(lines, s.Result.Summary+"\n")
		for _, e := range s.Result.Evidence {
			lines = append(lines, fmt.Sprintf("- %.500s [%s]", e.Summary, e.ID))
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
