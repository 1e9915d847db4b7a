// Package investigation keeps what an org has learned of each incident: its
// diagnoses, its alerts, what people made of them and what fixed it.
package investigation

import (
	"slices"
	"time"

	"srelens/internal/assistant/chat"
	"srelens/internal/diagnose"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// DefaultRetention is how long an investigation is kept from its start.
const DefaultRetention = 365 * 24 * time.Hour

const (
	maxTurns      = 30
	maxAlerts     = 1000
	maxDeliveries = 100
	// gap is how far apart two periods may be, and still belong to one incident.
	gap = 30 * time.Minute
)

// Status is where an investigation stands.
type Status string

// The statuses.
const (
	// Open: an alert still fires, or trouble was seen and its end was not.
	Open Status = "open"
	// Resolved: its alerts have resolved or, without any, the trouble has ended. A recorded fix also resolves it.
	Resolved Status = "resolved"
	// Failed: there is no diagnosis.
	Failed Status = "failed"
	// Closed: no alert fired, and no trouble was seen.
	Closed Status = "closed"
)

// Statuses lists them all.
var Statuses = []Status{Open, Resolved, Failed, Closed}

// Summary is an investigation as a list shows it.
type Summary struct {
	// Its alert is the first, and its verdict and finding are the leading diagnosis's.
	chat.Summary
	Status     Status          `json:"status"`
	Service    string          `json:"service,omitempty"` // what was asked about
	Scope      telemetry.Scope `json:"scope,omitempty"`
	Cause      Cause           `json:"cause,omitzero"`
	Began      time.Time       `json:"began,omitzero"`
	Ended      time.Time       `json:"ended,omitzero"`
	EndedBy    time.Time       `json:"ended_by,omitzero"` // when it was first known to be over
	Failure    string          `json:"failure,omitempty"` // why the latest attempt gave no diagnosis
	Feedback   chat.Feedback   `json:"feedback,omitzero"` // on the leading diagnosis
	Resolution Resolution      `json:"resolution,omitzero"`
}

// Marked returns the finding, which is never offered without a mark of wrong.
func (s Summary) Marked() string {
	if s.Feedback.Verdict == "wrong" {
		return "Marked wrong: " + s.Finding
	}
	return s.Finding
}

// Details are the rest of what a reader is shown.
type Details struct {
	Owner      string      `json:"owner"` // the login of whoever started it
	Alerts     []Alert     `json:"alerts,omitempty"`
	Diagnoses  []Diagnosis `json:"diagnoses,omitempty"`
	Notes      []string    `json:"notes,omitempty"`
	Deliveries []Delivery  `json:"deliveries,omitempty"`
}

// Record is an investigation without its turns. Its JSON form is stored.
type Record struct {
	Summary
	Details
	User         string            `json:"user"`
	Conversation string            `json:"conversation,omitempty"` // the one that started it
	Turns        []string          `json:"turns,omitempty"`
	Lead         string            `json:"lead,omitempty"` // the turn of the leading diagnosis
	Window       telemetry.Window  `json:"window,omitzero"`
	Sources      []evidence.Source `json:"sources"`
	// Restricted holds, by turn, the further sources of a diagnosis that another person added. Only
	// those who may read them see that turn, and it changes nothing that the other readers see.
	Restricted   map[string][]evidence.Source `json:"restricted,omitempty"`
	Involved     []string                     `json:"involved,omitempty"`      // those blamed or affected
	LastEvidence int                          `json:"last_evidence,omitempty"` // the highest number
	Words        string                       `json:"words,omitempty"`         // of its questions and answers, for a search
	Expires      time.Time                    `json:"expires"`
}

// Cause is the first suspect of a diagnosis that found trouble.
type Cause struct {
	Service string             `json:"service"`
	Scope   telemetry.Scope    `json:"scope,omitempty"`
	Kind    diagnose.FaultKind `json:"kind,omitempty"`
	Signs   string             `json:"signs,omitempty"`
}

// CauseOf returns the zero value for a report without trouble or suspects.
func CauseOf(r diagnose.Report) Cause {
	if !r.Verdict.Trouble() || len(r.Suspects) == 0 {
		return Cause{}
	}
	s := r.Suspects[0]
	cause := Cause{Service: s.Service, Scope: r.Scope.With(s.Scope), Signs: s.Summary}
	if s.Fault != nil {
		cause.Kind, cause.Signs = s.Fault.Kind, s.Fault.Summary
	}
	return cause
}

// agree compares the keys that both scopes have.
func agree(a, b telemetry.Scope) bool {
	for key := range a {
		if value := b[key]; value != "" && value != a[key] {
			return false
		}
	}
	return true
}

func (c Cause) sameEntity(other Cause) bool {
	return c.Service != "" && c.Service == other.Service && agree(c.Scope, other.Scope)
}

// Same reports whether both blame one thing for one kind of fault.
func (c Cause) Same(other Cause) bool { return c.sameEntity(other) && c.Kind == other.Kind }

// Diagnosis is what one turn concluded.
type Diagnosis struct {
	Turn     string           `json:"turn"`
	Time     time.Time        `json:"time"`
	Verdict  diagnose.Verdict `json:"verdict"`
	Summary  string           `json:"summary"`
	Feedback chat.Feedback    `json:"feedback,omitzero"`
	// OtherIncident marks a check that found trouble which began after this incident.
	OtherIncident bool `json:"other_incident,omitempty"`
}

// Alert is one firing of a group of alerts.
type Alert struct {
	ID string `json:"id"`
	chat.Alert
	Summary  string    `json:"summary,omitempty"`
	Service  string    `json:"service,omitempty"`
	Began    time.Time `json:"began"`
	Resolved time.Time `json:"resolved,omitzero"`
	// Untracked marks an alert of release 0.1, whose end will never be known.
	Untracked bool `json:"untracked,omitempty"`
}

// Resolution says what fixed an incident.
type Resolution struct {
	Text string    `json:"text"`
	By   string    `json:"by"`
	Time time.Time `json:"time"`
}

// Delivery is a message to a receiver.
type Delivery struct {
	Message  string    `json:"message"`
	Receiver string    `json:"receiver"`
	Event    string    `json:"event"`
	Time     time.Time `json:"time"`
	Error    string    `json:"error,omitempty"`
}

// AddAlert adds an alert, once.
func (r *Record) AddAlert(a Alert) {
	if r.Alert == nil {
		r.Alert = &a.Alert
	}
	if len(r.Alerts) < maxAlerts && !slices.ContainsFunc(r.Alerts, func(held Alert) bool { return held.ID == a.ID }) {
		r.Alerts = append(r.Alerts, a)
	}
}

// ResolveAlert notes the end of an alert. That of the last bounds the incident's end.
func (r *Record) ResolveAlert(id string, at time.Time) {
	if i := slices.IndexFunc(r.Alerts, func(a Alert) bool { return a.ID == id }); i >= 0 {
		r.Alerts[i].Resolved = at
	}
	if !r.Firing() && !r.Began.IsZero() && r.EndedBy.IsZero() && len(r.Alerts) > 0 {
		r.EndedBy = slices.MaxFunc(r.Alerts, func(a, b Alert) int { return a.Resolved.Compare(b.Resolved) }).Resolved
	}
}

// AddDelivery notes a delivery, in place of an earlier note of the same.
func (r *Record) AddDelivery(d Delivery) {
	r.Deliveries = slices.DeleteFunc(r.Deliveries, func(held Delivery) bool { return held.Message == d.Message && held.Receiver == d.Receiver })
	r.Deliveries = append(r.Deliveries[max(0, len(r.Deliveries)+1-maxDeliveries):], d)
}

// AddSources restricts the record to those who may also read these.
func (r *Record) AddSources(sources ...evidence.Source) {
	for _, source := range sources {
		if !slices.Contains(r.Sources, source) {
			r.Sources = append(r.Sources, source)
		}
	}
}

// Firing reports whether any of its alerts has yet to resolve.
func (r *Record) Firing() bool {
	return slices.ContainsFunc(r.Alerts, func(a Alert) bool { return a.Resolved.IsZero() && !a.Untracked })
}

// noted reports whether someone wrote a fix or a judgement on it.
func (r *Record) noted() bool { return r.Resolution.Text != "" || r.Feedback.Verdict != "" }
