package promexpr

import (
	"github.com/prometheus/prometheus/promql/parser"

	"srelens/internal/telemetry"
)

// MaxBytes is the longest expression that Parse reads.
const MaxBytes = 16 << 10

// Parse reads an expression. It accepts experimental functions, and leaves it
// to the server to refuse them.
func Parse(expr string) (parser.Expr, error) {
	if len(expr) > MaxBytes {
		return nil, telemetry.Errorf(telemetry.Invalid, "the PromQL expression is longer than %d bytes", MaxBytes)
	}
	parsed, err := parser.NewParser(parser.Options{EnableExperimentalFunctions: true}).ParseExpr(expr)
	if err != nil {
		return nil, telemetry.Errorf(telemetry.Invalid, "invalid PromQL: %w", err)
	}
	return parsed, nil
}
