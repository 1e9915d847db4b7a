package diagnose

import (
	"time"

	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// Verdict is a diagnosis in one word.
type Verdict string

// The verdicts.
const (
	// CauseFound: something is wrong, and the first suspect is the origin.
	CauseFound Verdict = "cause_found"
	// CauseUnclear: something is wrong, and the evidence does not single out the origin.
	CauseUnclear Verdict = "cause_unclear"
	// NoAnomaly: everything that could show trouble was read, and none does.
	NoAnomaly Verdict = "no_anomaly"
	// InsufficientData: no trouble was seen, but something that could show it was not read.
	InsufficientData Verdict = "insufficient_data"
)

// Trouble reports whether the verdict says that something is wrong.
func (v Verdict) Trouble() bool { return v == CauseFound || v == CauseUnclear }

// Status says whether trouble goes on at the end of the data that was read.
type Status string

// The statuses.
const (
	Ongoing   Status = "ongoing"
	Recovered Status = "recovered"
)

// Confidence grades a found cause by how strong its evidence is and how far it
// leads the next suspect.
type Confidence string

// The levels of confidence.
const (
	High   Confidence = "high"
	Medium Confidence = "medium"
	Low    Confidence = "low"
)

// Report is a finished diagnosis. Its JSON form is a public contract. Times are
// in the request's zone.
type Report struct {
	Verdict    Verdict    `json:"verdict"`
	Confidence Confidence `json:"confidence,omitempty"` // only with CauseFound
	// Summary is the verdict in a sentence, to be read first.
	Summary string `json:"summary"`
	// Status and Began come with trouble, and Ended once it has recovered. They
	// may lie outside Window.
	Status Status    `json:"status,omitempty"`
	Began  time.Time `json:"began,omitzero"`
	Ended  time.Time `json:"ended,omitzero"`
	// ToTellApart, with CauseUnclear, says what would single out the origin.
	ToTellApart string `json:"to_tell_apart,omitempty"`

	Window   telemetry.Window `json:"window"`
	Baseline telemetry.Window `json:"baseline"`
	Scope    telemetry.Scope  `json:"scope,omitempty"`
	// Notes say what was decided for the asker, such as the window or the scope.
	Notes []string `json:"notes,omitempty"`
	// Suspects are ranked, and listed whatever the verdict.
	Suspects []Suspect `json:"suspects"`
	// Affected is the blast radius: services that suffer from the cause.
	Affected []Remark `json:"affected,omitempty"`
	// Calls is the part of the call graph between the causes and the affected.
	Calls []Call `json:"calls,omitempty"`
	// Changes are the releases, restarts and the like around the window, in time order.
	Changes []Event `json:"changes,omitempty"`
	// Timeline orders onsets, restarts and version changes.
	Timeline []Event `json:"timeline,omitempty"`
	// OtherIncidents are further anomalous periods in the range that was searched.
	OtherIncidents []telemetry.Window  `json:"other_incidents,omitempty"`
	RuledOut       []Remark            `json:"ruled_out,omitempty"`
	Evidence       []evidence.Evidence `json:"evidence"` // numbered from E1
	NotChecked     []string            `json:"not_checked"`
	Requests       int                 `json:"requests"` // sent to the backends

	// ThenAndNow, in a check, sets the figures of the cause that is checked against the present.
	ThenAndNow []Comparison `json:"then_and_now,omitempty"`
	// Figures are what a check of this report would read.
	Figures []Figure `json:"-"`

	Runbooks        []Runbook `json:"runbooks,omitempty"`
	Similar         []Similar `json:"similar,omitempty"`
	InvestigationID string    `json:"investigation_id,omitempty"` // where there is a store
}

// Suspect is something that may have caused the incident.
type Suspect struct {
	// Service names the suspect, which Kind may show to be something else.
	Service string `json:"service"`
	Kind    Kind   `json:"kind"`
	// Scope tells it from others of its name, such as another namespace's.
	Scope telemetry.Scope `json:"scope,omitempty"`
	// Datasources are the uids of those that show its trouble, where a signal has several.
	Datasources []string `json:"datasources,omitempty"`
	Operation   string   `json:"operation,omitempty"`
	Score       float64  `json:"score"` // from 0 to 1
	// Cause is set on the suspects that the verdict blames: the first, and any
	// other whose fault is independent of it.
	Cause    bool     `json:"cause"`
	Summary  string   `json:"summary"`
	Evidence []string `json:"evidence"`
	// Findings are the summary's sentences, each with its own evidence.
	Findings []Remark `json:"findings"`
	// Fault is set on the first suspect under a verdict of trouble, and on every cause.
	Fault *Fault `json:"fault,omitempty"`
}

// Kind is the sort of thing that a suspect is.
type Kind string

// The kinds of suspect.
const (
	KindService    Kind = "service"
	KindDependency Kind = "dependency" // a database, cache or outside service
	KindNode       Kind = "node"
	KindNamespace  Kind = "namespace"
	KindZone       Kind = "zone"
)

// Remark is one statement, with the evidence behind it.
type Remark struct {
	Service  string   `json:"service,omitempty"`
	Summary  string   `json:"summary"`
	Evidence []string `json:"evidence,omitempty"`
}

// Event is a remark about a moment.
type Event struct {
	Time time.Time `json:"time"`
	Remark
}

// Call says that one thing calls another.
type Call struct {
	From string `json:"from"`
	To   string `json:"to"`
}
