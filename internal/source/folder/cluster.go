package folder

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"srelens/internal/source/kubernetes/object"
	"srelens/internal/telemetry"
)

// objects holds a cluster's objects by kind, then by namespace and name.
type objects struct {
	byKind     map[string]map[[2]string]telemetry.Object
	capturedAt time.Time // as a snapshot states it
	newest     time.Time // of the times in the objects
}

// Objects takes Kubernetes objects. Of two copies of one, the later file's counts.
func (b *Builder) Objects(list object.List) error {
	all := &b.objects
	if all.byKind == nil {
		all.byKind = map[string]map[[2]string]telemetry.Object{}
	}
	ofKind := func(kind string) map[[2]string]telemetry.Object {
		if all.byKind[kind] == nil {
			all.byKind[kind] = map[[2]string]telemetry.Object{}
		}
		return all.byKind[kind]
	}
	if list.Kind != "" {
		ofKind(list.Kind)
	}
	all.capturedAt = later(all.capturedAt, list.CapturedAt)
	for _, o := range list.Objects {
		ofKind(o.Kind)[[2]string{o.Namespace, o.Name}] = o
		all.note(gjson.ParseBytes(o.JSON))
	}
	return nil
}

// pastTimes are the fields that cannot lie after the capture, as a deletion's deadline can.
var pastTimes = []string{
	"creationTimestamp", "lastTimestamp", "eventTime", "lastObservedTime", "lastTransitionTime", "lastUpdateTime",
	"lastHeartbeatTime", "renewTime", "startedAt", "finishedAt",
}

func (all *objects) note(value gjson.Result) {
	for key, field := range value.ForEach {
		if field.Type == gjson.JSON {
			all.note(field)
		} else if slices.Contains(pastTimes, key.Str) {
			all.newest = later(all.newest, field.Time())
		}
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// sameCapture is how soon after the objects' newest time other telemetry may
// end, and still tell when they were saved. A quiet cluster writes few times.
const sameCapture = 10 * time.Minute

// addCluster comes after the other signals, whose coverage it extends.
func (f *Folder) addCluster(all objects, s source) {
	if all.byKind == nil {
		return
	}
	at := all.capturedAt
	if at.IsZero() {
		at = all.newest
		if f.coverage.To.Sub(at) < sameCapture {
			at = later(at, f.coverage.To)
		}
	}
	c := &clusterSource{info: s.info, byKind: map[string][]telemetry.Object{}, at: at.UTC()}
	c.Names = object.Names{List: c.Objects, Aliases: s.conventions.Aliases}
	for kind, named := range all.byKind {
		c.byKind[kind] = slices.SortedFunc(maps.Values(named), func(a, b telemetry.Object) int {
			return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
		})
	}
	f.catalog = append(f.catalog, c)
	switch {
	case at.IsZero():
	case f.coverage.IsZero(): // events last an hour
		f.coverage = telemetry.Window{From: c.at.Add(-time.Hour), To: c.at.Add(time.Second)}
	default:
		f.coverage.To = later(f.coverage.To, c.at)
	}
}

type clusterSource struct {
	object.Names
	info   telemetry.Info
	byKind map[string][]telemetry.Object
	at     time.Time
}

func (c *clusterSource) Info() telemetry.Info { return c.info }

func (c *clusterSource) Objects(ctx context.Context, f telemetry.ObjectFilter) (r telemetry.Result[[]telemetry.Object], err error) {
	kind, err := object.KindOf(f)
	if err != nil {
		return r, err
	}
	r.Meta = telemetry.Meta{Datasource: c.info.UID, Query: object.Command(kind, f), Precision: telemetry.Exact, Covered: telemetry.Window{From: c.at, To: c.at}}
	held, ok := c.byKind[kind.Name]
	if !ok {
		return r, telemetry.Errorf(telemetry.Unsupported, "the folder holds no %s", kind.Resource)
	}
	if err := telemetry.Spend(ctx); err != nil {
		return r, err
	}
	for _, o := range held {
		if (f.Namespace == "" || kind.ClusterWide || o.Namespace == f.Namespace) && (f.Name == "" || o.Name == f.Name) {
			r.Data = append(r.Data, o)
		}
	}
	return r, nil
}

func (c *clusterSource) ContainerLog(context.Context, telemetry.Container, int) (r telemetry.Result[[]telemetry.LogLine], _ error) {
	return r, telemetry.Errorf(telemetry.Unsupported, "a folder has containers' lines only among its logs")
}
