package evidence

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// clock is a time of day.
type clock struct {
	text   string
	minute int // since midnight
	second int
}

var (
	clockPattern = regexp.MustCompile(`(?:\b|T)(\d{1,2})(?::(\d\d)(?::(\d\d)(?:\.\d+)?(?:[+-]\d\d:\d\d\b)?)?(?:Z|\b)|[시時点] ?(\d{1,2})[분分]| ?h ?(\d\d)(?:$|[^\w ]| [^m])|\.(\d\d) Uhr)`)
	zoneOffset   = regexp.MustCompile(`(?:UTC|GMT) ?[+−-]\d\d?(?::\d\d)?`)
	zoneName     = regexp.MustCompile(zoneOffset.String() + `|\b(?:UTC|MES?Z|[A-Z]{1,3}[SDEM]T|[PE]T)\b|\b(?:[A-Z]\w+|local|your) time\b|한국 ?시간|日本時間|北京时间`)
)

func clocksIn(text string) []clock {
	if !strings.ContainsAny(text, ":h시時点") {
		return nil
	}
	var clocks []clock
	for _, match := range clockPattern.FindAllStringSubmatch(zoneOffset.ReplaceAllString(text, ""), -1) {
		hour, _ := strconv.Atoi(match[1]) // the pattern allows only digits
		minute, _ := strconv.Atoi(match[2] + match[4] + match[5] + match[6])
		second, _ := strconv.Atoi(match[3])
		written := match[0]
		if match[5] != "" { // the pattern has looked past the end of 9h50
			written = written[:strings.LastIndex(written, match[5])+2]
		}
		clocks = append(clocks, clock{text: written, minute: 60*hour + minute, second: second})
	}
	return clocks
}

// within reports whether two clocks are at most so many minutes apart, on a dial of the given length.
func (c clock) within(minutes, dial int, o clock) bool {
	apart := max(c.minute-o.minute, o.minute-c.minute) % dial
	return min(apart, dial-apart) <= minutes
}

func (c *checker) checkClocks(cl *claim) {
	if len(cl.cites) == 0 && doubt.MatchString(cl.text) { // "I did not look before 08:00."
		return
	}
	var passed []clock
	for _, claimed := range clocksIn(cl.prose) {
		minutes, dial := 1, 12*60 // seconds may be rounded, and the clock may have 12 hours
		lead, _, _ := strings.Cut(cl.prose, claimed.text)
		if claimed.minute%5 == 0 && hedgeBefore.MatchString(lead) {
			minutes = 2
		}
		if slices.ContainsFunc(zoneName.FindAllString(cl.prose, -1), func(zone string) bool { return !c.all.has(zone) }) {
			dial = 30 // converted to another zone
		}
		near := func(known clock) bool { return claimed.within(minutes, dial, known) }
		converted := func(earlier clock) bool { return claimed.within(0, 60, earlier) } // "09:48 (10:48 in Paris)"
		if slices.ContainsFunc(c.now, near) || c.all.hasClock(near) || slices.ContainsFunc(passed, converted) {
			passed = append(passed, claimed)
		} else {
			c.flag(claimed.text, "this time is not in the evidence")
		}
	}
}

// maxClocks bounds the pairs: among those of a long table, any span could be found.
const maxClocks = 8

// spans returns the time between each two of the first clocks, by the minute and
// by the second. Either may have come first, with midnight between.
func spans(clocks []clock) []value {
	const day = 24 * 60 * 60
	var all []value
	var earlier []clock
	for _, a := range clocks {
		if len(earlier) == maxClocks || slices.ContainsFunc(earlier, func(b clock) bool { return a.minute == b.minute && a.second == b.second }) {
			continue
		}
		for _, b := range earlier {
			minutes := 60 * (a.minute - b.minute)
			for _, apart := range []int{minutes, minutes + a.second - b.second} {
				apart = max(apart, -apart)
				all = append(all, derived(duration, float64(apart)), derived(duration, float64(day-apart)))
			}
		}
		earlier = append(earlier, a)
	}
	return all
}
