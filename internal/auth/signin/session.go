package signin

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"srelens/internal/auth"
	"srelens/internal/store"
)

const (
	defaultSessionTime = 12 * time.Hour
	sessionField       = "session"
)

type session struct {
	ID      string    `json:"id"`
	Login   string    `json:"login"`
	Groups  []string  `json:"groups,omitempty"`
	Expires time.Time `json:"expires"`
}

// sessionKey depends on the ways to sign in, so that replacing one ends the sessions that it began.
func (g *Gate) sessionKey(secret string) string {
	return store.Key(Org, "sessions", digest(secret, g.OwnerToken, g.Config.OIDC.Issuer, g.Config.OIDC.ClientID))
}

// cookie is named for the port, because browsers share cookies between the ports of a host.
func (g *Gate) cookie(name, value string, life time.Duration) *http.Cookie {
	c := &http.Cookie{
		Name: strings.TrimSuffix("srelens_"+name+"_"+g.Base.Port(), "_"), Value: value, Path: cmp.Or(g.Base.Path, "/"),
		MaxAge: cmp.Or(int((life+time.Second-1)/time.Second), -1), Secure: g.Base.Scheme == "https", HttpOnly: true,
		SameSite: http.SameSiteLaxMode, // a link in a notification must find the session
	}
	if c.Secure && c.Path == "/" {
		c.Name = "__Host-" + c.Name // no other subdomain can set it
	}
	return c
}

func (g *Gate) cookieValue(r *http.Request, name string) string {
	c, err := r.Cookie(g.cookie(name, "", 0).Name)
	if err != nil {
		return ""
	}
	return c.Value
}

// SignInWithToken starts the Owner's session. Other tokens start none, since it would outlive their revocation.
func (g *Gate) SignInWithToken(w http.ResponseWriter, r *http.Request, token string) (auth.Principal, error) {
	if !g.isOwners(strings.TrimSpace(token)) {
		return auth.Principal{}, ErrBadToken
	}
	return Owner, g.begin(w, r, Owner)
}

func (g *Gate) begin(w http.ResponseWriter, r *http.Request, user auth.Principal) error {
	secret, life := rand.Text(), cmp.Or(g.Config.SessionTime, defaultSessionTime)
	s := &session{user.ID, user.Login, user.Groups, time.Now().Add(life)}
	if err := store.Save(r.Context(), g.Keeper.store, g.sessionKey(secret), sessionField, s, life); err != nil {
		return err
	}
	http.SetCookie(w, g.cookie("session", secret, life))
	return nil
}

func (g *Gate) resume(r *http.Request) (Caller, error) {
	secret := g.cookieValue(r, "session")
	if secret == "" {
		return Caller{}, ErrSignedOut
	}
	var s session
	switch err := g.Keeper.read(r.Context(), g.sessionKey(secret), sessionField, &s); {
	case err != nil:
		return Caller{}, err
	case !time.Now().Before(s.Expires):
		return Caller{}, ErrSignedOut
	case s.ID == Owner.ID:
		return Caller{Principal: Owner}, nil
	default:
		return g.person(s.ID, s.Login, s.Groups)
	}
}

// HasSession reports whether there is a session's cookie, and so something to sign out of.
func (g *Gate) HasSession(r *http.Request) bool { return g.cookieValue(r, "session") != "" }

// SignOut ends the request's session on every replica.
func (g *Gate) SignOut(w http.ResponseWriter, r *http.Request) error {
	http.SetCookie(w, g.cookie("session", "", 0))
	if !g.HasSession(r) {
		return nil
	}
	return g.Keeper.remove(r.Context(), g.sessionKey(g.cookieValue(r, "session")), sessionField)
}
