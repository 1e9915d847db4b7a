package alert

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"srelens/internal/assistant/chat"
	"srelens/internal/config"
	"srelens/internal/incident/investigation"
	"srelens/internal/incident/notify"
	"srelens/internal/store"
)

// Each receiver has a queue of its own, so one that hangs delays only its own messages.

// delivery is a message on its way to one receiver. Its JSON form is stored.
type delivery struct {
	Account string         `json:"account"`
	Record  string         `json:"record"`
	Queued  time.Time      `json:"queued"`
	Message notify.Message `json:"message"`
	// After is the id of the group's message before this one, which must arrive first.
	After string `json:"after,omitempty"`
}

var errNotNext = errors.New("an earlier message of the alert has yet to be sent")

func (s *Service) outbox(receiver string) store.Queue {
	return store.Queue{Store: s.store, Key: s.key("outbox", receiver), Keep: memory}
}

// send queues a message for each of the group's receivers.
func (j *job) send(ctx context.Context, m notify.Message) error {
	m.InvestigationID = j.progress.Record
	for _, name := range j.group.Receivers {
		if slices.Contains(j.progress.Notified, name) {
			continue
		}
		if _, err := j.store.Join(ctx, j.key("outboxes"), name, memory, 0); err != nil {
			return err
		}
		if _, err := push(ctx, j.outbox(name), m.ID, delivery{j.group.Account, j.progress.Record, time.Now(), m, j.lastMessage}); err != nil {
			return err
		}
		j.progress.Notified = append(j.progress.Notified, name)
		if err := j.save(ctx); err != nil {
			return err
		}
	}
	select {
	case j.posted <- struct{}{}:
	default:
	}
	return nil
}

// deliverAll empties the outboxes side by side, until retire is closed or ctx ends.
func (s *Service) deliverAll(ctx context.Context, retire <-chan struct{}) {
	var couriers sync.WaitGroup
	var busy sync.Map
	for pause := time.Duration(0); rest(ctx, retire, s.posted, pause); pause = pollInterval {
		names, _ := s.store.Members(ctx, s.key("outboxes")) // storage reports its own failures
		for _, name := range names {
			if _, taken := busy.LoadOrStore(name, true); taken {
				continue
			}
			couriers.Go(func() {
				defer busy.Delete(name)
				for more := true; more; {
					taken, err := work(ctx, s.outbox(name), func(ctx context.Context, job store.Job) error { return s.deliver(ctx, name, job) })
					more = taken && err == nil
				}
			})
		}
	}
	couriers.Wait()
}

// deliver tells a receiver once, unless its replica dies in the moment between
// the delivery and the record of it. It returns an error if it has to be tried again.
func (s *Service) deliver(ctx context.Context, name string, job store.Job) error {
	var d delivery
	if err := json.Unmarshal(job.Payload, &d); err != nil {
		return err
	}
	if waiting, err := s.store.Members(ctx, s.outbox(name).Key); err != nil {
		return err
	} else if d.After != job.ID && slices.Contains(waiting, d.After) {
		return errNotNext
	}
	access, failure := s.Access(ctx, d.Account)
	receivers := access.Config.Alerts.Receivers
	i := slices.IndexFunc(receivers, func(to config.Receiver) bool { return to.Name == name })
	switch {
	case errors.Is(failure, ErrRefused):
		failure = errors.New("the alert's account has lost its rights")
	case time.Since(d.Queued) > maxWait:
		failure = fmt.Errorf("it could not be sent within %v", maxWait)
	case failure != nil:
		return failure
	case s.Chat.Paused(ctx, access.Caller):
		return chat.ErrPaused
	case i < 0:
		return nil // the receiver has been removed
	default:
		if failure = s.post(ctx, access, receivers[i], d); failure != nil && ctx.Err() != nil {
			return failure
		}
		s.Notified(receivers[i], failure)
	}
	note := investigation.Delivery{Message: job.ID, Receiver: name, Event: string(d.Message.Event), Time: time.Now().UTC()}
	if failure != nil {
		note.Error = notify.Reason(failure)
	}
	// Sending it again would be worse than losing the note.
	_, _ = investigation.For(s.Chat, chat.Caller{Principal: chat.Principal{Org: s.Org}}).
		Update(context.WithoutCancel(ctx), d.Record, func(r *investigation.Record) { r.AddDelivery(note) })
	return nil
}

// post sends a message, in the thread of its investigation if the receiver has one.
func (s *Service) post(ctx context.Context, access Access, to config.Receiver, d delivery) error {
	key := s.key("threads", d.Record)
	field := to.Name + " " + to.Channel
	// Two replicas would each start a thread. If storage fails here, the message still arrives.
	if held, unlock, err := s.lock(ctx, s.key("posting", d.Record, to.Name)); err == nil {
		defer unlock()
		ctx = held
	}
	thread, _ := store.Load[string](ctx, s.store, key, field)
	posted, err := s.sendTo(ctx, to, d.Message.In(access.zone()), thread, access.Mask.Text)
	if thread == "" && posted != "" {
		_ = store.Save(ctx, s.store, key, field, posted, followFor)
	}
	return err
}
