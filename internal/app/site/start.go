package site

import (
	"context"
	"slices"
	"sync"
	"time"

	grafanatools "srelens/internal/assistant/toolset/grafana"
	"srelens/internal/auth"
	"srelens/internal/telemetry"
	"srelens/internal/telemetry/lookup"
)

// mostOffered keeps the page's pickers small. Any other name can still be typed.
const mostOffered = 1000

type startingPoints struct {
	Alerts       []grafanatools.Firing `json:"alerts"`
	Services     []string              `json:"services"`
	Scopes       map[string][]string   `json:"scopes"`
	DefaultScope telemetry.Scope       `json:"default_scope,omitempty"`
	Coverage     telemetry.Window      `json:"coverage,omitzero"`
	NotChecked   []string              `json:"not_checked,omitempty"`
}

func (s *Site) StartingPoints(ctx context.Context, user auth.Principal, zone *time.Location, scope telemetry.Scope) (any, error) {
	points := startingPoints{Alerts: []grafanatools.Firing{}, Services: []string{}, Scopes: map[string][]string{}}
	if s.chat.Paused(ctx, s.Reader(user)) {
		points.NotChecked = []string{"alerts and services: they are not listed during a pause"}
		return points, nil
	}
	view, err := s.View(ctx, user, zone)
	if err != nil {
		return nil, err
	}
	points.DefaultScope, points.Coverage = view.Scope, view.Coverage
	if view.DiscoveryErr != nil {
		points.NotChecked = append(points.NotChecked, "Grafana's datasources: "+view.DiscoveryErr.Error())
	}
	window := view.Recent()
	var mu sync.Mutex
	offer := func(field string, within telemetry.Scope) []string {
		values, complete := lookup.Values(ctx, view.Catalog, field, within, window)
		mu.Lock()
		defer mu.Unlock()
		if !complete && !view.Catalog.Empty() {
			points.NotChecked = append(points.NotChecked, field+": not every datasource could list its names")
		}
		if values = values[:min(len(values), mostOffered)]; field != telemetry.FieldService && len(values) > 0 {
			points.Scopes[field] = values
		}
		return values
	}
	var listing sync.WaitGroup
	for _, key := range telemetry.ScopeKeys {
		listing.Go(func() { offer(key, nil) })
	}
	listing.Go(func() {
		within := view.Scope.With(scope)
		if resolved, _, err := lookup.Scope(ctx, view.Catalog, within, window); err == nil { // a scope that is not there has no services
			within = resolved
		}
		points.Services = offer(telemetry.FieldService, within)
	})
	firing, err := s.stack.FiringAlerts(ctx, view)
	listing.Wait()
	if points.Alerts = append(points.Alerts, firing...); err != nil {
		points.NotChecked = append(points.NotChecked, "alerts: "+err.Error())
	}
	slices.Sort(points.NotChecked)
	return points, nil
}
