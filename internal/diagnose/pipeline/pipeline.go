// Package pipeline runs a diagnosis: it collects, detects and ranks, looks closer
// at the leaders, and has the result explained.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"srelens/internal/diagnose"
	"srelens/internal/diagnose/collect"
	"srelens/internal/diagnose/detect"
	"srelens/internal/diagnose/explain"
	"srelens/internal/diagnose/observed"
	"srelens/internal/diagnose/rank"
	"srelens/internal/telemetry"
)

// run is what the stages of one diagnosis share.
type run struct {
	diagnose.Request
	collector *collect.Collector
	budget    *telemetry.Budget
	surveyed  bool
}

// look is one window, as far as it has been examined.
type look struct {
	observations *observed.Observations
	judge        *detect.Judge
	result       detect.Result
	ranking      rank.Ranking
	notes        []string
	// examined is set once it has had its closer look.
	examined bool
}

// Run diagnoses one incident from every datasource. What fails, or does not fit
// before the deadline of ctx, is listed as not checked. Run itself fails only for
// an invalid request, or when it is cancelled.
func Run(ctx context.Context, sources telemetry.Catalog, req diagnose.Request) (diagnose.Report, error) {
	if err := req.Validate(); err != nil {
		return diagnose.Report{}, err
	}
	if err := ctx.Err(); err != nil {
		return diagnose.Report{}, &telemetry.Error{Kind: telemetry.KindOf(err), Err: err}
	}
	// The last of the time is for judging what has arrived.
	reading, cancel := shareOfDeadline(ctx, 0.88)
	defer cancel()
	reading, r := start(reading, sources, req)
	if req.Admit != nil {
		release, err := req.Admit(ctx, r.collector.ExpectedSeries())
		if err != nil {
			return diagnose.Report{}, err
		}
		defer release()
	}
	reread := r.collector.Reread(reading)

	var l *look
	var others []telemetry.Window
	if req.Window.IsZero() {
		l, others = r.search(reading, req.Search)
		r.secondPass(reading, l, 0)
	} else {
		l, others = r.examineWindow(reading)
	}
	if !l.ranking.Trouble && len(others) > 0 {
		r.collector.Skipped(telemetry.Metrics, "the other anomalous periods were not examined; give one of them as the window")
	}
	course := r.follow(reading, l)
	if err := ctx.Err(); errors.Is(err, context.Canceled) {
		return diagnose.Report{}, &telemetry.Error{Kind: telemetry.KindOf(err), Err: err}
	}
	l.observations.Unread = r.collector.Unread()
	in := explain.Input{Request: r.Request, Observations: l.observations, Result: l.result, Ranking: l.ranking, Course: course}
	report := explain.Report(in)
	report.Figures = explain.Figures(in)
	explain.AddComparisons(&report, req.Figures, reread)
	report.Notes, report.Requests = append(l.notes, report.Notes...), r.budget.Spent()
	for _, other := range others {
		report.OtherIncidents = append(report.OtherIncidents, other.In(r.Zone))
	}
	return report, nil
}

func start(ctx context.Context, sources telemetry.Catalog, req diagnose.Request) (context.Context, *run) {
	req.Zone, req.MaxRequests = cmp.Or(req.Zone, time.UTC), cmp.Or(req.MaxRequests, diagnose.DefaultMaxRequests)
	if req.Progress == nil {
		req.Progress = func(string) {}
	}
	listed := req.Search
	if !req.Window.IsZero() {
		listed = req.Window.Union(cmp.Or(req.Baseline, req.Window.Before(time.Hour)))
	}
	req.Progress("Reading metrics")
	ctx, budget := telemetry.WithBudget(ctx, req.MaxRequests)
	return ctx, &run{Request: req, budget: budget, collector: collect.New(ctx, sources, req, budget, listed)}
}

// shareOfDeadline gives a stage a share of the time that is left.
func shareOfDeadline(ctx context.Context, share float64) (context.Context, context.CancelFunc) {
	if deadline, set := ctx.Deadline(); set {
		return context.WithTimeout(ctx, time.Duration(share*float64(time.Until(deadline))))
	}
	return context.WithCancel(ctx)
}

func (r *run) judge(l *look) {
	l.result = l.judge.Run()
	if !r.Uses(diagnose.Rollouts) {
		l.result.Changes = nil
	}
	l.ranking = rank.Rank(l.result, r.Service)
}

// Changes lists the releases, restarts, outages, scaling, settings and recorded
// events in the request's window, in time order. Only the report's window,
// changes, evidence and what was not checked are set.
func Changes(ctx context.Context, sources telemetry.Catalog, req diagnose.Request) (diagnose.Report, error) {
	if req.Window.Empty() {
		return diagnose.Report{}, telemetry.Errorf(telemetry.Invalid, "a window is needed")
	}
	ctx, r := start(ctx, sources.Sources(telemetry.Metrics), req)
	o := r.collector.ReadChanges(ctx, req.Window)
	changes := slices.DeleteFunc(detect.Changes(o, detect.NewDirectory(o)), func(c detect.Change) bool {
		return !req.Window.Contains(c.Time) || req.Service != "" && c.Entity.Name != req.Service
	})
	report := explain.Changes(explain.Input{Request: r.Request, Observations: o, Result: detect.Result{Changes: changes}})
	for _, u := range r.collector.Unread() {
		if u.Signal == telemetry.Metrics || u.Signal == collect.Announcements {
			report.NotChecked = append(report.NotChecked, string(u.Signal)+": "+u.Text)
		}
	}
	if err := ctx.Err(); err != nil {
		return diagnose.Report{}, &telemetry.Error{Kind: telemetry.KindOf(err), Err: err}
	}
	return report, nil
}
