package alert

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"srelens/internal/assistant/chat"
	"srelens/internal/diagnose"
	"srelens/internal/evidence"
	"srelens/internal/incident/investigation"
	"srelens/internal/incident/notify"
	"srelens/internal/telemetry"
)

// diagnose examines the group, and files the result or why there is none.
func (j *job) diagnose(ctx context.Context, access Access) error {
	g, m := j.group, &j.progress.Message
	if m.Verdict != "" {
		j.progress.Record = cmp.Or(j.progress.Record, j.progress.Conversation) // release 0.1 began the job
		return nil
	}
	*m = notify.Message{ID: j.id, Event: notify.Diagnosed, Alert: g.Alert, Service: g.Service, Scope: g.Scope, Window: g.window(time.Now())}
	rules, err := access.RuleSources(ctx, g.Rules)
	if err != nil {
		return err
	}
	catalog, err := access.Catalog(ctx, access.zone())
	if err != nil {
		return err
	}
	subject := withKnownEnvironment(ctx, catalog, chat.Subject{Window: m.Window, Service: m.Service, Scope: m.Scope})
	elsewhere := len(subject.Notes) > 0
	subject = Widen(ctx, catalog, access.Config.Scope, subject)
	m.Service, m.Scope, m.Notes = subject.Service, subject.Scope, subject.Notes
	turn, err := j.turn(ctx, access, func() (*chat.Stream, error) {
		return j.Chat.Investigate(ctx, access.Caller, chat.Investigation{
			From: m.Window.From.Format(time.RFC3339), To: m.Window.To.Format(time.RFC3339), Service: m.Service, Scope: m.Scope,
			ConversationID: j.progress.Conversation, Timezone: access.zone().String(), Alert: new(g.alert(j.firing()).Alert),
		})
	})
	if passing(err) {
		return err
	}
	report, missing := turn.Report()
	if err = cmp.Or(err, missing); err != nil {
		m.Verdict, m.Finding = notify.Failed, fmt.Sprint("There is no diagnosis: ", err)
		turn = chat.Turn{}
	} else if m.Describe(report); elsewhere {
		m.Finding = "This may not be the alert's environment. " + m.Finding
	}
	read := slices.Clone(turn.Sources)
	if len(report.Evidence) == 0 { // the reason may name any of them
		read = append(read, sourcesOf(catalog)...)
	}
	if err := j.file(ctx, access, turn, report, rules, read, subject.Notes); err != nil {
		return err
	}
	j.progress.Starts = 0
	return j.save(ctx)
}

func sourcesOf(catalog telemetry.Catalog) (sources []evidence.Source) {
	for _, source := range catalog {
		sources = append(sources, evidence.Source{Kind: evidence.FromDatasource, ID: source.Info().UID})
	}
	return sources
}

// file adds the group to the investigation of its cause, or gives it one of its own.
// rules are the sources of its alerts, and read those of its diagnosis.
func (j *job) file(ctx context.Context, access Access, turn chat.Turn, report diagnose.Report, rules, read []evidence.Source, notes []string) (err error) {
	records, alert, m := j.records(access), j.group.alert(j.firing()), &j.progress.Message
	var joined string
	if j.group.Task != retry && report.Verdict == diagnose.CauseFound {
		// Those who blame one service take turns, so that the second finds the first's record.
		var unlock func()
		if ctx, unlock, err = j.lock(ctx, j.key("filing", investigation.CauseOf(report).Service)); err != nil {
			return err
		}
		defer unlock()
		if joined, err = records.Joinable(ctx, report, alert, rules); err != nil {
			return err
		}
	}
	var r investigation.Record
	if joined != "" && joined != j.firing() {
		m.Event = notify.Joined
		r, err = records.Update(ctx, joined, func(r *investigation.Record) { r.AddAlert(alert) })
	} else {
		r, err = records.Put(ctx, j.firing(), func(r *investigation.Record) {
			r.Title, r.Service, r.Scope, r.Conversation, r.Notes = alert.Name, m.Service, m.Scope, j.progress.Conversation, slices.Clone(notes)
			if j.progress.failed() {
				r.Failure = m.Finding
			}
			r.AddAlert(alert)
			r.AddSources(slices.Concat(rules, read)...)
		}, finished(turn)...)
	}
	if err != nil {
		return err
	}
	// Without a source to check readers against, no one can open it.
	if j.progress.Record = r.ID; len(r.Sources) > 0 {
		m.URL = access.Link(r.ID)
	}
	m.Similar, _, err = records.Similar(ctx, report, r.ID)
	return err
}

// expire leaves a record of a group that waited too long, from which it can be tried again.
func (j *job) expire(ctx context.Context, cause error) error {
	access, err := j.Access(ctx, j.group.Account)
	if err != nil {
		return err
	}
	sources, err := access.RuleSources(ctx, j.group.Rules)
	if err != nil {
		return err
	}
	catalog, err := access.Catalog(ctx, access.zone())
	if err != nil {
		return err
	}
	j.progress.Message = notify.Message{
		Alert: j.group.Alert, Service: j.group.Service, Scope: j.group.Scope, Verdict: notify.Failed, Finding: fmt.Sprint("There is no diagnosis: ", cause),
	}
	if err := j.file(ctx, access, chat.Turn{}, diagnose.Report{}, sources, sourcesOf(catalog), nil); err != nil {
		return err
	}
	return j.remember(ctx)
}

const mostEarlier = 3

// announce tells the receivers of the diagnosis, and starts to follow the group.
func (j *job) announce(ctx context.Context, access Access) error {
	m := j.progress.Message
	if len(j.group.Receivers) > 0 {
		page, err := j.records(access).List(ctx, investigation.Query{Alert: j.group.Alert.Key, Query: chat.Query{Limit: mostEarlier + 1}})
		if err != nil {
			return err
		}
		for _, past := range page.Items {
			if past.ID != j.progress.Record && past.Finding != "" && len(m.Earlier) < mostEarlier {
				m.Earlier = append(m.Earlier, notify.Earlier{Time: past.CreatedAt, Finding: past.Marked(), URL: access.Link(past.ID)})
			}
		}
	}
	if err := j.send(ctx, m); err != nil {
		return err
	}
	if !j.progress.failed() && m.Event != notify.Joined {
		if err := j.watch(ctx, 0); err != nil {
			return err
		}
	}
	return j.remember(ctx)
}
