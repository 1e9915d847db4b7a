package alert

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"srelens/internal/config"
	"srelens/internal/incident/notify"
	"srelens/internal/store"
	"srelens/internal/store/redis"
	"srelens/internal/store/storetest"
)

// slowRecords leaves time between a replica's search for an investigation and its start of one.
type slowRecords struct{ store.Store }

func (s slowRecords) Put(ctx context.Context, key string, c store.Change) error {
	if strings.Contains(key, ":incidents:record:") {
		time.Sleep(200 * time.Millisecond)
	}
	return s.Store.Put(ctx, key, c)
}

func TestTwoReplicasOnRedisJoinOneInvestigationAndOneThread(t *testing.T) {
	db := must(redis.Open(redis.Options{URL: storetest.StartRedis(t, "").URL}))
	t.Cleanup(func() { db.Close() })
	o := &org{T: t, db: slowRecords{db}, culprit: "db", settings: config.Alerts{Receivers: []config.Receiver{{Name: "bot"}}}}
	replicas := []*Service{o.idle(), o.idle()}
	atOnce := func(do func(*Service)) {
		var all sync.WaitGroup
		for _, s := range replicas {
			all.Go(func() { do(s) })
		}
		all.Wait()
	}
	equal(t, o.post(replicas[0], named("Errors"), named("Latency")), Tally{Accepted: 2})
	atOnce(func(s *Service) { s.takeOne(t.Context()) })
	o.after(0, Diagnosed, Diagnosed)
	equal(t, []int{len(o.listed(replicas[0])), len(o.opened(replicas[1], 0).Alerts)}, []int{1, 2})

	var threads []string
	atOnce(func(s *Service) {
		s.sendTo = func(_ context.Context, _ config.Receiver, _ notify.Message, thread string, _ func(string) string) (string, error) {
			o.with(func() { threads = append(threads, thread) })
			time.Sleep(200 * time.Millisecond)
			return "17.5", nil
		}
		if _, err := work(t.Context(), s.outbox("bot"), func(ctx context.Context, job store.Job) error { return s.deliver(ctx, "bot", job) }); err != nil {
			t.Error(err)
		}
	})
	equal(t, threads, []string{"", "17.5"})
}
