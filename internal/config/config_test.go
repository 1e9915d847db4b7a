package config_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/google/go-cmp/cmp"
	xunicode "golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"srelens/internal/config"
	"srelens/internal/telemetry"
)

func env(pairs ...string) config.LookupEnv {
	return func(name string) (string, bool) {
		for i := 0; i < len(pairs); i += 2 {
			if pairs[i] == name {
				return pairs[i+1], true
			}
		}
		return "", false
	}
}

func parse(t *testing.T, text string, pairs ...string) config.Config {
	t.Helper()
	cfg, err := config.Parse([]byte(text), env(pairs...))
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func example(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("testdata/example.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestExample(t *testing.T) {
	want := config.Config{
		Model:      config.Model{Provider: "openai", BaseURL: "http://127.0.0.1:8080/v1", Name: "my-model", ContextTokens: 128000},
		Limits:     config.Limits{MaxRounds: 10, ToolAttempts: 2, DailyTokens: 2000000, RequestsPerMinute: 10, Timezone: "Asia/Seoul"},
		Storage:    config.Storage{RedisURL: "redis://127.0.0.1:6379"},
		Grafana:    config.Grafana{URL: "http://127.0.0.1:3000", Token: "glsa_1"},
		Scope:      telemetry.Scope{"environment": "prod"},
		MCPServers: []config.MCPServer{{Name: "corp", URL: "http://127.0.0.1:8000/mcp"}},
		Datasources: []config.Datasource{
			{UID: "mimir", Type: "prometheus", Preferred: true, ServiceLabels: []string{"service_name", "service", "job"}},
			{UID: "loki", Type: "loki", ServiceLabels: []string{"service_name", "app"}, Parser: "json"},
			{UID: "tempo", Type: "tempo", Access: config.Access{URL: "http://127.0.0.1:3200"}, ServiceLabels: []string{"resource.service.name"}},
			{UID: "sample", Type: "demo"},
		},
	}
	text := example(t)
	utf16, _ := xunicode.UTF16(xunicode.LittleEndian, xunicode.UseBOM).NewEncoder().String(text)
	for name, saved := range map[string]string{
		"plain": text, "BOM": "\ufeff" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "UTF-16": utf16, "markers": "---\n" + text + "---\n",
	} {
		if diff := cmp.Diff(want, parse(t, saved, "GRAFANA_TOKEN", "glsa_1")); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestValuesTakeTheTypeOfTheirKey(t *testing.T) {
	cfg := parse(t, `
model: {name: 1.10, api_key: "${KEY}"}
scope: {environment: no, cluster: "null"}
limits: {max_rounds: "${ROUNDS}", tool_timeout: 90s, tool_result_bytes: 16KiB}
datasources:
  - &first {uid: a, type: loki, limits: {scan_bytes: 2GB, response_bytes: 4096}}
  - {<<: *first, uid: b}
`, "KEY", "null", "ROUNDS", "3")
	got := []any{string(cfg.Model.APIKey), cfg.Model.Name, cfg.Scope, cfg.Limits, cfg.Datasources[1].UID, cfg.Datasources[1].Limits}
	want := []any{"null", "1.10", telemetry.Scope{"environment": "no", "cluster": "null"},
		config.Limits{MaxRounds: 3, ToolTimeout: 90 * time.Second, ToolResultBytes: 16 << 10},
		"b", config.DatasourceLimits{ScanBytes: 2e9, ResponseBytes: 4096}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"\nlimits:\n  max_round: 3":                                 `line 3: limits.max_round: unknown key; did you mean "max_rounds"?`,
		"datasources:\n- uid: a\n  serviceLabels: [x]":              `line 3: datasources[0].serviceLabels: unknown key; did you mean "service_labels"?`,
		"storage: {zzzzzz: 1}":                                      "out of: redis_url, previous_redis_url, ca_file",
		"model: {}\nmodel: {}":                                      "line 2: model: already set on line 1",
		"model:\n  api_key: ${NOPE}":                                "line 2: model.api_key: the environment variable NOPE is not set",
		"model: {api_key: ${KEY}}":                                  "needs quotes around the variable",
		"model:\n\tname: x":                                         "line 2 is indented with a tab",
		"model:\n  name: “x”":                                       "line 2: model.name: the value is in curly quotes",
		"model:\n\u00a0\u00a0name: x":                               "line 2: the key holds a no-break space",
		"model: {name: caf\xe9}":                                    "save it as UTF-8",
		"model: {}\n---\nlimits: {}":                                "a second document",
		"```yaml\nmodel: {}\n```":                                   "line 1 is a Markdown fence",
		"scope: {env: prod}":                                        `did you mean "environment"?`,
		"- a":                                                       "line 1: expected keys with values",
		"limits: {max_rounds: -1}":                                  "cannot be negative",
		"limits: {max_rounds: 2.5}":                                 "expected a whole number",
		"limits: {tool_timeout: 30}":                                "expected a duration with its unit",
		"limits: {tool_result_bytes: big}":                          "expected a size",
		"limits: {timezone: Seoul}":                                 `unknown time zone "Seoul"`,
		"scope: {enviroment: prod}":                                 `did you mean "environment"?`,
		"model: {provider: opnai}":                                  `did you mean "openai"?`,
		"grafana: {url: 'localhost:3000'}":                          "grafana.url: expected an address",
		"storage: {redis_url: 'redis://h', path: x}":                "not both",
		"mcp_servers: [{name: a}]":                                  "needs either url or command",
		"datasources: [{uid: a, type: mimir}]":                      "Mimir has the type prometheus",
		"datasources:\n- uid: a":                                    "line 2: datasources[0].type: needs a type",
		"datasources: [{uid: ../x, type: loki}]":                    "letters, digits",
		"datasources: [{uid: a, type: tempo, parser: json}]":        "only to the type loki",
		"datasources: [{uid: a, type: loki, token: t}]":             "need a url",
		"datasources: [{service_labels: app}]":                      "expected a list",
		"datasources: [{uid: a, type: loki, service_labels: ['']}]": "cannot be empty",
		"datasources: [{uid: a, type: loki}, {uid: a}]":             `"a" is used twice`,
		"model: &m {<<: *m}":                                        "refer to themselves",
		strings.Repeat("#", config.MaxBytes+1):                      "at most 1024 KiB",
		"datasources: [&p {uid: a, type: loki, preferred: true}, {<<: *p, uid: b}]": "already the preferred",
	} {
		if _, err := config.Parse([]byte(text), env("KEY", "k")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func TestSecretsAreNeverShown(t *testing.T) {
	const secret = "hunter2"
	for _, text := range []string{
		"grafana: {token:hunter2}",
		"grafana:\n  token:hunter2",
		"grafana: {token hunter2}",
		"grafana: {token: *hunter2}",
		"grafana: {token: [hunter2]}",
		"grafana: {token: abc,hunter2}",
		"grafana: {url: 'http://me:hunter2@host'}",
		"grafana: {url: 'http://me:hunter2%@host'}",
		"storage: {redis_url: 'http://:hunter2@host'}",
		"limits: {max_rounds: '${S}'}",
		"limits: {timezone: '${S}'}",
		"hunter2",
	} {
		if _, err := config.Parse([]byte(text), env("S", secret)); err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("%q: got %v", text, err)
		}
	}
	cfg := parse(t, "model: {api_key: hunter2, headers: {X-Key: hunter2}}")
	encoded, _ := json.Marshal(cfg)
	if shown := fmt.Sprintf("%v %+v %#v %s", cfg, cfg, cfg, encoded); strings.Contains(shown, secret) {
		t.Error(shown)
	}
}

func TestVariableStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.RuneFrom([]rune("\n\"':{}[]#&*$,! “"), unicode.Letter)).Draw(t, "value") + "${OTHER}"
		cfg, err := config.Parse([]byte("prompt:\n  base: &v ${V}\n  user_context: *v"), env("V", value))
		if err != nil || cfg.Prompt.Base != value || cfg.Prompt.UserContext != value {
			t.Fatalf("got %+v, %v", cfg.Prompt, err)
		}
	})
}

func TestEscapedVariablesComeBackUnchanged(t *testing.T) {
	const text = "use ${ds}, $${ds} and $5"
	if got := parse(t, config.EscapeVariables("prompt: {base: '"+text+"'}")).Prompt.Base; got != text {
		t.Errorf("got %q", got)
	}
}

func TestJSONSettingsExpandNothing(t *testing.T) {
	cfg, err := config.Parse([]byte("{\n\t\"prompt\": {\"base\": \"${HOME}\"},\n\t\"limits\": {\"max_rounds\": 4}\n}"), nil)
	if err != nil || cfg.Prompt.Base != "${HOME}" || cfg.Limits.MaxRounds != 4 {
		t.Errorf("got %+v, %v", cfg, err)
	}
}

func TestLoad(t *testing.T) {
	variables := env("OPENAI_BASE_URL", "http://127.0.0.1:1/v1", "OPENAI_API_KEY", "key", "SRELENS_MODEL", "small")
	dir := t.TempDir()
	load := func(text string) config.Config {
		path := filepath.Join(dir, "srelens.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		cfg, err := config.Load(path, variables)
		if err != nil {
			t.Fatal(err)
		}
		return cfg
	}
	fromEnv := config.Model{BaseURL: "http://127.0.0.1:1/v1", APIKey: "key", Name: "small"}
	if cfg, err := config.Load("", variables); err != nil || !cmp.Equal(cfg.Model, fromEnv) {
		t.Errorf("without a file: %+v, %v", cfg.Model, err)
	}
	if cfg := load("grafana: {ca_file: ca.pem}"); !cmp.Equal(cfg.Model, fromEnv) || cfg.Grafana.CAFile != filepath.Join(dir, "ca.pem") {
		t.Errorf("with a file that has no model: %+v", cfg)
	}
	if key := load("model: {base_url: 'http://127.0.0.1:2/v1', name: other}").Model.APIKey; key != "" {
		t.Error("the environment's key would go to another server")
	}
}

func FuzzParse(f *testing.F) {
	f.Add(example(f))
	f.Add("a: &a [*a]\nmodel: {<<: [*a, 1]}")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := config.Parse([]byte(text), env("GRAFANA_TOKEN", "t")); err != nil && err.Error() == "" {
			t.Error("an error without a message")
		}
	})
}
