package grafana

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	api "srelens/internal/grafana"
	"srelens/internal/grafana/dashboard"
	"srelens/internal/telemetry"
)

type findArgs struct {
	Words string `json:"words"`
}

const (
	maxWords  = 12
	hitsShown = 8
)

func (o Options) findPanel(ctx context.Context, in findArgs) (tool.Result, error) {
	words := dashboard.Words(in.Words)
	if len(words) == 0 || len(words) > maxWords {
		return tool.Result{}, invalid("give from 1 to %d words", maxWords)
	}
	viewing, err := o.viewing(ctx, o.lastHour())
	if err != nil {
		return tool.Result{}, err
	}
	viewing.Saved = true
	dashboards, notChecked, err := o.searchable(ctx, words)
	if err != nil {
		return tool.Result{}, err
	}
	hits := dashboard.Search(ctx, dashboards, words, viewing)
	e := evidence.Evidence{Meta: telemetry.Meta{Query: in.Words}}
	if len(hits) == 0 {
		e.Summary = fmt.Sprintf("No panel of the %d dashboards searched has any of the words.", len(dashboards))
		return tool.Result{Status: tool.Empty, Evidence: []evidence.Evidence{e}, NotChecked: notChecked, Hint: "Try other words, or query the telemetry directly."}, nil
	}
	e.Summary = fmt.Sprintf("Panels that match, in %d dashboards searched: %d.", len(dashboards), len(hits))
	if missing := hits[0].Missing; len(missing) > 0 {
		e.Summary += " None has all the words; the first lacks: " + strings.Join(missing, ", ") + "."
	}
	shown := hits[:min(len(hits), hitsShown)]
	e.Table = &evidence.Table{Columns: []string{"dashboard", "panel", "title", "in", "queries"}, Omitted: len(hits) - len(shown)}
	var read sources
	for _, hit := range shown {
		d, p := hit.Dashboard, hit.Panel
		r, _ := d.Resolver(viewing) // it refuses only choices, and there are none
		e.Table.Rows = append(e.Table.Rows, []string{d.UID, strconv.Itoa(p.ID), cell(r.Title(ctx, p.Title), 120), cell(d.Title, 80), cell(queriesOf(ctx, r, p), 300)})
		read.addPanels(d, p)
	}
	e.Reads, e.Link = read, api.PanelView{Dashboard: shown[0].Dashboard.UID, Panel: shown[0].Panel.ID}.Link(o.Site)
	return tool.Result{Evidence: []evidence.Evidence{e}, NotChecked: notChecked}, nil
}

// searchable returns the dashboards that the user may read. The listing is
// always new, so one that has moved is judged by where it is now.
func (o Options) searchable(ctx context.Context, words []string) (_ []*dashboard.Dashboard, notChecked []string, _ error) {
	listed, err := o.Content.Dashboards(ctx)
	if err != nil {
		return nil, nil, err
	}
	var likely, others []string // the likely ones are fetched first
	folders := map[string]string{}
	for _, l := range listed {
		if err := o.mayOpen(ctx, l.UID, l.FolderUID); err != nil {
			if telemetry.KindOf(err) != telemetry.Denied {
				notChecked = []string{"dashboards on which your rights could not be read"}
			}
			continue
		}
		folders[l.UID] = l.FolderUID
		if title := strings.ToLower(l.Title); slices.ContainsFunc(words, func(word string) bool { return strings.Contains(title, word) }) {
			likely = append(likely, l.UID)
		} else {
			others = append(others, l.UID)
		}
	}
	loaded, err := o.Index.Load(ctx, append(likely, others...))
	if missing := len(folders) - len(loaded); missing > 0 {
		notChecked = append(notChecked, fmt.Sprintf("%d dashboards: %v", missing, cmp.Or(err, errChanging)))
	} else if err != nil {
		notChecked = append(notChecked, fmt.Sprintf("some library panels: %v", err))
	}
	for i, d := range loaded {
		loaded[i] = o.withLibrary(ctx, d)
		loaded[i].FolderUID = folders[d.UID]
	}
	return loaded, notChecked, nil
}

var errChanging = errors.New("they changed during the search")

const unreadLibrary = "a library panel that could not be read"

func queriesOf(ctx context.Context, r *dashboard.Resolver, p dashboard.Panel) string {
	if p.Library != "" && p.Type == "" {
		return unreadLibrary
	}
	var queries []string
	for _, q := range p.Queries {
		shown, left := r.Show(ctx, p, q)
		if len(left) > 0 {
			shown = "(no value for $" + strings.Join(left, ", $") + ") " + shown
		}
		queries = append(queries, shown)
	}
	return strings.Join(queries, " ; ")
}

type readArgs struct {
	Dashboard string `json:"dashboard" jsonschema:"uid"`
}

// readDashboard leaves the variables in the queries, as a proposal should too.
func (o Options) readDashboard(ctx context.Context, in readArgs) (tool.Result, error) {
	d, err := o.open(ctx, in.Dashboard)
	if err != nil {
		return tool.Result{}, err
	}
	viewing, err := o.viewing(ctx, o.lastHour())
	if err != nil {
		return tool.Result{}, err
	}
	viewing.Saved = true
	r, _ := d.Resolver(viewing) // it refuses only choices, and there are none
	var variables []string
	for _, v := range d.Variables {
		variables = append(variables, v.Name+"="+cell(r.Title(ctx, "${"+v.Name+"}"), 80))
	}
	table := &evidence.Table{Columns: []string{"panel", "title", "type", "row", "queries"}}
	for _, p := range d.Panels {
		var queries []string
		for _, q := range p.Queries {
			queries = append(queries, q.Text)
		}
		table.Rows = append(table.Rows, []string{
			strconv.Itoa(p.ID), cell(p.Title, 120), cmp.Or(p.Type, unreadLibrary), cell(p.Row, 60), cell(strings.Join(queries, " ; "), 1000),
		})
	}
	var read sources
	read.addPanels(d, d.Panels...)
	return tool.Result{Evidence: []evidence.Evidence{{
		Summary: fmt.Sprintf("Dashboard %q, version %d. Panels: %d. Variables: %s.", d.Title, d.Version, len(d.Panels), cmp.Or(strings.Join(variables, ", "), "none")),
		Table:   table, Reads: read, Link: api.PanelView{Dashboard: d.UID}.Link(o.Site),
	}}}, nil
}

func describeVariables(selected map[string][]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(selected)) {
		pairs = append(pairs, name+"="+strings.ReplaceAll(strings.Join(selected[name], "+"), "$__all", "All"))
	}
	return strings.Join(pairs, ", ")
}
