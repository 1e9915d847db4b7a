//go:build load && linux

// Package load_test puts the real plugin binary under load and breaks what it depends on, or with
// SRELENS_HOST=serve the real server. make load runs both, and docs/measurements.md has the figures.
package load_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"srelens/internal/config"
	"srelens/internal/dev/preview/scripted"
	"srelens/internal/source/remote/remotetest"
)

const (
	replicas = 2
	users    = 200
	// firstRate is each user's limit of requests a minute.
	firstRate = 1000
	// alertSender is the login of a caller who may post alerts.
	alertSender = "alerts"
)

var underServe = os.Getenv("SRELENS_HOST") == "serve"

var pluginBinary, cliBinary string

func TestMain(m *testing.M) {
	dir, err := filepath.Abs("../../../.cache/load")
	if err != nil {
		log.Fatal(err)
	}
	if said, err := exec.Command("go", "build", "-o", dir+"/", "srelens/cmd/plugin", "srelens/cmd/srelens").CombinedOutput(); err != nil {
		log.Fatalf("%v\n%s", err, said)
	}
	pluginBinary, cliBinary = filepath.Join(dir, "plugin"), filepath.Join(dir, "srelens")
	m.Run()
}

// host is two replicas of the plugin or of the server.
type host interface {
	routes() routes
	// address returns the root of the caller's replica, and the headers that sign them in there.
	address(c caller) (string, http.Header)
	// setRate changes limits.requests_per_minute in the settings.
	setRate(admin caller, perMinute int)
	PID(replica int) int
	Kill(replica int) error
	Restart(replica int) error
}

type routes struct{ api, metrics string }

// rig is a host with a scripted model.
type rig struct {
	host
	api    string
	t      *testing.T
	client *http.Client
	model  *model
}

func start(t *testing.T, cfg config.Config) *rig {
	t.Helper()
	r := &rig{t: t, model: &model{}, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: users}}}
	if cfg.Model.BaseURL == "" {
		cfg.Model = config.Model{BaseURL: serve(t, r.model), Name: scripted.Name}
	}
	cfg.Limits.RequestsPerMinute = firstRate
	if underServe {
		r.host = startServe(t, cfg)
	} else {
		r.host = startPlugin(t, cfg)
	}
	r.api = r.routes().api
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func awaitListener(t *testing.T, name, address string) {
	remotetest.Await(t, name+" to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

func user(n int) string { return fmt.Sprint("user", n%users) }

func onRedis(url string) config.Config {
	return config.Config{Storage: config.Storage{RedisURL: config.Secret(url)}}
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// model is the scripted model, with its own count of the tokens that it reports.
type model struct {
	tokens  atomic.Int64
	waiting atomic.Int64
	gate    atomic.Pointer[context.Context]
}

// hold keeps runs between their tool call and their answer.
func (m *model) hold() (release func()) {
	gate, release := context.WithCancel(context.Background())
	m.gate.Store(&gate)
	return release
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // the script refuses one that is cut short
	r.Body = io.NopCloser(bytes.NewReader(body))
	if gate := m.gate.Load(); gate != nil && gjson.GetBytes(body, "messages.@reverse.0.role").Str == "tool" {
		m.waiting.Add(1)
		select {
		case <-(*gate).Done():
		case <-r.Context().Done():
		}
		m.waiting.Add(-1)
	}
	scripted.Complete(usageCounter{w, &m.tokens}, r)
}

type usageCounter struct {
	http.ResponseWriter
	total *atomic.Int64
}

func (u usageCounter) Unwrap() http.ResponseWriter { return u.ResponseWriter }

func (u usageCounter) Write(event []byte) (int, error) {
	u.total.Add(tokens(gjson.GetBytes(bytes.TrimPrefix(event, []byte("data: ")), "usage")))
	return u.ResponseWriter.Write(event)
}

func tokens(usage gjson.Result) int64 {
	return usage.Get("prompt_tokens").Int() + usage.Get("completion_tokens").Int()
}

// caller is a user whose requests go to one replica.
type caller struct {
	*rig
	login   string
	replica int
}

func (r *rig) as(login string, replica int) caller { return caller{r, login, replica} }

// send makes a GET request, or a POST if there is a body.
func (c caller) send(path, body string) (*http.Response, error) {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	root, header := c.address(c)
	req, err := http.NewRequestWithContext(c.t.Context(), method, root+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = header
	req.Header.Set("Content-Type", "application/json")
	return c.client.Do(req)
}

func (c caller) call(path, body string) (status int, reply string) {
	c.t.Helper()
	res, err := c.send(path, body)
	if err != nil {
		c.t.Fatal(err)
	}
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	if err != nil {
		c.t.Fatal(err)
	}
	return res.StatusCode, string(text)
}

func (c caller) get(path string) gjson.Result {
	c.t.Helper()
	_, reply := c.call(c.api+path, "")
	return gjson.Parse(reply)
}

func (r *rig) await(what string, happened func() bool) {
	r.t.Helper()
	remotetest.Await(r.t, what, happened)
}

// charged is the tokens of all users, as an administrator sees them.
func (r *rig) charged() (total int64) {
	for _, row := range r.as("admin", 1).get("/admin/usage").Get("usage").Array() {
		total += tokens(row)
	}
	return total
}

func (r *rig) metric(replica int, name string) float64 {
	r.t.Helper()
	_, text := r.as("admin", replica).call(r.routes().metrics, "")
	return r.number(text, `(?m)^`+name+` (\S+)$`)
}

// peakMB is the most resident memory that a replica has had.
func (r *rig) peakMB(replica int) float64 {
	r.t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.PID(replica)))
	if err != nil {
		r.t.Fatal(err)
	}
	return r.number(string(status), `VmHWM:\s+(\d+)`) * 1024 / 1e6
}

func (r *rig) number(text, pattern string) float64 {
	r.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		r.t.Fatalf("no %s in %.200s", pattern, text)
	}
	return gjson.Parse(match[1]).Float()
}

type object = map[string]any

func toJSON(value any) string {
	text, _ := json.Marshal(value) // maps of strings and numbers
	return string(text)
}
