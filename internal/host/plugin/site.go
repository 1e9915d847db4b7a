package plugin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/backend/log"
	"github.com/grafana/grafana-plugin-sdk-go/backend/resource/httpadapter"

	"srelens/internal/app/httpapi"
	app "srelens/internal/app/site"
	"srelens/internal/app/wiring"
	"srelens/internal/assistant/chat"
	"srelens/internal/config"
	"srelens/internal/grafana"
)

// site is one org under one version of its settings. It implements httpapi.App,
// and does not change once it is made.
type site struct {
	*app.Site
	origin
	saved, made time.Time
	log         log.Logger
	plugin      *Plugin
	routes      backend.CallResourceHandler

	verifier *grafana.Verifier // nil if Grafana has no usable address
	broken   error             // if set, stack and chat are nil
	stack    *wiring.Stack
	chat     *chat.Service
}

var _ httpapi.SharedSettings = (*site)(nil)

func (p *Plugin) newSite(o origin, saved time.Time) *site {
	s := &site{origin: o, saved: saved, made: time.Now(), log: p.log.With("org", o.org), plugin: p}
	s.routes = httpadapter.New(httpapi.New(s))
	if s.broken = s.open(p); s.broken != nil {
		s.log.Error("The settings are wrong", "error", s.broken)
	}
	s.Site = app.New(app.Options{
		Org: o.org, Authorizer: s, Link: s.investigationLink, Stack: s.stack, Chat: s.chat, Log: s.log, Tracer: p.tracer,
		Current: func() *app.Site {
			p.mu.Lock()
			defer p.mu.Unlock()
			return p.sites[o.org].Site
		},
	})
	if s.broken == nil && len(s.stack.Config.Alerts.ServiceAccounts) > 0 {
		go s.WorkOnAlerts(p.life)
	}
	return s
}

func (s *site) open(p *Plugin) error {
	keys, err := wiring.NewGrafana(config.Grafana{URL: s.GrafanaURL, CAFile: s.CAFile})
	if err != nil {
		return fmt.Errorf("cannot use Grafana's root_url, or grafana_url and ca_file under [plugin.%s]: %w", ID, err)
	}
	s.verifier = grafana.NewVerifier(keys)
	stack, err := s.newStack()
	if err != nil {
		return err
	}
	if s.chat, err = p.chatOf(s.org, stack.Config.Storage); err == nil {
		s.stack = stack
	}
	return err
}

func (o origin) newStack() (*wiring.Stack, error) {
	cfg, err := o.Config()
	if err != nil {
		return nil, err
	}
	cfg.Grafana.Token = cmp.Or(cfg.Grafana.Token, config.Secret(o.managedToken))
	return wiring.New(cfg, wiring.Options{Version: o.version, PublicURL: o.publicURL})
}

// serves reports whether a request with these settings can use the site.
func (s *site) serves(o origin, saved time.Time) bool {
	same := reflect.DeepEqual(o, s.origin)
	if time.Since(s.made) < time.Minute {
		// A request that set out before a save must not bring the earlier settings back.
		return same || saved.Before(s.saved)
	}
	return same && s.broken == nil // a file that could not be opened may be there now
}

func (s *site) Broken() error { return s.broken }

func (s *site) CheckSettings(jsonData json.RawMessage, secureKeys []string, typed map[string]string) error {
	proposed := s.origin
	proposed.JSON, proposed.Secure = jsonData, map[string]string{}
	for _, key := range secureKeys {
		proposed.Secure[key] = cmp.Or(s.Secure[key], standIn(key))
	}
	maps.Copy(proposed.Secure, typed)
	stack, err := proposed.newStack()
	if err != nil {
		return err
	}
	defer stack.Close()
	if stack.Config.Storage.RedisURL == "" {
		_, err := s.plugin.file.open()
		return err
	}
	at, err := app.RedisAt(stack.Config.Storage.RedisURL, stack.Config.Storage)
	if err != nil {
		return err
	}
	redis, err := at.OpenRedis()
	if err != nil {
		return err
	}
	return redis.Close()
}

// standIn is a valid value for a secret that is neither saved nor sent.
func standIn(key string) string {
	if strings.HasPrefix(key, "alerts.") {
		return "https://set"
	}
	return "rediss://set"
}
