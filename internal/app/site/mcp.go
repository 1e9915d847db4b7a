package site

import (
	"context"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/trace"

	"srelens/internal/app/httpapi"
	"srelens/internal/app/wiring"
	"srelens/internal/assistant/tool"
	"srelens/internal/auth"
	"srelens/internal/diagnose"
)

// toolCallsPerMinute allows for a client's agent, which makes many calls for one question.
const toolCallsPerMinute = 60

// Gateway serves the user's tools over MCP, under their rights, the pause, a rate limit and the audit.
// The handler is for that user alone. Its sessions end when the site is retired.
func (s *Site) Gateway(ctx context.Context, user auth.Principal) (http.Handler, error) {
	if err := refusal(s.authorizer.Grant(ctx, user), user); err != nil {
		return nil, err
	}
	first, err := s.View(ctx, user, time.Local)
	if err != nil {
		return nil, err
	}
	if err := first.Unreadable(); err != nil {
		return nil, httpapi.Refuse(httpapi.Unavailable, "%v", err)
	}
	guards, caller := s.stack.Guards(), s.Reader(user)
	guards.Observe = watcher{
		tracer: s.tracer, run: trace.SpanFromContext(ctx), audit: With(s.Audit(user), "via", "mcp"),
		tools: tool.Set{Tools: s.stack.BuiltinTools(first)}, mask: guards.Mask,
	}.toolCalled
	gateway, err := s.stack.NewGateway(first, guards, func(ctx context.Context) (wiring.View, error) {
		if err := s.chat.CheckPause(ctx, caller); err != nil {
			return wiring.View{}, err
		}
		if err := s.chat.Quota().Throttle(ctx, caller.Account(), "mcp", toolCallsPerMinute); err != nil {
			return wiring.View{}, err
		}
		view, err := s.View(ctx, user, first.Zone)
		view.Keep = func(ctx context.Context, found *diagnose.Report, service string) {
			s.stack.Keep(ctx, s.chat, caller, found, service)
		}
		return view, err
	})
	if err != nil {
		return nil, httpapi.Refuse(httpapi.NotConfigured, "%v", err)
	}
	go func() {
		<-s.replaced
		gateway.EndSessions()
	}()
	return gateway.Handler(true), nil
}
