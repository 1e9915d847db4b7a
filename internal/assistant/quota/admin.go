package quota

import (
	"cmp"
	"context"
	"slices"
	"time"

	"srelens/internal/store"
)

func overridesKey(org int64) string { return store.Key(org, "limits") }

// limits returns the limits in force for a user.
func (m *Meter) limits(ctx context.Context, a Account) Limits {
	if a.resolved {
		return a.Limits
	}
	override, err := store.Load[Limits](ctx, m.store, overridesKey(a.Org), a.User)
	if err != nil && m.Notes != nil {
		override, _ = store.Load[Limits](ctx, m.Notes, notesKey(a.Org), a.User) // or else there is none
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, read := m.overrides[a.user()]; err == nil || !read {
		m.overrides[a.user()] = override
	}
	return m.overrides[a.user()].Or(a.Limits).Or(Defaults)
}

// Resolve returns the account with its override read, which spares the calls of one request a read each.
func (m *Meter) Resolve(ctx context.Context, a Account) Account {
	a.Limits, a.resolved = m.limits(ctx, a), true
	return a
}

// Override sets one user's limits. Zero Limits return them to the defaults.
func (m *Meter) Override(ctx context.Context, org int64, user string, l Limits) error {
	if l.DailyTokens < 0 || l.RequestsPerMinute < 0 {
		return ErrInvalid
	}
	return store.Save(ctx, m.store, overridesKey(org), user, l, store.Forever)
}

// Overrides returns an org's overrides by user.
func (m *Meter) Overrides(ctx context.Context, org int64) (map[string]Limits, error) {
	record, err := m.store.Get(ctx, overridesKey(org))
	if err != nil {
		return nil, err
	}
	return store.Unpack[Limits](record)
}

// Row is one user's usage on one day.
type Row struct {
	Day   string `json:"day"`
	User  string `json:"user"`
	Login string `json:"login"`
	Usage
}

// Report lists an org's usage over the last days, today included: the latest
// day first, and within it the heaviest user.
func (m *Meter) Report(ctx context.Context, org int64, zone *time.Location, days int) ([]Row, error) {
	m.flushAll(ctx)
	rows := []Row{}
	now := nowIn(zone)
	for back := range min(days, MaxDays) {
		day := time.Date(now.Year(), now.Month(), now.Day()-back, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		ofDay, err := m.reportDay(ctx, org, day)
		if err != nil {
			return nil, err
		}
		rows = append(rows, ofDay...)
	}
	return rows, nil
}

func (m *Meter) reportDay(ctx context.Context, org int64, day string) ([]Row, error) {
	record, err := m.store.Get(ctx, usersKey(org, day))
	if err != nil {
		return nil, err
	}
	logins, err := store.Unpack[string](record)
	if err != nil {
		return nil, err
	}
	var rows []Row
	for id, login := range logins {
		counters, err := m.store.Get(ctx, userDay{user{org, id}, day}.key())
		if err != nil {
			return nil, err
		}
		rows = append(rows, Row{Day: day, User: id, Login: login, Usage: total(counters)})
	}
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Or(b.Tokens()-a.Tokens(), cmp.Compare(a.User, b.User)) })
	return rows, nil
}
