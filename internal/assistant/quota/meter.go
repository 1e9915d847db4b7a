package quota

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"srelens/internal/store"
)

// Meter enforces limits for one process. It is safe for concurrent use.
type Meter struct {
	// Notes, if set before the first call, is a store on the replica's own disk.
	// The overrides noted there hold when the replica starts while storage is down.
	Notes store.Store

	store   store.Store
	process string // names this process's counters in the store
	stop    func()

	mu        sync.Mutex
	tallies   map[userDay]*tally
	overrides map[user]Limits        // as last read
	admitted  map[string][]time.Time // by this process in the last minute, under the key of their set
}

type user struct {
	org int64
	id  string
}

func (a Account) user() user { return user{a.Org, a.User} }

// NewMeter returns a meter that works in the background until it is closed.
func NewMeter(s store.Store) *Meter {
	m := &Meter{
		store: s, process: rand.Text()[:12],
		tallies: map[userDay]*tally{}, overrides: map[user]Limits{}, admitted: map[string][]time.Time{},
	}
	ctx, cancel := context.WithCancel(context.Background())
	var background sync.WaitGroup
	background.Go(func() { m.maintain(ctx) })
	m.stop = func() {
		cancel()
		background.Wait()
	}
	return m
}

// Close stores what is not stored yet, if it can.
func (m *Meter) Close() {
	m.stop()
	m.flushAll(context.Background())
}

func (m *Meter) maintain(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			m.flushAll(ctx)
			m.forget()
		}
	}
}

// Status tells a user's usage and limits.
func (m *Meter) Status(ctx context.Context, a Account) Status {
	now := nowIn(a.Zone)
	s := Status{Day: now.Format(time.DateOnly), Limits: m.limits(ctx, a), ResetsAt: nextDay(now)}
	s.Usage, s.Degraded = m.usage(ctx, userDay{a.user(), s.Day})
	s.RemainingTokens = max(0, s.DailyTokens-s.Tokens())
	return s
}

// CheckTokens fails with *Exceeded once today's tokens are used up.
func (m *Meter) CheckTokens(ctx context.Context, a Account) error {
	if s := m.Status(ctx, a); s.RemainingTokens == 0 {
		return &Exceeded{Limit: DailyTokens, Allowed: s.DailyTokens, ResetsAt: s.ResetsAt}
	}
	return nil
}

// Admit counts a request, or fails with *Exceeded if the last 60 seconds hold
// as many as the user may make.
func (m *Meter) Admit(ctx context.Context, a Account) error {
	if err := m.pass(ctx, a, "requests", m.limits(ctx, a).RequestsPerMinute); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.count(a, Usage{Requests: 1})
	return nil
}

// Throttle is Admit for a kind of request that starts no run. Each kind is
// counted apart and is no part of the usage. A user may make least a minute, or
// as many as they may start runs.
func (m *Meter) Throttle(ctx context.Context, a Account, kind string, least int) error {
	return m.pass(ctx, a, kind, max(least, m.limits(ctx, a).RequestsPerMinute))
}

func (m *Meter) pass(ctx context.Context, a Account, kind string, limit int) error {
	key := store.Key(a.Org, "user", a.User, kind)
	wait, err := m.store.Join(ctx, key, rand.Text(), time.Minute, limit)

	m.mu.Lock()
	defer m.mu.Unlock()
	now := nowIn(a.Zone)
	recent := slices.DeleteFunc(m.admitted[key], func(t time.Time) bool { return now.Sub(t) >= time.Minute })
	m.admitted[key] = recent
	if err != nil && len(recent) >= limit {
		wait = recent[len(recent)-limit].Add(time.Minute).Sub(now)
	}
	if wait > 0 {
		return &Exceeded{Limit: RequestsPerMinute, Allowed: limit, ResetsAt: now.Add(wait)}
	}
	m.admitted[key] = append(recent, now)
	return nil
}

// Charge counts the tokens of one model call. What cannot be stored now is stored later.
func (m *Meter) Charge(ctx context.Context, a Account, promptTokens, completionTokens int) {
	m.mu.Lock()
	key := m.count(a, Usage{PromptTokens: max(0, promptTokens), CompletionTokens: max(0, completionTokens)})
	m.mu.Unlock()
	m.flush(ctx, key)
}
