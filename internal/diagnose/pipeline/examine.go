package pipeline

import (
	"cmp"
	"context"
	"slices"

	"srelens/internal/diagnose"
	"srelens/internal/diagnose/detect"
	"srelens/internal/diagnose/explain"
	"srelens/internal/diagnose/observed"
	"srelens/internal/diagnose/rank"
	"srelens/internal/telemetry"
)

// firstPass takes a first look at a window, through aggregates alone.
func (r *run) firstPass(ctx context.Context, w telemetry.Window) *look {
	l := &look{}
	baseline := r.Baseline
	if baseline.IsZero() {
		baseline, l.notes = r.calmBefore(ctx, w)
	}
	r.Progress("Reading logs and traces")
	l.observations = r.collector.Read(ctx, observed.Frame{baseline, w})
	l.judge = detect.NewJudge(l.observations, r.Request)
	r.judge(l)
	r.checkEarlierDays(ctx, l)
	return l
}

// checkEarlierDays asks whether what stands out does so every day or week. Where
// nothing is trouble, it also asks whether latency and errors were better on those
// days, since trouble that is older than the baseline does not stand out.
func (r *run) checkEarlierDays(ctx context.Context, l *look) {
	const maxSeries, maxLogs = 64, 4
	var series []*observed.Series
	var logs []observed.Curve
	calm := true
	for _, f := range strongestFirst(l.result.Findings) {
		mayRecur := f.Standing || f.Symptom != detect.Errors && f.Symptom != detect.Down && f.Symptom != detect.Restarts && f.Symptom != detect.Detail
		calm = calm && (!f.Trouble || f.Standing || !f.Symptom.Felt())
		if s := f.Curve.Series; s != nil && mayRecur && (f.Trouble || f.Strength >= detect.Notable/4) && len(series) < maxSeries {
			series = append(series, s)
		} else if f.Curve.Logs != nil && f.Standing && f.Trouble && len(logs) < maxLogs {
			logs = append(logs, f.Curve)
		}
	}
	for _, s := range l.observations.Metrics {
		if calm && detect.ComparesWithEarlierDays(s) && !slices.Contains(series, s) {
			series = append(series, s)
		}
	}
	if len(series)+len(logs) > 0 {
		r.collector.AddEarlierDays(ctx, l.observations.Frame, series)
		r.collector.AddYesterday(ctx, l.observations, logs)
		r.judge(l)
	}
}

func strongestFirst(findings []detect.Finding) []detect.Finding {
	return slices.SortedStableFunc(slices.Values(findings), func(a, b detect.Finding) int { return cmp.Compare(b.Strength, a.Strength) })
}

// The requests that are kept for after the traces: parts of metrics, profiles, and the course.
const (
	maxBreakdowns     = 10
	secondPassReserve = maxBreakdowns + 2*5 + 14
)

// secondPass draws traces, and goes back for more around the leading suspects. It
// keeps so many requests for another window.
func (r *run) secondPass(ctx context.Context, l *look, kept int) {
	const closely = 3
	if l.examined {
		return
	}
	l.examined = true
	o := l.observations
	if l.ranking.Trouble && r.FirstFinding != nil {
		r.FirstFinding(explain.FirstFinding(explain.Input{Request: r.Request, Observations: o, Result: l.result, Ranking: l.ranking}))
	}
	r.Progress("Looking closer at the first suspects")
	if len(o.Traces) > 0 {
		drawing, cancel := shareOfDeadline(ctx, 0.7)
		defer cancel()
		r.collector.DrawTraces(drawing, o, max(kept, min(secondPassReserve, r.MaxRequests/8)))
		// A whole trace is the dearest thing to ask of a backend, so a clear case gets no more.
		r.judge(l)
		if !beyondDoubt(l.ranking) {
			r.collector.WidenTraces(drawing)
			r.judge(l)
		}
		if !beyondDoubt(l.ranking) {
			var targets []observed.Operation
			for _, s := range leaders(l.ranking, closely, 0) {
				targets = append(targets, observed.Operation{Service: s.Name, Name: s.Operation()})
			}
			r.collector.FocusTraces(drawing, targets)
			r.judge(l)
		}
	}
	var profiled []diagnose.Entity
	for _, s := range leaders(l.ranking, 2, detect.Notable) {
		profiled = append(profiled, s.Entity)
	}
	series := worthBreakingDown(l)
	r.collector.AddParts(ctx, o.Frame, series)
	if r.Uses(diagnose.Profiles) {
		o.Profiles = r.collector.Profiles(ctx, o.Frame, profiled)
	}
	if len(series)+len(o.Profiles) > 0 {
		r.judge(l)
	}
}

func beyondDoubt(r rank.Ranking) bool {
	return r.Confidence == diagnose.High && r.Suspects[0].Located(2*detect.Notable)
}

// leaders lists the first services that have at least this score.
func leaders(r rank.Ranking, limit int, score float64) (first []*rank.Suspect) {
	for _, s := range r.Suspects {
		if s.Kind == diagnose.KindService && s.Score >= score && len(first) < limit {
			first = append(first, s)
		}
	}
	return first
}

// worthBreakingDown picks the series of the leading suspects whose labels may explain their change.
func worthBreakingDown(l *look) (series []*observed.Series) {
	const maxEach = 3
	findings := strongestFirst(l.result.Findings)
	for place, s := range l.ranking.Suspects {
		taken := map[detect.Symptom]bool{}
		for _, f := range findings {
			own := f.Entity == s.Entity && f.Curve.Series != nil && !f.Curve.Series.Outbound && !f.IsPlace() && !taken[f.Symptom]
			placed := slices.Contains([]detect.Symptom{detect.Errors, detect.Latency, detect.CPU, detect.Memory, detect.Restarts, detect.Down, detect.Shift}, f.Symptom)
			if own && (f.Symptom == detect.Surge && place < 2 || placed && f.Strength >= detect.Notable && len(taken) < maxEach && len(series) < maxBreakdowns-2) {
				series, taken[f.Symptom] = append(series, f.Curve.Series), true
			}
		}
	}
	return series
}
