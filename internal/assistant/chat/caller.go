package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/quota"
	"srelens/internal/diagnose"
	"srelens/internal/evidence"
	"srelens/internal/store"
	"srelens/internal/telemetry"
)

// DefaultRetention is how long a conversation is kept after its last turn.
const DefaultRetention = 30 * 24 * time.Hour

// Principal is a verified user.
type Principal struct {
	Org   int64
	User  string // an id that never changes
	Login string
	// Anonymous visitors all look alike, so nothing of theirs is stored but their usage.
	Anonymous bool
}

// Caller is a user, with the settings and rights that hold for one request.
type Caller struct {
	Principal
	Limits    quota.Limits
	QuotaZone *time.Location // where the quota's day starts; nil if none is configured
	Retention time.Duration
	// InvestigationRetention is how long an investigation that the caller starts is kept.
	InvestigationRetention time.Duration
	// Memory, if set, is given each diagnosis, and asked for those like it.
	Memory Investigations

	// MayRead returns nil if the user may read all the sources. Any error denies.
	MayRead func(ctx context.Context, sources []evidence.Source) error
	// Agent builds what a run works with, filtered for the user. It is called in
	// the run, which may outlive the request. release, if set, is called as the run ends.
	Agent func(ctx context.Context, s Setting) (a agent.Agent, release func(), err error)
	// Subject, if set, works out what an investigation is about, or fails with a *FieldError.
	Subject func(ctx context.Context, zone *time.Location, c Context) (Subject, error)
	// SourcesOf, if set, returns what another reader needs the right to, to see a context.
	SourcesOf func(ctx context.Context, c Context) ([]evidence.Source, error)
	// InEffect, if set, reports whether a proposal's dashboard is as it would leave it.
	InEffect func(ctx context.Context, proposal json.RawMessage) (bool, error)
	// Mask, if set, rewrites what the user writes before it is stored.
	Mask func(string) string
	// Teams, if set, lists the ids of the user's teams.
	Teams func(ctx context.Context) ([]string, error)
	// Provenance, if set, says what a reader must know of the data behind a turn's evidence.
	Provenance func([]evidence.Evidence) []string
	// Rights is equal for callers whose Agent gives the same tools over the same
	// sources. They share diagnoses. If it is empty, the user shares with no one.
	Rights string
}

// Setting is what a run's tools take for granted.
type Setting struct {
	RunID string
	Zone  *time.Location
	Scope telemetry.Scope // overrides the configured scope key by key
	// Baseline, if set, is the time that a diagnosis compares with.
	Baseline telemetry.Window
	// Figures, if set, are those of an earlier cause, for a diagnosis to read again.
	Figures []diagnose.Figure
	// Alert is the name of the alert that the run is about, and RunbookURL that alert's link.
	Alert, RunbookURL string
	// Drew is told of the sources behind a call that has no evidence to name them.
	Drew func(...evidence.Source)
}

// Account is the caller as the quota knows them.
func (c Caller) Account() quota.Account {
	return quota.Account{Org: c.Org, User: c.User, Login: c.Login, Limits: c.Limits, Zone: c.QuotaZone}
}

// DefaultZone is the zone of a request that names none: the configured one, or else the server's.
func (c Caller) DefaultZone() *time.Location { return cmp.Or(c.QuotaZone, time.Local) }

func (c Caller) mask(text string) string {
	if c.Mask == nil {
		return text
	}
	return c.Mask(text)
}

func (c Caller) mayRead(ctx context.Context, sources []evidence.Source) error {
	if len(sources) > 0 && (c.MayRead == nil || c.MayRead(ctx, sources) != nil) {
		return ErrForbidden
	}
	return nil
}

func (c Caller) sourcesOf(ctx context.Context, from Context) ([]evidence.Source, error) {
	if c.SourcesOf == nil {
		return nil, nil
	}
	return c.SourcesOf(ctx, from)
}

// withSources returns held, with those of more that it lacks.
func withSources(held, more []evidence.Source) []evidence.Source {
	held = slices.Clip(held)
	for _, source := range more {
		if !slices.Contains(held, source) {
			held = append(held, source)
		}
	}
	return held
}

// owner is whose keys something is stored under.
type owner struct {
	org  int64
	user string
}

func (c Caller) owner() owner { return owner{c.Org, c.User} }

func (o owner) key(parts ...string) string {
	return store.Key(o.org, append([]string{"user", o.user}, parts...)...)
}

func (o owner) conversationKey(id string) string { return o.key("conversation", id) }
func (o owner) listKey() string                  { return o.key("conversations") }
func (o owner) runKey(id string) string          { return o.key("run", id) }
func (o owner) leaseKey(run string) string       { return o.key("run", run, "lease") }
