package quota

import (
	"context"
	"maps"

	"srelens/internal/store"
)

func notesKey(org int64) string { return store.OwnKey(org, "limits") }

// NoteOverrides copies an org's overrides to the meter's Notes, if storage answers.
func (m *Meter) NoteOverrides(ctx context.Context, org int64) {
	if m.Notes == nil {
		return
	}
	stored, err := m.store.Get(ctx, overridesKey(org))
	if err != nil {
		return
	}
	noted, err := m.Notes.Get(ctx, notesKey(org))
	if err != nil || maps.Equal(stored, noted) {
		return
	}
	set := store.Record{}
	for id := range noted {
		set[id] = ""
	}
	maps.Copy(set, stored)
	_ = m.Notes.Put(ctx, notesKey(org), store.Change{Set: set, TTL: store.Forever}) // the next call tries again
}
