package loki

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/prometheus/model/labels"

	"srelens/internal/analysis/promexpr"
	"srelens/internal/source/logbody"
	"srelens/internal/telemetry"
)

// pipeline collects the parts of a query, and writes the cheap stages first.
type pipeline struct {
	layout
	matchers []*labels.Matcher // for the stream selector
	early    string            // stages that need no parser
	parse    bool
	late     string
	leveled  bool // late sets levelLabel
}

func (p *pipeline) String() string { return p.early + p.parserIf(p.parse) + p.late }

// dropErrors keeps one malformed line from failing a whole count.
const dropErrors = " | drop __error__, __error_details__"

func (l layout) parserIf(needed bool) string {
	if !needed {
		return ""
	}
	return map[Parser]string{ParserJSON: " | json" + dropErrors, ParserLogfmt: " | logfmt", ParserMixed: " | json | logfmt" + dropErrors}[l.parser]
}

// expose makes fields readable: grouping by an unparsed one fails silently.
func (p *pipeline) expose(fields []string) {
	for _, field := range fields {
		if field == telemetry.FieldLevel {
			p.exposeLevel()
		} else if field != telemetry.FieldService && slices.ContainsFunc(p.labelsOf(field), p.mayBeInline) {
			p.parse = true
		}
	}
}

// filter adds a stage that keeps the lines which pass all matchers of any alternative.
func (p *pipeline) filter(alternatives [][]*labels.Matcher) {
	parse := false
	choices := make([]string, len(alternatives))
	for i, matchers := range alternatives {
		anchored := make([]*labels.Matcher, len(matchers))
		for j, m := range matchers {
			anchored[j] = anchor(m)
			parse = parse || p.mayBeInline(m.Name)
		}
		choices[i] = join(anchored, " and ")
		if len(matchers) > 1 {
			choices[i] = "(" + choices[i] + ")"
		}
	}
	stage := " | " + strings.Join(choices, " or ")
	if parse {
		p.parse, p.late = true, p.late+stage
	} else {
		p.early += stage
	}
}

// anchor spells out that a pattern must match the whole value. Without it,
// Loki's shortcuts take "a.*" as "contains a" and "a|" as "anything".
func anchor(m *labels.Matcher) *labels.Matcher {
	if m.Type == labels.MatchEqual || m.Type == labels.MatchNotEqual {
		return m
	}
	return &labels.Matcher{Type: m.Type, Name: m.Name, Value: "^(?s:" + m.Value + ")$"}
}

// where applies a condition to the first of names that a line has.
func (p *pipeline) where(names []string, op telemetry.Op, value string) error {
	field := strings.Join(names, " or ")
	under := telemetry.Conventions{ScopeLabels: map[string][]string{field: names}}
	alternatives, err := promexpr.Matchers(under, telemetry.Selector{}.And(field, op, value))
	if err == nil {
		p.filter(alternatives)
	}
	return err
}

func (p *pipeline) match(m telemetry.Match) error {
	if m.Field == telemetry.FieldLevel {
		return p.matchLevel(m)
	}
	names := p.labelsOf(m.Field)
	// Other streams may keep the field in their lines, so the selector only narrows.
	if m.Op == telemetry.Equal && p.indexed[names[0]] {
		p.matchers = append(p.matchers, valueOrAbsent(names[0], m.Value))
	}
	return p.where(names, m.Op, m.Value)
}

// trace looks in fields, because OTLP keeps the id out of the line. Loggers may
// write it without its leading zeros.
func (p *pipeline) trace(id string) error {
	if id == "" {
		return nil
	}
	id, err := telemetry.ParseTraceID(id)
	if err != nil {
		return err
	}
	var alternatives [][]*labels.Matcher
	for _, key := range logbody.TraceKeys {
		if key == logbody.TraceKeys[0] || p.metadata[key] || p.parser != ParserNone {
			alternatives = append(alternatives, []*labels.Matcher{{Type: labels.MatchRegexp, Name: key, Value: "(?i)0*" + strings.TrimLeft(id, "0")}})
		}
	}
	p.filter(alternatives)
	return nil
}

// messageLabel holds a line's message while it is being tested.
const messageLabel = "srelens_message"

// verbatim matches text that neither JSON nor logfmt escapes.
var verbatim = regexp.MustCompile(`[A-Za-z0-9 _.:-]+`)

// message tests the line where it is the message. Otherwise it tests the parsed
// message, since the line also holds other fields and escapes its quotes.
func (p *pipeline) message(f telemetry.LogFilter) error {
	type test struct {
		pattern string
		wanted  bool
	}
	var tests []test
	for _, text := range f.Contains {
		tests = append(tests, test{anyCase(text), true})
	}
	for _, text := range f.Excludes {
		tests = append(tests, test{anyCase(text), false})
	}
	if f.Regexp != "" {
		if _, err := regexp.Compile(f.Regexp); err != nil {
			return telemetry.Errorf(telemetry.Invalid, "the message's regular expression: %w", err)
		}
		// The anchor keeps Loki from its shortcuts, which read "a.*(b|c)" as "ab|ac".
		tests = append(tests, test{"^(?s:.*)(?:" + f.Regexp + ")", true})
	}
	if p.parser == ParserNone || len(tests) == 0 {
		for _, t := range tests {
			p.early += lineFilter(t.pattern, t.wanted)
		}
		return nil
	}
	for _, text := range f.Contains {
		if runs := verbatim.FindAllString(text, -1); len(runs) > 0 {
			p.early += lineFilter(anyCase(slices.MaxFunc(runs, func(a, b string) int { return len(a) - len(b) })), true)
		}
	}
	p.parse = true
	p.late += fmt.Sprintf(` | label_format %s="{{or .%s __line__}}"`, messageLabel, strings.Join(logbody.MessageKeys, " ."))
	for _, t := range tests {
		p.late += " | " + messageLabel + map[bool]string{true: "=~", false: "!~"}[t.wanted] + strconv.Quote("^(?s:.*)(?:"+t.pattern+")(?s:.*)$")
	}
	p.late += " | drop " + messageLabel
	return nil
}

func anyCase(text string) string {
	return "(?i)" + regexp.QuoteMeta(strings.ToValidUTF8(text, "\uFFFD"))
}

func lineFilter(pattern string, wanted bool) string {
	if wanted {
		return " |~ " + strconv.Quote(pattern)
	}
	return " !~ " + strconv.Quote(pattern)
}
