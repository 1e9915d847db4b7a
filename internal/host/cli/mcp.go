package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"srelens/internal/app/report"
	"srelens/internal/app/wiring"
	"srelens/internal/assistant/mcp"
)

// tokenVariable holds the gateway's token. A flag would show in the process list.
const tokenVariable = "SRELENS_MCP_TOKEN"

func mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the observability tools to MCP clients",
		Long: `Serve the observability tools to MCP clients, over standard input and output
or, with --http, over streamable HTTP.

If ` + tokenVariable + ` is set, HTTP clients must send it as a bearer token.
Any address other than loopback needs one.`,
		Example: "  srelens mcp --config srelens.yaml\n  srelens mcp --data incident --http 8765",
		Args:    onlyFlags,
	}
	sources := addSourceFlags(cmd)
	address := cmd.Flags().String("http", "", "serve HTTP at this `ADDR`, as PORT (on loopback) or HOST:PORT")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		stack, view, err := sources.open(cmd)
		if err != nil {
			return err
		}
		defer stack.Close()
		memory := openMemory(cmd, stack)
		defer memory.close()
		gateway, err := stack.NewGateway(memory.attach(cmd.Context(), view), stack.Guards(), func(ctx context.Context) (wiring.View, error) {
			current, err := stack.View(ctx, view.Zone, view.Scope)
			return memory.attach(ctx, current), err
		})
		if err != nil {
			return err
		}
		if *address == "" {
			if report.TerminalOf(cmd.OutOrStdout()).Live {
				fmt.Fprintln(cmd.ErrOrStderr(), "Waiting for an MCP client on standard input. Ctrl-C ends this; --http opens a port.")
			}
			return gateway.ServeStream(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
		}
		listener, err := mcp.Listen(*address, strings.TrimSpace(os.Getenv(tokenVariable)))
		switch {
		case errors.Is(err, mcp.ErrBadAddress):
			return usagef("--http: %w", err)
		case errors.Is(err, mcp.ErrTokenRequired):
			return usagef("%w: set %s", err, tokenVariable)
		case err != nil:
			return err
		}
		fmt.Fprintln(cmd.ErrOrStderr(), "Serving MCP at", listener.URL())
		return gateway.Serve(cmd.Context(), listener)
	}
	return cmd
}
