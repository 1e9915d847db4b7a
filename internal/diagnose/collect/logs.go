package collect

import (
	"context"
	"time"

	"srelens/internal/analysis/logpattern"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

// countPoints is about how many steps log and span counts get across both windows.
const countPoints = 160

func countStep(f observed.Frame) time.Duration { return max(f.Step(countPoints), 10*time.Second) }

// logReader asks one datasource for counts and lines.
type logReader struct {
	session
	source telemetry.LogSource
}

func (r logReader) read(ctx context.Context, frames []observed.Frame, requests int) *observed.Logs {
	count := func(f observed.Frame) *observed.Logs {
		logs := r.count(ctx, f.Ranges(), countStep(f), telemetry.LevelError, telemetry.LevelWarn, telemetry.LevelUnknown)
		logs.Grid = observed.GridOf(f, countStep(f), logs.All)
		return logs
	}
	f, logs := frames[0], count(frames[0])
	if len(frames) > 1 && lacksBaseline(logs.Grid) {
		// A log that began with the trouble, and is mostly errors, is no baseline for it.
		nearer, errors := count(frames[1]), observed.Tally{}
		for _, counts := range nearer.Errors {
			errors.Add(counts.Points())
		}
		if nearer.Rate(errors, nearer.All).Total[observed.Before].Rate() < 0.2 {
			f, logs = frames[1], nearer
		}
	}
	if len(logs.Steps[observed.During]) > 0 {
		logs.Statements = r.statements(ctx, f, logs, requests-4*len(f.Ranges()))
	}
	return logs
}

// count counts all lines by service, and those of the given levels. Each costs the backend a scan.
func (r logReader) count(ctx context.Context, ranges []telemetry.Window, step time.Duration, levels ...telemetry.Level) *observed.Logs {
	results := map[telemetry.Level]seriesResult{}
	levels = append(levels, "")
	for i, result := range mapEach(levels, func(level telemetry.Level) seriesResult {
		return r.countBy(ctx, filterOf(level), ranges, step, telemetry.FieldService)
	}) {
		results[levels[i]] = result
	}
	logs := &observed.Logs{
		All: observed.Tally{}, Meta: results[""].Meta, ErrorsMeta: results[telemetry.LevelError].Meta, Errors: byService(results[telemetry.LevelError], nil),
		Warnings: byService(results[telemetry.LevelWarn], nil), Unlevelled: byService(results[telemetry.LevelUnknown], nil),
	}
	logs.Lines = byService(results[""], logs.All)
	if logs.Lines[""] != nil {
		r.note(telemetry.Logs, "lines that name no service were counted, but not read")
		delete(logs.Lines, "")
	}
	return logs
}

// filterOf picks the lines of a level, or with none all lines.
func filterOf(level telemetry.Level) (filter telemetry.LogFilter) {
	if level != "" {
		filter.Levels = []telemetry.Level{level}
	}
	return filter
}

func (r logReader) countBy(ctx context.Context, filter telemetry.LogFilter, ranges []telemetry.Window, step time.Duration, by ...string) seriesResult {
	filter.Scope = r.selector.Scope
	result, err := across(ctx, r.session, telemetry.Logs, ranges, func(w telemetry.Window) (seriesResult, error) {
		return r.source.CountLogs(ctx, filter, telemetry.Grouping{Window: w, By: by, Step: step})
	})
	if err != nil {
		r.failed(telemetry.Logs, err)
	}
	return result
}

// search reads lines. Where errors, or lines without a level, are too many to read,
// it searches the window again without the commonest, which hide the new ones.
func (r logReader) search(ctx context.Context, s search, w telemetry.Window) telemetry.Result[[]telemetry.LogLine] {
	const commonest, shortestLiteral = 8, 6
	filter := filterOf(s.level)
	filter.Selector = r.selector.Only(s.services...)
	read := func() (telemetry.Result[[]telemetry.LogLine], error) {
		return r.source.SearchLogs(ctx, filter, w, s.limit)
	}
	result, _ := ask(ctx, r.session, telemetry.Logs, read)
	if result.Precision != telemetry.Sampled || s.side != observed.During || s.level != telemetry.LevelUnknown && s.level != telemetry.LevelError {
		return result
	}
	for _, p := range logpattern.Group(result.Data) {
		if len(filter.Excludes) < commonest && len(p.Literal()) >= shortestLiteral {
			filter.Excludes = append(filter.Excludes, p.Literal())
		}
	}
	w.To = result.Covered.From
	if len(filter.Excludes) > 0 && !w.Empty() {
		rare, _ := ask(ctx, r.forExtras(), telemetry.Logs, read)
		result.Data = append(result.Data, rare.Data...)
	}
	return result
}

// statements reads lines and groups them. Where it has read all the lines of a
// statement it counts them itself; where it has only a sample, the sample
// nominates and the backend counts.
func (r logReader) statements(ctx context.Context, f observed.Frame, logs *observed.Logs, requests int) []observed.Statement {
	searches, left := planSearches(logs, requests*2/3)
	if left > 0 {
		r.note(telemetry.Logs, "the lines of %d services whose log volume changed least did not fit the request budget; their errors were counted", left)
	}
	results := mapEach(searches, func(s search) telemetry.Result[[]telemetry.LogLine] {
		return r.search(ctx, s, f[s.side].Align(logs.Step))
	})
	sample := newLogSample(searches, results)
	var statements, nominees []observed.Statement
	for _, pattern := range logpattern.Group(sample.lines) {
		s := observed.Statement{Pattern: pattern, Counts: observed.Tally{}}
		s.Meta, s.Whole = sample.completeness(pattern)
		if !s.Whole {
			nominees = append(nominees, s)
			continue
		}
		for _, line := range pattern.Lines {
			s.Counts[line.Time.Truncate(logs.Step).Add(logs.Step).Unix()]++
		}
		statements = append(statements, s)
	}
	nominees = sample.nominate(f, nominees, (requests-len(searches))/len(f.Ranges()))
	return append(statements, mapEach(nominees, func(s observed.Statement) observed.Statement {
		result := r.countBy(ctx, s.Filter(), f.Ranges(), logs.Step)
		for _, series := range result.Data {
			s.Counts.Add(series.Points)
		}
		s.Meta = result.Meta
		return s
	})...)
}
