package alert

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"srelens/internal/assistant/quota"
	"srelens/internal/store"
)

const (
	// workers is how many groups of one org a replica investigates at once.
	workers      = 2
	pollInterval = 2 * time.Second
	// leaseTime is how soon a job is offered again once its worker has left it.
	leaseTime = 10 * time.Second
	// maxWait is the age at which a result is no longer worth a message.
	maxWait = 6 * time.Hour
)

// Outcome is how the work on a group ended.
type Outcome string

// The outcomes.
const (
	Diagnosed Outcome = "diagnosed"
	Failed    Outcome = "failed"  // there is no diagnosis, and the receivers were told why
	Refused   Outcome = "refused" // the account lost its rights while the work waited
	Expired   Outcome = "expired"
)

// Work takes jobs until retire is closed, and then finishes those that it holds.
// If ctx ends it leaves them, for another replica or the next start.
func (s *Service) Work(ctx context.Context, retire <-chan struct{}) {
	var all sync.WaitGroup
	for range workers {
		all.Go(func() {
			for pause := time.Duration(0); rest(ctx, retire, s.queued, pause); {
				pause = s.takeOne(ctx)
			}
		})
	}
	all.Go(func() { s.deliverAll(ctx, retire) })
	all.Go(func() {
		for rest(ctx, retire, nil, checkSpacing/2) {
			_ = s.queueDueCheck(ctx) // storage reports its own failures
		}
	})
	all.Wait()
}

// rest reports whether to go on.
func rest(ctx context.Context, retire, woken <-chan struct{}, pause time.Duration) bool {
	select {
	case <-time.After(pause):
	case <-woken:
	case <-retire:
	case <-ctx.Done():
	}
	select {
	case <-retire:
		return false
	default:
		return ctx.Err() == nil
	}
}

// takeOne does the most urgent job, and returns how long to rest before the next.
func (s *Service) takeOne(ctx context.Context) time.Duration {
	for _, name := range []string{resolutions, severe, usual, checks} {
		taken, err := work(ctx, s.queue(name, 0), s.do)
		if exceeded, ok := errors.AsType[*quota.Exceeded](err); ok {
			return max(time.Until(exceeded.ResetsAt), pollInterval/10)
		}
		if err != nil {
			break
		}
		if taken {
			return 0
		}
	}
	return pollInterval
}

// work does a queue's next job, if there is one. One that fails is tried again
// when its lease has run out. One that waits for the quota keeps its place instead.
func work(ctx context.Context, queue store.Queue, do func(context.Context, store.Job) error) (taken bool, _ error) {
	job, ok, err := queue.Take(ctx, leaseTime)
	if !ok {
		return false, err // storage reports its own failures
	}
	held, release := hold(ctx, func(ctx context.Context) error { return queue.Extend(ctx, job, leaseTime) })
	err = do(held, job)
	release()
	if _, waits := errors.AsType[*quota.Exceeded](err); waits {
		_ = queue.Release(ctx, job) // or else it runs out
	} else if err == nil {
		err = queue.Done(context.WithoutCancel(ctx), job)
	} else if ctx.Err() == nil {
		slog.Info("Work on an alert waits", "queue", queue.Key, "job", job.ID, "cause", err)
	}
	return true, err
}

// hold renews a lease until release. Its context ends if another worker gets the lease.
func hold(ctx context.Context, renew func(context.Context) error) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(leaseTime / 4):
				if errors.Is(renew(ctx), store.ErrConflict) {
					cancel()
				}
			}
		}
	})
	return ctx, func() {
		cancel()
		renewing.Wait()
	}
}

// do returns an error if the job has to be tried again.
func (s *Service) do(ctx context.Context, queued store.Job) (err error) {
	j := &job{Service: s, id: queued.ID}
	if err := json.Unmarshal(queued.Payload, &j.group); err != nil {
		return err
	}
	if j.progress, err = store.Load[progress](ctx, s.store, j.progressKey(), progressField); err != nil || j.progress.Ended {
		return err
	}
	diagnoses := j.group.Task == "" || j.group.Task == retry
	outcome, cause := Expired, fmt.Errorf("it could not be done within %v", maxWait)
	if time.Since(j.group.Received) < maxWait || j.group.Task == resolve {
		outcome, cause = Diagnosed, j.run(ctx)
	} else if diagnoses && j.progress.Message.Verdict == "" {
		_ = j.expire(ctx, cause) // what held the job up may hold this up too, and it is counted anyway
	}
	switch {
	case outcome == Expired:
	case errors.Is(cause, ErrRefused):
		outcome = Refused
	case cause != nil:
		return cause
	case j.progress.failed():
		outcome, cause = Failed, errors.New(j.progress.Message.Finding)
	}
	j.progress = progress{Ended: true}
	if err := j.save(ctx); err != nil {
		return err
	}
	if diagnoses {
		s.Finished(j.group.Account, j.group.Alert.Name, outcome, cause)
	}
	return nil
}
