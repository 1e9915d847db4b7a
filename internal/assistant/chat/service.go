// Package chat runs questions on the server and keeps them as conversations.
// It knows no HTTP and no Grafana: each call brings a verified Caller.
package chat

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/quota"
	"srelens/internal/store"
)

// The failures that callers act on, besides store.ErrUnavailable and *quota.Exceeded.
var (
	ErrInvalid   = errors.New("invalid request")
	ErrForbidden = errors.New("this draws on a source that you may not read")
	ErrNotFound  = errors.New("not found: it may have expired or been deleted")
	ErrBusy      = errors.New("this conversation is still answering; wait for it, or stop it")
	ErrChanged   = errors.New("another text has been saved since you opened this one")
	ErrPaused    = errors.New("an administrator has paused SRELens")
	// ErrPauseUnknown holds back runs on a replica that has never been able to read the switch.
	ErrPauseUnknown = errors.New("storage has not answered yet, so SRELens cannot tell whether it is paused; wait for storage, or have an administrator resume it")
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

// FieldError is an ErrInvalid that says which part of an investigation to correct.
type FieldError struct {
	Field string // window, service or scope
	Err   error
}

func (e *FieldError) Error() string { return e.Err.Error() }
func (e *FieldError) Unwrap() error { return ErrInvalid }

// Options describe a service.
type Options struct {
	// Volatile, if set, tells whether the store ends with the process.
	Volatile func() bool
	// Notes, if set, is a store on the replica's own disk. The pause and the limits
	// are noted there, so that they hold when the replica starts while storage is down.
	Notes store.Store
	// Finished, if set, is told of each turn as it ends.
	Finished func(Principal, Turn)
}

// Service is one replica's runs. It holds no settings, so one service outlasts
// any number of changes to them. It is safe for concurrent use.
type Service struct {
	store     store.Store
	meter     *quota.Meter
	opts      Options
	diagnoses sharedDiagnoses
	pauses    pauses
	waiting   atomic.Int32 // finished runs that storage has yet to take

	life      context.Context // the parent of every run
	interrupt context.CancelCauseFunc
	working   sync.WaitGroup

	mu      sync.Mutex
	runs    map[string]*run // those under way, and those that only memory holds
	closing bool
}

// New returns a service that owns s.
func New(s store.Store, opts Options) *Service {
	svc := &Service{store: s, meter: quota.NewMeter(s), opts: opts, runs: map[string]*run{}}
	svc.meter.Notes, svc.pauses.notes, svc.pauses.since = opts.Notes, opts.Notes, map[int64]int64{}
	svc.diagnoses.byKey = map[string]*sharedDiagnosis{}
	svc.life, svc.interrupt = context.WithCancelCause(context.Background())
	return svc
}

// Close refuses new runs and waits for those under way. Once ctx ends it
// interrupts them, which keeps their evidence. Then it closes the store.
func (s *Service) Close(ctx context.Context) error {
	s.mu.Lock()
	s.closing = true
	s.mu.Unlock()
	stop := context.AfterFunc(ctx, func() { s.interrupt(agent.ErrInterrupted) })
	defer stop()
	s.working.Wait()
	s.meter.Close()
	return s.store.Close()
}

// Store returns the store, for work that keeps its own records beside the conversations.
func (s *Service) Store() store.Store { return s.store }

// Quota returns the meter that the service charges.
func (s *Service) Quota() *quota.Meter { return s.meter }

// The states of storage.
const (
	Durable  = "durable"
	Memory   = "memory"
	Degraded = "degraded"
)

// Storage tells the state of storage now.
func (s *Service) Storage(ctx context.Context) string {
	switch {
	case s.store.Ping(ctx) != nil:
		return Degraded
	case s.opts.Volatile != nil && s.opts.Volatile():
		return Memory
	default:
		return Durable
	}
}

// reserve counts a run that is about to start, for Close to wait for.
func (s *Service) reserve() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		return fmt.Errorf("%w: %w", store.ErrUnavailable, agent.ErrInterrupted)
	}
	s.working.Add(1)
	return nil
}

func (s *Service) hold(r *run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs[r.id] = r
}

func (s *Service) drop(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.runs, id)
}

// local returns the caller's run if this replica holds it.
func (s *Service) local(c Caller, id string) *run {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.runs[id]; r != nil && r.caller.owner() == c.owner() {
		return r
	}
	return nil
}
