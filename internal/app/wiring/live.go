package wiring

import (
	"fmt"
	"maps"
	"slices"

	"srelens/internal/config"
	"srelens/internal/grafana"
	"srelens/internal/source/kubernetes"
	"srelens/internal/source/loki"
	"srelens/internal/source/prometheus"
	"srelens/internal/source/pyroscope"
	"srelens/internal/source/remote"
	"srelens/internal/source/tempo"
	"srelens/internal/telemetry"
)

// drivers are the backends that SRELens reads.
var drivers = remote.Drivers{prometheus.Driver, loki.Driver, tempo.Driver, pyroscope.Driver, kubernetes.Driver}

// connect returns a live datasource. pluginID is its type in Grafana, if that is known.
func connect(cfg config.Config, ds config.Datasource, pluginID string) (telemetry.Source, error) {
	driver, ok := drivers.OfType(ds.Type)
	if !ok {
		return nil, fmt.Errorf("datasource %q: no driver reads the type %q", ds.UID, ds.Type)
	}
	_, plugin, ok := remote.Drivers{driver}.OfPlugin(pluginID)
	if !ok && len(driver.Plugins) > 0 {
		plugin = driver.Plugins[0]
	}
	client, err := newClient(cfg, ds, driver.API, plugin)
	if err != nil {
		return nil, err
	}
	conventions := telemetry.Conventions{ServiceLabels: ds.ServiceLabels, ScopeLabels: ds.ScopeLabels, Aliases: telemetry.Aliases{}}
	maps.Copy(conventions.Aliases, cfg.Aliases)
	for name, others := range ds.Aliases {
		conventions.Aliases[name] = slices.Concat(cfg.Aliases[name], others)
	}
	return driver.New(client, remote.Settings{Conventions: conventions, Parser: ds.Parser}), nil
}

func newClient(cfg config.Config, ds config.Datasource, api remote.API, plugin remote.Plugin) (*remote.Client, error) {
	access := ds.Access
	if throughGrafana(ds) {
		if cfg.Grafana.URL == "" {
			return nil, fmt.Errorf("datasource %q needs a url, or grafana.url to be reached through Grafana", ds.UID)
		}
		access = grafanaAccess(cfg.Grafana)
	}
	o, err := remoteOptions(access)
	if err != nil {
		return nil, err
	}
	o.API, o.Info = api, telemetry.Info{UID: ds.UID, Plugin: plugin.ID, Preferred: ds.Preferred}
	o.ViaGrafana, o.ViaPlugin = throughGrafana(ds), plugin.SignsRequests
	if ds.Type == config.Kubernetes && ds.URL == "" {
		if o.URL, o.Transport, err = kubernetes.Locate(ds.Kubeconfig, ds.Context); err != nil {
			return nil, fmt.Errorf("datasource %q: %w", ds.UID, err)
		}
	}
	o.Limits = remote.Limits{
		ResponseBytes: int64(ds.Limits.ResponseBytes), Range: ds.Limits.MaxRange, Concurrency: ds.Limits.Concurrency,
		ScanBytes: int64(ds.Limits.ScanBytes), Timeout: ds.Limits.Timeout,
	}
	return remote.New(o)
}

// NewGrafana returns a client of Grafana's own API.
func NewGrafana(g config.Grafana) (*grafana.Client, error) {
	o, err := remoteOptions(grafanaAccess(g))
	if err != nil {
		return nil, err
	}
	return grafana.NewClient(o, drivers...)
}

func grafanaAccess(g config.Grafana) config.Access {
	return config.Access{URL: g.URL, Token: g.Token, Trust: config.Trust{CAFile: g.CAFile}}
}

func remoteOptions(a config.Access) (o remote.Options, err error) {
	o = remote.Options{
		URL: a.URL, Token: string(a.Token), Username: a.Username, Password: string(a.Password),
		Tenant: a.Tenant, Headers: reveal(a.Headers),
	}
	o.CA, err = a.PEM()
	return o, err
}
