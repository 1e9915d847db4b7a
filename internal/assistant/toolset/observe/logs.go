package observe

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"srelens/internal/assistant/tool"
	"srelens/internal/telemetry"
)

type logArgs struct {
	View     string   `json:"view,omitempty" enum:"patterns,lines,full,count"`
	Level    string   `json:"level,omitempty" jsonschema:"warn or error; includes worse"`
	Contains []string `json:"contains,omitempty"`
	Excludes []string `json:"excludes,omitempty"`
	Regexp   string   `json:"regexp,omitempty"`
	TraceID  string   `json:"trace_id,omitempty"`
	By       []string `json:"by,omitempty" jsonschema:"fields to count by"`
	Limit    int      `json:"limit,omitempty"`
	Query    string   `json:"query,omitempty" jsonschema:"LogQL log query, replacing the filters"`
	selection
}

// severities lists the levels from the least to the most severe.
var severities = []telemetry.Level{telemetry.LevelDebug, telemetry.LevelInfo, telemetry.LevelWarn, telemetry.LevelError}

// logSearch is a call of search_logs.
type logSearch struct {
	*call
	logs   telemetry.LogSource
	filter telemetry.LogFilter
	limit  int
}

func searchLogs(ctx context.Context, c *call, in logArgs) (_ tool.Result, err error) {
	s := logSearch{call: c}
	if s.limit, err = rowLimit(in.Limit, tableRows); err != nil {
		return tool.Result{}, err
	}
	if s.logs, err = open(ctx, c, telemetry.Logs, c.Catalog.Logs(), in.selection, in.By...); err != nil {
		return tool.Result{}, err
	}
	if s.filter, err = in.filter(s.logs, c.sel); err != nil {
		return tool.Result{}, err
	}
	switch {
	case in.View == "count" || len(in.By) > 0:
		return s.count(ctx, in.By)
	case in.View == "lines" || (in.View == "" && in.TraceID != ""):
		result, err := s.lines(ctx, messageOf)
		if e := result.Evidence; len(e) > 0 && e[0].Table != nil {
			e[0].Summary = sentences(e[0].Summary, noteCuts(e[0].Table.Rows))
		}
		return result, err
	case in.View == "full":
		return s.lines(ctx, fullLine)
	default:
		return s.patterns(ctx)
	}
}

func (in logArgs) filter(source telemetry.Source, sel telemetry.Selector) (f telemetry.LogFilter, err error) {
	f = telemetry.LogFilter{Selector: sel, Contains: in.Contains, Excludes: in.Excludes, Regexp: in.Regexp, Raw: in.Query}
	if in.Level != "" {
		least := slices.Index(severities, telemetry.ParseLevel(in.Level))
		if least < 0 {
			return f, invalid("level must be one of %v, not %q", severities, in.Level)
		}
		f.Levels = severities[least:]
	}
	if _, err := regexp.Compile(in.Regexp); err != nil {
		return f, invalid("regexp: %w; contains takes plain text", err)
	}
	if in.TraceID != "" {
		if f.TraceID, err = telemetry.ParseTraceID(in.TraceID); err != nil {
			return f, err
		}
	}
	filtered := in.Service+in.Level+in.Regexp+in.TraceID != "" || len(in.Where)+len(in.Contains)+len(in.Excludes) > 0
	return f, checkRaw(source, in.Query, filtered)
}

func linesMatch(n float64) string {
	if count(n) == "1" {
		return "1 log line matches"
	}
	return count(n) + " log lines match"
}

func (s logSearch) counter(f telemetry.LogFilter) counter {
	return func(ctx context.Context, g telemetry.Grouping) (telemetry.Result[[]telemetry.Series], error) {
		return s.logs.CountLogs(ctx, f, g)
	}
}

func (s logSearch) count(ctx context.Context, by []string) (tool.Result, error) {
	if len(by) == 0 {
		by = []string{telemetry.FieldService, telemetry.FieldLevel}
	}
	t, err := s.prober().tally(ctx, s.counter(s.filter), by)
	if err != nil {
		return tool.Result{}, err
	}
	if len(t.counts) == 0 {
		return s.nothing(ctx, t.meta), nil
	}
	names, all := t.changed(s.limit), total(t.counts)
	chart, course := s.countChart(ctx, "Lines", s.counter(s.filter), by, names)
	e := s.evidence(sentences(linesMatch(all)+s.against(t)+".", course), t.meta)
	e.Baseline, e.Chart = s.baseline, chart
	e.Table = tableOf([]string{strings.Join(by, ", "), "lines", "share", "before", "change"}, names, s.limit, func(name string) []string {
		row := []string{clip(name), count(t.counts[name]), percent(t.counts[name], all), "", ""}
		if t.before != nil {
			row[3], row[4] = count(t.before[name]), change(t.before[name], t.counts[name])
		}
		return row
	})
	return tableResult(e, "Narrow with service or where to see the smaller groups."), nil
}
