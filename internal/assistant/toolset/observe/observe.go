// Package observe holds the observability tools. Each does one whole step of
// analysis on the datasources of a run, and answers with evidence.
package observe

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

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
	return describeOnce([]tool.Tool{
		define(o, "diagnose", "Start here for any incident. Checks all signals against a baseline and returns the ranked cause, spread, timeline and what was ruled out. Without times it finds the onset.", runDiagnose),
		define(o, "list_events", "What changed (releases, restarts, scaling) and which alerts fire.", listEvents),
		define(o, "discover", "List real names: services, scopes, metrics, operations, fields. With metric, its labels; with field, its values.", discover),
		define(o, "query_metrics", "Mean, peak, latest, total and change of a metric, by series. Give metric, or query.", queryMetrics),
		define(o, "break_down", "Find which label values explain a change in a metric, or in the count of logs or spans, with shares.", breakDown),
		rawOnlyWhereSpoken(o.Catalog.Logs(), define(o, "search_logs", "Group log lines into counted patterns, keeping rare ones; or list or count them.", searchLogs)),
		rawOnlyWhereSpoken(o.Catalog.Traces(), define(o, "search_traces", "Span counts, errors and p95 by operation, with example ids. With caller or callee: time on each side of calls, and between.", searchTraces)),
		define(o, "read_trace", "Show one trace: first error, critical path, spans.", readTrace),
		define(o, "compare_profiles", "Show which functions use the most CPU or memory, and how that changed.", compareProfiles),
	})
}

var argumentDescription = regexp.MustCompile(`,"description":"[^"]*"`)

// describeOnce leaves a common argument's description with the first tool that
// has it. A model reads all the schemas, in every round.
func describeOnce(tools []tool.Tool) []tool.Tool {
	seen := map[string]bool{}
	for i, t := range tools {
		tools[i].Schema = argumentDescription.ReplaceAllFunc(t.Schema, func(description []byte) []byte {
			if seen[string(description)] {
				return nil
			}
			seen[string(description)] = true
			return description
		})
	}
	return tools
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
	var schema jsonschema.Schema
	err := json.Unmarshal(t.Schema, &schema)
	if err == nil {
		delete(schema.Properties, "query")
		t.Schema, err = json.Marshal(schema)
	}
	if err != nil {
		panic(err) // tool.New wrote the schema
	}
	return t
}
