package promexpr

import (
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
)

// rewrite lets edit change each node of expr, and writes the result.
func rewrite(expr string, edit func(parser.Node)) (string, error) {
	parsed, err := Parse(expr)
	if err != nil {
		return "", err
	}
	parser.Inspect(parsed, func(node parser.Node, _ []parser.Node) error {
		edit(node)
		return nil
	})
	return escapeReplacement(parsed.String()), nil
}

// Narrow adds matchers to every selector of expr.
func Narrow(expr string, matchers []*labels.Matcher) (string, error) {
	if len(matchers) == 0 {
		_, err := Parse(expr)
		return expr, err
	}
	return rewrite(expr, func(node parser.Node) {
		if vector, ok := node.(*parser.VectorSelector); ok {
			for _, m := range matchers {
				if !slices.ContainsFunc(vector.LabelMatchers, func(had *labels.Matcher) bool { return had.String() == m.String() }) {
					vector.LabelMatchers = append(vector.LabelMatchers, m)
				}
			}
		}
	})
}

// Offset rewrites expr to read the data of an earlier time, or of a later one if back is negative.
func Offset(expr string, back time.Duration) (string, error) {
	return rewrite(expr, func(node parser.Node) {
		if selector, ok := node.(*parser.VectorSelector); ok {
			selector.OriginalOffset += back.Round(time.Second)
		}
	})
}
