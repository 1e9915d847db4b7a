package agent

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"srelens/internal/assistant/llm"
)

// counting is a script behind a server that reports count(tokens) of each prompt.
type counting struct {
	*script
	count func(tokens int) int
}

func (c counting) Stream(ctx context.Context, req llm.Request, onText func(string)) (res llm.Response, err error) {
	if req.MaxTokens > 16 {
		res, err = c.script.Stream(ctx, req, onText)
	}
	res.Usage.PromptTokens = c.count(req.MinTokens() * 6 / 5)
	return res, err
}

// cutting returns the ways in which a server counts a prompt beyond its window.
func cutting(window int) map[string]func(int) int {
	beyond := func(kept int) func(int) int {
		return func(tokens int) int {
			if tokens > window {
				return kept
			}
			return tokens
		}
	}
	return map[string]func(int) int{"to the window": beyond(window), "to half": beyond(window/2 + 2), "by whole messages": beyond(window - 700)}
}

func TestAPromptThatWasCutIsNotAnsweredFrom(t *testing.T) {
	for name, count := range cutting(8192) {
		m := model(forever(`"rows":100`))
		res, err := newAgent(counting{m, count}, Limits{}).Run(t.Context(), Request{Question: question}, func(Event) {})
		if err != nil || res.Answer != goodAnswer || len(res.Notes) != 1 || !strings.Contains(res.Notes[0], "OLLAMA_CONTEXT_LENGTH") {
			t.Errorf("%s: got %q with %q, %v", name, res.Answer, res.Notes, err)
		}
		if last := m.requests[len(m.requests)-1]; last.MinTokens()*6/5 > 8192 {
			t.Errorf("%s: the answer came from a prompt of %d tokens", name, last.MinTokens())
		}
	}
}

func TestAWindowTooSmallToAdaptToLeavesTheDiagnosisAndTheRemedy(t *testing.T) {
	a := newAgent(counting{model(say("A guess.")), cutting(2048)["to the window"]}, Limits{})
	a.Tools.Tools[1].Description = strings.Repeat("As long as all tools. ", 450)
	res, _ := a.Run(t.Context(), Request{Question: question}, func(Event) {})
	if res.StopReason != ModelUnavailable || !strings.Contains(res.Answer, "Diagnosed") || !strings.Contains(fmt.Sprint(res.Notes), WindowRemedy) {
		t.Errorf("got %+v", res)
	}
}

func TestASlightCutIsToldByTheWindowsEdge(t *testing.T) {
	m := model(call("look", `{"rows":100}`), say(goodAnswer))
	a := newAgent(counting{m, cutting(3072)["to the window"]}, Limits{})
	a.Tools.Tools[1].Description = strings.Repeat("As long as all tools. ", 150)
	if res, _ := a.Run(t.Context(), Request{Question: question}, func(Event) {}); !strings.Contains(fmt.Sprint(res.Notes), "about 3072 tokens") {
		t.Errorf("got %q after %d tokens", res.Notes, m.requests[1].MinTokens()*6/5)
	}
}

func TestLowCountsThatMeanNoCut(t *testing.T) {
	seen, calls, offset := 0, 0, 0
	for name, count := range map[string]func(int) int{
		"a constant": func(int) int { return 1000 },
		"a round number by chance": func(tokens int) int {
			if calls++; calls == 2 {
				offset = 4096 - tokens
			}
			return tokens + offset
		},
		"without the cache": func(tokens int) int {
			fresh := tokens - seen
			if seen = tokens; fresh < 1000 { // the padding changes how the prompt begins, so none of it is cached
				return tokens
			}
			return fresh
		},
	} {
		a := newAgent(counting{model(forever(`"rows":100`)), count}, Limits{MaxRounds: 4})
		a.Guards.MaxBytes = 12_000
		res, _ := a.Run(t.Context(), Request{Question: question}, func(Event) {})
		if res.Answer != goodAnswer || len(res.Notes) > 0 {
			t.Errorf("%s: got %q with %q", name, res.Answer, res.Notes)
		}
	}
}

func TestProbe(t *testing.T) {
	m := model(call("look", `{"seconds":3600}`), say("done"))
	if window, err := newAgent(m, Limits{}).Probe(t.Context()); err != nil || window != 0 || len(m.requests) != 4 {
		t.Fatalf("got %d, %v after %d requests", window, err, len(m.requests))
	}
	if len(m.last(1)) < 10_000 || len(m.requests[2].Messages) != 7 || len(m.requests[2].Tools) != 3 || len(m.requests[3].Tools) != 0 {
		t.Errorf("sent %+v", m.requests)
	}
	if _, err := newAgent(model(say("done")), Limits{}).Probe(t.Context()); llm.KindOf(err) != llm.Refused {
		t.Errorf("a model that calls no tool: got %v", err)
	}
	for name, count := range cutting(4096) {
		a := newAgent(counting{model(call("ping", `{}`)), count}, Limits{})
		a.Tools.Tools[1].Description = strings.Repeat("As long as all tools. ", 350)
		if window, _ := a.Probe(t.Context()); window == 0 || window > 4096 {
			t.Errorf("%s: found a window of %d", name, window)
		}
	}
}
