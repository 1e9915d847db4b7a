package tool

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

const (
	resultTag = "tool_result"
	// With more evidence than this, the queries would crowd out the results.
	maxQueriesShown = 3
	cutHint         = "Rows were left out. If they matter, aggregate, add filters or shorten the time range."
)

// Render returns a result as a model reads it, within the default limit.
func Render(r Result) string {
	text, _ := write(r, DefaultMaxBytes)
	return text
}

// write renders a result for a model in at most limit bytes. It keeps as many
// whole rows of each table as fit, and returns Truncated if that is not all.
func write(r Result, limit int) (string, Status) {
	most := 0
	for _, e := range r.Evidence {
		if e.Table != nil {
			most = max(most, len(e.Table.Rows))
		}
	}
	if p := layOut(r, most, limit); len(p.text()) <= limit && !p.clipped && r.Status != Truncated {
		return p.text(), r.Status
	}
	if r.Status == OK {
		r.Status = Truncated
	}
	if r.Status == Truncated && len(r.Findings) == 0 { // findings rest on all the rows
		r.Hint = cmp.Or(r.Hint, cutHint)
	}
	rows := sort.Search(most, func(n int) bool { return len(layOut(r, n+1, limit).text()) > limit })
	return Shorten(layOut(r, rows, limit).text(), limit), r.Status
}

// page collects lines. Each starts with text of ours, so that data cannot pose
// as a hint or as another piece of evidence.
type page struct {
	lines   []string
	limit   int
	clipped bool
}

func (p *page) text() string { return Delimit(resultTag, strings.Join(p.lines, "\n")) }

func (p *page) add(prefix, data string) {
	if data != "" {
		p.lines = append(p.lines, prefix+p.inline(data, p.limit/2))
	}
}

var lineBreaks = strings.NewReplacer("\r\n", `\n`, "\n", `\n`, "\r", `\n`, "\u2028", `\n`, "\u2029", `\n`)

func (p *page) inline(data string, limit int) string {
	data = lineBreaks.Replace(data)
	p.clipped = p.clipped || len(data) > limit
	return clip(data, limit)
}

func layOut(r Result, rows, limit int) *page {
	p := &page{limit: limit}
	p.add("Status: ", string(r.Status))
	for line := range strings.SplitSeq(r.Summary, "\n") {
		p.add("> ", line)
	}
	for _, f := range r.Findings {
		p.add("- ", f.Cited(r.Evidence))
	}
	p.add("Not checked: ", strings.Join(r.NotChecked, "; "))
	p.add("Hint: ", r.Hint)
	p.add("Hint: ", r.Guidance)
	for _, text := range r.Background {
		p.add("Background, not evidence: ", text)
	}
	var where string
	var told []string
	uncited := 0
	for i, e := range r.Evidence {
		if r.Settled && !slices.ContainsFunc(r.Findings, func(f Finding) bool { return slices.Contains(f.Evidence, i) }) {
			uncited++
			continue
		}
		summary := r.untold(i)
		if strings.HasSuffix(strings.TrimSuffix(summary, "."), ": "+asAbove) && place(e) == where && e.Table == nil && caveats(e) == "" && len(r.Evidence) > maxQueriesShown {
			told = append(told, e.ID)
			continue
		}
		p.add("["+e.ID+"] ", cmp.Or(summary, "Result:"))
		if here := place(e); here != where {
			p.add("For: ", here)
			where = here
		}
		if len(r.Evidence) <= maxQueriesShown && e.Query != "" {
			p.add("Query: ", clip(e.Query, limit/12))
		}
		p.add("Warning: ", caveats(e))
		if e.Table != nil {
			p.addTable(e.Table, rows)
		}
	}
	if len(told) > 0 {
		p.add("["+strings.Join(told, ", ")+"] ", asAbove)
	}
	if uncited > 0 {
		p.lines = append(p.lines, fmt.Sprintf("(%d lesser results left out)", uncited))
	}
	return p
}

// Cited returns the text with the ids of its evidence, which all must hold numbered.
func (f Finding) Cited(all []evidence.Evidence) string {
	var ids []string
	for _, i := range f.Evidence {
		if i >= 0 && i < len(all) {
			ids = append(ids, all[i].ID)
		}
	}
	if len(ids) == 0 {
		return f.Text
	}
	return f.Text + " [" + strings.Join(ids, ", ") + "]"
}

// place says when and where evidence was read.
func place(e evidence.Evidence) string {
	var parts []string
	if !e.Window.IsZero() {
		parts = append(parts, e.Window.String())
	}
	if !e.Baseline.IsZero() {
		parts = append(parts, "baseline "+e.Baseline.String())
	}
	if len(e.Scope) > 0 {
		parts = append(parts, e.Scope.String())
	}
	return strings.Join(parts, "; ")
}

func caveats(e evidence.Evidence) string {
	warnings := e.Warnings
	switch e.Precision {
	case telemetry.Sampled:
		warnings = append(slices.Clip(warnings), "a sample, not a total")
	case telemetry.Partial:
		warnings = append(slices.Clip(warnings), "partial data")
	}
	return strings.Join(warnings, "; ")
}

func (p *page) addTable(t *evidence.Table, rows int) {
	shown := t.Rows[:min(rows, len(t.Rows))]
	if len(shown) > 0 && len(t.Columns) > 0 {
		p.addRow(t.Columns, p.limit/6)
	}
	for _, row := range shown {
		// A long cell may take more of the page when it has few rivals.
		p.addRow(row, p.limit/min(6, len(t.Rows)*len(row)+1))
	}
	if total := len(t.Rows) + t.Omitted; total > len(shown) {
		p.lines = append(p.lines, fmt.Sprintf("(%d of %d rows left out)", total-len(shown), total))
	}
}

func (p *page) addRow(cells []string, cellLimit int) {
	cells = mapped(cells, func(cell string) string { return p.inline(cell, cellLimit) })
	p.lines = append(p.lines, "| "+strings.Join(cells, " | "))
}
