package evidence

import (
	"slices"
	"strings"
	"time"
)

// Unsupported is a claim that the evidence does not bear out.
type Unsupported struct {
	Claim  string `json:"claim"` // as it stands in the answer
	Reason string `json:"reason"`
}

// Given is what an answer may draw on besides the evidence.
type Given struct {
	// Asked is the user's own words, and background such as a runbook. An answer
	// may refer to them, but they prove nothing.
	Asked string
	// Told is what tools said without evidence, such as what they could not check.
	Told string
	// Now is the present as the model was told it.
	Now time.Time
}

// Check compares an answer's citations, figures, times, ids, quotations and
// names with the evidence held. It returns the answer without links, and what did not match.
//
// It matches values, not meaning: a false story told in true figures passes.
func Check(answer string, held []Evidence, given Given) (string, []Unsupported) {
	answer = WithoutLinks(answer)
	c := newChecker(answer, held, given)
	sentences := splitSentences(answer)
	c.checkCitations(answer, sentences)
	// The prompt puts the next step last. That stands in for the verbs that mark it in English.
	if last := len(sentences) - 1; c.foreign && last >= 0 && sentences[last].closing {
		sentences[last].advice = true
	}
	claims := make([]*claim, len(sentences))
	for i, s := range sentences {
		claims[i] = c.read(s)
	}
	for _, claim := range claims {
		c.checkLiterals(claim)
		c.checkClocks(claim)
		c.checkFigures(claim)
	}
	return answer, c.faults
}

type checker struct {
	held        map[string]*facts
	asked, told *facts
	evidence    sources // all that is held
	all         sources // the same, and what is given
	now         []clock
	foreign     bool     // the answer is not in English
	cites       []string // of the whole answer
	shown       []value  // the figures of the evidence that the answer gives with their citation
	recent      []value  // the figures that have passed, in order
	moments     []clock  // the times that have passed, in order
	topic       []string // the last two sentences that had any
	faults      []Unsupported
}

func newChecker(answer string, held []Evidence, given Given) *checker {
	c := &checker{held: map[string]*facts{}, asked: textFacts(given.Asked), told: textFacts(given.Told)}
	for _, e := range held {
		c.held[e.ID] = factsOf(e)
		c.evidence = append(c.evidence, c.held[e.ID])
	}
	c.all = append(slices.Clip(c.evidence), c.asked, c.told)
	if !given.Now.IsZero() {
		c.now = clocksIn(given.Now.Format("15:04"))
	}
	c.foreign = notEnglish.MatchString(withoutQuotations(answer))
	return c
}

func (c *checker) flag(claim, reason string) {
	if !slices.ContainsFunc(c.faults, func(u Unsupported) bool { return u.Claim == claim }) {
		c.faults = append(c.faults, Unsupported{Claim: claim, Reason: reason})
	}
}

func (c *checker) checkCitations(answer string, sentences []sentence) {
	bracketed := CitationsIn(strings.Join(citation.FindAllString(answer, -1), ""))
	c.cites = slices.DeleteFunc(CitationsIn(answer), func(id string) bool {
		return c.held[id] == nil && !slices.Contains(bracketed, id) && c.all.has(id) // an error code, such as E11000
	})
	for _, id := range c.cites {
		if c.held[id] == nil {
			c.flag(id, "there is no such evidence in this conversation")
		}
	}
	if len(c.cites) > 0 {
		return
	}
	if i := slices.IndexFunc(sentences, sentence.states); i >= 0 {
		c.flag(sentences[i].text, "the answer cites no evidence, so it is not a finding")
	}
}

// claim is a sentence with the evidence that it rests on.
type claim struct {
	sentence
	asserted string // the sentence without its proposals
	prose    string // the same without its quotations and citations
	cited    sources
	where    string // names cited for the reader

	// stated holds the values of the figures that the cited evidence states, and
	// unstated the other figures.
	stated   []value
	unstated []figure
}

// read holds a sentence to its own citations or, lacking any, to those of the whole answer.
func (c *checker) read(s sentence) *claim {
	ids := s.cites
	if len(ids) == 0 {
		ids = c.cites
	}
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return c.held[id] == nil })
	cl := &claim{sentence: s, asserted: s.findings(), cited: c.all, where: "the evidence"}
	if len(ids) > 0 {
		cl.cited, cl.where = nil, strings.Join(ids, ", ")
		for _, id := range ids {
			cl.cited = append(cl.cited, c.held[id])
		}
		cl.cited = append(cl.cited, c.told)
	}
	if !s.code {
		cl.prose = c.proseOf(cl.asserted)
		c.readFigures(cl)
	}
	return cl
}

// anchored reports whether the citation is right for the sentence, so that it may
// mention other evidence in passing.
func (cl *claim) anchored() bool {
	return len(cl.cites) == 0 || len(cl.stated) > 0 || slices.ContainsFunc(quotation.FindAllString(cl.asserted, -1), cl.cited.has)
}

// mayEcho reports whether the sentence repeats the asker without making their words its own.
func (cl *claim) mayEcho() bool {
	return !assent.MatchString(cl.text) && (doubt.MatchString(cl.text) || asker.MatchString(cl.text))
}
