package cluster

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"srelens/internal/diagnose"
	"srelens/internal/telemetry"
)

// This file judges events that were shipped to a log store, where there is no
// access to the API. With no objects to show what fails now, a warning counts
// only while it repeats and nothing has superseded it.

// EventShipper matches the service names that Alloy, Grafana Agent, the event
// exporter and eventrouter give to events.
var EventShipper = regexp.MustCompile(`(?i)(kube|k8s).*event|event-?(exporter|handler|router)`)

// EventReasonField marks the events of the OpenTelemetry Collector's k8s_events receiver.
const EventReasonField = "k8s.event.reason"

func shippedEvent(l telemetry.LogLine) *Event {
	field := func(names ...string) string {
		for _, name := range names {
			if value := cmp.Or(l.Fields[name], l.Fields[strings.ReplaceAll(name, ".", "_")]); value != "" {
				return value
			}
		}
		return ""
	}
	e := &Event{
		About: Entity{
			field("k8s.object.kind", "involvedObject.kind", "kind"),
			field("involvedObject.namespace", "k8s.namespace.name", "namespace"),
			field("k8s.object.name", "involvedObject.name", "name"),
		},
		Reason: field(EventReasonField, "reason"), Message: l.Message, First: l.Time, Last: l.Time,
	}
	e.Count, _ = strconv.Atoi(field("k8s.event.count", "count"))
	if e.About.Kind == "Node" {
		e.About.Namespace = ""
	}
	return e
}

// shippedRules are in order of how much they explain.
var shippedRules = []struct {
	reason, phrase string
	clearedBy      string // the reason of the event that ends it
	minCount       int
	kind           diagnose.FaultKind
	what           string
}{
	{"NodeNotReady", "status is now", "NodeReady", 1, diagnose.FaultNode, "the node is NotReady"},
	{"FailedCreate", "exceeded quota", "SuccessfulCreate", 2, diagnose.FaultQuota, "a quota refuses new pods"},
	{"FailedCreate", "serviceaccount", "SuccessfulCreate", 2, diagnose.FaultMissingReference, "its service account does not exist"},
	{"FailedCreate", "", "SuccessfulCreate", 2, diagnose.FaultBadRelease, "admission refuses its pods"},
	{"FailedScheduling", "ersistentVolumeClaim", "Scheduled", 1, diagnose.FaultVolume, "its pod waits for a volume"},
	{"FailedScheduling", "", "Scheduled", 1, diagnose.FaultUnschedulable, "its pod cannot be scheduled"},
	{"Failed", "Failed to pull image", "Pulled", 2, diagnose.FaultImagePull, "its image cannot be pulled"},
	{"BackOff", "pulling image", "Pulled", 2, diagnose.FaultImagePull, "its image cannot be pulled"},
	{"Failed", "not found", "Started", 2, diagnose.FaultMissingReference, "its pod names something that does not exist"},
	{"FailedMount", "not found", "Started", 2, diagnose.FaultMissingReference, "its pod names something that does not exist"},
	{"FailedMount", "", "Started", 2, diagnose.FaultVolume, "a volume cannot be mounted"},
	{"Killing", "failed liveness probe", "", 2, diagnose.FaultProbe, "the kubelet keeps restarting it for its liveness probe"},
	{"BackOff", "restarting failed container", "", 5, diagnose.FaultRestartLoop, "its container keeps crashing"},
}

// Controllers make these suffixes from an alphabet without vowels.
var generatedSuffix = regexp.MustCompile(`(-[bcdfghjklmnpqrstvwxz2456789]{8,10})?(-[bcdfghjklmnpqrstvwxz2456789]{5})?$|-\d+$`)

// ExamineShipped judges a window by the log lines that are Kubernetes events.
func ExamineShipped(w telemetry.Window, lines []telemetry.LogLine) (r Result) {
	// Kubernetes repeats a lasting warning at least every five minutes, or for a controller's retries every 17.
	const stillFailing = 20 * time.Minute
	c := Load(State{At: w.To})
	for _, l := range slices.SortedStableFunc(slices.Values(lines), func(a, b telemetry.LogLine) int { return b.Time.Compare(a.Time) }) {
		if e := shippedEvent(l); e.About.Name != "" && e.Reason != "" {
			c.events[e.About] = append(c.events[e.About], e)
		}
	}
	x := &exam{Cluster: c, window: w, now: w.To}
	for about, events := range c.events {
		for _, rule := range shippedRules {
			e := latest(events, rule.reason, rule.phrase)
			if e == nil || !x.inWindow(e.Last) || x.age(e.Last) > stillFailing && rule.minCount > 1 {
				continue
			}
			superseded := slices.ContainsFunc(events, func(other *Event) bool {
				return other.Reason == rule.clearedBy && !other.Last.Before(e.Last) || other.Reason == "Killing" && strings.HasPrefix(other.Message, "Stopping")
			})
			repeats := slices.DeleteFunc(slices.Clone(events), func(other *Event) bool { return other.Reason != rule.reason })
			first := repeats[len(repeats)-1].First
			e.Count = max(e.Count, len(repeats))
			if superseded || e.Count < rule.minCount || x.age(first) < time.Minute {
				continue
			}
			blamed := Entity{"Deployment", about.Namespace, generatedSuffix.ReplaceAllString(about.Name, "")}
			problem := newProblem(blamed, rule.kind, likely, "%s: %s", rule.what, quote(afterForbidden(e.Message))).
				next("See whether it still does, and why: %s.", run(about.Namespace, "describe", about.String())).saw(e).since(first)
			switch rule.kind {
			case diagnose.FaultNode:
				problem.Entity, problem.Strength = about, hint // nodes also go NotReady as they are removed
			case diagnose.FaultQuota:
				problem.Entity = namespaceEntity(about.Namespace)
				problem.affects(blamed)
			}
			x.report(problem)
			break
		}
	}
	slices.SortFunc(x.problems, func(a, b *Problem) int { return cmp.Compare(a.facts[0][0], b.facts[0][0]) })
	x.conclude(&r)
	r.Notes = nil // a log store keeps its events
	return r
}
