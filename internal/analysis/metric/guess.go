package metric

import (
	"regexp"
	"strings"
)

// The words that give a role away, the most specific first.
var roleWords = []struct {
	role    Role
	inverse bool
	words   *regexp.Regexp
}{
	{Ignore, false, words(`timestamp|unixtime|epoch|uptime|last_seen|page_?faults|start_?time|boot_?time`)},
	{Setting, false, words(`feature_?(flag|toggle)s?_(enabled|state|value)`)},
	{Detail, false, words(`gc|garbage|health_?checks?|(limit|quota|capacity)(_bytes|_cores)?$|cache_(hits?|miss\w*)`)},
	// What is spare rises when all is quiet, and a connection's age is no latency.
	{Detail, false, words(`idle_(conn\w*|threads|workers)|(conn\w*|threads|workers)_idle|(queue|budget)_remaining|(connection|session)_(duration|lifetime|age)`)},
	{Restarts, false, words(`restarts?|oom\w*|crash\w*`)},
	{Lock, false, words(`deadlocks?|locks?_wait\w*`)},
	{Pool, false, words(`pool_\w*(timeouts?|wait\w*|pending|exhausted)`)},
	{Network, false, words(`retrans\w*|(packets?|receive|transmit|rx|tx)_(drop\w*|loss|lost|errs|errors)`)},
	{Errors, false, words(`err|errs|errors?|fail\w*|faults?|5xx|exceptions?|timeouts|dropped|drops|reject\w*|refused|panics?`)},
	// These end as a sign of health does, but are at their best at 0.
	{Errors, false, words(`(not|non)_(up|alive|healthy|ready)$`)},
	{Saturation, false, backlogWords},
	{Unknown, false, words(`(keep_alive|(back|catch|clean|look|scale|scaled|scaling|set|sign|start|wake|warm|warming)_up)$`)},
	{Up, false, words(`(up|alive|healthy|ready)$`)},
	{Errors, true, words(`succe\w*_(rate|ratio|percent\w*)|availability|sr`)},
	{CPU, false, words(`cpu\w*|load_?(1|5|15|avg|average)`)},
	{Disk, true, words(`(disk|fs|filesystem|storage|volume)_?(space_)?(free|avail\w*)`)},
	{Disk, false, words(`disk_?(io|usage|used|util\w*|busy|space|queue\w*|await)|iowait|await|(fs|filesystem)_(usage|used|util\w*)`)},
	{Saturation, false, words(`throttl\w*|pending|wait\w*|queue\w*|backlog|lag|pressure|blocked`)},
	{Latency, false, words(`lat|latency|duration|elapsed|delay|rt|mrt|rtt|(response|resp|request|processing|load|render|query|avg|mean|med|median|max)_(time|seconds|ms|milliseconds)`)},
	{Memory, true, words(`mem(ory)?_?(free|available)|(free|available)_mem(ory)?`)},
	{Memory, false, words(`mem|memory|heap|rss`)},
	{Saturation, false, words(`pool|connections?|conns?|sockets?|threads?|goroutines?|fds|in_?flight|in_progress`)},
	{Traffic, false, words(`(requests?|reqs?|calls|responses)(_total|_count|_rate|_per_\w+|_sum|_ratio)*$|handled|throughput|qps|rps|tps|workload|invocations`)},
	{Detail, false, words(`syscalls?|(body|request|response|payload)_(size|bytes)|network_(receive|transmit)\w*`)},
}

var (
	labelsOnly    = regexp.MustCompile(`_(created|labels|annotations)$`)
	backlogWords  = words(`(messages|jobs|tasks|items)_ready$|messages_visible`)
	outboundWords = words(`client|outbound|outgoing|egress|upstream`)
	tailWords     = words(`p?9[5-9]\d*(th)?|max|maximum`)
	hostPrefix    = regexp.MustCompile(`^(node|host|system)_`)
	camelHump     = regexp.MustCompile(`([a-z])([A-Z])|([A-Z])([A-Z][a-z])`)
)

func words(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(^|[^a-z])(` + pattern + `)($|[^a-z])`)
}

// guess reads a meaning from the words of a name. With no telling word the role
// is Unknown, and a change in either direction may matter.
func guess(name string) Meaning {
	spoken := strings.ToLower(camelHump.ReplaceAllString(name, "${1}${3}_${2}${4}"))
	m := Meaning{Guessed: true, Tail: tailWords.MatchString(spoken)}
	switch {
	case labelsOnly.MatchString(spoken):
		return Meaning{Role: Ignore}
	case strings.HasSuffix(spoken, "_info"):
		return Meaning{Role: Version}
	case hostPrefix.MatchString(name):
		m.Owner = Host
	}
	for _, r := range roleWords {
		if r.words.MatchString(spoken) {
			m.Role, m.Inverse = r.role, r.inverse
			break
		}
	}
	m.Backlog = m.Role == Saturation && backlogWords.MatchString(spoken)
	// A client library's pool belongs to the service, not to what it calls.
	m.Outbound = outboundWords.MatchString(spoken) && (m.Role == Latency || m.Role == Errors || m.Role == Traffic)
	return m
}
