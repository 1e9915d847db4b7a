package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"srelens/internal/auth"
	"srelens/internal/store"
)

// Purpose is the one thing that a narrow token can do.
type Purpose string

// The purposes, which a token can have in place of a role.
const (
	Alerts  Purpose = "Alerts"
	Metrics Purpose = "Metrics"
)

const (
	tokenPrefix = "srelens_"
	maxTokens   = 200
)

// The failures of an administrator's work on tokens.
var (
	ErrInvalid = errors.New("the token was not made")
	ErrNoToken = errors.New("no token has this id")
)

var (
	tokensKey  = store.Key(Org, "tokens")
	tokenName  = regexp.MustCompile(`^[\pL\pN][\pL\pN _.-]*$`)
	tokenRoles = []string{string(auth.Viewer), string(auth.Editor), string(auth.Admin), string(Alerts), string(Metrics)}
)

// Token describes the credential of a script, an MCP client or a sender of alerts.
type Token struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Role      string    `json:"role"`
	CreatedAt time.Time `json:"created_at"`
	CreatedBy string    `json:"created_by"`
}

type storedToken struct {
	Token
	Digest string `json:"digest"`
}

// Caller returns the token's holder.
func (t Token) Caller() Caller {
	p := Caller{Principal: auth.Principal{Org: Org, ID: t.ID, Login: "token:" + t.Name, Role: auth.Role(t.Role)}}
	if !p.Role.AtLeast(auth.Viewer) {
		p.Role, p.Only = auth.None, Purpose(t.Role)
	}
	return p
}

// Issue makes a token, and returns its secret, which cannot be read again.
func (k *Keeper) Issue(ctx context.Context, by auth.Principal, name, role string) (Token, string, error) {
	all, err := k.Tokens(ctx)
	switch name = strings.TrimSpace(name); {
	case err != nil:
	case !tokenName.MatchString(name) || utf8.RuneCountInString(name) > 60:
		err = fmt.Errorf("%w: its name needs 1 to 60 letters, digits, spaces, dots, - or _", ErrInvalid)
	case !slices.Contains(tokenRoles, role):
		err = fmt.Errorf("%w: its role is one of %s", ErrInvalid, strings.Join(tokenRoles, ", "))
	case slices.ContainsFunc(all, func(t Token) bool { return t.Name == name }):
		err = fmt.Errorf("%w: another has this name", ErrInvalid)
	case len(all) >= maxTokens:
		err = fmt.Errorf("%w: there can be at most %d, so revoke one first", ErrInvalid, maxTokens)
	}
	if err != nil {
		return Token{}, "", err
	}
	var random [8]byte
	rand.Read(random[:])
	number := binary.BigEndian.Uint64(random[:])>>16 + 1
	secret := fmt.Sprintf("%s%d_%s", tokenPrefix, number, rand.Text())
	t := Token{fmt.Sprint(auth.AccountPrefix, number), name, role, time.Now().UTC().Truncate(time.Second), by.Login}
	return t, secret, store.Save(ctx, k.store, tokensKey, t.ID, storedToken{t, digest(secret)}, store.Forever)
}

// Tokens lists the tokens by name.
func (k *Keeper) Tokens(ctx context.Context) ([]Token, error) {
	record, err := k.store.Get(ctx, tokensKey)
	if err != nil {
		return nil, err
	}
	stored, err := store.Unpack[storedToken](record)
	all := []Token{}
	for _, t := range stored {
		all = append(all, t.Token)
	}
	slices.SortFunc(all, func(a, b Token) int { return cmp.Compare(a.Name, b.Name) })
	return all, err
}

// Token returns the token with this id, or ErrNoToken.
func (k *Keeper) Token(ctx context.Context, id string) (Token, error) {
	t, err := k.stored(ctx, id)
	return t.Token, err
}

func (k *Keeper) stored(ctx context.Context, id string) (t storedToken, err error) {
	if !auth.IsID(id) {
		return t, ErrNoToken
	}
	if err = k.read(ctx, tokensKey, id, &t); err == nil && t.ID == "" {
		err = ErrNoToken
	}
	return t, err
}

// Revoke ends a token on every replica, from its next request.
func (k *Keeper) Revoke(ctx context.Context, id string) error {
	if _, err := k.stored(ctx, id); err != nil {
		return err
	}
	return k.remove(ctx, tokensKey, id)
}

func (k *Keeper) holder(ctx context.Context, secret string) (Caller, error) {
	number, _, _ := strings.Cut(strings.TrimPrefix(secret, tokenPrefix), "_")
	switch t, err := k.stored(ctx, auth.AccountPrefix+number); {
	case err != nil && !errors.Is(err, ErrNoToken):
		return Caller{}, err
	case err != nil || !equal(digest(secret), t.Digest):
		return Caller{}, ErrBadToken
	default:
		return t.Caller(), nil
	}
}
