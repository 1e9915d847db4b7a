package investigation

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"srelens/internal/assistant/chat"
	"srelens/internal/diagnose"
	"srelens/internal/evidence"
)

// Joinable returns the id of an investigation whose alerts still fire for the
// cause that a diagnosis found, or "". One that lacks any of the alert's sources
// is passed over, since adding them would hide it from some of its readers.
func (s Service) Joinable(ctx context.Context, report diagnose.Report, alert Alert, sources []evidence.Source) (string, error) {
	cause := CauseOf(report)
	if report.Verdict != diagnose.CauseFound || cause.Service == "" {
		return "", nil
	}
	for r, err := range s.find(ctx, maxCompared, "service "+cause.Service, "status "+string(Open)) {
		if err != nil {
			return "", err
		}
		firesAnew := slices.ContainsFunc(r.Alerts, func(a Alert) bool { return a.Key == alert.Key && a.ID != alert.ID })
		if r.Status == Open && r.Firing() && r.Verdict == diagnose.CauseFound && r.Feedback.Verdict != "wrong" &&
			r.Cause.Same(cause) && r.during(report) && len(without(sources, r.Sources)) == 0 && !firesAnew && len(r.Alerts) < maxAlerts {
			return r.ID, nil
		}
	}
	return "", nil
}

// File keeps the diagnosis of a person's turn, and returns its investigation's
// id. That is the latest of the known ones that it concerns, or else a new one.
func (s Service) File(ctx context.Context, conversation string, known []string, t chat.Turn) (string, error) {
	report, err := t.Report()
	if err != nil || len(report.Evidence) == 0 {
		return "", nil //nolint:nilerr // there is nothing to keep
	}
	id, err := s.concerned(ctx, conversation, known, t.Kind, report)
	if err != nil {
		return "", err
	}
	r, err := s.write(ctx, cmp.Or(id, t.ID), id == "", func(r *Record) {
		if id == "" {
			r.Conversation, r.Service, r.Scope = conversation, t.Context.Service, report.Scope
		}
		if more := without(t.DrewOn(), r.Sources); len(more) > 0 && r.User != s.caller.User {
			r.restrict(t.ID, more)
		} else if !r.Verdict.Trouble() && r.Alert == nil {
			r.Title = "Investigation of " + cmp.Or(CauseOf(report).Service, r.Service, "all services")
		}
	}, []chat.Turn{t})
	if err != nil {
		return "", err
	}
	return r.ID, nil
}

func (s Service) concerned(ctx context.Context, conversation string, known []string, kind chat.Kind, report diagnose.Report) (string, error) {
	var own string
	for _, id := range slices.Backward(known) {
		r, _, err := s.read(ctx, id)
		switch {
		case errors.Is(err, chat.ErrNotFound):
		case err != nil:
			return "", err
		case r.Conversation != conversation && s.mayRead(ctx, r) != nil:
		case kind == chat.KindCheck || r.during(report) && r.about(report):
			return id, nil
		case r.Conversation == conversation && !report.Verdict.Trouble():
			own = cmp.Or(own, id) // a calm look elsewhere is not worth a record of its own
		}
	}
	return own, nil
}

// Forget removes an investigation whose conversation is deleted, unless someone has recorded its fix.
func (s Service) Forget(ctx context.Context, conversation, id string) error {
	r, _, err := s.read(ctx, id)
	if err == nil && r.Conversation == conversation && r.Resolution.Text == "" {
		return s.remove(ctx, r)
	}
	if errors.Is(err, chat.ErrNotFound) {
		return nil
	}
	return err
}
