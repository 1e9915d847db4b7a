// Package httpapi serves the routes of both hosts, which api/openapi.yaml describes.
// Grafana lets every Viewer reach them all, so each one checks for itself.
package httpapi

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"srelens/internal/app/doctor"
	"srelens/internal/assistant/chat"
	"srelens/internal/auth"
	"srelens/internal/config"
	"srelens/internal/incident/alert"
	"srelens/internal/incident/investigation"
	"srelens/internal/telemetry"
)

// App is one org's SRELens, under the settings that hold for a request.
type App interface {
	// Identify returns who is asking, if they are let in at all.
	Identify(r *http.Request) (auth.Principal, error)
	SettingsStore

	Chat() *chat.Service
	HasModel() bool
	// Reader returns the user as one who reads what is stored.
	Reader(user auth.Principal) chat.Caller
	// Asker returns the user as one who starts a run, or why they cannot.
	Asker(ctx context.Context, user auth.Principal) (chat.Caller, error)
	// StartingPoints returns the JSON value that an empty page is made from.
	StartingPoints(ctx context.Context, user auth.Principal, zone *time.Location, scope telemetry.Scope) (any, error)
	// AcceptAlerts queues the alerts in a webhook's body, if the user is an account that may send them.
	AcceptAlerts(ctx context.Context, user auth.Principal, body io.Reader) (alert.Tally, error)
	// Editable lists the dashboards that the user may change.
	Editable(ctx context.Context, user auth.Principal) ([]Dashboard, error)
	// ProposeAnnotation proposes to mark an incident on a dashboard or, for "", for the whole org.
	ProposeAnnotation(ctx context.Context, user auth.Principal, m investigation.Mark, dashboard string) (Proposed, error)

	Teams(ctx context.Context) ([]auth.Team, error)
	SystemPrompt(ctx context.Context, user auth.Principal) ([]string, error)
	Detect(ctx context.Context, user auth.Principal) ([]config.Datasource, error)
	Users(ctx context.Context) ([]auth.Principal, error)
	Check(ctx context.Context, user auth.Principal, login string) []doctor.Check

	// Record is told of each request as it ends.
	Record(Served)
}

// SettingsStore is where a host keeps an org's settings: in Grafana, or in a file.
type SettingsStore interface {
	// Broken says what is wrong with the settings. Unless it is nil, only these
	// methods and the App's Identify, Check and Record may be called.
	Broken() error
	// CheckSettings judges settings that are not saved yet, given the keys of
	// their secrets and the values of those that change.
	CheckSettings(jsonData json.RawMessage, secureKeys []string, typed map[string]string) error
}

// Served is a request that has been answered.
type Served struct {
	Route  string // such as PUT /admin/limits/{user}
	Path   string
	User   auth.Principal // zero if there was none
	Status int
	// Change is set if the request changed something that an auditor asks about, and says to what.
	Change any
	Fault  error // the cause of a 500, which the caller is not shown
}

// need is what a route asks of its caller.
type need int

const (
	anyUser need = iota
	admin
	// repair routes are an administrator's, and work while the settings are broken.
	repair
)

type route struct {
	method, path string
	need         need
	handle       func(*call) error
}

var routes = []route{
	{"POST", "/chat", anyUser, ask},
	{"POST", "/investigate", anyUser, investigate},
	{"GET", "/runs/{id}/events", anyUser, follow},
	{"POST", "/runs/{id}/cancel", anyUser, cancel},

	{"GET", "/conversations", anyUser, listConversations},
	{"GET", "/conversations/{id}", anyUser, getConversation},
	{"PATCH", "/conversations/{id}", anyUser, editConversation},
	{"DELETE", "/conversations/{id}", anyUser, deleteConversation},
	{"GET", "/conversations/{id}/export", anyUser, exportConversation},
	{"PUT", "/conversations/{id}/turns/{turn}/feedback", anyUser, rate},
	{"POST", "/conversations/{id}/turns/{turn}/check", anyUser, checkAgain},
	{"PUT", "/conversations/{id}/turns/{turn}/proposals/{step}", anyUser, decide},
	{"POST", "/conversations/{id}/panels", anyUser, proposePanel},
	{"POST", "/conversations/{id}/share", anyUser, share},
	{"DELETE", "/conversations/{id}/share", anyUser, unshare},
	{"GET", "/shared/{token}", anyUser, getShared},

	{"POST", "/alerts", anyUser, acceptAlerts},
	{"GET", "/investigations", anyUser, listInvestigations},
	{"GET", "/investigations/{id}", anyUser, getInvestigation},
	{"GET", "/investigations/{id}/export", anyUser, exportInvestigation},
	{"GET", "/investigations/{id}/case", anyUser, exportCase},
	{"DELETE", "/investigations/{id}", anyUser, deleteInvestigation},
	{"PUT", "/investigations/{id}/resolution", anyUser, resolveInvestigation},
	{"PUT", "/investigations/{id}/feedback", anyUser, rateInvestigation},
	{"POST", "/investigations/{id}/continue", anyUser, continueInvestigation},
	{"POST", "/investigations/{id}/check", anyUser, checkInvestigation},
	{"POST", "/investigations/{id}/annotation", anyUser, proposeAnnotation},
	{"GET", "/dashboards", anyUser, listDashboards},

	{"GET", "/runbooks", anyUser, listRunbooks},
	{"PUT", "/runbooks/{name}", anyUser, saveRunbook},
	{"DELETE", "/runbooks/{name}", anyUser, deleteRunbook},

	{"GET", "/me", anyUser, me},
	{"GET", "/me/prompt", anyUser, getPrompt},
	{"PUT", "/me/prompt", anyUser, setPrompt},
	{"GET", "/me/usage", anyUser, myUsage},
	{"GET", "/starting-points", anyUser, startingPoints},

	{"GET", "/admin/usage", admin, usage},
	{"GET", "/admin/limits", admin, limits},
	{"PUT", "/admin/limits/{user}", admin, overrideLimits},
	{"DELETE", "/admin/limits/{user}", admin, resetLimits},
	{"GET", "/admin/teams", admin, teams},
	{"PUT", "/admin/teams/{id}/prompt", admin, setTeamPrompt},
	{"PUT", "/admin/pause", admin, pause},
	{"GET", "/admin/prompt", admin, systemPrompt},
	{"POST", "/admin/conventions/detect", admin, detectConventions},
	{"POST", "/admin/conventions/validate", repair, validateConventions},
	{"POST", "/admin/settings/validate", repair, validateSettings},
	{"POST", "/admin/check", repair, check},
}

func routesOf(app App) []route {
	served := routes
	if _, ok := app.(Server); ok {
		served = slices.Concat(served, serverRoutes)
	}
	if _, ok := app.(SharedSettings); ok {
		served = slices.Concat(served, lockRoutes)
	}
	return served
}

// Routes lists what is served for an app of this type, as in GET /conversations/{id}.
func Routes(app App) []string {
	var names []string
	for _, r := range routesOf(app) {
		names = append(names, r.method+" "+r.path)
	}
	return names
}

// New returns the handler of all routes, under /v1.
func New(app App) http.Handler {
	mux := http.NewServeMux()
	methods := map[string][]string{}
	for _, r := range routesOf(app) {
		mux.Handle(r.method+" /v1"+r.path, r.serve(app))
		methods[r.path] = append(methods[r.path], r.method)
	}
	for path, allowed := range methods {
		mux.Handle("/v1"+path, route{method: "ANY", path: path, handle: func(c *call) error {
			c.w.Header().Set("Allow", strings.Join(allowed, ", "))
			return Refuse(WrongMethod, "this route takes %s", strings.Join(allowed, " or "))
		}}.serve(app))
	}
	mux.Handle("/", route{method: "ANY", path: "/", handle: func(c *call) error {
		return Refuse(NotFound, "there is no such route")
	}}.serve(app))
	return mux
}

// call is one request on its way through a route.
type call struct {
	app  App
	w    http.ResponseWriter
	r    *http.Request
	ctx  context.Context
	user auth.Principal
	// chat and reader are not set while the settings are broken.
	chat   *chat.Service
	reader chat.Caller

	status int
	change any
}

func (r route) serve(app App) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		c := &call{app: app, w: w, r: req, ctx: req.Context()}
		served := Served{Route: r.method + " " + r.path, Path: req.URL.Path}
		err := c.admit(r.need)
		if err == nil {
			err = r.handle(c)
		}
		if err == nil {
			served.Change = c.change
		} else if c.fail(err); c.status == http.StatusInternalServerError {
			served.Fault = err
		}
		served.User, served.Status = c.user, c.status
		app.Record(served)
	}
}

func (c *call) admit(n need) (err error) {
	if c.user, err = c.app.Identify(c.r); err != nil {
		return err
	}
	isAdmin := c.user.Role == auth.Admin && !c.user.Anonymous
	switch broken := c.app.Broken(); {
	case n != anyUser && !isAdmin:
		return Refuse(Forbidden, "this needs the Admin role")
	case n == repair && broken != nil:
		return nil
	case broken != nil && isAdmin:
		return Refuse(NotConfigured, "SRELens's settings are wrong: %v", broken)
	case broken != nil:
		return ErrBroken
	}
	c.chat = c.app.Chat()
	c.reader = c.remembering(c.app.Reader(c.user))
	return nil
}

// throttle limits a kind of request that costs the datasources or the model
// something, and starts no run.
func (c *call) throttle(kind string, perMinute int) error {
	if c.chat == nil { // broken settings reach neither
		return nil
	}
	return c.chat.Quota().Throttle(c.ctx, c.reader.Account(), kind, perMinute)
}
