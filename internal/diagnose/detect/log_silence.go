package detect

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"srelens/internal/analysis/stats"
	"srelens/internal/diagnose/observed"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// stem is what the patterns of one statement share.
type stem [4]string

func stemOf(s observed.Statement) stem { return stem{s.Service, string(s.Level), s.Origin, s.Stem()} }

// byStem joins the patterns of one statement, so that a change in the values it
// is given passes neither for its silence nor for a new statement.
func byStem(statements []observed.Statement) []observed.Statement {
	var joined []observed.Statement
	index := map[stem]int{}
	for _, s := range statements {
		if _, seen := index[stemOf(s)]; !seen {
			index[stemOf(s)], joined = len(joined), append(joined, observed.Statement{Pattern: s.Pattern, Counts: observed.Tally{}, Meta: s.Meta, Whole: s.Whole})
		}
		joined[index[stemOf(s)]].Counts.Add(s.Counts.Points())
	}
	return joined
}

// silenceFindings finds statements that have stopped.
func silenceFindings(logs *observed.Logs, spans observed.SpanCounts, d *Directory) []Finding {
	if logs.Meta.Precision != telemetry.Exact || !logs.Comparable() {
		return nil
	}
	statements := byStem(logs.Statements)
	byService := map[string][]observed.Statement{}
	tests := 0
	for _, s := range statements {
		byService[s.Service] = append(byService[s.Service], s)
		if logs.Rate(s.Counts, nil).Total[observed.Before].Events >= minEvents {
			tests++
		}
	}
	var findings []Finding
	for _, s := range statements {
		if s.Level != telemetry.LevelError && fading(logs, s) {
			if f := silence(s, companions(s, byService[s.Service], logs, spans), logs, tests); !isFaint(f) {
				f.Entity = d.Named(s.Service)
				findings = append(findings, f)
			}
		}
	}
	return findings
}

// companion is something in the same service that a statement comes with.
type companion struct {
	text      string
	operation string
	observed.Rate
}

// fading reports whether a statement's share of all lines fell by a fair part.
func fading(logs *observed.Logs, s observed.Statement) bool {
	share := logs.Rate(s.Counts, logs.All).Total
	return share[observed.During].Rate() < 0.7*share[observed.Before].Rate()
}

// companions lists the service's operations and other statements, and its whole
// log, each with the statement's rate against it.
func companions(s observed.Statement, siblings []observed.Statement, logs *observed.Logs, spans observed.SpanCounts) []companion {
	var all []companion
	if shared := logs.Within(spans.Grid); spans.Exact() && spans.Step == logs.Step && shared.Comparable() {
		for _, op := range observed.SortedOperations(spans.Calls) {
			if op.Service == s.Service {
				all = append(all, companion{"spans of " + op.Name, op.Name, shared.Rate(s.Counts, spans.Calls[op])})
			}
		}
	}
	// Where spans show whether the code is still entered, statements that faded
	// together are one silence, and say nothing about each other.
	traced := len(all) > 0
	for _, other := range siblings {
		if stemOf(other) != stemOf(s) && (!traced || !fading(logs, other)) {
			all = append(all, companion{text: fmt.Sprintf("lines of %q", gist(other.Template)), Rate: logs.Rate(s.Counts, other.Counts)})
		}
	}
	rest := maps.Clone(logs.Lines[s.Service])
	for second := range rest {
		rest[second] = max(0, rest[second]-s.Counts[second])
	}
	all = append(all, companion{text: "other lines of its log", Rate: logs.Rate(s.Counts, rest)})
	return slices.DeleteFunc(all, func(c companion) bool {
		return min(c.Total[observed.Before].Events, c.Total[observed.Before].Chances) < minEvents
	})
}

// silence tests whether a statement stopped although the code around it still
// runs. That code is found as the companions that the statement followed most
// closely, step by step, in the baseline. If they stopped too, the service is
// only no longer called, and the fault is elsewhere.
func silence(s observed.Statement, all []companion, logs *observed.Logs, tests int) Finding {
	if len(all) == 0 {
		return Finding{}
	}
	closest := slices.MinFunc(all, func(a, b companion) int { return cmp.Compare(a.dispersion(), b.dispersion()) }).dispersion()
	// If the companion predicts the statement no better than time does, a lower ratio may only mean that the companion rose.
	largest, tied := math.Inf(1), true
	if byClock := (companion{Rate: logs.Rate(s.Counts, logs.Seconds())}); closest > byClock.dispersion()/2 {
		if s.Level == telemetry.LevelWarn {
			return Finding{} // an occasional warning that goes away is good news
		}
		largest, tied = byClock.fall(), false
	}
	var best Finding
	for _, c := range all {
		if c.dispersion() > 1.5*closest+0.1 {
			continue
		}
		chance := float64(tests) * stats.RateRise(c.Total[observed.During], c.Total[observed.Before], trustedDispersion(c.Rate))
		size := min(c.fall(), largest)
		if graded := strength(chance, size); graded > best.Strength {
			best = Finding{
				Symptom: Skipped, Basis: Silence, Quantity: c.text, Message: gist(s.Template), Operation: c.operation, Counts: c.Total,
				Strength: graded, Size: size, Trouble: tied && c.operation != "" && chance <= maxChance/2 && size >= 1.5, Onset: fallOnset(c.Rate),
				Evidence: []*evidence.Evidence{citeStatement(s, c.Rate)},
			}
		}
	}
	return best
}

// trustedDispersion bounds how regular a baseline is believed to be. A few events
// can keep step with their companion by chance.
func trustedDispersion(r observed.Rate) float64 {
	const least, few = 0.3, 6
	return max(least, min(1, few/r.Total[observed.Before].Events), stats.Dispersion(r.Buckets[observed.Before]))
}

func (c companion) dispersion() float64 { return stats.Dispersion(c.Buckets[observed.Before]) }

// fall is how far the statement's rate fell, in halvings.
func (c companion) fall() float64 {
	usual := c.Total[observed.Before].Rate()
	return stats.Doublings(c.Total[observed.During].Rate(), usual, usual/16)
}

// fallOnset is the start of the step from which the events fall furthest short of the baseline's rate.
func fallOnset(r observed.Rate) time.Time {
	midway := (r.Total[observed.Before].Rate() + r.Total[observed.During].Rate()) / 2
	best, sum, start := 0.0, 0.0, 0
	for i, b := range slices.Backward(r.Buckets[observed.During]) {
		sum += midway*b.Chances - b.Events
		if sum > best {
			best, start = sum, i
		}
	}
	return time.Unix(r.Steps[observed.During][start], 0).Add(-r.Step)
}
