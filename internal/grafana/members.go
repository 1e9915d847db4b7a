package grafana

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"srelens/internal/auth"
	"srelens/internal/source/remote"
)

// ErrNoMember is the error of a search that found no user.
var ErrNoMember = errors.New("no such user")

// Member finds a user of the token's org by login or e-mail address. For "" it
// picks a Viewer, or else an Editor.
func (c *Client) Member(ctx context.Context, name string) (auth.Principal, error) {
	members, err := c.members(ctx, name)
	if err != nil {
		return auth.Principal{}, err
	}
	for _, role := range []auth.Role{auth.Viewer, auth.Editor} {
		for _, m := range members {
			named := name != "" && (strings.EqualFold(m.Login, name) || strings.EqualFold(m.Email, name))
			if named || (name == "" && m.Role == role && !m.IsDisabled) {
				return m.user(), nil
			}
		}
	}
	return auth.Principal{}, ErrNoMember
}

// Members lists the first thousand users of the token's org.
func (c *Client) Members(ctx context.Context) (users []auth.Principal, _ error) {
	members, err := c.members(ctx, "")
	for _, m := range members {
		users = append(users, m.user())
	}
	return users, err
}

type orgUser struct {
	OrgID, UserID int64
	Login, Email  string
	Role          auth.Role
	IsDisabled    bool
}

func (m orgUser) user() auth.Principal {
	return auth.Principal{Org: m.OrgID, ID: "user:" + strconv.FormatInt(m.UserID, 10), Login: m.Login, Role: m.Role}
}

func (c *Client) members(ctx context.Context, query string) (members []orgUser, _ error) {
	if err := c.http.Decode(ctx, remote.Request{Path: "api/org/users", Query: url.Values{"query": {query}, "limit": {"1000"}}}, &members); err != nil {
		return nil, fmt.Errorf("cannot list the org's users: %w", err)
	}
	return members, nil
}
