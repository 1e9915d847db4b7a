package observe

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"srelens/internal/assistant/tool"
	"srelens/internal/telemetry"
)

// dominantShare is the share of a change above which one service is looked at alone.
const dominantShare = 0.7

// split breaks q down by fields, or else by the usual ones. In that case it also
// names the service that has most of the change, if one of several does.
func (c *call) split(ctx context.Context, q quantity, fields []string) (_ tool.Result, leading string, err error) {
	if c.baseline.IsZero() {
		return tool.Result{}, "", invalid("a change needs a baseline, but the data covers only %s; set from and to to a later part of it", c.Coverage.In(c.zone()))
	}
	chosen := len(fields) > 0
	if !chosen {
		if fields, err = c.fieldsToTry(ctx, q); err != nil {
			return tool.Result{}, "", err
		}
	}
	splits, err := c.readSplits(ctx, q, fields)
	if err != nil {
		return tool.Result{}, "", err
	}
	if splits[0].nothing() {
		return c.empty(ctx, splits[0].meta, q.probe.explain), "", nil
	}
	if baseline := c.baseline; len(splits[0].before) == 0 && !q.probe.quietBaseline(ctx) {
		return tool.Result{}, "", invalid("a change needs a baseline, but no data could be read for %s; set compare to a time that has some", baseline)
	}
	if !chosen {
		splits, leading = informative(splits)
	}
	return c.rankSplits(ctx, q, splits), leading, nil
}

func (c *call) fieldsToTry(ctx context.Context, q quantity) ([]string, error) {
	listed, err := c.source.Fields(ctx, q.probe.base, c.window)
	fields := q.fields(listed.Data)
	if len(fields) > maxConditions {
		c.notChecked = append(c.notChecked, "the labels "+clip(strings.Join(fields[maxConditions:], ", ")))
	}
	return fields[:min(len(fields), maxConditions)], err
}

// informative drops the splits that would mislead. Across services a version or
// a pod only restates the service, and so does every label once one service
// leads. A place counts only if it explains more than any service does: the
// nodes of a failing service would otherwise look guilty.
func informative(splits []split) (kept []split, leading string) {
	services := splits[0].contributions()
	several := splits[0].field == telemetry.FieldService && len(services) > 1
	if several && splits[0].moved() && services[0].Share >= dominantShare && services[0].Value != noLabel {
		return splits[:1], services[0].Value
	}
	return append(splits[:1], slices.DeleteFunc(splits[1:], func(s split) bool {
		list := s.contributions()
		if len(list) < 2 {
			return len(list) == 0 || list[0].Value == noLabel
		}
		restates := versionField.MatchString(s.field) || instanceField.MatchString(s.field)
		place := nodeField.MatchString(s.field) || zoneField.MatchString(s.field)
		return several && (restates || (place && explainsLess(standout(list), standout(services))))
	})...), ""
}

func explainsLess(place, service contribution) bool {
	return place.Excess() >= minExcessShare && place.Excess() < service.Excess()
}

// readSplits returns the splits that could be read, and fails if none could.
func (c *call) readSplits(ctx context.Context, q quantity, fields []string) ([]split, error) {
	splits := make([]split, len(fields))
	for i, field := range fields {
		splits[i].field = field
	}
	errs := inParallel(splits, func(s *split) (err error) {
		var now, then telemetry.Meta
		if s.after, now, err = q.read(ctx, c.window, s.field); err == nil {
			s.before, then, err = q.read(ctx, c.baseline, s.field)
		}
		s.meta = merge(now, then)
		return err
	})
	var read []split
	for i, s := range splits {
		if !c.skipped("the split by "+fields[i], errs[i]) {
			read = append(read, s)
		}
	}
	if len(read) == 0 {
		return nil, cmp.Or(errs...)
	}
	return read, nil
}
