package reference

import (
	"cmp"
	"fmt"

	"srelens/internal/host/cli"
)

const commandsIntro = "This is what `srelens COMMAND --help` prints. " +
	"[Results](results.md) has the output formats and exit codes."

// Commands is the help of every command.
func Commands() string {
	p := newPage("Commands", "the help in internal/host/cli", commandsIntro)
	commands := cli.Root().Commands()
	var rows [][]string
	for _, cmd := range commands {
		rows = append(rows, []string{fmt.Sprintf("[`%s`](#%[1]s)", cmd.Name()), cmd.Short})
	}
	p.table([]string{"Command", "Does"}, rows)
	for _, cmd := range commands {
		p.paragraph("## %s", cmd.Name())
		p.paragraph("```text\n%s\n\n%s```", cmp.Or(cmd.Long, cmd.Short), cmd.UsageString())
	}
	return p.text()
}
