package alert

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"srelens/internal/store"
)

const lockPoll = 50 * time.Millisecond

// lock waits until no worker of any replica holds key, and holds it until unlock.
// The lock of a replica that dies runs out like a job's lease, and then the context ends.
func (s *Service) lock(ctx context.Context, key string) (_ context.Context, unlock func(), _ error) {
	holder := rand.Text()
	take := func(ctx context.Context) error {
		wait, err := s.store.Join(ctx, key, holder, leaseTime, 1)
		if wait > 0 {
			return store.ErrConflict
		}
		return err
	}
	for err := take(ctx); err != nil; err = take(ctx) {
		if !errors.Is(err, store.ErrConflict) {
			return nil, nil, err
		}
		if !rest(ctx, nil, nil, lockPoll) {
			return nil, nil, ctx.Err()
		}
	}
	held, release := hold(ctx, take)
	return held, func() {
		release()
		_ = s.store.Leave(context.WithoutCancel(ctx), key, holder) // or else it runs out
	}, nil
}
