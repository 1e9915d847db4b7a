package chat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"srelens/internal/app/report"
)

// Export writes a conversation's finished turns in Markdown: as they went for
// "markdown" or "", or as a draft for "postmortem". Times are in the named zone,
// or else in that of the first question.
func Export(c Conversation, format, timezone string) ([]byte, error) {
	c.Turns = slices.DeleteFunc(slices.Clone(c.Turns), func(t Turn) bool { return t.Result == nil })
	if len(c.Turns) == 0 {
		return nil, ErrBusy
	}
	zone, err := loadZone(cmp.Or(timezone, c.Turns[0].Timezone), time.UTC)
	if err != nil {
		return nil, err
	}
	var documents []report.Document
	switch format {
	case "", "markdown":
		documents = c.transcript(zone)
	case "postmortem":
		documents = []report.Document{report.PostMortem(c.incident(), zone)}
		documents[0].Notes = []string{zoneNote(zone, c.Turns...)}
	default:
		return nil, invalid("the format must be markdown or postmortem")
	}
	var out bytes.Buffer
	for i, d := range documents {
		if i > 0 {
			out.WriteString("\n---\n\n")
		}
		if err := d.Write(&out, report.Markdown, report.Terminal{}); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

func (c Conversation) transcript(zone *time.Location) []report.Document {
	var documents []report.Document
	for _, t := range c.Turns {
		d := report.Answer(t.Question, *t.resultWith(nil), zone)
		if diagnosis, err := t.Report(); err == nil && (t.Kind == KindInvestigate || t.Kind == KindCheck && len(t.Steps) == 1) {
			d = report.Diagnosis(diagnosis, zone)
			d.Title = t.Question + ": " + d.Title
		}
		if t.Unchecked != "" {
			d.Answer = "Written before the run ended, and not checked against the evidence:\n\n" + t.Unchecked + "\n\n" + d.Answer
		}
		d.Notes = slices.Concat(d.Notes, t.Feedback.sentences(), t.proposalNotes(), []string{c.origin(t, zone), zoneNote(zone, t)})
		documents = append(documents, d)
	}
	return documents
}

// origin says when a turn was asked, and where.
func (c Conversation) origin(t Turn, zone *time.Location) string {
	note := fmt.Sprintf("Asked on %s, in “%s”.", t.StartedAt.In(zone).Format("2006-01-02 15:04"), c.Title)
	if c.Alert != nil {
		note += " The alert " + c.Alert.Name + " started it."
	}
	return note
}

// zoneNote names an export's zone, and any other in which the turns' sentences were written.
func zoneNote(zone *time.Location, turns ...Turn) string {
	const layout = "MST (UTC-07:00)"
	own := turns[0].StartedAt.In(zone).Format(layout)
	var others []string
	for _, t := range turns {
		if asked, err := loadZone(t.Timezone, zone); err == nil {
			if name := t.StartedAt.In(asked).Format(layout); name != own && !slices.Contains(others, name) {
				others = append(others, name)
			}
		}
	}
	if len(others) == 0 {
		return "Times are in " + own + "."
	}
	return "Windows and timelines are in " + own + ". Times inside sentences and tables are in the asker's zone: " + strings.Join(others, ", or ") + "."
}

func (f Feedback) sentences() (said []string) {
	if f.Verdict != "" {
		said = append(said, "The diagnosis was marked "+f.Verdict+".")
	}
	if f.Cause != "" {
		said = append(said, "The real cause, as noted: "+f.Cause)
	}
	return said
}

// proposalNotes says what became of each of the turn's proposals.
func (t Turn) proposalNotes() (notes []string) {
	for _, step := range t.Steps {
		var p struct{ Action, Title string }
		if step.Proposal != nil && json.Unmarshal(step.Proposal, &p) == nil {
			notes = append(notes, fmt.Sprintf("The proposal to %s the dashboard “%s” is %s.", p.Action, p.Title, step.ProposalState))
		}
	}
	return notes
}
