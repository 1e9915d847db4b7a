// Package snapshot saves a bounded window of a live stack, so that an incident
// outlives retention. It reads through the telemetry source interfaces alone.
package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"srelens/internal/dataset/recording"
	"srelens/internal/telemetry"
)

// MaxWindow is the longest time that one snapshot holds.
const MaxWindow = 12 * time.Hour

const (
	maxRequests = 10_000 // for one signal
	parallel    = 4
	countSteps  = 60
)

// Options say what to save.
type Options struct {
	Window telemetry.Window
	Scope  telemetry.Scope
	// Metrics picks metrics by name. Nil picks all.
	Metrics *regexp.Regexp
	// LogLines and Traces cap the samples.
	LogLines, Traces int
	// Progress is told of each signal as its turn comes.
	Progress func(telemetry.Signal)
}

// Saved tells what a snapshot holds of one signal.
type Saved struct {
	Signal     telemetry.Signal `json:"signal"`
	Datasource string           `json:"datasource,omitempty"`
	// Count is in samples, lines, spans, profiles or objects.
	Count     int                 `json:"count"`
	Precision telemetry.Precision `json:"precision"`
	Notes     []string            `json:"notes,omitempty"`
}

// Save writes the preferred datasource of each signal to dir, which must be new
// or empty. If a datasource fails, what was read until then is kept. When Save
// itself fails, it leaves nothing behind.
func Save(ctx context.Context, from telemetry.Catalog, dir string, o Options) ([]Saved, error) {
	if o.Window.Duration() > MaxWindow {
		return nil, telemetry.Errorf(telemetry.Invalid, "a snapshot holds at most %.0f hours, and %s is longer", MaxWindow.Hours(), o.Window)
	}
	folder, err := recording.Create(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Discard()
	all, err := copyAll(ctx, from, folder, o)
	if err != nil {
		return nil, err
	}
	manifest := recording.Manifest{Window: o.Window, Sampled: map[telemetry.Signal]string{}}
	var remarks []string
	for _, s := range all {
		notes := strings.Join(s.Notes, "; ")
		if s.Precision != telemetry.Exact {
			manifest.Sampled[s.Signal] = notes
		}
		if notes != "" && (s.Precision == telemetry.Exact || s.Count == 0) { // no result will carry these
			remarks = append(remarks, fmt.Sprintf("%s: %s", s.Signal, notes))
		}
	}
	if !slices.ContainsFunc(all, func(s Saved) bool { return s.Count > 0 }) {
		return nil, errors.New(strings.Join(slices.Insert(remarks, 0, "nothing was found to save from "+o.Window.String()), "; "))
	}
	manifest.Description = strings.Join(slices.Insert(remarks, 0, "A snapshot of "+cmp.Or(o.Scope.String(), "a live stack")), "; ")
	return all, folder.Finish(manifest)
}

// copyAll fails only with the sink or ctx.
func copyAll(ctx context.Context, from telemetry.Catalog, sink recording.Sink, o Options) ([]Saved, error) {
	var all []Saved
	for _, signal := range telemetry.AllSignals {
		source, err := telemetry.Pick(from.Sources(signal), "")
		if signal == telemetry.ClusterState {
			source, err = telemetry.PickCluster(from.Clusters(), o.Scope)
		}
		if err != nil {
			continue
		}
		o.Progress(signal)
		c := &copier{Options: o, sink: sink, Saved: Saved{Signal: signal, Datasource: source.Info().UID, Precision: telemetry.Exact}}
		for _, other := range from.Sources(signal) {
			if uid := other.Info().UID; uid != c.Datasource {
				c.note("the datasource %s was not saved", uid)
			}
		}
		budgeted, _ := telemetry.WithBudget(ctx, maxRequests) // also turns on the datasource's limit on bytes scanned
		switch signal {
		case telemetry.Metrics:
			err = c.metrics(budgeted, source.(telemetry.MetricSource))
		case telemetry.Logs:
			err = c.logs(budgeted, source.(telemetry.LogSource))
		case telemetry.Traces:
			err = c.traces(budgeted, source.(telemetry.TraceSource))
		case telemetry.Profiles:
			err = c.profiles(budgeted, source.(telemetry.ProfileSource))
		case telemetry.ClusterState:
			err = c.objects(budgeted, source.(telemetry.ClusterSource))
		}
		if _, fromSource := errors.AsType[*telemetry.Error](err); ctx.Err() != nil || (err != nil && !fromSource) {
			return nil, cmp.Or(ctx.Err(), err)
		}
		if err != nil {
			c.partial("reading stopped: %v", err)
		}
		all = append(all, c.Saved)
	}
	return all, nil
}

// copier copies one signal, and records what it leaves out.
type copier struct {
	Options
	Saved
	sink recording.Sink
}

func (c *copier) selector() telemetry.Selector { return telemetry.Selector{Scope: c.Scope} }

func (c *copier) sampled(format string, args ...any) {
	if c.Precision == telemetry.Exact {
		c.Precision = telemetry.Sampled
	}
	c.note(format, args...)
}

func (c *copier) partial(format string, args ...any) {
	c.Precision = telemetry.Partial
	c.note(format, args...)
}

func (c *copier) note(format string, args ...any) {
	const maxNotes = 10
	if note := fmt.Sprintf(format, args...); len(c.Notes) < maxNotes && !slices.Contains(c.Notes, note) {
		c.Notes = append(c.Notes, note)
	}
}

// keepWarnings copies a result's warnings and partial status into the snapshot.
func (c *copier) keepWarnings(m telemetry.Meta) {
	if m.Precision == telemetry.Partial {
		c.partial("the datasource gave partial answers")
	}
	for _, warning := range m.Warnings {
		c.note("%s", warning)
	}
}

// fetch reads a few jobs at a time, and hands their results to keep in order.
func fetch[J, T any](c *copier, jobs []J, read func(J) (telemetry.Result[T], error), keep func(J, T) error) error {
	for batch := range slices.Chunk(jobs, parallel) {
		results := make([]telemetry.Result[T], len(batch))
		var group errgroup.Group
		for i, job := range batch {
			group.Go(func() (err error) {
				results[i], err = read(job)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		for i, result := range results {
			c.keepWarnings(result.Meta)
			if err := keep(batch[i], result.Data); err != nil {
				return err
			}
		}
	}
	return nil
}

// selectorOf picks a group's service. Records without one form a group too.
func (c *copier) selectorOf(group telemetry.Labels) telemetry.Selector {
	if service := group[telemetry.FieldService]; service != "" {
		return c.selector().Only(service)
	}
	return c.selector().And(telemetry.FieldService, telemetry.Equal, "")
}
