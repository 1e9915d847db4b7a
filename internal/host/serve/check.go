package serve

import (
	"context"
	"fmt"
	"slices"

	"srelens/internal/app/doctor"
	"srelens/internal/auth"
	"srelens/internal/config"
)

// Check tries each real path. What another user would get goes by role alone, so no login is tried.
func (s *site) Check(ctx context.Context, user auth.Principal, _ string) []doctor.Check {
	checks := []doctor.Check{s.checkSettings(), s.checkSignIn(ctx, user), s.checkStorage(ctx)}
	view, err := s.View(ctx, user, nil)
	if err != nil {
		data := doctor.NewCheck("data", "")
		data.Add(doctor.Failed, "The datasources and the model were not tried: "+err.Error(), "Correct the file, and check again.")
		return append(checks, data)
	}
	return slices.Concat(checks, doctor.Run(ctx, s.stack.Checkup(view)).Checks)
}

func (s *site) checkSettings() doctor.Check {
	c := doctor.NewCheck("settings", "")
	for _, problem := range s.problems() {
		c.Add(doctor.Failed, "The file's latest version is not in force: "+problem, "Correct the file. It is read again when it changes.")
	}
	if c.Status == doctor.OK {
		c.Summary = "They are valid."
	}
	return c
}

func (s *site) checkSignIn(ctx context.Context, user auth.Principal) doctor.Check {
	c := doctor.NewCheck("identity", user.Login)
	c.Summary = fmt.Sprintf("You are %s, with the role %s.", user.ID, user.Role)
	if s.gate.HasProvider() {
		if err := s.gate.CheckProvider(ctx); err != nil {
			c.Add(doctor.Failed, "The identity provider cannot be read: "+err.Error(), "Set server.oidc.issuer exactly as the provider writes it.")
		}
	}
	viewer := auth.Principal{Role: auth.Viewer}
	if s.stack.Config.Server.ForTeam() && s.Grant(ctx, viewer).Empty() {
		c.Add(doctor.Warning, "Viewers may read no datasource.", "If they may see all that one holds, set its min_role, or grafana.min_role.")
	}
	return c
}

func (s *site) checkStorage(ctx context.Context) doctor.Check {
	path := s.server.home.Location().Path
	c, fix := doctor.NewCheck("storage", "SQLite"), "Check storage.path, and that its disk has room."
	if path == "" {
		c, fix = doctor.NewCheck("storage", "Redis"), "Check storage.redis_url, with its password and certificates, and that Redis is up."
	}
	switch err := s.Chat().Store().Ping(ctx); {
	case err != nil:
		c.Add(doctor.Failed, fmt.Sprintf("It takes no writes, so nobody can sign in, and no history can be read (%v).", err), fix)
	case path == config.InMemory:
		c.Add(doctor.Warning, "History, usage and tokens are kept in memory, and will not outlast a restart.", "Remove storage.path, or name a file.")
	case path != "":
		c.Summary = "It answers, in " + path + ". Several replicas need Redis."
	default:
		c.Summary = "It answers."
	}
	return c
}
