// Package cli is the srelens command line, one file for each command. Results
// go to standard output and progress to standard error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"srelens/internal/app/report"
)

// The exit codes.
const (
	exitAnswered = 0
	exitFailed   = 1
	exitUsage    = 2
)

// commands are listed in help in this order.
func commands() []*cobra.Command {
	return []*cobra.Command{
		demoCommand(),
		serveCommand(),
		investigateCommand(),
		askCommand(),
		doctorCommand(),
		mcpCommand(),
		snapshotCommand(),
		replayCommand(),
		evalCommand(),
		versionCommand(),
	}
}

// Main runs the command in os.Args and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	// Whatever fails before a command starts is cobra refusing the command line.
	started := false
	root := Root()
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	cmd, err := root.ExecuteContextC(ctx)
	switch _, misused := errors.AsType[usageError](err); {
	case err == nil:
		return exitAnswered
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "srelens: interrupted")
		return exitFailed
	case misused || !started:
		fmt.Fprintf(os.Stderr, "srelens: %s\nRun '%s --help' for usage.\n", report.Printable(err.Error()), cmd.CommandPath())
		return exitUsage
	default:
		fmt.Fprintln(os.Stderr, "srelens:", report.Printable(err.Error()))
		return exitFailed
	}
}

// Root returns the command srelens, with every command below it.
func Root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use: "srelens",
		Long: `SRELens finds the cause of an incident in metrics, logs, traces and profiles,
and shows the evidence.

Start with 'srelens demo', which needs no server, key or model.`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("srelens {{.Version}}\n")
	root.AddCommand(commands()...)
	return root
}

// usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// onlyFlags refuses arguments, which most often are a folder without its flag.
func onlyFlags(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no argument such as %q; name a folder to read with --data DIR", cmd.Name(), args[0])
	}
	return nil
}

// oneArg accepts exactly one argument, and otherwise says what is wanted.
func oneArg(wanted string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one argument, %s, and got %d", cmd.Name(), wanted, len(args))
		}
		return nil
	}
}
