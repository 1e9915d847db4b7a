package detect

import (
	"regexp"
	"slices"

	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
)

var worryingWords = regexp.MustCompile(`(?i)status|health|state|alarm|alert|leader|degrad|unassign|unavail|replica|offline|evict|declin|denied|full|queue|lag|backlog|pending|wait|block|throttl|pressure|slow|stall|stuck|lost|miss|dead|retr[yi]`)

// excuseInternals weakens a modest rise among the many metrics of an exporter that the table lacks, while
// nobody feels anything and its name tells of no harm. Some of a program's internals are always moving.
func excuseInternals(findings []Finding, series []*observed.Series) {
	const many, tenfold, trickle = 50, 10, 1 // series, a factor, and events a second
	if slices.ContainsFunc(findings, func(f Finding) bool { return f.Trouble && f.Symptom.Felt() }) {
		return
	}
	guessed := map[diagnose.Entity]int{}
	for _, s := range series {
		guessed[s.Owner] += int(boolTo(s.Query.Meaning.Guessed))
	}
	for i, f := range findings {
		s := f.Curve.Series
		if s == nil || f.Falls || f.Symptom != Shift && f.Symptom != Saturation {
			continue
		}
		modest := f.During < tenfold*f.Before || s.PerSecond && f.During < trickle
		if modest && s.Query.Meaning.Guessed && guessed[s.Owner] >= many && !worryingWords.MatchString(s.Query.Name) && !f.IsBacklog() {
			excuse(&findings[i])
		}
	}
}
