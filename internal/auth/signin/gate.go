// Package signin tells who is asking where no Grafana vouches for them: by a
// token, a session, an OpenID provider or a trusted proxy. Nobody is anonymous.
package signin

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"srelens/internal/auth"
	"srelens/internal/config"
)

// Org is the one org of a server. No Grafana has it, so a Redis can be shared with the plugin.
const Org = 0

// The refusals, whose text is fit to show.
var (
	ErrSignedOut = errors.New("you are not signed in, or your session has ended; reload the page, or from a script send a bearer token")
	ErrBadToken  = errors.New("the token is wrong, or has been revoked")
	ErrNoRole    = errors.New("none of your groups has a role in SRELens; an administrator can add one to server.roles")
)

// Caller is a principal who has been proven, with the limit of their token.
type Caller struct {
	auth.Principal
	// Only is set for a token that can do one thing. Its Role is then None.
	Only Purpose
}

// Owner is whoever holds the server's own token.
var Owner = auth.Principal{Org: Org, ID: "user:1", Login: "admin", Role: auth.Admin}

// Options configure a Gate.
type Options struct {
	Config config.Server
	// Base is where browsers find the server, without a slash at its end.
	Base *url.URL
	// OwnerToken signs the Owner in. If it is empty, there is no Owner.
	OwnerToken string
	Keeper     *Keeper
}

// Gate identifies callers under one version of the settings. It is safe for concurrent use.
type Gate struct {
	Options
	oidc *provider // nil unless configured
}

// NewGate contacts nothing, so a provider that is down delays no start.
func NewGate(o Options) (g *Gate, err error) {
	g = &Gate{Options: o}
	if o.Config.OIDC.Issuer != "" {
		g.oidc, err = newProvider(o.Config.OIDC, o.Base.String()+CallbackPath)
	}
	return g, err
}

// Identify goes by the first credential that a request has, and a wrong one is not made up for by the next.
// The proxy comes first, since it may pass on an Authorization header of its own.
func (g *Gate) Identify(r *http.Request) (Caller, error) {
	if login, groups, ok := g.namedByProxy(r); ok {
		return g.person(personID("proxy", login), login, groups)
	}
	if header := r.Header.Get("Authorization"); header != "" {
		scheme, token, _ := strings.Cut(header, " ")
		switch token = strings.TrimSpace(token); {
		case !strings.EqualFold(scheme, "Bearer"): // a proxy's basic authentication, perhaps
		case g.isOwners(token):
			return Caller{Principal: Owner}, nil
		default:
			return g.Keeper.holder(r.Context(), token)
		}
	}
	return g.resume(r)
}

func (g *Gate) isOwners(token string) bool { return g.OwnerToken != "" && equal(token, g.OwnerToken) }

func equal(a, b string) bool {
	return subtle.ConstantTimeCompare([]byte(digest(a)), []byte(digest(b))) == 1
}

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// person gives the role by the present settings, so that a change holds for those who are signed in.
func (g *Gate) person(id, login string, groups []string) (Caller, error) {
	role := auth.Role(g.Config.DefaultRole)
	for name, holders := range g.Config.Roles {
		isHolder := slices.ContainsFunc(holders, func(group string) bool { return slices.Contains(groups, group) })
		if isHolder && !role.AtLeast(auth.Role(name)) {
			role = auth.Role(name)
		}
	}
	if role == "" {
		return Caller{}, ErrNoRole
	}
	return Caller{Principal: auth.Principal{Org: Org, ID: id, Login: login, Role: role, Groups: groups}}, nil
}

// personID is the same on every replica and after every start. Stored history is kept under it.
func personID(issuer, subject string) string {
	sum := sha256.Sum256([]byte(issuer + "\x00" + subject))
	return fmt.Sprintf("user:%d", binary.BigEndian.Uint64(sum[:])>>1|1<<62)
}
