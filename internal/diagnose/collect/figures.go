package collect

import (
	"context"
	"encoding/json"
	"slices"

	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

// Reread reads the figures of the request's earlier cause for its window.
func (c *Collector) Reread(ctx context.Context) []observed.Reread {
	w := c.request.Window
	return mapEach(c.request.Figures, func(figure diagnose.Figure) observed.Reread {
		var curve observed.Curve
		if json.Unmarshal(figure.Curve, &curve) != nil {
			return observed.Reread{}
		}
		mean := func(w telemetry.Window) *float64 {
			return observed.Known(observed.MeanIn(c.reread(ctx, curve, w).Points, w))
		}
		read := c.reread(ctx, curve, w)
		read.Now = observed.Known(observed.MeanIn(read.Points, telemetry.Window{From: w.To}.Before(max(diagnose.Latest, curve.Step))))
		if figure.Then == nil {
			read.Before, read.Then = mean(c.request.Baseline), mean(figure.During)
		}
		return read
	})
}

func (c *Collector) reread(ctx context.Context, curve observed.Curve, w telemetry.Window) (read observed.Reread) {
	step := max(curve.Step, w.Step(2*framePoints))
	switch s := curve.Series; {
	case w.Empty():
	case s != nil:
		i := slices.IndexFunc(c.metrics, func(r *metricReader) bool { return r.source.Info().UID == curve.Datasource })
		if i < 0 {
			break
		}
		r := c.metrics[i]
		for _, got := range r.asExtra().read(ctx, []reading{{s.Query, r.selectorOf(s)}}, timeline{ranges: []telemetry.Window{w}, anchor: w.From, step: step}) {
			if got.Subject == s.Subject && got.Quantity == s.Quantity {
				read = observed.Reread{Signal: telemetry.Metrics, Meta: got.Meta, Points: got.Points}
			}
		}
	case curve.Logs != nil:
		read.Signal = telemetry.Logs
		read.Points, read.Meta = c.followEvents(ctx, curve, w, step)
	case curve.Spans != nil:
		read.Signal = telemetry.Traces
		read.Points, read.Meta = c.followEvents(ctx, curve, w, step)
		if curve.Spans.ErrorsOnly {
			curve.Spans = new(*curve.Spans)
			curve.Spans.ErrorsOnly = false
			all, _ := c.followEvents(ctx, curve, w, step)
			read.Points = shareOf(read.Points, all)
		}
	}
	return read
}

// shareOf takes two lines on the same steps, and leaves out those in which the whole is zero.
func shareOf(part, whole []telemetry.Point) (share []telemetry.Point) {
	for i := range min(len(part), len(whole)) {
		if whole[i].Value > 0 {
			share = append(share, telemetry.Point{Time: whole[i].Time, Value: part[i].Value / whole[i].Value})
		}
	}
	return share
}
