package dashboard

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"srelens/internal/grafana"
	"srelens/internal/telemetry"
)

var errProvisioned = invalid("the dashboard is provisioned, so Grafana would refuse or undo the change; edit the file or repository that it comes from")

// Draft is a dashboard being changed. It edits the JSON in place, so that what
// it does not touch stays the same, byte for byte.
type Draft struct {
	base   grafana.Saved
	schema schema
	json   []byte
	lastID int
	err    error
}

// schema is what differs between editing a classic dashboard and one in schema v2.
type schema interface {
	panels(root gjson.Result) []panelJSON
	read(p panelJSON) Panel
	// fields gives the paths of a panel's parts, from the panel.
	fields() panelFields
	// add places an empty panel.
	add(d *Draft, id int)
	remove(d *Draft, p panelJSON)
	// switchDatasource prepares a panel for queries to another datasource.
	switchDatasource(d *Draft, p panelJSON, to Ref)
	newQuery(refID string, from Ref) object
	write(d *Draft) Write
}

// panelFields are paths. queryBody leads from one of the queries to its datasource's own fields.
type panelFields struct{ title, kind, unit, queries, queryBody string }

type object = map[string]any

// saveMessage is shown in the dashboard's history.
const saveMessage = "Proposed by SRELens"

// NewDraft starts a dashboard in a folder. It has its uid already, so that
// confirming it twice is a version conflict and not a second dashboard.
func NewDraft(folderUID string) *Draft {
	d := &Draft{base: grafana.Saved{FolderUID: folderUID}, schema: classicSchema{}, json: []byte(`{"schemaVersion":41,"time":{"from":"now-1h","to":"now"},"panels":[]}`)}
	d.set("uid", strings.ToLower(rand.Text()))
	return d
}

// Edit starts a change to a dashboard, which must be in the form that Grafana saves.
func Edit(saved grafana.Saved) (*Draft, error) {
	if saved.Provisioned {
		return nil, errProvisioned
	}
	d := &Draft{base: saved, json: saved.JSON}
	if saved.V2 {
		d.schema = v2Schema{alpha: strings.Contains(saved.Resource.APIVersion, "alpha")}
	} else {
		d.schema, d.lastID = classicSchema{}, lastID(d.root()) // rows have ids too
		d.set("uid", saved.UID)
		d.set("version", saved.Version)
	}
	for _, p := range d.Dashboard().Panels {
		d.lastID = max(d.lastID, p.ID)
	}
	return d, nil
}

func (d *Draft) root() gjson.Result { return gjson.ParseBytes(d.json) }

// Dashboard returns the draft as it stands.
func (d *Draft) Dashboard() *Dashboard {
	saved := d.base
	saved.JSON = d.json
	return parse(saved)
}

func (d *Draft) set(path string, value any) {
	if d.err == nil {
		d.json, d.err = sjson.SetBytes(d.json, path, value)
	}
}

// append adds to a list, which may have been saved as null or left out.
func (d *Draft) append(path string, value any) {
	if !d.root().Get(path).IsArray() {
		d.set(path, []any{})
	}
	d.set(path+".-1", value)
}

func (d *Draft) unset(path string) {
	if d.err == nil {
		d.json, d.err = sjson.DeleteBytes(d.json, path)
	}
}

const maxTitle = 200

var (
	linkLike = regexp.MustCompile(`(?i)://|\bwww\.|\]\(|<\s*[a-z]+[\s/][^>]*=`)
	unitID   = regexp.MustCompile(`^[A-Za-z]{0,20}$`)
	// panelTypes show data and nothing else.
	panelTypes = []string{"timeseries", "stat", "gauge", "bargauge", "table", "logs"}
)

func checkTitle(title string) error {
	switch {
	case len(title) > maxTitle:
		return invalid("a title has at most %d bytes", maxTitle)
	case linkLike.MatchString(title):
		return invalid("a proposal adds no links, and the title %q holds one", title)
	default:
		return nil
	}
}

// SetTitle names the dashboard.
func (d *Draft) SetTitle(title string) error {
	d.set("title", title)
	return checkTitle(title)
}

// PanelEdit adds a panel or, with an ID, changes one. What is empty stays as it is.
type PanelEdit struct {
	ID         int      `json:"id,omitempty" jsonschema:"to change one; omit to add"`
	Title      string   `json:"title,omitempty"`
	Type       string   `json:"type,omitempty" jsonschema:"timeseries (default), stat, table, logs"`
	Queries    []string `json:"queries,omitempty"`
	Datasource string   `json:"datasource,omitempty"`
	Unit       string   `json:"unit,omitempty" jsonschema:"as s, bytes, percentunit"`
}

const maxQueries = 6

func (e PanelEdit) check() error {
	switch {
	case e.Type != "" && !slices.Contains(panelTypes, e.Type):
		return invalid("a proposal adds only panels that show data: %s", strings.Join(panelTypes, ", "))
	case !unitID.MatchString(e.Unit):
		return invalid("unit is one of Grafana's unit ids, such as s, ms, bytes, reqps or percentunit")
	case e.ID == 0 && (e.Title == "" || len(e.Queries) == 0):
		return invalid("a new panel needs a title and queries")
	case e.Datasource != "" && len(e.Queries) == 0:
		return invalid("give the queries with the datasource")
	case len(e.Queries) > maxQueries:
		return invalid("a panel takes at most %d queries", maxQueries)
	default:
		return checkTitle(e.Title)
	}
}

func (d *Draft) find(id int) (panelJSON, error) {
	found := slices.DeleteFunc(d.schema.panels(d.root()), func(p panelJSON) bool { return d.schema.read(p).ID != id })
	if len(found) != 1 {
		return panelJSON{}, invalid("the dashboard was saved with %d panels with the id %d; read it for the ids, or save it once in Grafana to give each panel its own", len(found), id)
	}
	return found[0], nil
}

// Remove takes a panel out.
func (d *Draft) Remove(id int) error {
	p, err := d.find(id)
	if err == nil {
		d.schema.remove(d, p)
	}
	return err
}

// Apply makes an edit and returns the panel's id. The resolver finds its datasource.
func (d *Draft) Apply(ctx context.Context, r *Resolver, e PanelEdit) (int, error) {
	if err := e.check(); err != nil {
		return 0, err
	}
	if e.ID == 0 {
		d.lastID++
		d.schema.add(d, d.lastID)
		e.ID, e.Datasource = d.lastID, cmp.Or(e.Datasource, preferred(r.Datasources.Catalog, e.Type))
	}
	p, err := d.find(e.ID)
	if err != nil {
		return 0, err
	}
	old, fields := d.schema.read(p), d.schema.fields()
	if old.Library != "" || old.Type == "text" {
		return 0, invalid("panel %d is a text or library panel, which a proposal does not change", e.ID)
	}
	for _, field := range [][2]string{{fields.title, e.Title}, {fields.kind, e.Type}, {fields.unit, e.Unit}} {
		if field[1] != "" {
			d.set(p.path+"."+field[0], field[1])
		}
	}
	if len(e.Queries) > 0 {
		err = d.setQueries(ctx, r, p, e)
	}
	return e.ID, err
}

func preferred(c telemetry.Catalog, panelType string) string {
	signal := telemetry.Metrics
	if panelType == "logs" {
		signal = telemetry.Logs
	}
	source, err := telemetry.Pick(c.Sources(signal), "")
	if err != nil {
		return ""
	}
	return source.Info().UID
}

// setQueries replaces a panel's queries. On the same datasource, each keeps the
// settings of the query in its place, such as the legend.
func (d *Draft) setQueries(ctx context.Context, r *Resolver, p panelJSON, e PanelEdit) error {
	old, fields := d.schema.read(p).Queries, d.schema.fields()
	queries := p.path + "." + fields.queries
	from := Ref{ID: e.Datasource}
	if e.Datasource == "" && len(old) > 0 {
		if from = old[0].Datasource; slices.ContainsFunc(old, func(q Query) bool { return q.Datasource != from }) {
			return invalid("panel %d mixes datasources; name the one for its new queries", e.ID)
		}
	}
	target, err := r.Target(ctx, from)
	if err != nil {
		return fmt.Errorf("panel %d: %w", e.ID, err)
	}
	from.Type = target.Type
	if e.Datasource != "" || len(old) == 0 {
		if !strings.Contains(from.ID, "$") {
			from.ID = target.Info().UID
		}
		d.schema.switchDatasource(d, p, from)
		d.set(queries, []any{})
		old = nil
	}
	for i := len(old) - 1; i >= len(e.Queries); i-- {
		d.unset(fmt.Sprint(queries, ".", i))
	}
	for i, query := range e.Queries {
		path := fmt.Sprint(queries, ".", i)
		if i >= len(old) {
			id := freeRefID(old)
			old = append(old, Query{RefID: id})
			d.set(path, d.schema.newQuery(id, from))
		}
		d.setQuery(path+"."+fields.queryBody, target.Signal, query)
	}
	return nil
}

func freeRefID(queries []Query) string {
	id := 'A'
	for slices.ContainsFunc(queries, func(q Query) bool { return q.RefID == string(id) }) {
		id++
	}
	return string(id)
}

func (d *Draft) setQuery(path string, signal telemetry.Signal, query string) {
	switch signal {
	case telemetry.Traces:
		d.set(path+"queryType", "traceql")
		d.set(path+"query", query)
	case telemetry.Profiles:
		kind, selector, _ := strings.Cut(query, "{")
		d.set(path+"queryType", "metrics")
		d.set(path+"profileTypeId", kind)
		d.set(path+"labelSelector", "{"+cmp.Or(selector, "}"))
	default:
		d.set(path+"expr", query)
	}
}
