package recording

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Contents is what reading a folder found out besides its telemetry.
type Contents struct {
	Manifest Manifest
	// Warnings name what was skipped or cut short.
	Warnings []string
}

// Read sends all telemetry under dir to sink, in the order of file names and
// lines. Damaged lines are left out with a warning. It fails on a file of
// telemetry that cannot be read at all, and on a folder without telemetry.
func Read(ctx context.Context, dir string, sink Sink) (Contents, error) {
	l, err := list(ctx, dir)
	if err != nil {
		return Contents{}, err
	}
	found := false
	var current account
	err = decodeInOrder(ctx, l.files, func(d decoded) error {
		l.warnings = append(l.warnings, d.warnings...)
		for _, send := range d.batches {
			found = true
			if err := send(sink); err != nil {
				return fmt.Errorf("%s: %w", d.origin, err)
			}
		}
		current.add(d)
		if d.ends == "" {
			return d.err
		}
		warnings, err := current.close(d.ends)
		l.warnings = append(l.warnings, warnings...)
		return err
	})
	if err != nil {
		return Contents{}, err
	}
	contents := Contents{Manifest: l.manifest, Warnings: summarize(l.warnings)}
	if !found {
		problem := dir + " holds no telemetry: expected OTLP/JSON or pprof files, or Kubernetes objects"
		return Contents{}, errors.New(strings.Join(append([]string{problem}, contents.Warnings...), "\n"))
	}
	return contents, nil
}

// batch hands one decoded batch to a sink.
type batch func(Sink) error

// decoded is the outcome of one piece of a file.
type decoded struct {
	origin   string
	batches  []batch
	warnings []warning
	err      error

	lost     loss
	repaired bool   // it had bytes that are not UTF-8
	zoneless bool   // it had times without a zone
	ends     string // the path of the file whose last piece this is
}

// warning is something left out at a file, or at a line of one.
type warning struct{ where, what string }

// job decodes one piece of a file. Jobs run concurrently.
type job func() decoded

// closed adds the job that ends a file.
func (f file) closed(jobs iter.Seq[job]) iter.Seq[job] {
	return func(yield func(job) bool) {
		for j := range jobs {
			if !yield(j) {
				return
			}
		}
		yield(outcome(decoded{ends: f.path}))
	}
}

// decodeInOrder cuts files into pieces, decodes those on all cores, and calls
// use in the pieces' order, so that results and errors never depend on timing.
func decodeInOrder(ctx context.Context, files []file, use func(decoded) error) error {
	const maxAhead = 8 // bounds the memory held by decoded pieces
	pending := make(chan chan decoded, min(runtime.GOMAXPROCS(0), maxAhead))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(pending)
		left := int64(maxFolderBytes)
		for _, f := range files {
			for decode := range f.closed(f.jobs(&left)) {
				if err := ctx.Err(); err != nil {
					return err
				}
				result := make(chan decoded, 1)
				select {
				case pending <- result:
					group.Go(func() error { result <- decode(); return nil })
				case <-ctx.Done():
					return ctx.Err()
				}
			}
		}
		return nil
	})
	group.Go(func() error {
		for result := range pending {
			if err := use(<-result); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

// summarize keeps the first few warnings of each kind, so that a thousand
// unrelated files do not bury the one that is torn.
func summarize(warnings []warning) []string {
	const maxAlike = 5
	counts := map[string]int{}
	var lines, more []string
	for _, w := range warnings {
		counts[w.what]++
		if counts[w.what] <= maxAlike {
			lines = append(lines, w.where+": "+w.what)
		} else if counts[w.what] == maxAlike+1 {
			more = append(more, w.what)
		}
	}
	for _, what := range more {
		lines = append(lines, fmt.Sprintf("%d more: %s", counts[what]-maxAlike, what))
	}
	return lines
}
