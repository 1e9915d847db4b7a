// Package observe holds the observability tools. Each does one whole step of
// analysis on the datasources of a run, and answers with evidence.
package observe

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tidwall/sjson"

	"srelens/internal/analysis/metric"
	"srelens/internal/assistant/tool"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/pipeline"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
	"srelens/internal/telemetry/when"
)

// Options are the run that the tools work for.
type Options struct {
	Catalog telemetry.Catalog
	Now     func() time.Time
	Zone    *time.Location  // nil means UTC
	Scope   telemetry.Scope // the default, as typed; a call overrides it key by key
	// Coverage is the time that recorded data covers. It is zero on a live stack.
	Coverage telemetry.Window
	// Baseline, if set, is a time when all was well, for the tools to compare with.
	Baseline telemetry.Window
	// Figures, if set, are those of an earlier cause, for a diagnosis to read again.
	Figures []diagnose.Figure
	// Changes, if set, lists the deploys and alerts of a scope, for a diagnosis.
	Changes func(context.Context, telemetry.Scope, telemetry.Window) ([]telemetry.Change, error)
	// Runbooks, if set, adds those that fit to a finished diagnosis.
	Runbooks func(context.Context, *diagnose.Report)
	// Link, if set, returns the address that opens a piece of evidence in Grafana.
	Link func(evidence.Evidence) string
	// Diagnoses, if set, is shared with the diagnoses of other runs.
	Diagnoses *pipeline.Queue
	// Metrics says what each metric means.
	Metrics metric.Table
	// Topology lists whom each service calls, beside what the telemetry shows.
	Topology map[string][]string
	// RunBaseline, if set, is shared with tools that were made for earlier calls.
	RunBaseline *RunBaseline
}

// Tools returns the tools, always in the same order. They are safe for concurrent use.
func Tools(o Options) []tool.Tool {
	o.RunBaseline = cmp.Or(o.RunBaseline, &RunBaseline{})
	diagnosis := define(o, "diagnose", "Rank the causes of an incident, from all signals. Without times it finds the onset.", runDiagnose)
	diagnosis.Adopt = o.RunBaseline.adopt
	return []tool.Tool{
		diagnosis,
		define(o, "list_events", "What changed (releases, restarts, scaling) and which alerts fire.", listEvents),
		define(o, "discover", "List real names: services, scopes, metrics, operations, fields. With metric, its labels; with field, its values.", discover),
		define(o, "query_metrics", "Mean, peak, latest, total and change of a metric, by series. Give metric, or query.", queryMetrics),
		define(o, "break_down", "Who is worst: which label values explain a change in a metric or a count.", breakDown),
		rawOnlyWhereSpoken(o.Catalog.Logs(), define(o, "search_logs", "Group log lines into patterns, or list or count them.", searchLogs)),
		rawOnlyWhereSpoken(o.Catalog.Traces(), define(o, "search_traces", "Span counts, errors and p95 by operation, with example ids. With caller or callee: time on each side and between.", searchTraces)),
		define(o, "read_trace", "One trace: first error, critical path, spans.", readTrace),
		define(o, "compare_profiles", "CPU or memory by function, and its change.", compareProfiles),
	}
}

// define makes a read-only tool, and completes its results with what every call has.
func define[In any](o Options, name, description string, run func(context.Context, *call, In) (tool.Result, error)) tool.Tool {
	return tool.New(tool.Tool{Name: name, Description: description, ReadOnly: true}, func(ctx context.Context, in In) (tool.Result, error) {
		c := &call{Options: o, clock: when.Clock{Now: o.Now(), Zone: o.zone()}, tool: name, args: in}
		if o.Coverage.IsZero() { // the backends' ranges and steps are whole seconds
			c.clock.Now = c.clock.Now.Truncate(time.Second)
		}
		result, err := run(ctx, c, in)
		if err != nil {
			return tool.Result{}, err
		}
		result.Status = cmp.Or(result.Status, tool.OK)
		result.Summary = sentences(append(c.notes, result.Summary)...)
		result.NotChecked = append(result.NotChecked, c.notChecked...)
		o.addLinks(result.Evidence)
		return result, nil
	})
}

func (o Options) zone() *time.Location { return cmp.Or(o.Zone, time.UTC) }

func (o Options) addLinks(items []evidence.Evidence) {
	for i, e := range items {
		if o.Link != nil && e.Link == "" {
			items[i].Link = o.Link(e)
		}
	}
}

// rawOnlyWhereSpoken hides the query argument unless a source can run one.
func rawOnlyWhereSpoken[S telemetry.Source](sources []S, t tool.Tool) tool.Tool {
	if slices.ContainsFunc(sources, func(s S) bool { return s.Info().Language != "" }) {
		return t
	}
	schema, err := sjson.DeleteBytes(t.Schema, "properties.query")
	if err != nil {
		panic(err) // tool.New wrote the schema
	}
	t.Schema = schema
	return t
}
