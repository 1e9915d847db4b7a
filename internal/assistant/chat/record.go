package chat

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"srelens/internal/assistant/agent"
	"srelens/internal/evidence"
	"srelens/internal/store"
)

// A conversation is one record: these fields, and one for each turn.
const (
	headField    = "head"
	historyField = "history" // the messages that a model gets
)

// turnsPerWords is how many turns share a field of the text that a search reads.
// With more, a turn rewrites more; with fewer, a search asks for more fields.
const turnsPerWords = 20

// wordsField names that field for turn n, counted from 0. Release 0.1 had only the first.
func wordsField(n int) string {
	if n < turnsPerWords {
		return "words"
	}
	return "words:" + strconv.Itoa(n/turnsPerWords)
}

func turnField(id string) string { return "turn:" + id }

// head is the part of a conversation that changes. Every write to the record is
// conditional on it, so no write undoes another.
type head struct {
	Summary
	Owner     string              `json:"owner"` // the login
	Turns     []string            `json:"turns"`
	Running   bool                `json:"running,omitempty"` // the last turn has not ended
	Sources   []evidence.Source   `json:"sources,omitempty"`
	Feedback  map[string]Feedback `json:"feedback,omitempty"`  // by turn
	Decisions map[string]string   `json:"decisions,omitempty"` // by decisionKey
	Index     index               `json:"index,omitzero"`
	// Investigations are the ids of those that its turns were filed under.
	Investigations []string `json:"investigations,omitempty"`
	// AskedFrom holds, by turn, the sources of its context. The owner supplied it,
	// so only other readers need the right to them.
	AskedFrom map[string][]evidence.Source `json:"asked_from,omitempty"`
}

func (h head) lastTurn() string {
	if len(h.Turns) == 0 {
		return ""
	}
	return h.Turns[len(h.Turns)-1]
}

// ttl counts from the last turn, so lists, which are ordered by expiry, show
// the pinned first and then the latest.
func (h head) ttl(c Caller) time.Duration {
	keep := cmp.Or(c.Retention, DefaultRetention)
	if h.Pinned {
		keep = store.Forever
	}
	return max(keep-time.Since(h.UpdatedAt), time.Minute)
}

// read returns a conversation's head, and the record with the other fields asked for.
func (s *Service) read(ctx context.Context, o owner, id string, fields ...string) (h head, record store.Record, err error) {
	if record, err = s.store.Get(ctx, o.conversationKey(id), append(fields, headField)...); err != nil {
		return head{}, nil, err
	}
	if record[headField] == "" {
		return head{}, nil, ErrNotFound
	}
	err = store.Decode(record[headField], &h)
	return h, record, err
}

// update changes the head of one of the caller's conversations, and sets the
// other fields with it. change may be called more than once.
func (s *Service) update(ctx context.Context, c Caller, id string, fields store.Record, change func(*head) error) (head, error) {
	for {
		h, record, err := s.read(ctx, c.owner(), id)
		if err != nil {
			return head{}, err
		}
		if err := change(&h); err != nil {
			return head{}, err
		}
		if err := s.write(ctx, c, h, record[headField], fields); !errors.Is(err, store.ErrConflict) {
			return h, err
		}
	}
}

// write stores a head in place of was, which is empty for a new conversation.
func (s *Service) write(ctx context.Context, c Caller, h head, was string, fields store.Record) error {
	set, err := store.Pack(map[string]any{headField: h})
	if err != nil {
		return err
	}
	maps.Copy(set, fields)
	return s.store.Put(ctx, c.owner().conversationKey(h.ID), store.Change{If: store.Record{headField: was}, Set: set, TTL: h.ttl(c)})
}

// pointer leads a reader to another user's conversation.
type pointer struct {
	User         string `json:"user"`
	Conversation string `json:"conversation"`
}

const pointerField = "to"

func shareKey(org int64, token string) string { return store.Key(org, "share", token) }

// references names the lists that hold a conversation, and the pointers to it.
func (h head) references(o owner) (lists, pointers []string) {
	lists = []string{o.listKey()}
	if h.ShareToken != "" {
		pointers = append(pointers, shareKey(o.org, h.ShareToken))
	}
	return lists, pointers
}

// refer makes a conversation's references last as long as it does.
func (s *Service) refer(ctx context.Context, c Caller, h head) (err error) {
	lists, pointers := h.references(c.owner())
	for _, key := range pointers {
		err = cmp.Or(err, store.Save(ctx, s.store, key, pointerField, pointer{c.User, h.ID}, h.ttl(c)))
	}
	for _, key := range lists {
		_, failed := s.store.Join(ctx, key, h.ID, h.ttl(c), 0)
		err = cmp.Or(err, failed)
	}
	return err
}

// resolve follows a pointer.
func (s *Service) resolve(ctx context.Context, org int64, key string) (o owner, id string, err error) {
	p, err := store.Load[pointer](ctx, s.store, key, pointerField)
	if err == nil && p == (pointer{}) {
		err = ErrNotFound
	}
	return owner{org, p.User}, p.Conversation, err
}

// turnsPerRead keeps each read of a long conversation short.
const turnsPerRead = 10

// turns reads turns as they are stored.
func (s *Service) turns(ctx context.Context, o owner, id string, ids ...string) ([]Turn, error) {
	turns := make([]Turn, 0, len(ids))
	for some := range slices.Chunk(ids, turnsPerRead) {
		fields := make([]string, len(some))
		for i, turn := range some {
			fields[i] = turnField(turn)
		}
		record, err := s.store.Get(ctx, o.conversationKey(id), fields...)
		if err != nil {
			return nil, err
		}
		for _, field := range fields {
			var t Turn
			if err := store.Decode(record[field], &t); err != nil {
				return nil, err
			}
			if t.ID == "" {
				return nil, ErrNotFound
			}
			turns = append(turns, t)
		}
	}
	return turns, nil
}

func (s *Service) alive(ctx context.Context, o owner, run string) (bool, error) {
	holders, err := s.store.Members(ctx, o.leaseKey(run))
	return len(holders) > 0, err
}

// settled reads a turn, and shows it as interrupted if its replica has gone.
// That is not written down: a replica that was only cut off may yet finish it.
func (s *Service) settled(ctx context.Context, o owner, id, turn string) (Turn, error) {
	alive, err := s.alive(ctx, o, turn) // first: a run stores its turn before it gives up its lease
	if err != nil {
		return Turn{}, err
	}
	turns, err := s.turns(ctx, o, id, turn)
	if err != nil {
		return Turn{}, err
	}
	t := turns[0]
	if t.Result == nil && !alive {
		t.Result = new(ending(agent.Interrupted, "The server that ran this stopped. The evidence that it had found is kept."))
	}
	return t, nil
}
