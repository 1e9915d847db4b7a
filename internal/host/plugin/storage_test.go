package plugin

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	app "srelens/internal/app/site"
	"srelens/internal/source/remote/remotetest"
	"srelens/internal/store"
	"srelens/internal/store/storetest"
)

func (w *world) restart() {
	w.plugin.Close()
	w.plugin = New(w.plugin.getenv, w.plugin.log, w.plugin.tracer)
	w.Cleanup(w.plugin.Close)
}

func (w *world) useRedis(url string) { w.save("", map[string]string{"storage.redis_url": url}) }

func (w *world) titles(who person) string {
	return w.want(200, who, "GET /conversations", "").get("items.#.title")
}

func (w *world) awaitStorage() {
	remotetest.Await(w.T, "storage", func() bool { return w.want(200, admin, "GET /me", "").get("storage") == "durable" })
}

// awaitCarried waits until the file is empty, and the notes name one store.
func (w *world) awaitCarried() {
	remotetest.Await(w.T, "all to be carried", func() bool {
		keys, _ := w.plugin.file.opened.Keys(w.Context(), "srelens:1:")
		noted, _ := store.Load[[]app.Location](w.Context(), w.plugin.file.opened.notes, store.OwnKey(1, "storage"), "locations")
		return len(keys) == 0 && len(noted) == 1
	})
}

func TestTheDefaultFileIsOutsideThePluginsFolder(t *testing.T) {
	data := t.TempDir()
	plugins := filepath.Join(data, "plugins")
	binary := filepath.Join(plugins, ID, "gpx_srelens")
	if got := defaultPaths("", binary); got[0] != filepath.Join(data, fileName) || got[1] != filepath.Join(plugins, fileName) {
		t.Errorf("got %q", got)
	}
	if err := os.WriteFile(filepath.Join(data, fileName), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got := defaultPaths(t.TempDir(), binary); len(got) != 1 || filepath.Dir(got[0]) != data {
		t.Errorf("a file that is there must stay in use, but got %q", got)
	}
}

func TestAllIsCarriedFromStoreToStore(t *testing.T) {
	w := start(t, "")
	first, second := storetest.StartRedis(t, ""), storetest.StartRedis(t, "")
	link := w.share(viewer, w.ask(viewer, "older"))
	w.ask(viewer, "newer")
	w.want(204, admin, "PUT /admin/limits/user:3", `{"daily_tokens":77777}`)
	w.want(204, admin, "PUT /admin/pause", `{"paused":true}`)
	context := "first"
	w.want(204, viewer, "PUT /me/prompt", `{"prompt":"first"}`)
	for i, change := range []func(){
		w.restart,
		func() { w.useRedis(first.URL) },
		func() { w.useRedis(first.URL + "/0") }, // the same server
		func() { w.useRedis(second.URL) },
		func() { w.useRedis(first.URL) },
		func() { w.useRedis("") },
		// Provisioning takes effect at a start.
		func() { w.useRedis(first.URL); w.restart() },
		func() { w.useRedis(first.URL + "/1"); w.restart() },
		func() { w.useRedis(""); w.restart() },
		func() { w.useRedis(first.URL + "/2"); w.restart() },
		func() { // on a new disk
			w.awaitCarried()
			w.env["GF_PATHS_DATA"] = t.TempDir()
			w.save("", map[string]string{"storage.redis_url": first.URL + "/3", "storage.previous_redis_url": first.URL + "/2"})
			w.restart()
		},
	} {
		change()
		w.holds(w.want(200, viewer, "GET /me", "").get("[paused,quota.daily_tokens,quota.requests]"), "[true,77777,2]")
		w.holds(w.titles(viewer), `["newer","older"]`)
		w.want(200, editor, link, "")
		w.holds(w.want(200, viewer, "GET /me/prompt", "").get("prompt"), context)
		context = "edit " + strconv.Itoa(i)
		w.want(204, viewer, "PUT /me/prompt", fmt.Sprintf(`{"prompt":%q}`, context))
	}
	for _, key := range []string{"settings", "limits", "user:user%3A3:settings"} {
		if ttl := first.Client.PTTL(t.Context(), "srelens:1:"+key).Val(); ttl != -1 {
			t.Errorf("%s has the TTL %d, so Redis may evict it", key, ttl)
		}
	}
}

func TestARunGoesOnInTheNewStore(t *testing.T) {
	w := start(t, "")
	run := w.hang(viewer)
	w.useRedis(storetest.StartRedis(t, "").URL)
	w.holds(w.titles(viewer), "wait")
	close(w.model.release)
	done := w.want(200, viewer, "GET /runs/"+run+"/events", "")
	w.restart()
	w.holds(w.want(200, viewer, "GET /conversations/"+done.event("run", "run.conversation_id"), "").get("turns.0.result.stop_reason"), "answered")
}

func TestARedisThatIsDownCostsNeitherPauseNorHistory(t *testing.T) {
	w := start(t, "")
	redis := storetest.StartRedis(t, "")
	redis.Kill()
	w.ask(viewer, "before")
	w.want(204, admin, "PUT /admin/pause", `{"paused":true}`)
	w.useRedis(redis.URL)
	for _, then := range []func(){w.restart, func() { redis.Start(); w.awaitStorage() }, func() {}} {
		w.holds(w.want(503, viewer, "POST /chat", `{"question":"hello"}`).get("code"), "paused")
		then()
	}
	w.holds(w.titles(viewer), "before")

	redis.Kill()
	w.useRedis(storetest.StartRedis(t, "").URL)
	w.holds(w.want(200, viewer, "GET /me", "").get("[paused,storage]"), `[true,"durable"]`)
}

// The samples were written by release 0.1.
func TestWhatTheFirstReleaseStoredIsCarriedAndNeverEvicted(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../assistant/chat/testdata")); err != nil {
		t.Fatal(err)
	}
	old := storetest.StartRedis(t, "dbfilename format-1.rdb\ndir "+strconv.Quote(dir)+"\nlogfile \"\"")
	for file, redis := range map[string]*storetest.Redis{"format-1.db": storetest.StartRedis(t, ""), "empty.db": old} {
		w := start(t, "")
		w.env["GF_PLUGIN_STORAGE_PATH"] = filepath.Join(dir, file)
		w.useRedis(redis.URL)
		w.holds(w.want(200, admin, "GET /me", "").get("paused")+w.want(200, admin, "GET /admin/limits", "").get("overrides"), "true", "5000")
		remotetest.Await(t, "the conversation to be kept without expiry", func() bool {
			keys := redis.Client.Keys(t.Context(), "srelens:1:user:*:conversation:*").Val()
			return len(keys) == 1 && redis.Client.PTTL(t.Context(), keys[0]).Val() == -1
		})
	}
}

func TestRedisTakesAPrivateAuthorityAndAClientCertificate(t *testing.T) {
	w := start(t, "")
	port, cert, key := storetest.StartRedisTLS(t, "")
	secure := map[string]string{"storage.redis_url": "rediss://127.0.0.1:" + port}
	w.save("", secure)
	w.holds(w.want(200, admin, "POST /admin/check", "").body, "certificate signed by unknown authority")
	secure = map[string]string{"storage.redis_url": secure["storage.redis_url"], "storage.client_key": key}
	w.save(fmt.Sprintf(`"storage":{"ca_cert":%q,"client_cert":%[1]q}`, cert), secure)
	w.awaitStorage()
	// The page sends no saved secret again.
	proposed, _ := json.Marshal(object{"json_data": w.settings.JSONData, "secure_fields": []string{"storage.redis_url", "storage.client_key"}})
	w.holds(w.want(200, admin, "POST /admin/settings/validate", string(proposed)).body, `"problems":[]`)
}

func TestTypedSecretsAreChecked(t *testing.T) {
	w := start(t, "")
	for typed, path := range map[string]string{
		`"storage.redis_url":"127.0.0.1:3123"`:                      "storage.redis_url",
		`"storage.redis_url":"redis+sentinel://:hunter2@127.0.0.1"`: "storage.redis_url",
		`"alerts.receivers.ops.url":"127.0.0.1/hunter2"`:            "alerts.receivers[0].url",
	} {
		a := w.want(200, admin, "POST /admin/settings/validate", `{"json_data":{"alerts":{"receivers":[{"name":"ops","type":"slack"}]}},`+
			`"secure_fields":["alerts.receivers.ops.url"],"secure_values":{`+typed+`}}`)
		if a.get("fields.#.path") != `["`+path+`"]` || strings.Contains(a.body+w.logged.String(), "hunter2") {
			t.Errorf("%s: got %s", typed, a.body)
		}
	}
}

func TestAnIdleReplicaLearnsOfAPause(t *testing.T) {
	busy, idle, redis := start(t, ""), start(t, ""), storetest.StartRedis(t, "")
	busy.useRedis(redis.URL)
	idle.useRedis(redis.URL)
	idle.awaitStorage()
	busy.want(204, admin, "PUT /admin/pause", `{"paused":true}`)
	remotetest.Await(t, "the pause to be noted", func() bool {
		note, err := store.Load[int64](t.Context(), idle.plugin.file.opened.notes, store.OwnKey(1, "pause"), "switched")
		return err == nil && note > 0
	})
	redis.Kill()
	idle.holds(idle.want(503, viewer, "POST /chat", `{"question":"hello"}`).get("code"), "paused")
}

func TestAStartWithoutRedisGoesByTheNotedLimits(t *testing.T) {
	w, redis := start(t, ""), storetest.StartRedis(t, "")
	w.useRedis(redis.URL)
	w.want(204, admin, "PUT /admin/limits/user:3", `{"requests_per_minute":1}`)
	w.plugin.home(1).Chat().TakeNotes(t.Context(), 1)
	redis.Kill()
	w.restart()
	w.holds(w.ask(viewer, "hello").event("done", "[degraded,result.stop_reason]"), `[true,"answered"]`)
	w.want(429, viewer, "POST /chat", `{"question":"hello"}`)
}

func TestOneAdministratorSavesAtATime(t *testing.T) {
	a, b, redis := start(t, ""), start(t, ""), storetest.StartRedis(t, "")
	a.useRedis(redis.URL)
	b.useRedis(redis.URL)
	inTurn := func(first, second *world) {
		first.want(204, admin, "PUT /admin/settings/locks/first", "")
		second.want(204, admin, "DELETE /admin/settings/locks/second", "")
		second.want(409, admin, "PUT /admin/settings/locks/second", "")
		first.want(204, admin, "DELETE /admin/settings/locks/first", "")
		second.want(204, admin, "PUT /admin/settings/locks/second", "")
		second.want(204, admin, "DELETE /admin/settings/locks/second", "")
	}
	inTurn(a, b)
	redis.Kill()
	a.save(`"no_such_key":1`, nil)
	inTurn(a, a)
}
