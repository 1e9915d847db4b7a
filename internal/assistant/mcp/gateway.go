// Package mcp speaks the Model Context Protocol in both directions: Gateway
// serves tools to MCP clients, and Upstream provides the tools of other servers.
package mcp

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"srelens/internal/assistant/tool"
	"srelens/internal/diagnose"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// resultKey names an entry of _meta. A request that has it gets the whole
// tool.Result under it. That is not structured content, because some clients
// show their model structured content in place of the size-limited text.
const resultKey = "srelens/result-v1"

// guidanceKey names the entry that goes with it, for the Guidance that its JSON form leaves out.
const guidanceKey = "srelens/guidance-v1"

// knownKey names the entry of a diagnosis's _meta that holds what the team knows of it.
const knownKey = "srelens/investigation-v1"

type known struct {
	InvestigationID string             `json:"investigation_id,omitempty"`
	Similar         []diagnose.Similar `json:"similar,omitempty"`
	Runbooks        []diagnose.Runbook `json:"runbooks,omitempty"`
}

// maxBytesKey names the entry of a tool's _meta that holds its own size limit.
const maxBytesKey = "srelens/max-bytes"

// maxSessions bounds the ledgers held. Many clients never end their session, so
// the one that was used least recently makes room, and its client starts anew.
const maxSessions = 100

// DefaultRequests is enough for the largest call, a whole diagnosis.
const DefaultRequests = 500

// GatewayOptions configure a Gateway.
type GatewayOptions struct {
	Version string
	// Instructions tell a client's model what the tools can see.
	Instructions string
	Guards       tool.Options
	// Requests caps the backend requests of one call. Zero means DefaultRequests.
	Requests int
	// Current, if set, makes the listed tools anew for each call, over the
	// datasources that exist by then.
	Current func(context.Context) ([]tool.Tool, error)
}

// Gateway serves tools behind the same guards as the agent's.
type Gateway struct {
	server  *sdk.Server
	tools   []tool.Tool
	options GatewayOptions

	mu       sync.Mutex
	sessions []session // least recently used first
}

type session struct {
	*sdk.ServerSession
	ledger *evidence.Ledger
}

// NewGateway returns a gateway for the tools.
func NewGateway(tools []tool.Tool, o GatewayOptions) *Gateway {
	g := &Gateway{tools: tools, options: o}
	g.server = sdk.NewServer(implementation(o.Version), &sdk.ServerOptions{
		Instructions: o.Instructions,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	g.server.AddReceivingMiddleware(g.track)
	for _, t := range tools {
		g.server.AddTool(&sdk.Tool{
			Name:        t.Name,
			Description: t.Description,
			InputSchema: t.Schema,
			Meta:        sdk.Meta{maxBytesKey: t.MaxBytes},
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: t.ReadOnly, IdempotentHint: t.ReadOnly},
		}, g.call)
	}
	return g
}

func implementation(version string) *sdk.Implementation {
	return &sdk.Implementation{Name: "srelens", Title: "SRELens", Version: version}
}

// ServeStream serves one client, over standard input and output say, until in
// or ctx ends.
func (g *Gateway) ServeStream(ctx context.Context, in io.Reader, out io.Writer) error {
	err := g.server.Run(ctx, &sdk.IOTransport{Reader: io.NopCloser(in), Writer: keptOpen{out}})
	if ctx.Err() != nil {
		return nil
	}
	return err
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }

// call gives each call a budget and a runner of its own. A runner remembers
// repeats and outages, which suits one question and not a session of days.
func (g *Gateway) call(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	tools := g.tools
	if g.options.Current != nil {
		var err error
		if tools, err = g.options.Current(ctx); err != nil {
			return nil, err
		}
	}
	ctx, _ = telemetry.WithBudget(ctx, cmp.Or(g.options.Requests, DefaultRequests))
	runner := tool.NewRunner(tools, g.touch(req.Session), g.options.Guards)
	outcome := runner.Call(ctx, req.Params.Name, req.Params.Arguments)
	result := &sdk.CallToolResult{
		Content: []sdk.Content{&sdk.TextContent{Text: outcome.Text}},
		IsError: outcome.Result.Status.Failed(),
	}
	result.Meta = sdk.Meta{}
	if req.Params.Meta[resultKey] != nil {
		result.Meta[resultKey], result.Meta[guidanceKey] = outcome.Result, outcome.Result.Guidance
	}
	if report, ok := outcome.Result.Detail.(diagnose.Report); ok {
		result.Meta[knownKey] = known{report.InvestigationID, report.Similar, report.Runbooks}
	}
	return result, nil
}

// track counts a session from its first message, whether or not it calls a tool.
func (g *Gateway) track(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		g.touch(req.GetSession().(*sdk.ServerSession))
		return next(ctx, method, req)
	}
}

// touch marks a session as just used, and returns its ledger.
func (g *Gateway) touch(id *sdk.ServerSession) *evidence.Ledger {
	g.mu.Lock()
	defer g.mu.Unlock()
	s, known := g.remove(id)
	if !known {
		s = session{id, evidence.NewLedger()}
		go g.forgetWhenClosed(id)
	}
	g.sessions = append(g.sessions, s)
	if len(g.sessions) > maxSessions {
		oldest, _ := g.remove(g.sessions[0].ServerSession)
		go oldest.Close() // waits for its calls, which need the lock
	}
	return s.ledger
}

func (g *Gateway) forgetWhenClosed(id *sdk.ServerSession) {
	_ = id.Wait() // why it ended makes no difference
	g.mu.Lock()
	defer g.mu.Unlock()
	g.remove(id)
}

func (g *Gateway) remove(id *sdk.ServerSession) (s session, found bool) {
	i := slices.IndexFunc(g.sessions, func(s session) bool { return s.ServerSession == id })
	if i < 0 {
		return session{}, false
	}
	s = g.sessions[i]
	g.sessions = slices.Delete(g.sessions, i, i+1)
	return s, true
}
