// Package standin answers the parts of Grafana's HTTP API that SRELens calls,
// for the preview host and for tests. It is not Grafana: it follows Grafana's
// documentation and has never been compared with a running one.
package standin

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/go-jose/go-jose/v4"
)

// Grafana is the API, at the root of its handler. It is safe for concurrent use.
type Grafana struct {
	mux *http.ServeMux
	key jose.JSONWebKey

	mu       sync.Mutex
	orgs     []*Org
	saves    int64
	failing  string
	searched map[string]searchAnswer
}

// New serves the orgs. The first is that of a caller who names none.
func New(orgs ...*Org) *Grafana {
	g := &Grafana{mux: http.NewServeMux(), key: newKey(), orgs: orgs, searched: map[string]searchAnswer{}}
	const dashboards = "/apis/dashboard.grafana.app/{version}/namespaces/{namespace}/dashboards"
	for pattern, answer := range map[string]func(call) reply{
		"GET /api/org":               call.currentOrg,
		"GET /api/frontend/settings": call.frontendSettings,
		"GET /api/access-control/users/permissions/search": g.searchPermissions,
		"GET /api/org/users":                         call.orgUsers,
		"GET /api/serviceaccounts/search":            call.serviceAccounts,
		"GET /api/serviceaccounts/{id}":              call.serviceAccount,
		"GET /api/teams/search":                      call.teams,
		"GET /api/teams/{id}/members":                call.members,
		"GET /api/datasources":                       call.datasources,
		"GET /api/search":                            call.search,
		"GET /api/folders/{uid}":                     call.folder,
		"GET /api/library-elements/{uid}":            call.libraryPanel,
		"GET /api/dashboards/uid/{uid}":              call.classicDashboard,
		"DELETE /api/dashboards/uid/{uid}":           call.deleteDashboard,
		"POST /api/dashboards/db":                    g.saveDashboard,
		"GET " + dashboards:                          call.dashboardObjects,
		"PUT " + dashboards + "/{uid}":               g.replaceDashboard,
		"GET " + dashboards + "/{uid}":               call.dashboardObject,
		"GET /api/prometheus/grafana/api/v1/rules":   call.rules,
		"GET /api/annotations":                       call.annotations,
		"POST /api/annotations":                      call.annotate,
		"GET /render/d-solo/{uid}":                   call.render,
		"/api/datasources/proxy/uid/{uid}/{path...}": call.proxy,
	} {
		g.handle(pattern, answer)
	}
	g.mux.Handle("GET /api/signing-keys/keys", ok(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{g.key.Public()}}))
	g.mux.Handle("/", notFound)
	return g
}

func (g *Grafana) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	failing := g.failing
	g.mu.Unlock()
	if failing != "" && strings.Contains(r.URL.Path, failing) {
		Refusal(http.StatusInternalServerError, "Internal error").ServeHTTP(w, r)
		return
	}
	g.mux.ServeHTTP(w, r)
}

// Edit changes an org between two requests. As in Grafana, the permission search
// shows the change only once its cached answers expire.
func (g *Grafana) Edit(org int64, change func(*Org)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change(g.orgs[slices.IndexFunc(g.orgs, func(o *Org) bool { return o.ID == org })])
}

// Fail answers 500 to each path that contains part, until it is called with "".
func (g *Grafana) Fail(part string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.failing = part
}

// call is a signed-in request. Its org is locked until it has a reply.
type call struct {
	*http.Request
	org  *Org
	user User
}

// reply is sent once the lock is released, so it holds nothing of the org's.
type reply = http.Handler

type object = map[string]any

func (g *Grafana) handle(pattern string, answer func(call) reply) {
	decide := func(r *http.Request) reply {
		g.mu.Lock()
		defer g.mu.Unlock()
		org, user := g.signIn(r)
		if user == nil {
			return Refusal(http.StatusUnauthorized, "Unauthorized")
		}
		return answer(call{r, org, *user})
	}
	g.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { decide(r).ServeHTTP(w, r) })
}

// JSON is a response with this status and body.
func JSON(status int, body any) http.Handler {
	text, err := json.Marshal(body)
	if err != nil {
		return Refusal(http.StatusInternalServerError, err.Error())
	}
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		w.Write(text)
	})
}

// Refusal is an error in Grafana's form.
func Refusal(status int, message string) http.Handler {
	return JSON(status, map[string]string{"message": message})
}

func ok(body any) reply { return JSON(http.StatusOK, body) }

var (
	notFound  = Refusal(http.StatusNotFound, "Not found")
	forbidden = Refusal(http.StatusForbidden, "Access denied")
)

func (c call) currentOrg() reply { return ok(object{"id": c.org.ID}) }

func (c call) frontendSettings() reply {
	return ok(object{"namespace": Namespace(c.org.ID), "rendererAvailable": c.org.Renderer})
}
