package stats

import (
	"cmp"
	"math"
	"math/bits"
	"math/rand/v2"
	"testing"
)

func TestKnownValues(t *testing.T) {
	for name, c := range map[string]struct{ got, want float64 }{
		"median":                {Median([]float64{9, 1, 3, 5}), 4},
		"the lady tasting tea":  {ShareRise(Count{0, 4}, Count{4, 4}), 1.0 / 70},
		"ten heads in a row":    {RateRise(Count{0, 50}, Count{10, 50}, 1), 1.0 / 1024},
		"two bursts of five":    {RateRise(Count{0, 50}, Count{10, 50}, 5), 1.0 / 4},
		"one for one":           {Dispersion([]Count{{3, 3}, {8, 8}}), 0},
		"a share that has sunk": {ShareRise(Count{4, 4}, Count{0, 4}), 1},
	} {
		if math.Abs(c.got-c.want) > 1e-9 || math.IsNaN(c.got) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func noise(r *rand.Rand, n int, level float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = level + r.NormFloat64()
	}
	return values
}

func TestPValuesHoldOnNoiseAndFindShifts(t *testing.T) {
	const trials = 1000
	r, alarms, found := rand.New(rand.NewPCG(1, 2)), 0, 0
	for range trials {
		if SampleRise(noise(r, 15, 10), noise(r, 9, 10)).P < 0.05 {
			alarms++
		}
		if SampleRise(noise(r, 15, 10), noise(r, 9, 13)).P < 0.05 {
			found++
		}
	}
	if alarms > trials/20 || found < trials*9/10 {
		t.Errorf("%d false alarms and %d shifts found in %d trials", alarms, found, trials)
	}
}

// permutationP is the share of all ways to split values whose second part wins at
// least as many pairs as the last n values do.
func permutationP(values []float64, n int) float64 {
	wins := func(after uint) (count float64) {
		for i, a := range values {
			for j, b := range values {
				if after>>i&1 == 1 && after>>j&1 == 0 {
					count += float64(cmp.Compare(a, b)+1) / 2
				}
			}
		}
		return count
	}
	observed, splits := wins((1<<n-1)<<(len(values)-n)), Count{}
	for after := range uint(1) << len(values) {
		if bits.OnesCount(after) == n {
			splits.Chances++
			if wins(after) >= observed {
				splits.Events++
			}
		}
	}
	return splits.Rate()
}

func TestMannWhitneyIsExactOnSmallSamplesWithTies(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		before, after, distinct := 2+r.IntN(4), 2+r.IntN(4), []int{1, 2, 3, 6, 1000}[r.IntN(5)]
		values := make([]float64, before+after)
		for i := range values {
			values[i] = float64(r.IntN(distinct))
		}
		if got, want := mannWhitney(values[:before], values[before:]), permutationP(values, after); math.Abs(got-want) > 1e-9 {
			t.Errorf("%v then %v: got %v, want %v", values[:before], values[before:], got, want)
		}
	}
}

func BenchmarkSampleRise(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	for name, sides := range map[string][2][]float64{
		"exact":           {noise(r, 10, 10), noise(r, 10, 10)},
		"exact with ties": {{1, 2, 2, 3, 4, 5, 6}, {1.5, 2, 3.5, 4.5, 5.5, 6.5, 7.5}},
		"approximate":     {noise(r, 22, 10), noise(r, 22, 10)},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				SampleRise(sides[0], sides[1])
			}
		})
	}
}

func TestASlowMinorityIsSized(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	shift := SampleRise(noise(r, 40, 10), append(noise(r, 30, 10), noise(r, 10, 100)...))
	if shift.P > 0.01 || shift.After < 90 {
		t.Errorf("got %+v", shift)
	}
}
