package httpapi

import (
	"errors"
	"net/http"

	"srelens/internal/assistant/chat"
	"srelens/internal/auth"
	"srelens/internal/diagnose"
	"srelens/internal/incident/alert"
	"srelens/internal/incident/investigation"
)

func (c *call) investigations() investigation.Service { return investigation.For(c.chat, c.reader) }

// remembering lets a caller's conversations draw on the org's investigations, and add to them.
func (c *call) remembering(caller chat.Caller) chat.Caller {
	caller.Memory = investigation.For(c.chat, caller)
	return caller
}

// asker returns the user as one who starts a run, or why they cannot.
func (c *call) asker() (chat.Caller, error) {
	asker, err := c.app.Asker(c.ctx, c.user)
	return c.remembering(asker), err
}

func listInvestigations(c *call) error {
	query, err := c.page()
	if err != nil {
		return err
	}
	page, err := c.investigations().List(c.ctx, investigation.Query{
		Query: query, Alert: c.query("alert"), Service: c.query("service"), Labels: c.r.URL.Query()["label"],
		Kind: diagnose.FaultKind(c.query("kind")), Status: investigation.Status(c.query("status")),
	})
	if err != nil {
		return err
	}
	backlog, err := alert.BacklogOf(c.ctx, c.chat, c.user.Org)
	return c.reply(struct {
		investigation.Page
		alert.Backlog
	}{page, backlog}, err)
}

func getInvestigation(c *call) error { return c.reply(c.investigations().Open(c.ctx, c.path("id"))) }

func exportInvestigation(c *call) error {
	opened, err := c.investigations().Open(c.ctx, c.path("id"))
	if err == nil && len(opened.Turns) == 0 {
		return Refuse(Invalid, "there is no diagnosis to export")
	}
	return c.export(opened.Conversation(), err)
}

func exportCase(c *call) error {
	opened, err := c.investigations().Open(c.ctx, c.path("id"))
	if err != nil {
		return err
	}
	return c.reply(opened.Case())
}

func deleteInvestigation(c *call) error {
	c.change = "deleted"
	err := c.investigations().Delete(c.ctx, c.path("id"), c.user.Role == auth.Admin && !c.user.Anonymous)
	if errors.Is(err, investigation.ErrNotYours) {
		return Refuse(Forbidden, "%v", err)
	}
	return c.done(err)
}

func resolveInvestigation(c *call) error {
	var body struct {
		Text *string `json:"text"`
	}
	if err := c.read(&body); err != nil {
		return err
	}
	if body.Text == nil {
		return missing("text")
	}
	c.change = "resolution"
	return c.done(c.investigations().Resolve(c.ctx, c.path("id"), *body.Text))
}

func rateInvestigation(c *call) error {
	var body feedback
	if err := c.read(&body); err != nil {
		return err
	}
	c.change = body.Verdict
	return c.done(c.investigations().Rate(c.ctx, c.path("id"), "", body.Verdict, body.Cause))
}

func continueInvestigation(c *call) error {
	if err := c.throttle("copies", listingsPerMinute); err != nil {
		return err
	}
	id, err := c.investigations().Continue(c.ctx, c.path("id"))
	return c.reply(object{"conversation_id": id}, err)
}

func checkInvestigation(c *call) error {
	err := alert.Again(c.ctx, c.chat, c.reader, c.path("id"))
	if err == nil {
		c.begin(http.StatusAccepted)
	}
	if !errors.Is(err, alert.ErrNotFollowed) {
		return err
	}
	asker, err := c.asker()
	if err != nil {
		return err
	}
	return c.done(asAnswer(investigation.For(c.chat, asker).Check(c.ctx, c.path("id"))))
}
