package agent

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"srelens/internal/assistant/tool"
)

func TestAnswerAndEvents(t *testing.T) {
	m := model(call("look", `{}`), say("Errors reached 97% [E1]."), say(goodAnswer))
	res, events := runAgent(t, t.Context(), newAgent(m, Limits{}), Request{Question: question})
	var types []EventType
	for _, e := range events {
		types = append(types, e.Type)
	}
	if diff := cmp.Diff([]EventType{ToolStarted, ToolFinished, Text, Discard, Text, Done}, types); diff != "" {
		t.Error(diff)
	}
	got, _ := json.Marshal(res)
	want := fmt.Sprintf(`{"answer":"Errors reached 42%% [E1].","rounds":1,"stop_reason":"answered",`+
		`"usage":{"prompt_tokens":%d,"completion_tokens":30,"estimated":false},"evidence":[{"id":"E1",`, res.Usage.PromptTokens)
	if !strings.HasPrefix(string(got), want) || !strings.HasSuffix(string(got), `"unsupported":[]}`) {
		t.Errorf("got %s", got)
	}
	if !strings.Contains(m.last(2), "97%") || strings.Contains(fmt.Sprint(res.History), "97%") {
		t.Errorf("asked for a repair with %q, and kept %v", m.last(2), res.History)
	}
	if !cmp.Equal(m.requests[0].System, m.requests[2].System) || !cmp.Equal(m.requests[0].Tools, m.requests[2].Tools) {
		t.Error("the cacheable prefix changed between rounds")
	}
}

func TestOneRepairOnly(t *testing.T) {
	const wrong = "Errors reached 97% [E1]."
	for name, second := range map[string]step{
		"no better": say(wrong), "worse": say(wrong + " So did 55% [E9]."), "failed": fail("unavailable"),
	} {
		m := model(call("look", `{}`), say(wrong), second)
		res := answerWith(t, newAgent(m, Limits{}))
		if len(m.requests) != 3 || res.Answer != wrong || len(res.Unsupported) != 1 || res.StopReason != Answered {
			t.Errorf("%s: %d requests, %+v", name, len(m.requests), res)
		}
	}
}

func TestFollowUp(t *testing.T) {
	first := answerWith(t, newAgent(model(call("look", `{}`), say(goodAnswer)), Limits{}))
	stored, _ := json.Marshal(Request{Question: "and now?", History: first.History, Evidence: first.Evidence})
	var req Request
	if err := json.Unmarshal(stored, &req); err != nil {
		t.Fatal(err)
	}
	m := model(call("look", `{}`), say("Still 42% [E1][E2]."))
	res, _ := runAgent(t, t.Context(), newAgent(m, Limits{}), req)
	if len(res.Unsupported) > 0 || len(res.Evidence) != 2 || len(res.History) != 6 || m.requests[0].Messages[3].Text != goodAnswer {
		t.Errorf("got %+v", res)
	}
}

func TestModelsThatCallNoTool(t *testing.T) {
	guess := say("It was the database.")
	for name, tc := range map[string]struct {
		steps                 []step
		answer                string
		evidence, unsupported int
	}{
		"looks when told to":      {[]step{guess, call("look", `{}`), say(goodAnswer)}, goodAnswer, 1, 0},
		"writes its call as text": {[]step{say(`<tool_call>{"name":"look","arguments":{}}</tool_call>`), say(goodAnswer)}, goodAnswer, 1, 0},
		"is given a diagnosis":    {[]step{guess, guess, say(goodAnswer)}, goodAnswer, 1, 0},
		"gives up on a bad call":  {[]step{call("diagnose", `{"n":`), guess, guess, say(goodAnswer)}, goodAnswer, 1, 0},
		"explains a refusal":      {[]step{call("propose", `{}`), say("That is switched off.")}, "That is switched off.", 0, 1},
		"ignores the diagnosis":   {[]step{guess}, "It was the database.", 1, 1},
		"needs no telemetry":      {[]step{say("Hello."), say("SKIP")}, "Hello.", 0, 0},
		"echoes the objection":    {[]step{guess, say("If it needs no telemetry, reply SKIP."), say(goodAnswer)}, goodAnswer, 1, 0},
		"guesses after a failure": {[]step{call("look", `{"fail":"denied"}`), guess}, "It was the database.", 0, 1},
	} {
		res := answerWith(t, newAgent(model(tc.steps...), Limits{}))
		if res.Answer != tc.answer || len(res.Evidence) != tc.evidence || len(res.Unsupported) != tc.unsupported {
			t.Errorf("%s: got %+v", name, res)
		}
	}
}

func TestMalformedCalls(t *testing.T) {
	flood := slices.Repeat([]string{`{}`}, 500)
	m := model(call("look", `{"n":`, ``, `[1]`), call("look", flood...), say(goodAnswer))
	res, events := runAgent(t, t.Context(), newAgent(m, Limits{}), Request{Question: question})
	if _, err := json.Marshal(events); err != nil {
		t.Error(err)
	}
	sent := m.requests[2].Messages
	for _, c := range sent[1].Calls {
		if c.Arguments != "{}" {
			t.Errorf("stored the arguments %q", c.Arguments)
		}
	}
	if !strings.Contains(sent[2].Text, "one JSON object") || len(sent[5].Calls) != maxCallsPerRound || len(res.Evidence) != 1 {
		t.Errorf("sent %+v", sent)
	}
}

func TestARepeatPointsToItsEvidenceUnlessThatWasTrimmed(t *testing.T) {
	const big = `{"rows":100}`
	m := model(call("look", big), call("look", big), call("look", `{"rows":99}`), call("look", `{"rows":98}`), call("look", big), say(goodAnswer))
	res := answerWith(t, newAgent(m, Limits{ContextTokens: 3000}))
	if !strings.Contains(m.last(2), "See [E1] above") || !strings.Contains(m.last(5), "[E1] Errors rose") || len(res.Evidence) != 3 {
		t.Errorf("first repeat: %s\nsecond: %s", m.last(2), m.last(5))
	}
}

func TestGapsAreReportedWhateverTheModelSays(t *testing.T) {
	a := newAgent(model(call("look", `{}`), call("look", `{"fail":"denied"}`, `{"fail":"invalid"}`), call("look", `{"n":1}`), say(goodAnswer)), Limits{Requests: 3})
	a.Tools.Problems = []string{"tools of corp: down"}
	want := []string{"tools of corp: down", "look (denied): logs said no", "look (unavailable): the budget of 3 backend requests is used up"}
	if diff := cmp.Diff(want, answerWith(t, a).NotChecked); diff != "" {
		t.Error(diff)
	}
}

func TestWhatTheUserTypesIsMasked(t *testing.T) {
	m := model(call("look", `{}`), say(goodAnswer))
	a := newAgent(m, Limits{})
	a.Prompt.User, a.Guards = "my key is s3cret", tool.Options{Mask: strings.NewReplacer("s3cret", "***").Replace}
	res, _ := runAgent(t, t.Context(), a, Request{Question: "does s3cret work?"})
	if all := fmt.Sprint(m.requests, res); strings.Contains(all, "s3cret") || !strings.Contains(all, "my key is ***") {
		t.Errorf("got %s", all)
	}
}

func TestRequestsThatCannotStart(t *testing.T) {
	for want, text := range map[string]string{"empty": " \n", "the limit is": strings.Repeat("a", MaxQuestionLength+1), "1000 tokens is too small": question} {
		_, err := newAgent(model(), Limits{ContextTokens: 1000}).Run(t.Context(), Request{Question: text}, func(e Event) { t.Errorf("emitted %+v", e) })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAToolIsOfferedOnceTheOneBeforeItHasBeenCalled(t *testing.T) {
	m := model(call("look", `{"rows":1}`), say(goodAnswer))
	a := newAgent(m, Limits{})
	always := len(a.Tools.Tools) + 1
	a.Tools.Tools = append(a.Tools.Tools, tool.Tool{Name: "edit", After: "look"}, tool.Tool{Name: "orphan", After: "denied"})
	runAgent(t, t.Context(), a, Request{Question: question})
	if first, second := len(m.requests[0].Tools), len(m.requests[1].Tools); first != always || second != always+1 {
		t.Errorf("offered %d tools, then %d", first, second)
	}
}
