package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"srelens/internal/assistant/llm"
	"srelens/internal/assistant/tool"
)

func TestALongConversationKeepsItsSubjectAndItsLatestTurns(t *testing.T) {
	var last Result
	var m *script
	for turn := range 50 {
		signed := func(ctx context.Context, req llm.Request) (llm.Message, error) {
			message, err := call("look", `{"rows":3}`, `{"rows":2}`, `{"rows":1}`)(ctx, req)
			message.Native = llm.Native{"signature": json.RawMessage(`"x"`)}
			return message, err
		}
		m = model(signed, say(strings.Repeat(fmt.Sprintf("Errors reached 42%% [E%d]. ", 3*turn+1), 20)))
		last, _ = runAgent(t, t.Context(), newAgent(m, Limits{}), Request{Question: fmt.Sprint("question ", turn), History: last.History, Evidence: last.Evidence})
		if last.StopReason != Answered || len(last.Unsupported) > 0 {
			t.Fatalf("turn %d: %s, %v", turn, last.StopReason, last.Unsupported)
		}
	}
	sent, _ := json.Marshal(m.requests[0])
	for text, want := range map[string]bool{
		`"question 0"`: true, `"question 1"`: false, `"question 45"`: true, "This gave [E14": true, "are left out": true, "a log line": false, "signature": false,
	} {
		if strings.Contains(string(sent), text) != want {
			t.Errorf("%s sent: %t", text, !want)
		}
	}
	if len(last.History) > 40 || !cmp.Equal(recap(last.History), last.History) {
		t.Errorf("kept %d messages", len(last.History))
	}
}

func TestResultsThatNoAnswerTellsKeepTheirGist(t *testing.T) {
	kept := recap([]llm.Message{
		{Role: llm.User, Text: "Investigate"},
		{Role: llm.Assistant, Calls: []llm.Call{{ID: "a", Name: "diagnose"}}},
		{Role: llm.ToolResult, CallID: "a", Text: tool.Delimit("tool_result", "Status: ok\n> It is media.\n[E1] Errors"+strings.Repeat("\n| a row", 700))},
		{Role: llm.Assistant, Text: "The user has been shown these results."},
		{Role: llm.User, Text: "why?"},
		{Role: llm.Assistant, Text: goodAnswer},
	})
	if gist := kept[2].Text; !strings.Contains(gist, "It is media.") || len(gist) > gistBytes {
		t.Errorf("kept %d bytes: %.100s", len(gist), gist)
	}
}
