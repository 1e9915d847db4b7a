package site

import (
	"context"

	"srelens/internal/app/httpapi"
	"srelens/internal/auth"
	"srelens/internal/incident/investigation"
)

func (s *Site) Editable(ctx context.Context, user auth.Principal) ([]httpapi.Dashboard, error) {
	return s.authorizer.Grant(ctx, user).Editable(ctx)
}

func (s *Site) ProposeAnnotation(ctx context.Context, user auth.Principal, m investigation.Mark, dashboard string) (httpapi.Proposed, error) {
	return s.authorizer.Grant(ctx, user).ProposeAnnotation(ctx, m, dashboard, s.link(m.ID))
}
