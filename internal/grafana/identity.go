package grafana

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"srelens/internal/auth"
	"srelens/internal/source/remote"
)

// IDHeader carries the token that Grafana signs for each caller.
const IDHeader = "X-Grafana-Id"

// ErrNoKeys is the error of a Grafana that cannot be asked for its keys.
var ErrNoKeys = errors.New("cannot read Grafana's signing keys")

// Verifier checks ID tokens against one Grafana's signing keys.
type Verifier struct{ keys *recent[jose.JSONWebKey] }

// NewVerifier takes a client that needs no token: the keys are public.
func NewVerifier(c *Client) *Verifier {
	// Held by id, so a key that Grafana has just rotated in is fetched on first sight.
	return &Verifier{newRecent(steadyLife, func(ctx context.Context, id string) (jose.JSONWebKey, error) {
		var set jose.JSONWebKeySet
		if err := c.http.Decode(ctx, remote.Request{Path: "api/signing-keys/keys"}, &set); err != nil {
			return jose.JSONWebKey{}, fmt.Errorf("%w: %w", ErrNoKeys, err)
		}
		if keys := set.Key(id); len(keys) > 0 {
			return keys[0], nil
		}
		return jose.JSONWebKey{}, unauthenticated("the ID token's key is not one of Grafana's")
	})}
}

func unauthenticated(reason string) error {
	return fmt.Errorf("%w: %s", auth.ErrUnauthenticated, reason)
}

// Accounts looks up a service account of an org by its id.
type Accounts func(ctx context.Context, org int64, id string) (auth.Principal, error)

// Verify completes the org, login and role of a plugin context with the ID in
// the token. Grafana leaves a client's own header in place when it fails to
// sign one, so the token must be genuine and also be this caller's.
func (v *Verifier) Verify(ctx context.Context, token string, caller auth.Principal, accounts Accounts) (auth.Principal, error) {
	if token == "" {
		return auth.Principal{}, unauthenticated("Grafana sent no ID token")
	}
	parsed, err := jwt.ParseSigned(token, []jose.SignatureAlgorithm{jose.ES256})
	if err != nil {
		return auth.Principal{}, unauthenticated("the ID token is not an ES256 JWT")
	}
	key, err := v.keys.get(ctx, parsed.Headers[0].KeyID)
	if err != nil {
		return auth.Principal{}, err
	}
	var claims struct {
		jwt.Claims
		Username string `json:"username"`
	}
	if err := parsed.Claims(key, &claims); err != nil {
		return auth.Principal{}, unauthenticated("the ID token's signature is wrong")
	}
	switch err := claims.Validate(jwt.Expected{AnyAudience: jwt.Audience{fmt.Sprintf("org:%d", caller.Org)}}); {
	case errors.Is(err, jwt.ErrInvalidAudience):
		return auth.Principal{}, unauthenticated("the ID token is for another org")
	case err != nil, claims.Expiry == nil:
		return auth.Principal{}, unauthenticated("the ID token has expired, or the clocks differ")
	}
	caller.ID, caller.Anonymous = claims.Subject, claims.Subject == auth.AnonymousID
	if err := checkLogin(ctx, caller, claims.Username, accounts); err != nil {
		return auth.Principal{}, err
	}
	if !caller.Role.AtLeast(auth.None) {
		caller.Role = auth.None
	}
	return caller, nil
}

// checkLogin returns nil if the login in a token with the user's ID is the user's own.
// A service account's token names no login, so Grafana is asked for it.
func checkLogin(ctx context.Context, u auth.Principal, login string, accounts Accounts) error {
	switch {
	case !auth.IsID(u.ID) || u.Anonymous != (u.Login == ""):
		return errSomeoneElses
	case u.Anonymous:
		return nil
	case strings.HasPrefix(u.ID, auth.AccountPrefix):
		account, err := accounts(ctx, u.Org, u.ID)
		if errors.Is(err, ErrAccountGone) {
			return unauthenticated(err.Error())
		} else if err != nil {
			return err
		}
		login = account.Login
	}
	if !strings.EqualFold(u.Login, login) {
		return errSomeoneElses
	}
	return nil
}

var errSomeoneElses = unauthenticated("the ID token is someone else's")
