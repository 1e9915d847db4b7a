package httpapi

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"srelens/internal/assistant/prompt"
	"srelens/internal/assistant/quota"
	"srelens/internal/auth"
	"srelens/internal/config"
)

func usage(c *call) error {
	days, err := number("days", c.query("days"), 1, quota.MaxDays, 7)
	if err != nil {
		return err
	}
	rows, err := c.chat.Quota().Report(c.ctx, c.user.Org, c.reader.QuotaZone, days)
	return c.reply(object{"usage": rows}, err)
}

func limits(c *call) error {
	overrides, err := c.chat.Quota().Overrides(c.ctx, c.user.Org)
	logins := map[string]string{}
	users, _ := c.app.Users(c.ctx) // the limits hold without them, and the set-up check says why they are missing
	for _, user := range users {
		logins[user.ID] = user.Login
	}
	return c.reply(object{"defaults": c.reader.Limits.Or(quota.Defaults), "overrides": overrides, "logins": logins}, err)
}

func overrideLimits(c *call) error {
	var given map[string]json.Number
	if err := c.read(&given); err != nil {
		return err
	}
	var l quota.Limits
	fields := map[string]*int{quota.DailyTokens: &l.DailyTokens, quota.RequestsPerMinute: &l.RequestsPerMinute}
	for name, value := range given {
		if fields[name] == nil {
			return Refuse(Invalid, "the body is not valid: unknown field %.100q; it takes %s and %s", name, quota.DailyTokens, quota.RequestsPerMinute)
		}
		// Zero is refused: it would mean the default, not none.
		var err error
		if *fields[name], err = number(name, value.String(), 1, math.MaxInt32, 0); err != nil {
			return err
		}
	}
	return c.override(l)
}

func resetLimits(c *call) error { return c.override(quota.Limits{}) }

func (c *call) override(l quota.Limits) error {
	if !auth.IsID(c.path("user")) {
		return Refuse(Invalid, "a user is named by id, such as user:7, not by login")
	}
	c.change = l
	return c.done(c.chat.Quota().Override(c.ctx, c.user.Org, c.path("user"), l))
}

func teams(c *call) error {
	listed, err := c.app.Teams(c.ctx)
	if err != nil {
		return err
	}
	prompts, err := c.chat.TeamPrompts(c.ctx, c.reader)
	rows := []object{}
	for _, team := range listed {
		rows = append(rows, object{"id": team.ID, "name": team.Name, "prompt": prompts[team.ID]})
	}
	return c.reply(object{"teams": rows}, err)
}

func setTeamPrompt(c *call) error {
	text, previous, err := c.readPrompt()
	if err != nil {
		return err
	}
	listed, err := c.app.Teams(c.ctx)
	if err != nil {
		return err
	}
	// The context of a deleted team can still be removed.
	if text != "" && !slices.ContainsFunc(listed, func(team auth.Team) bool { return team.ID == c.path("id") }) {
		return Refuse(NotFound, "no team has this id")
	}
	c.change = c.reader.Mask(text)
	return c.done(c.chat.SetTeamPrompt(c.ctx, c.reader, c.path("id"), text, previous))
}

func pause(c *call) error {
	var body struct {
		Paused *bool `json:"paused"`
	}
	if err := c.read(&body); err != nil {
		return err
	}
	if body.Paused == nil {
		return missing("paused")
	}
	c.change = *body.Paused
	return c.done(c.chat.SetPaused(c.ctx, c.reader, *body.Paused))
}

func systemPrompt(c *call) error {
	parts, err := c.app.SystemPrompt(c.ctx, c.user)
	return c.reply(object{"assembled": strings.Join(parts, "\n\n"), "default_base": prompt.DefaultBase()}, err)
}

type conventions struct {
	config.Conventions
	Problems []string `json:"problems"`
}

func validateConventions(c *call) error {
	var body struct {
		YAML *string `json:"yaml"`
	}
	if err := c.read(&body); err != nil {
		return err
	}
	if body.YAML == nil {
		return missing("yaml")
	}
	parsed, err := config.ParseConventions(*body.YAML)
	return c.reply(conventions{parsed, problems(err)}, nil)
}

// checksPerMinute is for the routes that try every datasource.
const checksPerMinute = 10

func detectConventions(c *call) error {
	if err := c.throttle("checks", checksPerMinute); err != nil {
		return err
	}
	datasources, err := c.app.Detect(c.ctx, c.user)
	if err != nil {
		return err
	}
	written, err := config.WriteConventions(datasources)
	return c.reply(conventions{written, problems(nil)}, err)
}

func validateSettings(c *call) error {
	var body struct {
		JSONData     json.RawMessage   `json:"json_data"`
		SecureFields []string          `json:"secure_fields"`
		SecureValues map[string]string `json:"secure_values"`
	}
	if err := c.read(&body); err != nil {
		return err
	}
	if body.JSONData == nil {
		return missing("json_data")
	}
	err := c.app.CheckSettings(body.JSONData, body.SecureFields, body.SecureValues)
	return c.reply(object{"problems": problems(err), "fields": config.Problems(err)}, nil)
}

// problems splits an error of config, which has a line for each.
func problems(err error) []string {
	if err == nil {
		return []string{}
	}
	return strings.Split(err.Error(), "\n")
}

func check(c *call) error {
	if err := c.throttle("checks", checksPerMinute); err != nil {
		return err
	}
	return c.reply(object{"checks": c.app.Check(c.ctx, c.user, c.query("user"))}, nil)
}
