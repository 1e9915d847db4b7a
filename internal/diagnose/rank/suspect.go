package rank

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"srelens/internal/diagnose"
	"srelens/internal/diagnose/detect"
)

// Suspect is an entity with its strongest finding of each symptom, the weightiest first.
type Suspect struct {
	diagnose.Entity
	Findings []detect.Finding
	// Score counts only what nothing else explains; Harm counts every finding.
	Score, Harm float64
	// Trouble is set where any of its findings is.
	Trouble bool
	// VictimOf is the suspect that explains most of the harm, if any does.
	VictimOf *Suspect
	// Entry is set where a change in traffic enters the system through it.
	Entry bool
	// Shared is set on a place that is blamed for the trouble of those in it.
	Shared bool

	// callsAnyone is set where nothing says whom it depends on.
	callsAnyone bool
	// parts scale the weights of its symptoms, where the context says that they mean more or less.
	parts map[detect.Symptom]float64
}

func weigh(f detect.Finding) float64 {
	if !f.Trouble && f.Symptom != detect.Release && f.Symptom != detect.Profile {
		return untroubled * f.Strength * signs[f.Symptom].weight
	}
	return f.Strength * signs[f.Symptom].weight
}

func gather(findings []detect.Finding) []*Suspect {
	findings = slices.Clone(findings)
	// Of two findings that are about as strong, the one that says more is told.
	telling := func(f detect.Finding) float64 {
		if f.Limit > 0 || f.Message != "" {
			return 1.1 * weigh(f)
		}
		return weigh(f)
	}
	slices.SortStableFunc(findings, func(a, b detect.Finding) int { return cmp.Compare(telling(b), telling(a)) })
	var suspects []*Suspect
	index := map[diagnose.Entity]*Suspect{}
	for _, f := range findings {
		s := index[f.Entity]
		if s == nil {
			s = &Suspect{Entity: f.Entity, parts: map[detect.Symptom]float64{}}
			index[f.Entity], suspects = s, append(suspects, s)
		}
		s.Trouble = s.Trouble || f.Trouble
		switch i := slices.IndexFunc(s.Findings, func(kept detect.Finding) bool { return kept.Symptom == f.Symptom }); {
		case i < 0:
			s.Findings = append(s.Findings, f)
		case f.Trouble && !s.Findings[i].Trouble:
			// The finding that is the trouble must be told, and date it. It weighs as much as the one it replaces.
			f.Strength = max(f.Strength, untroubled*s.Findings[i].Strength)
			s.Findings[i] = f
		case f.Trouble && !f.Onset.IsZero() && f.Onset.Before(s.Findings[i].Onset):
			s.Findings[i].Onset = f.Onset
		}
	}
	for _, s := range suspects {
		s.Harm = s.combine(func(detect.Finding) float64 { return 1 })
	}
	return suspects
}

// Finding returns the finding of a symptom, or the zero one.
func (s *Suspect) Finding(symptom detect.Symptom) detect.Finding {
	if i := slices.IndexFunc(s.Findings, func(f detect.Finding) bool { return f.Symptom == symptom }); i >= 0 {
		return s.Findings[i]
	}
	return detect.Finding{}
}

// scale multiplies the weight of a symptom.
func (s *Suspect) scale(symptom detect.Symptom, part float64) {
	s.parts[symptom] = cmp.Or(s.parts[symptom], 1) * part
}

// combine scores the findings as a noisy OR. Each weight is multiplied by part(f), and each further finding counts less.
func (s *Suspect) combine(part func(detect.Finding) float64) float64 {
	type weighed struct {
		weight float64
		family family
	}
	all := make([]weighed, len(s.Findings))
	for i, f := range s.Findings {
		all[i] = weighed{weigh(f) * part(f) * cmp.Or(s.parts[f.Symptom], 1), signs[f.Symptom].family}
	}
	byWeight := func(a, b weighed) int { return cmp.Compare(b.weight, a.weight) }
	slices.SortStableFunc(all, byWeight)
	seen := map[family]bool{}
	for i, w := range all {
		if seen[w.family] && w.family != alone {
			all[i].weight *= sameFamily
		}
		seen[w.family] = true
	}
	slices.SortStableFunc(all, byWeight)
	miss, fade := 1.0, 1.0
	for _, w := range all {
		miss, fade = miss*(1-fade*w.weight), fade*fading
	}
	return 1 - miss
}

// independentHarm counts only the weightiest finding of each family. A few failed
// requests show in metrics, logs and traces alike, and are still only a few.
func (s *Suspect) independentHarm() float64 {
	seen := map[family]bool{}
	return s.combine(func(f detect.Finding) float64 {
		family := signs[f.Symptom].family
		if seen[family] && family != alone {
			return 0
		}
		seen[family] = true
		return 1
	})
}

// Onset is when its first finding of trouble began, or else its weightiest.
func (s *Suspect) Onset() (earliest time.Time) {
	for i, f := range s.Findings {
		counts := f.Trouble || i == 0 && !s.Trouble
		if counts && !f.Onset.IsZero() && (earliest.IsZero() || f.Onset.Before(earliest)) {
			earliest = f.Onset
		}
	}
	return earliest
}

// precedes reports whether s was in trouble clearly before other was.
func (s *Suspect) precedes(other *Suspect) bool {
	const slack = 5 * time.Minute
	return !s.Onset().IsZero() && s.Onset().Add(slack).Before(other.Onset())
}

// Operation is the one that surged, since the others then only suffer with it,
// or else the one that the weightiest findings name.
func (s *Suspect) Operation() string {
	if surge := s.Finding(detect.Surge); surge.Operation != "" && surge.Strength >= 2*detect.Notable {
		return surge.Operation
	}
	votes := map[string]float64{"": 0}
	for _, f := range s.Findings {
		if f.Operation != "" && f.Strength >= detect.Notable {
			votes[f.Operation] += weigh(f)
		}
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(votes)), func(a, b string) int { return cmp.Compare(votes[a], votes[b]) })
}

// Located reports whether a finding that cannot have spread to s is at least so weighty.
func (s *Suspect) Located(weight float64) bool {
	return slices.ContainsFunc(s.Findings, func(f detect.Finding) bool {
		return !signs[f.Symptom].spreads && signs[f.Symptom].weight >= signs[detect.OwnTime].weight && weigh(f) >= weight
	})
}

// near reports whether the two may be in one cluster. Calls cross namespaces.
func (s *Suspect) near(other *Suspect) bool {
	return s.Cluster == "" || other.Cluster == "" || s.Cluster == other.Cluster
}
