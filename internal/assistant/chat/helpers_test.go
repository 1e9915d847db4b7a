package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/llm"
	"srelens/internal/assistant/quota"
	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	"srelens/internal/store"
	"srelens/internal/store/redis"
	"srelens/internal/store/sqlite"
	"srelens/internal/store/storetest"
	"srelens/internal/telemetry"
)

// must returns v. It panics in place of failing a test, so that it can wrap a call.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// failure returns the error of a call that has a result too.
func failure[T any](_ T, err error) error { return err }

func is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got)\n%s", diff)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

// link is one replica's way to a shared store. Once cut, nothing of a run gets through.
type link struct {
	store.Store
	cut context.Context
}

func (l link) Close() error { return nil }

func (l link) Put(ctx context.Context, key string, c store.Change) error {
	if l.cut.Err() != nil {
		return store.ErrUnavailable
	}
	return l.Store.Put(ctx, key, c)
}

func (l link) Join(ctx context.Context, key, member string, ttl time.Duration, limit int) (time.Duration, error) {
	if l.cut.Err() != nil {
		return 0, store.ErrUnavailable
	}
	return l.Store.Join(ctx, key, member, ttl, limit)
}

func serve(t testing.TB, s store.Store) *Service {
	svc := New(s, Options{})
	t.Cleanup(func() { _ = svc.Close(t.Context()) }) // the context has ended, so runs are interrupted
	return svc
}

// replicas returns two services on one database, and a function that cuts the first off from it.
func replicas(t testing.TB) (a, b *Service, cut func()) {
	db := must(sqlite.Open(""))
	t.Cleanup(func() { db.Close() })
	gone, cut := context.WithCancel(context.Background())
	return serve(t, link{db, gone}), serve(t, link{db, context.Background()}), cut
}

func onRedis(t testing.TB, server *storetest.Redis) *Service {
	return serve(t, must(redis.Open(redis.Options{URL: server.URL})))
}

// scripted is a model that calls the tool "look", then repeats the question with a citation.
type scripted struct {
	hold <-chan struct{} // if set, the answer waits for it
	seen func(llm.Request)
}

var callUsage = llm.Usage{PromptTokens: 100, CompletionTokens: 10}

func (m scripted) Stream(ctx context.Context, req llm.Request, onText func(string)) (llm.Response, error) {
	if m.seen != nil {
		m.seen(req)
	}
	reply, last := llm.Response{Message: llm.Message{Role: llm.Assistant}, Usage: callUsage}, req.Messages[len(req.Messages)-1]
	if last.Role == llm.User {
		reply.Message.Calls = []llm.Call{{Name: req.Tools[0].Name, Arguments: `{}`}}
		return reply, nil
	}
	if m.hold != nil {
		select {
		case <-m.hold:
		case <-ctx.Done():
			return llm.Response{Usage: callUsage}, ctx.Err()
		}
	}
	reply.Message.Text = fmt.Sprintf("You asked %s, and checkout is failing [E1].", req.Messages[len(req.Messages)-3].Text)
	for _, r := range reply.Message.Text {
		onText(string(r))
	}
	return reply, nil
}

func fixedTool(name string, result tool.Result) tool.Tool {
	return tool.New(tool.Tool{Name: name, ReadOnly: true}, func(context.Context, struct{}) (tool.Result, error) { return result, nil })
}

var found = []evidence.Evidence{{Summary: "checkout is failing.", Meta: telemetry.Meta{Datasource: "loki", Query: "{}"}}}

func withAgent(c Caller, a agent.Agent, tools ...tool.Tool) Caller {
	a.Tools = tool.Set{Tools: tools}
	c.Agent = func(context.Context, Setting) (agent.Agent, func(), error) { return a, nil, nil }
	return c
}

// user may read every source.
func user(login string, m scripted) Caller {
	c := Caller{Principal: Principal{Org: 1, User: "user:" + login, Login: login}, Limits: quota.Limits{RequestsPerMinute: 1_000_000, DailyTokens: 1_000_000_000}}
	c.MayRead = func(context.Context, []evidence.Source) error { return nil }
	return withAgent(c, agent.Agent{Model: m}, fixedTool("look", tool.Result{Evidence: found}))
}

func denied(c Caller, id string) Caller {
	c.MayRead = func(_ context.Context, sources []evidence.Source) error {
		if slices.ContainsFunc(sources, func(s evidence.Source) bool { return s.ID == id }) {
			return errors.New("denied")
		}
		return nil
	}
	return c
}

// events is what a client has read.
type events []Event

// readUntil reads a stream to an event of the given type, and checks that ids have no gap.
func readUntil(t testing.TB, s *Stream, until agent.EventType) (all events) {
	t.Helper()
	for next := s.after + 1; !slices.Contains(all.types(), until); {
		frames, err := s.Next(t.Context())
		is(t, err, nil)
		for _, f := range frames {
			var e Event
			is(t, json.Unmarshal(f.Data, &e), nil)
			if f.ID != next || f.Type != e.Type {
				t.Fatalf("got frame %d, a %s, in place of %d: %s", f.ID, f.Type, next, f.Data)
			}
			all, next = append(all, e), next+1
		}
	}
	return all
}

func readAll(t testing.TB, s *Stream) events {
	t.Helper()
	all := readUntil(t, s, agent.Done)
	is(t, failure(s.Next(t.Context())), io.EOF)
	return all
}

func (all events) types() (types []agent.EventType) {
	for _, e := range all {
		types = append(types, e.Type)
	}
	return types
}

func (all events) done() Event { return all[len(all)-1] }

// ask takes a question to its answer.
func ask(t testing.TB, s *Service, c Caller, question, conversation string) (RunInfo, Event) {
	t.Helper()
	all := readAll(t, must(s.Ask(t.Context(), c, Question{Question: question, ConversationID: conversation})))
	return *all[0].Run, all.done()
}

// held starts a run that has its evidence, and does not answer until release is called.
func held(t testing.TB, s *Service) (c Caller, stream *Stream, release func()) {
	t.Helper()
	hold := make(chan struct{})
	c = user("editor", scripted{hold: hold})
	request, closeTab := context.WithCancel(t.Context())
	stream = must(s.Ask(request, c, Question{Question: "why"}))
	closeTab()
	readUntil(t, stream, agent.ToolFinished)
	return c, stream, func() { close(hold) }
}

func ids(all []evidence.Evidence) (ids []string) {
	for _, e := range all {
		ids = append(ids, e.ID)
	}
	return ids
}

func titles(p Page, err error) (titles []string) {
	for _, item := range must(p, err).Items {
		titles = append(titles, item.Title)
	}
	return titles
}

// Active counts the runs under way on this replica.
func (s *Service) Active() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	active := 0
	for _, r := range s.runs {
		if !r.log.ended() {
			active++
		}
	}
	return active
}
