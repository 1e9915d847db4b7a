package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/tool"
	"srelens/internal/telemetry"
)

const (
	// settling is how long an incident lingers in rates after its end.
	settling = 5 * time.Minute
	// A check looks at the time since the turn's window settled, within these bounds.
	shortestCheck = 5 * time.Minute
	longestCheck  = 15 * time.Minute
	maxChecks     = 8 // calls that one check repeats
)

// CheckAgain starts a turn that repeats an earlier one's queries for now,
// without a model. It compares with the earlier baseline: against the time just
// before now, an incident that goes on would look like no change.
func (s *Service) CheckAgain(ctx context.Context, c Caller, id, turnID, idempotencyKey string) (*Stream, error) {
	turns, err := s.turns(ctx, c.owner(), id, turnID)
	if err != nil {
		return nil, err
	}
	return s.check(ctx, c, turns[0], request{conversationID: id, key: idempotencyKey})
}

// CheckIn is CheckAgain for a turn that the conversation need not hold.
func (s *Service) CheckIn(ctx context.Context, c Caller, id string, t Turn) (*Stream, error) {
	return s.check(ctx, c, t, request{conversationID: id})
}

// CheckAlone is CheckAgain outside any conversation, for the turn's investigation to keep.
func (s *Service) CheckAlone(ctx context.Context, c Caller, t Turn) (*Stream, error) {
	return s.check(ctx, c, t, request{alone: true})
}

func (s *Service) check(ctx context.Context, c Caller, t Turn, req request) (*Stream, error) {
	steps := slices.DeleteFunc(slices.Clone(t.Steps), func(step Step) bool {
		window, _ := step.windows()
		return window.IsZero() || step.Repeated || step.Proposal != nil
	})
	if len(steps) == 0 {
		return nil, invalid("this turn has no query to run again")
	}
	report, _ := t.Report() // without one, there is no diagnosis to give a baseline to
	return s.start(ctx, c, request{
		kind: KindCheck, question: "Check again", conversationID: req.conversationID, alone: req.alone, key: req.key,
		timezone: t.Timezone, repeats: t.ID, investigation: t.InvestigationID,
		context: Context{Service: t.Context.Service, Scope: t.Context.Scope}, replaceContext: true, checked: report,
		work: func(ctx context.Context, r *run, a agent.Agent) (agent.Result, error) {
			calls := callsForNow(steps, a)
			if len(calls) == 0 {
				return agent.Result{}, errors.New("the tools that this turn used are not available")
			}
			result := r.callTools(ctx, a, calls[:min(len(calls), maxChecks)])
			if len(calls) > maxChecks {
				result.Notes = append(result.Notes, fmt.Sprintf("Only the first %d of %d queries were run again.", maxChecks, len(calls)))
			}
			return result, nil
		},
	})
}

// windows returns the time that a step examined, and what it compared with.
func (s Step) windows() (window, baseline telemetry.Window) {
	if s.Report != nil {
		return s.Report.Window, s.Report.Baseline
	}
	for _, e := range s.Result.Evidence {
		window, baseline = cmp.Or(window, e.Window), cmp.Or(baseline, e.Baseline)
	}
	return window, baseline
}

func callsForNow(steps []Step, a agent.Agent) []agent.ToolCall {
	now := cmp.Or(a.Prompt.Now, time.Now()).Truncate(time.Second)
	var calls []agent.ToolCall
	for _, step := range steps {
		i := slices.IndexFunc(a.Tools.Tools, func(t tool.Tool) bool { return t.Name == step.Name && t.ReadOnly })
		if i < 0 {
			continue
		}
		if arguments, ok := step.argumentsFor(now, a.Tools.Tools[i]); ok {
			calls = append(calls, agent.ToolCall{Name: step.Name, Arguments: arguments})
		}
	}
	return calls
}

// argumentsFor moves a step's window to end at now, if its tool takes a window.
func (s Step) argumentsFor(now time.Time, t tool.Tool) (json.RawMessage, bool) {
	var schema struct{ Properties map[string]json.RawMessage }
	var arguments map[string]json.RawMessage
	if json.Unmarshal(t.Schema, &schema) != nil || schema.Properties["from"] == nil || json.Unmarshal(s.Arguments, &arguments) != nil {
		return nil, false
	}
	set := func(name, value string) { arguments[name] = fmt.Appendf(nil, "%q", value) }
	window, baseline := s.windows()
	from := now.Add(-min(max(now.Sub(window.To)-settling, shortestCheck), longestCheck))
	set("from", from.Format(time.RFC3339))
	set("to", now.Format(time.RFC3339))
	if schema.Properties["compare"] != nil && !baseline.IsZero() {
		set("compare", fmt.Sprintf("%.0fm", math.Ceil(max(now.Sub(baseline.To), now.Sub(from)).Minutes())))
	}
	data, err := json.Marshal(arguments)
	return data, err == nil
}
