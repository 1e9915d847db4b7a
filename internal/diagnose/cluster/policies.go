package cluster

import (
	"slices"

	core "k8s.io/api/core/v1"
	networking "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"srelens/internal/diagnose"
)

// checkPolicies tries each known call against the network policies. A network
// plugin need not enforce them, so only callers' failures make that sure.
func (x *exam) checkPolicies() {
	if len(x.policies) == 0 || !x.complete("NetworkPolicy") {
		return
	}
	for _, s := range x.services {
		if len(s.workloads) == 0 || s.workloads[0].desired() == 0 {
			continue
		}
		callee, callers := s.workloads[0], slices.Clone(s.callers)
		for _, line := range x.logs.failures[s] {
			if !slices.Contains(callers, line.workload) {
				callers = append(callers, line.workload)
			}
		}
		var ports []int32
		for _, port := range s.Spec.Ports {
			ports = append(ports, portNumber(targetOf(port), callee.template.Spec.Containers...))
		}
		for _, caller := range callers {
			if policy := x.blocking(callee, caller, ports, networking.PolicyTypeIngress); policy != nil {
				x.report(x.blocked(policy, callee, caller, s, "admits no traffic from "+caller.Name+" to "+callee.Name))
			} else if policy := x.blocking(caller, callee, ports, networking.PolicyTypeEgress); policy != nil {
				x.report(x.blocked(policy, caller, caller, s, "lets no traffic out from "+caller.Name+" to "+callee.Name))
			} else if policy := x.blocking(caller, nil, []int32{53}, networking.PolicyTypeEgress); policy != nil {
				x.report(x.blocked(policy, caller, caller, s, "lets no DNS query out from "+caller.Name))
			}
		}
		if policy := x.blocking(callee, nil, ports, networking.PolicyTypeIngress); policy != nil && len(callers) == 0 {
			problem := x.blocked(policy, callee, callee, s, "admits no traffic to "+callee.Name)
			problem.Strength = hint
			if x.inWindow(written(policy.ObjectMeta)) {
				problem.Strength = possible
			}
			x.report(problem)
		}
	}
}

func (x *exam) blocked(policy *networking.NetworkPolicy, blamed, caller *workload, s *service, what string) *Problem {
	e, at := Entity{"NetworkPolicy", policy.Namespace, policy.Name}, written(policy.ObjectMeta)
	problem := newProblem(blamed.Entity, diagnose.FaultNetwork, hint, "the NetworkPolicy %s %s", policy.Name, what).
		next("Add a rule that allows it: %s.", edit(e)).affects(caller.Entity).fact(e.String(), "spec", x.field(e, "spec").Raw)
	x.dated(problem, policy.ObjectMeta)
	for _, line := range x.logs.failures[s] {
		if line.workload == caller {
			problem.quoting(line.Line).Strength = strong + 0.05
		}
	}
	if len(problem.lines) == 0 && (x.lately(at) || x.released(caller) || x.released(blamed)) {
		problem.Strength = likely
	}
	return problem
}

// blocking returns the newest policy that isolates w in a direction, unless one
// of them allows the peer on one of the ports. A nil peer stands for anyone.
func (x *exam) blocking(w, peer *workload, ports []int32, direction networking.PolicyType) (newest *networking.NetworkPolicy) {
	if w.template.Spec.HostNetwork || peer != nil && peer.template.Spec.HostNetwork {
		return nil
	}
	for _, policy := range x.policies {
		if policy.Namespace != w.Namespace || !slices.Contains(policy.Spec.PolicyTypes, direction) || !selects(&policy.Spec.PodSelector, w.labels()) {
			continue
		}
		rules := policy.Spec.Egress
		if direction == networking.PolicyTypeIngress {
			rules = nil
			for _, in := range policy.Spec.Ingress {
				rules = append(rules, networking.NetworkPolicyEgressRule{Ports: in.Ports, To: in.From})
			}
		}
		for _, rule := range rules {
			isPeer := func(p networking.NetworkPolicyPeer) bool { return x.isPeer(p, policy.Namespace, peer) }
			if (len(rule.To) == 0 || peer == nil || slices.ContainsFunc(rule.To, isPeer)) && allowsPort(rule.Ports, ports) {
				return nil
			}
		}
		if newest == nil || written(policy.ObjectMeta).After(written(newest.ObjectMeta)) {
			newest = policy
		}
	}
	return newest
}

// labels are those of a pod, which webhooks may have added to, or else the template's.
func (w *workload) labels() map[string]string {
	if len(w.pods) > 0 {
		return w.pods[0].Labels
	}
	return w.template.Labels
}

// isPeer allows what it cannot judge: ranges of addresses, and namespaces that were not read.
func (x *exam) isPeer(p networking.NetworkPolicyPeer, own string, w *workload) bool {
	if p.IPBlock != nil {
		return true
	}
	inNamespace := w.Namespace == own
	if p.NamespaceSelector != nil {
		labels := map[string]string{core.LabelMetadataName: w.Namespace}
		for key, value := range x.field(namespaceEntity(w.Namespace), "metadata.labels").ForEach {
			labels[key.Str] = value.Str
		}
		inNamespace = !x.exists(namespaceEntity(w.Namespace)) || selects(p.NamespaceSelector, labels)
	}
	return inNamespace && (p.PodSelector == nil || selects(p.PodSelector, w.labels()))
}

func allowsPort(allowed []networking.NetworkPolicyPort, ports []int32) bool {
	return len(allowed) == 0 || len(ports) == 0 || slices.ContainsFunc(allowed, func(a networking.NetworkPolicyPort) bool {
		return a.Port == nil || a.Port.Type == intstr.String || slices.ContainsFunc(ports, func(p int32) bool {
			return p == a.Port.IntVal || a.EndPort != nil && p > a.Port.IntVal && p <= *a.EndPort
		})
	})
}
