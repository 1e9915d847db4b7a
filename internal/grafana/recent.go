package grafana

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
)

const (
	// rightsLife is how long an answer about rights is reused. Grafana keeps its
	// own answer about a user's permissions for a minute, which adds to this.
	rightsLife = 5 * time.Second
	// steadyLife is for the token's org and the signing keys, which seldom change.
	steadyLife = 5 * time.Minute
	// membersLife can be longer than rightsLife: a team only chooses a context.
	membersLife = time.Minute
	recentKeys  = 4096
)

// recent holds Grafana's latest answers by key. Callers that arrive together
// cause one request. A failure is not kept.
type recent[V any] struct {
	life    time.Duration
	load    func(ctx context.Context, key string) (V, error)
	held    *lru.Cache[string, stamped[V]]
	loading singleflight.Group
}

type stamped[V any] struct {
	value V
	at    time.Time
}

func newRecent[V any](life time.Duration, load func(context.Context, string) (V, error)) *recent[V] {
	held, _ := lru.New[string, stamped[V]](recentKeys) // fails only for a size under 1
	return &recent[V]{life: life, load: load, held: held}
}

func (r *recent[V]) fresh(key string) (V, bool) {
	s, ok := r.held.Get(key)
	return s.value, ok && time.Since(s.at) < r.life
}

func (r *recent[V]) get(ctx context.Context, key string) (value V, err error) {
	if value, ok := r.fresh(key); ok {
		return value, nil
	}
	loaded := r.loading.DoChan(key, func() (any, error) {
		// Another caller's request may have ended since the look above.
		if value, ok := r.fresh(key); ok {
			return value, nil
		}
		// Others wait for this request too, so the first caller's end or budget must not stop it.
		value, err := r.load(context.Background(), key)
		if err == nil {
			r.held.Add(key, stamped[V]{value, time.Now()})
		}
		return value, err
	})
	select {
	case <-ctx.Done():
		return value, ctx.Err()
	case result := <-loaded:
		return result.Val.(V), result.Err
	}
}
