package detect

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"srelens/internal/analysis/logpattern"
	"srelens/internal/analysis/metric"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

var (
	window = telemetry.Window{From: time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC), To: time.Date(2026, 5, 4, 12, 15, 0, 0, time.UTC)}
	frame  = observed.Frame{window.Before(time.Hour), window}
)

// shape gives a value for each minute; the window is minutes 0 to 14.
type shape func(minute int) float64

func jump(before, during float64) shape { return between(0, 15, before, during) }

func between(from, to int, usual, then float64) shape {
	return func(minute int) float64 {
		if from <= minute && minute < to {
			return then
		}
		return usual
	}
}

// points leaves out the minutes whose value is negative.
func (s shape) points() (points []telemetry.Point) {
	for minute := -60; minute < 15; minute++ {
		if v := s(minute); v >= 0 {
			points = append(points, telemetry.Point{Time: window.From.Add(time.Duration(minute+1) * time.Minute), Value: v})
		}
	}
	return points
}

func (s shape) tally() observed.Tally {
	t := observed.Tally{}
	t.Add(s.points())
	return t
}

func gauge(service, name string, s shape) *observed.Series {
	meaning, noise := metric.Table{}.Lookup(name), rand.New(rand.NewPCG(uint64(len(service)), uint64(service[len(service)-1])+uint64(name[len(name)-1])<<8))
	series := &observed.Series{
		Subject: observed.Subject{Owner: diagnose.Service(service)}, Publisher: service, Query: observed.Query{Family: metric.Family{Name: name}, Meaning: meaning},
		Quantity: name, Role: meaning.Role, Inverse: meaning.Inverse, Step: time.Minute, Points: s.points(),
	}
	for i, p := range series.Points {
		if p.Value != 1 && p.Value != 100 {
			series.Points[i].Value *= 1 + 0.03*noise.NormFloat64()
		}
	}
	return series
}

func fleet(name string, services int, s shape) (all []*observed.Series) {
	for i := range services {
		all = append(all, gauge(fmt.Sprint("calm", i), name, s))
	}
	return all
}

type line struct {
	service string
	level   telemetry.Level
	text    string
	count   shape
}

func logsOf(lines ...line) *observed.Logs {
	logs := &observed.Logs{All: observed.Tally{}, Lines: observed.Tallies[string]{}, Errors: observed.Tallies[string]{}, Meta: telemetry.Meta{Precision: telemetry.Exact}}
	for _, l := range lines {
		s := observed.Statement{Pattern: logpattern.Pattern{Service: l.service, Level: l.level, Template: l.text}, Counts: l.count.tally(), Whole: true}
		for _, p := range l.count.points() {
			if p.Value > 0 {
				s.Lines = append(s.Lines, telemetry.LogLine{Time: p.Time.Add(-time.Second), Message: l.text})
			}
		}
		logs.All.Add(l.count.points())
		logs.Lines.Of(l.service).Add(l.count.points())
		if logs.Statements = append(logs.Statements, s); l.level == telemetry.LevelError {
			logs.Errors.Of(l.service).Add(l.count.points())
		}
	}
	logs.Grid = observed.GridOf(frame, time.Minute, logs.All)
	return logs
}

// call is a span with its children, which run one after another. late is how long
// after its end its parent goes on, and own how long it works by itself, in milliseconds.
type call struct {
	service, name string
	kind          telemetry.SpanKind
	own, late     float64
	failed        bool
	attributes    telemetry.Labels
	children      []call
}

func (c call) spans(parent string, start time.Time, all *[]telemetry.Span) time.Time {
	index, at := len(*all), start
	*all = append(*all, telemetry.Span{ID: fmt.Sprint(index), ParentID: parent, Service: c.service, Name: c.name, Kind: c.kind, Start: start, Failed: c.failed, Attributes: c.attributes})
	at = at.Add(time.Duration(c.own * float64(time.Millisecond+time.Duration(start.Second())*time.Microsecond)))
	for _, child := range c.children {
		at = child.spans(fmt.Sprint(index), at, all)
	}
	(*all)[index].Duration = at.Sub(start)
	return at.Add(time.Duration(c.late * float64(time.Millisecond)))
}

// tracesOf draws twelve traces of each request from each side.
func tracesOf(requests func(side int) []call) *observed.Traces {
	t := &observed.Traces{}
	for _, side := range observed.Sides {
		for i := range 12 {
			for _, root := range requests(side) {
				trace := &observed.Trace{ID: fmt.Sprint(side, i, root.service)}
				root.spans("", frame[side].From.Add(time.Duration(i)*61*time.Second), &trace.Spans)
				t.Unbiased[side] = append(t.Unbiased[side], trace)
			}
		}
	}
	return t
}

func pick(side int, before, during float64) float64 { return [2]float64{before, during}[side] }

// troubles lists the findings of trouble, as "service: symptom".
func troubles(o observed.Observations) (all []string) {
	o.Frame = frame
	for _, f := range NewJudge(&o, diagnose.Request{}).Run().Findings {
		if f.Trouble {
			all = append(all, fmt.Sprintf("%s: %s", f.Name, f.Symptom))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func wantTroubles(t *testing.T, o observed.Observations, want ...string) {
	t.Helper()
	if got := troubles(o); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
