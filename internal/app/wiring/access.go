package wiring

import (
	"context"
	"strings"

	"srelens/internal/app/doctor"
	"srelens/internal/auth"
	"srelens/internal/grafana"
)

// CheckAccess tries Grafana's content, and says what the user with this login
// would get. It returns nothing unless the service account is of the org.
func (s *Stack) CheckAccess(ctx context.Context, org int64, login string) []doctor.Check {
	if s.Grafana == nil || s.Grafana.CheckOrg(ctx, org) != nil {
		return nil
	}
	return doctor.Access{Client: s.Grafana, Content: s.content, Grant: func(ctx context.Context, user auth.Principal) (*grafana.Rights, []string, error) {
		g := s.Grant(ctx, user)
		sources := g.sources()
		for i, name := range sources {
			sources[i] = strings.TrimSuffix(name, "/") // a gateway's
		}
		return g.rights, sources, g.Err
	}}.Check(ctx, login)
}
