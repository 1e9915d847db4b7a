package grafana

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"srelens/internal/auth"
	"srelens/internal/source/remote"
	"srelens/internal/telemetry"
)

// The actions of Grafana's access control that SRELens asks about.
const (
	QueryDatasources = "datasources:query"
	ReadFolders      = "folders:read"
	ReadDashboards   = "dashboards:read"
	CreateDashboards = "dashboards:create"
	WriteDashboards  = "dashboards:write"
	DeleteDashboards = "dashboards:delete"
	ReadAlertRules   = "alert.rules:read"
	ReadAnnotations  = "annotations:read"
)

// Rights is what one user may do in Grafana. It is safe for concurrent use.
type Rights struct {
	User   auth.Principal
	client *Client
	scopes map[string][]string // by action
}

// NewRights returns the rights that scopes, by action, give a user. Without
// any they allow nothing, and c may be nil.
func NewRights(c *Client, user auth.Principal, scopes map[string][]string) *Rights {
	return &Rights{User: user, client: c, scopes: scopes}
}

// AllRights allows every action, so that only the client's token limits what the user reads.
func AllRights(c *Client, user auth.Principal) *Rights {
	scopes := map[string][]string{}
	for _, action := range []string{
		QueryDatasources, ReadFolders, ReadDashboards, CreateDashboards, WriteDashboards, DeleteDashboards, ReadAlertRules, ReadAnnotations,
	} {
		scopes[action] = []string{"*"}
	}
	return NewRights(c, user, scopes)
}

// Rights asks Grafana what the user may do. Grafana cannot tell for anonymous
// visitors, so they may do nothing.
func (c *Client) Rights(ctx context.Context, user auth.Principal) (*Rights, error) {
	if err := c.CheckOrg(ctx, user.Org); err != nil {
		return nil, err
	}
	if user.Anonymous {
		return NewRights(c, user, nil), nil
	}
	scopes, err := c.access.scopes.get(ctx, user.ID)
	if err != nil {
		return nil, fmt.Errorf("cannot read your permissions: %w", err)
	}
	return NewRights(c, user, scopes), nil
}

// CheckOrg returns nil if the client's token belongs to the org.
func (c *Client) CheckOrg(ctx context.Context, org int64) error {
	own, err := c.access.org.get(ctx, "")
	if err != nil {
		return fmt.Errorf("cannot read the org of SRELens's service account: %w", err)
	}
	if own != org {
		return auth.ErrOtherOrg
	}
	return nil
}

func (a *access) readOrg(ctx context.Context, _ string) (int64, error) {
	var org struct{ ID int64 }
	err := a.http.Decode(ctx, remote.Request{Path: "api/org"}, &org)
	return org.ID, err
}

// searches cover the actions above. Grafana stores a grant on a folder or a
// dashboard as a set such as folders:view, and turns sets into actions only for
// a search that names an action or a prefix.
var searches = [][2]string{
	{"action", QueryDatasources}, {"action", ReadFolders}, {"actionPrefix", "dashboards:"}, {"action", ReadAlertRules}, {"action", ReadAnnotations},
}

func (a *access) readScopes(ctx context.Context, user string) (map[string][]string, error) {
	answers := make([]map[string]map[string][]string, len(searches))
	var asking errgroup.Group
	for i, filter := range searches {
		query := url.Values{"namespacedId": {user}, filter[0]: {filter[1]}}
		asking.Go(func() error {
			return a.http.Decode(ctx, remote.Request{Path: "api/access-control/users/permissions/search", Query: query}, &answers[i])
		})
	}
	if err := asking.Wait(); err != nil {
		return nil, err
	}
	_, number, _ := strings.Cut(user, ":")
	scopes := map[string][]string{}
	for _, byUser := range answers {
		own, found := byUser[number]
		if !found || len(byUser) != 1 {
			return nil, telemetry.Errorf(telemetry.Denied, "Grafana did not answer with the permissions of %s alone", user)
		}
		maps.Copy(scopes, own)
	}
	return scopes, nil
}

// Can reports whether the user holds action on scope, or on anything if scope is empty.
func (r *Rights) Can(action, scope string) bool {
	held, ok := r.scopes[action]
	return ok && (scope == "" || slices.ContainsFunc(held, func(granted string) bool { return covers(granted, scope) }))
}

// covers knows the wildcards *, kind:* and kind:attribute:*.
func covers(granted, scope string) bool {
	prefix, wildcard := strings.CutSuffix(granted, "*")
	return granted == scope || granted == "*" || (wildcard && strings.HasSuffix(prefix, ":") && strings.HasPrefix(scope, prefix))
}

// Key is equal for users who may read the same dashboards, alerts and annotations.
func (r *Rights) Key() string {
	hash := sha256.New()
	for _, action := range []string{ReadFolders, ReadDashboards, ReadAlertRules, ReadAnnotations} {
		fmt.Fprintf(hash, "%t %q\n", r.Can(action, ""), slices.Sorted(slices.Values(r.scopes[action])))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func denied(action, what string) error {
	return telemetry.Errorf(telemetry.Denied, "you lack %s on %s", action, what)
}
