package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// TestMain lets the test binary act as a server that is run as a command.
func TestMain(m *testing.M) {
	if os.Getenv("ACT_AS_SERVER") != "" {
		s := sdk.NewServer(&sdk.Implementation{Name: "command"}, nil)
		addTool(s, "environment", func() *sdk.CallToolResult { return says(strings.Join(os.Environ(), "\n")) })
		addTool(s, "get_crash", func() *sdk.CallToolResult { os.Exit(1); return nil })
		_ = s.Run(context.Background(), &sdk.StdioTransport{})
		return
	}
	m.Run()
}

func says(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

// addTool marks a tool read-only unless its name starts with "write".
func addTool(s *sdk.Server, name string, answer func() *sdk.CallToolResult) {
	t := &sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}
	if !strings.HasPrefix(name, "write") {
		t.Annotations = &sdk.ToolAnnotations{ReadOnlyHint: true}
	}
	s.AddTool(t, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) { return answer(), nil })
}

// foreign is someone else's server, on the real SDK. It lists two tools a page.
type foreign struct {
	*sdk.Server
	url       string
	intercept atomic.Pointer[http.HandlerFunc]
}

func startForeign(t *testing.T, names ...string) *foreign {
	f := &foreign{Server: sdk.NewServer(&sdk.Implementation{Name: "foreign"}, &sdk.ServerOptions{PageSize: 2})}
	for _, name := range names {
		addTool(f.Server, name, func() *sdk.CallToolResult { return says("ran " + name) })
	}
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return f.Server }, nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if once := f.intercept.Swap(nil); once != nil {
			if (*once)(w, r); w.Header().Get("Content-Type") != "" {
				return
			}
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

// next sees the next request first, and answers it if it sets a content type.
func (f *foreign) next(h http.HandlerFunc) { f.intercept.Store(&h) }

func upstream(t *testing.T, o UpstreamOptions) *Upstream {
	o.Name = "corp"
	u := NewUpstream(o)
	t.Cleanup(u.Close)
	return u
}

// run calls a tool as the agent does: through the composite client and the guards.
func run(t *testing.T, u *Upstream, name string, before func()) tool.Outcome {
	t.Helper()
	set := tool.Compose(t.Context(), u)
	if before != nil {
		before()
	}
	return tool.NewRunner(set.Tools, evidence.NewLedger(), tool.Options{Attempts: 1}).Call(t.Context(), name, json.RawMessage(`{}`))
}

func names(tools []tool.Tool) (all []string) {
	for _, t := range tools {
		all = append(all, t.Name)
	}
	return all
}

func TestWhichToolsAreOffered(t *testing.T) {
	f := startForeign(t, "get_a", "get_b", "list_c", "write_d", "write_e")
	for _, c := range []struct {
		options        UpstreamOptions
		want, withheld string
	}{
		{UpstreamOptions{}, "get_a get_b list_c", "write_d write_e"},
		{UpstreamOptions{Allow: []string{"get_*", "write_d"}, Deny: []string{"*_b"}}, "get_a", "write_d"},
		{UpstreamOptions{Allow: []string{"list_c"}, AllowWrites: []string{"write_d", "write_*"}}, "list_c write_d", ""},
		{UpstreamOptions{AllowWrites: []string{"write_d"}, Deny: []string{"write_d", "get_*"}}, "list_c", "write_e"},
	} {
		c.options.URL = f.url
		u := upstream(t, c.options)
		tools, err := u.Tools(t.Context())
		if got, withheld := strings.Join(names(tools), " "), strings.Join(u.Withheld(), " "); err != nil || got != c.want || withheld != c.withheld {
			t.Errorf("%+v: offered %q and withheld %q, %v", c.options, got, withheld, err)
		}
	}
	if tools, err := upstream(t, UpstreamOptions{URL: f.url, Deny: []string{"get_["}}).Tools(t.Context()); err == nil {
		t.Errorf("a broken deny list offered %v", names(tools))
	}
}

func TestCompositeRepairsSchemasAndRenamesClashes(t *testing.T) {
	f := startForeign(t, "count")
	set := tool.Compose(t.Context(), tool.Local([]tool.Tool{countTool(nil)}), upstream(t, UpstreamOptions{URL: f.url}))
	if got := names(set.Tools); !slices.Equal(got, []string{"count", "corp_count"}) {
		t.Fatalf("tools = %v", got)
	}
	wantIn(t, string(set.Tools[1].Schema), `"properties"`)
	wantIn(t, tool.NewRunner(set.Tools, evidence.NewLedger(), tool.Options{}).Call(t.Context(), "corp_count", nil).Text, "ran count", "E1")
}

func TestEndlessListIsRefused(t *testing.T) {
	f := startForeign(t, "get_a")
	f.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if method == "tools/list" {
				return &sdk.ListToolsResult{Tools: []*sdk.Tool{}, NextCursor: "again"}, nil
			}
			return next(ctx, method, req)
		}
	})
	if _, err := upstream(t, UpstreamOptions{URL: f.url}).Tools(t.Context()); telemetry.KindOf(err) != telemetry.TooLarge {
		t.Errorf("err = %v", err)
	}
}

func TestExpiredSessionIsRenewedButWritesAreNotRepeated(t *testing.T) {
	f := startForeign(t, "get_a", "write_b")
	u := upstream(t, UpstreamOptions{URL: f.url, AllowWrites: []string{"write_b"}})
	forget := func() {
		for s := range f.Sessions() {
			s.Close()
		}
	}
	wantIn(t, run(t, u, "get_a", forget).Text, "ran get_a")
	wantIn(t, run(t, u, "get_a", func() {
		f.next(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"jsonrpc":"2.0","id":9,"error":{"code":-32001,"message":"Session not found"}}`, http.StatusNotFound)
		})
	}).Text, "ran get_a")

	set := tool.Compose(t.Context(), u)
	forget()
	out := tool.NewRunner(set.Tools, evidence.NewLedger(), tool.Options{Attempts: 3}).Call(t.Context(), "write_b", nil)
	if out.Result.Status != tool.Unavailable {
		t.Errorf("the write was sent again:\n%s", out.Text)
	}
	wantIn(t, run(t, u, "write_b", nil).Text, "ran write_b")
}

func TestGatewayThatIsDownComesBack(t *testing.T) {
	g := NewGateway([]tool.Tool{countTool(nil)}, GatewayOptions{})
	url, stop := serve(t, g, "0", "")
	stop()
	u := upstream(t, UpstreamOptions{URL: url + "?key=s3cret"})
	set := tool.Compose(t.Context(), u)
	if len(set.Problems) != 1 || strings.Contains(set.Problems[0], "s3cret") {
		t.Errorf("problems = %q, want one that holds no key", set.Problems)
	}
	serve(t, g, strings.Split(url, "/")[2], "")
	wantIn(t, run(t, u, "count", nil).Text, "480 errors")
}

func TestSlowStartOutlivesItsFirstCaller(t *testing.T) {
	f := startForeign(t, "get_a")
	ctx, giveUp := context.WithCancel(t.Context())
	ready := make(chan struct{})
	f.next(func(_ http.ResponseWriter, r *http.Request) {
		giveUp()
		<-ready
	})
	u := upstream(t, UpstreamOptions{URL: f.url})
	if _, err := u.Tools(ctx); telemetry.KindOf(err) != telemetry.Cancelled {
		t.Errorf("err = %v", err)
	}
	close(ready)
	for u.link.current.Load() == nil { // with nobody asking
		time.Sleep(time.Millisecond)
	}
	wantIn(t, run(t, u, "get_a", nil).Text, "ran get_a")
}

func TestHeadersReachOnlyTheConfiguredHost(t *testing.T) {
	header := http.Header{"Authorization": {"Bearer s3cret"}}
	url, _ := serve(t, NewGateway([]tool.Tool{countTool(nil)}, GatewayOptions{}), "0", "s3cret")
	if _, err := upstream(t, UpstreamOptions{URL: url}).Tools(t.Context()); telemetry.KindOf(err) != telemetry.Denied {
		t.Errorf("without the token: %v", err)
	}
	if _, err := upstream(t, UpstreamOptions{URL: url, Header: header}).Tools(t.Context()); err != nil {
		t.Errorf("with the token: %v", err)
	}
	redirect := httptest.NewServer(http.RedirectHandler(url, http.StatusTemporaryRedirect))
	defer redirect.Close()
	_, err := upstream(t, UpstreamOptions{URL: redirect.URL, Header: header}).Tools(t.Context())
	wantIn(t, fmt.Sprint(err), "redirects elsewhere")
}

func TestOwnEvidenceIsRenumberedNotDoubled(t *testing.T) {
	var down atomic.Bool
	url, _ := serve(t, NewGateway([]tool.Tool{countTool(&down)}, GatewayOptions{Guards: tool.Options{Attempts: 1}}), "0", "")
	ledger := evidence.NewLedger(evidence.Evidence{ID: "E6"})
	runner := tool.NewRunner(tool.Compose(t.Context(), upstream(t, UpstreamOptions{URL: url})).Tools, ledger, tool.Options{})

	down.Store(true)
	if out := runner.Call(t.Context(), "count", json.RawMessage(`{"rows":1}`)); out.Result.Status != tool.Unavailable {
		t.Errorf("status = %s", out.Result.Status)
	}
	down.Store(false) // one datasource's outage must not cost the whole gateway
	out := runner.Call(t.Context(), "count", json.RawMessage(`{"rows":2}`))
	wantIn(t, out.Text, "Errors rose.", "E7", "E8")
	held := ledger.All()
	if len(held) != 3 || strings.Contains(out.Text, "E1") || held[1].Datasource != "corp/loki" || held[2].Chart == nil {
		t.Errorf("ledger = %+v after:\n%s", held, out.Text)
	}
}

func TestClaimedOwnResultIsChecked(t *testing.T) {
	read := func(result string) (tool.Result, error) {
		return readResult(&sdk.CallToolResult{Meta: sdk.Meta{resultKey: json.RawMessage(result), guidanceKey: "Answer."}}, "corp", "", nil)
	}
	got, err := read(`{"status":"ok","findings":[{"text":"x","evidence":[-1,0,1]}],"evidence":[{"id":"E9","link":"javascript:x"}]}`)
	want := tool.Result{Status: tool.OK, Guidance: "Answer.", Findings: []tool.Finding{{Text: "x", Evidence: []int{0}}}, Evidence: []evidence.Evidence{{Meta: telemetry.Meta{Datasource: "corp"}}}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	for _, bad := range []string{`7`, `{"status":"splendid"}`} {
		if _, err := read(bad); err == nil {
			t.Errorf("%s passed", bad)
		}
	}
}

func TestForeignAnswers(t *testing.T) {
	items := strings.Repeat(`{"uid": "a", "title": "Überblick"},`, 3000)
	refusal := says("no such dashboard")
	refusal.IsError = true
	f := startForeign(t)
	u := upstream(t, UpstreamOptions{URL: f.url})
	for _, c := range []struct {
		answer *sdk.CallToolResult
		status tool.Status
		text   string
	}{
		{says(`{"total":3001,"items":[` + items + `{}]}`), tool.Truncated, `items[1]: {"uid":"a","title":"Überblick"}`},
		{&sdk.CallToolResult{StructuredContent: map[string]int{"up": 1}}, tool.OK, `{"up":1}`},
		{&sdk.CallToolResult{Content: []sdk.Content{&sdk.ImageContent{Data: []byte{1}}}}, tool.Empty, "not text"},
		{refusal, tool.Invalid, "no such dashboard"},
	} {
		addTool(f.Server, "get", func() *sdk.CallToolResult { return c.answer })
		out := run(t, u, "get", nil)
		if out.Result.Status != c.status {
			t.Errorf("status = %s, want %s", out.Result.Status, c.status)
		}
		wantIn(t, out.Text, c.text)
	}
}

func TestCommandGetsNoSecretsAndIsRestarted(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "s3cret")
	u := upstream(t, UpstreamOptions{Command: []string{os.Args[0]}, Env: map[string]string{"ACT_AS_SERVER": "yes"}})
	if out := run(t, u, "get_crash", nil); out.Result.Status != tool.Unavailable {
		t.Errorf("status = %s", out.Result.Status)
	}
	text := run(t, u, "environment", nil).Text
	wantIn(t, text, "ACT_AS_SERVER=yes", "PATH=")
	if strings.Contains(text, "OPENAI_API_KEY") {
		t.Errorf("the command saw our key:\n%s", text)
	}
}

func FuzzRowsOf(f *testing.F) {
	f.Add(`{"a":[` + strings.Repeat(`"long",`, 100) + `1e999]}`)
	f.Add("one\r\ntwo")
	f.Fuzz(func(t *testing.T, text string) {
		for _, row := range rowsOf(text) {
			if row == "" {
				t.Errorf("an empty row from %q", text)
			}
		}
	})
}
