package observe

import (
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/prometheus/common/model"

	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

const (
	tableRows  = 12 // unless a call asks for more
	chartLines = 6
	chartSteps = 120
	cellRunes  = 220
	noValue    = "-"
	noLabel    = "(none)"
)

func sentences(parts ...string) string { return joinFilled(" ", parts...) }

func joinFilled(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), separator)
}

// capital starts a text of ours, which is ASCII, with a capital.
func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// clip shortens text for a table. It cuts between words where it can, since half
// a secret is no longer recognised and masked.
func clip(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if utf8.RuneCountInString(text) <= cellRunes {
		return text
	}
	text = string([]rune(text)[:cellRunes])
	if i := strings.LastIndexByte(text, ' '); i > len(text)/4 {
		text = text[:i]
	}
	return text + " …"
}

// change writes how after differs from before: +12%, -40% or 8.1x.
func change(before, after float64) string {
	switch ratio := after / before; {
	case before == after:
		return "0%"
	case before == 0:
		return "from 0"
	case before > 0 && ratio >= 2:
		return evidence.Number(ratio) + "x"
	case after > before:
		return "+" + percent(after-before, math.Abs(before))
	default:
		return percent(after-before, math.Abs(before))
	}
}

func percent(part, whole float64) string {
	if whole == 0 {
		return noValue
	}
	return evidence.Ratio.Format(math.Round(part/whole*1e5)/1e5 + 0)
}

func count(n float64) string { return evidence.Number(math.Round(n)) }

func duration(d time.Duration) string { return evidence.Seconds.Format(d.Seconds()) }

func period(d time.Duration) string { return model.Duration(d).String() }

// groupName names a series by its values of the fields that it was grouped by.
func groupName(labels telemetry.Labels, by []string) string {
	if len(by) == 0 {
		return "all"
	}
	values := make([]string, len(by))
	for i, field := range by {
		if values[i] = labels[field]; values[i] == "" {
			values[i] = noLabel
		}
	}
	return strings.Join(values, " ")
}

// sums adds up each group of a backend's answer.
func sums(series []telemetry.Series, by []string) map[string]float64 {
	totals := map[string]float64{}
	for _, s := range series {
		totals[groupName(s.Labels, by)] += s.Sum()
	}
	return totals
}

func total(groups map[string]float64) (sum float64) {
	for _, value := range groups {
		sum += value
	}
	return sum
}

// tableOf holds the first limit items as rows. Columns without any value are left out.
func tableOf[T any](columns []string, items []T, limit int, row func(T) []string) *evidence.Table {
	shown := items[:min(limit, len(items))]
	table := &evidence.Table{Columns: slices.Clone(columns), Omitted: len(items) - len(shown)}
	for _, item := range shown {
		table.Rows = append(table.Rows, row(item))
	}
	for i := len(columns) - 1; i > 0; i-- {
		if !slices.ContainsFunc(table.Rows, func(cells []string) bool { return cells[i] != "" && cells[i] != noValue }) {
			table.Columns = slices.Delete(table.Columns, i, i+1)
			for r := range table.Rows {
				table.Rows[r] = slices.Delete(table.Rows[r], i, i+1)
			}
		}
	}
	return table
}

// tableResult is the result of one piece of evidence, with what to do if its table was cut.
func tableResult(e evidence.Evidence, ifCut string) tool.Result {
	result := tool.Result{Evidence: []evidence.Evidence{e}}
	if e.Table.Omitted > 0 {
		result.Status, result.Hint = tool.Truncated, ifCut
	}
	return result
}
