//go:build load && linux

package load_test

import (
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"srelens/internal/store/storetest"
)

const (
	maxFirstEvent = 50 * time.Millisecond
	maxReplicaMB  = 400
)

// warm has each replica fetch Grafana's keys, connect, and generate the demo's data.
func warm(t *testing.T) *rig {
	r := start(t, onRedis(storetest.StartRedis(t, "").URL))
	for replica := range replicas {
		r.answered(r.as("viewer", replica).ask(marked(replica)))
	}
	load, _ := os.ReadFile("/proc/loadavg") // only for the record
	t.Logf("load average: %s", strings.Fields(string(load))[:3])
	return r
}

// together starts a chat for each user, and lets none finish until all are open.
// It returns the 95th percentile of the time to the first event.
func (r *rig) together(apart time.Duration, question func(int) string) time.Duration {
	release, before, began := r.model.hold(), r.model.tokens.Load(), time.Now()
	runs := make([]run, users)
	var chats sync.WaitGroup
	var ended atomic.Int64
	for n := range users {
		time.Sleep(time.Until(began.Add(time.Duration(n) * apart)))
		chats.Go(func() {
			runs[n] = r.as(user(n), n%replicas).ask(question(n))
			ended.Add(1)
		})
	}
	for r.model.waiting.Load()+ended.Load() < users {
		time.Sleep(10 * time.Millisecond)
	}
	release()
	chats.Wait()

	var firsts []time.Duration
	reported := before
	for _, got := range runs {
		if err := got.checkStored(); err != nil {
			r.t.Fatal(err)
		}
		firsts = append(firsts, got.first)
		reported += tokens(got.field("result.usage"))
	}
	slices.Sort(firsts)
	p95 := firsts[users*95/100-1]
	r.t.Logf("%d chats, %v apart, in %.1f s: first event after %v (median), %v (p95)", users, apart, time.Since(began).Seconds(), firsts[users/2], p95)
	r.checkTokens(reported)
	r.checkPeaks()
	return p95
}

func (r *rig) checkTokens(reported int64) {
	r.t.Helper()
	time.Sleep(2 * time.Second) // a write that failed is repeated each second
	model, charged := r.model.tokens.Load(), r.charged()
	r.t.Logf("tokens: %d by the model, %d in the streams, %d charged", model, reported, charged)
	if reported != model || charged != model {
		r.t.Error("the token counts differ")
	}
}

func (r *rig) checkPeaks() {
	r.t.Helper()
	for replica := range replicas {
		peak := r.peakMB(replica)
		if r.t.Logf("replica %d: %.0f MB at its peak", replica, peak); peak > maxReplicaMB {
			r.t.Errorf("that is over %d MB", maxReplicaMB)
		}
	}
}

func TestConcurrentChats(t *testing.T) {
	r := warm(t)
	if p95 := r.together(20*time.Millisecond, marked); p95 > maxFirstEvent {
		t.Errorf("the first event took over %v", maxFirstEvent)
	}
	// In one instant they queue for the cores, which this test shares with the replicas.
	r.together(0, marked)
}

func TestConcurrentDiagnoses(t *testing.T) {
	warm(t).together(0, func(int) string { return "Why did errors spike between 09:50 and 10:05?" })
}

func TestNoGrowth(t *testing.T) {
	const (
		warmUp, measured = 1000, 10_000
		// Pools of connections vary in size. A leak in one run of a hundred is above this.
		spareGoroutines = 40
		spareHeapMB     = 4
	)
	r := warm(t)
	reported := r.model.tokens.Load() + r.churn(warmUp)
	before, began := r.atRest(), time.Now()
	reported += r.churn(measured)
	t.Logf("%d chats, %d at a time, in %.0f s", measured, users, time.Since(began).Seconds())
	for i, after := range r.atRest() {
		t.Logf("replica %d: %.0f goroutines, then %.0f; %.1f MB of live heap, then %.1f", i, before[i].goroutines, after.goroutines, before[i].heapMB, after.heapMB)
		if after.goroutines > before[i].goroutines+spareGoroutines || after.heapMB > before[i].heapMB+spareHeapMB {
			t.Error("it grew")
		}
	}
	r.checkTokens(reported)
	r.checkPeaks()
}

// churn has all users ask in a loop, and returns the tokens that their streams report.
func (r *rig) churn(chats int) int64 {
	var reported atomic.Int64
	var asking sync.WaitGroup
	for first := range users {
		asking.Go(func() {
			for n := first; n < chats && !r.t.Failed(); n += users {
				got := r.as(user(n), (n+n/users)%replicas).ask(marked(n))
				if err := got.checkStored(); err != nil {
					r.t.Error(err)
				}
				reported.Add(tokens(got.field("result.usage")))
			}
		})
	}
	asking.Wait()
	return reported.Load()
}

type footprint struct{ goroutines, heapMB float64 }

// atRest scrapes each replica until that has caused three collections, which
// empty the pools. The next is then due at twice the live heap.
func (r *rig) atRest() (all [replicas]footprint) {
	const collections = "go_gc_duration_seconds_count"
	r.client.CloseIdleConnections() // the server has a goroutine for each
	for i := range all {
		for until := r.metric(i, collections) + 3; r.metric(i, collections) < until; {
			time.Sleep(time.Millisecond)
		}
		all[i] = footprint{r.metric(i, "go_goroutines"), r.metric(i, "go_memstats_next_gc_bytes") / 2e6}
	}
	return all
}
