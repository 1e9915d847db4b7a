package cluster

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	core "k8s.io/api/core/v1"

	"srelens/internal/diagnose"
)

// address is a place in the cluster that a variable names.
type address struct {
	container, variable, value string
	from                       Entity // the workload, or the ConfigMap that holds the value
	host                       string
	port                       int32  // or 0
	target                     Entity // the Service that DNS would look for
	service                    *service
}

var (
	// endpoint matches host:port, or a URL's host with or without a port.
	endpoint = regexp.MustCompile(`^(?:(?:[a-z][\w+:.-]*://+)(?:[^@/]*@)?([a-z][a-z0-9_.-]*)(?::(\d{1,5}))?(?:[/?;].*)?|([a-z][a-z0-9_.-]*):(\d{2,5})(?:/.*)?)$`)
	hostName = regexp.MustCompile(`^[a-z][a-z0-9_.-]*$`)
	// hostVariable ends the names of variables that hold a host.
	hostVariable = regexp.MustCompile(`(?i)[_.-]?(HOST|HOSTNAME|ADDR|ADDRESS|SERVER|ENDPOINT|URL|URI)$`)
	// A bucket's or file's name looks like a host's.
	notNetwork = regexp.MustCompile(`^(s3a?|gs|file|unix|sqlite\d?|az|abfss?|wasbs?|oci|docker|secret|vault|lb|classpath|jdbc:h2):`)
)

func (c *Cluster) loadAddresses() {
	for _, w := range c.workloads {
		for _, container := range allContainers(&w.template.Spec) {
			variables := c.variables(w, container)
			for _, name := range sortedKeys(variables) {
				for _, a := range parseAddresses(name, variables) {
					a.container = container.Name
					a.target = c.resolve(a.host, w.Namespace)
					if a.target.Name == "" || isLocal(w, a.host) {
						continue
					}
					a.service = c.named[a.target]
					if a.service != nil && !slices.Contains(a.service.callers, w) && !slices.Contains(a.service.workloads, w) {
						a.service.callers = append(a.service.callers, w)
					}
					w.addresses = append(w.addresses, a)
				}
			}
		}
	}
}

// variables returns what a container's environment holds, apart from Secrets.
func (c *Cluster) variables(w *workload, container core.Container) map[string]address {
	all := map[string]address{}
	for _, from := range container.EnvFrom {
		if from.ConfigMapRef != nil {
			e := Entity{"ConfigMap", w.Namespace, from.ConfigMapRef.Name}
			for key, value := range c.field(e, "data").ForEach {
				all[from.Prefix+key.Str] = address{value: value.Str, from: e}
			}
		}
	}
	for _, v := range container.Env {
		all[v.Name] = address{value: v.Value, from: w.Entity}
		if v.ValueFrom != nil && v.ValueFrom.ConfigMapKeyRef != nil {
			e := Entity{"ConfigMap", w.Namespace, v.ValueFrom.ConfigMapKeyRef.Name}
			all[v.Name] = address{value: c.field(e, "data").Map()[v.ValueFrom.ConfigMapKeyRef.Key].Str, from: e}
		}
	}
	return all
}

func parseAddresses(name string, variables map[string]address) (all []address) {
	a := variables[name]
	a.variable = name
	if containsAny(strings.ToUpper(name), "NO_PROXY", "IMAGE", "LISTEN", "BIND", "ADVERTISE", "ORIGIN") || notNetwork.MatchString(a.value) {
		return nil
	}
	if suffix := submatch(hostVariable, name); suffix != "" && hostName.MatchString(a.value) && !slices.Contains([]string{"true", "false", "none"}, a.value) {
		a.host, a.port = a.value, parsePort(variables[strings.TrimSuffix(name, suffix)+"PORT"].value)
		return []address{a}
	}
	if !strings.Contains(a.value, ":") {
		return nil
	}
	for _, item := range strings.FieldsFunc(a.value, func(r rune) bool { return r == ',' || r == ' ' }) {
		if m := endpoint.FindStringSubmatch(item); m != nil {
			a.host, a.port = m[1]+m[3], parsePort(m[2]+m[4])
			all = append(all, a)
		}
	}
	return all
}

func parsePort(text string) int32 {
	if port, err := strconv.ParseUint(text, 10, 16); err == nil {
		return int32(port)
	}
	return 0
}

func isLocal(w *workload, host string) bool {
	return host == "localhost" || slices.ContainsFunc(w.template.Spec.HostAliases, func(a core.HostAlias) bool { return slices.Contains(a.Hostnames, host) })
}

// resolve returns the Service that a host means to a pod, or nothing for a host outside the cluster.
func (c *Cluster) resolve(host, namespace string) Entity {
	parts := strings.Split(strings.TrimSuffix(host, "."), ".")
	switch svc := slices.Index(parts, "svc"); {
	case svc >= 2:
		return Entity{"Service", parts[svc-1], parts[svc-2]}
	case len(parts) == 1:
		return Entity{"Service", namespace, host}
	case len(parts) == 2 && (parts[1] == "default" || len(c.inNamespace[parts[1]]) > 0 || c.exists(namespaceEntity(parts[1]))):
		return Entity{"Service", parts[1], parts[0]}
	case len(parts) == 2 && c.exists(Entity{"Service", namespace, parts[1]}): // a pod of a headless Service
		return Entity{"Service", namespace, parts[1]}
	default:
		return Entity{}
	}
}

func (w *workload) callees() (all []*workload) {
	for _, a := range w.addresses {
		if a.service == nil {
			continue
		}
		for _, callee := range a.service.workloads {
			if callee != w && !slices.Contains(all, callee) {
				all = append(all, callee)
			}
		}
	}
	return all
}

// called reports whether any variable names this port of a Service.
func (x *exam) called(s *service, port int32) bool {
	return slices.ContainsFunc(s.callers, func(w *workload) bool {
		return slices.ContainsFunc(w.addresses, func(a address) bool { return a.service == s && a.port == port })
	})
}

func (x *exam) checkAddresses() {
	for _, w := range x.workloads {
		if w.desired() == 0 || w.batch() && !slices.ContainsFunc(w.pods, x.runMatters) {
			continue
		}
		x.report(x.noClusterDNS(w))
		for _, a := range w.addresses {
			problem := x.addressProblem(w, a)
			if problem == nil {
				continue
			}
			failures := x.logs.naming(w, a.host)
			if len(failures) > 0 && problem.Strength >= Trouble {
				problem.Strength = max(problem.Strength, strong+0.05)
			} else if len(failures) >= minFailures { // perhaps only an exporter with nowhere to send to
				problem.Strength = possible + 0.1
			}
			if problem.Entity == w.Entity {
				x.blameVariable(problem, w, a)
			}
			x.report(problem.affects(w.Entity).fact(a.from.String(), a.variable, a.value).quoting(failures...))
		}
	}
}

// blameVariable dates a wrong address, and trusts it more if a release has just changed it.
func (x *exam) blameVariable(p *Problem, w *workload, a address) {
	if len(w.revisions) > 0 && a.from == w.Entity {
		p.since(w.revisions[0].at)
	}
	i := slices.IndexFunc(x.differences(w, 0), func(d Difference) bool { return strings.Contains(d.Field, "env["+a.variable+"]") && d.Before != "" })
	if i >= 0 && x.released(w) {
		p.Strength = max(p.Strength, strong)
		p.Summary += fmt.Sprintf(" Until revision %d it was %s.", w.revisions[0].number, x.differences(w, 0)[i].Before)
		p.next("Roll it back: %s.", undo(w))
	}
}

func (x *exam) addressProblem(w *workload, a address) *Problem {
	wrong := func(strength float64, right, format string, args ...any) *Problem {
		problem := newProblem(w.Entity, diagnose.FaultWrongAddress, strength, "the environment variable %s holds the address %s, but "+format, append([]any{a.variable, a.value}, args...)...)
		if right == "" || right == a.value || a.from != w.Entity || strings.Contains(a.value, "REDACTED") {
			return problem.next("Correct the address: %s.", edit(a.from))
		}
		return problem.next("Correct it: %s.", run(w.Namespace, "set", "env", w.String(), "-c", a.container, a.variable+"="+right))
	}
	s := a.service
	if s == nil {
		// The same name in the caller's own namespace shows which was meant.
		local := x.named[Entity{"Service", w.Namespace, a.target.Name}]
		switch known := x.absent(a.target); {
		case local != nil && (known || x.absent(namespaceEntity(a.target.Namespace)) || len(x.logs.naming(w, a.host)) > 0):
			return wrong(likely+0.05, strings.Replace(a.value, a.host, local.Name, 1), "the namespace %s has no Service %s; %s has one", a.target.Namespace, local.Name, w.Namespace)
		case local != nil && x.Namespace == "" && len(x.inNamespace[a.target.Namespace]) == 0 && len(local.callers) == 0:
			return wrong(possible, strings.Replace(a.value, a.host, local.Name, 1), "nothing was seen in the namespace %s, and nobody calls the Service %s in %s", a.target.Namespace, local.Name, w.Namespace)
		case !known:
			return nil
		}
		if problem := x.serviceMissing(a.target); problem != nil {
			return problem
		}
		if meant := x.serviceLike(a.target, a.variable); meant != nil {
			return wrong(likely+0.05, strings.Replace(a.value, a.host, strings.Replace(a.host, a.target.Name, meant.Name, 1), 1), "no Service is named %s; there is %s", a.target.Name, meant.Name)
		}
		return wrong(hint, "", "no Service is named %s", a.target.Name) // often a feature that is not in use
	}
	direct := s.Spec.ClusterIP == core.ClusterIPNone || s.Spec.Type == core.ServiceTypeExternalName
	if a.port == 0 || direct || len(s.Spec.Ports) == 0 || slices.Contains(s.portNumbers(), a.port) {
		return nil
	}
	// If nobody uses the Service's port, and the caller's is the container's, the Service is what changed.
	i := slices.IndexFunc(s.Spec.Ports, func(p core.ServicePort) bool {
		return len(s.workloads) > 0 && portNumber(targetOf(p), s.workloads[0].template.Spec.Containers...) == a.port && !x.called(s, p.Port)
	})
	if i >= 0 && x.serviceMoved(s, s.Spec.Ports[i].Port, w, a.port) {
		problem := newProblem(s.blamed(), diagnose.FaultServiceRouting, likely+0.05, "the Service %s listens on port %d; its callers and its container use %d", s.Name, s.Spec.Ports[i].Port, a.port).
			next("Correct the Service's port: %s.", patch(s.entity(), fmt.Sprintf("/spec/ports/%d/port", i), a.port)).
			fact(s.entity().String(), "spec.ports", series(s.portNumbers()))
		return x.dated(problem, s.ObjectMeta)
	}
	right := strings.Replace(a.value, fmt.Sprint(":", a.port), fmt.Sprint(":", s.Spec.Ports[0].Port), 1)
	return wrong(likely+0.05, right, "the Service %s has no port %d, only %s", s.Name, a.port, series(s.portNumbers())).fact(s.entity().String(), "spec.ports", series(s.portNumbers()))
}

// serviceMoved tells a Service whose port was changed from a caller that took the container's port for the Service's.
func (x *exam) serviceMoved(s *service, port int32, caller *workload, called int32) bool {
	if len(caller.revisions) > 0 {
		if lead := written(s.ObjectMeta).Sub(caller.revisions[0].at); lead.Abs() > time.Minute && len(s.ManagedFields) > 0 || x.released(caller) {
			return lead > 0
		}
	}
	// 80 for 8080 is a mapping that someone meant, and 8081 is a slip.
	const slip = 10
	return len(s.callers) > 1 || max(port-called, called-port) <= slip
}

// serviceMissing explains a Service that is called and absent, where its workload runs without one.
func (x *exam) serviceMissing(target Entity) *Problem {
	i := slices.IndexFunc(x.inNamespace[target.Namespace], func(w *workload) bool {
		return len(w.services) == 0 && !w.batch() && w.desired() > 0 && (w.Name == target.Name || slices.Contains(w.aliases(), target.Name))
	})
	if i < 0 {
		return nil
	}
	w := x.inNamespace[target.Namespace][i]
	if problem := x.fullQuota(target, "services"); problem != nil {
		return problem.affects(w.Entity)
	}
	return newProblem(w.Entity, diagnose.FaultServiceRouting, strong, "it runs, but the Service %s by which it is called does not exist", target.Name).
		next("Apply the Service again, or create one: %s.", run(w.Namespace, "expose", w.String(), "--name="+target.Name))
}

// serviceLike finds the Service that a wrong name was meant for, by its spelling or by the variable's name.
func (x *exam) serviceLike(target Entity, variable string) *service {
	var best *service
	for _, s := range x.services {
		if s.Namespace == target.Namespace && alike(s.Name, target.Name) && (best == nil || len(s.Name) > len(best.Name)) {
			best = s
		}
	}
	return cmp.Or(x.serviceNamedBy(variable, target.Namespace), best)
}

// serviceNamedBy finds the Service cart-api for the variable CART_API_ADDR.
func (x *exam) serviceNamedBy(variable, namespace string) *service {
	stem := plain(hostVariable.ReplaceAllString(variable, ""))
	if i := slices.IndexFunc(x.services, func(s *service) bool { return s.Namespace == namespace && plain(s.Name) == stem }); i >= 0 {
		return x.services[i]
	}
	return nil
}

// noClusterDNS finds a pod that is told to call Services by name, and not to ask the cluster's DNS.
func (x *exam) noClusterDNS(w *workload) *Problem {
	spec := w.template.Spec
	policy, servers := cmp.Or(spec.DNSPolicy, core.DNSClusterFirst), []string{}
	if spec.DNSConfig != nil {
		servers = spec.DNSConfig.Nameservers
	}
	if policy == core.DNSClusterFirstWithHostNet || policy == core.DNSClusterFirst && !spec.HostNetwork {
		return nil
	}
	failures := x.logs.matching(w, unresolved)
	named := slices.IndexFunc(w.addresses, func(a address) bool { return a.service != nil })
	down := policy == core.DNSNone && len(w.pods) > 0 && w.readyPods() == 0 && x.age(w.pods[0].CreationTimestamp.Time) > startPatience/2
	if named < 0 && len(failures) == 0 && !down {
		return nil
	}
	problem := newProblem(w.Entity, diagnose.FaultWrongAddress, likely, "its dnsPolicy is %s (hostNetwork: %t, name servers: %s), so DNS resolution of the cluster's Services fails", policy, spec.HostNetwork, series(servers)).
		next("Use the cluster's DNS: %s.", patch(w.Entity, "/spec/template/spec/dnsPolicy", core.DNSClusterFirstWithHostNet)).
		fact(w.String(), "dnsPolicy", policy).quoting(failures...)
	if len(failures) > 0 {
		problem.Strength = certain
	} else if down {
		problem.Strength = strong
	} else if policy == core.DNSNone {
		problem.Strength = hint // its own name server may forward to the cluster's
	}
	return problem
}
