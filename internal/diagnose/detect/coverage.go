package detect

import (
	"regexp"
	"slices"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/stats"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// Gap is telemetry that used to arrive and is missing from the window, or no
// longer stands for the traffic. It looks like things that stop, and it hides
// whatever happened meanwhile.
type Gap struct {
	Signal telemetry.Signal
	// Hole is the time without data. Where it is zero, Text says what is wrong.
	Hole telemetry.Window
	Text string
	// Evidence has no summary.
	Evidence *evidence.Evidence
}

var fromSpans = regexp.MustCompile(`^(traces_|calls(_total)?$|duration_)|span`)

// mimics reports whether the gap could make it look as if work had stopped. A service's own
// counter that still arrives, and stands, shows that it has: that is why its logs and spans are missing.
func (g Gap) mimics(f Finding) bool {
	s := f.Curve.Series
	counted := s != nil && s.PerSecond && g.Signal != telemetry.Metrics && !fromSpans.MatchString(s.Query.Name)
	return f.Symptom == Skipped || f.Symptom == Drop && !counted
}

// Coverage is how much data one datasource has over time.
type Coverage struct {
	Signal telemetry.Signal
	observed.Grid
	all  observed.Tally
	meta telemetry.Meta
}

// Enough reports whether there is enough on both sides to compare.
func (c Coverage) Enough() bool {
	return c.Comparable() && len(c.Steps[observed.Before]) >= minBaselinePoints
}

func coverages(o *observed.Observations) (all []Coverage) {
	for _, series := range byDatasource(o.Metrics) {
		all = append(all, metricCoverage(o.Frame, series))
	}
	for _, logs := range o.Logs {
		all = append(all, Coverage{telemetry.Logs, logs.Grid, logs.All, logs.Meta})
	}
	for _, traces := range o.Traces {
		all = append(all, Coverage{telemetry.Traces, traces.Grid, traces.All, traces.CallsMeta})
	}
	return slices.DeleteFunc(all, func(c Coverage) bool { return c.Step == 0 })
}

func byDatasource(series []*observed.Series) (groups [][]*observed.Series) {
	index := map[string]int{}
	for _, s := range series {
		if _, seen := index[s.Meta.Datasource]; !seen {
			index[s.Meta.Datasource], groups = len(groups), append(groups, nil)
		}
		groups[index[s.Meta.Datasource]] = append(groups[index[s.Meta.Datasource]], s)
	}
	return groups
}

// ofService reports a series that a service sends itself, and so stops with it.
// The metric up and the cluster's metrics continue when the service stops.
func ofService(s *observed.Series) bool { return s.Query.Meaning.Owner == "" && s.Role != metric.Up }

// metricCoverage counts the series that have a point in each step.
func metricCoverage(f observed.Frame, series []*observed.Series) Coverage {
	if own := slices.DeleteFunc(slices.Clone(series), func(s *observed.Series) bool { return !ofService(s) }); len(own) > 0 {
		series = own
	}
	c := Coverage{Signal: telemetry.Metrics, all: observed.Tally{}}
	steps := map[time.Duration]int{}
	for _, s := range series {
		steps[s.Step]++
		if steps[s.Step] > steps[c.Step] {
			c.Step, c.meta = s.Step, s.Meta
		}
	}
	for _, s := range series {
		for _, p := range s.Points {
			if s.Step == c.Step {
				c.all[p.Time.Unix()]++
			}
		}
	}
	// A step in which most series are missing is as good as empty.
	usual := stats.Median(observed.Values(f.Split(c.all.Points(), c.Step)[observed.Before]))
	for second, count := range c.all {
		if count < usual/4 {
			delete(c.all, second)
		}
	}
	c.Grid = observed.GridOf(f, c.Step, c.all)
	return c
}

// hole is the longest stretch of the window without data.
func (c Coverage) hole(w telemetry.Window) (longest telemetry.Window) {
	from := w.From
	for _, second := range append(slices.Clone(c.Steps[observed.During]), w.To.Add(c.Step).Unix()) {
		end := time.Unix(second, 0)
		if between := (telemetry.Window{From: from, To: end.Add(-c.Step)}); between.Duration() > longest.Duration() {
			longest = between
		}
		from = end
	}
	return longest
}

// Gap reports a hole in the window, and whether the signal came steadily until
// then. One that was patchy all along is only worth a note.
func (c Coverage) Gap(f observed.Frame) (g Gap, steady, found bool) {
	hole, before := c.hole(f[observed.During]), c.Steps[observed.Before]
	if len(before) == 0 || hole.Duration() < max(f[observed.During].Duration()/5, 2*c.Step, time.Minute) {
		return Gap{}, false, false
	}
	lead := time.Unix(before[len(before)-1], 0).Sub(time.Unix(before[0], 0)) + c.Step
	steady = lead >= min(f[observed.Before].Duration()/2, 15*time.Minute) && time.Duration(len(before))*c.Step >= lead*8/10
	return Gap{Signal: c.Signal, Hole: hole, Evidence: charted(c.Signal, c.meta, "Data received in each step", "", string(c.Signal), c.all.Points())}, steady, true
}

// vanished finds services whose metrics all end inside the window while others
// go on. Only metrics that never paused count: a service that is rarely called
// has no latency to report.
func vanished(f observed.Frame, series []*observed.Series, d *Directory) (findings []Finding) {
	whole := metricCoverage(f, series)
	byOwner := map[diagnose.Entity][]*observed.Series{}
	for _, s := range series {
		if ofService(s) && s.Publisher == s.Owner.Name {
			byOwner[s.Owner] = append(byOwner[s.Owner], s)
		}
	}
	seconds := func(c Coverage, side int) float64 { return float64(len(c.Steps[side])) * c.Step.Seconds() }
	for _, who := range diagnose.SortedEntities(byOwner) {
		own := metricCoverage(f, byOwner[who])
		had := func(side int) float64 { return seconds(own, side) / max(1, seconds(whole, side)) }
		missing := seconds(whole, observed.During) - seconds(own, observed.During)
		// It may have stopped a little before the window.
		steady := false
		if before := own.Steps[observed.Before]; len(before) > 0 {
			until, _ := slices.BinarySearch(whole.Steps[observed.Before], before[len(before)-1]+1)
			steady = had(observed.Before) >= 0.95 || had(observed.Before) >= 0.25 && had(observed.During) == 0 && seconds(own, observed.Before) >= 0.95*float64(until)*whole.Step.Seconds()
		}
		if !steady || had(observed.During) > 0.7 || missing < 2*own.Step.Seconds() || rarelyCalled(f, byOwner[who]) {
			continue
		}
		// With only metrics of its requests, it may just no longer be called.
		grade := 0.8
		if !slices.ContainsFunc(byOwner[who], func(s *observed.Series) bool { return !ofRequests(s) }) {
			grade = 0.4
		}
		findings = append(findings, Finding{
			Entity: d.owner(who), Symptom: Vanished, Basis: Absence, During: 1 - had(observed.During), Strength: grade, Size: 2, Onset: own.hole(f[observed.During]).From,
			Evidence: []*evidence.Evidence{charted(telemetry.Metrics, own.meta, "Series received in each step", "", who.Name, own.all.Points())},
		})
	}
	return findings
}

func ofRequests(s *observed.Series) bool {
	return s.Role == metric.Traffic || s.Role == metric.Latency || s.Role == metric.Errors
}

// rarelyCalled reports a service that has only metrics of its requests, and few of those.
func rarelyCalled(f observed.Frame, series []*observed.Series) bool {
	busiest := -1.0
	for _, s := range series {
		if !ofRequests(s) {
			return false
		}
		if level := stats.Median(observed.Values(f.Split(s.Points, s.Step)[observed.Before])); s.Role == metric.Traffic && s.PerSecond {
			busiest = max(busiest, level*s.Step.Seconds())
		} else if s.Role == metric.Traffic {
			busiest = max(busiest, level)
		}
	}
	return busiest >= 0 && busiest < minEvents
}
