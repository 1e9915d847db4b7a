package report

import (
	"slices"
	"time"

	"srelens/internal/diagnose"
	"srelens/internal/evidence"
)

// Incident is what is known of an incident once it has been investigated.
type Incident struct {
	Title     string
	Diagnosis diagnose.Report // zero if none was made
	Answer    string          // a model's explanation, in Markdown
	// Verdicts are what people said of the diagnosis, such as the real cause.
	Verdicts []string
	// Wrong is set if the diagnosis was marked so. RealCause is what was noted in its place.
	Wrong     bool
	RealCause string
	// EndedBy is when it was known to be over. Checked is the time of the diagnosis's ThenAndNow.
	EndedBy, Checked time.Time
	Fix              string
	Events           []diagnose.Event // besides those of the diagnosis
	Evidence         []evidence.Evidence
	Doubts           []string
}

// PostMortem lays out a draft for people to finish. It states only what the
// investigation holds, and marks each part that it has nothing for.
func PostMortem(in Incident, zone *time.Location) Document {
	r := in.Diagnosis
	d := Document{
		Title: "Post-mortem draft: " + in.Title, Lead: r.Summary, Brief: Brief(r, zone), Answer: in.Answer, Evidence: in.Evidence,
		zone: zone, window: r.Window, incident: r.Window, data: in,
	}
	if i := slices.IndexFunc(d.Brief, func(l Line) bool { return l.Label == "When" }); i >= 0 && r.Status == diagnose.Ongoing {
		end := "still going on at " + r.Window.To.In(zone).Format(timeLayout)
		if !in.EndedBy.IsZero() {
			end = "over by " + in.EndedBy.In(zone).Format(timeLayout)
		}
		d.Brief[i].Text = joinFilled(", ", course(diagnose.Report{Began: r.Began}, zone), end)
	}
	if in.Wrong {
		d.Lead = "The cause is not established: the diagnosis was marked wrong."
		if in.RealCause != "" {
			d.Lead = "The cause, as noted by the team: " + sentence(in.RealCause) + " The diagnosis was marked wrong."
		}
		d.Brief = slices.DeleteFunc(d.Brief, func(l Line) bool { return l.Label != "When" })
	}
	d.addWindow("Window", r.Window)
	if len(r.Scope) > 0 {
		d.addScope(r.Scope)
	}
	text := func(s string) item { return item{Text: s} }
	causes := each(in.Verdicts, text)
	if r.Verdict == diagnose.CauseUnclear && !in.Wrong {
		causes = append(causes, text("The evidence does not single out the cause. These are the suspects, the likeliest first."))
	}
	impact := each(r.Affected, remark)
	for rank, s := range r.Suspects {
		if leads(r, rank) && !in.Wrong {
			causes = append(causes, suspect(s))
		}
		// Trouble that spread to nothing else still hit where it was seen.
		if rank == 0 && r.Verdict.Trouble() && len(impact) == 0 {
			impact = []item{{Name: s.Service, Text: s.Summary, Evidence: s.Evidence}}
		}
	}
	var fix []item
	if in.Fix != "" {
		fix = []item{text(in.Fix)}
	}
	events := slices.Concat(r.Timeline, in.Events)
	for _, change := range r.Changes {
		if !slices.ContainsFunc(events, func(e diagnose.Event) bool {
			return e.Time.Equal(change.Time) && e.Service == change.Service && e.Summary == change.Summary
		}) {
			events = append(events, change)
		}
	}
	slices.SortStableFunc(events, func(a, b diagnose.Event) int { return a.Time.Compare(b.Time) })
	d.Sections = append([]section{
		toFinish("Impact", impact),
		toFinish("Timeline", each(events, d.event)),
		toFinish("Cause", causes),
		toFinish("Fix", fix),
	}, filled(
		section{"Checked again at " + in.Checked.In(zone).Format(timeLayout), neutral, each(r.ThenAndNow, comparison)},
		section{"Ruled out", good, each(r.RuledOut, remark)},
	)...)
	d.Closing = []section{toFinish("Open questions", each(in.Doubts, text))}
	return d
}

func toFinish(title string, items []item) section {
	if len(items) == 0 {
		items = []item{{Text: "To be written: the investigation has nothing on this."}}
	}
	return section{title, neutral, items}
}
