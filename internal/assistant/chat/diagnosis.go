package chat

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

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
		return ownCitation.ReplaceAllStringFunc(mask(sentence), func(citation string) string {
			return evidenceID.ReplaceAllStringFunc(citation, func(id string) string { return append(cite([]string{id}), id)[0] })
		})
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
