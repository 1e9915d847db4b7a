package detect

import (
	"cmp"
	"math"
	"slices"
	"time"

	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/stats"
	"srelens/internal/diagnose"
	"srelens/internal/telemetry"
)

// excursion is one series' stay above its calm level.
type excursion struct {
	telemetry.Window
	owner diagnose.Entity
	role  metric.Role
	step  time.Duration
	// weight is from 0 to 1.
	weight   float64
	major    bool
	backlog  bool
	quantity string
}

// roleWeights say how surely a change in a role marks an incident. The rest count half.
var roleWeights = map[metric.Role]float64{
	metric.Up: 1, metric.Errors: 1, metric.Restarts: 1, metric.Latency: 0.9, metric.CPU: 0.8, metric.Memory: 0.8, metric.Traffic: 0.7, metric.Unknown: 0.7,
}

// A backlog may be all that shows of a consumer's outage, so it counts as traffic does.
func (s scaled) roleWeight() float64 {
	if s.Query.Meaning.Backlog {
		return roleWeights[metric.Traffic]
	}
	return cmp.Or(roleWeights[s.role], 0.5)
}

// walk is the search of one series, in one direction.
type walk struct {
	scaled
	sign   float64
	values []float64
	// watched is how many series are searched, and spike how far the same quantity
	// strays for a moment in the more restless services.
	watched int
	spike   float64
}

// stay is the points from first to last, above the level usual.
type stay struct {
	first, last int
	usual       float64
}

// minCalm points are the least that show a calm level.
const minCalm = 4

// excursionsOf searches the series of one quantity.
func excursionsOf(group []scaled, watched int) (found []excursion) {
	const enough = 4
	for _, sign := range []float64{1, -1} {
		var walks []walk
		var spikes []float64
		for _, s := range group {
			if (sign > 0 || s.eitherWay()) && s.role != metric.Detail && len(s.Points) > minCalm && varies(s.Points) {
				w := walk{scaled: s, sign: sign, values: s.all(s.Points, sign), watched: watched}
				walks, spikes = append(walks, w), append(spikes, slices.Max(w.values)-stats.Median(w.values))
			}
		}
		for _, w := range walks {
			if len(walks) >= enough && !w.linear() {
				w.spike = 0.7 * stats.Quantile(0.75, spikes)
			}
			stays := w.stays()
			for _, s := range stays {
				found = append(found, w.grade(s, stays))
			}
		}
	}
	return found
}

func (s scaled) felt() bool {
	return s.role == metric.Errors || s.role == metric.Latency || s.role == metric.Up || s.role == metric.Restarts
}

// stays sets each point against the calm ones before it. So an incident is found
// even if it fills most of the range.
func (w walk) stays() (found []stay) {
	const ramp = 12 // points
	values := w.values
	// Steps between neighbours give the noise whatever the level does.
	jumps := make([]float64, len(values)-1)
	for i := range jumps {
		jumps[i] = math.Abs(values[i+1] - values[i])
	}
	noise, start := stats.Quantile(0.7, jumps)/1.47, 0
	if opening, ok := w.opening(noise); ok {
		found, start = append(found, opening), opening.last+1
	}
	calm := slices.Clone(values[start:min(start+minCalm, len(values))])
	var usual, threshold float64
	for i, stale := start+minCalm, 0; i < len(values); i++ {
		stale--
		if stale <= 0 {
			// The newest points are left out, or a ramp would raise its own threshold.
			settled := calm[:max(minCalm, len(calm)-min(ramp, len(calm)/3))]
			usual, stale = stats.Median(settled), len(calm)/8
			threshold = max(w.minExcess(usual), 4*noise, 1.5*(stats.Quantile(0.95, settled)-usual))
		}
		if values[i]-usual <= threshold {
			calm = append(calm, values[i])
			continue
		}
		s, peak := stay{i, i, usual}, values[i]
		for j := i + 1; j < len(values) && w.Points[j].Time.Sub(w.Points[s.last].Time) <= max(2*w.Step, minHold/2); j++ {
			// Something far worse on top of a mild stay is an incident of its own.
			if j-s.first > 2 && w.doublings(peak, values[j]) > 2 {
				break
			}
			peak = max(peak, values[j])
			if values[j]-usual > max(threshold/2, (peak-usual)/4) {
				s.last = j
			}
		}
		for s.first > start+minCalm && i-s.first < ramp && values[s.first-1]-usual > max(threshold/2, (peak-usual)/8) {
			s.first--
		}
		found, i = append(found, s), s.last
	}
	return found
}

// opening finds errors or slowness at the very start, which have no calm time before them, only after.
func (w walk) opening(noise float64) (stay, bool) {
	later := stats.Median(w.values[len(w.values)/3:])
	high := func(v float64) bool { return v-later > max(2*w.minExcess(later), 6*noise) }
	first := slices.IndexFunc(w.values[:minCalm], high)
	s := stay{first, first, later}
	for first >= 0 && s.last+1+minCalm < len(w.values) && high(w.values[s.last+1]) {
		s.last++
	}
	return s, first >= 0 && w.felt()
}

// minExcess is the smallest excess over a scaled level that can be trouble.
func (w walk) minExcess(usual float64) float64 {
	size := minSize[w.role] * sizeFactor(w.watched)
	switch {
	case w.counted() && w.Requests == nil && usual <= w.of(0):
		return 0.1 // any event, where there are none
	case w.linear() && w.sign > 0:
		return (math.Exp2(size) - 1) * (math.Abs(usual) + w.floor)
	case w.linear():
		return (1 - math.Exp2(-size)) * (math.Abs(usual) + w.floor)
	default:
		return size
	}
}

func (w walk) held(s stay) float64 { return stats.Quantile(0.75, w.values[s.first:s.last+1]) }

func (w walk) window(s stay) telemetry.Window {
	return telemetry.Window{From: w.Points[s.first].Time.Add(-w.Step), To: w.Points[s.last].Time}
}

// harmful reports a stay that is an incident, however often the series has one.
func (w walk) harmful(s stay) bool {
	return w.felt() && s.last > s.first && w.window(s).Duration() >= 75*time.Second && w.doublings(s.usual, w.held(s)) >= 2
}

// grade weighs a stay by its size, and by how far it exceeds all else that the series does.
func (w walk) grade(s stay, all []stay) excursion {
	e := excursion{Window: w.window(s), owner: w.Owner, role: w.role, step: w.Step, quantity: w.Quantity, backlog: w.Query.Meaning.Backlog}
	if atEnd := s.last == len(w.Points)-1; !atEnd && e.Duration() > w.Lag+w.Step/2 {
		e.To = e.To.Add(-w.Lag.Truncate(w.Step))
	}
	e.From = e.From.Add(-w.Delay())
	length, rest := s.last-s.first+1, slices.Clone(w.values)
	for _, other := range all {
		// Errors that come in bursts are one incident.
		near := w.counted() && w.window(other).From.Sub(e.From).Abs() < 3*time.Minute
		for i := other.first; i <= other.last && (other == s || near || w.harmful(other)); i++ {
			rest[i] = s.usual
		}
	}
	stretch := stretchesOf(length, w.Step)[2]
	held, _ := highestMean(w.values[s.first:s.last+1], stretch)
	highest, _ := highestMean(rest, stretch)
	baselineRange := max(highest-s.usual, 1.5*math.Sqrt(stats.Variance(rest)), w.minSpread(s.usual))
	if !w.counted() && w.role != metric.Up && e.Duration() < 150*time.Second {
		baselineRange = max(baselineRange, w.spike)
	}
	size := w.doublings(s.usual, w.held(s))
	if w.role == metric.Memory || w.counted() && w.Requests == nil {
		size = 2*size + boolTo(w.counted())
	}
	chance := float64(w.watched) * math.Pow(max(1, (held-s.usual)/baselineRange), -tailIndex)
	e.weight = w.roleWeight() * strength(chance/3, size)
	if w.sign < 0 {
		e.weight *= 0.7
	}
	// A moment says little, and so do a few failed requests.
	switch {
	case w.Requests != nil:
		failed := 0.0
		for _, p := range w.Points[s.first : s.last+1] {
			failed += p.Value * w.Requests[p.Time.Unix()]
		}
		e.weight *= min(1, failed/(4*minEvents))
	case w.counted() && w.role != metric.Restarts:
		events := telemetry.Series{Points: w.Points[s.first : s.last+1]}.Sum() * w.Step.Seconds()
		e.weight *= min(1, 0.6+0.02*events)
	case !w.counted():
		e.weight *= min(1, 0.3+float64(e.Duration())/float64(3*time.Minute))
	}
	e.major = e.weight >= 0.45 && length > 1 && e.Duration() >= 75*time.Second
	return e
}
