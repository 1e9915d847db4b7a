package wiring

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"srelens/internal/analysis/metric"
	"srelens/internal/assistant/tool"
	clustertool "srelens/internal/assistant/toolset/cluster"
	grafanatools "srelens/internal/assistant/toolset/grafana"
	"srelens/internal/assistant/toolset/observe"
	"srelens/internal/config"
	"srelens/internal/diagnose"
	"srelens/internal/evidence"
	"srelens/internal/grafana"
	"srelens/internal/incident/investigation"
	"srelens/internal/telemetry"
	"srelens/internal/telemetry/lookup"
)

// Diagnose runs the diagnosis that the tool of that name runs, with no model.
func (s *Stack) Diagnose(ctx context.Context, v View, req diagnose.Request) (diagnose.Report, error) {
	report, err := observe.Diagnose(ctx, s.observeOptions(v), req)
	if err == nil && v.Keep != nil {
		v.Keep(ctx, &report, req.Service)
	}
	report.Notes = append(s.Provenance(report.Evidence), report.Notes...)
	return report, err
}

func (s *Stack) observeOptions(v View) observe.Options {
	return observe.Options{
		Catalog: v.Catalog, Now: v.Now, Zone: v.Zone, Scope: v.Scope, Coverage: v.Coverage, Changes: s.changes(v), Baseline: v.Baseline, RunBaseline: v.RunBaseline,
		Diagnoses: s.diagnoses, Metrics: metric.NewTable(s.Config.Metrics), Topology: s.Config.Topology,
		Runbooks: s.citeRunbooks(v), Figures: v.Figures,
		Link: func(e evidence.Evidence) string {
			source, err := telemetry.Pick(v.Catalog.Sources(e.Signal), e.Datasource)
			if err != nil {
				return ""
			}
			link := grafana.ExploreLink(s.linkRoot, source.Info(), e.Query, e.Window.Union(e.Baseline))
			if link != "" && v.Rights != nil && v.Rights.User.Org != 0 {
				link += fmt.Sprintf("&orgId=%d", v.Rights.User.Org)
			}
			return link
		},
	}
}

// BuiltinTools returns the observability and Grafana tools that the configuration leaves on.
func (s *Stack) BuiltinTools(v View) []tool.Tool {
	settings := s.Config.Tools
	if v = s.forModel(v); v.Catalog.Empty() || (settings.Builtin != nil && !*settings.Builtin) {
		return nil
	}
	tools := slices.Concat(observe.Tools(s.observeOptions(v)), clustertool.Tools(clustertool.Options{Catalog: v.Catalog, Scope: v.Scope, Zone: v.Zone}), s.runbookTools(v), s.grafanaTools(v))
	if v.Keep != nil {
		tools = investigation.Keeping(tools, v.Keep)
	}
	return s.sized(slices.DeleteFunc(tools, func(t tool.Tool) bool { return slices.Contains(settings.Deny, t.Name) }))
}

// Tools returns one list of the built-in tools and those of the gateways.
func (s *Stack) Tools(ctx context.Context, v View) tool.Set {
	var needless []string
	if !slices.ContainsFunc(v.Catalog, func(source telemetry.Source) bool { return len(v.Catalog.Sources(telemetry.SignalOf(source))) > 1 }) {
		needless = []string{"datasource"}
	}
	providers := []tool.Provider{tool.Local(tool.Abridge(s.BuiltinTools(v), needless...))}
	for _, gateway := range v.Gateways {
		providers = append(providers, gateway)
	}
	set := tool.Compose(ctx, providers...)
	set.Tools = v.attributed(s.sized(set.Tools))
	return set
}

func (s *Stack) sized(tools []tool.Tool) []tool.Tool {
	for i, t := range tools {
		if size := s.Config.Tools.ResultBytes[t.Name]; size > 0 {
			tools[i].MaxBytes = int(size)
		}
	}
	return tools
}

// Guards returns the configured limits on a tool call.
func (s *Stack) Guards() tool.Options {
	limits := s.Config.Limits
	return tool.Options{Attempts: limits.ToolAttempts, Timeout: limits.ToolTimeout, MaxBytes: int(limits.ToolResultBytes), Mask: s.Masker.Text}
}

// checkToolNames refuses a misspelt name, which would deny or limit nothing.
func (s *Stack) checkToolNames() error {
	named := s.Config.Tools.Deny
	if len(s.Gateways) == 0 {
		named = slices.AppendSeq(slices.Clone(named), maps.Keys(s.Config.Tools.ResultBytes))
	}
	names := append(grafanatools.Names(), clustertool.Name, runbookTool)
	for _, t := range observe.Tools(observe.Options{}) {
		names = append(names, t.Name)
	}
	for i, name := range named {
		if !slices.Contains(names, name) {
			key := "tools.deny"
			if i >= len(s.Config.Tools.Deny) {
				key = "tools.result_bytes"
			}
			return config.Problem{Path: key, Message: fmt.Sprintf("no built-in tool is named %q; there are: %s", name, lookup.Choices(name, names))}
		}
	}
	return nil
}
