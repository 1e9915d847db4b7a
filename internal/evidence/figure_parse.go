package evidence

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

// units holds, by name, what each unit may mean.
var units = func() map[string][]unit {
	all := map[string][]unit{}
	add := func(k kind, scale float64, names string) {
		for name := range strings.SplitSeq(names, ",") {
			all[name] = append(all[name], unit{k, scale})
		}
	}
	add(share, 0.01, "%,percent,per cent,percentage point,percentage points,points,pts,pp,prozent,prozentpunkte,puntos,pontos,퍼센트,パーセント,ポイント,个百分点")
	add(share, 0.1, "割")
	add(factor, 1, "x,×,times,fold,fach,fache,fachen,mal,fois,veces,vezes,раз,배,倍")
	add(plain, 1, "x,×,times,mal,fois,veces,vezes,раз")
	add(duration, 1e-9, "ns")
	add(duration, 1e-6, "µs,μs,us,microseconds")
	add(duration, 1e-3, "ms,millisecond,milliseconds,millisekunden,millisecondes,milisegundos,мс,밀리초,ミリ秒,毫秒")
	add(duration, 1, "s,sec,secs,second,seconds,sekunde,sekunden,seconde,secondes,segundo,segundos,секунд,초,秒")
	add(duration, 60, "m,min,mins,minute,minutes,minuten,minuto,minutos,мин,분,分")
	add(duration, 3600, "h,hr,hrs,hour,hours,stunde,stunden,heure,heures,hora,horas,час,시간,時間,小时")
	add(duration, 86400, "d,day,days")
	add(plain, 1e-3, "m,millicores")
	add(size, 1, "b,bytes")
	for i, prefix := range []string{"k", "m", "g", "t"} {
		add(size, math.Pow(1000, float64(i+1)), prefix+"b")
		add(size, math.Pow(1024, float64(i+1)), prefix+"b,"+prefix+"ib,"+prefix+"i,"+prefix+"io")
	}
	add(rate, 1, "/s,/sec,/second,per second,per sec,a second,each second,every second,rps,qps,pro sekunde,par seconde,por segundo,в секунду,/초,/秒")
	add(rate, 1.0/60, "/min,/minute,per minute,per min,a minute,each minute,every minute,rpm,pro minute,par minute,por minuto,в минуту,/분,/分")
	add(rate, 1.0/3600, "/h,/hour,per hour,an hour")
	return all
}()

var multipliers = map[string]float64{
	"k": 1e3, "K": 1e3, " thousand": 1e3, " mil": 1e3, "천": 1e3, "千": 1e3, "만": 1e4, "万": 1e4, "M": 1e6, " million": 1e6, "억": 1e8, "億": 1e8,
}

// oneOf is a pattern for any of the keys, as whole words, the longest first.
func oneOf[V any](m map[string]V) string {
	names := slices.SortedFunc(maps.Keys(m), func(a, b string) int { return len(b) - len(a) })
	for i, name := range names {
		if last := name[len(name)-1] | ' '; last >= 'a' && last <= 'z' {
			names[i] += `\b`
		}
	}
	return strings.Join(names, "|")
}

const (
	gap   = `[ \x{a0}\x{202f}]`
	month = `(?i:jan(?:uar\w?|vier)?|feb(?:ruar\w?|rero)?|février|m[aä]r(?:ch|z|s|zo|ço)?|a[pvb]r(?:il)?|ma[yi]o?|jun[ei]?o?|jul[yi]?o?|aug(?:ust)?|sep(?:t\w*)?|o[ck]t(?:ob\w+)?|nov(?:emb\w+)?|de[cz](?:emb\w+)?)\b`
)

var (
	// The groups are the digits and the multiplier.
	numberPattern = regexp.MustCompile(`([1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?\b|[1-9]\d{0,2}(?:` + gap + `\d{3})+\b|\d+(?:[.,]\d+)?(?:e[+-]\d+)?)(` + oneOf(multipliers) + `)?`)
	unitPattern   = regexp.MustCompile(`^\**(?:` + gap + `|-)?(?i:(` + oneOf(units) + `))`)
	// perTime finds a rate's unit after what is counted, as in "9 more calls a second".
	perTime   = regexp.MustCompile(`^\**` + gap + `?(?:[\pL\x60]+ ?){1,3}?(?i:(` + oneOf(unitsOf(rate)) + `))`)
	monthName = regexp.MustCompile(`^` + month)
	// codes are dates, versions, and the names and ids that hold digits.
	codes = regexp.MustCompile(`\b(?:\d{4}[-/]\d\d?[-/]\d\d?|\d+(?:\.\d+){2,}|[0-9a-f]{16,}|\d+[a-f][0-9a-f]{2,}\b|\d[a-c]\b|[A-Za-z_]+(?:-[A-Za-z]+)*-?\d[\w.-]*)`)
	// labels are the dates, ordinals and other numbers of prose that measure nothing.
	labels = regexp.MustCompile(`(?i)\d\d?/\d\d?/\d{4}|\d+ ?[년월일年月日]|\d+(?:st|nd|rd|th|xx|e|º)\b|\d+\.\d+\.x|\b24/7\b|\b\d{1,2} ?[ap]m\b` +
		`|\b` + month + ` \d{1,2}\b(?:, \d{4})?|\b\d{1,2}\.? (?:de )?` + month + `(?: (?:de )?\d{4})?` +
		`|\b(?:top|suspect|step|rank|option|fault|problem|issue|incident|no\.) #?\d\b|#\d\b|(?:^|\s)\(\d\) |\d+\.? ?(?:퍼센타일|パーセンタイル|perzentil)|percentile? \d+`)
	suspectRank = regexp.MustCompile(`Suspect \d`)
	// myriads finds 4만 8천 and 4万8213.
	myriads     = regexp.MustCompile(`(\d{1,4})[만万] ?(\d{1,4})([천千])?`)
	countedNoun = regexp.MustCompile(`^ [a-zA-Z]+`)
	statusCodes = regexp.MustCompile(`^[1-5]\d\ds$`)
	// odds finds "1 in 5" and "three out of 4", which is a share.
	odds      = regexp.MustCompile(`(?i)\b(\d|one|two|three|four|nine) (?:\w+ )?(?:in|out of)(?: every)? (\d{1,4})\b(?: |$|[.,)*])`)
	partOf    = regexp.MustCompile(`^ (?:out )?of (?:\w+ )?$`) // "3 of its 3.4 s"
	rangeDash = regexp.MustCompile(`^ ?[–~〜-] ?$`)
)

func unitsOf(k kind) map[string][]unit {
	some := maps.Clone(units)
	maps.DeleteFunc(some, func(_ string, meanings []unit) bool { return meanings[0].kind != k })
	return some
}

// placed is a figure with its position in a text.
type placed struct {
	figure
	from, to int
}

// scan finds the figures of a text, but for its times and what the patterns match.
// It returns the text that their positions refer to.
func scan(text string, skipped ...*regexp.Regexp) (string, []placed) {
	if !strings.ContainsAny(text, "0123456789０１２３４５６７８９") {
		return text, nil
	}
	text = myriads.ReplaceAllStringFunc(width.Fold.String(text), inDigits)
	text = zoneOffset.ReplaceAllString(text, " ; ")
	for _, c := range clocksIn(text) {
		text = strings.Replace(text, c.text, " ; ", 1)
	}
	for _, pattern := range skipped {
		text = pattern.ReplaceAllString(text, " ; ")
	}
	var all []placed
	for _, at := range numberPattern.FindAllStringSubmatchIndex(text, -1) {
		p := placed{from: at[0], to: at[1]}
		p.numbers = readNumber(text[at[2]:at[3]], max(1, multipliers[text[at[3]:at[1]]]))
		if len(p.numbers) == 0 {
			continue
		}
		p.readUnit(text)
		if last := len(all) - 1; last >= 0 && all[last].continuedBy(p, text) {
			all[last].join(p, text)
		} else {
			all = append(all, p)
		}
	}
	return text, all
}

func (p *placed) readUnit(text string) {
	rest := text[p.to:min(len(text), p.to+60)]
	match := unitPattern.FindStringSubmatch(rest)
	if match == nil || match[1] == "times" {
		if per := perTime.FindStringSubmatch(rest); per != nil {
			match = per
		}
	}
	if match != nil {
		p.units = units[strings.ToLower(match[1])]
	}
	if p.units != nil {
		p.to += len(match[0])
		if p.text = text[p.from:p.to]; statusCodes.MatchString(p.text) {
			p.units = append(slices.Clip(p.units), unit{plain, 1})
		}
		return
	}
	noun := countedNoun.FindString(rest) // kept, so that the claim can be found again
	p.text, p.units, p.bare = text[p.from:p.to]+noun, []unit{{plain, 1}}, noun == "" || linking.MatchString(noun)
}

// continuedBy reports whether next is the lesser part of one duration, as in "1h 15m".
func (p placed) continuedBy(next placed, text string) bool {
	a, b := p.units[0], next.units[0]
	return a.kind == duration && b.kind == duration && b.scale >= 1 && a.scale > b.scale && next.from >= p.to && next.from-p.to <= 1 && strings.TrimSpace(text[p.to:next.from]) == ""
}

func (p *placed) join(lesser placed, text string) {
	whole, n := p.value().amount/lesser.units[0].scale, lesser.numbers[0]
	p.numbers, p.units = []number{{whole + n.written, whole + n.low, whole + n.high}}, lesser.units[:1]
	p.to, p.text = lesser.to, text[p.from:lesser.to]
}

// valuesIn reads the figures that a tool wrote.
func valuesIn(text string) []value {
	var values []value
	_, all := scan(text, codes, suspectRank)
	for _, p := range all {
		if strings.HasSuffix(p.text, "times") { // tools write a factor with × or x
			p.units = p.units[1:]
		}
		v := p.value()
		v.bare = p.bare
		values = append(values, v)
	}
	return values
}

func inDigits(myriad string) string {
	match := myriads.FindStringSubmatch(myriad)
	high, _ := strconv.Atoi(match[1]) // the pattern allows only digits
	low, _ := strconv.Atoi(match[2])
	return strconv.Itoa(high*10_000 + low*int(max(multipliers[match[3]], 1)))
}
