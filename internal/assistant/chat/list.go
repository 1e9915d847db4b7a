package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"srelens/internal/store"
)

const (
	defaultPage = 50
	maxPage     = 200
	// maxListed is how far back a list or a search reaches.
	maxListed      = 5000
	maxQueryLength = 200
)

// Query chooses a page of a list.
type Query struct {
	Words         string // must all occur in the title, the questions or the answers
	Limit, Offset int
}

// Page is part of a list.
type Page struct {
	Items []Summary `json:"items"`
	More  bool      `json:"more"`
}

// List returns the caller's conversations: the pinned first, then the latest.
// Those whose sources they may no longer read show only what they wrote themselves.
func (s *Service) List(ctx context.Context, c Caller, q Query) (Page, error) {
	readable := c.readability(ctx)
	return s.page(ctx, c.owner().listKey(), q, func(id string) (Summary, string, error) {
		h, words, err := s.entry(ctx, c.owner(), id, q)
		if err == nil && !readable(h) {
			h.Verdict, h.Finding, words = "", "", ""
		}
		return h.Summary, words, err
	})
}

// readability returns a check that asks once about each set of sources.
func (c Caller) readability(ctx context.Context) func(head) bool {
	known := map[string]bool{}
	return func(h head) bool {
		key := fmt.Sprintf("%q", h.Sources)
		if _, ok := known[key]; !ok {
			known[key] = c.mayRead(ctx, h.Sources) == nil
		}
		return known[key]
	}
}

// entry reads a conversation's head and, for a search, its words.
func (s *Service) entry(ctx context.Context, o owner, id string, q Query) (h head, words string, err error) {
	var fields []string
	for n := 0; q.Words != "" && n < maxTurns; n += turnsPerWords {
		fields = append(fields, wordsField(n))
	}
	h, record, err := s.read(ctx, o, id, fields...)
	for _, field := range fields {
		var part string
		err = cmp.Or(err, store.Decode(record[field], &part))
		words += part
	}
	return h, words, err
}

// page walks a list, leaving out what read does not find.
func (s *Service) page(ctx context.Context, key string, q Query, read func(id string) (Summary, string, error)) (Page, error) {
	if q.Limit < 0 || q.Limit > maxPage || q.Offset < 0 {
		return Page{}, invalid("the limit must be from 1 to %d, and the offset at least 0", maxPage)
	}
	if err := checkLength("the search", q.Words, maxQueryLength); err != nil {
		return Page{}, err
	}
	ids, err := s.store.Members(ctx, key)
	if err != nil {
		return Page{}, err
	}
	page, wanted := Page{Items: []Summary{}}, strings.Fields(fold(q.Words))
	for _, id := range slices.Backward(ids[max(0, len(ids)-maxListed):]) {
		summary, words, err := read(id)
		if errors.Is(err, ErrNotFound) {
			continue
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return Page{}, err
		}
		text := fold(summary.Title + "\n" + words)
		switch {
		case slices.ContainsFunc(wanted, func(word string) bool { return !strings.Contains(text, word) }):
		case q.Offset > 0:
			q.Offset--
		case len(page.Items) == cmp.Or(q.Limit, defaultPage):
			page.More = true
			return page, nil
		default:
			page.Items = append(page.Items, summary)
		}
	}
	return page, nil
}

// fold makes text compare equal whatever its case and Unicode form.
func fold(text string) string { return cases.Fold().String(norm.NFKC.String(text)) }
