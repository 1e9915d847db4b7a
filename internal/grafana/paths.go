package grafana

import (
	"regexp"

	"srelens/internal/source/remote"
)

// ownAPI lists every request that SRELens may send to Grafana itself. Any of
// them may be missing, by version or because the object is gone.
var ownAPI = remote.API{
	Type: "grafana",
	ReadPaths: regexp.MustCompile(`^GET (api/(datasources|signing-keys/keys|org(/users)?|access-control/users/permissions/search)` +
		`|api/(folders/` + remote.Segment + `|dashboards/uid/` + remote.Segment + `|teams/search|teams/[0-9]+/members|serviceaccounts/[0-9]+)` +
		`|api/(search|frontend/settings|annotations|library-elements/` + remote.Segment + `|prometheus/grafana/api/v1/rules)` +
		`|render/d-solo/` + remote.Segment +
		`|apis/dashboard\.grafana\.app/` + remote.Segment + `/namespaces/` + remote.Segment + `/dashboards(/` + remote.Segment + `)?` +
		`)$`),
	OptionalPaths: regexp.MustCompile(`.*`),
}
