package serve

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"srelens/internal/dev/preview/scripted"
	"srelens/internal/source/remote/remotetest"
	"srelens/internal/store/storetest"
)

func TestThePrintedLinkLeadsToADiagnosisThatOutlastsARestart(t *testing.T) {
	t.Parallel()
	o, state := options(t, ""), t.TempDir()
	o.LookupEnv = environment(state, "")
	w := start(t, o)
	link := regexp.MustCompile(`http\S+`).FindString(w.Greeting())
	w.holds(w.Greeting(), "synthetic")
	browser := w.browser()
	page := browser.want(200, "GET "+link, "")
	w.is(page.from, w.url+"/")
	w.holds(page.body, "demo&#34;:true", script)
	w.holds(page.header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
	w.holds(browser.want(200, "GET /"+script, "").body, "the pages")
	report := browser.want(200, "POST /api/v1/investigate", "{}")
	w.is(report.at("[verdict,suspects.0.service]"), `["cause_found","media"]`)
	w.holds(report.at("notes"), "synthetic")
	w.is(browser.want(200, "POST /api/v1/admin/check", "").at(`checks.#(status=="failed")#`), "[]")
	w.lacks(w.log.String(), w.madeToken)
	w.stop()

	browser.w = start(t, o)
	browser.want(401, "GET /api/v1/me", "")
	browser.w.bearer(w.madeToken).want(401, "GET /api/v1/me", "")
	w.is(browser.w.bearer(browser.w.madeToken).get("/conversations").at("items.0.id"), report.at("conversation_id"))
	_, err := os.Stat(filepath.Join(state, "srelens", "demo.db"))
	must(t, err)
}

func TestABuildWithoutPagesSaysHowToGetThem(t *testing.T) {
	t.Parallel()
	o := options(t, "")
	o.Pages = fstest.MapFS{}
	w := start(t, o)
	w.holds(w.browser().want(401, "GET /", "").body, "make serve")
	w.holds(w.owner.want(200, "GET /", "").body, "make serve", "/api/v1")
	w.is(w.owner.get("/me").at("[role,storage]"), `["Admin","durable"]`)
	w.lacks(w.Greeting(), ownerToken)
}

func TestADataFolderIsServedToEveryRole(t *testing.T) {
	t.Parallel()
	o := options(t, "")
	o.Data = t.TempDir()
	must(t, os.WriteFile(filepath.Join(o.Data, "shop.log"), []byte("2026-03-02T09:50:00Z INFO started\n2026-03-02T10:50:00Z INFO stopped\n"), 0o600))
	w := start(t, o)
	viewer := w.as("Viewer")
	w.is(viewer.get("/starting-points").at("services"), `["shop"]`)
	viewer.get("/conversations/" + viewer.want(200, "POST /api/v1/investigate", "{}").at("conversation_id"))
	w.holds(viewer.want(200, "GET /", "").body, "demo&#34;:false")
}

func TestWhatCannotBeServedIsRefusedAtTheStart(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		"limits: {max_rounds: 3}":                                                                    "names no telemetry",
		demoData + "access: {anonymous: true}":                                                       "lets nobody in without a sign-in",
		demoData + "server: {default_role: Viewer, proxy: {user_header: X-User}}":                    "anyone could send these headers",
		demoData + "server: {proxy: {user_header: X-User, addresses: [10.0.0.1]}}":                   "nobody could sign in",
		demoData + "server: {roles: {Boss: [sre]}}":                                                  "expected Viewer, Editor or Admin",
		demoData + "server: {default_role: Viewer, oidc: {issuer: 'https://id.test', client_id: a}}": "server.url",
		demoData + "server: {url: 'https://sre.test/{a}'}":                                           "server.url",
		demoData + "server: {cert_file: a.pem, key_file: b.pem}":                                     "server.cert_file",
		demoData + "server: {url: 'https://sre.test'} # and a short token":                           "at least 16 characters",
	} {
		o := options(t, settings)
		o.LookupEnv = environment(t.TempDir(), "short")
		if _, err := Open(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}

// slowModel is the scripted model, which answers only once it is released.
func slowModel(t testing.TB) (settings string, asked chan struct{}, release func()) {
	asked, gate := make(chan struct{}, 1000), make(chan struct{})
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- struct{}{}
		<-gate
		scripted.Complete(w, r)
	}))
	release = sync.OnceFunc(func() { close(gate) })
	t.Cleanup(model.Close)
	t.Cleanup(release)
	return fmt.Sprintf("model: {name: test, base_url: '%s/chat/completions', api_key: the-models-key}\n", model.URL), asked, release
}

func TestARunOutlastsAReloadAndAStop(t *testing.T) {
	t.Parallel()
	model, asked, release := slowModel(t)
	w := start(t, options(t, demoData+model))
	var asking sync.WaitGroup
	asking.Go(func() {
		events := w.owner.want(200, "POST /api/v1/chat", `{"question":"Why did errors spike between 09:50 and 10:05?"}`).body
		w.holds(events[max(0, strings.Index(events, "event: done")):], `"stop_reason":"answered"`, "media")
	})
	<-asked

	w.rewrite(demoData + model + "limits: {daily_tokens: 7654321}")
	w.holds(w.owner.get("/me").body, "7654321")
	for settings, want := range map[string]string{"limits: {daily_token: 1}": "daily_token", "storage: {path: other.db}": "needs a restart"} {
		w.rewrite(demoData + settings)
		shown := w.owner.get("/admin/settings")
		w.holds(shown.at("problems"), want)
		w.holds(shown.at("yaml"), "7654321", "api_key")
		w.lacks(shown.body, "the-models-key")
	}

	asking.Go(w.stop)
	remotetest.Await(t, "the stop", func() bool { return strings.Contains(w.log.String(), "Stopping") })
	release()
	asking.Wait()
	w.holds(w.log.String(), `"msg":"Tool call","audit":true,"user":"user:1"`)
}

func TestTLSUnderASubPath(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	must(t, err)
	address := remotetest.FreeAddress(t)
	o := options(t, demoData+"server: {url: 'https://"+address+"/sre/', cert_file: tls.pem, key_file: tls.pem}")
	pair := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	must(t, os.WriteFile(filepath.Join(filepath.Dir(o.Config), "tls.pem"), pair, 0o600))
	o.Listen = address
	w := start(t, o)
	w.url = "https://" + address + "/sre"
	browser := w.browser()
	browser.http.Transport = donor.Client().Transport
	signedIn := browser.unfollowing().want(303, "GET /chat?q=why&token="+ownerToken, "")
	w.is(signedIn.header.Get("Location"), "/sre/chat?q=why")
	w.holds(signedIn.header.Get("Set-Cookie"), "Path=/sre;", "HttpOnly", "Secure", "SameSite=Lax")
	w.holds(browser.want(200, "GET /chat", "").body, `src="/sre/`+script)
	browser.get("/me")
	browser.want(200, "GET https://"+address+"/readyz", "")
	browser.want(404, "GET https://"+address+"/api/v1/me", "")
}

func TestReplicasShareSessionsAndTokensThroughRedis(t *testing.T) {
	t.Parallel()
	redis := storetest.StartRedis(t, "")
	settings := demoData + "server: {url: 'http://127.0.0.1:1'}\nstorage: {redis_url: '" + redis.URL + "'}"
	a, b := start(t, options(t, settings)), start(t, options(t, settings))
	browser := a.browser()
	browser.want(200, "GET /?token="+ownerToken, "")
	id, secret := a.issue("Viewer")
	browser.w = b
	browser.get("/me")
	b.bearer(secret).get("/me")
	a.owner.want(204, "DELETE /api/v1/admin/tokens/"+id, "")
	b.bearer(secret).want(401, "GET /api/v1/me", "")

	redis.Kill()
	b.is(browser.want(200, "POST /api/v1/investigate", "{}").at("verdict"), "cause_found")
	b.bearer(secret).want(503, "GET /api/v1/me", "")
	b.browser().want(503, "GET /?token="+ownerToken, "")
	b.browser().want(200, "GET /readyz", "")
	b.holds(b.owner.want(200, "GET /metrics", "").body, "srelens_storage_degraded 1")

	redis.Start()
	remotetest.Await(t, "storage to return", func() bool { return b.owner.get("/me").at("storage") == "durable" })
}

func TestAllIsCarriedToTheStoreThatTheFileNames(t *testing.T) {
	t.Parallel()
	redis := storetest.StartRedis(t, "")
	in := func(database string) string { return demoData + "storage: {redis_url: '" + redis.URL + database + "'}" }
	o := options(t, demoData+"storage: {path: history.db}")
	w := start(t, o)
	id, secret := w.issue("Viewer")
	asked := w.bearer(secret).want(200, "POST /api/v1/investigate", "{}").at("conversation_id")
	w.bearer(secret).want(204, "PUT /api/v1/me/prompt", `{"prompt":"on call"}`)
	w.owner.want(204, "PUT /api/v1/admin/limits/"+id, `{"daily_tokens":77777}`)
	w.owner.want(204, "PUT /api/v1/admin/pause", `{"paused":true}`)
	restartWith := func(settings string) {
		w.stop()
		must(t, os.WriteFile(o.Config, []byte(settings), 0o600))
		w = start(t, o)
	}
	for _, change := range []func(){
		func() { restartWith(in("/1")) },
		func() { restartWith(in("/2")) },
		func() { w.rewrite(in("/3")) },
		func() { restartWith(demoData) },
	} {
		change()
		viewer := w.bearer(secret)
		w.is(viewer.get("/me").at("[paused,quota.daily_tokens]"), "[true,77777]")
		w.is(viewer.get("/me/prompt").at("prompt"), "on call")
		viewer.get("/conversations/" + asked)
	}

	another := options(t, in("/4"))
	another.LookupEnv = o.LookupEnv
	w.is(start(t, another).owner.get("/me").at("paused"), "false")
}
