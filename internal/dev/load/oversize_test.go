//go:build load && linux

package load_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"srelens/internal/config"
)

const (
	// memoryCap makes a Go program that asks for more crash.
	memoryCap = "--data=536870912"
	quickly   = 10 * time.Second
)

func nested(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }

// aliasBomb is YAML of under a kilobyte that stands for a billion values.
func aliasBomb() string {
	text := "aliases:\n  a0: &a0 [x]\n"
	for n := 1; n < 10; n++ {
		text += fmt.Sprintf("  a%d: &a%d [%s]\n", n, n, strings.Repeat(fmt.Sprintf("*a%d,", n-1), 10))
	}
	return text
}

// gzipBomb unpacks to the opening and a gibibyte of filler.
func gzipBomb(opening, filler string) string {
	pack := func(text string) string {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		fmt.Fprint(w, text)
		w.Close()
		return packed.String()
	}
	return pack(opening) + strings.Repeat(pack(strings.Repeat(filler, 1<<20/len(filler))), 1<<10)
}

func write(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func startCapped(t *testing.T, cfg config.Config) *rig {
	r := start(t, cfg)
	if said, err := exec.Command("prlimit", memoryCap, fmt.Sprint("--pid=", r.PID(0))).CombinedOutput(); err != nil {
		t.Fatal(err, string(said))
	}
	t.Cleanup(func() { t.Logf("%.0f MB at the peak", r.peakMB(0)) }) // which fails if it has crashed
	return r
}

// refused demands that try soon returns a message with the cause in it.
func refused(t *testing.T, what, cause string, try func() string) {
	t.Helper()
	began := time.Now()
	said := try()
	took := time.Since(began).Round(time.Millisecond)
	if t.Logf("%s, %v: %.200s", what, took, strings.TrimSpace(said)); !strings.Contains(said, cause) || took > quickly {
		t.Errorf("want %q within %v", cause, quickly)
	}
}

func TestOversizedRequests(t *testing.T) {
	r := startCapped(t, config.Config{})
	huge := toJSON(object{"question": strings.Repeat("x", 15<<20)})
	for _, c := range []struct{ what, login, path, body, cause string }{
		{"a huge question", "viewer", "/chat", huge, "at most"},
		{"a nested question", "viewer", "/chat", `{"context":` + nested(100_000) + `}`, "depth"},
		{"huge alerts", alertSender, "/alerts", huge, "at most"},
		{"nested alerts", alertSender, "/alerts", `{"alerts":` + nested(3<<20) + `}`, "depth"},
		{"millions of empty alerts", alertSender, "/alerts", `{"alerts":[` + strings.Repeat("{},", 2<<20) + `{}]}`, "alerts[0]"},
		{"nested settings", "admin", "/admin/settings/validate", `{"json_data":{"aliases":` + nested(9000) + `}}`, "aliases"},
		{"nested conventions", "admin", "/admin/conventions/validate", toJSON(object{"yaml": nested(100_000)}), "depth"},
	} {
		if underServe && c.path == "/admin/settings/validate" {
			continue // its settings are a file, which TestOversizedFiles tries
		}
		refused(t, c.what, c.cause, func() string {
			_, reply := r.as(c.login, 0).call(r.api+c.path, c.body)
			return reply
		})
	}
	r.answered(r.as("viewer", 0).ask(marked(1)))
}

// floods are backends that answer every request with too much.
func floods() map[string]http.HandlerFunc {
	const opening = `{"data":"`
	bomb := gzipBomb(opening, "x")
	return map[string]http.HandlerFunc{
		"endless": func(w http.ResponseWriter, _ *http.Request) {
			chunk := strings.Repeat("x", 1<<16)
			for _, err := io.WriteString(w, opening); err == nil; {
				_, err = io.WriteString(w, chunk)
			}
		},
		"gzip": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			fmt.Fprint(w, bomb)
		},
		"hollow": func(w http.ResponseWriter, _ *http.Request) {
			many := "[" + strings.Repeat("{},", 2<<20) + "{}]"
			fmt.Fprint(w, `{"status":"success","data":{"resultType":"matrix","result":`, many, `},"series":`, many, `}`)
		},
		"nested": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"data":`, nested(7<<20), `}`) },
	}
}

func TestOversizedReplies(t *testing.T) {
	calls := map[string]string{
		config.Prometheus: `call query_metrics {"query": "up"}`, config.Loki: `call search_logs {}`,
		config.Tempo: `call search_traces {}`, config.Pyroscope: `call compare_profiles {"service": "any"}`,
	}
	for name, flood := range floods() {
		url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			flood(w, r)
		}))
		ask := func(backend string, cfg config.Config, question, path, cause string) {
			t.Run(name+" "+backend, func(t *testing.T) {
				admin := startCapped(t, cfg).as("admin", 0)
				refused(t, "the run", cause, func() string { return admin.ask(question).field(path).Raw })
			})
		}
		for kind, question := range calls {
			flooding := config.Datasource{UID: "flood", Type: kind, Access: config.Access{URL: url}}
			ask(kind, config.Config{Datasources: []config.Datasource{flooding}}, question, "tool.result", "flood")
		}
		ask("gateway", config.Config{MCPServers: []config.MCPServer{{Name: "flood", URL: url}}}, marked(1), "result.not_checked", "flood")
		absent := config.Datasource{UID: "absent", Type: config.Prometheus, Access: config.Access{URL: serve(t, http.NotFoundHandler())}}
		for _, provider := range []string{"openai", "anthropic"} {
			ask(provider, config.Config{Model: config.Model{Provider: provider, BaseURL: url, Name: "flood"}, Datasources: []config.Datasource{absent}}, marked(1), "result.stop_reason", "model_unavailable")
		}
	}
}

func TestOversizedFiles(t *testing.T) {
	const spans = `{"resourceSpans":`
	for _, c := range []struct{ what, flag, name, content, cause string }{
		{"a huge configuration", "--config", "c.yaml", strings.Repeat("#", 64<<20), "at most"},
		{"a nested configuration", "--config", "c.yaml", "aliases: " + nested(400_000), "depth"},
		{"a YAML alias bomb", "--config", "c.yaml", aliasBomb(), "c.yaml"},
		{"a gzip bomb of one line", "--data", "a.json.gz", gzipBomb(spans+`"`, "x"), "a.json.gz"},
		{"a gzip bomb of lines", "--data", "a.json.gz", gzipBomb("", spans+"[]}"+strings.Repeat(" ", 1<<16)+"\n"), "expands"},
		{"a gzip bomb of a profile", "--data", "a.pprof", gzipBomb("", "\x12\x00"), "a.pprof"},
		{"a profile of empty samples", "--data", "a.pprof", strings.Repeat("\x12\x00", 30<<20), "more than"},
		{"empty spans", "--data", "a.json", spans + `[{"scopeSpans":[{"spans":[` + strings.Repeat("{},", 20<<20) + `{}]}]}]}`, "empty records"},
		{"nested telemetry", "--data", "a.json", spans + `[{"unknown":` + nested(20<<20) + `}]}`, "nest"},
	} {
		cmd := exec.CommandContext(t.Context(), "prlimit", memoryCap, cliBinary, "investigate", c.flag, write(t, c.name, c.content))
		refused(t, c.what, c.cause, func() string {
			said, err := cmd.CombinedOutput()
			if cmd.ProcessState.ExitCode() != 1 { // a crash exits with 2
				t.Fatalf("%s: %v: %.500s", c.what, err, said)
			}
			return string(said)
		})
	}
}
