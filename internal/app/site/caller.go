package site

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"

	"srelens/internal/app/doctor"
	"srelens/internal/app/httpapi"
	"srelens/internal/app/wiring"
	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/chat"
	"srelens/internal/assistant/quota"
	"srelens/internal/auth"
	"srelens/internal/config"
	"srelens/internal/evidence"
	"srelens/internal/incident/runbook"
	"srelens/internal/store"
)

func (s *Site) Reader(user auth.Principal) chat.Caller {
	cfg := s.stack.Config
	c := chat.Caller{
		Principal:              chat.Principal{Org: user.Org, User: user.ID, Login: user.Login, Anonymous: user.Anonymous},
		Limits:                 quota.Limits{DailyTokens: cfg.Limits.DailyTokens, RequestsPerMinute: cfg.Limits.RequestsPerMinute},
		Retention:              cfg.Storage.Retention,
		InvestigationRetention: cfg.Storage.InvestigationRetention,
		Mask:                   s.stack.Masker.Text,
		SourcesOf:              s.stack.ContextSources, InEffect: s.stack.ProposalInEffect,
		// Asked anew each time, since a stream can outlast a right.
		MayRead: func(ctx context.Context, sources []evidence.Source) error {
			return s.authorizer.Grant(ctx, user).MayRead(ctx, sources)
		},
	}
	if cfg.Limits.Timezone != "" {
		c.QuotaZone, _ = config.Zone(cfg.Limits.Timezone) // the settings were validated
	}
	c.Teams = func(ctx context.Context) ([]string, error) { return s.teamsOf(ctx, user, c) }
	return c
}

func (s *Site) Asker(ctx context.Context, user auth.Principal) (chat.Caller, error) {
	grant := s.authorizer.Grant(ctx, user)
	if err := refusal(grant, user); err != nil {
		return chat.Caller{}, err
	}
	c, request := s.Reader(user), trace.SpanContextFromContext(ctx)
	c.Rights, c.Provenance = grant.Key(), s.stack.Provenance
	c.Subject = func(ctx context.Context, zone *time.Location, from chat.Context) (chat.Subject, error) {
		view, err := grant.View(ctx, zone, nil)
		if err != nil {
			return chat.Subject{}, err
		}
		return s.stack.Subject(ctx, view, from)
	}
	c.Agent = func(ctx context.Context, setting chat.Setting) (agent.Agent, func(), error) {
		view, err := grant.View(ctx, setting.Zone, setting.Scope)
		if err != nil {
			return agent.Agent{}, nil, err
		}
		view.Baseline, view.Figures, view.Drew = setting.Baseline, setting.Figures, setting.Drew
		view.Runbooks = wiring.Runbooks{Stored: s.storedRunbooks(ctx), Alert: setting.Alert, URL: setting.RunbookURL}
		a := s.stack.Agent(ctx, view)
		if view.DiscoveryErr != nil {
			a.Tools.Problems = append(a.Tools.Problems, "Grafana's datasources: "+view.DiscoveryErr.Error())
		}
		end := s.watch(trace.ContextWithSpanContext(ctx, request), user, setting.RunID, &a)
		return a, end, nil
	}
	return c, nil
}

// refusal says why a run would have nothing to work with.
func refusal(grant wiring.Grant, user auth.Principal) error {
	switch {
	case errors.Is(grant.Err, auth.ErrOtherOrg):
		return grant.Err
	case !grant.Empty():
		return nil
	case errors.Is(grant.Err, wiring.ErrNoToken):
		return httpapi.Refuse(httpapi.NotConfigured, "%v", grant.Err)
	case grant.Err != nil:
		return httpapi.Refuse(httpapi.Unavailable, "%v", grant.Err)
	case user.Role == auth.Admin:
		return httpapi.Refuse(httpapi.NotConfigured, "there is no datasource to read; add one to Grafana, or to the datasources in SRELens's settings")
	default:
		return httpapi.Refuse(httpapi.Forbidden, "you may query none of the datasources that SRELens reads")
	}
}

// View is what a run of the user's would see. A nil zone is the default one.
func (s *Site) View(ctx context.Context, user auth.Principal, zone *time.Location) (wiring.View, error) {
	grant := s.authorizer.Grant(ctx, user)
	if errors.Is(grant.Err, auth.ErrOtherOrg) {
		return wiring.View{}, grant.Err
	}
	view, err := grant.View(ctx, cmp.Or(zone, s.Reader(user).DefaultZone()), nil)
	view.Runbooks.Stored = s.storedRunbooks(ctx)
	return view, err
}

func (s *Site) storedRunbooks(ctx context.Context) runbook.Library {
	return runbook.Shelf{Store: s.chat.Store(), Org: s.org}.Library(ctx)
}

// teamsOf lists the user's teams among those that have a context.
func (s *Site) teamsOf(ctx context.Context, user auth.Principal, c chat.Caller) ([]string, error) {
	prompts, err := s.chat.TeamPrompts(ctx, c)
	if err != nil {
		return nil, err
	}
	return s.authorizer.TeamsOf(ctx, user, slices.Collect(maps.Keys(prompts)))
}

func (s *Site) SystemPrompt(ctx context.Context, user auth.Principal) ([]string, error) {
	view, err := s.View(ctx, user, nil)
	if err != nil {
		return nil, err
	}
	a := s.stack.Agent(ctx, view)
	if err := s.chat.Personalise(ctx, s.Reader(user), &a.Prompt); err != nil && !errors.Is(err, store.ErrUnavailable) {
		return nil, err
	}
	return a.System(), nil // while storage is down, a run has no personal context either
}

func (s *Site) Detect(ctx context.Context, user auth.Principal) ([]config.Datasource, error) {
	view, err := s.View(ctx, user, nil)
	if err != nil {
		return nil, err
	}
	if view.DiscoveryErr != nil { // saving a list without them would switch them off
		return nil, httpapi.Refuse(httpapi.Unavailable, "%v", view.DiscoveryErr)
	}
	return doctor.Propose(ctx, s.stack.Config, s.stack.Checkup(view)), nil
}
