// Package grafana holds the tools for dashboards, alerts and annotations. They
// read with a shared token, and pass on only what the asking user may see.
package grafana

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	api "srelens/internal/grafana"
	"srelens/internal/grafana/dashboard"
	"srelens/internal/telemetry"
	"srelens/internal/telemetry/when"
)

// Rights are the asking user's permissions in Grafana. Any error is a refusal.
type Rights interface {
	Can(action, scope string) bool
	MayRead(ctx context.Context, source evidence.Source) error
	InFolder(ctx context.Context, action, folderUID string) error
	OnDashboard(ctx context.Context, action, uid, folderUID string) error
}

// Options are the run that the tools work for.
type Options struct {
	Content *api.Content
	Index   *dashboard.Index
	// Rights is nil where the token is the user's own, as on the command line.
	// There is no browser then, so there are no images and no proposals.
	Rights Rights
	// Catalog holds the only datasources that panels' queries can reach.
	Catalog telemetry.Catalog
	Aliases telemetry.Aliases
	// Now is in the asker's zone.
	Now  func() time.Time
	Site api.Site
}

// finder is the tool that gives the uids which the others on dashboards take.
const finder = "find_grafana_panel"

// Tools returns the tools, always in the same order. They are safe for concurrent use.
func Tools(o Options) []tool.Tool {
	tools := []tool.Tool{
		define("list_grafana_events", "Alerts that fired, and annotations such as deploys.", o.listEvents),
		define(finder, "Find panels. Call it first to get tools that show, read, create or edit dashboards.", o.findPanel),
		define("render_grafana_panel", "Show the user a panel, and get a summary of its data.", o.renderPanel),
		define("read_grafana_dashboard", "List a dashboard's variables, panels and queries.", o.readDashboard),
	}
	if o.Rights != nil {
		// It writes nothing, so it too is safe to try again.
		tools = append(tools, define("propose_grafana_dashboard", "Propose to create, update or delete a dashboard, only when asked to. "+
			"Read it first, and change only what was asked. Nothing is saved until the user confirms.", o.propose))
	}
	for i := range tools[2:] {
		tools[2+i].After = finder
	}
	return tools
}

// Names lists the names of all the tools.
func Names() (names []string) {
	for _, t := range Tools(Options{Rights: new(api.Rights)}) {
		names = append(names, t.Name)
	}
	return names
}

func define[In any](name, description string, run func(context.Context, In) (tool.Result, error)) tool.Tool {
	return tool.New(tool.Tool{Name: name, Description: description, ReadOnly: true}, func(ctx context.Context, in In) (tool.Result, error) {
		result, err := run(ctx, in)
		result.Status = cmp.Or(result.Status, tool.OK)
		return result, err
	})
}

type period struct {
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

func (o Options) window(p period) (telemetry.Window, error) {
	now := o.Now()
	return when.Clock{Now: now.Truncate(time.Second), Zone: now.Location()}.Window(p.From, p.To)
}

// lastHour is the window of work that is about no particular time.
func (o Options) lastHour() telemetry.Window {
	return telemetry.Window{From: o.Now().Truncate(time.Second)}.Before(time.Hour)
}

func (o Options) mayRead(ctx context.Context, source evidence.Source) bool {
	return o.Rights == nil || o.Rights.MayRead(ctx, source) == nil
}

func (o Options) mayOpen(ctx context.Context, uid, folderUID string) error {
	if o.Rights == nil {
		return nil
	}
	return o.Rights.OnDashboard(ctx, api.ReadDashboards, uid, folderUID)
}

// fetch reads a dashboard afresh. One that the user may not read looks like one that does not exist.
func (o Options) fetch(ctx context.Context, uid string) (api.Saved, error) {
	missing := invalid("there is no dashboard with the uid %q that you may read; find_grafana_panel gives uids", uid)
	if !api.IsUID(uid) {
		return api.Saved{}, missing
	}
	saved, err := o.Content.Dashboard(ctx, uid)
	if err == nil {
		err = o.mayOpen(ctx, uid, saved.FolderUID)
	}
	if api.NotFound(err) || telemetry.KindOf(err) == telemetry.Denied {
		return api.Saved{}, missing
	}
	return saved, err
}

// open returns a dashboard with the library panels that the user may read.
func (o Options) open(ctx context.Context, uid string) (*dashboard.Dashboard, error) {
	saved, err := o.fetch(ctx, uid)
	if err != nil {
		return nil, err
	}
	d := dashboard.Parse(saved)
	// A library panel that stays empty is reported where it is shown.
	_ = o.Index.LoadLibrary(ctx, d)
	return o.withLibrary(ctx, d), nil
}

func (o Options) withLibrary(ctx context.Context, d *dashboard.Dashboard) *dashboard.Dashboard {
	return o.Index.WithLibrary(d, func(folder string) bool { return o.mayRead(ctx, api.FolderSource(folder)) })
}

func (o Options) viewing(ctx context.Context, w telemetry.Window) (dashboard.Viewing, error) {
	named, err := o.Content.NamedDatasources(ctx)
	hidden := map[string]bool{}
	for _, ds := range named {
		hidden[ds.UID] = !o.mayQuery(ds.UID)
	}
	return dashboard.Viewing{Window: w, Datasources: dashboard.Datasources{Named: named, Catalog: o.Catalog, Hidden: hidden}}, err
}

func (o Options) mayQuery(uid string) bool {
	return o.Rights == nil || o.Rights.Can(api.QueryDatasources, "datasources:uid:"+uid)
}

// sources is a set of what a piece of evidence was read from.
type sources []evidence.Source

func (s *sources) add(more ...evidence.Source) {
	for _, source := range more {
		if !slices.Contains(*s, source) {
			*s = append(*s, source)
		}
	}
}

func (s *sources) addDatasources(uids ...string) {
	for _, uid := range uids {
		s.add(evidence.Source{Kind: evidence.FromDatasource, ID: uid})
	}
}

func (s *sources) addPanels(d *dashboard.Dashboard, panels ...dashboard.Panel) {
	s.add(api.DashboardSource(d.UID, d.FolderUID))
	for _, p := range panels {
		if p.LibraryFolder != "" {
			s.add(api.FolderSource(p.LibraryFolder))
		}
	}
}

// cell fits text into one cell of a table.
func cell(text string, limit int) string {
	text = strings.Join(strings.Fields(text), " ")
	if cut := fmt.Sprintf("%.*s", limit, text); cut != text {
		return cut + " …"
	}
	return text
}

func invalid(format string, args ...any) error {
	return telemetry.Errorf(telemetry.Invalid, format, args...)
}
