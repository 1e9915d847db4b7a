package remote

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sony/gobreaker/v2"
	"golang.org/x/sync/semaphore"

	"srelens/internal/telemetry"
)

const (
	breakerFailures = 5
	breakerRest     = 30 * time.Second
	// A server can ask for a pause of up to longPause. A request waits for one
	// of up to shortPause, and fails at once in a longer one.
	shortPause = 5 * time.Second
	longPause  = 5 * time.Minute
)

// gate decides whether and when a request may leave.
type gate struct {
	uid     string
	slots   *semaphore.Weighted
	breaker *gobreaker.CircuitBreaker[[]byte]

	mu          sync.Mutex
	pausedUntil time.Time
	lastFailure error
}

func newGate(uid string, concurrency int) *gate {
	return &gate{
		uid:   uid,
		slots: semaphore.NewWeighted(int64(concurrency)),
		breaker: gobreaker.NewCircuitBreaker[[]byte](gobreaker.Settings{
			// Runs send in parallel, so a recovered server must not refuse all but one.
			MaxRequests:  uint32(concurrency),
			Timeout:      breakerRest,
			ReadyToTrip:  func(c gobreaker.Counts) bool { return c.ConsecutiveFailures >= breakerFailures },
			IsSuccessful: func(err error) bool { return !struggling(err) },
			IsExcluded:   func(err error) bool { return errors.As(err, new(unsent)) },
		}),
	}
}

// unsent marks a failure on the caller's side, which says nothing about the server.
type unsent struct{ error }

func (u unsent) Unwrap() error { return u.error }

func struggling(err error) bool {
	kind := telemetry.KindOf(err)
	return kind == telemetry.Unavailable && !unknownPath(Status(err)) || kind == telemetry.Timeout
}

// pass runs send once a slot is free, any pause is over and the request is paid for.
func (g *gate) pass(ctx context.Context, send func() ([]byte, error)) ([]byte, error) {
	if err := g.slots.Acquire(ctx, 1); err != nil {
		return nil, telemetry.Errorf(telemetry.KindOf(err), "waiting for a turn at %s: %w", g.uid, err)
	}
	defer g.slots.Release(1)
	if err := g.awaitPause(ctx); err != nil {
		return nil, err
	}
	body, err := g.breaker.Execute(func() ([]byte, error) {
		if err := telemetry.Spend(ctx); err != nil {
			return nil, unsent{err}
		}
		body, err := send()
		if err != nil && ctx.Err() != nil {
			return nil, unsent{err}
		}
		g.note(err)
		return body, err
	})
	if errors.Is(err, gobreaker.ErrOpenState) || errors.Is(err, gobreaker.ErrTooManyRequests) {
		g.mu.Lock()
		defer g.mu.Unlock()
		return nil, telemetry.Errorf(telemetry.Unavailable, "%s keeps failing and is left alone for %s (%s)", g.uid, breakerRest, g.lastFailure.Error())
	}
	if local, ok := errors.AsType[unsent](err); ok {
		return nil, local.error
	}
	return body, err
}

// note remembers what a struggling server said, and how long it asked to be left alone.
func (g *gate) note(err error) {
	if !struggling(err) {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lastFailure = errors.New(brief(err))
	if status, ok := errors.AsType[*StatusError](err); ok {
		if until := time.Now().Add(min(status.retryAfter, longPause)); until.After(g.pausedUntil) {
			g.pausedUntil = until
		}
	}
}

func (g *gate) pause() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Until(g.pausedUntil)
}

func (g *gate) opensSoon() bool { return g.pause() <= shortPause }

func (g *gate) awaitPause(ctx context.Context) error {
	for wait := g.pause(); wait > 0; wait = g.pause() {
		if wait > shortPause {
			return telemetry.Errorf(telemetry.Unavailable, "%s is overloaded and asked for no requests for another %s", g.uid, wait.Round(time.Second))
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return telemetry.Errorf(telemetry.KindOf(ctx.Err()), "waiting because %s is overloaded: %w", g.uid, ctx.Err())
		}
	}
	return nil
}
