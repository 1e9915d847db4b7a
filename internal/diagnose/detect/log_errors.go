package detect

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"srelens/internal/analysis/stats"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

var (
	alarmingWords = regexp.MustCompile(`(?i)error|exception|traceback|panic|fatal|fail(ed|ure)|refused|reject|denied|timed? ?out|unavailable|unreachable|out of memory|no space|cannot|could not|unable to`)
	remoteWords   = regexp.MustCompile(`(?i)connection ?(refused|reset|error)|ECONN|ETIMEDOUT|socket hang up|fetch failed|aborted due to timeout|upstream|dial tcp|deadline exceeded|(read|connect)\w* timed? ?out|rpc error|unavailable|no instances|bad gateway|(returned|status|code)\W{1,3}50[0234]\b`)
	// A summary counts its errors, and mostly finds none.
	tallyWords = regexp.MustCompile(`(?i)(<\*>|\bno|without) (errors?|fail\w*)|(errors|fail\w*) ?[=:] ?<\*>|err(or)?=(null|nil|<nil>|false|"")`)
	// Programs repeat these for years, and mean no harm by them.
	harmlessWords = regexp.MustCompile(`(?i)deprecat|will be removed|futurewarning`)
)

// logJudge finds lines that are new or more frequent.
type logJudge struct {
	frame     observed.Frame
	logs      *observed.Logs
	directory *Directory
	// alone is set where logs are the only signal, so that nothing could confirm an error.
	alone bool
	// seen holds the stems that the baseline has.
	seen map[stem]bool
	// novelty is how many statements never seen before a calm window would bring, by level.
	novelty map[telemetry.Level]float64
}

func logFindings(f observed.Frame, logs *observed.Logs, d *Directory, alone bool) []Finding {
	if len(logs.Steps[observed.During]) == 0 {
		return nil
	}
	j := logJudge{frame: f, logs: logs, directory: d, alone: alone, seen: map[stem]bool{}}
	// Statements that the baseline had just once estimate how often a new one turns up (Good and Turing).
	j.novelty = map[telemetry.Level]float64{telemetry.LevelError: 0.02, telemetry.LevelUnknown: 0.2}
	for _, s := range byStem(logs.Statements) {
		steps := 0
		for _, b := range logs.Rate(s.Counts, nil).Buckets[observed.Before] {
			steps += int(boolTo(b.Events > 0))
		}
		j.seen[stemOf(s)] = steps > 0
		if steps == 1 {
			j.novelty[levelOf(s)]++
		}
	}
	for level := range j.novelty {
		j.novelty[level] *= float64(len(logs.Steps[observed.During])) / float64(max(1, len(logs.Steps[observed.Before])))
	}

	var findings []Finding
	told := map[string]bool{}
	for _, s := range logs.Statements {
		if found := j.statement(s); !isFaint(found) {
			findings, told[s.Service] = append(findings, found), told[s.Service] || s.Level == telemetry.LevelError && found.Trouble
		}
	}
	// Errors that are each worded differently, or that were not read, still add up.
	for _, name := range slices.Sorted(maps.Keys(logs.Errors)) {
		if found := j.errorCount(name); !told[name] && found.Trouble {
			findings = append(findings, found)
		}
	}
	return findings
}

// test sets lines against the volume of all logs, which stands for how busy the system was.
func (j logJudge) test(service string, counts observed.Tally, tests int) Finding {
	logs := j.logs
	r, perSecond := logs.Rate(counts, logs.All), logs.Rate(counts, logs.Seconds())
	volume := func(side int) float64 { return r.Total[side].Chances / perSecond.Total[side].Chances }
	// When these lines are much of the volume, time is the better yardstick.
	if volume(observed.During) > 1.5*volume(observed.Before) || r.Total[observed.During].Rate() > 0.2 {
		r = perSecond
	}
	// A few lines among very many are as ordinary as a few failed requests.
	floor := smallShare * logs.Rate(logs.Lines[service], nil).Total[observed.During].Events / r.Total[observed.During].Chances
	rise := riseOf(r, floor)
	f := rise.finding(ErrorLog, tests)
	f.Entity, f.Basis, f.Counts, f.Threshold = j.directory.Named(service), Lines, r.Total, rise.perSecond(logs.Grid)
	// With no calm baseline, only a log that is mostly these lines says anything. One
	// that is always nothing else comes from a service that logs only its errors,
	// which other signals judge better, if there are any.
	lines := r.Total[observed.During].Events
	share := lines / max(1, logs.Rate(logs.Lines[service], nil).Total[observed.During].Events)
	const mostly, wholly, steady, ceaseless = 0.5, 0.95, 0.15, 0.5 // two shares, and lines a second
	pace := perSecond.Total[observed.During].Rate()
	always := share < wholly && pace >= steady || j.alone && pace >= ceaseless
	if !f.Trouble && lines >= 2*minEvents && share >= mostly && (r.Total[observed.Before].Chances == 0 || always) {
		f.Standing, f.Trouble, f.Strength, f.Onset = true, true, 0.5, time.Time{}
		f.Threshold = pace / 4
	}
	return f
}

func (j logJudge) errorCount(service string) Finding {
	errors := maps.Clone(j.logs.Errors[service])
	for _, s := range j.logs.Statements {
		if s.Service == service && s.Level == telemetry.LevelError && harmlessWords.MatchString(s.Template) {
			for second, count := range s.Counts {
				errors[second] = max(0, errors[second]-count)
			}
		}
	}
	f := j.test(service, errors, len(j.logs.Lines))
	filter := telemetry.LogFilter{Selector: telemetry.Selector{Services: []string{service}}, Levels: []telemetry.Level{telemetry.LevelError}}
	f.Quantity, f.Strength, f.Curve = "error", 0.9*f.Strength, observed.Curve{Datasource: j.logs.Meta.Datasource, Logs: &filter, Step: j.logs.Step}
	f.Evidence = []*evidence.Evidence{charted(telemetry.Logs, j.logs.ErrorsMeta, "Error lines", evidence.PerSecond, f.Name, j.logs.Rate(j.logs.Errors[service], nil).Line())}
	return f
}

func (j logJudge) statement(s observed.Statement) Finding {
	during := slices.DeleteFunc(slices.Clone(s.Lines), func(line telemetry.LogLine) bool { return !j.frame[observed.During].Contains(line.Time) })
	if len(during) == 0 || s.Level == telemetry.LevelDebug || s.Level == telemetry.LevelInfo || harmlessWords.MatchString(s.Template) {
		return Finding{}
	}
	isError, novelty := levelOf(s) == telemetry.LevelError, j.novelty[levelOf(s)]
	tests := len(j.logs.Lines)
	if !isError {
		tests = len(j.logs.Statements)
	}
	f := j.test(s.Service, s.Counts, tests)
	lines, fresh := f.Counts[observed.During].Events, !j.seen[stemOf(s)] && j.logs.Comparable()
	switch {
	case isError && fresh:
		// One error never seen before is news in a system that seldom has any.
		f.Strength = max(f.Strength, strength(novelty/lines, 2+stats.Doublings(0, lines, 4)))
		needed := float64(minEvents)
		if j.alone && s.Level == telemetry.LevelError {
			needed = 1
		}
		f.Trouble = f.Trouble || novelty/lines <= maxChance && lines >= needed
	case s.Level == telemetry.LevelWarn:
		f.Symptom, f.Trouble = OddLog, f.Trouble && !f.Standing && lines >= 5*minEvents && f.Size >= 3
	case fresh:
		f.Symptom, f.Trouble = OddLog, lines >= minEvents && novelty/lines <= maxChance/4
		f.Strength = max(f.Strength, strength(4*novelty/lines, stats.Doublings(0, lines, fewEvents)))
	case !isError:
		f.Symptom, f.Trouble = OddLog, f.Trouble && !f.Standing && f.Size >= 2
	}
	if isFaint(f) {
		return f
	}
	fields := make([]telemetry.Labels, len(during))
	for i, line := range during {
		fields[i] = line.Fields
	}
	if fresh && s.Whole {
		f.Onset = slices.MinFunc(during, func(a, b telemetry.LogLine) int { return a.Time.Compare(b.Time) }).Time
	}
	example, filter := exampleOf(during), s.Filter()
	f.Entity, f.Quantity = f.In(scopeOf(fields)), cmp.Or(levelNoun[s.Level], "line")
	f.Message, f.TraceID = gist(example.Message+"\n"+exceptionIn(example.Fields)), example.TraceID
	f.Secondhand = remoteWords.MatchString(f.Message)
	if f.Secondhand {
		f.Strength *= 0.8
	}
	f.Curve = observed.Curve{Datasource: s.Meta.Datasource, Logs: &filter, Step: j.logs.Step}
	f.Evidence = []*evidence.Evidence{citeStatement(s, j.logs.Rate(s.Counts, nil))}
	return f
}

// levelOf takes a statement without a level for an error if it sounds like one.
func levelOf(s observed.Statement) telemetry.Level {
	if s.Level == telemetry.LevelUnknown && alarmingWords.MatchString(tallyWords.ReplaceAllString(s.Template, "")) {
		return telemetry.LevelError
	}
	return s.Level
}

var levelNoun = map[telemetry.Level]string{telemetry.LevelWarn: "warning", telemetry.LevelError: "error"}

// exampleOf is a line with the commonest message.
func exampleOf(lines []telemetry.LogLine) telemetry.LogLine {
	counts, examples := map[string]int{}, map[string]telemetry.LogLine{}
	for _, line := range lines {
		counts[line.Message]++
		examples[line.Message] = line
	}
	return examples[commonest(counts)]
}

func exceptionIn(fields telemetry.Labels) string {
	// These are OpenTelemetry's names, then those of ECS, of pino and Bunyan, and of Go's loggers.
	kind := fields.First("exception.type", "error.type", "err.type", "err.name")
	if message := fields.First("exception.message", "error.message", "err.message", "error", "err"); kind != "" || message != "" {
		return "Error: " + strings.TrimPrefix(kind+": "+message, ": ")
	}
	return ""
}

var exceptionLine = regexp.MustCompile(`^(Caused by: )?[\w.$]*(Error|Exception)\b.*`)

// gist shortens a message to what fits in a sentence: its first line and, since a
// traceback names its cause last, the last exception in it.
func gist(message string) string {
	const longest = 200
	cut := func(line string) string {
		if runes := []rune(strings.TrimSpace(line)); len(runes) > longest {
			return string(runes[:longest]) + "…"
		}
		return strings.TrimSpace(line)
	}
	first, rest, _ := strings.Cut(strings.TrimSpace(message), "\n")
	for _, line := range slices.Backward(strings.Split(rest, "\n")) {
		if cause := strings.TrimPrefix(exceptionLine.FindString(line), "Error: "); cause != "" && !strings.Contains(first, cause) {
			return cut(first) + " … " + cut(cause)
		}
	}
	return cut(first)
}

func citeStatement(s observed.Statement, r observed.Rate) *evidence.Evidence {
	return charted(telemetry.Logs, s.Meta, "Log lines", evidence.PerSecond, gist(s.Template), r.Line())
}

// preferFirstError weakens the new errors that other services logged later. A
// failure is logged where it happens before its callers hear of it, and they are often louder.
func preferFirstError(findings []Finding) {
	const later, ofLead = 0.6, 0.9
	isNew := func(f Finding) bool {
		return f.Symptom == ErrorLog && f.Trouble && f.Counts[observed.Before].Events == 0
	}
	first, lead := -1, 0.0
	for i, f := range findings {
		if isNew(f) {
			lead = max(lead, f.Strength)
			if !f.Secondhand && (first < 0 || f.Onset.Before(findings[first].Onset)) {
				first = i
			}
		}
	}
	if first < 0 {
		return
	}
	origin := findings[first]
	for i, f := range findings {
		if f.Symptom == ErrorLog && f.Name != origin.Name && f.Onset.After(origin.Onset) && f.Onset.Sub(origin.Onset) < 10*time.Minute {
			findings[i].Strength *= later
		}
	}
	findings[first].Strength = max(origin.Strength, ofLead*lead)
}

// markSecondhand points a service's failures and slowness elsewhere, where most
// of the errors that it logs are about calls.
func markSecondhand(findings []Finding) {
	// The lines of each service's commonest statement about a call, and about anything else.
	ofCalls, others := map[diagnose.Entity]float64{}, map[diagnose.Entity]float64{}
	for _, f := range findings {
		if f.Symptom != ErrorLog || !f.Trouble || f.Message == "" {
			continue
		}
		most := others
		if f.Secondhand {
			most = ofCalls
		}
		most[f.Unscoped()] = max(most[f.Unscoped()], f.Counts[observed.During].Events)
	}
	for i, f := range findings {
		// An access log may tell of each failure once more.
		if e := f.Unscoped(); ofCalls[e] > 0.8*others[e] && f.Observer == "" && (f.Symptom == Errors || f.Symptom == ErrorLog || f.Symptom == Latency) {
			findings[i].Secondhand = true
		}
	}
}
