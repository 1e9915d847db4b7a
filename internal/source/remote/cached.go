package remote

import (
	"context"
	"time"

	"srelens/internal/telemetry"
)

// detectionLife is how long what was learned about a datasource is trusted.
const detectionLife = 5 * time.Minute

// Cached holds one thing learned about a datasource, for all runs. Callers that
// arrive together cause one lookup. A failure is not kept, since it may be the
// caller's own: a cancelled run, or a spent budget.
type Cached[T any] struct {
	load func(context.Context) (T, error)

	turn    chan struct{} // a mutex that a waiting caller can give up on
	value   T
	expires time.Time
}

// NewCached returns a cache that load fills on demand.
func NewCached[T any](load func(context.Context) (T, error)) *Cached[T] {
	return &Cached[T]{load: load, turn: make(chan struct{}, 1)}
}

// Get returns the value, which callers share and must not change.
func (c *Cached[T]) Get(ctx context.Context) (T, error) {
	var none T
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return none, &telemetry.Error{Kind: telemetry.KindOf(ctx.Err()), Err: ctx.Err()}
	}
	if time.Now().Before(c.expires) {
		return c.value, nil
	}
	value, err := c.load(ctx)
	if err != nil {
		return none, err
	}
	c.value, c.expires = value, time.Now().Add(detectionLife)
	return value, nil
}
