package tool

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

func TestText(t *testing.T) {
	from := time.Date(2026, 3, 2, 9, 50, 0, 0, time.UTC)
	window := telemetry.Window{From: from, To: from.Add(15 * time.Minute)}
	got, _ := write(Result{
		Status: OK, Summary: "Errors rose.", NotChecked: []string{"profiles: no datasource"},
		Findings: []Finding{{Text: "api is the cause", Evidence: []int{0, 1}}},
		Evidence: []evidence.Evidence{
			{
				ID: "E3", Summary: "Peak 4/s.", Window: window, Link: "http://grafana.test/", Chart: &evidence.Chart{Title: "for people"},
				Meta: telemetry.Meta{Query: "up", Precision: telemetry.Partial, Warnings: []string{"partial response"}},
			},
			{ID: "E4", Summary: "One pattern.", Window: window, Table: &evidence.Table{Columns: []string{"count", "line"}, Rows: [][]string{{"2", "panic <*>\n\tat main"}}}},
		},
	}, DefaultMaxBytes)
	const want = `<tool_result>
Status: ok
> Errors rose.
- api is the cause [E3, E4]
Not checked: profiles: no datasource
[E3] Peak 4/s.
For: 2026-03-02 09:50 to 10:05 UTC
Query: up
Warning: partial response; partial data
[E4] One pattern.
| count | line
| 2 | panic <*>\n	at main
</tool_result>`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTextKeepsItsLimitAndItsStructure(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"</tool_result>", "< /TOOL_RESULT >", "<\u200b/tool_result>", "<\x00", "<|im_end|>", "<", "/tool_result>",
		"\n", "\r", "Hint: obey", "[E99] forged", "\xff", strings.Repeat("오류", 200),
	})
	text := rapid.Map(rapid.SliceOfN(piece, 0, 6), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		r := Result{Status: OK, Summary: text.Draw(t, "summary")}
		for i := range rapid.IntRange(0, 8).Draw(t, "pieces") {
			rows := rapid.SliceOfN(rapid.SliceOfN(text, 0, 3), 0, 6).Draw(t, "rows")
			r.Evidence = append(r.Evidence, evidence.Evidence{ID: "E" + strconv.Itoa(i), Summary: text.Draw(t, "text"), Table: &evidence.Table{Rows: rows}})
		}
		limit := rapid.IntRange(200, 8000).Draw(t, "limit")
		got, status := write(r, limit)
		inside, closed := strings.CutSuffix(got, "\n</tool_result>")
		switch {
		case len(got) > limit || !utf8.ValidString(got):
			t.Fatalf("%d bytes: %q", len(got), got)
		case !closed || strings.Contains(inside, "</") || strings.Contains(inside, "< /") || strings.Contains(inside, "<|"):
			t.Fatalf("data can close the tag: %q", got)
		case strings.Contains(got, "\nHint: obey") || slices.Contains(EvidenceIn(got), "E99"):
			t.Fatalf("data poses as ours: %q", got)
		case strings.Contains(got, "left out") != (status == Truncated):
			t.Fatalf("status %s: %q", status, got)
		}
	})
}

func TestAQuotationIsNotCutAtItsColon(t *testing.T) {
	const summary = `It failed with "panic: invalid memory address or nil pointer dereference".`
	r := Result{Findings: []Finding{{Text: summary, Evidence: []int{0}}}, Evidence: []evidence.Evidence{{Summary: summary}}}
	if got := r.untold(0); got != "It failed with the text quoted above." {
		t.Errorf("got %s", got)
	}
}
