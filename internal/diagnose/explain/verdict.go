package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"srelens/internal/diagnose"
	"srelens/internal/diagnose/detect"
	"srelens/internal/diagnose/observed"
	"srelens/internal/diagnose/rank"
	"srelens/internal/telemetry"
)

func (w *writer) addTrouble() {
	top, zone := w.leaders[0], w.Request.Zone
	// Rounded as the sentences round them, so that whoever shows these names the same minute.
	w.out.Status, w.out.Began = diagnose.Ongoing, w.Course.Began.Round(time.Minute).In(zone)
	if !w.Course.Ended.IsZero() {
		w.out.Status, w.out.Ended = diagnose.Recovered, w.Course.Ended.Round(time.Minute).In(zone)
	}
	signs := signsOf(top)
	if len(w.Causes) == 0 {
		w.out.Verdict, w.out.ToTellApart = diagnose.CauseUnclear, w.toTellApart()
		w.out.Summary = fmt.Sprintf("Something is wrong, but its origin is not clear. The first suspect is %s%s: %s.", w.title(top), w.since(top), signs)
		return
	}
	w.out.Verdict, w.out.Confidence = diagnose.CauseFound, w.Confidence
	w.out.Summary = fmt.Sprintf("The cause is most likely %s%s: %s.", w.title(top), w.since(top), signs)
	for _, other := range w.Causes[1:] {
		w.out.Summary += fmt.Sprintf(" There is a fault of its own in %s too.", w.title(other))
	}
}

func signsOf(s *rank.Suspect) string {
	if stated := s.Stated(); stated != nil {
		return statedClause(stated)
	}
	if s.Shared {
		return "the trouble of several services is confined to it"
	}
	findings := reported(s, maxFindingsOfCause)
	return headline(findings[:min(3, len(findings))])
}

// FirstFinding words the trouble of a diagnosis that is not finished. It blames nobody.
func FirstFinding(in Input) string {
	top := in.Suspects[0]
	return fmt.Sprintf("So far there is trouble in %s: %s. Looking for where it began.", newWriter(in).title(top), signsOf(top))
}

// FirstSign words an episode that has not been examined, and so may be no trouble.
func FirstSign(e detect.Episode, zone *time.Location) string {
	return fmt.Sprintf("First sign, in %s: %s changed at about %s. Checking what it means.",
		e.Owner.Name, e.Quantity, e.From.Round(time.Minute).In(zone).Format("15:04"))
}

// since says so where the trouble is older than the window.
func (w *writer) since(s *rank.Suspect) string {
	if w.out.Window.From.Sub(w.Course.Began) < 90*time.Second && !w.Course.Earlier {
		return ""
	}
	text := ", already in trouble since "
	if slices.ContainsFunc(s.Findings, func(f detect.Finding) bool {
		return f.Trouble && (f.Symptom == detect.Down || f.Symptom.IsError())
	}) {
		text = ", already failing since "
	}
	text += w.clock(w.Course.Began)
	if w.Course.Earlier {
		text += " or earlier"
	}
	return text
}

// toTellApart says what the evidence lacks.
func (w *writer) toTellApart() string {
	top := w.Suspects[0]
	var rivals []string
	related := false
	for _, s := range w.Suspects[1:min(3, len(w.Suspects))] {
		if s.Score >= 0.7*top.Score {
			rivals, related = append(rivals, s.Name), related || w.Graph.Below(top.Entity)[s.Unscoped()] || w.Graph.Below(s.Entity)[top.Unscoped()]
		}
	}
	names, traced := english.WordSeries(append([]string{top.Name}, rivals...), "and"), w.has(telemetry.Traces)
	switch {
	case top.Findings[0].IsBacklog():
		return fmt.Sprintf("A backlog in %s most often means that its consumers have slowed or stopped. Check those first.", top.Name)
	case top.Findings[0].Secondhand:
		return fmt.Sprintf("What %s shows may come from something that it calls. Check those, starting with any that its errors or slow spans name.", top.Name)
	case len(rivals) == 0 && !w.has(telemetry.Logs):
		return fmt.Sprintf("The signs in %s are faint. Its logs, or what changed on it around %s, would show whether the fault is its own.", top.Name, w.clock(w.Course.Began))
	case len(rivals) == 0:
		return fmt.Sprintf("The signs in %s are faint. Read its logs from just before %s, and check what it depends on.", top.Name, w.clock(w.Course.Began))
	case traced:
		return fmt.Sprintf("Open a slow or failed trace that passes through %s, and see which span is slow or fails first.", names)
	case !related:
		return fmt.Sprintf("Nothing shows who calls whom among %s. The one that the others depend on is the likely origin: add traces, or declare a topology in the configuration.", names)
	default:
		return fmt.Sprintf("See which of %s logged an error or changed first, around %s. Traces would show it directly.", names, w.clock(w.Course.Began))
	}
}

// has reports whether a signal had enough data to compare.
func (w *writer) has(signal telemetry.Signal) bool {
	return slices.ContainsFunc(w.Coverage, func(c detect.Coverage) bool { return c.Signal == signal && c.Enough() })
}

func (w *writer) gap(g detect.Gap) string {
	if g.Hole.IsZero() {
		return g.Text
	}
	return fmt.Sprintf("no %s from %s", g.Signal, g.Hole.In(w.Request.Zone))
}

// addNoTrouble gives an all-clear only where there was enough to see, and all of it was read.
func (w *writer) addNoTrouble() {
	var signals []string
	for _, signal := range telemetry.Signals {
		if w.has(signal) {
			signals = append(signals, string(signal))
		}
	}
	if w.clusterClears(signals) {
		signals = append(signals, "cluster state")
	}
	var uncompared []string
	for _, c := range w.Coverage {
		steady := 2*time.Duration(len(c.Steps[observed.During]))*c.Step >= w.out.Window.Duration()
		if steady && !c.Enough() && !slices.Contains(uncompared, string(c.Signal)) {
			uncompared = append(uncompared, string(c.Signal))
		}
	}
	seen := english.WordSeries(signals, "and")
	w.out.Verdict = diagnose.InsufficientData
	switch {
	case len(w.Gaps) > 0:
		var texts []string
		for _, g := range w.Gaps[:min(3, len(w.Gaps))] {
			texts = append(texts, fmt.Sprintf("%s [%s]", w.gap(g), w.cite("", "In this window: "+w.gap(g), g.Evidence)[0]))
		}
		w.out.Summary = "There is a gap in the telemetry, so neither a cause nor an all-clear can be given: " + strings.Join(texts, "; ") + "."
	case slices.ContainsFunc(w.Observations.Unread, func(u observed.Unread) bool { return u.Hides }):
		w.out.Summary = "No trouble shows in what could be read, but some queries failed or were incomplete, so this is no all-clear."
	case len(signals) == 0:
		w.out.Summary = "No signal has data for both the window and its baseline, so nothing could be compared."
	case len(uncompared) > 0:
		w.out.Summary = fmt.Sprintf("No trouble shows in the %s, but the %s have no baseline to be compared with, so this is no all-clear.", seen, english.WordSeries(uncompared, "and"))
	case w.Directory.Services() == 0 && !w.has(telemetry.Metrics):
		w.out.Summary = fmt.Sprintf("The %s name no service, so nothing could be compared.", seen)
	case w.Request.Service != "" && !w.Directory.Knows(w.Request.Service) && !w.Restricted:
		w.out.Summary = fmt.Sprintf("The %s show nothing of %s in this window, so this is no all-clear.", seen, w.Request.Service)
	default:
		w.out.Verdict = diagnose.NoAnomaly
		w.out.Summary = fmt.Sprintf("Nothing in the %s of %s changed enough to be called an incident.", seen, w.examined()) + w.chronic()
	}
}

// chronic names those that are in a bad state which is not new, so that an all-clear does not hide it.
func (w *writer) chronic() string {
	var states []string
	for _, r := range w.Routine {
		if state := fmt.Sprintf("%s (%s)", r.Name, headline([]detect.Finding{r.Finding})); r.Standing && r.Trouble && len(states) < maxSuspects && !slices.Contains(states, state) {
			states = append(states, state)
		}
	}
	if len(states) == 0 {
		return ""
	}
	return " In a bad state since at least yesterday: " + english.WordSeries(states, "and") + "."
}

// examined words what an all-clear holds for.
func (w *writer) examined() string {
	switch {
	case w.Restricted && w.OpenEnds[w.Directory.Named(w.Request.Service)]:
		return w.Request.Service
	case w.Restricted:
		return w.Request.Service + " and what it depends on"
	case w.Directory.Services() == 0:
		return "the machines"
	default:
		return english.Plural(w.Directory.Services(), "service", "")
	}
}

// addNotes says how the suspects were restricted, and what was not checked.
func (w *writer) addNotes() {
	var elsewhere []string
	for _, e := range w.Elsewhere[:min(maxSuspects, len(w.Elsewhere))] {
		elsewhere = append(elsewhere, e.Name)
	}
	switch service := w.Request.Service; {
	case len(elsewhere) > 0 && !w.Trouble:
		w.out.Notes = append(w.out.Notes, fmt.Sprintf("There is trouble in %s, which %s is not seen to depend on.", english.WordSeries(elsewhere, "and"), service))
	case service != "" && !w.Restricted:
		w.out.Notes = append(w.out.Notes, fmt.Sprintf(
			"The suspects could not be restricted to %s: trouble may reach it from services that no trace, peer label or declared topology shows it to depend on.", service))
	}

	if c := w.Observations.Cluster; c != nil {
		w.out.Notes = append(w.out.Notes, c.Notes...)
	}

	notes, failed := []string{}, map[telemetry.Signal]bool{}
	add := func(signal telemetry.Signal, text string) { notes = append(notes, fmt.Sprintf("%s: %s", signal, text)) }
	for _, u := range w.Observations.Unread {
		add(u.Signal, u.Text)
		failed[u.Signal] = failed[u.Signal] || u.Hides
	}
	for _, c := range w.Coverage {
		switch g, _, found := c.Gap(w.Observations.Frame); {
		case len(c.Steps[observed.Before]) > 0 && found:
			add(c.Signal, w.gap(g))
		case len(c.Steps[observed.Before]) > 0 || w.has(c.Signal):
		case len(c.Steps[observed.During]) > 0:
			add(c.Signal, "no data in the baseline to compare with")
		case !failed[c.Signal]: // which is not the same as empty
			add(c.Signal, "no data in this window")
		}
	}
	for _, g := range w.Gaps {
		add(g.Signal, w.gap(g))
	}
	slices.Sort(notes)
	w.out.NotChecked = slices.Compact(notes)
}
