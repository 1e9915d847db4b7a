// Package lookup resolves the names that people type against those in the data.
package lookup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/agnivade/levenshtein"
	"github.com/sourcegraph/conc/iter"

	"srelens/internal/telemetry"
)

const (
	maxListed   = 20              // names in one message
	maxTyped    = 256             // bytes of a name for which Nearest searches
	listTimeout = 8 * time.Second // for one listing
)

// Nearest returns at most n of names that resemble typed, the closest first.
func Nearest(typed string, names []string, n int) []string {
	want := fold(typed)
	if want == "" || len(want) > maxTyped {
		return nil
	}
	distance := map[string]float64{}
	var near []string
	for _, name := range names {
		if _, seen := distance[name]; seen {
			continue
		}
		have := fold(name)
		d := float64(levenshtein.ComputeDistance(want, have)) / float64(max(len(want), len(have)))
		if min(len(want), len(have)) >= 3 && (hasWords(have, typed) || strings.Contains(want, have)) {
			d /= 2
		}
		if distance[name] = d; d <= 0.5 {
			near = append(near, name)
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(distance[a], distance[b]) })
	return near[:min(n, len(near))]
}

// hasWords reports whether a folded name holds each word of typed, singular or plural.
func hasWords(name, typed string) bool {
	words := strings.FieldsFunc(typed, func(r rune) bool { return fold(string(r)) == "" })
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(name, strings.TrimSuffix(fold(word), "s")) })
}

// Choices lists real names for a message: those nearest to typed first, and
// how many were left out.
func Choices(typed string, names []string) string {
	near := Nearest(typed, names, maxListed)
	all := append(near, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(near, name) })...)
	if len(all) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(all[:maxListed], ", "), len(all)-maxListed)
	}
	return strings.Join(all, ", ")
}

// fold drops what people spell differently without meaning to: case and punctuation.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// alike returns the names that equal typed once both pass through normal.
func alike(typed string, names []string, normal func(string) string) []string {
	want := normal(typed)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return want == "" || normal(name) != want })
}

// signalSources lists every datasource of a signal: a service may be in only one.
func signalSources(catalog telemetry.Catalog) telemetry.Catalog {
	return catalog.Where(func(s telemetry.Source) bool { return slices.Contains(telemetry.AllSignals, telemetry.SignalOf(s)) })
}

// listing is what the datasources say a field holds.
type listing struct {
	values []string // sorted
	// complete is false if a datasource failed or cut its list, so that a name
	// may be real without being listed.
	complete bool
}

// list asks all sources at once, and does not wait long for one that hangs.
func list(ctx context.Context, sources []telemetry.Source, field string, sel telemetry.Selector, w telemetry.Window) listing {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	answers := iter.Mapper[telemetry.Source, listing]{MaxGoroutines: len(sources)}.Map(sources, func(source *telemetry.Source) listing {
		result, err := (*source).Values(ctx, field, sel, w)
		return listing{result.Data, err == nil && result.Precision != telemetry.Partial}
	})
	all := listing{complete: true}
	for _, answer := range answers {
		all.values = append(all.values, answer.values...)
		all.complete = all.complete && answer.complete
	}
	slices.Sort(all.values)
	all.values = slices.Compact(all.values)
	return all
}
