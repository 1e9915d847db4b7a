//go:build load && linux

package load_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"srelens/internal/config"
	"srelens/internal/dev/preview"
	"srelens/internal/dev/preview/standin"
)

const pluginRoot = "/api/plugins/srelens-app"

// pluginHost is the plugin's processes behind the preview host.
type pluginHost struct{ *preview.Host }

func startPlugin(t *testing.T, cfg config.Config) host {
	cfg.Alerts.ServiceAccounts = []string{"service-account:11"}
	h, err := preview.Start(preview.Options{Binary: pluginBinary, Replicas: replicas, Config: cfg})
	must(t, err)
	t.Cleanup(h.Close)
	h.Grafana.Edit(preview.MainOrg, func(org *standin.Org) {
		for n := range users {
			org.Users = append(org.Users, standin.User{ID: int64(100 + n), Login: user(n), Role: standin.Viewer})
		}
	})
	return pluginHost{h}
}

func (h pluginHost) routes() routes {
	return routes{api: pluginRoot + "/resources/v1", metrics: "/metrics/plugins/srelens-app"}
}

func (h pluginHost) address(c caller) (string, http.Header) {
	signed := http.Request{Header: http.Header{preview.ReplicaHeader: {strconv.Itoa(c.replica)}}}
	if signed.SetBasicAuth(c.login, c.login); c.login == alertSender {
		signed.Header.Set("Authorization", "Bearer alerts")
	}
	return h.URL, signed.Header
}

func (h pluginHost) setRate(admin caller, perMinute int) {
	const key = `"requests_per_minute":`
	_, settings := admin.call(pluginRoot+"/settings", "")
	admin.call(pluginRoot+"/settings", strings.Replace(settings, fmt.Sprint(key, firstRate), fmt.Sprint(key, perMinute), 1))
}
