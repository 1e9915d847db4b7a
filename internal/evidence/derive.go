package evidence

import "slices"

// This file works out what follows from stated values. Each function combines only
// values that belong together: among all pairs, almost any figure could be found.

// compared returns the ratios and differences of each value and the next few of its kind.
func compared(values []value, neighbours int) []value {
	var all []value
	for i, a := range values {
		paired := 0
		for _, b := range values[i+1:] {
			if b.kind == a.kind && a.amount != b.amount && paired < neighbours {
				paired++
				all = append(all, compare(a.kind, min(a.amount, b.amount), max(a.amount, b.amount))...)
			}
		}
	}
	return all
}

func compare(k kind, low, high float64) []value {
	if low == 0 {
		return nil
	}
	change := func(k kind, amount float64) value { return value{kind: k, amount: amount, derived: true, change: true} }
	all := []value{derived(factor, high/low), change(k, high-low), change(share, high/low-1), change(share, 1-low/high)}
	if k != share && k != factor {
		all = append(all, derived(share, low/high))
	}
	return all
}

// totals returns, for each kind, the sum of the first two values, of the first three, and so on.
func totals(values []value) []value {
	var all []value
	sums := map[kind]float64{}
	for _, v := range values {
		if sums[v.kind] > 0 && v.amount > 0 && v.kind != factor {
			all = append(all, derived(v.kind, sums[v.kind]+v.amount))
		}
		sums[v.kind] += v.amount
	}
	return all
}

// complements returns what each share leaves of the whole, as when a rate of failure is told as one of success.
func complements(values []value) []value {
	var all []value
	for _, v := range values {
		if v.kind == share && v.amount < 1 {
			all = append(all, derived(share, 1-v.amount))
		}
	}
	return all
}

// overTime returns each count as a rate over so many seconds, and each rate as a count.
func overTime(values []value, seconds float64) []value {
	var all []value
	for _, v := range values {
		switch {
		case seconds == 0 || v.amount == 0:
		case v.kind == plain:
			all = append(all, derived(rate, v.amount/seconds))
		case v.kind == rate:
			all = append(all, derived(plain, v.amount*seconds))
		}
	}
	return all
}

// worked returns all that follows from values that a sentence itself shows.
func worked(shown []value) []value {
	shown = shown[:min(len(shown), 8)]
	all := slices.Concat(compared(shown, len(shown)), totals(shown))
	for i, a := range shown {
		all = append(all, totals(shown[i:min(i+2, len(shown))])...)
		for _, b := range shown {
			switch {
			case a.kind == duration && a.amount >= 1:
				all = append(all, overTime([]value{b}, a.amount)...)
			case a.kind == share && a.amount < 1 && b.kind != share && b.kind != factor:
				all = append(all, derived(b.kind, a.amount*b.amount))
			case a.kind == factor && a.amount > 1:
				all = append(all, derived(share, a.amount-1))
			}
		}
	}
	return all
}

// maxRows is how many rows of a table are combined.
const maxRows = 4

// fromTable returns what follows from some rows of a table: within each, between
// them, and between them and the totals of the columns.
func fromTable(rows [][][]value, chosen []int) []value {
	var all []value
	for _, i := range chosen {
		row := slices.Concat(rows[i]...)
		all = append(all, compared(row, 3)...)
	}
	for column := range rows[0] {
		var cells, picked []value
		for i, row := range rows {
			if column < len(row) && len(row[column]) == 1 {
				if cells = append(cells, row[column][0]); slices.Contains(chosen, i) {
					picked = append(picked, row[column][0])
				}
			}
		}
		sums := totals(cells)
		if len(sums) == 0 || len(picked) == 0 {
			continue
		}
		if len(picked) == 1 { // against its nearest rival
			all = append(all, compared([]value{picked[0], cells[0], cells[1]}, 1)...)
		} else {
			all = append(all, compared(picked, maxRows)...)
		}
		whole := sums[len(sums)-1]
		if whole.kind == duration {
			all = append(all, totals(picked)...)
			continue
		}
		all = slices.Concat(all, totals(picked), sums[:min(len(sums), maxRows-1)], []value{whole})
		for _, part := range append(picked, totals(picked)...) {
			all = append(all, derived(whole.kind, whole.amount-part.amount))
			if whole.kind != share {
				all = append(all, derived(share, part.amount/whole.amount))
			}
		}
	}
	return all
}
