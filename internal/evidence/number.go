package evidence

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// number is a written amount, with the range of those that round to it.
type number struct{ written, low, high float64 }

var (
	grouped    = regexp.MustCompile(`^[1-9]\d{0,2}(?:(?:,\d{3})+(?:\.\d+)?|\.\d{3}|(?:` + gap + `\d{3})+)$`)
	separators = strings.NewReplacer(",", "", " ", "", "\u00a0", "", "\u202f", "")
)

// readNumber returns the readings of some digits. A comma or a point before three digits may mark thousands or decimals.
func readNumber(digits string, times float64) []number {
	readings := []string{strings.Replace(digits, ",", ".", 1)}
	if grouped.MatchString(digits) {
		if whole := separators.Replace(digits); whole != digits {
			readings = []string{whole, readings[0]}
		} else {
			readings = append(readings, strings.Replace(digits, ".", "", 1))
		}
	}
	var numbers []number
	for _, reading := range readings {
		if written, err := strconv.ParseFloat(reading, 64); err == nil {
			down, up := rounding(reading, written)
			numbers = append(numbers, number{written * times, (written - down) * times, (written + up) * times})
		}
	}
	return numbers
}

// rounding returns how far below and above a written number the truth may lie:
// half of its last digit, or a whole one where digits may have been cut off.
// Trailing zeros may or may not count, so they earn at most 7%.
func rounding(digits string, written float64) (down, up float64) {
	if strings.Contains(digits, "e") {
		return written * 0.005, written * 0.005
	}
	_, decimals, _ := strings.Cut(digits, ".")
	step := math.Pow10(-len(decimals))
	if zeros := len(digits) - len(strings.TrimRight(digits, "0")); decimals == "" && zeros > 0 {
		down = max(0.5, min(0.5*math.Pow10(zeros), written*0.07))
		return down, down
	}
	if written >= 100*step && strings.HasSuffix(digits, "5") { // to the nearest five
		return 2.5 * step, 2.5 * step
	}
	if written >= 10*step {
		return step / 2, step * 0.99
	}
	return step / 2, step / 2
}

// widen allows for "about": up to 13% around a number of one digit, 6% around one of two, and else 2%.
func (f *figure) widen() {
	f.numbers = slices.Clone(f.numbers)
	for i, n := range f.numbers {
		slack := n.written * 0.02
		if n.written > 0 && hasDigits(n.written, 1) {
			slack = min(n.written*0.13, math.Pow10(int(math.Floor(math.Log10(n.written))))*0.6)
		} else if hasDigits(n.written, 2) {
			slack = n.written * 0.06
		}
		f.numbers[i].low, f.numbers[i].high = min(n.low, n.written-slack), max(n.high, n.written+slack)
	}
}

// hasDigits reports whether so many significant digits are enough to write v.
func hasDigits(v float64, digits int) bool {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64) // it reads its own output
	return rounded == v
}
