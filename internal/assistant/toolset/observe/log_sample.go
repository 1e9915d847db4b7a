package observe

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"srelens/internal/analysis/logpattern"
	"srelens/internal/telemetry"
)

const (
	sampleLines = 1000 // in one search
	digs        = 3    // further searches for what common lines hide
	minLiteral  = 6    // bytes of text that tell a pattern from others
)

var (
	// troubleWords finds trouble in lines that have no level.
	troubleWords = regexp.MustCompile(`(?i)panic|fatal|exception|traceback|error|out of memory|killed|segmentation fault`)
	// crash finds a dying process's output, whatever level its shipper gave it.
	crash = regexp.MustCompile(`(?i)\b(panic|fatal|traceback|out of memory)\b`)
)

// logSample holds lines that match a filter.
type logSample struct {
	meta     telemetry.Meta
	patterns []logpattern.Pattern // the most telling first
	lines    int
	whole    bool // it holds every matching line
}

// sample reads the newest lines. When there are more, it searches again
// without the common patterns, and for errors alone, so that a flood of one
// line does not hide a rare one.
func (s logSearch) sample(ctx context.Context) (logSample, error) {
	first, err := s.logs.SearchLogs(ctx, s.filter, s.window, sampleLines)
	if err != nil {
		return logSample{}, err
	}
	sample := logSample{meta: first.Meta, whole: len(first.Data) < sampleLines}
	lines := first.Data
	if !sample.whole && s.filter.Raw == "" {
		lines = s.dig(ctx, lines)
	}
	sample.lines, sample.patterns = len(lines), bySeverity(logpattern.Group(lines))
	return sample, nil
}

func (s logSearch) dig(ctx context.Context, lines []telemetry.LogLine) []telemetry.LogLine {
	search := func(f telemetry.LogFilter) (found []telemetry.LogLine) {
		more, err := s.logs.SearchLogs(ctx, f, s.window, sampleLines)
		s.skipped("the search for rarer lines", err)
		lines = union(lines, more.Data)
		return more.Data
	}
	f, last := s.filter, lines
	for range digs {
		common := commonLiterals(last)
		if len(common) == 0 {
			break
		}
		f.Excludes = slices.Concat(f.Excludes, common)
		if last = search(f); len(last) < sampleLines {
			break
		}
	}
	// An error may share its text with a common line, and so have been excluded.
	if f = s.filter; len(f.Levels) != 1 {
		f.Levels = []telemetry.Level{telemetry.LevelError}
		search(f)
	}
	return lines
}

// commonLiterals lists the fixed texts of the patterns that fill a sample.
func commonLiterals(lines []telemetry.LogLine) []string {
	var literals []string
	for _, p := range logpattern.Group(lines) {
		if text := p.Literal(); len(p.Lines) >= len(lines)/50 && len(text) >= minLiteral && !slices.Contains(literals, text) {
			literals = append(literals, text)
		}
	}
	return literals
}

// union adds the lines of more that lines lacks.
func union(lines, more []telemetry.LogLine) []telemetry.LogLine {
	type identity struct {
		time             int64
		service, message string
	}
	seen := map[identity]bool{}
	for _, l := range lines {
		seen[identity{l.Time.UnixNano(), l.Service, l.Message}] = true
	}
	lines = slices.Clip(lines)
	for _, l := range more {
		if !seen[identity{l.Time.UnixNano(), l.Service, l.Message}] {
			lines = append(lines, l)
		}
	}
	return lines
}

// severity ranks a pattern by its level, or by its words where they say more.
func severity(p logpattern.Pattern) int {
	level := p.Level
	switch known := slices.Contains(severities, level); {
	case crash.MatchString(p.Template), !known && troubleWords.MatchString(p.Template):
		level = telemetry.LevelError
	case !known:
		level = telemetry.LevelInfo
	}
	return slices.Index(severities, level)
}

// bySeverity orders patterns for a cut. The severest class takes most places, but
// not all: a line about a restart or a new setting may explain the errors.
func bySeverity(patterns []logpattern.Pattern) []logpattern.Pattern {
	classes := make([][]logpattern.Pattern, len(severities))
	for _, p := range patterns {
		classes[severity(p)] = append(classes[severity(p)], p)
	}
	for i := range classes {
		classes[i] = commonAndRare(classes[i])
	}
	var ordered []logpattern.Pattern
	for len(ordered) < len(patterns) {
		places := 4
		for i, class := range slices.Backward(classes) {
			if n := min(places, len(class)); n > 0 {
				ordered, classes[i], places = append(ordered, class[:n]...), class[n:], 1
			}
		}
	}
	return ordered
}

// commonAndRare orders patterns from the most frequent down, giving the second
// place and then every fourth to the rarest that is left.
func commonAndRare(patterns []logpattern.Pattern) (ordered []logpattern.Pattern) {
	// Among equally rare patterns, a crash goes to the rare end.
	slices.SortStableFunc(patterns, func(a, b logpattern.Pattern) int {
		return cmp.Or(len(b.Lines)-len(a.Lines), len(crash.FindString(a.Template))-len(crash.FindString(b.Template)))
	})
	for len(patterns) > 0 {
		if last := len(patterns) - 1; len(ordered)%4 == 1 {
			ordered, patterns = append(ordered, patterns[last]), patterns[:last]
		} else {
			ordered, patterns = append(ordered, patterns[0]), patterns[1:]
		}
	}
	return ordered
}

func byTime(a, b telemetry.LogLine) int { return a.Time.Compare(b.Time) }
