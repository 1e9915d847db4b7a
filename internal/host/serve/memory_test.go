package serve

import (
	"encoding/json"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

func TestTheDiagnoseToolKeepsAndRecallsInvestigations(t *testing.T) {
	t.Parallel()
	w := start(t, options(t, ""))
	session := w.as("Viewer").connect()
	diagnose := func() (text string, known gjson.Result) {
		result, err := session.CallTool(w.Context(), &sdk.CallToolParams{Name: "diagnose", Arguments: map[string]any{"from": "09:50", "to": "10:05"}})
		must(t, err)
		meta, err := json.Marshal(result.Meta["srelens/investigation-v1"])
		must(t, err)
		return result.Content[0].(*sdk.TextContent).Text, gjson.ParseBytes(meta)
	}
	_, first := diagnose()
	id := first.Get("investigation_id").Str
	text, _ := diagnose()
	w.holds(text, "investigation_id: "+id)
	w.is(w.owner.get("/investigations").at("items.#.id"), `["`+id+`"]`)

	w.owner.want(204, "PUT /api/v1/investigations/"+id+"/resolution", `{"text":"Unplugged the toaster."}`)
	w.owner.want(204, "PUT /api/v1/runbooks/media", `{"text":"---\nservices: [media]\nkinds: [traffic_surge]\n---\nWake the night porter."}`)
	text, known := diagnose()
	w.holds(text, "Fixed by: Unplugged the toaster.", "Wake the night porter.")
	w.is(known.Get("[similar.#.id,runbooks.#]").Raw, `[["`+id+`"],1]`)
}
