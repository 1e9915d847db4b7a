// Package promexpr writes PromQL for a telemetry.Selector, in the labels of one
// datasource. Values are always quoted, so they stay text.
package promexpr

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"srelens/internal/telemetry"
)

// Labels lists the labels that may hold field. The first that a series has counts.
func Labels(conv telemetry.Conventions, field string) []string {
	switch {
	case field == telemetry.FieldService && len(conv.ServiceLabels) > 0:
		return conv.ServiceLabels
	case len(conv.ScopeLabels[field]) > 0:
		return conv.ScopeLabels[field]
	case strings.Contains(field, ".") && !keepsDots(conv):
		return []string{model.EscapeName(field, model.UnderscoreEscaping)}
	default:
		return []string{field}
	}
}

// keepsDots reports whether the datasource stores OpenTelemetry's names as they are.
func keepsDots(conv telemetry.Conventions) bool {
	return slices.ContainsFunc(conv.ServiceLabels, func(label string) bool { return strings.Contains(label, ".") })
}

// Value reads field from the labels of a series. A service gets its canonical name.
func Value(conv telemetry.Conventions, field string, series telemetry.Labels) string {
	for _, label := range Labels(conv, field) {
		if value := series[label]; value != "" {
			if field == telemetry.FieldService {
				return conv.Aliases.Canonical(value)
			}
			return value
		}
	}
	return ""
}

// Matchers compiles sel. PromQL cannot say "or" inside one selector, so a field
// that may sit under several labels gives several sets of matchers. No series
// matches two of them.
func Matchers(conv telemetry.Conventions, sel telemetry.Selector) ([][]*labels.Matcher, error) {
	var sets [][]*labels.Matcher
	for _, alternative := range alternatives(conv, sel) {
		set, err := compile(alternative)
		if err != nil {
			return nil, err
		}
		sets = append(sets, set)
	}
	return sets, nil
}

var matchTypes = map[telemetry.Op]labels.MatchType{
	telemetry.Equal:      labels.MatchEqual,
	telemetry.NotEqual:   labels.MatchNotEqual,
	telemetry.Matches:    labels.MatchRegexp,
	telemetry.NotMatches: labels.MatchNotRegexp,
}

// Compile turns one condition into a matcher of the field as it is spelt.
func Compile(m telemetry.Match) (*labels.Matcher, error) {
	matchType, ok := matchTypes[m.Op]
	if !ok {
		return nil, telemetry.Errorf(telemetry.Invalid, "the condition on %s has the unknown operator %q", m.Field, m.Op)
	}
	matcher, err := labels.NewMatcher(matchType, m.Field, m.Value)
	if err != nil {
		return nil, telemetry.Errorf(telemetry.Invalid, "the condition on %s: %w", m.Field, err)
	}
	return matcher, nil
}

func compile(matches []telemetry.Match) (_ []*labels.Matcher, err error) {
	matchers := make([]*labels.Matcher, len(matches))
	for i, m := range matches {
		if matchers[i], err = Compile(m); err != nil {
			return nil, err
		}
	}
	return matchers, nil
}

// alternatives rewrites sel in the datasource's labels.
func alternatives(conv telemetry.Conventions, sel telemetry.Selector) [][]telemetry.Match {
	conditions := map[string][]telemetry.Match{}
	if len(sel.Services) > 0 {
		conditions[telemetry.FieldService] = []telemetry.Match{{Op: telemetry.Matches, Value: conv.Aliases.Pattern(sel.Services...)}}
	}
	for _, m := range sel.Where {
		if m.Field == telemetry.FieldService {
			m = serviceMatch(conv.Aliases, m)
		}
		conditions[m.Field] = append(conditions[m.Field], m)
	}
	sets := [][]telemetry.Match{nil}
	for _, field := range slices.Sorted(maps.Keys(conditions)) {
		var product [][]telemetry.Match
		for _, set := range sets {
			for _, choice := range underFirstPresent(Labels(conv, field), conditions[field]) {
				product = append(product, slices.Concat(set, choice))
			}
		}
		sets = product
	}
	for i := range sets {
		sets[i] = append(sets[i], scopeMatches(conv, sel.Scope)...)
	}
	return sets
}

// serviceMatch widens a condition on canonical names to all their spellings.
func serviceMatch(aliases telemetry.Aliases, m telemetry.Match) telemetry.Match {
	if m.Value == "" {
		return m
	}
	switch m.Op {
	case telemetry.Equal:
		m.Op, m.Value = telemetry.Matches, aliases.Pattern(m.Value)
	case telemetry.NotEqual:
		m.Op, m.Value = telemetry.NotMatches, aliases.Pattern(m.Value)
	default:
		re, err := labels.NewFastRegexMatcher(m.Value)
		if err != nil {
			return m // reported when it is compiled or run
		}
		m.Value = "(.*/)?(" + m.Value + ")"
		if aliased := slices.DeleteFunc(slices.Sorted(maps.Keys(aliases)), func(name string) bool { return !re.MatchString(name) }); len(aliased) > 0 {
			m.Value += "|" + aliases.Pattern(aliased...)
		}
	}
	return m
}

// underFirstPresent applies conditions to the first of names that a series has.
func underFirstPresent(names []string, conditions []telemetry.Match) [][]telemetry.Match {
	var choices [][]telemetry.Match
	var absent []telemetry.Match
	for i, name := range names {
		choice := slices.Clone(absent)
		for _, m := range conditions {
			m.Field = name
			choice = append(choice, m)
		}
		if i < len(names)-1 && matchesAbsent(conditions) {
			choice = append(choice, telemetry.Match{Field: name, Op: telemetry.NotEqual})
		}
		choices = append(choices, choice)
		absent = append(absent, telemetry.Match{Field: name, Op: telemetry.Equal})
	}
	return choices
}

// matchesAbsent reports whether a series without the labels passes all matches.
func matchesAbsent(matches []telemetry.Match) bool {
	matchers, err := compile(matches)
	return err == nil && !slices.ContainsFunc(matchers, func(m *labels.Matcher) bool { return !m.Matches("") })
}

// scopeMatches keeps the series that have the scope's value or lack the label.
// JoinTargets recognises these matchers by their final "|".
func scopeMatches(conv telemetry.Conventions, scope telemetry.Scope) []telemetry.Match {
	var matches []telemetry.Match
	for _, key := range slices.Sorted(maps.Keys(scope)) {
		for _, label := range conv.ScopeLabels[key] {
			matches = append(matches, telemetry.Match{Field: label, Op: telemetry.Matches, Value: regexp.QuoteMeta(scope[key]) + "|"})
		}
	}
	return matches
}
