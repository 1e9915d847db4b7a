package recording

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

var otlpDecoders = map[string]func([]byte) (batch, error){
	"resourcemetrics": decoder(new(pmetric.JSONUnmarshaler).UnmarshalMetrics, Sink.Metrics),
	"resourcelogs":    decoder(new(plog.JSONUnmarshaler).UnmarshalLogs, Sink.Logs),
	"resourcespans":   decoder(new(ptrace.JSONUnmarshaler).UnmarshalTraces, Sink.Traces),
}

func decoder[B any](unmarshal func([]byte) (B, error), send func(Sink, B) error) func([]byte) (batch, error) {
	return func(document []byte) (batch, error) {
		b, err := unmarshal(document)
		return func(s Sink) error { return send(s, b) }, err
	}
}

// otlpLists picks, once each, the keys under which OTLP lists a signal's resources.
func otlpLists(keys []string) (lists []string) {
	for _, key := range keys {
		if otlpDecoders[key] != nil && !slices.Contains(lists, key) {
			lists = append(lists, key)
		}
	}
	return lists
}

// formerScope is what OTLP called a scope before version 0.15, and Grafana's export still does.
var formerScope = regexp.MustCompile(`"instrumentation_?[Ll]ibrary(\w*"\s*:)`)

func decodeOTLP(document []byte, lists []string) (batches []batch, _ error) {
	// pdata would skip them without a word. These parts begin with a rare byte, and so are found fast.
	if bytes.Contains(document, []byte("Library")) || bytes.Contains(document, []byte("_library")) {
		document = formerScope.ReplaceAll(document, []byte(`"scope$1`))
	}
	for _, list := range lists {
		b, err := otlpDecoders[list](document)
		if err != nil {
			b, err = otlpDecoders[list](hexIDs(document))
		}
		if err != nil {
			return nil, invalidOTLP(err)
		}
		batches = append(batches, b)
	}
	return batches, nil
}

var idField = regexp.MustCompile(`"(trace|span|parent_?[Ss]pan)(?:Id|_id)"\s*:\s*"([\w+/=]+)"`)

// hexIDs rewrites ids as OTLP/JSON has them. Protobuf's own JSON, which Tempo
// writes, has base64, and some tracers have 64-bit trace ids.
func hexIDs(document []byte) []byte {
	return idField.ReplaceAllFunc(document, func(field []byte) []byte {
		parts := idField.FindSubmatch(field)
		id, digits := string(parts[2]), 16
		if string(parts[1]) == "trace" {
			digits = 32
		}
		if raw, err := base64.StdEncoding.DecodeString(id); err == nil && strings.HasSuffix(id, "=") {
			id = hex.EncodeToString(raw)
		}
		return fmt.Appendf(nil, `%s%0*s"`, field[:len(field)-len(parts[2])-1], digits, id)
	})
}

// parserError takes apart "ReadUint64: reason, error found in ..., bigger context ...|text|...".
var parserError = regexp.MustCompile(`(?s)^(?:\w+: )?(.*?), error found in .*, bigger context \.\.\.\|(.*)\|\.\.\.$`)

// invalidOTLP keeps the reason and the text around the fault, made fit for a terminal.
func invalidOTLP(err error) error {
	text := parserError.ReplaceAllString(err.Error(), "$1, near $2")
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	return fmt.Errorf("not valid OTLP/JSON: %.300s", strings.Join(words, " "))
}
