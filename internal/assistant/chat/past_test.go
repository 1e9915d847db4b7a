//go:build unix

package chat

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/llm"
	"srelens/internal/assistant/quota"
	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	"srelens/internal/store"
	"srelens/internal/store/sqlite"
	"srelens/internal/store/storetest"
	"srelens/internal/telemetry"
)

// echo is a model that looks, then answers with the question, in which NEW stands for the new evidence.
type echo struct{}

func (echo) Stream(_ context.Context, req llm.Request, _ func(string)) (llm.Response, error) {
	reply, n := llm.Message{Role: llm.Assistant}, len(req.Messages)
	if result := slices.IndexFunc(req.Messages[max(0, n-3):], func(m llm.Message) bool { return len(tool.EvidenceIn(m.Text)) > 0 }); result < 0 {
		reply.Calls = []llm.Call{{Name: "look", Arguments: `{}`}}
	} else {
		result += max(0, n-3)
		reply.Text = strings.ReplaceAll(req.Messages[result-2].Text, "NEW", tool.EvidenceIn(req.Messages[result].Text)[0])
	}
	return llm.Response{Message: reply, Usage: callUsage}, nil
}

// looking is a user whose tool finds a pod of the given name, with a table and a chart of the usual size.
func looking(pod string) Caller {
	e := evidence.Evidence{Summary: "Errors of " + pod + " rose from 2% to 42%.", Table: &evidence.Table{Columns: []string{"route", "errors"}}, Chart: &evidence.Chart{}}
	for i := range 4 {
		e.Table.Rows = append(e.Table.Rows, []string{fmt.Sprint("/route/", i), "12%"})
		e.Chart.Lines = append(e.Chart.Lines, evidence.Line{Name: "errors", Points: make([]telemetry.Point, 120)})
	}
	c := withAgent(user("ann", scripted{}), agent.Agent{Model: echo{}}, fixedTool("look", tool.Result{Evidence: []evidence.Evidence{e}}))
	c.Limits = quota.Limits{RequestsPerMinute: 1 << 20, DailyTokens: 1 << 30}
	return c
}

func say(t testing.TB, s *Service, c Caller, question, id string) (string, *agent.Result) {
	stream := must(s.Ask(t.Context(), c, Question{Question: question, ConversationID: id}))
	result := readAll(t, stream).done().Result
	s.working.Wait()
	return stream.ConversationID, result
}

func TestALateTurnCanDrawOnAnyEarlierOne(t *testing.T) {
	s, _, _ := replicas(t)
	var id string
	for n := range turnsPerWords + 2 {
		id, _ = say(t, s, looking(fmt.Sprint("api-", n)), fmt.Sprintf("Word%c: it fails [NEW].", 'a'+n), id)
	}
	c := looking("web-1")
	check := func(question string, unsupported int, evidence ...string) {
		t.Helper()
		_, result := say(t, s, c, question, id)
		equal(t, len(result.Unsupported), unsupported)
		equal(t, ids(result.Evidence), evidence)
	}
	check("api-2 fails 42% [E3].", 0, "E3", "E23")
	check("api-2 fails 42% [E3, E99].", 1, "E3", "E24")

	// Release 0.1 kept no index.
	must(s.update(t.Context(), c, id, nil, func(h *head) error { h.Index = index{}; return nil }))
	check("api-4 fails 42% [E5].", 0, "E5", "E25")
	check("api-6 fails 42% [E7].", 0, "E7", "E26")

	equal(t, len(must(s.List(t.Context(), c, Query{Words: "worda wordv"})).Items), 1)
}

// BenchmarkLateTurn reports the CPU time of this process for turn 2 and for turn 200
// of one conversation. The model and the tool cost almost nothing, so the rest shows.
func BenchmarkLateTurn(b *testing.B) {
	for name, open := range map[string]func() *Service{
		"SQLite": func() *Service { return serve(b, must(sqlite.Open(filepath.Join(b.TempDir(), "db")))) },
		"Redis":  func() *Service { return onRedis(b, storetest.StartRedis(b, "")) },
	} {
		b.Run(name, func(b *testing.B) {
			s, c := open(), looking("api-1")
			question := "It began as before [E1]. " + strings.Repeat("Errors of api-1 rose from 2% to 42%, and have stayed there [NEW]. ", 8)
			var cpu [2]time.Duration
			var turns [2]func() time.Duration
			for i, earlier := range []int{1, maxTurns - 1} {
				var id string
				for range earlier {
					id, _ = say(b, s, c, question, id)
				}
				turns[i] = repeatable(b, s, c, question, id)
			}
			for b.Loop() {
				cpu[0], cpu[1] = cpu[0]+turns[0](), cpu[1]+turns[1]()
			}
			b.ReportMetric(cpu[0].Seconds()*1000/float64(b.N), "turn2-cpu-ms")
			b.ReportMetric(cpu[1].Seconds()*1000/float64(b.N), "turn200-cpu-ms")
			b.ReportMetric(float64(cpu[1])/float64(cpu[0]), "ratio")
		})
	}
}

// repeatable returns a function that takes the next turn, undoes it, and returns its CPU time.
func repeatable(b *testing.B, s *Service, c Caller, question, id string) func() time.Duration {
	key := c.owner().conversationKey(id)
	h, _, err := s.read(b.Context(), c.owner(), id)
	is(b, err, nil)
	before := must(s.store.Get(b.Context(), key, headField, historyField, wordsField(len(h.Turns))))
	return func() time.Duration {
		began := cpuTime()
		_, result := say(b, s, c, question, id)
		spent := cpuTime() - began
		equal(b, result.Unsupported, nil)
		is(b, s.store.Put(b.Context(), key, store.Change{Set: before, TTL: time.Hour}), nil)
		return spent
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail for this process
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
