package serve

import (
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"

	"srelens/internal/auth"
	"srelens/internal/auth/signin"
)

const maxFormBytes = 64 << 10

func (s *site) signInWithForm(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	user, err := s.gate.SignInWithToken(w, r, r.PostFormValue("token"))
	s.signedIn(w, r, user, r.PostFormValue("next"), err)
}

// signInWithLink takes the token out of the address, and so out of the browser's history.
func (s *site) signInWithLink(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	user, err := s.gate.SignInWithToken(w, r, query.Get("token"))
	query.Del("token")
	s.signedIn(w, r, user, (&url.URL{Path: r.URL.Path, RawQuery: query.Encode()}).String(), err)
}

func (s *site) beginSignIn(w http.ResponseWriter, r *http.Request) {
	next := r.URL.Query().Get("next")
	provider, err := s.gate.BeginSignIn(w, r, next)
	if err != nil {
		s.signedIn(w, r, auth.Principal{}, next, err)
		return
	}
	http.Redirect(w, r, provider, http.StatusSeeOther)
}

func (s *site) finishSignIn(w http.ResponseWriter, r *http.Request) {
	user, next, err := s.gate.FinishSignIn(w, r)
	s.signedIn(w, r, user, next, err)
}

// signedIn ends an attempt to sign in.
func (s *site) signedIn(w http.ResponseWriter, r *http.Request, user auth.Principal, next string, err error) {
	if err != nil {
		s.Audit(user).Warn("Sign-in refused", "error", err, "from", r.RemoteAddr)
		s.askToSignIn(w, next, err)
		return
	}
	s.Audit(user).Info("Sign-in", "from", r.RemoteAddr)
	http.Redirect(w, r, s.server.base.Path+ownPage(next), http.StatusSeeOther)
}

// ownPage keeps a link from sending someone on to another site.
func ownPage(next string) string {
	u, err := url.Parse(next)
	if err != nil || u.Host != "" || !strings.HasPrefix(u.Path, "/") {
		return "/"
	}
	return (&url.URL{Path: path.Clean(u.Path), RawQuery: u.RawQuery}).String()
}

func (s *site) signOut(w http.ResponseWriter, r *http.Request) {
	who, unknown := s.gate.Identify(r)
	if err := s.gate.SignOut(w, r); err != nil {
		s.server.Log.Error("A session could not be removed from storage", "error", err)
	} else if unknown == nil {
		s.Audit(who.Principal).Info("Sign-out")
	}
	http.Redirect(w, r, s.server.base.Path+"/", http.StatusSeeOther)
}

// askToSignIn shows why in words that name no server.
func (s *site) askToSignIn(w http.ResponseWriter, next string, why error) {
	status, problem := http.StatusUnauthorized, ""
	switch {
	case errors.Is(why, signin.ErrSignedOut):
	case errors.Is(why, signin.ErrBadToken):
		problem = "That is not this server's token. Unless " + TokenVariable + " is set, each start prints a new one."
	case errors.Is(why, signin.ErrStale):
		problem = "That sign-in took too long, or began in another browser. Try again."
	case errors.Is(why, signin.ErrProvider):
		problem = "The identity provider did not sign you in. The server's log has the cause."
	case errors.Is(why, signin.ErrNoRole):
		status, problem = http.StatusForbidden, "None of your groups has a role in SRELens. An administrator can add one to server.roles."
	default:
		status, problem = http.StatusServiceUnavailable, "Storage is unavailable, so SRELens cannot check who you are. Try again."
	}
	s.render(w, status, notice{
		Next: ownPage(next), Problem: problem, Provider: s.gate.HasProvider(), Token: s.gate.OwnerToken != "", Proxy: s.gate.Config.Proxy.UserHeader != "",
	})
}
