package detect

import (
	"fmt"
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"srelens/internal/diagnose"
	"srelens/internal/diagnose/observed"
)

func TestShiftsAmongCalmServices(t *testing.T) {
	spiky := func(minute int) float64 { return map[bool]float64{true: 90, false: 10}[minute%12 == 0] }
	for name, c := range map[string]struct {
		metric string
		shape  shape
		want   []string
	}{
		"latency that triples":             {"latency", jump(10, 30), []string{"a: latency"}},
		"latency that moves a little":      {"latency", jump(10, 12), nil},
		"latency that falls":               {"latency", jump(10, 2), nil},
		"a spike like those before":        {"latency", spiky, nil},
		"a short, steep rise":              {"latency", between(5, 7, 10, 200), []string{"a: latency"}},
		"a rise from just before":          {"cpu_usage", between(-4, 15, 10, 40), []string{"a: cpu"}},
		"a leak":                           {"memory_usage", func(minute int) float64 { return 10 + max(0, float64(minute)) }, []string{"a: memory"}},
		"traffic that surges":              {"request_rate", jump(10, 60), []string{"a: surge"}},
		"traffic that stops":               {"request_rate", jump(10, 0), []string{"a: drop"}},
		"traffic that grows by half":       {"request_rate", jump(10, 15), nil},
		"an unnamed metric that collapses": {"kpi", jump(10, 1.5), []string{"a: shift"}},
		"one failed scrape":                {"up", between(3, 4, 1, 0), nil},
		"three failed scrapes":             {"up", between(3, 6, 1, 0), []string{"a: down"}},
		"availability that falls":          {"availability", between(2, 15, 100, 70), []string{"a: errors"}},
	} {
		t.Run(name, func(t *testing.T) {
			usual := c.shape(-59)
			wantTroubles(t, observed.Observations{Metrics: append(fleet(c.metric, 20, jump(usual, usual)), gauge("a", c.metric, c.shape))}, c.want...)
		})
	}
}

func TestCPUThatKeepsPaceWithTrafficIsNoTrouble(t *testing.T) {
	with := func(cpu float64) observed.Observations {
		return observed.Observations{Metrics: append(fleet("latency", 130, jump(10, 10)), gauge("a", "request_rate", jump(10, 24)), gauge("a", "cpu_usage", jump(10, cpu)))}
	}
	wantTroubles(t, with(24))
	wantTroubles(t, with(80), "a: cpu")
}

func TestARestlessSystemMustOutdoItsCalmTime(t *testing.T) {
	with := func(size float64) observed.Observations {
		// Each service has one burst of its own, which its own history does not show.
		all := []*observed.Series{gauge("a", "cpu_usage", between(3, 5, 10, size))}
		for i, minute := range []int{-55, -45, -12, -6} {
			all = append(all, gauge(fmt.Sprint("busy", i), "cpu_usage", between(minute, minute+2, 10, 80)))
		}
		return observed.Observations{Metrics: append(all, fleet("cpu_usage", 120, jump(10, 10))...)}
	}
	wantTroubles(t, with(80))
	wantTroubles(t, with(600), "a: cpu")
}

func TestAServiceThatIsRarelyCalledDoesNotVanish(t *testing.T) {
	for requests, gaps := range map[float64]int{2: 0, 500: 1} {
		o := observed.Observations{Frame: frame, Metrics: append(fleet("latency", 5, jump(10, 10)), gauge("a", "latency", jump(10, -1)), gauge("a", "requests", jump(requests, -1)))}
		if got := NewJudge(&o, diagnose.Request{}).Run().Gaps; len(got) != gaps {
			t.Errorf("with %v requests a step, the gaps are %v", requests, got)
		}
	}
}

func TestEpisodesAreFoundWhereverTheyLie(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from := rapid.IntRange(-50, 10).Draw(t, "from")
		to := rapid.IntRange(from+3, 15).Draw(t, "to")
		found := Episodes(append(fleet("latency", 10, jump(10, 10)), gauge("a", "latency", between(from, to, 10, rapid.Float64Range(60, 1e4).Draw(t, "level")))))
		at := func(minute int) time.Time { return window.From.Add(time.Duration(minute) * time.Minute) }
		if len(found) != 1 || !found[0].From.Equal(at(from)) || !found[0].To.Equal(at(to)) || !found[0].Major || found[0].Ongoing != (to >= 14) {
			t.Errorf("found %+v", found)
		}
	})
}

func TestAnySeriesGivesFiniteStrengths(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.SampledFrom([]float64{-1, 0, 1e-300, 0.5, 1, 100, 1e18}), 75, 75).Draw(t, "values")
		name := rapid.SampledFrom([]string{"latency", "errors", "up", "kpi", "availability", "requests", "memory_free", "restarts"}).Draw(t, "name")
		o := observed.Observations{Frame: frame, Metrics: []*observed.Series{gauge("a", name, func(minute int) float64 { return values[minute+60] })}}
		for _, f := range NewJudge(&o, diagnose.Request{}).Run().Findings {
			if !(f.Strength > 0 && f.Strength <= 1) || math.IsNaN(f.Before+f.During) {
				t.Errorf("found %+v", f)
			}
		}
		for _, e := range Episodes(o.Metrics) {
			if !(e.Intensity > 0 && e.Intensity <= 1) || e.Empty() {
				t.Errorf("found %+v", e)
			}
		}
	})
}

func TestAPeerIsNamedByWhatIsKnownOfIt(t *testing.T) {
	d := NewDirectory(&observed.Observations{
		Metrics:   []*observed.Series{gauge("pg", "pg_up", jump(1, 1)), gauge("cart", "latency", jump(1, 1))},
		Addresses: map[string]string{"10.0.0.7:8080": "cart"},
	})
	for peer, want := range map[observed.Peer]string{
		{Host: "127.0.0.1", Port: "5432", System: "postgresql"}: "dependency pg",
		{Host: "127.0.0.1", Port: "6379", System: "redis"}:      "dependency redis:6379",
		{Host: "10.0.0.7", Port: "8080"}:                        "service cart",
		{Host: "cart.shop.svc:80"}:                              "service cart",
		{Name: "outbound|80||cart.shop.svc"}:                    "service cart",
		{Host: "bank.example.com", Port: "443"}:                 "dependency bank.example.com",
		{Host: "127.0.0.1"}:                                     "dependency ",
	} {
		if got, named := d.Peer(peer); string(got.Kind)+" "+got.Name != want || named != (got.Name != "") {
			t.Errorf("%+v is %+v, want %s", peer, got, want)
		}
	}
}
