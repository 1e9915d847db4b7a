package investigation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"srelens/internal/assistant/chat"
	"srelens/internal/diagnose"
)

// The index is a set for each term and month, so that a page of the latest
// reads little however many there are. A term is a filter's value, or the start of a word.

const (
	everything    = "all"
	prefixLength  = 4
	maxWordsBytes = 6000
	// maxRead is how many records one list reads before it gives up looking.
	maxRead        = 5000
	defaultPage    = 50
	maxQueryLength = 200
)

func (r *Record) month() string { return r.CreatedAt.UTC().Format("2006-01") }

// member sorts by the time of creation.
func (r *Record) member() string { return fmt.Sprintf("%016x %s", r.CreatedAt.UnixMicro(), r.ID) }

// filters lists the terms that a Query's fields are matched against.
func (r *Record) filters() []string {
	terms := []string{everything, "status " + string(r.Status), "service " + r.Service, "service " + r.Cause.Service, "kind " + string(r.Cause.Kind)}
	if r.noted() {
		terms = append(terms, noted)
	}
	for _, a := range r.Alerts {
		terms = append(terms, "alert "+a.Key, "service "+a.Service, "label alertname="+a.Name)
	}
	// Those of a storm's later alerts would cost more than they find.
	for _, a := range r.Alerts[:min(len(r.Alerts), 20)] {
		for name, value := range a.Labels {
			terms = append(terms, "label "+name+"="+value)
		}
	}
	return slices.DeleteFunc(terms, func(term string) bool { return strings.HasSuffix(term, " ") })
}

func (r *Record) text() string {
	parts := []string{r.Title, r.Finding, r.Failure, r.Resolution.Text, r.Feedback.Cause, r.Words}
	for _, a := range r.Alerts {
		parts = append(parts, a.Name, a.Summary)
	}
	return strings.Join(parts, "\n")
}

var (
	// word leaves out the scripts that are written without spaces: those are searched without the index.
	word = regexp.MustCompile(`[\p{Latin}\p{Cyrillic}\p{Greek}]+`)
	hump = regexp.MustCompile(`(\p{Ll})(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll})`)
)

// fold makes text compare equal whatever its case and Unicode form.
func fold(text string) string { return cases.Fold().String(norm.NFKC.String(text)) }

func clip(text string, length int) string { return fmt.Sprintf("%.*s", length, text) }

func wordTerms(text string) (terms []string) {
	for _, w := range word.FindAllString(fold(text), -1) {
		if utf8.RuneCountInString(w) >= prefixLength {
			terms = append(terms, "word "+clip(w, prefixLength))
		}
	}
	return terms
}

func (r *Record) terms() []string {
	text := r.text()
	terms := slices.Concat(r.filters(), wordTerms(text), wordTerms(hump.ReplaceAllString(text, "$1$3 $2$4")))
	slices.Sort(terms)
	return slices.Compact(terms)
}

func (s Service) index(ctx context.Context, r Record, terms []string) error {
	for _, term := range terms {
		if _, err := s.store.Join(ctx, s.key("index", r.month(), term), r.member(), r.ttl(), 0); err != nil {
			return err
		}
	}
	if !slices.Contains(terms, everything) {
		return nil
	}
	// With the day of expiry, a shorter retention does not hide the month's other records.
	_, err := s.store.Join(ctx, s.key("months"), r.month()+" "+r.Expires.Format("2006-01-02"), r.ttl()+day, 0)
	return err
}

// unindex ignores failures: what it leaves is skipped by readers, and expires.
func (s Service) unindex(ctx context.Context, r Record, terms []string) {
	for _, term := range terms {
		if s.store.Leave(ctx, s.key("index", r.month(), term), r.member()) != nil {
			return
		}
	}
}

// members returns a month's ids that have all the terms, the latest first.
func (s Service) members(ctx context.Context, month string, terms []string) (ids []string, _ error) {
	var found []string
	for i, term := range terms {
		members, err := s.store.Members(ctx, s.key("index", month, term))
		if err != nil {
			return nil, err
		}
		if slices.Sort(members); i > 0 {
			members = slices.DeleteFunc(found, func(m string) bool { _, ok := slices.BinarySearch(members, m); return !ok })
		}
		if found = members; len(found) == 0 {
			break
		}
	}
	for _, member := range slices.Backward(found) {
		_, id, _ := strings.Cut(member, " ")
		ids = append(ids, id)
	}
	return slices.Compact(ids), nil
}

// find yields, the latest first, the records that the index has under all the
// terms and that the caller may read. It reads at most limit. Put the rarest term first.
func (s Service) find(ctx context.Context, limit int, terms ...string) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		months, err := s.store.Members(ctx, s.key("months"))
		if err != nil {
			yield(Record{}, err)
			return
		}
		for i := range months {
			months[i], _, _ = strings.Cut(months[i], " ")
		}
		slices.Sort(months)
		readable, seen := map[string]bool{}, map[string]bool{}
		for _, month := range slices.Backward(slices.Compact(months)) {
			ids, err := s.members(ctx, month, terms)
			if err != nil {
				yield(Record{}, err)
				return
			}
			for _, id := range ids {
				if len(seen) == limit {
					return
				}
				r, _, err := s.read(ctx, id)
				if errors.Is(err, chat.ErrNotFound) || seen[id] {
					continue
				}
				if err = cmp.Or(err, ctx.Err()); err != nil {
					yield(Record{}, err)
					return
				}
				seen[id] = true
				sources := fmt.Sprintf("%q", r.Sources)
				if _, known := readable[sources]; !known {
					readable[sources] = s.mayRead(ctx, r) == nil
				}
				if readable[sources] && !yield(r, nil) {
					return
				}
			}
		}
	}
}

// Query chooses a page of investigations. Each part that is set must hold.
type Query struct {
	chat.Query
	Alert   string // an alert's key
	Service string // the one asked about, alerted on or blamed
	Kind    diagnose.FaultKind
	Status  Status
	Labels  []string // each name=value
}

// Page is part of a list.
type Page struct {
	Items []Summary `json:"items"`
	More  bool      `json:"more"`
}

func (q Query) filters() (terms []string, _ error) {
	if q.Status != "" && !slices.Contains(Statuses, q.Status) {
		return nil, invalid("the status must be one of %v", Statuses)
	}
	if n := utf8.RuneCountInString(q.Words + strings.Join(q.Labels, "")); n > maxQueryLength {
		return nil, invalid("the search has %d characters; the limit is %d", n, maxQueryLength)
	}
	for _, label := range q.Labels {
		if !strings.Contains(label, "=") {
			return nil, invalid("a label is written NAME=VALUE")
		}
		terms = append(terms, "label "+label)
	}
	terms = append(terms, "alert "+q.Alert, "service "+q.Service, "kind "+string(q.Kind), "status "+string(q.Status))
	return slices.DeleteFunc(terms, func(term string) bool { return strings.HasSuffix(term, " ") }), nil
}

// List returns the investigations that the caller may read, the latest first.
func (s Service) List(ctx context.Context, q Query) (Page, error) {
	filters, err := q.filters()
	if err != nil {
		return Page{}, err
	}
	if err := s.migrateAll(ctx); err != nil {
		return Page{}, err
	}
	terms := slices.Concat(filters, wordTerms(q.Words))
	if len(terms) == 0 {
		terms = []string{everything}
	}
	page, words := Page{Items: []Summary{}}, strings.Fields(fold(q.Words))
	for r, err := range s.find(ctx, maxRead, terms...) {
		switch {
		case err != nil:
			return Page{}, err
		case len(without(filters, r.filters())) > 0 || !r.says(words):
		case q.Offset > 0:
			q.Offset--
		case len(page.Items) == cmp.Or(q.Limit, defaultPage):
			page.More = true
			return page, nil
		default:
			page.Items = append(page.Items, r.Summary)
		}
	}
	return page, nil
}

func (r *Record) says(words []string) bool {
	if len(words) == 0 {
		return true
	}
	text := fold(r.text())
	return !slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(text, w) })
}
