package detect

import (
	"cmp"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"srelens/internal/analysis/metric"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/cluster"
	"srelens/internal/diagnose/observed"
	"srelens/internal/telemetry"
)

// Directory knows who there is, and gives each the same entity in every signal.
type Directory struct {
	// services are those that have telemetry under their name.
	services map[string]bool
	// technology gives the program that a stock exporter describes, by the exporter's name.
	technology map[string]string
	addresses  map[string]string
	// hosts lists, by database system, the named hosts that services call.
	hosts map[string]map[string]bool
	// scopes lists the clusters and namespaces in which a name occurs.
	scopes    map[string]*[2][]string
	workloads map[cluster.Entity]diagnose.Entity
}

// Stock exporters describe these, and are named after them.
var (
	proxies = []string{"haproxy", "nginx", "envoy", "caddy", "varnish"}
	stores  = []string{"postgresql", "mysql", "redis", "kafka", "rabbitmq"}
)

// NewDirectory indexes all that the observations name.
func NewDirectory(o *observed.Observations) *Directory {
	d := &Directory{
		services: map[string]bool{}, technology: map[string]string{}, addresses: o.Addresses,
		hosts: map[string]map[string]bool{}, scopes: map[string]*[2][]string{},
	}
	for _, s := range o.Metrics {
		// An application may have a few metrics about its database. Only an exporter says whether that is up.
		if m := s.Query.Meaning; m.Technology != "" && (m.Role == metric.Up || !slices.Contains(stores, m.Technology)) {
			d.technology[s.Publisher] = m.Technology
		}
		if s.Owner.Kind == diagnose.KindService {
			d.add(s.Owner)
		}
		d.addPeer(s.Peer)
	}
	for _, logs := range o.Logs {
		for name := range logs.Lines {
			d.add(diagnose.Service(name))
		}
	}
	for _, traces := range o.Traces {
		for op := range traces.Calls {
			d.add(diagnose.Service(op.Service))
		}
		for _, t := range allTraces(traces) {
			for _, span := range t.Spans {
				d.services[diagnose.Service(span.Service).Name] = true
				if span.Kind == telemetry.KindClient {
					d.addPeer(observed.PeerOf(span.Attributes))
				}
			}
		}
	}
	d.addWorkloads(o.Cluster)
	return d
}

func allTraces(t *observed.Traces) []*observed.Trace {
	return slices.Concat(t.Unbiased[observed.Before], t.Unbiased[observed.During], t.Failing)
}

func (d *Directory) add(e diagnose.Entity) {
	d.services[e.Name] = true
	for i, value := range []string{e.Cluster, e.Namespace} {
		if values := &ensure(d.scopes, e.Name)[i]; value != "" && !slices.Contains(*values, value) {
			*values = append(*values, value)
		}
	}
}

func (d *Directory) addPeer(p observed.Peer) {
	if name := cmp.Or(p.Name, hostName(p.Host)); p.System != "" && name != "" {
		if d.hosts[p.System] == nil {
			d.hosts[p.System] = map[string]bool{}
		}
		d.hosts[p.System][name] = true
	}
}

// Services counts those that have telemetry under their name.
func (d *Directory) Services() int { return len(d.services) }

// Knows reports whether a service has telemetry under its name.
func (d *Directory) Knows(name string) bool { return d.services[name] }

// Named is the entity of a service, or of the database that an exporter of that name describes.
func (d *Directory) Named(name string) diagnose.Entity {
	if slices.Contains(stores, d.technology[name]) {
		return diagnose.Entity{Kind: diagnose.KindDependency, Name: name}
	}
	return diagnose.Service(name)
}

// owner is the entity that a series or a mark is about.
func (d *Directory) owner(e diagnose.Entity) diagnose.Entity {
	if e.Kind != diagnose.KindService {
		return e
	}
	return d.Named(e.Name).In(e)
}

// describesExporter reports a metric of an exporter's own process, which says
// nothing of the program that the exporter is named after. Caddy is its own exporter.
func (d *Directory) describesExporter(q observed.Query, publisher string) bool {
	return q.Meaning.Runtime && d.technology[publisher] != "" && d.technology[publisher] != "caddy"
}

var relayWords = regexp.MustCompile(`(?i)(^|[^a-z])(lb|[aen]lb|load_?-?balanc\w*|proxy|haproxy|nginx|envoy|traefik|caddy|varnish|kong|apisix|squid|cdn|ingress|client|remote)($|[^a-z])`)

// Relays reports a proxy, a load balancer or a client's view of a service. Its
// errors and latency are mostly those of what lies behind it.
func (d *Directory) Relays(e diagnose.Entity) bool {
	return slices.Contains(proxies, d.technology[e.Name]) || relayWords.MatchString(e.Name)
}

// hostName is empty for an address that is no name.
func hostName(host string) string {
	if _, err := netip.ParseAddr(host); err == nil || observed.IsLoopback(host) {
		return ""
	}
	return host
}

// Peer names the other end of a call: a service, by its name or address, the
// exporter of a database, or else a dependency without telemetry.
func (d *Directory) Peer(p observed.Peer) (diagnose.Entity, bool) {
	if host, port, err := net.SplitHostPort(p.Host); err == nil {
		p.Host, p.Port = host, port
	}
	name := cmp.Or(p.Name, hostName(p.Host))
	if known := cmp.Or(d.serviceIn(p.Name), d.addresses[net.JoinHostPort(p.Host, p.Port)], d.serviceIn(hostName(p.Host)), d.exporterOf(p.System, name)); known != "" {
		return d.Named(known), true
	}
	if name == "" && p.Port != "" {
		name = cmp.Or(p.System, p.Host) + ":" + p.Port
	}
	name = cmp.Or(name, p.System)
	if name == "" && !observed.IsLoopback(p.Host) {
		name = p.Host
	}
	return diagnose.Entity{Kind: diagnose.KindDependency, Name: name}, name != ""
}

// serviceIn finds a service in a host's or a proxy's name for it, such as
// cart.shop.svc, cart_backend or outbound|80||cart.shop.svc.
func (d *Directory) serviceIn(name string) string {
	host := name[strings.LastIndexByte(name, '|')+1:]
	host, _, _ = strings.Cut(host, ":")
	short, _, _ := strings.Cut(host, ".")
	for _, candidate := range []string{name, host, short, backendAffix.ReplaceAllString(short, "")} {
		if d.services[candidate] {
			return candidate
		}
	}
	return ""
}

var backendAffix = regexp.MustCompile(`^(be|bk|backend)[-_]|[-_](backend|servers|upstream|cluster|pool)$`)

// exporterOf names the only exporter of a system, unless services call several of its kind.
func (d *Directory) exporterOf(system, host string) (exporter string) {
	if system == "" || host != "" && len(d.hosts[system]) > 1 {
		return ""
	}
	for name, technology := range d.technology {
		if technology == system || technology == "mysql" && system == "mariadb" {
			if exporter != "" {
				return ""
			}
			exporter = name
		}
	}
	return exporter
}

// Ambiguous reports a name that occurs in several clusters or namespaces.
func (d *Directory) Ambiguous(name string) bool {
	scopes := d.scopes[name]
	return scopes != nil && (len(scopes[0]) > 1 || len(scopes[1]) > 1)
}

// settleScopes gives the findings of one entity one scope. Those that lack it
// take that of the strongest finding about the same name.
func (d *Directory) settleScopes(findings []Finding) {
	type best struct {
		value    string
		strength float64
	}
	strongest := map[string]*[2]best{}
	fields := func(f *Finding) []*string { return []*string{&f.Cluster, &f.Namespace} }
	for i, f := range findings {
		for key, value := range fields(&findings[i]) {
			if b := &ensure(strongest, f.Name)[key]; *value != "" && f.Strength > b.strength {
				*b = best{*value, f.Strength}
			}
		}
	}
	for i, f := range findings {
		for key, value := range fields(&findings[i]) {
			switch known := ensure(d.scopes, f.Name)[key]; {
			case len(known) == 1:
				*value = known[0]
			case *value == "" || len(known) == 0 || !slices.Contains(known, *value):
				*value = strongest[f.Name][key].value
			}
		}
	}
}

// scopeOf is the cluster and namespace that all the records share, as an entity.
func scopeOf(records []telemetry.Labels) (e diagnose.Entity) {
	shared := func(key string) (value string) {
		for i, labels := range records {
			if own := labels.First(telemetry.ScopeCandidates[key]...); i == 0 {
				value = own
			} else if own != value {
				return ""
			}
		}
		return value
	}
	return diagnose.Entity{Cluster: shared(telemetry.Cluster), Namespace: shared(telemetry.Namespace)}
}

func ensure[K comparable, V any](m map[K]*V, key K) *V {
	if m[key] == nil {
		m[key] = new(V)
	}
	return m[key]
}
