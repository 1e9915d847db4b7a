package simulate

import (
	"math"
	"slices"
	"time"

	"github.com/google/pprof/profile"

	"srelens/internal/telemetry"
)

// The sampling periods of Go's profilers.
const (
	cpuSamplePeriod  = 10 * time.Millisecond
	heapSamplePeriod = 512 << 10
)

// profiles exports each pod's CPU use since the last batch, and its heap at t.
func (e *exporter) profiles(t float64) error {
	for p := range e.world.pods() {
		spent, from := p.profile, max(p.started, t-batchInterval)
		p.profile = nil
		if gap := e.world.gap; t <= from || gap.hides(telemetry.Profiles, p, from) || gap.hides(telemetry.Profiles, p, t) {
			continue
		}
		for _, prof := range []*profile.Profile{e.cpuProfile(spent, period{from, t}), e.heapProfile(p.heap(), t)} {
			if err := e.sink.Profile(p.resource().labels(), prof); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a attributes) labels() telemetry.Labels {
	labels := telemetry.Labels{}
	for pair := range slices.Chunk(a, 2) {
		labels[pair[0]] = pair[1]
	}
	return labels
}

func (e *exporter) cpuProfile(spent functionTotals, p period) *profile.Profile {
	prof := &profile.Profile{
		SampleType:    []*profile.ValueType{{Type: "samples", Unit: "count"}, {Type: "cpu", Unit: "nanoseconds"}},
		PeriodType:    &profile.ValueType{Type: "cpu", Unit: "nanoseconds"},
		Period:        int64(cpuSamplePeriod),
		TimeNanos:     int64(e.timestamp(p.from)),
		DurationNanos: int64(duration(p.to - p.from)),
	}
	e.sample(prof, spent, cpuSamplePeriod.Seconds())
	return prof
}

func (e *exporter) heapProfile(live functionTotals, t float64) *profile.Profile {
	prof := &profile.Profile{
		SampleType: []*profile.ValueType{{Type: "inuse_objects", Unit: "count"}, {Type: "inuse_space", Unit: "bytes"}},
		PeriodType: &profile.ValueType{Type: "space", Unit: "bytes"},
		Period:     heapSamplePeriod,
		TimeNanos:  int64(e.timestamp(t)),
	}
	e.sample(prof, live, heapSamplePeriod)
	return prof
}

// sample adds the totals as a profiler with the sampling period every would
// record them, sampling error included.
func (e *exporter) sample(prof *profile.Profile, l functionTotals, every float64) {
	for _, entry := range l {
		expected := entry.amount / every
		count := int64(math.Round(expected + math.Sqrt(expected)*e.NormFloat64()))
		if count <= 0 {
			continue
		}
		sample := &profile.Sample{Value: []int64{count, count * prof.Period}}
		for _, name := range entry.function.stack {
			sample.Location = append(sample.Location, location(prof, name))
		}
		prof.Sample = append(prof.Sample, sample)
	}
}

// location returns the one location that a function has in the profile.
func location(prof *profile.Profile, name string) *profile.Location {
	if i := slices.IndexFunc(prof.Function, func(f *profile.Function) bool { return f.Name == name }); i >= 0 {
		return prof.Location[i]
	}
	id := uint64(len(prof.Function) + 1)
	function := &profile.Function{ID: id, Name: name, SystemName: name}
	loc := &profile.Location{ID: id, Line: []profile.Line{{Function: function}}}
	prof.Function, prof.Location = append(prof.Function, function), append(prof.Location, loc)
	return loc
}
