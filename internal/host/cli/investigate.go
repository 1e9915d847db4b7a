package cli

import (
	"github.com/spf13/cobra"

	"srelens/internal/app/report"
	"srelens/internal/app/wiring"
	"srelens/internal/diagnose"
	"srelens/internal/telemetry"
)

func investigateCommand() *cobra.Command {
	var from, to, baselineFrom, baselineTo, service string
	cmd := &cobra.Command{
		Use:   "investigate",
		Short: "Find the cause of an incident, with no model",
		Long: `Compares a window with a baseline, and ranks what may have caused the difference.

Without a window, it looks for an incident in the whole data folder, or in the
last 3 hours of a live stack. A time can be 09:50, "2026-03-02 09:50", RFC 3339,
now-1h, or seconds or milliseconds since the epoch.

If the configuration sets storage.path or storage.redis_url, the diagnosis is
kept there as an investigation, and lists similar earlier ones.`,
		Example: `  srelens investigate --data ./incident
  srelens investigate --config srelens.yaml --from 09:50 --to 10:05 --scope environment=production`,
		Args: onlyFlags,
	}
	cmd.Flags().StringVar(&from, "from", "", "the `TIME` at which the incident starts")
	cmd.Flags().StringVar(&to, "to", "", "the `TIME` at which it ends (default: now)")
	cmd.Flags().StringVar(&baselineFrom, "baseline-from", "", "the `TIME` at which a healthy period starts (default: just before the incident)")
	cmd.Flags().StringVar(&baselineTo, "baseline-to", "", "the `TIME` at which that period ends")
	cmd.Flags().StringVar(&service, "service", "", "suspect only the service with this `NAME` and what it depends on")
	source, format := addSourceFlags(cmd), formatFlag(cmd, report.Formats...)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		stack, view, err := source.open(cmd)
		if err != nil {
			return err
		}
		defer stack.Close()
		memory := openMemory(cmd, stack)
		defer memory.close()
		req := diagnose.Request{Service: service}
		if req.Window, err = view.Clock().Optional(from, to); err != nil {
			return usageError{err}
		}
		if req.Baseline, err = view.Clock().Baseline(baselineFrom, baselineTo, req.Window); err != nil {
			return usagef("baseline: %w", err)
		}
		found, err := investigate(cmd, stack, memory.attach(cmd.Context(), view), req)
		if err != nil {
			return err
		}
		return write(cmd, report.Diagnosis(found, view.Zone), *format)
	}
	return cmd
}

func investigate(cmd *cobra.Command, stack *wiring.Stack, view wiring.View, req diagnose.Request) (diagnose.Report, error) {
	p := newProgress(cmd)
	defer p.clear()
	req.Progress = p.stage
	found, err := stack.Diagnose(cmd.Context(), view, req)
	if telemetry.KindOf(err) == telemetry.Invalid {
		err = usageError{err}
	}
	return found, err
}

func write(cmd *cobra.Command, doc report.Document, format report.Format) error {
	return doc.Write(cmd.OutOrStdout(), format, report.TerminalOf(cmd.OutOrStdout()))
}
