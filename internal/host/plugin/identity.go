package plugin

import (
	"context"
	"errors"
	"net/http"

	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"srelens/internal/app/httpapi"
	"srelens/internal/app/wiring"
	"srelens/internal/auth"
	"srelens/internal/grafana"
)

var errUncheckable = httpapi.Refuse(httpapi.Unavailable,
	"SRELens cannot check who you are; an administrator can see why on its settings page, or in Grafana's log")

// Identify logs why a caller is refused, and does not tell them: they are nobody yet.
func (s *site) Identify(r *http.Request) (auth.Principal, error) {
	user, err := s.verify(r.Context(), backend.UserFromContext(r.Context()), r.Header.Get(grafana.IDHeader))
	if err != nil {
		s.log.Warn("A caller was refused", "error", err)
	}
	switch {
	case errors.Is(err, auth.ErrUnauthenticated):
		return auth.Principal{}, auth.ErrUnauthenticated
	case err != nil && s.broken != nil:
		return auth.Principal{}, httpapi.ErrBroken
	case err != nil:
		return auth.Principal{}, errUncheckable
	case user.Anonymous && (s.stack == nil || !s.stack.Config.Access.Anonymous):
		return auth.Principal{}, httpapi.Refuse(httpapi.Unauthenticated, "sign in to use SRELens")
	default:
		return user, nil
	}
}

// verify fails with ErrUnauthenticated for a caller who is disproved, and otherwise if it cannot tell.
func (s *site) verify(ctx context.Context, caller *backend.User, token string) (auth.Principal, error) {
	switch {
	case caller == nil:
		return auth.Principal{}, errors.Join(auth.ErrUnauthenticated, errors.New("no user was named"))
	case s.verifier == nil:
		return auth.Principal{}, s.broken
	}
	return s.verifier.Verify(ctx, token, auth.Principal{Org: s.org, Login: caller.Login, Role: auth.Role(caller.Role)}, s.serviceAccount)
}

// serviceAccount returns one of the org's service accounts as Grafana has it now.
func (s *site) serviceAccount(ctx context.Context, org int64, id string) (auth.Principal, error) {
	switch {
	case s.broken != nil:
		return auth.Principal{}, httpapi.ErrBroken
	case s.stack.Grafana == nil:
		return auth.Principal{}, httpapi.Refuse(httpapi.NotConfigured, "%v", wiring.ErrNoToken)
	default:
		return s.stack.Grafana.ServiceAccount(ctx, org, id)
	}
}
