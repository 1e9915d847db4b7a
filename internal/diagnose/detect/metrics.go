package detect

import (
	"cmp"
	"math"
	"slices"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/stats"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// Routine is a change that would be a finding, had it not happened on an earlier day too.
type Routine struct {
	Finding
	Ago time.Duration
}

// metricJudge compares every series with its baseline.
type metricJudge struct {
	frame     observed.Frame
	directory *Directory
	// watched counts the independent series that could show trouble, and all every series that varies.
	watched, all int
	// traffic lists each owner's series of requests.
	traffic map[diagnose.Entity][]*observed.Series
	// firstData is when the earliest series begins.
	firstData time.Time
	headroom  headroom
	routine   []Routine
}

func metricFindings(f observed.Frame, series []*observed.Series, d *Directory) ([]Finding, []Routine) {
	j := metricJudge{frame: f, directory: d, traffic: map[diagnose.Entity][]*observed.Series{}, firstData: observed.FirstData(series)}
	for _, s := range series {
		if s.Role == metric.Traffic {
			j.traffic[s.Owner] = append(j.traffic[s.Owner], s)
		}
	}
	groups := scale(series, d)
	all := slices.Concat(groups...)
	j.headroom = headroomOf(all)
	// A service's percentiles of latency move together, and are one chance to stand out.
	chances := map[[3]string]bool{}
	for _, s := range all {
		if varies(s.Points) {
			j.all++
			if s.role == metric.Unknown {
				chances[[3]string{s.Owner.Name, "", s.Quantity}] = true
			} else if s.role != metric.Detail {
				chances[[3]string{s.Owner.Name, string(s.role), s.Peer.Name + s.Operation}] = true
			}
		}
	}
	j.watched = max(1, len(chances))
	var findings []Finding
	for _, group := range groups {
		findings = append(findings, j.judge(group)...)
	}
	if j.watched > fewSeries {
		confirmSpikes(findings)
	}
	return findings, j.routine
}

// confirmSpikes takes a brief shift in one of many unnamed metrics for trouble
// only if another of the same owner moved too.
func confirmSpikes(findings []Finding) {
	for i, f := range findings {
		if f.Symptom == Shift && f.Brief && f.Trouble && f.Size < 2 {
			findings[i].Trouble = slices.ContainsFunc(findings, func(other Finding) bool {
				return other.Entity == f.Entity && other.Quantity != f.Quantity && other.Strength >= Notable/2
			})
		}
	}
}

func varies(points []telemetry.Point) bool {
	return slices.ContainsFunc(points, func(p telemetry.Point) bool { return p.Value != points[0].Value })
}

// counted reports whether a series is best tested as a count of events.
func (s scaled) counted() bool {
	return s.Requests != nil || s.PerSecond && s.Unit == evidence.PerSecond && (s.role == metric.Errors || s.role == metric.Restarts)
}

// judge tests the series of one quantity, and keeps the strongest finding of each.
func (j *metricJudge) judge(group []scaled) (findings []Finding) {
	shifts := j.shifts(group)
	for i, s := range group {
		candidates := []Finding{usedUp(j.frame, s), flagged(j.frame, s), shifts[i]}
		switch {
		case s.role == metric.Up:
			candidates = []Finding{down(j.frame, s)}
		case s.counted():
			candidates = j.counts(s)
		}
		if s.role == metric.Errors && s.Requests == nil {
			total, whole := impliedShare(j.frame, s, j.traffic[s.Owner])
			implied := failingThroughout(total)
			implied.Quantity, implied.Threshold, implied.Counts = "share of failed requests ("+s.Query.Name+")", implied.Threshold*whole, [2]stats.Count{}
			candidates = append(candidates, implied)
		}
		if !slices.ContainsFunc(candidates, func(f Finding) bool { return f.Trouble }) {
			candidates = append(candidates, worseThanEarlierDays(j.frame, s))
		}
		best := slices.MaxFunc(candidates, func(a, b Finding) int { return cmp.Compare(a.Strength+boolTo(a.Trouble), b.Strength+boolTo(b.Trouble)) })
		if isFaint(best) {
			continue
		}
		best = j.weighRequests(best, s)
		if j.headroom.harmless(best, s) {
			excuse(&best)
		}
		if whole, isShare := s.shareOfLimit(); isShare && best.During <= 1.1*whole {
			best.Limit = best.During / whole
		} else if s.inverse && (s.role == metric.Disk || s.role == metric.Memory) && best.During < best.Before/20 {
			best.Limit = 1 - best.During/best.Before // next to nothing is free
		}
		findings = append(findings, j.attribute(best, s))
	}
	return findings
}

// weighRequests weakens a latency or an availability that rests on a few requests.
func (j *metricJudge) weighRequests(f Finding, s scaled) Finding {
	i := slices.IndexFunc(j.traffic[s.Owner], func(t *observed.Series) bool { return t.Subject == s.Subject && len(t.Points) > 0 })
	if i < 0 || s.role != metric.Latency && (s.role != metric.Errors || !s.inverse) || f.End.IsZero() {
		return f
	}
	traffic, requests := j.traffic[s.Owner][i], 0.0
	for _, p := range traffic.Points {
		if p.Time.After(f.Onset) && !p.Time.After(f.End) {
			requests += p.Value
		}
	}
	// A gauge of whole numbers counts the requests of its step. Any other is a rate.
	if traffic.Unit == evidence.PerSecond || slices.ContainsFunc(traffic.Points, func(p telemetry.Point) bool { return p.Value != math.Round(p.Value) }) {
		requests *= traffic.Step.Seconds()
	}
	if s.inverse && f.Before > 0 {
		requests *= 2 * (1 - f.During/f.Before) // those that failed, which count double
	}
	if sure := requests / (2 * minEvents); sure < 1 {
		f.Strength, f.Trouble = f.Strength*max(0.3, sure), false
	}
	return f
}

// shifts finds the strongest shift of each series in a group.
func (j *metricJudge) shifts(group []scaled) []Finding {
	best := make([]Finding, len(group))
	for _, sign := range []float64{1, -1} {
		comparisons := map[int]comparison{}
		for i, s := range group {
			if (sign > 0 || s.eitherWay()) && s.role != metric.Up && !s.counted() && varies(s.Points) {
				if c, ok := compare(j.frame, s, sign); ok {
					comparisons[i] = c
				}
			}
		}
		pooled := pooledRange(comparisons)
		for i := range group {
			if c, ok := comparisons[i]; ok {
				best[i] = j.strongest(c, pooled, best[i])
			}
		}
	}
	return best
}

func (j *metricJudge) strongest(c comparison, pooled [3]float64, best Finding) Finding {
	tests := j.watched
	if c.role == metric.Detail {
		tests = j.all
	}
	routine, trouble := Routine{}, best.Trouble
	for _, s := range c.shifts(pooled, tests) {
		f := s.finding(j.watched)
		if ago := s.usualThen(); ago != 0 && s.excusable() {
			if f.Trouble && f.Strength > routine.Strength {
				routine = Routine{f, ago}
			}
			continue
		}
		trouble = trouble || f.Trouble
		if f.Strength > best.Strength {
			best = f
		}
	}
	best.Trouble = trouble
	if routine.Ago != 0 && !trouble {
		routine.Finding = j.attribute(routine.Finding, c.scaled)
		j.routine = append(j.routine, routine)
	}
	return best
}

// pooledRange is how far a quantity strays in the baseline of the more restless
// services. It steadies a baseline that happens to be quiet.
func pooledRange(comparisons map[int]comparison) (pooled [3]float64) {
	const enough = 4
	for i := range pooled {
		var reaches []float64
		for _, c := range comparisons {
			if !c.linear() {
				reaches = append(reaches, c.baselineRange[i])
			}
		}
		if len(reaches) >= enough {
			pooled[i] = 0.7 * stats.Quantile(0.75, reaches)
		}
	}
	return pooled
}

// counts tests failures against requests, or events against time.
func (j *metricJudge) counts(s scaled) []Finding {
	pair := sidesOf(j.frame, s.Series)
	if len(pair[observed.During]) == 0 {
		return []Finding{{}}
	}
	if baseline := j.frame[observed.Before]; len(pair[observed.Before]) == 0 && s.Requests == nil {
		// Such a counter does not exist until its first event.
		for t := baseline.To; t.After(baseline.From) && t.After(j.firstData); t = t.Add(-s.Step) {
			pair[observed.Before] = append(pair[observed.Before], telemetry.Point{Time: t})
		}
	}
	grid, events, chances := observed.Grid{Step: s.Step}, observed.Tally{}, observed.Tally{}
	for side, points := range pair {
		for _, p := range points {
			second := p.Time.Unix()
			chances[second] = cmp.Or(s.Requests[second], s.Step.Seconds())
			grid.Steps[side], events[second] = append(grid.Steps[side], second), max(0, p.Value)*chances[second]
		}
	}
	r := grid.Rate(events, chances)
	// Clients are always refused now and then, and some route always fails. Only a large rise in those counts.
	switch {
	case s.Refusals || s.Requests != nil && s.Operation != "":
		f := riseOf(r, badShare/4).finding(Errors, j.watched)
		f.Trouble = f.Trouble && f.During >= badShare*(1+2*boolTo(s.Refusals)) && f.Counts[observed.During].Events >= 2*minEvents
		if !f.Trouble {
			f.Strength /= 2
		}
		if !s.Refusals && !s.Outbound {
			return []Finding{f, deadRoute(r, j.frame[observed.During])}
		}
		return []Finding{f}
	case s.Requests != nil:
		return []Finding{riseOf(r, smallShare).finding(Errors, j.watched), failingThroughout(r.Total)}
	}
	f := riseOf(r, 0).finding(symptomOf(s.role), j.watched)
	// Nothing restarts by plan, so one restart is a finding unless they are common.
	if added := r.Total[observed.During].Events; s.role == metric.Restarts && added >= 0.5 {
		f.Basis, f.Counts = Growth, r.Total
		if expected := r.Total[observed.Before].Rate() * r.Total[observed.During].Chances; added > 3*expected || added >= 2.5 {
			f.Size, f.Trouble = 1+added, true
			f.Strength = max(f.Strength, min(0.9, 0.45+0.1*added))
		}
	}
	return []Finding{f}
}

// attribute gives a finding its entity and evidence. Slow or failing calls to a
// named peer are news about that peer; with no name, they are about anyone.
func (j *metricJudge) attribute(f Finding, s scaled) Finding {
	f.Entity, f.Quantity, f.Unit = j.directory.owner(s.Owner), cmp.Or(f.Quantity, s.Quantity), cmp.Or(f.Unit, s.Unit)
	switch peer, named := j.directory.Peer(s.Peer); {
	case s.Outbound && named:
		f.Entity, f.Observer = peer.In(s.Owner), s.Owner.Name
	case s.Outbound:
		f.Strength /= 2
	case named:
		f.Caller = peer.Name
	}
	f.Operation = s.Operation
	if s.Operation != "" {
		f.Quantity, f.Strength = f.Quantity+" for "+s.Operation, 0.9*f.Strength
	}
	f.Curve = observed.Curve{Datasource: s.Meta.Datasource, Series: s.Series, Step: s.Step}
	if !f.Onset.IsZero() {
		// A rate's first points in the window were not judged, but may show the start.
		start := f.Onset.Add(-s.Step)
		for _, p := range slices.Backward(j.frame.Split(s.Points, s.Step)[observed.During]) {
			if p.Time.After(start) && !p.Time.After(f.Onset) && f.bad(p) {
				f.Onset, start = p.Time.Add(-s.Step), p.Time.Add(-2*s.Step)
			}
		}
		f.Onset = f.Onset.Add(-s.Delay())
	}
	f.Evidence = []*evidence.Evidence{charted(telemetry.Metrics, s.Meta, s.Quantity, s.Unit, f.Name, s.Points)}
	return f
}
