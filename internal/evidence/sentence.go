package evidence

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// sentence is the unit that a citation covers. A table's row is one.
type sentence struct {
	text    string
	cites   []string // its own, or else those of its line
	code    bool     // a line of a code block
	closing bool     // it comes after the answer's last citation
	advice  bool     // its place in the answer makes it a proposal
}

const citationList = `[\[(【［（]\s*E\d+(?:\s*(?:[,;、，~–-]|and)?\s*E\d+)*\s*[\])】］）]`

var (
	citation      = regexp.MustCompile(citationList)
	citationRange = regexp.MustCompile(`\bE(\d{1,9})\s*[~–-]\s*E(\d{1,9})\b|\bE\d+\b`)
	// A citation after the full stop belongs to the sentence before it.
	sentenceEnd  = regexp.MustCompile(`(?:[.!?]\**(?:\s+|$)|[。！？])(?:\s*` + citationList + `\.?)*`)
	abbreviation = regexp.MustCompile(`(?i)\b(?:vs|e\.g|i\.e|approx|ca|bzw|z\. ?B|env|incl|avg)\.$|\b\d{1,2}\.$`)
	listMarker   = regexp.MustCompile(`^[\s>#]*(?:[-*+•]\s+)?(?:\**\d{1,2}[.)]\**\s+|\|\s*\d{1,2}\s*(\|))?`)
	headingLine  = regexp.MustCompile(`^\s*#|^\s*(?:\d\. )?\*\*[^*]+\*\*[:：]?\s*$|^[^-*\d].*[:：]\**\s*$`)
	label        = regexp.MustCompile(`^\*\*[^*]{1,40}\*\*|^[^:：\d]{1,30}[:：]`)
	// commandFence opens a code block that is for the reader to run or apply.
	commandFence = regexp.MustCompile("^```(?:bash|sh|shell|console|promql|logql|traceql|sql|ya?ml|diff)")
	// drawing marks a line of a code block that is a diagram or a timeline.
	drawing = regexp.MustCompile(`[→←─│└├]|->|^\d\d:\d\d\s|\S {3,}\S`)
)

// CitationsIn lists the ids that text cites, in brackets or not, each once.
func CitationsIn(text string) []string {
	var ids []string
	add := func(id string) {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	for _, match := range citationRange.FindAllStringSubmatch(text, -1) {
		if match[1] == "" {
			add(match[0])
			continue
		}
		first, _ := strconv.Atoi(match[1]) // at most nine digits
		last, _ := strconv.Atoi(match[2])
		for n := first; n < min(last, first+50); n++ {
			add("E" + strconv.Itoa(n))
		}
		add("E" + match[2])
	}
	return ids
}

func splitSentences(answer string) []sentence {
	var all []sentence
	var inCode, underAdvice, advice bool
	for line := range strings.Lines(answer) {
		switch text := strings.TrimSpace(line); {
		case text == "":
			continue
		case strings.HasPrefix(text, "```"):
			inCode, advice = !inCode, advice || commandFence.MatchString(text)
			continue
		case inCode:
			all = append(all, sentence{text: text, code: !drawing.MatchString(text), advice: advice})
			continue
		}
		body := strings.TrimSpace(listMarker.ReplaceAllString(line, "$1"))
		if headingLine.MatchString(line) {
			underAdvice = adviceHeading.MatchString(body) && (underAdvice || len(CitationsIn(body)) == 0)
		}
		advice = underAdvice
		lineCites := CitationsIn(body)
		for _, text := range splitLine(body) {
			advice = advice || adviceHeading.MatchString(label.FindString(text))
			s := sentence{text: text, cites: CitationsIn(text), advice: advice}
			if len(s.cites) == 0 {
				s.cites = lineCites
			}
			all = append(all, s)
		}
		if last := len(all) - 1; last >= 0 && !advice { // a code block goes with the sentence before it
			advice = all[last].findings() != all[last].text
		}
	}
	cites := citation.MatchString(answer)
	for i := len(all) - 1; cites && i >= 0 && !citation.MatchString(all[i].text); i-- {
		all[i].closing = !all[i].isRow()
	}
	return all
}

// splitLine cuts a line after each sentence, but not inside a quotation or a table's row.
func splitLine(line string) []string {
	if strings.HasPrefix(line, "|") {
		return []string{line}
	}
	quotes := quotation.FindAllStringIndex(line, -1)
	var texts []string
	start := 0
	for _, end := range sentenceEnd.FindAllStringIndex(line, -1) {
		inside := slices.ContainsFunc(quotes, func(q []int) bool { return q[0] < end[0] && end[1] < q[1] })
		if text := strings.TrimSpace(line[start:end[1]]); text != "" && !inside && !endsEarly(text, line[end[1]:]) {
			texts, start = append(texts, text), end[1]
		}
	}
	if rest := strings.TrimSpace(line[start:]); rest != "" {
		texts = append(texts, rest)
	}
	return texts
}

// endsEarly reports whether the full stop that ends text is an abbreviation's, or that of the day in "2. März".
func endsEarly(text, rest string) bool {
	match := abbreviation.FindString(text)
	return match != "" && (match[0] > '9' || monthName.MatchString(rest))
}

func (s sentence) isRow() bool { return strings.HasPrefix(s.text, "|") }

// asks reports whether the sentence is a question.
func (s sentence) asks() bool {
	return strings.HasSuffix(s.text, "?") || strings.HasSuffix(s.text, "？")
}

// states reports whether a sentence says anything that would need evidence.
func (s sentence) states() bool { return !s.asks() && !courtesy.MatchString(s.text) }

// findings returns the sentence without what it proposes or supposes. "Raise the
// pool to 20, which is 99% full" leaves "which is 99% full".
func (s sentence) findings() string {
	own := withoutQuotations(s.text)
	start := len(own)
	if s.advice || s.asks() {
		start = 0
	}
	openings := []*regexp.Regexp{order, supposition}
	if !citation.MatchString(s.text) {
		openings = append(openings, conjecture)
		for _, at := range anyOrder.FindAllStringSubmatchIndex(own, -1) {
			if !functionWord.MatchString(own[at[2]:at[3]]) {
				start = min(start, at[0])
			}
		}
	}
	for _, opening := range openings {
		if at := opening.FindStringIndex(own); at != nil {
			start = min(start, at[0])
		}
	}
	if start == len(own) {
		return s.text
	}
	if premise.MatchString(own[:start]) {
		start = 0
	}
	if at := reason.FindStringIndex(own[start:]); at != nil {
		return s.text[:start] + " " + s.text[start+at[0]:]
	}
	return s.text[:start]
}

// premise matches what a supposition starts from, as in "Raising the pool to 20 would help".
var premise = regexp.MustCompile(`^[\s*]*(?:[A-Z][a-z]+ing [^,;:]*|(?:With|Without|At|Assuming) [^;:]*)$`)

// withoutQuotations blanks what stands between quotation marks, and keeps every position.
func withoutQuotations(text string) string {
	return quotation.ReplaceAllStringFunc(text, func(quote string) string { return "`" + strings.Repeat("_", len(quote)-2) + "`" })
}
