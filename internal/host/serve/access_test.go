package serve

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"srelens/internal/app/httpapi"
	"srelens/internal/auth/signin"
	"srelens/internal/dev/preview/standin"
	"srelens/internal/source/remote/remotetest"
)

// everyRoute lists a request to each route that needs a caller.
func everyRoute() []string {
	all := []string{"POST /mcp", "GET /mcp", "GET /metrics", "GET /" + script}
	for _, route := range append(httpapi.Routes(new(site)), "GET /nothing") {
		all = append(all, strings.Replace(regexp.MustCompile(`\{\w+\}`).ReplaceAllString(route, "x"), " /", " /api/v1/", 1))
	}
	return all
}

func TestEachCallerReachesOnlyWhatTheirRoleAllows(t *testing.T) {
	t.Parallel()
	w := start(t, options(t, ""))
	id, revoked := w.issue("Admin")
	w.bearer(revoked).get("/admin/usage")
	w.owner.want(204, "DELETE /api/v1/admin/tokens/"+id, "")
	_, secret := w.issue("Viewer")
	strangers := []client{
		w.browser(), w.bearer(""), w.bearer(ownerToken + "x"), w.bearer(revoked), w.bearer(secret + "x"), w.bearer(w.madeToken),
		w.browser().with("Cookie", "srelens_session_"+w.base.Port()+"=guess"), w.browser().with("X-Forwarded-User", "admin"),
	}
	members, alerts, metrics := []client{w.bearer(secret), w.as("Editor")}, w.as("Alerts"), w.as("Metrics")
	for _, route := range everyRoute() {
		for _, stranger := range strangers {
			w.is(stranger.want(401, route, "").at("code"), "unauthenticated")
		}
		for _, member := range members {
			if strings.Contains(route, "/admin/") || strings.HasSuffix(route, "v1/alerts") {
				member.want(403, route, "")
			}
		}
		if route != "POST /api/v1/alerts" {
			alerts.want(403, route, "")
		}
		if route != "GET /metrics" {
			metrics.want(403, route, "")
		}
	}
	for _, stranger := range append(strangers, alerts) {
		w.lacks(stranger.want(401, "GET /chat", "").body, script)
	}
	w.holds(metrics.want(200, "GET /metrics", "").body, `srelens_http_requests_total{route="GET /me",status="401"}`)
	w.is(w.browser().want(200, "GET /healthz", "").body, "ok\n")

	listed := w.owner.get("/admin/tokens")
	w.is(listed.at("tokens.#.role"), `["Alerts","Editor","Metrics","Viewer"]`)
	w.lacks(listed.body+w.log.String(), secret, ownerToken, "digest")
	w.holds(w.log.String(), `"route":"DELETE /admin/tokens/{id}"`)
	for _, body := range []string{`{"name":"for Viewer","role":"Viewer"}`, `{"name":"","role":"Viewer"}`, `{"name":"a","role":"None"}`} {
		w.owner.want(400, "POST /api/v1/admin/tokens", body)
	}
	w.owner.want(404, "DELETE /api/v1/admin/tokens/"+id, "")
	w.browser().want(401, "GET /?token="+secret, "") // its session would outlive a revocation
}

func TestAnotherSiteCannotUseASession(t *testing.T) {
	t.Parallel()
	w := start(t, options(t, demoData+"server: {hosts: [srelens.monitoring.svc]}"))
	browser := w.browser()
	w.holds(browser.want(401, "POST /auth/token", "token=wrong").body, "not this server")
	for _, next := range []string{"//other.test/a", "https://other.test/a", `/\other.test`, "/\t/other.test", "/.//other.test", "other.test"} {
		sent := browser.unfollowing().want(303, "POST /auth/token", url.Values{"token": {ownerToken}, "next": {next}}.Encode())
		if to := sent.header.Get("Location"); !regexp.MustCompile(`^/($|[\w%])`).MatchString(to) {
			t.Errorf("%q leads to %q", next, to)
		}
	}
	const pause = "PUT /api/v1/admin/pause"
	browser.with("Origin", w.url).want(204, pause, `{"paused":false}`)
	for _, forged := range []client{
		browser.with("Origin", "http://other.test"), browser.with("Origin", "http://127.0.0.1:1"), browser.with("Origin", "null"),
		browser.with("Sec-Fetch-Site", "cross-site"), browser.with("Sec-Fetch-Site", "same-site"),
	} {
		forged.want(403, pause, `{"paused":true}`)
		forged.want(403, "POST /auth/logout", "")
	}
	w.is(browser.get("/me").at("paused"), "false")

	w.holds(w.owner.with("Host", "rebound.test:"+w.base.Port()).want(403, "GET /api/v1/me", "").at("message"), "server.hosts")
	for _, name := range []string{"localhost:1", "[::1]:1", "SRELens.monitoring.svc"} {
		w.owner.with("Host", name).get("/me")
	}
}

func TestASessionEnds(t *testing.T) {
	t.Parallel()
	w := start(t, options(t, demoData))
	// The cookie is kept, as by someone who has copied it.
	signIn := func() client {
		cookie, _, _ := strings.Cut(w.browser().unfollowing().want(303, "GET /?token="+ownerToken, "").header.Get("Set-Cookie"), ";")
		return w.browser().with("Cookie", cookie)
	}
	first := signIn()
	first.get("/me")
	first.unfollowing().want(303, "POST /auth/logout", "")
	first.want(401, "GET /api/v1/me", "")

	w.rewrite(demoData + "server: {session_time: 1s}")
	second := signIn()
	remotetest.Await(t, "the session to expire", func() bool {
		_, err := w.site.Load().gate.Identify(&http.Request{Header: second.header})
		return err != nil
	})
	second.want(401, "GET /api/v1/me", "")
}

func TestOnlyTheProxyIsBelieved(t *testing.T) {
	t.Parallel()
	const secret = "the-proxys-own-secret"
	settings := func(address string) string {
		return demoData + `server:
  proxy: {user_header: X-User, groups_header: X-Groups, secret: ` + secret + `, addresses: [` + address + `]}
  roles: {Admin: [sre], Viewer: [dev]}
  teams: [/payments]`
	}
	o := options(t, settings("127.0.0.0/8"))
	o.LookupEnv = environment(t.TempDir(), "")
	w := start(t, o)
	w.lacks(w.Greeting(), "token")
	w.bearer(w.madeToken).want(401, "GET /api/v1/me", "")
	named := w.browser().with("X-User", "first").with("X-Groups", "dev, sre,/payments")
	named.want(401, "GET /api/v1/me", "")
	named.with(signin.ProxySecretHeader, "wrong").want(401, "GET /api/v1/me", "")
	proxied := named.with(signin.ProxySecretHeader, secret).with("Authorization", "Bearer the-proxys-own")
	w.is(proxied.get("/me").at("[login,role]"), `["first","Admin"]`)
	proxied.with("X-Groups", "sales").want(403, "GET /api/v1/me", "")

	proxied.want(204, "PUT /api/v1/admin/teams/%2Fpayments/prompt", `{"prompt":"We own the ledger."}`)
	w.holds(proxied.get("/admin/prompt").body, "We own the ledger.")
	w.lacks(proxied.with("X-Groups", "sre").get("/admin/prompt").body, "We own the ledger.")
	own := proxied.want(200, "POST /api/v1/investigate", "{}").at("conversation_id")
	proxied.with("X-User", "second").want(404, "GET /api/v1/conversations/"+own, "")

	w.rewrite(demoData) // which would lock everyone out
	w.holds(proxied.get("/admin/settings").at("problems"), "restart")
	w.rewrite(settings("192.0.2.1"))
	proxied.want(401, "GET /api/v1/me", "")
}

type withHeader http.Header

func (h withHeader) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", http.Header(h).Get("Authorization"))
	return http.DefaultTransport.RoundTrip(r)
}

func (c client) connect() *sdk.ClientSession {
	c.w.Helper()
	transport := &sdk.StreamableClientTransport{Endpoint: c.w.url + "/mcp", HTTPClient: &http.Client{Transport: withHeader(c.header)}, MaxRetries: -1}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(c.w.Context(), transport, nil)
	must(c.w.T, err)
	c.w.Cleanup(func() { session.Close() })
	return session
}

// call returns a tool's result, or why there is none.
func (w *world) call(session *sdk.ClientSession, tool string) string {
	result, err := session.CallTool(w.Context(), &sdk.CallToolParams{Name: tool, Arguments: map[string]any{}})
	if err != nil {
		return err.Error()
	}
	return result.Content[0].(*sdk.TextContent).Text
}

func TestMCPIsAuditedPausedAndRevoked(t *testing.T) {
	t.Parallel()
	w := start(t, options(t, ""))
	id, secret := w.issue("Viewer")
	session := w.bearer(secret).connect()
	w.holds(w.call(session, "diagnose"), "media")
	w.holds(w.log.String(), `"login":"token:for Viewer","via":"mcp","tool":"diagnose"`)
	w.owner.want(204, "PUT /api/v1/admin/pause", `{"paused":true}`)
	w.holds(w.call(session, "diagnose"), "paused")
	w.owner.want(204, "DELETE /api/v1/admin/tokens/"+id, "")
	w.holds(w.call(session, "diagnose"), "Unauthorized")
}

func TestAnMCPSessionEndsWithItsSettingsAndDelaysNoStop(t *testing.T) {
	t.Parallel()
	w := start(t, options(t, demoData))
	viewer := w.as("Viewer")
	first := viewer.connect()
	w.rewrite("datasources: [{uid: demo, type: demo, min_role: Admin}]")
	w.lacks(w.call(first, "diagnose"), "media")
	viewer.want(403, "POST /mcp", "{}")
	w.owner.connect()
	w.stop()
	w.lacks(w.log.String(), "interrupted")
}

func TestGrafanasTokenIsForAdministratorsUntilARoleIsSet(t *testing.T) {
	t.Parallel()
	prometheus := remotetest.StartPrometheus(t, "")
	grafana := httptest.NewServer(standin.New(&standin.Org{
		ID:          2,
		Users:       []standin.User{{ID: 9, Login: "sa", Role: standin.Viewer, Token: "grafanas-token"}},
		Datasources: []standin.Datasource{{UID: "metrics", Name: "Metrics", Type: "prometheus", URL: prometheus.URL}},
		Folders:     []standin.Folder{{UID: "shop", Title: "Shop", Viewers: []string{standin.Viewer}}},
		Rules:       []standin.Rule{{UID: "slow", Name: "Slow checkout", Folder: "shop", Since: time.Now()}},
	}))
	defer grafana.Close()
	settings := func(more string) string {
		return "grafana: {url: '" + grafana.URL + "', token: grafanas-token" + more + "}\n"
	}
	w := start(t, options(t, settings("")))
	viewer, editor := w.as("Viewer"), w.as("Editor")
	w.holds(w.owner.get("/starting-points").body, "Slow checkout")
	w.owner.want(200, "POST /api/v1/investigate", "{}")
	w.lacks(editor.get("/starting-points").body, "Slow checkout")
	editor.want(403, "POST /api/v1/investigate", "{}")
	editor.want(403, "POST /mcp", "{}")

	w.rewrite(settings(", min_role: Editor"))
	w.holds(editor.get("/starting-points").body, "Slow checkout")
	editor.get("/conversations/" + editor.want(200, "POST /api/v1/investigate", "{}").at("conversation_id"))
	viewer.want(403, "POST /api/v1/investigate", "{}")

	w.rewrite(settings("") + "datasources: [{uid: metrics, type: prometheus, min_role: Viewer}]")
	viewer.want(200, "POST /api/v1/investigate", "{}")
	w.lacks(viewer.get("/starting-points").body, "Slow checkout")
}
