package chat

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/tool"
	"srelens/internal/diagnose"
	"srelens/internal/evidence"
)

// renumbered returns a masked copy of r that cites the ledger's ids.
func renumbered(r diagnose.Report, numbered []evidence.Evidence, mask func(string) string) *diagnose.Report {
	own := r.Evidence[:min(len(r.Evidence), len(numbered))]
	cite := func(ids []string) []string {
		cited := []string{}
		for i, e := range own {
			if slices.Contains(ids, e.ID) {
				cited = append(cited, numbered[i].ID)
			}
		}
		return cited
	}
	// A sentence may cite in its own words too.
	text := func(sentence string) string {
		return recited(mask(sentence), func(id string) string { return append(cite([]string{id}), id)[0] })
	}
	remark := func(m diagnose.Remark) diagnose.Remark {
		return diagnose.Remark{Service: m.Service, Summary: text(m.Summary), Evidence: cite(m.Evidence)}
	}
	event := func(e diagnose.Event) diagnose.Event { return diagnose.Event{Time: e.Time, Remark: remark(e.Remark)} }

	r.Summary, r.ToTellApart, r.Evidence = text(r.Summary), text(r.ToTellApart), []evidence.Evidence{}
	r.Notes, r.NotChecked = mapped(r.Notes, text), mapped(r.NotChecked, text)
	r.Affected, r.RuledOut = mapped(r.Affected, remark), mapped(r.RuledOut, remark)
	r.Timeline, r.Changes = mapped(r.Timeline, event), mapped(r.Changes, event)
	r.ThenAndNow = mapped(r.ThenAndNow, func(c diagnose.Comparison) diagnose.Comparison {
		c.Name, c.Evidence = mask(c.Name), cite(c.Evidence)
		return c
	})
	r.Figures = mapped(r.Figures, func(f diagnose.Figure) diagnose.Figure {
		f.Name = mask(f.Name)
		return f
	})
	r.Suspects = mapped(r.Suspects, func(s diagnose.Suspect) diagnose.Suspect {
		s.Summary, s.Evidence, s.Findings = text(s.Summary), cite(s.Evidence), mapped(s.Findings, remark)
		if f := s.Fault; f != nil {
			s.Fault = &diagnose.Fault{Kind: f.Kind, Summary: text(f.Summary), NextStep: text(f.NextStep), Evidence: cite(f.Evidence)}
		}
		return s
	})
	return &r
}

var ownCitation = regexp.MustCompile(`\[E\d+(?:, E\d+)*\]`)

// recited rewrites the ids in a text's citations.
func recited(text string, rename func(id string) string) string {
	return ownCitation.ReplaceAllStringFunc(text, func(citation string) string { return evidenceID.ReplaceAllStringFunc(citation, rename) })
}

// NumberedAfter returns a finished turn whose own evidence has numbers above
// last, so that it can stand among turns of other conversations, and the highest number then in use.
func (t Turn) NumberedAfter(last int) (Turn, int) {
	own := evidenceOf(t)
	if len(own) == 0 {
		return t, last
	}
	number := func(e evidence.Evidence) int {
		n, _ := strconv.Atoi(strings.TrimPrefix(e.ID, "E")) // a ledger gave it
		return n
	}
	if number(own[0]) > last {
		return t, number(own[len(own)-1])
	}
	ids := map[string]string{}
	for i, e := range own {
		ids[e.ID] = "E" + strconv.Itoa(last+1+i)
	}
	rename := func(id string) string { return cmp.Or(ids[id], id) }
	t.Steps = mapped(t.Steps, func(step Step) Step {
		was := step.Result.Evidence
		step.Result = new(*step.Result)
		step.Result.Summary = recited(step.Result.Summary, rename)
		step.Result.Evidence = mapped(was, func(e evidence.Evidence) evidence.Evidence {
			e.ID = ids[e.ID]
			return e
		})
		if step.Report != nil {
			r := *step.Report
			r.Evidence = was
			step.Report = renumbered(r, step.Result.Evidence, func(text string) string { return text })
		}
		return step
	})
	t.Result = new(*t.Result)
	t.Result.Answer = recited(t.Result.Answer, rename)
	return t, last + len(own)
}

// DrewOn lists the sources of the turn's own evidence.
func (t Turn) DrewOn() (sources []evidence.Source) {
	for _, e := range evidenceOf(t) {
		sources = withSources(sources, e.Sources())
	}
	return sources
}

// Examined names the service that the turn's last diagnosis was narrowed to, if any.
func (t Turn) Examined() string {
	var asked agent.Subject
	for _, step := range t.Steps {
		if step.Report != nil {
			asked = agent.Subject{}
			_ = json.Unmarshal(step.Arguments, &asked) // the tool has accepted them
		}
	}
	return asked.Service
}

// mapped never returns nil, which JSON would show as null.
func mapped[T any](all []T, change func(T) T) []T {
	changed := make([]T, len(all))
	for i, each := range all {
		changed[i] = change(each)
	}
	return changed
}

// supersedes reports whether a later verdict takes the lead from an earlier one.
// A calm look at another time or service does not undo trouble that was found.
func supersedes(later, earlier diagnose.Verdict) bool {
	telling := []diagnose.Verdict{diagnose.CauseUnclear, diagnose.CauseFound}
	return slices.Index(telling, later) >= slices.Index(telling, earlier)
}

// Report returns the turn's leading diagnosis with its evidence, or why it has none.
func (t Turn) Report() (diagnose.Report, error) {
	var report *diagnose.Report
	for _, step := range t.Steps {
		if step.Report != nil && (report == nil || supersedes(step.Report.Verdict, report.Verdict)) {
			report = new(*step.Report)
			report.Evidence, report.Figures = append([]evidence.Evidence{}, step.Result.Evidence...), step.Figures
		}
	}
	if report != nil {
		if t.Result != nil {
			report.Notes = slices.Concat(t.Result.Notes, report.Notes)
		}
		report.InvestigationID = t.InvestigationID
		return *report, nil
	}
	for _, step := range t.Steps {
		switch step.Result.Status {
		case tool.Invalid:
			return diagnose.Report{}, invalid("%s", step.Result.Summary)
		case tool.Denied:
			return diagnose.Report{}, fmt.Errorf("%w: %s", ErrForbidden, step.Result.Summary)
		}
	}
	if t.Result == nil {
		return diagnose.Report{}, ErrBusy
	}
	return diagnose.Report{}, errors.New(t.Result.Answer)
}
