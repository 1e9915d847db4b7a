package observe

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"srelens/internal/analysis/logpattern"
	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

const (
	// logTableBytes keeps a table under the size limit, which would cut it from
	// the end whatever a row is worth.
	logTableBytes = 4300
	logRowBytes   = 80 // beside the message
	// countedPatterns are counted in the backend, at up to two requests each.
	countedPatterns = tableRows
)

// fitting returns how many of items fit a table, and at most limit.
func fitting[T any](items []T, limit int, text func(T) string) int {
	size := 0
	for i, item := range items {
		if size += logRowBytes + len(text(item)); i == limit || i > 0 && size > logTableBytes {
			return i
		}
	}
	return len(items)
}

func (s logSearch) patterns(ctx context.Context) (tool.Result, error) {
	sample, err := s.sample(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	if sample.lines == 0 {
		return s.nothing(ctx, sample.meta), nil
	}
	shown := fitting(sample.patterns, s.limit, func(p logpattern.Pattern) string { return messageOf(exampleOf(p)) })
	e := s.overview(ctx, sample)
	e.Summary += fmt.Sprintf(" %d patterns were found.", len(sample.patterns))
	rows := make([]patternRow, len(sample.patterns))
	for i, p := range sample.patterns {
		rows[i] = patternRow{Pattern: p, lines: len(p.Lines), exact: sample.whole}
	}
	errs := inParallel(rows[:min(shown, countedPatterns)], func(r *patternRow) error { return s.countPattern(ctx, r, sample.patterns) })
	s.skipped("the counts of some patterns", cmp.Or(errs...))
	slices.SortStableFunc(rows[:shown], func(a, b patternRow) int {
		return cmp.Or(severity(b.Pattern)-severity(a.Pattern), cmp.Compare(b.moved(), a.moved()), b.lines-a.lines)
	})
	ids := make([][]string, shown)
	for i := range ids {
		ids[i] = tracesOf(rows[i].Pattern)
	}
	for i, cell := range s.traceCells(ctx, ids) {
		rows[i].trace = cell
	}
	e.Table = tableOf([]string{"lines", "before", "level", "service", "first", "last", "example", "trace"}, rows, shown, func(r patternRow) []string {
		lines, first, last := fmt.Sprint(r.lines), "", ""
		if !r.exact {
			lines = "≥" + lines
		}
		if sample.whole {
			first, last = s.secondOf(slices.MinFunc(r.Lines, byTime).Time), s.secondOf(exampleOf(r.Pattern).Time)
		}
		return []string{lines, r.before.format(""), string(r.Level), r.Service, first, last, messageOf(exampleOf(r.Pattern)), r.trace}
	})
	e.Summary = sentences(e.Summary, noteCuts(e.Table.Rows))
	return tableResult(e, "The severest, the commonest and the rarest are shown. Narrow with service, level or excludes for others."), nil
}

// patternRow is a pattern with its counts.
type patternRow struct {
	logpattern.Pattern
	lines  int
	exact  bool // lines counts all, not a sample
	before figure
	trace  string
}

// moved takes a pattern that could not be counted in the baseline for new.
func (r patternRow) moved() float64 { return moved(r.before.value, float64(r.lines)) }

func exampleOf(p logpattern.Pattern) telemetry.LogLine { return slices.MaxFunc(p.Lines, byTime) }

// tracesOf gives a few traces, the newest first, for trouble only: an id costs many tokens.
func tracesOf(p logpattern.Pattern) (ids []string) {
	const tries = 4
	if severities[severity(p)] != telemetry.LevelError && p.Level != telemetry.LevelWarn {
		return nil
	}
	for _, line := range slices.Backward(slices.SortedStableFunc(slices.Values(p.Lines), byTime)) {
		if line.TraceID != "" && len(ids) < tries && !slices.Contains(ids, line.TraceID) {
			ids = append(ids, line.TraceID)
		}
	}
	return ids
}

// countPattern counts a pattern in the backend, in the window and in the
// baseline, provided that a filter can tell it from the others.
func (s logSearch) countPattern(ctx context.Context, r *patternRow, all []logpattern.Pattern) error {
	literal, alike := r.Literal(), 0
	for _, other := range all {
		if other.Service == r.Service && other.Level == r.Level && strings.Contains(strings.ToLower(other.Lines[0].Message), strings.ToLower(literal)) {
			alike++
		}
	}
	if s.filter.Raw != "" || r.Service == "" || len(literal) < minLiteral || alike > 1 {
		return nil
	}
	f := s.filter
	f.Services, f.Levels, f.Contains = []string{r.Service}, []telemetry.Level{r.Level}, append(slices.Clip(f.Contains), literal)
	if !r.exact {
		now, err := s.logs.CountLogs(ctx, f, telemetry.Grouping{Window: s.window})
		n := int(total(sums(now.Data, nil)))
		if err != nil || n < r.lines {
			return err
		}
		r.lines, r.exact = n, now.Precision == telemetry.Exact
	}
	if s.baseline.IsZero() {
		return nil
	}
	then, err := s.logs.CountLogs(ctx, f, telemetry.Grouping{Window: s.baseline})
	if err == nil && then.Precision == telemetry.Exact {
		r.before = figure{math.Round(total(sums(then.Data, nil)) * s.toWindow(s.baseline)), true}
	}
	return err
}

// overview says how many lines match and when, from the backend's own count.
func (s logSearch) overview(ctx context.Context, sample logSample) evidence.Evidence {
	by := []string{telemetry.FieldLevel}
	summary := fmt.Sprintf("At least %d log lines match.", sample.lines)
	if sample.whole {
		summary = linesMatch(float64(sample.lines)) + "."
	}
	t, err := s.prober().tally(ctx, s.counter(s.filter), by)
	if s.skipped("the count of all lines", err) || len(t.counts) == 0 {
		s.baseline = telemetry.Window{}
		return s.evidence(summary, sample.meta)
	}
	var levels []string
	for _, level := range t.names() {
		levels = append(levels, count(t.counts[level])+" "+level)
	}
	chart, course := s.countChart(ctx, "Lines", s.counter(s.filter), by, t.names())
	summary = sentences(fmt.Sprintf("%s (%s)%s.", linesMatch(total(t.counts)), strings.Join(levels, ", "), s.against(t)), course)
	if !sample.whole {
		summary += fmt.Sprintf(" The rows come from a sample of %d; counts without ≥ are of all lines.", sample.lines)
	}
	if t.meta.Precision == telemetry.Exact && sample.meta.Precision == telemetry.Sampled {
		sample.meta.Precision = telemetry.Exact // the counts are, and the summary says what is not
	}
	e := s.evidence(summary, sample.meta, t.meta)
	e.Baseline, e.Chart, e.Covered = s.baseline, chart, t.meta.Covered
	return e
}

// lines lists lines in time order. If it must cut, each pattern keeps a line
// before any keeps two.
func (s logSearch) lines(ctx context.Context, text func(telemetry.LogLine) string) (tool.Result, error) {
	sample, err := s.sample(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	if sample.lines == 0 {
		return s.nothing(ctx, sample.meta), nil
	}
	var lines []telemetry.LogLine
	for turn := 0; len(lines) < sample.lines; turn++ {
		for _, p := range sample.patterns {
			if turn < len(p.Lines) {
				lines = append(lines, p.Lines[turn])
			}
		}
	}
	shown := fitting(lines, s.limit, text)
	slices.SortStableFunc(lines[:shown], byTime)
	e := s.evidence(linesMatch(float64(len(lines)))+".", sample.meta)
	if !sample.whole {
		e = s.overview(ctx, sample)
	}
	ids := make([][]string, shown)
	for i, l := range lines[:shown] {
		if l.TraceID != "" && s.filter.TraceID == "" {
			ids[i] = []string{l.TraceID}
		}
	}
	for i, cell := range s.traceCells(ctx, ids) {
		lines[i].TraceID = cell
	}
	e.Table = tableOf([]string{"time", "level", "service", "message", "trace"}, lines, shown, func(l telemetry.LogLine) []string {
		return []string{s.secondOf(l.Time), string(l.Level), l.Service, text(l), l.TraceID}
	})
	return tableResult(e, "Each pattern keeps a line before any keeps two. Use view patterns for counts, or narrow the time."), nil
}
