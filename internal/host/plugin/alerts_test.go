package plugin

import (
	"strings"
	"time"
)

var alerter = person{1, "service-account:9", "sa-1-alerting", "Viewer"}

// tourAlerts covers the routes. Package alert tests the work behind them.
func (w *world) tourAlerts() {
	const firing = `{"alerts":[{"status":"firing","labels":{"alertname":"Slow uploads"},"generatorURL":"https://example.com/alerting/grafana/slow/view"}]}`
	w.want(403, alerter, "POST /alerts", firing)
	w.save(`"alerts":{"service_accounts":["service-account:9"]}`, nil)
	w.holds(w.want(403, admin, "POST /alerts", firing).get("message"), "user:1", "alerts.service_accounts")
	w.want(400, alerter, "POST /alerts", "")
	w.want(413, alerter, "POST /alerts", strings.Repeat(" ", 9<<20))
	w.holds(w.want(202, alerter, "POST /alerts", firing).body, `"accepted":1`)

	var list answer
	for deadline := time.Now().Add(time.Minute); list.get("items.0.verdict") == "" && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		list = w.want(200, editor, "GET /investigations?label=alertname%3DSlow+uploads", "")
	}
	one := "GET /investigations/" + list.get("items.0.id")
	w.holds(w.want(200, editor, one, "").body, `"read_only":true`, `"owner":"sa-1-alerting"`)
	w.holds(w.want(200, editor, one+"/export?format=postmortem", "").body, "Slow uploads")
	w.holds(w.want(200, editor, "GET /investigations?alert="+list.get("items.0.alert.key"), "").body, "Slow uploads")
	w.lacks(w.want(200, editor, "GET /investigations?alert=other", "").body, "Slow uploads")

	// The viewer may query the datasource, but not read the rule's folder.
	w.lacks(w.want(200, viewer, "GET /investigations", "").body, "Slow uploads")
	w.want(403, viewer, one, "")
	w.want(403, viewer, one+"/export", "")
	w.want(404, outsider, one, "")

	path := strings.TrimPrefix(one, "GET")
	w.want(403, viewer, "PUT"+path+"/resolution", `{"text":"Restarted it."}`)
	w.want(400, editor, "PUT"+path+"/resolution", `{}`)
	w.want(204, editor, "PUT"+path+"/resolution", `{"text":"Restarted it."}`)
	w.want(204, editor, "PUT"+path+"/feedback", `{"verdict":"right"}`)
	w.holds(w.want(200, editor, "GET /investigations?status=resolved&q=restarted", "").body, "Slow uploads")
	w.want(400, editor, "GET /investigations?status=done", "")
	w.holds(w.want(200, editor, one+"/export?format=postmortem", "").body, "Restarted it.", "The alert Slow uploads fired")
	copied := w.want(200, editor, "POST"+path+"/continue", "").get("conversation_id")
	w.holds(w.want(200, editor, "GET /conversations/"+copied, "").get("turns.0.investigation_id"), list.get("items.0.id"))
	w.want(202, editor, "POST"+path+"/check", "")
	w.want(429, editor, "POST"+path+"/check", "")
	w.want(403, editor, "DELETE"+path, "")
	w.want(204, admin, "DELETE"+path, "")
	w.want(404, editor, one, "")

	const receiver = `{"json_data":{"alerts":{"receivers":[{"name":"oncall","type":"slack"}]}}`
	w.holds(w.want(200, admin, "POST /admin/settings/validate", receiver+`}`).body, "needs a url")
	w.holds(w.want(200, admin, "POST /admin/settings/validate", receiver+`,"secure_fields":["alerts.receivers.oncall.url"]}`).body, `"problems":[]`)
}

// tourMemory has the real diagnosis cite a runbook and an earlier fix.
func (w *world) tourMemory() {
	const book, window = `{"text":"# media\n## Traffic surge\nStop the import job.\n## Disk\nFree some space."}`, `{"from":"09:50","to":"10:05"}`
	w.want(403, viewer, "PUT /runbooks/media", book)
	w.want(400, editor, "PUT /runbooks/media", `{"text":"# Only a title"}`)
	w.want(204, editor, "PUT /runbooks/media", book)
	w.want(409, editor, "PUT /runbooks/media", `{"text":"Other.","previous":""}`)
	w.holds(w.want(200, viewer, "GET /runbooks", "").body, "import job", `"writable":false`)

	first := w.want(200, admin, "POST /investigate", window)
	w.holds(first.get("runbooks.0.excerpt"), "Stop the import job.")
	w.want(204, editor, "PUT /investigations/"+first.get("investigation_id")+"/resolution", `{"text":"Stopped the import."}`)
	one := " /investigations/" + first.get("investigation_id")
	w.holds(w.want(200, editor, "POST"+one+"/annotation", "").get("proposal.write.body.text"), "Stopped the import.")
	w.want(200, editor, "GET /dashboards", "")
	w.want(400, editor, "GET"+one+"/case", "")
	w.want(204, editor, "PUT"+one+"/feedback", `{"verdict":"right"}`)
	w.holds(w.want(200, editor, "GET"+one+"/case", "").body, `"root_cause_service":"media"`, `"baseline_from"`)
	panels := "POST /conversations/" + first.get("conversation_id") + "/panels"
	w.want(400, admin, panels, `{"evidence":"E999","dashboard":"media"}`)
	w.holds(w.want(200, admin, panels, `{"evidence":"E1","dashboard":"media"}`).body, `"kind":"panel"`)
	w.want(204, editor, "DELETE /runbooks/media", "")
	second := w.want(200, admin, "POST /investigate", window)
	w.holds(second.get("similar"), first.get("investigation_id"), "Stopped the import.")
	w.lacks(second.body, `"runbooks"`)

	// Deleting a conversation takes its investigation along, unless the team has learned from it.
	for report, status := range map[*answer]int{&first: 200, &second: 404} {
		w.want(204, admin, "DELETE /conversations/"+report.get("conversation_id"), "")
		w.want(status, viewer, "GET /investigations/"+report.get("investigation_id"), "")
	}
}
