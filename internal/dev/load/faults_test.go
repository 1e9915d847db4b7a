//go:build load && linux

package load_test

import (
	"errors"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"srelens/internal/config"
	"srelens/internal/source/remote/remotetest"
	"srelens/internal/store/storetest"
)

const (
	underWay = 20
	durable  = "appendonly yes\nappendfsync always"
)

// finished asks a question, and sees it stored from the other replica.
func (r *rig) finished(n int) run {
	got := r.answered(r.as(user(n), 0).ask(marked(n)))
	r.as(user(n), 1).awaitStored(got)
	return got
}

// during calls fault while runs on both replicas wait for their answers.
func (r *rig) during(fault func()) []run {
	release := r.model.hold()
	defer release()
	runs := make([]run, underWay)
	var chats sync.WaitGroup
	for n := range runs {
		chats.Go(func() { runs[n] = r.as(user(n), n%replicas).ask(marked(n)) })
	}
	r.await("the runs to reach their answers", func() bool { return r.model.waiting.Load() == underWay })
	fault()
	release()
	chats.Wait()
	return runs
}

// redisOutage breaks Redis under way, and demands every answer, turn and token once it is mended.
func redisOutage(t *testing.T, url string, breaks, mends func()) {
	r := start(t, onRedis(url))
	earlier := r.finished(100)
	runs := r.during(breaks)
	for _, got := range runs {
		r.answered(got)
	}
	began := time.Now()
	meanwhile := r.answered(r.as(user(101), 0).ask(marked(101)))
	took := time.Since(began)
	status, list := r.as(user(100), 0).call(r.api+"/conversations", "")
	t.Logf("a new question was answered in %v, degraded: %v; the list is %d %.100s", took, meanwhile.field("degraded").Bool(), status, list)
	if status != http.StatusOK && !strings.Contains(list, "storage_unavailable") {
		t.Error("that does not name the cause")
	}

	if mendsItself := strings.Contains(url, "sentinel"); !mendsItself && r.metric(0, "srelens_storage_degraded") != 1 {
		t.Error("the metric does not show the outage")
	}

	mends()
	began = time.Now()
	for replica := range replicas {
		r.await("storage to be back", func() bool { return r.as("viewer", replica).get("/me").Get("storage").Str == "durable" })
	}
	r.as(user(100), 1).awaitStored(earlier)
	for n, got := range runs {
		r.as(user(n), (n+1)%replicas).awaitStored(got)
	}
	r.await("the tokens to be charged exactly once", func() bool { return r.charged() == r.model.tokens.Load() })
	t.Logf("all turns and tokens were stored after %v", time.Since(began))
	r.finished(102)
}

func TestRedisKilled(t *testing.T) {
	redis := storetest.StartRedis(t, durable)
	redisOutage(t, redis.URL, redis.Kill, redis.Start)
}

func TestRedisFrozen(t *testing.T) {
	redis := storetest.StartRedis(t, durable)
	redisOutage(t, redis.URL, redis.Freeze, redis.Thaw)
}

func TestSentinelFailsOver(t *testing.T) {
	url, master, _ := storetest.StartSentinel(t)
	redisOutage(t, url, master.Kill, func() {})
}

func TestReplicaKilled(t *testing.T) {
	r := start(t, onRedis(storetest.StartRedis(t, "").URL))
	earlier := r.finished(100)
	var killed time.Time
	runs := r.during(func() {
		time.Sleep(time.Second) // a replica passes its events on within 0.4 s
		if err := r.Kill(0); err != nil {
			t.Fatal(err)
		}
		killed = time.Now()
	})
	for n, got := range runs {
		if n%replicas == 1 {
			r.answered(got)
			continue
		}
		survivor := r.as(user(n), 1)
		rejoined := survivor.stream("/runs/"+got.field("run.id").Str+"/events", "")
		if result := rejoined.field("result"); result.Get("stop_reason").Str != "interrupted" {
			t.Fatalf("the rejoined run ends with %.300s, %v", result.Raw, rejoined.err)
		}
		if turn := survivor.storedTurn(got); !strings.Contains(turn.Get("steps.0.result.evidence").Raw, mark.FindString(got.question)) {
			t.Errorf("its evidence is lost: %.300s", turn.Raw)
		}
	}
	t.Logf("its runs showed as interrupted after %v", time.Since(killed))
	r.as(user(100), 1).awaitStored(earlier)
	if err := r.Restart(0); err != nil {
		t.Fatal(err)
	}
	r.finished(101)
}

func TestSettingsChanged(t *testing.T) {
	r := start(t, onRedis(storetest.StartRedis(t, "").URL))
	runs := r.during(func() {
		r.setRate(r.as("admin", 0), 777)
		began := time.Now()
		for replica := range replicas {
			r.await("the new limit", func() bool { return r.as("viewer", replica).get("/me").Get("quota.requests_per_minute").Int() == 777 })
		}
		t.Logf("both replicas had the new limit after %v", time.Since(began))
		time.Sleep(6 * time.Second) // the SDK would dispose of an instance after five
	})
	for n, got := range runs {
		r.as(user(n), (n+1)%replicas).awaitStored(r.answered(got))
	}
}

func TestDatasourceStalls(t *testing.T) {
	cfg := onRedis(storetest.StartRedis(t, "").URL)
	stalled := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm() // a server notices a lost client only once it has read the body
		<-r.Context().Done()
	}))
	cfg.Datasources = []config.Datasource{
		{UID: "demo", Type: config.Demo, Preferred: true},
		{UID: "stalled", Type: config.Prometheus, MinRole: "Viewer", Access: config.Access{URL: stalled}, Limits: config.DatasourceLimits{Timeout: 2 * time.Second}},
	}
	r := start(t, cfg)
	began := time.Now()
	var chats sync.WaitGroup
	for n := range underWay {
		chats.Go(func() {
			got := r.as(user(n), n%replicas).ask(`call query_metrics {"query": "up", "datasource": "stalled"}`)
			if got.field("tool.result.status").Str != "unavailable" || !strings.Contains(got.field("result.not_checked").Raw, "stalled") {
				t.Errorf("the run does not say what it could not check: %v %v", got.events, got.err)
			}
		})
	}
	r.finished(100)
	t.Logf("a question to another datasource was answered after %v", time.Since(began))
	chats.Wait()
	t.Logf("%d questions to the stalled one ended after %v", underWay, time.Since(began))
}

// startGateway serves the demo with srelens mcp.
func startGateway(t *testing.T, address string) (kill func()) {
	cmd := exec.CommandContext(t.Context(), cliBinary, "mcp", "--http", address, "--config", write(t, "gateway.yaml", "datasources: [{uid: demo, type: demo}]"))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	kill = func() { _, _ = cmd.Process.Kill(), cmd.Wait() } // it may be gone already
	t.Cleanup(kill)
	awaitListener(t, "the gateway", address)
	return kill
}

func TestGatewayRestarts(t *testing.T) {
	address := remotetest.FreeAddress(t)
	kill := startGateway(t, address)
	cfg := onRedis(storetest.StartRedis(t, "").URL)
	cfg.Tools.Builtin = new(false)
	cfg.MCPServers = []config.MCPServer{{Name: "corp", URL: "http://" + address + "/mcp", MinRole: "Viewer"}}
	r := start(t, cfg)
	for _, got := range r.during(func() { kill(); kill = startGateway(t, address) }) {
		r.answered(got)
	}
	r.finished(100) // on a session that the gateway has forgotten

	kill()
	if got := r.as("viewer", 0).ask(marked(101)); !strings.Contains(got.field("result.not_checked").Raw, "corp") {
		t.Errorf("the run does not name the gateway that is down: %v %v", got.events, got.err)
	}
	startGateway(t, address)
	began := time.Now()
	r.await("the gateway to be used again", func() bool { return r.as("viewer", 0).ask(marked(102)).check() == nil })
	t.Logf("the gateway was used again after %v", time.Since(began))
}

// narrow leaves a connection a few kilobytes of buffers, where loopback has megabytes.
func narrow(_, _ string, conn syscall.RawConn) (err error) {
	controlled := conn.Control(func(fd uintptr) {
		err = errors.Join(
			syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, 4096),
			syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG, 536))
	})
	return errors.Join(controlled, err)
}

func TestStreamsNeverRead(t *testing.T) {
	r := start(t, onRedis(storetest.StartRedis(t, "").URL))
	deaf := *r
	deaf.client = &http.Client{Transport: &http.Transport{DialContext: (&net.Dialer{Control: narrow}).DialContext}}
	question := ""
	for n := range 8 {
		question += "call query_metrics " + toJSON(object{"query": "sum by (service_name, rpc_method) (rate(rpc_server_duration_milliseconds_count[5m])) / " + toJSON(n+1)}) + "\n"
	}
	unread := make([]*http.Response, underWay)
	for n := range unread {
		res, err := deaf.as(user(n), 0).send(r.api+"/chat", toJSON(object{"question": question}))
		if err != nil {
			t.Fatal(err)
		}
		defer res.Body.Close()
		unread[n] = res
	}
	r.finished(100)
	r.await("the unread runs to end", func() bool { return r.metric(0, "srelens_active_runs") == 0 })
	r.await("their tokens to be charged", func() bool { return r.charged() == r.model.tokens.Load() })

	late := readRun(unread[0], time.Now())
	late.question = strings.TrimSpace(question)
	r.as(user(0), 1).awaitStored(r.answered(late))
	size := 0
	for _, event := range late.events {
		size += len(event.Raw)
	}
	t.Logf("each unread stream held %d kB", size/1000)
	r.checkPeaks()
}
