package cli

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"srelens/internal/app/wiring"
	"srelens/internal/config"
	"srelens/internal/telemetry"
)

// sourceFlags say which telemetry a command reads.
type sourceFlags struct {
	data   string
	config string
	zone   *time.Location
	scope  telemetry.Scope
}

// addSourceFlags adds --data, --config, --timezone and --scope.
func addSourceFlags(cmd *cobra.Command) *sourceFlags {
	f := &sourceFlags{scope: scopeFlag(cmd)}
	cmd.Flags().StringVar(&f.data, "data", "", "read recorded telemetry from this `DIR`, in place of the configured datasources")
	cmd.Flags().StringVar(&f.config, "config", "", "read datasources, model and limits from this YAML `FILE`")
	zoneFlag(cmd, &f.zone)
	return f
}

func (f *sourceFlags) load() (config.Config, error) { return config.Load(f.config, os.LookupEnv) }

// open returns a stack, which the caller closes, and a view that has datasources.
func (f *sourceFlags) open(cmd *cobra.Command) (*wiring.Stack, wiring.View, error) {
	cfg, err := f.load()
	if err != nil {
		return nil, wiring.View{}, err
	}
	stack, view, err := f.connect(cmd, cfg)
	if err == nil {
		err = vet(cmd, view, view.Catalog.Empty())
	}
	return stack, view, err
}

func (f *sourceFlags) connect(cmd *cobra.Command, cfg config.Config) (stack *wiring.Stack, view wiring.View, err error) {
	p := newProgress(cmd)
	defer p.clear()
	options := wiring.Options{Version: version()}
	if f.data != "" {
		p.stage("Reading " + f.data)
		if options.Data, err = wiring.OpenFolder(cmd.Context(), cfg, f.data); err != nil {
			return nil, view, err
		}
	}
	if stack, err = wiring.New(cfg, options); err != nil {
		return nil, view, err
	}
	view, err = stack.View(cmd.Context(), f.zone, f.scope)
	return stack, view, err
}

// vet fails when there is nothing to read, and otherwise warns of what is missing.
func vet(cmd *cobra.Command, view wiring.View, nothingToRead bool) error {
	switch {
	case nothingToRead && view.DiscoveryErr != nil:
		return view.DiscoveryErr
	case nothingToRead:
		return usagef("there is no telemetry to read: give --data DIR, or --config FILE with datasources.\n" +
			"'srelens demo --out DIR' writes a synthetic folder to try.")
	}
	p := newProgress(cmd)
	if view.DiscoveryErr != nil {
		p.warn(view.DiscoveryErr.Error())
	}
	for _, warning := range view.Warnings {
		p.warn(warning)
	}
	return nil
}
