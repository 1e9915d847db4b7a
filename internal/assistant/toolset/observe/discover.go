package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
	"srelens/internal/telemetry/lookup"
)

type discoverArgs struct {
	Signal string `json:"signal,omitempty" enum:"metrics,logs,traces,profiles"`
	Metric string `json:"metric,omitempty"`
	Field  string `json:"field,omitempty"`
	Match  string `json:"match,omitempty" jsonschema:"part of a name, or a topic"`
	subject
	sourced
}

// The bytes of names in one row: beside other signals, and alone.
const (
	briefList   = 420
	fullList    = 950
	labelList   = 160
	labelsShown = 20
)

// inventory is the names that one datasource holds.
type inventory struct {
	*call
	match string
	room  int
	rows  [][]string
	metas []telemetry.Meta
	cut   bool
}

func discover(ctx context.Context, c *call, in discoverArgs) (tool.Result, error) {
	if in.Metric != "" {
		in.Signal = string(telemetry.Metrics)
	}
	if in.Signal != "" {
		return discoverSignal(ctx, c, telemetry.Signal(in.Signal), in, fullList)
	}
	result := tool.Result{Status: tool.Empty}
	var failure error
	for _, signal := range telemetry.Signals {
		own := *c
		own.notes, own.notChecked = nil, nil
		part, err := discoverSignal(ctx, &own, signal, in, briefList)
		if failure = cmp.Or(failure, err); c.skipped("the names in "+string(signal), err) {
			continue
		}
		c.note(slices.DeleteFunc(own.notes, func(note string) bool { return slices.Contains(c.notes, note) })...)
		c.notChecked, result.Evidence = append(c.notChecked, own.notChecked...), append(result.Evidence, part.Evidence...)
		if result.Status == tool.Empty || part.Status == tool.Truncated {
			result.Status, result.Hint = part.Status, part.Hint
		}
	}
	if len(result.Evidence) == 0 {
		return tool.Result{}, failure
	}
	return result, nil
}

func discoverSignal(ctx context.Context, c *call, signal telemetry.Signal, in discoverArgs, room int) (tool.Result, error) {
	sources := c.Catalog.Sources(signal)
	field := []string{in.Field}
	source, err := open(ctx, c, signal, sources, selection{subject: in.subject, sourced: in.sourced}, field...)
	if err != nil {
		return tool.Result{}, err
	}
	v := &inventory{call: c, match: strings.ToLower(strings.TrimSpace(in.Match)), room: room}
	probe := c.proberOf(source)
	if in.Metric != "" {
		q := metricQuery{c, source.(telemetry.MetricSource)}
		m, empty, err := q.measurable(ctx, in.Metric, "", nil, field)
		if err != nil || empty.Status != "" {
			return empty, err
		}
		c.note(fmt.Sprintf("%s has the stats %s.", m.Name, strings.Join(statsOf[m.Form], ", ")))
		probe = q.prober(m.SeriesName())
	}
	switch in.Field = field[0]; {
	case in.Field != "":
		err = v.values(ctx, in.Field, in.Field, probe.base)
	case in.Metric != "":
		err = v.labels(ctx, probe.base)
	default:
		err = v.overview(ctx)
	}
	if err != nil {
		return tool.Result{}, err
	}
	if len(v.rows) == 0 {
		return v.nothing(ctx, probe, in), nil
	}
	e := c.evidence(fmt.Sprintf("Names in %s, datasource %s.%s", signal, source.Info().UID, others(sources, source)), v.metas...)
	if len(v.metas) > 1 {
		e.Query = "" // no one query gave all the rows
	}
	e.Table = &evidence.Table{Columns: []string{"kind", "names"}, Rows: v.rows}
	result := tool.Result{Status: tool.OK, Evidence: []evidence.Evidence{e}}
	if v.cut {
		result.Status, result.Hint = tool.Truncated, "For the other names, give signal, service or match."
	}
	return result, nil
}

func others(sources []telemetry.Source, own telemetry.Source) string {
	var uids []string
	for _, source := range sources {
		if uid := source.Info().UID; uid != own.Info().UID {
			uids = append(uids, uid)
		}
	}
	if len(uids) == 0 {
		return ""
	}
	return " Other datasources: " + lookup.Choices("", uids) + "."
}

// proberOf looks for any data of the call's signal.
func (c *call) proberOf(source telemetry.Source) probe {
	switch c.signal {
	case telemetry.Logs:
		return logSearch{call: c, logs: source.(telemetry.LogSource)}.prober()
	case telemetry.Traces:
		return traceSearch{call: c, traces: source.(telemetry.TraceSource)}.prober()
	case telemetry.Profiles:
		return c.probe("profiles", profileComparison{call: c, profiles: source.(telemetry.ProfileSource)}.find)
	default: // reading every series would be costly, so the index answers
		return c.probe("metrics", func(ctx context.Context, sel telemetry.Selector, w telemetry.Window) (time.Time, error) {
			names, err := source.Values(ctx, telemetry.FieldMetric, sel, w)
			if len(names.Data) == 0 {
				return time.Time{}, err
			}
			return metricQuery{c, source.(telemetry.MetricSource)}.lastOf(ctx, names.Data[0], sel, w)
		})
	}
}

func (v *inventory) nothing(ctx context.Context, p probe, in discoverArgs) tool.Result {
	p.zero = &cause{fmt.Sprintf("No name in %s holds %q.", v.signal, in.Match), v.again(changes{"match": nil})}
	if in.Field != "" {
		p.conditions = []telemetry.Match{{Field: in.Field, Op: telemetry.Matches, Value: ".+"}}
		p.fix = func(_, right telemetry.Match) changes { return changes{"field": right.Field} }
	}
	return v.empty(ctx, merge(v.metas...), p.explain)
}

// add lists the names that match.
func (v *inventory) add(kind string, names []string) {
	v.list(kind, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.Contains(strings.ToLower(name), v.match) }))
}

// list shows as many names as there is room for.
func (v *inventory) list(kind string, names []string) {
	if len(names) == 0 {
		return
	}
	text := clip(names[0])
	for i, name := range names[1:] {
		if len(text)+len(name) > v.room {
			text, v.cut = fmt.Sprintf("%s and %d more", text, len(names)-1-i), true
			break
		}
		text += ", " + name
	}
	v.rows = append(v.rows, []string{kind, text})
}

func (v *inventory) values(ctx context.Context, kind, field string, sel telemetry.Selector) error {
	result, err := v.source.Values(ctx, field, sel, v.window)
	v.metas = append(v.metas, result.Meta)
	v.add(kind, result.Data)
	return err
}

func (v *inventory) fields(ctx context.Context, sel telemetry.Selector) ([]string, error) {
	result, err := v.source.Fields(ctx, sel, v.window)
	v.metas = append(v.metas, result.Meta)
	fields := slices.DeleteFunc(slices.Clone(result.Data), func(name string) bool { return strings.HasPrefix(name, "__") })
	slices.SortStableFunc(fields, func(a, b string) int { return min(fieldRank(b), 0) - min(fieldRank(a), 0) })
	return fields, err
}

// labels lists a metric's labels with their values.
func (v *inventory) labels(ctx context.Context, sel telemetry.Selector) error {
	names, err := v.fields(ctx, sel)
	if err != nil {
		return err
	}
	v.room = labelList
	for _, name := range names[:min(len(names), labelsShown)] {
		v.skipped("the values of "+name, v.values(ctx, name, name, sel))
	}
	v.room = fullList
	v.add("other labels", names[min(len(names), labelsShown):])
	return nil
}

func (v *inventory) overview(ctx context.Context) error {
	if err := v.values(ctx, "services", telemetry.FieldService, v.sel); err != nil || (len(v.rows) == 0 && len(v.sel.Services) > 0 && v.match == "") {
		return err
	}
	if v.room == fullList {
		for _, key := range telemetry.ScopeKeys {
			v.skipped("the values of "+key, v.values(ctx, key, key, telemetry.Selector{Services: v.sel.Services}))
		}
	}
	switch v.signal {
	case telemetry.Metrics:
		listed, err := v.source.(telemetry.MetricSource).ListMetrics(ctx, v.sel, v.window)
		v.skipped("the metrics", err)
		v.metas = append(v.metas, listed.Meta)
		v.addMetrics(listed.Data)
	case telemetry.Traces:
		v.skipped("the operations", v.values(ctx, "operations", telemetry.FieldOperation, v.sel))
	case telemetry.Profiles:
		types, err := v.source.(telemetry.ProfileSource).ProfileTypes(ctx, v.sel, v.window)
		v.skipped("the profile types", err)
		v.add("types", typeNames(types.Data))
	}
	fields, err := v.fields(ctx, v.sel)
	v.skipped("the fields", err)
	v.add("fields", fields)
	return nil
}
