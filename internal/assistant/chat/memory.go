package chat

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"srelens/internal/app/report"
	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/llm"
	"srelens/internal/assistant/tool"
	"srelens/internal/diagnose"
	"srelens/internal/evidence"
	"srelens/internal/store"
)

// Investigations are those of the org, as a caller may reach them.
type Investigations interface {
	// Similar lists those like a diagnosis, and the sources that they drew on.
	Similar(ctx context.Context, report diagnose.Report, except ...string) ([]diagnose.Similar, []evidence.Source, error)
	// File keeps a finished turn's diagnosis, if it has one, and returns its
	// investigation's id. known are those of the conversation so far, the latest last.
	File(ctx context.Context, conversation string, known []string, t Turn) (string, error)
	Rate(ctx context.Context, id, turn, verdict string, cause *string) error
	// Forget is told of each investigation of a conversation that is deleted.
	Forget(ctx context.Context, conversation, id string) error
}

// AfterDiagnosis returns the tools, with a diagnose whose results pass through amend.
func AfterDiagnosis(tools []tool.Tool, amend func(context.Context, json.RawMessage, *tool.Result, *diagnose.Report)) []tool.Tool {
	i := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == diagnoseTool })
	if i < 0 {
		return tools
	}
	tools, diagnosis := slices.Clone(tools), tools[i].Run
	tools[i].Run = func(ctx context.Context, args json.RawMessage) (tool.Result, error) {
		result, err := diagnosis(ctx, args)
		if found, ok := result.Detail.(diagnose.Report); ok && err == nil {
			amend(ctx, args, &result, &found)
			result.Detail = found
		}
		return result, err
	}
	return tools
}

// remembering returns the tools, with a diagnose that also lists similar investigations.
func (r *run) remembering(tools []tool.Tool) []tool.Tool {
	if r.caller.Memory == nil || r.degraded {
		return tools
	}
	return AfterDiagnosis(tools, func(ctx context.Context, _ json.RawMessage, result *tool.Result, found *diagnose.Report) {
		similar, sources, err := r.caller.Memory.Similar(ctx, *found, r.past.investigations...)
		if found.Similar = similar; err != nil {
			found.Notes = append(slices.Clip(found.Notes), "Earlier investigations could not be read.")
		}
		r.log.addSources(sources...)
		for _, s := range similar {
			result.Background = append(slices.Clip(result.Background), report.Recollection(s, r.setting.Zone))
		}
	})
}

// file gives the finished turn to the org's memory, and returns its investigation's id.
func (r *run) file(ctx context.Context, t Turn) (string, error) {
	if r.caller.Memory == nil || !r.stored && !r.alone {
		return "", nil
	}
	return r.caller.Memory.File(ctx, r.conversationID, r.past.investigations, r.caller.forTheOrg(t))
}

func (c Caller) forTheOrg(t Turn) Turn {
	if t = t.diagnosisOnly(); c.Provenance != nil {
		t.Result.Notes = c.Provenance(evidenceOf(t))
	}
	return t
}

// TurnOf returns a diagnosis that was made outside any run as a finished turn. service is what was asked about.
func (c Caller) TurnOf(found diagnose.Report, service string) Turn {
	// A check repeats these.
	arguments, _ := json.Marshal(agent.Subject{From: found.Window.From.Format(time.RFC3339), To: found.Window.To.Format(time.RFC3339), Service: service}) // it holds only strings
	made := tool.Tool{Name: diagnoseTool, Run: func(context.Context, json.RawMessage) (tool.Result, error) {
		return tool.Result{Evidence: found.Evidence, NotChecked: found.NotChecked, Detail: found}, nil
	}}
	// The guards mask and number its evidence, as they do in a run.
	out := tool.NewRunner([]tool.Tool{made}, evidence.NewLedger(), tool.Options{Mask: c.Mask}).Call(context.Background(), diagnoseTool, arguments)
	step, _ := newStep(agent.ToolCall{ID: rand.Text()[:9], Name: diagnoseTool, Arguments: arguments, Result: &out.Result}, c.mask) // only a proposal can fail
	step.Result.Summary = step.describe()
	now := time.Now().UTC()
	return c.forTheOrg(Turn{
		ID: newID(), Timezone: found.Window.From.Location().String(), StartedAt: now, FinishedAt: now,
		Context: Context{Service: c.mask(service), Scope: found.Scope}, Steps: []Step{step},
	})
}

// diagnosisOnly returns a finished turn without what is its asker's own: their
// question and view, a model's words and other calls, and what they were reminded of.
func (t Turn) diagnosisOnly() Turn {
	out := Turn{
		ID: t.ID, Kind: KindInvestigate, Question: "Investigate", Timezone: t.Timezone, StartedAt: t.StartedAt, FinishedAt: t.FinishedAt,
		Context: Context{Service: t.Context.Service, Scope: t.Context.Scope},
	}
	if t.Kind == KindCheck {
		out.Kind, out.Question = t.Kind, t.Question
	}
	var parts []string
	for _, step := range t.Steps {
		if step.Report == nil || step.Repeated {
			continue
		}
		step.Report = new(*step.Report)
		step.Report.Similar = nil
		out.Steps, parts = append(out.Steps, step), append(parts, step.describe())
	}
	out.Result = new(ending(agent.Answered, evidence.WithoutLinks(strings.Join(parts, "\n\n"))))
	return out
}

// Adopt starts a conversation of the caller's with copies of finished turns,
// which draw on the sources. It returns the conversation's id.
func (s *Service) Adopt(ctx context.Context, c Caller, title string, turns []Turn, sources []evidence.Source) (string, error) {
	if c.Anonymous {
		return "", invalid("sign in to continue an investigation")
	}
	if len(turns) == 0 {
		return "", invalid("there is no diagnosis to continue from")
	}
	now := time.Now().UTC()
	h := head{Owner: c.Login, Sources: sources, Summary: Summary{ID: newID(), Title: title, CreatedAt: now, UpdatedAt: now}}
	values := map[string]any{}
	var history []llm.Message
	for _, t := range turns {
		h.Turns, values[turnField(t.ID)], history = append(h.Turns, t.ID), t, append(history, t.retold()...)
		if t.Feedback != (Feedback{}) {
			h.Feedback = with(h.Feedback, t.ID, t.Feedback)
		}
		h.noteVerdict(t)
	}
	values[historyField] = history
	fields, err := store.Pack(values)
	if err == nil {
		err = s.write(ctx, c, h, "", fields)
	}
	if err != nil {
		return "", err
	}
	return h.ID, s.refer(ctx, c, h)
}

// retold is a turn as a model's history. Telemetry's words come as a tool's result, never as the model's own.
func (t Turn) retold() []llm.Message {
	history := []llm.Message{{Role: llm.User, Text: t.Question}}
	for _, step := range t.Steps {
		id := rand.Text()[:9]
		history = append(history,
			llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: id, Name: step.Name, Arguments: string(step.Arguments)}}},
			llm.Message{Role: llm.ToolResult, CallID: id, Text: tool.Render(*step.Result)})
	}
	answer := shownToUser
	if t.Kind == KindChat {
		answer = cmp.Or(t.Result.Answer, answer)
	}
	return append(history, llm.Message{Role: llm.Assistant, Text: answer})
}
