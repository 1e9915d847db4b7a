package observe

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"time"

	"srelens/internal/assistant/tool"
	"srelens/internal/telemetry"
)

func (s logSearch) newest(ctx context.Context, f telemetry.LogFilter, w telemetry.Window) (time.Time, error) {
	found, err := s.logs.SearchLogs(ctx, f, w, 1)
	if len(found.Data) == 0 {
		return time.Time{}, err
	}
	return found.Data[0].Time, err
}

func (s logSearch) prober() probe {
	return s.probe("log lines", func(ctx context.Context, sel telemetry.Selector, w telemetry.Window) (time.Time, error) {
		return s.newest(ctx, telemetry.LogFilter{Selector: sel}, w)
	})
}

func (s logSearch) nothing(ctx context.Context, meta telemetry.Meta) tool.Result {
	matches := func(ctx context.Context, f telemetry.LogFilter) (bool, error) {
		at, err := s.newest(ctx, f, s.window)
		return !at.IsZero(), err
	}
	return s.empty(ctx, meta, func(ctx context.Context) (_ cause, err error) {
		p := s.prober()
		if s.filter.Raw != "" {
			return p.explainRaw(ctx, s.filter.Raw, func(ctx context.Context, raw string) (bool, error) {
				return matches(ctx, telemetry.LogFilter{Selector: s.sel, Raw: raw})
			})
		}
		if s.filter.TraceID != "" {
			at, err := s.newest(ctx, s.filter, s.around())
			if err != nil || !at.IsZero() {
				return cause{"The trace's lines are outside this window, at " + s.timeOf(at) + ".", s.again(s.timesAround(at))}, err
			}
		}
		for _, o := range s.oversights() {
			found, err := matches(ctx, o.filter)
			if err != nil {
				return cause{}, err
			}
			if found {
				p.zero = &o.cause
				break
			}
		}
		return p.explain(ctx)
	})
}

// filterMistake is a way in which a filter misses what it was meant to find. If
// the mended filter matches, the empty result is no true zero.
type filterMistake struct {
	filter telemetry.LogFilter
	cause
}

func (s logSearch) oversights() []filterMistake {
	var list []filterMistake
	if f := s.filter; len(f.Levels) > 0 {
		f.Levels = []telemetry.Level{telemetry.LevelUnknown}
		unread := f
		f.Regexp = cmp.Or(f.Regexp, troubleWords.String())
		list = append(list, filterMistake{f, cause{
			"No lines of that level match, but some that have no level and may be errors do.",
			s.again(changes{"level": nil, "regexp": f.Regexp}),
		}}, filterMistake{unread, cause{
			"No lines of that level match, but the level of some lines cannot be read, so there may be errors among them.",
			s.again(changes{"level": nil, "where": conditionTexts(unread.And(telemetry.FieldLevel, telemetry.Equal, string(telemetry.LevelUnknown)).Where...)}),
		}})
	}
	if f := s.filter; len(f.Contains) > 1 {
		quoted := make([]string, len(f.Contains))
		for i, text := range f.Contains {
			quoted[i] = regexp.QuoteMeta(text)
		}
		f.Contains, f.Regexp = nil, "(?i)"+strings.Join(quoted, "|")
		list = append(list, filterMistake{f, cause{
			"No line holds all the texts of contains, but some hold one of them.",
			s.again(changes{"contains": nil, "regexp": f.Regexp}),
		}})
	}
	if f := s.filter; len(f.Contains) == 1 && len(f.Levels) == 0 && telemetry.ParseLevel(f.Contains[0]) == telemetry.LevelError {
		f.Contains, f.Levels = nil, []telemetry.Level{telemetry.LevelError}
		list = append(list, filterMistake{f, cause{
			"No message holds that word, but there are lines of level error.",
			s.again(changes{"contains": nil, "level": telemetry.LevelError}),
		}})
	}
	return list
}
