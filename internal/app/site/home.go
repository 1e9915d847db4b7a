package site

import (
	"context"
	"slices"
	"sync"
	"time"

	"srelens/internal/assistant/chat"
	"srelens/internal/config"
	"srelens/internal/store"
	"srelens/internal/store/move"
)

// HomeOptions say how a host reaches an org's stores.
type HomeOptions struct {
	Org int64
	Log Logger
	// OpenFile opens a location that is not a Redis.
	OpenFile func(path string) (move.Place, error)
	// Notes, if set, is a store on the replica's disk for what it must know at its
	// next start: the pause, the limits, and the locations that hold the org's data.
	Notes store.Store
	// Earlier are locations to take over from, beside those in the notes.
	Earlier []Location
}

// Home is an org's runs and all that it has stored. It outlasts the settings,
// and brings its data along when they name another store.
type Home struct {
	opts  HomeOptions
	chat  *chat.Service
	store *move.Store

	mu sync.Mutex
	// locations may still hold some of the data. The last is the one in use.
	locations []Location
}

const locationsField = "locations"

// OpenHome returns a home in the Redis that storage names, or else in the file at path.
func OpenHome(o HomeOptions, storage config.Storage, path string) (*Home, error) {
	h := &Home{opts: o}
	at, place, err := h.open(storage, path)
	if err != nil {
		return nil, err
	}
	var earlier []move.Place
	for _, from := range h.earlier(storage, at) {
		if place, err := h.openAt(from); err != nil {
			o.Log.Warn("An earlier store cannot be opened, so what it holds is not carried over", "store", from.String(), "error", err)
		} else {
			earlier, h.locations = append(earlier, place), append(h.locations, from)
		}
	}
	h.note(append(h.locations, at))
	h.store = move.New(o.Org, func(err error) {
		o.Log.Warn("The earlier store did not answer, so not all that it holds was carried over", "error", err)
	}, place, earlier...)
	volatile := func() bool { return h.Location().Path == config.InMemory }
	h.chat = chat.New(h.store, chat.Options{Volatile: volatile, Notes: o.Notes, Finished: countRun})
	return h, nil
}

// earlier lists where else the data may be, the oldest first.
func (h *Home) earlier(storage config.Storage, at Location) (distinct []Location) {
	all := slices.Clone(h.opts.Earlier)
	if previous, err := RedisAt(storage.PreviousRedisURL, storage); err == nil && previous.RedisURL != "" {
		all = append(all, previous)
	}
	noted := h.noted()
	if n := len(noted); n > 0 && noted[n-1].Path != "" && at.Path != "" && noted[n-1] != at {
		noted = nil // whoever names another file wants another history
	}
	seen := map[string]bool{at.String(): true}
	for _, from := range slices.Backward(append(all, noted...)) { // the latest has the password that works
		if !seen[from.String()] {
			seen[from.String()], distinct = true, slices.Insert(distinct, 0, from)
		}
	}
	return distinct
}

func (h *Home) noted() []Location {
	if h.opts.Notes == nil {
		return nil
	}
	noted, err := store.Load[[]Location](context.Background(), h.opts.Notes, h.notesKey(), locationsField)
	if err != nil {
		h.opts.Log.Warn("The note of the earlier store cannot be read", "error", err)
	}
	return noted
}

func (h *Home) notesKey() string { return store.OwnKey(h.opts.Org, "storage") }

// note keeps the locations for the next start, which is when provisioning takes effect.
func (h *Home) note(locations []Location) {
	if h.locations = locations; h.opts.Notes == nil {
		return
	}
	if err := store.Save(context.Background(), h.opts.Notes, h.notesKey(), locationsField, &locations, store.Forever); err != nil {
		h.opts.Log.Warn("The store in use cannot be noted, so a later start would not carry its data to another", "error", err)
	}
}

func locate(storage config.Storage, path string) (Location, error) {
	if storage.RedisURL == "" {
		return Location{Path: path}, nil
	}
	return RedisAt(storage.RedisURL, storage)
}

func (h *Home) open(storage config.Storage, path string) (Location, move.Place, error) {
	at, err := locate(storage, path)
	if err != nil {
		return at, move.Place{}, err
	}
	place, err := h.openAt(at)
	return at, place, err
}

func (h *Home) openAt(at Location) (move.Place, error) {
	if at.RedisURL == "" {
		return h.opts.OpenFile(at.Path)
	}
	redis, err := at.OpenRedis()
	return move.Place{Store: redis}, err
}

// Use moves the home to the Redis that storage names, or else to the file at path.
// Runs under way go on there.
func (h *Home) Use(storage config.Storage, path string) error {
	at, err := locate(storage, path)
	if err != nil || at == h.Location() {
		return err
	}
	place, err := h.openAt(at)
	if err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.note(append(h.locations, at))
	h.store.MoveTo(place)
	return nil
}

// Chat returns the org's service. Closing it closes the stores, but not the notes.
func (h *Home) Chat() *chat.Service { return h.chat }

// Location returns the store in use.
func (h *Home) Location() Location {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.locations[len(h.locations)-1]
}

// Follow keeps the notes up to date until life ends, so that an idle replica
// too knows the pause and the limits when Redis goes down.
func (h *Home) Follow(life context.Context) {
	for tick := time.Tick(time.Second); ; {
		h.chat.TakeNotes(life, h.opts.Org)
		h.forgetCarried()
		select {
		case <-life.Done():
			return
		case <-tick:
		}
	}
}

func (h *Home) forgetCarried() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if n := len(h.locations); n > 1 && !h.store.Carrying() {
		h.note(h.locations[n-1:])
	}
}
