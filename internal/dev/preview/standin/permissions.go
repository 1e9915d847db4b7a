package standin

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

var (
	viewDashboard = []string{"dashboards:read", "annotations:read"}
	editDashboard = slices.Concat(viewDashboard, []string{"dashboards:write", "dashboards:delete", "annotations:create"})
	viewFolder    = []string{"folders:read", "library.panels:read", "alert.rules:read"}
	// actionSets are how Grafana stores grants on folders and dashboards, from 12.3.
	actionSets = map[string][]string{
		"dashboards:view": viewDashboard,
		"dashboards:edit": editDashboard,
		"folders:view":    slices.Concat(viewFolder, viewDashboard),
		"folders:edit":    slices.Concat(viewFolder, editDashboard, []string{"dashboards:create"}),
	}
)

// permissions are scopes by action or action set. As in Grafana, a grant is
// listed only on the folder where it was made, and no grant on the top level
// covers its dashboards.
func (o *Org) permissions(u User) map[string][]string {
	held := map[string][]string{"alert.instances:read": nil, "annotations:read": {"annotations:type:organization"}}
	grant := func(scope string, actions ...string) {
		for _, action := range actions {
			held[action] = append(held[action], scope)
		}
	}
	share := func(kind, uid string, with Folder) {
		if u.among(with.Editors) {
			grant(kind+":uid:"+uid, kind+":edit")
		} else if u.among(with.Viewers) {
			grant(kind+":uid:"+uid, kind+":view")
		}
	}
	if u.Role != Viewer {
		held["datasources:explore"] = nil
	}
	if u.Role == Admin {
		grant("folders:*", actionSets["folders:edit"]...)
		grant("datasources:*", "datasources:read", "datasources:query")
		return held
	}
	if u.among(root.Editors) {
		grant("folders:uid:"+root.UID, "folders:read", "dashboards:create")
	} else if u.among(root.Viewers) {
		grant("folders:uid:"+root.UID, "folders:read")
	}
	for _, f := range o.Folders {
		share("folders", f.UID, f)
	}
	for _, d := range o.Dashboards {
		if d.Folder == "" {
			share("dashboards", d.UID, root)
		}
	}
	for _, ds := range o.Datasources {
		if u.mayQuery(ds) {
			grant("datasources:uid:"+ds.UID, "datasources:read", "datasources:query")
		}
	}
	return held
}

// matching expands the action sets, and keeps the actions that a search asks for.
func matching(held map[string][]string, action, prefix string) map[string][]string {
	found := map[string][]string{}
	for name, scopes := range held {
		actions, isSet := actionSets[name]
		if !isSet {
			actions = []string{name}
		}
		for _, a := range actions {
			if a == action || (prefix != "" && strings.HasPrefix(a, prefix)) {
				found[a] = append(found[a], scopes...)
			}
		}
	}
	return found
}

// searchLife is how long Grafana repeats its answer to a search, whatever changes meanwhile.
const searchLife = time.Minute

type searchAnswer struct {
	reply
	at time.Time
}

func (g *Grafana) searchPermissions(c call) reply {
	subject, action, prefix := c.FormValue("namespacedId"), c.FormValue("action"), c.FormValue("actionPrefix")
	key := fmt.Sprintf("%d %q %q %q", c.org.ID, subject, action, prefix)
	user := find(c.org.Users, func(u User) bool { return u.subject() == subject })
	switch {
	case c.user.Role != Admin:
		return forbidden
	case action != "" && prefix != "":
		return Refusal(http.StatusBadRequest, "'action' and 'actionPrefix' are mutually exclusive")
	case time.Since(g.searched[key].at) < searchLife:
		return g.searched[key].reply
	case user == nil:
		return Refusal(http.StatusInternalServerError, "could not get org user permissions")
	}
	held := c.org.permissions(*user)
	if action != "" || prefix != "" {
		held = matching(held, action, prefix)
	}
	g.searched[key] = searchAnswer{ok(map[int64]any{user.ID: held}), time.Now()}
	return g.searched[key].reply
}

// ExpireSearches has the effect of a minute's wait on the permission search.
func (g *Grafana) ExpireSearches() {
	g.mu.Lock()
	defer g.mu.Unlock()
	clear(g.searched)
}
