package alert

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/chat"
	"srelens/internal/assistant/llm"
	"srelens/internal/assistant/quota"
	"srelens/internal/assistant/tool"
	"srelens/internal/config"
	"srelens/internal/diagnose"
	"srelens/internal/evidence"
	"srelens/internal/incident/investigation"
	"srelens/internal/incident/notify"
	"srelens/internal/store"
	"srelens/internal/store/sqlite"
	"srelens/internal/telemetry"
)

// org has replicas on one database, on a fake clock. Its diagnosis and its model
// are scripted, and each takes a second. Package preview tests the real ones.
type org struct {
	*testing.T
	db store.Store

	mu       sync.Mutex
	settings config.Alerts
	limits   quota.Limits
	refusal  error     // of Access
	down     bool      // storage
	culprit  string    // whom the diagnosis blames, if anyone
	ended    time.Time // when the diagnosis sees the trouble end
	denied   bool      // the datasource refuses
	outcomes []Outcome
	sent     []notify.Message
}

func inOrg(t *testing.T, test func(*org)) {
	o := &org{}
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var m notify.Message
		if err := json.NewDecoder(r.Body).Decode(&m); err != nil || r.URL.Path == "/revoked" {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		o.with(func() { o.sent = append(o.sent, m) })
	}))
	receiver.Config.SetKeepAlivesEnabled(false) // an idle connection would stop the clock
	defer receiver.Close()
	o.settings.Receivers = []config.Receiver{
		{Name: "revoked", URL: config.Secret(receiver.URL + "/revoked")}, {Name: "all", URL: config.Secret(receiver.URL)},
	}
	synctest.Test(t, func(t *testing.T) {
		o.T, o.db = t, must(sqlite.Open(""))
		t.Cleanup(func() {
			time.Sleep(time.Minute) // a diagnosis outlasts the run that asked for it
			o.db.Close()
		})
		test(o)
	})
}

func (o *org) with(do func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	do()
}

// shared is a replica's connection to the database.
type shared struct {
	store.Store
	org *org
}

func (shared) Close() error { return nil }

func (s shared) Put(ctx context.Context, key string, c store.Change) error {
	var down bool
	if s.org.with(func() { down = s.org.down }); down {
		return store.ErrUnavailable
	}
	return s.Store.Put(ctx, key, c)
}

// idle returns a replica that only accepts.
func (o *org) idle() *Service {
	s := New(Options{
		Org: 1, Chat: chat.New(shared{o.db, o}, chat.Options{}), Access: o.access, Notified: func(config.Receiver, error) {},
		Finished: func(_, _ string, outcome Outcome, _ error) {
			o.with(func() { o.outcomes = append(o.outcomes, outcome) })
		},
	})
	o.Cleanup(func() { _ = s.Chat.Close(o.Context()) })
	return s
}

func (o *org) working() (s *Service, stop func()) {
	s = o.idle()
	ctx, stop := context.WithCancel(o.Context())
	go s.Work(ctx, nil)
	return s, stop
}

func (o *org) access(_ context.Context, account string) (Access, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return Access{
		Caller: chat.Caller{
			Principal: chat.Principal{Org: 1, User: account}, Limits: o.limits,
			MayRead: func(context.Context, []evidence.Source) error { return nil },
			Agent: func(context.Context, chat.Setting) (agent.Agent, func(), error) {
				return agent.Agent{Model: model{}, Tools: tool.Set{Tools: []tool.Tool{o.diagnosis()}}}, nil, nil
			},
		},
		Config: config.Config{Alerts: o.settings}, Mask: hideSecret, Link: func(id string) string { return "link/" + id },
		Catalog: func(context.Context, *time.Location) (telemetry.Catalog, error) { return telemetry.Catalog{}, nil },
		RuleSources: func(_ context.Context, uids []string) (sources []evidence.Source, _ error) {
			for _, uid := range uids {
				sources = append(sources, evidence.Source{Kind: evidence.FromFolder, ID: uid})
			}
			return sources, nil
		},
	}, o.refusal
}

func aSecond(ctx context.Context) error {
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
	}
	return ctx.Err()
}

type subject struct {
	From    string `json:"from"`
	To      string `json:"to"`
	Service string `json:"service,omitempty"`
}

func (o *org) diagnosis() tool.Tool {
	return tool.New(tool.Tool{Name: "diagnose", ReadOnly: true}, func(ctx context.Context, _ subject) (tool.Result, error) {
		var culprit string
		var denied bool
		if o.with(func() { culprit, denied = o.culprit, o.denied }); denied {
			return tool.Result{}, telemetry.Errorf(telemetry.Denied, "the datasource refused")
		}
		report := diagnose.Report{Verdict: diagnose.CauseFound, Summary: "It is the disk.", Window: telemetry.Window{From: time.Now()}.Before(lead)}
		o.with(func() { report.Ended = o.ended })
		if culprit != "" {
			report.Suspects = []diagnose.Suspect{{Service: culprit, Cause: true, Fault: &diagnose.Fault{Kind: diagnose.FaultDisk}}}
		}
		return tool.Result{Detail: report, Evidence: []evidence.Evidence{{Summary: "The disk is full.", Meta: telemetry.Meta{Datasource: "metrics"}}}}, aSecond(ctx)
	})
}

type model struct{}

const modelsAnswer = "The disk is full [E1]."

func (model) Stream(ctx context.Context, _ llm.Request, _ func(string)) (llm.Response, error) {
	return llm.Response{Message: llm.Message{Role: llm.Assistant, Text: modelsAnswer}, Usage: llm.Usage{PromptTokens: 100}}, aSecond(ctx)
}

const account = "service-account:7"

func (o *org) try(s *Service, alerts ...instance) (Tally, error) {
	return s.Accept(o.Context(), account, bytes.NewReader(must(json.Marshal(payload{Alerts: alerts}))))
}

func (o *org) post(s *Service, alerts ...instance) Tally { return must(o.try(s, alerts...)) }

func named(name string) instance { return firing(time.Now(), labels{nameLabel: name}) }

// after waits, and checks how all the work so far has ended.
func (o *org) after(d time.Duration, want ...Outcome) (sent []notify.Message) {
	o.Helper()
	time.Sleep(d)
	var got []Outcome
	o.with(func() { got, sent = o.outcomes, o.sent })
	equal(o.T, got, want)
	return sent
}

func (o *org) caller() chat.Caller {
	access, _ := o.access(o.Context(), account)
	return access.Caller
}

func (o *org) listed(s *Service) []investigation.Summary {
	return must(o.records(s).List(o.Context(), investigation.Query{})).Items
}

func (o *org) records(s *Service) investigation.Service { return investigation.For(s.Chat, o.caller()) }

func (o *org) opened(s *Service, i int) investigation.Investigation {
	return must(o.records(s).Open(o.Context(), o.listed(s)[i].ID))
}

func events(sent []notify.Message) (all []string) {
	for _, m := range sent {
		all = append(all, strings.TrimSpace(string(m.Event)+" "+m.Service))
	}
	return all
}

func resolved(a instance) instance {
	a.Status, a.EndsAt = "resolved", time.Now()
	return a
}
