package plugin

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"srelens/internal/assistant/mcp"
	"srelens/internal/assistant/tool"
	"srelens/internal/auth"
	"srelens/internal/dev/preview/standin"
	"srelens/internal/evidence"
	"srelens/internal/grafana"
)

func TestOnlyTheCallersOwnTokenIsAccepted(t *testing.T) {
	w := start(t, "")
	with := func(changes object) string {
		claims := viewer.claims()
		maps.Copy(claims, changes)
		return sign(w.grafana.key, claims)
	}
	w.want(200, viewer, "GET /me", "", grafana.IDHeader, with(nil))
	for name, token := range map[string]string{
		"no JWT":              "a.b.c",
		"another signer":      sign(newKey("first"), viewer.claims()),
		"an unknown key":      sign(newKey("other"), viewer.claims()),
		"a shared secret":     sign(jose.JSONWebKey{Key: make([]byte, 32), KeyID: "first", Algorithm: "HS256"}, viewer.claims()),
		"expired":             with(object{"exp": time.Now().Add(-5 * time.Minute).Unix()}),
		"endless":             with(object{"exp": nil}),
		"another org":         with(object{"aud": "org:2"}),
		"a colleague's":       with(admin.claims()),
		"a service account's": with(object{"sub": "service-account:9", "username": nil}),
		"a visitor's":         with(object{"sub": "anonymous:0", "username": nil}),
		"every user's":        with(object{"sub": "user:0"}),
		"the renderer's":      with(object{"sub": "render:3"}),
	} {
		if a := w.send(t.Context(), w.request(viewer, "GET /me", "", grafana.IDHeader, token)); a.status != 401 || a.get("message") != auth.ErrUnauthenticated.Error() {
			t.Errorf("%s: got %d %s", name, a.status, a.body)
		}
	}
	nobody := w.request(viewer, "GET /me", "")
	nobody.PluginContext.User = nil
	w.holds(w.send(t.Context(), nobody).get("code"), "unauthenticated")
	w.want(403, viewer, "GET /admin/usage", "", grafana.IDHeader, with(object{"role": "Admin"}))
	w.want(200, alerter, "GET /me", "")
	for _, other := range []string{"service-account:8", "service-account:77"} {
		w.want(401, person{1, other, alerter.login, alerter.role}, "GET /me", "")
	}

	w.grafana.change(func() { w.grafana.key, w.grafana.keysDown = newKey("next month's"), true })
	_, toViewer := w.health(viewer)
	_, toAdmin := w.health(admin)
	w.lacks(w.want(503, viewer, "GET /me", "").body+toViewer, "signing keys", "HTTP")
	w.holds(toAdmin, "signing keys", "grafana_url")
	w.holds(w.logged.String(), "the ID token's signature is wrong")
	w.grafana.change(func() { w.grafana.keysDown = false })
	w.want(200, viewer, "GET /me", "")
}

func query(datasource string) string {
	return fmt.Sprintf(`query_metrics {"query":"up","datasource":%q}`, datasource)
}

// reach lists the datasources from which the user's runs get evidence.
func (w *world) reach(who person, uids ...string) string {
	var reached []string
	for _, uid := range uids {
		if w.ask(who, query(uid)).event("tool_finished", "tool.result.evidence.0.datasource") == uid {
			reached = append(reached, uid)
		}
	}
	return "[" + strings.Join(reached, " ") + "]"
}

func TestARunReachesOnlyWhatItsUserMay(t *testing.T) {
	w := start(t, "")
	w.ask(viewer, "discover {}")
	w.lacks(w.model.heard(), "payroll", "personal")
	all := []string{"open", "payroll", "personal"}
	w.holds(w.reach(viewer, all...), "[open]")
	w.grafana.change(func() { w.holds(fmt.Sprint(w.grafana.queried), "map[open:true]") })
	w.holds(w.reach(editor, all...), "[open payroll]")
	w.holds(w.reach(admin, all...), "[open payroll personal]")

	w.save(`"datasources":[{"uid":"open","type":"prometheus"},{"uid":"payroll","type":"prometheus","min_role":"Admin"},`+
		`{"uid":"personal","type":"prometheus","min_role":"Viewer"}]`, nil)
	w.holds(w.reach(editor, all...), "[open personal]")
	w.holds(w.reach(viewer, all...), "[open]") // min_role gives no right that Grafana withholds
}

func startGateway(t *testing.T) string {
	listener, err := mcp.Listen("127.0.0.1:0", "gateway-token")
	if err != nil {
		t.Fatal(err)
	}
	tickets := tool.New(tool.Tool{Name: "list_tickets", ReadOnly: true}, func(context.Context, struct{}) (tool.Result, error) {
		return tool.Result{Evidence: []evidence.Evidence{{Summary: "One ticket is open."}}}, nil
	})
	go func() { _ = mcp.NewGateway([]tool.Tool{tickets}, mcp.GatewayOptions{}).Serve(t.Context(), listener) }()
	return listener.URL()
}

func TestSharedCredentialsAreForAdministratorsUnlessOpened(t *testing.T) {
	w := start(t, "")
	gateway, direct := startGateway(t), w.grafana.prometheus+"direct"
	save := func(minRole string) {
		w.save(fmt.Sprintf(`"grafana":{"discover":true},"mcp_servers":[{"name":"corp","url":%q,"min_role":%[3]q}],`+
			`"datasources":[{"uid":"direct","type":"prometheus","url":%[2]q,"min_role":%[3]q}]`, gateway, direct, minRole),
			map[string]string{"mcp_servers.corp.token@" + gateway: "gateway-token", "datasources.direct.token@" + direct: managedToken})
	}
	save("")
	w.holds(w.reach(editor, "direct"), "[]")
	w.lacks(w.model.heard(), "list_tickets")
	w.holds(w.reach(admin, "direct"), "[direct]")
	w.holds(w.want(200, admin, "POST /admin/check", "").body, "Only administrators can use personal, direct, corp")
	link := w.share(admin, w.ask(admin, "list_tickets {}"))
	w.want(403, editor, link, "")

	save("Editor")
	w.holds(w.reach(editor, "direct"), "[direct]")
	w.holds(w.want(200, editor, link, "").body, "One ticket is open.")
	w.want(403, viewer, link, "")
}

func (w *world) share(owner person, asked answer) (line string) {
	return "GET /shared/" + w.want(200, owner, "POST /conversations/"+asked.event("run", "run.conversation_id")+"/share", "").get("token")
}

func TestEvidenceIsCheckedWheneverItIsOpened(t *testing.T) {
	w := start(t, "")
	asked := w.ask(editor, query("payroll"))
	w.holds(asked.event("tool_finished", "tool.result.evidence.0.link"), w.grafana.url+"explore?", "orgId=1")
	id, link := asked.event("run", "run.conversation_id"), w.share(editor, asked)
	w.want(200, admin, link, "")
	w.want(403, viewer, link, "")

	w.grafana.Edit(1, func(o *standin.Org) { o.Datasource("payroll").Only = []string{} })
	w.grafana.ExpireSearches()
	w.save(`"limits":{"max_rounds":9}`, nil) // forgets the rights at once, not in five seconds
	for _, line := range []string{"GET /conversations/" + id, "GET /conversations/" + id + "/export", "GET /runs/" + asked.event("run", "run.id") + "/events"} {
		w.want(403, editor, line, "")
	}
	w.want(403, editor, "POST /chat", `{"question":"repeat that","conversation_id":"`+id+`"}`)
	w.want(204, editor, "DELETE /conversations/"+id, "")
}

func TestAnyErrorDenies(t *testing.T) {
	for _, failing := range []string{"org", "permissions/search", "datasources"} {
		w := start(t, "")
		link := w.share(admin, w.ask(admin, query("open")))
		w.grafana.Fail(failing)
		w.save(`"limits":{"max_rounds":9}`, nil)
		w.holds(w.want(503, admin, "POST /chat", `{"question":"hello"}`).get("message"), "HTTP 500")
		w.want(403, admin, link, "")
	}
}

func TestAServiceAccountThatCannotBeLookedUpIsRefused(t *testing.T) {
	w := start(t, "")
	w.grafana.Fail("serviceaccounts")
	w.lacks(w.want(503, alerter, "GET /me", "").body, "serviceaccounts")
	delete(w.grafanaConfig, "GF_PLUGIN_APP_CLIENT_SECRET")
	w.want(503, alerter, "GET /me", "")
	w.holds(w.logged.String(), "serviceaccounts:read", "no service account")
	w.want(200, viewer, "GET /me", "")
}

func TestAnotherOrgNeedsItsOwnToken(t *testing.T) {
	w := start(t, "")
	w.ask(admin, "hello")
	for _, line := range []string{"POST /investigate", "GET /starting-points", "GET /admin/teams", "GET /admin/prompt", "POST /admin/conventions/detect"} {
		w.holds(w.want(403, outsider, line, "").get("message"), "another org")
	}
	w.lacks(w.want(200, outsider, "POST /admin/check", "").body, "payroll")
	w.holds(w.want(200, outsider, "GET /conversations", "").body, `"items":[]`)
	if ok, message := w.health(outsider); ok || !strings.Contains(message, "grafana.token") {
		t.Errorf("health: %t, %s", ok, message)
	}

	w.save("", map[string]string{"grafana.token": "token-of-org-2"})
	w.holds(w.reach(outsider, "open", "second"), "[second]")
}

func TestAnonymousVisitorsGetOnlyWhatGoesByRole(t *testing.T) {
	w := start(t, "")
	direct := w.grafana.prometheus + "direct"
	w.save(fmt.Sprintf(`"access":{"anonymous":true},"grafana":{"discover":true},"datasources":[{"uid":"direct","type":"prometheus","url":%q,"min_role":"Viewer"}]`, direct),
		map[string]string{"datasources.direct.token@" + direct: managedToken})
	w.holds(w.reach(anonymous, "open", "direct"), "[direct]")
	w.holds(w.want(200, anonymous, "GET /conversations", "").body, `"items":[]`)
	w.want(403, person{1, "anonymous:0", "", "Admin"}, "GET /admin/usage", "")
}
