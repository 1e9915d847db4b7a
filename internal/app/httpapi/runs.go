package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"srelens/internal/assistant/chat"
	"srelens/internal/diagnose"
)

const (
	eventStream = "text/event-stream"
	// keepAlive is well under the minute after which proxies drop a silent connection.
	keepAlive = 15 * time.Second
)

// idempotencyKey takes the key bare, or quoted as the IETF draft writes it.
func (c *call) idempotencyKey() string { return strings.Trim(c.r.Header.Get("Idempotency-Key"), `"`) }

func ask(c *call) error {
	question := chat.Question{IdempotencyKey: c.idempotencyKey()}
	if err := c.read(&question); err != nil {
		return err
	}
	if !c.app.HasModel() {
		return Refuse(NotConfigured, "no model is configured; Investigate works without one")
	}
	asker, err := c.asker()
	if err != nil {
		return err
	}
	return c.stream(c.chat.Ask(c.ctx, asker, question))
}

func investigate(c *call) error {
	investigation := chat.Investigation{IdempotencyKey: c.idempotencyKey()}
	if err := c.read(&investigation); err != nil {
		return err
	}
	asker, err := c.asker()
	if err != nil {
		return err
	}
	stream, err := c.chat.Investigate(c.ctx, asker, investigation)
	if err != nil || strings.Contains(c.r.Header.Get("Accept"), eventStream) {
		return c.stream(stream, err)
	}
	turn, err := stream.Wait(c.ctx)
	if err != nil {
		return err
	}
	report, err := turn.Report()
	return c.reply(struct {
		diagnose.Report
		ConversationID string `json:"conversation_id,omitempty"`
	}{report, stream.ConversationID}, asAnswer(err))
}

// asAnswer lets the caller see why a turn has no diagnosis, which is the turn's own answer.
func asAnswer(err error) error {
	if err != nil && refusalOf(err).Code == Internal {
		return Refuse(Unavailable, "%v", err)
	}
	return err
}

func checkAgain(c *call) error {
	asker, err := c.asker()
	if err != nil {
		return err
	}
	return c.stream(c.chat.CheckAgain(c.ctx, asker, c.path("id"), c.path("turn"), c.idempotencyKey()))
}

func proposePanel(c *call) error {
	panel := chat.Panel{IdempotencyKey: c.idempotencyKey()}
	if err := c.read(&panel); err != nil {
		return err
	}
	asker, err := c.asker()
	if err != nil {
		return err
	}
	return c.stream(c.chat.ProposePanel(c.ctx, asker, c.path("id"), panel))
}

func follow(c *call) error {
	after, err := number("the last event's id", cmp.Or(c.r.Header.Get("Last-Event-ID"), c.query("after")), 0, math.MaxInt32, 0)
	if err != nil {
		return err
	}
	return c.stream(c.chat.Follow(c.ctx, c.reader, c.path("id"), after))
}

func cancel(c *call) error { return c.done(c.chat.Cancel(c.ctx, c.reader, c.path("id"))) }

// stream sends a run's events, unless starting it failed. A later failure only
// closes the stream: the client rejoins, and is told then.
func (c *call) stream(stream *chat.Stream, err error) error {
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", eventStream)
	c.w.Header().Set("X-Accel-Buffering", "no") // nginx would hold the events back
	c.begin(http.StatusOK)
	for http.NewResponseController(c.w).Flush() == nil {
		waiting, stop := context.WithTimeout(c.ctx, keepAlive)
		frames, err := stream.Next(waiting)
		quiet := errors.Is(waiting.Err(), context.DeadlineExceeded) && c.ctx.Err() == nil
		stop()
		if err != nil && !quiet {
			break
		}
		if len(frames) == 0 {
			fmt.Fprint(c.w, ": keep-alive\n\n")
		}
		for _, frame := range frames {
			fmt.Fprintf(c.w, "id: %d\nevent: %s\ndata: %s\n\n", frame.ID, frame.Type, frame.Data)
		}
	}
	return nil
}
