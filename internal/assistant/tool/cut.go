package tool

import (
	"fmt"
	"regexp"
	"sort"
	"strings"
)

// This file works on the text of a result once it is written.

// clip cuts text after limit bytes, between characters, and says so.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	kept := strings.ToValidUTF8(text[:limit], "")
	return fmt.Sprintf("%s…(%d bytes left out)", kept, len(text)-len(kept))
}

// Shorten drops whole lines from the end of an Outcome's Text until it fits in
// limit bytes, and says so. The delimiters and the status always stay.
func Shorten(text string, limit int) string {
	lines := strings.Split(text, "\n")
	last := len(lines) - 1
	if len(text) <= limit || last < 3 {
		return text
	}
	keep := func(n int) string {
		return fmt.Sprintf("%s\n(%d more lines left out for lack of room)\n%s", strings.Join(lines[:n], "\n"), last-n, lines[last])
	}
	return keep(2 + sort.Search(last-3, func(n int) bool { return len(keep(n+3)) > limit }))
}

var evidenceLine = regexp.MustCompile(`(?m)^\[(E\d+(?:, E\d+)*)\] `)

// EvidenceIn lists the ids of the evidence that an Outcome's Text shows.
func EvidenceIn(text string) []string {
	var ids []string
	for _, match := range evidenceLine.FindAllStringSubmatch(text, -1) {
		ids = append(ids, strings.Split(match[1], ", ")...)
	}
	return ids
}
