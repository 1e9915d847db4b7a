package collect

import (
	"context"
	"fmt"
	"slices"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/promexpr"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

// earlierDays are how far back the same time of day is read. The first day of a
// recording has only the day after to be compared with.
var earlierDays = []time.Duration{observed.Day, 7 * observed.Day, -observed.Day}

// AddEarlierDays reads the series for the same hours yesterday and last week.
func (c *Collector) AddEarlierDays(ctx context.Context, f observed.Frame, series []*observed.Series) {
	w := f[observed.During]
	around := telemetry.Window{From: w.From.Add(-max(observed.DailySlack, min(f[observed.Before].Duration(), 4*time.Hour))), To: w.To.Add(observed.DailySlack)}
	days := slices.DeleteFunc(slices.Clone(earlierDays), func(ago time.Duration) bool {
		return ago.Abs() <= around.Duration() || w.From.Add(-ago).After(c.request.Now) && ago < 0
	})
	read := mapEach(days, func(ago time.Duration) map[*observed.Series][]telemetry.Point {
		return c.readAgain(ctx, series, around.Shift(-ago), 0)
	})
	for _, s := range series {
		s.Earlier = map[time.Duration][]telemetry.Point{}
		for i, ago := range days {
			if points := read[i][s]; len(points) > 0 {
				s.Earlier[ago] = points
			}
		}
	}
}

// AddYesterday reads curves of log lines for the same hours yesterday.
func (c *Collector) AddYesterday(ctx context.Context, o *observed.Observations, curves []observed.Curve) {
	if w := o.Frame[observed.During]; w.Duration() < observed.Day {
		o.Yesterday = mapEach(curves, func(curve observed.Curve) observed.Recurrence {
			points, _ := c.Follow(ctx, curve, w.Shift(-observed.Day))
			return observed.Recurrence{Curve: curve, Points: points}
		})
	}
}

// readAgain reads series for another time, at their own step unless a longer one is given.
func (c *Collector) readAgain(ctx context.Context, series []*observed.Series, w telemetry.Window, step time.Duration) map[*observed.Series][]telemetry.Point {
	points := map[*observed.Series][]telemetry.Point{}
	for _, r := range c.metrics {
		own := slices.DeleteFunc(slices.Clone(series), func(s *observed.Series) bool { return s.Meta.Datasource != r.source.Info().UID })
		if len(own) == 0 {
			continue
		}
		t := timeline{ranges: []telemetry.Window{w}, anchor: w.From, step: own[0].Step}
		for _, s := range own {
			t.step = min(t.step, s.Step)
		}
		t.step = max(t.step, step)
		for _, read := range r.asExtra().read(ctx, r.readingsOf(own), t) {
			for _, s := range own {
				if s.Subject == read.Subject && s.Quantity == read.Quantity {
					points[s] = read.Points
				}
			}
		}
	}
	return points
}

// readingsOf asks for each series by itself, or for all owners at once where many share a query.
func (r *metricReader) readingsOf(series []*observed.Series) (readings []reading) {
	const many = 4
	sharing, asked := map[observed.QueryID]int{}, map[observed.QueryID]bool{}
	for _, s := range series {
		sharing[s.Query.ID()]++
	}
	for _, s := range series {
		switch k := s.Query.ID(); {
		case sharing[k] < many || k.ByRoute:
			readings = append(readings, reading{s.Query, r.selectorOf(s)})
		case !asked[k]:
			readings, asked[k] = append(readings, reading{s.Query, r.selector}), true
		}
	}
	return readings
}

func (r *metricReader) selectorOf(s *observed.Series) telemetry.Selector {
	sel := r.selector
	if s.Query.Reading == observed.OfLimit || s.Publisher == "" {
		return sel
	}
	sel.Scope = sel.Scope.With(s.Owner.Scope())
	return sel.Only(s.Publisher)
}

// AddParts reads what each series was added up from, to find the labels that
// explain its change, and for restarts why the containers ended.
func (c *Collector) AddParts(ctx context.Context, f observed.Frame, series []*observed.Series) {
	forEach(series, func(s *observed.Series) {
		i := slices.IndexFunc(c.metrics, func(r *metricReader) bool { return r.source.Info().UID == s.Meta.Datasource })
		if i < 0 {
			return
		}
		switch r, q := c.metrics[i].asExtra(), s.Query; {
		case q.Meaning.Owner == metric.Workload && s.Role == metric.Restarts:
			r.addReasons(ctx, f[observed.During], s)
		case q.Meaning.Owner != "" || s.Publisher != s.Owner.Name || q.Reading == observed.OfLimit || q.ByRoute:
		case q.Reading == observed.Mean:
			expr := q.Rate(r.conventions, r.selectorOf(s), metric.Sum, s.Step+s.Lag)
			s.Parts = r.evaluate(ctx, []string{expr}, timelineOf(f), s.Step)[0].seriesResult
		default:
			s.Parts = r.evaluate(ctx, []string{r.each(q, r.selectorOf(s), s.Step)}, timelineOf(f), s.Step)[0].seriesResult
		}
	})
}

func (r *metricReader) addReasons(ctx context.Context, w telemetry.Window, s *observed.Series) {
	const name = "kube_pod_container_status_last_terminated_reason"
	if !r.listing.Has(name) {
		return
	}
	pods := r.selector.And("pod", telemetry.Matches, r.conventions.Aliases.Pattern(s.Owner.Name)+"-.*")
	expr := fmt.Sprintf("count by (reason) (%s > 0)", promexpr.Over(r.conventions, "max_over_time", name, pods, w.Duration().Round(time.Second)))
	result := r.send(ctx, []string{expr}, []telemetry.Window{w}, 0, 0)[0]
	s.Reasons = telemetry.Result[map[string]float64]{Meta: result.Meta, Data: map[string]float64{}}
	for _, reason := range result.Data {
		s.Reasons.Data[reason.Labels["reason"]] = reason.Sum()
	}
}

// Follow reads a curve for another time, and returns the step of its points.
func (c *Collector) Follow(ctx context.Context, curve observed.Curve, w telemetry.Window) ([]telemetry.Point, time.Duration) {
	step := max(curve.Step, w.Step(2*framePoints))
	if curve.Series != nil {
		return c.readAgain(ctx, []*observed.Series{curve.Series}, w, step)[curve.Series], step
	}
	points, _ := c.followEvents(ctx, curve, w, step)
	return points, step
}

// followEvents reads a curve of lines or spans.
func (c *Collector) followEvents(ctx context.Context, curve observed.Curve, w telemetry.Window, step time.Duration) ([]telemetry.Point, telemetry.Meta) {
	var result seriesResult
	var ok bool
	g := telemetry.Grouping{Window: w, Step: step}
	if source, err := telemetry.Pick(c.logs, curve.Datasource); curve.Logs != nil && err == nil {
		filter := *curve.Logs
		filter.Scope = c.selector.Scope
		result, ok = ask(ctx, c.forExtras(), telemetry.Logs, func() (seriesResult, error) { return source.CountLogs(ctx, filter, g) })
	}
	if source, err := telemetry.Pick(c.traces, curve.Datasource); curve.Spans != nil && err == nil {
		filter := *curve.Spans
		filter.Scope = c.selector.Scope
		result, ok = ask(ctx, c.forExtras(), telemetry.Traces, func() (seriesResult, error) {
			if curve.Durations {
				return source.SpanQuantile(ctx, filter, 0.9, g)
			}
			return source.CountSpans(ctx, filter, g)
		})
	}
	switch {
	case !ok || curve.Durations && len(result.Data) == 0:
		return nil, result.Meta
	case curve.Durations:
		return result.Data[0].Points, result.Meta
	default:
		return perSecond(result.Data, w, step), result.Meta
	}
}

// perSecond adds up counts, with a zero for each step of w that has none.
func perSecond(counts []telemetry.Series, w telemetry.Window, step time.Duration) []telemetry.Point {
	sum := observed.Tally{}
	for t := w.Align(step).From.Add(step); !t.After(w.To); t = t.Add(step) {
		sum[t.Unix()] = 0
	}
	for _, s := range counts {
		sum.Add(s.Points)
	}
	points := sum.Points()
	for i := range points {
		points[i].Value /= step.Seconds()
	}
	return points
}

// MetricQuery returns the query for just a series' owner. It sends nothing.
func (c *Collector) MetricQuery(s *observed.Series) string {
	for _, r := range c.metrics {
		if r.source.Info().UID == s.Meta.Datasource {
			return promexpr.JoinTargets(r.conventions, r.expr(s.Query, r.selectorOf(s), s.Step))
		}
	}
	return s.Meta.Query
}

// LogQuery returns the search for just a curve's lines, or nothing if it cannot be run.
func (c *Collector) LogQuery(ctx context.Context, curve observed.Curve, w telemetry.Window) string {
	source, err := telemetry.Pick(c.logs, curve.Datasource)
	if err != nil {
		return ""
	}
	filter := *curve.Logs
	filter.Scope = c.selector.Scope
	result, ok := ask(ctx, c.forExtras(), telemetry.Logs, func() (telemetry.Result[[]telemetry.LogLine], error) {
		return source.SearchLogs(ctx, filter, w, 1)
	})
	if !ok {
		return ""
	}
	return result.Query
}

// Profiles reads the CPU and memory profiles of a few services.
func (c *Collector) Profiles(ctx context.Context, f observed.Frame, services []diagnose.Entity) []observed.Profiles {
	if len(services) == 0 && len(c.profiles) > 0 {
		c.note(telemetry.Profiles, "read only for suspects, and there were none")
	}
	return slices.Concat(mapEach(services, func(service diagnose.Entity) []observed.Profiles {
		for _, source := range c.profiles {
			if found := c.profilesOf(ctx, source, f, service); len(found) > 0 {
				return found
			}
		}
		return nil
	})...)
}

func (c *Collector) profilesOf(ctx context.Context, source telemetry.ProfileSource, f observed.Frame, service diagnose.Entity) (found []observed.Profiles) {
	s, sel := c.on(source, len(c.profiles)).forExtras(), c.selector.Only(service.Name)
	types, ok := ask(ctx, s, telemetry.Profiles, func() (telemetry.Result[[]telemetry.ProfileType], error) {
		return source.ProfileTypes(ctx, sel, f[observed.During])
	})
	if ok && len(types.Data) == 0 {
		s.note(telemetry.Profiles, "none for %s", service.Name)
	}
	for _, wanted := range []string{"cpu", "inuse_space"} {
		i := slices.IndexFunc(types.Data, func(t telemetry.ProfileType) bool { return t.Name == wanted })
		if i < 0 {
			continue
		}
		p := observed.Profiles{Service: service, Type: types.Data[i]}
		for _, side := range observed.Sides {
			result, _ := ask(ctx, s, telemetry.Profiles, func() (telemetry.Result[telemetry.Profile], error) {
				return source.Profile(ctx, telemetry.ProfileFilter{Selector: sel, Type: p.Type.ID}, f[side])
			})
			p.Sides[side], p.Meta = result.Data, result.Meta
		}
		found = append(found, p)
	}
	return found
}
