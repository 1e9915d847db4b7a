package grafana

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"srelens/internal/source/remote"
	"srelens/internal/telemetry"
)

// NamedDatasource is a datasource of any type, with all that a panel may call it.
type NamedDatasource struct {
	UID, Name, Type string
	IsDefault       bool
	// Signal is empty for a type that no driver reads.
	Signal telemetry.Signal `json:"-"`
}

// Datasources lists, by name, the datasources of all types.
func (c *Client) Datasources(ctx context.Context) ([]NamedDatasource, error) {
	var listed []NamedDatasource
	err := c.http.Decode(ctx, remote.Request{Path: "api/datasources"}, &listed)
	if remote.Status(err) == http.StatusNotFound {
		err = telemetry.Errorf(telemetry.Unsupported, "%w (if Grafana is served under a sub-path, its url must include it)", err)
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(listed, func(a, b NamedDatasource) int { return cmp.Compare(a.Name, b.Name) })
	for i, ds := range listed {
		driver, _, _ := c.drivers.OfPlugin(ds.Type)
		listed[i].Signal = driver.Signal
	}
	return listed, nil
}

// PerUserRules lists, by uid, every datasource that a driver reads. The value is
// true for one that limits each user by their own login, cookies or teams, which
// a query with the service token would bypass.
func (c *Client) PerUserRules(ctx context.Context) (map[string]bool, error) {
	return c.access.datasources.get(ctx, "")
}

func (a *access) readDatasources(ctx context.Context, _ string) (map[string]bool, error) {
	var listed []struct {
		UID, Type string
		JSONData  json.RawMessage
	}
	if err := a.http.Decode(ctx, remote.Request{Path: "api/datasources"}, &listed); err != nil {
		return nil, fmt.Errorf("cannot list Grafana's datasources: %w", err)
	}
	perUser := map[string]bool{}
	for _, ds := range listed {
		if _, _, read := a.drivers.OfPlugin(ds.Type); !read {
			continue
		}
		options := gjson.ParseBytes(ds.JSONData) // each type of datasource has its own
		perUser[ds.UID] = options.Get("oauthPassThru").Bool() || options.Get("keepCookies.0").Exists() ||
			len(options.Get("teamHttpHeaders").Map()) > 0 || options.Get("azureCredentials.authType").Str == "currentuser"
	}
	return perUser, nil
}
