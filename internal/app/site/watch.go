package site

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.40.0"
	"go.opentelemetry.io/otel/trace"

	"srelens/internal/app/httpapi"
	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/llm"
	"srelens/internal/assistant/tool"
	"srelens/internal/auth"
	"srelens/internal/config"
)

// watcher reports one run as metrics, spans and audit lines. Spans hold no
// question, prompt, argument or result.
type watcher struct {
	tracer trace.Tracer
	run    trace.Span
	audit  Logger
	tools  tool.Set
	mask   func(string) string
}

// watch makes a report on each of the agent's calls, and returns what ends the run's span.
func (s *Site) watch(ctx context.Context, user auth.Principal, runID string, a *agent.Agent) (end func()) {
	model := s.stack.Config.Model
	provider := providerOf(model)
	_, span := s.tracer.Start(ctx, "invoke_agent SRELens", trace.WithAttributes(
		semconv.GenAIOperationNameInvokeAgent, semconv.GenAIAgentName("SRELens"), provider, attribute.String("srelens.run.id", runID)))
	w := watcher{tracer: s.tracer, run: span, audit: With(s.Audit(user), "run", runID), tools: a.Tools, mask: a.Guards.Mask}
	a.Guards.Observe = w.toolCalled
	if a.Model != nil {
		a.Model = watchedModel{w, a.Model, model.Name, provider}
	}
	if fallback := s.stack.Config.FallbackModel; a.Fallback != nil {
		a.Fallback = watchedModel{w, a.Fallback, fallback.Name, providerOf(fallback)}
	}
	activeRuns.Inc()
	return func() {
		activeRuns.Dec()
		span.End()
	}
}

func providerOf(m config.Model) attribute.KeyValue {
	if m.Provider == config.Azure {
		return semconv.GenAIProviderNameAzureAIOpenAI
	}
	return semconv.GenAIProviderNameKey.String(cmp.Or(m.Provider, config.OpenAI))
}

// Audit returns the log of what a user does.
func (s *Site) Audit(user auth.Principal) Logger {
	return With(s.log, "audit", true, "user", user.ID, "login", user.Login)
}

func (w watcher) toolCalled(ctx context.Context, name string, args json.RawMessage, out tool.Outcome) {
	if !w.tools.Has(name) {
		name = "unknown" // a model made it up
	}
	status, now := string(out.Result.Status), time.Now()
	toolCalls.WithLabelValues(name, status).Inc()
	toolSeconds.WithLabelValues(name).Observe(out.Duration.Seconds())

	_, span := w.tracer.Start(trace.ContextWithSpan(ctx, w.run), "execute_tool "+name, trace.WithTimestamp(now.Add(-out.Duration)),
		trace.WithAttributes(semconv.GenAIOperationNameExecuteTool, semconv.GenAIToolName(name), semconv.GenAIToolType("function")))
	if out.Result.Status.Failed() {
		markFailed(span, status)
	}
	span.End(trace.WithTimestamp(now))

	arguments := string(args)
	if w.mask != nil {
		arguments = w.mask(arguments)
	}
	w.audit.Info("Tool call", "tool", name, "arguments", fmt.Sprintf("%.2000s", arguments), "status", status,
		"repeated", out.Repeated, "duration_ms", out.Duration.Milliseconds(), "sources", sourcesOf(out.Result))
	if proposal, ok := out.Result.Detail.(interface{ IsProposal() }); ok && !out.Repeated {
		data, _ := json.Marshal(proposal) // one that cannot be encoded is not shown to the user either
		got := gjson.GetManyBytes(data, "action", "uid", "title", "version")
		w.audit.Info("Proposal", "action", got[0].Str, "dashboard", got[1].Str, "title", got[2].Str, "version", got[3].Int())
	}
}

func sourcesOf(result tool.Result) []string {
	names := []string{}
	for _, e := range result.Evidence {
		for _, source := range e.Sources() {
			names = append(names, source.Kind+":"+source.ID)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func markFailed(span trace.Span, kind string) {
	span.SetAttributes(semconv.ErrorTypeKey.String(kind))
	span.SetStatus(codes.Error, kind)
}

type watchedModel struct {
	watcher
	model    llm.Model
	name     string
	provider attribute.KeyValue
}

func (m watchedModel) Stream(ctx context.Context, req llm.Request, onText func(string)) (llm.Response, error) {
	start := time.Now()
	ctx, span := m.tracer.Start(trace.ContextWithSpan(ctx, m.run), "chat "+m.name, trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(semconv.GenAIOperationNameChat, m.provider, semconv.GenAIRequestModel(m.name), semconv.GenAIRequestMaxTokens(req.MaxTokens)))
	defer span.End()
	res, err := m.model.Stream(ctx, req, onText)
	span.SetAttributes(semconv.GenAIUsageInputTokens(res.Usage.PromptTokens), semconv.GenAIUsageOutputTokens(res.Usage.CompletionTokens))
	outcome := "ok"
	if err != nil {
		outcome = cmp.Or(string(llm.KindOf(err)), "stopped")
		markFailed(span, outcome)
	}
	modelCalls.WithLabelValues(outcome).Inc()
	modelSeconds.WithLabelValues().Observe(time.Since(start).Seconds())
	// A counter panics at a negative number, and these are the provider's.
	modelTokens.WithLabelValues("prompt").Add(float64(max(0, res.Usage.PromptTokens)))
	modelTokens.WithLabelValues("completion").Add(float64(max(0, res.Usage.CompletionTokens)))
	return res, err
}

func (s *Site) Record(served httpapi.Served) {
	requests.WithLabelValues(served.Route, strconv.Itoa(served.Status)).Inc()
	if served.Change != nil {
		s.Audit(served.User).Info("Change", "route", served.Route, "path", served.Path, "to", served.Change)
	}
	if served.Fault != nil {
		s.log.Error("A request failed", "route", served.Route, "error", served.Fault)
	}
}
