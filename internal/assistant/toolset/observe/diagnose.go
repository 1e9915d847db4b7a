package observe

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"srelens/internal/assistant/tool"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/pipeline"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
	"srelens/internal/telemetry/lookup"
)

// liveSearch is how far back a diagnosis without a window looks on a live stack.
const liveSearch = 3 * time.Hour

// liveTick rounds the present, so that people who ask at about the same moment
// send the same queries, and share their answers. Telemetry takes longer to arrive.
const liveTick = 5 * time.Second

// How much of a report a model reads. People get all of it.
const (
	suspectsTold = 3
	remarksTold  = 5
)

// Diagnose runs req for the run that o describes. It resolves the scope and the
// service as they were typed, chooses where to search, and links the evidence.
func Diagnose(ctx context.Context, o Options, req diagnose.Request) (diagnose.Report, error) {
	if o.Diagnoses != nil {
		var leave func()
		ctx, leave = o.Diagnoses.Join(ctx)
		defer leave()
		req.Admit = o.Diagnoses.Admit(!o.Coverage.IsZero())
	}
	req.Zone, req.Now, req.Metrics, req.Topology = o.zone(), o.Now(), o.Metrics, o.Topology
	if rounded := req.Now.Truncate(liveTick); o.Coverage.IsZero() && !req.Window.To.After(rounded) {
		req.Now = rounded
	}
	if req.Search = cmp.Or(req.Search, o.Coverage); req.Search.IsZero() {
		req.Search = telemetry.Window{From: req.Now}.Before(liveSearch)
	}
	notes, err := o.resolve(ctx, &req)
	if err != nil {
		return diagnose.Report{}, err
	}
	if o.Changes != nil {
		req.Changes = func(ctx context.Context, w telemetry.Window) ([]telemetry.Change, error) {
			return o.Changes(ctx, req.Scope, w)
		}
	}
	report, err := pipeline.Run(ctx, o.Catalog, req)
	report.Notes = append(notes, report.Notes...)
	if report.Verdict == diagnose.InsufficientData && !o.Coverage.IsZero() {
		report.Notes = append(report.Notes, fmt.Sprintf("The data covers %s.", o.Coverage.In(o.zone())))
	}
	o.addLinks(report.Evidence)
	if err == nil && o.Runbooks != nil {
		o.Runbooks(ctx, &report)
	}
	return report, err
}

func (o Options) resolve(ctx context.Context, req *diagnose.Request) (notes []string, err error) {
	usual, err := lookup.Keys(o.Scope)
	if err != nil {
		return nil, err
	}
	asked, err := lookup.Keys(req.Scope)
	if err != nil {
		return nil, err
	}
	w := cmp.Or(req.Window, req.Search)
	if req.Scope, notes, err = lookup.Scope(ctx, o.Catalog, usual.With(asked), w); err != nil {
		return nil, err
	}
	for _, source := range o.Catalog {
		for _, warning := range lookup.Unscoped(ctx, source, telemetry.Selector{Scope: req.Scope}, w) {
			notes = append(notes, strings.ToUpper(warning[:1])+warning[1:]+".")
		}
	}
	// A service that went silent is found only before the window.
	var note string
	if req.Service, note, err = lookup.Service(ctx, o.Catalog, req.Service, req.Scope, w.Union(w.Before(time.Hour))); note != "" {
		notes = append(notes, note)
	}
	return notes, err
}

type diagnoseArgs struct {
	subject
	BaselineFrom string `json:"baseline_from,omitempty" jsonschema:"a calm time; found if absent"`
	BaselineTo   string `json:"baseline_to,omitempty"`
}

func runDiagnose(ctx context.Context, c *call, in diagnoseArgs) (tool.Result, error) {
	w, err := c.clock.Optional(in.From, in.To)
	if err != nil {
		return tool.Result{}, err
	}
	baseline, err := c.clock.Baseline(in.BaselineFrom, in.BaselineTo, w)
	if err != nil {
		return tool.Result{}, err
	}
	report, err := Diagnose(ctx, c.Options, diagnose.Request{
		Window: w, Baseline: cmp.Or(baseline, c.Baseline), Figures: c.Figures, Service: in.Service, Scope: in.Scope.scope(),
		FirstFinding: func(text string) { tool.Progress(ctx, text) },
	})
	if err != nil {
		return tool.Result{}, err
	}
	result := resultOf(report)
	c.RunBaseline.adopt(result)
	return result, nil
}

// resultOf turns a report's ids into positions, for a ledger to number afresh.
func resultOf(report diagnose.Report) tool.Result {
	result := tool.Result{Summary: headline(report), Guidance: guidance(report), NotChecked: report.NotChecked, Evidence: slices.Clone(report.Evidence), Detail: report}
	result.Settled = settled(report)
	for i := range result.Evidence {
		result.Evidence[i].ID = ""
	}
	add := func(text string, ids []string) {
		result.Findings = append(result.Findings, tool.Finding{Text: text, Evidence: positions(report.Evidence, ids)})
	}
	for rank, s := range report.Suspects {
		name := sentences(string(s.Kind), s.Service, s.Operation, s.Scope.String())
		if s.Fault != nil {
			add(fmt.Sprintf("Suspect %d (%s), %s, fault %s:", rank+1, map[bool]string{true: "cause", false: "likeliest"}[s.Cause], name, s.Fault.Kind), nil)
			// Mostly the fault's summary only repeats a finding.
			if !slices.ContainsFunc(s.Findings, func(f diagnose.Remark) bool { return strings.Contains(s.Fault.Summary, f.Summary[1:]) }) {
				add(s.Fault.Summary, s.Fault.Evidence)
			}
			for _, f := range s.Findings {
				add(f.Summary, f.Evidence)
			}
			add("Next: "+s.Fault.NextStep, nil)
		} else if rank < suspectsTold {
			add(fmt.Sprintf("Suspect %d (not blamed), %s: %s", rank+1, name, s.Summary), s.Evidence)
		}
	}
	remarks := func(heading string, all []diagnose.Remark) {
		for _, r := range all[:min(len(all), remarksTold)] {
			add(heading+": "+describeRemark(r), r.Evidence)
		}
		if len(all) > remarksTold {
			add(fmt.Sprintf("%s: %d more, about %s", heading, len(all)-remarksTold, servicesOf(all[remarksTold:])), nil)
		}
	}
	for _, r := range report.Runbooks {
		result.Background = append(result.Background, fmt.Sprintf("Runbook %s (%s): %s", joinFilled(" › ", r.Title, r.Section), r.Source, r.Excerpt))
	}
	remarks("Affected", report.Affected)
	remarks("Timeline", byMinute(report.Timeline))
	remarks("Ruled out", report.RuledOut)
	return result
}

func settled(r diagnose.Report) bool {
	return r.Verdict == diagnose.CauseFound && r.Confidence == diagnose.High
}

// guidance tells a model how to go on from a verdict.
func guidance(r diagnose.Report) string {
	switch {
	case r.Verdict == diagnose.NoAnomaly:
		return "If the asker sees trouble, check their symptom itself, and a wider window."
	case r.Verdict == diagnose.InsufficientData:
		return "This is no all-clear. Say what was not read."
	case settled(r):
		return "If this fits the question, answer. If in doubt, read the suspects' logs and traces: they may overrule it."
	default:
		return "Something is wrong, but where is not certain. Test the leading suspects before you answer: which went wrong first, what changed in it, " +
			"and does it only wait on another? Read their logs and a trace. Overrule the ranking if the evidence does, and say why."
	}
}

// byMinute joins the events of one service in one minute, so that a busy onset
// leaves room for what came before and after.
func byMinute(events []diagnose.Event) []diagnose.Remark {
	var joined []diagnose.Remark
	for _, e := range events {
		at := sentences(e.Time.Format("15:04"), e.Service)
		if last := len(joined) - 1; last >= 0 && joined[last].Service == at {
			joined[last].Summary += " " + e.Summary
			joined[last].Evidence = slices.Concat(joined[last].Evidence, e.Evidence)
		} else {
			joined = append(joined, diagnose.Remark{Service: at, Summary: e.Summary, Evidence: e.Evidence})
		}
	}
	return joined
}

// ownCitation is a report's id for its evidence, which in a ledger means another piece.
var ownCitation = regexp.MustCompile(` \[E\d+\]`)

func headline(r diagnose.Report) string {
	verdict := "Verdict: " + string(r.Verdict)
	if r.Confidence != "" {
		verdict += ", " + string(r.Confidence) + " confidence"
	}
	switch r.Status {
	case diagnose.Ongoing:
		verdict += ", ongoing since " + r.Began.Format("15:04")
	case diagnose.Recovered:
		verdict += ", began " + r.Began.Format("15:04") + ", recovered " + r.Ended.Format("15:04")
	}
	lines := []string{verdict + ". " + r.Summary, r.ToTellApart, sentences(r.Notes...)}
	if len(r.Evidence) == 0 { // otherwise the evidence shows when and where
		lines = append(lines, joinFilled("; ", "Examined "+r.Window.String(), r.Scope.String()))
	}
	for _, other := range r.OtherIncidents {
		lines = append(lines, "Another anomalous period: "+other.String())
	}
	return ownCitation.ReplaceAllString(joinFilled("\n", lines...), "")
}

func describeRemark(r diagnose.Remark) string {
	if strings.HasPrefix(r.Summary, r.Service) {
		return r.Summary
	}
	return r.Service + ": " + r.Summary
}

func servicesOf(remarks []diagnose.Remark) string {
	var names []string
	for _, r := range remarks {
		if !slices.Contains(names, r.Service) {
			names = append(names, r.Service)
		}
	}
	return cmp.Or(joinFilled(", ", names...), "the system")
}

func positions(all []evidence.Evidence, ids []string) []int {
	var found []int
	for _, id := range ids {
		if i := slices.IndexFunc(all, func(e evidence.Evidence) bool { return e.ID == id }); i >= 0 {
			found = append(found, i)
		}
	}
	return found
}
