package httpapi

import (
	"errors"
	"net/http"

	"srelens/internal/auth/signin"
)

// Server is an App that signs people in by itself, and reads its settings from a file.
type Server interface {
	App
	Keeper() *signin.Keeper
	// Settings returns the settings in force, without their secrets.
	Settings() (Settings, error)
}

// Settings are a server's configuration, for reading.
type Settings struct {
	File string `json:"file,omitempty"`
	YAML string `json:"yaml"`
	// Problems say why the file's latest version is not in force.
	Problems []string `json:"problems"`
}

// serverRoutes are served beside the others for a Server.
var serverRoutes = []route{
	{"GET", "/admin/settings", admin, settings},
	{"GET", "/admin/tokens", admin, listTokens},
	{"POST", "/admin/tokens", admin, issueToken},
	{"DELETE", "/admin/tokens/{id}", admin, revokeToken},
}

func (c *call) server() Server { return c.app.(Server) }

func settings(c *call) error { return c.reply(c.server().Settings()) }

func listTokens(c *call) error {
	tokens, err := c.server().Keeper().Tokens(c.ctx)
	return c.reply(object{"tokens": tokens}, err)
}

func issueToken(c *call) error {
	var body struct {
		Name string `json:"name"`
		Role string `json:"role"`
	}
	if err := c.read(&body); err != nil {
		return err
	}
	token, secret, err := c.server().Keeper().Issue(c.ctx, c.user, body.Name, body.Role)
	if errors.Is(err, signin.ErrInvalid) {
		return Refuse(Invalid, "%v", err)
	} else if err != nil {
		return err
	}
	c.change = token
	return c.send(http.StatusCreated, struct {
		signin.Token
		Secret string `json:"token"`
	}{token, secret})
}

func revokeToken(c *call) error {
	err := c.server().Keeper().Revoke(c.ctx, c.path("id"))
	if errors.Is(err, signin.ErrNoToken) {
		return Refuse(NotFound, "%v", err)
	}
	c.change = "revoked"
	return c.done(err)
}

// Fail answers a request outside the routes as a route would answer err.
func Fail(w http.ResponseWriter, r *http.Request, err error) { (&call{w: w, r: r}).fail(err) }
