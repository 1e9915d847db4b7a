package detect

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"srelens/internal/analysis/metric"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// ChangeKind is what was done.
type ChangeKind int

// The kinds of change.
const (
	// Released: the version went From one To another.
	Released ChangeKind = iota
	// Restarted: the process Name started again.
	Restarted
	// Scaled: the replicas went From one number To another.
	Scaled
	// Configured: the setting Name went From one value To another.
	Configured
	// WentDown and CameBack are of a target, by the metric Name.
	WentDown
	CameBack
	// Deployed and Recorded were announced with the text Name. Only the first changed the system.
	Deployed
	Recorded
	// Revised and Adjusted are a cluster's, and Name words them. Only the first is a release.
	Revised
	Adjusted
)

// Change is something that happened to an entity at a moment.
type Change struct {
	diagnose.Entity
	Kind           ChangeKind
	Time           time.Time
	Name, From, To string
	// Evidence has no summary; it is given the change's sentence.
	Evidence *evidence.Evidence
}

// CanBreak reports whether the change can be the cause of trouble that follows it.
func (c Change) CanBreak() bool {
	return c.Kind == Released || c.Kind == Configured || c.Kind == Deployed || c.Kind == Revised
}

// Changes lists, in time order, all that the observations show was done.
func Changes(o *observed.Observations, d *Directory) []Change {
	return changes(o, d, loggedReleases(o, d))
}

func changes(o *observed.Observations, d *Directory, logged []Change) []Change {
	var changes []Change
	versions := map[string][]observed.Mark{}
	var order []string
	for _, m := range o.Marks {
		m.Owner = d.owner(m.Owner)
		if m.Owner.Name == "" || d.describesExporter(m.Query, m.Publisher) {
			continue
		}
		if m.Query.Meaning.Role != metric.Version {
			changes = append(changes, steps(m)...)
		} else if key := fmt.Sprint(m.Owner, m.Meta.Datasource, m.Query.Name); m.Label != "" {
			if versions[key] == nil {
				order = append(order, key)
			}
			versions[key] = append(versions[key], m)
		}
	}
	for _, key := range order {
		changes = append(changes, releases(versions[key])...)
	}
	// Metrics give the time best, so the other signals only add what they lack.
	for _, c := range slices.Concat(logged, tracedReleases(o, d)) {
		if !slices.ContainsFunc(changes, func(known Change) bool {
			return known.Kind == Released && known.Entity.Name == c.Entity.Name && known.To == c.To
		}) {
			changes = append(changes, c)
		}
	}
	changes = slices.Concat(changes, outages(o, d), announced(o.Announced, d))
	slices.SortStableFunc(changes, func(a, b Change) int { return a.Time.Compare(b.Time) })
	return withoutRepeats(changes)
}

// withoutRepeats drops what several metrics tell of, and the restarts that a release brings.
func withoutRepeats(changes []Change) (kept []Change) {
	near := func(a, b Change, within time.Duration) bool {
		return a.Entity.Name == b.Entity.Name && a.Time.Sub(b.Time).Abs() <= within
	}
	for _, c := range changes {
		repeated := slices.ContainsFunc(kept, func(k Change) bool {
			return k.Kind == c.Kind && k.To == c.To && (k.Name == c.Name || c.Kind == WentDown || c.Kind == CameBack) && near(k, c, 45*time.Second)
		})
		planned := c.Kind == Restarted && slices.ContainsFunc(changes, func(r Change) bool { return r.Kind == Released && near(r, c, 90*time.Second) })
		if !repeated && !planned {
			kept = append(kept, c)
		}
	}
	return kept
}

// steps finds where a start time, a number of replicas or a setting jumps.
func steps(m observed.Mark) (changes []Change) {
	for i := 1; i < len(m.Points); i++ {
		from, to := m.Points[i-1].Value, m.Points[i].Value
		c := Change{Entity: m.Owner, Time: m.Points[i].Time.Add(-m.Step), From: evidence.Number(from), To: evidence.Number(to), Evidence: cite(telemetry.Metrics, m.Meta, "")}
		switch role := m.Query.Meaning.Role; {
		case from == to || role == metric.StartTime && to-from < 5: // a boot time is worked out from the uptime, and jitters
			continue
		case role == metric.StartTime:
			c.Kind, c.Name, c.From, c.To = Restarted, m.Label, "", ""
			if started := time.Unix(int64(math.Round(to)), 0); started.After(m.Points[i-1].Time.Add(-m.Step)) && started.Before(m.Points[i].Time) {
				c.Time = started
			}
		case role == metric.Replicas:
			c.Kind = Scaled
		default:
			c.Kind, c.Name = Configured, cmp.Or(m.Label, m.Query.Name)
		}
		changes = append(changes, c)
	}
	return changes
}

// releases finds where a version appears, or comes back, after another ran without it.
func releases(versions []observed.Mark) (changes []Change) {
	for _, m := range versions {
		absentSince := time.Time{}
		for _, p := range m.Points {
			var old observed.Mark
			var oldTime time.Time
			for _, other := range versions {
				// The other's last point before this one must lie in this version's absence.
				i, _ := slices.BinarySearchFunc(other.Points, p.Time, func(q telemetry.Point, t time.Time) int { return q.Time.Compare(t) })
				if other.Label != m.Label && i > 0 && other.Points[i-1].Time.After(absentSince.Add(m.Step)) && other.Points[i-1].Time.After(oldTime) {
					old, oldTime = other, other.Points[i-1].Time
				}
			}
			absentSince = p.Time
			if old.Label != "" {
				changes = append(changes, Change{Entity: m.Owner, Kind: Released, Time: p.Time.Add(-m.Step), From: old.Label, To: m.Label, Evidence: cite(telemetry.Metrics, m.Meta, "")})
			}
		}
	}
	return changes
}

// sighting is a version that one record shows.
type sighting struct {
	service, version string
	time             time.Time
	evidence         *evidence.Evidence
}

// firstSightings reports each version that a service did not have at first.
func firstSightings(all []sighting, d *Directory, settled time.Time) (changes []Change) {
	slices.SortStableFunc(all, func(a, b sighting) int { return a.time.Compare(b.time) })
	running, seen := map[string]string{}, map[[2]string]bool{}
	for _, s := range all {
		if key := [2]string{s.service, s.version}; s.version != "" && !seen[key] {
			if old := running[s.service]; old != "" && !s.time.Before(settled) {
				changes = append(changes, Change{Entity: d.Named(s.service), Kind: Released, Time: s.time, From: old, To: s.version, Evidence: s.evidence})
			}
			running[s.service], seen[key] = s.version, true
		}
	}
	return changes
}

var startUpLine = regexp.MustCompile(`(?i)\b(?:start(?:ing|ed)|booting|launching)\b.{0,60}?\b(?:version[ =:"]*v?|v)(\d+\.\d[\w.+-]*\w|\d+\.\d)`)

// isStartUp spares most lines the slow regular expression.
func isStartUp(message string) bool {
	lower := strings.ToLower(message)
	return (strings.Contains(lower, "start") || strings.Contains(lower, "booting") || strings.Contains(lower, "launching")) && startUpLine.MatchString(message)
}

// loggedReleases reads versions from the lines' fields, and from start-up lines.
func loggedReleases(o *observed.Observations, d *Directory) []Change {
	var fields, banners []sighting
	for _, logs := range o.Logs {
		for _, s := range logs.Statements {
			e, starts := cite(telemetry.Logs, s.Meta, ""), isStartUp(s.Lines[0].Message)
			for _, line := range s.Lines {
				if version := line.Fields.First(metric.VersionLabels[:2]...); version != "" {
					fields = append(fields, sighting{s.Service, version, line.Time, e})
				} else if starts {
					if match := startUpLine.FindStringSubmatch(line.Message); match != nil {
						banners = append(banners, sighting{s.Service, match[1], line.Time, e})
					}
				}
			}
		}
	}
	changes := append(firstSightings(fields, d, o.Frame[observed.During].From), firstSightings(banners, d, time.Time{})...)
	// A lone start-up line does not say what ran before.
	for _, s := range banners {
		if !slices.ContainsFunc(changes, func(c Change) bool { return c.Entity.Name == s.service && c.To == s.version }) {
			changes = append(changes, Change{Entity: d.Named(s.service), Kind: Restarted, Time: s.time, To: s.version, Evidence: s.evidence})
		}
	}
	return changes
}

// tracedReleases reads versions from the resources of the drawn traces. A version
// that the baseline has too runs beside the other, and is no release.
func tracedReleases(o *observed.Observations, d *Directory) []Change {
	var all []sighting
	for _, traces := range o.Traces {
		for _, t := range allTraces(traces) {
			e := cite(telemetry.Traces, t.Meta, "")
			for _, span := range t.Spans {
				if version := span.Resource["service.version"]; version != "" {
					all = append(all, sighting{span.Service, version, span.Start, e})
				}
			}
		}
	}
	return firstSightings(all, d, o.Frame[observed.During].From)
}

// outages lists when targets went down and came back.
func outages(o *observed.Observations, d *Directory) (changes []Change) {
	for _, s := range o.Metrics {
		if s.Role != metric.Up || s.Outbound {
			continue
		}
		for i := 1; i < len(s.Points); i++ {
			if was, is := s.Points[i-1].Value > 0, s.Points[i].Value > 0; was != is {
				c := Change{Entity: d.owner(s.Owner), Kind: WentDown, Name: s.Quantity, Time: s.Points[i].Time.Add(-s.Step), Evidence: cite(telemetry.Metrics, s.Meta, "")}
				if is {
					c.Kind = CameBack
				}
				changes = append(changes, c)
			}
		}
	}
	return changes
}

func announced(all []telemetry.Change, d *Directory) (changes []Change) {
	for _, a := range all {
		c := Change{Kind: Recorded, Time: a.Time, Name: gist(a.Text), Evidence: cite("", telemetry.Meta{Query: a.Query}, "")}
		if name := cmp.Or(a.Service, mentioned(a.Text, "", d)); name != "" {
			c.Entity = d.Named(name)
		}
		c.Evidence.Link = a.Link
		if a.Deploy {
			c.Kind = Deployed
		}
		for _, origin := range a.Reads {
			c.Evidence.Reads = append(c.Evidence.Reads, evidence.Source(origin))
		}
		changes = append(changes, c)
	}
	return changes
}

// mentioned returns the first word of text that names a service other than own.
func mentioned(text, own string, d *Directory) string {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }) {
		if word != own && d.Knows(word) {
			return word
		}
	}
	return ""
}

// restartFindings finds processes that started again and again in the window.
// A single restart may have been planned, so it only backs other findings.
func restartFindings(w telemetry.Window, changes []Change) []Finding {
	counts := map[diagnose.Entity]map[string]int{}
	found := map[diagnose.Entity]*Finding{}
	for _, c := range changes {
		if c.Kind != Restarted || !w.Contains(c.Time) {
			continue
		}
		f := ensure(found, c.Entity)
		if counts[c.Entity] == nil {
			counts[c.Entity] = map[string]int{}
			*f = Finding{Entity: c.Entity, Symptom: Restarts, Basis: Growth, Onset: c.Time, Evidence: []*evidence.Evidence{cite(c.Evidence.Signal, c.Evidence.Meta, "")}}
		}
		// Each of many instances restarting once is a rolling restart.
		counts[c.Entity][c.Name]++
		times := float64(counts[c.Entity][commonest(counts[c.Entity])])
		f.Counts[observed.During].Events++
		f.End, f.Size, f.Strength, f.Trouble = c.Time, times, min(0.9, 0.1+0.25*times), times > 1
	}
	var findings []Finding
	for _, e := range diagnose.SortedEntities(found) {
		findings = append(findings, *found[e])
	}
	return findings
}
