package investigation

import (
	"strings"
	"time"
)

// Mark is an incident as a dashboard's timeline shows it.
type Mark struct {
	ID string
	// To is zero unless the incident is known to be over.
	From, To time.Time
	Lines    []string
}

// Mark words a record for a dashboard. A cause that was marked wrong is left out.
func (r *Record) Mark() (Mark, error) {
	m := Mark{ID: r.ID, From: r.Began, To: r.Ended, Lines: []string{"Incident: " + strings.TrimPrefix(r.Title, "Investigation of ")}}
	if m.From.IsZero() {
		return m, invalid("no trouble was seen, so there is no incident to mark")
	}
	if r.Feedback.Verdict != "wrong" {
		m.Lines = append(m.Lines, citation.ReplaceAllString(r.Finding, ""))
	} else if r.Feedback.Cause != "" {
		m.Lines = append(m.Lines, "Cause: "+r.Feedback.Cause)
	}
	if r.Resolution.Text != "" {
		m.Lines = append(m.Lines, "Fixed by: "+r.Resolution.Text)
	}
	if m.To.IsZero() && r.EndedBy.After(m.From) {
		m.To, m.Lines = r.EndedBy, append(m.Lines, "It may have ended sooner than is marked.")
	}
	return m, nil
}
