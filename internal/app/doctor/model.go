package doctor

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/llm"
	"srelens/internal/assistant/tool"
	"srelens/internal/telemetry"
	"srelens/internal/telemetry/lookup"
)

func checkGateway(ctx context.Context, gateway Gateway) Check {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	c := NewCheck("gateway", gateway.Name())
	if _, err := gateway.Tools(ctx); err != nil {
		fix := "Check that it is up, and that its url is a streamable HTTP endpoint (most end in /mcp) or its command runs."
		if telemetry.KindOf(err) == telemetry.Denied {
			fix = "Check its token or headers."
		}
		c.Add(Failed, err.Error(), fix)
		return c
	}
	// What a run would be offered, after loose schemas are repaired or dropped.
	set := tool.Compose(ctx, gateway)
	c.Summary = english.Plural(len(set.Tools), "tool", "") + "."
	for _, problem := range set.Problems {
		c.Add(Warning, problem, "Fix the tool on the gateway, or put its name under deny.")
	}
	if withheld := gateway.Withheld(); len(withheld) > 0 {
		c.Add(Warning, "Withheld, since they are not marked read-only: "+lookup.Choices("", withheld)+".",
			"Name under allow_writes those that may run, and under deny the others.")
	} else if len(set.Tools) == 0 {
		c.Add(Warning, "It offers no tool that may be used.", "Check its allow and deny lists.")
	}
	return c
}

// minContextTokens is the smallest context window in which the prompt, the tools and one whole result fit.
const minContextTokens = 6000

func (s Setup) checkModel(ctx context.Context, isFallback bool) Check {
	ctx, cancel := context.WithTimeout(ctx, modelTimeout)
	defer cancel()
	c := NewCheck("model", s.ModelName)
	if s.Model == nil && !isFallback {
		c.Status, c.Summary = Skipped, s.either("None is configured, and only 'ask' needs one. Set SRELENS_MODEL and OPENAI_BASE_URL, or the model section.",
			"None is configured. Investigate works without one; questions need it.")
		return c
	}
	key, a := "model", agent.Agent{Model: s.Model, Fallback: s.Fallback}
	if s.Agent != nil {
		a = s.Agent(ctx)
	}
	if isFallback {
		c.Name, key, a = s.FallbackName+" (fallback)", "fallback_model", a.WithFallback()
	}
	window, err := a.Probe(ctx)
	small := fmt.Sprintf("Its server reads only about %d tokens of a prompt, fewer than context_tokens says.", window)
	switch {
	case window > 0 && window < minContextTokens:
		c.Add(Failed, small, agent.WindowRemedy)
	case errors.Is(err, context.DeadlineExceeded):
		c.Add(Failed, fmt.Sprintf("It did not get through four requests in %s.", modelTimeout), "Choose a faster model or server, or lower "+key+".reasoning_effort.")
	case err != nil:
		c.Add(Failed, err.Error(), s.modelFix(key, err))
	case window > 0:
		c.Add(Warning, small, agent.WindowRemedy)
	default:
		c.Summary = "It streams, calls tools, and holds a full-size conversation of two turns."
	}
	return c
}

func (s Setup) modelFix(key string, err error) string {
	variables := func(names string) string {
		if s.InGrafana || key != "model" {
			return ""
		}
		return " (" + names + ")"
	}
	switch llm.KindOf(err) {
	case llm.Refused:
		return fmt.Sprintf("Check %[1]s.name, %[1]s.api_key and %[1]s.base_url%s.", key, variables("SRELENS_MODEL, OPENAI_API_KEY, OPENAI_BASE_URL"))
	case llm.ContextLength:
		return agent.WindowRemedy
	case llm.OutputLength:
		return fmt.Sprintf("Raise %[1]s.max_output_tokens, or lower %[1]s.reasoning_effort.", key)
	default:
		return fmt.Sprintf("Check that its server is up, and %s.base_url%s, which usually ends in /v1.", key, variables("OPENAI_BASE_URL"))
	}
}
