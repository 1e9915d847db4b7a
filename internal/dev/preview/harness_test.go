//go:build unix

// These tests drive the built plugin over HTTP, through the host, as its users do.
package preview_test

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"srelens/internal/config"
	"srelens/internal/dev/preview"
	"srelens/internal/dev/preview/scripted"
	"srelens/internal/store/storetest"
)

// binary is built once, into a folder that has no bundles.
var dist, binary string

func TestMain(m *testing.M) {
	// The tests mostly wait, for leases and caches to run out, so more run at once than there are cores.
	_ = flag.Set("test.parallel", "4") // the command line is parsed later, and overrides it
	var err error
	if dist, err = os.MkdirTemp("", "preview"); err == nil {
		defer os.RemoveAll(dist)
		binary, err = preview.Binary(context.Background(), dist, io.Discard)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

type object = map[string]any

const (
	pluginRoot = "/api/plugins/srelens-app"
	// cheap is a question that takes one quick tool call.
	cheap = `call query_metrics {"query":"vector(1)"}`
	// held is that question, with the answer kept back until the world's release.
	held = "held: " + cheap
)

// world is a host whose model is the scripted one, with its requests recorded.
type world struct {
	*testing.T
	*preview.Host
	admin, editor, viewer user

	log, heard text
	release    func()
}

// start adds the model to the YAML, unless the host serves its own.
func start(t *testing.T, yaml string, o preview.Options) *world {
	t.Helper()
	w := &world{T: t}
	if !o.Scripted {
		yaml += fmt.Sprintf("\nmodel: {name: scripted, base_url: %q, api_key: model-key}", w.startModel())
	}
	var err error
	if o.Config, err = config.Parse([]byte(yaml), os.LookupEnv); err != nil {
		t.Fatal(err)
	}
	o.Binary, o.Log = cmp.Or(o.Binary, binary), &w.log
	if w.Host, err = preview.Start(o); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if w.Close(); t.Failed() {
			t.Logf("%.4000s", w.log.take())
		}
	})
	w.admin, w.editor, w.viewer = w.user("admin"), w.user("editor"), w.user("viewer")
	return w
}

// startReplicas runs two plugin processes on one real Redis.
func startReplicas(t *testing.T, yaml string) (*world, *storetest.Redis) {
	t.Helper()
	redis := storetest.StartRedis(t, "")
	return start(t, fmt.Sprintf("storage: {redis_url: %q}\n%s", redis.URL, yaml), preview.Options{Replicas: 2}), redis
}

// noDemo is YAML for one datasource that holds nothing. It spares a test that
// looks at no telemetry the seconds that each process takes to simulate the demo.
func noDemo(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data := map[string]string{"query": `{"resultType":"vector","result":[]}`, "query_range": `{"resultType":"matrix","result":[]}`, "metadata": "{}"}
		fmt.Fprintf(w, `{"status":"success","data":%s}`, cmp.Or(data[path.Base(r.URL.Path)], "[]"))
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf("datasources: [{uid: empty, type: prometheus, url: %q, min_role: Viewer}]\n", server.URL)
}

func (w *world) startModel() string {
	released := make(chan struct{})
	w.release = sync.OnceFunc(func() { close(released) })
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(&w.heard, "%s\n%s\n", r.Header.Get("Authorization"), body)
		messages := gjson.GetBytes(body, "messages.@reverse")
		if messages.Get("0.role").Str == "tool" && messages.Get(`#(role=="user").content`).Str == held {
			select {
			case <-released:
			case <-r.Context().Done():
			}
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		scripted.Complete(rw, r)
	}))
	w.Cleanup(server.Close)
	return server.URL
}

// text collects what several goroutines write.
type text struct {
	mu sync.Mutex
	b  strings.Builder
}

func (t *text) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.b.Write(p)
}

// take returns what was written since it was last called.
func (t *text) take() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.b.Reset()
	return t.b.String()
}

func (w *world) holds(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Errorf("%q is not in: %.1500s", part, text)
		}
	}
}

func (w *world) lacks(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if i := strings.Index(text, part); i >= 0 {
			w.Errorf("%q is in: %.300s", part, text[max(0, i-100):])
		}
	}
}

func (w *world) is(got, want string) {
	w.Helper()
	if got != want {
		w.Errorf("got %.600q, want %q", got, want)
	}
}

// patience is several times the longest that anything here takes: a lease of 10 s, then a diagnosis.
const patience = time.Minute

func (w *world) await(what string, ready func() bool) {
	w.Helper()
	for giveUp := time.Now().Add(patience); !ready(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(giveUp) {
			w.Fatalf("gave up waiting for %s", what)
		}
	}
}

// user sends requests with its own headers. Without a login it does not sign in.
type user struct {
	w       *world
	login   string
	headers []string
}

func (w *world) user(login string) user { return user{w: w, login: login} }

func (u user) with(name, value string) user {
	u.headers = append(slices.Clip(u.headers), name, value)
	return u
}

func (u user) on(replica int) user { return u.with(preview.ReplicaHeader, fmt.Sprint(replica)) }
func (u user) inSecondOrg() user   { return u.with("X-Grafana-Org-Id", "2") }

// answer is a response, with as much of its body as has been read.
type answer struct {
	status int
	header http.Header
	body   string

	rest  *bufio.Reader
	leave func() error
}

// client ends a stream that hangs.
var client = &http.Client{Timeout: patience}

// open takes a line such as "GET me": a route of the plugin or, with a slash first, of Grafana.
func (u user) open(line string, body any) *answer {
	u.w.Helper()
	method, path, _ := strings.Cut(line, " ")
	if !strings.HasPrefix(path, "/") {
		path = pluginRoot + "/resources/v1/" + path
	}
	var content []byte
	if body != nil {
		content, _ = json.Marshal(body)
	}
	req, _ := http.NewRequestWithContext(u.w.Context(), method, u.w.URL+path, bytes.NewReader(content))
	req.Header.Set("Content-Type", "application/json")
	if u.login != "" {
		req.SetBasicAuth(u.login, u.login)
	}
	for pair := range slices.Chunk(u.headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := client.Do(req) //nolint:bodyclose // the test's context ends it
	if err != nil {
		u.w.Error(err)
		return &answer{rest: bufio.NewReader(http.NoBody)}
	}
	return &answer{status: resp.StatusCode, header: resp.Header, rest: bufio.NewReader(resp.Body), leave: resp.Body.Close}
}

func (u user) want(status int, line string, body any) *answer {
	u.w.Helper()
	a := u.open(line, body).finish()
	if a.status != status {
		u.w.Fatalf("%s as %q: got %d, want %d: %.600s", line, u.login, a.status, status, a.body)
	}
	return a
}

func (u user) get(path string) *answer {
	u.w.Helper()
	return u.want(200, "GET "+path, nil)
}

func (u user) ask(question string) *answer {
	u.w.Helper()
	return u.want(200, "POST chat", object{"question": question})
}

func (u user) followUp(earlier *answer, question string) *answer {
	u.w.Helper()
	return u.want(200, "POST chat", object{"question": question, "conversation_id": earlier.event("run", "run.conversation_id")})
}

// begin starts a run, and returns while it waits on the model with one step done.
func (u user) begin() *answer {
	return u.open("POST chat", object{"question": held}).until("tool_finished")
}

// save changes the given keys of jsonData, as the settings page does.
func (u user) save(changes object, secrets object) {
	u.w.Helper()
	data, _ := gjson.Get(u.get(pluginRoot+"/settings").body, "jsonData").Value().(object)
	maps.Copy(data, changes)
	u.want(200, "POST "+pluginRoot+"/settings", object{"enabled": true, "jsonData": data, "secureJsonData": secrets})
}

// until reads to the end of the first event of a kind, or else of the body.
func (a *answer) until(kind string) *answer {
	for a.event(kind, "type") == "" {
		line, err := a.rest.ReadString('\n')
		if a.body += line; err != nil {
			break
		}
	}
	return a
}

func (a *answer) finish() *answer {
	rest, _ := io.ReadAll(a.rest) // a stream that breaks off lacks its last event
	a.body += string(rest)
	return a
}

func (a *answer) at(path string) string { return gjson.Get(a.body, path).String() }

// lines returns what follows prefix on each line that starts with it.
func (a *answer) lines(prefix string) (found []string) {
	for line := range strings.Lines(a.body) {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			found = append(found, strings.TrimSpace(rest))
		}
	}
	return found
}

// events reads a path from each event of a kind.
func (a *answer) events(kind, path string) (values []string) {
	for _, data := range a.lines("data: ") {
		if gjson.Get(data, "type").Str == kind {
			values = append(values, gjson.Get(data, path).String())
		}
	}
	return values
}

func (a *answer) event(kind, path string) string { return strings.Join(a.events(kind, path), " ") }
func (a *answer) step(path string) string        { return a.event("tool_finished", "tool."+path) }
func (a *answer) stopReason() string             { return a.event("done", "result.stop_reason") }
func (a *answer) run() string                    { return "runs/" + a.event("run", "run.id") }

func (a *answer) conversation() string {
	return "conversations/" + a.event("run", "run.conversation_id")
}
