package config

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

var (
	providers       = []string{OpenAI, Azure, Anthropic, Bedrock, Vertex, LLMApp}
	datasourceTypes = []string{Prometheus, Loki, Tempo, Pyroscope, Kubernetes, Demo}
	parsers         = []string{"json", "logfmt", "mixed", "none"}
	roles           = []string{"Viewer", "Editor", "Admin"}
	redisSchemes    = []string{"redis", "rediss", "redis+sentinel", "rediss+sentinel", "redis+cluster", "rediss+cluster"}
	// identifier keeps uids and gateway names safe inside paths and tool names.
	identifier = regexp.MustCompile(`^[A-Za-z0-9_-]{1,40}$`)
	fieldName  = regexp.MustCompile(`^\w([\w./-]*\w)?$`)
)

func (c *checker) report(path string, err error) {
	if err != nil {
		c.fail(path, "%v", err)
	}
}

func (c *checker) address(path, address string) {
	if address != "" {
		c.report(path, checkURL(address, "http", "https"))
	}
}

func (c *checker) role(path, role string) {
	if role != "" && !slices.Contains(roles, role) {
		c.fail(path, "expected Viewer, Editor or Admin")
	}
}

// unique checks the name of a list's item, and records it in taken.
func (c *checker) unique(path, name string, taken map[string]bool) {
	switch {
	case !identifier.MatchString(name):
		c.fail(path, "needs 1 to 40 letters, digits, - or _")
	case taken[name]:
		c.fail(path, "%q is used twice", name)
	}
	taken[name] = true
}

func (c *checker) validate(cfg Config) {
	cfg.Model.validate(c, "model")
	cfg.FallbackModel.validate(c, "fallback_model")
	cfg.Masking.validate(c, cfg)
	c.address("grafana.url", cfg.Grafana.URL)
	_, err := Zone(cfg.Limits.Timezone)
	c.report("limits.timezone", err)
	cfg.Storage.validate(c)
	cfg.Alerts.validate(c)
	cfg.Server.validate(c)
	c.role("grafana.min_role", cfg.Grafana.MinRole)
	validateRunbooks(c, cfg.Runbooks)
	for _, key := range slices.Sorted(maps.Keys(cfg.Scope)) {
		c.report("scope."+key, checkScopeKey(key))
		if cfg.Scope[key] == "" {
			c.fail("scope."+key, "needs a value")
		}
	}
	for i, rule := range cfg.Metrics {
		c.report(fmt.Sprintf("metrics[%d]", i), rule.Validate())
	}
	for _, caller := range slices.Sorted(maps.Keys(cfg.Topology)) {
		if caller == "" || slices.Contains(cfg.Topology[caller], "") {
			c.fail("topology."+caller, "needs the name of a service, and of each that it calls")
		}
	}
	names := map[string]bool{}
	for i, server := range cfg.MCPServers {
		path := fmt.Sprintf("mcp_servers[%d]", i)
		c.unique(path+".name", server.Name, names)
		c.address(path+".url", server.URL)
		c.role(path+".min_role", server.MinRole)
		if (server.URL == "") == (len(server.Command) == 0) {
			c.fail(path, "needs either url or command")
		}
		server.validate(c, path)
	}
	uids, preferred := map[string]bool{}, map[string]string{}
	for i, ds := range cfg.Datasources {
		path := fmt.Sprintf("datasources[%d]", i)
		c.unique(path+".uid", ds.UID, uids)
		ds.validate(c, path)
		if !ds.Preferred {
			continue
		}
		if other, taken := preferred[ds.Type]; taken {
			c.fail(path+".preferred", "%q is already the preferred %s datasource", other, ds.Type)
		}
		preferred[ds.Type] = ds.UID
	}
}

func (m Model) validate(c *checker, path string) {
	if m.Provider != "" {
		c.report(path+".provider", oneOf("provider", m.Provider, providers))
	}
	c.address(path+".base_url", m.BaseURL)
	m.Trust.validate(c, path)
	m.validateCloud(c, path)
	switch {
	case m.Provider == Azure && m.BaseURL == "":
		c.fail(path+".base_url", "Azure needs the resource's address, such as https://NAME.openai.azure.com")
	case m.Provider == LLMApp && (m.BaseURL != "" || m.APIKey != ""):
		c.fail(path, "Grafana's LLM app is reached with Grafana's own address and token; leave out base_url and api_key")
	case m.Provider == LLMApp && m.Name != "base" && m.Name != "large":
		c.fail(path+".name", "Grafana's LLM app has the models base and large")
	case m.AzureAPIVersion != "" && (m.Provider == Anthropic || m.Provider == LLMApp || m.inCloud()):
		c.fail(path+".azure_api_version", "applies only to Azure")
	}
}

func (m Masking) validate(c *checker, cfg Config) {
	for i, pattern := range m.Patterns {
		_, err := regexp.Compile(pattern)
		c.report(fmt.Sprintf("masking.patterns[%d]", i), err)
	}
	for i, name := range m.WithholdFields {
		if !fieldName.MatchString(name) {
			c.fail(fmt.Sprintf("masking.withhold_fields[%d]", i), "expected a name such as user.id")
		}
	}
	for i, uid := range m.WithholdDatasources {
		// A misspelt uid would withhold nothing.
		if _, listed := cfg.Datasource(uid); !listed && !cfg.Discovers() {
			c.fail(fmt.Sprintf("masking.withhold_datasources[%d]", i), "no datasource has the uid %q", uid)
		}
	}
}

func (s Storage) validate(c *checker) {
	s.validateTLS(c)
	if s.PreviousRedisURL != "" {
		c.report("storage.previous_redis_url", checkURL(string(s.PreviousRedisURL), redisSchemes...))
	}
	if s.RedisURL == "" {
		return
	}
	c.report("storage.redis_url", checkURL(string(s.RedisURL), redisSchemes...))
	if s.Path != "" {
		c.fail("storage", "set redis_url or path, not both")
	}
	if (s.CACert != "" || s.ClientCert != "") && !strings.HasPrefix(string(s.RedisURL), "rediss") {
		c.fail("storage.redis_url", "certificates need TLS, so it must start with rediss")
	}
}

func (ds Datasource) validate(c *checker, path string) {
	if ds.Type == "mimir" {
		c.fail(path+".type", "Mimir has the type prometheus")
	} else {
		c.report(path+".type", oneOf("type", ds.Type, datasourceTypes))
	}
	c.address(path+".url", ds.URL)
	c.role(path+".min_role", ds.MinRole)
	ds.Trust.validate(c, path)
	switch {
	case ds.Type == Demo && !isZero(ds.Access):
		c.fail(path, "a demo datasource is simulated, so it takes no url or credentials")
	case ds.Kubeconfig+ds.Context != "" && (ds.Type != Kubernetes || ds.URL != ""):
		c.fail(path, "kubeconfig and context apply only to the type kubernetes, in place of a url")
	case ds.Type == Kubernetes && ds.URL == "" && !isZero(ds.Access):
		c.fail(path, "credentials and a CA need a url; without one, the kubeconfig supplies them")
	case ds.URL == "" && !isZero(ds.Access):
		c.fail(path, "credentials, tenant and a CA need a url; without one, Grafana supplies them")
	case ds.Token != "" && ds.Username != "":
		c.fail(path, "set token, or username and password, not both")
	case ds.Password != "" && ds.Username == "":
		c.fail(path+".password", "needs a username")
	}
	for _, key := range slices.Sorted(maps.Keys(ds.ScopeLabels)) {
		c.report(path+".scope_labels."+key, checkScopeKey(key))
	}
	if ds.Type != Loki && ds.Parser != "" {
		c.fail(path+".parser", "applies only to the type loki")
	} else if ds.Parser != "" {
		c.report(path+".parser", oneOf("parser", ds.Parser, parsers))
	}
}

func isZero(v any) bool { return reflect.ValueOf(v).IsZero() }
