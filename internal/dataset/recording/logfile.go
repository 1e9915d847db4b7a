package recording

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"srelens/internal/source/logbody"
	"srelens/internal/telemetry"
)

const (
	logPieceBytes = 256 << 10
	// maxEntryBytes is Loki's limit on a line. More undated lines start another entry.
	maxEntryBytes = 256 << 10
)

var logName = regexp.MustCompile(`(?i)\.log\b`)

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// isLog reports whether enough of a file's first lines have a time. Indented
// lines do not count, so that tracebacks do not hide a log.
func (f file) isLog(head []byte) bool {
	lines, dated := 0, 0
	for line := range strings.Lines(string(head)) {
		if !unicode.IsSpace(rune(line[0])) {
			lines++
			if !parseLogLine(line).time.IsZero() {
				dated++
			}
		}
	}
	return dated > 0 && (4*dated >= lines || logName.MatchString(f.name))
}

// splitLog yields a job for every so many lines, and cuts only before a dated one.
func (f file) splitLog(content io.Reader, yield func(job) bool) {
	r := bufio.NewReaderSize(content, 1<<20)
	held := piece{file: f, line: 1}
	for n := 1; ; n++ {
		line, err := readLine(r)
		if len(held.text) > logPieceBytes && !parseLogLine(string(line)).time.IsZero() {
			if !yield(held.decodeLog) {
				return
			}
			held = piece{file: f, line: n}
		}
		held.text = append(held.text, line...)
		if len(held.text) > maxDocumentBytes {
			err = errDocumentSize
		}
		if errors.Is(err, errDocumentSize) {
			yield(outcome(decoded{err: fmt.Errorf("%s:%d: the log entry is %w", f.path, n, err)}))
			return
		}
		if err != nil {
			if yield(held.decodeLog) && !errors.Is(err, io.EOF) {
				yield(f.readFailure(err))
			}
			return
		}
	}
}

// decodeLog joins a line without a time to the one before, as a traceback needs.
func (p piece) decodeLog() decoded {
	text := bytes.ToValidUTF8(p.text, []byte("\ufffd"))
	d := decoded{origin: p.at(0), repaired: !bytes.Equal(text, p.text)}
	logs := p.file.newLogBatch()
	var open logEntry
	var body strings.Builder
	flush := func() {
		open.text = body.String()
		if strings.TrimSpace(open.text) != "" {
			logs.add(open)
		}
		body.Reset()
	}
	n := p.line - 1
	for line := range strings.Lines(newlines.Replace(string(text))) {
		n++
		e := parseLogLine(line)
		if strings.Contains(e.text, `"resource`) && telemetryKey.MatchString(e.text) {
			if inner := (piece{file: p.file, line: n, text: []byte(e.text)}).decode(); len(inner.batches) > 0 {
				d.batches = append(d.batches, inner.batches...)
				continue
			}
		}
		switch {
		case !e.time.IsZero():
			flush()
			open, d.zoneless = e, d.zoneless || e.zoneless
		case strings.TrimSpace(e.text) == "":
			continue
		case open.time.IsZero():
			d.lost.add(loss{lines: 1, where: fmt.Sprintf("%s:%d", p.file.path, n), why: "the line has no time"})
			continue
		case body.Len() > maxEntryBytes, strings.HasPrefix(e.text, `{"`): // an entry of its own, at the last known time
			flush()
		default:
			body.WriteByte('\n')
		}
		body.WriteString(e.text)
	}
	flush()
	d.batches = append(d.batches, logs.batches()...)
	return d
}

// logBatch collects entries as OTLP, with a resource for each set of labels.
type logBatch struct {
	logs    plog.Logs
	streams map[string]plog.LogRecordSlice
	service string // for entries that name none
}

func (f file) newLogBatch() *logBatch {
	return &logBatch{logs: plog.NewLogs(), streams: map[string]plog.LogRecordSlice{}, service: f.service()}
}

func (b *logBatch) add(e logEntry) {
	resource, own := telemetry.Labels{}, telemetry.Labels{}
	for name, value := range e.labels {
		if slices.Contains(logbody.LevelKeys, name) || slices.Contains(logbody.TraceKeys, name) {
			own[name] = value
		} else {
			resource[name] = value
		}
	}
	if resource.First(telemetry.ServiceCandidates...) == "" {
		resource[serviceName] = cmp.Or(serviceInLine(e.text), resource["container"], b.service)
	}
	key := resource.String()
	if _, ok := b.streams[key]; !ok {
		stream := b.logs.ResourceLogs().AppendEmpty()
		putSorted(stream.Resource().Attributes(), resource)
		b.streams[key] = stream.ScopeLogs().AppendEmpty().LogRecords()
	}
	record := b.streams[key].AppendEmpty()
	record.SetTimestamp(pcommon.NewTimestampFromTime(e.time))
	record.Body().SetStr(e.text)
	putSorted(record.Attributes(), own)
}

func (b *logBatch) batches() []batch {
	if len(b.streams) == 0 {
		return nil
	}
	return []batch{func(s Sink) error { return s.Logs(b.logs) }}
}

func putSorted(into pcommon.Map, labels telemetry.Labels) {
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		into.PutStr(name, labels[name])
	}
}

// serviceInLine leaves out "job" and "app", which in a line mean other things.
func serviceInLine(text string) string {
	if !strings.Contains(text, "service") {
		return ""
	}
	fields, _ := logbody.Parse(text)
	for _, field := range fields {
		if name := logbody.LokiName(field.Name); name == "service_name" || name == "service" {
			return field.Value
		}
	}
	return ""
}

var (
	// podSuffix is what a Deployment adds to a pod's name. Its alphabet has no vowels.
	podSuffix = regexp.MustCompile(`(-[b-df-hj-np-tv-xz2-9]{8,10})-[b-df-hj-np-tv-xz2-9]{5}\b`)
	// fillerWords say what a file is, or from when, and not whose.
	fillerWords = regexp.MustCompile(`(?i)((^|[-_ ])(logs?|std(out|err)|out(put)?|errors?|access|previous|current|query|range|loki|logcli|metrics|\d[\dtz]*))+$`)
	fillerName  = regexp.MustCompile(`(?i)^(app|application|server|main|var|data|)$`)
)

// service is the file's name without dates and such, or else that of the
// nearest folder that says more: both cart-2.log and cart/logs/app.log are cart's.
func (f file) service() string {
	full, _ := filepath.Abs(f.path)
	names := strings.Split(filepath.ToSlash(cmp.Or(full, f.path)), "/")
	names = names[max(0, len(names)-2-strings.Count(f.name, "/")):] // no further up than the data folder
	names[len(names)-1], _, _ = strings.Cut(names[len(names)-1], ".")
	for _, name := range slices.Backward(names) {
		name = fillerWords.ReplaceAllString(podSuffix.ReplaceAllString(name, ""), "")
		if !fillerName.MatchString(name) {
			return name
		}
	}
	return cmp.Or(names[len(names)-1], unknownService)
}
