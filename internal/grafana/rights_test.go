package grafana

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"srelens/internal/auth"
	"srelens/internal/evidence"
	"srelens/internal/source/loki"
	"srelens/internal/source/remote"
)

// answers is a Grafana that answers by path, with a body or else a 404. The body "fail" is a 500.
type answers struct {
	bodies   map[string]string
	requests atomic.Int32
}

func (a *answers) RoundTrip(r *http.Request) (*http.Response, error) {
	a.requests.Add(1)
	w := httptest.NewRecorder()
	switch body := a.bodies[strings.TrimPrefix(r.URL.Path, "/api/")]; body {
	case "":
		w.WriteHeader(http.StatusNotFound)
	case "fail":
		w.WriteHeader(http.StatusInternalServerError)
	default:
		_, _ = w.WriteString(body)
	}
	return w.Result(), nil
}

func (a *answers) client(t *testing.T) *Client {
	client, err := NewClient(remote.Options{URL: "http://grafana", Transport: a}, loki.Driver)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

const searchPath = "access-control/users/permissions/search"

var someone = auth.Principal{Org: 1, ID: "user:3"}

func TestScopesMatchExactlyOrByWildcard(t *testing.T) {
	for granted, want := range map[string]bool{
		"*": true, "dashboards:*": true, "dashboards:uid:*": true, "dashboards:uid:abc": true,
		"": false, "dashboards:uid:ab": false, "dashboards:uid:ab*": false, "dashboards:uid:abcd": false, "folders:*": false, "dashboards:id:*": false,
	} {
		rights := NewRights(nil, someone, map[string][]string{ReadDashboards: {granted}})
		if got := rights.Can(ReadDashboards, "dashboards:uid:abc"); got != want || rights.Can(WriteDashboards, "dashboards:uid:abc") {
			t.Errorf("%q: got %t", granted, got)
		}
	}
}

func TestMayRead(t *testing.T) {
	grafana := &answers{bodies: map[string]string{
		"folders/child":         `{"parents":[{"uid":"ops"},{"uid":"middle"}]}`,
		"folders/private":       `{}`,
		"folders/broken":        "fail",
		"dashboards/uid/nested": `{"meta":{"folderUid":"child"}}`,
		"dashboards/uid/moved":  `{"meta":{"folderUid":"private"}}`,
		"dashboards/uid/rooted": `{"meta":{}}`,
		"dashboards/uid/broken": "fail",
	}}
	rights := NewRights(grafana.client(t), someone, map[string][]string{
		ReadDashboards:  {"folders:uid:ops", "dashboards:uid:lent"},
		ReadFolders:     {"folders:uid:ops"},
		ReadAlertRules:  {"folders:uid:child", "folders:uid:private"},
		ReadAnnotations: {"annotations:type:dashboard"},
	})
	for source, want := range map[evidence.Source]bool{
		DashboardSource("nested", "child"):    true,
		DashboardSource("lent", "private"):    true,
		DashboardSource("deleted", "ops"):     true,
		DashboardSource("deleted", "private"): false,
		DashboardSource("moved", "ops"):       false,
		DashboardSource("rooted", "ops"):      false,
		DashboardSource("broken", "ops"):      false,
		FolderSource("child"):                 true,
		FolderSource("private"):               false,
		FolderSource("broken"):                false,
		FolderSource("../org"):                false,
		AlertsSource("child"):                 true,
		AlertsSource("ops"):                   false,
		AlertsSource("private"):               false,
		AnnotationsSource:                     false,
		{Kind: "new", ID: "ops"}:              false,
	} {
		if err := rights.MayRead(t.Context(), source); (err == nil) != want {
			t.Errorf("%v: got %v", source, err)
		}
	}
}

func TestPermissionsMustBeOfTheUserAlone(t *testing.T) {
	for _, body := range []string{`{}`, `{"1":{"a":["*"]}}`, `{"3":{"a":["*"]},"4":{}}`, `<html>`, "fail", ""} {
		grafana := &answers{bodies: map[string]string{"org": `{"id":1}`, searchPath: body}}
		if _, err := grafana.client(t).Rights(t.Context(), someone); err == nil {
			t.Errorf("%s was accepted", body)
		}
	}
}

func TestRightsAreAskedOnceAndKeptForSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		grafana := &answers{bodies: map[string]string{"org": `{"id":1}`, searchPath: `{"3":{"annotations:read":null}}`}}
		client := grafana.client(t)
		may := func() bool {
			rights, err := client.Rights(t.Context(), someone)
			return err == nil && rights.Can(ReadAnnotations, "")
		}
		var asking sync.WaitGroup
		for range 30 {
			asking.Go(func() { may() })
		}
		asking.Wait()
		grafana.bodies[searchPath] = `{"3":{}}`
		if !may() || int(grafana.requests.Load()) != 1+len(searches) {
			t.Errorf("%d requests", grafana.requests.Load())
		}
		if time.Sleep(5 * time.Second); may() {
			t.Error("a revoked right is still honoured")
		}
	})
}

func TestPerUserRules(t *testing.T) {
	for options, want := range map[string]bool{
		`null`: false, `{"oauthPassThru":false,"keepCookies":[],"teamHttpHeaders":{}}`: false,
		`{"oauthPassThru":true}`: true, `{"keepCookies":["session"]}`: true, `{"teamHttpHeaders":{"headers":{"7":[]}}}`: true,
		`{"azureCredentials":{"authType":"currentuser"}}`: true,
	} {
		grafana := &answers{bodies: map[string]string{"datasources": `[{"uid":"a","type":"loki","jsonData":` + options + `},{"uid":"b","type":"mysql"}]`}}
		if got, err := grafana.client(t).PerUserRules(t.Context()); err != nil || len(got) != 1 || got["a"] != want {
			t.Errorf("%s: got %v, %v", options, got, err)
		}
	}
}
