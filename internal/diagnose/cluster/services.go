package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	core "k8s.io/api/core/v1"
	networking "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"srelens/internal/diagnose"
)

type service struct {
	*core.Service
	workloads []*workload // whose template or pods it selects
	pods      []*pod      // that it selects
	callers   []*workload // that hold its address
}

func (s *service) entity() Entity { return Entity{"Service", s.Namespace, s.Name} }

// blamed is what people know a Service's fault by: the workload behind it.
func (s *service) blamed() Entity {
	if i := slices.IndexFunc(s.workloads, func(w *workload) bool { return w.Name == s.Name }); i >= 0 {
		return s.workloads[i].Entity
	}
	if len(s.workloads) == 1 && s.workloads[0].Kind != "Pod" {
		return s.workloads[0].Entity
	}
	return s.entity()
}

func (s *service) readyPods() int {
	return len(slices.DeleteFunc(slices.Clone(s.pods), func(p *pod) bool { return !p.ready() }))
}

func (s *service) portNumbers() (ports []int32) {
	for _, port := range s.Spec.Ports {
		ports = append(ports, port.Port)
	}
	return ports
}

func targetOf(port core.ServicePort) intstr.IntOrString {
	return cmp.Or(port.TargetPort, intstr.FromInt32(port.Port))
}

func hasLabels(have, want map[string]string) bool {
	for key, value := range want {
		if actual, ok := have[key]; !ok || actual != value {
			return false
		}
	}
	return true
}

func (c *Cluster) loadServices() {
	// A selector is tried only on the workloads that have one of its labels.
	labelled := map[[3]string][]*workload{}
	for _, w := range c.workloads {
		c.inNamespace[w.Namespace] = append(c.inNamespace[w.Namespace], w)
		add := func(labels map[string]string) {
			for key, value := range labels {
				if k := [3]string{w.Namespace, key, value}; len(labelled[k]) == 0 || labelled[k][len(labelled[k])-1] != w {
					labelled[k] = append(labelled[k], w)
				}
			}
		}
		add(w.template.Labels)
		for _, p := range w.pods {
			add(p.Labels)
		}
	}
	for _, object := range decode[core.Service](c, "Service") {
		s := &service{Service: object}
		c.services, c.named[s.entity()] = append(c.services, s), s
		if len(s.Spec.Selector) == 0 {
			continue
		}
		key := sortedKeys(s.Spec.Selector)[0]
		for _, w := range labelled[[3]string{s.Namespace, key, s.Spec.Selector[key]}] {
			pods := slices.DeleteFunc(slices.Clone(w.pods), func(p *pod) bool { return !p.live() || !hasLabels(p.Labels, s.Spec.Selector) })
			if len(pods) > 0 || hasLabels(w.template.Labels, s.Spec.Selector) {
				s.workloads, s.pods, w.services = append(s.workloads, w), append(s.pods, pods...), append(w.services, s)
			}
		}
	}
}

// addCallers adds those who hold the Services' addresses, and their failures to reach them.
func (x *exam) addCallers(p *Problem, services ...*service) *Problem {
	for _, s := range services {
		for _, caller := range s.callers {
			if caller.desired() > 0 {
				p.affects(caller.Entity)
			}
		}
		for _, line := range x.logs.failures[s] {
			p.affects(line.workload.Entity).quoting(line.Line)
		}
	}
	return p
}

func (x *exam) checkServices() {
	if !x.complete("Pod") {
		return
	}
	for _, s := range x.services {
		var problem *Problem
		switch {
		case len(s.Spec.Selector) == 0 || s.Spec.Type == core.ServiceTypeExternalName:
		case len(s.workloads) == 0:
			problem = x.selectsNothing(s)
		default:
			problem = cmp.Or(x.wrongTarget(s), x.staleEndpoints(s))
		}
		if problem == nil {
			continue
		}
		x.addCallers(x.dated(problem, s.ObjectMeta), s)
		if len(problem.lines) > 0 {
			problem.Strength = max(problem.Strength, strong+0.05)
		}
		x.report(problem)
	}
}

// selectsNothing looks for the workload that a Service was meant for.
func (x *exam) selectsNothing(s *service) *Problem {
	e, selector := s.entity(), pairs(s.Spec.Selector)
	w := x.meantFor(s)
	if w == nil {
		if !x.complete("Deployment") || !x.populated[Entity{Kind: "Pod", Namespace: s.Namespace}] && len(x.inNamespace[s.Namespace]) == 0 {
			return nil
		}
		problem := newProblem(e, diagnose.FaultServiceRouting, hint, "the Service's selector %s matches no pod and no workload, so it has no endpoints", selector).
			next("Deploy its workload again, or correct the selector: %s.", edit(e)).fact(e.String(), "spec.selector", selector)
		if len(s.callers) > 0 {
			problem.Strength = possible
		}
		return problem
	}
	actual := map[string]string{}
	for key := range s.Spec.Selector {
		if value, ok := w.template.Labels[key]; ok {
			actual[key] = value
		}
	}
	if len(actual) == 0 {
		actual = maps.Clone(w.template.Labels)
		delete(actual, "pod-template-hash")
	}
	problem := newProblem(w.Entity, diagnose.FaultServiceRouting, strong, "the selector of the Service %s is %s; the pods have %s, so it has no endpoints", s.Name, selector, pairs(actual)).
		next("Match the selector to the pods: %s.", patch(e, "/spec/selector", actual)).
		fact(e.String(), "spec.selector", selector).fact(w.String(), "pod labels", pairs(w.template.Labels))
	if len(w.services) > 0 && w.Name != s.Name && len(s.callers) == 0 || w.desired() == 0 {
		problem.Strength = hint // such as a canary's Service between rollouts
	}
	return problem
}

func (x *exam) meantFor(s *service) *workload {
	var best *workload
	bestScore := 0
	for _, w := range x.inNamespace[s.Namespace] {
		score := 0
		if w.Name == s.Name {
			score += 4
		}
		for key, want := range s.Spec.Selector {
			if have, ok := w.template.Labels[key]; ok && have != want && alike(have, want) {
				score += 2
			} else if have == want && len(w.services) == 0 && strings.Contains(w.Name, want) {
				score++
			}
		}
		if len(w.services) == 0 && (alike(w.Name, s.Name) || slices.ContainsFunc(slices.Collect(maps.Values(s.Spec.Selector)), func(want string) bool { return want == w.Name })) {
			score++
		}
		if score > bestScore && !w.batch() {
			best, bestScore = w, score
		}
	}
	return best
}

var unseparated = strings.NewReplacer("-", "", "_", "", ".", "")

func plain(name string) string { return unseparated.Replace(strings.ToLower(name)) }

// alike reports whether one name could be a slip for the other: a typo, or a suffix.
func alike(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	const lettersPerSlip, maxSlips = 5, 2
	return strings.HasPrefix(b, a+"-") || plain(a) == plain(b) ||
		len(b)-len(a) <= maxSlips && levenshtein.ComputeDistance(a, b) <= min(maxSlips, len(a)/lettersPerSlip)
}

// wrongTarget compares each port of a Service with those that its pods declare.
func (x *exam) wrongTarget(s *service) *Problem {
	var containers []core.Container
	for _, w := range s.workloads {
		containers = append(containers, allContainers(&w.template.Spec)...)
	}
	for _, p := range s.pods[:min(len(s.pods), 1)] { // with any sidecars that were injected
		containers = append(containers, allContainers(&p.Spec)...)
	}
	var declared, untargeted []core.ContainerPort
	for _, c := range containers {
		declared = append(declared, c.Ports...)
	}
	for _, d := range declared {
		if !slices.ContainsFunc(s.Spec.Ports, func(p core.ServicePort) bool { return portNumber(targetOf(p), containers...) == d.ContainerPort }) {
			untargeted = append(untargeted, d)
		}
	}
	var worst *Problem
	for i := range s.Spec.Ports {
		if problem := x.wrongPort(s, i, containers, declared, untargeted); problem != nil && (worst == nil || problem.Strength > worst.Strength) {
			worst = problem
		}
	}
	return worst
}

func (x *exam) wrongPort(s *service, i int, containers []core.Container, declared, untargeted []core.ContainerPort) *Problem {
	e, port := s.entity(), s.Spec.Ports[i]
	target, protocol := targetOf(port), cmp.Or(port.Protocol, core.ProtocolTCP)
	number := portNumber(target, containers...)
	sameNumber := slices.DeleteFunc(slices.Clone(declared), func(d core.ContainerPort) bool { return d.ContainerPort != number })
	var described []string
	for _, d := range declared {
		described = append(described, strings.TrimSuffix(fmt.Sprintf("%d (%s)", d.ContainerPort, d.Name), " ()"))
	}
	field := fmt.Sprintf("/spec/ports/%d/", i)
	// If another port of the Service works, this one may just be unused.
	sole := len(untargeted) == len(declared) || len(s.Spec.Ports) == 1
	var problem *Problem
	switch {
	case len(sameNumber) > 0:
		served := cmp.Or(sameNumber[0].Protocol, core.ProtocolTCP)
		sibling := slices.ContainsFunc(s.Spec.Ports, func(p core.ServicePort) bool {
			return p.Port == port.Port && cmp.Or(p.Protocol, core.ProtocolTCP) == served
		})
		if sibling || slices.ContainsFunc(sameNumber, func(d core.ContainerPort) bool { return cmp.Or(d.Protocol, core.ProtocolTCP) == protocol }) {
			return nil
		}
		problem = newProblem(s.blamed(), diagnose.FaultServiceRouting, strong, "the Service %s forwards port %d with the protocol %s; the container serves %s", s.Name, port.Port, protocol, served).
			next("Correct the protocol: %s.", patch(e, field+"protocol", served)).fact(e.String(), fmt.Sprintf("spec.ports[%d].protocol", i), protocol)
	case target.Type == intstr.String && number == 0:
		problem = newProblem(s.blamed(), diagnose.FaultServiceRouting, strong, "the Service %s maps port %d to the targetPort %s, and no container port has that name; the container serves %s",
			s.Name, port.Port, target.StrVal, series(described))
	case len(untargeted) > 0 && !slices.ContainsFunc(containers, func(c core.Container) bool { return mentionsPort(c, number) || probesPort(c, number) }):
		// Declaring a port is optional, so the program may listen where the Service points.
		problem = newProblem(s.blamed(), diagnose.FaultServiceRouting, hint, "the Service %s maps port %d to the targetPort %d; the container serves %s", s.Name, port.Port, number, series(described))
		proven := slices.ContainsFunc(containers, func(c core.Container) bool { return probesPort(c, untargeted[0].ContainerPort) })
		if proven && (len(s.callers) > 0 || x.lately(written(s.ObjectMeta))) {
			problem.Strength = likely + 0.05
		} else if proven && len(s.ManagedFields) == 0 || x.lately(written(s.ObjectMeta)) {
			problem.Strength = possible
		}
	default:
		return nil
	}
	if !sole && !x.called(s, port.Port) {
		problem.Strength = hint
	}
	if problem.NextStep == "" {
		problem.next("Correct the targetPort: %s.", edit(e))
		if len(untargeted) > 0 {
			problem.next("Point it at the container's port: %s.", patch(e, field+"targetPort", untargeted[0].ContainerPort))
		}
	}
	return problem.fact(e.String(), fmt.Sprintf("spec.ports[%d].targetPort", i), target.String()).fact(s.workloads[0].String(), "container ports", series(described))
}

func probesPort(c core.Container, port int32) bool {
	return slices.ContainsFunc([]*core.Probe{c.ReadinessProbe, c.LivenessProbe, c.StartupProbe}, func(p *core.Probe) bool {
		handler, _, target := probe{Probe: p}.target()
		return handler != "" && portNumber(target, c) == port
	})
}

// staleEndpoints finds pods that have long been ready, and are not among their Service's endpoints.
func (x *exam) staleEndpoints(s *service) *Problem {
	slice, listed := x.endpoints[s.entity()]
	i := slices.IndexFunc(s.pods, func(p *pod) bool {
		return p.ready() && p.Status.PodIP != "" && x.age(p.condition(core.PodReady).LastTransitionTime.Time) > 2*controlPatience
	})
	if !listed || slice > 0 || i < 0 || !x.complete("EndpointSlice") || x.age(written(s.ObjectMeta)) < 2*controlPatience {
		return nil
	}
	return x.componentDown("kube-controller-manager", possible, "%s is ready, but the Service %s has no ready endpoint", s.pods[i], s.Name).
		affects(s.blamed()).fact(s.entity().String(), "ready endpoints", 0)
}

func (x *exam) checkIngresses() {
	for _, ingress := range x.ingresses {
		backends := []*networking.IngressBackend{ingress.Spec.DefaultBackend}
		for _, rule := range ingress.Spec.Rules {
			if rule.HTTP != nil {
				for _, path := range rule.HTTP.Paths {
					backends = append(backends, &path.Backend)
				}
			}
		}
		for _, backend := range backends {
			// AWS's load balancer controller takes this port name to mean an action, and no Service.
			if backend != nil && backend.Service != nil && backend.Service.Port.Name != "use-annotation" {
				x.report(x.wrongBackend(ingress, backend.Service))
			}
		}
	}
}

func (x *exam) wrongBackend(ingress *networking.Ingress, backend *networking.IngressServiceBackend) *Problem {
	e, target := Entity{"Ingress", ingress.Namespace, ingress.Name}, Entity{"Service", ingress.Namespace, backend.Name}
	port := cmp.Or(backend.Port.Name, fmt.Sprint(backend.Port.Number))
	var problem *Problem
	switch s := x.named[target]; {
	case s == nil && x.absent(target):
		problem = x.serviceMissing(target)
		if problem != nil {
			break
		}
		problem = newProblem(e, diagnose.FaultServiceRouting, likely, "the Ingress %s routes to the Service %s, which does not exist", e.Name, backend.Name).
			next("Correct the backend: %s.", edit(e))
		if meant := x.serviceLike(target, ""); meant != nil {
			problem.Entity, problem.Strength = meant.blamed(), strong
			problem.Summary = strings.TrimSuffix(problem.Summary, ".") + "; there is " + meant.Name + "."
		}
	case s != nil && s.Spec.Type != core.ServiceTypeExternalName && !slices.ContainsFunc(s.Spec.Ports, func(p core.ServicePort) bool { return p.Name == port || p.Port == backend.Port.Number }):
		problem = newProblem(s.blamed(), diagnose.FaultServiceRouting, strong, "the Ingress %s routes to port %s of the Service %s, which has %s", e.Name, port, s.Name, series(s.portNumbers())).
			next("Correct the backend's port: %s.", edit(e))
	default:
		return nil
	}
	return x.dated(problem, ingress.ObjectMeta).fact(e.String(), "backend", backend.Name+":"+port)
}
