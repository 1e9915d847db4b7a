// Package reference writes the pages of docs/reference that come from the code:
// the settings, the commands and the tools. Its tests fail when those pages are
// stale, and check the links and examples of the whole manual. make reference
// runs them with -update.
package reference

import (
	"fmt"
	"strings"
)

// page is Markdown under construction.
type page struct{ strings.Builder }

func newPage(title, source, intro string) *page {
	p := new(page)
	p.paragraph("<!-- Generated from %s by make reference. Do not edit. -->", source)
	p.paragraph("# %s", title)
	p.paragraph("%s", intro)
	return p
}

func (p *page) paragraph(format string, args ...any) { fmt.Fprintf(p, format+"\n\n", args...) }

func (p *page) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	p.row(header)
	p.WriteString(strings.Repeat("|---", len(header)) + "|\n")
	for _, row := range rows {
		p.row(row)
	}
	p.WriteString("\n")
}

func (p *page) row(cells []string) {
	for _, cell := range cells {
		p.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	p.WriteString("|\n")
}

func (p *page) text() string { return strings.TrimSpace(p.String()) + "\n" }

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

func codes(texts []string) string { return code(strings.Join(texts, "`, `")) }
