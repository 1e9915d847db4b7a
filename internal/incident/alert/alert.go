// Package alert turns alerts into investigations. A webhook only puts them on a
// queue in the store, and the workers of any replica do the rest.
package alert

import (
	"context"
	"errors"
	"time"

	"srelens/internal/assistant/chat"
	"srelens/internal/config"
	"srelens/internal/evidence"
	"srelens/internal/incident/notify"
	"srelens/internal/source/mask"
	"srelens/internal/store"
	"srelens/internal/telemetry"
)

const (
	defaultMaxQueued = 1000
	// memory is how long a group is remembered after it was last heard of.
	memory = 7 * 24 * time.Hour
	// skew allows for two evaluators of one rule, which differ on when it began to fire.
	skew = time.Minute
)

// ErrRefused marks a failure that waiting would not mend.
var ErrRefused = errors.New("alerts are refused")

// Access is what a service account may do at one moment, and under which settings.
type Access struct {
	Caller chat.Caller
	Config config.Config
	Mask   *mask.Masker
	// Catalog returns the datasources that the account may query.
	Catalog func(context.Context, *time.Location) (telemetry.Catalog, error)
	// RuleSources returns what a reader needs the right to, to see the alerts of Grafana's rules.
	RuleSources func(ctx context.Context, uids []string) ([]evidence.Source, error)
	// Link returns the address of an investigation.
	Link func(id string) string
}

// zone is that of an alert's investigation and its notifications.
func (a Access) zone() *time.Location {
	zone, _ := config.Zone(a.Config.Alerts.Timezone) // the settings were validated
	return zone
}

// Options place a service in its plugin.
type Options struct {
	Org  int64
	Chat *chat.Service
	// Access is asked before each step of the work, since rights and settings
	// change while it waits. Unless its error is ErrRefused, it is asked again later.
	Access func(ctx context.Context, account string) (Access, error)
	// Finished is told how the work on each accepted group ended.
	Finished func(account, name string, outcome Outcome, cause error)
	// Notified is told of each delivery, and why it failed.
	Notified func(to config.Receiver, err error)
}

// Service takes one org's alerts and works on them. It is safe for concurrent use.
type Service struct {
	Options
	store  store.Store
	queued chan struct{} // wakes a worker
	posted chan struct{} // wakes the deliveries
	sendTo func(context.Context, config.Receiver, notify.Message, string, func(string) string) (string, error)
}

// New returns a service, which does no work until Work is called.
func New(o Options) *Service {
	return &Service{Options: o, store: o.Chat.Store(), queued: make(chan struct{}, workers), posted: make(chan struct{}, 1), sendTo: notify.Send}
}

func (s *Service) key(parts ...string) string {
	return store.Key(s.Org, append([]string{"alerts"}, parts...)...)
}

// The queues, in the order in which they are worked on.
const (
	resolutions = "resolutions"
	severe      = "severe"
	usual       = "queue"
	checks      = "checks"
)

func (s *Service) queue(name string, limit int) store.Queue {
	return store.Queue{Store: s.store, Key: s.key(name), Limit: limit, Keep: memory}
}

func (s *Service) wake() {
	select {
	case s.queued <- struct{}{}:
	default:
	}
}
