package rank

import (
	"slices"

	"srelens/internal/diagnose"
	"srelens/internal/diagnose/detect"
)

// place is where the suspect's trouble is confined to, among the given labels.
func (s *Suspect) place(labels []string) (detect.Finding, string) {
	for _, f := range s.Findings {
		if value := f.Labels.First(labels...); value != "" && f.Strength >= detect.Notable {
			return f, value
		}
	}
	return detect.Finding{}, ""
}

// withSharedPlace blames a node or a zone when several services are in trouble
// only there. Those services then become its victims.
func withSharedPlace(suspects []*Suspect) []*Suspect {
	var best diagnose.Entity
	var residents []*Suspect
	var labels []string
	for _, level := range detect.SharedLevels {
		there := map[string][]*Suspect{}
		for _, s := range suspects {
			if _, name := s.place(level.Labels); name != "" && s.Kind == diagnose.KindService {
				there[name] = append(there[name], s)
				if len(there[name]) >= max(2, len(residents)+1) {
					best, residents, labels = diagnose.Entity{Kind: level.Kind, Name: name}, there[name], level.Labels
				}
			}
		}
	}
	for _, s := range suspects {
		s.Shared = s.IsPlace() && s.Finding(detect.SlowLink).Strength > 0
	}
	if residents == nil {
		return suspects
	}
	i := slices.IndexFunc(suspects, func(s *Suspect) bool { return s.Unscoped() == best })
	if i < 0 {
		i, suspects = len(suspects), append(suspects, &Suspect{Entity: best})
	}
	place, miss := suspects[i], 1.0
	var adopted []detect.Finding
	for _, resident := range residents {
		f, _ := resident.place(labels)
		adopted, miss = append(adopted, f), miss*(1-resident.Harm)
		place.Trouble, resident.Score, resident.VictimOf = place.Trouble || resident.Trouble, resident.Score/2, place
	}
	place.Findings, place.Score, place.Harm, place.Shared = append(adopted, place.Findings...), 1-miss, 1-miss, true
	return suspects
}
