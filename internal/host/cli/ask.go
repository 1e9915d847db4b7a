package cli

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"srelens/internal/app/report"
	"srelens/internal/assistant/agent"
	"srelens/internal/evidence"
)

var errNoModel = errors.New(`needs a model, and none is configured. Any OpenAI-compatible server will do:

  export OPENAI_BASE_URL=http://127.0.0.1:11434/v1   # here, Ollama; leave unset for OpenAI
  export OPENAI_API_KEY=...                          # optional for a local server
  export SRELENS_MODEL=NAME

The 'model' section of a --config file does the same.
'srelens investigate' finds a cause with no model`)

var errModelFailed = errors.New("the model failed; 'srelens doctor' checks it, and 'srelens investigate' needs none")

func askCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   `ask "QUESTION"`,
		Short: "Have a model investigate a question",
		Long: `A model answers the question with the analysis tools, and its answer is checked
against the evidence that they returned.

The model comes from --config, or else from OPENAI_BASE_URL, OPENAI_API_KEY
(optional for a local server) and SRELENS_MODEL.`,
		Example: `  srelens ask "why did errors spike between 09:50 and 10:05?" --data ./incident`,
		Args:    oneArg("the question in quotes"),
	}
	source, format := addSourceFlags(cmd), formatFlag(cmd, report.Formats...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return ask(cmd, source, args[0], *format) }
	return cmd
}

func ask(cmd *cobra.Command, source *sourceFlags, question string, format report.Format) error {
	if n := utf8.RuneCountInString(strings.TrimSpace(question)); n == 0 || n > agent.MaxQuestionLength {
		return usagef("a question has 1 to %d characters, and this one has %d", agent.MaxQuestionLength, n)
	}
	cfg, err := source.load()
	if err != nil {
		return err
	}
	if cfg.Model.Name == "" {
		return fmt.Errorf("ask %w", errNoModel)
	}
	stack, view, err := source.connect(cmd, cfg)
	if err != nil {
		return err
	}
	defer stack.Close()
	if err := vet(cmd, view, view.Catalog.Empty() && len(stack.Gateways) == 0); err != nil {
		return err
	}
	memory := openMemory(cmd, stack)
	defer memory.close()
	view = memory.attach(cmd.Context(), view)

	watcher := &runWatcher{progress: newProgress(cmd), model: cfg.Model.Name}
	watcher.wait()
	result, err := stack.Agent(cmd.Context(), view).Run(cmd.Context(), agent.Request{Question: question}, watcher.show)
	watcher.say(report.Span{}) // a blank line before the answer
	if err != nil {
		return err
	}
	result.Notes = append(stack.Provenance(result.Evidence), result.Notes...)
	// A run that was cut short still has its evidence and usage to show.
	if err := write(cmd, report.Answer(stack.Masker.Text(question), result, view.Zone), format); err != nil {
		return err
	}
	if result.StopReason == agent.ModelUnavailable {
		return errModelFailed
	}
	return cmd.Context().Err()
}

// runWatcher shows a run's events as progress.
type runWatcher struct {
	*progress
	model   string
	text    strings.Builder
	running int
}

func (w *runWatcher) wait() {
	if w.term.Live && w.running == 0 {
		w.stage("Waiting for " + w.model)
	}
}

func (w *runWatcher) show(e agent.Event) {
	switch e.Type {
	case agent.Text:
		w.text.WriteString(e.Text)
		w.draft(w.text.String())
	case agent.Discard:
		w.text.Reset()
		w.wait()
	case agent.ToolStarted:
		w.text.Reset()
		w.running++
		if w.term.Live {
			w.stage("Running " + e.Tool.Name)
		}
	case agent.ToolFinished:
		w.running--
		mark := report.Span{Style: report.Green, Text: "✓ "}
		if e.Tool.Result.Status.Failed() {
			mark = report.Span{Style: report.Yellow, Text: "✗ "}
		}
		name := report.Clip(e.Tool.Name, w.term.Width/2)
		details := fmt.Sprintf(" (%s, %s) %s", e.Tool.Result.Status, evidence.Seconds.Format(e.Tool.Duration.Seconds()), e.Tool.Arguments)
		w.say(mark, report.Span{Text: name + " "}, report.Span{Style: report.Dim, Text: report.Clip(details, w.term.Width-len(name)-3)})
		w.wait()
	}
}
