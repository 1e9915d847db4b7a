package move

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"srelens/internal/store"
)

const (
	retryEvery = time.Second
	// giveUpAfter ends the wait for a server that has been left and does not answer.
	giveUpAfter = time.Hour
)

// A place keeps two stamps about each org.
const (
	sinceField = "since" // when a replica last began to use it
	// takenField is the since of the shared place that it has taken over. A replica
	// that learns of the move late must not bring back what was deleted meanwhile.
	takenField = "taken"
)

// source is a place that the org has left, with keys still to carry.
type source struct {
	Place
	left    time.Time
	carried map[string]bool

	// These are set once both places have answered.
	compared bool
	since    int64
	newer    bool // the org has come back to the current place, whose values are from before
	needless bool
}

func (s *Store) stampKey() string { return store.OwnKey(s.org, "place") }

func (s *Store) stamps(ctx context.Context, p Place) (map[string]int64, error) {
	record, err := p.Get(ctx, s.stampKey())
	if err != nil {
		return nil, err
	}
	return store.Unpack[int64](record)
}

// carry brings a key from each source that answers. It fails only if the current place does.
// The caller reads s.mu.
func (s *Store) carry(ctx context.Context, key string) error {
	if len(s.sources) == 0 {
		return nil
	}
	s.carrying.Lock()
	defer s.carrying.Unlock()
	if err := s.arrive(ctx); err != nil {
		return err
	}
	latest := true // only the latest source that has the key may replace values
	for _, from := range s.sources {
		if !from.compared || from.needless || from.carried[key] {
			continue
		}
		e, err := from.Entry(ctx, key)
		if err != nil {
			from.newer = false // the call goes ahead, and what it writes must stay
			continue
		}
		if len(e.Record)+len(e.Members) > 0 {
			if err := merge(ctx, s.current, key, e, from.newer && latest); err != nil {
				return err
			}
			latest = false
			if from.Local {
				_ = remove(ctx, from, key, e) // or else the next start carries it again
			}
		}
		from.carried[key] = true
	}
	return nil
}

// arrive compares the current place with each source, and then stamps it. The caller holds s.carrying.
func (s *Store) arrive(ctx context.Context) error {
	for _, from := range s.sources {
		if from.compared {
			continue
		}
		there, err := s.stamps(ctx, from.Place)
		if err != nil {
			continue
		}
		if there[sinceField] == 0 && !from.Local { // release 0.1 left none
			there[sinceField] = stampAsOld(ctx, from.Place, s.stampKey())
		}
		here, err := s.stamps(ctx, s.current)
		if err != nil {
			return err
		}
		from.compared, from.since = true, there[sinceField]
		from.newer = !s.arrived && 0 < here[sinceField] && here[sinceField] < from.since
		// With equal stamps it is one server under two addresses, as after a change of password.
		from.needless = !from.Local && from.since > 0 && (from.since == here[sinceField] || from.since == here[takenField])
	}
	if s.arrived {
		return nil
	}
	err := store.Save(ctx, s.current, s.stampKey(), sinceField, time.Now().UnixMicro(), store.Forever)
	s.arrived = err == nil
	return err
}

// stampAsOld gives a place a stamp of its own from before any real one, so that
// it is taken over only once. It returns 0 if the place takes no writes.
func stampAsOld(ctx context.Context, p Place, key string) int64 {
	since := 1 + rand.Int64N(1e12)
	if store.Save(ctx, p, key, sinceField, since, store.Forever) != nil {
		return 0
	}
	return since
}

// upgrader is a store in which earlier releases' keys need a change.
type upgrader interface {
	Upgrade(ctx context.Context, prefix string) error
}

// work carries all that no call has asked for, until ctx ends with the stay in p.
func (s *Store) work(ctx context.Context, p Place) {
	for s.finish(ctx, p) != nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(retryEvery):
		}
	}
}

func (s *Store) finish(ctx context.Context, p Place) error {
	var sources []source
	var failure error
	err := s.during(ctx, func() error {
		s.carrying.Lock()
		defer s.carrying.Unlock()
		err := s.arrive(ctx)
		for _, from := range s.sources {
			sources = append(sources, *from)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, from := range sources {
		err := s.drain(ctx, from)
		if err != nil && (from.Local || time.Since(from.left) < giveUpAfter || p.Ping(ctx) != nil) {
			failure = err
			continue
		}
		if err != nil {
			s.gaveUp(err)
		}
		s.drop(ctx, from.Place)
	}
	if old, ok := p.Store.(upgrader); ok && failure == nil {
		return old.Upgrade(ctx, store.Key(s.org)+":")
	}
	return failure
}

// during runs f unless the org has moved on.
func (s *Store) during(ctx context.Context, f func() error) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return f()
}

// drain carries every key of a source.
func (s *Store) drain(ctx context.Context, from source) error {
	if from.needless {
		return nil
	}
	keys, err := from.Keys(ctx, store.Key(s.org)+":")
	for _, key := range keys {
		if err := s.during(ctx, func() error { return s.carry(ctx, key) }); err != nil {
			return err
		}
	}
	return cmp.Or(err, s.during(ctx, func() error {
		s.carrying.Lock()
		defer s.carrying.Unlock()
		switch {
		case err != nil || !from.compared || slices.ContainsFunc(keys, func(key string) bool { return !from.carried[key] }):
			return store.ErrUnavailable
		case from.Local:
			return nil
		default:
			return store.Save(ctx, s.current, s.stampKey(), takenField, from.since, store.Forever)
		}
	}))
}

func (s *Store) drop(ctx context.Context, p Place) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() == nil {
		s.sources = slices.DeleteFunc(s.sources, func(from *source) bool { return from.Place == p })
		_ = p.close() // nothing is written to it any more
	}
}
