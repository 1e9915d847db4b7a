package signin

import (
	"context"
	"errors"
	"sync"
	"time"

	"srelens/internal/store"
)

const (
	// trustedFor is how long a credential outlives the last time that storage confirmed it.
	trustedFor    = 12 * time.Hour
	maxRemembered = 10_000
)

// Keeper holds sessions and tokens in the store, which all replicas share. It
// stores only their digests, and outlasts the settings.
type Keeper struct {
	store store.Store

	mu sync.Mutex
	// confirmed lets those who were signed in go on asking while storage is down.
	confirmed map[[2]string]confirmation
}

type confirmation struct {
	value string
	at    time.Time
}

// NewKeeper returns a keeper that does not own s.
func NewKeeper(s store.Store) *Keeper {
	return &Keeper{store: s, confirmed: map[[2]string]confirmation{}}
}

// read leaves into as it is if nothing is stored.
func (k *Keeper) read(ctx context.Context, key, field string, into any) error {
	record, err := k.store.Get(ctx, key, field)
	k.mu.Lock()
	defer k.mu.Unlock()
	name := [2]string{key, field}
	switch last := k.confirmed[name]; {
	case errors.Is(err, store.ErrUnavailable) && time.Since(last.at) < trustedFor:
		return store.Decode(last.value, into)
	case err != nil:
		return err
	case record[field] == "":
		delete(k.confirmed, name)
		return nil
	case len(k.confirmed) >= maxRemembered:
		clear(k.confirmed)
	}
	k.confirmed[name] = confirmation{record[field], time.Now()}
	return store.Decode(record[field], into)
}

func (k *Keeper) remove(ctx context.Context, key, field string) error {
	err := k.store.Put(ctx, key, store.Change{Set: store.Record{field: ""}, TTL: store.KeepTTL})
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.confirmed, [2]string{key, field})
	return err
}
