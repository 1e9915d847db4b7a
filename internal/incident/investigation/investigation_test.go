package investigation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/chat"
	"srelens/internal/assistant/tool"
	"srelens/internal/diagnose"
	"srelens/internal/evidence"
	"srelens/internal/store"
	"srelens/internal/store/redis"
	"srelens/internal/store/sqlite"
	"srelens/internal/store/storetest"
	"srelens/internal/telemetry"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateErrors()); diff != "" {
		t.Fatalf("(-want +got)\n%s", diff)
	}
}

// reader may read every source but those named.
func reader(t testing.TB, s store.Store) func(org int64, denied ...string) Service {
	conversations := chat.New(s, chat.Options{})
	t.Cleanup(func() { _ = conversations.Close(context.Background()) })
	return func(org int64, denied ...string) Service {
		return For(conversations, chat.Caller{
			Principal: chat.Principal{Org: org, User: "user:9", Login: "reader"},
			MayRead: func(_ context.Context, sources []evidence.Source) error {
				if slices.ContainsFunc(sources, func(s evidence.Source) bool { return slices.Contains(denied, s.ID) }) {
					return errors.New("denied")
				}
				return nil
			},
		})
	}
}

var ten = time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)

func trouble(service string, kind diagnose.FaultKind, began time.Time) diagnose.Report {
	return diagnose.Report{
		Verdict: diagnose.CauseFound, Confidence: diagnose.High, Summary: fmt.Sprintf("It is %s: %s [E1].", service, kind), Status: diagnose.Ongoing,
		Began: began, Window: telemetry.Window{From: began, To: began.Add(20 * time.Minute)},
		Suspects: []diagnose.Suspect{{Service: service, Cause: true, Summary: "It fails.", Fault: &diagnose.Fault{Kind: kind, Summary: string(kind)}}},
	}
}

func turn(id string, r diagnose.Report) chat.Turn {
	result := &tool.Result{Evidence: []evidence.Evidence{{ID: "E1", Meta: telemetry.Meta{Datasource: "metrics"}}}}
	return chat.Turn{
		ID: id, Kind: chat.KindInvestigate, Steps: []chat.Step{{ToolCall: agent.ToolCall{Result: result}, Report: &r}},
		Result: &agent.Result{Answer: r.Summary, StopReason: agent.Answered},
	}
}

func ids(s Service, q Query) (all []string) {
	for _, item := range must(s.List(context.Background(), q)).Items {
		all = append(all, item.ID)
	}
	return all
}

func TestListsAndSearches(t *testing.T) {
	as, ctx := reader(t, must(sqlite.Open(""))), t.Context()
	s := as(1)
	must(s.Put(ctx, "a", func(r *Record) {
		r.CreatedAt = ten
		r.AddAlert(Alert{ID: "a", Service: "shop", Summary: "결제 오류가 늘었다", Alert: chat.Alert{Key: "k", Name: "HighErrorRate", Labels: map[string]string{"team": "blue"}}})
		r.AddSources(evidence.Source{ID: "folder"})
	}, turn("1", trouble("orders", "disk", ten))))
	must(s.File(ctx, "c", nil, turn("b", trouble("cart", "memory", ten))))
	equal(t, s.Resolve(ctx, "b", "Raised the Heap."), nil)
	for _, c := range []struct {
		q    Query
		want string
	}{
		{Query{}, "b a"}, {Query{Query: chat.Query{Offset: 1}}, "a"}, {Query{Alert: "k"}, "a"}, {Query{Service: "shop"}, "a"}, {Query{Service: "orders"}, "a"},
		{Query{Kind: "memory"}, "b"}, {Query{Status: Open}, "a"}, {Query{Status: Resolved}, "b"}, {Query{Labels: []string{"team=blue"}}, "a"},
		{Query{Service: "cart", Kind: "disk"}, ""}, {Query{Query: chat.Query{Words: "HEAP rais"}}, "b"}, {Query{Query: chat.Query{Words: "errorrate"}}, "a"},
		{Query{Query: chat.Query{Words: "오류"}}, "a"}, {Query{Query: chat.Query{Words: "heaping"}}, ""},
	} {
		if got := strings.Join(ids(s, c.q), " "); got != c.want {
			t.Errorf("%+v: got %q", c.q, got)
		}
	}
	equal(t, [][]string{ids(as(1, "folder"), Query{}), ids(as(1, "metrics"), Query{}), ids(as(2), Query{})}, [][]string{{"b"}, nil, nil})
	equal(t, as(1, "folder").Resolve(ctx, "a", "Nothing."), chat.ErrForbidden)
}

func TestMemory(t *testing.T) {
	as, ctx := reader(t, must(sqlite.Open(""))), t.Context()
	s := as(1)
	elsewhere := trouble("orders", "disk", ten)
	elsewhere.Scope = telemetry.Scope{"environment": "staging"}
	for id, r := range map[string]diagnose.Report{
		"fixed": trouble("orders", "disk", ten), "wrong": trouble("orders", "disk", ten.Add(day)), "again": trouble("orders", "disk", ten),
		"kind": trouble("orders", "memory", ten), "service": trouble("cart", "disk", ten), "scope": elsewhere, "later": trouble("orders", "disk", ten.Add(9*day)),
	} {
		must(s.File(ctx, id, nil, turn(id, r)))
	}
	equal(t, errors.Join(s.Resolve(ctx, "fixed", "Stopped the import."), s.Rate(ctx, "wrong", "", "wrong", new("DNS"))), nil)
	now := trouble("orders", "disk", ten.Add(5*day))
	now.Scope = telemetry.Scope{"environment": "production"}
	similar := func(s Service) []diagnose.Similar {
		all, _, err := s.Similar(ctx, now, "")
		slices.SortFunc(all, func(a, b diagnose.Similar) int { return strings.Compare(a.ID, b.ID) })
		return must(all, err)
	}
	wrong := diagnose.Similar{ID: "wrong", Began: ten.Add(day), Summary: "It is orders: disk.", Marked: "wrong", Correction: "DNS"}
	equal(t, similar(s), []diagnose.Similar{{ID: "fixed", Began: ten, Summary: "It is orders: disk.", Resolution: "Stopped the import."}, wrong})
	equal(t, slices.Concat(similar(as(1, "metrics")), similar(as(2))), nil)
	equal(t, errors.Join(s.Delete(ctx, "fixed", false), s.Delete(ctx, "again", false)), nil)
	equal(t, similar(s), []diagnose.Similar{wrong})
}

func TestFollowUpsDoNotSpoilThePostMortem(t *testing.T) {
	s, ctx := reader(t, must(sqlite.Open("")))(1), t.Context()
	whole, zoomed := trouble("orders", "disk", ten.Add(-10*time.Minute)), trouble("orders", "disk", ten)
	whole.Affected, whole.Status, whole.Ended = []diagnose.Remark{{Service: "shop", Summary: "It is slow."}}, diagnose.Recovered, ten.Add(8*time.Minute)
	zoomed.Window.To = ten.Add(5 * time.Minute)
	calm := diagnose.Report{Verdict: diagnose.NoAnomaly, Summary: "Nothing changed.", Window: telemetry.Window{From: ten.Add(-day), To: ten.Add(time.Hour - day)}}
	id := must(s.File(ctx, "c", nil, turn("zoomed", zoomed)))
	for i, r := range []diagnose.Report{whole, zoomed, calm} {
		equal(t, must(s.File(ctx, "c", []string{id}, turn(strconv.Itoa(i), r))), id)
	}
	equal(t, must(s.File(ctx, "c", []string{id}, turn("other", trouble("cart", "cpu", ten.Add(day))))), "other")
	equal(t, s.Resolve(ctx, id, "Deleted old files."), nil)
	draftHas(t, s, id, []string{"began 2026-03-02 09:50 UTC, recovered 2026-03-02 10:08", "## Impact\n\n- **shop", "## Fix\n\n- Deleted old files.", "It is orders"}, "Nothing changed")
	equal(t, s.Rate(ctx, id, "", "wrong", new("A bad cable")), nil)
	draftHas(t, s, id, []string{"as noted by the team: A bad cable.", "began 2026-03-02 09:50"}, "It is orders", "**Where")
}

// The samples were written by release 0.1.
func TestReleasedInvestigationsAreMigrated(t *testing.T) {
	for name, open := range map[string]func(t *testing.T, dir string) store.Store{
		"SQLite": func(_ *testing.T, dir string) store.Store {
			return must(sqlite.Open(filepath.Join(dir, "format-1.db")))
		},
		"Redis": func(t *testing.T, dir string) store.Store {
			return must(redis.Open(redis.Options{URL: storetest.StartRedis(t, "dbfilename format-1.rdb\ndir "+strconv.Quote(dir)+"\nlogfile \"\"").URL}))
		},
	} {
		for _, byLink := range []bool{true, false} {
			t.Run(fmt.Sprint(name, byLink), func(t *testing.T) {
				dir, ctx := t.TempDir(), t.Context()
				equal(t, os.CopyFS(dir, os.DirFS("../../assistant/chat/testdata")), nil)
				as := reader(t, open(t, dir))
				s := as(1)
				id := must(s.chat.Published(ctx, 1))[0]
				if !byLink {
					equal(t, ids(s, Query{Alert: "a", Query: chat.Query{Words: "checkout"}}), []string{id})
				}
				in := must(s.Open(ctx, id))
				equal(t, []any{in.Title, in.Owner, in.Finding, len(in.Turns), in.Turns[1].Feedback}, []any{"Errors", "editor", "The key *** leaked.", 2, chat.Feedback{Verdict: "wrong", Cause: "DNS"}})
				equal(t, [][]string{ids(s, Query{}), ids(as(1, "loki"), Query{})}, [][]string{{id}, nil})
				equal(t, s.Delete(ctx, id, true), nil)
				equal(t, ids(s, Query{}), nil)
			})
		}
	}
}

// BenchmarkAYear reads 50,000 synthetic investigations of 200 services, spread over a year.
func BenchmarkAYear(b *testing.B) {
	for name, open := range map[string]func(*testing.B) store.Store{
		"SQLite": func(b *testing.B) store.Store { return must(sqlite.Open(filepath.Join(b.TempDir(), "srelens.db"))) },
		"Redis": func(b *testing.B) store.Store {
			return must(redis.Open(redis.Options{URL: storetest.StartRedis(b, "").URL}))
		},
	} {
		b.Run(name, func(b *testing.B) {
			s, ctx, kinds := reader(b, open(b))(1), b.Context(), []diagnose.FaultKind{"disk", "memory", "lock"}
			for i := range 50_000 {
				at := time.Now().Add(-time.Duration(50_000-i) * 10 * time.Minute)
				must(s.Put(ctx, strconv.Itoa(i), func(r *Record) { r.CreatedAt = at }, turn("1", trouble(fmt.Sprint("s", i%200), kinds[i%3], at))))
			}
			for name, q := range map[string]Query{
				"list": {}, "filter": {Service: "s7", Kind: "disk", Status: Open}, "search": {Query: chat.Query{Words: "memory"}}, "miss": {Query: chat.Query{Words: "nowhere"}},
			} {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						ids(s, q)
					}
				})
			}
			b.Run("similar", func(b *testing.B) {
				for b.Loop() {
					all, _, _ := s.Similar(ctx, trouble("s7", "disk", time.Now()), "")
					equal(b, len(all), maxSimilar)
				}
			})
		})
	}
}
