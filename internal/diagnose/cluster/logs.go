package cluster

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Line is a container's log line. Of where it came from, any part may be unknown.
type Line struct {
	Time                               time.Time
	Namespace, Service, Pod, Container string
	Text                               string
}

func (l Line) origin() string {
	if l.Pod != "" {
		return "pod/" + l.Pod
	}
	return l.Service
}

// sign is a set of well-known failures that a line tells of.
type sign uint

const (
	portTaken sign = 1 << iota
	loginRefused
	noSlots
	readOnly
	fileDenied
	diskFull
	heapFull
	unresolved
	unreachable
	timedOut // comes with unreachable
)

// signs holds, in lower case, the words of operating systems, runtimes and common datastores.
var signs = []struct {
	sign    sign
	phrases []string
}{
	{portTaken, []string{"already in use", "eaddrinuse", "address in use"}},
	{loginRefused, []string{"access denied for user", "authentication failed", "wrongpass", "noauth ", "login failed for user", "access_refused", "invalid password"}},
	{noSlots, []string{"too many connections", "too many clients", "remaining connection slots", "max number of clients", "max_user_connections"}},
	{readOnly, []string{"read-only option", "read only replica", "read-only transaction", "notwritableprimary"}},
	{fileDenied, []string{"permission denied", "eacces", "read-only file system", "operation not permitted"}},
	{diskFull, []string{"no space left on device"}},
	{heapFull, []string{"outofmemoryerror", "heap out of memory"}},
	{unresolved, []string{
		"no such host", "unknownhost", "enotfound", "eai_again", "service not known", "could not resolve", "name resolution", "host not found",
		"dns resolution failed", "server misbehaving", "does not resolve",
	}},
	{unreachable, []string{"connection refused", "econnrefused", "no route to host", "ehostunreach", "unabletoconnect", "communications link failure", "failed to connect"}},
	{unreachable | timedOut, []string{"i/o timeout", "connect timed out", "connection timed out", "etimedout"}},
}

// FailurePattern matches the lines that Examine can learn from, wherever they are.
var FailurePattern = func() string {
	var all []string
	for _, s := range signs {
		all = append(all, s.phrases...)
	}
	return "(?i)" + strings.ReplaceAll(regexp.QuoteMeta(strings.Join(all, "\n")), "\n", "|")
}()

// signedLine is a line with what was read from it.
type signedLine struct {
	Line
	signs    sign
	workload *workload
	pod      *pod // may be nil
}

type logs struct {
	byWorkload map[*workload][]signedLine // newest first
	signed     []signedLine               // those with a sign, newest first
	// failures are the lines that fail to reach each Service while it should have answered.
	failures map[*service][]signedLine
}

// minFailures is how many lines it takes to tell a fault from a blip.
const minFailures = 3

func (x *exam) readLogs(lines []Line) {
	x.logs = logs{byWorkload: map[*workload][]signedLine{}, failures: map[*service][]signedLine{}}
	if len(lines) == 0 {
		return
	}
	pods, workloads, byIP := map[[2]string]*pod{}, map[[2]string]*workload{}, map[string]*service{}
	for _, w := range x.workloads {
		for _, namespace := range []string{w.Namespace, ""} {
			for _, alias := range w.aliases() {
				workloads[[2]string{namespace, alias}] = cmp.Or(workloads[[2]string{namespace, alias}], w)
			}
			workloads[[2]string{namespace, w.Name}] = w
			for _, p := range w.pods {
				pods[[2]string{namespace, p.Name}] = p
			}
		}
	}
	for _, s := range x.services {
		byIP[s.Spec.ClusterIP] = s
	}
	seen := map[Line]bool{}
	for _, line := range slices.SortedStableFunc(slices.Values(lines), func(a, b Line) int { return b.Time.Compare(a.Time) }) {
		l := signedLine{Line: line, pod: pods[[2]string{line.Namespace, line.Pod}], workload: workloads[[2]string{line.Namespace, line.Service}]}
		if l.pod != nil {
			l.workload = l.pod.workload
		}
		if l.workload == nil || seen[line] {
			continue
		}
		seen[line] = true
		lower := strings.ToLower(line.Text)
		for _, s := range signs {
			if containsAny(lower, s.phrases...) {
				l.signs |= s.sign
			}
		}
		x.logs.byWorkload[l.workload] = append(x.logs.byWorkload[l.workload], l)
		if l.signs != 0 {
			x.logs.signed = append(x.logs.signed, l)
		}
		if l.signs&(unresolved|unreachable) != 0 && x.inWindow(l.Time) {
			x.noteFailure(l, lower, byIP)
		}
	}
	for s, failures := range x.logs.failures {
		if len(failures) < minFailures {
			delete(x.logs.failures, s)
		}
	}
}

var hostInLine = regexp.MustCompile(`([a-z0-9][a-z0-9.-]*[a-z0-9])(:\d+)?`)

// noteFailure finds the Service that a line could not reach, by its name or its IP address.
func (x *exam) noteFailure(l signedLine, lower string, byIP map[string]*service) {
	for _, m := range hostInLine.FindAllStringSubmatch(lower, -1) {
		s := byIP[m[1]]
		if s == nil && (m[2] != "" || l.signs&unresolved != 0) {
			s = x.named[x.resolve(m[1], l.workload.Namespace)]
		}
		if s == nil || slices.Contains(s.workloads, l.workload) {
			continue
		}
		// A caller that names a port which the Service lacks says nothing about the Service.
		wrongPort := m[2] != "" && s.Spec.ClusterIP != "None" && !slices.Contains(s.portNumbers(), parsePort(m[2][1:]))
		if !wrongPort && l.Time.After(s.servingSince()) {
			x.logs.failures[s] = append(x.logs.failures[s], l)
		}
		return
	}
}

// servingSince is when a Service should have begun to answer, or zero if it has no ready pod.
func (s *service) servingSince() (first time.Time) {
	for _, p := range s.pods {
		at := p.condition("Ready").LastTransitionTime.Time
		if at.IsZero() {
			at = p.started().Add(clockSkew)
		}
		at = at.Add(10 * time.Second)
		if p.ready() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

func (l logs) where(w *workload, keep func(signedLine) bool) (lines []Line) {
	for _, line := range l.byWorkload[w] {
		if keep(line) {
			lines = append(lines, line.Line)
		}
	}
	return lines
}

func (l logs) matching(w *workload, s sign) []Line {
	return l.where(w, func(line signedLine) bool { return line.signs&s != 0 })
}

// naming returns a workload's failures to reach a host.
func (l logs) naming(w *workload, host string) []Line {
	return l.where(w, func(line signedLine) bool {
		return line.signs&(unresolved|unreachable) != 0 &&
			slices.ContainsFunc(hostInLine.FindAllStringSubmatch(strings.ToLower(line.Text), -1), func(m []string) bool { return m[1] == host })
	})
}

func (c container) wrote(line signedLine, since time.Time) bool {
	return (line.Pod == "" || line.Pod == c.pod.Name) && (line.Container == "" || line.Container == c.Name) && !line.Time.Before(since.Add(-time.Second))
}

// of returns a container's lines with a sign.
func (l logs) of(c container, since time.Time, s sign) []Line {
	return l.where(c.pod.workload, func(line signedLine) bool { return line.signs&s != 0 && c.wrote(line, since) })
}

// about returns other workloads' lines with a sign that name a pod's address.
func (l logs) about(p *pod, s sign) (lines []Line) {
	for _, line := range l.signed {
		if line.signs&s != 0 && line.workload != p.workload && line.Time.After(p.CreationTimestamp.Time) &&
			slices.ContainsFunc(hostInLine.FindAllStringSubmatch(line.Text, -1), func(m []string) bool { return m[1] == p.Status.PodIP }) {
			lines = append(lines, line.Line)
		}
	}
	return lines
}

var (
	fatalLine = regexp.MustCompile(`(?i)panic|fatal|error|exception|failed|cannot|can't|missing|invalid`)
	frameLine = regexp.MustCompile(`^\s+(at |File |\.\.\. )|^\s*$`)
)

// lastWords returns the line that best says why a container ended, then the lines after it.
func (l logs) lastWords(c container, since time.Time) []Line {
	lines := l.where(c.pod.workload, func(line signedLine) bool { return c.wrote(line, since) && !frameLine.MatchString(line.Text) })
	if i := slices.IndexFunc(lines, func(line Line) bool { return fatalLine.MatchString(line.Text) && line.Text[0] != ' ' }); i > 0 {
		return []Line{lines[i], lines[0]}
	}
	return lines[:min(len(lines), 1)]
}

// unreached lists the workloads that w logged failures to reach.
func (l logs) unreached(w *workload) (all []*workload) {
	for s, lines := range l.failures {
		if slices.ContainsFunc(lines, func(line signedLine) bool { return line.workload == w }) {
			all = append(all, s.workloads...)
		}
	}
	slices.SortFunc(all, func(a, b *workload) int { return compareEntities(a.Entity, b.Entity) })
	return all
}

// excerpt quotes a line from a little before the words that gave it a sign.
func excerpt(line Line, s sign) string {
	const lead = 60
	lower := strings.ToLower(line.Text)
	for _, known := range signs {
		for _, phrase := range known.phrases {
			if at := strings.Index(lower, phrase); known.sign&s != 0 && at > lead && len(lower) == len(line.Text) {
				_, rest, _ := strings.Cut(line.Text[at-lead:at], " ")
				return quote("…" + rest + line.Text[at:])
			}
		}
	}
	return quote(line.Text)
}
