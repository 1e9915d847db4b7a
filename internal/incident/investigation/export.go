package investigation

import (
	"cmp"
	"context"
	"strings"
	"time"

	"srelens/internal/assistant/chat"
	"srelens/internal/diagnose"
)

// Conversation returns the investigation in the form that is exported.
func (in Investigation) Conversation() chat.Conversation {
	return chat.Conversation{Summary: in.Summary.Summary, Owner: in.Owner, Turns: in.Turns, Outcome: in.record.Outcome()}
}

// Outcome is what a record adds to an export of its turns.
func (r *Record) Outcome() chat.Outcome {
	o := chat.Outcome{ID: r.ID, Lead: r.Lead, Feedback: r.Feedback, Fix: r.Resolution.Text, Began: r.Began, Ended: r.Ended, EndedBy: r.EndedBy}
	for _, d := range r.Diagnoses {
		if d.OtherIncident {
			o.Apart = append(o.Apart, d.Turn)
		}
	}
	add := func(at time.Time, service, summary string) {
		if !at.IsZero() {
			o.Events = append(o.Events, diagnose.Event{Time: at, Remark: diagnose.Remark{Service: service, Summary: summary}})
		}
	}
	for _, a := range r.Alerts {
		add(a.Began, a.Service, "The alert "+a.Name+" fired"+cmp.Or(prefixed(": ", a.Summary), "."))
		add(a.Resolved, a.Service, "The alert "+a.Name+" resolved.")
	}
	return o
}

// OutcomeOf is the outcome of the turns' first investigation that saw trouble, or
// else of their first. It passes over those that the caller can no longer read.
func (s Service) OutcomeOf(ctx context.Context, turns []chat.Turn) (first chat.Outcome) {
	seen := map[string]bool{"": true}
	for _, t := range turns {
		if seen[t.InvestigationID] {
			continue
		}
		seen[t.InvestigationID] = true
		switch r, err := s.Get(ctx, t.InvestigationID); {
		case err != nil:
		case r.Verdict.Trouble():
			return r.Outcome()
		case first.ID == "":
			first = r.Outcome()
		}
	}
	return first
}

// Case is a line of the cases.jsonl that srelens eval reads.
type Case struct {
	Case         string             `json:"case"` // the name of its data folder
	Fault        diagnose.FaultKind `json:"fault,omitempty"`
	From         time.Time          `json:"from"`
	To           time.Time          `json:"to"`
	BaselineFrom time.Time          `json:"baseline_from,omitzero"`
	BaselineTo   time.Time          `json:"baseline_to,omitzero"`
	RootCause    *string            `json:"root_cause_service"` // null where nothing was wrong
}

// Case returns a judged investigation as a case. One that was marked wrong
// counts too if its real cause is a service's name: without those, a team would measure only successes.
func (in Investigation) Case() (Case, error) {
	c := Case{Case: in.ID}
	for _, t := range in.Turns {
		if r, err := t.Report(); err == nil && t.ID == in.record.Lead {
			c.From, c.To, c.BaselineFrom, c.BaselineTo = r.Window.From, r.Window.To, r.Baseline.From, r.Baseline.To
		}
	}
	switch right := in.Feedback.Verdict == "right"; {
	case right && in.Cause.Service != "":
		c.RootCause, c.Fault = &in.Cause.Service, in.Cause.Kind
	case right && in.Verdict == diagnose.NoAnomaly:
	case in.Feedback.Verdict == "wrong" && len(strings.Fields(in.Feedback.Cause)) == 1:
		c.RootCause = &in.Feedback.Cause
	default:
		return c, invalid("a case needs a known cause: mark the diagnosis right, or wrong with only the service's name as the real cause")
	}
	return c, nil
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}
