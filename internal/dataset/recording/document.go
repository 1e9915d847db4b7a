package recording

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

var (
	errUnfinished = errors.New("the JSON ends before its last closing brace")
	errUnknown    = errors.New("not a whole batch of telemetry")
)

// piece is a line of a file, or all of a pretty-printed one.
type piece struct {
	file file
	line int
	text []byte
	last bool
}

const otlpKeys = `"(?:resource|scope|instrumentation_?[Ll]ibrary)_?(?i:spans|logs|metrics)`

var (
	// batchStart finds a batch behind a logger's prefix or a torn line. Java's
	// logging exporters write one resource a line, without the list around it.
	batchStart = regexp.MustCompile(`\{\s*"resource_?(?i:spans|logs|metrics|)"\s*:`)
	bareStart  = regexp.MustCompile(`^\{\s*"resource"`)
	otlpKey    = regexp.MustCompile(otlpKeys + `"\s*:`)
	// telemetryKey tells damaged telemetry from someone else's JSON.
	telemetryKey = regexp.MustCompile(`(?:` + otlpKeys + `|"resultType|"localEndpoint|"processID)"\s*:`)
)

// decode reads every whole document in the piece, and accounts for the rest.
func (p piece) decode() decoded {
	const maxFaults = 16 // each may cost a pass over the text
	d := decoded{origin: p.at(0)}
	if !utf8.Valid(p.text) {
		p.text, d.repaired = bytes.ToValidUTF8(p.text, []byte(string(utf8.RuneError))), true
	}
	for rest, faults := trimSpace(p.text), 0; len(rest) > 0; {
		offset := len(p.text) - len(rest)
		batches, size, err := p.file.decodeDocument(rest)
		// A resource with more after it is from the middle of a torn line.
		if err == nil && bareStart.Match(rest) && bytes.ContainsAny(firstByte(trimSpace(rest[size:])), ",]") {
			err, size = errUnknown, 0
		}
		if err == nil {
			d.batches, rest = append(d.batches, batches...), trimSpace(rest[size:])
			continue
		}
		if (errors.Is(err, errNesting) || errors.Is(err, errHollow)) && otlpKey.Match(rest) {
			d.err = fmt.Errorf("%s: %w", p.at(offset), err)
			return d
		}
		skip := len(rest)
		faults++
		if faults < maxFaults {
			skip = nextBatch(rest)
			if size < skip && bytes.ContainsAny(firstByte(trimSpace(rest[size:])), "{[") && json.Valid(rest[:size]) {
				skip = size
			}
		}
		// What a logger puts before or after a batch is no loss.
		passed := bytes.TrimSpace(rest[:skip])
		if aside := (skip < len(rest) || len(d.batches) > 0) && !telemetryKey.Match(passed) && !bytes.Contains(passed, []byte("\n")); !aside {
			d.lost.add(p.loss(offset, offset+skip, err))
		}
		rest = trimSpace(rest[skip:])
	}
	if !bytes.Contains(bytes.TrimSpace(p.text), []byte("\n")) {
		d.lost.lines = min(d.lost.lines, 1)
	}
	return d
}

// nextBatch returns where the next batch begins after one that cannot be read.
func nextBatch(text []byte) int {
	for at := 1; ; at++ {
		found := batchStart.FindIndex(text[at:])
		if found == nil {
			return len(text)
		}
		// The resources of a damaged batch are no batches.
		at += found[0]
		if !bareStart.Match(text[at:]) || !bytes.ContainsAny(lastByte(bytes.TrimSpace(text[:at])), ",[") {
			return at
		}
	}
}

func firstByte(text []byte) []byte { return text[:min(1, len(text))] }
func lastByte(text []byte) []byte  { return text[max(0, len(text)-1):] }

// trimSpace also drops the byte order marks that joining files with cat leaves.
func trimSpace(text []byte) []byte {
	return bytes.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
}

// at names the file and line of an offset in the text.
func (p piece) at(offset int) string {
	return fmt.Sprintf("%s:%d", p.file.path, p.line+bytes.Count(p.text[:offset], []byte("\n")))
}

// loss words the failure of the document between two offsets. For bad syntax it
// asks the standard library, which unlike pdata knows where the fault is.
func (p piece) loss(from, to int, err error) loss {
	text := bytes.TrimSpace(p.text[from:to])
	l := loss{lines: 1 + bytes.Count(text, []byte("\n")), where: p.at(from), why: err.Error()}
	if errors.Is(err, errUnfinished) && l.lines == 1 {
		l.torn, l.why = telemetryKey.Match(text), "the line is cut short"
		if p.last {
			l.why = "the last line is cut short"
		}
		return l
	}
	l.damaged = !errors.Is(err, errUnknown) && telemetryKey.Match(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok && l.damaged {
		l.where, l.why = p.at(from+max(int(syntax.Offset)-1, 0)), "not valid JSON: "+syntax.Error()
	}
	return l
}

// decodeDocument decodes the object or array that text starts with, and returns its size.
func (f file) decodeDocument(text []byte) (batches []batch, size int, err error) {
	keys, size, err := outline(text)
	if err != nil {
		return nil, size, err
	}
	text = text[:size]
	has := func(names ...string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(keys, name) })
	}
	switch signals := otlpLists(keys); {
	case text[0] == '[':
		batches, err = f.decodeArray(text)
	case len(signals) > 0:
		batches, err = decodeOTLP(text, signals)
	case len(keys) == 0 && json.Valid(text): // an empty batch
	case has("spans", "processes"):
		batches, err = decodeJaeger(text)
	case has("traceid", "id"):
		batches, err = decodeZipkin(slices.Concat([]byte("["), text, []byte("]")))
	case has("resulttype", "result"):
		batches, err = f.decodeReply(text)
	default:
		batches, err = f.unwrap(text, keys)
	}
	return batches, size, err
}

// unwrap decodes telemetry that lacks OTLP's outer object, or is inside the answer of an API.
func (f file) unwrap(text []byte, keys []string) (batches []batch, err error) {
	for _, key := range keys {
		if signal, ok := strings.CutPrefix(strings.Replace(key, "instrumentationlibrary", "scope", 1), "scope"); ok && otlpDecoders["resource"+signal] != nil {
			return decodeOTLP(fmt.Appendf(nil, `{"resource_%s":[%s]}`, signal, text), []string{"resource" + signal})
		}
	}
	if !telemetryKey.Match(text) {
		return nil, errUnknown
	}
	var wrapper struct{ Batches, Trace, Data, Result json.RawMessage }
	if err := json.Unmarshal(text, &wrapper); err != nil {
		return nil, err
	}
	for _, inner := range []json.RawMessage{wrapper.Batches, wrapper.Trace, wrapper.Data, wrapper.Result} {
		if bytes.ContainsAny(firstByte(inner), "{[") {
			batches, _, err = f.decodeDocument(inner)
			return batches, err
		}
	}
	return nil, errUnknown
}

// decodeArray reads a list of documents, as jq -s writes, of log lines, or of Zipkin's spans.
func (f file) decodeArray(text []byte) (batches []batch, _ error) {
	var items [][]byte
	if err := jx.DecodeBytes(text).Arr(func(d *jx.Decoder) error {
		item, err := d.Raw()
		items = append(items, bytes.TrimSpace(item))
		return err
	}); err != nil {
		return nil, err
	}
	if len(items) == 0 {
		return nil, nil
	}
	if keys, _, _ := outline(items[0]); slices.Contains(keys, "traceid") && slices.Contains(keys, "id") {
		return decodeZipkin(text) // together, since a shared span concerns its children
	}
	if !telemetryKey.Match(items[0]) && !parseLogLine(string(items[0])).time.IsZero() {
		var lines bytes.Buffer
		for _, item := range items {
			_ = json.Compact(&lines, item) // jx has checked it
			lines.WriteByte('\n')
		}
		return piece{file: f, text: lines.Bytes()}.decodeLog().batches, nil
	}
	for _, item := range items {
		more, _, err := f.decodeDocument(item)
		if err != nil {
			return nil, err
		}
		batches = append(batches, more...)
	}
	return batches, nil
}

// outline finds the end of the object or array that text starts with, and an
// object's keys, in lower case and without underscores. pdata needs it done
// first: it has to be told the signal, ignores whatever follows the object, and
// recurses without a limit.
func outline(text []byte) (keys []string, size int, err error) {
	if !bytes.ContainsAny(firstByte(text), "{[") {
		return nil, 0, errUnknown
	}
	depth, records := 0, 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			start := i + 1
			for i = start; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
			if depth == 1 && i < len(text) && bytes.HasPrefix(trimSpace(text[i+1:]), []byte(":")) {
				keys = append(keys, strings.ToLower(strings.ReplaceAll(string(text[start:i]), "_", "")))
			}
		case '{', '[':
			depth++
			if depth > maxNesting {
				return nil, 0, errNesting
			}
			records++
			if hollow(records, i) {
				return nil, 0, errHollow
			}
		case '}', ']':
			depth--
			if depth == 0 {
				return keys, i + 1, nil
			}
		}
	}
	return nil, len(text), errUnfinished
}
