package chat

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/llm"
	"srelens/internal/assistant/prompt"
	"srelens/internal/assistant/tool"
	"srelens/internal/assistant/toolset/observe"
	"srelens/internal/dataset/simulate"
	"srelens/internal/diagnose"
	"srelens/internal/evidence"
	"srelens/internal/source/folder"
	"srelens/internal/telemetry"
)

// The real tools and diagnosis, on the synthetic demo incident.
func TestInvestigateThenCheckAgain(t *testing.T) {
	sim, builder := must(simulate.New(simulate.Options{Scenario: simulate.DefaultScenario, Seed: 1})), folder.NewBuilder(folder.Options{})
	is(t, sim.Emit(builder), nil)
	data, truth := builder.Build(), sim.Truth()
	s, _, _ := replicas(t)
	ctx, c := t.Context(), user("editor", scripted{})
	first, _ := ask(t, s, c, "why", "")
	id := first.ConversationID

	now := truth.Window.To
	c.Agent = func(ctx context.Context, s Setting) (agent.Agent, func(), error) {
		o := observe.Options{Catalog: data.Catalog(), Now: func() time.Time { return now }, Zone: s.Zone, Scope: s.Scope, Baseline: s.Baseline, Figures: s.Figures}
		return agent.Agent{Tools: tool.Compose(ctx, tool.Local(observe.Tools(o))), Prompt: prompt.Layers{Now: now}}, nil, nil
	}
	wait := func(stream *Stream, err error) Turn { return must(must(stream, err).Wait(ctx)) }
	is(t, failure(wait(s.Investigate(ctx, c, Investigation{From: "teatime"})).Report()), ErrInvalid)

	turn := wait(s.Investigate(ctx, c, Investigation{
		From: truth.Window.From.Format(time.RFC3339), To: truth.Window.To.Format(time.RFC3339), Scope: truth.Scope, ConversationID: id,
	}))
	report := must(turn.Report())
	top := report.Suspects[0]
	equal(t, top.Service, truth.Culprits[0].Name)
	equal(t, report.Evidence[0].ID, "E2")
	cited := evidenceID.FindAllString(string(must(json.Marshal(turn.Steps[0].Report))), -1)
	equal(t, slices.DeleteFunc(cited, func(id string) bool { return slices.Contains(ids(report.Evidence), id) }), nil)
	contains(t, turn.Result.Answer, top.Evidence[0])

	during := must(wait(s.CheckAgain(ctx, c, id, turn.ID, "")).Report())
	equal(t, during.Verdict, diagnose.CauseFound)
	equal(t, during.Baseline, report.Baseline)
	now = data.Coverage().To
	after := must(wait(s.CheckAgain(ctx, c, id, turn.ID, "")).Report())
	equal(t, after.Verdict, diagnose.NoAnomaly)
	signals := map[telemetry.Signal]bool{}
	for i, c := range after.ThenAndNow {
		rise := *c.Then - *c.Before
		if *during.ThenAndNow[i].Now < *c.Before+rise/2 || *c.Now > *c.Before+rise/10 {
			t.Errorf("%s: %s, and while it went on: %s", c.Name, c.Text(), during.ThenAndNow[i].Text())
		}
		signals[after.Evidence[slices.Index(ids(after.Evidence), c.Evidence[0])].Signal] = true
	}
	equal(t, len(signals), 3)
	contains(t, top.Summary, "to "+after.ThenAndNow[0].Unit.Format(*after.ThenAndNow[0].Then))

	conversation := must(s.Get(ctx, c, id))
	equal(t, conversation.Finding, report.Summary)
	draft := string(must(Export(conversation, "postmortem", "UTC")))
	contains(t, draft, "## Impact", "## Timeline", "Checked again", "## Cause\n\n- **"+top.Service, "## Evidence", "## Open questions")
	contains(t, string(must(Export(conversation, "markdown", ""))), "Cause found", "# Check again", "## Then and now")

	var sent []llm.Message
	ask(t, s, user("editor", scripted{seen: func(r llm.Request) { sent = r.Messages }}), "explain", id)
	equal(t, slices.ContainsFunc(sent, func(m llm.Message) bool { return m.Role == llm.ToolResult && strings.Contains(m.Text, top.Service) }), true)
}

func TestACalmDiagnosisDoesNotHideACause(t *testing.T) {
	simulated(t, func(t *testing.T, a, _ *Service) {
		cause := diagnose.Report{
			Verdict: diagnose.CauseFound, Summary: "cart fails [E1].", ToTellApart: "hunter2", Evidence: []evidence.Evidence{{ID: "E1"}},
			Suspects: []diagnose.Suspect{{Fault: &diagnose.Fault{Summary: "hunter2", NextStep: "Change hunter2.", Evidence: []string{"E1"}}}},
			Changes:  []diagnose.Event{{Remark: diagnose.Remark{Summary: "hunter2", Evidence: []string{"E1"}}}},
		}
		calm := diagnose.Report{Verdict: diagnose.NoAnomaly, Summary: "All is well."}
		var id string
		var steps []Step
		for _, report := range []diagnose.Report{calm, cause, calm} {
			c := withAgent(user("editor", scripted{}), agent.Agent{}, fixedTool(diagnoseTool, tool.Result{Evidence: found, Detail: report}))
			c.Mask = strings.NewReplacer("hunter2", "***").Replace
			stream := must(a.Investigate(t.Context(), c, Investigation{ConversationID: id}))
			id, steps = stream.ConversationID, append(steps, must(stream.Wait(t.Context())).Steps...)
		}
		equal(t, must(a.Get(t.Context(), user("editor", scripted{}), id)).Finding, "cart fails [E2].")
		got := must(Turn{Steps: steps}.Report())
		equal(t, got.Suspects[0].Fault, &diagnose.Fault{Summary: "***", NextStep: "Change ***.", Evidence: []string{"E2"}})
		equal(t, got.Changes[0].Remark, diagnose.Remark{Summary: "***", Evidence: []string{"E2"}})
		equal(t, got.ToTellApart+" "+cause.Suspects[0].Fault.Summary, "*** hunter2")
	})
}

func TestCheckAgainMovesTheWindowAndKeepsTheBaseline(t *testing.T) {
	type arguments struct {
		From    string `json:"from,omitempty"`
		To      string `json:"to,omitempty"`
		Compare string `json:"compare,omitempty"`
	}
	simulated(t, func(t *testing.T, a, _ *Service) {
		var got arguments
		window := telemetry.Window{From: time.Now()}.Before(30 * time.Minute)
		look := tool.New(tool.Tool{Name: "look", ReadOnly: true}, func(_ context.Context, in arguments) (tool.Result, error) {
			got = in
			return tool.Result{Evidence: []evidence.Evidence{{Summary: "checkout is failing.", Window: window, Baseline: window.Before(time.Hour)}}}, nil
		})
		c := withAgent(user("editor", scripted{}), agent.Agent{Model: scripted{}}, look)
		run, _ := ask(t, a, c, "why", "")
		time.Sleep(12 * time.Minute)
		result := readAll(t, must(a.CheckAgain(t.Context(), c, run.ConversationID, run.ID, ""))).done().Result
		equal(t, got, arguments{window.To.Add(settling).Format(time.RFC3339), time.Now().Format(time.RFC3339), "42m"})
		equal(t, result.Answer, "- checkout is failing. [E2]")
		equal(t, result.Usage.Total(), 0)
	})
}

// diagnosing gives c a diagnose tool that takes ten seconds, and counts its runs.
func diagnosing(c Caller, runs *atomic.Int32) Caller {
	report := diagnose.Report{Verdict: diagnose.CauseFound, Summary: "The key hunter2 leaked."}
	diagnosis := tool.New(tool.Tool{Name: diagnoseTool, ReadOnly: true}, func(ctx context.Context, _ struct {
		From string `json:"from,omitempty"`
	}) (tool.Result, error) {
		runs.Add(1)
		tool.Progress(ctx, "A first sign.")
		tool.Progress(ctx, "So far, hunter2.")
		time.Sleep(10 * time.Second)
		return tool.Result{Evidence: found, Detail: report}, ctx.Err()
	})
	c.Mask = strings.NewReplacer("hunter2", "***").Replace
	return withAgent(c, agent.Agent{}, diagnosis)
}

func TestEqualInvestigationsShareTheirWork(t *testing.T) {
	simulated(t, func(t *testing.T, a, _ *Service) {
		var runs atomic.Int32
		engineer := func(n int, rights string) Caller {
			c := diagnosing(user(strconv.Itoa(n), scripted{}), &runs)
			c.Rights = rights
			return c
		}
		var streams []*Stream
		start := func(c Caller, in Investigation) {
			streams = append(streams, must(a.Investigate(t.Context(), c, in)))
			synctest.Wait()
		}
		for n := range 30 {
			start(engineer(n, "all"), Investigation{})
		}
		equal(t, runs.Load(), 1)

		otherOrg := engineer(0, "all")
		otherOrg.Org = 2
		for _, c := range []Caller{otherOrg, engineer(0, "some"), engineer(0, ""), engineer(1, "")} {
			start(c, Investigation{})
		}
		for _, in := range []Investigation{{From: "09:50"}, {Timezone: "UTC"}, {Scope: telemetry.Scope{"cluster": "eu"}}} {
			start(engineer(0, "all"), in)
		}
		equal(t, runs.Load(), 8)

		is(t, a.Cancel(t.Context(), engineer(0, "all"), streams[0].RunID), nil)
		equal(t, must(streams[0].Wait(t.Context())).Result.StopReason, agent.Cancelled)
		for _, stream := range streams[1:] {
			events := readAll(t, stream)
			equal(t, events.types(), []agent.EventType{Started, agent.ToolStarted, Progress, Progress, agent.ToolFinished, agent.Done})
			equal(t, events[3].Text, "So far, ***.")
			equal(t, must(must(stream.Wait(t.Context())).Report()).Summary, "The key *** leaked.")
		}
	})
}

func TestModelsShareEqualDiagnosesToo(t *testing.T) {
	simulated(t, func(t *testing.T, a, _ *Service) {
		var runs, adopted atomic.Int32
		diagnosis := tool.New(tool.Tool{Name: diagnoseTool, ReadOnly: true, Adopt: func(tool.Result) { adopted.Add(1) }}, func(context.Context, struct{}) (tool.Result, error) {
			runs.Add(1)
			time.Sleep(10 * time.Second)
			return tool.Result{Evidence: found, Detail: diagnose.Report{Verdict: diagnose.CauseFound}}, nil
		})
		var streams []*Stream
		for n, rights := range []string{"all", "all", "all", "some"} {
			c := withAgent(user(strconv.Itoa(n), scripted{}), agent.Agent{Model: scripted{}}, diagnosis)
			c.Rights = rights
			streams = append(streams, must(a.Ask(t.Context(), c, Question{Question: "why"})))
		}
		for _, stream := range streams {
			equal(t, ids(readAll(t, stream).done().Result.Evidence), []string{"E1"})
		}
		equal(t, []int32{runs.Load(), adopted.Load()}, []int32{2, 2})
	})
}

func TestASharedDiagnosisEndsWhenEveryoneHasStopped(t *testing.T) {
	simulated(t, func(t *testing.T, a, _ *Service) {
		var running atomic.Int32
		diagnosis := tool.New(tool.Tool{Name: diagnoseTool, ReadOnly: true}, func(ctx context.Context, _ struct{}) (tool.Result, error) {
			running.Add(1)
			defer running.Add(-1)
			select {
			case <-ctx.Done():
			case <-time.After(10 * time.Second):
			}
			return tool.Result{Evidence: found, Detail: diagnose.Report{Verdict: diagnose.CauseFound}}, ctx.Err()
		})
		c := withAgent(user("editor", scripted{}), agent.Agent{}, diagnosis)
		start := func() *Stream { return must(a.Investigate(t.Context(), c, Investigation{})) }
		for i, stream := range []*Stream{start(), start()} {
			synctest.Wait()
			is(t, a.Cancel(t.Context(), c, stream.RunID), nil)
			synctest.Wait()
			equal(t, running.Load(), int32(1-i))
		}
		equal(t, must(must(start().Wait(t.Context())).Report()).Verdict, diagnose.CauseFound)
	})
}
