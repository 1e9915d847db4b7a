package evidence

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file finds the figures that say what was measured, such as the 5m of a rate.

var (
	metricName     = regexp.MustCompile(`\b[A-Za-z]\w*(?:[_:]\w+)+|\b[pP]\d\d\b`)
	percentileName = regexp.MustCompile(`\b[pP](\d\d)\b|quantile\(0\.(\d\d)\b`)
	// queryFigure finds 5m in rate(x[5m]), 0.99 in a quantile, 503 in code="503" and 15 in node_load15.
	queryFigure = regexp.MustCompile(`\d+(?:\.\d+)?(?:(?:ms|[smh])(?:\b|_))?`)
)

// measured returns the query of a piece of evidence, and the names of its metrics.
func (f *facts) measured() string {
	return hexID.ReplaceAllString(f.Query, "") + " " + strings.Join(metricName.FindAllString(f.text(), -1), " ")
}

// percentiles returns the shares below and above each percentile that the sources measure.
func (s sources) percentiles() (all []value) {
	for _, f := range s {
		for _, match := range percentileName.FindAllStringSubmatch(f.measured(), -1) {
			below, _ := strconv.Atoi(match[1] + match[2]) // the pattern allows only digits
			all = append(all, derived(share, float64(below)/100), derived(share, float64(100-below)/100))
		}
	}
	return all
}

var shortVersion = regexp.MustCompile(`^\d+\.\d+`)

// name reports whether a figure is part of a query, a metric's name or a version. Such
// a figure says what was measured, so it never stands for a measured share or rate.
func (s sources) name(f figure) bool {
	if k := f.units[0].kind; k != plain && k != duration {
		return false
	}
	version := shortVersion.FindString(f.text)
	return slices.ContainsFunc(s, func(source *facts) bool {
		if f.bare && version != "" && strings.Contains(source.text(), version+".") {
			return true
		}
		return slices.ContainsFunc(queryFigure.FindAllString(source.measured(), -1), func(part string) bool {
			return slices.ContainsFunc(valuesIn(strings.TrimSuffix(part, "_")), func(v value) bool {
				return (v.kind == f.units[0].kind || f.epithet) && f.matches(v)
			})
		})
	})
}
