// Package site is the application behind the routes, the same under every host:
// one org's runs, alerts, metrics and audit, under one version of its settings.
package site

import (
	"cmp"
	"context"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"

	"srelens/internal/app/wiring"
	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/chat"
	"srelens/internal/auth"
	"srelens/internal/incident/alert"
)

// Authorizer is how a host decides who may do what.
type Authorizer interface {
	// Grant says what the user may reach now.
	Grant(ctx context.Context, user auth.Principal) wiring.Grant
	// TeamsOf returns those of the teams that the user is in.
	TeamsOf(ctx context.Context, user auth.Principal, among []string) ([]string, error)
	// AlertSender returns the user as whom an account's alerts are investigated.
	// The error is an alert.ErrRefused unless waiting may mend it.
	AlertSender(ctx context.Context, account string) (auth.Principal, error)
}

// Options place a site in its host.
type Options struct {
	Org        int64
	Authorizer Authorizer
	// Link returns the address of an investigation's page.
	Link func(id string) string
	// Stack and Chat are nil while the settings are broken. Then the site only
	// records requests, and its host must refuse every sender of alerts.
	Stack  *wiring.Stack
	Chat   *chat.Service
	Log    Logger
	Tracer trace.Tracer
	// Current returns the org's newest site.
	Current func() *Site
}

// Site is the part of httpapi.App that all hosts share. It does not change once it is made.
type Site struct {
	org        int64
	authorizer Authorizer
	link       func(id string) string
	log        Logger
	tracer     trace.Tracer

	stack    *wiring.Stack
	chat     *chat.Service
	alerts   *alert.Service
	replaced chan struct{} // closed when the org has a newer site
}

// New returns a site, which does no work of its own until WorkOnAlerts is called.
func New(o Options) *Site {
	s := &Site{
		org: o.Org, authorizer: o.Authorizer, link: o.Link, log: o.Log, tracer: o.Tracer,
		stack: o.Stack, chat: o.Chat, replaced: make(chan struct{}),
	}
	if s.stack != nil {
		s.alerts = s.newAlerts(o.Current)
	}
	return s
}

func (s *Site) Chat() *chat.Service { return s.chat }
func (s *Site) HasModel() bool      { return s.stack.Model != nil }

// Retire makes way for a newer site. The runs under way keep their gateways until they must have ended.
func (s *Site) Retire() {
	close(s.replaced)
	if s.stack != nil {
		held := wiring.Stack{Gateways: s.stack.Gateways} // the rest can be freed meanwhile
		time.AfterFunc(cmp.Or(s.stack.Config.Limits.RunTimeout, agent.DefaultLimits.Deadline)+2*time.Minute, held.Close)
	}
}

// Close ends the sessions with gateways now.
func (s *Site) Close() {
	if s.stack != nil {
		s.stack.Close()
	}
}

// Logger is what both Grafana's logger and slog's can do.
type Logger interface {
	Info(message string, args ...any)
	Warn(message string, args ...any)
	Error(message string, args ...any)
}

// With returns a logger that adds args to each line.
func With(log Logger, args ...any) Logger { return labelled{log, args} }

type labelled struct {
	log  Logger
	args []any
}

func (l labelled) Info(m string, args ...any)  { l.log.Info(m, slices.Concat(l.args, args)...) }
func (l labelled) Warn(m string, args ...any)  { l.log.Warn(m, slices.Concat(l.args, args)...) }
func (l labelled) Error(m string, args ...any) { l.log.Error(m, slices.Concat(l.args, args)...) }
