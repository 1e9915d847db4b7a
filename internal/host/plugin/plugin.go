// Package plugin is SRELens as Grafana runs it: one process for all orgs, each
// with its own settings.
package plugin

import (
	"cmp"
	"context"
	"log/slog"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/backend/log"
	"github.com/grafana/grafana-plugin-sdk-go/backend/tracing"
	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"

	app "srelens/internal/app/site"
	"srelens/internal/config"
)

// ID is the plugin's id in Grafana.
const ID = "srelens-app"

// stopTime is within the two seconds that Grafana waits before it kills a plugin.
const stopTime = 1500 * time.Millisecond

// Serve answers Grafana until it stops the plugin.
func Serve(getenv func(string) string) error {
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{ReplaceAttr: asGrafanaReads})))
	backend.SetupPluginEnvironment(ID)
	if err := backend.SetupTracer(ID, tracing.Opts{}); err != nil {
		return err
	}
	p := New(getenv, backend.Logger, tracing.DefaultTracer())
	prometheus.MustRegister(p.StorageGauge())
	err := backend.Manage(ID, backend.ServeOpts{CallResourceHandler: p, CheckHealthHandler: p})
	closed := make(chan struct{})
	go func() {
		p.Close()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(stopTime):
	}
	return err
}

// asGrafanaReads names a log record's parts so that Grafana keeps its level.
func asGrafanaReads(_ []string, a slog.Attr) slog.Attr {
	switch a.Key {
	case slog.MessageKey:
		a.Key = "@message"
	case slog.LevelKey:
		a.Key = "@level"
	}
	return a
}

// Plugin holds each org's site, and the runs that outlast any of them. The
// SDK's own instances would end five seconds after a settings save.
type Plugin struct {
	getenv func(string) string
	log    log.Logger
	tracer trace.Tracer
	life   context.Context // of the work on alerts
	stop   context.CancelFunc

	mu    sync.Mutex
	sites map[int64]*site
	homes map[int64]*app.Home
	file  localFile
}

// New returns a plugin that reads the server's own settings with getenv.
func New(getenv func(string) string, logger log.Logger, tracer trace.Tracer) *Plugin {
	p := &Plugin{getenv: getenv, log: logger, tracer: tracer, sites: map[int64]*site{}, homes: map[int64]*app.Home{}}
	p.file.getenv = getenv
	p.life, p.stop = context.WithCancel(context.Background())
	return p
}

// CallResource serves one HTTP request.
func (p *Plugin) CallResource(ctx context.Context, req *backend.CallResourceRequest, sender backend.CallResourceResponseSender) error {
	escaped := *req // Grafana has unescaped the path, and the adapter parses it again
	escaped.Path = (&url.URL{Path: req.Path}).EscapedPath()
	return p.site(req.PluginContext).routes.CallResource(ctx, &escaped, sender)
}

// Close interrupts the runs under way, which keeps their evidence.
func (p *Plugin) Close() {
	p.stop()
	p.mu.Lock()
	defer p.mu.Unlock()
	now, cancel := context.WithCancel(context.Background())
	cancel()
	var closing sync.WaitGroup
	for _, h := range p.homes {
		closing.Go(func() { p.warnIfUnclean(h.Chat().Close(now)) })
	}
	for _, s := range p.sites {
		closing.Go(s.Close)
	}
	closing.Wait()
	p.warnIfUnclean(p.file.close())
}

// origin is all that a site is made from.
type origin struct {
	config.Settings
	org                              int64
	publicURL, managedToken, version string
}

func (p *Plugin) originOf(pc backend.PluginContext) (o origin, saved time.Time) {
	o.org, o.version = pc.OrgID, pc.PluginVersion //nolint:staticcheck // ID tokens and /api/org name an org by this number
	if pc.GrafanaConfig != nil {
		// Without either, the site says what is missing.
		o.publicURL, _ = pc.GrafanaConfig.AppURL()
		o.managedToken, _ = pc.GrafanaConfig.PluginAppClientSecret()
	}
	o.GrafanaURL = cmp.Or(p.getenv("GF_PLUGIN_GRAFANA_URL"), o.publicURL)
	o.StoragePath, o.CAFile = p.getenv("GF_PLUGIN_STORAGE_PATH"), p.getenv("GF_PLUGIN_CA_FILE")
	if settings := pc.AppInstanceSettings; settings != nil {
		o.JSON, o.Secure, saved = settings.JSONData, settings.DecryptedSecureJSONData, settings.Updated
	}
	return o, saved
}

// site returns the org's site, made anew if its settings have changed.
func (p *Plugin) site(pc backend.PluginContext) *site {
	o, saved := p.originOf(pc)
	p.mu.Lock()
	defer p.mu.Unlock()
	old := p.sites[o.org]
	if old != nil && old.serves(o, saved) {
		return old
	}
	s := p.newSite(o, saved)
	p.sites[o.org] = s
	if old != nil {
		old.Retire()
	}
	return s
}

func (p *Plugin) warnIfUnclean(err error) {
	if err != nil {
		p.log.Warn("Storage did not close cleanly", "error", err)
	}
}
