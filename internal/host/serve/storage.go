package serve

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	app "srelens/internal/app/site"
	"srelens/internal/auth/signin"
	"srelens/internal/config"
	"srelens/internal/store"
	"srelens/internal/store/move"
	"srelens/internal/store/sqlite"
)

// openStorage carries over what the store of this file's last start holds.
func (s *Server) openStorage(c config.Storage) error {
	path, err := s.historyFile(c)
	if err != nil {
		return err
	}
	// A pipe has the same name whatever comes through it.
	if info, err := os.Stat(s.Config); err == nil && info.Mode().IsRegular() && path != config.InMemory {
		if s.notes, err = s.openNotes(); err != nil && c.RedisURL != "" {
			s.Log.Warn("Nothing can be noted on disk, so a start while Redis is down waits for it", "error", err)
		}
	}
	s.home, err = app.OpenHome(app.HomeOptions{Org: signin.Org, Log: s.Log, Notes: s.notes, OpenFile: openHistory}, c, path)
	if err != nil {
		return errors.Join(err, s.closeNotes())
	}
	s.keeper = signin.NewKeeper(s.home.Chat().Store())
	return nil
}

// useStorage moves to the store that new settings name.
func (s *Server) useStorage(c config.Storage) error {
	path, err := s.historyFile(c)
	if err != nil {
		return err
	}
	return s.home.Use(c, path)
}

// closeStorage interrupts the runs that are under way when ctx ends.
func (s *Server) closeStorage(ctx context.Context) error {
	return errors.Join(s.home.Chat().Close(ctx), s.closeNotes())
}

func (s *Server) closeNotes() error {
	if s.notes == nil {
		return nil
	}
	return s.notes.Close()
}

func cannotStore(err error) error {
	return fmt.Errorf("storage: %w; set storage.path to a file that SRELens may write, or set storage.redis_url", err)
}

func openHistory(path string) (move.Place, error) {
	s, err := openFile(path)
	if err != nil {
		return move.Place{}, cannotStore(err)
	}
	return move.Place{Store: s}, nil
}

func openFile(path string) (store.Store, error) {
	if path == config.InMemory {
		path = ""
	} else if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	s, err := sqlite.Open(path)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// historyFile is empty with Redis. The demo and each data folder get a file of their own:
// in a shared one they would mix with real history, and take work from the real queue of alerts.
func (s *Server) historyFile(c config.Storage) (path string, err error) {
	switch {
	case c.RedisURL != "", c.Path == config.InMemory:
		return c.Path, nil
	case c.Path != "":
		path, err = filepath.Abs(c.Path)
	case s.Data != "":
		path, err = s.inStateFolder("data-" + fingerprint(s.Data) + ".db")
	case s.Config == "":
		path, err = s.inStateFolder("demo.db")
	default:
		path, err = s.inStateFolder("srelens.db")
	}
	if err != nil {
		return "", cannotStore(err)
	}
	return path, nil
}

// openNotes keeps each configuration's apart, or one would take over another's store.
func (s *Server) openNotes() (store.Store, error) {
	name := "config-" + fingerprint(s.Config)
	if s.Data != "" {
		name += "-" + fingerprint(s.Data)
	}
	path, err := s.inStateFolder(name + ".notes")
	if err != nil {
		return nil, err
	}
	return openFile(path)
}

func fingerprint(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(path)))
}

func (s *Server) inStateFolder(name string) (string, error) {
	for _, state := range [][2]string{{"XDG_STATE_HOME", ""}, {"LocalAppData", ""}, {"HOME", ".local/state"}} {
		if dir := s.getenv(state[0]); filepath.IsAbs(dir) {
			return filepath.Join(dir, state[1], "srelens", name), nil
		}
	}
	return "", errors.New("neither XDG_STATE_HOME nor HOME names a folder")
}
