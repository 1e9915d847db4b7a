package simulate

import (
	"math"
	"slices"
)

const (
	mebibyte    = 1 << 20
	memoryLimit = 512 * mebibyte
	// runtimeMemory is what a process holds besides its heap.
	runtimeMemory = 24 * mebibyte
	// cfsPeriod is the time over which Linux enforces a CPU limit.
	cfsPeriod = 100 * millisecond
	// restartDelay is how long a killed container stays down, and endpointDelay
	// how long its callers take to learn of it.
	restartDelay  = 30
	endpointDelay = 15
)

var (
	scheduler = &function{stack: []string{"runtime.findRunnable", "runtime.schedule", "runtime.mcall"}}
	collector = &function{stack: []string{"runtime.scanobject", "runtime.gcDrain", "runtime.gcBgMarkWorker"}}
	caches    = &function{stack: []string{"photos/cache.(*LRU).Add", "photos/cache.Warm", "main.main"}}
)

// pod is one replica of a service.
type pod struct {
	name     string
	service  *service
	node     *node
	release  release
	bugs     []*bug  // its own, besides those of its release and its service
	cpuLimit float64 // cores
	baseHeap float64
	pace     float64   // drifts about 1 and scales its CPU use
	capacity float64   // requests a second that it admits; zero for any number
	bookedTo float64   // when it will have caught up with those admitted
	job      *function // background work, with cpu in cores and keeps in bytes
	restarts int
	process
}

// process is the part of a pod that a restart resets.
type process struct {
	started    float64        // in the future while the container is down
	cpu        float64        // seconds
	throttled  float64        // CFS periods
	profile    functionTotals // CPU seconds since the last profile
	leaked     functionTotals // bytes
	pools      []*pool
	histograms []*histogram // cumulative, in order of first use
}

func newPod(d dice, s *service, n *node, r release) *pod {
	return &pod{
		name: s.name + "-" + r.hash + "-" + d.suffix(5), service: s, node: n, release: r,
		cpuLimit: 2, baseHeap: d.between(70, 130) * mebibyte, pace: 1,
	}
}

func (p *pod) up(t float64) bool { return t >= p.started }

// admits turns away the requests beyond the pod's capacity, after a short burst.
func (p *pod) admits(t float64) bool {
	if p.capacity == 0 {
		return true
	}
	const burst = 2
	if p.bookedTo > t+burst/p.capacity {
		return false
	}
	p.bookedTo = max(p.bookedTo, t) + 1/p.capacity
	return true
}

// compute runs f for cpu seconds and returns how long that takes on the clock.
func (p *pod) compute(d dice, f *function, cpu float64) float64 {
	p.burn(f, cpu)
	elapsed := cpu * p.node.slowdown()
	if pressure := p.gcPressure(); pressure > 0 {
		p.burn(collector, cpu*pressure)
		elapsed *= 1 + pressure
	}
	if p.cpuLimit < 1 {
		// Each time the period's quota runs out, the process waits for the next period.
		quota := p.cpuLimit * cfsPeriod
		stalls := math.Floor(cpu/quota + d.Float64())
		p.throttled += stalls
		elapsed += stalls * (cfsPeriod - quota)
	}
	return elapsed
}

func (p *pod) burn(f *function, cpu float64) {
	p.cpu += cpu
	p.node.usedCPU += cpu
	p.profile.add(f, cpu)
}

// gcPressure is the garbage collector's work for each unit of useful work. It
// climbs steeply once the heap is past half of the limit.
func (p *pod) gcPressure() float64 {
	full := min(p.memory()/memoryLimit, 0.95)
	return max(0, 3*(full-0.5)/(1-full))
}

// heap lists the live bytes by the function that allocated them.
func (p *pod) heap() functionTotals {
	heap := append(functionTotals{{caches, p.baseHeap * p.pace}}, p.leaked...)
	if p.job != nil {
		heap.add(p.job, p.job.keeps)
	}
	return heap
}

func (p *pod) memory() float64 {
	bytes := runtimeMemory + p.baseHeap*p.pace + p.leaked.total()
	if p.job != nil {
		bytes += p.job.keeps
	}
	return bytes
}

// idleCPU is the cores that a process uses without requests.
const idleCPU = 0.01

// idle accounts for one tick of what a process does by itself, and kills it if
// it is over its memory limit.
func (p *pod) idle(d dice, t float64) {
	if !p.up(t) {
		return
	}
	p.pace = d.wander(p.pace, 0.04)
	p.burn(scheduler, d.around(0.6*idleCPU*tick, 0.3))
	p.burn(collector, d.around(0.4*idleCPU*tick, 0.5))
	if p.job != nil {
		p.burn(p.job, p.job.cpu*tick*p.pace)
	}
	if p.memory() > memoryLimit {
		p.restarts++
		p.process = process{started: t + restartDelay}
	}
}

// poolTo returns the pod's connections to a dependency.
func (p *pod) poolTo(dependency *service) *pool {
	for _, pool := range p.pools {
		if pool.name == dependency.name {
			return pool
		}
	}
	pool := &pool{name: dependency.name, freeAt: make([]float64, dependency.poolSize), patience: 1}
	p.pools = append(p.pools, pool)
	return pool
}

// pool is a queue for a fixed number of slots.
type pool struct {
	name     string
	freeAt   []float64 // by slot
	patience float64   // the longest wait
	timeouts float64
	pending  float64 // requests that are waiting at the next export of metrics
}

// acquire waits from t for a slot and takes it for hold seconds. It returns when
// the wait ended, and whether with a slot.
func (p *pool) acquire(t, hold float64) (float64, bool) {
	earliest := slices.Min(p.freeAt)
	until := min(max(t, earliest), t+p.patience)
	if math.Floor(t/metricInterval) < math.Floor(until/metricInterval) {
		p.pending++
	}
	if earliest > until {
		p.timeouts++
		return until, false
	}
	p.freeAt[slices.Index(p.freeAt, earliest)] = until + hold
	return until, true
}

func (p *pool) used(t float64) (slots float64) {
	for _, freeAt := range p.freeAt {
		if freeAt > t {
			slots++
		}
	}
	return slots
}

// functionTotals adds up amounts by function, in order of first appearance.
type functionTotals []entry

type entry struct {
	function *function
	amount   float64
}

func (l *functionTotals) add(f *function, amount float64) {
	for i := range *l {
		if (*l)[i].function == f {
			(*l)[i].amount += amount
			return
		}
	}
	*l = append(*l, entry{f, amount})
}

func (l functionTotals) total() (sum float64) {
	for _, e := range l {
		sum += e.amount
	}
	return sum
}
