package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"srelens/internal/grafana"
)

// Grafana's built-in datasources.
const (
	mixed      = "-- Mixed --"
	otherPanel = "-- Dashboard --"
)

// Parse reads a dashboard in the classic, row or v2 layout. As in Grafana, a
// field of an unexpected type counts as absent.
func Parse(saved grafana.Saved) *Dashboard {
	d := parse(saved)
	// Grafana numbers the panels that lack an id of their own when it opens a dashboard.
	last := lastID(gjson.ParseBytes(saved.JSON))
	taken := map[int]bool{0: true}
	for i, p := range d.Panels {
		if taken[p.ID] && !saved.V2 {
			last++
			d.Panels[i].ID = last
		}
		taken[p.ID] = true
	}
	return d
}

func lastID(root gjson.Result) (last int) {
	for _, p := range classicPanels(root) {
		last = max(last, int(p.Get("id").Int()))
	}
	return last
}

// parse leaves the panels' ids as they were saved.
func parse(saved grafana.Saved) *Dashboard {
	root := gjson.ParseBytes(saved.JSON)
	d := &Dashboard{UID: saved.UID, FolderUID: saved.FolderUID, Version: saved.Version, Title: text(root, "title")}
	if root.Get("elements").IsObject() {
		d.readV2(root)
	} else {
		d.readClassic(root)
	}
	d.shareQueries()
	return d
}

// text copies the first of the fields that is set, so that the index does not
// keep a dashboard's whole JSON alive.
func text(from gjson.Result, paths ...string) string {
	for _, path := range paths {
		if field := from.Get(path); field.Type != gjson.JSON && field.String() != "" {
			return strings.Clone(field.String())
		}
	}
	return ""
}

func list(from gjson.Result, path string) []gjson.Result {
	if field := from.Get(path); field.IsArray() {
		return field.Array()
	}
	return nil
}

// panelJSON is a panel's JSON, with the path to it.
type panelJSON struct {
	gjson.Result
	path, row string
}

// classicPanels lists all panels, rows included.
func classicPanels(root gjson.Result) (all []panelJSON) {
	inside := func(row gjson.Result, path string) {
		for i, p := range list(row, "panels") {
			all = append(all, panelJSON{p, fmt.Sprintf("%s.panels.%d", path, i), text(row, "title")})
		}
	}
	var row string
	for i, p := range list(root, "panels") {
		path := fmt.Sprintf("panels.%d", i)
		if isRow(p) {
			row = text(p, "title")
		}
		all = append(all, panelJSON{p, path, row})
		inside(p, path) // a collapsed row holds its panels
	}
	for i, row := range list(root, "rows") {
		inside(row, fmt.Sprintf("rows.%d", i))
	}
	return all
}

func isRow(panel gjson.Result) bool { return text(panel, "type") == "row" }

func (d *Dashboard) readClassic(root gjson.Result) {
	for _, p := range classicPanels(root) {
		if p.IsObject() && !isRow(p.Result) {
			panel := classicPanel(p.Result)
			panel.Row = p.row
			d.Panels = append(d.Panels, panel)
		}
	}
	for _, v := range list(root, "templating.list") {
		d.Variables = append(d.Variables, readVariable(v, text(v, "type"), v.Get("query"), classicRef(v)))
	}
	for _, annotation := range list(root, "annotations.list") {
		d.addAnnotation(annotation, classicRef(annotation))
	}
}

func (d *Dashboard) addAnnotation(annotation gjson.Result, from Ref) {
	if annotation.Get("enable").Bool() && !annotation.Get("builtIn").Bool() {
		d.Annotations = append(d.Annotations, from)
	}
}

func classicPanel(p gjson.Result) Panel {
	panel := Panel{
		ID: int(p.Get("id").Int()), Title: text(p, "title", "libraryPanel.name"), Description: text(p, "description"),
		Type: text(p, "type"), Unit: text(p, "fieldConfig.defaults.unit", "yaxes.0.format", "format"), MinInterval: text(p, "interval"),
		Library: text(p, "libraryPanel.uid"), Transformed: len(list(p, "transformations")) > 0,
	}
	if panel.Library != "" { // its other fields are a stale copy of the library panel
		return Panel{ID: panel.ID, Title: panel.Title, Library: panel.Library}
	}
	shared := classicRef(p)
	for _, target := range list(p, "targets") {
		// A query's own datasource counts only where the panel leaves the choice to it.
		from := shared
		if own := classicRef(target); shared.ID == mixed || own.Type == expression || (shared.ID == "" && own != Ref{}) {
			from = own
		}
		panel.Queries = append(panel.Queries, readQuery(target, target, from))
	}
	return panel
}

// expression is the type of the queries that Grafana computes from other queries.
const expression = "__expr__"

func classicRef(owner gjson.Result) Ref {
	return Ref{ID: text(owner, "datasource.uid", "datasource"), Type: text(owner, "datasource.type")}
}

func readQuery(head, body gjson.Result, from Ref) Query {
	q := Query{
		RefID: text(head, "refId"), Hidden: head.Get("hide").Bool() || head.Get("hidden").Bool(), Datasource: from,
		Text: text(body, "expr", "query", "rawSql", "target", "expression"), Legend: text(body, "legendFormat"),
		Instant: body.Get("instant").Bool() && !body.Get("range").Bool(),
	}
	if kind := text(body, "profileTypeId"); kind != "" {
		q.Text = kind + cmp.Or(text(body, "labelSelector"), "{}")
	}
	if from.ID == otherPanel {
		q.sourcePanel = int(body.Get("panelId").Int())
	}
	return q
}

// shareQueries gives a panel that shows another's results that panel's queries.
func (d *Dashboard) shareQueries() {
	for i, p := range d.Panels {
		if len(p.Queries) == 1 && p.Queries[0].sourcePanel != 0 {
			if source, ok := d.Panel(p.Queries[0].sourcePanel); ok && len(source.Queries) > 0 {
				d.Panels[i].Queries = source.Queries
			}
		}
	}
}

var v2Variables = map[string]string{
	"QueryVariable": "query", "TextVariable": "textbox", "ConstantVariable": "constant", "DatasourceVariable": "datasource",
	"IntervalVariable": "interval", "CustomVariable": "custom", "GroupByVariable": "groupby", "AdhocVariable": "adhoc", "SwitchVariable": "switch",
}

func (d *Dashboard) readV2(root gjson.Result) {
	rows := map[string]string{}
	findRows(root.Get("layout"), "", rows, 0)
	root.Get("elements").ForEach(func(name, element gjson.Result) bool {
		panel := v2Panel(element.Get("spec"))
		panel.Row = rows[name.String()]
		d.Panels = append(d.Panels, panel)
		return true
	})
	slices.SortStableFunc(d.Panels, func(a, b Panel) int { return cmp.Compare(a.ID, b.ID) })
	for _, v := range list(root, "variables") {
		spec := v.Get("spec")
		query, from := spec.Get("query"), v2Ref(spec)
		if query.IsObject() {
			query = query.Get("spec")
		}
		kind := v2Variables[text(v, "kind")]
		if kind == "adhoc" && from.ID == "" {
			from = Ref{ID: text(v, "datasource.name"), Type: text(v, "group")}
		}
		d.Variables = append(d.Variables, readVariable(spec, kind, query, from))
	}
	for _, annotation := range list(root, "annotations") {
		d.addAnnotation(annotation.Get("spec"), v2Ref(annotation.Get("spec")))
	}
}

// maxNesting is far more rows within tabs within rows than Grafana's editor allows.
const maxNesting = 16

// findRows notes the title of the row or tab that each element lies in.
func findRows(layout gjson.Result, title string, rows map[string]string, depth int) {
	if depth > maxNesting {
		return
	}
	for _, item := range list(layout, "spec.items") {
		rows[text(item, "spec.element.name")] = title
	}
	for _, group := range slices.Concat(list(layout, "spec.rows"), list(layout, "spec.tabs")) {
		findRows(group.Get("spec.layout"), cmp.Or(text(group, "spec.title"), title), rows, depth+1)
	}
}

func v2Panel(spec gjson.Result) Panel {
	panel := Panel{
		ID: int(spec.Get("id").Int()), Title: text(spec, "title", "libraryPanel.name"), Description: text(spec, "description"),
		Type: text(spec, "vizConfig.group", "vizConfig.kind"), Unit: text(spec, "vizConfig.spec.fieldConfig.defaults.unit"),
		MinInterval: text(spec, "data.spec.queryOptions.interval"),
		Library:     text(spec, "libraryPanel.uid"), Transformed: len(list(spec, "data.spec.transformations")) > 0,
	}
	for _, query := range list(spec, "data.spec.queries") {
		head := query.Get("spec")
		panel.Queries = append(panel.Queries, readQuery(head, head.Get("query.spec"), v2Ref(head)))
	}
	return panel
}

// v2Ref reads a datasource inside the query, or beside it as v2alpha1 has it.
func v2Ref(owner gjson.Result) Ref {
	return Ref{ID: text(owner, "query.datasource.name", "datasource.uid"), Type: text(owner, "query.group", "datasource.type")}
}
