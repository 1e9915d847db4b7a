package evidence

import (
	"regexp"
	"slices"
	"strings"
)

// This file checks what must be copied letter for letter: ids, quotations and names.

const quotationMarks = "`\"“”„«»‘’「」' \u00a0"

var (
	hexID     = regexp.MustCompile(`(?i)\b[0-9a-f]{8,}\b(…|\.\.\.)?`)
	quotation = regexp.MustCompile("`[^`]+`|\"(?:[^\"\\\\]|\\\\.)+\"|„[^“”]+[“”]|“[^”]+”|«[^»]+»|‘[^’]+’|「[^」]+」|\\B'[^']+'\\B")
	// A quotation may skip a part or a link of an error's chain, put a placeholder
	// for what varies, or join several names.
	omission   = regexp.MustCompile(`…|\.\.\.|<[\w* -]+>|\{\w+\}|\*|: |→|->|=|\b[NXx]\b`)
	webAddress = regexp.MustCompile(`\w+\[(?:://|\.)\][\w./:?=&%#@~+-]*[\w/]`)
	version    = regexp.MustCompile(`\bv?\d+(?:\.\d+){2,}\b`)
	identifier = regexp.MustCompile(`\b(?:[A-Za-z][a-z]+(?:[A-Z][a-z]+)+|[a-z][a-z0-9]*(?:_[a-z0-9]+)+|[a-z][a-z0-9-]*-(?:service|svc|api|db|gateway|worker|proxy|[a-z]*\d[a-z0-9-]*)|[a-z]{3,}service)\b|` + version.String())
	namedAs    = regexp.MustCompile(`\b[Tt]he \**([a-zA-Z][\w-]+)\** service\b|\b([a-zA-Z][\w-]+)\** ?(?:서비스|サービス)|(?i:cause|culprit)\** (?:is|was) (?:most likely |probably )?\**([a-z][\w-]+)\** *(?:[,.:;(]|$)`)
	bareName   = regexp.MustCompile(`^[a-zA-Z][\w.-]*$`)
	latinWord  = regexp.MustCompile(`[a-zA-Z][\w-]*`)
	// decoration is what people add to a name: "api-service" for api, "v1.2.3" for 1.2.3, and a plural.
	decoration = regexp.MustCompile(`-service$|^v(\d)|s$`)
	// jargon is what people put in backticks though no program wrote it.
	jargon  = regexp.MustCompile(`^(?:[1-5]xx|p\d\d|[A-Z]{2,6})$`)
	command = regexp.MustCompile("^`(?:kubectl|helm|docker|curl|git|go|psql|redis-cli|aws|gcloud|srelens|sudo|df|du|top) ")
	date    = regexp.MustCompile(`^\d\d?\.\d\d?\.\d{4}$`)
)

// maxScareQuote is the most words in quotation marks that may be the writer's own, as in a "noisy neighbour".
const maxScareQuote = 2

func (c *checker) checkLiterals(cl *claim) {
	c.checkIDs(cl)
	if cl.code {
		if !cl.advice {
			c.checkQuote(cl, cl.text)
		}
		return
	}
	if rollback.MatchString(cl.text) { // the one proposal that must name what exists
		c.checkNames(version.FindAllString(cl.text, -1))
	}
	certain := c.certainPart(cl)
	for _, marked := range quotation.FindAllString(certain, -1) {
		quote := strings.Trim(marked, quotationMarks)
		if !cl.ownWords(marked) && !ordinary(quote) && !command.MatchString(marked) && !c.readsAsProse(quote) {
			c.checkQuote(cl, quote)
		}
	}
	prose := c.proseOf(certain)
	c.checkNames(identifier.FindAllString(prose, -1))
	c.checkServices(cl, prose)
}

// ownWords reports whether quotation marks hold the writer's words, not a program's.
func (cl *claim) ownWords(marked string) bool {
	if marked[0] == '`' || strings.HasPrefix(cl.text, marked) || reporting.MatchString(withoutQuotations(cl.text)) {
		return false
	}
	return len(strings.Fields(marked)) <= maxScareQuote
}

// certainPart returns a claim up to where it denies or guesses. Without a citation,
// or where the denial may come last, such a sentence asserts nothing.
func (c *checker) certainPart(cl *claim) string {
	at := doubt.FindStringIndex(withoutQuotations(cl.asserted))
	switch {
	case at == nil || (at[0] < len("**No") && strings.HasPrefix(strings.TrimLeft(cl.asserted[at[1]:], "*"), ",")): // "No, it was …"
		return cl.asserted
	case len(cl.cites) == 0 || c.foreign:
		return ""
	default:
		return cl.asserted[:at[0]]
	}
}

// proseOf returns text without its citations, addresses and quotations.
func (c *checker) proseOf(text string) string {
	text = quotation.ReplaceAllStringFunc(text, func(marked string) string {
		if quote := strings.Trim(marked, quotationMarks); c.readsAsProse(quote) {
			return quote
		}
		return " "
	})
	return webAddress.ReplaceAllString(citation.ReplaceAllString(text, " "), " ")
}

// readsAsProse reports whether quotation marks only set off an id, a figure, a time or a known name.
func (c *checker) readsAsProse(quote string) bool {
	if bareName.MatchString(quote) && c.all.has(quote) {
		return true
	}
	_, figures := scan(quote, codes)
	return hexID.FindString(quote) == quote || clockPattern.FindString(quote) == quote || version.FindString(quote) == quote ||
		(len(figures) == 1 && figures[0].text == quote)
}

func (c *checker) checkIDs(cl *claim) {
	cited, where := cl.cited, cl.where
	if cl.asserted != cl.text || len(cl.cites) == 0 {
		cited, where = c.all, "the evidence"
	} else if !assent.MatchString(cl.text) {
		cited = append(slices.Clip(cited), c.asked)
	}
	for _, match := range hexID.FindAllStringSubmatch(cl.text, -1) {
		id := strings.ToLower(strings.TrimSuffix(match[0], match[1]))
		if len(id) < 16 && match[1] == "" && strings.Trim(id, "0123456789") == "" {
			continue // a number
		}
		if len(id) >= 16 && match[1] == "" {
			id += " " // a shorter one may be the start of an id
		}
		if !cited.contains(" " + id) {
			c.flag(match[0], "this id is not in "+where)
		}
	}
	for _, link := range webAddress.FindAllString(cl.text, -1) {
		if !cited.has(link) && (!cl.code || !cl.advice) { // a command may need one
			c.flag(link, "this address is not in "+where)
		}
	}
}

// checkQuote demands that one source has every part of a quotation.
func (c *checker) checkQuote(cl *claim, quote string) {
	parts := omission.Split(quote, -1)
	from := cl.cited
	if len(cl.cites) == 0 || len(cl.stated) > 0 || !strings.Contains(quote, " ") {
		from = append(slices.Clip(from), c.evidence...)
	}
	if cl.mayEcho() || len(cl.cites) == 0 && !assent.MatchString(cl.text) {
		from = append(slices.Clip(from), c.asked)
	}
	if slices.ContainsFunc(parts, func(part string) bool { return !from.has(part) }) {
		c.flag(quote, "this text is not in "+cl.where)
	}
}

// ordinary reports whether text is made of words that need no evidence.
func ordinary(text string) bool {
	return !slices.ContainsFunc(strings.Fields(text), func(word string) bool {
		return !slices.Contains(ordinaryWords, strings.ToLower(word)) && !jargon.MatchString(word)
	})
}

func (c *checker) checkNames(names []string) {
	for _, name := range names {
		if !ordinary(name) && !ordinaryPrefix.MatchString(name) && !date.MatchString(name) && !c.all.has(name) && !c.all.has(decoration.ReplaceAllString(name, "$1")) {
			c.flag(name, "this name is not in the evidence")
		}
	}
}

func (c *checker) servicesIn(text string) []string {
	return slices.DeleteFunc(latinWord.FindAllString(text, -1), func(word string) bool { return !c.all.hasService(strings.ToLower(word)) })
}

// checkServices flags a sentence none of whose services is in the evidence that it
// cites. One is enough, because a sentence about a victim often names the cause as well.
func (c *checker) checkServices(cl *claim, prose string) {
	named := c.servicesIn(prose)
	if len(named) == 0 { // beside a known name, "the photo service" only describes it
		for _, match := range namedAs.FindAllStringSubmatch(prose, -1) {
			c.checkNames([]string{match[1] + match[2] + match[3]})
		}
	} else if citation.MatchString(cl.text) && prose == cl.prose && !slices.ContainsFunc(named, cl.cited.has) {
		c.flag(named[0], "this service is not in "+cl.where)
	}
}
