package serve

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"go.opentelemetry.io/otel/trace/noop"

	"srelens/internal/app/httpapi"
	app "srelens/internal/app/site"
	"srelens/internal/app/wiring"
	"srelens/internal/auth"
	"srelens/internal/auth/signin"
	"srelens/internal/config"
	"srelens/internal/incident/alert"
	"srelens/internal/store"
)

// site is the server under one version of its settings. It implements httpapi.Server.
type site struct {
	*app.Site
	server      *Server
	stack       *wiring.Stack
	gate        *signin.Gate
	certificate *tls.Certificate // nil without TLS
	handler     http.Handler
	gateways    sync.Map // each user's MCP handler
}

var _ httpapi.Server = (*site)(nil)

func (s *Server) newSite(cfg config.Config) (_ *site, err error) {
	made := &site{server: s}
	if c := cfg.Server; c.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("server.cert_file and key_file: %w", err)
		}
		made.certificate = &pair
	}
	token := s.givenToken
	if token == "" && !cfg.Server.ForTeam() {
		token = s.madeToken
	}
	if made.gate, err = signin.NewGate(signin.Options{Config: cfg.Server, Base: s.base, OwnerToken: token, Keeper: s.keeper}); err != nil {
		return nil, err
	}
	if made.stack, err = wiring.New(cfg, wiring.Options{Version: s.Version, Data: s.data, OutsideGrafana: true}); err != nil {
		return nil, err
	}
	made.Site = app.New(app.Options{
		Org: signin.Org, Authorizer: made, Link: made.investigationLink, Stack: made.stack, Chat: s.home.Chat(), Log: s.Log, Tracer: noop.Tracer{},
		Current: func() *app.Site { return s.site.Load().Site },
	})
	made.handler, err = made.routes()
	return made, err
}

// Broken is always nil: wrong settings are never put in force.
func (s *site) Broken() error          { return nil }
func (s *site) Keeper() *signin.Keeper { return s.server.keeper }

func (s *site) CheckSettings(json.RawMessage, []string, map[string]string) error {
	return errors.New("srelens serve reads its settings from a file, which srelens doctor --config checks")
}

// Identify is for the API, whose prefix has been taken off the path.
func (s *site) Identify(r *http.Request) (auth.Principal, error) {
	if r.Method == http.MethodPost && r.URL.Path == "/v1/alerts" {
		return s.admit(r, signin.Alerts)
	}
	return s.admit(r, "")
}

// admit lets in everyone who has a role, and the narrow tokens of this purpose.
func (s *site) admit(r *http.Request, purpose signin.Purpose) (auth.Principal, error) {
	who, err := s.gate.Identify(r)
	if err != nil && !errors.Is(err, signin.ErrSignedOut) {
		s.server.Log.Warn("A caller was refused", "error", err, "from", r.RemoteAddr)
	}
	switch {
	case errors.Is(err, signin.ErrSignedOut), errors.Is(err, signin.ErrBadToken):
		err = httpapi.Refuse(httpapi.Unauthenticated, "%v", err)
	case errors.Is(err, signin.ErrNoRole):
		err = httpapi.Refuse(httpapi.Forbidden, "%v", err)
	case errors.Is(err, store.ErrUnavailable):
		err = httpapi.Refuse(httpapi.StorageUnavailable, "storage is unavailable, so SRELens cannot check who you are; try again")
	case err == nil && who.Only != "" && who.Only != purpose:
		err = httpapi.Refuse(httpapi.Forbidden, "this token has the role %s, and can do nothing else", who.Only)
	}
	if err != nil {
		return auth.Principal{}, err
	}
	return who.Principal, nil
}

func (s *site) Grant(ctx context.Context, user auth.Principal) wiring.Grant {
	return s.stack.GrantByRole(ctx, user)
}

// AlertSender has alerts investigated over every datasource. The sender reads
// nothing of the result, and each reader is checked against its sources.
func (s *site) AlertSender(ctx context.Context, account string) (auth.Principal, error) {
	if account == signin.Owner.ID && s.gate.OwnerToken != "" {
		return signin.Owner, nil
	}
	token, err := s.Keeper().Token(ctx, account)
	if err != nil && !errors.Is(err, signin.ErrNoToken) {
		return auth.Principal{}, err
	}
	who := token.Caller()
	if who.Only != signin.Alerts && who.Role != auth.Admin {
		return auth.Principal{}, fmt.Errorf("%w: they need a token with the role Alerts that has not been revoked", alert.ErrRefused)
	}
	who.Role = auth.Admin
	return who.Principal, nil
}

func (s *site) investigationLink(id string) string {
	return s.server.base.String() + "/investigations/" + id
}

func (s *site) groups() []string {
	c := s.stack.Config.Server
	all := slices.Concat(append(slices.Collect(maps.Values(c.Roles)), c.Teams)...)
	slices.Sort(all)
	return slices.Compact(all)
}

func (s *site) Teams(context.Context) (teams []auth.Team, _ error) {
	for _, group := range s.groups() {
		teams = append(teams, auth.Team{ID: group, Name: group})
	}
	return teams, nil
}

func (s *site) TeamsOf(_ context.Context, user auth.Principal, among []string) ([]string, error) {
	return slices.DeleteFunc(s.groups(), func(team string) bool {
		return !slices.Contains(among, team) || !slices.Contains(user.Groups, team)
	}), nil
}

// Users lists the holders of tokens. People are known only to their provider.
func (s *site) Users(ctx context.Context) ([]auth.Principal, error) {
	tokens, err := s.Keeper().Tokens(ctx)
	users := []auth.Principal{signin.Owner}
	for _, token := range tokens {
		users = append(users, token.Caller().Principal)
	}
	return users, err
}
