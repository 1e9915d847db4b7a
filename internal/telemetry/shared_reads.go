package telemetry

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

const (
	// maxSharedAge keeps an answer fresh where work overlaps without a break.
	maxSharedAge   = 15 * time.Second
	maxSharedBytes = 32 << 20
)

// SharedReads lets work that overlaps in time send an identical request once, as
// when a team or a storm of alerts asks about one incident. Answers are forgotten
// when the last piece of work leaves. The zero value is ready to use.
type SharedReads struct {
	inFlight singleflight.Group

	mu      sync.Mutex
	members int
	answers map[string]sharedAnswer
	bytes   int
}

type sharedAnswer struct {
	body []byte
	at   time.Time
}

type sharedReadsKey struct{}

// Join returns a context whose reads are shared, until leave is called.
func (s *SharedReads) Join(ctx context.Context) (_ context.Context, leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.members++; s.answers == nil {
		s.answers = map[string]sharedAnswer{}
	}
	return context.WithValue(ctx, sharedReadsKey{}, s), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.members--; s.members == 0 {
			s.answers, s.bytes = nil, 0
		}
	}
}

// Share returns the answer to the request that key names, which callers must not
// change. It calls read, which pays for the request, unless other work has sent it.
// The budget of ctx then pays all the same, so that sharing changes no result.
func Share(ctx context.Context, key string, read func() ([]byte, error)) ([]byte, error) {
	s, _ := ctx.Value(sharedReadsKey{}).(*SharedReads)
	if s == nil {
		return read()
	}
	for {
		sent := false
		flight := s.inFlight.DoChan(key, func() (any, error) {
			if body, ok := s.recall(key); ok {
				return body, nil
			}
			sent = true
			body, err := read()
			if err == nil {
				s.keep(key, body)
			} else if ctx.Err() != nil || KindOf(err) == OverBudget {
				err = senderError{err}
			}
			return body, err
		})
		var result singleflight.Result
		select {
		case result = <-flight:
		case <-ctx.Done():
			return nil, &Error{Kind: KindOf(ctx.Err()), Err: ctx.Err()}
		}
		own, gaveUp := result.Err.(senderError) //nolint:errorlint // it is never wrapped
		switch {
		case sent && gaveUp:
			return nil, own.error
		case gaveUp:
			continue
		case !sent:
			if err := Spend(ctx); err != nil {
				return nil, err
			}
		}
		return result.Val.([]byte), result.Err
	}
}

// senderError is a failure of the work that sent a request. The others send it again.
type senderError struct{ error }

func (s *SharedReads) recall(key string) ([]byte, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	answer, ok := s.answers[key]
	return answer.body, ok && time.Since(answer.at) < maxSharedAge
}

func (s *SharedReads) keep(key string, body []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.answers, func(key string, answer sharedAnswer) bool {
		stale := time.Since(answer.at) >= maxSharedAge
		if stale {
			s.bytes -= len(key) + len(answer.body)
		}
		return stale
	})
	if size := len(key) + len(body); s.members > 0 && s.bytes+size <= maxSharedBytes {
		s.answers[key], s.bytes = sharedAnswer{body, time.Now()}, s.bytes+size
	}
}
