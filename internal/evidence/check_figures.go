package evidence

import (
	"math"
	"slices"
	"strings"
	"sync"
)

// How far beyond a bound a value may lie. "Under 100 ms" is a fair way to tell 20 ms,
// but so many values can be derived that one must lie close.
const (
	statedReach  = 10
	derivedReach = 1.5
)

// readFigures sorts a claim's figures by whether the evidence that it cites states them.
func (c *checker) readFigures(cl *claim) {
	for _, f := range figuresIn(cl.prose, c.foreign) {
		var closest *value
		for _, source := range cl.cited {
			for _, v := range source.stated() {
				if f.matches(v) && (closest == nil || f.copies(v)) {
					closest = &v
				}
			}
		}
		if closest == nil {
			cl.unstated = append(cl.unstated, f)
		} else {
			cl.stated = append(cl.stated, *closest)
		}
	}
	c.shown = append(c.shown, cl.stated...)
}

// maxRecalled is how many figures of earlier sentences a sentence may work with.
const maxRecalled = 5

// checkFigures flags each figure that the cited evidence does not state, unless it is
// borrowed from elsewhere, or worked out in a way that a reader can follow.
func (c *checker) checkFigures(cl *claim) {
	shown := slices.Clone(cl.stated)
	fromEvidence := sync.OnceValue(func() []value { return c.derivations(cl) })
	inSight := sync.OnceValue(func() sight { return c.sightOf(cl) })
	open := cl.unstated
	for settled := false; !settled; { // a figure that passes may explain another
		before := len(open)
		open = slices.DeleteFunc(open, func(f figure) bool {
			ok := c.borrowed(cl, f) || (!c.guessed(f) && (supports(fromEvidence(), f) || supports(inSight().workings(f, shown), f)))
			if ok {
				shown = append(shown, f.value())
			}
			return ok
		})
		settled = len(open) == before
	}
	for _, f := range open {
		c.flag(f.text, "this figure is not in "+cl.where)
	}
	c.recent, c.moments = append(c.recent, shown...), append(c.moments, clocksIn(cl.prose)...)
	if len(shown) > 0 {
		c.topic = append(lastOf(c.topic, 1), cl.text)
	}
}

// sight is what the reader of a sentence has in mind besides its own figures.
type sight struct {
	recalled  []value // the figures before it, the latest first, and the asker's
	remainder bool    // it may tell what a share leaves
	odds      []value // the shares that it may tell as "1 in 5", or nil if it tells none
}

func (c *checker) sightOf(cl *claim) sight {
	s := sight{remainder: remainder.MatchString(cl.prose + strings.Join(c.topic, " "))}
	if !cl.isRow() {
		s.recalled = slices.Clone(lastOf(c.recent, maxRecalled))
		slices.Reverse(s.recalled)
		s.recalled = append(s.recalled, lastOf(c.asked.stated(), 2)...)
	}
	if oddsUse.MatchString(cl.prose) {
		s.odds = append([]value{}, cl.cited.headlines()...)
	}
	return s
}

// workings returns what follows from the figures shown in a sentence and, unless f
// reads as a measurement, from those recalled.
func (s sight) workings(f figure, shown []value) []value {
	if f.level {
		s.recalled = nil
	}
	operands := slices.Concat(shown, s.recalled)
	if s.remainder {
		shown = slices.Concat(shown, complements(operands))
	}
	all := append(worked(shown, s.recalled), shown...)
	if s.odds != nil {
		all = append(all, reciprocals(append(operands, s.odds...))...)
	}
	return all
}

func firstOf[T any](all []T, n int) []T { return all[:min(len(all), n):min(len(all), n)] }
func lastOf[T any](all []T, n int) []T  { return all[max(0, len(all)-n):] }

func supports(derived []value, f figure) bool {
	return slices.ContainsFunc(derived, func(v value) bool { return f.matches(v) || f.bounds(v, derivedReach) })
}

// guessed reports whether f is a share from the question. Among all that can be
// derived, it would be found by chance too often.
func (c *checker) guessed(f figure) bool {
	return f.units[0].kind == share && (sources{c.asked}).state(f.copies)
}

// borrowed reports whether f rightly comes from somewhere other than the values of the cited evidence.
func (c *checker) borrowed(cl *claim, f figure) bool {
	if (sources{c.asked}).state(f.copies) {
		contrasted := !assent.MatchString(cl.text) && slices.ContainsFunc(cl.stated, func(v value) bool { return v.kind == f.units[0].kind && v.amount > 0 })
		if f.period || cl.mayEcho() || contrasted || cl.cited.state(func(v value) bool { return f.bounds(v, math.MaxFloat64) }) {
			return true
		}
	}
	return cl.cited.state(func(v value) bool { return f.bounds(v, statedReach) }) ||
		(len(cl.cites) == 0 && (f.epithet || (f.period && doubt.MatchString(cl.text)))) ||
		(cl.closing && !f.level && f.units[0].kind == duration && f.value().amount >= 60) || // "for the next 30 minutes"
		(f.things && f.numbers[0].written <= float64(c.countable())) ||
		slices.ContainsFunc(c.shown, f.copies) ||
		(len(cl.cites) == 0 && slices.ContainsFunc(c.shown, f.matches)) ||
		cl.cited.name(f) ||
		(cl.anchored() && f.telling() && c.related(cl).state(f.copies))
}

// related returns the evidence that the answer cites elsewhere, or that is about a
// service of the claim: one that it names or, if it names none, one that it cites.
func (c *checker) related(cl *claim) sources {
	about := cl.cited.hasService
	if named := c.servicesIn(cl.prose); len(named) > 0 {
		about = func(service string) bool {
			return slices.ContainsFunc(named, func(name string) bool { return strings.EqualFold(name, service) })
		}
	}
	return slices.DeleteFunc(slices.Clone(c.evidence), func(f *facts) bool {
		return len(c.cites) > 0 && !slices.Contains(c.cites, f.ID) && !slices.ContainsFunc(f.services(), about)
	})
}

// telling reports whether f is unlikely to be in other evidence by chance.
func (f figure) telling() bool {
	written := f.numbers[0].written
	return written > 10 || written != math.Trunc(written)
}

// countable is the most services, rows or pieces of evidence that an answer could have counted.
func (c *checker) countable() int {
	most, services := 0, map[string]bool{}
	for _, f := range c.all {
		most = max(most, len(f.Table.Rows))
		for _, name := range f.services() {
			services[name] = true
		}
	}
	return max(most, len(services), len(c.cites))
}

// derivations returns what follows from the evidence that a claim cites.
func (c *checker) derivations(cl *claim) []value {
	clocks := clocksIn(cl.prose)
	all, enough := spans(clocks), len(clocks) >= 2 && !zoneName.MatchString(strings.ReplaceAll(cl.prose, "UTC", ""))
	recalled := slices.Concat(clocks, lastOf(c.moments, maxClocks/2))
	if !enough {
		all = append(all, spans(recalled)...)
	}
	var headlines [][]value
	for _, f := range cl.cited {
		all = append(all, f.derived(f.rowsAbout(append([]string{cl.text}, c.topic...)))...)
		if remainder.MatchString(cl.prose) {
			all = append(all, complements(f.stated())...)
		}
		if !enough {
			clocks = append(clocks, firstOf(f.clocks(), maxClocks/2)...)
		}
		if headline := f.headline(); len(headline) > 0 && f != c.told {
			headlines = append(headlines, headline)
		}
	}
	all = append(all, spans(clocks)...)
	if c.foreign || untilNow.MatchString(cl.prose) {
		for _, moment := range slices.Concat(recalled, firstOf(clocks, maxClocks/2)) {
			all = append(all, spans(append([]clock{moment}, c.now...))...)
		}
	}
	if len(cl.cites) > 0 {
		all = append(all, across(headlines)...)
	}
	if percentileUse.MatchString(cl.prose) {
		all = append(all, cl.cited.percentiles()...)
	}
	return all
}

// across combines like with like in several pieces of evidence: the first figure of each, and the second of each.
func across(headlines [][]value) []value {
	var all []value
	for position := range 2 {
		var like []value
		for _, headline := range headlines {
			if position < len(headline) {
				like = append(like, headline[position])
			}
		}
		all = slices.Concat(all, totals(like), compared(like, 2))
		if len(like) == 2 {
			all = slices.Concat(all, product(like[0], like[1]), product(like[1], like[0]))
		}
	}
	return all
}
