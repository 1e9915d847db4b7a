package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	app "srelens/internal/app/site"
	"srelens/internal/assistant/chat"
	"srelens/internal/config"
	"srelens/internal/store"
	"srelens/internal/store/move"
	"srelens/internal/store/sqlite"
)

// chatOf returns the org's service, moved to the storage given. p.mu is held.
func (p *Plugin) chatOf(org int64, storage config.Storage) (*chat.Service, error) {
	file, err := p.file.open()
	if err != nil && storage.RedisURL == "" { // Redis can do without the file
		return nil, err
	}
	if home := p.homes[org]; home != nil {
		return home.Chat(), home.Use(storage, file.path)
	}
	o := app.HomeOptions{Org: org, Log: p.log.With("org", org), Notes: file.notes, OpenFile: func(string) (move.Place, error) {
		file, err := p.file.open()
		return move.Place{Store: file.Store, Local: true}, err
	}}
	if err == nil {
		o.Earlier = []app.Location{{Path: file.path}}
	}
	home, err := app.OpenHome(o, storage, file.path)
	if err != nil {
		return nil, err
	}
	p.homes[org] = home
	go home.Follow(p.life)
	return home.Chat(), nil
}

// home returns nil until the org has had settings that work.
func (p *Plugin) home(org int64) *app.Home {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.homes[org]
}

// StorageGauge counts, at each scrape, the orgs whose store cannot be written.
func (p *Plugin) StorageGauge() prometheus.Collector {
	return app.StorageGauge(p.life, func() (orgs []*chat.Service) {
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, h := range p.homes {
			orgs = append(orgs, h.Chat())
		}
		return orgs
	})
}

// file is the replica's SQLite store, which all orgs share.
type file struct {
	store.Store
	path string
	// notes hold Redis's password, so they are a file apart from the history. They are nil with a store in memory.
	notes store.Store
}

func openFile(path string) (file, error) {
	if path == config.InMemory {
		s, err := sqlite.Open("")
		return file{Store: s, path: path}, err
	}
	s, err := sqlite.Open(path)
	if err != nil {
		return file{}, err
	}
	notes, err := sqlite.Open(path + ".notes")
	if err != nil {
		return file{}, errors.Join(err, s.Close())
	}
	return file{s, path, notes}, nil
}

// localFile opens the file at its first use.
type localFile struct {
	getenv func(string) string

	mu     sync.Mutex
	opened file
}

func (f *localFile) open() (file, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.opened.Store != nil {
		return f.opened, nil
	}
	paths := []string{f.getenv("GF_PLUGIN_STORAGE_PATH")}
	if paths[0] == "" {
		binary, err := os.Executable()
		if err != nil {
			return file{}, err
		}
		paths = defaultPaths(f.getenv("GF_PATHS_DATA"), binary)
	}
	var first error
	for _, path := range paths {
		opened, err := openFile(path)
		if err == nil {
			f.opened = opened
			return opened, nil
		}
		first = cmp.Or(first, err)
	}
	return file{}, fmt.Errorf("storage: %w; set storage_path under [plugin.%s] to a file that Grafana may write, or set storage.redis_url", first, ID)
}

func (f *localFile) close() (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range []store.Store{f.opened.Store, f.opened.notes} {
		if s != nil {
			err = errors.Join(err, s.Close())
		}
	}
	return err
}

const fileName = "srelens.db"

// defaultPaths lists where the file may go, or only the one where it is. Grafana
// does not tell a plugin its data folder, but keeps plugins in it by default.
// An upgrade replaces the plugin's own folder, so that is never one.
func defaultPaths(dataDir, binary string) []string {
	plugins := filepath.Dir(filepath.Dir(binary))
	var paths []string
	if dataDir != "" {
		paths = append(paths, filepath.Join(dataDir, fileName))
	}
	if filepath.Base(plugins) == "plugins" {
		paths = append(paths, filepath.Join(filepath.Dir(plugins), fileName))
	}
	paths = append(paths, filepath.Join(plugins, fileName))
	if i := slices.IndexFunc(paths, exists); i >= 0 {
		return paths[i : i+1]
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, os.ErrNotExist)
}
