package evidence

import "strings"

// figuresIn reads the figures of an answer, with what the words around each say of it.
func figuresIn(text string, foreign bool) []figure {
	var figures []figure
	text = odds.ReplaceAllStringFunc(text, func(match string) string {
		f, ok := readOdds(match)
		if !ok {
			return match
		}
		figures = append(figures, f)
		return " ; "
	})
	text, all := scan(text, codes, labels)
	compares := len(all) > 0 && comparison.MatchString(text)
	for i, p := range all {
		f, lead, rest := p.figure, text[max(0, p.from-48):p.from], text[p.to:min(len(text), p.to+48)]
		opensRange := i+1 < len(all) && p.to <= all[i+1].from && rangeDash.MatchString(text[p.to:all[i+1].from])
		closesRange := i > 0 && all[i-1].to <= p.from && rangeDash.MatchString(text[all[i-1].to:p.from])
		f.bare = f.bare || (foreign && f.units[0].kind == plain) // the next word may be a unit
		if per := rateBefore.FindStringSubmatch(lead); per != nil && f.bare {
			f.units, f.bare = units["/s"], false
			if strings.ContainsAny(per[1], "분分") {
				f.units = units["/min"]
			}
		} else if f.bare && factorBefore.MatchString(lead) {
			f.units = units["x"]
		} else if i+1 < len(all) && f.units[0].kind == plain && all[i+1].units[0].kind != plain && partOf.MatchString(text[min(p.to, all[i+1].from):all[i+1].from]) {
			f.bare = true
		} else if f.bare && opensRange {
			f.units, f.bare = all[i+1].units, all[i+1].bare
		}
		if aboveBefore.MatchString(lead) || aboveAfter.MatchString(rest) {
			f.side = 1
		} else if belowBefore.MatchString(lead) || belowAfter.MatchString(rest) {
			f.side = -1
		}
		if f.side != 0 || opensRange || closesRange || hedgeBefore.MatchString(lead) || hedgeAfter.MatchString(rest) {
			f.widen()
		}
		f.level = (levelBefore.MatchString(lead) || (verbBefore.MatchString(lead) && !compares)) &&
			!changeAfter.MatchString(rest) && !changeAfter.MatchString(strings.TrimLeft(f.text, "0123456789.,"))
		f.epithet = f.units[0].kind == duration && strings.Contains(f.text, "-")
		if f.units[0].kind == factor && factorAfter.MatchString(rest) {
			f.units = f.units[:1]
		}
		f.period = f.units[0].kind == duration && periodBefore.MatchString(lead)
		f.things = f.units[0].kind == plain && !strings.Contains(f.text, ".") && (thingsAfter.MatchString(rest) || (thingsBefore.MatchString(lead) && !plural.MatchString(rest)))
		f.things = f.things || (f.units[0].kind == plain && !f.level && (f.value().amount == 1 || f.value().amount == 2))
		if last := len(figures) - 1; last >= 0 && figures[last].things && f.units[0].kind == plain && !plural.MatchString(rest) { // "of 4 services, 2 slowed"
			f.things = f.things || f.value().amount < figures[last].value().amount
		}
		figures = append(figures, f)
	}
	return figures
}

func readOdds(text string) (figure, bool) {
	match := odds.FindStringSubmatch(text)
	part := map[string]float64{"one": 1, "two": 2, "three": 3, "four": 4, "nine": 9}[strings.ToLower(match[1])]
	if part == 0 {
		part = float64(match[1][0] - '0')
	}
	whole := readNumber(match[2], 1)[0]
	if part == 0 || part >= whole.written || (part > 1 && whole.written > 10) {
		return figure{}, false // "8 restarts in 31 minutes"
	}
	slack := max(whole.written-whole.low, whole.written*0.12) / part
	n := number{part / whole.written, part / (whole.written + slack), part / (whole.written - slack)}
	return figure{text: strings.TrimRight(text, " .,)*"), numbers: []number{n}, units: []unit{{share, 1}}}, true
}
