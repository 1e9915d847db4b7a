package agent

import (
	"fmt"
	"slices"
	"strings"

	"srelens/internal/assistant/llm"
	"srelens/internal/assistant/tool"
)

const (
	// recapTokens is the room for the turns between the first and the latest.
	recapTokens = 2000
	// gistBytes is what stays of a turn's results where its answer does not tell them.
	gistBytes = 3000
)

// recap returns the history without what a follow-up can do without. An answer
// stands for the results that it cites: of the latest turn's calls only the ids of
// their evidence stay, and of earlier ones nothing. Reasoning ends with its turn.
func recap(history []llm.Message) []llm.Message {
	turns := split(llm.WithoutNative(history), llm.User)
	for i, turn := range turns {
		answer := turn[len(turn)-1]
		if i < len(turns)-1 && len(turn) > 2 && strings.Contains(answer.Text, "[E") {
			turns[i] = []llm.Message{turn[0], answer}
			continue
		}
		for j, m := range turn {
			switch ids := tool.EvidenceIn(m.Text); {
			case m.Role != llm.ToolResult:
			case len(ids) > 0 && strings.Contains(answer.Text, "[E"):
				turn[j].Text = fmt.Sprintf("This gave [%s]. Repeat the call to read it again.", strings.Join(ids, ", "))
			default: // such as after Investigate, whose results were the answer
				turn[j].Text = tool.Shorten(m.Text, gistBytes/max(1, (len(turn)-2)/2))
			}
		}
	}
	return slices.Concat(turns...)
}

// recent returns the turns that a model is sent: the first, which set the subject, the
// latest, and as many before that as have room. It also returns the last turn that had none.
func recent(history []llm.Message) (sent, omitted []llm.Message) {
	turns := split(history, llm.User)
	room := recapTokens
	for from := len(turns) - 1; from > 1; from-- {
		if room -= size(turns[from-1]); room < 0 {
			return slices.Concat(turns[0], slices.Concat(turns[from:]...)), turns[from-1]
		}
	}
	return history, nil
}

// pruned returns the history without the turns that will never be sent again. One
// of them stays, by which the next run knows that some are missing.
func pruned(history []llm.Message) []llm.Message {
	sent, omitted := recent(history)
	if omitted == nil {
		return history
	}
	first := split(sent, llm.User)[0]
	return slices.Concat(first, omitted, sent[len(first):])
}
