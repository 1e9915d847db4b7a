package agent

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"srelens/internal/assistant/llm"
	"srelens/internal/assistant/prompt"
	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
)

// run is the state of one question.
type run struct {
	Agent
	ledger   *evidence.Ledger
	archive  Archive
	runner   *tool.Runner
	emit     func(Event)
	subject  Subject
	wrapUpAt time.Time // when tools stop, to leave time for an answer

	history  []llm.Message // the earlier turns, of which messages may hold only some
	messages []llm.Message
	question int           // its index in messages
	aside    []llm.Message // a rejected answer and our objection: sent, but not kept
	streamed bool          // provisional text is showing
	nudged   bool          // the model was told to look before it answers
	assisted bool          // diagnose was run for it
	repaired bool          // it had its one chance to repair an answer
	stuck    bool          // it cannot correct its call, so tools are of no more use
	refusals []string      // the one refusal that the latest rounds all got
	draft    *answer       // the answer that was sent back
	made     []madeCall

	configuredWindow int
	gauge

	rounds int
	usage  llm.Usage
	notes  []string
}

// answer is how a run ends.
type answer struct {
	text        string
	unsupported []evidence.Unsupported
	stop        StopReason
	ours        bool // the model gave none
}

func newRun(ctx context.Context, a Agent, req Request, emit func(Event)) *run {
	var mu sync.Mutex
	deadline, _ := ctx.Deadline()
	r := &run{
		Agent:    a,
		ledger:   evidence.NewLedger(req.Evidence...),
		wrapUpAt: deadline.Add(-time.Until(deadline) / 4),
		archive:  req.Archive,
		subject:  req.Subject,
		history:  recap(req.History),
		emit: func(e Event) {
			mu.Lock()
			defer mu.Unlock()
			emit(e)
		},
	}
	for _, text := range []*string{&req.Question, &r.Prompt.User, &r.Prompt.Team, &r.Prompt.Place, &r.subject.From, &r.subject.To, &r.subject.Service} {
		*text = r.mask(*text)
	}
	if r.Prompt.Now.IsZero() {
		r.Prompt.Now = time.Now().UTC()
	}
	if r.compact() && r.Guards.MaxBytes == 0 {
		r.Guards.MaxBytes = compactResultBytes
	}
	r.configuredWindow = a.Limits.ContextTokens
	r.runner = tool.NewRunner(a.Tools.Tools, r.ledger, r.Guards)
	sent, omitted := recent(r.history)
	r.messages, r.Prompt.OmitsTurns = sent, omitted != nil
	r.question = len(r.messages)
	r.messages = append(slices.Clone(r.messages), llm.Message{Role: llm.User, Text: req.Question})
	return r
}

// loop asks the model until it answers. Each pass uses up a round, the one
// nudge or the one repair, so it ends.
func (r *run) loop(ctx context.Context) answer {
	for {
		limit := r.limitReached()
		reply, err := r.ask(ctx, limit == "")
		if err == nil && limit != "" && len(reply.Calls) > 0 {
			err = stopped(limit) // it was offered no tools, and called one anyway
		}
		switch {
		case err != nil:
			return r.giveUp(ctx, err)
		case len(reply.Calls) > 0:
			r.rounds++
			earlier := len(r.made)
			r.runCalls(ctx, reply)
			r.rescue(ctx, r.made[earlier:])
		case limit != "":
			return r.check(ctx, reply.Text, limit)
		default:
			if final, ok := r.review(ctx, reply); ok {
				return final
			}
		}
	}
}

// limitReached names the limit that makes the next model call the last, if any.
func (r *run) limitReached() StopReason {
	switch {
	case r.rounds >= r.Limits.MaxRounds || r.stuck:
		return RoundLimit
	case !time.Now().Before(r.wrapUpAt):
		return Deadline
	case r.rounds > 0 && !r.affordsAnotherRound():
		return TokenLimit
	default:
		return ""
	}
}

// review accepts a reply as the answer, or else sets up another try.
func (r *run) review(ctx context.Context, reply llm.Message) (final answer, ok bool) {
	checked := r.check(ctx, reply.Text, Answered)
	blind := !r.assisted && len(r.ledger.All()) == 0 && len(r.Tools.Tools) > 0 && !slices.ContainsFunc(r.made, r.informs)
	switch {
	case blind && !r.nudged:
		r.nudged = true
		r.sendBack(checked, prompt.LookFirst())
	case blind && (strings.Trim(reply.Text, " .*`\"") == prompt.NoTelemetry || !r.Tools.Has(diagnoseTool)):
		return *r.draft, true
	case blind:
		// The model cannot call tools. It may still explain a diagnosis.
		r.rounds++
		r.assisted = true
		r.note("The model made no valid tool call, so SRELens ran diagnose for it.")
		r.diagnose(ctx)
	case r.draft != nil && len(r.draft.unsupported) < len(checked.unsupported):
		return *r.draft, true
	case len(checked.unsupported) == 0 || r.repaired || len(r.ledger.All()) == 0:
		return checked, true
	default:
		r.repaired = true
		r.sendBack(checked, prompt.Repair(checked.unsupported))
	}
	return answer{}, false
}

// informs reports whether a call gave the model something to tell. That a proposal
// was refused is an answer, but that a query to a datasource was malformed is not.
func (r *run) informs(c madeCall) bool {
	query := slices.ContainsFunc(r.Tools.Tools, func(t tool.Tool) bool {
		return t.Name == c.name && (t.Target != nil || t.Name == diagnoseTool)
	})
	return c.valid() || !query
}

func (r *run) sendBack(draft answer, objection string) {
	r.draft = &draft
	r.aside = []llm.Message{{Role: llm.Assistant, Text: draft.text}, {Role: llm.User, Text: objection}}
}

// stopped is the error of a model call that a limit prevented.
type stopped StopReason

func (s stopped) Error() string { return string(s) }

func stopReason(ctx context.Context, err error) StopReason {
	if limit, ok := errors.AsType[stopped](err); ok {
		return StopReason(limit)
	}
	switch {
	case ctx.Err() == nil:
		return ModelUnavailable
	case errors.Is(context.Cause(ctx), ErrInterrupted):
		return Interrupted
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return Deadline
	default:
		return Cancelled
	}
}

func (r *run) mask(text string) string {
	if r.Guards.Mask == nil {
		return text
	}
	return r.Guards.Mask(text)
}

func (r *run) note(text string) {
	if text = r.mask(text); !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
	}
}

func (r *run) finish(a answer) Result {
	history := recap(slices.Concat(r.history, r.messages[r.question:], []llm.Message{{Role: llm.Assistant, Text: a.text}}))
	return Result{
		Answer:      a.text,
		Rounds:      r.rounds,
		StopReason:  a.stop,
		Usage:       r.usage,
		Evidence:    r.ledger.All(),
		Unsupported: append([]evidence.Unsupported{}, a.unsupported...),
		Scope:       r.Prompt.Scope,
		NotChecked:  r.notChecked(),
		Notes:       r.notes,
		Unanswered:  a.ours,
		History:     pruned(history),
	}
}
