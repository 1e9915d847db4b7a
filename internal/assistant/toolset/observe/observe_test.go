package observe_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"srelens/internal/assistant/tool"
	"srelens/internal/assistant/toolset/observe"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// surge is the incident of the scenario copy-surge, as arguments.
const surge = `"from":"09:50","to":"10:05"`

func TestSchemasFitTheirBudget(t *testing.T) {
	o := withLogs(simulated(t, "copy-surge").options, alteredLogs{info: telemetry.Info{UID: "loki", Language: "LogQL"}})
	o.Catalog = append(without(o.Catalog, telemetry.Traces), plainTraces{})
	var listed []any
	for _, x := range tool.Abridge(observe.Tools(o)) {
		if !x.ReadOnly {
			t.Errorf("%s is not read-only", x.Name)
		}
		listed = append(listed, map[string]any{"type": "function", "function": map[string]any{"name": x.Name, "description": x.Description, "parameters": x.Schema}})
	}
	data, err := json.Marshal(listed)
	if err != nil || len(listed) != 9 || len(data) > 6500 {
		t.Errorf("%d tools take %d bytes (%v), want 9 in at most 6500", len(listed), len(data), err)
	}
	t.Log(len(data), "bytes")
	if !strings.Contains(string(data), "LogQL") || !strings.Contains(string(data), "TraceQL") {
		t.Error("raw queries are not offered")
	}
}

func TestRawQueriesNeedAServer(t *testing.T) {
	o := simulated(t, "copy-surge").options
	for _, x := range observe.Tools(o) {
		if x.Name != "query_metrics" && strings.Contains(string(x.Schema), `"query"`) {
			t.Errorf("%s offers a raw query on a folder", x.Name)
		}
	}
	ask(t, o, `search_logs {"query":"{app=\"media\"}"}`).is(tool.Invalid).says("runs no raw queries")
	o = withLogs(o, alteredLogs{info: telemetry.Info{Language: "LogQL"}})
	ask(t, o, `search_logs {"query":"{app=\"media\"}","level":"error"}`).is(tool.Invalid).says("query replaces")
}

func TestBadArgumentsAreRefusedWithTheCause(t *testing.T) {
	o := simulated(t, "copy-surge").options
	for call, want := range map[string]string{
		`search_logs {"start_time":"09:50"}`:                                    "from, to",
		`diagnose {"from":"10:05","to":"09:50"}`:                                "must end after it starts",
		`diagnose {"service":"medai"}`:                                          "there are: media",
		`search_logs {"scope":{"environment":"qa"}}`:                            "there are: production",
		`search_logs {"datasource":"loki"}`:                                     "there are: folder",
		`search_logs {"level":"loud"}`:                                          "level must be one of",
		`search_logs {"regexp":"("}`:                                            "contains takes plain text",
		`search_logs {"limit":5000}`:                                            "from 1 to 100",
		`search_logs {"where":"code>=500"}`:                                     "code=~5..",
		`search_logs {"compare":"before the deploy"}`:                           "such as 30m",
		`search_traces {"min_duration":"500"}`:                                  "with a unit",
		`read_trace {"trace_id":"latest"}`:                                      "not a trace id",
		`query_metrics {}`:                                                      "give metric or query",
		`query_metrics {"query":"sum(up"}`:                                      "invalid PromQL",
		`query_metrics {"query":"up[5m]"}`:                                      "range vector",
		`query_metrics {"query":"sum(up)","by":"pod"}`:                          "aggregate in the expression",
		`query_metrics {"metric":"process_memory_usage_bytes","stat":"p95"}`:    "its stats are: sum, avg, max",
		`break_down {}`:                                                         "either metric or count",
		`break_down {"count":"logs","from":"09:00"}`:                            "needs a baseline",
		`compare_profiles {"type":"mutex"}`:                                     "the types are: cpu",
		`search_logs {"by":["a","b","c","d","e","f","g","h","i"]}`:              "at most 8",
		`search_logs {"where":"{a='',b='',c='',d='',e='',f='',g='',h='',i=1}"}`: "at most 8",
	} {
		ask(t, o, call).is(tool.Invalid).says(want)
	}
}

func TestTimesAreInTheAskersZone(t *testing.T) {
	chicago, err := time.LoadLocation("America/Chicago")
	if err != nil {
		t.Fatal(err)
	}
	f := newFixture()
	f.log(time.Date(2026, 3, 1, 21, 0, 0, 0, chicago), "error", "yesterday's failure")
	f.log(time.Date(2026, 3, 2, 21, 0, 0, 0, chicago), "error", "tonight's failure")
	o := f.live(t, time.Date(2026, 3, 3, 4, 0, 0, 0, time.UTC))
	o.Zone = chicago
	ask(t, o, `search_logs {"from":"today","view":"lines"}`).is(tool.OK).
		says("2026-03-02 00:00 to 22:00 CST", "21:00:00 | error | shop | tonight's failure").omits("yesterday's")
}

func TestStagingStaysOutOfProduction(t *testing.T) {
	o := simulated(t, "staging-noise").options
	split := ask(t, o, `search_logs {"level":"error","by":"environment"}`).is(tool.OK).Result.Evidence[0].Table.Rows
	if len(split) != 2 {
		t.Fatalf("grouping by environment gave %v, want both", split)
	}
	lines := map[string]string{split[0][0]: split[0][1], split[1][0]: split[1][1]}
	ask(t, o, `search_logs {"level":"error","view":"count"}`).says("chose production", "environment=production", "] "+lines["production"]+" log lines")
	o.Scope = telemetry.Scope{"env": "prod"}
	ask(t, o, `search_logs {"level":"error","view":"count"}`).says("] " + lines["production"] + " log lines").omits("chose")
	ask(t, o, `search_logs {"level":"error","view":"count","scope":{"environment":"stg"}}`).says("] " + lines["staging"] + " log lines")
	ask(t, o, `query_metrics {"query":"count by (deployment_environment_name) (process_memory_usage_bytes)"}`).says("production").omits("staging")
	ask(t, o, `query_metrics {"query":"sum(process_memory_usage_bytes{deployment_environment_name=\"staging\"})"}`).
		is(tool.Empty).says("staging").omits("true zero").corrected()
}

func TestEveryResultIsSmallLinkedAndDrawn(t *testing.T) {
	o := simulated(t, "copy-surge").options
	o.Link = func(e evidence.Evidence) string { return "https://grafana.example/" + e.Datasource }
	for _, call := range []string{
		`query_metrics {"metric":"rpc_server_duration_milliseconds",`, `break_down {"count":"error_spans",`,
		`search_logs {"limit":100,`, `search_logs {"view":"lines","limit":100,`, `search_logs {"view":"count",`, `search_traces {`, `compare_profiles {"service":"media",`,
	} {
		a := ask(t, o, call+surge+"}").omits("for lack of room")
		e := a.Result.Evidence[0]
		if len(a.Text) > tool.DefaultMaxBytes || e.Link != "https://grafana.example/folder" || e.Query == "" || e.Chart == nil || len(e.Chart.Lines[0].Points) < 3 {
			t.Errorf("%s: %d bytes, link %q, query %q, chart %v", call, len(a.Text), e.Link, e.Query, e.Chart)
		}
	}
}

func TestAMissingSignalCostsOnlyItself(t *testing.T) {
	o := simulated(t, "copy-surge").options
	o.Catalog = without(o.Catalog, telemetry.Profiles)
	ask(t, o, `compare_profiles {}`).is(tool.Unavailable).says("profiles: no datasource")
	ask(t, o, `discover {}`).says("Not checked: the names in profiles", "CopyMedia", "rpc_server_duration_milliseconds")
}

func TestDiscover(t *testing.T) {
	o := simulated(t, "copy-surge").options
	ask(t, o, `discover {"signal":"metrics","match":"rpc_server"}`).is(tool.OK).says("| histograms | rpc_server_duration_milliseconds\n")
	ask(t, o, `discover {"metric":"rpc_server_duration_milliseconds","service":"media"}`).says("rpc_method | CopyMedia, GetMedia").omits("VerifyToken")
	ask(t, o, `discover {"signal":"traces","field":"operation","service":"auth"}`).says("VerifyToken").omits("CopyMedia")
	ask(t, o, `discover {"signal":"logs","field":"pod_name"}`).is(tool.Empty).corrected().says("media-")
	ask(t, o, `discover {"signal":"metrics","service":"mdia"}`).is(tool.Empty).corrected().says("rpc_server")
}
