// Package dashboard reads Grafana dashboards of every layout into one model,
// resolves their variables, searches their panels, and drafts changes to them.
package dashboard

import (
	"cmp"
	"slices"

	"srelens/internal/telemetry"
)

// Dashboard is what SRELens needs of a dashboard. Runs share it, so it is read-only.
type Dashboard struct {
	UID, Title string
	FolderUID  string
	Version    int64
	Panels     []Panel
	Variables  []Variable
	// Annotations are the datasources of the annotations drawn over the panels.
	Annotations []Ref
}

// Panel is one visualization.
type Panel struct {
	ID                 int
	Title, Description string
	Type, Unit         string
	Row                string
	Queries            []Query
	// MinInterval is the shortest step that the panel allows, such as "1m".
	MinInterval string
	// Transformed marks a panel that shows something other than its queries' results.
	Transformed bool
	// Library is the uid of the shared panel that this one stands for, and
	// LibraryFolder the folder of that panel once it is filled in.
	Library, LibraryFolder string
}

// Query is one of a panel's queries, with its variables still in it.
type Query struct {
	RefID      string
	Datasource Ref
	// Text is PromQL, LogQL or TraceQL, or a profile type followed by a selector.
	Text   string
	Legend string
	// Hidden queries only feed expressions.
	Hidden bool
	// Instant queries are evaluated once, at the window's end.
	Instant bool

	sourcePanel int // the panel whose results it shows
}

// Ref names a datasource by uid, by name or through a variable. The empty ID is
// the default datasource.
type Ref struct{ ID, Type string }

// Panel returns the panel with that id.
func (d *Dashboard) Panel(id int) (Panel, bool) {
	i := slices.IndexFunc(d.Panels, func(p Panel) bool { return p.ID == id })
	if i < 0 {
		return Panel{}, false
	}
	return d.Panels[i], true
}

// filled returns the stub p with the content of the library panel that it names.
func (p Panel) filled(shared Panel) Panel {
	shared.ID, shared.Row, shared.Library, shared.Title = p.ID, p.Row, p.Library, cmp.Or(shared.Title, p.Title)
	return shared
}

func invalid(format string, args ...any) error {
	return telemetry.Errorf(telemetry.Invalid, format, args...)
}
