package wiring

import (
	"context"
	"slices"
	"time"

	"srelens/internal/app/doctor"
	"srelens/internal/assistant/mcp"
	"srelens/internal/assistant/toolset/observe"
	"srelens/internal/config"
	"srelens/internal/diagnose"
	"srelens/internal/evidence"
	"srelens/internal/grafana"
	"srelens/internal/telemetry"
	"srelens/internal/telemetry/when"
)

// View is the stack as one run sees it. Tools made from it reach nothing else.
// A Grant gives one that is narrowed to a user's rights.
type View struct {
	Catalog  telemetry.Catalog // masked
	Gateways []*mcp.Upstream
	// Rights are the user's in Grafana. They are nil where there is no user, as on the command line.
	Rights *grafana.Rights
	Zone   *time.Location
	// Scope is the configured scope under the asker's, not yet resolved against the data.
	Scope telemetry.Scope
	// Coverage is the time that the data holds, or zero if any of it is live.
	Coverage telemetry.Window
	// Baseline, if set, is the time that a diagnosis compares with.
	Baseline telemetry.Window
	// Figures, if set, are those of an earlier cause, for a diagnosis to read again.
	Figures []diagnose.Figure
	// RunBaseline, if set, carries a diagnosis's baseline from one view's tools to the next's.
	RunBaseline *observe.RunBaseline
	// Drew, if set, is told of the sources behind each call that gives no evidence.
	Drew     func(...evidence.Source)
	Runbooks Runbooks
	// Keep, if set, files each diagnosis as an investigation. A conversation files its own.
	Keep func(ctx context.Context, found *diagnose.Report, service string)
	// UserContext is the third layer of the prompt.
	UserContext string
	// Warnings name the parts of a data folder that could not be read.
	Warnings []string
	// DiscoveryErr says why Grafana's datasources are missing from the catalog.
	DiscoveryErr error

	leftOut []doctor.LeftOut
}

// View starts a run for someone in zone.
func (s *Stack) View(ctx context.Context, zone *time.Location, scope telemetry.Scope) (View, error) {
	return s.view(ctx, zone, scope, func(string) bool { return true })
}

func (s *Stack) view(ctx context.Context, zone *time.Location, scope telemetry.Scope, allowed func(uid string) bool) (View, error) {
	v := View{Gateways: s.Gateways, Zone: zone, Scope: s.Config.Scope.With(scope), UserContext: s.Config.Prompt.UserContext}
	if s.data != nil {
		v.Catalog, v.Coverage, v.Warnings = s.Masker.Catalog(only(s.data.Catalog(), allowed)), s.data.Coverage().In(zone), s.Masker.Texts(s.data.Warnings())
		return v, nil
	}
	inGrafana, err := s.directory.get(ctx)
	v.DiscoveryErr, v.leftOut = err, inGrafana.leftOut
	live := s.directory.discovers()
	for i, open := range s.listed {
		if !allowed(s.Config.Datasources[i].UID) {
			continue
		}
		catalog, coverage, err := open(zone)
		if err != nil {
			return View{}, err
		}
		if source := inGrafana.retyped[s.Config.Datasources[i].UID]; source != nil {
			catalog = telemetry.Catalog{source}
		}
		v.Catalog = append(v.Catalog, catalog...)
		v.Coverage, live = v.Coverage.Union(coverage), live || coverage.IsZero()
	}
	if live {
		v.Coverage = telemetry.Window{}
	}
	v.Catalog = append(v.Catalog, only(inGrafana.discovered, allowed)...)
	v.Catalog = s.Masker.Catalog(v.Catalog)
	return v, nil
}

// forModel leaves out the datasources that are withheld. Any tool's result can
// reach a model, if only through a later question.
func (s *Stack) forModel(v View) View {
	v.Catalog = only(v.Catalog, func(uid string) bool { return !slices.Contains(s.Config.Masking.WithholdDatasources, uid) })
	return v
}

// Provenance says, for the notes of a result, what a reader must know of the
// data behind its evidence: a folder's description, or that it is synthetic.
func (s *Stack) Provenance(cited []evidence.Evidence) []string {
	if s.data != nil {
		if description := s.data.Description(); description != "" {
			return []string{description}
		}
		return nil
	}
	var notes []string
	for _, ds := range s.Config.Datasources {
		if ds.Type == config.Demo && slices.ContainsFunc(cited, func(e evidence.Evidence) bool { return e.Datasource == ds.UID }) {
			notes = append(notes, "The data of "+ds.UID+" is synthetic.")
		}
	}
	return notes
}

// Now is the present, or the end of the data, in the view's zone.
func (v View) Now() time.Time {
	if v.Coverage.IsZero() {
		return time.Now().In(v.Zone)
	}
	return v.Coverage.To.In(v.Zone)
}

// Recent is where data is expected: all that is recorded, or else the last hour.
func (v View) Recent() telemetry.Window {
	if !v.Coverage.IsZero() {
		return v.Coverage
	}
	now := v.Now().Truncate(time.Second)
	return telemetry.Window{From: now.Add(-time.Hour), To: now}
}

// Clock reads times as the view's user types them.
func (v View) Clock() when.Clock { return when.Clock{Now: v.Now(), Zone: v.Zone} }
