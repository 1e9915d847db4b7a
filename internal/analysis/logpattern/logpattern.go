// Package logpattern groups log lines by the statement that wrote them.
package logpattern

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"srelens/internal/telemetry"
)

// Pattern is the lines that one log statement wrote.
type Pattern struct {
	Service string
	Level   telemetry.Level
	// Origin is the logger or the place in the code, where the lines name one.
	Origin string
	// Template is the first line of the message, with Wildcard for what varies.
	Template string
	Lines    []telemetry.LogLine // never empty
}

// Literal returns the longest text that every line of the pattern holds, for
// asking a backend to count them. It is empty when all of the message varies.
func (p Pattern) Literal() string {
	var longest string
	for part := range strings.SplitSeq(strings.TrimSuffix(p.Template, ellipsis), Wildcard) {
		if part = strings.TrimSpace(part); len(part) > len(longest) {
			longest = part
		}
	}
	return longest
}

// header matches what a logger writes before the message of a plain line: times, ids and
// threads around the level, and then perhaps its own name, which is captured.
var header = regexp.MustCompile(`^(?:\[[^\]]*\]|\W)*\[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|SEVERE|FATAL|CRITICAL)\b(?:\[[^\]]*\]|<\*>|[^\w<])*(?:([\w.$<*>]+) *(?::| -) *)?`)

// Stem returns the message up to its first value. Patterns that share a stem
// and an origin are likely one statement that was given different words.
func (p Pattern) Stem() string {
	const shortest = 8 // a message may begin with a value, or with "method="
	logger, message := "", p.Template
	if found := header.FindStringSubmatch(message); found != nil {
		logger, message = found[1]+" ", message[len(found[0]):]
	}
	if end := strings.IndexAny(message[min(shortest, len(message)):], ":=<"); end >= 0 {
		message = message[:shortest+end]
	}
	return logger + message
}

// originFields name the place that wrote a line, as common loggers spell them.
var originFields = []string{"caller", "logger", "logger_name", "logger.name", "code.function.name", "code_function_name"}

func origin(line telemetry.LogLine) string {
	for _, field := range originFields {
		if value := line.Fields[field]; value != "" {
			return value
		}
	}
	return ""
}

type source struct {
	service string
	level   telemetry.Level
	origin  string
}

type key struct {
	source
	text string
}

// shape is the lines whose messages are equal once values are masked.
type shape struct {
	source
	tokens []token
	lines  []int
}

// Group sorts lines into patterns, the most frequent first. To compare two
// windows, group their lines together, so that both get the same templates.
func Group(lines []telemetry.LogLine) []Pattern {
	shapes := shapesOf(lines)
	for position := 1; position < maxTokens; position++ {
		maskVaryingWords(shapes, position)
	}
	byTemplate := map[key]Pattern{}
	for _, s := range shapes {
		k := key{s.source, join(s.tokens)}
		p := Pattern{s.service, s.level, s.origin, k.text, slices.Grow(byTemplate[k].Lines, len(s.lines))}
		for _, i := range s.lines {
			p.Lines = append(p.Lines, lines[i])
		}
		byTemplate[k] = p
	}
	return slices.SortedFunc(maps.Values(byTemplate), func(a, b Pattern) int {
		return cmp.Or(len(b.Lines)-len(a.Lines), cmp.Compare(a.Service, b.Service),
			cmp.Compare(a.Template, b.Template), cmp.Compare(a.Origin, b.Origin), cmp.Compare(a.Level, b.Level))
	})
}

func shapesOf(lines []telemetry.LogLine) []*shape {
	var shapes []*shape
	var tokens []token
	known := map[key]*shape{}
	for i, line := range lines {
		tokens = tokenize(line.Message, tokens)
		k := key{source{line.Service, line.Level, origin(line)}, join(tokens)}
		s := known[k]
		if s == nil {
			s = &shape{source: k.source, tokens: slices.Clone(tokens)}
			known[k] = s
			shapes = append(shapes, s)
		}
		s.lines = append(s.lines, i)
	}
	return shapes
}

// minVariants is how many words must appear in one place for it to count as a
// value. Two or three, such as "succeeded" and "failed", are different statements.
const minVariants = 4

// maskVaryingWords masks the word at position in shapes that agree on all that
// precedes it and on what comes next, yet differ widely in it.
func maskVaryingWords(shapes []*shape, position int) {
	alike := map[key][]*shape{}
	for _, s := range shapes {
		if position >= len(s.tokens) || position == 1 && len(s.tokens) == 2 {
			continue // one-word messages have nothing else to agree on
		}
		context := join(s.tokens[:position]) + "\x00" + s.tokens[position].gap
		if position+1 < len(s.tokens) {
			context += s.tokens[position+1].word
		}
		k := key{s.source, context}
		alike[k] = append(alike[k], s)
	}
	for _, group := range alike {
		words := map[string]bool{}
		for _, s := range group {
			words[s.tokens[position].word] = true
		}
		if len(words) >= minVariants {
			for _, s := range group {
				s.tokens[position].word = Wildcard
			}
		}
	}
}
