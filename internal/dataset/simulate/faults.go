package simulate

import (
	"cmp"
	"math"
	"slices"
)

// busyRate is the requests a second above which a fault in an operation is felt.
const busyRate = 0.6

// suspects lists the busy operations behind the gateway, in services that have no fault yet.
func (w *world) suspects() (ops []*operation) {
	for _, s := range w.production.services {
		if s.name == gatewayName || s.isDependency() || w.isCulprit(s) {
			continue
		}
		for _, op := range s.ops {
			if op.rate > busyRate {
				ops = append(ops, op)
			}
		}
	}
	return ops
}

func (w *world) isCulprit(s *service) bool {
	return slices.ContainsFunc(w.culprits, func(c Culprit) bool { return c.Name == s.name })
}

// blameOperation draws an operation to put a fault in, and records it as a culprit.
func (w *world) blameOperation() *operation {
	op := pick(w.plan, w.suspects())
	w.culprits = append(w.culprits, Culprit{Name: op.service.name, Kind: Service, Operation: op.name})
	return op
}

// blameService is blameOperation for a fault of a whole service.
func (w *world) blameService() *service {
	s := pick(w.plan, w.suspects()).service
	w.culprits = append(w.culprits, Culprit{Name: s.name, Kind: Service})
	return s
}

// podRate is the usual requests a second to each of the service's pods.
func (s *service) podRate() (rate float64) {
	for _, op := range s.ops {
		rate += op.rate / float64(s.replicas)
	}
	return rate
}

func copySurge(w *world) {
	w.incident = period{50 * minute, 65 * minute}
	media := w.production.service(mediaName)
	op := media.op("CopyMedia")
	w.culprits = []Culprit{{Name: media.name, Kind: Service, Operation: op.name}}

	// The surge asks for more connection time than the pools have.
	copyObject := w.production.service(storeName).op("CopyObject")
	capacity := float64(media.replicas*copyObject.service.poolSize) / copyObject.wait
	for _, r := range w.production.routes {
		if slices.ContainsFunc(r.op.calls, func(c *call) bool { return c.to == op }) {
			during(w, w.incident, &r.rate, capacity*w.plan.between(1.05, 1.2))
		}
	}
}

func badDeploy(w *world) {
	op := w.blameOperation()
	s := op.service
	crash := op.crash("applyDefaults", "invalid memory address or nil pointer dereference")
	w.rollOut(s, w.incident.from, s.release.next(w.plan, &bug{op, w.plan.between(0.15, 0.4), crash}))
	w.rollOut(s, w.incident.to-float64(s.replicas-1)*metricInterval, s.release)
}

func slowDependency(w *world) {
	wait := w.plan.between(0.3, 1.2)
	for _, op := range w.blameService().ops {
		during(w, w.incident, &op.wait, wait)
	}
}

func memoryLeak(w *world) {
	w.incident.to = runLength
	op := w.blameOperation()
	leak := op.function(op.service.symbol("(*history).remember"), 0)
	timeToFill := w.plan.between(7, 11) * minute
	leak.keeps = memoryLimit / (timeToFill * op.rate / float64(op.service.replicas))
	during(w, w.incident, &op.leak, leak)
}

func hotFunction(w *world) {
	op := w.blameOperation()
	name := pick(w.plan, []string{"regexp.(*Regexp).backtrack", "compress/flate.(*compressor).deflate", "reflect.deepValueEqual"})
	hot := op.function(name, w.plan.between(80, 200)*millisecond)
	during(w, w.incident, &op.work, append(slices.Clip(op.work), hot))
}

// fail fails a share of the requests to one operation of a service, or
// to all of them if op is nil.
func (w *world) fail(s *service, op *operation, share float64) {
	message := pick(w.plan, []string{
		"decode cached entry {hex}: unexpected end of JSON input",
		"load signing key {hex}: permission denied",
		"parse settings of user {id}: unknown field \"layout\"",
	})
	b := &bug{op, share, failure{status: statusInternal, kind: "*fmt.wrapError", message: message}}
	during(w, w.incident, &s.bugs, append(slices.Clip(s.bugs), b))
}

func stagingNoise(w *world) {
	op := w.blameOperation()
	w.fail(op.service, op, w.plan.between(0.08, 0.14))

	staging := newEnvironment(w.plan, "staging", "photos-staging", 0.35)
	w.environments = append(w.environments, staging)
	w.headSampling = 0.06
	// The decoy is the busiest other service, so that it also fails more in number.
	decoy := slices.MaxFunc(w.suspects(), func(a, b *operation) int { return cmp.Compare(a.rate, b.rate) })
	w.fail(staging.service(decoy.service.name), nil, w.plan.between(0.8, 0.95))
}

func retryStorm(w *world) {
	for _, s := range w.production.services {
		s.retries = 2
	}
	s := w.blameService()
	for _, p := range s.pods {
		during(w, w.incident, &p.capacity, s.podRate()*w.plan.between(0.75, 0.95))
	}
}

func badPod(w *world) {
	p := pick(w.plan, w.blameService().pods)
	w.culprits[0].Pod = p.name
	during(w, w.incident, &p.bugs, []*bug{{share: w.plan.between(0.3, 0.6), failure: failure{
		status: statusInternal, kind: "*fs.PathError", message: "write /tmp/spool/{hex}: no space left on device",
	}}})
}

func badNode(w *world) {
	n := pick(w.plan, w.production.nodes)
	w.culprits = []Culprit{{Name: n.name, Kind: Node}}
	during(w, w.incident, &n.otherCPU, nodeCores*w.plan.between(10, 20))
}

func badZone(w *world) {
	z := pick(w.plan, w.production.nodes).zone
	w.culprits = []Culprit{{Name: z.name, Kind: Zone}}
	during(w, w.incident, &z.delay, w.plan.between(50, 150)*millisecond)
	during(w, w.incident, &z.loss, w.plan.between(0.02, 0.06))
}

func slowDatabase(w *world) {
	db := w.production.service(databaseName)
	w.culprits = []Culprit{{Name: db.name, Kind: Dependency}}
	factor := w.plan.between(25, 80)
	for _, op := range db.ops {
		during(w, w.incident, &op.wait, op.wait*factor)
	}
}

func twoFaults(w *world) {
	pick(w.plan, []func(*world){badDeploy, badPod})(w)
	pick(w.plan, []func(*world){slowDependency, hotFunction, cpuThrottling})(w)
}

func cpuThrottling(w *world) {
	s := w.blameService()
	usual := idleCPU
	for _, op := range s.ops {
		for _, f := range op.work {
			usual += f.cpu * op.rate / float64(s.replicas)
		}
	}
	// Enough on average, but each request needs several periods' quota.
	limit := math.Ceil(usual*w.plan.between(1.4, 1.7)*1000) / 1000
	for _, p := range s.pods {
		during(w, w.incident, &p.cpuLimit, limit)
	}
}

func silentSkip(w *world) {
	isOptional := func(c *call) bool { return c.optional }
	op := pick(w.plan, slices.DeleteFunc(w.suspects(), func(op *operation) bool {
		return !slices.ContainsFunc(op.calls, isOptional)
	}))
	w.culprits = []Culprit{{Name: op.service.name, Kind: Service, Operation: op.name}}
	during(w, w.incident, &op.calls, slices.DeleteFunc(slices.Clone(op.calls), isOptional))
}
