package explain

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"srelens/internal/analysis/stats"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/detect"
	"srelens/internal/diagnose/observed"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// Figures lists what was told of the first suspect and can be read again later.
func Figures(in Input) (figures []diagnose.Figure) {
	if !in.Trouble {
		return nil
	}
	w, s := newWriter(in), in.Suspects[0]
	for _, f := range reported(s, maxFindingsOfCause) {
		figure, ok := figureOf(w.ofOperation(f, s.Operation()), in.Observations.Frame)
		if ok && !slices.ContainsFunc(figures, func(held diagnose.Figure) bool { return held.Name == figure.Name }) {
			figures = append(figures, figure)
		}
	}
	return figures
}

func figureOf(f detect.Finding, frame observed.Frame) (_ diagnose.Figure, ok bool) {
	figure := diagnose.Figure{Comparison: diagnose.Comparison{Service: f.Name, Name: f.Quantity, Unit: f.Unit}, During: frame[observed.During]}
	if seen := (telemetry.Window{From: f.Onset, To: cmp.Or(f.End, figure.During.To)}).Intersect(figure.During); !seen.Empty() {
		figure.During = seen
	}
	curve, before, then := f.Curve, f.Before, f.During
	switch s := curve.Series; {
	case s != nil:
		curve.Series = &observed.Series{Subject: s.Subject, Query: s.Query, Publisher: s.Publisher, Quantity: s.Quantity, Step: s.Step}
		ofOneRoute := f.Symptom == detect.Surge && f.Operation != "" && !strings.HasPrefix(f.Quantity, s.Quantity)
		if ofOneRoute {
			curve.Series.Query.ByRoute, curve.Series.Operation, figure.Name = true, f.Operation, "requests for "+f.Operation
		} else if f.Basis != detect.Levels || !strings.HasPrefix(f.Quantity, s.Quantity) {
			// The finding's own figures are of something that was derived from the series.
			figure.Name, figure.Unit = s.Quantity, s.Unit
			before, then = observed.MeanIn(s.Points, frame[observed.Before]), observed.MeanIn(s.Points, figure.During)
		}
		if f.Observer != "" {
			figure.Name += ", as measured by " + f.Observer
		}
	case curve.Logs != nil:
		figure.Name, figure.Unit = f.Quantity+"s logged", evidence.PerSecond
		if f.Message != "" {
			figure.Name = fmt.Sprintf("%ss like %q", f.Quantity, f.Message)
		}
		before, then = perSecond(f.Counts[observed.Before], frame[observed.Before]), perSecond(f.Counts[observed.During], figure.During)
	case curve.Durations:
		// Own time is known only of sampled traces, so a check reads all three values from the backend.
		figure.Name, figure.Unit, before, then = "p90 of "+curve.Spans.Operation, evidence.Seconds, math.NaN(), math.NaN()
	case curve.Spans == nil:
		return figure, false
	}
	figure.Before, figure.Then = observed.Known(before), observed.Known(then)
	var err error
	figure.Curve, err = json.Marshal(curve)
	return figure, err == nil
}

func perSecond(lines stats.Count, w telemetry.Window) float64 {
	if lines.Chances == 0 {
		return math.NaN()
	}
	return lines.Events / w.Duration().Seconds()
}

// AddComparisons adds the figures of an earlier cause to a check's report, each with what was read for now.
func AddComparisons(r *diagnose.Report, figures []diagnose.Figure, read []observed.Reread) {
	for i, figure := range figures {
		c, now := figure.Comparison, read[i]
		c.Before, c.Then, c.Now = cmp.Or(c.Before, now.Before), cmp.Or(c.Then, now.Then), now.Now
		if c.Now != nil {
			c.Evidence = []string{fmt.Sprintf("E%d", len(r.Evidence)+1)}
			r.Evidence = append(r.Evidence, evidence.Evidence{
				ID: c.Evidence[0], Signal: now.Signal, Meta: now.Meta, Window: r.Window, Scope: r.Scope,
				Summary: fmt.Sprintf("%s: %s: %s.", c.Service, c.Name, c.Text()),
				Chart:   &evidence.Chart{Title: c.Name, Unit: c.Unit, Lines: []evidence.Line{{Name: c.Service, Points: now.Points}}},
			})
		}
		r.ThenAndNow = append(r.ThenAndNow, c)
	}
	// The next check goes on with them, unless this one blames something else.
	if len(figures) > 0 && (len(r.Figures) == 0 || r.Figures[0].Service == figures[0].Service) {
		r.Figures = figures
	}
}
