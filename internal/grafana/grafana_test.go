package grafana_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"srelens/internal/grafana"
	"srelens/internal/source/prometheus"
	"srelens/internal/source/remote"
	"srelens/internal/telemetry"
)

func TestDatasources(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /grafana/api/datasources", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer good" {
			http.Error(w, `{"message":"Invalid API key"}`, http.StatusUnauthorized)
			return
		}
		_, _ = io.WriteString(w, `[{"uid":"p","name":"Profiles","type":"grafana-pyroscope-datasource"},
			{"uid":"sql","name":"Billing","type":"mysql"}, {"uid":"m","name":"Mimir","type":"prometheus","isDefault":true}]`)
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	list := func(path, token string) ([]grafana.NamedDatasource, error) {
		client, err := grafana.NewClient(remote.Options{URL: server.URL + path, Token: token}, prometheus.Driver)
		if err != nil {
			t.Fatal(err)
		}
		return client.Datasources(t.Context())
	}

	want := []grafana.NamedDatasource{
		{UID: "sql", Name: "Billing", Type: "mysql"},
		{UID: "m", Name: "Mimir", Type: "prometheus", IsDefault: true, Signal: telemetry.Metrics},
		{UID: "p", Name: "Profiles", Type: "grafana-pyroscope-datasource"},
	}
	if got, err := list("/grafana/", "good"); err != nil || !cmp.Equal(want, got) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := list("/grafana", "bad"); telemetry.KindOf(err) != telemetry.Denied {
		t.Errorf("with a wrong token: %v", err)
	}
	if _, err := list("", "good"); err == nil || !strings.Contains(err.Error(), "sub-path") {
		t.Errorf("without the sub-path: %v", err)
	}
}

var window = telemetry.Window{From: time.UnixMilli(1772445000000), To: time.UnixMilli(1772445900000)}

func TestExploreLink(t *testing.T) {
	for _, tc := range []struct {
		kind, query string
		want        map[string]any
	}{
		{"prometheus", `a{b="&#%"} + 1`, map[string]any{"expr": `a{b="&#%"} + 1`}},
		{"loki", `{a="b"} |= "</a>"`, map[string]any{"expr": `{a="b"} |= "</a>"`}},
		{"tempo", "0af7", map[string]any{"queryType": "traceql", "query": "0af7"}},
		{"grafana-pyroscope-datasource", `cpu:a:b{c="d"}`, map[string]any{"queryType": "both", "profileTypeId": "cpu:a:b", "labelSelector": `{c="d"}`}},
	} {
		link, err := url.Parse(grafana.ExploreLink("https://example.com/grafana/", telemetry.Info{UID: "u", Plugin: tc.kind}, tc.query, window))
		if err != nil || link.Path != "/grafana/explore" {
			t.Fatalf("%s: got %v, %v", tc.kind, link, err)
		}
		var panes map[string]struct {
			Datasource string
			Queries    []map[string]any
			Range      struct{ From, To string }
		}
		if err := json.Unmarshal([]byte(link.Query().Get("panes")), &panes); err != nil {
			t.Fatal(err)
		}
		pane := panes["a"]
		delete(pane.Queries[0], "refId")
		delete(pane.Queries[0], "datasource")
		if pane.Datasource != "u" || pane.Range.From != "1772445000000" || pane.Range.To != "1772445900000" || !cmp.Equal(pane.Queries[0], tc.want) {
			t.Errorf("%s: got %+v", tc.kind, pane)
		}
	}
}

func TestNoLinkToWhatExploreCannotRun(t *testing.T) {
	for kind, query := range map[string]string{"": "up", "prometheus": "label_names({})", "grafana-pyroscope-datasource": `cpu{a="b"} or cpu{c="b"}`} {
		if link := grafana.ExploreLink("https://example.com", telemetry.Info{UID: "u", Plugin: kind}, query, window); link != "" {
			t.Errorf("%s: got %s", kind, link)
		}
	}
}
