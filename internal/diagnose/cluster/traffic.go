package cluster

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"srelens/internal/diagnose"
	"srelens/internal/telemetry"
)

// This file finds faults that leave every object healthy, by reading callers'
// log lines against what the cluster says should work.

// checkServiceNetwork explains failures to reach several Services that have ready pods.
func (x *exam) checkServiceNetwork() {
	explained := map[Entity]bool{}
	for _, p := range x.problems {
		explained[p.Entity] = explained[p.Entity] || p.Strength >= Trouble && !p.symptom
	}
	var lines []signedLine
	var targets []string
	nodes, callers := map[string]bool{}, map[*workload]bool{}
	var seen sign
	var last *service
	var newest time.Time
	for _, s := range x.services {
		before := len(lines)
		for _, line := range x.logs.failures[s] {
			if s.readyPods() > 0 && !explained[s.blamed()] && !explained[line.workload.Entity] && line.pod != nil {
				lines, seen, last, newest = append(lines, line), seen|line.signs, s, later(newest, line.Time)
				nodes[line.pod.Spec.NodeName], callers[line.workload] = true, true
			}
		}
		if len(lines) > before {
			targets = append(targets, s.Name)
		}
	}
	var problem *Problem
	switch node := sortedKeys(nodes); {
	case len(targets) == 0 || x.age(newest) > startPatience:
		return
	case len(targets) == 1 && seen&unreachable == 0:
		problem = newProblem(last.blamed(), diagnose.FaultWrongAddress, possible+0.1, "its Service %s exists and has ready pods, yet DNS resolution of that name fails for its callers", last.Name).
			next("Check the name that the callers use, and the cluster's DNS: %s.", run(telemetry.SystemNamespace, "get", "configmap/coredns", "-o", "yaml"))
	case len(targets) == 1:
		return
	case seen&unreachable == 0 && len(callers) == 1:
		w := lines[0].workload
		problem = newProblem(w.Entity, diagnose.FaultWrongAddress, likely, "in its pods, DNS resolution fails for the Services %s, which exist", series(targets)).
			next("Check its dnsPolicy, dnsConfig and network policies, and then the cluster's DNS: %s.", edit(w.Entity))
	case len(node) == 1 && len(x.nodes) != 1: // with one node, every failure is on it
		problem = newProblem(nodeEntity(node[0]), diagnose.FaultNode, likely,
			"pods on this node cannot reach the Services %s, although those have ready pods: its kube-proxy or its network is not routing them", series(targets)).
			next("Check kube-proxy and the network plugin on the node: %s.", run(telemetry.SystemNamespace, "get", "pods", "--field-selector", "spec.nodeName="+node[0]))
	case seen&unreachable == 0:
		problem = newProblem(x.clusterDNS(), diagnose.FaultControlPlane, likely, "the cluster's DNS fails to resolve the Services %s, which exist", series(targets)).
			next("Check its pods: %s.", run(telemetry.SystemNamespace, "get", "pods", "-l", "k8s-app=kube-dns"))
	default:
		return
	}
	for _, line := range lines {
		problem.affects(line.workload.Entity).since(line.Time).quoting(line.Line)
	}
	x.report(problem.fact(problem.Entity.String(), "Services not reached", series(targets)))
}

func (x *exam) clusterDNS() Entity {
	if s := x.named[Entity{"Service", telemetry.SystemNamespace, "kube-dns"}]; s != nil {
		return s.blamed()
	}
	return Entity{"Service", telemetry.SystemNamespace, "kube-dns"}
}

// engines are words in the images of datastores, with words in the errors of each.
var engines = map[string][]string{
	"mysql": {"too many connections", "max_user_connections", "read-only option"}, "mariadb": {"too many connections", "read-only option"},
	"percona":  {"too many connections", "read-only option"},
	"postgres": {"too many clients", "connection slots", "read-only transaction"},
	"redis":    {"max number of clients", "read only replica"}, "valkey": {"max number of clients", "read only replica"},
	"mongo": {"notwritableprimary"},
}

// speaks reports whether a workload runs the kind of datastore that words an error so.
func (w *workload) speaks(text string) bool {
	for _, c := range w.template.Spec.Containers {
		for engine, phrases := range engines {
			if strings.Contains(c.Image, engine) && !strings.Contains(c.Image, "exporter") && containsAny(strings.ToLower(text), phrases...) {
				return true
			}
		}
	}
	return false
}

// checkDatastores blames a server that turns its clients away, and not the clients that fail by it.
func (x *exam) checkDatastores() {
	for _, s := range []sign{noSlots, readOnly} {
		lines := slices.DeleteFunc(slices.Clone(x.logs.signed), func(l signedLine) bool { return l.signs&s == 0 || !x.inWindow(l.Time) })
		if s == readOnly { // replicas log such lines of their own when a primary changes
			lines = slices.DeleteFunc(lines, func(l signedLine) bool { return l.workload.speaks(l.Text) })
		}
		if len(lines) < minFailures {
			continue
		}
		server, sure := x.serverBehind(lines)
		if server == nil {
			continue
		}
		problem := newProblem(server.Entity, diagnose.FaultConnectionPool, strong+0.05, "the database's connections are exhausted, so it turns clients away: %s", excerpt(lines[0].Line, s)).
			next("Find which client holds the connections, or raise the server's limit (max_connections).")
		if s == readOnly {
			problem = newProblem(server.Entity, diagnose.FaultErrors, strong+0.05, "the database is in read-only mode, so it refuses writes: %s", excerpt(lines[0].Line, s)).
				next("Make it writable again, or point its clients at the primary.")
		}
		for _, line := range lines {
			problem.affects(line.workload.Entity).since(line.Time).quoting(line.Line)
		}
		if len(problem.Affected) == 0 && x.age(lines[0].Time) > startPatience {
			continue
		}
		if !sure {
			problem.Strength = likely
		}
		for _, p := range x.problems {
			if p.symptom && slices.Contains(problem.Affected, p.Entity) {
				problem.since(p.Onset)
				p.Strength = hint
			}
		}
		x.report(problem.fact(server.String(), "clients that fail", series(problem.Affected)))
	}
}

// serverBehind picks the datastore that lines complain of: one that says so
// itself, or else that the clients call, or else the likeliest of its kind.
func (x *exam) serverBehind(lines []signedLine) (server *workload, sure bool) {
	for _, line := range lines {
		if line.workload.speaks(line.Text) {
			return line.workload, true
		}
	}
	client, text := lines[0].workload, lines[0].Text
	candidates := slices.DeleteFunc(client.callees(), func(w *workload) bool { return !w.speaks(text) })
	if len(candidates) == 0 {
		candidates = slices.DeleteFunc(slices.Clone(x.inNamespace[client.Namespace]), func(w *workload) bool { return !w.speaks(text) })
	}
	if len(candidates) == 0 {
		return nil, false
	}
	// A datastore that is named after another workload is that workload's own.
	private := func(db *workload) int {
		return len(slices.DeleteFunc(slices.Clone(x.inNamespace[db.Namespace]), func(w *workload) bool {
			return w == db || w == client || !strings.HasPrefix(db.Name, w.Name)
		}))
	}
	return slices.MinFunc(candidates, func(a, b *workload) int { return private(a) - private(b) }), len(candidates) == 1
}

// AccessPattern matches a proxy's access log, in the common log format and in Envoy's.
const AccessPattern = `"[A-Z]+ (/[^ "?]*)[^ "]* HTTP/[\d.]+" (\d{3}) `

var accessLine = regexp.MustCompile(AccessPattern)

// checkRoutes finds a Service whose requests all end at a proxy as not found or
// not routed, while its pods are ready and the proxy's other routes work.
func (x *exam) checkRoutes() {
	const minRequests, minShare = 5, 0.05
	for _, proxy := range x.workloads {
		failed, served, total := map[*service][]Line{}, map[*service]bool{}, 0
		for _, line := range x.logs.byWorkload[proxy] {
			m := accessLine.FindStringSubmatch(line.Text)
			if m == nil || !x.inWindow(line.Time) {
				continue
			}
			total++
			switch s := x.serviceInPath(proxy, m[1]); {
			case s == nil:
			case slices.Contains([]string{"404", "502", "503"}, m[2]):
				if line.Time.After(s.servingSince()) {
					failed[s] = append(failed[s], line.Line)
				}
			case m[2] < "400":
				served[s] = true
			}
		}
		for _, s := range x.services {
			lines := failed[s]
			if len(lines) < minRequests || float64(len(lines)) < minShare*float64(total) || served[s] || len(served) == 0 || s.readyPods() == 0 {
				continue
			}
			m := accessLine.FindStringSubmatch(lines[0].Text)
			x.report(newProblem(s.blamed(), diagnose.FaultWrongAddress, possible+0.1,
				"its pods are ready, yet all %d requests for %s through %s got HTTP %s while other routes work: the gateway's route to it is wrong", len(lines), m[1], proxy.Name, m[2]).
				next("Check that route in the gateway's configuration: its path, and the host and port that it forwards to.").
				affects(proxy.Entity).fact(s.entity().String(), "ready pods", s.readyPods()).since(lines[len(lines)-1].Time).quoting(lines...).unexplained())
		}
	}
}

// serviceInPath finds the one Service that a segment of a path is named after.
func (x *exam) serviceInPath(proxy *workload, path string) *service {
	const minName = 4
	for segment := range strings.SplitSeq(path, "/") {
		segment = plain(segment)
		if len(segment) < minName {
			continue
		}
		var found []*service
		for _, w := range x.inNamespace[proxy.Namespace] {
			_, unprefixed, _ := strings.Cut(w.Name, "-")
			names := []string{plain(w.Name), plain(unprefixed)}
			if len(w.services) > 0 && w != proxy && (slices.Contains(names, segment) || slices.Contains(names, segment+"service")) {
				found = append(found, w.services[0])
			}
		}
		if len(found) == 1 {
			return found[0]
		}
	}
	return nil
}
