package promexpr

import (
	"fmt"
	"strings"

	"github.com/prometheus/prometheus/promql/parser"
)

// InstantRates replaces rate with irate, which uses only the last two samples.
// Text that does not parse is returned as it is.
func InstantRates(expr string) string {
	rewritten, err := rewrite(expr, func(node parser.Node) {
		if call, ok := node.(*parser.Call); ok && call.Func.Name == "rate" {
			call.Func = parser.Functions["irate"]
		}
	})
	if err != nil {
		return expr
	}
	return rewritten
}

// EvenRates makes every rate in expr the increase over the whole range, divided
// by the range. Prometheus gives the same for both, but VictoriaMetrics takes a
// rate over only the time that a series exists, so one that appears late counts too much.
func EvenRates(expr string) string {
	parsed, err := Parse(expr)
	if err != nil {
		return expr
	}
	var even strings.Builder
	done := 0
	for _, part := range selections(parsed) {
		if call, ok := part.outer.(*parser.Call); ok && call.Func.Name == "rate" {
			at := call.PositionRange()
			fmt.Fprintf(&even, "%s(increase%s / %v)", expr[done:at.Start], expr[int(at.Start)+len("rate"):at.End], part.span.Seconds())
			done = int(at.End)
		}
	}
	return even.String() + expr[done:]
}
