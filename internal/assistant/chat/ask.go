package chat

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/llm"
)

// Question is all that a client may send to the model.
type Question struct {
	Question       string  `json:"question"`
	ConversationID string  `json:"conversation_id,omitempty"`
	Timezone       string  `json:"timezone,omitempty"`
	Context        Context `json:"context,omitzero"`
	// ReplaceContext takes nothing over from the previous turn's context.
	ReplaceContext bool   `json:"replace_context,omitempty"`
	IdempotencyKey string `json:"-"`
}

// Ask starts a run of the agent. The run does not end with ctx.
func (s *Service) Ask(ctx context.Context, c Caller, q Question) (*Stream, error) {
	question := strings.TrimSpace(q.Question)
	if question == "" {
		return nil, invalid("the question is empty")
	}
	if err := checkLength("the question", question, agent.MaxQuestionLength); err != nil {
		return nil, err
	}
	return s.start(ctx, c, request{
		kind: KindChat, question: question, conversationID: q.ConversationID, timezone: q.Timezone,
		context: q.Context, replaceContext: q.ReplaceContext, key: q.IdempotencyKey, work: askModel,
	})
}

// checkPicked refuses a question with a newly picked window or service that an
// investigation would be refused for. Where that cannot be looked up, the question is asked.
func (r *run) checkPicked(ctx context.Context) error {
	c, last := r.turn.Context, r.past.last.Context
	unchanged := c.From == last.From && c.To == last.To && c.Service == last.Service
	if unchanged || r.caller.Subject == nil || r.svc.meter.Throttle(ctx, r.caller.Account(), "lookups", lookupsPerMinute) != nil {
		return nil
	}
	_, err := r.caller.Subject(ctx, r.setting.Zone, Context{From: c.From, To: c.To, Service: c.Service, Scope: c.Scope})
	if wrong, ok := errors.AsType[*FieldError](err); ok {
		return wrong
	}
	return nil
}

func checkLength(what, text string, limit int) error {
	if n := utf8.RuneCountInString(text); n > limit {
		return invalid("%s has %d characters; the limit is %d", what, n, limit)
	}
	return nil
}

func askModel(ctx context.Context, r *run, a agent.Agent) (agent.Result, error) {
	if a.Model == nil {
		return agent.Result{}, errors.New("no model is configured")
	}
	var notes []string
	if r.degraded {
		notes = []string{"Storage was down, so this answer had no history or personal context."}
	} else if err := r.svc.Personalise(ctx, r.caller, &a.Prompt); err != nil {
		notes = []string{"Your personal or team context could not be read."}
	}
	if place := r.turn.Context.text(); place != "" {
		a.Prompt.Place = "Asked from this view of Grafana: " + place
	}
	a.Tools.Tools = r.remembering(r.sharingDiagnoses(a.Tools.Tools))
	if r.turn.Context.DashboardUID != "" { // its uid need not be found first
		for i := range a.Tools.Tools {
			a.Tools.Tools[i].After = ""
		}
	}
	result, err := r.metered(a).Run(ctx, agent.Request{
		Question: r.turn.Question, History: r.past.history, Evidence: r.past.concluded(r.past.evidence), Archive: &r.past,
		Subject: r.turn.Context.subject(),
	}, r.emit)
	result.Notes = append(notes, result.Notes...)
	return result, err
}

// metered puts the quota around each of the agent's model calls.
func (r *run) metered(a agent.Agent) agent.Agent {
	account := r.caller.Account()
	a.BeforeModel = func(ctx context.Context, _ int) error { return r.svc.meter.CheckTokens(ctx, account) }
	a.AfterModel = func(ctx context.Context, usage llm.Usage) {
		r.svc.meter.Charge(ctx, account, usage.PromptTokens, usage.CompletionTokens)
	}
	return a
}
