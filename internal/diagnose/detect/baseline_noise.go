package detect

import (
	"slices"

	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

// baselineNoise runs the same search on the baseline itself: its first third against
// the rest, and its last. A system that shows trouble both times is restless, and
// these findings are returned.
func baselineNoise(f observed.Frame, series []*observed.Series, d *Directory) []Finding {
	// With few series, one earlier blip would set the bar.
	const many = 100
	if len(series) < many {
		return nil
	}
	first := observed.FirstData(series)
	calm := f[observed.Before].Intersect(telemetry.Window{From: first, To: f[observed.Before].To})
	third := min(calm.Duration()/3, 2*f[observed.During].Duration())
	early, late := calm.From.Add(third), calm.To.Add(-third)
	var usual []Finding
	for _, trial := range []observed.Frame{
		{{From: calm.From, To: late}, {From: late, To: calm.To}},
		{{From: early, To: calm.To}, {From: calm.From, To: early}},
	} {
		found, _ := metricFindings(trial, series, d)
		found = slices.DeleteFunc(found, func(f Finding) bool { return !mayBeNoise(f) })
		if len(found) == 0 {
			return nil
		}
		usual = append(usual, found...)
	}
	return usual
}

// discountNoise weakens the findings that do not outdo what the calm time shows.
func discountNoise(findings []Finding, usual func() []Finding) {
	const margin, part = 1.2, 0.6
	for i, f := range findings {
		if mayBeNoise(f) && slices.ContainsFunc(usual(), func(u Finding) bool {
			return u.Symptom == f.Symptom && (f.Brief || !u.Brief) && margin*u.Size >= f.Size
		}) {
			findings[i].Trouble, findings[i].Strength = false, part*f.Strength
		}
	}
}

// mayBeNoise reports trouble of a sort that calm systems can show. They do not fail, restart or run out of anything.
func mayBeNoise(f Finding) bool {
	harm := f.Symptom.Felt() && (f.Symptom != Latency || !f.Brief) || f.Symptom == Restarts
	return f.Trouble && !harm && f.Limit < NearLimit
}
