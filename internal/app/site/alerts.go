package site

import (
	"context"
	"fmt"
	"io"
	"time"

	"srelens/internal/auth"
	"srelens/internal/config"
	"srelens/internal/incident/alert"
	"srelens/internal/telemetry"
)

var (
	alertGroups         = counter("alert_groups_total", "Alert groups that were posted.", "outcome")
	alertInvestigations = counter("alert_investigations_total", "Accepted alert groups whose work has ended.", "outcome")
	notifications       = counter("notifications_total", "Results sent to receivers.", "type", "outcome")
)

func (s *Site) newAlerts(current func() *Site) *alert.Service {
	return alert.New(alert.Options{
		Org: s.org, Chat: s.chat, Finished: s.alertFinished, Notified: s.notified,
		Access: func(ctx context.Context, account string) (alert.Access, error) {
			return current().alertAccess(ctx, account)
		},
	})
}

// WorkOnAlerts works on the org's queue until the site is retired. A job under
// way then goes on, with the settings of the site after it, until life ends.
func (s *Site) WorkOnAlerts(life context.Context) { s.alerts.Work(life, s.replaced) }

func (s *Site) AcceptAlerts(ctx context.Context, user auth.Principal, body io.Reader) (alert.Tally, error) {
	tally, err := s.alerts.Accept(ctx, user.ID, body)
	alertGroups.WithLabelValues("accepted").Add(float64(tally.Accepted))
	alertGroups.WithLabelValues("repeated").Add(float64(tally.Repeated))
	alertGroups.WithLabelValues("dropped").Add(float64(tally.Dropped))
	if tally.Dropped > 0 {
		s.log.Warn("Alert groups were dropped, since alerts.max_queued are waiting", "dropped", tally.Dropped)
	}
	return tally, err
}

// alertAccess asks the host afresh about an account. Nothing but its id is kept from its request.
func (s *Site) alertAccess(ctx context.Context, account string) (alert.Access, error) {
	user, err := s.authorizer.AlertSender(ctx, account)
	if err != nil {
		return alert.Access{}, err
	}
	// A user makes do with what goes by role while the authorizer cannot answer. This work can wait.
	switch grant := s.authorizer.Grant(ctx, user); {
	case grant.Err != nil:
		return alert.Access{}, grant.Err
	case grant.Empty():
		return alert.Access{}, fmt.Errorf("%w: %s may query none of the datasources that SRELens reads", alert.ErrRefused, account)
	}
	access := alert.Access{
		Config: s.stack.Config, Mask: s.stack.Masker, RuleSources: s.stack.RuleSources, Link: s.link,
		Catalog: func(ctx context.Context, zone *time.Location) (telemetry.Catalog, error) {
			view, err := s.View(ctx, user, zone)
			return view.Catalog, err
		},
	}
	access.Caller, err = s.Asker(ctx, user)
	return access, err
}

func (s *Site) alertFinished(account, name string, outcome alert.Outcome, cause error) {
	alertInvestigations.WithLabelValues(string(outcome)).Inc()
	if cause != nil {
		s.log.Warn("An alert's investigation did not succeed", "user", account, "alert", name, "outcome", outcome, "error", cause)
	}
}

func (s *Site) notified(to config.Receiver, err error) {
	if err != nil {
		notifications.WithLabelValues(to.Type, "failed").Inc()
		s.log.Error("A notification was not delivered", "receiver", to.Name, "error", err)
		return
	}
	notifications.WithLabelValues(to.Type, "sent").Inc()
	s.log.Info("Notification", "audit", true, "receiver", to.Name)
}
