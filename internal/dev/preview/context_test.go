//go:build unix

package preview_test

import (
	"slices"
	"testing"

	"srelens/internal/dev/preview"
	"srelens/internal/dev/preview/standin"
)

func TestALinkDoesNotShowWhatAQuestionOrAFailureNames(t *testing.T) {
	t.Parallel()
	w := start(t, "limits: {requests_per_minute: 100}", preview.Options{})
	const look = `call query_metrics {"query":"vector(1)"}`
	share := func(question string, context object) string {
		asked := w.admin.want(200, "POST chat", object{"question": question, "context": context})
		return "GET shared/" + w.admin.want(200, "POST "+asked.conversation()+"/share", nil).at("token")
	}
	w.viewer.want(200, share(look, object{"dashboard_uid": "media", "alert": "Media error rate"}), nil)
	w.viewer.want(200, share(`call query_metrics {"query":"sum("}`, nil), nil)
	links := []string{
		share(look, object{"dashboard_uid": "sign-ins", "panel_title": "Tokens verified"}),
		share(look, object{"alert": "Sign-in rate"}),
		share(look, object{"queries": []object{{"datasource": "payroll", "query": "salary"}}}),
		share(`call propose_grafana_dashboard {"action":"create","title":"T","folder":"nowhere","panels":[{"title":"Up","queries":["vector(1)"]}]}`, nil),
		share(render("sign-ins", 99), nil),
	}
	w.Grafana.Edit(preview.MainOrg, func(o *standin.Org) { // which must not open them
		o.Rules = o.Rules[:1]
		o.Dashboards = slices.DeleteFunc(o.Dashboards, func(d standin.Dashboard) bool { return d.UID == "sign-ins" })
	})
	for _, link := range links {
		w.viewer.want(403, link, nil)
		w.admin.want(200, link, nil)
	}

	// What users supplied themselves never locks them out.
	own := w.viewer.want(200, "POST chat", object{"question": look, "context": object{"dashboard_uid": "gateway"}})
	w.viewer.get(own.conversation())
}

func TestInvestigateTakesItsSubjectOrRefusesIt(t *testing.T) {
	t.Parallel()
	w := start(t, "", preview.Options{})
	for field, bodies := range map[string][]object{
		"window":  {{"from": "2999-01-01 09:00"}, {"from": "2026-03-02 09:50", "to": "2026-03-02 09:50"}, {"from": "teatime"}},
		"service": {{"service": "mdeia"}},
		"scope":   {{"scope": object{"environment": "moon"}}, {"scope": object{"team": "a"}}},
	} {
		for _, body := range bodies {
			w.is(w.editor.want(400, "POST investigate", body).at("field"), field)
			if field != "scope" {
				w.is(w.editor.want(400, "POST chat", object{"question": "Why?", "context": body}).at("field"), field)
			}
		}
	}
	w.is(w.editor.get("conversations").at("items.#")+" "+w.editor.get("me/usage").at("requests"), "0 0")

	for service, context := range map[string]object{
		"media": {"alert": "Media error rate", "labels": object{"service": "media", "namespace": "nowhere"}},
		"auth":  {"dashboard_uid": "media", "variables": object{"s": "auth"}, "queries": []object{{"query": `up{service_name=~"(.*/)?${s:regex}"}`}}},
	} {
		report := w.editor.want(200, "POST investigate", object{"from": "09:50", "to": "10:05", "timezone": "Europe/Berlin", "context": context})
		stored := w.editor.get("conversations/" + report.at("conversation_id"))
		w.is(stored.at("turns.0.steps.0.arguments.service"), service)
		w.holds(stored.at("title"), "Investigate "+service+" from ", " 09:50 to 10:05 CE")
	}
}

func TestAProposalsStateFollowsItsDashboard(t *testing.T) {
	t.Parallel()
	w := start(t, "", preview.Options{})
	decide := func(status int, a *answer, state string) {
		t.Helper()
		steps := a.events("tool_finished", "tool.id")
		w.editor.want(status, "PUT "+a.conversation()+"/turns/"+a.event("run", "run.id")+"/proposals/"+steps[len(steps)-1], object{"state": state})
	}
	state := func(a *answer) string {
		return w.editor.get(a.conversation()).at("turns.0.steps.@reverse.0.proposal_state")
	}
	for _, question := range []string{"propose", "retitle", `call propose_grafana_dashboard {"action":"delete","dashboard":"pools"}`} {
		discarded := w.editor.ask(question)
		decide(204, discarded, "applying")
		decide(204, discarded, "discarded")
		decide(400, discarded, "applying")
		decide(400, discarded, "applied")

		unrecorded := w.editor.ask(question)
		decide(204, unrecorded, "applying")
		w.is(state(unrecorded), "pending")
		w.editor.apply(200, unrecorded)
		w.is(state(unrecorded), "applied")
		decide(400, unrecorded, "discarded")
	}
}
