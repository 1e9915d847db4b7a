package simulate

import "math"

var (
	containerCPU       = &instrument{name: "container_cpu_usage_seconds_total", form: counter}
	containerPeriods   = &instrument{name: "container_cpu_cfs_periods_total", form: counter}
	containerThrottled = &instrument{name: "container_cpu_cfs_throttled_periods_total", form: counter}
	containerMemory    = &instrument{name: "container_memory_working_set_bytes"}

	podInfo           = &instrument{name: "kube_pod_info"}
	podLimits         = &instrument{name: "kube_pod_container_resource_limits"}
	podRestarts       = &instrument{name: "kube_pod_container_status_restarts_total", form: counter}
	podLastTerminated = &instrument{name: "kube_pod_container_status_last_terminated_reason"}

	nodeCPU = &instrument{name: "k8s.node.cpu.usage", unit: "{cpu}"}
)

// scrapeCluster exports what Kubernetes reports about production at t.
func (e *exporter) scrapeCluster(t float64) {
	if g := e.world.gap; g.scrapes && g.contains(t) {
		return
	}
	env := e.world.production
	for _, s := range env.services {
		for _, p := range s.pods {
			e.kubeState(p, t)
			if t > p.started {
				e.cAdvisor(p, t)
			}
		}
	}
	for _, n := range env.nodes {
		cores := min(nodeCores, e.around(n.otherCPU, 0.08)+n.usedCPU/scrapeInterval)
		resource := attributes{"k8s.node.name", n.name, "cloud.availability_zone", n.zone.name}
		e.metricSet(n.name, resource, period{to: t}).number(nodeCPU, cores)
		n.usedCPU = 0
	}
}

// scraped is the metricSet of a Prometheus target, named as the Collector's receiver does.
func (e *exporter) scraped(job, instance string, p period) *metricSet {
	return e.metricSet(job+instance, attributes{"service.name", job, "service.instance.id", instance}, p)
}

func (p *pod) containerLabels(more ...string) attributes {
	return append(attributes{"namespace", p.service.env.namespace, "pod", p.name, "container", p.service.name}, more...)
}

func (e *exporter) kubeState(p *pod, t float64) {
	s := e.scraped("kube-state-metrics", "kube-state-metrics:8080", period{to: t})
	s.number(podInfo, 1, "namespace", p.service.env.namespace, "pod", p.name, "node", p.node.name,
		"created_by_kind", "ReplicaSet", "created_by_name", p.service.name+"-"+p.release.hash)
	s.number(podLimits, p.cpuLimit, p.containerLabels("resource", "cpu", "unit", "core")...)
	s.number(podLimits, memoryLimit, p.containerLabels("resource", "memory", "unit", "byte")...)
	s.number(podRestarts, float64(p.restarts), p.containerLabels()...)
	if p.restarts > 0 {
		s.number(podLastTerminated, 1, p.containerLabels("reason", "OOMKilled")...)
	}
}

func (e *exporter) cAdvisor(p *pod, t float64) {
	s := e.scraped("cadvisor", p.node.name, period{p.started, t})
	labels := p.containerLabels()
	s.number(containerCPU, p.cpu, labels...)
	s.number(containerPeriods, math.Round((t-p.started)/cfsPeriod), labels...)
	s.number(containerThrottled, p.throttled, labels...)
	s.number(containerMemory, math.Round(p.memory()), labels...)
}
