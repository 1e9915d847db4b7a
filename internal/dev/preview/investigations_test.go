//go:build unix

package preview_test

import (
	"encoding/json"
	"testing"

	"srelens/internal/dev/preview"
)

func TestTheAgentContinuesAnAlertWithTheRunbookAndTheLastFix(t *testing.T) {
	t.Parallel()
	in := startInbox(t)
	w := start(t, in.settings(""), preview.Options{})
	w.editor.want(204, "PUT runbooks/pager", object{"text": "---\nalerts: Errors\n---\nWake the night porter."})
	w.alerter().want(202, "POST alerts", posted(demoAlert(t, 3, object{"alertname": "Errors", "env": "moon"})))
	message := w.next(in, "/hook")
	w.is(message.at("[verdict,runbooks.0.excerpt]"), `["cause_found","Wake the night porter."]`)
	w.holds(message.at("[finding,notes]"), "may not be the alert's environment", `no environment \"moon\"`)

	one := "investigations/" + message.at("investigation_id")
	w.viewer.want(204, "PUT "+one+"/resolution", object{"text": "Unplugged the toaster."})
	copied := w.viewer.want(200, "POST "+one+"/continue", nil).at("conversation_id")
	w.viewer.want(200, "POST chat", object{"conversation_id": copied, "question": `call search_runbooks {"words":"porters"}`})
	w.holds(w.heard.take(), "cause_found", "Wake the night porter.")

	// A colleague's own diagnosis is reminded of the fix, and shows the org nothing of their question.
	asked := w.editor.want(200, "POST chat", object{"question": `call diagnose {"from":"09:50", "to":"10:05"}`, "timezone": "Local"})
	w.holds(w.heard.take(), "Background, not evidence: Seen on", "Unplugged the toaster.")
	w.lacks(w.viewer.get("investigations/"+asked.event("done", "investigation_id")).body, "call diagnose")
}

func TestAColleagueChecksContinuesAndMarksAnInvestigation(t *testing.T) {
	t.Parallel()
	w := start(t, "", preview.Options{})
	report := w.admin.want(200, "POST investigate", object{"from": "09:50", "to": "10:05"})
	id := report.at("investigation_id")
	one := "investigations/" + id
	w.viewer.want(204, "POST "+one+"/check", nil)
	w.is(w.viewer.get("conversations").at("items"), "[]")
	w.is(w.viewer.get(one).at("turns.1.steps.0.report.then_and_now.1.[name,now]"), `["failures of CopyMedia",0]`)

	copied := w.editor.want(200, "POST "+one+"/continue", nil).at("conversation_id")
	w.is(w.editor.want(200, "POST investigate", object{"from": "10:00", "to": "10:04", "conversation_id": copied}).at("investigation_id"), id)
	w.is(w.viewer.get(one).at("[turns.#,began,ended]"), "[3,"+report.at("[began,ended]")[1:])

	w.admin.want(204, "PUT "+one+"/resolution", object{"text": "Rolled back <b>the importer</b>."})
	w.is(w.viewer.get("dashboards").at("items"), "[]")
	w.holds(w.editor.get("dashboards").body, `"uid":"media"`)
	w.viewer.want(403, "POST "+one+"/annotation", object{"dashboard": "media"})
	w.editor.want(403, "POST "+one+"/annotation", object{"dashboard": "gone"})
	propose := func() *answer { return w.editor.want(200, "POST "+one+"/annotation", object{"dashboard": "media"}) }
	proposed := propose()
	w.is(proposed.at("[state,proposal.write.path]"), `["pending","/api/annotations"]`)
	write := json.RawMessage(proposed.at("proposal.write.body"))
	w.viewer.want(403, "POST /api/annotations", write)
	w.editor.want(200, "POST /api/annotations", write)
	w.is(propose().at("state"), "applied")
	marked := w.viewer.get(`/api/annotations?dashboardUID=media`).at(`#(tags.0="srelens").text`)
	w.holds(marked, "most likely media", "&lt;b&gt;the importer", id)

	// Its words must not come back as a deploy.
	w.lacks(w.editor.ask(`call list_grafana_events {"from":"09:50","to":"10:05"}`).step("result"), "importer")
}
