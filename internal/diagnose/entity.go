package diagnose

import (
	"cmp"
	"maps"
	"slices"

	"srelens/internal/telemetry"
)

// Entity is something that can be at fault. Two namespaces' api are two entities.
type Entity struct {
	Kind Kind
	Name string
	// Cluster and Namespace are empty where the telemetry does not say.
	Cluster, Namespace string
}

// Service names a service, and gives telemetry that names none the name that OpenTelemetry would.
func Service(name string) Entity {
	return Entity{Kind: KindService, Name: cmp.Or(name, "unknown_service")}
}

// Unscoped drops the cluster and the namespace.
func (e Entity) Unscoped() Entity { return Entity{Kind: e.Kind, Name: e.Name} }

// In returns e in the scope of o.
func (e Entity) In(o Entity) Entity {
	e.Cluster, e.Namespace = o.Cluster, o.Namespace
	return e
}

// Scope is nil for an entity without one.
func (e Entity) Scope() telemetry.Scope {
	scope := telemetry.Scope{telemetry.Cluster: e.Cluster, telemetry.Namespace: e.Namespace}
	maps.DeleteFunc(scope, func(_, value string) bool { return value == "" })
	if len(scope) == 0 {
		return nil
	}
	return scope
}

// IsPlace reports whether services run in e.
func (e Entity) IsPlace() bool { return e.Kind == KindNode || e.Kind == KindZone }

// Compare orders entities by name first.
func (e Entity) Compare(o Entity) int {
	return cmp.Or(cmp.Compare(e.Name, o.Name), cmp.Compare(e.Kind, o.Kind), cmp.Compare(e.Cluster, o.Cluster), cmp.Compare(e.Namespace, o.Namespace))
}

// SortedEntities lists a map's keys, so that the same data always gives the same diagnosis.
func SortedEntities[V any](m map[Entity]V) []Entity {
	return slices.SortedFunc(maps.Keys(m), Entity.Compare)
}
