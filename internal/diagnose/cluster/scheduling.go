package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"srelens/internal/diagnose"
)

// unscheduled explains a pod that has no node.
func (x *exam) unscheduled(p *pod) *Problem {
	w, scheduled, failed := p.workload, p.condition(core.PodScheduled), latest(p.events, "FailedScheduling")
	verdict, _, _ := strings.Cut(cmp.Or(scheduled.Message, failed.text()), " preemption:")
	waited := x.age(p.CreationTimestamp.Time)
	makingRoom := p.Status.NominatedNodeName != "" || latest(p.events, "TriggeredScaleUp") != nil || latest(p.events, "Nominated") != nil
	var problem *Problem
	switch {
	case p.Status.Phase != core.PodPending, scheduled.Status == core.ConditionTrue:
		return nil
	case len(p.Spec.SchedulingGates) > 0:
		problem = newProblem(w.Entity, diagnose.FaultUnschedulable, hint, "the scheduling gate %s holds its pod back", p.Spec.SchedulingGates[0].Name).
			next("Check the controller that should lift the gate.")
		if waited > startPatience && !w.batch() {
			problem.Strength = likely
		}
	case verdict == "" && scheduled.Reason == "":
		problem = x.ignoredByScheduler(p)
	case makingRoom && waited < 2*startPatience:
		return nil
	case waited < 2*time.Minute && slices.ContainsFunc(w.pods, func(old *pod) bool { return old.DeletionTimestamp != nil }):
		return nil // it waits for the place of the pod that it replaces
	case containsAny(verdict, "ersistentVolumeClaim", "persistentvolumeclaim", "persistent volumes to bind", "volume node affinity", "PersistentVolume's node affinity", "volume zone"):
		problem = x.claimProblem(p, verdict)
		if problem == nil && waited > startPatience {
			problem = newProblem(w.Entity, diagnose.FaultVolume, strong, "its pod cannot be scheduled for its volumes: %s", quote(verdict)).
				next("See %s.", run(p.Namespace, "describe", "pvc"))
		}
	default:
		problem = x.noEligibleNode(p)
		if problem == nil {
			problem = x.noRoom(p, verdict)
		}
	}
	if problem == nil {
		return nil
	}
	return problem.fact(p.String(), "the scheduler's verdict", verdict).since(p.CreationTimestamp.Time)
}

func cannotSchedule(p *pod, format string, args ...any) *Problem {
	return newProblem(p.workload.Entity, diagnose.FaultUnschedulable, certain, "its pod cannot be scheduled: "+format, args...)
}

// workers leaves out the control plane's nodes where they are closed to the pod, as they usually are.
func (x *exam) workers(p *pod) []*core.Node {
	nodes := slices.DeleteFunc(slices.Clone(x.nodes), func(n *core.Node) bool { return isControlPlane(n) && untolerated(p, n) != nil })
	if len(nodes) == 0 {
		return x.nodes
	}
	return nodes
}

// noEligibleNode applies the scheduler's filters in turn, and blames the one that leaves no node.
func (x *exam) noEligibleNode(p *pod) *Problem {
	if !x.complete("Node") || len(x.nodes) == 0 {
		return nil
	}
	w, nodes := p.workload, x.workers(p)
	// leavesNone narrows the nodes, unless that would leave none.
	leavesNone := func(fits func(*core.Node) bool) bool {
		left := slices.DeleteFunc(slices.Clone(nodes), func(n *core.Node) bool { return !fits(n) })
		if len(left) > 0 {
			nodes = left
		}
		return len(left) == 0
	}
	for _, key := range sortedKeys(p.Spec.NodeSelector) {
		if want := p.Spec.NodeSelector[key]; leavesNone(func(n *core.Node) bool { have, ok := n.Labels[key]; return ok && have == want }) {
			return cannotSchedule(p, "its node selector asks for %s=%s, and %s", key, want, labelValues(nodes, key)).
				next("Correct nodeSelector (%s), or label a node: %s.", edit(w.Entity), run("", "label", "node", "NODE", key+"="+want)).
				fact(p.String(), "spec.nodeSelector", pairs(p.Spec.NodeSelector))
		}
	}
	if a := p.Spec.Affinity; a != nil && a.NodeAffinity != nil {
		if required := a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; leavesNone(func(n *core.Node) bool { return admits(required, n) }) {
			rule, key := describeTerms(required)
			return cannotSchedule(p, "its required node affinity asks for %s, and %s", rule, labelValues(nodes, key)).
				next("Correct the node affinity (%s), or the nodes' labels.", edit(w.Entity)).fact(p.String(), "spec.affinity.nodeAffinity", rule)
		}
	}
	if leavesNone(func(n *core.Node) bool { return x.nodeFault(n) == nil }) {
		return x.nodeFault(nodes[0]).fact(p.String(), "status.phase", "Pending, with no other node to run on")
	}
	if leavesNone(func(n *core.Node) bool { return !n.Spec.Unschedulable || tolerates(p, cordon) }) {
		return cannotSchedule(p, "every node that it may run on is cordoned (%s)", series(nodeNames(nodes))).
			next("If the maintenance is over: %s.", run("", "uncordon", nodes[0].Name)).fact("node/"+nodes[0].Name, "spec.unschedulable", true)
	}
	if leavesNone(func(n *core.Node) bool { return untolerated(p, n) == nil }) {
		taint := untolerated(p, nodes[0])
		return cannotSchedule(p, "it has no toleration for the taint %s on %s", taint.ToString(), series(nodeNames(nodes))).
			next("Add the toleration (%s), or lift the taint: %s.", edit(w.Entity), run("", "taint", "node", nodes[0].Name, taint.ToString()+"-")).
			fact("node/"+nodes[0].Name, "spec.taints", taint.ToString())
	}
	return nil
}

var (
	insufficient = regexp.MustCompile(`Insufficient ([\w./-]*\w)`)
	taintReason  = regexp.MustCompile(`untolerated taint \{([^}]*)\}`)
)

// noRoom goes by the scheduler's verdict. Each node counts under the first filter
// that it fails, so the latest filter in the verdict is the one in the way.
func (x *exam) noRoom(p *pod, verdict string) *Problem {
	w := p.workload
	switch {
	case strings.Contains(verdict, "anti-affinity"):
		return cannotSchedule(p, "pod anti-affinity%s rules out every node that is left, as each already runs a pod that it must keep away from", antiAffinity(p)).
			next("Make the anti-affinity preferred, lower the replicas or add a node: %s.", edit(w.Entity))
	case strings.Contains(verdict, "pod affinity"):
		return cannotSchedule(p, "its required pod affinity finds no node that runs the pods it must be near").next("Start those pods, or correct the rule: %s.", edit(w.Entity))
	case strings.Contains(verdict, "topology spread"):
		return cannotSchedule(p, "no node satisfies its topology spread constraints").next("Add nodes in the missing zone, or set whenUnsatisfiable to ScheduleAnyway: %s.", edit(w.Entity))
	case insufficient.MatchString(verdict):
		return x.tooLarge(p, verdict)
	case strings.Contains(verdict, "Too many pods"):
		return cannotSchedule(p, "the nodes already run as many pods as they may").next("Add a node, or remove pods.")
	case strings.Contains(verdict, "free ports"):
		var ports []int32
		for _, c := range p.Spec.Containers {
			for _, port := range c.Ports {
				if port.HostPort != 0 {
					ports = append(ports, port.HostPort)
				}
			}
		}
		problem := cannotSchedule(p, "its hostPort %s is in use on every node that is left", series(ports)).next("Drop or change the hostPort: %s.", edit(w.Entity))
		problem.Kind = diagnose.FaultPortConflict
		return problem
	case strings.Contains(verdict, "node affinity/selector") && len(p.Spec.NodeSelector) > 0 && !x.complete("Node"):
		return cannotSchedule(p, "no free node matches its node selector %s: %s", pairs(p.Spec.NodeSelector), quote(verdict)).next("Correct nodeSelector: %s.", edit(w.Entity))
	case strings.Contains(verdict, "node affinity/selector"):
		return cannotSchedule(p, "no free node matches its node affinity: %s", quote(verdict)).next("Correct the node affinity: %s.", edit(w.Entity))
	case taintReason.MatchString(verdict):
		return cannotSchedule(p, "it has no toleration for the nodes' taints: %s", quote(verdict)).next("Add the toleration (%s), or lift the taint.", edit(w.Entity))
	default:
		problem := cannotSchedule(p, "%s", quote(verdict)).next("See %s.", run(p.Namespace, "describe", p.String()))
		problem.Strength = strong
		return problem
	}
}

func antiAffinity(p *pod) string {
	if a := p.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		for _, term := range a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			return fmt.Sprintf(" (%s, by %s)", meta.FormatLabelSelector(term.LabelSelector), term.TopologyKey)
		}
	}
	return ""
}

// tooLarge compares what the pod asks for with the most that a node has left.
func (x *exam) tooLarge(p *pod, verdict string) *Problem {
	var shortfalls []string
	for _, m := range insufficient.FindAllStringSubmatch(verdict, -1) {
		name := core.ResourceName(m[1])
		asked := request(p, name)
		var largest, mostFree resource.Quantity
		for _, n := range x.workers(p) {
			free := n.Status.Allocatable[name].DeepCopy()
			if free.Cmp(largest) > 0 {
				largest = free.DeepCopy()
			}
			for _, other := range x.podsOn[n.Name] {
				if other.live() {
					free.Sub(request(other, name))
				}
			}
			if free.Cmp(mostFree) > 0 && untolerated(p, n) == nil {
				mostFree = free
			}
		}
		text := fmt.Sprintf("insufficient %s: it requests %s, and ", name, &asked)
		switch {
		case !largest.IsZero() && asked.Cmp(largest) > 0:
			text += "the largest node's capacity is " + amount(name, largest)
		case !largest.IsZero() && asked.Cmp(mostFree) > 0: // pods that were not read take more
			text += "no node has more than " + amount(name, mostFree) + " of its capacity free"
		default:
			text += "no node that it may run on has that much capacity free"
		}
		shortfalls = append(shortfalls, text)
	}
	return cannotSchedule(p, "%s", strings.Join(shortfalls, "; ")).
		next("Lower its requests (%s), or make room: %s.", edit(p.workload.Entity), run("", "describe", "nodes"))
}

func amount(name core.ResourceName, q resource.Quantity) string {
	if name == core.ResourceMemory || name == core.ResourceEphemeralStorage {
		return fmt.Sprintf("%dMi", q.Value()>>20)
	}
	return q.String()
}

// request is what a pod asks of a node. Init containers run one at a time, and sidecars all along.
func request(p *pod, name core.ResourceName) (total resource.Quantity) {
	var peak resource.Quantity
	for i, c := range allContainers(&p.Spec) {
		if q := c.Resources.Requests[name]; i >= len(p.Spec.InitContainers) || c.RestartPolicy != nil {
			total.Add(q)
		} else if q.Cmp(peak) > 0 {
			peak = q
		}
	}
	if peak.Cmp(total) > 0 {
		return peak
	}
	return total
}

var cordon = core.Taint{Key: core.TaintNodeUnschedulable, Effect: core.TaintEffectNoSchedule}

func untolerated(p *pod, n *core.Node) *core.Taint {
	taints := n.Spec.Taints
	if n.Spec.Unschedulable {
		taints = append(slices.Clip(taints), cordon)
	}
	for _, taint := range taints {
		if taint.Effect != core.TaintEffectPreferNoSchedule && !tolerates(p, taint) {
			return &taint
		}
	}
	return nil
}

func tolerates(p *pod, taint core.Taint) bool {
	return slices.ContainsFunc(p.Spec.Tolerations, func(t core.Toleration) bool {
		return (t.Effect == "" || t.Effect == taint.Effect) && (t.Key == "" || t.Key == taint.Key) && (t.Operator == core.TolerationOpExists || t.Value == taint.Value)
	})
}

var operators = map[core.NodeSelectorOperator]selection.Operator{
	core.NodeSelectorOpIn: selection.In, core.NodeSelectorOpNotIn: selection.NotIn, core.NodeSelectorOpExists: selection.Exists,
	core.NodeSelectorOpDoesNotExist: selection.DoesNotExist, core.NodeSelectorOpGt: selection.GreaterThan, core.NodeSelectorOpLt: selection.LessThan,
}

// admits reports whether a node satisfies any one of a selector's terms.
func admits(s *core.NodeSelector, n *core.Node) bool {
	meets := func(rules []core.NodeSelectorRequirement, have labels.Set) bool {
		return !slices.ContainsFunc(rules, func(r core.NodeSelectorRequirement) bool {
			rule, err := labels.NewRequirement(r.Key, operators[r.Operator], r.Values)
			return err == nil && !rule.Matches(have)
		})
	}
	return s == nil || slices.ContainsFunc(s.NodeSelectorTerms, func(t core.NodeSelectorTerm) bool {
		return meets(t.MatchExpressions, n.Labels) && meets(t.MatchFields, labels.Set{"metadata.name": n.Name})
	})
}

// describeTerms writes a selector out, and returns the first label that it tests.
func describeTerms(s *core.NodeSelector) (text, key string) {
	var terms []string
	for _, term := range s.NodeSelectorTerms {
		var rules []string
		for _, r := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			key = cmp.Or(key, r.Key)
			rules = append(rules, strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Key, r.Operator, strings.Join(r.Values, ","))))
		}
		terms = append(terms, strings.Join(rules, " and "))
	}
	return strings.Join(terms, ", or "), key
}

func labelValues(nodes []*core.Node, key string) string {
	var values []string
	for _, n := range nodes {
		if value, ok := n.Labels[key]; ok {
			values = append(values, key+"="+value)
		}
	}
	if len(values) == 0 {
		return "no node that takes workloads has the label " + key
	}
	return "the nodes have " + series(values)
}

func nodeNames(nodes []*core.Node) (names []string) {
	for _, n := range nodes {
		names = append(names, n.Name)
	}
	return names
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
