package serve

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"

	"srelens/internal/app/httpapi"
	"srelens/internal/config"
)

// load returns the file's settings, or the demo's if there is neither a file nor a folder.
func (s *Server) load() (config.Config, error) {
	// The file is noted before it is read, so that a change in between is not missed.
	s.files = map[string][sha256.Size]byte{s.Config: digestOf(s.Config)}
	cfg, err := config.Load(s.Config, s.LookupEnv)
	for _, path := range []string{cfg.Server.CertFile, cfg.Server.KeyFile} {
		s.files[path] = digestOf(path)
	}
	switch {
	case err != nil:
		return cfg, err
	case cfg.Access.Anonymous:
		return cfg, fmt.Errorf("%s: access.anonymous applies only to the plugin; srelens serve lets nobody in without a sign-in", s.Config)
	case s.Data != "":
	case s.Config == "":
		cfg.Datasources = []config.Datasource{{UID: "demo", Type: config.Demo}}
	case len(cfg.Datasources)+len(cfg.MCPServers) == 0 && cfg.Grafana.URL == "":
		return cfg, fmt.Errorf("%s names no telemetry to read; give it datasources, or grafana.url and a token", s.Config)
	}
	return cfg, nil
}

// changed reports whether a file differs from when the settings were last read.
func (s *Server) changed() bool {
	for path, digest := range s.files {
		if digestOf(path) != digest {
			return true
		}
	}
	return false
}

// digestOf goes by content, since Kubernetes swaps a link and editors replace the file.
func digestOf(path string) [sha256.Size]byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return [sha256.Size]byte{}
	}
	text, _ := os.ReadFile(path) // loading reports a file that cannot be read
	return sha256.Sum256(text)
}

// reload puts the file in force as a whole or not at all. Runs under way keep the settings that they began with.
func (s *Server) reload() {
	old := s.site.Load()
	cfg, err := s.load()
	if err == nil {
		err = s.needsRestart(old.stack.Config, cfg)
	}
	var next *site
	if err == nil {
		next, err = s.newSite(cfg)
	}
	if err == nil {
		if err = s.useStorage(cfg.Storage); err != nil {
			next.Close()
		}
	}
	if err != nil {
		s.refused.Store(&err)
		s.Log.Error("The settings are wrong, so the earlier ones stay in force", "error", err)
		return
	}
	s.site.Store(next)
	s.refused.Store(nil)
	old.Retire()
	s.work(next)
	s.Log.Info("The settings were reloaded", "audit", true)
}

func (s *Server) needsRestart(old, next config.Config) error {
	otherFile := old.Storage.RedisURL == "" && next.Storage.RedisURL == "" && old.Storage.Path != next.Storage.Path
	if otherFile || old.Server.URL != next.Server.URL || (old.Server.CertFile == "") != (next.Server.CertFile == "") {
		return errors.New("a change to storage.path or server.url, or switching TLS on or off, needs a restart")
	}
	if old.Server.ForTeam() && !next.Server.ForTeam() && s.givenToken == "" {
		return errors.New("without a provider or a proxy, only the link that a restart prints would sign anyone in")
	}
	return nil
}

func (s *site) problems() []string {
	if err := s.server.refused.Load(); err != nil {
		return strings.Split((*err).Error(), "\n")
	}
	return []string{}
}

func (s *site) Settings() (httpapi.Settings, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(s.stack.Config) // a config.Secret hides itself
	return httpapi.Settings{File: s.server.Config, YAML: s.stack.Masker.Text(text.String()), Problems: s.problems()}, err
}
