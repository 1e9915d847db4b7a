package openai

import (
	"net/http"
	"regexp"
	"slices"

	"srelens/internal/assistant/llm"
	"srelens/internal/assistant/llm/endpoint"
)

// The choices that are not parameters.
const (
	signedReasoning   = "signed reasoning"
	unsignedCalls     = "unsigned calls"
	callsWithoutTools = "calls without tools"
	responsesRoute    = "the Responses API"
	reasoningInChat   = "reasoning in Chat Completions"
)

var choices = []endpoint.Choice{
	{Name: "include", Refused: endpoint.Says(`["']include\\?["']|encrypted content is not supported`)},
	{Name: signedReasoning, Once: true, Refused: matches(
		`(invalid|corrupted).{0,20}signature|signature.{0,20}(invalid|not valid)|encrypted.content|required .{0,12} item|not persisted`)},
	// Gemini, DeepSeek and Kimi want to have reasoned about each call, also one that SRELens or another model made.
	// Mistral takes only ids of its own form.
	{Name: unsignedCalls, Refused: endpoint.Says(`thought.?signature|reasoning_content|expected .thinking|tool call id was`)},
	{Name: reasoningInChat, Refused: matches(`v1/responses|Responses API`)},
	{Name: "stream_options", Refused: endpoint.Says(`stream_options|include_usage`)},
	{Name: "max_tokens", Refused: endpoint.Says(`max_?tokens`)},
	endpoint.Parameter("max_completion_tokens"),
	endpoint.Parameter("max_output_tokens"),
	endpoint.Parameter("temperature"),
	{Name: "reasoning_effort", Refused: endpoint.Says(`reasoning.effort|does not support thinking`)},
	{Name: responsesRoute, Refused: func(e *endpoint.ServerError) bool {
		return e.Status == http.StatusNotFound || e.Status == http.StatusMethodNotAllowed || lacksResponses(e)
	}},
	// Bedrock refuses earlier calls in a request without tools, and each proxy before it words that differently.
	{Name: callsWithoutTools, Refused: (*endpoint.ServerError).Invalid},
}

var (
	refusesEffort = endpoint.Says(`reasoning.effort|Responses API`)
	// Not every model, region or restricted key has that route.
	lacksResponses = matches(`Responses API|api\.responses\.write|responses/write|OperationNotSupported|operation is unsupported|model is not supported`)
)

// matches is endpoint.Says for refusals that also come as 401 or 404.
func matches(pattern string) func(*endpoint.ServerError) bool {
	wording := regexp.MustCompile("(?i)" + pattern)
	return func(e *endpoint.ServerError) bool {
		return e.Status >= http.StatusBadRequest && e.Status < http.StatusInternalServerError && wording.MatchString(e.Body)
	}
}

// history returns the request's messages in a form that the server takes.
func history(req llm.Request, allowed func(string) bool) []llm.Message {
	messages := req.Messages
	if slices.ContainsFunc(messages, llm.Message.Signed) && !allowed(signedReasoning) {
		messages = llm.WithoutNative(messages)
	}
	calls := func(m llm.Message) bool { return len(m.Calls) > 0 }
	unsigned := func(m llm.Message) bool { return calls(m) && !m.Signed() }
	switch {
	case len(req.Tools) == 0 && slices.ContainsFunc(messages, calls) && !allowed(callsWithoutTools):
		return llm.CallsAsText(messages, nil)
	case slices.ContainsFunc(messages, unsigned) && !allowed(unsignedCalls):
		return llm.CallsAsText(messages, unsigned)
	}
	return messages
}
