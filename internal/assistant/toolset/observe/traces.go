package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
	"srelens/internal/telemetry/when"
)

type traceArgs struct {
	Operation   string   `json:"operation,omitempty"`
	Caller      string   `json:"caller,omitempty"`
	Callee      string   `json:"callee,omitempty"`
	Errors      bool     `json:"errors,omitempty"`
	MinDuration string   `json:"min_duration,omitempty" jsonschema:"as 500ms"`
	By          []string `json:"by,omitempty"`
	Query       string   `json:"query,omitempty" jsonschema:"TraceQL span selector, replacing the filters"`
	selection
}

const sampleTraces = 100

// traceSearch is a call of search_traces.
type traceSearch struct {
	*call
	traces telemetry.TraceSource
	filter telemetry.SpanFilter
}

func searchTraces(ctx context.Context, c *call, in traceArgs) (_ tool.Result, err error) {
	s := traceSearch{call: c}
	if s.traces, err = open(ctx, c, telemetry.Traces, c.Catalog.Traces(), in.selection, in.By...); err != nil {
		return tool.Result{}, err
	}
	if s.filter, err = in.filter(s.traces, c.sel); err != nil {
		return tool.Result{}, err
	}
	if in.Caller+in.Callee != "" {
		if in.Query != "" || len(in.By) > 0 {
			return tool.Result{}, invalid("caller and callee go without query and by")
		}
		// If only one end of the call is named, service names the other.
		return s.calls(ctx, cmp.Or(in.Caller, besides(in.Service, in.Callee)), cmp.Or(in.Callee, besides(in.Service, in.Caller)))
	}
	found, err := s.traces.SearchSpans(ctx, s.filter, s.window, sampleTraces)
	if err != nil {
		return tool.Result{}, err
	}
	if len(found.Data) == 0 {
		return s.nothing(ctx, found.Meta), nil
	}
	if len(in.By) == 0 {
		in.By = []string{telemetry.FieldService, telemetry.FieldOperation}
	}
	var result tool.Result
	stats, err := s.measure(ctx, in.By)
	if !s.skipped("span counts and latency", err) && len(stats.names()) > 0 {
		result = tableResult(s.summarise(ctx, stats), "Narrow with service or operation to see the other rows.")
	}
	result.Evidence = append(result.Evidence, s.examples(ctx, found, stats))
	return result, nil
}

func besides(service, other string) string {
	if service == other {
		return ""
	}
	return service
}

func (in traceArgs) filter(source telemetry.Source, sel telemetry.Selector) (f telemetry.SpanFilter, err error) {
	f = telemetry.SpanFilter{Selector: sel, Operation: in.Operation, ErrorsOnly: in.Errors, Raw: in.Query}
	if in.MinDuration != "" {
		if f.MinDuration, err = when.Duration(in.MinDuration); err != nil {
			return f, fmt.Errorf("min_duration: %w", err)
		}
	}
	return f, checkRaw(source, in.Query, in.Service+in.Operation+in.MinDuration != "" || in.Errors || len(in.Where) > 0)
}

func (s traceSearch) counter(errorsOnly bool) counter {
	f := s.filter
	f.ErrorsOnly = errorsOnly
	return func(ctx context.Context, g telemetry.Grouping) (telemetry.Result[[]telemetry.Series], error) {
		return s.traces.CountSpans(ctx, f, g)
	}
}

// spanStats describe groups of spans. A map is nil if it could not be read.
type spanStats struct {
	tally
	errors, errorsBefore map[string]float64
	p95, p95Before       map[string]float64
	scale                float64 // from the baseline's length to the window's
}

// measure counts all spans even when errors are asked for, to give their share.
func (s traceSearch) measure(ctx context.Context, by []string) (stats spanStats, err error) {
	if stats.tally, err = s.prober().tally(ctx, s.counter(false), by); err != nil {
		return stats, err
	}
	read := func(what string, query counter, w telemetry.Window) map[string]float64 {
		if w.IsZero() {
			return nil
		}
		result, err := query(ctx, telemetry.Grouping{Window: w, By: by})
		if s.skipped(what, err) {
			return nil
		}
		stats.meta = merge(stats.meta, result.Meta)
		return sums(result.Data, by)
	}
	p95 := func(ctx context.Context, g telemetry.Grouping) (telemetry.Result[[]telemetry.Series], error) {
		f := s.filter
		f.ErrorsOnly = false
		return s.traces.SpanQuantile(ctx, f, 0.95, g)
	}
	if s.filter.Raw == "" { // a raw query replaces the filter on errors
		stats.errors, stats.errorsBefore = read("errors", s.counter(true), s.window), read("earlier errors", s.counter(true), s.baseline)
	}
	if !s.baseline.IsZero() {
		stats.scale = s.toWindow(s.baseline)
	}
	stats.p95, stats.p95Before = read("latency", p95, s.window), read("earlier latency", p95, s.baseline)
	return stats, nil
}

// worstFirst takes turns between the groups whose errors rose most and those
// whose latency moved most, so that neither question is lost to a cut.
func (t spanStats) worstFirst(errorsOnly bool) []string {
	failing := slices.DeleteFunc(t.names(), func(name string) bool { return t.errors[name] == 0 })
	slices.SortStableFunc(failing, func(a, b string) int {
		return cmp.Or(cmp.Compare(t.newErrors(b), t.newErrors(a)), cmp.Compare(t.errors[b], t.errors[a]))
	})
	if errorsOnly && len(failing) > 0 {
		return failing
	}
	first := slices.Clone(failing[:min(len(failing), tableRows/2)])
	rest := slices.DeleteFunc(t.names(), func(name string) bool { return slices.Contains(first, name) })
	slices.SortStableFunc(rest, func(a, b string) int { return cmp.Compare(t.p95[b], t.p95[a]) })
	return append(first, byChange(rest, tableRows-len(first), func(name string) float64 { return moved(t.p95Before[name], t.p95[name]) })...)
}

// newErrors is how many more spans failed than at the baseline's rate.
func (t spanStats) newErrors(name string) float64 {
	return max(0, t.errors[name]-t.errorsBefore[name]*t.scale)
}

func (s traceSearch) summarise(ctx context.Context, t spanStats) evidence.Evidence {
	names, failed := t.worstFirst(s.filter.ErrorsOnly), total(t.errors)
	summary := fmt.Sprintf("%s spans%s.", count(total(t.counts)), s.against(t.tally))
	if t.errors != nil {
		summary += fmt.Sprintf(" %s failed (%s).", count(failed), percent(failed, total(t.counts)))
	}
	summary += " Tracing may keep only some requests, and callers repeat a callee's failure."
	if len(t.p95) > 0 && s.source.Info().Language != "" {
		summary += " The server estimates p95 to within a factor of two."
	}
	title := "Spans"
	if failed > 0 {
		title = "Failed spans"
	}
	chart, course := s.countChart(ctx, title, s.counter(failed > 0), t.by, names)
	e := s.evidence(sentences(summary, course), t.meta)
	e.Baseline, e.Chart = s.baseline, chart
	cell := func(values map[string]float64, text string) string {
		if values == nil {
			return ""
		}
		return text
	}
	latency := func(values map[string]float64, name string) string {
		if seconds, ok := values[name]; ok {
			return evidence.Seconds.Format(seconds)
		}
		return noValue
	}
	columns := []string{strings.Join(t.by, ", "), "spans", "spans before", "errors", "share of errors", "error rate", "rate before", "p95", "p95 before"}
	e.Table = tableOf(columns, names, tableRows, func(name string) []string {
		spansBefore := t.before[name] / s.toWindow(s.baseline)
		return []string{
			clip(name), count(t.counts[name]), cell(t.before, count(t.before[name])),
			cell(t.errors, count(t.errors[name])), percent(t.errors[name], failed), cell(t.errors, percent(t.errors[name], t.counts[name])),
			cell(t.errorsBefore, percent(t.errorsBefore[name], spansBefore)), latency(t.p95, name), latency(t.p95Before, name),
		}
	})
	return e
}

func spanName(span telemetry.Span) string { return clip(span.Service + " " + span.Name) }

func errorOf(span telemetry.Span) string {
	if !span.Failed {
		return ""
	}
	return cmp.Or(fitMessage(span.Message), "failed")
}

func (s traceSearch) anySpan(ctx context.Context, f telemetry.SpanFilter, w telemetry.Window) (time.Time, error) {
	found, err := s.traces.SearchSpans(ctx, f, w, 1)
	if len(found.Data) == 0 {
		return time.Time{}, err
	}
	return found.Data[0].Start, err
}

func (s traceSearch) prober() probe {
	p := s.probe("spans", func(ctx context.Context, sel telemetry.Selector, w telemetry.Window) (time.Time, error) {
		return s.anySpan(ctx, telemetry.SpanFilter{Selector: sel}, w)
	})
	if s.filter.Operation != "" {
		operation := telemetry.Match{Field: telemetry.FieldOperation, Op: telemetry.Equal, Value: s.filter.Operation}
		inWhere := p.fix
		p.conditions = append(slices.Clip(p.conditions), operation)
		p.fix = func(wrong, right telemetry.Match) changes {
			if wrong == operation {
				return changes{"operation": right.Value}
			}
			return inWhere(wrong, right)
		}
	}
	return p
}

func (s traceSearch) nothing(ctx context.Context, meta telemetry.Meta) tool.Result {
	if s.filter.Raw == "" {
		p := s.prober()
		if s.filter.ErrorsOnly {
			p.zero = &cause{
				"0 spans match and are marked as failed. There are " + p.described() + " in this window, so this is a true zero, but a service that sets no span status shows no failures here.",
				"Report the zero. Error logs or an error ratio can confirm it.",
			}
		}
		return s.empty(ctx, meta, p.explain)
	}
	return s.empty(ctx, meta, func(ctx context.Context) (cause, error) {
		return s.prober().explainRaw(ctx, s.filter.Raw, func(ctx context.Context, raw string) (bool, error) {
			at, err := s.anySpan(ctx, telemetry.SpanFilter{Selector: s.sel, Raw: raw}, s.window)
			return !at.IsZero(), err
		})
	})
}
