package tool

import (
	"cmp"
	"context"
	"slices"

	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// This file holds the stages that shape a result. They copy what they change,
// because a tool may return values that it shares.

// What one piece of evidence may hold. A model sees less; see write.
const (
	maxStoredRows  = 500
	maxStoredBytes = 64_000
)

// failures says, for each kind of error, what it is to a model and what to do next.
var failures = map[telemetry.ErrorKind]Result{
	telemetry.Invalid:     {Status: Invalid, Hint: "Correct the call and try again."},
	telemetry.TooLarge:    {Status: Invalid, Hint: "Aggregate, add filters or shorten the time range."},
	telemetry.Denied:      {Status: Denied, Hint: "Do not retry. Say that access was denied."},
	telemetry.Unavailable: {Status: Unavailable, Hint: "Do not retry. Use another signal or datasource, and say that this was not checked."},
	telemetry.Timeout:     {Status: Unavailable, Hint: "Try a narrower query: a shorter time range or more filters."},
	telemetry.Unsupported: {Status: Unavailable, Hint: "Use another tool, and say that this was not checked."},
	telemetry.OverBudget:  {Status: Unavailable, Hint: "Answer with the evidence you have."},
	telemetry.Cancelled:   {Status: Unavailable},
}

func explainErrors(next handler) handler {
	return func(ctx context.Context, c call) (Outcome, error) {
		out, err := next(ctx, c)
		if err == nil {
			return out, nil
		}
		result := failures[telemetry.KindOf(err)]
		result.Summary = err.Error()
		result.Hint = cmp.Or(out.Result.Hint, result.Hint)
		return Outcome{Result: result}, nil
	}
}

// after makes a stage of a change to the outcome.
func after(next handler, change func(call, *Outcome)) handler {
	return func(ctx context.Context, c call) (Outcome, error) {
		out, err := next(ctx, c)
		change(c, &out)
		return out, err
	}
}

func hintIfEmpty(next handler) handler {
	return after(next, func(_ call, out *Outcome) {
		if out.Result.Status == Empty && out.Result.Hint == "" {
			out.Result.Hint = "Nothing matched, which does not show that all is well. Try other labels, a wider time range or another datasource."
		}
	})
}

func (r *Runner) mask(next handler) handler {
	mask := r.opts.Mask
	if mask == nil {
		return next
	}
	return after(next, func(_ call, out *Outcome) {
		res := &out.Result
		res.Summary, res.Hint, res.NotChecked = mask(res.Summary), mask(res.Hint), mapped(res.NotChecked, mask)
		res.Guidance, res.Background = mask(res.Guidance), mapped(res.Background, mask)
		res.Findings = mapped(res.Findings, func(f Finding) Finding {
			f.Text = mask(f.Text)
			return f
		})
		res.Evidence = mapped(res.Evidence, func(e evidence.Evidence) evidence.Evidence { return maskEvidence(e, mask) })
	})
}

func maskEvidence(e evidence.Evidence, mask func(string) string) evidence.Evidence {
	e.Summary, e.Query, e.Link, e.Warnings = mask(e.Summary), mask(e.Query), mask(e.Link), mapped(e.Warnings, mask)
	if t := e.Table; t != nil {
		rows := mapped(t.Rows, func(row []string) []string { return mapped(row, mask) })
		e.Table = &evidence.Table{Columns: mapped(t.Columns, mask), Rows: rows, Omitted: t.Omitted}
	}
	if c := e.Chart; c != nil {
		lines := mapped(c.Lines, func(l evidence.Line) evidence.Line {
			l.Name = mask(l.Name)
			return l
		})
		e.Chart = &evidence.Chart{Title: mask(c.Title), Unit: c.Unit, Lines: lines}
	}
	e.Waterfall = mapped(e.Waterfall, func(bar evidence.SpanBar) evidence.SpanBar {
		bar.Service, bar.Name = mask(bar.Service), mask(bar.Name)
		return bar
	})
	return e
}

func boundTables(next handler) handler {
	return after(next, func(_ call, out *Outcome) {
		out.Result.Evidence = mapped(out.Result.Evidence, func(e evidence.Evidence) evidence.Evidence {
			e.Summary = clip(e.Summary, maxStoredBytes)
			if e.Table != nil {
				e.Table = boundTable(*e.Table)
			}
			return e
		})
	})
}

func boundTable(t evidence.Table) *evidence.Table {
	rows, size := [][]string{}, 0
	for _, row := range t.Rows {
		if len(rows) == maxStoredRows || size > maxStoredBytes {
			break
		}
		rows = append(rows, mapped(row, func(cell string) string {
			size += len(cell)
			return clip(cell, maxStoredBytes)
		}))
	}
	return &evidence.Table{Columns: t.Columns, Rows: rows, Omitted: t.Omitted + len(t.Rows) - len(rows)}
}

func (r *Runner) numberEvidence(next handler) handler {
	return after(next, func(_ call, out *Outcome) { out.Result.Evidence = r.ledger.Add(out.Result.Evidence...) })
}

func (r *Runner) writeText(next handler) handler {
	return after(next, func(c call, out *Outcome) {
		out.Text, out.Result.Status = write(out.Result, cmp.Or(c.MaxBytes, r.opts.MaxBytes))
	})
}

// mapped returns a copy of items with change applied to each.
func mapped[T any](items []T, change func(T) T) []T {
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = change(item)
	}
	return items
}
