package detect

import (
	"math"
	"time"

	"srelens/internal/analysis/metric"
)

// The strengths at which a finding is kept for ranking, and at which it is told.
const (
	Faint   = 0.01
	Notable = 0.25
)

const (
	// maxChance is how often a calm window may show a change like this in any of
	// its series, for the change to count as trouble.
	maxChance = 0.1
	// tailIndex says how fast that chance falls as a series leaves its earlier
	// range. Real metrics have far heavier tails than a normal distribution.
	tailIndex = 6
	// minSpread, in doublings, is how much even the flattest series is taken to vary.
	minSpread = 0.05
	// minHold is the shortest time for which a level counts as held.
	minHold = time.Minute
	// fewSeries are too few to expect one to confirm another.
	fewSeries = 4
	// Among manySeries, spikes are far commoner than that tail would have it.
	manySeries = 20
	// minBaselinePoints is the least that shows how a series usually varies.
	minBaselinePoints = 2

	// smallShare is a share of failures that healthy services have.
	smallShare = 0.003
	// fewEvents happen now and then in any system, and minEvents do not.
	fewEvents = 2
	minEvents = 5
	// badShare of requests failing is trouble, whatever the baseline shows.
	badShare = 0.1
	// outageShare of a service's requests failing is trouble, even if it was so yesterday.
	outageShare = 0.25
	// standingPart is what trouble counts for that is older than the baseline, beside new trouble.
	standingPart = 0.7
	// ofFall is what a fall counts for beside a rise.
	ofFall = 0.7
	// atLimit is the share of a limit from which a resource counts as used up.
	atLimit = 0.95
	// NearLimit is that from which its use matters, whatever drives it.
	NearLimit = 0.9
)

// minSize is the change, in doublings, from which a rare one is trouble. Memory
// has a hard limit that is seldom a doubling away; queues and traffic swing widely.
var minSize = map[metric.Role]float64{
	metric.Errors: 1, metric.Restarts: 0.5, metric.Latency: 1, metric.CPU: 0.8, metric.Memory: 0.35,
	metric.Disk: 1.5, metric.Network: 2, metric.Pool: 1.5, metric.Lock: 1.5, metric.Saturation: 1.5,
	metric.Traffic: 1.5, metric.Unknown: 0.5, metric.Up: 0.4, metric.Detail: math.Inf(1),
}

// sizeFactor lowers those sizes where few series are watched: a small change has
// then few chances to be an accident, and nothing else could confirm it.
func sizeFactor(series int) float64 { return min(1, max(0.25, math.Log2(float64(series))/7)) }

// strength grades a change that a calm window would show so many times, and whose
// size is in doublings. It is near 0 unless the change is both unlikely and
// large, and keeps growing with size, so the largest change ranks first.
func strength(chance, doublings float64) float64 {
	const half = 0.05 // the chance at which significance counts half
	if !(doublings > 0) {
		return 0
	}
	return 1 / (1 + math.Sqrt(chance/half)) * doublings / (doublings + 1)
}
