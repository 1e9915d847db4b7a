package grafana

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"srelens/internal/assistant/tool"
	api "srelens/internal/grafana"
	"srelens/internal/grafana/dashboard"
	"srelens/internal/telemetry"
)

type renderArgs struct {
	Dashboard string `json:"dashboard" jsonschema:"uid"`
	Panel     int    `json:"panel"`
	period
	Variables []string `json:"variables,omitempty" jsonschema:"as name=value"`
}

const (
	maxPanelQueries = 12
	// renderWait leaves the call time to answer with the chart alone.
	renderWait = 15 * time.Second
)

func (o Options) renderPanel(ctx context.Context, in renderArgs) (tool.Result, error) {
	d, err := o.open(ctx, in.Dashboard)
	if err != nil {
		return tool.Result{}, err
	}
	p, ok := d.Panel(in.Panel)
	if !ok {
		return tool.Result{}, invalid("the dashboard has no panel %d; read_grafana_dashboard lists them", in.Panel)
	}
	r, err := o.resolver(ctx, d, in)
	if err != nil {
		return tool.Result{}, err
	}
	answers, notChecked, err := runPanel(ctx, r, p)
	if err != nil {
		return tool.Result{}, err
	}
	title := r.Title(ctx, p.Title)
	result := tool.Result{Evidence: describePanel(title, p.Unit, r.Window, answers), NotChecked: notChecked}
	drawn := len(notChecked) == 0 && o.Rights != nil && o.mayRender(ctx, r, d, p)
	// mayRender can resolve more variables, and the renderer must get the values that were checked.
	view := api.PanelView{Dashboard: d.UID, Panel: p.ID, Window: r.Window, Variables: r.Selected()}
	if drawn {
		ctx, cancel := context.WithTimeout(ctx, renderWait)
		defer cancel()
		if result.Evidence[0].Image, err = o.Content.Render(ctx, view); err != nil {
			r.Notes = append(r.Notes, fmt.Sprintf("Grafana's image renderer failed, so the chart is drawn from the queries: %v.", err))
		}
	}
	if p.Transformed {
		r.Notes = append(r.Notes, "The figures are those of the queries, before the panel's transformations.")
	}
	var read sources
	read.addPanels(d, p)
	read.addDatasources(r.Read...)
	for _, a := range answers {
		read.addDatasources(a.Datasource)
	}
	for i := range result.Evidence {
		e := &result.Evidence[i]
		e.Summary = fmt.Sprintf("Panel %q of %q%s: %s", title, d.Title, bracketed(describeVariables(view.Variables)), e.Summary)
		e.Window, e.Reads, e.Link, e.Warnings = r.Window, read, view.Link(o.Site), append(e.Warnings, r.Notes...)
	}
	if !slices.ContainsFunc(answers, func(a answer) bool { return !a.empty() }) {
		result.Status, result.Hint = tool.Empty, "Check the time range and the variables, which read_grafana_dashboard lists."
	}
	return result, nil
}

func bracketed(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

func (o Options) resolver(ctx context.Context, d *dashboard.Dashboard, in renderArgs) (*dashboard.Resolver, error) {
	w, err := o.window(in.period)
	if err != nil {
		return nil, err
	}
	viewing, err := o.viewing(ctx, w)
	if err != nil {
		return nil, err
	}
	viewing.Chosen = map[string][]string{}
	for _, choice := range in.Variables {
		name, value, ok := strings.Cut(choice, "=")
		if !ok {
			return nil, invalid("write a variable as name=value, not %q; repeat it for several values", choice)
		}
		name = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(name), "$"), "var-")
		viewing.Chosen[name] = append(viewing.Chosen[name], value)
	}
	return d.Resolver(viewing)
}

// runPanel runs the queries that a panel shows. It fails only if they all do.
func runPanel(ctx context.Context, r *dashboard.Resolver, p dashboard.Panel) (answers []answer, notChecked []string, err error) {
	if p.Library != "" && p.Type == "" {
		return nil, nil, telemetry.Errorf(telemetry.Denied, "panel %d is %s", p.ID, unreadLibrary)
	}
	shown := slices.DeleteFunc(slices.Clone(p.Queries), func(q dashboard.Query) bool { return q.Hidden || q.Text == "" })
	if len(shown) > maxPanelQueries {
		shown, notChecked = shown[:maxPanelQueries], []string{fmt.Sprintf("the queries after the first %d", maxPanelQueries)}
	}
	for _, q := range shown {
		a, failure := run(ctx, r, p, q)
		if failure != nil {
			failure = fmt.Errorf("query %s of panel %d: %w", q.RefID, p.ID, failure)
			err, notChecked = cmp.Or(err, failure), append(notChecked, failure.Error())
			continue
		}
		answers = append(answers, a)
	}
	if len(answers) == 0 {
		return nil, nil, cmp.Or(err, invalid("panel %d has no query written in PromQL, LogQL, TraceQL or as a profile selector", p.ID))
	}
	return answers, notChecked, nil
}

// mayRender reports whether the user may query all that the renderer would,
// since the renderer has the rights of the shared token.
func (o Options) mayRender(ctx context.Context, r *dashboard.Resolver, d *dashboard.Dashboard, p dashboard.Panel) bool {
	refs := d.SharedDatasources()
	for _, q := range p.Queries {
		refs = append(refs, q.Datasource)
	}
	for _, ref := range refs {
		target, err := r.Target(ctx, ref)
		if err != nil || r.ManyDatasources || !o.mayQuery(target.Info().UID) {
			return false
		}
		r.Read = append(r.Read, target.Info().UID)
	}
	return true
}
