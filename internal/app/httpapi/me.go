package httpapi

import (
	"errors"
	"strings"

	"srelens/internal/assistant/chat"
	"srelens/internal/config"
	"srelens/internal/telemetry"
	"srelens/internal/telemetry/lookup"
)

func me(c *call) error {
	pause := c.chat.CheckPause(c.ctx, c.reader)
	answer := object{
		"user": c.user.ID, "login": c.user.Login, "role": c.user.Role, "quota": c.chat.Quota().Status(c.ctx, c.reader.Account()),
		"storage": c.chat.Storage(c.ctx), "paused": pause != nil, "model_configured": c.app.HasModel(),
	}
	if errors.Is(pause, chat.ErrPauseUnknown) {
		answer["pause_unknown"] = true
	}
	if c.user.Anonymous {
		answer["anonymous"] = true
	}
	return c.reply(answer, nil)
}

func getPrompt(c *call) error {
	text, err := c.chat.Prompt(c.ctx, c.reader)
	return c.reply(object{"prompt": text}, err)
}

func setPrompt(c *call) error {
	text, previous, err := c.readPrompt()
	if err != nil {
		return err
	}
	return c.done(c.chat.SetPrompt(c.ctx, c.reader, text, previous))
}

func myUsage(c *call) error { return c.reply(c.chat.Quota().Status(c.ctx, c.reader.Account()), nil) }

// listingsPerMinute allows for a page that lists again at each change of scope.
const listingsPerMinute = 60

func startingPoints(c *call) error {
	typed := telemetry.Scope{}
	for _, pair := range c.r.URL.Query()["scope"] {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return Refuse(Invalid, "a scope is written KEY=VALUE")
		}
		typed[key] = value
	}
	scope, err := lookup.Keys(typed)
	zone := c.reader.DefaultZone()
	if name := c.query("timezone"); err == nil && name != "" {
		zone, err = config.Zone(name)
	}
	if err != nil {
		return Refuse(Invalid, "%.300s", err)
	}
	if err := c.throttle("listings", listingsPerMinute); err != nil {
		return err
	}
	return c.reply(c.app.StartingPoints(c.ctx, c.user, zone, scope))
}
