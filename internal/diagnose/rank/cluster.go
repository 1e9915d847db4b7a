package rank

import (
	"slices"

	"srelens/internal/diagnose"
	"srelens/internal/diagnose/detect"
)

// Stated returns the fault that the cluster states of s, or nil if it states none.
func (s *Suspect) Stated() *detect.Stated {
	if f := s.Finding(detect.Misconfigured); f.Trouble {
		return f.Stated
	}
	return nil
}

// evident reports whether the cluster says what is wrong with s, so that it is no victim of another.
func (s *Suspect) evident() bool { return s.Stated() != nil && s.Stated().Definite() }

// weighStated discounts the failures of those whom a stated fault affects, and of
// their callers. A call to a pod that never started fails first in the caller.
func weighStated(suspects []*Suspect, below map[*Suspect]map[diagnose.Entity]bool, graph detect.Graph) {
	linked := map[diagnose.Entity]bool{}
	for _, e := range graph.Edges() {
		linked[e.Caller], linked[e.Callee] = true, true
	}
	for _, s := range suspects {
		explained := 0.0
		for _, cause := range suspects {
			stated := cause.Stated()
			if cause == s || stated == nil || stated.Background || s.Stated() != nil && s.Stated().Strength >= stated.Strength {
				continue
			}
			reached := func(e diagnose.Entity) bool { return e.Unscoped() == s.Unscoped() || below[s][e.Unscoped()] }
			if !slices.ContainsFunc(stated.Victims, reached) && !below[s][cause.Unscoped()] {
				// Where nothing says whom s calls, an outage elsewhere may well be why it complains.
				if !linked[s.Unscoped()] && stated.Outage() {
					explained = max(explained, stated.Strength/2)
				}
				continue
			}
			for _, f := range s.Findings {
				if sign := signs[f.Symptom]; sign.spreads || sign.fails(f.Symptom) && (slices.Contains(stated.Victims, s.Entity) || f.Symptom == detect.FirstError) {
					s.scale(f.Symptom, 1-maxExplained*stated.Strength)
				}
			}
			explained = 0
			if s.Stated() == nil && s.parts[s.Findings[0].Symptom] > 0 {
				s.VictimOf = cause
			}
			break
		}
		for _, f := range s.Findings {
			if explained > 0 && signs[f.Symptom].spreads {
				s.scale(f.Symptom, 1-explained)
			}
		}
	}
}

// strikes reports whether a stated fault affects one of the entities.
func strikes(f detect.Finding, asked diagnose.Entity, below map[diagnose.Entity]bool) bool {
	return f.Stated != nil && slices.ContainsFunc(f.Stated.Victims, func(e diagnose.Entity) bool { return e.Unscoped() == asked || below[e.Unscoped()] })
}
