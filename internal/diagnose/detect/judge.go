package detect

import (
	"slices"
	"sync"

	"github.com/sourcegraph/conc"

	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

// Judge runs the detectors on observations that grow as a diagnosis looks closer.
// It keeps each signal's findings until something that they rest on has changed.
type Judge struct {
	o   *observed.Observations
	req diagnose.Request

	coverage []Coverage
	// resampled holds the datasources whose sampling of traces changed. spans are the counts of another.
	resampled map[*observed.Traces]Gap
	spans     observed.SpanCounts

	judged inputs
	// logged are the releases that log lines tell of.
	logged         []Change
	vanished       []Finding
	metrics        []Finding
	routine        []Routine
	noise          func() []Finding
	logs           []Finding
	surges, traces [][]Finding // by datasource
}

// inputs counts what can be added to observations. Nothing is ever taken away.
type inputs struct{ names, earlierDays, traces int }

// NewJudge returns a judge of o, with the detectors that the request leaves on.
func NewJudge(o *observed.Observations, req diagnose.Request) *Judge {
	j := &Judge{o: o, req: req, coverage: coverages(o), resampled: map[*observed.Traces]Gap{}, judged: inputs{names: -1}}
	// Spans that were sampled differently on the two sides cannot be set against log lines.
	for _, t := range o.Traces {
		if gap, found := resampling(o, t.SpanCounts); found && req.Uses(diagnose.CoverageChecks) {
			j.resampled[t] = gap
		} else if len(t.Calls) > len(j.spans.Calls) {
			j.spans = t.SpanCounts
		}
	}
	return j
}

func (j *Judge) inputs(d *Directory) inputs {
	in := inputs{names: len(d.services)}
	for _, hosts := range d.hosts {
		in.names += len(hosts)
	}
	for _, s := range j.o.Metrics {
		in.earlierDays += len(s.Earlier)
	}
	for _, t := range j.o.Traces {
		in.traces += len(allTraces(t))
	}
	return in
}

// refresh reruns, side by side, the detectors whose input has grown.
func (j *Judge) refresh(d *Directory) {
	o, now := j.o, j.inputs(d)
	renamed := now.names != j.judged.names
	var group conc.WaitGroup
	if (renamed || now.earlierDays != j.judged.earlierDays) && j.req.Uses(diagnose.MetricShifts) {
		j.noise = sync.OnceValue(func() []Finding { return baselineNoise(o.Frame, o.Metrics, d) })
		group.Go(func() { j.metrics, j.routine = metricFindings(o.Frame, o.Metrics, d) })
	}
	if renamed {
		group.Go(func() { j.logged, j.logs = loggedReleases(o, d), j.logFindings(d) })
		group.Go(func() {
			j.vanished, j.surges = nil, nil
			for _, series := range byDatasource(o.Metrics) {
				j.vanished = append(j.vanished, vanished(o.Frame, series, d)...)
			}
			for _, t := range o.Traces {
				j.surges = append(j.surges, spanSurgeFindings(t.SpanCounts, d))
			}
		})
	}
	if renamed || now.traces != j.judged.traces {
		j.traces = make([][]Finding, len(o.Traces))
		for i, t := range o.Traces {
			group.Go(func() { j.traces[i] = traceFindings(t, d, j.req) })
		}
	}
	group.Wait()
	j.judged = now
}

func (j *Judge) logFindings(d *Directory) (findings []Finding) {
	alone := !slices.ContainsFunc(j.coverage, func(c Coverage) bool { return c.Signal != telemetry.Logs && c.Comparable() })
	for _, logs := range j.o.Logs {
		if j.req.Uses(diagnose.ErrorLogs) {
			findings = append(findings, logFindings(j.o.Frame, logs, d, alone)...)
		}
		if j.req.Uses(diagnose.SilentLogs) {
			findings = append(findings, silenceFindings(logs, j.spans, d)...)
		}
	}
	preferFirstError(findings)
	return findings
}

func traceFindings(t *observed.Traces, d *Directory, req diagnose.Request) (findings []Finding) {
	if req.Uses(diagnose.SpanTiming) {
		findings = append(findings, timingFindings(t.Unbiased, d, req.Uses(diagnose.Places))...)
	}
	if req.Uses(diagnose.SpanErrors) {
		findings = append(findings, spanErrorFindings(t, d)...)
	}
	if req.Uses(diagnose.SkippedCalls) {
		findings = append(findings, skipFindings(t, d)...)
	}
	return findings
}
