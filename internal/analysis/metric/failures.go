package metric

import (
	"regexp"
	"strings"
)

var (
	failureWords = regexp.MustCompile(`_?(errors?|errs|fail\w*?|5xx|exceptions?)(_total|_count|$)`)
	percentWords = regexp.MustCompile(`(percent\w*|pct)$`)
)

// NamedAfter returns a test for the names that may count the requests
// behind a counter of failures, as jobs_requests_total does for jobs_failed_total.
func NamedAfter(failures string) func(requests string) bool {
	stem := failureWords.ReplaceAllString(failures, "")
	return func(requests string) bool { return strings.HasPrefix(requests, stem) }
}

// WholeOf is the value that means all, where a name says that it is a share, and else 0.
func WholeOf(name string) float64 {
	switch {
	case strings.HasSuffix(name, "ratio"):
		return 1
	case percentWords.MatchString(name):
		return 100
	default:
		return 0
	}
}
