package collect

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"srelens/internal/diagnose/cluster"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

const (
	// objectsPercent of the requests may list objects: about one for each kind, and one more for each thousand objects.
	objectsPercent     = 25
	concurrentListings = 3
	// maxLoggedPods is how many suspects have their own log read, of podLines lines each.
	maxLoggedPods, podLines = 4, 300
	// failureLines is how many lines each search for failures may return, from the last failureSpan of the window.
	failureLines, failureSpan = 1000, 15 * time.Minute
)

// explanatory kinds only say why something fails, so trouble cannot hide in them.
var explanatory = []string{
	"ReplicaSet", "ControllerRevision", "CronJob", "Namespace", "Lease", "ServiceAccount", "ConfigMap", "StorageClass",
	"PersistentVolume", "PersistentVolumeClaim", "ResourceQuota", "EndpointSlice",
}

// clusterReader lists a cluster's objects once, however many windows are examined.
type clusterReader struct {
	session
	source telemetry.ClusterSource
	loaded *cluster.Cluster
}

func (c *Collector) pickCluster(clusters []telemetry.ClusterSource) *clusterReader {
	if len(clusters) == 0 {
		return nil
	}
	source, err := telemetry.PickCluster(clusters, c.request.Scope)
	if err != nil {
		c.miss(telemetry.ClusterState, "the scope's cluster must be a datasource: %v", err)
		return nil
	}
	if len(clusters) > 1 && c.request.Scope[telemetry.Cluster] == "" {
		c.note(telemetry.ClusterState, "clusters other than %s; name one as the scope's cluster", source.Info().UID)
	}
	return &clusterReader{session: c.session, source: source}
}

func (c *Collector) readCluster(ctx context.Context, w telemetry.Window) *observed.Cluster {
	r := c.cluster
	if r == nil {
		return nil
	}
	if r.loaded == nil {
		listing, _ := telemetry.WithBudget(ctx, max(len(telemetry.ObjectKinds), c.allowance(objectsPercent, 1)))
		r.loaded = cluster.Load(r.state(listing))
	}
	o := &observed.Cluster{Signal: telemetry.ClusterState, Datasource: r.source.Info().UID}
	if conventions, err := r.source.Conventions(ctx); err == nil {
		o.Aliases = conventions.Aliases
	}
	logs, err := telemetry.Pick(c.logs, "")
	var lines []cluster.Line
	if _, listed := r.loaded.Objects["Pod"]; listed && r.loaded.Shows(w) {
		o.Current = true
		if err == nil {
			lines = r.failures(ctx, logs, w)
		}
	}
	o.Result = r.loaded.Examine(w, lines)
	if own := r.suspectsLines(ctx, logs, o.Wanted, w); len(own) > 0 {
		o.Result = r.loaded.Examine(w, append(lines, own...))
	}
	for _, gap := range o.Gaps {
		r.note(telemetry.ClusterState, "%s", gap)
	}
	return o
}

func (r *clusterReader) state(ctx context.Context) cluster.State {
	type listing struct {
		telemetry.Result[[]telemetry.Object]
		err error
	}
	s := cluster.State{Namespace: r.selector.Scope[telemetry.Namespace], Objects: map[string][]telemetry.Object{}, Partial: map[string]bool{}}
	// A page of objects is many megabytes, so fewer are asked for at once than other things are.
	narrow := r.session
	narrow.slots = make(chan struct{}, concurrentListings)
	listings := mapEach(telemetry.ObjectKinds, func(kind telemetry.ObjectKind) (l listing) {
		filter := kind.In(s.Namespace)
		filter.NamesOnly = kind.Name == "ServiceAccount" || kind.Name == "Namespace"
		l.Result, l.err = try(ctx, narrow, telemetry.ClusterState, func() (telemetry.Result[[]telemetry.Object], error) { return r.source.Objects(ctx, filter) })
		return l
	})
	unread, hides := map[string][]string{}, map[string]bool{} // by reason
	for i, kind := range telemetry.ObjectKinds {
		l := listings[i]
		var reason string
		switch telemetry.KindOf(l.err) {
		case "":
			s.Objects[kind.Name], s.Partial[kind.Name] = l.Data, l.Precision == telemetry.Partial
			if l.Covered.To.After(s.At) {
				s.At = l.Covered.To
			}
			continue
		case telemetry.Denied:
			reason = "not allowed to list"
		case telemetry.Unsupported:
			reason = "not in the datasource"
		default:
			reason = l.err.Error()
		}
		// Pods show the faults of their nodes, and a folder holds the kinds that its author thought of.
		harmless := slices.Contains(explanatory, kind.Name) || kind.Name == "Node" && s.Namespace != "" ||
			telemetry.KindOf(l.err) == telemetry.Unsupported && kind.Name != "Pod"
		if !kind.RecordedOnly {
			unread[reason], hides[reason] = append(unread[reason], kind.Resource), hides[reason] || !harmless
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(unread)) {
		record, kinds := r.note, strings.Join(unread[reason], ", ")
		if hides[reason] {
			record = r.miss
		}
		if len(s.Objects) == 0 && len(unread[reason]) > len(telemetry.ObjectKinds)/2 {
			kinds = "every kind of object"
		}
		record(telemetry.ClusterState, "%s (%s)", kinds, reason)
	}
	return s
}

// search reads lines that only explain the cluster's state. That they are a sample is no news.
func (r *clusterReader) search(ctx context.Context, logs telemetry.LogSource, f telemetry.LogFilter, w telemetry.Window, limit int) []cluster.Line {
	found, _ := ask(ctx, r.forExtras(), telemetry.Logs, func() (telemetry.Result[[]telemetry.LogLine], error) { return logs.SearchLogs(ctx, f, w, limit) })
	return cluster.LinesOf(found.Data)
}

// failures finds what any pod has lately failed to do. A structured line keeps
// the cause out of its message, so only its level can find it.
func (r *clusterReader) failures(ctx context.Context, logs telemetry.LogSource, w telemetry.Window) []cluster.Line {
	recent := w.Intersect(telemetry.Window{From: w.To}.Before(failureSpan))
	return slices.Concat(mapEach([]telemetry.LogFilter{
		{Selector: r.selector, Regexp: cluster.FailurePattern},
		{Selector: r.selector, Levels: []telemetry.Level{telemetry.LevelError, telemetry.LevelWarn}},
		{Selector: r.selector, Contains: []string{" HTTP/"}},
	}, func(f telemetry.LogFilter) []cluster.Line { return r.search(ctx, logs, f, recent, failureLines) })...)
}

// suspectsLines reads the wanted containers' last lines from the log store, which
// may be nil, and from the API server where the store has none.
func (r *clusterReader) suspectsLines(ctx context.Context, logs telemetry.LogSource, wanted []telemetry.Container, w telemetry.Window) (lines []cluster.Line) {
	podField := ""
	if logs != nil && len(wanted) > 0 {
		fields, _ := logs.Fields(ctx, r.selector, w)
		if i := slices.IndexFunc(cluster.PodFields, func(name string) bool { return slices.Contains(fields.Data, name) }); i >= 0 {
			podField = cluster.PodFields[i]
		}
	}
	stored := map[string]bool{} // by pod
	for _, c := range wanted {
		if _, seen := stored[c.Pod]; !seen {
			if len(stored) == maxLoggedPods {
				break
			}
			stored[c.Pod] = false
			if podField != "" {
				found := r.search(ctx, logs, telemetry.LogFilter{Selector: r.selector.And(podField, telemetry.Equal, c.Pod)}, w.Union(w.Before(failureSpan)), podLines)
				lines, stored[c.Pod] = append(lines, found...), len(found) > 0
			}
		}
		if stored[c.Pod] {
			continue
		}
		found, err := r.source.ContainerLog(ctx, c, podLines)
		switch kind := telemetry.KindOf(err); kind {
		case "", telemetry.Unsupported, telemetry.Invalid: // the last two: that run of the container is gone
			lines = append(lines, cluster.LinesOf(found.Data)...)
		default: // each further try could wait as long for a kubelet
			r.note(telemetry.ClusterState, "containers' logs (%v)", err)
			return lines
		}
	}
	return lines
}

// shippedEvents reads Kubernetes events from the logs, if a shipper's name or field shows that they are there.
func (c *Collector) shippedEvents(ctx context.Context, o *observed.Observations) *observed.Cluster {
	w := o.Frame[observed.During]
	for i, logs := range c.logs {
		filter := telemetry.LogFilter{Selector: c.selector}
		names := slices.Sorted(maps.Keys(o.Logs[i].Lines))
		filter.Services = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !cluster.EventShipper.MatchString(name) })
		if len(filter.Services) == 0 {
			// The Collector's receiver names no service.
			if !slices.Contains(names, "") && !slices.Contains(names, "unknown_service") {
				continue
			}
			filter.Selector = filter.And(cluster.EventReasonField, telemetry.NotEqual, "")
		}
		found, _ := ask(ctx, c.forExtras(), telemetry.Logs, func() (telemetry.Result[[]telemetry.LogLine], error) {
			return logs.SearchLogs(ctx, filter, w.Union(w.Before(failureSpan)), telemetry.SafeLogLines)
		})
		if result := cluster.ExamineShipped(w, found.Data); len(result.Problems) > 0 {
			for _, p := range result.Problems {
				p.Evidence[0].Meta = found.Meta
			}
			return &observed.Cluster{Result: result, Signal: telemetry.Logs, Datasource: logs.Info().UID}
		}
	}
	return nil
}
