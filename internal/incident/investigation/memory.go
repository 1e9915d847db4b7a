package investigation

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	"srelens/internal/diagnose"
	"srelens/internal/evidence"
)

const (
	day = 24 * time.Hour
	// noted is the term of a record on which someone wrote a fix or a judgement.
	noted       = "noted"
	maxSimilar  = 3
	maxCompared = 100
	// alikeSigns is the share of their words that two kinds of fault need, to count as alike.
	alikeSigns = 0.5
)

// citation would name another piece of evidence outside its own investigation.
var citation = regexp.MustCompile(` ?\[E\d+(?:, E\d+)*\]`)

// Similar lists earlier investigations like a diagnosis, besides those with the ids
// in except. It also returns their sources, which whoever is shown them needs the right to.
func (s Service) Similar(ctx context.Context, report diagnose.Report, except ...string) ([]diagnose.Similar, []evidence.Source, error) {
	return s.similar(ctx, CauseOf(report), cmp.Or(report.Began, report.Window.From), except)
}

func (s Service) similar(ctx context.Context, cause Cause, began time.Time, except []string) (all []diagnose.Similar, _ []evidence.Source, _ error) {
	if cause.Service == "" {
		return nil, nil, nil
	}
	if err := s.migrateAll(ctx); err != nil {
		return nil, nil, err
	}
	var shown Record
	// Those that people wrote on teach the most, so they come first.
	for _, terms := range [][]string{{"service " + cause.Service, noted}, {"service " + cause.Service}} {
		for r, err := range s.find(ctx, maxCompared, terms...) {
			if err != nil {
				return nil, nil, err
			}
			taught := r.noted()
			// Another look at one incident is no second case, unless it adds what people know.
			repeats := slices.ContainsFunc(all, func(held diagnose.Similar) bool {
				return held.ID == r.ID || (!taught && held.Began.Sub(r.Began).Abs() < gap)
			})
			if slices.Contains(except, r.ID) || repeats || !cause.alike(r.Cause) || r.Began.After(began.Add(gap)) || (!taught && r.Began.After(began.Add(-gap))) {
				continue
			}
			shown.AddSources(r.Sources...)
			all = append(all, diagnose.Similar{
				ID: r.ID, Began: r.Began.In(began.Location()), Summary: citation.ReplaceAllString(r.Finding, ""),
				Resolution: r.Resolution.Text, Marked: r.Feedback.Verdict, Correction: r.Feedback.Cause,
			})
			if len(all) == maxSimilar {
				return all, shown.Sources, nil
			}
		}
	}
	return all, shown.Sources, nil
}

func (c Cause) alike(other Cause) bool {
	if !c.sameEntity(other) || c.Kind == other.Kind {
		return c.Same(other)
	}
	own, others := wordTerms(c.Signs), wordTerms(other.Signs)
	differing := len(without(own, others)) + len(without(others, own))
	return float64(differing) < (1-alikeSigns)*float64(len(own)+len(others))
}
