package rank

import "srelens/internal/diagnose/detect"

// sign says how to read a symptom.
type sign struct {
	// weight is how strongly it marks where a fault began.
	weight float64
	// spreads is set where a caller shows it because its callee is at fault.
	spreads bool
	// family groups the symptoms that are one thing seen in several ways.
	family family
}

type family int

const (
	alone family = iota
	failure
	slowness
	absence
	// load is what rises with the traffic.
	load
)

// What happens inside a service outranks what spreads from one to the next: a
// victim is slow and fails, but does not restart, leak or burn CPU.
var signs = map[detect.Symptom]sign{
	detect.Misconfigured: {weight: 1},

	detect.Down:     {weight: 1, family: absence},
	detect.Vanished: {weight: 0.6, family: absence},
	detect.Stalled:  {weight: 0.9, family: absence},
	detect.Restarts: {weight: 0.9},
	detect.Release:  {weight: 0.55},

	detect.FirstError: {weight: 0.9, family: failure},
	detect.ErrorLog:   {weight: 0.85, spreads: true, family: failure},
	detect.Errors:     {weight: 0.7, spreads: true, family: failure},
	detect.OddLog:     {weight: 0.45, spreads: true, family: failure},
	detect.Skipped:    {weight: 0.8, spreads: true},

	detect.OwnTime:    {weight: 0.9, family: slowness},
	detect.SlowLink:   {weight: 0.9, family: slowness},
	detect.UnseenTime: {weight: 0.8, spreads: true, family: slowness},
	detect.Latency:    {weight: 0.65, spreads: true, family: slowness},

	detect.Lock:       {weight: 0.9},
	detect.CPU:        {weight: 0.85, family: load},
	detect.Memory:     {weight: 0.75},
	detect.Disk:       {weight: 0.7, family: load},
	detect.Network:    {weight: 0.65},
	detect.Pool:       {weight: 0.7, spreads: true, family: load},
	detect.Saturation: {weight: 0.5, spreads: true, family: load},
	detect.Profile:    {weight: 0.55},
	detect.Shift:      {weight: 0.6, spreads: true},

	// Traffic is the callers' doing, and these often change with nothing wrong.
	detect.Surge:  {weight: incidental},
	detect.Drop:   {weight: incidental},
	detect.Detail: {weight: 0.1, spreads: true, family: load},
}

const (
	incidental = 0.25
	// atEntry is the weight of a surge, or half that of a drop, where it enters the system.
	atEntry = 0.9
	// fading is how much less each further finding counts, since they are far from independent.
	fading = 0.7
	// sameFamily is what a finding counts for beside a stronger one of its family.
	sameFamily = 0.5
	// maxExplained is how much of a symptom something else can account for.
	maxExplained = 0.8
	// unlinked is how much of that it can, where no call between the two is known.
	unlinked = 0.5
	// relayed is what a proxy's errors and latency count for.
	relayed = 0.6
	// besideHarm is what skipped work counts for beside plain harm, since the mix
	// of work in a slow or broken system shifts.
	besideHarm = 0.5
	// untroubled is what a finding counts for that is not trouble by itself.
	untroubled = 0.8

	// From this harm, findings that are each too weak to be trouble add up to it.
	minCombinedHarm = 0.36
	// A cause is named from this score, and with this lead over the next suspect.
	minCauseScore = 0.45
	minLead       = 0.12
	// Confidence is high from this score and lead, which one strong sign inside a service gives.
	highScore, highLead = 0.65, 0.25
	// It is medium from this score, and low below it.
	mediumScore = 0.55
)

func (s sign) fails(symptom detect.Symptom) bool {
	return s.family == failure || s.family == absence || symptom == detect.Restarts || symptom == detect.Skipped
}
