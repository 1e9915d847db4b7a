package promexpr

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"srelens/internal/telemetry"
)

// targetLife is how long a sample of target_info describes its process.
const targetLife = 5 * time.Minute

// MayHoldScope is false for an expression that JoinTargets leaves alone under any conventions.
func MayHoldScope(expr string) bool { return strings.Contains(expr, `|"`) }

// JoinTargets applies the scope in expr to series whose environment, cluster or
// namespace is only in target_info: each scoped selector excludes the jobs and
// instances that target_info puts elsewhere. Metric sources call it on every
// query. Text that needs no join, has it or does not parse is returned as it is.
func JoinTargets(conv telemetry.Conventions, expr string) string {
	if len(conv.TargetLabels) == 0 || !MayHoldScope(expr) {
		return expr
	}
	parsed, err := Parse(expr)
	if err != nil {
		return expr
	}
	// Editing the text, not the tree, keeps the query as it was written. The parts never nest.
	var joined strings.Builder
	done := 0
	for _, part := range selections(parsed) {
		clauses := exclusions(conv, part.selector, part.span)
		if at := part.outer.PositionRange(); clauses != "" && int(at.Start) >= done {
			fmt.Fprintf(&joined, "%s(%s%s)", expr[done:at.Start], expr[at.Start:at.End], clauses)
			done = int(at.End)
		}
	}
	return joined.String() + expr[done:]
}

// selection is the smallest instant vector around a selector.
type selection struct {
	outer    parser.Node
	selector *parser.VectorSelector
	span     time.Duration
}

// selections lists those under node that JoinTargets may still narrow.
func selections(node parser.Node) (parts []selection) {
	switch n := node.(type) {
	case *parser.VectorSelector:
		return []selection{{n, n, 0}}
	case *parser.MatrixSelector: // raw samples cannot be joined
		return nil
	case *parser.BinaryExpr:
		if n.Op == parser.LUNLESS && strings.Contains(n.RHS.String(), telemetry.TargetInfo) {
			return nil
		}
	case *parser.Call:
		for _, arg := range n.Args {
			if matrix, ok := arg.(*parser.MatrixSelector); ok {
				return []selection{{n, matrix.VectorSelector.(*parser.VectorSelector), matrix.Range}}
			}
			if vector, ok := arg.(*parser.VectorSelector); ok && n.Func.Name == "timestamp" { // which must see the sample itself
				return []selection{{n, vector, 0}}
			}
		}
	}
	for child := range parser.ChildrenIter(node) {
		parts = append(parts, selections(child)...)
	}
	return parts
}

// exclusions writes an "unless" for each scope key that the selector is confined by.
func exclusions(conv telemetry.Conventions, selector *parser.VectorSelector, span time.Duration) (clauses string) {
	if selector.Name == telemetry.TargetInfo {
		return ""
	}
	for _, key := range telemetry.ScopeKeys {
		own := conv.ScopeLabels[key]
		i := slices.IndexFunc(selector.LabelMatchers, func(m *labels.Matcher) bool {
			return slices.Contains(own, m.Name) && m.Type == labels.MatchRegexp && strings.HasSuffix(m.Value, "|")
		})
		if i < 0 {
			continue
		}
		others := otherTargets(conv, key, strings.TrimSuffix(selector.LabelMatchers[i].Value, "|"), selector, span)
		if others == "" {
			continue
		}
		// Matching on the key's labels too keeps a series that has its own
		// value: kube-state-metrics reports on other namespaces than it runs in.
		names := []string{"job", "instance"}
		for _, label := range own {
			names = append(names, labelName(label))
		}
		clauses += " unless on (" + strings.Join(names, ", ") + ") " + others
	}
	return clauses
}

// OtherTargets writes the job and instance of the processes that target_info put
// outside scope's key during the last span. It is empty where it holds no such key.
func OtherTargets(conv telemetry.Conventions, scope telemetry.Scope, key string, span time.Duration) string {
	return otherTargets(conv, key, regexp.QuoteMeta(scope[key]), &parser.VectorSelector{}, span)
}

// otherTargets copies the offset and @ modifier of like. It leaves out a job and
// instance that is both inside and outside the scope, whose data must be kept.
func otherTargets(conv telemetry.Conventions, key, pattern string, like *parser.VectorSelector, span time.Duration) string {
	targets := func(op labels.MatchType, pattern string) string {
		var each []string
		for _, label := range conv.ScopeLabels[key] {
			if slices.Contains(conv.TargetLabels, label) {
				info := *like
				info.Name = telemetry.TargetInfo
				info.LabelMatchers = []*labels.Matcher{{Type: labels.MatchNotEqual, Name: "job"}, {Type: op, Name: label, Value: pattern}}
				each = append(each, "count_over_time("+(&parser.MatrixSelector{VectorSelector: &info, Range: span + targetLife}).String()+")")
			}
		}
		return strings.Join(each, " or ")
	}
	outside := targets(labels.MatchNotRegexp, pattern+"|")
	if outside == "" {
		return ""
	}
	const by = "count by (job, instance) "
	return escapeReplacement("(" + by + "(" + outside + ") unless " + by + "(" + targets(labels.MatchRegexp, pattern) + "))")
}
