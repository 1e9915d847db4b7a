package evidence

import (
	"math"
	"slices"
	"strings"
)

// kind is what a figure measures. Each has one base unit.
type kind int

const (
	plain    kind = iota
	share         // 1 is 100%
	factor        // so many times
	duration      // seconds
	size          // bytes
	rate          // per second
)

// value is an amount that the evidence states, or that follows from it.
type value struct {
	kind    kind
	amount  float64 // in the base unit
	bare    bool    // a number alone, as a raw query gives, or a column whose name has the unit
	derived bool
	// change marks a difference. It matches no figure that reads as a measurement.
	change bool
}

func derived(k kind, amount float64) value { return value{kind: k, amount: amount, derived: true} }

func difference(k kind, amount float64) value {
	return value{kind: k, amount: amount, derived: true, change: true}
}

// unit is one way to read a number.
type unit struct {
	kind  kind
	scale float64 // to the base unit
}

// figure is a number as a text writes it. Signs are dropped: prose says "fell by".
type figure struct {
	text string
	// numbers and units hold every reading, the likeliest first. 1.992 is two
	// numbers in German, and "MB" and "times" are two units each.
	numbers []number
	units   []unit
	bare    bool // it has no unit that we know, and counts nothing

	level   bool // it reads as a measurement: "to 30 ms", but not "by 30 ms"
	epithet bool // "a 30-day target"
	side    int  // 1 in "over 5%", and -1 in "under 5%"
	period  bool // "the last 2 hours"
	things  bool // "3 services"
}

func (f figure) value() value {
	return value{kind: f.units[0].kind, amount: f.numbers[0].written * f.units[0].scale}
}

// usualUnits are those that a table's heading, or a word that we do not know, may give a bare number.
var usualUnits = []unit{{plain, 1}, {share, 0.01}, {share, 1}, {factor, 1}, {duration, 1e-3}, {duration, 1}, {duration, 60}, {size, 1 << 20}, {size, 1 << 30}, {rate, 1}}

// reads reports whether any reading of f in the kind of v passes a test, which gets v in the written unit.
func (f figure) reads(v value, test func(n number, amount float64) bool) bool {
	if v.change && f.level {
		return false
	}
	units := f.units
	switch {
	case v.derived && units[0].kind == factor && (strings.HasSuffix(f.text, "x") || strings.HasSuffix(f.text, "×")):
		units = units[:1] // too rarely a count to be a sum of counts
	case v.derived:
	case f.bare:
		units = usualUnits
	case v.bare && units[0].kind != plain:
		units = []unit{{plain, units[0].scale}, {plain, units[len(units)-1].scale}, {plain, 1}}
		if f.units[0].kind == share {
			units = units[:1]
		}
	}
	return slices.ContainsFunc(units, func(u unit) bool {
		return u.kind == v.kind && slices.ContainsFunc(f.numbers, func(n number) bool { return test(n, v.amount/u.scale) })
	})
}

// matches reports whether f is a fair way to write v.
func (f figure) matches(v value) bool {
	return f.reads(v, func(n number, amount float64) bool {
		if v.derived { // its operands were rounded, but whoever works a figure out does not cut it off
			return math.Abs(amount-n.written) <= n.written-n.low+amount*0.003
		}
		return amount*(1+1e-9) >= n.low && amount*(1-1e-9) <= n.high
	})
}

// copies reports whether f is v to the last digit, in the same kind of unit.
func (f figure) copies(v value) bool {
	return (f.units[0].kind == v.kind || f.bare) && f.reads(v, func(n number, amount float64) bool { return math.Abs(amount-n.written) <= amount*1e-9 })
}

// bounds reports whether v lies on the side of f that its words give, and at most so many times beyond it.
func (f figure) bounds(v value, times float64) bool {
	return f.side != 0 && f.units[0].kind == v.kind && f.reads(v, func(n number, amount float64) bool {
		ratio := math.Pow(amount/n.written, float64(f.side))
		return ratio >= 1 && ratio <= times
	})
}
