package observe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"srelens/internal/telemetry"
)

// wholeBytes is the most of one line that the view "full" shows.
const wholeBytes = 3800

var (
	// reasonFields hold the cause of an error whose message only says that it failed.
	reasonFields = []string{"error", "err", "exception.type", "exception_type", "exception.message", "exception_message"}
	stackFields  = []string{"exception.stacktrace", "exception_stacktrace", "exc_info", "exception", "stack_trace"}
)

func messageOf(line telemetry.LogLine) string {
	text := line.Message
	for _, field := range reasonFields {
		if reason := line.Fields[field]; !strings.Contains(text, reason) {
			text += "\n" + field + "=" + reason
		}
	}
	if stack := strings.TrimSpace(line.Fields.First(stackFields...)); line.Fields.First(reasonFields...) == "" && !strings.Contains(text, stack) {
		text += "\n" + stack
	}
	return fitMessage(text)
}

// fitMessage fits a message in a cell. A traceback loses its frames, which are
// indented, and then its middle: the exception is first or last.
func fitMessage(text string) string {
	if len(text) > cellRunes {
		var kept []string
		for line := range strings.Lines(text) {
			switch frame := len(kept) > 0 && strings.ContainsAny(line[:1], " \t"); {
			case !frame:
				kept = append(kept, line)
			case kept[len(kept)-1] != "…":
				kept = append(kept, "…")
			}
		}
		if len(kept) > 2 || !strings.HasSuffix(kept[0], ":\n") { // else the indented lines are the message
			text = strings.Join(kept, " ")
		}
	}
	return keepEnds(text, cellRunes)
}

// keepEnds keeps the first and last words of a text that has more than size runes.
// It cuts between words where it can, as clip does.
func keepEnds(text string, size int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) <= size {
		return string(runes)
	}
	head, tail := string(runes[:size*2/5]), string(runes[len(runes)-size*3/5:])
	if i := strings.LastIndexByte(head, ' '); i > len(head)/4 {
		head = head[:i]
	}
	if i := strings.IndexByte(tail, ' '); i >= 0 && i < len(tail)*3/4 {
		tail = tail[i+1:]
	}
	return strings.TrimSuffix(head, " …") + " … " + strings.TrimPrefix(tail, "… ")
}

// fullLine writes a line with its own fields.
func fullLine(line telemetry.LogLine) string {
	text := line.Message
	for _, name := range slices.Sorted(maps.Keys(line.Fields)) {
		text += fmt.Sprintf(" %s=%s", name, line.Fields[name])
	}
	if len(text) > wholeBytes { // by bytes, which is how results are limited
		return keepEnds(text, wholeBytes*len([]rune(text))/len(text))
	}
	return keepEnds(text, wholeBytes)
}

// noteCuts says how to see what a table's cells leave out.
func noteCuts(rows [][]string) string {
	if slices.ContainsFunc(slices.Concat(rows...), func(cell string) bool { return strings.Contains(cell, " …") }) {
		return "View full shows a cut line whole."
	}
	return ""
}

// traceCells picks a trace for each group of ids. Logs name the trace of every
// request, but few traces may have been kept, so a stored one is looked for.
func (c *call) traceCells(ctx context.Context, groups [][]string) []string {
	const maxLookups = 16
	sources := c.Catalog.Traces()
	cells, stored := make([]string, len(groups)), map[string]bool{}
	var failure error
	for turn := 0; len(sources) > 0; turn++ {
		var ids []string
		for _, group := range groups {
			found := slices.ContainsFunc(group, func(id string) bool { return stored[id] })
			if turn < len(group) && !found && len(stored)+len(ids) < maxLookups && !slices.Contains(ids, group[turn]) {
				ids = append(ids, group[turn])
			}
		}
		errs := inParallel(ids, func(id *string) error { return findTrace(ctx, sources, *id) })
		for i, err := range errs {
			if err == nil || errors.Is(err, errNotStored) {
				stored[ids[i]] = err == nil
			} else {
				failure = err
			}
		}
		if len(ids) == 0 || failure != nil {
			break
		}
	}
	for i, group := range groups {
		if at := slices.IndexFunc(group, func(id string) bool { return stored[id] }); at >= 0 {
			cells[i] = group[at]
		} else if len(group) > 0 {
			cells[i] = group[0] + " (may not be stored)"
			if _, checked := stored[group[0]]; checked {
				cells[i] = group[0] + " (not stored)"
			}
		}
	}
	return cells
}

var errNotStored = errors.New("the trace is not stored")

func findTrace(ctx context.Context, sources []telemetry.TraceSource, id string) error {
	for _, source := range sources {
		if found, err := source.Trace(ctx, id); err != nil || len(found.Data) > 0 {
			return err
		}
	}
	return errNotStored
}
