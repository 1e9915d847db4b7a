// Package grafana speaks Grafana's HTTP API and writes links into it.
package grafana

import (
	"srelens/internal/auth"
	"srelens/internal/source/remote"
	"srelens/internal/telemetry"
)

// Client reads one Grafana with one token.
type Client struct {
	http    *remote.Client
	access  *access
	drivers remote.Drivers
}

// NewClient takes Grafana's root URL, sub-path included, and its credentials. The
// drivers say which of its datasources can be read. It sends nothing.
func NewClient(o remote.Options, drivers ...remote.Driver) (*Client, error) {
	o.API, o.Info, o.ViaGrafana = ownAPI, telemetry.Info{UID: "Grafana"}, false
	client, err := remote.New(o)
	if err != nil {
		return nil, err
	}
	forAccess, err := remote.New(o)
	if err != nil {
		return nil, err
	}
	return &Client{http: client, access: newAccess(forAccess, drivers), drivers: drivers}, nil
}

// access caches what permission checks need. It has its own HTTP client, so that
// they neither queue behind dashboards nor share a breaker with the renderer.
type access struct {
	http        *remote.Client
	drivers     remote.Drivers
	org         *recent[int64]
	scopes      *recent[map[string][]string]
	datasources *recent[map[string]bool]
	ancestors   *recent[[]string]
	folders     *recent[string]
	members     *recent[[]string]
	accounts    *recent[auth.Principal]
}

func newAccess(http *remote.Client, drivers remote.Drivers) *access {
	a := &access{http: http, drivers: drivers}
	a.org, a.scopes = newRecent(steadyLife, a.readOrg), newRecent(rightsLife, a.readScopes)
	a.datasources, a.members = newRecent(rightsLife, a.readDatasources), newRecent(membersLife, a.readMembers)
	a.ancestors, a.folders = newRecent(rightsLife, a.readAncestors), newRecent(rightsLife, a.readFolderOf)
	a.accounts = newRecent(rightsLife, a.readAccount)
	return a
}
