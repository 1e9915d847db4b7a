// Package rank answers the second question of a diagnosis: where did it start?
// It goes by the kind of each sign, the call graph and the order of onsets. A
// doubt here never changes the answer to whether something is wrong.
package rank

import (
	"cmp"
	"slices"

	"srelens/internal/diagnose"
	"srelens/internal/diagnose/detect"
)

// Ranking is the suspects, the likeliest cause first.
type Ranking struct {
	Suspects []*Suspect
	// Trouble is set where something is wrong.
	Trouble bool
	// Causes are the first suspect and any other with a fault of its own. There are
	// none where the evidence does not single out the origin.
	Causes     []*Suspect
	Confidence diagnose.Confidence

	// Restricted is set where the suspects are only the asked service and what it
	// depends on. Elsewhere then lists the others that are in trouble.
	Restricted bool
	Elsewhere  []diagnose.Entity
}

// Rank scores the entities of the findings. service, if set, is the one that was asked about.
func Rank(r detect.Result, service string) Ranking {
	var ranking Ranking
	findings := ranking.restrict(r, service)
	ranking.Suspects = score(findings, r)
	if releases := releaseFindings(r.Changes, ranking.Suspects); len(releases) > 0 {
		ranking.Suspects = score(append(findings, releases...), r)
	}
	if service != "" && !ranking.Restricted {
		preferAsked(ranking.Suspects, service)
	}
	ranking.decide()
	return ranking
}

// restrict keeps the findings about the service and what it depends on, if the graph shows that.
func (ranking *Ranking) restrict(r detect.Result, service string) []detect.Finding {
	findings := slices.Clone(r.Findings)
	if service == "" {
		return findings
	}
	asked := r.Directory.Named(service)
	below := r.Graph.Below(asked)
	// Where the graph ends at a service that is slow or fails, the cause may lie anywhere beyond.
	// Where the asked one is no longer called, it may lie in front.
	beyond := slices.ContainsFunc(findings, func(f detect.Finding) bool {
		e := f.Unscoped()
		passedOn := (e == asked || below[e]) && r.OpenEnds[e] && f.Symptom.Felt() && signs[f.Symptom].spreads
		return f.Trouble && (passedOn || e == asked && f.Symptom == detect.Drop)
	})
	ranking.Restricted = !beyond && slices.ContainsFunc(r.Graph.Edges(), func(e detect.Edge) bool { return e.Caller == asked || e.Callee == asked })
	return slices.DeleteFunc(findings, func(f detect.Finding) bool {
		outside := ranking.Restricted && f.Unscoped() != asked && !below[f.Unscoped()] && !f.IsPlace() && !strikes(f, asked, below)
		if outside && f.Trouble && !slices.Contains(ranking.Elsewhere, f.Entity) {
			ranking.Elsewhere = append(ranking.Elsewhere, f.Entity)
		}
		return outside
	})
}

// preferAsked lowers the others where the asked service is in trouble, and nothing ties them to it.
// One with a fault inside keeps its score if the asked one has only signs that may have spread from there.
func preferAsked(suspects []*Suspect, service string) {
	const unrelated = 0.75
	i := slices.IndexFunc(suspects, func(s *Suspect) bool { return s.Name == service && s.Trouble })
	if i < 0 {
		return
	}
	for _, s := range suspects {
		explains := suspects[i].inside() == 0 && s.inside() > 0 && !suspects[i].precedes(s) && !s.precedes(suspects[i])
		if s.Name != service && !explains {
			s.Score *= unrelated
		}
	}
	sortByScore(suspects)
}

func sortByScore(suspects []*Suspect) {
	slices.SortStableFunc(suspects, func(a, b *Suspect) int { return cmp.Compare(b.Score, a.Score) })
}

func score(findings []detect.Finding, r detect.Result) []*Suspect {
	suspects := gather(findings)
	below := map[*Suspect]map[diagnose.Entity]bool{}
	for _, s := range suspects {
		if s.Harm > detect.Notable/4 {
			below[s] = r.Graph.Below(s.Entity)
		}
		s.callsAnyone = len(below[s]) == 0 || r.OpenEnds[s.Unscoped()]
	}
	weighContext(suspects, r.Directory)
	weighStalls(suspects, below)
	weighTraffic(suspects, below, r.Directory)
	weighStated(suspects, below, r.Graph)
	for _, s := range suspects {
		s.discount(suspects, below)
	}
	corroborate(suspects, len(r.Graph) > 0)
	suspects = withSharedPlace(suspects)
	sortByScore(suspects)
	return suspects
}

// decide says whether there is trouble, and whether its origin is clear.
func (ranking *Ranking) decide() {
	const (
		// A second cause must be nearly as strong, by signs that cannot have spread to it.
		nearly, ownFault, ownFaultOfVictim = 0.8, 0.55, 0.7
		maxCauses                          = 3
	)
	ranking.Trouble = slices.ContainsFunc(ranking.Suspects, func(s *Suspect) bool { return s.Trouble || s.independentHarm() >= minCombinedHarm })
	if !ranking.Trouble {
		return
	}
	top := ranking.Suspects[0]
	causes, rival := []*Suspect{top}, 0.0
	for _, s := range ranking.Suspects[1:] {
		// Retries and queues make a victim look a little slow by itself.
		own := s.VictimOf == nil && s.Located(ownFault) || s.VictimOf != nil && !s.VictimOf.IsPlace() && !s.VictimOf.Entry && s.Located(ownFaultOfVictim)
		if own && s.Score >= nearly*top.Score && top.Located(ownFault) && len(causes) < maxCauses {
			causes = append(causes, s)
		} else if !top.evident() || !s.evident() { // one more plain fault casts no doubt on the first
			rival = max(rival, s.Score)
		}
	}
	// With only signs that could have spread to it, the first may be just the loudest victim.
	first := top.Findings[0]
	entered := top.Entry && (top.Finding(detect.Surge).Trouble || !first.Secondhand)
	secondhand := top.inside() == 0 && !entered && !top.Shared
	faint := top.Score < minCauseScore || !top.Trouble && top.Score < minCauseScore+minLead
	switch lead := top.Score - rival; {
	case faint || lead < minLead || secondhand && (lead < 2*minLead || first.Secondhand || first.IsBacklog()):
		return
	case top.Score >= highScore && lead >= highLead:
		ranking.Confidence = diagnose.High
	case top.Score >= mediumScore:
		ranking.Confidence = diagnose.Medium
	default:
		ranking.Confidence = diagnose.Low
	}
	ranking.Causes = causes
}
