// Package move lets an org change its store without losing anything. Each key
// is carried over before its first use and the rest in the background, so
// requests and runs under way never see a store that is half filled.
package move

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"srelens/internal/store"
)

// Place is a store that an org can be in.
type Place struct {
	store.Store
	// Local marks the replica's own store. What is carried out of it is removed,
	// and it is never closed, since other orgs use it. Any other keeps its copy,
	// which other replicas may still be reading.
	Local bool
}

func (p Place) close() error {
	if p.Local {
		return nil
	}
	return p.Close()
}

// Store is one org's store.Store, wherever that is now.
type Store struct {
	org     int64
	gaveUp  func(error)
	working sync.WaitGroup

	mu      sync.RWMutex // each call reads it, so that none writes to a place that has been left
	current Place
	stop    context.CancelFunc // ends the background work on current

	carrying sync.Mutex
	sources  []*source
	arrived  bool // current has its stamp
}

// New returns a store in a place, which takes over what the earlier places
// hold. gaveUp is told of one that stayed unreadable.
func New(org int64, gaveUp func(error), in Place, earlier ...Place) *Store {
	s := &Store{org: org, gaveUp: gaveUp}
	s.enter(in, earlier)
	return s
}

// MoveTo changes the place. It does not wait for anything to be carried.
func (s *Store) MoveTo(p Place) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stop()
	var earlier []Place
	for _, from := range s.sources {
		earlier = append(earlier, from.Place)
	}
	s.enter(p, append(earlier, s.current))
}

func (s *Store) enter(p Place, earlier []Place) {
	s.current, s.sources, s.arrived = p, nil, false
	for _, from := range slices.Backward(earlier) { // the latest goes first, so that its values stay
		if from != p {
			s.sources = append(s.sources, &source{Place: from, left: time.Now(), carried: map[string]bool{}})
		}
	}
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	s.working.Go(func() { s.work(ctx, p) })
}

// Close leaves what has not been carried where it is.
func (s *Store) Close() error {
	s.mu.RLock()
	s.stop()
	s.mu.RUnlock()
	s.working.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.current.close()
	for _, from := range s.sources {
		err = errors.Join(err, from.close())
	}
	return err
}

// on makes a call once its key is in the current place.
func on[T any](ctx context.Context, s *Store, key string, call func(store.Store) (T, error)) (result T, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if err := s.carry(ctx, key); err != nil {
		return result, err
	}
	return call(s.current)
}

func (s *Store) do(ctx context.Context, key string, call func(store.Store) error) error {
	_, err := on(ctx, s, key, func(in store.Store) (any, error) { return nil, call(in) })
	return err
}

func (s *Store) Get(ctx context.Context, key string, fields ...string) (store.Record, error) {
	return on(ctx, s, key, func(in store.Store) (store.Record, error) { return in.Get(ctx, key, fields...) })
}

func (s *Store) Put(ctx context.Context, key string, change store.Change) error {
	return s.do(ctx, key, func(in store.Store) error { return in.Put(ctx, key, change) })
}

func (s *Store) Raise(ctx context.Context, key string, floors map[string]int64, ttl time.Duration) error {
	return s.do(ctx, key, func(in store.Store) error { return in.Raise(ctx, key, floors, ttl) })
}

func (s *Store) Delete(ctx context.Context, key string) error {
	return s.do(ctx, key, func(in store.Store) error { return in.Delete(ctx, key) })
}

func (s *Store) Join(ctx context.Context, key, member string, ttl time.Duration, limit int) (time.Duration, error) {
	return on(ctx, s, key, func(in store.Store) (time.Duration, error) { return in.Join(ctx, key, member, ttl, limit) })
}

func (s *Store) Leave(ctx context.Context, key, member string) error {
	return s.do(ctx, key, func(in store.Store) error { return in.Leave(ctx, key, member) })
}

func (s *Store) Members(ctx context.Context, key string) ([]string, error) {
	return on(ctx, s, key, func(in store.Store) ([]string, error) { return in.Members(ctx, key) })
}

func (s *Store) Entry(ctx context.Context, key string) (store.Entry, error) {
	return on(ctx, s, key, func(in store.Store) (store.Entry, error) { return in.Entry(ctx, key) })
}

// Keys lists only what has arrived.
func (s *Store) Keys(ctx context.Context, prefix string) ([]string, error) {
	return s.place().Keys(ctx, prefix)
}

func (s *Store) Ping(ctx context.Context) error { return s.place().Ping(ctx) }

// Carrying reports whether an earlier place still has something to carry over.
func (s *Store) Carrying() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.sources) > 0
}

func (s *Store) place() Place {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.current
}
