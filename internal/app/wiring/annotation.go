package wiring

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"
	"time"

	"srelens/internal/app/httpapi"
	"srelens/internal/assistant/chat"
	"srelens/internal/grafana"
	"srelens/internal/grafana/dashboard"
	"srelens/internal/incident/investigation"
	"srelens/internal/telemetry"
)

// maxEditable bounds the list that a page chooses a dashboard from.
const maxEditable = 5000

// annotation is the body of Grafana's POST /api/annotations.
type annotation struct {
	DashboardUID string   `json:"dashboardUID,omitempty"`
	Time         int64    `json:"time"`
	TimeEnd      int64    `json:"timeEnd,omitempty"`
	Tags         []string `json:"tags"`
	Text         string   `json:"text"` // Grafana shows it as HTML
}

// Editable lists the dashboards that the user may change.
func (g Grant) Editable(ctx context.Context) ([]httpapi.Dashboard, error) {
	editable := []httpapi.Dashboard{}
	if g.stack.content == nil || !g.rights.Can(grafana.WriteDashboards, "") {
		return editable, nil
	}
	all, err := g.stack.content.Dashboards(ctx)
	for _, d := range all {
		if len(editable) < maxEditable && g.mayEdit(ctx, d.UID, d.FolderUID) {
			editable = append(editable, httpapi.Dashboard{UID: d.UID, Title: d.Title})
		}
	}
	return editable, err
}

func (g Grant) mayEdit(ctx context.Context, uid, folder string) bool {
	return g.rights.OnDashboard(ctx, grafana.ReadDashboards, uid, folder) == nil && g.rights.OnDashboard(ctx, grafana.WriteDashboards, uid, folder) == nil
}

// ProposeAnnotation proposes to mark an incident on a dashboard or, without one, for the whole
// org. link opens its investigation. As with any proposal, Grafana has the last word on the user's rights.
func (g Grant) ProposeAnnotation(ctx context.Context, m investigation.Mark, uid, link string) (httpapi.Proposed, error) {
	if slices.Contains(g.stack.Config.Tools.Deny, chat.ProposeTool) {
		return httpapi.Proposed{}, httpapi.Refuse(httpapi.Forbidden, "an administrator has switched proposals off")
	}
	ownTag := "investigation:" + m.ID
	body := annotation{DashboardUID: uid, Time: m.From.UnixMilli(), Tags: []string{grafana.OwnAnnotationTag, "incident", ownTag}}
	if m.To.After(m.From) {
		body.TimeEnd = m.To.UnixMilli()
	}
	for _, line := range m.Lines {
		body.Text += html.EscapeString(line) + "<br>"
	}
	body.Text += fmt.Sprintf(`<a href="%s">Open the investigation</a>`, html.EscapeString(link))
	proposal := &dashboard.Proposal{
		Action: "annotate", UID: uid, Title: "any that shows the tag " + grafana.OwnAnnotationTag,
		Changes:  []dashboard.Difference{{Kind: "added", What: "annotation", After: strings.Join(append(slices.Clip(m.Lines), link), "\n")}},
		Warnings: []string{"Everyone who can see the annotation can read this text, whatever their rights to the telemetry."},
		Write:    dashboard.Write{Method: http.MethodPost, Path: "/api/annotations", Body: body},
	}
	p := httpapi.Proposed{State: chat.Pending, Proposal: proposal}
	if uid == "" {
		return p, nil
	}
	missing := httpapi.Refuse(httpapi.Forbidden, "there is no dashboard with the uid %.40q that you may edit", uid)
	if g.stack.content == nil || !grafana.IsUID(uid) {
		return p, missing
	}
	saved, err := g.stack.content.Dashboard(ctx, uid)
	if grafana.NotFound(err) || telemetry.KindOf(err) == telemetry.Denied || err == nil && !g.mayEdit(ctx, uid, saved.FolderUID) {
		return p, missing
	} else if err != nil {
		return p, err
	}
	proposal.Title = dashboard.Parse(saved).Title
	// Grafana would take the same annotation any number of times.
	held, err := g.stack.content.Annotations(ctx, telemetry.Window{From: m.From, To: m.From.Add(time.Hour)})
	held = slices.DeleteFunc(held, func(a grafana.Annotation) bool { return a.DashboardUID != uid || !slices.Contains(a.Tags, ownTag) })
	if slices.ContainsFunc(held, func(a grafana.Annotation) bool {
		return a.Time == body.Time && max(a.TimeEnd, a.Time) == max(body.TimeEnd, body.Time) && a.Text == body.Text
	}) {
		p.State = chat.Applied
	} else if len(held) > 0 {
		proposal.Warnings = append(proposal.Warnings, "The dashboard has an older annotation of this incident, which stays.")
	}
	return p, err
}
