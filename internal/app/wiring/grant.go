package wiring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"srelens/internal/assistant/mcp"
	"srelens/internal/auth"
	"srelens/internal/config"
	"srelens/internal/evidence"
	"srelens/internal/grafana"
	"srelens/internal/telemetry"
)

// ErrNoToken is the error of a stack that cannot ask Grafana about a user.
var ErrNoToken = errors.New("SRELens has no service account; an administrator must enable managed service accounts in Grafana, or set grafana.token")

// Grant is the one gate of permissions: what a user may reach at one moment.
// Runs get their view from it, and readers of evidence are checked against it.
type Grant struct {
	// Err says why Grafana could not vouch for the user. Then all that is
	// Grafana's is refused, and only what goes by role remains.
	Err error

	stack   *Stack
	rights  *grafana.Rights
	perUser map[string]bool // by the uid of each of Grafana's datasources
	byRole  bool            // Grafana does not know the user
}

// Grant asks Grafana what the user may do.
func (s *Stack) Grant(ctx context.Context, user auth.Principal) Grant {
	g := Grant{stack: s, Err: ErrNoToken}
	if s.Grafana != nil {
		if g.rights, g.Err = s.Grafana.Rights(ctx, user); g.Err == nil {
			g.perUser, g.Err = s.Grafana.PerUserRules(ctx)
		}
	}
	if g.Err != nil {
		g.rights = grafana.NewRights(nil, user, nil)
	}
	return g
}

// GrantByRole is for a user whom Grafana does not know. All would share the
// token's rights there, so these are for administrators unless a min_role is set.
func (s *Stack) GrantByRole(ctx context.Context, user auth.Principal) Grant {
	g := Grant{stack: s, byRole: true, rights: grafana.NewRights(nil, user, nil)}
	if g.hasRole(s.Config.Grafana.MinRole, auth.Admin) {
		g.rights = grafana.AllRights(s.Grafana, user)
	}
	if s.directory.discovers() {
		g.perUser, g.Err = s.directory.grafana.PerUserRules(ctx)
	}
	return g
}

func (g Grant) hasRole(configured string, otherwise auth.Role) bool {
	return g.rights.User.Role.AtLeast(cmp.Or(auth.Role(configured), otherwise))
}

func (g Grant) mayQuery(uid string) bool {
	ds, _ := g.stack.Config.Datasource(uid)
	perUser, inGrafana := g.perUser[uid]
	switch {
	case slices.Contains(g.stack.recorded(), uid):
		return g.hasRole(ds.MinRole, auth.Viewer)
	case ds.Type == config.Demo:
		return g.hasRole(ds.MinRole, auth.None)
	case ds.URL != "" || ds.Type == config.Kubernetes:
		return g.hasRole(ds.MinRole, auth.Admin)
	case g.byRole:
		return g.hasRole(cmp.Or(ds.MinRole, g.stack.Config.Grafana.MinRole), auth.Admin)
	case !inGrafana || !g.rights.Can(grafana.QueryDatasources, "datasources:uid:"+uid):
		return false
	case perUser:
		return g.hasRole(ds.MinRole, auth.Admin)
	default:
		return g.hasRole(ds.MinRole, auth.None)
	}
}

func (g Grant) gateway(name string) (configured, allowed bool) {
	servers := g.stack.Config.MCPServers
	i := slices.IndexFunc(servers, func(server config.MCPServer) bool { return server.Name == name })
	return i >= 0, i >= 0 && g.hasRole(servers[i].MinRole, auth.Admin)
}

// View starts a run that can reach only what is granted.
func (g Grant) View(ctx context.Context, zone *time.Location, scope telemetry.Scope) (View, error) {
	v, err := g.stack.view(ctx, zone, scope, g.mayQuery)
	if err != nil {
		return View{}, err
	}
	v.Rights = g.rights
	v.Gateways = slices.DeleteFunc(slices.Clone(v.Gateways), func(gateway *mcp.Upstream) bool {
		_, allowed := g.gateway(gateway.Name())
		return !allowed
	})
	if g.Err != nil && g.stack.ReadsThroughGrafana() {
		v.DiscoveryErr = g.Err
	}
	return v, nil
}

// ReadsThroughGrafana reports whether any datasource depends on the service account.
func (s *Stack) ReadsThroughGrafana() bool {
	return s.directory.discovers() || slices.ContainsFunc(s.Config.Datasources, throughGrafana)
}

func throughGrafana(ds config.Datasource) bool {
	return ds.URL == "" && ds.Type != config.Demo && ds.Type != config.Kubernetes
}

// recorded lists the uids in the data folder, if there is one.
func (s *Stack) recorded() (uids []string) {
	if s.data != nil {
		for _, source := range s.data.Catalog() {
			uids = append(uids, source.Info().UID)
		}
	}
	return uids
}

// sources lists, sorted, the datasources and gateways that are granted.
func (g Grant) sources() []string {
	names := g.stack.recorded()
	for _, ds := range g.stack.Config.Datasources {
		if g.stack.data == nil {
			names = append(names, ds.UID)
		}
	}
	for uid := range g.perUser {
		if g.stack.directory.discovers() {
			names = append(names, uid)
		}
	}
	names = slices.DeleteFunc(names, func(uid string) bool { return !g.mayQuery(uid) })
	for _, server := range g.stack.Config.MCPServers {
		if _, allowed := g.gateway(server.Name); allowed {
			names = append(names, server.Name+"/")
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Empty reports whether no datasource and no gateway is granted.
func (g Grant) Empty() bool { return len(g.sources()) == 0 }

// Key is equal for users of one stack whose runs can read the same things.
func (g Grant) Key() string {
	return fmt.Sprintf("%p %q %s", g.stack, g.sources(), g.rights.Key())
}

// MayRead returns nil if the user may read all the sources. Any error is a refusal.
func (g Grant) MayRead(ctx context.Context, sources []evidence.Source) error {
	for _, source := range sources {
		if source.Kind != evidence.FromDatasource && source.Kind != evidence.FromGateway {
			if err := g.rights.MayRead(ctx, source); err != nil {
				return err
			}
		} else if !g.mayHaveRead(source.ID) {
			return telemetry.Errorf(telemetry.Denied, "you may not read %s", source.ID)
		}
	}
	return nil
}

// mayHaveRead takes a datasource's uid, or a gateway's name with perhaps /uid
// after it. A name that both have needs the right to both.
func (g Grant) mayHaveRead(id string) bool {
	name, _, _ := strings.Cut(id, "/")
	isGateway, allowed := g.gateway(name)
	_, listed := g.stack.Config.Datasource(id)
	_, inGrafana := g.perUser[id]
	switch {
	case listed || inGrafana || slices.Contains(g.stack.recorded(), id):
		return g.mayQuery(id) && (allowed || !isGateway)
	case isGateway:
		return allowed
	default: // it has been removed, and its rules with it
		return (g.Err == nil || errors.Is(g.Err, ErrNoToken)) && g.rights.User.Role == auth.Admin
	}
}

func only(c telemetry.Catalog, allowed func(uid string) bool) telemetry.Catalog {
	return c.Where(func(s telemetry.Source) bool { return allowed(s.Info().UID) })
}
