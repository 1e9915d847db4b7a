package metric

import (
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// Role is what a metric says about the health of its owner.
type Role string

// The roles.
const (
	Unknown    Role = ""
	Up         Role = "up" // 1 while it runs or answers, 0 while it is down
	Errors     Role = "errors"
	Latency    Role = "latency"
	Traffic    Role = "traffic"
	Restarts   Role = "restarts"
	CPU        Role = "cpu"
	Memory     Role = "memory"
	Disk       Role = "disk"
	Network    Role = "network" // lost and resent packets, not volume
	Pool       Role = "connection_pool"
	Lock       Role = "lock"
	Saturation Role = "saturation" // queues, lag, threads and the like
	// Detail moves with the load or with the runtime's housekeeping. It can back
	// a suspect, but is never trouble by itself.
	Detail Role = "detail"
	Ignore Role = "ignore"

	// These mark changes, and not faults.
	StartTime Role = "start_time"
	Version   Role = "version"
	Replicas  Role = "replicas"
	Setting   Role = "setting"
)

// Owner is the sort of thing that a metric describes.
type Owner string

// The owners. Most metrics describe the service that publishes them.
const (
	Host Owner = "host"
	// Workload metrics describe a pod, and are published by the cluster.
	Workload Owner = "workload"
)

// Meaning is how to read a metric.
type Meaning struct {
	Role Role `yaml:"role"`
	// Inverse is set where a fall is the bad direction, as with a success rate or free space.
	Inverse bool `yaml:"inverse"`
	// Counter is set for a counter whose name does not say so.
	Counter bool `yaml:"counter"`
	// Flag is set for a gauge of failures that is a fault whenever it is above zero.
	Flag bool `yaml:"flag"`
	// Backlog is set for work that waits in a broker for its consumers.
	Backlog bool `yaml:"backlog"`
	// Tail is set for a maximum or a high percentile, which one request can move.
	Tail bool `yaml:"tail"`
	// Unit and Scale apply where the name declares none. Scale converts to Unit.
	Unit  evidence.Unit `yaml:"unit"`
	Scale float64       `yaml:"scale"`
	// Where picks the series that have the role.
	Where []telemetry.Match `yaml:"where"`
	// PodTotals is set for a metric that gives each pod's total beside its containers' parts.
	PodTotals bool  `yaml:"pod_totals"`
	Owner     Owner `yaml:"owner"`
	// Outbound metrics describe the calls that a service makes. Callee lists the
	// labels that name the other end, and Caller those that name the service, where
	// they are not the usual ones.
	Outbound bool     `yaml:"outbound"`
	Callee   []string `yaml:"callee"`
	Caller   []string `yaml:"caller"`
	Limit    *Limit   `yaml:"limit"`
	// Trap warns of how the metric misleads, as in "a lifetime maximum".
	Trap string `yaml:"trap"`

	// Technology is the program that a stock exporter describes, spelt as db.system is.
	Technology string `yaml:"-"`
	// Runtime metrics describe the process that publishes them, which may be only an exporter.
	Runtime bool `yaml:"-"`
	// Guessed is set where only the words of the name gave the role.
	Guessed bool `yaml:"-"`
}

// Limit says what a metric's value is a share of.
type Limit struct {
	// Metrics may hold the limit; the first that is listed counts. With none, the
	// value is a share already.
	Metrics []string          `yaml:"metrics"`
	Where   []telemetry.Match `yaml:"where"`
	// Per lists the labels, besides the instance, that each limit is set for.
	Per []string `yaml:"per"`
	// Soft is set where running at the limit is normal, as for a cache that evicts.
	Soft bool `yaml:"soft"`
}

// Marks reports whether the role marks changes, rather than health.
func (r Role) Marks() bool { return r == StartTime || r == Version || r == Replicas || r == Setting }
