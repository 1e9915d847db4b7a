// Package auth names who is asking, in the same terms under every host.
package auth

import (
	"errors"
	"regexp"
	"slices"
)

// Principal is a person, a script or a visitor whom the host has verified.
type Principal struct {
	Org       int64
	ID        string // such as user:7. Unlike a login, it never changes.
	Login     string
	Role      Role
	Anonymous bool
	Groups    []string // from an identity provider; Grafana is asked for its own teams
}

// Team is a group of an org's people that can share a context.
type Team struct{ ID, Name string }

// Role is a principal's role in an org.
type Role string

// The roles, lowest first.
const (
	None   Role = "None"
	Viewer Role = "Viewer"
	Editor Role = "Editor"
	Admin  Role = "Admin"
)

var roles = []Role{None, Viewer, Editor, Admin}

// AtLeast reports whether r is the role least, or above it.
func (r Role) AtLeast(least Role) bool {
	needed := slices.Index(roles, least)
	return needed >= 0 && slices.Index(roles, r) >= needed
}

const (
	// AnonymousID is shared by all visitors who are not signed in.
	AnonymousID = "anonymous:0"
	// AccountPrefix starts the ID of a principal that is not a person.
	AccountPrefix = "service-account:"
)

var numberedID = regexp.MustCompile(`^(user|service-account):[1-9][0-9]{0,18}$`)

// IsID reports whether id has the form of a Principal's ID.
func IsID(id string) bool { return id == AnonymousID || numberedID.MatchString(id) }

// The refusals that every host answers alike.
var (
	// ErrUnauthenticated is the error of a caller who is not proven to be anyone.
	ErrUnauthenticated = errors.New("your identity could not be verified")
	// ErrOtherOrg is the error of a service token that cannot speak for the principal's org.
	ErrOtherOrg = errors.New("SRELens's service account belongs to another org; an administrator must set grafana.token to a token of this one")
)
