package detect

import (
	"math"
	"slices"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/stats"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

// stretchesOf lists the lengths for which a level may be held in a window of so
// many points: for a moment, for a few, and for most of the window.
func stretchesOf(points int, step time.Duration) [3]int {
	long := (2*points + 2) / 3
	moment := min(long, int(math.Ceil(float64(minHold)/float64(step))))
	return [3]int{moment, min(long, 3*moment), long}
}

// highestMean returns the highest mean of so many neighbouring values, and where they start.
func highestMean(values []float64, length int) (highest float64, start int) {
	length = min(length, len(values))
	highest = math.Inf(-1)
	var sum float64
	for i, v := range values {
		sum += v
		if i >= length {
			sum -= values[i-length]
		}
		if mean := sum / float64(length); i >= length-1 && mean > highest {
			highest, start = mean, i-length+1
		}
	}
	return highest, start
}

// comparison is a series' two sides, scaled so that the direction under test is up.
type comparison struct {
	scaled
	sign      float64
	points    [2][]telemetry.Point
	values    [2][]float64
	usual     float64
	stretches [3]int
	// baselineRange is how far above usual the baseline went for as long as each stretch.
	baselineRange [3]float64
	// early counts the points at the end of the baseline that are part of the incident.
	early int
}

// sidesOf leaves out a first point that reaches back before the window, where enough remain.
func sidesOf(f observed.Frame, s *observed.Series) [2][]telemetry.Point {
	pair := f.Split(s.Points, s.Step)
	for during := &pair[observed.During]; len(*during) > 4 && (*during)[0].Time.Add(-s.Step-s.Lag).Before(f[observed.During].From); {
		*during = (*during)[1:]
	}
	return pair
}

func compare(f observed.Frame, s scaled, sign float64) (comparison, bool) {
	c := comparison{scaled: s, sign: sign, points: sidesOf(f, s.Series)}
	if len(c.points[observed.Before]) < minBaselinePoints || len(c.points[observed.During]) == 0 {
		return c, false
	}
	before, during := s.all(c.points[observed.Before], sign), s.all(c.points[observed.During], sign)
	c.stretches = stretchesOf(len(during), s.Step)
	// A fault seldom begins on the minute that the window does.
	halfway := (stats.Median(before) + stats.Median(during)) / 2
	if f[observed.Before].To.Equal(f[observed.During].From) && during[0] > halfway {
		for c.early < len(before)/4 && before[len(before)-1-c.early] > halfway {
			c.early++
		}
	}
	before = before[:len(before)-c.early]
	c.values, c.usual = [2][]float64{before, during}, stats.Median(before)
	scatter := math.Sqrt(stats.Variance(before))
	for i, length := range c.stretches {
		highest, _ := highestMean(before, length)
		// A baseline holds few long stretches, so their highest says little.
		c.baselineRange[i] = max(highest-c.usual, scatter*(0.8+1/math.Sqrt(float64(length))))
	}
	return c, true
}

// shift is the level that a series held for a stretch, set against its baseline.
type shift struct {
	comparison
	start, length int
	// rarity is the rise as a multiple of how far the baseline reaches.
	rarity, size, chance float64
}

// shifts tests each stretch. pooled is how far the same quantity reaches in other
// services, and tests is how many series had the chance to stand out.
func (c comparison) shifts(pooled [3]float64, tests int) []shift {
	before, during := c.values[observed.Before], c.values[observed.During]
	var all []shift
	for i, length := range c.stretches {
		if i < 2 && length == c.stretches[i+1] {
			continue
		}
		held, start := highestMean(during, length)
		s := shift{comparison: c, start: start, length: length}
		s.rarity = (held - c.usual) / max(c.baselineRange[i], pooled[i], c.minSpread(c.usual))
		// The middle of the stretch counts, so that one spike in it holds no level.
		s.size = c.doublings(c.usual, min(held, stats.Median(during[start:start+length])))
		if s.rarity <= 1 || s.size <= 0 {
			continue
		}
		draws := min(3, max(0.3, float64(len(during))/float64(len(before))))
		if s.brief() && tests > manySeries {
			draws *= 3
		}
		s.chance = float64(tests) * draws * math.Pow(s.rarity, -min(tailIndex, 2+float64(len(before))/3))
		all = append(all, s)
	}
	return all
}

func (s shift) brief() bool { return s.length < s.stretches[2] }

// finding grades the shift. watched is how many series could show trouble.
func (s shift) finding(watched int) Finding {
	f := Finding{Symptom: symptomOf(s.role), Size: s.size, Brief: s.brief(), Falls: (s.sign < 0) != s.inverse}
	size, needed, part := s.size, minSize[s.role]*sizeFactor(watched), 1.0
	if s.role == metric.Memory {
		size *= 2
	}
	if s.brief() {
		part, needed = 0.8, needed*1.5
	}
	if s.Query.Meaning.Tail {
		part, needed = part*0.8, needed*1.5
	}
	if s.sign < 0 { // most things fall when their callers are in trouble
		part, needed = part*ofFall, needed*4/3
		if s.role == metric.Traffic || s.role == metric.CPU {
			f.Symptom = Drop
		}
	}
	allowed := maxChance
	if s.brief() && watched > manySeries {
		allowed /= 4
	}
	f.Strength, f.Trouble = part*strength(s.chance, size), s.chance <= allowed && s.size >= needed

	during, points := s.values[observed.During], s.points[observed.During]
	halfway := (s.usual + stats.Median(during[s.start:s.start+s.length])) / 2
	first, last := s.run(halfway)
	var changed []float64
	for i := first; i <= last; i++ {
		if during[i] >= halfway {
			changed = append(changed, points[i].Value)
		}
	}
	baseline := s.points[observed.Before]
	f.Before, f.During = stats.Median(observed.Values(baseline[:len(baseline)-s.early])), stats.Median(changed)
	f.Onset, f.End = points[first].Time.Add(-s.Step), points[last].Time
	if first == 0 && s.early > 0 {
		f.Onset = baseline[len(baseline)-s.early].Time.Add(-s.Step)
	}
	f.Threshold = (f.Before + f.During) / 2
	if !s.linear() && !s.inverse {
		f.Threshold = math.Sqrt((math.Abs(f.Before)+s.floor)*(math.Abs(f.During)+s.floor)) - s.floor
	}
	return f
}

// run finds the points around the stretch that stay above a level, but for short dips.
func (s shift) run(level float64) (first, last int) {
	const dip = 2
	during := s.values[observed.During]
	first = s.start + slices.IndexFunc(during[s.start:], func(v float64) bool { return v >= level })
	last = first
	for i := first - 1; i >= 0 && first-i <= dip; i-- {
		if during[i] >= level {
			first = i
		}
	}
	for i := last + 1; i < len(during) && (i < s.start+s.length || i-last <= dip); i++ {
		if during[i] >= level {
			last = i
		}
	}
	return first, last
}

// excusable reports a shift that is no fault if it comes every day. An outage is one on its second day too.
func (s shift) excusable() bool {
	const outage = 2.5 // doublings of latency
	return s.role != metric.Errors && s.role != metric.Restarts && (s.role != metric.Latency || s.size < outage)
}

// usualThen returns how long ago the series went about as far at this time of day, or 0.
// It is negative for the day after.
func (s shift) usualThen() time.Duration {
	const nearly = 0.7
	held, _ := highestMean(s.values[observed.During], s.length)
	var latest time.Duration
	during := s.points[observed.During]
	for ago, points := range s.Earlier {
		// The next day excuses a rise only if it rose again. Otherwise the fault may have lasted.
		if ago < 0 && (len(s.Earlier[observed.Day]) > 0 || stats.Quantile(0.1, s.all(points, s.sign))-s.usual >= nearly*(held-s.usual)) {
			continue
		}
		// A level belongs to its time of day. A spike could have come at any.
		if from := during[0].Time.Add(-ago - observed.DailySlack); !s.brief() || !s.linear() {
			points = slices.DeleteFunc(slices.Clone(points), func(p telemetry.Point) bool { return p.Time.Before(from) })
		}
		if len(points) == 0 {
			continue
		}
		// The other day may be recorded only in part.
		if then, _ := highestMean(s.all(points, s.sign), min(s.length, (len(points)+1)/2)); then-s.usual >= nearly*(held-s.usual) && s.doublings(then, held) < 1 && (latest == 0 || ago > 0 && (ago < latest || latest < 0)) {
			latest = ago
		}
	}
	return latest
}

var symptoms = map[metric.Role]Symptom{
	metric.Up: Down, metric.Errors: Errors, metric.Latency: Latency, metric.Traffic: Surge, metric.Restarts: Restarts,
	metric.CPU: CPU, metric.Memory: Memory, metric.Disk: Disk, metric.Network: Network, metric.Pool: Pool, metric.Lock: Lock,
	metric.Saturation: Saturation, metric.Unknown: Shift, metric.Detail: Detail,
}

func symptomOf(role metric.Role) Symptom { return symptoms[role] }
