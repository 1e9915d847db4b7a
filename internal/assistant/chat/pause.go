package chat

import (
	"context"
	"errors"
	"sync"
	"time"

	"srelens/internal/store"
)

const (
	pausedField = "paused"
	// switchedField is when an administrator last paused or resumed, in microseconds.
	switchedField = "switched"
)

// pauses are those that this replica knows of, by the time that they began.
// Only a later resume lifts one: a store that is down, new or emptied does not.
type pauses struct {
	notes store.Store // may be nil

	mu    sync.Mutex
	since map[int64]int64 // by org; 0 if it is known not to be paused
}

func pauseNoteKey(org int64) string { return store.OwnKey(org, "pause") }

func (p *pauses) get(ctx context.Context, org int64) (since int64, known bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.since[org]; !known && p.notes != nil {
		if noted, err := store.Load[*int64](ctx, p.notes, pauseNoteKey(org), switchedField); err == nil && noted != nil {
			p.since[org] = *noted
		}
	}
	since, known = p.since[org]
	return since, known
}

// note takes the state of the switch, unless a later pause is known.
func (p *pauses) note(ctx context.Context, org int64, paused bool, switched int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	since := int64(0)
	if paused {
		since = switched
	}
	if last, known := p.since[org]; known && (last == since || last > switched) {
		return
	}
	p.since[org] = since
	if p.notes != nil {
		_ = store.Save(ctx, p.notes, pauseNoteKey(org), switchedField, &since, store.Forever) // memory still has it
	}
}

// CheckPause fails with ErrPaused or ErrPauseUnknown unless the caller's org may start runs.
func (s *Service) CheckPause(ctx context.Context, c Caller) error {
	since, known := s.pauses.get(ctx, c.Org)
	paused, switched, held, err := s.readSwitch(ctx, c.Org)
	switch {
	case err != nil && !known:
		return ErrPauseUnknown
	case err != nil:
		paused = since > 0
	case !paused && switched < since:
		paused = true
		_ = s.writeSwitch(ctx, c.Org, true, since, held) // for the other replicas; the next call tries again
	default:
		s.pauses.note(ctx, c.Org, paused, switched)
	}
	if paused {
		return ErrPaused
	}
	return nil
}

// Paused reports whether the caller's org is paused, or may be.
func (s *Service) Paused(ctx context.Context, c Caller) bool { return s.CheckPause(ctx, c) != nil }

// TakeNotes reads an org's pause and limits, so that they are known if storage goes down.
func (s *Service) TakeNotes(ctx context.Context, org int64) {
	s.Paused(ctx, Caller{Principal: Principal{Org: org}})
	s.meter.NoteOverrides(ctx, org)
}

// SetPaused refuses an org's new runs and stops those under way, or lets them
// start again. It is for administrators.
func (s *Service) SetPaused(ctx context.Context, c Caller, paused bool) error {
	since, known := s.pauses.get(ctx, c.Org)
	_, last, _, err := s.readSwitch(ctx, c.Org)
	if err != nil && !known && !paused {
		// This replica takes the administrator's word, until storage tells it otherwise.
		s.pauses.note(ctx, c.Org, false, 0)
		return nil
	}
	if err != nil {
		return err
	}
	now := max(time.Now().UnixMicro(), last+1, since+1) // replicas' clocks may differ
	if err := s.writeSwitch(ctx, c.Org, paused, now, nil); err != nil {
		return err
	}
	s.pauses.note(ctx, c.Org, paused, now)
	return nil
}

// readSwitch also returns the condition that it has not been switched since.
func (s *Service) readSwitch(ctx context.Context, org int64) (paused bool, switched int64, unchanged store.Record, _ error) {
	record, err := s.store.Get(ctx, settingsKey(org), pausedField, switchedField)
	if err == nil {
		err = errors.Join(store.Decode(record[pausedField], &paused), store.Decode(record[switchedField], &switched))
	}
	if paused {
		switched = max(switched, 1) // release 0.1 stored no time
	}
	return paused, switched, store.Record{switchedField: record[switchedField]}, err
}

func (s *Service) writeSwitch(ctx context.Context, org int64, paused bool, at int64, condition store.Record) error {
	set, err := store.Pack(map[string]any{pausedField: paused, switchedField: at})
	if err != nil {
		return err
	}
	return s.store.Put(ctx, settingsKey(org), store.Change{If: condition, Set: set, TTL: store.Forever})
}
