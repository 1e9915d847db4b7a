package runbook

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"srelens/internal/assistant/chat"
	"srelens/internal/store"
)

const maxStored = 200

// Written is a runbook that was written on the page. Its JSON form is stored and served.
type Written struct {
	Name      string    `json:"name"`
	Title     string    `json:"title"`
	Text      string    `json:"text"`
	UpdatedBy string    `json:"updated_by"`
	UpdatedAt time.Time `json:"updated_at"`
}

// Shelf is the runbooks that an org keeps in the store, all in one record.
type Shelf struct {
	Store store.Store
	Org   int64
}

func (s Shelf) key() string { return store.Key(s.Org, "runbooks") }

// List returns them all, by name.
func (s Shelf) List(ctx context.Context) ([]Written, error) {
	record, err := s.Store.Get(ctx, s.key())
	if err != nil {
		return nil, err
	}
	byName, err := store.Unpack[Written](record)
	all := slices.AppendSeq([]Written{}, maps.Values(byName))
	slices.SortFunc(all, func(a, b Written) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN _.-]*$`)

// Save stores a runbook. It fails with chat.ErrChanged if a previous text is given and another is stored.
func (s Shelf) Save(ctx context.Context, name, text, login string, previous *string) error {
	record, err := s.Store.Get(ctx, s.key())
	var held Written
	if err = errors.Join(err, store.Decode(record[name], &held)); err != nil {
		return err
	}
	book, err := Parse(name, []byte(text))
	switch {
	case !validName.MatchString(name) || utf8.RuneCountInString(name) > 80:
		return fmt.Errorf("%w: a runbook's name has 1 to 80 letters, digits, spaces, dots, - or _", chat.ErrInvalid)
	case err != nil:
		return fmt.Errorf("%w: the runbook cannot be saved: %w", chat.ErrInvalid, err)
	case len(book.Sections) == 0:
		return fmt.Errorf("%w: the runbook has no text besides its headings", chat.ErrInvalid)
	case held.Name == "" && len(record) >= maxStored:
		return fmt.Errorf("%w: an org can keep %d runbooks", chat.ErrInvalid, maxStored)
	case previous != nil && *previous != held.Text && text != held.Text:
		return chat.ErrChanged
	}
	set, err := store.Pack(map[string]any{name: Written{name, book.Title, text, login, time.Now().UTC()}})
	if err == nil {
		err = s.Store.Put(ctx, s.key(), store.Change{If: store.Record{name: record[name]}, Set: set, TTL: store.Forever})
	}
	if errors.Is(err, store.ErrConflict) {
		return chat.ErrChanged
	}
	return err
}

// Delete removes a runbook, if there is one.
func (s Shelf) Delete(ctx context.Context, name string) error {
	return s.Store.Put(ctx, s.key(), store.Change{Set: store.Record{name: ""}, TTL: store.KeepTTL})
}

// Library returns the stored runbooks, ready to be searched.
func (s Shelf) Library(ctx context.Context) (l Library) {
	all, err := s.List(ctx)
	if err != nil {
		l.Problems = []string{"The stored runbooks could not be read."}
	}
	for _, w := range all {
		if !l.add(w.Name, strings.NewReader(w.Text)) {
			break
		}
	}
	return l
}
