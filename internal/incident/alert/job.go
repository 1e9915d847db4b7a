package alert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/chat"
	"srelens/internal/assistant/quota"
	"srelens/internal/incident/investigation"
	"srelens/internal/incident/notify"
	"srelens/internal/store"
)

const (
	progressField = "progress"
	// maxStarts ends a job that keeps taking its replica down with it.
	maxStarts = 3
	// question holds nothing of the alert, whose text reaches the model only as data.
	question = "An alert fired, and the diagnosis above was run for it. Check that diagnosis, and say in a few sentences " +
		"what is most likely wrong and what the engineer on call should look at first."
)

// progress is stored after each step, so that a job goes on from where it was left.
type progress struct {
	Conversation string         `json:"conversation,omitempty"`
	Record       string         `json:"record,omitempty"` // the investigation's id
	Starts       int            `json:"starts,omitempty"` // of the step under way
	Message      notify.Message `json:"message,omitzero"` // has a verdict once the diagnosis is over
	Asked        bool           `json:"asked,omitempty"`
	Notified     []string       `json:"notified,omitempty"`
	Ended        bool           `json:"ended,omitempty"`
}

func (p progress) failed() bool { return p.Message.Verdict == notify.Failed }

// job is one worker's attempt at a piece of work on a group.
type job struct {
	*Service
	id       string
	group    group
	progress progress
	// lastMessage is the id of what an earlier job told the receivers of the group.
	lastMessage string
}

// firing is the id of the job that first investigated the group.
func (j *job) firing() string { return cmp.Or(j.group.Follows, j.id) }

func (j *job) records(access Access) investigation.Service {
	return investigation.For(j.Chat, access.Caller)
}

func (j *job) progressKey() string { return j.key("progress", j.id) }

func (j *job) save(ctx context.Context) error {
	fields, err := store.Pack(map[string]any{progressField: j.progress})
	if err != nil {
		return err
	}
	// It outlasts any job that is still worth doing, but not the memory of its group.
	return j.store.Put(ctx, j.progressKey(), store.Change{Set: fields, TTL: 2 * maxWait})
}

type step func(context.Context, Access) error

// run does the steps that remain, each under the rights that hold as it starts.
func (j *job) run(ctx context.Context) error {
	steps := []step{j.diagnose, j.ask, j.announce}
	switch j.group.Task {
	case check:
		steps = []step{j.check}
	case conclude:
		steps = []step{j.conclude}
	case resolve:
		steps = []step{j.resolve}
	}
	for _, step := range steps {
		access, err := j.Access(ctx, j.group.Account)
		if err != nil {
			return err
		}
		if j.Chat.Paused(ctx, access.Caller) {
			return chat.ErrPaused
		}
		if err := step(ctx, access); err != nil {
			return err
		}
	}
	return nil
}

// ask adds the agent's answer. The diagnosis is sent without it if need be.
func (j *job) ask(ctx context.Context, access Access) error {
	m := &j.progress.Message
	if !access.Config.Alerts.UseModel || j.progress.Asked || j.progress.failed() || m.Event == notify.Joined {
		return nil
	}
	turn, err := j.turn(ctx, access, func() (*chat.Stream, error) {
		return j.Chat.Ask(ctx, access.Caller, chat.Question{Question: question, ConversationID: j.progress.Conversation, Context: chat.Context{
			From: m.Window.From.Format(time.RFC3339), To: m.Window.To.Format(time.RFC3339), Service: m.Service, Alert: m.Alert.Name, Labels: m.Alert.Labels,
		}})
	})
	var note string
	switch {
	case passing(err):
		return err
	case err != nil:
		note = fmt.Sprint("The model was not asked: ", err)
	case !slices.Contains([]agent.StopReason{agent.Answered, agent.RoundLimit}, turn.Result.StopReason):
		note = fmt.Sprintf("The model did not finish (%s).", turn.Result.StopReason)
	case len(turn.Result.Unsupported) > 0:
		note = fmt.Sprintf("The evidence does not support %d of the model's claims.", len(turn.Result.Unsupported))
		fallthrough
	default:
		m.Answer = turn.Result.Answer
	}
	if note != "" {
		m.Notes = slices.Insert(m.Notes, 0, note)
	}
	if err := j.addTurn(ctx, access, turn, func(r *investigation.Record) { addNotes(r, note) }); err != nil {
		return err
	}
	j.progress.Asked = true
	return j.save(ctx)
}

// addTurn changes the job's record, unless that has been deleted, and adds a turn if it ran.
func (j *job) addTurn(ctx context.Context, access Access, turn chat.Turn, change func(*investigation.Record)) error {
	_, err := j.records(access).Update(ctx, j.progress.Record, func(r *investigation.Record) {
		r.AddSources(turn.Sources...)
		change(r)
	}, finished(turn)...)
	if errors.Is(err, chat.ErrNotFound) {
		return nil
	}
	return err
}

func finished(turn chat.Turn) []chat.Turn {
	if turn.Result == nil {
		return nil
	}
	return []chat.Turn{turn}
}

func addNotes(r *investigation.Record, notes ...string) {
	for _, note := range notes {
		if note != "" && !slices.Contains(r.Notes, note) {
			r.Notes = append(r.Notes, note)
		}
	}
}

var (
	errInterrupted = errors.New("the run was interrupted")
	errGivenUp     = fmt.Errorf("it was interrupted %d times", maxStarts)
)

// turn starts a run and waits for it. It stops one that it cannot see through.
func (j *job) turn(ctx context.Context, access Access, start func() (*chat.Stream, error)) (chat.Turn, error) {
	if j.progress.Starts >= maxStarts {
		return chat.Turn{}, errGivenUp
	}
	stream, err := start()
	if err != nil {
		return chat.Turn{}, err
	}
	var turn chat.Turn
	if err = store.ErrUnavailable; stream.ConversationID != "" {
		j.progress.Conversation = stream.ConversationID
		j.progress.Starts++
		err = j.save(ctx)
	}
	if err == nil {
		turn, err = stream.Wait(ctx)
	}
	if err != nil {
		_ = j.Chat.Cancel(context.WithoutCancel(ctx), access.Caller, stream.RunID) // it is on this replica
		return turn, fmt.Errorf("%w: %w", errInterrupted, err)
	}
	if stop := turn.Result.StopReason; stop == agent.Interrupted || stop == agent.Cancelled {
		return turn, fmt.Errorf("%w: %s", errInterrupted, turn.Result.Answer)
	}
	return turn, nil
}

// passing reports whether err is worth waiting out. The day's tokens are not.
func passing(err error) bool {
	if exceeded, ok := errors.AsType[*quota.Exceeded](err); ok {
		return exceeded.Limit == quota.RequestsPerMinute
	}
	return slices.ContainsFunc([]error{errInterrupted, store.ErrUnavailable, chat.ErrBusy, chat.ErrPaused, context.Canceled},
		func(target error) bool { return errors.Is(err, target) })
}
