package observe

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"srelens/internal/analysis/attribution"
	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

const (
	valuesPerField = 3
	// noiseShare is the relative change below which shares of it are mostly noise.
	noiseShare = 0.1
	// minExcessShare is by how much a value's share of a change must pass its earlier share.
	minExcessShare = 0.2
)

type portions = attribution.Portions

func portionsOf(amounts, weights map[string]float64, scale float64) portions {
	p := portions{}
	for value, amount := range amounts {
		if weights == nil || weights[value] > 0 {
			p[value] = attribution.Portion{Amount: amount * scale, Weight: weights[value]}
		}
	}
	return p
}

// split is a quantity by the values of one field, before and after.
type split struct {
	field         string
	before, after portions
	meta          telemetry.Meta
}

func (s split) nothing() bool { return len(s.before)+len(s.after) == 0 }

func (s split) moved() bool { return moved(s.before.Whole().Level(), s.after.Whole().Level()) > 0 }

// contribution is one value's part in a change, with the field that it belongs to.
type contribution struct {
	attribution.Contribution
	field string
}

// contributions lists the largest share first.
func (s split) contributions() (list []contribution) {
	for _, c := range attribution.Contributions(s.before, s.after) {
		list = append(list, contribution{c, s.field})
	}
	return list
}

// standout returns the value with the largest excess. Lacking the label is no value.
func standout(list []contribution) contribution {
	named := slices.DeleteFunc(slices.Clone(list), func(c contribution) bool { return c.Value == noLabel })
	return slices.MaxFunc(named, func(a, b contribution) int { return cmp.Compare(a.Excess(), b.Excess()) })
}

func (c *call) rankSplits(ctx context.Context, q quantity, splits []split) tool.Result {
	var ranked [][]contribution
	var common []string
	var metas []telemetry.Meta
	for _, s := range splits {
		metas = append(metas, s.meta)
		switch list := s.contributions(); {
		case len(list) > 1:
			ranked = append(ranked, list)
		case len(list) == 1 && list[0].Value == noLabel:
			c.note(fmt.Sprintf("None of this data has %s.", s.field))
			q.probe.checkGroups(ctx, nil, []string{s.field})
		case len(list) == 1:
			common = append(common, s.field+"="+clip(list[0].Value))
		}
	}
	// Shares are compared in steps of 5%. Fields that explain about as much keep their order, the likelier cause first.
	slices.SortStableFunc(ranked, func(a, b []contribution) int {
		return cmp.Compare(math.Round(20*standout(b).Excess()), math.Round(20*standout(a).Excess()))
	})
	before, after := splits[0].before.Whole().Level(), splits[0].after.Whole().Level()
	moved := splits[0].moved()
	summary := fmt.Sprintf("%s went from %s to %s (%s).", capital(q.title), q.format(before), q.format(after), change(before, after))
	if len(common) > 0 {
		summary += " All of it has " + strings.Join(common, ", ") + "."
	}
	e := c.evidence(sentences(summary, explainers(ranked, moved)), metas...)
	if e.Baseline = c.baseline; len(ranked) > 0 {
		var values []string
		for _, part := range ranked[0] {
			values = append(values, part.Value)
		}
		e.Query = splits[slices.IndexFunc(splits, func(s split) bool { return s.field == ranked[0][0].field })].meta.Query
		e.Chart, e.Table = q.chart(ctx, ranked[0][0].field, values), contributionTable(q, ranked, moved)
	}
	return tool.Result{Evidence: []evidence.Evidence{e}}
}

func explainers(ranked [][]contribution, moved bool) string {
	if !moved {
		return "That is little change, so no shares of it are given."
	}
	var named, even []string
	for _, list := range ranked {
		if top := standout(list); top.Excess() >= minExcessShare {
			named = append(named, fmt.Sprintf("%s=%s has %s (usually %s)", top.field, clip(top.Value), percent(top.Share, 1), percent(top.Usual, 1)))
		} else {
			even = append(even, top.field)
		}
	}
	var text string
	if len(named) > 0 {
		text = "Of the change, " + strings.Join(named, "; ") + "."
	}
	if len(even) > 0 {
		text = sentences(text, "No value stands out for "+strings.Join(even, ", ")+".")
	}
	return text
}

func contributionTable(q quantity, ranked [][]contribution, moved bool) *evidence.Table {
	var shown, rest []contribution
	for _, list := range ranked {
		// Values that fell matter too: they show that one replaced another.
		slices.SortStableFunc(list[1:], func(a, b contribution) int { return cmp.Compare(math.Abs(b.Share), math.Abs(a.Share)) })
		n := min(len(list), max(valuesPerField, tableRows/len(ranked)))
		if len(shown) >= tableRows/2 && standout(list).Excess() < minExcessShare {
			n = 0
		}
		shown, rest = append(shown, list[:n]...), append(rest, list[n:]...)
	}
	level := func(p attribution.Portion) string {
		if p == (attribution.Portion{}) { // zero for a count, but unknown for a mean
			return "none"
		}
		return q.format(p.Level())
	}
	return tableOf([]string{"label", "before", "after", "share of change", "usual share"}, append(shown, rest...), len(shown), func(c contribution) []string {
		row := []string{c.field + "=" + clip(c.Value), level(c.Before), level(c.After), "", percent(c.Usual, 1)}
		if moved {
			row[3] = percent(c.Share, 1)
		}
		return row
	})
}
