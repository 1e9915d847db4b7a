package httpapi

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/chat"
	"srelens/internal/auth"
	"srelens/internal/store/sqlite"
	"srelens/internal/telemetry"
)

// slowApp's runs say nothing for 40 seconds. Package plugin tests the routes with real parts.
type slowApp struct {
	App
	chat   *chat.Service
	served Served
}

func (*slowApp) Identify(*http.Request) (auth.Principal, error) { return auth.Principal{}, nil }
func (*slowApp) Broken() error                                  { return nil }
func (*slowApp) Reader(auth.Principal) chat.Caller              { return chat.Caller{} }
func (a *slowApp) Chat() *chat.Service                          { return a.chat }
func (a *slowApp) Record(s Served)                              { a.served = s }

func (*slowApp) Asker(context.Context, auth.Principal) (chat.Caller, error) {
	return chat.Caller{Agent: func(context.Context, chat.Setting) (agent.Agent, func(), error) {
		time.Sleep(40 * time.Second)
		return agent.Agent{}, nil, nil
	}}, nil
}

func (*slowApp) StartingPoints(context.Context, auth.Principal, *time.Location, telemetry.Scope) (any, error) {
	return nil, errors.New("an inner detail")
}

func TestAQuietStreamIsKeptAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, err := sqlite.Open("")
		if err != nil {
			t.Fatal(err)
		}
		app := &slowApp{chat: chat.New(store, chat.Options{})}
		defer app.chat.Close(t.Context())
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/v1/investigate", nil)
		r.Header.Set("Accept", eventStream)
		New(app).ServeHTTP(w, r)
		want := regexp.MustCompile(`^id: 1\nevent: run\ndata: .*\n\n(: keep-alive\n\n){2}id: 2\nevent: done\ndata: .*\n\n$`)
		if !want.Match(w.Body.Bytes()) {
			t.Errorf("got %s", w.Body)
		}
	})
}

func TestAFaultIsRecordedAndNotShown(t *testing.T) {
	db, err := sqlite.Open("")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	app, w := &slowApp{chat: chat.New(db, chat.Options{})}, httptest.NewRecorder()
	New(app).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/v1/starting-points", nil))
	if w.Code != http.StatusInternalServerError || strings.Contains(w.Body.String(), "inner") || app.served.Fault == nil {
		t.Errorf("got %d %s, and recorded %+v", w.Code, w.Body, app.served)
	}
}
