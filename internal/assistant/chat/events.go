package chat

import (
	"encoding/json"
	"sync"
	"time"

	"srelens/internal/assistant/agent"
	"srelens/internal/evidence"
)

// The types of event, beside the agent's.
const (
	// Started is always first.
	Started agent.EventType = "run"
	// Progress says what a tool that is still running has found so far.
	Progress agent.EventType = "progress"
)

// Event is one step of a run, as a client sees it.
type Event struct {
	Type   agent.EventType `json:"type"`
	Run    *RunInfo        `json:"run,omitempty"`
	Text   string          `json:"text,omitempty"`
	Tool   *Step           `json:"tool,omitempty"`
	Result *agent.Result   `json:"result,omitempty"`
	// InvestigationID, on the last event, is the turn's.
	InvestigationID string `json:"investigation_id,omitempty"`
	// Degraded says, on the first event, that the run has no history or personal
	// context, and on the last, that its turn is not stored.
	Degraded bool `json:"degraded,omitempty"`
}

// RunInfo introduces a run.
type RunInfo struct {
	ID             string    `json:"id"`
	ConversationID string    `json:"conversation_id,omitempty"`
	Kind           Kind      `json:"kind"`
	Question       string    `json:"question"`
	Context        Context   `json:"context,omitzero"`
	StartedAt      time.Time `json:"started_at"`
}

// Frame is an event ready to send. Its JSON form is stored.
type Frame struct {
	ID   int             `json:"id"` // from 1, without gaps
	Type agent.EventType `json:"type"`
	Data json.RawMessage `json:"data"` // an Event, on one line
}

// textInterval is how long text is gathered into one event.
const textInterval = 50 * time.Millisecond

// eventLog holds a run's events in memory. Readers pull from it, so one that
// stops reading holds up nothing.
type eventLog struct {
	mu      sync.Mutex
	frames  []Frame
	sources []evidence.Source // of the conversation, up to the last frame
	text    []byte            // not yet in a frame
	draft   []byte            // all the text since the last discard
	grown   chan struct{}     // closed by the next frame
}

// add appends an event that draws on the given sources.
func (l *eventLog) add(e Event, sources ...evidence.Source) error {
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.flushText()
	if e.Type == agent.Discard {
		l.draft = nil
	}
	l.sources = withSources(l.sources, sources)
	l.append(e.Type, data)
	return nil
}

// addSources notes sources that the events to come may draw on.
func (l *eventLog) addSources(sources ...evidence.Source) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sources = withSources(l.sources, sources)
}

// shown returns the provisional answer, as a client has it.
func (l *eventLog) shown() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.draft)
}

func (l *eventLog) addText(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.text) == 0 {
		time.AfterFunc(textInterval, func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.flushText()
		})
	}
	l.text, l.draft = append(l.text, text...), append(l.draft, text...)
}

func (l *eventLog) flushText() {
	if len(l.text) > 0 {
		data, _ := json.Marshal(Event{Type: agent.Text, Text: string(l.text)}) // any string can be encoded
		l.text = l.text[:0]
		l.append(agent.Text, data)
	}
}

func (l *eventLog) append(t agent.EventType, data []byte) {
	l.frames = append(l.frames, Frame{ID: len(l.frames) + 1, Type: t, Data: data})
	if l.grown != nil {
		close(l.grown)
		l.grown = nil
	}
}

// batch is the part of a run's events that follows some id.
type batch struct {
	frames  []Frame
	sources []evidence.Source
	last    bool // no more will come
}

// after returns the frames after id, and a channel that the next one closes.
func (l *eventLog) after(id int) (batch, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.grown == nil {
		l.grown = make(chan struct{})
	}
	n := len(l.frames)
	return batch{frames: l.frames[min(id, n):n:n], sources: l.sources, last: n > 0 && l.frames[n-1].Type == agent.Done}, l.grown
}

func (l *eventLog) ended() bool {
	b, _ := l.after(0)
	return b.last
}
