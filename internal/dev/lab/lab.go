// Package lab runs real programs on loopback, breaks them by a script, and
// saves the telemetry as labelled cases. See docs/contributing/lab.md.
package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
)

// Options describe a run.
type Options struct {
	// Out is the folder for the cases. It must be new or empty.
	Out string
	// SRELens is the program that takes the snapshots.
	SRELens   string
	FirstPort int
	Seed      uint64
	// Start, Fault and Calm are the lengths of the first calm, of each fault and of the calm between two.
	Start, Fault, Calm time.Duration
	Log                io.Writer
}

// Run plays the whole script. If it ends early, the cases saved so far are usable.
func Run(ctx context.Context, o Options) (err error) {
	if min(o.Start/3, o.Fault, o.Calm) < scrapeInterval {
		return fmt.Errorf("a fault and a calm need at least %s, and the start %s", scrapeInterval, 3*scrapeInterval)
	}
	if entries, _ := os.ReadDir(o.Out); len(entries) > 0 {
		return fmt.Errorf("%s is not empty: name a new folder with -out", o.Out)
	}
	if err := errors.Join(findPrograms(o.SRELens), checkPorts(o.FirstPort)); err != nil {
		return err
	}
	if err := os.MkdirAll(o.Out, 0o750); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "srelens-lab-")
	if err != nil {
		return err
	}
	progress := log.New(o.Log, "", log.Ltime|log.LUTC)
	s := newStack(dir, o.FirstPort)
	defer func() {
		s.close()
		if err != nil && ctx.Err() != nil {
			err = fmt.Errorf("interrupted; the cases so far are in %s", o.Out)
		} else if err != nil {
			progress.Printf("The programs' output is kept in %s", dir)
			return
		}
		os.RemoveAll(dir)
	}()
	progress.Print("Starting the servers")
	if err := s.open(ctx); err != nil {
		return err
	}

	users := newLoad("http://"+s.address("nginx"), o.Seed)
	loadCtx, stopLoad := context.WithCancel(ctx)
	defer stopLoad()
	go users.run(loadCtx)

	// Cases are saved beside the script, so that saving does not stretch it.
	group, groupCtx := errgroup.WithContext(ctx)
	ended := make(chan recorded, 2*len(faults)+2)
	group.Go(func() error {
		defer close(ended)
		return play(groupCtx, s, shuffled(faults, o.Seed), o, func(c label) {
			c.Users = users.between(c.From, c.To)
			ended <- recorded{c, s.fileSizes()}
		})
	})
	group.Go(func() error {
		for c := range ended {
			if err := s.save(ctx, o.SRELens, filepath.Join(o.Out, c.Case), c); err != nil {
				return fmt.Errorf("saving %s: %w", c.Case, err)
			}
			if err := appendLabel(o.Out, c.label); err != nil {
				return err
			}
			progress.Printf("%s: %s (%d of %d requests failed, p95 %d ms)", c.Case, c.Fault, c.Users.Failed, c.Users.Requests, c.Users.P95)
		}
		return nil
	})
	progress.Printf("%d faults follow, in about %s", len(faults), o.Start+time.Duration(len(faults))*(o.Fault+o.Calm)-o.Calm)
	if err := group.Wait(); err != nil {
		return err
	}
	progress.Printf("Score the cases with: %s eval %s", o.SRELens, o.Out)
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
