package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"srelens/internal/app/httpapi"
	"srelens/internal/app/wiring"
	"srelens/internal/auth"
	"srelens/internal/grafana"
	"srelens/internal/incident/alert"
)

// This file asks Grafana what the application needs to know of an org's people.

func (s *site) Grant(ctx context.Context, user auth.Principal) wiring.Grant {
	return s.stack.Grant(ctx, user)
}

// grafanaOf returns the client of Grafana, if it speaks for this org.
func (s *site) grafanaOf(ctx context.Context) (*grafana.Client, error) {
	if s.stack.Grafana == nil {
		return nil, wiring.ErrNoToken
	}
	return s.stack.Grafana, s.stack.Grafana.CheckOrg(ctx, s.org)
}

func (s *site) Teams(ctx context.Context) ([]auth.Team, error) {
	client, err := s.grafanaOf(ctx)
	if errors.Is(err, wiring.ErrNoToken) {
		return nil, httpapi.Refuse(httpapi.NotConfigured, "%v", err)
	}
	if err != nil {
		return nil, err
	}
	return client.Teams(ctx)
}

func (s *site) Users(ctx context.Context) ([]auth.Principal, error) {
	client, err := s.grafanaOf(ctx)
	if err != nil {
		return nil, err
	}
	return client.Members(ctx)
}

func (s *site) TeamsOf(ctx context.Context, user auth.Principal, among []string) ([]string, error) {
	client, err := s.grafanaOf(ctx)
	if err != nil {
		return nil, err
	}
	return client.TeamsOf(ctx, user, among)
}

func (s *site) AlertSender(ctx context.Context, account string) (auth.Principal, error) {
	if s.broken == nil && !slices.Contains(s.stack.Config.Alerts.ServiceAccounts, account) {
		return auth.Principal{}, fmt.Errorf("%w: %s is not among the alerts.service_accounts in SRELens's settings", alert.ErrRefused, account)
	}
	user, err := s.serviceAccount(ctx, s.org, account)
	if errors.Is(err, grafana.ErrAccountGone) {
		err = fmt.Errorf("%w: %w", alert.ErrRefused, err)
	}
	return user, err
}

func (s *site) investigationLink(id string) string {
	return fmt.Sprintf("%s/a/%s/investigations/%s?orgId=%d", strings.TrimRight(s.publicURL, "/"), ID, id, s.org)
}
