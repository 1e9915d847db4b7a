//go:build unix

package preview_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"srelens/internal/dev/preview"
	"srelens/internal/store/storetest"
)

func (w *world) limited(a *answer, limit string) {
	w.Helper()
	w.is(a.at("[code,limit]"), `["limit_exceeded","`+limit+`"]`)
	if seconds, _ := strconv.Atoi(a.header.Get("Retry-After")); seconds < 1 {
		w.Errorf("Retry-After is %q", a.header.Get("Retry-After"))
	}
}

func TestOfAHundredRequestsTenAreAdmitted(t *testing.T) {
	t.Parallel()
	w, _ := startReplicas(t, noDemo(t))
	answers := make([]*answer, 100)
	var asking sync.WaitGroup
	for i := range answers {
		asking.Go(func() { answers[i] = w.viewer.on(i%2).open("POST chat", object{"question": cheap}).finish() })
	}
	asking.Wait()
	statuses := map[int]int{}
	for _, a := range answers {
		if statuses[a.status]++; a.status == 429 {
			w.limited(a, "requests_per_minute")
		}
	}
	w.is(fmt.Sprint(statuses), "map[200:10 429:90]")
	w.editor.ask(cheap)
	w.is(w.admin.get("admin/usage").at("usage.#.[login,requests]"), `[["viewer",10],["editor",1]]`)
}

func TestTheDaysTokensRunOut(t *testing.T) {
	t.Parallel()
	w, _ := startReplicas(t, noDemo(t)+"limits: {daily_tokens: 100}")
	spent := w.viewer.on(0).ask(cheap)
	w.is(spent.event("done", "result.[stop_reason,evidence.#]"), `["quota_exceeded",1]`)
	refused := w.viewer.on(1).want(429, "POST chat", object{"question": cheap})
	w.limited(refused, "daily_tokens")
	w.holds(refused.at("resets_at"), "T00:00:00+09:00")
	w.viewer.on(0).want(200, "POST investigate", nil)

	w.admin.on(1).want(204, "PUT admin/limits/user:3", object{"daily_tokens": 1_000_000})
	w.is(w.viewer.on(0).ask(cheap).stopReason(), "answered")
}

func TestChatsGoOnWithoutRedis(t *testing.T) {
	t.Parallel()
	w, redis := startReplicas(t, noDemo(t))
	viewer := w.viewer.on(0)
	viewer.want(204, "PUT me/prompt", object{"prompt": "I am on call for thumbnails."})
	earlier := viewer.ask("About zebras: " + cheap)
	requests := 1
	for _, outage := range []struct{ begin, end func() }{{redis.Freeze, redis.Thaw}, {redis.Kill, redis.Start}} {
		redis.Do("SAVE")
		outage.begin()
		w.heard.take()
		degraded := viewer.followUp(earlier, cheap)
		requests++
		w.is(degraded.event("run", "degraded")+" "+degraded.stopReason(), "true answered")
		w.lacks(w.heard.take(), "zebras", "on call for thumbnails")
		w.is(viewer.get(degraded.run()+"/events").stopReason(), "answered")
		w.is(viewer.get("me").at("storage"), "degraded")
		w.is(viewer.want(503, "GET conversations", nil).at("code"), "storage_unavailable")
		w.holds(viewer.want(503, "GET "+pluginRoot+"/health", nil).at("message"), "Redis")

		outage.end()
		w.await("the other replica to see the usage", func() bool { return w.viewer.on(1).get("me/usage").at("requests") == strconv.Itoa(requests) })
		w.is(viewer.get("me").at("storage"), "durable")
		w.is(viewer.get(earlier.conversation()).at("turns.#"), "1")
		w.holds(viewer.get("me/prompt").body, "on call for thumbnails")
	}
}

func TestRedisMayBeDownAtTheStart(t *testing.T) {
	t.Parallel()
	redis := storetest.StartRedis(t, "")
	redis.Kill()
	w := start(t, noDemo(t)+fmt.Sprintf("storage: {redis_url: %q}\nlimits: {requests_per_minute: 1}", redis.URL), preview.Options{})
	w.is(w.viewer.want(503, "POST chat", object{"question": cheap}).at("code"), "storage_unavailable") // it may hold a pause
	w.is(w.viewer.get("me").at("[storage,pause_unknown]"), `["degraded",true]`)
	w.admin.want(204, "PUT admin/pause", object{"paused": false})
	w.is(w.viewer.ask(cheap).event("done", "[degraded,result.stop_reason]"), `[true,"answered"]`)
	w.limited(w.viewer.want(429, "POST chat", object{"question": cheap}), "requests_per_minute")
	redis.Start()
	w.await("storage to recover", func() bool { return w.editor.get("me").at("storage") == "durable" })
	w.editor.get(w.editor.ask(cheap).conversation())
}

func TestHistoryOutlastsARestartUnlessInMemory(t *testing.T) {
	t.Parallel()
	for yaml, want := range map[string]string{
		"":                            "durable 1",
		`storage: {path: ":memory:"}`: "memory 0",
		fmt.Sprintf("storage: {path: %q}", filepath.Join(t.TempDir(), "srelens.db")): "durable 1",
	} {
		w := start(t, noDemo(t)+yaml, preview.Options{})
		w.viewer.ask(cheap)
		if err := w.Restart(0); err != nil {
			t.Fatal(err)
		}
		w.is(w.viewer.get("me").at("storage")+" "+w.viewer.get("conversations").at("items.#"), want)
	}
}

func TestHistoryOutlastsAnUpgradeWithNothingSet(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	installed := filepath.Join(data, "plugins", "srelens-app", "gpx_srelens")
	install := func() {
		folder := filepath.Dir(installed)
		if err := errors.Join(os.RemoveAll(folder), os.MkdirAll(folder, 0o700), exec.Command("cp", binary, installed).Run()); err != nil {
			t.Fatal(err)
		}
	}
	install()
	w := start(t, noDemo(t), preview.Options{Binary: installed, Env: []string{"GF_PATHS_DATA="}}) // Grafana passes none
	asked := w.viewer.ask(cheap)
	install()
	if err := w.Restart(0); err != nil {
		t.Fatal(err)
	}
	w.viewer.get(asked.conversation())
	w.holds(w.admin.want(200, "POST admin/check", nil).body, filepath.Join(data, "srelens.db"))
}
