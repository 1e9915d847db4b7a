package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"srelens/internal/diagnose"
	"srelens/internal/diagnose/detect"
	"srelens/internal/diagnose/observed"
	"srelens/internal/diagnose/rank"
	"srelens/internal/evidence"
)

// clause words a finding, to follow the name of its entity.
func (w *writer) clause(f detect.Finding) string {
	before, during := f.Counts[observed.Before], f.Counts[observed.During]
	switch f.Basis {
	case detect.Growth:
		if f.Quantity == "" {
			return "it restarted " + times(during.Events)
		}
		text := fmt.Sprintf("%s grew by %.0f", f.Quantity, max(1, during.Events))
		if f.Message != "" {
			text += ", and its containers last ended as " + f.Message
		}
		return text
	case detect.Lines:
		text := "it logged " + english.Plural(int(during.Events), f.Quantity, "")
		if f.Message != "" {
			text += fmt.Sprintf(" like %q", f.Message)
		}
		if before.Chances == 0 {
			return text + ", and the baseline has no logs to compare with"
		}
		return fmt.Sprintf("%s, against %.0f in the baseline", text, before.Events)
	case detect.Silence:
		return fmt.Sprintf("the log statement %q has gone quiet: %s for %.0f %s, against %.0f for %.0f in the baseline",
			f.Message, english.Plural(int(during.Events), "line", ""), during.Chances, f.Quantity, before.Events, before.Chances)
	case detect.Omission:
		return fmt.Sprintf("%s skips its usual step %s: %.0f of %.0f sampled traces have it, against %.0f of %.0f before, and trace %s lacks it",
			f.Operation, f.Quantity, during.Events, during.Chances, before.Events, before.Chances, f.TraceID)
	case detect.Absence:
		return fmt.Sprintf("its metrics are missing from %s of the window", evidence.Ratio.Format(f.During))
	case detect.EarlierDay:
		return fmt.Sprintf("%s is at %s, and was high in the baseline too, against %s at this time of earlier days", f.Quantity, f.Unit.Format(f.During), f.Unit.Format(f.Before))
	case detect.Objects:
		return statedClause(f.Stated)
	case detect.Sequence:
		return change(*f.Change) + " at " + w.clock(f.Change.Time)
	default:
		return levels(f)
	}
}

func times(n float64) string {
	if n < 1.5 {
		return "once"
	}
	return fmt.Sprintf("%.0f times", n)
}

func levels(f detect.Finding) string {
	text := f.Quantity + " " + movement(f.Unit, f.Before, f.During)
	if f.Standing {
		text = fmt.Sprintf("%s is at %s", f.Quantity, f.Unit.Format(f.During))
		if f.Before != 0 || f.Symptom == detect.Down {
			text += ", and was no better in the baseline"
		}
	}
	if during := f.Counts[observed.During]; f.Curve.Series == nil && during.Chances > 0 {
		text += fmt.Sprintf(" (%.0f of %.0f spans)", during.Events, during.Chances)
	}
	switch {
	case f.Observer != "":
		text += ", as measured by its caller " + f.Observer
	case f.Caller != "":
		text += ", for calls from " + f.Caller
	}
	if len(f.Labels) > 0 {
		text += ", mostly with " + detect.Describe(f.Labels)
	}
	if f.Message != "" && f.Symptom != detect.Profile {
		text += fmt.Sprintf(", with %q", f.Message)
	}
	if f.TraceID != "" {
		text += ", as in trace " + f.TraceID
	}
	return text
}

// movement words two values, with their ratio where it is worth stating.
func movement(unit evidence.Unit, from, to float64) string {
	verb := "rose"
	if to < from {
		verb = "fell"
	}
	text := verb + " from " + unit.Format(from) + " to " + unit.Format(to)
	if from > 0 && to >= 2*from && unit != evidence.Ratio && unit != evidence.Percent {
		text += " (" + evidence.Number(to/from) + "×)"
	}
	return text
}

// change words what was done, without its time.
func change(c detect.Change) string {
	switch c.Kind {
	case detect.Released:
		return fmt.Sprintf("version %s to %s", c.From, c.To)
	case detect.Restarted:
		if c.To != "" {
			return "started with version " + c.To
		}
		return "restarted"
	case detect.Scaled:
		return fmt.Sprintf("scaled from %s to %s replicas", c.From, c.To)
	case detect.Configured:
		return fmt.Sprintf("the setting %s went from %s to %s", c.Name, c.From, c.To)
	case detect.Revised, detect.Adjusted:
		return c.Name
	case detect.WentDown:
		return fmt.Sprintf("went down (%s)", c.Name)
	case detect.CameBack:
		return fmt.Sprintf("came back (%s)", c.Name)
	default:
		return fmt.Sprintf("the event %q was recorded", c.Name)
	}
}

// clock writes a time of day, with the date where it is not the window's.
func (w *writer) clock(t time.Time) string {
	t = t.In(w.Request.Zone).Round(time.Minute)
	if t.Format(time.DateOnly) != w.out.Window.From.Format(time.DateOnly) {
		return t.Format("2006-01-02 15:04")
	}
	return t.Format("15:04")
}

// story is the order in which findings are told: what changed, then what broke, then what it did.
var story = []detect.Symptom{
	detect.Misconfigured, detect.Release, detect.Surge, detect.Down, detect.Restarts, detect.Vanished, detect.Stalled, detect.Lock, detect.FirstError, detect.Memory, detect.Disk, detect.Pool,
	detect.ErrorLog, detect.Skipped, detect.OwnTime, detect.UnseenTime, detect.SlowLink, detect.Profile, detect.CPU, detect.Network, detect.Errors,
	detect.Latency, detect.Saturation, detect.Shift, detect.OddLog, detect.Drop, detect.Detail,
}

// reported picks the findings worth telling.
func reported(s *rank.Suspect, limit int) []detect.Finding {
	findings := slices.Clone(s.Findings)
	if limit == 1 || s.Shared {
		return findings[:min(limit, len(findings))]
	}
	located := s.Finding(detect.FirstError).Strength >= detect.Notable
	findings = append(findings[:1], slices.DeleteFunc(findings[1:], func(f detect.Finding) bool {
		// Less traffic and the runtime's housekeeping are effects, and failures are told once.
		effect := f.Symptom == detect.Drop || f.Symptom == detect.Detail || f.Symptom == detect.Errors && located
		slight := f.Strength < detect.Notable || f.Size < 1 && f.Symptom != detect.Release && f.Symptom != detect.Profile
		return effect || !f.Trouble && slight
	})...)
	slices.SortStableFunc(findings, func(a, b detect.Finding) int {
		return cmp.Compare(slices.Index(story, a.Symptom), slices.Index(story, b.Symptom))
	})
	if i := slices.IndexFunc(findings, func(f detect.Finding) bool { return f.Symptom == detect.Profile }); i >= limit {
		findings[limit-1] = findings[i] // the only finding that names a function
	}
	return findings[:min(limit, len(findings))]
}

// sentence ends a clause, and capitalises it unless it starts with a name.
func sentence(clause string) string {
	word, _, _ := strings.Cut(clause, " ")
	if slices.Contains(ownWords, word) {
		clause = strings.ToUpper(clause[:1]) + clause[1:]
	}
	return clause + "."
}

var ownWords = strings.Fields("container pods revision since a an admission only the it its in own time failures requests request traced version mean share growth use started restarted scaled went came")

// title names a suspect, with its scope where others have its name.
func (w *writer) title(s *rank.Suspect) string {
	name := s.Name
	if s.Kind != diagnose.KindService {
		name = fmt.Sprintf("the %s %s", s.Kind, s.Name)
	}
	if op := s.Operation(); op != "" && s.Kind == diagnose.KindService {
		name += " (" + op + ")"
	}
	if scope := s.Scope(); scope != nil && w.Directory.Ambiguous(s.Name) {
		name += " in " + scope.String()
	}
	if uids := w.datasources(s); len(uids) > 0 {
		name += " (datasource " + strings.Join(uids, ", ") + ")"
	}
	return name
}

// headlines name a symptom in a few words.
var headlines = map[detect.Symptom]string{
	detect.Misconfigured: "a fault in the cluster", detect.Stalled: "work that it no longer finishes",
	detect.Release: "a deploy just before", detect.Surge: "a surge in traffic", detect.Down: "an outage", detect.Restarts: "restarts", detect.Vanished: "missing metrics",
	detect.FirstError: "failures that begin there", detect.Errors: "more failures", detect.ErrorLog: "new errors in its log", detect.OddLog: "unusual lines in its log",
	detect.Skipped: "work that it now skips", detect.OwnTime: "slower work of its own", detect.UnseenTime: "slower work of its own", detect.SlowLink: "slow calls",
	detect.Latency: "higher latency", detect.CPU: "higher CPU use", detect.Memory: "higher memory use", detect.Disk: "a full or busy disk",
	detect.Network: "lost packets", detect.Pool: "a crowded connection pool", detect.Lock: "waits for locks", detect.Saturation: "work that piles up",
	detect.Profile: "a changed profile", detect.Drop: "less work than usual", detect.Shift: "a shift in its metrics", detect.Detail: "a shift in its metrics",
}

func headline(findings []detect.Finding) string {
	var signs []string
	for _, f := range findings {
		text := headlines[f.Symptom]
		switch {
		case f.Standing && f.Symptom == detect.Errors && f.Unit != evidence.Ratio:
			text = "a failure that its exporter reports"
		case f.Standing && f.Symptom == detect.Errors && f.Operation != "":
			text = evidence.Ratio.Format(f.During) + " of the requests for " + f.Operation + " fail"
		case f.Standing && f.Symptom == detect.Errors:
			text = evidence.Ratio.Format(f.During) + " of its requests fail"
		case f.Standing && f.Symptom == detect.ErrorLog:
			text = "constant errors in its log"
		}
		if !slices.Contains(signs, text) {
			signs = append(signs, text)
		}
	}
	return english.WordSeries(signs, "and")
}
