package investigation

import (
	"slices"
	"strings"
	"testing"
	"time"

	"srelens/internal/assistant/chat"
	"srelens/internal/diagnose"
	"srelens/internal/evidence"
	"srelens/internal/store/sqlite"
	"srelens/internal/telemetry"
)

func draftHas(t *testing.T, s Service, id string, holds []string, lacks ...string) {
	t.Helper()
	draft := string(must(chat.Export(must(s.Open(t.Context(), id)).Conversation(), "postmortem", "UTC")))
	if slices.ContainsFunc(holds, func(part string) bool { return !strings.Contains(draft, part) }) ||
		slices.ContainsFunc(lacks, func(part string) bool { return strings.Contains(draft, part) }) {
		t.Errorf("want %q and none of %q:\n%s", holds, lacks, draft)
	}
}

func calmAt(from time.Time) diagnose.Report {
	return diagnose.Report{Verdict: diagnose.NoAnomaly, Summary: "Nothing changed.", Window: telemetry.Window{From: from, To: from.Add(10 * time.Minute)}}
}

// alerted starts an investigation of orders, from which shop suffers, as an alert's account.
func alerted(t *testing.T, s Service) []string {
	first := trouble("orders", "disk", ten)
	first.Scope, first.Affected = telemetry.Scope{"environment": "production"}, []diagnose.Remark{{Service: "shop", Summary: "It is slow."}}
	must(s.Put(t.Context(), "alerted", func(r *Record) {
		r.User, r.Conversation, r.Title, r.Scope = "service-account:7", "theirs", "Errors", first.Scope
		r.AddAlert(Alert{ID: "a", Alert: chat.Alert{Name: "Errors"}, Began: ten})
	}, turn("first", first)))
	return []string{"alerted"}
}

func TestAContinuationAddsWhatConcernsTheIncident(t *testing.T) {
	s, ctx := reader(t, must(sqlite.Open("")))(1), t.Context()
	known := alerted(t, s)
	zoomed, wider, staging := trouble("orders", "disk", ten.Add(10*time.Minute)), trouble("orders", "disk", ten.Add(-5*time.Minute)), trouble("orders", "disk", ten.Add(-time.Minute*9))
	wider.Window.To, wider.Status, wider.Ended = ten.Add(time.Hour), diagnose.Recovered, ten.Add(25*time.Minute)
	wider.Affected = []diagnose.Remark{{Service: "cart", Summary: "It fails too.", Evidence: []string{"E1"}}}
	staging.Scope, zoomed.Scope = telemetry.Scope{"environment": "staging"}, telemetry.Scope{"environment": "production"}
	for _, c := range []struct {
		id     string
		report diagnose.Report
		want   string
	}{
		{"yesterday", calmAt(ten.Add(-day)), "yesterday"}, {"wider", wider, "alerted"}, {"zoomed", zoomed, "alerted"},
		{"one service", trouble("shop", "slow", ten), "alerted"}, {"a calm service", calmAt(ten), "alerted"},
		{"staging", staging, "staging"}, {"unrelated", trouble("billing", "cpu", ten.Add(-15*time.Minute)), "unrelated"}, {"back", zoomed, "alerted"},
	} {
		known = append(known, must(s.File(ctx, "mine", known, turn(c.id, c.report))))
		equal(t, c.id+": "+known[len(known)-1], c.id+": "+c.want)
	}
	draftHas(t, s, "alerted", []string{"draft: Errors", "It is orders: disk", "began 2026-03-02 09:55 UTC, recovered 2026-03-02 10:25", "**shop", "It fails too. [E2]", "E6"}, "Nothing changed", "billing")
	equal(t, s.Forget(ctx, "mine", "alerted"), nil)
	equal(t, len(must(s.Open(ctx, "alerted")).Turns), 6)
}

func TestAContinuationNeitherHidesNorLeaks(t *testing.T) {
	as, ctx := reader(t, must(sqlite.Open(""))), t.Context()
	known := alerted(t, as(1))
	found := trouble("orders", "lock", ten.Add(-20*time.Minute))
	found.Summary, found.Window.To = "The payroll table is locked.", ten.Add(time.Minute)
	secret := turn("secret", found)
	secret.Steps[0].Result.Evidence[0].Reads = []evidence.Source{{ID: "audit"}}
	equal(t, must(as(1).File(ctx, "mine", known, secret)), "alerted")

	equal(t, len(must(as(1).Open(ctx, "alerted")).Turns), 2)
	other := as(1, "audit")
	in := must(other.Open(ctx, "alerted"))
	equal(t, []any{len(in.Turns), len(in.Diagnoses), in.Began, ids(other, Query{Query: chat.Query{Words: "payroll"}})}, []any{1, 1, ten, []string(nil)})
	copied := must(as(1).Continue(ctx, "alerted"))
	_, err := other.chat.Get(ctx, other.caller, copied)
	equal(t, err, chat.ErrForbidden)
}

func TestChecksBoundTheEndAndDoNotRewriteHistory(t *testing.T) {
	s, ctx := reader(t, must(sqlite.Open("")))(1), t.Context()
	known := []string{must(s.File(ctx, "c", nil, turn("first", trouble("orders", "disk", ten))))}
	check := func(id, arguments string, r diagnose.Report) {
		checked := turn(id, r)
		checked.Kind, checked.Steps[0].Arguments = chat.KindCheck, []byte(arguments)
		equal(t, must(s.File(ctx, "c", known, checked)), "first")
	}
	check("elsewhere", `{"service":"cart"}`, calmAt(ten.Add(30*time.Minute)))
	draftHas(t, s, "first", []string{"still going on at 2026-03-02 10:20"})
	check("calm", `{}`, calmAt(ten.Add(time.Hour)))
	check("next week", `{}`, trouble("billing", "cpu", ten.Add(7*day)))
	draftHas(t, s, "first", []string{"It is orders", "over by 2026-03-02 11:00"}, "billing", "still going on")
	r := must(s.Get(ctx, "first"))
	equal(t, []any{r.Status, r.Cause.Service}, []any{Resolved, "orders"})
}
