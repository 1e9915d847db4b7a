package httpapi

import (
	"srelens/internal/auth"
	"srelens/internal/incident/runbook"
)

func (c *call) shelf() runbook.Shelf { return runbook.Shelf{Store: c.chat.Store(), Org: c.user.Org} }

func (c *call) mayWriteRunbooks() bool {
	return !c.user.Anonymous && c.user.Role.AtLeast(auth.Editor)
}

var errNoEditor = Refuse(Forbidden, "changing a runbook needs the Editor role")

func listRunbooks(c *call) error {
	all, err := c.shelf().List(c.ctx)
	return c.reply(object{"items": all, "writable": c.mayWriteRunbooks()}, err)
}

func saveRunbook(c *call) error {
	if !c.mayWriteRunbooks() {
		return errNoEditor
	}
	var body struct {
		Text     *string `json:"text"`
		Previous *string `json:"previous"`
	}
	if err := c.read(&body); err != nil {
		return err
	}
	if body.Text == nil {
		return missing("text")
	}
	c.change = "saved"
	return c.done(c.shelf().Save(c.ctx, c.path("name"), c.reader.Mask(*body.Text), c.user.Login, body.Previous))
}

func deleteRunbook(c *call) error {
	if !c.mayWriteRunbooks() {
		return errNoEditor
	}
	c.change = "deleted"
	return c.done(c.shelf().Delete(c.ctx, c.path("name")))
}
