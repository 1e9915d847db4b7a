package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"srelens/internal/assistant/llm"
	"srelens/internal/assistant/prompt"
	"srelens/internal/assistant/tool"
)

const (
	// Below this window, the prompt and the results take their compact form.
	compactBelow       = 16_000
	compactResultBytes = 4000
	// answerTokens is kept back from the run's cap for each reply still to come.
	answerTokens = 512
	// resultTokens is the least room for results in which a run makes sense.
	resultTokens = 512
	maxShrinks   = 3 // after refusals of one request as too long
)

func (a Agent) compact() bool { return a.Limits.withDefaults().ContextTokens < compactBelow }

// System returns the system prompt in parts, as the model gets it.
func (a Agent) System() []string { return a.Prompt.System(a.compact()) }

func (r *run) outputTokens() int { return min(r.Limits.OutputTokens, r.Limits.ContextTokens/8) }

func (r *run) tokensLeft() int { return r.Limits.RunTokens - r.usage.Total() }

// frame returns a request without its messages.
func (r *run) frame(withTools bool) llm.Request {
	req := llm.Request{System: r.System()}
	if withTools {
		req.Tools = r.offered()
	} else {
		req.System = append(req.System, prompt.WrapUp())
	}
	return req
}

// offered returns the tools that need no other before them, and those that a call has opened.
func (r *run) offered() []llm.Tool {
	opened := map[string]bool{"": true}
	for _, m := range r.messages {
		for _, call := range m.Calls {
			opened[call.Name] = true
		}
	}
	for _, t := range r.Tools.Tools {
		opened[t.After] = opened[t.After] || opened[t.Name] || !r.Tools.Has(t.After)
	}
	return declared(slices.DeleteFunc(slices.Clone(r.Tools.Tools), func(t tool.Tool) bool { return !opened[t.After] }))
}

func declared(all []tool.Tool) []llm.Tool {
	var tools []llm.Tool
	for _, t := range all {
		tools = append(tools, llm.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema})
	}
	return tools
}

func (r *run) checkWindow() error {
	largest := llm.Request{System: r.System(), Tools: declared(r.Tools.Tools)}
	need := largest.Tokens() + r.messages[r.question].Tokens() + resultTokens + r.outputTokens()
	if need > r.Limits.ContextTokens {
		return fmt.Errorf("the model's context window of %d tokens is too small: the prompt, %d tools, the question and an answer need about %d",
			r.Limits.ContextTokens, len(r.Tools.Tools), need)
	}
	return nil
}

// affordsAnotherRound reports whether the cap allows a call with tools and then
// a last one, about as large.
func (r *run) affordsAnotherRound() bool {
	next := min(r.frame(true).Tokens()+size(r.messages), r.Limits.ContextTokens)
	return 2*(next+answerTokens) <= r.tokensLeft()
}

// request builds the next request within the window and the run's cap, with room
// for a reply of up to output tokens.
func (r *run) request(withTools bool, output int) (llm.Request, error) {
	req := r.frame(withTools)
	req.Messages = r.aside
	window, budget := r.Limits.ContextTokens-output, r.tokensLeft()-answerTokens
	kept, fits := trim(r.messages, r.question, min(window, budget)-req.Tokens())
	switch {
	case !fits && budget < window:
		return req, stopped(TokenLimit)
	case !fits:
		return req, llm.Errorf(llm.ContextLength, "the model's context window, of about %d tokens, is too small", r.Limits.ContextTokens)
	}
	req.Messages = slices.Concat(pointToRepeats(kept), r.aside)
	req.MaxTokens = min(output, r.tokensLeft()-req.Tokens())
	return req, nil
}

// ask gets the next reply, from the fallback model if need be.
func (r *run) ask(ctx context.Context, withTools bool) (llm.Message, error) {
	reply, err := r.askWithRetries(ctx, withTools)
	if err == nil || r.Fallback == nil || stopReason(ctx, err) != ModelUnavailable {
		return reply, err
	}
	r.note("The fallback model took over: " + err.Error())
	r.Limits.ContextTokens, r.gauge = r.configuredWindow, gauge{} // what was learned was about the other model
	r.Agent, r.messages = r.WithFallback(), llm.WithoutNative(r.messages)
	return r.askWithRetries(ctx, withTools)
}

func (r *run) askWithRetries(ctx context.Context, withTools bool) (llm.Message, error) {
	output, retried, shrinks := r.outputTokens(), false, 0
	for {
		req, err := r.request(withTools, output)
		if err != nil {
			return llm.Message{}, err
		}
		res, err := r.callModel(ctx, req, r.stream)
		if window := r.cutAt(ctx, req, res.Usage); window > 0 {
			if err = promptCut(window); !r.cut {
				r.note(fmt.Sprintf("The model's server silently cut the prompt to about %d tokens, so that reply was not used. %s", window, WindowRemedy))
			}
			r.cut = true
		}
		failure, failed := errors.AsType[*llm.Error](err)
		switch {
		case !failed:
			if res.Cut && len(res.Message.Calls) == 0 {
				r.note("The model's answer was cut short.")
			}
			return llm.RecoverCalls(res.Message, declared(r.Tools.Tools)), err
		case failure.Kind == llm.ContextLength && shrinks < maxShrinks:
			shrinks++
			r.shrinkWindow(req, failure.ContextTokens)
			output = r.outputTokens()
		case failure.Kind == llm.OutputLength && !retried:
			retried, output = true, min(2*output, r.Limits.ContextTokens-req.Tokens())
		case failure.Kind == llm.Broken && !retried:
			retried = true
		default:
			return llm.Message{}, err
		}
	}
}

// callModel is the only place that calls a model, so that no call escapes the
// quota or goes uncounted.
func (r *run) callModel(ctx context.Context, req llm.Request, onText func(string)) (llm.Response, error) {
	if err := ctx.Err(); err != nil {
		return llm.Response{}, err
	}
	if r.BeforeModel != nil {
		if err := r.BeforeModel(ctx, req.Tokens()); err != nil {
			if ctx.Err() != nil {
				return llm.Response{}, ctx.Err()
			}
			r.note(err.Error())
			return llm.Response{}, stopped(QuotaExceeded)
		}
	}
	r.discard()
	res, err := r.Model.Stream(ctx, req, onText)
	r.usage.Add(res.Usage)
	if r.AfterModel != nil {
		r.AfterModel(context.WithoutCancel(ctx), res.Usage)
	}
	return res, err
}

func (r *run) stream(text string) {
	r.streamed = true
	r.emit(Event{Type: Text, Text: text})
}

func (r *run) discard() {
	if r.streamed {
		r.streamed = false
		r.emit(Event{Type: Discard})
	}
}
