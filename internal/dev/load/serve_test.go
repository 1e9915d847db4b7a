//go:build load && linux

package load_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"srelens/internal/config"
	"srelens/internal/source/remote/remotetest"
)

// serveHost is processes of srelens serve with one settings file. The test is the proxy that signs people in.
type serveHost struct {
	t          *testing.T
	cfg        config.Config
	file       string
	alertToken string
	replicas   [replicas]struct {
		address, state string
		cmd            *exec.Cmd
	}
}

func startServe(t *testing.T, cfg config.Config) host {
	if len(cfg.Datasources)+len(cfg.MCPServers) == 0 {
		cfg.Datasources = []config.Datasource{{UID: "demo", Type: config.Demo}}
	}
	h := &serveHost{t: t, cfg: cfg, file: filepath.Join(t.TempDir(), "srelens.json")}
	h.writeSettings()
	for i := range h.replicas {
		h.replicas[i].address, h.replicas[i].state = remotetest.FreeAddress(t), t.TempDir()
		t.Cleanup(func() { _ = h.Kill(i) }) // it may be gone already
		must(t, h.Restart(i))
	}
	admin := caller{rig: &rig{host: h, t: t, client: http.DefaultClient}, login: "admin"}
	_, issued := admin.call(h.routes().api+"/admin/tokens", `{"name":"alerts","role":"Alerts"}`)
	h.alertToken = gjson.Get(issued, "token").Str
	return h
}

func (h *serveHost) writeSettings() {
	public, err := config.ToSettings(h.cfg)
	must(h.t, err)
	var settings object
	must(h.t, json.Unmarshal(public.JSON, &settings))
	settings["storage"] = object{"redis_url": string(h.cfg.Storage.RedisURL)}
	settings["server"] = object{
		"proxy": object{"user_header": "X-User", "groups_header": "X-User", "addresses": []string{"127.0.0.1"}},
		"roles": object{"Admin": []string{"admin"}}, "default_role": "Viewer",
	}
	must(h.t, os.WriteFile(h.file, []byte(toJSON(settings)), 0o600))
}

func (h *serveHost) routes() routes { return routes{api: "/api/v1", metrics: "/metrics"} }

func (h *serveHost) address(c caller) (string, http.Header) {
	header := http.Header{"X-User": {c.login}}
	if c.login == alertSender {
		header = http.Header{"Authorization": {"Bearer " + h.alertToken}}
	}
	return "http://" + h.replicas[c.replica].address, header
}

func (h *serveHost) setRate(_ caller, perMinute int) {
	h.cfg.Limits.RequestsPerMinute = perMinute
	h.writeSettings()
}

func (h *serveHost) PID(replica int) int { return h.replicas[replica].cmd.Process.Pid }

func (h *serveHost) Kill(replica int) error {
	cmd := h.replicas[replica].cmd
	if cmd == nil || cmd.Process == nil {
		return errors.New("it was never started")
	}
	err := cmd.Process.Kill()
	_ = cmd.Wait() // it reports the signal
	return err
}

// Restart starts a replica that is not running.
func (h *serveHost) Restart(replica int) error {
	r := &h.replicas[replica]
	r.cmd = exec.Command(cliBinary, "serve", "--listen", r.address, "--config", h.file)
	r.cmd.Env = []string{"XDG_STATE_HOME=" + r.state}
	if err := r.cmd.Start(); err != nil {
		return err
	}
	awaitListener(h.t, "srelens serve", r.address)
	return nil
}
