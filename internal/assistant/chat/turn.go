package chat

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"srelens/internal/assistant/agent"
	"srelens/internal/diagnose"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// Kind is how a turn was asked for.
type Kind string

// The kinds of turn. Only KindChat uses a model.
const (
	KindChat        Kind = "chat"
	KindInvestigate Kind = "investigate"
	KindCheck       Kind = "check"
	KindPanel       Kind = "panel"
)

// Turn is one question and what came of it. Its JSON form is stored and served.
type Turn struct {
	ID         string    `json:"id"` // also that of its run
	Kind       Kind      `json:"kind"`
	Question   string    `json:"question"`
	Timezone   string    `json:"timezone,omitempty"`
	Context    Context   `json:"context,omitzero"`
	StartedAt  time.Time `json:"started_at"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
	Steps      []Step    `json:"steps"`
	// Result is nil while the turn runs. It holds no evidence: the steps do.
	Result *agent.Result `json:"result,omitempty"`
	// Unchecked is what the model had written when the run was cut short.
	Unchecked string   `json:"unchecked,omitempty"`
	Feedback  Feedback `json:"feedback,omitzero"`
	// InvestigationID names the investigation that its diagnosis belongs to.
	InvestigationID string `json:"investigation_id,omitempty"`
	// Sources are all that its conversation has drawn on. Only the turn of a Stream on this replica has them.
	Sources []evidence.Source `json:"-"`
}

// Context is where a question was asked. The client supplies it, so it is only ever data.
type Context struct {
	From         string            `json:"from,omitempty"`
	To           string            `json:"to,omitempty"`
	Service      string            `json:"service,omitempty"`
	Scope        telemetry.Scope   `json:"scope,omitempty"`
	DashboardUID string            `json:"dashboard_uid,omitempty"`
	PanelID      int               `json:"panel_id,omitempty"`
	PanelTitle   string            `json:"panel_title,omitempty"`
	Variables    map[string]string `json:"variables,omitempty"`
	Queries      []PanelQuery      `json:"queries,omitempty"`
	Alert        string            `json:"alert,omitempty"`
	Labels       map[string]string `json:"labels,omitempty"`
}

// PanelQuery is a query of the panel that a question was asked from.
type PanelQuery struct {
	Datasource string `json:"datasource,omitempty"`
	Query      string `json:"query"`
}

// text returns the context as JSON, or "" if it says nothing.
func (c Context) text() string {
	data, _ := json.Marshal(c) // it holds only strings and numbers
	if string(data) == "{}" {
		return ""
	}
	return string(data)
}

func (c Context) subject() agent.Subject {
	return agent.Subject{From: c.From, To: c.To, Service: c.Service}
}

// masked returns a copy with each text masked.
func (c Context) masked(mask func(string) string) Context {
	for _, text := range []*string{&c.From, &c.To, &c.Service, &c.PanelTitle, &c.Alert} {
		*text = mask(*text)
	}
	for _, values := range []*map[string]string{&c.Variables, &c.Labels, (*map[string]string)(&c.Scope)} {
		*values = maps.Clone(*values)
		for name, value := range *values {
			// The name may be what marks the value as a secret.
			if masked, ok := strings.CutPrefix(mask(name+"="+value), name+"="); ok {
				(*values)[name] = masked
			} else {
				delete(*values, name)
			}
		}
	}
	c.Queries = slices.Clone(c.Queries)
	for i := range c.Queries {
		c.Queries[i].Query = mask(c.Queries[i].Query)
	}
	return c
}

// Step is a tool call, with what people are shown of it beyond its result.
type Step struct {
	agent.ToolCall
	// Report is set on a diagnosis. It cites the step's evidence, and holds none.
	Report        *diagnose.Report  `json:"report,omitempty"`
	Figures       []diagnose.Figure `json:"figures,omitempty"` // the report's
	Proposal      json.RawMessage   `json:"proposal,omitempty"`
	ProposalState string            `json:"proposal_state,omitempty"`
}

// newStep takes from a finished call's Detail what is worth keeping.
func newStep(call agent.ToolCall, mask func(string) string) (Step, error) {
	result := *call.Result
	result.Detail, result.Background = nil, nil
	step := Step{ToolCall: call}
	step.Result = &result
	var err error
	switch detail := call.Result.Detail.(type) {
	case diagnose.Report:
		step.Report = renumbered(detail, result.Evidence, mask)
		step.Figures = step.Report.Figures
	case proposal:
		if !call.Repeated {
			step.ProposalState = Pending
			step.Proposal, err = json.Marshal(detail)
		}
	}
	return step, err
}

// evidenceOf returns what the turns found, each piece once, in the order of its ids.
func evidenceOf(turns ...Turn) []evidence.Evidence {
	all := []evidence.Evidence{}
	for _, t := range turns {
		for _, step := range t.Steps {
			all = append(all, step.Result.Evidence...)
		}
	}
	slices.SortFunc(all, func(a, b evidence.Evidence) int {
		return cmp.Or(len(a.ID)-len(b.ID), cmp.Compare(a.ID, b.ID))
	})
	return slices.CompactFunc(all, func(a, b evidence.Evidence) bool { return a.ID == b.ID })
}

// ending is the result of a run that stopped with no answer of its own.
func ending(stop agent.StopReason, text string) agent.Result {
	return agent.Result{Answer: text, StopReason: stop, Evidence: []evidence.Evidence{}, Unsupported: []evidence.Unsupported{}}
}
