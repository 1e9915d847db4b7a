package detect

import (
	"slices"
	"testing"

	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

func TestErrorLines(t *testing.T) {
	for name, c := range map[string]struct {
		line
		want []string
	}{
		"one error never seen":   {line{"a", telemetry.LevelError, "broke", between(4, 5, 0, 1)}, []string{"a: error log"}},
		"errors as ever":         {line{"a", telemetry.LevelError, "broke", jump(3, 4)}, nil},
		"errors that surge":      {line{"a", telemetry.LevelError, "broke", jump(1, 30)}, []string{"a: error log"}},
		"a few new warnings":     {line{"a", telemetry.LevelWarn, "retrying", between(4, 8, 0, 1)}, nil},
		"a flood of warnings":    {line{"a", telemetry.LevelWarn, "retrying", jump(0, 40)}, []string{"a: odd log"}},
		"a flood of deprecation": {line{"a", telemetry.LevelWarn, "x is deprecated", jump(0, 40)}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			wantTroubles(t, observed.Observations{Logs: []*observed.Logs{logsOf(c.line, line{"a", telemetry.LevelInfo, "served", jump(100, 100)})}}, c.want...)
		})
	}
}

func TestOneErrorIsNoTroubleBesideCalmMetrics(t *testing.T) {
	logs := logsOf(line{"a", telemetry.LevelError, "broke", between(4, 5, 0, 1)}, line{"a", telemetry.LevelInfo, "served", jump(100, 100)})
	wantTroubles(t, observed.Observations{Logs: []*observed.Logs{logs}, Metrics: fleet("latency", 3, jump(10, 10))})
}

func TestTheFirstNewErrorOutweighsLouderOnesAfterIt(t *testing.T) {
	o := observed.Observations{Frame: frame, Logs: []*observed.Logs{logsOf(
		line{"a", telemetry.LevelError, "broke", between(2, 3, 0, 1)}, line{"b", telemetry.LevelError, "gave up", between(4, 15, 0, 50)},
		line{"a", telemetry.LevelInfo, "served", jump(100, 100)},
	)}}
	findings := NewJudge(&o, diagnose.Request{}).Run().Findings
	strength := func(name string) float64 {
		return findings[slices.IndexFunc(findings, func(f Finding) bool { return f.Name == name })].Strength
	}
	if strength("a") <= strength("b") {
		t.Errorf("a has %.2f, and b %.2f", strength("a"), strength("b"))
	}
}

func TestAStatementIsSilentOnlyWhileItsCodeStillRuns(t *testing.T) {
	calls := func(minute int) float64 { return float64(5 + (minute+60)*7%23) }
	untilWindow := func(minute int) float64 { return calls(minute) * jump(1, 0)(minute) }
	with := func(spans shape) observed.Observations {
		logs := logsOf(line{"a", telemetry.LevelInfo, "priced the cart", untilWindow}, line{"b", telemetry.LevelInfo, "served", jump(100, 100)})
		all := jump(100, 100).tally()
		return observed.Observations{Logs: []*observed.Logs{logs}, Traces: []*observed.Traces{{SpanCounts: observed.SpanCounts{
			Grid: logs.Grid, All: all, Calls: observed.Tallies[observed.Operation]{{Service: "a", Name: "Price"}: spans.tally()}, CallsMeta: logs.Meta,
		}}}}
	}
	wantTroubles(t, with(calls), "a: skipped")
	wantTroubles(t, with(untilWindow))
}

func TestAGistKeepsATracebacksException(t *testing.T) {
	if got := gist("Exception on /x\nTraceback:\n  File a.py\nKeyError: 'currency'\n"); got != "Exception on /x … KeyError: 'currency'" {
		t.Errorf("got %q", got)
	}
}

func TestAnExceptionIsReadFromTheFieldsOfCommonLoggers(t *testing.T) {
	for _, fields := range []telemetry.Labels{
		{"exception.type": "TypeError", "exception.message": "no price"},
		{"error_type": "TypeError", "error_message": "no price"},
		{"err.type": "TypeError", "err.message": "no price"},
		{"err_name": "TypeError", "err_message": "no price"},
	} {
		if got := gist("request failed\n" + exceptionIn(fields)); got != "request failed … TypeError: no price" {
			t.Errorf("%v gave %q", fields, got)
		}
	}
}
