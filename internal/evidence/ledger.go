package evidence

import (
	"slices"
	"strconv"
	"strings"
	"sync"
)

// MaxHeld is how many pieces of evidence a ledger keeps. Past it the oldest are
// forgotten; their ids are never given again.
const MaxHeld = 1000

// Ledger numbers and holds the evidence of one conversation or MCP session. It
// is safe for concurrent use, and its zero value is an empty ledger.
type Ledger struct {
	mu   sync.Mutex
	held []Evidence
	last int
}

// NewLedger returns a ledger that continues after the stored evidence.
func NewLedger(stored ...Evidence) *Ledger {
	l := &Ledger{held: slices.Clone(stored)}
	for _, e := range stored {
		l.last = max(l.last, NumberOf(e.ID))
	}
	return l
}

// NumberOf returns the 7 of E7, and 0 for what is not an id.
func NumberOf(id string) int {
	n, err := strconv.Atoi(strings.TrimPrefix(id, "E"))
	if err != nil {
		return 0
	}
	return n
}

// Add gives the items consecutive ids, in place of any they have, and returns
// the numbered copies.
func (l *Ledger) Add(items ...Evidence) []Evidence {
	l.mu.Lock()
	defer l.mu.Unlock()
	items = slices.Clone(items)
	for i := range items {
		l.last++
		items[i].ID = "E" + strconv.Itoa(l.last)
	}
	l.held = append(l.held, items...)
	l.held = slices.Delete(l.held, 0, max(0, len(l.held)-MaxHeld))
	return items
}

// All returns the evidence held, oldest first. It is never nil.
func (l *Ledger) All() []Evidence {
	l.mu.Lock()
	defer l.mu.Unlock()
	return append([]Evidence{}, l.held...)
}
