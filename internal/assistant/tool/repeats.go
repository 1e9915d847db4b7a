package tool

import (
	"regexp"
	"slices"
	"strings"
)

// minRepeat is the shortest text that is worth replacing by a pointer to it.
const minRepeat = 30

const asAbove = "as above"

var quoted = regexp.MustCompile(`"[^"]+"`)

// untold returns the summary of one piece of evidence, without the leading
// clauses or the quotations that a finding which cites it has already told.
func (r Result) untold(i int) string {
	summary := r.Evidence[i].Summary
	subject, body, _ := strings.Cut(summary, ": ")
	if strings.Contains(subject, `"`) { // the colon is inside a quotation
		body = ""
	}
	var told string
	for _, f := range r.Findings {
		if slices.Contains(f.Evidence, i) {
			told += strings.ToLower(f.Text) + "\n"
		}
	}
	for end := min(len(body), len(told)); end >= minRepeat; end-- {
		rest := body[end:]
		atClause := rest == "" || rest == "." || strings.HasPrefix(rest, ". ") || strings.HasPrefix(rest, ", ")
		if atClause && strings.Contains(told, strings.ToLower(body[:end])) {
			return subject + ": " + asAbove + rest
		}
	}
	return quoted.ReplaceAllStringFunc(summary, func(quote string) string {
		if len(quote) >= minRepeat && strings.Contains(told, strings.ToLower(quote)) {
			return "the text quoted above"
		}
		return quote
	})
}
