package detect

import (
	"maps"
	"slices"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/cluster"
	"srelens/internal/diagnose/observed"
	"srelens/internal/evidence"
)

// Stated is a fault that a cluster's objects state outright.
type Stated struct {
	cluster.Problem
	// Victims are the entities that fail by it.
	Victims []diagnose.Entity
}

// addWorkloads gives each workload the name that its telemetry goes by, or else its own.
func (d *Directory) addWorkloads(c *observed.Cluster) {
	if c == nil {
		return
	}
	d.workloads = map[cluster.Entity]diagnose.Entity{}
	for _, w := range c.Workloads {
		name := c.Aliases.Canonical(w.Name)
		if i := slices.IndexFunc(w.Aliases, d.Knows); i >= 0 && !d.Knows(name) {
			name = w.Aliases[i]
		}
		d.workloads[w.Entity] = d.Named(name).In(diagnose.Entity{Namespace: w.Namespace})
	}
	for _, w := range c.Workloads {
		d.add(d.workloads[w.Entity])
	}
}

func (d *Directory) inCluster(e cluster.Entity) diagnose.Entity {
	switch known, isWorkload := d.workloads[e]; {
	case isWorkload:
		return known
	case e.Kind == "Node":
		return diagnose.Entity{Kind: diagnose.KindNode, Name: e.Name}
	case e.Kind == "Namespace":
		return diagnose.Entity{Kind: diagnose.KindNamespace, Name: e.Name}
	default:
		named := d.Named(e.Name).In(diagnose.Entity{Namespace: e.Namespace})
		d.add(named)
		return named
	}
}

// addCluster adds what the cluster shows to what the telemetry does: its faults,
// the calls that variables name, its rollouts, and the node of each pod.
func (r *Result) addCluster(c *observed.Cluster, req diagnose.Request) {
	if c == nil || !req.Uses(diagnose.ClusterObjects) {
		return
	}
	d := r.Directory
	known := map[string]*evidence.Evidence{} // a revision's diff backs both a change and a fault
	cited := func(e evidence.Evidence) *evidence.Evidence {
		e.Signal, e.Datasource = c.Signal, c.Datasource
		if known[e.Query+e.Summary] == nil {
			known[e.Query+e.Summary] = &e
		}
		return known[e.Query+e.Summary]
	}
	for _, w := range c.Workloads {
		for _, callee := range w.Calls {
			if req.Uses(diagnose.CallGraph) {
				r.Graph.Add(d.inCluster(w.Entity), d.inCluster(callee))
			}
		}
	}
	for _, change := range c.Changes {
		if change.ImageOnly && r.released(d.inCluster(change.Entity), change.Time) {
			continue
		}
		kind := Adjusted
		if change.Release {
			kind = Revised
		}
		r.Changes = append(r.Changes, Change{Entity: d.inCluster(change.Entity), Kind: kind, Time: change.Time, Name: change.Summary, Evidence: cited(change.Evidence)})
	}
	slices.SortStableFunc(r.Changes, func(a, b Change) int { return a.Time.Compare(b.Time) })
	r.placePods(c)

	troubled, victims := map[diagnose.Entity]bool{}, map[cluster.Entity]bool{}
	for _, f := range r.Findings {
		if f.Trouble {
			troubled[f.Unscoped()] = true
		}
	}
	fresh := len(troubled) > 0 || slices.ContainsFunc(c.Problems, func(p cluster.Problem) bool { return p.Strength >= cluster.Trouble && !p.Background })
	for _, p := range c.Problems {
		f := Finding{
			Entity: d.inCluster(p.Entity), Symptom: Misconfigured, Basis: Objects, Stated: &Stated{Problem: p},
			Strength: p.Strength, Trouble: p.Strength >= cluster.Trouble, Onset: p.Onset, End: p.Ended,
		}
		// Healthy clusters have hints too, so one counts only where the telemetry shows trouble.
		if !f.Trouble && (!troubled[f.Unscoped()] || victims[p.Entity]) {
			continue
		}
		if p.Background && fresh && !troubled[f.Unscoped()] {
			f.Strength *= background
		}
		for _, e := range p.Affected {
			f.Stated.Victims, victims[e] = append(f.Stated.Victims, d.inCluster(e)), f.Trouble || victims[e]
		}
		for _, e := range p.Evidence {
			f.Evidence = append(f.Evidence, cited(e))
		}
		r.Findings = append(r.Findings, f)
	}
}

// released reports whether the telemetry shows a new version about then.
func (r *Result) released(e diagnose.Entity, t time.Time) bool {
	const rollout = 5 * time.Minute
	return slices.ContainsFunc(r.Changes, func(c Change) bool {
		return c.Kind == Released && c.Entity.Name == e.Name && c.Time.Sub(t).Abs() < rollout
	})
}

// background is what a fault that is hours old counts for beside a new one. Most
// clusters have something that has long been broken.
const background = 0.5

// placePods adds its node to a finding that is confined to one pod, so that a
// node can be blamed where the telemetry names none.
func (r *Result) placePods(c *observed.Cluster) {
	nodes := map[string]string{}
	for _, w := range c.Workloads {
		maps.Copy(nodes, w.Pods)
	}
	for i, f := range r.Findings {
		if node := nodes[f.Labels.First(metric.PodLabels...)]; node != "" && f.Labels.First(metric.NodeLabels...) == "" {
			r.Findings[i].Labels = maps.Clone(f.Labels)
			r.Findings[i].Labels[metric.NodeLabels[0]] = node
		}
	}
}
