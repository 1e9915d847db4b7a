package remote

import (
	"slices"

	"srelens/internal/telemetry"
)

// Narrow returns a datasource's conventions, given the labels that it holds.
// spell lists the ways the datasource could write a label, the usual one first.
//
// Configured labels are always kept. Where the configuration names none, the
// candidates that the datasource holds are taken. If it holds no labels at all,
// nothing is known, so every candidate stays.
func Narrow(configured telemetry.Conventions, held []string, spell func(label string) []string) telemetry.Conventions {
	choose := func(own, candidates []string) []string {
		if len(own) > 0 {
			candidates = own
		}
		var labels []string
		for _, candidate := range candidates {
			spellings := spell(candidate)
			found := slices.DeleteFunc(slices.Clone(spellings), func(s string) bool { return !slices.Contains(held, s) })
			if len(found) == 0 && (len(own) > 0 || len(held) == 0) {
				found = spellings[:1]
			}
			labels = append(labels, found...)
		}
		return labels
	}
	narrowed := telemetry.Conventions{
		ServiceLabels: choose(configured.ServiceLabels, telemetry.ServiceCandidates),
		ScopeLabels:   map[string][]string{},
		Aliases:       configured.Aliases,
	}
	for _, key := range telemetry.ScopeKeys {
		if labels := choose(configured.ScopeLabels[key], telemetry.ScopeCandidates[key]); len(labels) > 0 {
			narrowed.ScopeLabels[key] = labels
		}
	}
	return narrowed
}
