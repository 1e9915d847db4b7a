package alert

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"srelens/internal/config"
	"srelens/internal/incident/investigation"
	"srelens/internal/incident/notify"
)

func of(service string) instance {
	return firing(time.Now(), labels{nameLabel: "Errors", "service": service})
}

func alertsOf(in investigation.Investigation) (states []string) {
	for _, a := range in.Alerts {
		states = append(states, fmt.Sprint(a.Service, " ", !a.Resolved.IsZero()))
	}
	return states
}

func TestASecondServiceIsInvestigatedAndEachResolves(t *testing.T) {
	inOrg(t, func(o *org) {
		s, _ := o.working()
		cart := of("cart")
		o.post(s, cart)
		o.after(30*time.Second, Diagnosed)
		search := of("search")
		equal(o.T, o.post(s, cart, search), Tally{Accepted: 1, Repeated: 1})
		equal(o.T, o.post(s, cart, search), Tally{Repeated: 1})
		o.after(time.Minute, Diagnosed, Diagnosed)
		equal(o.T, o.post(s, resolved(cart), search), Tally{Repeated: 1, Resolved: 1})
		equal(o.T, o.post(s, resolved(cart), search), Tally{Repeated: 1})
		sent := o.after(time.Minute, Diagnosed, Diagnosed)
		equal(o.T, []any{len(sent), sent[2].Event, sent[2].URL}, []any{3, notify.Resolved, sent[0].URL})
		equal(o.T, []investigation.Status{o.opened(s, 0).Status, o.opened(s, 1).Status}, []investigation.Status{investigation.Open, investigation.Resolved})
		equal(o.T, o.opened(s, 1).Deliveries[0].Error+o.opened(s, 1).Deliveries[1].Error, "the receiver answered 404")
	})
}

func TestAnAlertThatResolvesBeforeItsDiagnosisStillGetsBoth(t *testing.T) {
	inOrg(t, func(o *org) {
		a := named("Errors")
		o.post(o.idle(), a)
		o.post(o.idle(), resolved(a))
		s, _ := o.working()
		equal(o.T, events(o.after(time.Hour, Diagnosed)), []string{"diagnosed", "resolved"})
		equal(o.T, []any{o.opened(s, 0).Status, len(o.opened(s, 0).Turns)}, []any{investigation.Resolved, 1})
	})
}

func TestAResolutionDoesNotOvertakeADiagnosisThatARestartHeldUp(t *testing.T) {
	inOrg(t, func(o *org) {
		s, a := o.idle(), named("Errors")
		s.sendTo = func(ctx context.Context, _ config.Receiver, _ notify.Message, _ string, _ func(string) string) (string, error) {
			<-ctx.Done()
			return "", ctx.Err()
		}
		ctx, stop := context.WithCancel(o.Context())
		go s.Work(ctx, nil)
		o.post(s, a)
		time.Sleep(10 * time.Second)
		o.post(s, resolved(a))
		time.Sleep(10 * time.Second)
		stop()
		o.working()
		equal(o.T, events(o.after(time.Minute, Diagnosed)), []string{"diagnosed", "resolved"})
	})
}

func TestAlertsWithOneCauseShareAnInvestigationAndAThread(t *testing.T) {
	inOrg(t, func(o *org) {
		o.culprit, o.settings.Receivers = "db", []config.Receiver{{Name: "bot"}}
		s := o.idle()
		var posts []string
		s.sendTo = func(_ context.Context, _ config.Receiver, m notify.Message, thread string, _ func(string) string) (string, error) {
			o.with(func() { posts = append(posts, fmt.Sprintf("%s in %q", m.Event, thread)) })
			return "17.5", nil
		}
		go s.Work(o.Context(), nil)
		cart, search := of("cart"), of("search")
		o.post(s, cart)
		time.Sleep(10 * time.Second)
		o.post(s, cart, search)
		time.Sleep(10 * time.Second)
		o.post(s, resolved(cart), search)
		o.after(time.Minute, Diagnosed, Diagnosed)
		equal(o.T, []any{len(o.listed(s)), o.opened(s, 0).Status, alertsOf(o.opened(s, 0))}, []any{1, investigation.Open, []string{"cart true", "search false"}})
		o.with(func() { equal(o.T, posts, []string{`diagnosed in ""`, `joined in "17.5"`, `resolved in "17.5"`}) })

		// One from a folder that not all may read would hide the investigation from them.
		secret := named("Secret")
		secret.GeneratorURL = "/alerting/grafana/private/view"
		o.post(s, secret)
		o.after(time.Minute, Diagnosed, Diagnosed, Diagnosed)
		equal(o.T, len(o.listed(s)), 2)
	})
}

func TestAFiringAlertIsCheckedAtABoundedRateAndAChangedCauseIsTold(t *testing.T) {
	inOrg(t, func(o *org) {
		o.culprit = "db"
		s, _ := o.working()
		o.post(s, named("Errors"))
		equal(o.T, events(o.after(15*time.Minute, Diagnosed)), []string{"diagnosed"})
		equal(o.T, len(o.opened(s, 0).Diagnoses), 2)
		o.with(func() { o.culprit = "cache" })
		sent := o.after(50*time.Minute, Diagnosed)
		equal(o.T, []any{events(sent), sent[1].Suspects[0].Service}, []any{[]string{"diagnosed", "changed"}, "cache"})
		equal(o.T, []any{len(o.opened(s, 0).Diagnoses), o.opened(s, 0).Cause.Service}, []any{3, "cache"})
	})
}

func TestTheTrueEndIsLookedForOnceTheAlertHasResolved(t *testing.T) {
	inOrg(t, func(o *org) {
		s, _ := o.working()
		a := named("Errors")
		o.post(s, a)
		o.after(8*time.Minute, Diagnosed)
		ended := time.Now().Add(-3 * time.Minute)
		o.with(func() { o.ended = ended })
		o.post(s, resolved(a))
		o.after(time.Minute, Diagnosed)
		equal(o.T, []any{o.opened(s, 0).Ended, o.opened(s, 0).EndedBy}, []any{time.Time{}, ended.Add(3 * time.Minute)})
		equal(o.T, errors.Is(Again(o.Context(), s.Chat, o.caller(), o.opened(s, 0).ID), ErrNotFollowed), true)
		equal(o.T, events(o.after(time.Hour, Diagnosed)), []string{"diagnosed", "resolved"})
		equal(o.T, []any{o.opened(s, 0).Ended, len(o.opened(s, 0).Turns)}, []any{ended, 2})
	})
}

func TestAStormOf200LosesNothingAndTheSevereGoFirst(t *testing.T) {
	inOrg(t, func(o *org) {
		s, _ := o.working()
		var storm []instance
		for i := range 200 {
			storm = append(storm, named(fmt.Sprint("Alert", i)))
		}
		equal(o.T, o.post(s, storm...), Tally{Accepted: 200})
		time.Sleep(30 * time.Second) // the minute's requests are used up
		o.post(s, firing(time.Now(), labels{nameLabel: "Down", "severity": "critical"}))
		time.Sleep(time.Minute)
		o.with(func() {
			if i := slices.IndexFunc(o.sent, func(m notify.Message) bool { return m.Alert.Name == "Down" }); i < 10 || i > 11 {
				o.Errorf("the severe alert came at place %d", i)
			}
		})
	})
}

func TestAHangingReceiverDelaysNoOther(t *testing.T) {
	inOrg(t, func(o *org) {
		s := o.idle()
		s.sendTo = func(ctx context.Context, to config.Receiver, m notify.Message, thread string, mask func(string) string) (string, error) {
			if to.Name == "all" {
				return notify.Send(ctx, to, m, thread, mask)
			}
			<-ctx.Done()
			return "", errors.New("it hung")
		}
		go s.Work(o.Context(), nil)
		o.post(s, named("A"), named("B"), named("C"), named("D"))
		equal(o.T, len(o.after(5*time.Second, Diagnosed, Diagnosed, Diagnosed, Diagnosed)), 4)
	})
}

func TestAFailureIsShownAndCanBeTriedAgain(t *testing.T) {
	inOrg(t, func(o *org) {
		o.denied = true
		s, _ := o.working()
		a := named("Errors")
		a.GeneratorURL = "/alerting/grafana/errors/view"
		o.post(s, a)
		o.after(time.Minute, Failed)
		failed := o.opened(s, 0)
		equal(o.T, []any{failed.Status, failed.Failure}, []any{investigation.Failed, "There is no diagnosis: this draws on a source that you may not read: the datasource refused"})
		o.with(func() { o.denied = false })
		equal(o.T, Again(o.Context(), s.Chat, o.caller(), failed.ID), nil)
		equal(o.T, o.after(time.Minute, Failed, Diagnosed)[1].Finding, "It is the disk.")
		equal(o.T, []any{len(o.listed(s)), o.opened(s, 0).Status, o.opened(s, 0).Failure}, []any{1, investigation.Open, ""})
	})
}
