package recording

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/prometheus/promql/parser"

	"srelens/internal/source/logbody"
	"srelens/internal/telemetry"
)

// logEntry is a line of a log file, without what the tool that saved it added.
type logEntry struct {
	time     time.Time // zero if the line has none
	zoneless bool
	text     string
	labels   telemetry.Labels
}

const dateTime = `(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d:\d\d:\d\d)(?:[.,](\d+))?(?: ?(Z|UTC|GMT|[+-]\d\d:?\d\d)\b)?`

var (
	// savedPrefix is what kubectl logs --prefix and docker compose logs put first.
	savedPrefix = regexp.MustCompile(`^(?:\[pod/([\w.-]+)/([\w.-]+)\] |([a-zA-Z][\w.-]*?)[-_]\d+ +\| )`)
	// savedTime is what --timestamps, a container runtime or logcli puts next.
	savedTime = regexp.MustCompile(`^(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d))(?: std(?:out|err) [FP])?(?: (\{(?:\w+="(?:[^"\\]|\\.)*",? ?)*\}) +| |$)`)
	// ownTime is a logger's, perhaps after a colour, a bracket or a level.
	ownTime    = regexp.MustCompile(`^(?:\x1b\[[\d;]*m|[\[(]|[A-Z]+\]?,? +){0,3}` + dateTime + `(?:[\s\])|:\x1b]|$)`)
	fieldTime  = regexp.MustCompile(`^` + dateTime + `$`)
	accessTime = regexp.MustCompile(`^(?:\S+ ){1,4}\[(\d\d/\w{3}/\d{4}:[\d:]{8} [+-]\d{4})\]`)
)

func parseLogLine(line string) logEntry {
	e := logEntry{text: strings.TrimLeft(strings.TrimRight(line, " \r\n"), "\ufeff")}
	if found := savedPrefix.FindStringSubmatch(e.text); found != nil {
		e.text, e.labels = e.text[len(found[0]):], telemetry.Labels{"container": found[2] + found[3]}
		if found[1] != "" {
			e.labels["pod"] = found[1]
		}
	}
	if found := savedTime.FindStringSubmatch(e.text); found != nil {
		e.time, _ = time.Parse(time.RFC3339Nano, found[1]) // a wrong one leaves the line undated
		e.text = e.text[len(found[0]):]
		if found[2] != "" {
			labels, _ := parser.NewParser(parser.Options{}).ParseMetric(found[2])
			e.labels = labels.Map()
		}
	} else if found := ownTime.FindStringSubmatch(e.text); found != nil {
		e.setTime(found)
	} else if found := accessTime.FindStringSubmatch(e.text); found != nil {
		e.time, _ = time.Parse("02/Jan/2006:15:04:05 -0700", found[1])
	} else {
		e.readFields()
	}
	return e
}

// setTime takes the parts that dateTime captures.
func (e *logEntry) setTime(found []string) {
	zone := strings.Replace(found[6], ":", "", 1)
	e.zoneless = zone == ""
	if len(zone) < len("+0000") {
		zone = "+0000"
	}
	e.time, _ = time.Parse("20060102 15:04:05.999999999-0700", found[1]+found[2]+found[3]+" "+found[4]+"."+found[5]+"0"+zone)
}

// readFields dates a JSON or logfmt line. It needs a message or a level too,
// since other people's JSON has times as well.
func (e *logEntry) readFields() {
	fields, format := logbody.Parse(e.text)
	named := telemetry.Labels{}
	for _, field := range fields {
		named[logbody.LokiName(field.Name)] = field.Value
	}
	has := func(key string) bool { _, ok := named[key]; return ok }
	switch {
	case has("line") && has("timestamp") && !slices.ContainsFunc(logbody.MessageKeys, has): // logcli
		var saved struct{ Labels telemetry.Labels }
		_ = json.Unmarshal([]byte(e.text), &saved) // it has none if all lines share them
		e.text, e.labels = named["line"], saved.Labels
	case format == logbody.JSON && has("log") && has("stream"): // Docker
		e.text = strings.TrimRight(named["log"], "\r\n")
	case !slices.ContainsFunc(logbody.MessageKeys, has) && !slices.ContainsFunc(logbody.LevelKeys, has):
		return
	}
	written := named.First(logbody.TimeKeys...)
	if found := fieldTime.FindStringSubmatch(written); found != nil {
		e.setTime(found)
	} else {
		e.time = epochTime(written)
	}
}

// epochTime reads seconds, or thousandths of them down to nanoseconds, by which
// gives a date between 2001 and 2096.
func epochTime(written string) time.Time {
	n, _ := strconv.ParseFloat(written, 64)
	for perSecond := 1.0; perSecond <= 1e9; perSecond *= 1000 {
		if seconds := n / perSecond; seconds >= 1e9 && seconds < 4e9 {
			return time.UnixMicro(int64(math.Round(seconds * 1e6)))
		}
	}
	return time.Time{}
}
