package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"srelens/internal/auth"
	"srelens/internal/grafana"
	"srelens/internal/telemetry"
)

// Access is what it takes to try Grafana's own content, as the service account and as a user.
type Access struct {
	Client  *grafana.Client
	Content *grafana.Content
	// Grant returns a user's rights, and the datasources and gateways that their runs get.
	Grant func(context.Context, auth.Principal) (*grafana.Rights, []string, error)
}

// Check reads Grafana's content with the service account, and says how much of
// it the user with this login would get. For "" it picks a Viewer or an Editor:
// that everything works for an administrator says little about them.
func (a Access) Check(ctx context.Context, login string) []Check {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	content, all := a.checkContent(ctx)
	return []Check{content, a.checkUser(ctx, strings.TrimSpace(login), all)}
}

// inventory is what the service account can list.
type inventory struct {
	dashboards []grafana.Listed
	rules      []grafana.AlertRule
}

func (a Access) checkContent(ctx context.Context) (Check, inventory) {
	c := NewCheck("dashboards", "")
	needs := func(actions string) string {
		return "The service account needs " + actions + ". A hand-made one with the Admin role, entered as grafana.token, has that."
	}
	var all inventory
	var err error
	if all.dashboards, err = a.Content.Dashboards(ctx); err != nil {
		c.Add(Failed, "Dashboards cannot be listed: "+err.Error(), needs("dashboards:read and folders:read"))
	} else if len(all.dashboards) == 0 {
		c.Add(Warning, "The service account sees no dashboard.", "If this org has some: "+needs("dashboards:read and folders:read"))
	} else if _, err := a.Content.Dashboard(ctx, all.dashboards[0].UID); err != nil {
		c.Add(Failed, fmt.Sprintf("The dashboard %q is listed, but cannot be read: %v", all.dashboards[0].Title, err), needs("dashboards:read"))
	}
	if all.rules, err = a.Content.AlertRules(ctx); err != nil {
		c.Add(Warning, "Alert rules cannot be read: "+err.Error(), needs("alert.rules:read"))
	}
	if _, err := a.Content.Annotations(ctx, telemetry.Window{From: time.Now()}.Before(time.Hour)); err != nil {
		c.Add(Warning, "Annotations cannot be read: "+err.Error(), needs("annotations:read"))
	}
	if c.Status == OK {
		c.Summary = fmt.Sprintf("The service account sees %s and %s, and has read %q.",
			english.Plural(len(all.dashboards), "dashboard", ""), english.Plural(len(all.rules), "alert rule", ""), all.dashboards[0].Title)
	}
	return c, all
}

func (a Access) checkUser(ctx context.Context, login string, all inventory) Check {
	user, err := a.Client.Member(ctx, login)
	c := NewCheck("user", cmp.Or(user.Login, login))
	switch unknown := errors.Is(err, grafana.ErrNoMember); {
	case unknown && login == "":
		c.Status, c.Summary = Skipped, "This org has no Viewer or Editor to check."
	case unknown:
		c.Add(Failed, "No user of this org has that login or e-mail address.", "Give it as it stands under Administration > Users.")
	case err != nil:
		c.Add(Warning, err.Error(), "To check what another user gets, the service account needs org.users:read.")
	default:
		a.describeUser(ctx, &c, user, all)
	}
	return c
}

func (a Access) describeUser(ctx context.Context, c *Check, user auth.Principal, all inventory) {
	rights, sources, err := a.Grant(ctx, user)
	if err != nil {
		c.Add(Failed, err.Error(), "The service account needs users.permissions:read.")
		return
	}
	var failure error
	var dashboards, editable, rules int
	count := func(n *int, refusal error) {
		if refusal == nil {
			*n++
		} else if telemetry.KindOf(refusal) != telemetry.Denied {
			failure = refusal
		}
	}
	for _, d := range all.dashboards {
		count(&dashboards, rights.OnDashboard(ctx, grafana.ReadDashboards, d.UID, d.FolderUID))
		count(&editable, rights.OnDashboard(ctx, grafana.WriteDashboards, d.UID, d.FolderUID))
	}
	for _, rule := range all.rules {
		count(&rules, rights.MayRead(ctx, grafana.AlertsSource(rule.FolderUID)))
	}
	annotations := "the org's annotations"
	if rights.MayRead(ctx, grafana.AnnotationsSource) != nil {
		annotations = "none of " + annotations
	}
	c.Summary = fmt.Sprintf("With the role %s, they get %d of %s (%d to change), %d of %s and %s. They may query %s.", user.Role,
		dashboards, english.Plural(len(all.dashboards), "dashboard", ""), editable, rules, english.Plural(len(all.rules), "alert rule", ""),
		annotations, describeSources(sources))
	const delay = " Grafana takes up to a minute to report a change."
	if len(sources) == 0 {
		c.Add(Warning, "They may query nothing, so their questions are refused.", "Give them datasources:query in Grafana, or lower a datasource's min_role."+delay)
	}
	if failure != nil {
		c.Add(Warning, "Some folders could not be checked, so they may get more: "+failure.Error(), "Check again.")
	} else if dashboards == 0 && len(all.dashboards) > 0 {
		c.Add(Warning, "They may read no dashboard.", "Give them, their team or their role View on a folder."+delay)
	}
}

func describeSources(names []string) string {
	const maxNames = 10
	switch {
	case len(names) == 0:
		return "no datasource"
	case len(names) > maxNames:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames], ", "), len(names)-maxNames)
	default:
		return strings.Join(names, ", ")
	}
}
