package rank

import (
	"slices"
	"time"

	"srelens/internal/diagnose/detect"
	"srelens/internal/evidence"
)

// releaseFindings backs a suspect whose trouble began soon after its own release.
// A release alone is no evidence, since most are harmless.
func releaseFindings(changes []detect.Change, suspects []*Suspect) (findings []detect.Finding) {
	const slack, soon = 90 * time.Second, 15 * time.Minute
	for _, s := range suspects {
		var own []detect.Change
		for _, c := range changes {
			if c.CanBreak() && c.Entity.Name == s.Name && (c.Namespace == "" || s.Namespace == "" || c.Namespace == s.Namespace) && c.Time.Before(s.Onset().Add(slack)) {
				own = append(own, c)
			}
		}
		if !s.Trouble || len(own) == 0 {
			continue
		}
		// Going back to what ran before is a remedy. If that came just after the onset, the release that it undid is blamed.
		latest := len(own) - 1
		undoes := func(c detect.Change) bool {
			return own[latest].To != "" && c.From == own[latest].To && c.Name == own[latest].Name
		}
		if slices.ContainsFunc(own[:latest], undoes) {
			latest--
			if own[latest+1].Time.Before(s.Onset().Add(slack / 3)) {
				continue
			}
		}
		if c := own[latest]; s.Onset().Sub(c.Time) < soon {
			findings = append(findings, detect.Finding{
				Entity: s.Entity, Symptom: detect.Release, Basis: detect.Sequence, Change: &c, Strength: s.Score, Evidence: []*evidence.Evidence{c.Evidence},
			})
		}
	}
	return findings
}
