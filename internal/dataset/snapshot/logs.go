package snapshot

import (
	"context"
	"encoding/hex"
	"maps"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"srelens/internal/telemetry"
)

const maxLogSearches = 1200

func (c *copier) logs(ctx context.Context, source telemetry.LogSource) error {
	step := c.Window.Step(countSteps)
	var counts []telemetry.Series
	for _, level := range append(slices.Sorted(maps.Keys(telemetry.LevelSpellings)), telemetry.LevelUnknown) {
		// One level at a time, since a count may have only so many groups.
		r, err := source.CountLogs(ctx, telemetry.LogFilter{Selector: c.selector(), Levels: []telemetry.Level{level}},
			telemetry.Grouping{Window: c.Window, By: []string{telemetry.FieldService, telemetry.FieldLevel}, Step: step})
		if err != nil {
			return err
		}
		c.keepWarnings(r.Meta)
		counts = append(counts, r.Data...)
	}
	draws := plan{window: c.Window, step: step, quota: c.LogLines, page: telemetry.SafeLogLines, draws: maxLogSearches}.of(counts)
	err := fetch(c, draws, func(d draw) (telemetry.Result[[]telemetry.LogLine], error) {
		f := telemetry.LogFilter{Selector: c.selectorOf(d.group), Levels: []telemetry.Level{telemetry.ParseLevel(d.group[telemetry.FieldLevel])}}
		return source.SearchLogs(ctx, f, d.window, d.limit)
	}, func(_ draw, lines []telemetry.LogLine) error {
		if len(lines) == 0 {
			return nil
		}
		c.Count += len(lines)
		return c.sink.Logs(logBatch(lines))
	})
	if all := total(counts); c.Count < all {
		c.sampled("%d of %d lines were saved, at a rate of its own for each service and level", c.Count, all)
	}
	return err
}

var severities = map[telemetry.Level]plog.SeverityNumber{
	telemetry.LevelDebug: plog.SeverityNumberDebug,
	telemetry.LevelInfo:  plog.SeverityNumberInfo,
	telemetry.LevelWarn:  plog.SeverityNumberWarn,
	telemetry.LevelError: plog.SeverityNumberError,
}

// logBatch takes the lines of one service, newest first.
func logBatch(lines []telemetry.LogLine) plog.Logs {
	batch := plog.NewLogs()
	resource := batch.ResourceLogs().AppendEmpty()
	putAll(resource.Resource().Attributes(), telemetry.Labels{serviceName: lines[0].Service})
	records := resource.ScopeLogs().AppendEmpty().LogRecords()
	for _, line := range slices.Backward(lines) {
		record := records.AppendEmpty()
		record.SetTimestamp(pcommon.NewTimestampFromTime(line.Time))
		record.Body().SetStr(line.Message)
		record.SetTraceID(fromHex[pcommon.TraceID](line.TraceID))
		if severity, ok := severities[line.Level]; ok {
			record.SetSeverityNumber(severity)
			record.SetSeverityText(string(line.Level))
		}
		putAll(record.Attributes(), line.Fields)
		record.Attributes().RemoveIf(func(name string, _ pcommon.Value) bool { // it would hide the canonical name
			return name == serviceName || name == serviceLabel
		})
	}
	return batch
}

const serviceName, serviceLabel = "service.name", "service_name"

func putAll(attributes pcommon.Map, labels telemetry.Labels) {
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if labels[name] != "" {
			attributes.PutStr(name, labels[name])
		}
	}
}

// fromHex reads an id as sources give it, and leaves a missing one empty.
func fromHex[ID pcommon.TraceID | pcommon.SpanID](text string) (id ID) {
	if raw, _ := hex.DecodeString(text); len(raw) == len(id) {
		return ID(raw)
	}
	return id
}
