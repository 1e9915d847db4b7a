package report

import (
	"strings"
	"time"

	"srelens/internal/diagnose"
)

// Line is one labelled statement of a briefing.
type Line struct {
	Label, Text string
	Evidence    []string
}

// Brief returns what an engineer needs first of a diagnosis that found trouble:
// what broke, where, when, and what to do. It leaves out what the report lacks.
func Brief(r diagnose.Report, zone *time.Location) []Line {
	if !r.Verdict.Trouble() {
		return nil
	}
	var first diagnose.Suspect
	if len(r.Suspects) > 0 {
		first = r.Suspects[0]
	}
	var fault diagnose.Fault
	if first.Fault != nil {
		fault = *first.Fault
	}
	where := "Where"
	if !first.Cause {
		where = "Likeliest"
	}
	var lines []Line
	for _, line := range []Line{
		{"What", fault.Summary, fault.Evidence},
		{where, Place(first), nil},
		{"When", course(r, zone), nil},
		{"Next step", fault.NextStep, nil},
		{"To decide", r.ToTellApart, nil},
	} {
		if line.Text != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// Place names a suspect, with all that tells it from others of its name.
func Place(s diagnose.Suspect) string {
	name := joinFilled(" · ", s.Service, s.Operation)
	if within := within(s); within != "" {
		return name + " (" + within + ")"
	}
	return name
}

func within(s diagnose.Suspect) string {
	sources := strings.Join(s.Datasources, " and ")
	if sources != "" {
		sources = "seen in " + sources
	}
	return joinFilled(", ", s.Scope.String(), sources)
}

const timeLayout = "2006-01-02 15:04 MST"

// course says when the trouble began, and whether it goes on.
func course(r diagnose.Report, zone *time.Location) string {
	var began, end string
	if !r.Began.IsZero() {
		began = "began " + r.Began.In(zone).Format(timeLayout)
	}
	switch {
	case r.Status == diagnose.Ongoing:
		end = "still going on"
	case !r.Ended.IsZero():
		end = "recovered " + r.Ended.In(zone).Format(timeLayout)
	case r.Status == diagnose.Recovered:
		end = "recovered"
	}
	return joinFilled(", ", began, end)
}
