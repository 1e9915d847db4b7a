package chat

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
)

const (
	// setupTimeout bounds building the agent. The run's own deadline starts after it.
	setupTimeout = time.Minute
	// unstoredFor is how long memory holds a finished run that storage does not.
	unstoredFor = 5 * time.Minute
)

// work is what a run does. It passes its steps to r.emit.
type work func(ctx context.Context, r *run, a agent.Agent) (agent.Result, error)

// run is a turn under way on this replica.
type run struct {
	svc            *Service
	caller         Caller
	id             string
	ticket         ticket
	conversationID string
	askedFrom      []evidence.Source // the sources of its context
	notes          []string          // on how its request was understood
	alert          *Alert
	setting        Setting
	past           past
	stored         bool // the turn has its place in the store
	alone          bool // it belongs to no conversation, and is stored only in its investigation
	degraded       bool // it would have, were storage up
	cancel         context.CancelCauseFunc

	log     eventLog
	stepped chan struct{} // tells keep of a new step
	saved   progress

	mu   sync.Mutex
	turn Turn
}

// execute does the work, and sees its result into the store.
func (r *run) execute(ctx context.Context, do work) {
	stopKeeping := r.keep(ctx)
	result := r.attempt(tool.WithProgress(ctx, func(text string) {
		_ = r.log.add(Event{Type: Progress, Text: r.caller.mask(text)}) // any string can be encoded
	}), do)
	stopKeeping()
	if errors.Is(context.Cause(ctx), ErrPaused) {
		result.Notes = append(result.Notes, "An administrator paused SRELens.")
	}
	if provenance := r.caller.Provenance; provenance != nil {
		result.Notes = append(result.Notes, provenance(evidenceOf(r.snapshot()))...)
	}
	result.Notes, result.Evidence = slices.Concat(r.notes, result.Notes), []evidence.Evidence{}
	ctx = context.WithoutCancel(ctx)
	t := r.snapshot()
	if result.Unanswered {
		t.Unchecked = evidence.WithoutLinks(r.caller.mask(strings.TrimSpace(r.log.shown())))
	}
	t.Result, t.FinishedAt = &result, time.Now().UTC()
	var err error
	if t.InvestigationID, err = r.file(ctx, t); err != nil {
		result.Notes = append(result.Notes, "This diagnosis could not be kept as an investigation.")
	}
	r.mu.Lock()
	r.turn = t
	r.mu.Unlock()

	// The turn is stored before it is announced, so that a follow-up finds it.
	unsaved := r.degraded || (r.stored && r.storeTurn(ctx) != nil)
	if finished := r.svc.opts.Finished; finished != nil {
		finished(r.caller.Principal, r.turn)
	}
	done := Event{Type: agent.Done, Text: t.Unchecked, Result: t.resultWith(r.past.cited(ctx, evidence.CitationsIn(result.Answer))), InvestigationID: t.InvestigationID, Degraded: unsaved}
	_ = r.log.add(done) // its parts have been encoded before
	if r.stored && r.svc.persist(ctx, r.storeEnd) {
		r.svc.drop(r.id)
		return
	}
	time.AfterFunc(unstoredFor, func() { r.svc.drop(r.id) })
	if r.degraded && r.alert == nil { // an alert's worker starts it again
		r.svc.persist(ctx, r.storeApart)
	}
}

// attempt turns every way in which work can fail into a result.
func (r *run) attempt(ctx context.Context, do work) (result agent.Result) {
	defer func() {
		if p := recover(); p != nil {
			result = ending(agent.Interrupted, fmt.Sprintf("The run failed on a fault in SRELens: %v", p))
		}
	}()
	slow := time.AfterFunc(setupTimeout, func() { r.cancel(agent.ErrInterrupted) })
	a, release, err := r.caller.Agent(ctx, r.setting)
	slow.Stop()
	if release != nil {
		defer release()
	}
	if err == nil {
		if result, err = do(ctx, r, a); err == nil {
			return result
		}
	}
	stop := agent.Interrupted
	if ctx.Err() != nil {
		stop = stopReason(ctx)
	} else if r.turn.Kind == KindChat {
		stop = agent.ModelUnavailable
	}
	return ending(stop, "The run could not start: "+evidence.WithoutLinks(r.caller.mask(err.Error())))
}

// stopReason says why work under ctx ended, when no model was involved.
func stopReason(ctx context.Context) agent.StopReason {
	switch cause := context.Cause(ctx); {
	case cause == nil:
		return agent.Answered
	case errors.Is(cause, agent.ErrInterrupted):
		return agent.Interrupted
	case errors.Is(cause, context.DeadlineExceeded):
		return agent.Deadline
	default:
		return agent.Cancelled
	}
}

// emit takes the agent's events, but for the last: execute sends that.
func (r *run) emit(e agent.Event) {
	switch e.Type {
	case agent.Text:
		r.log.addText(e.Text)
	case agent.Discard:
		_ = r.log.add(Event{Type: e.Type})
	case agent.ToolStarted:
		_ = r.log.add(Event{Type: e.Type, Tool: &Step{ToolCall: *e.Tool}}) // the arguments are valid JSON
	case agent.ToolFinished:
		if err := r.addStep(*e.Tool); err != nil {
			call := *e.Tool
			call.Result = &tool.Result{Status: tool.Unavailable, Summary: "The result cannot be shown: " + err.Error()}
			_ = r.addStep(call)
		}
	}
}

func (r *run) addStep(call agent.ToolCall) error {
	step, err := newStep(call, r.caller.mask)
	if err != nil {
		return err
	}
	var sources []evidence.Source
	for _, e := range step.Result.Evidence {
		sources = append(sources, e.Sources()...)
	}
	if err := r.log.add(Event{Type: agent.ToolFinished, Tool: &step}, sources...); err != nil {
		return err
	}
	r.mu.Lock()
	r.turn.Steps = append(r.turn.Steps, step)
	r.mu.Unlock()
	select {
	case r.stepped <- struct{}{}:
	default:
	}
	return nil
}

func (r *run) snapshot() Turn {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.turn
}

var evidenceID = regexp.MustCompile(`\bE\d+\b`)

// resultWith returns a finished turn's result, with the evidence that the turn
// found and what its answer cites of the earlier.
func (t Turn) resultWith(cited []evidence.Evidence) *agent.Result {
	result := *t.Result
	result.Evidence = append(append([]evidence.Evidence{}, cited...), evidenceOf(t)...)
	return &result
}
