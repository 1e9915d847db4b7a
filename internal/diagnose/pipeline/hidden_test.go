package pipeline_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"srelens/internal/diagnose"
	"srelens/internal/telemetry"
)

func TestOutagesThatATotalOrARateHides(t *testing.T) {
	busy := serving(steady(0), "cart", "route", "/items")
	busy[0].value = steady(500)
	for name, curves := range map[string][]curve{
		"one route beside a busy one": append(busy,
			curve{"http_requests_total", of("cart", "route", "/checkout", "code", "200"), since(incident.From, 0.3, 0)},
			curve{"http_requests_total", of("cart", "route", "/checkout", "code", "500"), since(incident.From, 0, 0.3)}),
		"requests that are all refused": {
			{"http_requests_total", of("cart", "code", "200"), since(incident.From, 20, 0)},
			{"http_requests_total", of("cart", "code", "401"), since(incident.From, 0.1, 20)},
		},
		"an image that cannot be pulled": append(serving(steady(0), "shop"),
			curve{"kube_pod_container_status_waiting_reason", map[string]any{"pod": "cart-7d9f8c6b5d-x2x4z", "reason": "ImagePullBackOff"}, since(incident.From, -1, 1)}),
	} {
		t.Run(name, func(t *testing.T) {
			wantCause(t, run(t, recorded(t, lastHour, time.Minute, curves...), asked), "cart", diagnose.FaultErrors)
		})
	}
}

func TestTheErrorsThatACounterIsBornWith(t *testing.T) {
	born := func(at time.Time) telemetry.Catalog {
		data := sampled(lastHour, time.Minute, append(serving(steady(0), "cart")[:1], curve{"orders_failed", of("cart"), since(at, -1, 1e9)})...)
		data.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().At(1).SetName("orders_failed_total")
		return catalogOf(t, data)
	}
	wantCause(t, run(t, born(incident.From.Add(5*time.Minute)), asked), "cart", diagnose.FaultErrors)
	// What it had counted when the recording began is no event.
	if report := run(t, born(lastHour.From), diagnose.Request{Search: lastHour, Now: lastHour.To}); report.Verdict != diagnose.NoAnomaly {
		t.Errorf("got %s: %s", report.Verdict, report.Summary)
	}
}

func TestAServiceThatFellSilentBeforeTheWindowIsNoAllClear(t *testing.T) {
	report := run(t, recorded(t, lastHour, time.Minute, append(serving(steady(0), "shop"), curve{"memory_usage", of("cart"), since(incident.From.Add(-8*time.Minute), 50, -1)})...), asked)
	wantText(t, string(report.Verdict)+report.Summary, "insufficient_data", "cart's metrics have stopped")
}

func TestComponentsThatAreRarelyUsedRaiseNoAlarm(t *testing.T) {
	var curves []curve
	for i := range 8 {
		name, used := fmt.Sprint("part", i), func(at time.Time) bool { return i > 1 || at.Minute()%15 == 5 }
		when := func(value func(time.Time) float64) func(time.Time) float64 {
			return func(at time.Time) float64 { return map[bool]float64{true: value(at), false: -1}[used(at)] }
		}
		requests, latency := 900.0, 10.0
		if i == 0 {
			requests, latency = 1, 90
		}
		curves = append(curves, curve{"requests", of(name), when(steady(requests))}, curve{"latency", of(name), when(within(incident, 10, latency))})
	}
	if report := run(t, recorded(t, lastHours, 5*time.Minute, curves...), asked); report.Verdict != diagnose.NoAnomaly {
		t.Errorf("got %s: %s", report.Verdict, report.Summary)
	}
}

func TestScalingInIsAChangeAndNoOutage(t *testing.T) {
	replicas := since(incident.From.Add(2*time.Minute), 4e9, 1)
	report := run(t, recorded(t, lastHour, time.Minute, append(serving(steady(0), "cart"),
		curve{"kube_deployment_spec_replicas", map[string]any{"deployment": "cart"}, replicas},
		curve{"kube_deployment_status_replicas_available", map[string]any{"deployment": "cart"}, replicas})...), asked)
	if report.Verdict != diagnose.NoAnomaly || !slices.ContainsFunc(report.Changes, func(c diagnose.Event) bool { return c.Service == "cart" }) {
		t.Errorf("got %s with the changes %v: %s", report.Verdict, report.Changes, report.Summary)
	}
}

func TestErrorsThatPauseHaveNotRecovered(t *testing.T) {
	flapping := func(at time.Time) float64 {
		return map[bool]float64{true: 0.5}[incident.Contains(at) && at.Minute()%6 < 1]
	}
	if report := run(t, recorded(t, lastHour, 15*time.Second, serving(flapping, "cart")...), asked); report.Status != diagnose.Ongoing {
		t.Errorf("the status is %q: %s", report.Status, report.Summary)
	}
}

func TestAWindowOfADayHasItsTracesRead(t *testing.T) {
	day := telemetry.Window{From: incident.To}.Before(24 * time.Hour)
	week, req := day.Before(3*24*time.Hour).Union(day), diagnose.Request{Window: day, Now: day.To}
	wantCause(t, run(t, traced(t, week, time.Minute, since(day.From, 20, 400)), req), "cart", diagnose.FaultSlow)
	if report := run(t, traced(t, week, time.Minute, steady(20)), req); report.Verdict != diagnose.NoAnomaly {
		t.Errorf("a calm day gave %s: %s %v", report.Verdict, report.Summary, report.NotChecked)
	}
}
