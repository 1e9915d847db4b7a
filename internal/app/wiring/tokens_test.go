package wiring_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"srelens/internal/app/wiring"
	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/llm"
	"srelens/internal/assistant/tool"
	"srelens/internal/auth"
	"srelens/internal/config"
	"srelens/internal/evidence"
	"srelens/internal/grafana"
)

// parrot is a model server that calls diagnose and answers with its findings,
// and a Grafana in which nothing has happened.
type parrot struct {
	*wiring.Stack
	requests []string
}

func newParrot(t testing.TB) *parrot {
	p := new(parrot)
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	var err error
	if p.Stack, err = wiring.New(config.Config{
		Model:       config.Model{BaseURL: server.URL, Name: "parrot"},
		Grafana:     config.Grafana{URL: server.URL, Token: "token"},
		Datasources: []config.Datasource{{UID: "demo", Type: config.Demo}},
	}, wiring.Options{}); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *parrot) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, "null")
		return
	}
	body, _ := io.ReadAll(r.Body)
	p.requests = append(p.requests, string(body))
	delta := []byte(`{"tool_calls":[{"id":"a","function":{"name":"diagnose","arguments":{"from":"09:50","to":"10:05"}}}]}`)
	if result := gjson.GetBytes(body, `messages.#(role=="tool").content`); result.Exists() {
		var findings string
		for line := range strings.Lines(result.Str) {
			if strings.HasPrefix(line, "- ") {
				findings += line
			}
		}
		delta, _ = json.Marshal(map[string]string{"content": findings})
	}
	fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s}]}\n\ndata: [DONE]\n\n", delta)
}

// agent has every built-in tool.
func (p *parrot) agent(t testing.TB, login string, window int) agent.Agent {
	view, err := p.View(t.Context(), time.UTC, nil)
	if err != nil {
		t.Fatal(err)
	}
	view.UserContext = "I am " + login + "."
	view.Rights = grafana.NewRights(p.Grafana, auth.Principal{Org: 1, Login: login, Role: auth.Admin}, map[string][]string{
		grafana.ReadDashboards: {"*"}, grafana.WriteDashboards: {"*"}, grafana.CreateDashboards: {"*"}, grafana.ReadAnnotations: {"*"},
	})
	a := p.Agent(t.Context(), view)
	if a.Limits.ContextTokens = window; !a.Tools.Has("propose_grafana_dashboard") {
		t.Fatal("the Grafana tools are missing")
	}
	return a
}

// sent is what the CopyMedia question put on the wire.
type sent struct {
	system, tools, result string
	bytes, lastTokens     int
}

func (p *parrot) ask(t testing.TB, a agent.Agent) (s sent) {
	p.requests = nil
	a.BeforeModel = func(_ context.Context, tokens int) error {
		s.lastTokens = tokens
		return nil
	}
	res, err := a.Run(t.Context(), agent.Request{Question: "why did errors spike between 09:50 and 10:05?"}, func(agent.Event) {})
	if err != nil || len(p.requests) != 2 || len(res.Unsupported) > 0 || !strings.Contains(res.Answer, "CopyMedia") {
		t.Fatalf("%d requests, error %v, unsupported %v, answer:\n%s", len(p.requests), err, res.Unsupported, res.Answer)
	}
	const prefix = "[messages.0,tools]"
	if gjson.Get(p.requests[0], prefix).Raw != gjson.Get(p.requests[1], prefix).Raw {
		t.Error("the prompt or the tools changed between rounds")
	}
	last := gjson.GetMany(p.requests[1], "messages.0.content", "tools", `messages.#(role=="tool").content`)
	s.system, s.tools, s.result, s.bytes = last[0].Raw, last[1].Raw, last[2].Str, len(p.requests[0])+len(p.requests[1])
	return s
}

func TestBytesOnTheWire(t *testing.T) {
	p := newParrot(t)
	ann, bob := p.ask(t, p.agent(t, "ann", 128_000)), p.ask(t, p.agent(t, "bob", 128_000))
	if len(ann.system)+len(ann.tools) > 7200 || ann.bytes > 18_000 {
		t.Errorf("prompt %d, tools %d, result %d, all %d; want 7.2 KB for the first two, and 18 KB in all", len(ann.system), len(ann.tools), len(ann.result), ann.bytes)
	}
	shared, own, _ := strings.Cut(ann.system, "## This conversation")
	if ann.tools != bob.tools || !strings.HasPrefix(bob.system, shared) || !strings.Contains(own, "I am ann") {
		t.Errorf("two users share no prefix:\n%s\n%s", ann.system, bob.system)
	}
	if n := strings.Count(ann.tools, "RFC 3339"); n != 1 {
		t.Errorf("the form of a time is described %d times", n)
	}
	if !strings.Contains(ann.result, "as above") {
		t.Errorf("the evidence repeats the findings:\n%s", ann.result)
	}

	small := p.ask(t, p.agent(t, "ann", 8192))
	t.Log(ann.result, small.result)
	if reply := 8192 / 8; small.lastTokens+reply > 8192 || !strings.Contains(small.result, "Ruled out") {
		t.Errorf("in a small window, %d tokens with the result:\n%s", small.lastTokens, small.result)
	}
}

func TestAModelCanGiveEveryArgumentOfAnAbridgedTool(t *testing.T) {
	a := newParrot(t).agent(t, "ann", 128_000)
	runner := tool.NewRunner(a.Tools.Tools, evidence.NewLedger(), a.Guards)
	for args, want := range map[string]string{
		`{"scope":"namespace=photos, environment=production","datasource":"demo"}`: "namespace=photos",
		`{"scope":{"namespace":"photos"}}`:                                         "namespace=photos",
		`{"scope":"photos"}`:                                                       "its keys are: environment, cluster, namespace",
		`{"scope":"team=photos"}`:                                                  `unknown argument "scope.team"`,
	} {
		if out := runner.Call(t.Context(), "search_logs", json.RawMessage(args)); !strings.Contains(out.Text, want) {
			t.Errorf("%s: got %.400s", args, out.Text)
		}
	}
}

func TestALargeResultIsCutToItsLimit(t *testing.T) {
	a := newParrot(t).agent(t, "ann", 128_000)
	out := tool.NewRunner(a.Tools.Tools, evidence.NewLedger(), a.Guards).Call(t.Context(), "search_logs", json.RawMessage(`{"view":"lines","limit":100}`))
	if out.Result.Status != tool.Truncated || len(out.Text) > 6000 {
		t.Errorf("got %d bytes:\n%s", len(out.Text), out.Text)
	}
}

func BenchmarkBytesOnTheWire(b *testing.B) {
	p := newParrot(b)
	for _, window := range []int{128_000, 8192} {
		b.Run(fmt.Sprint("window=", window), func(b *testing.B) {
			a := p.agent(b, "ann", window)
			var s sent
			for b.Loop() {
				s = p.ask(b, a)
			}
			for unit, n := range map[string]int{"prompt-B": len(s.system), "tools-B": len(s.tools), "result-B": len(s.result), "sent-B": s.bytes, "est-tokens": s.lastTokens} {
				b.ReportMetric(float64(n), unit)
			}
		})
	}
}

// talker is a model that makes three calls in each turn, and answers at the usual length.
type talker struct{ bytes int }

func (m *talker) Stream(_ context.Context, req llm.Request, _ func(string)) (llm.Response, error) {
	sent, err := json.Marshal(req)
	m.bytes += len(sent)
	reply := llm.Message{Role: llm.Assistant}
	if last := req.Messages[len(req.Messages)-1]; last.Role == llm.ToolResult {
		reply.Text = strings.Repeat("The logs show the same errors as before, in the same place ["+tool.EvidenceIn(last.Text)[0]+"]. ", 12)
	} else {
		for _, limit := range []string{"3", "4", "5"} {
			reply.Calls = append(reply.Calls, llm.Call{Name: "search_logs", Arguments: `{"view":"lines","from":"10:00","to":"10:01","limit":` + limit + `}`})
		}
	}
	return llm.Response{Message: reply, Usage: llm.Usage{PromptTokens: req.Tokens()}}, err
}

// bytesByTurn holds a conversation of 50 turns.
func bytesByTurn(t testing.TB, a agent.Agent) (sent []int) {
	var last agent.Result
	for range 50 {
		var err error
		m := new(talker)
		a.Model = m
		last, err = a.Run(t.Context(), agent.Request{Question: "and what do the logs say now?", History: last.History, Evidence: last.Evidence}, func(agent.Event) {})
		if sent = append(sent, m.bytes); err != nil || last.StopReason != agent.Answered || last.Rounds != 1 {
			t.Fatalf("turn %d: %s after %d rounds, %v", len(sent), last.StopReason, last.Rounds, err)
		}
	}
	return sent
}

func TestALateTurnCostsLittleMoreThanAnEarlyOne(t *testing.T) {
	if sent := bytesByTurn(t, newParrot(t).agent(t, "ann", 128_000)); sent[49] > 2*sent[1] {
		t.Errorf("turn 2 sent %d bytes, and turn 50 %d", sent[1], sent[49])
	}
}

func BenchmarkFollowUpsOnTheWire(b *testing.B) {
	a := newParrot(b).agent(b, "ann", 128_000)
	for b.Loop() {
		sent := bytesByTurn(b, a)
		b.ReportMetric(float64(sent[1]), "turn2-B")
		b.ReportMetric(float64(sent[49]), "turn50-B")
	}
}
