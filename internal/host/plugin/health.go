package plugin

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"srelens/internal/app/doctor"
	"srelens/internal/app/httpapi"
	"srelens/internal/auth"
	"srelens/internal/grafana"
)

// CheckHealth is open to every user, so it is cheap, and calls no model and no
// datasource. Its reasons name servers and keys, so only an administrator gets them.
func (p *Plugin) CheckHealth(ctx context.Context, req *backend.CheckHealthRequest) (*backend.CheckHealthResult, error) {
	s := p.site(req.PluginContext)
	caller := req.PluginContext.User
	_, err := s.verify(ctx, caller, req.GetHTTPHeader(grafana.IDHeader))
	// Where no token can be checked, Grafana's word must do, or nobody could learn why.
	isAdmin := !errors.Is(err, auth.ErrUnauthenticated) && caller.Login != "" && auth.Role(caller.Role) == auth.Admin

	checks := []doctor.Check{s.checkSettings()}
	if s.broken == nil {
		checks = append(checks, s.checkAccount(ctx), s.checkStorage(ctx, false))
	}
	if errors.Is(err, grafana.ErrNoKeys) {
		identity := doctor.NewCheck("identity", "")
		identity.Add(doctor.Failed, "Nobody can be identified: "+err.Error()+". "+fixGrafanaURL, "")
		checks = append(checks, identity)
	}
	result := &backend.CheckHealthResult{Status: backend.HealthStatusOk}
	var said []string
	for _, c := range checks {
		if c.Status == doctor.Failed {
			result.Status = backend.HealthStatusError
		}
		switch {
		case isAdmin || c.Kind == "storage":
			for _, problem := range c.Problems {
				said = append(said, strings.TrimSuffix(problem.What, ".")+".")
			}
		case c.Status == doctor.Failed && s.broken != nil:
			said = append(said, httpapi.ErrBroken.Error())
		case c.Status == doctor.Failed:
			said = append(said, "SRELens cannot read Grafana; an administrator can see why on its settings page.")
		}
	}
	if result.Status == backend.HealthStatusOk {
		said = slices.Insert(said, 0, "SRELens is ready.")
	}
	result.Message = strings.Join(slices.Compact(said), " ")
	return result, nil
}
