package remote_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"unicode/utf8"

	"srelens/internal/source/prometheus"
	"srelens/internal/source/remote"
	"srelens/internal/source/remote/remotetest"
	"srelens/internal/telemetry"
)

func TestStatusesBecomeKinds(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		kind   telemetry.ErrorKind
		text   string
	}{
		{400, `{"status":"error","errorType":"bad_data","error":"1:33: parse error: unclosed left parenthesis"}`, telemetry.Invalid, "mimir answered HTTP 400: 1:33: parse"},
		{400, `parse error: unexpected string "too many samples"`, telemetry.Invalid, "unexpected string"},
		{400, `{"code":"invalid_argument","message":"{\"message\":\"inner\"}"}`, telemetry.Invalid, "400: inner"},
		{400, `{"message":"the query time range exceeds the limit (max_query_length, actual: 47h, limit: 1d)"}`, telemetry.TooLarge, "limit: 1d"},
		{400, "Authentication to data source failed", telemetry.Denied, "Authentication"},
		{401, "no org id\n", telemetry.Denied, "set the datasource's tenant"},
		{403, `{"message":"Access denied"}`, telemetry.Denied, "Access denied"},
		{404, "404 page not found\n", telemetry.Unavailable, "check the uid"},
		{422, `{"error":"many-to-many matching not allowed"}`, telemetry.Invalid, "many-to-many"},
		{422, `{"error":"query processing would load too many samples into memory"}`, telemetry.TooLarge, "too many samples"},
		{422, `{"error":"limit: 100 series (err-mimir-max-series-per-query)"}`, telemetry.TooLarge, "limit: 100"},
		{502, "<html><body>proxy</body></html>", telemetry.Unavailable, "502: Bad Gateway"},
		{503, `{"errorType":"timeout","error":"query timed out in expression evaluation"}`, telemetry.Timeout, "timed out"},
		{503, "starting\n\tup", telemetry.Unavailable, "starting up"},
		{504, "", telemetry.Timeout, "Gateway Timeout"},
		{500, "\xff" + strings.Repeat("é", 1e5), telemetry.Unavailable, "éé"},
	} {
		client := serve(t, remote.Options{ViaGrafana: true}, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		_, err := client.Do(t.Context(), labels)
		wantError(t, err, c.kind, c.text)
		if text := fmt.Sprint(err); remote.Status(err) != c.status || !utf8.ValidString(text) || utf8.RuneCountInString(text) > 600 {
			t.Errorf("status %d, text %q; want status %d and short valid text", remote.Status(err), text, c.status)
		}
	}
}

func TestOnlyAnOptionalPathMayBeMissing(t *testing.T) {
	client := serve(t, remote.Options{}, http.NotFound)
	for range 20 { // and a server that answers is not left alone
		_, err := client.Do(t.Context(), remote.Request{Path: "api/v1/query"})
		wantError(t, err, telemetry.Unavailable, "/prometheus")
	}
	_, err := client.Do(t.Context(), remote.Request{Path: "api/v1/metadata"})
	wantError(t, err, telemetry.Unsupported, "404")
}

func TestLoginPageIsNotAnAnswer(t *testing.T) {
	client := serve(t, remote.Options{}, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in</html>") })
	wantError(t, client.Decode(t.Context(), labels, new(struct{})), telemetry.Unavailable, "check its url")
}

func TestErrorsHoldNoCredentials(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		key := strings.TrimPrefix(r.Header.Get("X-Key"), "Key ")
		http.Error(w, fmt.Sprint("refused ", r.Header.Get("Authorization"), " ", key, " ", password), http.StatusUnauthorized)
	}))
	check := func(kind telemetry.ErrorKind, text string) {
		for _, o := range []remote.Options{
			{API: prometheus.Driver.API, Info: mimir, URL: server.URL, Token: "hunter2"},
			{API: prometheus.Driver.API, Info: mimir, URL: server.URL, Headers: map[string]string{"X-Key": "Key hunter2"}},
			{API: prometheus.Driver.API, Info: mimir, URL: strings.Replace(server.URL, "//", "//a:hunter2@", 1)},
		} {
			_, err := remotetest.Client(t, o).Do(t.Context(), labels)
			wantError(t, err, kind, text)
			if shown := fmt.Sprint(err); strings.Contains(shown, "hunter2") || strings.Contains(shown, "YTpodW50ZXIy") {
				t.Errorf("a secret shows in %q", shown)
			}
		}
	}
	check(telemetry.Denied, "[hidden]")
	server.Close()
	check(telemetry.Unavailable, "unreachable")
}
