package evidence

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"srelens/internal/telemetry"
)

// facts is what one piece of evidence states, in the forms that claims are matched
// with. Reading is slow, so each form waits until a claim needs it.
type facts struct {
	Evidence
	words    func() string // see wordsOf
	clocks   func() []clock
	services func() []string
	prose    func() [][]value   // by sentence
	cells    func() [][][]value // by row and column
	stated   func() []value     // all of both
}

func textFacts(text string) *facts { return factsOf(Evidence{Summary: text}) }

func factsOf(e Evidence) *facts {
	f := &facts{Evidence: e}
	if f.Table == nil {
		f.Table = &Table{}
	}
	f.words = sync.OnceValue(func() string {
		names := []string{f.text(), f.Query, f.Datasource, f.Scope.String()}
		for _, bar := range f.Waterfall {
			names = append(names, bar.Service, bar.Name)
		}
		return wordsOf(strings.Join(append(names, f.windows()), "\n"))
	})
	f.clocks = sync.OnceValue(func() []clock { return clocksIn(f.text() + "\n" + f.windows()) })
	f.services, f.prose, f.cells = sync.OnceValue(f.readServices), sync.OnceValue(f.readProse), sync.OnceValue(f.readCells)
	f.stated = sync.OnceValue(func() []value {
		return slices.Concat(slices.Concat(f.prose()...), slices.Concat(slices.Concat(f.cells()...)...))
	})
	return f
}

func (f *facts) text() string {
	lines := append([]string{f.Summary, strings.Join(f.Table.Columns, " | ")}, f.Warnings...)
	for _, row := range f.Table.Rows {
		lines = append(lines, strings.Join(row, " | "))
	}
	return strings.Join(lines, "\n")
}

func (f *facts) windows() string {
	var text string
	for _, w := range []telemetry.Window{f.Window, f.Baseline} {
		if !w.IsZero() {
			text += w.String() + "\n"
		}
	}
	return text
}

var serviceMention = regexp.MustCompile(`^([a-z][\w.-]*): |(?:\bservice\w*|service\.name) ?=~? ?"(?:\(\.\*/\)\?)?([\w.-]+)"`)

func (f *facts) readServices() (services []string) {
	for _, match := range serviceMention.FindAllStringSubmatch(f.Summary+"\n"+f.Query, -1) {
		services = append(services, match[1]+match[2])
	}
	column := slices.Index(f.Table.Columns, "service")
	for _, row := range f.Table.Rows {
		if column >= 0 && column < len(row) {
			services = append(services, row[column])
		}
	}
	for _, bar := range f.Waterfall {
		services = append(services, bar.Service)
	}
	return services
}

func (f *facts) readProse() (all [][]value) {
	for line := range strings.Lines(strings.Join(append([]string{f.Summary}, f.Warnings...), "\n")) {
		for _, sentence := range splitLine(line) {
			if values := valuesIn(sentence); len(values) > 0 {
				all = append(all, values)
			}
		}
	}
	return all
}

func (f *facts) readCells() [][][]value {
	rows := make([][][]value, len(f.Table.Rows))
	for i, row := range f.Table.Rows {
		for _, cell := range row {
			rows[i] = append(rows[i], valuesIn(cell))
		}
	}
	return rows
}

// headline returns the figures of the first sentence that has any.
func (f *facts) headline() []value {
	if prose := f.prose(); len(prose) > 0 {
		return prose[0]
	}
	return nil
}

// derived returns what follows from the evidence, for a sentence about the chosen rows.
func (f *facts) derived(chosen []int) []value {
	var all []value
	for _, sentence := range f.prose() {
		all = append(all, compared(sentence, 2)...)
	}
	leading := slices.Clone(f.headline())
	if len(chosen) > 0 {
		all = append(all, fromTable(f.cells(), chosen)...)
		for _, i := range chosen {
			row := slices.Concat(f.cells()[i]...)
			for _, total := range firstOf(f.headline(), 2) { // a row's part of the total
				if j := slices.IndexFunc(row, func(v value) bool { return v.kind == total.kind && v.amount > 0 }); j >= 0 {
					all = append(all, compared([]value{row[j], total}, 1)...)
				}
			}
			leading = append(leading, firstOf(row, 2)...)
		}
	}
	all = append(all, overTime(leading, f.Window.Duration().Seconds())...)
	all = append(all, derived(duration, f.Window.Duration().Seconds()), derived(duration, f.Baseline.Duration().Seconds()))
	if rows := len(f.Table.Rows) + f.Table.Omitted; rows > 0 {
		all = append(all, derived(plain, float64(rows)))
	}
	if (sources{f}).has("no") || (sources{f}).has("none") {
		all = append(all, derived(plain, 0), derived(share, 0))
	}
	if (sources{f}).has("all") {
		all = append(all, derived(share, 1))
	}
	return all
}

// rowsAbout returns the rows that the first of some sentences is about: those that it
// names, or else those that the others name, or else the first two.
func (f *facts) rowsAbout(sentences []string) []int {
	chosen := f.rowsNamed(sentences[0])
	if len(chosen) == 0 {
		chosen = f.rowsNamed(strings.Join(sentences[1:], " "))
		chosen = append(chosen, firstOf([]int{0, 1}, len(f.Table.Rows))...)
	}
	slices.Sort(chosen)
	return firstOf(slices.Compact(chosen), maxRows)
}

// rowsNamed returns the rows that share a word with text which at most half of them have.
func (f *facts) rowsNamed(text string) (named []int) {
	rows := make([]string, len(f.Table.Rows))
	for i, row := range f.Table.Rows {
		rows[i] = wordsOf(strings.Join(row, " "))
	}
	for word := range strings.FieldsSeq(wordsOf(text)) {
		if len(word) < 3 || unicode.IsDigit(rune(word[0])) {
			continue
		}
		var having []int
		for i, row := range rows {
			if strings.Contains(row, " "+word+" ") {
				having = append(having, i)
			}
		}
		if len(having) <= (len(rows)+1)/2 {
			named = append(named, having...)
		}
	}
	return named
}

var escapes = strings.NewReplacer(`\n`, " ", `\t`, " ")

// wordsOf reduces text to its lower-case words, each between spaces, so that a
// quotation matches whatever became of its punctuation and escapes.
func wordsOf(text string) string {
	words := strings.FieldsFunc(strings.ToLower(escapes.Replace(text)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return " " + strings.Join(words, " ") + " "
}

// sources is the facts that a claim may draw on.
type sources []*facts

// has reports whether the words of text appear, whole and in order.
func (s sources) has(text string) bool {
	words := wordsOf(text)
	if strings.ContainsFunc(words, func(r rune) bool { return r > unicode.MaxLatin1 }) {
		words = strings.TrimSpace(words) // not every script puts spaces between words
	}
	return strings.TrimSpace(words) == "" || s.contains(words)
}

func (s sources) contains(words string) bool {
	return slices.ContainsFunc(s, func(f *facts) bool { return strings.Contains(f.words(), words) })
}

func (s sources) hasService(name string) bool {
	return slices.ContainsFunc(s, func(f *facts) bool { return slices.Contains(f.services(), name) })
}

func (s sources) hasClock(near func(clock) bool) bool {
	return slices.ContainsFunc(s, func(f *facts) bool { return slices.ContainsFunc(f.clocks(), near) })
}

// state reports whether the sources state a value that passes a test.
func (s sources) state(test func(value) bool) bool {
	return slices.ContainsFunc(s, func(f *facts) bool { return slices.ContainsFunc(f.stated(), test) })
}

func (s sources) headlines() (all []value) {
	for _, f := range s {
		all = append(all, f.headline()...)
	}
	return all
}
