package telemetry

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// slowServer answers after a second, and counts the requests that reach it.
type slowServer struct {
	requests atomic.Int32
	err      error
}

func (s *slowServer) ask(ctx context.Context, key string) (string, error) {
	body, err := Share(ctx, key, func() ([]byte, error) {
		if err := Spend(ctx); err != nil {
			return nil, err
		}
		s.requests.Add(1)
		select {
		case <-time.After(time.Second):
			return []byte("answer to " + key), s.err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	})
	return string(body), err
}

func TestOverlappingWorkSendsARequestOnceAndEachPays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads SharedReads
		var server slowServer
		var group sync.WaitGroup
		for i := range 12 {
			ctx, leave := reads.Join(t.Context())
			ctx, budget := WithBudget(ctx, 10)
			group.Go(func() {
				defer leave()
				time.Sleep(time.Duration(i) * 300 * time.Millisecond)
				for _, key := range []string{"a", "b"} {
					if got, err := server.ask(ctx, key); err != nil || got != "answer to "+key {
						t.Errorf("%s: got %q, %v", key, got, err)
					}
				}
				if budget.Spent() != 2 {
					t.Errorf("paid for %d requests", budget.Spent())
				}
			})
		}
		if group.Wait(); server.requests.Load() != 2 {
			t.Errorf("%d requests were sent", server.requests.Load())
		}
	})
}

func TestWhatIsNotShared(t *testing.T) {
	for name, between := range map[string]func(*slowServer, *SharedReads, func()){
		"after the last has left": func(_ *slowServer, reads *SharedReads, leave func()) { leave(); reads.Join(context.Background()) },
		"an old answer":           func(*slowServer, *SharedReads, func()) { time.Sleep(maxSharedAge) },
		"a failure":               func(s *slowServer, _ *SharedReads, _ func()) { s.err = nil },
	} {
		synctest.Test(t, func(t *testing.T) {
			var reads SharedReads
			var server slowServer
			if name == "a failure" {
				server.err = errors.New("down")
			}
			ctx, leave := reads.Join(t.Context())
			_, _ = server.ask(ctx, "a")
			between(&server, &reads, leave)
			if _, err := server.ask(ctx, "a"); err != nil || server.requests.Load() != 2 {
				t.Errorf("%s: %d requests, error %v", name, server.requests.Load(), err)
			}
		})
	}
}

func TestASenderThatGivesUpFailsNobodyElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads SharedReads
		var server slowServer
		ctx, leave := reads.Join(t.Context())
		defer leave()
		hasty, cancel := context.WithTimeout(ctx, time.Second/2)
		defer cancel()
		go func() {
			if _, err := server.ask(hasty, "a"); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("the sender got %v", err)
			}
		}()
		synctest.Wait()
		if got, err := server.ask(ctx, "a"); err != nil || got != "answer to a" {
			t.Errorf("got %q, %v", got, err)
		}
		spent, _ := WithBudget(ctx, 0)
		if _, err := server.ask(spent, "a"); KindOf(err) != OverBudget {
			t.Errorf("with no budget left: %v", err)
		}
	})
}
