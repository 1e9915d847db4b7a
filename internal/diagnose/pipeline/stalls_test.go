package pipeline_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"srelens/internal/diagnose"
	"srelens/internal/telemetry"
)

func fromIncident(usual, then float64) func(time.Time) float64 {
	return since(incident.From, usual, then)
}

func diagnosed(t *testing.T, curves ...[]curve) diagnose.Report {
	t.Helper()
	return run(t, recorded(t, lastHour, 30*time.Second, slices.Concat(curves...)...), asked)
}

func wantStall(t *testing.T, report diagnose.Report, service string) {
	t.Helper()
	wantCause(t, report, service, diagnose.FaultSlow)
	if fault := report.Suspects[0].Fault; report.Verdict != diagnose.CauseFound || !strings.Contains(fault.Summary, "has stalled") || !strings.Contains(fault.NextStep, "thread dump") {
		t.Errorf("got %s: %+v", report.Verdict, fault)
	}
}

func wantNoStall(t *testing.T, report diagnose.Report) {
	t.Helper()
	if !report.Verdict.Trouble() || strings.Contains(report.Summary, "no longer finishes") {
		t.Errorf("got %s: %s", report.Verdict, report.Summary)
	}
}

func TestAServiceThatHangsIsToldFromOneThatIsNoLongerCalled(t *testing.T) {
	caller := serving(fromIncident(0, 0.9), "shop")
	quiet := []curve{{"http_requests_total", of("cart", "code", "200"), fromIncident(20, 0)}}
	busy := func(threads float64) []curve {
		return []curve{{"tomcat_threads_busy_threads", of("cart"), fromIncident(3, threads)}}
	}
	t.Run("its threads fill up", func(t *testing.T) { wantStall(t, diagnosed(t, caller, quiet, busy(200)), "cart") })
	t.Run("its caller was asked about", func(t *testing.T) {
		req := asked
		req.Service = "shop"
		wantStall(t, run(t, recorded(t, lastHour, 30*time.Second, slices.Concat(caller, quiet, busy(200))...), req), "cart")
	})
	t.Run("its threads are idle", func(t *testing.T) { wantNoStall(t, diagnosed(t, caller, quiet, busy(0))) })
	t.Run("it still answers, late", func(t *testing.T) {
		late := []curve{{"http_requests_total", of("cart", "code", "200"), fromIncident(20, 1)}, {"request_latency_seconds", of("cart"), fromIncident(0.05, 9)}}
		wantNoStall(t, diagnosed(t, late, busy(200)))
	})
	t.Run("it waits for a lock", func(t *testing.T) {
		database := []curve{{"pg_up", of("db"), steady(1)}, {"pg_locks_count", of("db", "mode", "exclusivelock"), fromIncident(2, 60)}}
		wantCause(t, diagnosed(t, caller, quiet, busy(200), database), "db", diagnose.FaultLock)
	})
}

func TestABacklogPointsAtItsConsumer(t *testing.T) {
	producer := serving(steady(0), "shop")
	backlog := []curve{{"rabbitmq_queue_messages_ready", of("broker"), fromIncident(2, 4000)}}
	stopped := []curve{{"mailer_jobs_total", of("mailer"), fromIncident(8, 0)}}
	behindIt := []curve{{"http_requests_total", of("templates", "code", "200"), fromIncident(8, 0)}}
	t.Run("which hangs", func(t *testing.T) { wantStall(t, diagnosed(t, producer, backlog, stopped, behindIt), "mailer") })
	t.Run("which hung a moment ago, after a worse incident", func(t *testing.T) {
		lately := incident.To.Add(-90 * time.Second)
		curves := append(serving(within(incident.Shift(-20*time.Minute), 0, 1), "shop"),
			curve{"request_latency_seconds", of("shop"), steady(0.05)},
			curve{"rabbitmq_queue_messages_ready", of("broker"), func(at time.Time) float64 { return max(0, 2*at.Sub(lately).Seconds()) }},
			curve{"mailer_jobs_total", of("mailer"), since(lately, 2, 0)})
		wantStall(t, run(t, recorded(t, lastHour, 5*time.Second, curves...), diagnose.Request{Search: lastHour, Now: lastHour.To}), "mailer")
	})
	t.Run("which has come back", func(t *testing.T) {
		hung := telemetry.Window{From: incident.From, To: incident.From.Add(8 * time.Minute)}
		report := diagnosed(t, producer, []curve{{backlog[0].name, of("broker"), within(hung, 2, 4000)}, {stopped[0].name, of("mailer"), within(hung, 8, 0)}})
		wantCause(t, report, "mailer", diagnose.FaultSlow)
		wantText(t, report.Suspects[0].Fault.NextStep, "It works again")
	})
	t.Run("which has no metrics", func(t *testing.T) {
		if report := diagnosed(t, producer, backlog); report.Verdict != diagnose.CauseUnclear || !strings.Contains(report.ToTellApart, "its consumers") {
			t.Errorf("got %s: %s %s", report.Verdict, report.Summary, report.ToTellApart)
		}
	})
	t.Run("unlike a queue inside its producer", func(t *testing.T) {
		queue := []curve{{"executor_queued_tasks", of("shop"), fromIncident(2, 4000)}}
		report := diagnosed(t, serving(fromIncident(0, 0.5), "shop"), queue, stopped)
		wantCause(t, report, "shop", diagnose.FaultErrors)
	})
}

func TestLogsThatStopWithTheTrafficAreNoMereGap(t *testing.T) {
	logs := logged(t, chatter{"shop", "INFO", "served", incident.Before(time.Hour), time.Second})
	for name, c := range map[string]struct {
		requests curve
		trouble  bool
	}{
		"its counter stands too":        {curve{"http_requests_total", of("shop"), fromIncident(20, 0)}, true},
		"its counter goes on":           {curve{"http_requests_total", of("shop"), steady(20)}, false},
		"a counter of its spans stands": {curve{"traces_span_metrics_calls_total", of("shop"), fromIncident(20, 0)}, false},
	} {
		report := run(t, slices.Concat(recorded(t, lastHour, 30*time.Second, c.requests), logs), asked)
		if report.Verdict.Trouble() != c.trouble || report.Verdict == diagnose.NoAnomaly {
			t.Errorf("where %s, got %s: %s", name, report.Verdict, report.Summary)
		} else if c.trouble {
			wantText(t, report.Suspects[0].Fault.NextStep, "whether work still reaches shop")
		}
	}
}
