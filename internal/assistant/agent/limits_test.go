package agent

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"srelens/internal/assistant/llm"
	"srelens/internal/assistant/tool"
)

func TestRoundLimit(t *testing.T) {
	for set, rounds := range map[int]int{0: 10, 3: 3} {
		m := model(forever(`"rows":1`))
		res := answerWith(t, newAgent(m, Limits{MaxRounds: set}))
		if res.StopReason != RoundLimit || res.Rounds != rounds || len(m.requests) != rounds+1 || res.Answer != goodAnswer {
			t.Errorf("%d requests, %+v", len(m.requests), res)
		}
	}
	res := answerWith(t, newAgent(model(call("look", `{}`)), Limits{}))
	if res.StopReason != RoundLimit || res.Rounds != 10 || strings.Count(res.Answer, "Errors rose to 42%. [E1]") != 1 {
		t.Errorf("a model that calls tools it was not offered: %+v", res)
	}
}

func TestAModelThatCannotCorrectItsCallIsGivenADiagnosis(t *testing.T) {
	wrong := call("diagnose", `{"metric":"error"}`)
	m := model(wrong, wrong, wrong, say(goodAnswer))
	res := answerWith(t, newAgent(m, Limits{}))
	if res.StopReason != RoundLimit || res.Rounds != 3 || len(res.Evidence) == 0 || len(m.requests) != 4 {
		t.Errorf("%d requests, %+v", len(m.requests), res)
	}
}

func TestAModelWithEvidenceIsNotLeftToRepeatABadCall(t *testing.T) {
	wrong := call("diagnose", `{"metric":"error"}`)
	m := model(call("look", `{}`), wrong, wrong, wrong, say(goodAnswer))
	if res := answerWith(t, newAgent(m, Limits{})); res.StopReason != RoundLimit || res.Rounds != 4 || len(res.Evidence) != 1 || res.Answer != goodAnswer {
		t.Errorf("got %+v", res)
	}
}

func TestAModelThatSpendsItsRoundsOnNothingLeavesADiagnosis(t *testing.T) {
	res := answerWith(t, newAgent(model(call("diagnose", `{"metric":"error"}`)), Limits{MaxRounds: 2}))
	if res.StopReason != RoundLimit || !res.Unanswered || !strings.Contains(res.Answer, "model-free diagnosis") {
		t.Errorf("got %+v", res)
	}
}

func TestOneRoundOfBadCallsIsNotBeingStuck(t *testing.T) {
	m := model(call("look", `{}`), call("look", `{"n":2}`), call("look", `[1]`, `[2]`, `[3]`), say(goodAnswer))
	if res := answerWith(t, newAgent(m, Limits{})); res.StopReason != Answered {
		t.Errorf("got %+v", res)
	}
}

func TestTokenCap(t *testing.T) {
	for _, limit := range []int{100, 2500, 8000, 30_000} {
		m := model(forever(`"rows":100`))
		res := answerWith(t, newAgent(m, Limits{RunTokens: limit, MaxRounds: 1000}))
		if res.StopReason != TokenLimit || res.Usage.Total() > limit || (limit > 100 && res.Answer != goodAnswer) {
			t.Errorf("cap %d: used %d, %s: %s", limit, res.Usage.Total(), res.StopReason, res.Answer)
		}
		for _, req := range m.requests {
			if limit -= req.Tokens(); req.MaxTokens > limit {
				t.Errorf("a reply may take %d tokens of the %d left", req.MaxTokens, limit)
			}
		}
	}
}

func TestQuotaIsCheckedBeforeEachCall(t *testing.T) {
	m := model(forever(`"rows":1`))
	a := newAgent(m, Limits{})
	a.BeforeModel = func(context.Context, int) error {
		if len(m.requests) == 2 {
			return errors.New("no tokens until midnight")
		}
		return nil
	}
	res := answerWith(t, a)
	if res.StopReason != QuotaExceeded || len(m.requests) != 2 || !strings.Contains(res.Answer, "[E2]") || res.Notes[0] != "no tokens until midnight" {
		t.Errorf("%d requests, %+v", len(m.requests), res)
	}
}

func TestSmallContext(t *testing.T) {
	m := model(forever(`"rows":100`))
	a := newAgent(m, Limits{ContextTokens: 8192})
	a.Tools.Tools[1].Description = strings.Repeat("As long as all tools. ", 450)
	if res := answerWith(t, a); res.Rounds != 10 || res.Answer != goodAnswer {
		t.Errorf("got %+v", res)
	}
	for i, req := range m.requests {
		if req.Tokens()+req.MaxTokens > 8192 || req.Messages[0].Text != question || len(req.System[0]) > 1500 || len(m.last(i)) > compactResultBytes {
			t.Errorf("request %d has %d tokens", i, req.Tokens())
		}
	}
}

func TestContextLengthRefusalsAreTrimmedAndRetried(t *testing.T) {
	for _, stated := range []int{0, 5000} {
		next, refusals := forever(`"rows":100`), 0
		m := model(func(ctx context.Context, req llm.Request) (llm.Message, error) {
			if req.Tokens() > 5000 {
				refusals++
				return llm.Message{}, &llm.Error{Kind: llm.ContextLength, ContextTokens: stated}
			}
			return next(ctx, req)
		})
		if res := answerWith(t, newAgent(m, Limits{})); res.Answer != goodAnswer || res.Rounds != 10 || refusals != 1 {
			t.Errorf("stated %d: %d refusals in %d rounds, %s", stated, refusals, res.Rounds, res.Answer)
		}
	}
}

func TestCallsRunConcurrentlyUpToTheCap(t *testing.T) {
	for parallel, want := range map[int]time.Duration{0: 10 * time.Second, 2: 20 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			m := model(call("look", `{"seconds":10}`, `{"seconds":10,"n":1}`, `{"seconds":10,"n":2}`), say(goodAnswer))
			answerWith(t, newAgent(m, Limits{ParallelCalls: parallel}))
			if took := time.Since(start); took != want {
				t.Errorf("took %s, want %s", took, want)
			}
		})
	}
}

func TestDeadline(t *testing.T) {
	for want, m := range map[string]*script{
		goodAnswer:                 model(forever(`"seconds":20`)),
		"Errors rose to 42%. [E1]": model(call("look", `{}`), hang),
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			res := answerWith(t, newAgent(m, Limits{Deadline: time.Minute}))
			if res.StopReason != Deadline || !strings.Contains(res.Answer, want) || time.Since(start) > time.Minute {
				t.Errorf("after %s: %+v", time.Since(start), res)
			}
		})
	}
}

func TestCancellingStopsTheQueries(t *testing.T) {
	for cause, want := range map[error]StopReason{nil: Cancelled, ErrInterrupted: Interrupted} {
		synctest.Test(t, func(t *testing.T) { // which fails if a query outlives it
			ctx, cancel := context.WithCancelCause(t.Context())
			time.AfterFunc(time.Second, func() { cancel(cause) })
			m, start := model(call("look", `{"seconds":50}`)), time.Now()
			res, _ := runAgent(t, ctx, newAgent(m, Limits{}), Request{Question: question})
			if res.StopReason != want || len(m.requests) != 1 || res.Usage.Total() == 0 || time.Since(start) != time.Second {
				t.Errorf("got %+v", res)
			}
		})
	}
}

func TestABrokenOrCutReplyIsRetriedOnce(t *testing.T) {
	for kind, output := range map[llm.ErrorKind]int{llm.Broken: 100, llm.OutputLength: 200} {
		m := model(fail(kind), call("look", `{}`), say(goodAnswer))
		if res := answerWith(t, newAgent(m, Limits{OutputTokens: 100})); res.StopReason != Answered || len(res.History) != 4 || m.requests[1].MaxTokens != output {
			t.Errorf("%s once: %+v", kind, res)
		}
		m = model(fail(kind))
		if res := answerWith(t, newAgent(m, Limits{})); res.StopReason != ModelUnavailable || len(m.requests) != 2 {
			t.Errorf("%s always: %d requests, %+v", kind, len(m.requests), res)
		}
	}
}

func TestFallbackModel(t *testing.T) {
	signed := func(context.Context, llm.Request) (llm.Message, error) {
		return llm.Message{Calls: []llm.Call{{Name: "look", Native: llm.Native{"signature": []byte(`"x"`)}}}}, nil
	}
	first, second := model(signed, fail(llm.Unavailable)), model(call("look", `{"n":1}`), say(goodAnswer))
	a := newAgent(first, Limits{})
	a.Fallback = second
	res := answerWith(t, a)
	if res.StopReason != Answered || len(first.requests) != 2 || !strings.Contains(res.Notes[0], "fallback") {
		t.Errorf("got %+v", res)
	}
	if first.requests[1].Messages[1].Calls[0].Native == nil || second.requests[0].Messages[1].Calls[0].Native != nil {
		t.Error("a provider's own fields must go back to it alone")
	}
}

func TestNoModelAnswers(t *testing.T) {
	res := answerWith(t, newAgent(model(call("look", `{}`), fail(llm.Refused)), Limits{}))
	const want = "No model answered.\n\nThis is the model-free diagnosis, which may not answer your question.\n\n" +
		"Diagnosed (09:50, 10:05).\n\n- api fails on x [E2]\n\nEvidence so far:\n\n- Errors rose to 42%. [E1]"
	if res.StopReason != ModelUnavailable || res.Answer != want || res.Rounds != 1 || !slices.Contains(res.Notes, "it is refused") {
		t.Errorf("got %+v", res)
	}
	for text, window := range map[string]string{
		"09:50-10:05 사이에 왜?":                         "(09:50, 10:05)",
		"from 2026-03-02T09:50:00-06:00 to 10:05 pm": "(2026-03-02T09:50:00-06:00, 10:05 pm)",
		"since 09:50":    "(, )",
		"99:00 to 10:05": "(, )",
	} {
		if res, _ := runAgent(t, t.Context(), newAgent(model(fail(llm.Unavailable)), Limits{}), Request{Question: text}); !strings.Contains(res.Answer, window) {
			t.Errorf("%s: got %s", text, res.Answer)
		}
	}
	if res := answerWith(t, newAgent(model(say("A guess."), fail(llm.Unavailable)), Limits{})); !strings.Contains(res.Answer, "Diagnosed") {
		t.Errorf("after a guess: %s", res.Answer)
	}
	a := Agent{Model: model(fail(llm.Unavailable)), Tools: tool.Set{}}
	if res := answerWith(t, a); res.Answer != "No model answered." {
		t.Errorf("without diagnose: %s", res.Answer)
	}
}

func TestTheModelFreeDiagnosisIsOfWhatTheUserPicked(t *testing.T) {
	picked := Subject{From: "08:00", To: "08:30", Service: "unknown to the tool"}
	for text, window := range map[string]string{"why?": "(08:00, 08:30)", question: "(09:50, 10:05)"} {
		res, events := runAgent(t, t.Context(), newAgent(model(fail(llm.Unavailable)), Limits{}), Request{Question: text, Subject: picked})
		if !strings.Contains(string(events[0].Tool.Arguments), picked.Service) || !strings.Contains(res.Answer, window) {
			t.Errorf("%s: began with %s, and got %s", text, events[0].Tool.Arguments, res.Answer)
		}
	}
}
