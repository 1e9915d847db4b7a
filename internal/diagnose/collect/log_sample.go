package collect

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"srelens/internal/analysis/logpattern"
	"srelens/internal/analysis/stats"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

// linesPerSide bounds the log lines that one diagnosis reads from each window.
const linesPerSide = 12_000

// search is a request for the lines of some services from one side.
type search struct {
	services []string
	level    telemetry.Level // empty for all
	side     int
	limit    int
}

// planSearches shares the lines and the requests out. Quiet services are read
// whole, many to a request. A busy one gets a sample, and its errors, warnings and
// lines without a level apart, so that they are not crowded out. It returns how many services it left.
func planSearches(logs *observed.Logs, requests int) (searches []search, left int) {
	volume := func(counts observed.Tally) float64 {
		total := logs.Rate(counts, nil).Total
		return max(total[observed.Before].Events, total[observed.During].Events)
	}
	growth := func(counts, against observed.Tally, floor float64) float64 {
		total := logs.Rate(counts, against).Total
		return stats.Doublings(total[observed.Before].Rate(), total[observed.During].Rate(), floor)
	}
	var volumes []float64
	interest := map[string]float64{}
	for name, lines := range logs.Lines {
		volumes = append(volumes, volume(lines))
		interest[name] = math.Abs(growth(lines, logs.All, 1e-4)) + max(0, growth(logs.Warnings[name], lines, 0.005)) + 2*max(0, growth(logs.Errors[name], lines, 0.001))
	}
	names := slices.SortedFunc(maps.Keys(interest), func(a, b string) int {
		return cmp.Or(cmp.Compare(interest[b], interest[a]), cmp.Compare(a, b))
	})
	quota := evenShare(volumes, linesPerSide)
	// Errors come first, then what else there is, service by service.
	var errors, rest packer
	for _, name := range names {
		if volume(logs.Lines[name]) > quota {
			errors.add(name, telemetry.LevelError, volume(logs.Errors[name]), quota)
			rest.add(name, telemetry.LevelUnknown, volume(logs.Unlevelled[name]), quota)
			rest.add(name, telemetry.LevelWarn, volume(logs.Warnings[name]), quota)
		}
		if lines := volume(logs.Lines[name]); lines <= quota || lines > volume(logs.Unlevelled[name]) {
			rest.add(name, "", lines, quota)
		}
	}
	for i, s := range slices.Concat(errors.searches, rest.searches) {
		if 2*(i+1) <= requests {
			for _, s.side = range observed.Sides {
				searches = append(searches, s)
			}
		} else if s.level == "" || s.level == telemetry.LevelUnknown {
			left += len(s.services)
		}
	}
	return searches, left
}

// packer puts services with few lines of a level into one search.
type packer struct {
	searches []search
	volumes  []float64
}

func (p *packer) add(service string, level telemetry.Level, volume, quota float64) {
	const maxServices, room = 40, 0.9 * telemetry.SafeLogLines
	if volume == 0 {
		return
	}
	limit := int(quota/2) + 1
	if volume <= quota {
		limit = telemetry.SafeLogLines
		for i, s := range p.searches {
			if s.level == level && s.limit == limit && len(s.services) < maxServices && p.volumes[i]+volume <= room {
				p.searches[i].services, p.volumes[i] = append(s.services, service), p.volumes[i]+volume
				return
			}
		}
	}
	p.searches, p.volumes = append(p.searches, search{services: []string{service}, level: level, limit: limit}), append(p.volumes, volume)
}

// evenShare is the most that each may have, if those that need less get all
// they need and the total stays within budget.
func evenShare(needs []float64, budget float64) float64 {
	const minShare, maxShare = 200, 0.9 * telemetry.SafeLogLines
	slices.Sort(needs)
	for i, need := range needs {
		if share := budget / float64(len(needs)-i); need > share {
			return min(max(share, minShare), maxShare)
		}
		budget -= need
	}
	return maxShare
}

// logSample is the lines that were read, and how completely.
type logSample struct {
	lines []telemetry.LogLine
	// searched holds each side's search for a stream.
	searched map[stream][2]telemetry.Meta
}

// stream is a service's lines of one level. Its info and debug lines go together, under none.
type stream struct {
	service string
	level   telemetry.Level
}

func streamOf(service string, level telemetry.Level) stream {
	if level == telemetry.LevelInfo || level == telemetry.LevelDebug {
		level = ""
	}
	return stream{service, level}
}

func newLogSample(searches []search, results []telemetry.Result[[]telemetry.LogLine]) logSample {
	sample := logSample{searched: map[stream][2]telemetry.Meta{}}
	// A search for all levels yields to one for a single level.
	for _, general := range []bool{false, true} {
		for i, s := range searches {
			if general != (s.level == "") {
				continue
			}
			claimed := map[stream]bool{}
			for _, name := range s.services {
				for _, level := range []telemetry.Level{"", telemetry.LevelUnknown, telemetry.LevelWarn, telemetry.LevelError} {
					if st := (stream{name, level}); sample.searched[st][s.side].Query == "" && (general || level == s.level) {
						both := sample.searched[st]
						both[s.side] = results[i].Meta
						sample.searched[st], claimed[st] = both, true
					}
				}
			}
			for _, line := range results[i].Data {
				if claimed[streamOf(line.Service, line.Level)] {
					sample.lines = append(sample.lines, line)
				}
			}
		}
	}
	return sample
}

func (s logSample) completeness(p logpattern.Pattern) (meta telemetry.Meta, whole bool) {
	both := s.searched[streamOf(p.Service, p.Level)]
	return both[observed.During], both[observed.Before].Precision == telemetry.Exact && both[observed.During].Precision == telemetry.Exact
}

// nominate picks the statements whose share of their sample changed most clearly.
func (s logSample) nominate(f observed.Frame, statements []observed.Statement, limit int) []observed.Statement {
	const doubtful, shortestLiteral = 0.01, 4
	var sizes [2]map[stream]float64
	for side := range sizes {
		sizes[side] = map[stream]float64{}
	}
	for _, line := range s.lines {
		sizes[f.SideOf(line.Time)][streamOf(line.Service, line.Level)]++
	}
	doubts := map[*telemetry.LogLine]float64{}
	for _, st := range statements {
		var count [2]stats.Count
		for _, line := range st.Lines {
			count[f.SideOf(line.Time)].Events++
		}
		for side := range count {
			count[side].Chances = sizes[side][streamOf(st.Service, st.Level)]
		}
		before, during := count[observed.Before], count[observed.During]
		switch st.Level { // a share of the errors or warnings says nothing of their number
		case telemetry.LevelError:
			doubts[&st.Lines[0]] = doubtful / (1 + 1e6*during.Events/(1+before.Events))
		case telemetry.LevelWarn:
			doubts[&st.Lines[0]] = doubtful / (1 + during.Events)
		case telemetry.LevelUnknown:
			doubts[&st.Lines[0]] = min(stats.ShareRise(during, before), stats.ShareRise(before, during))
			if before.Events == 0 {
				doubts[&st.Lines[0]] = min(doubts[&st.Lines[0]], 4*doubtful/during.Events)
			}
		default:
			doubts[&st.Lines[0]] = stats.ShareRise(during, before)
		}
	}
	statements = slices.DeleteFunc(statements, func(st observed.Statement) bool {
		return doubts[&st.Lines[0]] >= doubtful || len(st.Literal()) < shortestLiteral
	})
	slices.SortStableFunc(statements, func(a, b observed.Statement) int { return cmp.Compare(doubts[&a.Lines[0]], doubts[&b.Lines[0]]) })
	return statements[:max(0, min(limit, len(statements)))]
}
