package chat

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/llm"
	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	"srelens/internal/store"
)

const maxTurns = 200

// past is a conversation as a new turn finds it. So that a late turn costs no more
// than an early one, it holds the latest turns, and reads others when they are cited.
type past struct {
	head    head
	history []llm.Message
	words   string // of the field that the new turn adds to
	last    Turn
	// evidence is that of the latest turn that found any. New evidence is numbered after it.
	evidence []evidence.Evidence
	// investigations are the ids of those that its turns belong to, the latest last.
	investigations []string

	read  func(ctx context.Context, ids ...string) ([]Turn, error)
	turns map[string]Turn // those read so far, by id
}

// recall reads a conversation that can take another turn.
func (s *Service) recall(ctx context.Context, c Caller, id string) (past, error) {
	h, record, err := s.read(ctx, c.owner(), id, historyField)
	if err != nil {
		return past{}, err
	}
	if len(h.Turns) >= maxTurns {
		return past{}, invalid("this conversation has reached %d turns; start a new one", maxTurns)
	}
	if err := c.mayRead(ctx, h.Sources); err != nil {
		return past{}, err
	}
	if h.Running {
		if alive, err := s.alive(ctx, c.owner(), h.lastTurn()); err != nil || alive {
			return past{}, cmp.Or(err, ErrBusy)
		}
	}
	p := past{head: h, turns: map[string]Turn{}, read: func(ctx context.Context, ids ...string) ([]Turn, error) {
		return s.turns(ctx, c.owner(), id, ids...)
	}}
	if err := p.completeIndex(ctx); err != nil {
		return past{}, err
	}
	newest := p.head.turnWith(p.head.Index.lastEvidence())
	if err := p.load(ctx, h.lastTurn(), newest); err != nil {
		return past{}, err
	}
	p.last, p.evidence, p.investigations = p.turns[h.lastTurn()], evidenceOf(p.turns[newest]), p.head.Index.Investigations
	p.words, err = store.Load[string](ctx, s.store, c.owner().conversationKey(id), wordsField(len(h.Turns)))
	return p, errors.Join(err, store.Decode(record[historyField], &p.history))
}

// index is what a new turn must know of all the earlier ones.
type index struct {
	// Evidence holds, for each turn, the highest number given to evidence by its end.
	Evidence       []int    `json:"evidence"`
	Investigations []string `json:"investigations,omitempty"`
}

func (x *index) lastEvidence() int {
	if len(x.Evidence) == 0 {
		return 0
	}
	return x.Evidence[len(x.Evidence)-1]
}

// note adds turn n, counted from 0, or brings it up to date.
func (x *index) note(n int, t Turn) {
	if n > len(x.Evidence) {
		return // an earlier release has rewritten the head; the next turn indexes them all
	}
	x.Evidence = slices.Clip(x.Evidence[:n])
	highest := x.lastEvidence()
	for _, e := range evidenceOf(t) {
		highest = max(highest, evidence.NumberOf(e.ID))
	}
	x.Evidence = append(x.Evidence, highest)
	if t.InvestigationID != "" {
		x.Investigations = slices.Compact(append(slices.Clip(x.Investigations), t.InvestigationID))
	}
}

// turnWith returns the id of the turn that found a piece of evidence, or else of the last.
func (h head) turnWith(number int) string {
	i, _ := slices.BinarySearch(h.Index.Evidence, number)
	return h.Turns[min(i, len(h.Turns)-1)]
}

// completeIndex indexes the turns that came from release 0.1 or from an investigation.
func (p *past) completeIndex(ctx context.Context) error {
	indexed := min(len(p.head.Index.Evidence), len(p.head.Turns))
	if err := p.load(ctx, p.head.Turns[indexed:]...); err != nil {
		return err
	}
	for n := indexed; n < len(p.head.Turns); n++ {
		p.head.Index.note(n, p.turns[p.head.Turns[n]])
	}
	return nil
}

func (p *past) load(ctx context.Context, ids ...string) error {
	ids = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(ids))), func(id string) bool { return p.turns[id].ID != "" })
	if len(ids) == 0 {
		return nil
	}
	turns, err := p.read(ctx, ids...)
	for _, t := range turns {
		p.turns[t.ID] = t
	}
	return err
}

// cited returns the earlier evidence with the given ids. What cannot be read is
// left out, so that an answer which cites it is marked as unsupported.
func (p *past) cited(ctx context.Context, ids []string) []evidence.Evidence {
	if len(p.head.Index.Evidence) == 0 || p.read == nil {
		return nil
	}
	var turns []string
	for _, id := range ids {
		turns = append(turns, p.head.turnWith(evidence.NumberOf(id)))
	}
	_ = p.load(ctx, turns...)
	return slices.DeleteFunc(p.loaded(), func(e evidence.Evidence) bool { return !slices.Contains(ids, e.ID) })
}

func (p *past) loaded() []evidence.Evidence {
	return evidenceOf(slices.Collect(maps.Values(p.turns))...)
}

// concluded returns evidence with what the tools concluded from it, which a follow-up may repeat.
func (p *past) concluded(some []evidence.Evidence) []evidence.Evidence {
	var results []tool.Result
	for _, id := range p.head.Turns {
		for _, step := range p.turns[id].Steps {
			results = append(results, *step.Result)
		}
	}
	return agent.WithConclusions(some, results)
}

// Cited is part of agent.Archive.
func (p *past) Cited(ctx context.Context, ids []string) []evidence.Evidence {
	return p.concluded(p.cited(ctx, ids))
}

// All is part of agent.Archive.
func (p *past) All(ctx context.Context) []evidence.Evidence {
	if p.read != nil {
		_ = p.load(ctx, p.head.Turns...) // as in cited
	}
	return p.concluded(p.loaded())
}
