package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"srelens/internal/app/site"
	"srelens/internal/app/wiring"
	"srelens/internal/assistant/chat"
	"srelens/internal/auth/signin"
	"srelens/internal/config"
	"srelens/internal/diagnose"
	"srelens/internal/evidence"
	"srelens/internal/incident/runbook"
	"srelens/internal/store"
	"srelens/internal/store/sqlite"
	"srelens/internal/telemetry"
)

// memory is the store that the configuration names, which a command shares with
// srelens serve. Without one it is nil, and does nothing.
type memory struct {
	stack *wiring.Stack
	chat  *chat.Service
}

// openMemory only warns of a store that cannot be opened: a diagnosis is needed most when things are broken.
func openMemory(cmd *cobra.Command, stack *wiring.Stack) *memory {
	var opened store.Store
	var err error
	switch storage := stack.Config.Storage; {
	case storage.RedisURL != "":
		var at site.Location
		if at, err = site.RedisAt(storage.RedisURL, storage); err == nil {
			opened, err = at.OpenRedis()
		}
	case storage.Path == "" || storage.Path == config.InMemory:
		return nil
	default:
		if err = os.MkdirAll(filepath.Dir(storage.Path), 0o700); err == nil {
			opened, err = sqlite.Open(storage.Path)
		}
	}
	if err != nil {
		newProgress(cmd).warn("No investigation is kept or recalled: " + err.Error())
		return nil
	}
	return &memory{stack, chat.New(opened, chat.Options{})}
}

func (m *memory) close() {
	if m != nil {
		_ = m.chat.Close(context.Background()) // each write has ended
	}
}

// attach gives a view the stored runbooks, and has its diagnoses kept.
func (m *memory) attach(ctx context.Context, view wiring.View) wiring.View {
	if m == nil {
		return view
	}
	view.Runbooks.Stored = runbook.Shelf{Store: m.chat.Store(), Org: signin.Org}.Library(ctx)
	view.Keep = func(ctx context.Context, found *diagnose.Report, service string) {
		caller := chat.Caller{Principal: chat.Principal{Org: signin.Org, User: "cli", Login: "command line"}, MayRead: readable(view.Catalog, found.Evidence)}
		m.stack.Keep(ctx, m.chat, caller, found, service)
	}
	return view
}

// readable stands for a command's rights: its own datasources, and whatever else it has just read.
func readable(catalog telemetry.Catalog, read []evidence.Evidence) func(context.Context, []evidence.Source) error {
	var allowed []evidence.Source
	for _, source := range catalog {
		allowed = append(allowed, evidence.Source{Kind: evidence.FromDatasource, ID: source.Info().UID})
	}
	for _, e := range read {
		allowed = append(allowed, e.Sources()...)
	}
	return func(_ context.Context, sources []evidence.Source) error {
		if slices.ContainsFunc(sources, func(source evidence.Source) bool { return !slices.Contains(allowed, source) }) {
			return errors.New("this command does not read all those sources")
		}
		return nil
	}
}
