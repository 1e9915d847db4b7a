package grafana_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"srelens/internal/app/wiring"
	"srelens/internal/assistant/tool"
	"srelens/internal/auth"
	"srelens/internal/config"
	"srelens/internal/dataset/simulate"
	"srelens/internal/dev/preview/standin"
	"srelens/internal/evidence"
	"srelens/internal/source/folder"
)

var day = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

func at(hour, minute int) time.Time {
	return day.Add(time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute)
}

// incident is the synthetic CopyMedia surge, from 09:50 to 10:05.
var incident = sync.OnceValues(func() (*folder.Folder, error) {
	sim, err := simulate.New(simulate.Options{Scenario: "copy-surge", Seed: 1, Day: day})
	if err != nil {
		return nil, err
	}
	return wiring.Simulated(sim, "mimir")
})

const media = `{"title": "Media", "templating": {"list": [
	{"name": "ds", "type": "datasource", "query": "prometheus"},
	{"name": "service", "type": "constant", "query": "media"},
	{"name": "method", "type": "query", "includeAll": true, "datasource": {"uid": "$ds"},
	 "query": "label_values(rpc_server_duration_milliseconds_count{service_name=\"$service\"}, rpc_method)"}]},
 "panels": [
	{"id": 1, "type": "timeseries", "title": "Requests to $service", "datasource": {"uid": "${ds}"}, "fieldConfig": {"defaults": {"unit": "reqps"}},
	 "targets": [{"refId": "A", "legendFormat": "{{rpc_method}}",
	  "expr": "sum by (rpc_method) (rate(rpc_server_duration_milliseconds_count{service_name=\"$service\", rpc_method=~\"$method\"}[$__rate_interval]))"}]},
	{"id": 2, "type": "table", "title": "Orders", "datasource": {"uid": "pg"}, "targets": [{"refId": "A", "rawSql": "SELECT 1"}]},
	{"id": 3, "type": "stat", "title": "Partly", "datasource": {"uid": "-- Mixed --"},
	 "targets": [{"refId": "A", "expr": "vector(1)"}, {"refId": "B", "datasource": {"uid": "private"}, "expr": "vector(2)"}]},
	{"id": 4, "title": "Stub", "libraryPanel": {"uid": "open"}}, {"id": 5, "title": "Stub", "libraryPanel": {"uid": "closed"}},
	{"id": 6, "type": "timeseries", "title": "Profile", "datasource": {"type": "grafana-pyroscope-datasource"},
	 "targets": [{"refId": "A", "profileTypeId": "process_cpu:cpu:nanoseconds:cpu:nanoseconds", "labelSelector": "{service_name=\"media\"}"}]}]}`

func onePanel(title string) json.RawMessage {
	return fmt.Appendf(nil, `{"title": "Board", "panels": [{"id": 1, "type": "stat", "title": %q, "targets": [{"refId": "A", "expr": "vector(1)"}]}]}`, title)
}

// newOrg has a folder that all may read and editors change, and one for administrators.
func newOrg() *standin.Org {
	return &standin.Org{
		ID: 2,
		Users: []standin.User{
			{ID: 1, Login: "admin", Role: standin.Admin}, {ID: 2, Login: "editor", Role: standin.Editor},
			{ID: 3, Login: "viewer", Role: standin.Viewer}, {ID: 4, Login: "sa-srelens", Role: standin.Admin, Token: "token"},
		},
		Datasources: []standin.Datasource{
			{UID: "mimir", Name: "Mimir", Type: "prometheus", IsDefault: true},
			{UID: "private", Name: "Private", Type: "prometheus", Only: []string{}}, {UID: "pg", Name: "Orders", Type: "postgres"},
		},
		Folders: []standin.Folder{
			{UID: "teams", Title: "Teams", Viewers: []string{standin.Viewer}, Editors: []string{standin.Editor}},
			{UID: "team", Title: "Media team", Parent: "teams"}, {UID: "secret", Title: "Payroll"},
		},
		Dashboards: []standin.Dashboard{
			{UID: "media", Folder: "team", Version: 4, JSON: json.RawMessage(media)},
			{UID: "pay", Folder: "secret", Version: 1, JSON: onePanel("Payroll runs")},
			{UID: "files", Folder: "team", Version: 1, Provisioned: true, JSON: onePanel("From a file")},
			{UID: "tabs", Folder: "team", Version: 1, JSON: json.RawMessage(`{"title": "Tabs", "elements": {"a": {"kind": "Panel", "spec": {"id": 1, "title": "Tabbed",
				"data": {"spec": {"queries": [{"spec": {"refId": "A", "query": {"group": "prometheus", "datasource": {"name": "mimir"}, "spec": {"expr": "vector(42)"}}}}]}}}}}}`)},
		},
		LibraryPanels: []standin.LibraryPanel{
			{UID: "open", Folder: "team", Model: json.RawMessage(`{"type": "stat", "title": "Saturation", "targets": [{"refId": "A", "expr": "vector(7)"}]}`)},
			{UID: "closed", Folder: "secret", Model: json.RawMessage(`{"type": "stat", "title": "Payroll total", "targets": [{"refId": "A", "expr": "vector(8)"}]}`)},
		},
		Rules: []standin.Rule{
			{UID: "errors", Name: "Media error rate", Folder: "team", Since: at(9, 54), Labels: map[string]string{"service_name": "media", "env": "production"}},
			{UID: "slow", Name: "Gateway slow", Folder: "team"}, {UID: "late", Name: "Payroll late", Folder: "secret", Since: at(9, 55)},
			{UID: "disk", Name: "Disk full", Folder: "team"}, {UID: "disk2", Name: "Disk full", Folder: "secret"},
		},
		Annotations: []standin.Annotation{
			{Time: at(9, 48).UnixMilli(), Text: "media 2.4.0", Tags: []string{"deploy", "service:media"}},
			{Time: at(9, 49).UnixMilli(), Text: "Deployed media 2.5.0", Tags: []string{"env:staging"}},
			{Time: at(9, 51).UnixMilli(), Text: "Payroll deploy", DashboardUID: "pay"},
			{Time: at(9, 52).UnixMilli(), Text: "Looking into it", DashboardUID: "media"},
			{Time: at(9, 54).UnixMilli(), Text: "Media error rate {alertname=Media error rate, env=production, service_name=media} - A=1", PrevState: "Pending", NewState: "Alerting"},
			{Time: at(9, 56).UnixMilli(), Text: "Gateway slow {service=gateway} - A=1", PrevState: "Pending", NewState: "Alerting"},
			{Time: at(10, 4).UnixMilli(), Text: "Gateway slow {service=gateway} - A=0", PrevState: "Alerting", NewState: "Normal"},
			{Time: at(9, 57).UnixMilli(), Text: "Disk full {host=payroll-1} - A=1", PrevState: "Normal", NewState: "Alerting"},
		},
	}
}

// site is SRELens in front of a stand-in Grafana that is served under a sub-path.
type site struct {
	*testing.T
	*standin.Grafana
	url   string
	stack *wiring.Stack

	mu       sync.Mutex
	requests []string
}

func newSite(t *testing.T, org *standin.Org, yaml string) *site {
	s := &site{T: t, Grafana: standin.New(org)}
	server := httptest.NewServer(http.StripPrefix("/grafana", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.Method+" "+r.URL.Path)
		s.mu.Unlock()
		s.ServeHTTP(w, r)
	})))
	t.Cleanup(server.Close)
	s.url = server.URL + "/grafana"
	cfg, err := config.Parse(fmt.Appendf(nil, "grafana: {url: %q, token: token, discover: false}\n%s", s.url+"/", yaml), nil)
	if err == nil {
		s.stack, err = wiring.New(cfg, wiring.Options{})
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// count returns how many requests since the last count held part.
func (s *site) count(part string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := strings.Count(strings.Join(s.requests, "\n"), part)
	s.requests = nil
	return n
}

func (s *site) grant(login string) wiring.Grant {
	u := newOrg().User(login)
	g := s.stack.Grant(s.Context(), auth.Principal{Org: 2, ID: fmt.Sprint("user:", u.ID), Login: login, Role: auth.Role(u.Role)})
	if g.Err != nil {
		s.Fatal(g.Err)
	}
	return g
}

// view gives a user the incident as their telemetry, unless datasources are configured.
func (s *site) view(login string) wiring.View {
	v, err := s.grant(login).View(s.Context(), time.UTC, nil)
	if err != nil {
		s.Fatal(err)
	}
	if len(s.stack.Config.Datasources) == 0 {
		data, err := incident()
		if err != nil {
			s.Fatal(err)
		}
		v.Catalog, v.Coverage = data.Catalog(), data.Coverage()
	}
	return v
}

func (s *site) call(login, name, args string) tool.Outcome {
	return tool.NewRunner(s.stack.BuiltinTools(s.view(login)), evidence.NewLedger(), tool.Options{}).Call(s.Context(), name, json.RawMessage(args))
}

// expect checks what a model reads. A part that starts with ! must be absent.
func expect(t *testing.T, out tool.Outcome, status tool.Status, parts ...string) {
	t.Helper()
	if out.Result.Status != status {
		t.Fatalf("want the status %s:\n%s", status, out.Text)
	}
	for _, part := range parts {
		if text, absent := strings.CutPrefix(part, "!"); strings.Contains(strings.ToLower(out.Text), strings.ToLower(text)) == absent {
			t.Errorf("want %q:\n%s", part, out.Text)
		}
	}
}
