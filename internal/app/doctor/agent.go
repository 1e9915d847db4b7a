package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"srelens/internal/config"
)

// checkQuestions finds settings that pass every other check, but under which no question can be answered.
func (s Setup) checkQuestions(ctx context.Context) []Check {
	c := NewCheck("questions", "")
	for _, m := range []struct {
		key string
		config.Model
	}{{"model", s.Config.Model}, {"fallback_model", s.Config.FallbackModel}} {
		// On the command line the environment may hold a key that is not meant for SRELens.
		if partlySet := m.BaseURL != "" || m.APIKey != "" || m.Provider != ""; m.Name == "" && partlySet && s.InGrafana {
			c.Add(Failed, m.key+" has no name, so it is never asked.", "Set "+m.key+".name, or empty the rest of that section.")
		}
		if m.Name != "" && m.ContextTokens > 0 && m.ContextTokens < minContextTokens {
			c.Add(Failed, fmt.Sprintf("%s.context_tokens is %d, too few for the prompt and a tool's result.", m.key, m.ContextTokens),
				"Give the window in tokens, such as 128000 for 128K, or leave it empty.")
		}
	}
	if s.Model == nil && s.Fallback != nil {
		c.Add(Failed, "There is a fallback model, but no model.", "Set model.name.")
	}
	if s.Tools != nil && (s.Model != nil || s.InGrafana) && (!s.Catalog.Empty() || len(s.Gateways) > 0) {
		s.checkTools(ctx, &c)
	}
	if c.Status == OK && c.Summary == "" {
		return nil
	}
	return []Check{c}
}

func (s Setup) checkTools(ctx context.Context, c *Check) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	tools, withheld := s.Tools(ctx), s.Config.Masking.WithholdDatasources
	switch {
	case s.AllWithheld:
		status := Failed
		if tools > 0 {
			status = Warning // a gateway's
		}
		c.Add(status, "Every datasource is withheld, so no built-in tool reads anything: "+strings.Join(withheld, ", ")+".",
			"Take at least one out of masking.withhold_datasources.")
	case tools == 0:
		c.Add(Failed, "There is no tool to call, so no answer can have evidence.", "Switch tools.builtin on, shorten tools.deny, or add a gateway.")
	case s.Model != nil:
		c.Summary = "The model is offered " + english.Plural(tools, "tool", "") + "."
	}
}
