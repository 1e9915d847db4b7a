package grafana

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"srelens/internal/auth"
	"srelens/internal/source/remote"
)

// ErrAccountGone is the error of a service account that can no longer act.
var ErrAccountGone = errors.New("the service account is disabled or deleted")

// ServiceAccount returns an account, by an id such as service-account:7, as it
// is now. Work that outlasts a request cannot go by the role that came with it.
func (c *Client) ServiceAccount(ctx context.Context, org int64, id string) (auth.Principal, error) {
	if err := c.CheckOrg(ctx, org); err != nil {
		return auth.Principal{}, err
	}
	user, err := c.access.accounts.get(ctx, id)
	user.Org = org
	return user, err
}

func (a *access) readAccount(ctx context.Context, id string) (auth.Principal, error) {
	var account struct {
		Login      string
		Role       auth.Role
		IsDisabled bool
	}
	err := a.http.Decode(ctx, remote.Request{Path: "api/serviceaccounts/" + strings.TrimPrefix(id, auth.AccountPrefix)}, &account)
	switch {
	case remote.Status(err) == http.StatusNotFound, account.IsDisabled:
		return auth.Principal{}, ErrAccountGone
	case err != nil:
		return auth.Principal{}, fmt.Errorf("cannot look up %s, which takes serviceaccounts:read: %w", id, err)
	default:
		return auth.Principal{ID: id, Login: account.Login, Role: account.Role}, nil
	}
}
