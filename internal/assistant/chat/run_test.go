package chat

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/llm"
	"srelens/internal/assistant/quota"
	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	"srelens/internal/store"
	"srelens/internal/telemetry"
)

// simulated runs a test on a fake clock, with two replicas.
func simulated(t *testing.T, test func(t *testing.T, a, b *Service)) {
	synctest.Test(t, func(t *testing.T) {
		a, b, _ := replicas(t)
		test(t, a, b)
	})
}

func TestAFollowUpContinuesOnAnotherReplica(t *testing.T) {
	simulated(t, func(t *testing.T, a, b *Service) {
		var last llm.Request
		c := user("editor", scripted{seen: func(r llm.Request) { last = r }})
		place := Context{PanelTitle: "Checkout errors", Scope: telemetry.Scope{"environment": "staging"}}
		first := readAll(t, must(a.Ask(t.Context(), c, Question{Question: "why", Timezone: "Europe/Berlin", Context: place})))
		equal(t, first.types(), []agent.EventType{Started, agent.ToolStarted, agent.ToolFinished, agent.Text, agent.Done})
		equal(t, first[3].Text, first.done().Result.Answer)

		build := c.Agent
		c.Agent = func(ctx context.Context, s Setting) (agent.Agent, func(), error) {
			if s.Zone.String() != "Europe/Berlin" || s.Scope["environment"] != "staging" {
				t.Errorf("the follow-up's setting is %+v", s)
			}
			return build(ctx, s)
		}
		id := first[0].Run.ConversationID
		_, done := ask(t, b, c, "since when", id)
		equal(t, last.Messages[0].Text, "why")
		contains(t, strings.Join(last.System, "\n"), "Checkout errors")
		equal(t, ids(done.Result.Evidence), []string{"E1", "E2"})
		equal(t, ids(evidenceOf(must(a.Get(t.Context(), c, id)).Turns...)), []string{"E1", "E2"})
		equal(t, b.Quota().Status(t.Context(), c.Account()).Tokens(), 4*callUsage.Total())
		synctest.Wait()
		equal(t, len(a.runs)+len(b.runs), 0)
	})
}

func TestAQuestionWithNoZoneIsInTheConfiguredOneOrElseTheServers(t *testing.T) {
	simulated(t, func(t *testing.T, a, _ *Service) {
		chicago := must(time.LoadLocation("America/Chicago"))
		for configured, want := range map[*time.Location]*time.Location{nil: time.Local, chicago: chicago} {
			c := user("editor", scripted{})
			c.QuotaZone = configured
			var got *time.Location
			build := c.Agent
			c.Agent = func(ctx context.Context, s Setting) (agent.Agent, func(), error) {
				got = s.Zone
				return build(ctx, s)
			}
			readAll(t, must(a.Ask(t.Context(), c, Question{Question: "why"})))
			equal(t, got.String(), want.String())
		}
	})
}

func TestARunIsFollowedFromAnyReplicaAndAnyEvent(t *testing.T) {
	simulated(t, func(t *testing.T, a, b *Service) {
		c, unread, release := held(t, a)
		remote := must(b.Follow(t.Context(), c, unread.RunID, 1))
		equal(t, readUntil(t, remote, agent.ToolFinished).types(), []agent.EventType{agent.ToolStarted, agent.ToolFinished})
		is(t, failure(b.Ask(t.Context(), c, Question{Question: "and", ConversationID: unread.ConversationID})), ErrBusy)

		quiet, cancel := context.WithTimeout(t.Context(), 3*leaseTTL)
		defer cancel()
		is(t, failure(remote.Next(quiet)), context.DeadlineExceeded)
		equal(t, must(b.Get(t.Context(), c, unread.ConversationID)).Turns[0].Result, nil)
		equal(t, a.Active(), 1)

		release()
		equal(t, readAll(t, remote).done().Result.StopReason, agent.Answered)
		equal(t, len(readAll(t, must(a.Follow(t.Context(), c, unread.RunID, 0)))), 5)
		equal(t, must(must(b.Follow(t.Context(), c, unread.RunID, 99)).Wait(t.Context())).Result.StopReason, agent.Answered)
		time.Sleep(eventsTTL)
		is(t, failure(b.Follow(t.Context(), c, unread.RunID, 0)), ErrNotFound)
	})
}

func TestStopping(t *testing.T) {
	for name, test := range map[string]struct {
		stop func(t *testing.T, a, b *Service, c Caller, run string) error
		want agent.StopReason
	}{
		"cancel here":      {func(t *testing.T, a, _ *Service, c Caller, run string) error { return a.Cancel(t.Context(), c, run) }, agent.Cancelled},
		"cancel elsewhere": {func(t *testing.T, _, b *Service, c Caller, run string) error { return b.Cancel(t.Context(), c, run) }, agent.Cancelled},
		"pause":            {func(t *testing.T, _, b *Service, c Caller, _ string) error { return b.SetPaused(t.Context(), c, true) }, agent.Cancelled},
		"deadline":         {func(*testing.T, *Service, *Service, Caller, string) error { return nil }, agent.Deadline},
		"shutdown": {func(t *testing.T, a, _ *Service, c Caller, _ string) error {
			grace, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			is(t, a.Close(grace), nil)
			is(t, failure(a.Ask(t.Context(), c, Question{Question: "late"})), store.ErrUnavailable)
			return nil
		}, agent.Interrupted},
	} {
		t.Run(name, func(t *testing.T) {
			simulated(t, func(t *testing.T, a, b *Service) {
				c, stream, _ := held(t, a)
				synctest.Wait()
				is(t, test.stop(t, a, b, c, stream.RunID), nil)
				equal(t, readAll(t, stream).done().Result.StopReason, test.want)
				turn := must(b.Get(t.Context(), c, stream.ConversationID)).Turns[0]
				equal(t, turn.Result.StopReason, test.want)
				equal(t, ids(evidenceOf(turn)), []string{"E1"})
				equal(t, b.Quota().Status(t.Context(), c.Account()).Tokens(), 2*callUsage.Total())
			})
		})
	}
}

func TestADeadReplicasRunIsInterruptedWithItsEvidence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b, cut := replicas(t)
		c, stream, _ := held(t, a)
		synctest.Wait()
		cut()
		result := readAll(t, must(b.Follow(t.Context(), c, stream.RunID, 0))).done().Result
		equal(t, result.StopReason, agent.Interrupted)
		equal(t, ids(result.Evidence), []string{"E1"})

		_, done := ask(t, b, user("editor", scripted{}), "again", stream.ConversationID)
		equal(t, ids(done.Result.Evidence), []string{"E1", "E2"})
		equal(t, must(b.Get(t.Context(), c, stream.ConversationID)).Turns[0].Result.StopReason, agent.Interrupted)
	})
}

func TestALateTurnOverwritesNothing(t *testing.T) {
	simulated(t, func(t *testing.T, a, b *Service) {
		c, stream, release := held(t, a)
		synctest.Wait()
		is(t, b.store.Leave(t.Context(), c.owner().leaseKey(stream.RunID), stream.RunID), nil) // as after an outage
		ask(t, b, user("editor", scripted{}), "newer", stream.ConversationID)
		release()
		equal(t, readAll(t, stream).done().Degraded, true)
		history := must(b.recall(t.Context(), c, stream.ConversationID)).history
		equal(t, history[0].Text, "newer")
	})
}

func TestOneOfManyFollowUpsStarts(t *testing.T) {
	simulated(t, func(t *testing.T, a, b *Service) {
		run, _ := ask(t, a, user("editor", scripted{}), "why", "")
		outcomes := make(chan error)
		for i := range 20 {
			go func() {
				c := user("editor", scripted{hold: make(chan struct{})})
				outcomes <- failure([]*Service{a, b}[i%2].Ask(t.Context(), c, Question{Question: "and", ConversationID: run.ConversationID}))
			}()
		}
		counts := map[error]int{}
		for range 20 {
			counts[<-outcomes]++
		}
		equal(t, counts, map[error]int{nil: 1, ErrBusy: 19})
	})
}

func TestTheQuotaIsCheckedBeforeEachModelCall(t *testing.T) {
	simulated(t, func(t *testing.T, a, b *Service) {
		c := user("editor", scripted{})
		c.Limits = quota.Limits{DailyTokens: callUsage.Total(), RequestsPerMinute: 2}
		_, done := ask(t, a, c, "why", "")
		equal(t, done.Result.StopReason, agent.QuotaExceeded)
		equal(t, ids(done.Result.Evidence), []string{"E1"})

		limit := func(err error) string {
			if exceeded, ok := errors.AsType[*quota.Exceeded](err); ok {
				return exceeded.Limit
			}
			return ""
		}
		equal(t, limit(failure(b.Ask(t.Context(), c, Question{Question: "why"}))), quota.DailyTokens)
		is(t, failure(b.Investigate(t.Context(), c, Investigation{})), nil)
		equal(t, limit(failure(b.Investigate(t.Context(), c, Investigation{}))), quota.RequestsPerMinute)
	})
}

func TestRefusedRequestsCostAndLeaveNothing(t *testing.T) {
	simulated(t, func(t *testing.T, a, b *Service) {
		c := user("editor", scripted{})
		for _, q := range []Question{
			{Question: " \n"},
			{Question: strings.Repeat("왜", agent.MaxQuestionLength+1)},
			{Question: "why", Timezone: "Mars/Olympus"},
			{Question: "why", Context: Context{PanelTitle: strings.Repeat("x", maxContextBytes)}},
		} {
			is(t, failure(a.Ask(t.Context(), c, q)), ErrInvalid)
		}
		is(t, failure(a.Ask(t.Context(), c, Question{Question: "why", ConversationID: "unknown"})), ErrNotFound)
		is(t, b.SetPaused(t.Context(), c, true), nil)
		is(t, failure(a.Investigate(t.Context(), c, Investigation{})), ErrPaused)
		is(t, b.SetPaused(t.Context(), c, false), nil)
		equal(t, a.Paused(t.Context(), c), false)
		equal(t, titles(a.List(t.Context(), c, Query{})), nil)
		equal(t, a.Quota().Status(t.Context(), c.Account()).Requests, 0)
	})
}

func TestFaultsEndInAResult(t *testing.T) {
	simulated(t, func(t *testing.T, a, _ *Service) {
		c, released := user("editor", scripted{}), false
		c.Agent = func(context.Context, Setting) (agent.Agent, func(), error) {
			return agent.Agent{}, func() { released = true }, errors.New("no catalog")
		}
		_, done := ask(t, a, c, "why", "")
		contains(t, done.Result.Answer, "no catalog")
		equal(t, released, true)

		_, done = ask(t, a, user("editor", scripted{seen: func(llm.Request) { panic("a bug") }}), "why", "")
		contains(t, done.Result.Answer, "a bug")

		nan := evidence.Evidence{Chart: &evidence.Chart{Lines: []evidence.Line{{Points: []telemetry.Point{{Value: math.NaN()}}}}}}
		c = withAgent(c, agent.Agent{Model: scripted{}}, fixedTool("look", tool.Result{Evidence: []evidence.Evidence{nan}}))
		run, _ := ask(t, a, c, "why", "")
		equal(t, must(a.Get(t.Context(), c, run.ConversationID)).Turns[0].Steps[0].Result.Status, tool.Unavailable)
	})
}

func TestPersonalAndTeamContextReachOnlyTheirUsers(t *testing.T) {
	simulated(t, func(t *testing.T, a, b *Service) {
		var system string
		model := scripted{seen: func(r llm.Request) { system = strings.Join(r.System, "\n") }}
		c := user("editor", model)
		c.Teams = func(context.Context) ([]string, error) { return []string{"7"}, nil }
		is(t, a.SetPrompt(t.Context(), c, "I own basket.", nil), nil)
		is(t, a.SetPrompt(t.Context(), c, strings.Repeat("x", 4001), nil), ErrInvalid)
		is(t, a.SetTeamPrompt(t.Context(), c, "7", "We own ledger.", nil), nil)
		ask(t, b, c, "why", "")
		contains(t, system, "I own basket.", "We own ledger.")

		other := user("viewer", model)
		other.Teams = func(context.Context) ([]string, error) { return []string{"8"}, nil }
		ask(t, b, other, "why", "")
		equal(t, strings.Contains(system, "own basket") || strings.Contains(system, "own ledger"), false)
	})
}

func TestAnonymousVisitorsLeaveNoHistory(t *testing.T) {
	simulated(t, func(t *testing.T, a, _ *Service) {
		c := user("", scripted{})
		c.Anonymous = true
		run, done := ask(t, a, c, "why", "")
		equal(t, []any{run.ConversationID, done.Degraded, done.Result.StopReason}, []any{"", false, agent.Answered})
		equal(t, titles(a.List(t.Context(), c, Query{})), nil)
		is(t, a.SetPrompt(t.Context(), c, "for every visitor", nil), ErrInvalid)
		time.Sleep(unstoredFor + time.Second)
		is(t, failure(a.Follow(t.Context(), c, run.ID, 0)), ErrNotFound)
	})
}
