package chat

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"srelens/internal/app/report"
	"srelens/internal/diagnose"
	"srelens/internal/store"
	"srelens/internal/telemetry/lookup"
)

const (
	maxContextBytes = 8000
	titleWidth      = 80
)

// request is a run to start.
type request struct {
	kind           Kind
	question       string
	conversationID string
	timezone       string
	context        Context
	replaceContext bool
	key            string          // the idempotency key
	repeats        string          // the turn that a check runs again
	checked        diagnose.Report // the diagnosis that a check runs again
	investigation  string          // that of the turn that a check runs again
	alone          bool            // it belongs to no conversation
	alert          *Alert
	work           work
}

func newID() string { return strings.ToLower(rand.Text()) }

// launch checks all that can refuse a run, then starts it.
func (s *Service) launch(ctx context.Context, c Caller, req request, t ticket) (*Stream, error) {
	r, err := s.prepare(ctx, c, req, t)
	if err != nil {
		return nil, err
	}
	if r.turn.Kind == KindInvestigate {
		if err := r.settleSubject(ctx); err != nil {
			return nil, err
		}
	}
	account := s.meter.Resolve(ctx, c.Account())
	if r.turn.Kind == KindChat {
		if err := s.meter.CheckTokens(ctx, account); err != nil {
			return nil, err
		}
		if err := r.checkPicked(ctx); err != nil {
			return nil, err
		}
	}
	if err := s.meter.Admit(ctx, account); err != nil {
		return nil, err
	}
	if sources, err := c.sourcesOf(ctx, r.turn.Context); err == nil { // or else each visit asks again
		r.askedFrom = sources
	}
	if err := s.reserve(); err != nil {
		return nil, err
	}
	if err := r.begin(ctx); err != nil {
		s.working.Done()
		return nil, err
	}
	life, cancel := context.WithCancelCause(s.life)
	r.cancel = cancel
	s.hold(r)
	go func() {
		defer s.working.Done()
		defer cancel(nil)
		r.execute(life, req.work)
	}()
	return &Stream{RunID: r.id, ConversationID: r.conversationID, svc: s, caller: c, run: r, trusted: true}, nil
}

func (s *Service) prepare(ctx context.Context, c Caller, req request, t ticket) (*run, error) {
	if n := len(req.context.text()); n > maxContextBytes {
		return nil, invalid("the context has %d bytes; the limit is %d", n, maxContextBytes)
	}
	req.question, req.context = c.mask(req.question), req.context.masked(c.mask)
	if _, err := lookup.Keys(req.context.Scope); err != nil { // every tool would refuse it, in follow-ups too
		return nil, &FieldError{"scope", errors.New(report.Clip(err.Error(), 300))}
	}
	if err := s.CheckPause(ctx, c); err != nil {
		return nil, err
	}
	r := &run{svc: s, caller: c, id: t.Run, ticket: t, conversationID: req.conversationID, alert: req.alert, stepped: make(chan struct{}, 1)}
	var err error
	if req.conversationID != "" {
		r.past, err = s.recall(ctx, c, req.conversationID)
		if r.degraded = errors.Is(err, store.ErrUnavailable); err != nil && !r.degraded {
			return nil, err
		}
	}
	if r.alone = req.alone; req.kind == KindCheck {
		r.past.investigations = []string{req.investigation}
	}
	switch {
	case req.replaceContext:
	case req.kind == KindChat && req.context.text() == "":
		req.context = r.past.last.Context
	case len(req.context.Scope) == 0:
		req.context.Scope = r.past.last.Context.Scope
	}
	zone, err := loadZone(cmp.Or(req.timezone, r.past.last.Timezone), c.DefaultZone())
	if err != nil {
		return nil, err
	}
	r.setting = Setting{RunID: r.id, Zone: zone, Scope: req.context.Scope, Baseline: req.checked.Baseline, Figures: req.checked.Figures, Drew: r.log.addSources}
	r.setting.Alert = cmp.Or(req.context.Alert, req.context.Labels["alertname"])
	if alert := cmp.Or(req.alert, r.past.head.Alert); alert != nil {
		r.setting.Alert, r.setting.RunbookURL = alert.Name, alert.RunbookURL
	}
	r.turn = Turn{
		ID: r.id, Kind: req.kind, Question: req.question, Timezone: zone.String(), Context: req.context,
		StartedAt: time.Now().UTC(), Steps: []Step{},
	}
	return r, nil
}

func loadZone(name string, otherwise *time.Location) (*time.Location, error) {
	if name == "" {
		return otherwise, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, invalid("%.64q is not a time zone; use a name such as Europe/Berlin or UTC", name)
	}
	return zone, nil
}

// begin stores the turn and announces the run. If storage is down, the run
// goes ahead in memory, without the conversation's past; see storeApart.
func (r *run) begin(ctx context.Context) error {
	if !r.degraded && !r.caller.Anonymous && !r.alone {
		err := r.storeStart(ctx)
		if r.degraded = errors.Is(err, store.ErrUnavailable); err != nil && !r.degraded {
			return err
		}
		r.stored = err == nil
	}
	if r.degraded {
		r.past = past{head: head{Summary: r.past.head.Summary, Sources: r.past.head.Sources}}
	}
	info := RunInfo{ID: r.id, ConversationID: r.conversationID, Kind: r.turn.Kind, Question: r.turn.Question, Context: r.turn.Context, StartedAt: r.turn.StartedAt}
	if err := r.log.add(Event{Type: Started, Run: &info, Degraded: r.degraded}, r.past.head.Sources...); err != nil {
		return err
	}
	if r.stored {
		_ = r.storeEvents(ctx) // so that any replica knows the run; keep tries again
	}
	return nil
}

func (r *run) storeStart(ctx context.Context) error {
	fields, err := store.Pack(map[string]any{turnField(r.id): r.turn, r.wordsField(): r.words()})
	if err != nil {
		return err
	}
	if err := r.renewLease(ctx); err != nil {
		return err
	}
	if r.conversationID == "" {
		return r.create(ctx, fields)
	}
	h, err := r.svc.update(ctx, r.caller, r.conversationID, fields, func(h *head) error {
		if h.lastTurn() != r.past.head.lastTurn() || h.Running != r.past.head.Running {
			return ErrBusy
		}
		h.Index = r.past.head.Index
		h.Index.note(len(h.Turns), r.turn)
		h.Turns, h.Running, h.UpdatedAt = append(h.Turns, r.id), true, r.turn.StartedAt
		r.noteAskedFrom(h)
		return nil
	})
	if err == nil {
		_ = r.svc.refer(ctx, r.caller, h) // done again as the turn ends
	}
	return err
}

// newHead begins a conversation with this run.
func (r *run) newHead(id string) head {
	t := r.snapshot()
	h := head{Owner: r.caller.Login, Turns: []string{r.id}, Running: true, Summary: Summary{
		ID: id, Title: report.Clip(t.Question, titleWidth), CreatedAt: t.StartedAt, UpdatedAt: t.StartedAt, Alert: r.alert,
	}}
	if r.alert != nil {
		h.Title = report.Clip(r.alert.Name, titleWidth)
	}
	r.noteAskedFrom(&h)
	return h
}

func (r *run) create(ctx context.Context, fields store.Record) error {
	h := r.newHead(newID())
	if err := r.svc.write(ctx, r.caller, h, "", fields); err != nil {
		return err
	}
	r.conversationID = h.ID
	_ = r.svc.refer(ctx, r.caller, h) // done again as the turn ends
	return nil
}

// noteAskedFrom keeps the context's sources, which a deletion in Grafana would make unknown.
func (r *run) noteAskedFrom(h *head) {
	if len(r.askedFrom) > 0 {
		h.AskedFrom = with(h.AskedFrom, r.id, r.askedFrom)
	}
}
