package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"srelens/internal/auth"
	"srelens/internal/config"
)

// CallbackPath is where the provider sends the browser back, under the server's address.
const CallbackPath = "/auth/callback"

const (
	providerTimeout = 10 * time.Second
	signInTime      = 10 * time.Minute
)

// The refusals of a sign-in through the provider. The cause of ErrProvider is for the log alone.
var (
	ErrStale    = errors.New("this sign-in took too long, or began in another browser; try again")
	ErrProvider = errors.New("the identity provider did not sign you in; the server's log has the cause")
)

type provider struct {
	config.OIDC
	redirect   string
	client     *http.Client
	discovered atomic.Pointer[oidc.Provider]
}

func newProvider(c config.OIDC, redirect string) (*provider, error) {
	transport, err := c.Transport()
	if err != nil {
		return nil, config.Problem{Path: "server.oidc", Message: err.Error()}
	}
	return &provider{OIDC: c, redirect: redirect, client: &http.Client{Transport: transport, Timeout: providerTimeout}}, nil
}

func (p *provider) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	found := p.discovered.Load()
	if found == nil {
		var err error
		if found, err = oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.Issuer); err != nil {
			return nil, nil, err
		}
		p.discovered.Store(found)
	}
	return found, &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: string(p.ClientSecret), Endpoint: found.Endpoint(), RedirectURL: p.redirect,
		Scopes: append([]string{oidc.ScopeOpenID, "profile", "email"}, p.Scopes...),
	}, nil
}

// HasProvider reports whether the methods below may be called.
func (g *Gate) HasProvider() bool { return g.oidc != nil }

// CheckProvider reads the provider's description of itself, unless that has been done.
func (g *Gate) CheckProvider(ctx context.Context) error {
	_, _, err := g.oidc.discover(ctx)
	return err
}

// BeginSignIn returns the provider's page. What the return must match stays in
// a cookie, so that any replica can finish, and only for this browser.
func (g *Gate) BeginSignIn(w http.ResponseWriter, r *http.Request, next string) (string, error) {
	_, client, err := g.oidc.discover(r.Context())
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrProvider, err)
	}
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	begun := url.Values{"state": {state}, "nonce": {nonce}, "verifier": {verifier}}
	if len(url.QueryEscape(next)) <= 3000 { // browsers drop a cookie above 4 KiB
		begun.Set("next", next)
	}
	http.SetCookie(w, g.cookie("signin", begun.Encode(), signInTime))
	return client.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)), nil
}

// FinishSignIn starts the session of whoever the provider names, and returns where they wanted to go.
func (g *Gate) FinishSignIn(w http.ResponseWriter, r *http.Request) (user auth.Principal, next string, err error) {
	begun, _ := url.ParseQuery(g.cookieValue(r, "signin"))
	query := r.URL.Query()
	if begun.Get("state") == "" || !equal(begun.Get("state"), query.Get("state")) {
		return user, "", ErrStale
	}
	http.SetCookie(w, g.cookie("signin", "", 0))
	if user, err = g.oidc.redeem(r.Context(), query, begun); err != nil {
		return user, "", fmt.Errorf("%w: %w", ErrProvider, err)
	}
	if _, err := g.person(user.ID, user.Login, user.Groups); err != nil {
		return user, "", err
	}
	return user, begun.Get("next"), g.begin(w, r, user)
}

func (p *provider) redeem(ctx context.Context, answer, begun url.Values) (user auth.Principal, _ error) {
	if answer.Has("error") {
		return user, fmt.Errorf("it answered %.100q: %.300q", answer.Get("error"), answer.Get("error_description"))
	}
	found, client, err := p.discover(ctx)
	if err != nil {
		return user, err
	}
	ctx = oidc.ClientContext(ctx, p.client)
	tokens, err := client.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(begun.Get("verifier")))
	if err != nil {
		return user, err
	}
	raw, _ := tokens.Extra("id_token").(string)
	id, err := found.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, raw)
	if err != nil {
		return user, err
	}
	if id.Subject == "" || id.Nonce == "" || !equal(id.Nonce, begun.Get("nonce")) {
		return user, errors.New("the ID token names nobody, or belongs to another sign-in")
	}
	var all json.RawMessage
	if err := id.Claims(&all); err != nil {
		return user, err
	}
	claims := gjson.ParseBytes(all)
	user = auth.Principal{ID: personID(p.Issuer, id.Subject), Login: cmp.Or(claims.Get("preferred_username").Str, claims.Get("email").Str, id.Subject)}
	// A claim's name can hold dots, as a URL does. Otherwise they lead into an object.
	name := cmp.Or(p.GroupsClaim, "groups")
	groups, ok := claims.Map()[name]
	if !ok {
		groups = claims.Get(name)
	}
	for _, group := range groups.Array() {
		user.Groups = append(user.Groups, group.String())
	}
	return user, nil
}
