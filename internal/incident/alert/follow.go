package alert

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"srelens/internal/assistant/chat"
	"srelens/internal/assistant/quota"
	"srelens/internal/diagnose"
	"srelens/internal/incident/investigation"
	"srelens/internal/incident/notify"
	"srelens/internal/store"
)

// What follows a group's first diagnosis: checks while it fires, its resolution, and retries.

// task is the work that a job does on a group. The zero value is its first diagnosis.
type task string

const (
	retry    task = "retry"
	check    task = "check"
	resolve  task = "resolve"
	conclude task = "conclude"
)

const (
	// followFor is how long after its last job a group can still resolve or be tried again.
	followFor = 30 * 24 * time.Hour
	// A firing alert is checked after firstCheck, and then at intervals that double.
	firstCheck = 10 * time.Minute
	maxChecks  = 5
	// checkSpacing is the least time between two such checks in an org, and between two that people ask for of one investigation.
	checkSpacing = time.Minute
	// An incident's end is looked for concludeAfter its last alert has resolved, unless it lasted over longestConcluded.
	concludeAfter    = 5 * time.Minute
	longestConcluded = 12 * time.Hour

	filedField    = "filed"
	resolvedField = "resolved"
)

// filed is what later jobs need of the first.
type filed struct {
	Group    group    `json:"group"`
	Progress progress `json:"progress"`
}

// follower is a job that follows the one with the id firing.
func (g group) follower(t task, firing string) group {
	g.Task, g.Follows, g.Received = t, firing, time.Now()
	return g
}

func push(ctx context.Context, queue store.Queue, id string, payload any) (room bool, _ error) {
	data, err := json.Marshal(payload)
	if err != nil {
		return false, err
	}
	return queue.Push(ctx, id, data)
}

// remember keeps the job's result for those that follow. The group may have
// resolved meanwhile: each side writes before it reads, so one of them sees the other.
func (j *job) remember(ctx context.Context) error {
	key := j.key("firing", j.firing())
	set, err := store.Pack(map[string]any{filedField: filed{j.group, j.progress}})
	if err == nil {
		err = j.store.Put(ctx, key, store.Change{Set: set, TTL: followFor})
	}
	if err != nil {
		return err
	}
	resolved, err := store.Load[time.Time](ctx, j.store, key, resolvedField)
	if err != nil || resolved.IsZero() {
		return err
	}
	return j.queueResolution(ctx, j.firing(), j.group)
}

// markResolved notes that the group of a firing has resolved.
func (s *Service) markResolved(ctx context.Context, firing string, at time.Time) error {
	key := s.key("firing", firing)
	if err := store.Save(ctx, s.store, key, resolvedField, at.UTC(), followFor); err != nil {
		return err
	}
	first, err := store.Load[filed](ctx, s.store, key, filedField)
	if err != nil || first.Group.Account == "" {
		return err
	}
	return s.queueResolution(ctx, firing, first.Group)
}

func (s *Service) queueResolution(ctx context.Context, firing string, g group) error {
	_, err := push(ctx, s.queue(resolutions, 0), digest(firing, string(resolve)), g.follower(resolve, firing))
	s.wake()
	return err
}

// resume takes over what the first job left, and returns when the group resolved.
func (j *job) resume(ctx context.Context) (resolved time.Time, _ error) {
	record, err := j.store.Get(ctx, j.key("firing", j.firing()))
	var first filed
	if err = cmp.Or(err, store.Decode(record[filedField], &first), store.Decode(record[resolvedField], &resolved)); err != nil {
		return resolved, err
	}
	p := first.Progress
	j.lastMessage = p.Message.ID
	j.progress = progress{Conversation: p.Conversation, Record: p.Record, Message: p.Message, Starts: j.progress.Starts, Notified: j.progress.Notified}
	return resolved, nil
}

func (j *job) resolve(ctx context.Context, access Access) error {
	at, err := j.resume(ctx)
	if err != nil || j.progress.Record == "" {
		return err
	}
	var others, endUnseen bool
	err = j.addTurn(ctx, access, chat.Turn{}, func(r *investigation.Record) {
		r.ResolveAlert(j.firing(), at)
		others, endUnseen = r.Firing(), !r.Began.IsZero() && r.Ended.IsZero() && at.Sub(r.Began) < longestConcluded
	})
	if err == nil && endUnseen && !others {
		err = j.plan(ctx, j.group.follower(conclude, j.firing()), concludeAfter)
	}
	if err != nil || j.progress.Message.ID == "" { // of a group that expired, the receivers never heard
		return err
	}
	m := j.progress.Message.Resolution(j.id, at)
	if others {
		m.Notes = []string{"Other alerts of this investigation still fire."}
	}
	return j.send(ctx, m)
}

// conclude diagnoses the whole of an incident whose alerts have resolved, for its true end and all that it hit.
func (j *job) conclude(ctx context.Context, access Access) error {
	if _, err := j.resume(ctx); err != nil || j.progress.Record == "" {
		return err
	}
	r, err := j.records(access).Get(ctx, j.progress.Record)
	if errors.Is(err, store.ErrUnavailable) {
		return err
	}
	if err != nil || !r.Ended.IsZero() || !r.EndedBy.After(r.Began) {
		return nil //nolint:nilerr // it is gone, or its end is known
	}
	turn, err := j.turn(ctx, access, func() (*chat.Stream, error) {
		return j.Chat.Investigate(ctx, access.Caller, chat.Investigation{
			From: r.Began.Format(time.RFC3339), To: r.EndedBy.Format(time.RFC3339), Service: r.Service, Scope: r.Scope,
			ConversationID: j.progress.Conversation, Timezone: access.zone().String(), ReplaceContext: true,
		})
	})
	if passing(err) {
		return err
	}
	if report, err := turn.Report(); err != nil || report.Ended.IsZero() {
		return nil //nolint:nilerr // the alert's end still bounds the incident's
	}
	return j.addTurn(ctx, access, turn, func(*investigation.Record) {})
}

// check repeats the leading diagnosis for now, and tells the receivers if it finds another cause.
func (j *job) check(ctx context.Context, access Access) error {
	if _, err := j.resume(ctx); err != nil || j.progress.Record == "" {
		return err
	}
	before, err := j.records(access).Get(ctx, j.progress.Record)
	if errors.Is(err, store.ErrUnavailable) {
		return err
	}
	if err != nil || (j.group.Checks > 0 && before.Status != investigation.Open) {
		return nil //nolint:nilerr // it is gone or over, so there is nothing to check
	}
	turn, failure := j.turn(ctx, access, func() (*chat.Stream, error) {
		lead, err := j.records(access).Lead(ctx, before)
		if err != nil {
			return nil, err
		}
		return j.Chat.CheckIn(ctx, access.Caller, j.progress.Conversation, lead)
	})
	if passing(failure) {
		return failure
	}
	report, missing := turn.Report()
	if failure = cmp.Or(failure, missing); failure != nil {
		return j.addTurn(ctx, access, chat.Turn{}, func(r *investigation.Record) { r.Failure = fmt.Sprint("It could not be checked again: ", failure) })
	}
	if err := j.addTurn(ctx, access, turn, func(*investigation.Record) {}); err != nil {
		return err
	}
	m, found := &j.progress.Message, investigation.CauseOf(report)
	// A person may have found the cause before this check, which tells no receiver.
	untold := report.Verdict == diagnose.CauseFound && (m.Verdict != string(report.Verdict) || len(m.Suspects) > 0 && m.Suspects[0].Service != found.Service)
	if after, err := j.records(access).Get(ctx, before.ID); err == nil && report.Verdict.Trouble() && (after.Lead == turn.ID || untold && after.Cause.Same(found)) {
		m.ID, m.Event, m.Answer, m.Notes, m.Similar = j.id, notify.Changed, "", nil, nil
		m.Describe(report)
		if err := cmp.Or(j.send(ctx, *m), j.remember(ctx)); err != nil {
			return err
		}
	}
	if j.group.Checks == 0 || j.group.Checks == maxChecks {
		return nil
	}
	return j.watch(ctx, j.group.Checks)
}

// watched is a check that is due at some time.
type watched struct {
	Due   time.Time `json:"due"`
	Group group     `json:"group"`
}

// watch plans the next check, after so many have been done.
func (j *job) watch(ctx context.Context, done int) error {
	g := j.group.follower(check, j.firing())
	g.Checks = done + 1
	return j.plan(ctx, g, firstCheck<<done)
}

// plan has work on the group done after a time, in place of any that was planned.
func (j *job) plan(ctx context.Context, g group, after time.Duration) error {
	return store.Save(ctx, j.store, j.key("watched"), j.firing(), &watched{time.Now().Add(after), g}, maxWait)
}

// queueDueCheck queues the check that has been due longest, unless a replica has just queued one.
func (s *Service) queueDueCheck(ctx context.Context) error {
	record, err := s.store.Get(ctx, s.key("watched"))
	if err != nil {
		return err
	}
	all, err := store.Unpack[watched](record)
	var next watched
	for _, w := range all {
		if w.Due.Before(cmp.Or(next.Due, time.Now())) {
			next = w
		}
	}
	if err != nil || next.Due.IsZero() {
		return err
	}
	if first, err := store.Claim(ctx, s.store, s.key("checking"), checkSpacing); err != nil || !first {
		return err
	}
	g := next.Group
	g.Received = time.Now()
	if _, err := push(ctx, s.queue(checks, 0), digest(g.Follows, fmt.Sprint(g.Task, g.Checks)), g); err != nil {
		return err
	}
	s.wake()
	return s.unwatch(ctx, g.Follows)
}

func (s *Service) unwatch(ctx context.Context, firing string) error {
	return s.store.Put(ctx, s.key("watched"), store.Change{Set: store.Record{firing: ""}, TTL: store.KeepTTL})
}

// ErrNotFollowed says that an investigation has no alert that fires or failed, for Again to work for.
var ErrNotFollowed = errors.New("no alert of this investigation is being followed")

// Again queues another diagnosis of an investigation that an alert started and
// the caller may read: of the same time if it failed, or else of now. The work
// is done with the rights and quota of the alert's account.
func Again(ctx context.Context, conversations *chat.Service, c chat.Caller, id string) error {
	r, err := investigation.For(conversations, c).Get(ctx, id)
	if err != nil {
		return err
	}
	s := New(Options{Org: c.Org, Chat: conversations})
	first, err := store.Load[filed](ctx, s.store, s.key("firing", id), filedField)
	switch {
	case err != nil:
		return err
	case c.Anonymous:
		return fmt.Errorf("%w: sign in to run an investigation again", chat.ErrInvalid)
	case first.Group.Account == "" || r.Verdict != "" && !r.Firing():
		return ErrNotFollowed
	case conversations.Paused(ctx, c):
		return chat.ErrPaused
	}
	if wait, err := s.store.Join(ctx, s.key("again", id), rand.Text(), checkSpacing, 1); err != nil {
		return err
	} else if wait > 0 {
		return &quota.Exceeded{Limit: quota.RequestsPerMinute, Allowed: 1, ResetsAt: time.Now().Add(wait)}
	}
	g := first.Group.follower(check, id)
	if g.Checks = 0; r.Verdict == "" {
		g.Task = retry
	}
	_, err = push(ctx, s.queue(severe, 0), digest(id, rand.Text()), g)
	return err
}
