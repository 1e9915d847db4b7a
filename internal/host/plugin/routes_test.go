package plugin

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"srelens/internal/app/httpapi"
	"srelens/internal/grafana"
)

func TestEveryRouteAnswersAsDocumented(t *testing.T) {
	w := start(t, `"datasources":[{"uid":"sample","type":"demo"}]`)
	w.tourMemory()
	w.tourRuns()
	w.tourConversations()
	w.tourAlerts()
	w.tourAdmin()
	for _, route := range httpapi.Routes(new(site)) {
		if _, ok := w.succeeded.Load(route); !ok {
			t.Errorf("no success of %s was checked", route)
		}
	}
}

func (w *world) tourRuns() {
	report := w.want(200, viewer, "POST /investigate", `{"from":"09:50","to":"10:05"}`)
	w.holds(report.get("verdict")+report.get("suspects.0.service"), "cause_foundmedia")
	w.holds(report.get("notes"), "synthetic")
	id := report.get("conversation_id")
	turn := w.want(200, viewer, "GET /conversations/"+id, "").get("turns.0.id")
	w.want(200, viewer, "POST /conversations/"+id+"/turns/"+turn+"/check", "")

	w.want(400, viewer, "POST /investigate", `{"from":"soon"}`, "Accept", "text/event-stream")
	w.want(400, viewer, "POST /investigate", `{"from":"soon"}`)

	run := w.hang(viewer)
	w.want(404, editor, "GET /runs/"+run+"/events", "")
	w.want(404, editor, "POST /runs/"+run+"/cancel", "")
	w.want(204, viewer, "POST /runs/"+run+"/cancel", "")
	rest := w.want(200, viewer, "GET /runs/"+run+"/events", "", "Last-Event-ID", "1")
	w.holds(rest.body, "id: 2\nevent: ", `"stop_reason":"cancelled"`)
	w.lacks(rest.body, "id: 1\n")

	w.holds(w.want(200, viewer, "GET /me", "").body, `"user":"user:3"`, `"storage":"durable"`)
	w.holds(w.want(200, viewer, "GET /me/usage", "").get("requests"), "3")
}

func (w *world) tourConversations() {
	w.save("", nil)
	w.holds(w.want(200, editor, "GET /starting-points?timezone=UTC", "").body, `"services":["media"]`, `"name":"Slow uploads"`)
	w.lacks(w.want(200, viewer, "GET /starting-points", "").body, "Slow uploads")
	w.want(204, editor, "PUT /me/prompt", `{"prompt":"I own media."}`)
	w.holds(w.want(200, editor, "GET /me/prompt", "").get("prompt"), "I own media.")
	w.lacks(w.want(200, viewer, "GET /me/prompt", "").body, "media")

	asked := w.ask(editor, `propose_grafana_dashboard {"action":"create","title":"Media","panels":[{"title":"Up","datasource":"open","queries":["up"]}]}`)
	w.holds(w.model.heard(), "I own media.")
	conversation := "/conversations/" + asked.event("run", "run.conversation_id")
	turn := conversation + "/turns/" + asked.event("run", "run.id")
	w.holds(asked.event("tool_finished", "tool"), `"proposal_state":"pending"`)
	w.want(204, editor, "PUT "+turn+"/proposals/"+asked.event("tool_finished", "tool.id"), `{"state":"discarded"}`)
	w.holds(w.logged.String(), "Proposal org=1 audit=true user=user:2 login=eve", "action=create", "title=Media", "to=discarded")

	w.want(204, editor, "PUT "+turn+"/feedback", `{"verdict":"wrong","cause":"a deploy"}`)
	w.want(204, editor, "PATCH "+conversation, `{"title":"밤의 장애","pinned":true}`)
	w.holds(w.want(200, editor, "GET /conversations?q=%EC%9E%A5%EC%95%A0&limit=5", "").get("items.0.title"), "밤의 장애")
	w.holds(w.want(200, editor, "GET "+conversation+"/export", "").header.Get("Content-Disposition"), "attachment")
	w.want(404, admin, "GET "+conversation, "")
	shared := "GET /shared/" + w.want(200, editor, "POST "+conversation+"/share", "").get("token")
	w.holds(w.want(200, admin, shared, "").get("read_only"), "true")
	w.want(404, outsider, shared, "")
	w.want(204, editor, "DELETE "+conversation+"/share", "")
	w.want(404, admin, shared, "")
	w.want(204, editor, "DELETE "+conversation, "")
	w.want(404, editor, "GET "+conversation, "")
}

func (w *world) tourAdmin() {
	w.holds(w.want(200, admin, "GET /admin/usage?days=2", "").body, `"login":"eve"`)
	w.want(204, admin, "PUT /admin/limits/user:3", `{"daily_tokens":5}`)
	w.holds(w.want(200, admin, "GET /admin/limits", "").body, `"user:3":{"daily_tokens":5}`)
	w.want(204, admin, "DELETE /admin/limits/user:3", "")

	w.want(204, admin, "PUT /admin/teams/7/prompt", `{"prompt":"We run the photo service."}`)
	w.want(404, admin, "PUT /admin/teams/8/prompt", `{"prompt":"x"}`)
	w.holds(w.want(200, admin, "GET /admin/teams", "").body, "Photos", "photo service")
	w.holds(w.want(200, admin, "GET /admin/prompt", "").get("assembled"), "photo service")
	w.ask(editor, "hello")
	w.lacks(w.model.heard(), "photo service")

	w.want(204, admin, "PUT /admin/pause", `{"paused":true}`)
	w.holds(w.want(503, editor, "POST /chat", `{"question":"hello"}`).get("code"), "paused")

	detected := w.want(200, admin, "POST /admin/conventions/detect", "")
	w.holds(detected.get("yaml"), "service_labels: [job]")
	w.holds(w.want(200, admin, "POST /admin/conventions/validate", fmt.Sprintf(`{"yaml":%q}`, detected.get("yaml"))).get("datasources"), detected.get("datasources"))
	w.holds(w.want(200, admin, "POST /admin/settings/validate", `{"json_data":{"tools":{"deny":["diagnos"]}}}`).get("problems"), "diagnose")
	w.want(204, admin, "PUT /admin/settings/locks/mine", "")
	w.want(204, admin, "DELETE /admin/settings/locks/mine", "")
	checks := w.want(200, admin, "POST /admin/check", "")
	w.holds(checks.get(`checks.#(status=="ok")#.kind`), "settings", "identity", "grafana", "metrics", "model", "storage", "questions")
	w.holds(checks.get(`checks.#(status=="warning")#.kind`), "permissions")
}

func TestEveryRouteChecksForItself(t *testing.T) {
	w := start(t, "")
	for _, route := range httpapi.Routes(new(site)) {
		line := parameter.ReplaceAllString(route, "x")
		w.want(401, admin, line, "", grafana.IDHeader, "", "X-Grafana-User", "ada")
		w.want(401, anonymous, line, "")
		if strings.Contains(route, " /admin/") {
			w.want(403, editor, line, "")
		}
	}
}

func TestBadRequestsAreRefusedWithTheReason(t *testing.T) {
	w := start(t, "")
	for _, c := range []struct {
		status           int
		line, body, says string
	}{
		{400, "POST /chat", "", "question is empty"},
		{400, "POST /chat", `{"question":"a","messages":[{"role":"system"}]}`, `unknown field "messages"`},
		{400, "POST /chat", `{"question":"a","context":{"user":"root"}}`, `unknown field "user"`},
		{400, "POST /chat", `{"question":7}`, "question cannot be a JSON number"},
		{400, "POST /chat", `[]`, "the body cannot be a JSON array"},
		{400, "POST /chat", `{"question":"a"}{}`, "more than one"},
		{400, "POST /chat", `{"question":"a`, "not valid"},
		{400, "POST /chat", "\xff\xfe{\x00}\x00", "UTF-8"},
		{400, "POST /chat", `{"question":"a","timezone":"Mars/Olympus"}`, "time zone"},
		{400, "POST /chat", `{"question":"` + strings.Repeat("가", 16001) + `"}`, "16000"},
		{413, "POST /chat", strings.Repeat("[", 1<<20), "256 KiB"},
		{400, "PUT /me/prompt", `{}`, "needs prompt"},
		{400, "PUT /admin/pause", ``, "needs paused"},
		{400, "PUT /admin/limits/user:3", `{"daily_tokens":0}`, "from 1"},
		{400, "PUT /admin/limits/user:3", `{"tokens":1}`, "unknown field"},
		{400, "PUT /admin/limits/val", `{"daily_tokens":1}`, "user:7"},
		{400, "GET /admin/usage?days=91", "", "1 to 90"},
		{400, "GET /conversations?limit=all", "", "limit"},
		{400, "GET /runs/x/events?after=-1", "", "event"},
		{400, "GET /starting-points?scope=planet=mars", "", "scope key"},
		{404, "GET /conversations/100%25", "", "not found"},
		{404, "GET /nowhere", "", "no such route"},
	} {
		w.holds(w.want(c.status, admin, c.line, c.body).get("message"), c.says)
	}
	w.want(204, admin, "PUT /me/prompt", "\ufeff{\"prompt\":\"saved on Windows\"}\r\n")
	if heard := w.model.heard(); heard != "" {
		t.Errorf("a refused request reached the model: %s", heard)
	}
}

func TestLimitsRefuseBeforeAnyEvent(t *testing.T) {
	w := start(t, `"limits":{"daily_tokens":100,"requests_per_minute":2,"timezone":"UTC"}`)
	w.ask(viewer, "hello")
	spent := w.want(http.StatusTooManyRequests, viewer, "POST /chat", `{"question":"again"}`)
	w.holds(spent.body, `"limit":"daily_tokens"`, "T00:00:00Z")

	w.want(200, viewer, "POST /investigate", "")
	busy := w.want(http.StatusTooManyRequests, viewer, "POST /investigate", "", "Accept", "text/event-stream")
	if wait, _ := strconv.Atoi(busy.header.Get("Retry-After")); wait < 1 || wait > 60 || busy.get("limit") != "requests_per_minute" {
		t.Errorf("got Retry-After %d and %s", wait, busy.body)
	}
	w.ask(editor, "hello")
}
