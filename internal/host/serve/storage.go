package serve

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	app "srelens/internal/app/site"
	"srelens/internal/assistant/chat"
	"srelens/internal/auth/signin"
	"srelens/internal/config"
	"srelens/internal/store"
	"srelens/internal/store/sqlite"
)

func (s *Server) openStorage(c config.Storage) (err error) {
	var opened store.Store
	if c.RedisURL != "" {
		opened, err = app.OpenRedis(c)
	} else if opened, err = s.openFile(c.Path); err != nil {
		err = fmt.Errorf("storage: %w; set storage.path to a file that SRELens may write, or set storage.redis_url", err)
	}
	if err != nil {
		return err
	}
	s.chat = chat.New(opened, chat.Options{Volatile: func() bool { return s.storedIn == config.InMemory }, Finished: app.CountRun})
	s.keeper = signin.NewKeeper(opened)
	return nil
}

func (s *Server) openFile(path string) (_ store.Store, err error) {
	if path == "" {
		if path, err = s.defaultFile(); err != nil {
			return nil, err
		}
	}
	if s.storedIn = path; path == config.InMemory {
		return sqlite.Open("")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return sqlite.Open(path)
}

// defaultFile gives the demo and each data folder a file of their own. In a shared
// one they would mix with real history, and take work from the real queue of alerts.
func (s *Server) defaultFile() (string, error) {
	name := "srelens.db"
	if s.Data != "" {
		dir, err := filepath.Abs(s.Data)
		if err != nil {
			return "", err
		}
		name = fmt.Sprintf("data-%.6x.db", sha256.Sum256([]byte(dir)))
	} else if s.Config == "" {
		name = "demo.db"
	}
	for _, state := range [][2]string{{"XDG_STATE_HOME", ""}, {"LocalAppData", ""}, {"HOME", ".local/state"}} {
		if dir := s.getenv(state[0]); filepath.IsAbs(dir) {
			return filepath.Join(dir, state[1], "srelens", name), nil
		}
	}
	return "", errors.New("neither XDG_STATE_HOME nor HOME names a folder")
}
