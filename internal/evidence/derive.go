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
			if b.kind == a.kind && a.kind != factor && a.amount != b.amount && paired < neighbours {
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
	all := []value{derived(factor, high/low), difference(k, high-low), difference(share, high/low-1)}
	if k != share || high < 2*low {
		all = append(all, difference(share, 1-low/high))
	}
	if k != share {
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

// overTime returns each count as a rate over so many seconds, each rate as a count,
// either as the time between two, and each size by the minute.
func overTime(values []value, seconds float64) []value {
	var all []value
	for _, v := range values {
		switch {
		case seconds == 0 || v.amount == 0:
		case v.kind == plain:
			all = append(all, derived(rate, v.amount/seconds), difference(duration, seconds/v.amount))
		case v.kind == rate:
			all = append(all, derived(plain, v.amount*seconds), difference(duration, 1/v.amount))
		case v.kind == size:
			all = append(all, difference(size, v.amount*60/seconds))
		}
	}
	return all
}

// reciprocals returns the 5 of "1 in 5" for each share.
func reciprocals(values []value) []value {
	var all []value
	for _, v := range values {
		if v.kind == share && v.amount > 0 {
			all = append(all, derived(plain, 1/v.amount))
		}
	}
	return all
}

// maxOperands is how many of a sentence's figures are combined.
const maxOperands = 8

// worked returns what follows from the values that a sentence shows, with each other
// and with those recalled from before it. These pair up only where it shows few.
func worked(shown, recalled []value) []value {
	shown = firstOf(shown, maxOperands)
	operands, firsts := slices.Concat(shown, recalled), len(shown)
	if firsts < 2 {
		firsts = len(operands)
	}
	all := append(totals(shown), totals(operands[:firsts])...)
	for i, a := range operands[:firsts] {
		if a.kind == factor && a.amount > 1 {
			all = append(all, derived(share, a.amount-1))
		}
		for _, b := range operands[i+1:] {
			all = slices.Concat(all, compared([]value{a, b}, 1), totals([]value{a, b}), product(a, b), product(b, a))
		}
	}
	return all
}

// product returns b over a time, a share of b, or b for each a.
func product(a, b value) []value {
	switch {
	case a.kind == duration && a.amount >= 1:
		return overTime([]value{b}, a.amount)
	case a.kind == share && a.amount > 0 && b.kind == size: // and the whole that b is that share of
		return []value{derived(size, a.amount*b.amount), derived(size, b.amount/a.amount)}
	case a.kind == b.kind && (a.kind == plain || a.kind == rate) && a.amount > 0 && b.amount > a.amount: // "3 calls for each request"
		return []value{difference(plain, b.amount/a.amount)}
	case a.kind == share && a.amount < 1 && b.kind != share && b.kind != factor:
		return []value{derived(b.kind, a.amount*b.amount)}
	default:
		return nil
	}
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
		for i := range picked {
			all = append(all, totals(picked[i:])...)
		}
		whole := sums[len(sums)-1]
		if whole.kind == duration {
			continue // times of different rows make no whole
		}
		all = slices.Concat(all, firstOf(sums, maxRows-1), []value{whole})
		for _, part := range append(picked, totals(picked)...) {
			all = append(all, derived(whole.kind, whole.amount-part.amount))
			if whole.kind != share {
				all = append(all, derived(share, part.amount/whole.amount))
			}
		}
	}
	return all
}
