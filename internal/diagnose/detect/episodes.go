package detect

import (
	"cmp"
	"slices"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

// Episode is a stretch of time in which something may have been wrong.
type Episode struct {
	telemetry.Window
	// Intensity, from 0 to 1, grows with the size of the changes and how much they matter.
	Intensity float64
	// Ongoing is set where it lasts to the end of the data.
	Ongoing bool
	// Major is set where a service was plainly unwell for minutes. Lesser episodes are
	// a system's ordinary unrest, which a baseline is there to show.
	Major bool
	// Quantity is what moved most, and Owner whose it is.
	Quantity string
	Owner    diagnose.Entity
}

// Episodes finds the anomalous stretches in the series, in time order.
func Episodes(series []*observed.Series) []Episode {
	const minIntensity = 0.2
	var all []excursion
	var end time.Time
	ofServices := slices.ContainsFunc(series, func(s *observed.Series) bool { return s.Owner.Kind == diagnose.KindService && s.Role == metric.Latency })
	groups, watched := scale(series, NewDirectory(&observed.Observations{Metrics: series})), 0
	for _, s := range slices.Concat(groups...) {
		if last := s.Points[len(s.Points)-1].Time; last.After(end) {
			end = last
		}
		watched += int(boolTo(s.role != metric.Detail && varies(s.Points)))
	}
	for _, group := range groups {
		for _, e := range excursionsOf(group, watched) {
			// Where services report their latency, machines and obscure metrics say less.
			if ofServices && e.owner.Kind == diagnose.KindNode {
				e.weight, e.major = e.weight/3, false
			} else if ofServices && !e.backlog && (e.role == metric.Unknown || roleWeights[e.role] == 0) {
				e.weight *= 0.6
			}
			all = append(all, e)
		}
	}
	slices.SortStableFunc(all, func(a, b excursion) int { return cmp.Compare(b.weight, a.weight) })
	var episodes []Episode
	for len(all) > 0 && all[0].weight >= minIntensity/2 {
		var e Episode
		e, all = takeEpisode(all, end)
		if e.Intensity >= minIntensity {
			episodes = append(episodes, e)
		}
	}
	slices.SortFunc(episodes, func(a, b Episode) int { return a.From.Compare(b.From) })
	return episodes
}

// takeEpisode makes an episode of the first excursion and those that go with it, and returns the rest.
func takeEpisode(all []excursion, end time.Time) (Episode, []excursion) {
	const peer, fading = 0.7, 0.6
	seed := all[0]
	slack := max(75*time.Second, 2*seed.step)
	e, miss, fade := Episode{Window: seed.Window, Quantity: seed.quantity, Owner: seed.owner}, 1.0, 1.0
	type symptom struct {
		diagnose.Entity
		metric.Role
	}
	counted := map[symptom]bool{}
	rest := slices.DeleteFunc(all, func(x excursion) bool {
		together := x.From.Sub(seed.From).Abs() <= slack
		// What begins later is part of it, unless it has gone on for so long that this is news.
		within := seed.Contains(x.From) && x.From.Sub(seed.From) <= max(15*time.Minute, 4*x.Duration(), 6*x.step) && x.weight < seed.weight
		if !together && !within {
			return false
		}
		if x.weight >= peer*seed.weight && together {
			// Memory and the like stay high after an incident, so only like symptoms prolong it.
			if x.role != seed.role && x.role != metric.Errors && x.role != metric.Latency {
				x.To = e.To
			}
			e.Window = e.Union(x.Window)
		}
		e.Major = e.Major || x.major
		if key := (symptom{x.owner, x.role}); !counted[key] {
			counted[key], miss, fade = true, miss*(1-fade*x.weight), fade*fading
		}
		return true
	})
	e.Intensity, e.Ongoing = 1-miss, end.Sub(e.To) <= max(seed.step*3/2, 30*time.Second)
	return e, rest
}
