package dashboard

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// v2Schema edits a dashboard whose panels are named elements, which a tree of
// layouts refers to. Grafana checks it against a closed schema, so what is added
// has every required field and no other.
type v2Schema struct {
	// alpha marks v2alpha1, where the kind of a query or visualization is its plugin's id.
	alpha bool
}

func kind(name string, spec object) object { return object{"kind": name, "spec": spec} }

func elementPath(name string) string { return "elements." + gjson.Escape(name) }

func (v2Schema) panels(root gjson.Result) (all []panelJSON) {
	for name, element := range root.Get("elements").ForEach {
		all = append(all, panelJSON{Result: element, path: elementPath(name.Str)})
	}
	return all
}

func (v2Schema) read(p panelJSON) Panel { return v2Panel(p.Get("spec")) }

func (s v2Schema) fields() panelFields {
	fields := panelFields{
		title: "spec.title", kind: "spec.vizConfig.group", unit: "spec.vizConfig.spec.fieldConfig.defaults.unit",
		queries: "spec.data.spec.queries", queryBody: "spec.query.spec.",
	}
	if s.alpha {
		fields.kind = "spec.vizConfig.kind"
	}
	return fields
}

func (s v2Schema) add(d *Draft, id int) {
	look := object{"options": object{}, "fieldConfig": object{"defaults": object{}, "overrides": []any{}}}
	viz := object{"kind": "VizConfig", "group": panelTypes[0], "version": "", "spec": look}
	if s.alpha {
		look["pluginVersion"], viz = "", kind(panelTypes[0], look)
	}
	name := fmt.Sprint("panel-", id)
	for d.root().Get(elementPath(name)).Exists() {
		name += "-new"
	}
	d.set(elementPath(name), kind("Panel", object{
		"id": id, "title": "", "description": "", "links": []any{}, "vizConfig": viz,
		"data": kind("QueryGroup", object{"queries": []any{}, "transformations": []any{}, "queryOptions": object{}}),
	}))
	place(d, "layout", name)
}

func emptyGrid() object { return kind("GridLayout", object{"items": []any{}}) }

// place refers to an element from the layout at path: in its first tab, which
// is the one that opens, and in its last row.
func place(d *Draft, path, name string) {
	layout := d.root().Get(path)
	item := object{"element": object{"kind": "ElementReference", "name": name}}
	switch layoutKind := text(layout, "kind"); layoutKind {
	case "TabsLayout":
		place(d, unconditionalGroup(d, path+".spec.tabs", "TabsLayoutTab", slices.All), name)
	case "RowsLayout":
		place(d, unconditionalGroup(d, path+".spec.rows", "RowsLayoutRow", slices.Backward), name)
	case "AutoGridLayout":
		d.append(path+".spec.items", kind("AutoGridLayoutItem", item))
	case "GridLayout":
		var cells []cell
		for _, other := range list(layout, "spec.items") {
			at := other.Get("spec")
			old := gjson.GetBytes(d.base.JSON, elementPath(text(at, "element.name"))).Exists()
			cells = append(cells, cell{at.Get("x").Int(), at.Get("y").Int() + at.Get("height").Int(), !old})
		}
		item["x"], item["y"] = nextCell(cells)
		item["width"], item["height"] = panelWidth, panelHeight
		d.append(path+".spec.items", kind("GridLayoutItem", item))
	default:
		d.err = cmp.Or(d.err, invalid("a panel cannot be added to a layout of the kind %q; add it in Grafana", layoutKind))
	}
}

// unconditionalGroup returns the path of the layout of the first row or tab, in the
// given order, that is shown always and once. It adds one if there is none.
func unconditionalGroup(d *Draft, path, groupKind string, order func([]gjson.Result) iter.Seq2[int, gjson.Result]) string {
	groups := list(d.root(), path)
	for i, group := range order(groups) {
		if !group.Get("spec.repeat.value").Exists() && len(list(group, "spec.conditionalRendering.spec.items")) == 0 {
			return fmt.Sprint(path, ".", i, ".spec.layout")
		}
	}
	d.append(path, kind(groupKind, object{"title": "More", "layout": emptyGrid()}))
	return fmt.Sprint(path, ".", len(groups), ".spec.layout")
}

func (v2Schema) remove(d *Draft, p panelJSON) {
	d.unset(p.path)
	removeReferences(d, "layout", p.path, 0)
}

// removeReferences takes an element out of the layout, since Grafana cannot open a dashboard with a dangling reference.
func removeReferences(d *Draft, path, element string, depth int) {
	if depth > maxNesting {
		return
	}
	layout := d.root().Get(path)
	for i, item := range slices.Backward(list(layout, "spec.items")) {
		if elementPath(text(item, "spec.element.name")) == element {
			d.unset(fmt.Sprint(path, ".spec.items.", i))
		}
	}
	for _, groups := range []string{"spec.rows", "spec.tabs"} {
		for i := range list(layout, groups) {
			removeReferences(d, fmt.Sprint(path, ".", groups, ".", i, ".spec.layout"), element, depth+1)
		}
	}
}

// switchDatasource has nothing to do: each query names its own.
func (v2Schema) switchDatasource(*Draft, panelJSON, Ref) {}

func (s v2Schema) newQuery(refID string, from Ref) object {
	query := object{"kind": "DataQuery", "group": from.Type, "version": "v0", "spec": object{}}
	spec := object{"refId": refID, "hidden": false, "query": query}
	if s.alpha {
		spec["query"] = kind(from.Type, object{})
	}
	switch {
	case from.ID == "": // the default of its type
	case s.alpha:
		spec["datasource"] = object{"uid": from.ID, "type": from.Type}
	default:
		query["datasource"] = object{"name": from.ID}
	}
	return kind("PanelQuery", spec)
}

// write sends the metadata back as it was read. Its resource version makes
// Grafana refuse the write if the dashboard has changed since.
func (v2Schema) write(d *Draft) Write {
	resource := d.base.Resource
	metadata, err := sjson.SetBytes(resource.Metadata, `annotations.grafana\.app/message`, saveMessage)
	d.err = cmp.Or(d.err, err)
	return Write{Method: http.MethodPut, Path: resource.Path, Body: object{
		"apiVersion": resource.APIVersion, "kind": "Dashboard", "metadata": json.RawMessage(metadata), "spec": json.RawMessage(d.json),
	}}
}
