package dashboard

import (
	"net/http"
	"slices"

	"github.com/tidwall/gjson"
)

// classicSchema edits a dashboard that lists its panels, or rows of them.
type classicSchema struct{}

func (classicSchema) panels(root gjson.Result) []panelJSON {
	return slices.DeleteFunc(classicPanels(root), func(p panelJSON) bool { return isRow(p.Result) })
}

func (classicSchema) read(p panelJSON) Panel { return classicPanel(p.Result) }

func (classicSchema) fields() panelFields {
	return panelFields{title: "title", kind: "type", unit: "fieldConfig.defaults.unit", queries: "targets"}
}

func (classicSchema) add(d *Draft, id int) {
	panel := object{"id": id, "type": panelTypes[0]}
	if rows := list(d.root(), "rows"); len(rows) > 0 {
		panel["span"] = panelWidth
		d.append("rows", object{"height": "250px", "panels": []any{panel}})
		return
	}
	var cells []cell
	base := parse(d.base)
	for _, p := range list(d.root(), "panels") {
		at := p.Get("gridPos")
		_, old := base.Panel(int(p.Get("id").Int()))
		cells = append(cells, cell{at.Get("x").Int(), at.Get("y").Int() + at.Get("h").Int(), !old && !isRow(p)})
	}
	x, y := nextCell(cells)
	panel["gridPos"] = object{"x": x, "y": y, "w": panelWidth, "h": panelHeight}
	d.append("panels", panel)
}

func (classicSchema) remove(d *Draft, p panelJSON) { d.unset(p.path) }

func (classicSchema) switchDatasource(d *Draft, p panelJSON, to Ref) {
	d.set(p.path+".datasource", object{"uid": to.ID, "type": to.Type})
}

func (classicSchema) newQuery(refID string, _ Ref) object { return object{"refId": refID} }

func (classicSchema) write(d *Draft) Write {
	return Write{Method: http.MethodPost, Path: "/api/dashboards/db", Body: &Save{Dashboard: d.json, FolderUID: d.base.FolderUID, Message: saveMessage}}
}
