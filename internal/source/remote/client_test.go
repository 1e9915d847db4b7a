package remote_test

import (
	"compress/gzip"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"srelens/internal/source/loki"
	"srelens/internal/source/prometheus"
	"srelens/internal/source/pyroscope"
	"srelens/internal/source/remote"
	"srelens/internal/source/remote/remotetest"
	"srelens/internal/source/tempo"
	"srelens/internal/telemetry"
)

var (
	mimir  = telemetry.Info{UID: "mimir"}
	labels = remote.Request{Path: "api/v1/labels"}
)

// handlerTransport serves requests without a network, so that it works under synctest.
type handlerTransport http.HandlerFunc

func (h handlerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	h(w, r)
	return w.Result(), r.Context().Err()
}

// serve returns a client of handler. It is for Mimir unless o says otherwise.
func serve(t *testing.T, o remote.Options, handler http.HandlerFunc) *remote.Client {
	t.Helper()
	if o.Info.UID == "" {
		o.Info, o.API = mimir, prometheus.Driver.API
	}
	if o.URL == "" {
		o.URL = "http://server.invalid"
	}
	o.Transport = handlerTransport(handler)
	return remotetest.Client(t, o)
}

func wantError(t *testing.T, err error, kind telemetry.ErrorKind, text string) {
	t.Helper()
	if _, ok := errors.AsType[*telemetry.Error](err); !ok || telemetry.KindOf(err) != kind || !strings.Contains(err.Error(), text) {
		t.Errorf("got %s error %v, want %s with %q", telemetry.KindOf(err), err, kind, text)
	}
}

func TestAddressAndCredentials(t *testing.T) {
	for name, c := range map[string]struct {
		options           remote.Options
		url, header, want string
	}{
		"bearer read from a file": {remote.Options{Token: "abc\r\n"}, "/api/v1/labels", "Authorization", "Bearer abc"},
		"empty token":             {remote.Options{Token: ""}, "/api/v1/labels", "Authorization", ""},
		"basic":                   {remote.Options{Username: "a", Password: "b"}, "/api/v1/labels", "Authorization", "Basic YTpi"},
		"basic in the url":        {remote.Options{URL: "http://a:b@server.invalid"}, "/api/v1/labels", "Authorization", "Basic YTpi"},
		"tenant and prefix":       {remote.Options{URL: "http://server.invalid/prometheus/", Tenant: "a|b"}, "/prometheus/api/v1/labels", "X-Scope-OrgID", "a|b"},
		"Grafana under a sub-path": {
			remote.Options{URL: "http://server.invalid/grafana", ViaGrafana: true, Headers: map[string]string{"x-grafana-org-id": "2"}},
			"/grafana/api/datasources/proxy/uid/mimir/api/v1/labels", "X-Grafana-Org-Id", "2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			client := serve(t, c.options, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL, " ", r.Header.Get(c.header)) })
			got, err := client.Do(t.Context(), labels)
			if want := "http://server.invalid" + c.url + " " + c.want; err != nil || string(got) != want {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		})
	}
}

func TestBadOptions(t *testing.T) {
	const good = "http://server.invalid"
	for want, o := range map[string]remote.Options{
		"must look like":  {API: prometheus.Driver.API, Info: mimir, URL: "http://user:hunter2@host:port"},
		"http://host":     {API: prometheus.Driver.API, Info: mimir, URL: "localhost:9090"},
		"without ?":       {API: prometheus.Driver.API, Info: mimir, URL: good + "?key=hunter2"},
		"no read paths":   {URL: good},
		"only letters":    {API: loki.Driver.API, Info: telemetry.Info{UID: "../x"}, URL: good, ViaGrafana: true},
		"no PEM":          {API: prometheus.Driver.API, Info: mimir, URL: good, CA: []byte("hello")},
		"cannot be negat": {API: prometheus.Driver.API, Info: mimir, URL: good, Limits: remote.Limits{Concurrency: -1}},
	} {
		_, err := remote.New(o)
		wantError(t, err, telemetry.Invalid, want)
		if strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("a secret shows in %q", err)
		}
	}
}

func TestOnlyReadPathsAreSent(t *testing.T) {
	for api, requests := range map[remote.API][]remote.Request{
		prometheus.Driver.API: {
			{Path: "api/v1/admin/tsdb/delete_series", Form: url.Values{}},
			{Path: "api/v1/labels?x=1"},
			{Path: "api/v1/label/../values"},
			{Path: "api/v1/label/%2e%2e/values"},
			{Path: "api/v1/label/" + url.PathEscape("a/../../status") + "/values"},
		},
		loki.Driver.API:      {{Path: "loki/api/v1/delete"}, {Path: "loki/api/v1/query", JSON: 1}, {Path: "api/v1/labels"}},
		tempo.Driver.API:     {{Path: "flush"}, {Path: "api/v2/search/tag/../values"}},
		pyroscope.Driver.API: {{Path: "push.v1.PusherService/Push", JSON: 1}},
	} {
		client := serve(t, remote.Options{API: api, Info: telemetry.Info{UID: api.Type}}, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("sent %s", r.URL) })
		for _, r := range requests {
			_, err := client.Do(t.Context(), r)
			wantError(t, err, telemetry.Invalid, "not a read path")
		}
	}
}

func TestPrivateCA(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	_, err := remotetest.Client(t, remote.Options{API: prometheus.Driver.API, Info: mimir, URL: server.URL}).Do(t.Context(), labels)
	wantError(t, err, telemetry.Unavailable, "private CA")

	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	for name, saved := range map[string]string{
		"clean":        ca,
		"BOM and CRLF": "\uFEFF" + strings.ReplaceAll(ca, "\n", "\r\n"),
		"UTF-16":       "\xff\xfe" + strings.Join(strings.Split(ca, ""), "\x00") + "\x00",
	} {
		if _, err := remotetest.Client(t, remote.Options{API: prometheus.Driver.API, Info: mimir, URL: server.URL, CA: []byte(saved)}).Do(t.Context(), labels); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("followed, with %v", r.Header) }))
	defer other.Close()
	server := httptest.NewServer(http.RedirectHandler(other.URL+"/login?state=private", http.StatusFound))
	defer server.Close()
	_, err := remotetest.Client(t, remote.Options{API: prometheus.Driver.API, Info: mimir, URL: server.URL, Tenant: "a"}).Do(t.Context(), labels)
	wantError(t, err, telemetry.Unavailable, "redirected to "+other.URL+"/login (")
}

func TestSizeLimitHoldsAfterDecompression(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		defer packed.Close()
		fmt.Fprint(packed, strings.Repeat("0", 1<<20))
	}))
	defer server.Close()
	o := remote.Options{API: prometheus.Driver.API, Info: mimir, URL: server.URL, Headers: map[string]string{"Accept-Encoding": "gzip"}, Limits: remote.Limits{ResponseBytes: 1 << 20}}
	if body, err := remotetest.Client(t, o).Do(t.Context(), labels); len(body) != 1<<20 {
		t.Errorf("at the limit: %d bytes, %v", len(body), err)
	}
	o.Limits.ResponseBytes = 64 << 10
	_, err := remotetest.Client(t, o).Do(t.Context(), labels)
	wantError(t, err, telemetry.TooLarge, "64 KiB")
}

func TestASmallAnswerOfCountlessObjectsIsRefused(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "[", strings.Repeat("{},", 1<<20), "{}]")
	}))
	defer server.Close()
	_, err := remotetest.Client(t, remote.Options{API: prometheus.Driver.API, Info: mimir, URL: server.URL}).Do(t.Context(), labels)
	wantError(t, err, telemetry.TooLarge, "1,048,576 JSON objects")
}

func TestRangeAndScanLimits(t *testing.T) {
	client := serve(t, remote.Options{Limits: remote.Limits{Range: time.Hour, ScanBytes: 1000}}, nil)
	hour := telemetry.Window{From: time.Unix(0, 0), To: time.Unix(3600, 0)}
	if err := client.CheckWindow(hour); err != nil {
		t.Error(err)
	}
	wantError(t, client.CheckWindow(hour.Before(61*time.Minute)), telemetry.TooLarge, "at most 1h, not 1h1m")
	wantError(t, client.CheckWindow(hour.Before(-time.Second)), telemetry.Invalid, "ends before")

	run, _ := telemetry.WithBudget(t.Context(), 10)
	client.Scanned(run, 600)
	wantError(t, client.CheckScan(run, 401), telemetry.TooLarge, "400 B more")
	client.Scanned(run, 400)
	wantError(t, client.CheckScan(run, 0), telemetry.OverBudget, "used up")
	next, _ := telemetry.WithBudget(t.Context(), 10)
	if err := client.CheckScan(next, 1000); err != nil {
		t.Errorf("the next run: %v", err)
	}
}
