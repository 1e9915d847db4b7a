// Package wiring is the one place that chooses implementations. It turns a
// configuration into a Stack, which lives as long as the configuration does,
// and gives each run a View of it, from which its tools and prompt are made.
package wiring

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"srelens/internal/assistant/llm"
	"srelens/internal/assistant/mcp"
	"srelens/internal/config"
	"srelens/internal/diagnose/pipeline"
	"srelens/internal/grafana"
	"srelens/internal/grafana/dashboard"
	"srelens/internal/source/folder"
	"srelens/internal/source/mask"
	"srelens/internal/telemetry"
)

// Options are what a program decides, beside the configuration.
type Options struct {
	// Data is recorded telemetry that takes the place of the configured datasources.
	Data    *folder.Folder
	Version string // told to gateways
	// PublicURL is where browsers find Grafana, if not at the configured url.
	PublicURL string
	// OutsideGrafana says that no question comes from Grafana's own pages.
	OutsideGrafana bool
}

// Stack holds the clients whose limits, caches and sessions span runs. It is
// safe for concurrent use.
type Stack struct {
	Config   config.Config
	Model    llm.Model // nil when none is configured
	Fallback llm.Model // likewise
	Masker   *mask.Masker
	Gateways []*mcp.Upstream
	Grafana  *grafana.Client // nil without a token

	version   string
	outside   bool
	linkRoot  string
	content   *grafana.Content // nil without a token, as is the index
	index     *dashboard.Index
	data      *folder.Folder
	listed    []datasource
	directory *directory // nil when nothing is read through Grafana
	diagnoses *pipeline.Queue
}

// datasource gives a run the sources of one configured datasource.
type datasource func(*time.Location) (telemetry.Catalog, telemetry.Window, error)

// New builds the stack. It contacts nothing, so a server that is down delays no start.
func New(cfg config.Config, o Options) (*Stack, error) {
	s := &Stack{Config: cfg, data: o.Data, version: o.Version, outside: o.OutsideGrafana, linkRoot: cmp.Or(o.PublicURL, cfg.Grafana.URL), diagnoses: pipeline.NewQueue()}
	var err error
	if s.Model, err = newModel(cfg.Model, cfg.Grafana); err != nil {
		return nil, config.Problem{Path: "model", Message: err.Error()}
	}
	if s.Fallback, err = newModel(cfg.FallbackModel, cfg.Grafana); err != nil {
		return nil, config.Problem{Path: "fallback_model", Message: err.Error()}
	}
	masking := mask.Options{Emails: cfg.Masking.Emails, Patterns: cfg.Masking.Patterns, Fields: cfg.Masking.WithholdFields}
	if s.Masker, err = mask.New(masking); err != nil {
		return nil, err
	}
	for _, server := range cfg.MCPServers {
		transport, err := server.Transport()
		if err != nil {
			return nil, fmt.Errorf("the gateway %s: %w", server.Name, err)
		}
		s.Gateways = append(s.Gateways, s.newGateway(server, transport, o.Version))
	}
	if err := s.checkToolNames(); err != nil {
		return nil, err
	}
	if o.Data != nil {
		return s, nil
	}
	for _, ds := range cfg.Datasources {
		if ds.Type == config.Demo {
			s.listed = append(s.listed, (&demo{uid: ds.UID}).open)
			continue
		}
		source, err := connect(cfg, ds, "")
		if err != nil {
			return nil, err
		}
		s.listed = append(s.listed, func(*time.Location) (telemetry.Catalog, telemetry.Window, error) {
			return telemetry.Catalog{source}, telemetry.Window{}, nil
		})
	}
	if cfg.Grafana.URL != "" && cfg.Grafana.Token != "" {
		if s.Grafana, err = NewGrafana(cfg.Grafana); err != nil {
			return nil, err
		}
		s.content = grafana.NewContent(s.Grafana)
		s.index = dashboard.NewIndex(s.content)
	}
	s.directory, err = newDirectory(cfg)
	return s, err
}

// Close ends the sessions with gateways.
func (s *Stack) Close() {
	for _, gateway := range s.Gateways {
		gateway.Close()
	}
}

// OpenFolder reads a data folder with the configuration's aliases.
func OpenFolder(ctx context.Context, cfg config.Config, dir string) (*folder.Folder, error) {
	return folder.Open(ctx, dir, folder.Options{Conventions: telemetry.Conventions{Aliases: cfg.Aliases}})
}

func (s *Stack) newGateway(server config.MCPServer, transport http.RoundTripper, version string) *mcp.Upstream {
	header := http.Header{}
	for name, value := range server.Headers {
		header.Set(name, string(value))
	}
	if server.Token != "" {
		header.Set("Authorization", "Bearer "+string(server.Token))
	}
	return mcp.NewUpstream(mcp.UpstreamOptions{
		Name: server.Name, URL: server.URL, Header: header, Transport: transport, Command: server.Command, Env: reveal(server.Env),
		Allow: server.Allow, Deny: server.Deny, AllowWrites: server.AllowWrites, Version: version, Mask: s.Masker.Text,
	})
}

func reveal(secrets map[string]config.Secret) map[string]string {
	plain := make(map[string]string, len(secrets))
	for name, secret := range secrets {
		plain[name] = string(secret)
	}
	return plain
}
