package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"srelens/internal/evidence"
	"srelens/internal/store"
)

const (
	// syncInterval is how often events are stored, and how often other replicas look for them.
	syncInterval = 200 * time.Millisecond
	// beatInterval is how often a run renews its lease, and looks for a reason to stop.
	beatInterval = time.Second
	leaseTTL     = 10 * time.Second
	eventsTTL    = 15 * time.Minute
	framesPerPut = 64
	// retryFor is how long a finished turn waits for storage to come back, and
	// maxWaiting how many may wait on one replica, whose memory holds them.
	retryFor   = 24 * time.Hour
	maxWaiting = 500
)

// A run is one record: these fields, and one for each frame, named by its id.
const (
	stateField  = "state"
	cancelField = "cancel"
)

// runState is written with every batch of frames.
type runState struct {
	Conversation string            `json:"conversation"`
	Sources      []evidence.Source `json:"sources,omitempty"`
	Frames       int               `json:"frames"`
	Done         bool              `json:"done,omitempty"`
}

// progress is how much of a run the store has. One goroutine at a time writes it.
type progress struct {
	frames, steps int
	result        bool
}

// keep stores a run as it goes, so that the work never waits for storage. What
// fails is tried again at the next tick. It returns the function that stops it.
func (r *run) keep(ctx context.Context) (stop func()) {
	ctx = context.WithoutCancel(ctx)
	stopped := make(chan struct{})
	var keeper sync.WaitGroup
	keeper.Go(func() {
		tick, beat := time.Tick(syncInterval), time.Tick(beatInterval)
		for {
			select {
			case <-stopped:
				return
			case <-beat:
				r.beat(ctx)
			case <-r.stepped:
			case <-tick:
			}
			if r.stored {
				_ = errors.Join(r.storeTurn(ctx), r.storeEvents(ctx))
			}
		}
	})
	return func() {
		close(stopped)
		keeper.Wait()
	}
}

func (r *run) beat(ctx context.Context) {
	if r.svc.Paused(ctx, r.caller) {
		r.cancel(ErrPaused)
	}
	if !r.stored {
		return
	}
	_ = r.renewLease(ctx)
	if cancelled, _ := store.Load[bool](ctx, r.svc.store, r.caller.owner().runKey(r.id), cancelField); cancelled {
		r.cancel(nil)
	}
}

func (r *run) renewLease(ctx context.Context) error {
	_, err := r.svc.store.Join(ctx, r.caller.owner().leaseKey(r.id), r.id, leaseTTL, 0)
	return err
}

// storeEvents stores the frames that the store lacks.
func (r *run) storeEvents(ctx context.Context) error {
	b, _ := r.log.after(r.saved.frames)
	total := r.saved.frames + len(b.frames)
	for frames := range slices.Chunk(b.frames, framesPerPut) {
		n := frames[len(frames)-1].ID
		values := map[string]any{stateField: runState{r.conversationID, b.sources, n, b.last && n == total}}
		for _, f := range frames {
			values[strconv.Itoa(f.ID)] = f
		}
		set, err := store.Pack(values)
		if err != nil {
			return err
		}
		if err := r.svc.store.Put(ctx, r.caller.owner().runKey(r.id), store.Change{Set: set, TTL: eventsTTL}); err != nil {
			return err
		}
		r.saved.frames = n
	}
	return nil
}

// storeTurn stores the turn if it has moved on. It fails with ErrNotFound or
// ErrBusy if the conversation has gone, or has gone on without it.
func (r *run) storeTurn(ctx context.Context) error {
	t := r.snapshot()
	finished := t.Result != nil
	if len(t.Steps) == r.saved.steps && finished == r.saved.result {
		return nil
	}
	fields, err := r.fieldsOf(t)
	if err != nil {
		return err
	}
	h, err := r.svc.update(ctx, r.caller, r.conversationID, fields, func(h *head) error {
		if h.lastTurn() != r.id {
			return ErrBusy
		}
		r.noteTurn(h, t)
		return nil
	})
	if err == nil && finished {
		err = r.svc.refer(ctx, r.caller, h)
	}
	if err == nil {
		r.saved.steps, r.saved.result = len(t.Steps), finished
	}
	return err
}

// storeApart stores a turn that was asked while storage was down. It knew no
// earlier turn and numbered its evidence from E1, so it becomes a conversation
// of its own. That has the run's id, by which a client can find it.
func (r *run) storeApart(ctx context.Context) error {
	t := r.snapshot()
	fields, err := r.fieldsOf(t)
	if err != nil {
		return err
	}
	h := r.newHead(r.id)
	r.noteTurn(&h, t)
	// A conflict means that an earlier try arrived, though its answer did not.
	if err := r.svc.write(ctx, r.caller, h, "", fields); err != nil && !errors.Is(err, store.ErrConflict) {
		return err
	}
	return r.svc.refer(ctx, r.caller, h)
}

// fieldsOf returns the fields that a turn sets in its conversation's record.
func (r *run) fieldsOf(t Turn) (store.Record, error) {
	values := map[string]any{turnField(r.id): t}
	if t.Result != nil {
		values[r.wordsField()] = r.words()
		if len(t.Result.History) > 0 {
			values[historyField] = t.Result.History
		}
	}
	return store.Pack(values)
}

// noteTurn brings a head up to date with its last turn.
func (r *run) noteTurn(h *head, t Turn) {
	b, _ := r.log.after(0)
	h.Running, h.UpdatedAt, h.Sources = t.Result == nil, time.Now().UTC(), withSources(h.Sources, b.sources)
	h.noteVerdict(t)
	h.Index.note(len(h.Turns)-1, t)
	if id := t.InvestigationID; id != "" && !slices.Contains(h.Investigations, id) {
		h.Investigations = append(h.Investigations, id)
	}
}

func (h *head) noteVerdict(t Turn) {
	if report, err := t.Report(); err == nil && t.Kind != KindCheck && supersedes(report.Verdict, h.Verdict) {
		h.Verdict, h.Finding = report.Verdict, report.Summary
	}
}

func (r *run) wordsField() string { return wordsField(len(r.past.head.Turns)) }

// words returns the searchable text of its field, this turn included.
func (r *run) words() string {
	t := r.snapshot()
	text := fmt.Sprintf("%s\n%.2000s", r.past.words, t.Question)
	if t.Result != nil {
		text += fmt.Sprintf("\n%.4000s", t.Result.Answer)
	}
	return text
}

// storeEnd stores the rest of a finished run.
func (r *run) storeEnd(ctx context.Context) error {
	o := r.caller.owner()
	err := r.storeTurn(ctx)
	if errors.Is(err, ErrNotFound) {
		err = r.svc.store.Delete(ctx, o.runKey(r.id)) // its conversation was deleted
	} else if !errors.Is(err, store.ErrUnavailable) {
		err = r.storeEvents(ctx)
	}
	if err == nil {
		_ = r.svc.store.Leave(ctx, o.leaseKey(r.id), r.id) // or else it expires
	}
	return err
}

// persist tries a write until storage takes it, and reports whether it did.
func (s *Service) persist(ctx context.Context, write func(context.Context) error) bool {
	err := write(ctx)
	if err == nil {
		return true
	}
	defer s.waiting.Add(-1)
	if s.waiting.Add(1) > maxWaiting {
		return false
	}
	for giveUp := time.Now().Add(retryFor); err != nil && time.Now().Before(giveUp); err = write(ctx) {
		select {
		case <-s.life.Done():
			return false
		case <-time.After(syncInterval):
		}
	}
	return err == nil
}
