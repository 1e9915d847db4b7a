package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"srelens/internal/app/doctor"
	"srelens/internal/app/wiring"
	"srelens/internal/assistant/chat"
	"srelens/internal/auth"
	"srelens/internal/config"
	"srelens/internal/telemetry"
)

const (
	fixGrafanaURL = "If the plugin cannot reach Grafana at its root_url, set grafana_url under [plugin." + ID + "] in Grafana's configuration."
	fixToken      = "Create a service account with the Admin role in this org, and enter its token as grafana.token. " +
		"In org 1, you can instead set managed_service_accounts_enabled under [auth] and the feature toggle externalServiceAccounts."
)

// Check tries each real path, as the administrator who asks, and says what the user
// with the login would get.
func (s *site) Check(ctx context.Context, user auth.Principal, login string) []doctor.Check {
	identity := doctor.NewCheck("identity", user.Login)
	identity.Summary = fmt.Sprintf("Grafana's signature names you as %s in org %d.", user.ID, user.Org)
	checks := []doctor.Check{s.checkSettings(), identity}
	if s.broken != nil {
		return checks
	}
	checks = append(checks, s.checkAccount(ctx), s.checkPermissions(ctx, user), s.checkStorage(ctx, true))
	view, err := s.View(ctx, user, nil)
	if err != nil {
		data := doctor.NewCheck("data", "")
		data.Add(doctor.Failed, "The datasources and the model were not tried: "+err.Error(), "Mend what fails above, and check again.")
		return append(checks, data)
	}
	setup := s.stack.Checkup(view)
	setup.InGrafana = true
	if slices.ContainsFunc(checks, func(c doctor.Check) bool { return c.Status == doctor.Failed && c.Kind != "storage" }) {
		setup.DiscoveryErr = nil // it has been reported, with its own fix
	}
	return slices.Concat(checks, s.stack.CheckAccess(ctx, s.org, login), doctor.Run(ctx, setup).Checks)
}

func (s *site) checkSettings() doctor.Check {
	c := doctor.NewCheck("settings", "")
	if s.broken == nil {
		c.Summary = "They are valid."
		return c
	}
	for problem := range strings.SplitSeq(s.broken.Error(), "\n") {
		c.Add(doctor.Failed, "The settings are wrong: "+problem, "Correct this on the settings page, or where the plugin is provisioned.")
	}
	return c
}

func (s *site) checkAccount(ctx context.Context) doctor.Check {
	c := doctor.NewCheck("grafana", "service account")
	switch _, err := s.grafanaOf(ctx); {
	case err == nil && s.stack.Config.Grafana.Token == config.Secret(s.managedToken):
		c.Summary = "The managed service account belongs to this org."
	case err == nil:
		c.Summary = "The token in grafana.token belongs to this org."
	case errors.Is(err, wiring.ErrNoToken) && !s.stack.ReadsThroughGrafana():
		c.Add(doctor.Warning, "There is no service account, so Grafana's dashboards, alerts and teams are not used.", fixToken)
	case errors.Is(err, wiring.ErrNoToken), errors.Is(err, auth.ErrOtherOrg), telemetry.KindOf(err) == telemetry.Denied:
		c.Add(doctor.Failed, err.Error(), fixToken)
	default:
		c.Add(doctor.Failed, err.Error(), fixGrafanaURL)
	}
	return c
}

func (s *site) checkPermissions(ctx context.Context, user auth.Principal) doctor.Check {
	c := doctor.NewCheck("permissions", "")
	client, err := s.grafanaOf(ctx)
	if err != nil {
		c.Status, c.Summary = doctor.Skipped, "They cannot be read without the service account."
		return c
	}
	grant := s.stack.Grant(ctx, user)
	if grant.Err != nil {
		c.Add(doctor.Failed, grant.Err.Error(), "The service account needs users.permissions:read and datasources:read. Give a hand-made one the Admin role.")
		return c
	}
	c.Summary = "Grafana tells SRELens what each user may read."
	if _, err := client.Teams(ctx); err != nil {
		c.Add(doctor.Warning, "Teams cannot be listed: "+err.Error(), "For a context per team, the service account needs teams:read and teams.permissions:read.")
	}
	if missing := grant.Missing(); len(missing) > 0 {
		c.Add(doctor.Failed, "Grafana has no datasource with the uid "+strings.Join(missing, ", ")+", or the service account may not read it.",
			"Correct the uid in the conventions, or give the datasource a url.")
	}
	if reserved := grant.Reserved(); len(reserved) > 0 {
		c.Add(doctor.Warning, "Only administrators can use "+strings.Join(reserved, ", ")+": all users would share one set of credentials there.",
			"Set its min_role to Viewer or Editor if they may see all that it holds, or to Admin to keep it so.")
	}
	return c
}

// checkStorage gives the cause of a failure only to an administrator: it names servers.
func (s *site) checkStorage(ctx context.Context, withCause bool) doctor.Check {
	const fixMemory = "Remove storage_path under [plugin." + ID + "], or set storage.redis_url."
	storage := s.stack.Config.Storage
	name, what, fix := "SQLite", "The store in memory is full", fixMemory
	switch {
	case storage.RedisURL != "":
		name, what = "Redis", "Redis does not answer or takes no writes"
		fix = "Check storage.redis_url, with its password and certificates, and that Redis is up and can be reached from Grafana's host."
	case storage.Path != config.InMemory:
		what, fix = "SQLite takes no writes", "Check storage_path under [plugin."+ID+"], and that its disk has room."
	}
	outcome := "questions are answered without history"
	if errors.Is(s.chat.CheckPause(ctx, s.Reader(auth.Principal{Org: s.org})), chat.ErrPauseUnknown) {
		outcome = "questions are refused until it does, or until an administrator resumes SRELens"
	}
	c := doctor.NewCheck("storage", name)
	switch err := s.chat.Store().Ping(ctx); {
	case err != nil && withCause:
		c.Add(doctor.Failed, fmt.Sprintf("%s, so %s (%v).", what, outcome, err), fix)
	case err != nil:
		c.Add(doctor.Failed, what+", so "+outcome+".", fix)
	case storage.RedisURL == "" && storage.Path == config.InMemory:
		c.Add(doctor.Warning, "History and usage are kept in memory, and will not outlast a restart.", fixMemory)
	case storage.RedisURL == "":
		c.Summary = "It answers, in " + s.plugin.home(s.org).Location().Path + ". Replicas of Grafana need Redis to share their history."
	default:
		c.Summary = "It answers."
	}
	return c
}
