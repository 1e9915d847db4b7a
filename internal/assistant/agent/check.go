package agent

import (
	"context"
	"slices"
	"strings"

	"srelens/internal/assistant/llm"
	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
)

// check compares an answer with all that the model was rightly told: the
// evidence, what the tools concluded from it, and the user's own words.
func (r *run) check(ctx context.Context, text string, stop StopReason) answer {
	var results []tool.Result
	for _, call := range r.made {
		results = append(results, call.Result)
	}
	held, given := WithConclusions(r.ledger.All(), results), r.given()
	against := func(archived []evidence.Evidence) answer {
		archived = slices.DeleteFunc(archived, func(e evidence.Evidence) bool {
			return slices.ContainsFunc(held, func(h evidence.Evidence) bool { return h.ID == e.ID })
		})
		checked, unsupported := evidence.Check(text, append(archived, held...), given)
		return answer{text: checked, unsupported: unsupported, stop: stop}
	}
	if r.archive == nil {
		return against(nil)
	}
	// Few answers need more than what they cite, and reading all of a long conversation is slow.
	if checked := against(r.archive.Cited(ctx, evidence.CitationsIn(text))); len(checked.unsupported) == 0 {
		return checked
	}
	return against(r.archive.All(ctx))
}

// given returns what the model was told besides the evidence.
func (r *run) given() evidence.Given {
	asked, told := []string{r.Prompt.Team, r.Prompt.User, r.Prompt.Place}, []string{r.Prompt.Scope.String()}
	for _, t := range r.Tools.Tools {
		told = append(told, t.Name)
	}
	for _, ds := range r.Prompt.Datasources {
		told = append(told, ds.UID)
	}
	for _, call := range r.made {
		result := call.Result
		asked, told = append(asked, result.Background...), append(told, result.NotChecked...)
		if len(result.Evidence) == 0 && !result.Status.Failed() { // a failure may echo what the model made up
			told = append(told, result.Summary)
		}
	}
	for _, m := range r.messages {
		if m.Role == llm.User {
			asked = append(asked, m.Text)
		}
	}
	return evidence.Given{Asked: strings.Join(asked, "\n"), Told: strings.Join(told, "\n"), Now: r.Prompt.Now}
}

// WithConclusions returns a copy of held in which each summary goes on with what
// the results concluded from that evidence. An answer may repeat either.
func WithConclusions(held []evidence.Evidence, results []tool.Result) []evidence.Evidence {
	concluded := map[string]string{} // by the id of the evidence
	for _, result := range results {
		for i, e := range result.Evidence {
			concluded[e.ID] = "\n" + result.Summary
			for _, f := range result.Findings {
				if len(f.Evidence) == 0 || slices.Contains(f.Evidence, i) {
					concluded[e.ID] += "\n" + f.Text
				}
			}
		}
	}
	held = slices.Clone(held)
	for i, e := range held {
		held[i].Summary += concluded[e.ID]
	}
	return held
}
