package chat

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"srelens/internal/app/report"
	"srelens/internal/assistant/agent"
	"srelens/internal/diagnose"
)

// Outcome is what an investigation knows beyond its turns.
type Outcome struct {
	ID string
	// Apart are its turns that found another incident.
	Apart []string
	// EndedBy is when the incident was known to be over, where its end was not seen.
	Began, Ended, EndedBy time.Time
	Lead                  string   // the turn of its leading diagnosis
	Feedback              Feedback // on that
	Fix                   string
	Events                []diagnose.Event
}

// finding is a turn's diagnosis.
type finding struct {
	diagnose.Report
	turn Turn
}

// weight orders diagnoses by their claim to lead a post-mortem.
func (f finding) weight() int {
	weight := slices.Index([]diagnose.Verdict{diagnose.InsufficientData, diagnose.NoAnomaly, diagnose.CauseUnclear, diagnose.CauseFound}, f.Verdict)
	switch {
	case !f.Verdict.Trouble():
		return weight
	case f.turn.Feedback.Verdict == "right":
		return 10 + weight
	case f.turn.Feedback.Verdict == "wrong":
		return 2
	default:
		return 1 + weight
	}
}

func (f finding) blames() string {
	if len(f.Suspects) == 0 || !f.Verdict.Trouble() {
		return ""
	}
	s := f.Suspects[0]
	return fmt.Sprint(s.Service, s.Scope, cmp.Or(s.Fault, &diagnose.Fault{}).Kind)
}

// findings returns the turns' diagnoses. A mark of wrong holds for each that blames the same.
func (c Conversation) findings() (all []finding) {
	wrong := map[string]Feedback{}
	for _, t := range c.Turns {
		if t.ID == c.Outcome.Lead {
			t.Feedback = cmp.Or(c.Outcome.Feedback, t.Feedback)
		}
		apart := slices.Contains(c.Outcome.Apart, t.ID) || c.Outcome.ID != "" && cmp.Or(t.InvestigationID, c.Outcome.ID) != c.Outcome.ID
		if r, err := t.Report(); err == nil && !apart {
			all = append(all, finding{r, t})
			if t.Feedback.Verdict == "wrong" {
				wrong[finding{r, t}.blames()] = t.Feedback
			}
		}
	}
	for i, f := range all {
		all[i].turn.Feedback = cmp.Or(f.turn.Feedback, wrong[f.blames()])
	}
	return all
}

// incident gathers a post-mortem's material. The first of the weightiest
// diagnoses leads, and the others of the same time only add to it.
func (c Conversation) incident() report.Incident {
	in := report.Incident{Title: c.Title, Evidence: evidenceOf(c.Turns...), Events: slices.Clone(c.Outcome.Events), Fix: c.Outcome.Fix}
	var lead finding
	if all := c.findings(); len(all) > 0 {
		lead = slices.MaxFunc(all, func(a, b finding) int { return cmp.Compare(a.weight(), b.weight()) })
		if i := slices.IndexFunc(all, func(f finding) bool { return f.turn.ID == c.Outcome.Lead }); i >= 0 && all[i].weight() == lead.weight() {
			lead = all[i]
		}
		in.Diagnosis, in.Wrong, in.RealCause = lead.Report, lead.turn.Feedback.Verdict == "wrong", lead.turn.Feedback.Cause
		for _, f := range all {
			if f.turn.Kind == KindCheck {
				in.Events = append(in.Events, diagnose.Event{Time: f.Window.To, Remark: diagnose.Remark{Summary: "Checked again: " + f.Summary}})
			}
			if f.turn.Feedback.Verdict == "wrong" && f.Verdict.Trouble() && f.blames() != lead.blames() {
				in.Verdicts = append(in.Verdicts, "Another diagnosis was marked wrong: "+f.Summary)
			}
			if len(f.ThenAndNow) > 0 {
				in.Diagnosis.ThenAndNow, in.Checked = f.ThenAndNow, f.Window.To
			}
			sameIncident := f.turn.Kind == KindCheck || f.turn.InvestigationID != "" || !f.Window.Intersect(lead.Window).IsZero()
			if f.Verdict.Trouble() && lead.Verdict.Trouble() && sameIncident {
				in.Diagnosis = widened(in.Diagnosis, f.Report)
			}
		}
		// The investigation has seen more looks than one conversation holds.
		if o, r := c.Outcome, &in.Diagnosis; !o.Began.IsZero() && r.Verdict.Trouble() {
			r.Began, r.Ended, in.EndedBy = o.Began, o.Ended, o.EndedBy
			if r.Status = diagnose.Ongoing; !r.Ended.IsZero() {
				r.Status = diagnose.Recovered
			}
		}
	}
	for _, t := range c.Turns {
		// An answer that rests on another diagnosis is about another time or place.
		_, undiagnosed := t.Report()
		explains := t.ID == lead.turn.ID || (undiagnosed != nil && (lead.turn.ID == "" || citesAny(t.Result.Answer, lead.Report)))
		if t.Kind == KindChat && t.Result.StopReason == agent.Answered && explains && in.Answer == "" && !in.Wrong {
			in.Answer = t.Result.Answer
		}
		switch {
		case t.ID == lead.turn.ID:
			in.Verdicts = append(in.Verdicts, lead.turn.Feedback.sentences()...)
		case undiagnosed != nil:
			in.Verdicts = append(in.Verdicts, t.Feedback.sentences()...)
		}
		for _, u := range t.Result.Unsupported {
			in.Doubts = append(in.Doubts, fmt.Sprintf("Not supported by the evidence: “%s” (%s)", u.Claim, u.Reason))
		}
		for _, gap := range t.Result.NotChecked {
			in.Doubts = append(in.Doubts, "Not checked: "+gap)
		}
	}
	in.Doubts = slices.Compact(slices.Sorted(slices.Values(in.Doubts)))
	return in
}

func citesAny(answer string, r diagnose.Report) bool {
	cited := evidenceID.FindAllString(answer, -1)
	return len(r.Suspects) > 0 && slices.ContainsFunc(r.Suspects[0].Evidence, func(id string) bool { return slices.Contains(cited, id) })
}

// widened adds to r what another look at the same incident saw of its start, end, impact and changes.
func widened(r, other diagnose.Report) diagnose.Report {
	if !other.Began.IsZero() && other.Began.Before(r.Began) {
		r.Began = other.Began
	}
	if other.Window.To.After(r.Window.To) {
		r.Status, r.Ended = other.Status, other.Ended
	}
	r.Window = r.Window.Union(other.Window)
	for _, a := range other.Affected {
		if !slices.ContainsFunc(r.Affected, func(held diagnose.Remark) bool { return held.Service == a.Service }) {
			r.Affected = append(slices.Clip(r.Affected), a)
		}
	}
	for _, change := range other.Changes {
		if !slices.ContainsFunc(r.Changes, func(held diagnose.Event) bool {
			return held.Service == change.Service && held.Summary == change.Summary
		}) {
			r.Changes = append(slices.Clip(r.Changes), change)
		}
	}
	return r
}
