package grafana

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"strconv"

	"srelens/internal/source/remote"
	"srelens/internal/telemetry"
)

// Content reads what people keep in Grafana: dashboards, alerts and annotations.
// It sees all that its token sees, so callers filter by their user's rights.
type Content struct {
	client   *Client
	http     *remote.Client
	settings *remote.Cached[frontendSettings]
}

type frontendSettings struct {
	Namespace         string
	RendererAvailable bool
}

// NewContent returns a reader that shares the client's token and limits.
func NewContent(c *Client) *Content {
	return &Content{c, c.http, remote.NewCached(func(ctx context.Context) (s frontendSettings, err error) {
		err = c.http.Decode(ctx, remote.Request{Path: "api/frontend/settings"}, &s)
		s.Namespace = cmp.Or(s.Namespace, "default")
		return s, err
	})}
}

var uidPattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,40}$`)

// IsUID reports whether text can be a dashboard's uid.
func IsUID(text string) bool { return uidPattern.MatchString(text) }

// Listed is a dashboard or a folder, as a search names it.
type Listed struct {
	UID, Title, FolderUID string
}

const (
	searchPage = 5000 // Grafana's limit
	maxListed  = 50_000
)

// Dashboards lists all dashboards.
func (c *Content) Dashboards(ctx context.Context) ([]Listed, error) { return c.list(ctx, "dash-db") }

// Folders lists all folders.
func (c *Content) Folders(ctx context.Context) ([]Listed, error) { return c.list(ctx, "dash-folder") }

func (c *Content) list(ctx context.Context, kind string) (all []Listed, _ error) {
	for page := 1; len(all) < maxListed; page++ {
		var found []Listed
		query := url.Values{"type": {kind}, "limit": {strconv.Itoa(searchPage)}, "page": {strconv.Itoa(page)}}
		if err := c.http.Decode(ctx, remote.Request{Path: "api/search", Query: query}, &found); err != nil {
			return nil, err
		}
		if all = append(all, found...); len(found) < searchPage {
			return all, nil
		}
	}
	return nil, errTooMany
}

var errTooMany = telemetry.Errorf(telemetry.TooLarge, "Grafana lists %d or more dashboards or folders, which is past the limit", maxListed)

// NamedDatasources lists the datasources of all types.
func (c *Content) NamedDatasources(ctx context.Context) ([]NamedDatasource, error) {
	return c.client.Datasources(ctx)
}

// PluginOf names Grafana's stock type of datasource for each signal.
var PluginOf = map[telemetry.Signal]string{
	telemetry.Metrics:  "prometheus",
	telemetry.Logs:     "loki",
	telemetry.Traces:   "tempo",
	telemetry.Profiles: "grafana-pyroscope-datasource",
}
