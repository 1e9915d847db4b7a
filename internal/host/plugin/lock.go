package plugin

import (
	"context"
	"time"

	"srelens/internal/store"
)

// lockTime frees the settings of a page that was closed as it saved.
const lockTime = 30 * time.Second

func (s *site) lockKey() string { return store.Key(s.org, "settings-lock") }

// lockStores lists where the lock can be, the one that all replicas share first.
func (s *site) lockStores() (all []store.Store) {
	if home := s.plugin.home(s.org); home != nil {
		all = append(all, home.Chat().Store())
	}
	if file, err := s.plugin.file.open(); err == nil {
		all = append(all, file)
	}
	return all
}

// LockSettings grants the lock if no store answers, since a save may be what mends that.
func (s *site) LockSettings(ctx context.Context, holder string) bool {
	for _, in := range s.lockStores() {
		if wait, err := in.Join(ctx, s.lockKey(), holder, lockTime, 1); err == nil {
			return wait == 0
		}
	}
	return true
}

func (s *site) UnlockSettings(ctx context.Context, holder string) {
	for _, in := range s.lockStores() {
		_ = in.Leave(ctx, s.lockKey(), holder) // or else it expires
	}
}
