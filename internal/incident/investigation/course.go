package investigation

import (
	"cmp"
	"slices"
	"time"

	"srelens/internal/assistant/chat"
	"srelens/internal/diagnose"
	"srelens/internal/evidence"
)

// How a record takes in diagnoses: which of them leads, and when the incident began and ended.

// maxInvolved bounds the names that a record keeps to know its incident by.
const maxInvolved = 100

// during reports whether a diagnosis is about the record's time.
func (r *Record) during(report diagnose.Report) bool {
	from, to, end := cmp.Or(report.Began, report.Window.From), report.Window.To, r.Window.To
	for _, a := range r.Alerts {
		if a.Resolved.After(end) {
			end = a.Resolved
		}
	}
	return from.Before(end.Add(gap)) && to.After(cmp.Or(r.Began, r.Window.From).Add(-gap))
}

// about reports whether a diagnosis is in the record's scope, and has no cause of its own that is foreign to it.
func (r *Record) about(report diagnose.Report) bool {
	if !agree(r.Scope, report.Scope) {
		return false
	}
	if r.Verdict != diagnose.CauseFound || r.Feedback.Verdict == "wrong" || report.Verdict != diagnose.CauseFound {
		return true
	}
	return slices.Contains(r.Involved, CauseOf(report).Service) || slices.Contains(involved(report), r.Cause.Service)
}

// involved lists whom a diagnosis blames, and who suffers from them.
func involved(report diagnose.Report) (names []string) {
	for _, s := range report.Suspects {
		if s.Cause || report.Verdict == diagnose.CauseUnclear {
			names = append(names, s.Service)
		}
	}
	for _, affected := range report.Affected {
		names = append(names, affected.Service)
	}
	for _, call := range report.Calls {
		names = append(names, call.From, call.To)
	}
	return names
}

func (r *Record) restrict(turn string, sources []evidence.Source) {
	if r.Restricted == nil {
		r.Restricted = map[string][]evidence.Source{}
	}
	r.Restricted[turn] = sources
}

// addTurn takes in a finished turn, and returns it as it is to be stored. It
// reports false for one that it has. The first and the leading one are never dropped.
func (r *Record) addTurn(t chat.Turn) (_ chat.Turn, added bool) {
	if slices.Contains(r.Turns, t.ID) {
		return t, false
	}
	r.Turns = append(r.Turns, t.ID)
	t, r.LastEvidence = t.NumberedAfter(r.LastEvidence)
	_, restricted := r.Restricted[t.ID]
	if !restricted {
		r.AddSources(t.DrewOn()...)
		if len(r.Words) < maxWordsBytes {
			r.Words += "\n" + clip(t.Question+"\n"+t.Result.Answer, maxWordsBytes)
		}
	}
	if report, err := t.Report(); err == nil {
		// A check may come long after the incident, and find another.
		other := t.Kind == chat.KindCheck && report.Verdict.Trouble() && !r.Window.IsZero() && !r.Firing() && !r.during(report)
		r.Diagnoses = append(r.Diagnoses, Diagnosis{t.ID, t.FinishedAt, report.Verdict, report.Summary, t.Feedback, other})
		if r.Failure = ""; !restricted && !other {
			r.addDiagnosis(t, report)
		}
	}
	if len(r.Turns) > maxTurns {
		i := 1 + slices.IndexFunc(r.Turns[1:], func(id string) bool { return id != r.Lead })
		r.Diagnoses = slices.DeleteFunc(r.Diagnoses, func(d Diagnosis) bool { return d.Turn == r.Turns[i] })
		delete(r.Restricted, r.Turns[i])
		r.Turns = slices.Delete(r.Turns, i, i+1)
	}
	return t, true
}

func (r *Record) addDiagnosis(t chat.Turn, report diagnose.Report) {
	if cause := CauseOf(report); r.yieldsTo(t, report.Verdict, cause) {
		r.Lead, r.Verdict, r.Finding, r.Cause, r.Feedback = t.ID, report.Verdict, report.Summary, cause, t.Feedback
	}
	switch {
	case report.Verdict.Trouble():
		if r.Began.IsZero() || (!report.Began.IsZero() && report.Began.Before(r.Began)) {
			r.Began = cmp.Or(report.Began, report.Window.From)
		}
		// A closer look at the middle of an incident says nothing of its end, unless it followed it there.
		reachesEnd := !report.Window.To.Before(r.Window.To) || report.Ended.After(r.Window.To)
		switch {
		case !report.Ended.IsZero() && reachesEnd && report.Ended.After(r.Ended):
			r.Ended = report.Ended
		case report.Ended.IsZero() && reachesEnd && report.Window.To.After(r.Ended):
			r.Ended = time.Time{}
		}
		if report.Ended.IsZero() && report.Window.To.After(r.EndedBy) {
			r.EndedBy = time.Time{}
		}
		r.Window = r.Window.Union(report.Window)
		names := slices.Compact(slices.Sorted(slices.Values(without(involved(report), r.Involved))))
		r.Involved = append(r.Involved, names[:min(len(names), maxInvolved-len(r.Involved))]...)
	case r.Window.IsZero():
		r.Window = report.Window
	case t.Kind == chat.KindCheck && report.Verdict == diagnose.NoAnomaly && !r.Began.IsZero() && r.EndedBy.IsZero():
		// A calm look at some other service or scope is no sign of the end.
		if agree(r.Scope, report.Scope) && slices.Contains([]string{"", r.Service, r.Cause.Service}, t.Examined()) {
			r.EndedBy = report.Window.From
		}
	}
}

// yieldsTo reports whether a new diagnosis takes the lead. A look at a part of
// the incident does so only if it finds more, or if the lead was marked wrong.
func (r *Record) yieldsTo(t chat.Turn, verdict diagnose.Verdict, cause Cause) bool {
	telling := []diagnose.Verdict{"", diagnose.InsufficientData, diagnose.NoAnomaly, diagnose.CauseUnclear, diagnose.CauseFound}
	switch {
	case r.Feedback.Verdict == "right" && r.Verdict.Trouble():
		return false
	case r.Feedback.Verdict == "wrong":
		return verdict.Trouble() && !cause.Same(r.Cause)
	case t.Kind == chat.KindCheck && verdict == diagnose.CauseFound && cause.Service != "" && !cause.Same(r.Cause):
		return !slices.ContainsFunc(r.Diagnoses, func(d Diagnosis) bool { return d.Feedback.Verdict == "wrong" })
	default:
		return slices.Index(telling, verdict) > slices.Index(telling, r.Verdict)
	}
}

func (r *Record) status() Status {
	switch {
	case r.Resolution.Text != "":
		return Resolved
	case r.Verdict == "":
		return Failed
	case r.Firing():
		return Open
	case (len(r.Alerts) > 0 && !r.Alerts[0].Untracked) || !r.Ended.IsZero() || !r.EndedBy.IsZero():
		return Resolved
	case r.Verdict.Trouble():
		return Open
	default:
		return Closed
	}
}
