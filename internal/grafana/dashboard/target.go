package dashboard

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"srelens/internal/grafana"
	"srelens/internal/telemetry"
)

// Datasources are those that Grafana has, and among them those that a run may query.
type Datasources struct {
	Named   []grafana.NamedDatasource
	Catalog telemetry.Catalog
	// Hidden has the uids that Grafana does not show the user, and so no variable offers.
	Hidden map[string]bool
}

func (ds Datasources) ofType(plugin string) (options []option) {
	for _, named := range ds.Named {
		if named.Type == plugin && !ds.Hidden[named.UID] {
			options = append(options, option{named.Name, named.UID})
		}
	}
	return options
}

func (ds Datasources) serves(plugin string, signal telemetry.Signal) bool {
	return plugin == grafana.PluginOf[signal] ||
		slices.ContainsFunc(ds.Named, func(n grafana.NamedDatasource) bool { return n.Type == plugin && n.Signal == signal })
}

// Target is a datasource that the run may query, with the signal that a query asks of it.
type Target struct {
	telemetry.Source
	Signal telemetry.Signal
	Type   string // Grafana's name for its kind of datasource
}

// identify replaces a name, or the default, with the uid and type behind it.
func (ds Datasources) identify(ref Ref) Ref {
	for _, is := range []func(grafana.NamedDatasource) bool{
		func(n grafana.NamedDatasource) bool { return n.UID == ref.ID },
		func(n grafana.NamedDatasource) bool { return n.Name == ref.ID },
		func(n grafana.NamedDatasource) bool {
			return n.IsDefault && (ref.ID == "" || ref.ID == "default") && (ref.Type == "" || ref.Type == n.Type)
		},
		func(n grafana.NamedDatasource) bool { return ref.ID == "" && ref.Type == n.Type },
	} {
		if i := slices.IndexFunc(ds.Named, is); i >= 0 {
			return Ref{ID: ds.Named[i].UID, Type: ds.Named[i].Type}
		}
	}
	return ref
}

// Target finds the datasource behind ref in the run's catalog. Nothing else is ever queried.
func (r *Resolver) Target(ctx context.Context, ref Ref) (Target, error) {
	id, left := r.expand(ctx, ref.ID, Panel{}, func(v *value, _ string) string {
		r.ManyDatasources = r.ManyDatasources || v.all || len(v.options) > 1
		return cmp.Or(v.list()...)
	})
	if len(left) > 0 {
		return Target{}, unresolved(left)
	}
	if ref.ID = id; strings.Contains(ref.Type, "$") {
		ref.Type = ""
	}
	ref = r.Datasources.identify(ref)
	supported := false
	for _, signal := range telemetry.Signals {
		if ref.Type != "" && !r.Datasources.serves(ref.Type, signal) {
			continue
		}
		supported = true
		if source, err := telemetry.Pick(r.Datasources.Catalog.Sources(signal), ref.ID); err == nil {
			return Target{source, signal, cmp.Or(ref.Type, grafana.PluginOf[signal])}, nil
		}
	}
	if !supported {
		return Target{}, telemetry.Errorf(telemetry.Unsupported, "its datasource is of type %s; only Prometheus, Loki, Tempo and Pyroscope are queried", ref.Type)
	}
	return Target{}, telemetry.Errorf(telemetry.Denied, "its datasource %q is not one that you may query through SRELens", ref.ID)
}

// SharedDatasources lists the datasources that Grafana queries for any panel of the
// dashboard: those of its variables and annotations.
func (d *Dashboard) SharedDatasources() []Ref {
	refs := slices.Clone(d.Annotations)
	for _, v := range d.Variables {
		if v.Kind == "query" {
			refs = append(refs, v.datasource)
		}
	}
	return refs
}
