package investigation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"srelens/internal/assistant/chat"
	"srelens/internal/diagnose"
	"srelens/internal/store"
)

// An investigation is one record in the store: this field, and one for each turn.
const headField = "head"

func turnField(id string) string { return "turn:" + id }

const maxNoteLength = 2000

// Service is an org's investigations as one caller may see and change them. It
// holds nothing itself, and is safe for concurrent use.
type Service struct {
	chat   *chat.Service
	store  store.Store
	caller chat.Caller
}

// For returns the service for a caller.
func For(conversations *chat.Service, c chat.Caller) Service {
	return Service{conversations, conversations.Store(), c}
}

func (s Service) key(parts ...string) string {
	return store.Key(s.caller.Org, append([]string{"incidents"}, parts...)...)
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", chat.ErrInvalid, fmt.Sprintf(format, args...))
}

// read returns a record and its stored form, whoever asks.
func (s Service) read(ctx context.Context, id string) (r Record, stored string, _ error) {
	fields, err := s.store.Get(ctx, s.key("record", id), headField)
	if err != nil {
		return r, "", err
	}
	if fields[headField] == "" {
		return r, "", chat.ErrNotFound
	}
	err = store.Decode(fields[headField], &r)
	return r, fields[headField], err
}

// mayRead refuses a record without sources: there is nothing to check a reader against.
func (s Service) mayRead(ctx context.Context, r Record) error {
	switch {
	case len(r.Sources) == 0:
		return chat.ErrNotFound
	case s.caller.MayRead == nil || s.caller.MayRead(ctx, r.Sources) != nil:
		return chat.ErrForbidden
	}
	return nil
}

// Get returns a record that the caller may read.
func (s Service) Get(ctx context.Context, id string) (Record, error) {
	r, _, err := s.read(ctx, id)
	if errors.Is(err, chat.ErrNotFound) {
		if err = s.migrate(ctx, id); err == nil {
			r, _, err = s.read(ctx, id)
		}
	}
	if err == nil {
		err = s.mayRead(ctx, r)
	}
	if err != nil {
		return Record{}, err
	}
	return r, nil
}

// Put changes a record, which it starts if need be, and adds finished turns to
// it. It checks no rights. change may be called more than once.
func (s Service) Put(ctx context.Context, id string, change func(*Record), turns ...chat.Turn) (Record, error) {
	return s.write(ctx, id, true, change, turns)
}

// Update is Put for a record that must exist.
func (s Service) Update(ctx context.Context, id string, change func(*Record), turns ...chat.Turn) (Record, error) {
	return s.write(ctx, id, false, change, turns)
}

func (s Service) write(ctx context.Context, id string, create bool, change func(*Record), turns []chat.Turn) (Record, error) {
	for {
		r, stored, err := s.read(ctx, id)
		now := time.Now().UTC()
		var oldTerms []string
		switch {
		case err == nil:
			oldTerms = r.terms()
		case create && errors.Is(err, chat.ErrNotFound):
			r.ID, r.CreatedAt, r.User, r.Owner = id, now, s.caller.User, s.caller.Login
			r.Expires = now.Add(cmp.Or(s.caller.InvestigationRetention, DefaultRetention))
		default:
			return Record{}, err
		}
		oldTurns := slices.Clone(r.Turns)
		r.UpdatedAt = now
		change(&r)
		values := map[string]any{}
		for _, t := range turns {
			if t, added := r.addTurn(t); added {
				values[turnField(t.ID)] = t
			}
		}
		r.Status = r.status()
		values[headField] = r
		set, err := store.Pack(values)
		if err != nil {
			return Record{}, err
		}
		for _, turn := range without(oldTurns, r.Turns) {
			set[turnField(turn)] = ""
		}
		// The index may name too much, since each reader checks what it finds, but never too little.
		terms := r.terms()
		if err := s.index(ctx, r, without(terms, oldTerms)); err != nil {
			return Record{}, err
		}
		err = s.store.Put(ctx, s.key("record", id), store.Change{If: store.Record{headField: stored}, Set: set, TTL: r.ttl()})
		if err == nil {
			s.unindex(ctx, r, without(oldTerms, terms))
		}
		if !errors.Is(err, store.ErrConflict) {
			return r, err
		}
	}
}

func (r *Record) ttl() time.Duration { return max(time.Until(r.Expires), time.Second) }

func without[T comparable](all, some []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(each T) bool { return slices.Contains(some, each) })
}

// Investigation is a whole investigation.
type Investigation struct {
	Summary
	Details
	ReadOnly bool               `json:"read_only"` // its turns are
	Turns    []chat.Turn        `json:"turns"`
	Similar  []diagnose.Similar `json:"similar,omitempty"`

	record Record
}

// Open returns an investigation with the turns that the caller may read.
func (s Service) Open(ctx context.Context, id string) (Investigation, error) {
	r, err := s.Get(ctx, id)
	if err != nil {
		return Investigation{}, err
	}
	for turn, sources := range r.Restricted {
		if s.caller.MayRead(ctx, sources) == nil {
			r.AddSources(sources...)
			continue
		}
		r.Turns = without(r.Turns, []string{turn})
		r.Diagnoses = slices.DeleteFunc(r.Diagnoses, func(d Diagnosis) bool { return d.Turn == turn })
	}
	in := Investigation{Summary: r.Summary, Details: r.Details, ReadOnly: true, Turns: []chat.Turn{}, record: r}
	for _, turn := range r.Turns {
		t, err := store.Load[chat.Turn](ctx, s.store, s.key("record", id), turnField(turn))
		if err != nil {
			return Investigation{}, err
		}
		if i := slices.IndexFunc(r.Diagnoses, func(d Diagnosis) bool { return d.Turn == turn }); i >= 0 {
			t.Feedback = r.Diagnoses[i].Feedback
		}
		if t.ID != "" { // or else it has just been dropped
			t.InvestigationID = id
			in.Turns = append(in.Turns, t)
		}
	}
	in.Similar, _, err = s.similar(ctx, r.Cause, r.Began, []string{id})
	return in, err
}

// Continue copies an investigation's turns into a new conversation of the caller's, and returns its id.
func (s Service) Continue(ctx context.Context, id string) (string, error) {
	in, err := s.Open(ctx, id)
	if err != nil {
		return "", err
	}
	return s.chat.Adopt(ctx, s.caller, in.Title, in.Turns, in.record.Sources)
}

// Lead returns the turn of a record's leading diagnosis.
func (s Service) Lead(ctx context.Context, r Record) (chat.Turn, error) {
	t, err := store.Load[chat.Turn](ctx, s.store, s.key("record", r.ID), turnField(r.Lead))
	if err == nil && t.ID == "" {
		err = invalid("there is no diagnosis to check again")
	}
	t.InvestigationID = r.ID
	return t, err
}

// Check repeats the leading diagnosis for now, under the rights and quota of the
// service's caller, who must be able to start runs. The check does not end with ctx.
func (s Service) Check(ctx context.Context, id string) error {
	if s.caller.Anonymous {
		return invalid("sign in to run an investigation again")
	}
	r, err := s.Get(ctx, id)
	if err != nil {
		return err
	}
	lead, err := s.Lead(ctx, r)
	if err != nil {
		return err
	}
	stream, err := s.chat.CheckAlone(ctx, s.caller, lead)
	if err != nil {
		return err
	}
	t, err := stream.Wait(ctx)
	if err == nil {
		_, err = t.Report()
	}
	if err == nil && t.InvestigationID == "" {
		err = errors.New("the check found no evidence to keep, or storage failed")
	}
	return err
}

// note checks and masks what a reader writes on an investigation.
func (s Service) note(ctx context.Context, id, text string) (string, error) {
	if s.caller.Anonymous {
		return "", invalid("sign in to change an investigation")
	}
	if n := utf8.RuneCountInString(text); n > maxNoteLength {
		return "", invalid("the text has %d characters; the limit is %d", n, maxNoteLength)
	}
	if text = strings.TrimSpace(text); s.caller.Mask != nil {
		text = s.caller.Mask(text)
	}
	_, err := s.Get(ctx, id)
	return text, err
}

// Resolve records what fixed an incident. An empty text takes that back.
func (s Service) Resolve(ctx context.Context, id, text string) error {
	text, err := s.note(ctx, id, text)
	if err != nil {
		return err
	}
	_, err = s.Update(ctx, id, func(r *Record) {
		if r.Resolution = (Resolution{}); text != "" {
			r.Resolution = Resolution{text, s.caller.Login, r.UpdatedAt}
		}
	})
	return err
}

// Rate marks a turn's diagnosis right or wrong, or the leading one for "". A nil cause keeps the saved one.
func (s Service) Rate(ctx context.Context, id, turn, verdict string, cause *string) error {
	if verdict != "right" && verdict != "wrong" {
		return invalid("the verdict must be right or wrong")
	}
	text, err := s.note(ctx, id, *cmp.Or(cause, new(string)))
	if err != nil {
		return err
	}
	var found bool
	_, err = s.Update(ctx, id, func(r *Record) {
		i := slices.IndexFunc(r.Diagnoses, func(d Diagnosis) bool { return d.Turn == cmp.Or(turn, r.Lead) })
		if found = i >= 0; !found {
			return
		}
		d := &r.Diagnoses[i]
		if d.Feedback.Verdict = verdict; cause != nil {
			d.Feedback.Cause = text
		}
		if d.Turn == r.Lead {
			r.Feedback = d.Feedback
		}
	})
	if err == nil && !found {
		return fmt.Errorf("%w: there is no such diagnosis", chat.ErrNotFound)
	}
	return err
}

// ErrNotYours refuses a deletion.
var ErrNotYours = errors.New("only an administrator, or whoever started an investigation, may delete it")

// Delete removes an investigation, and with it its place in the org's memory.
func (s Service) Delete(ctx context.Context, id string, admin bool) error {
	r, err := s.Get(ctx, id)
	if err != nil {
		return err
	}
	if !admin && (s.caller.Anonymous || r.User != s.caller.User) {
		return ErrNotYours
	}
	return s.remove(ctx, r)
}

func (s Service) remove(ctx context.Context, r Record) error {
	if err := s.store.Delete(ctx, s.key("record", r.ID)); err != nil {
		return err
	}
	s.unindex(ctx, r, r.terms())
	return nil
}
