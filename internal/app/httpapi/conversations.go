package httpapi

import (
	"cmp"
	"math"
	"mime"
	"net/http"

	"srelens/internal/assistant/chat"
)

func (c *call) page() (chat.Query, error) {
	limit, badLimit := number("limit", c.query("limit"), 1, 200, 0)
	offset, badOffset := number("offset", c.query("offset"), 0, math.MaxInt32, 0)
	return chat.Query{Words: c.query("q"), Limit: limit, Offset: offset}, cmp.Or(badLimit, badOffset)
}

func listConversations(c *call) error {
	query, err := c.page()
	if err != nil {
		return err
	}
	return c.reply(c.chat.List(c.ctx, c.reader, query))
}

func getConversation(c *call) error { return c.reply(c.chat.Get(c.ctx, c.reader, c.path("id"))) }

func editConversation(c *call) error {
	var edit chat.Edit
	if err := c.read(&edit); err != nil {
		return err
	}
	return c.done(c.chat.Edit(c.ctx, c.reader, c.path("id"), edit))
}

func deleteConversation(c *call) error { return c.done(c.chat.Delete(c.ctx, c.reader, c.path("id"))) }

func exportConversation(c *call) error {
	conversation, err := c.chat.Get(c.ctx, c.reader, c.path("id"))
	conversation.Outcome = c.investigations().OutcomeOf(c.ctx, conversation.Turns)
	return c.export(conversation, err)
}

// export answers with a conversation as a file, unless opening it failed.
func (c *call) export(conversation chat.Conversation, err error) error {
	if err != nil {
		return err
	}
	text, err := chat.Export(conversation, c.query("format"), c.query("timezone"))
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "text/markdown; charset=utf-8")
	c.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": "srelens-" + conversation.ID + ".md"}))
	c.begin(http.StatusOK)
	c.w.Write(text)
	return nil
}

type feedback struct {
	Verdict string  `json:"verdict"`
	Cause   *string `json:"cause"`
}

func rate(c *call) error {
	var body feedback
	if err := c.read(&body); err != nil {
		return err
	}
	return c.done(c.chat.Rate(c.ctx, c.reader, c.path("id"), c.path("turn"), body.Verdict, body.Cause))
}

func decide(c *call) error {
	var body struct {
		State string `json:"state"`
	}
	if err := c.read(&body); err != nil {
		return err
	}
	if body.State != chat.Applying {
		c.change = body.State
	}
	return c.done(c.chat.Decide(c.ctx, c.reader, c.path("id"), c.path("turn"), c.path("step"), body.State))
}

func share(c *call) error {
	token, err := c.chat.Share(c.ctx, c.reader, c.path("id"))
	c.change = "shared"
	return c.reply(object{"token": token}, err)
}

func unshare(c *call) error {
	c.change = "not shared"
	return c.done(c.chat.Unshare(c.ctx, c.reader, c.path("id")))
}

func getShared(c *call) error { return c.reply(c.chat.Shared(c.ctx, c.reader, c.path("token"))) }
