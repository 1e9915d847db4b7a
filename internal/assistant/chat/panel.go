package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"srelens/internal/app/report"
	"srelens/internal/assistant/agent"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// ProposeTool names the tool that proposes changes to dashboards.
const ProposeTool = "propose_grafana_dashboard"

// panelUnits are Grafana's ids for the units of a chart.
var panelUnits = map[evidence.Unit]string{
	evidence.Seconds: "s", evidence.Bytes: "bytes", evidence.BytesPerSecond: "Bps", evidence.Ratio: "percentunit", evidence.Percent: "percent", evidence.PerSecond: "ops",
}

// Panel asks to keep a piece of evidence on a dashboard.
type Panel struct {
	Evidence       string `json:"evidence"`
	Dashboard      string `json:"dashboard"` // a uid
	IdempotencyKey string `json:"-"`
}

// ProposePanel starts a turn that proposes a panel with the query of some evidence, without a model.
func (s *Service) ProposePanel(ctx context.Context, c Caller, id string, p Panel) (*Stream, error) {
	conversation, err := s.Get(ctx, c, id)
	if err != nil {
		return nil, err
	}
	all := evidenceOf(conversation.Turns...)
	i := slices.IndexFunc(all, func(e evidence.Evidence) bool { return e.ID == p.Evidence })
	switch {
	case i < 0:
		return nil, invalid("this conversation has no evidence %.20q", p.Evidence)
	case all[i].Signal != telemetry.Metrics || all[i].Query == "" || all[i].Chart == nil:
		return nil, invalid("only a chart of metrics can become a panel")
	case p.Dashboard == "":
		return nil, invalid("name the dashboard by its uid")
	}
	e := all[i]
	arguments, _ := json.Marshal(map[string]any{"action": "update", "dashboard": p.Dashboard, "panels": []map[string]any{{ // it holds only strings
		"title": report.Clip(cmp.Or(e.Chart.Title, e.Summary), titleWidth), "queries": []string{e.Query}, "datasource": e.Datasource, "unit": panelUnits[e.Chart.Unit],
	}}})
	return s.start(ctx, c, request{
		kind: KindPanel, question: "Add " + e.ID + " to a dashboard", conversationID: id, key: p.IdempotencyKey, repeats: p.Dashboard,
		context: conversation.Turns[len(conversation.Turns)-1].Context, replaceContext: true,
		work: func(ctx context.Context, r *run, a agent.Agent) (agent.Result, error) {
			if !a.Tools.Has(ProposeTool) {
				return agent.Result{}, errors.New("you may not change dashboards through SRELens")
			}
			return r.callTools(ctx, a, []agent.ToolCall{{Name: ProposeTool, Arguments: arguments}}), nil
		},
	})
}
