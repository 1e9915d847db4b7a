package rank

import (
	"slices"

	"srelens/internal/diagnose"
	"srelens/internal/diagnose/detect"
)

// weighContext lowers the symptoms that mean less where they are.
func weighContext(suspects []*Suspect, d *detect.Directory) {
	harmed := slices.ContainsFunc(suspects, func(s *Suspect) bool {
		return slices.ContainsFunc(s.Findings, func(f detect.Finding) bool {
			sign := signs[f.Symptom]
			return (sign.family == slowness || !sign.spreads && sign.weight > incidental) && f.Trouble && f.Strength >= 2*detect.Notable
		})
	})
	fresh := slices.ContainsFunc(suspects, func(s *Suspect) bool {
		return slices.ContainsFunc(s.Findings, func(f detect.Finding) bool {
			return f.Trouble && !f.Standing && f.Symptom.Felt() && f.Strength >= 2*detect.Notable
		})
	})
	for _, s := range suspects {
		for _, f := range s.Findings {
			// What was as bad in the baseline does not explain what is new.
			if f.Standing && fresh {
				s.scale(f.Symptom, besideHarm)
			}
		}
		if harmed {
			s.scale(detect.Skipped, besideHarm)
		}
		if d.Relays(s.Entity) {
			for _, f := range s.Findings {
				if signs[f.Symptom].spreads {
					s.scale(f.Symptom, relayed)
				}
			}
		}
	}
}

// weighStalls lowers a stall where the service may only be waiting for another: a callee
// in trouble or, where its callees are not known, anything that is down or locked.
func weighStalls(suspects []*Suspect, below map[*Suspect]map[diagnose.Entity]bool) {
	for _, s := range suspects {
		if s.Finding(detect.Stalled).Trouble && slices.ContainsFunc(suspects, func(other *Suspect) bool {
			calls, called := below[s][other.Unscoped()], below[other][s.Unscoped()]
			blocks := other.Finding(detect.Down).Trouble || other.Finding(detect.Lock).Trouble
			slow := slices.ContainsFunc(other.Findings, func(f detect.Finding) bool { return f.Trouble && signs[f.Symptom].family == slowness })
			return other != s && !called && (calls && (slow || other.inside() > 0) || s.callsAnyone && blocks)
		}) {
			s.scale(detect.Stalled, 1-maxExplained)
		}
	}
}

// weighTraffic blames a change in traffic where it enters. The load that a surge
// brings is no fault of those who carry it.
func weighTraffic(suspects []*Suspect, below map[*Suspect]map[diagnose.Entity]bool, d *detect.Directory) {
	for _, symptom := range []detect.Symptom{detect.Surge, detect.Drop} {
		changed := slices.DeleteFunc(slices.Clone(suspects), func(s *Suspect) bool { return !s.Finding(symptom).Trouble })
		entries := slices.DeleteFunc(slices.Clone(changed), func(s *Suspect) bool {
			return slices.ContainsFunc(suspects, func(caller *Suspect) bool {
				calls := below[caller][s.Unscoped()] && !below[s][caller.Unscoped()]
				// A proxy is in front of the rest and a database behind, whether or not the graph says so.
				inFront := d.Relays(caller.Entity) && !d.Relays(s.Entity) || caller.Kind == diagnose.KindService && s.Kind == diagnose.KindDependency
				inFront = inFront && !below[s][caller.Unscoped()]
				return (calls || inFront) && caller.Finding(symptom).Strength >= 0.7*s.Finding(symptom).Strength
			})
		})
		for _, entry := range entries {
			// A surge that does not reach those who suffer is less likely to be why they do.
			aside := slices.ContainsFunc(suspects, func(s *Suspect) bool {
				linked := below[entry][s.Unscoped()] || below[s][entry.Unscoped()] || s.IsPlace()
				return !linked && s.Findings[0].Trouble && s.Findings[0].Symptom.Felt() && s.Finding(detect.Surge).Strength < detect.Notable
			})
			entry.Entry = true
			if symptom == detect.Drop || aside {
				entry.scale(symptom, atEntry/2/incidental)
				continue
			}
			entry.scale(symptom, atEntry/incidental)
			for _, s := range suspects {
				if s != entry && (below[entry][s.Unscoped()] || s.IsPlace() || len(entries) == 1 && slices.Contains(changed, s)) {
					s.carry(entry)
				}
			}
		}
	}
}

// carry discounts the findings that grew no more than the traffic at the entry did.
func (s *Suspect) carry(entry *Suspect) {
	const slack = 1 // doublings
	for _, f := range s.Findings {
		if family := signs[f.Symptom].family; (family == load || family == slowness || f.Symptom == detect.Shift) && f.Size <= entry.Finding(detect.Surge).Size+slack {
			s.scale(f.Symptom, 1-maxExplained)
			if f.Symptom == s.Findings[0].Symptom {
				s.VictimOf = entry
			}
		}
	}
}

// discount takes from a suspect the symptoms that could have spread to it from
// something it depends on, as far as that is in comparable trouble no later.
func (s *Suspect) discount(all []*Suspect, below map[*Suspect]map[diagnose.Entity]bool) {
	explained := map[bool]float64{} // by whether the symptom is a failure
	best, harm := 0.5, min(s.Harm, 0.75)
	for _, other := range all {
		// In a cycle, neither end is deeper.
		deeper := below[s][other.Unscoped()] && !below[other][s.Unscoped()] && s.near(other)
		if s.precedes(other) || other == s {
			continue
		}
		if !deeper && !other.underlies(s) {
			// Where nothing says whom s calls, it may well depend on one with a fault inside.
			if s.callsAnyone && !below[other][s.Unscoped()] && !other.IsPlace() && s.inside() < other.inside()/2 {
				part := min(1, other.inside()/min(harm, 0.6))
				explained[false], explained[true] = max(explained[false], unlinked*part*part), max(explained[true], unlinked*part*part)
			}
			continue
		}
		for _, fails := range []bool{false, true} {
			part := min(1, other.passesOn(fails)/harm)
			explained[fails] = max(explained[fails], part*part)
		}
		first := s.Findings[0].Symptom
		if part := other.passesOn(signs[first].fails(first)) / harm; part*part > best {
			best, s.VictimOf = part*part, other
		}
	}
	s.Score = s.combine(func(f detect.Finding) float64 {
		if sign := signs[f.Symptom]; sign.spreads {
			return 1 - maxExplained*explained[sign.fails(f.Symptom)]
		}
		return 1
	})
}

// passesOn is the harm of s that can show in a caller as failure, or as
// slowness. Slowness makes a caller fail only when it times out, and a change in
// traffic comes from the callers themselves.
func (s *Suspect) passesOn(fails bool) float64 {
	return s.combine(func(f detect.Finding) float64 {
		switch sign := signs[f.Symptom]; {
		case sign.weight <= incidental:
			return 0
		case fails && !sign.fails(f.Symptom) && f.Symptom != detect.Lock:
			return 0.5
		default:
			return 1
		}
	})
}

// inside is the harm of the trouble that cannot have spread to s.
func (s *Suspect) inside() float64 {
	return s.combine(func(f detect.Finding) float64 {
		if sign := signs[f.Symptom]; sign.spreads || sign.weight <= incidental || !f.Trouble {
			return 0
		}
		return 1
	})
}

// underlies reports whether s is a place whose slow network other may run on.
func (s *Suspect) underlies(other *Suspect) bool {
	return s.IsPlace() && s.Finding(detect.SlowLink).Strength > 0 && other.Kind != s.Kind
}

// corroborate credits a suspect with part of the harm that it explains: a fault
// that others feel is surer than one that nobody does. Without a call graph,
// lesser trouble of the same symptom and at the same time is taken as felt.
func corroborate(suspects []*Suspect, graphed bool) {
	const part = 0.3
	felt := map[*Suspect]float64{}
	for _, s := range suspects {
		for _, other := range suspects {
			alike := !graphed && other.Harm < s.Harm && other.Findings[0].Symptom == s.Findings[0].Symptom && !s.precedes(other) && !other.precedes(s)
			if other.VictimOf == s || alike {
				felt[s] = max(felt[s], min(other.Harm, s.Score))
			}
		}
	}
	for s, harm := range felt {
		s.Score += (1 - s.Score) * part * harm
	}
}
