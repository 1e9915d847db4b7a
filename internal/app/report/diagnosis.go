package report

import (
	"fmt"
	"slices"
	"time"

	"srelens/internal/diagnose"
	"srelens/internal/telemetry"
)

// rivals is how many suspects are shown in full when none is the cause.
const rivals = 3

// maxOtherSuspects keeps a long tail of weak suspects off the page. JSON has them all.
const maxOtherSuspects = 3

// Diagnosis lays out a diagnosis, with its times in zone.
func Diagnosis(r diagnose.Report, zone *time.Location) Document {
	r.Suspects = each(r.Suspects, func(s diagnose.Suspect) diagnose.Suspect {
		s.Evidence, s.Findings = orEmpty(s.Evidence), orEmpty(s.Findings)
		if s.Fault != nil {
			s.Fault = new(*s.Fault)
			s.Fault.Evidence = orEmpty(s.Fault.Evidence)
		}
		return s
	})
	r.Evidence, r.NotChecked = each(r.Evidence, withArrays), orEmpty(r.NotChecked)

	d := Document{Lead: r.Summary, Brief: Brief(r, zone), Path: pathOf(r), Notes: r.Notes, zone: zone, window: r.Window, incident: r.Window, data: r}
	leadersTitle, othersTitle := "Cause", "Weak leads"
	switch r.Verdict {
	case diagnose.CauseFound:
		d.Title, d.Tone, othersTitle = "Cause found", bad, "Other suspects"
	case diagnose.CauseUnclear:
		d.Title, d.Tone, leadersTitle, othersTitle = "Something is wrong, cause unclear", bad, "Suspects", "Other suspects"
	case diagnose.NoAnomaly:
		d.Title, d.Tone = "Nothing unusual", good
	default:
		d.Title, d.Tone = "Not enough data", warning
	}
	if r.Confidence != "" {
		d.Badge = string(r.Confidence) + " confidence"
	}
	d.addWindow("Window", r.Window)
	d.addWindow("Baseline", r.Baseline)
	d.addScope(r.Scope)
	if r.InvestigationID != "" {
		d.Facts = append(d.Facts, fact{"Kept as", r.InvestigationID})
	}

	var leaders, others []item
	var cited []string
	for rank, s := range r.Suspects {
		if leads(r, rank) {
			leaders, cited = append(leaders, inFull(s, rank)), append(cited, s.Evidence...)
			if s.Fault != nil {
				cited = append(cited, s.Fault.Evidence...)
			}
		} else if len(others) < maxOtherSuspects {
			others = append(others, suspect(s))
		}
	}
	d.Evidence, d.MoreEvidence = splitEvidence(r.Evidence, cited)
	d.Sections = filled(
		section{"Then and now", neutral, each(r.ThenAndNow, comparison)},
		section{leadersTitle, bad, leaders},
		section{"Changes", neutral, each(r.Changes, d.event)},
		section{"Affected", neutral, each(r.Affected, remark)},
		section{"Timeline", neutral, each(apartFrom(r.Changes, r.Timeline), d.event)},
	)
	d.Sections = slices.Insert(d.Sections, min(1, len(d.Sections)), teamKnowledge(r, zone)...)
	d.Closing = filled(
		section{othersTitle, neutral, others},
		section{"Other incidents", warning, each(r.OtherIncidents, func(w telemetry.Window) item { return item{Text: w.In(zone).String()} })},
		section{"Ruled out", good, each(r.RuledOut, remark)},
		notChecked(r.NotChecked),
	)
	return d
}

// leads reports whether a suspect is a cause, or one of the few that may be.
func leads(r diagnose.Report, rank int) bool {
	return r.Suspects[rank].Cause || (r.Verdict == diagnose.CauseUnclear && rank < rivals)
}

func suspect(s diagnose.Suspect) item {
	var kind string
	if s.Kind != diagnose.KindService {
		kind = string(s.Kind)
	}
	detail := joinFilled(", ", kind, within(s), fmt.Sprintf("score %.2f", s.Score))
	return item{Name: joinFilled(" · ", s.Service, s.Operation), Detail: detail, Text: s.Summary, Evidence: s.Evidence}
}

// inFull lists a suspect's findings, and its fault unless the briefing has told it.
func inFull(s diagnose.Suspect, rank int) item {
	it := suspect(s)
	it.Points = each(s.Findings, func(f diagnose.Remark) item { return item{Text: f.Summary, Evidence: f.Evidence} })
	if s.Fault != nil && rank > 0 {
		it.Points = append(it.Points, item{Text: s.Fault.Summary, Evidence: s.Fault.Evidence}, item{Text: "Next step: " + s.Fault.NextStep})
	}
	return it
}

func comparison(c diagnose.Comparison) item {
	return item{Name: c.Service, Detail: c.Name, Text: c.Text() + ".", Evidence: c.Evidence}
}

func remark(r diagnose.Remark) item {
	return item{Name: r.Service, Text: r.Summary, Evidence: r.Evidence}
}

func (d Document) event(e diagnose.Event) item {
	at, layout := e.Time.In(d.zone), time.TimeOnly
	if at.YearDay() != d.incident.From.In(d.zone).YearDay() {
		layout = time.DateTime
	}
	return item{Name: at.Format(layout), Detail: e.Service, Text: e.Summary, Evidence: e.Evidence}
}

// apartFrom drops the events that are listed as changes already.
func apartFrom(changes, events []diagnose.Event) []diagnose.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e diagnose.Event) bool {
		return slices.ContainsFunc(changes, func(c diagnose.Event) bool {
			return c.Time.Equal(e.Time) && len(c.Evidence) > 0 && slices.Equal(c.Evidence, e.Evidence)
		})
	})
}
