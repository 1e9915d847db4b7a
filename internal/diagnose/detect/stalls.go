package detect

import (
	"regexp"
	"slices"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/diagnose"
)

// A service that hangs reports no errors and no latency, since both are counted when a request
// ends. Like one that is no longer called, it only goes quiet. What tells them apart is work that waits.

var consumingWords = regexp.MustCompile(`(?i)job|task|messag|consum|worker|processed`)

// markStalls takes a fall in finished work for a stall where work piles up in the
// service or, if it is a consumer, in a broker.
func markStalls(findings []Finding) {
	const together = 5 * time.Minute
	piles := slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool {
		return !f.Trouble || f.Standing || f.Symptom != Saturation && f.Symptom != Pool || f.Observer != "" || f.Falls
	})
	for i, f := range findings {
		if !stopped(f) || answersLate(f, findings) {
			continue
		}
		consumes := consumingWords.MatchString(f.Name + " " + f.Curve.Series.Query.Name)
		if slices.ContainsFunc(piles, func(pile Finding) bool {
			own := pile.Entity == f.Entity && f.Curve.Series.Role == metric.Traffic
			return pile.Onset.After(f.Onset.Add(-together)) && (own && !pile.IsBacklog() || consumes && pile.IsBacklog() && pile.Entity != f.Entity)
		}) {
			findings[i].Symptom, findings[i].Strength = Stalled, min(0.9, f.Strength/ofFall)
		}
	}
}

// stopped reports a service's own rate of work that fell to next to nothing.
func stopped(f Finding) bool {
	s := f.Curve.Series
	return f.Symptom == Drop && f.Trouble && f.Kind == diagnose.KindService && s != nil && s.PerSecond && !s.Outbound && f.During <= f.Before/10
}

// answersLate reports a service that was slow or failing as its work fell off, and so still ends requests.
func answersLate(fall Finding, findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool {
		return f.Entity == fall.Entity && f.Observer == "" && f.Trouble && !f.Brief && (f.Symptom == Latency || f.Symptom == Errors) && f.Onset.Before(fall.Onset.Add(time.Minute))
	})
}

// IsBacklog reports work that waits in a broker for its consumers.
func (f Finding) IsBacklog() bool {
	return f.Symptom == Saturation && f.Curve.Series != nil && f.Curve.Series.Query.Meaning.Backlog
}
