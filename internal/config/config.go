// Package config is the one strict schema behind the command line's YAML file
// and the plugin's JSON settings. The comment on each field describes its key to
// users: make reference copies it into docs/reference/settings.md.
//
// A zero value means the default, which belongs to the package that enforces it.
package config

import (
	"time"
	_ "time/tzdata" // zone names must work in containers and on Windows

	"srelens/internal/analysis/metric"
	"srelens/internal/telemetry"
)

// Config is a whole, validated configuration.
type Config struct {
	// Model is the language model that answers questions. A diagnosis needs none. Unless base_url or another
	// provider is set, `OPENAI_BASE_URL`, `OPENAI_API_KEY` and `SRELENS_MODEL` fill in what is missing, except in
	// the plugin.
	Model Model `yaml:"model,omitempty"`
	// FallbackModel takes over a run in which the model fails. Unless set, its token limits are the model's.
	FallbackModel Model `yaml:"fallback_model,omitempty"`
	// Masking adds to the tokens, keys and passwords that are always masked.
	Masking Masking `yaml:"masking,omitempty"`
	// Prompt changes what the model is told.
	Prompt Prompt `yaml:"prompt,omitempty"`
	// Limits are the limits on one question, and each user's quota. Quotas apply only in the plugin and the
	// server.
	Limits Limits `yaml:"limits,omitempty"`
	// Storage is where the plugin and the server keep history.
	Storage Storage `yaml:"storage,omitempty"`
	// Grafana is where datasources without a url are reached, and where evidence links lead.
	Grafana Grafana `yaml:"grafana,omitempty"`
	// Access says who may use the plugin without signing in.
	Access Admission `yaml:"access,omitempty"`
	// Server says where `srelens serve` is reached, and who may sign in.
	Server Server `yaml:"server,omitempty"`
	// Alerts says whose alerts start investigations, and where the results go.
	Alerts Alerts `yaml:"alerts,omitempty"`
	// Scope is the default `environment`, `cluster` and `namespace`, such as `{environment: production}`.
	// `--scope` overrides it key by key.
	Scope telemetry.Scope `yaml:"scope,omitempty,flow"`
	// Aliases lists a service's other names under the name to show, such as `{media: [media-svc]}`, so that its
	// signals are joined.
	Aliases telemetry.Aliases `yaml:"aliases,omitempty"`
	// Topology lists whom each service calls, where no trace or label says so, such as `{shop: [orders, redis]}`.
	Topology map[string][]string `yaml:"topology,omitempty"`
	// Metrics gives metrics a role, in place of what SRELens knows or guesses. The first rule that matches counts.
	Metrics []metric.Rule `yaml:"metrics,omitempty"`
	// Runbooks lists where runbooks come from.
	Runbooks []RunbookSource `yaml:"runbooks,omitempty"`
	// Tools chooses among the built-in tools.
	Tools Tools `yaml:"tools,omitempty"`
	// MCPServers are other MCP servers (gateways) whose tools the model may use.
	MCPServers []MCPServer `yaml:"mcp_servers,omitempty"`
	// Datasources are the backends to read.
	Datasources []Datasource `yaml:"datasources,omitempty"`
}

// Discovers reports whether Grafana's datasources join those that are listed.
func (c Config) Discovers() bool {
	if c.Grafana.Discover != nil {
		return *c.Grafana.Discover
	}
	return len(c.Datasources) == 0
}

// Datasource returns the listed datasource with this uid.
func (c Config) Datasource(uid string) (Datasource, bool) {
	for _, ds := range c.Datasources {
		if ds.UID == uid {
			return ds, true
		}
	}
	return Datasource{}, false
}

// Masking adds to the tokens, keys and passwords that are always masked.
type Masking struct {
	// Emails masks e-mail addresses.
	Emails bool `yaml:"emails,omitempty"`
	// Patterns are RE2 expressions to mask. If one has a group, only the group is masked.
	Patterns []string `yaml:"patterns,omitempty"`
	// WithholdFields are labels and attributes, such as `user.id`, whose values are masked and cannot be queried.
	WithholdFields []string `yaml:"withhold_fields,omitempty"`
	// WithholdDatasources are the uids of datasources that no tool, and so no model, reads. The commands
	// `investigate`, `snapshot` and `doctor` still read them.
	WithholdDatasources []string `yaml:"withhold_datasources,omitempty"`
}

// Prompt holds the first and third layers of the prompt. Datasources make the second.
type Prompt struct {
	// Base replaces the built-in base prompt. The rules on language, citations and untrusted text stay.
	Base string `yaml:"base,omitempty"`
	// UserContext describes your services or preferred format, in at most 4,000 characters. In the plugin, each
	// user has a Personal context instead.
	UserContext string `yaml:"user_context,omitempty"`
}

// Limits are the guards on one run, and the quota of one user.
type Limits struct {
	// MaxRounds is the most rounds of tool calls. One call without tools follows, for the answer. Default: 10.
	MaxRounds int `yaml:"max_rounds,omitempty"`
	// RunTokens is the most tokens of all model calls for one question. Default: 200000.
	RunTokens int `yaml:"run_tokens,omitempty"`
	// RunTimeout is the time for one question. The model must answer after three quarters of it. Default: 10m.
	RunTimeout time.Duration `yaml:"run_timeout,omitempty"`
	// RunRequests is the most requests to datasources and gateways for one question. Over MCP it applies to each
	// call, and is 500 unless set. Default: 2000.
	RunRequests int `yaml:"run_requests,omitempty"`
	// ToolAttempts is the most tries of a read-only call that fails for a passing reason. Default: 2.
	ToolAttempts int `yaml:"tool_attempts,omitempty"`
	// ToolTimeout is the time for one try. Default: 1m.
	ToolTimeout time.Duration `yaml:"tool_timeout,omitempty"`
	// ToolResultBytes is the most text of one result that the model reads. Default: 6000.
	ToolResultBytes Size `yaml:"tool_result_bytes,omitempty"`
	// ParallelTools is the most tool calls that run at once. Default: 4.
	ParallelTools int `yaml:"parallel_tools,omitempty"`

	// DailyTokens is the most tokens for each user and day. Default: 2000000.
	DailyTokens int `yaml:"daily_tokens,omitempty"`
	// RequestsPerMinute is the most runs that each user may start in a minute. Default: 10.
	RequestsPerMinute int `yaml:"requests_per_minute,omitempty"`
	// Timezone is the zone in which the quota's day starts. If set, it is also that of a request that names none,
	// in place of the server's. Default: Asia/Seoul.
	Timezone string `yaml:"timezone,omitempty"`
}

// InMemory is the path of a store that keeps nothing past the process.
const InMemory = ":memory:"

// Storage says where the plugin keeps conversations and usage.
type Storage struct {
	// RedisURL is a Redis to use in place of a file. Several replicas need it.
	RedisURL Secret `yaml:"redis_url,omitempty"`
	// PreviousRedisURL is a Redis whose data is carried over at the start. It is needed only where a replica keeps no
	// disk from one start to the next, and so cannot remember it.
	PreviousRedisURL Secret `yaml:"previous_redis_url,omitempty"`
	Trust            `yaml:",inline"`
	// ClientCert is a PEM certificate, for a Redis that asks who connects.
	ClientCert string `yaml:"client_cert,omitempty"`
	// ClientKey is the PEM private key of that certificate.
	ClientKey Secret `yaml:"client_key,omitempty"`
	// Path is a SQLite file, or `:memory:`. Unless set, SRELens chooses a file. The plugin takes `storage_path` in
	// grafana.ini instead.
	Path string `yaml:"path,omitempty"`
	// Retention is how long a conversation is kept after its last turn. Default: 30d.
	Retention time.Duration `yaml:"retention,omitempty"`
	// InvestigationRetention is how long an investigation is kept from its start. Default: 365d.
	InvestigationRetention time.Duration `yaml:"investigation_retention,omitempty"`
}

// Admission says who may use the plugin, besides those who are signed in.
type Admission struct {
	// Anonymous lets in Grafana's anonymous visitors. They share one quota and have no history.
	Anonymous bool `yaml:"anonymous,omitempty"`
}

// Grafana is where datasources without a URL are reached, and where links lead.
type Grafana struct {
	// URL is Grafana's root, with its sub-path.
	URL string `yaml:"url,omitempty"`
	// Token is a service account token with `datasources:read` and `datasources:query`.
	Token Secret `yaml:"token,omitempty"`
	// CAFile is a PEM file with a private certificate authority.
	CAFile string `yaml:"ca_file,omitempty"`
	// Discover adds Grafana's datasources after those listed. Unless set, it is on when none is listed.
	Discover *bool `yaml:"discover,omitempty"`
	// MinRole is the lowest role that may read through the token under `srelens serve`. Default: Admin.
	MinRole string `yaml:"min_role,omitempty"`
}

// Tools chooses among the built-in tools.
type Tools struct {
	// Builtin keeps the built-in tools. With false, only gateways supply tools. Default: true.
	Builtin *bool `yaml:"builtin,omitempty"`
	// Deny names built-in tools to leave out.
	Deny []string `yaml:"deny,omitempty"`
	// ResultBytes replaces `limits.tool_result_bytes` for single tools, such as `{search_logs: 16KiB}`.
	ResultBytes map[string]Size `yaml:"result_bytes,omitempty"`
}

// MCPServer is an upstream gateway, reached by URL or started as a command.
type MCPServer struct {
	// Name is required. It prefixes a tool whose name clashes with another.
	Name string `yaml:"name,omitempty"`
	// URL is a streamable HTTP endpoint. The older HTTP+SSE transport and OAuth are not supported.
	URL string `yaml:"url,omitempty"`
	// Token is sent as a bearer token, to that host alone.
	Token Secret `yaml:"token,omitempty"`
	// Headers are sent with each request.
	Headers map[string]Secret `yaml:"headers,omitempty"`
	Trust   `yaml:",inline"`
	// Command is a program and its arguments, to speak to over stdio in place of a url. Not in the plugin.
	Command []string `yaml:"command,omitempty"`
	// Env is the command's environment. It gets nothing else of yours but basics such as `PATH` and `HOME`.
	Env map[string]Secret `yaml:"env,omitempty"`
	// Allow lists the tools to use, by name or by a pattern such as `list_*`. Unless set, all are allowed.
	Allow []string `yaml:"allow,omitempty"`
	// Deny lists the tools to leave out. It wins over allow.
	Deny []string `yaml:"deny,omitempty"`
	// AllowWrites names in full the tools that may run although they are not marked read-only. They are never
	// retried.
	AllowWrites []string `yaml:"allow_writes,omitempty"`
	// MinRole is the lowest role that may use the gateway: Viewer, Editor or Admin. Default: Admin.
	MinRole string `yaml:"min_role,omitempty"`
}

// The types of datasource. Mimir is of type Prometheus.
const (
	Prometheus = "prometheus"
	Loki       = "loki"
	Tempo      = "tempo"
	Pyroscope  = "pyroscope"
	Kubernetes = "kubernetes"
	Demo       = "demo"
)

// Datasource says how to reach one backend and how it names things.
type Datasource struct {
	// UID is required: 1 to 40 letters, digits, `-` or `_`. For a datasource in Grafana, it is Grafana's uid.
	UID string `yaml:"uid"`
	// Type is required: `prometheus` (Mimir too), `loki`, `tempo`, `pyroscope`, `kubernetes` or `demo`, which is
	// the synthetic incident.
	Type string `yaml:"type"`
	// Preferred makes it the one that a tool reads when a call names none. Otherwise that is the first of its
	// type. A diagnosis reads them all.
	Preferred bool `yaml:"preferred,omitempty"`
	// MinRole is the lowest role that may read it: Viewer, Editor or Admin. Unless set, one with a url needs
	// Admin.
	MinRole string `yaml:"min_role,omitempty"`
	// Access is empty for a datasource reached through Grafana.
	Access `yaml:",inline"`
	// Limits are the limits that protect the backend. Each replica has its own.
	Limits DatasourceLimits `yaml:"limits,omitempty"`
	// Kubeconfig is the file that finds a cluster with no url. Unless set, it is kubectl's, or the pod's own
	// account. Not in the plugin.
	Kubeconfig string `yaml:"kubeconfig,omitempty"`
	// Context is the kubeconfig's context. Unless set, it is the current one.
	Context string `yaml:"context,omitempty"`

	// ServiceLabels are the labels that may hold a service's name, in order. Unless set, they are detected.
	ServiceLabels []string `yaml:"service_labels,omitempty,flow"`
	// ScopeLabels are the labels of each scope key, such as `{environment: [stage]}`. Unless set, they are
	// detected.
	ScopeLabels map[string][]string `yaml:"scope_labels,omitempty,flow"`
	// Aliases adds to the top-level aliases, for this datasource.
	Aliases telemetry.Aliases `yaml:"aliases,omitempty"`
	// Parser reads the fields of Loki's lines: `json`, `logfmt`, `mixed` or `none`. Unless set, it is detected.
	Parser string `yaml:"parser,omitempty"`
	// Notes are rules in prose, such as which log lines to ignore. Only the model reads them.
	Notes string `yaml:"notes,omitempty"`
}

// Access is a backend's own address, with its credentials.
type Access struct {
	// URL is the server's root. Mimir's ends in `/prometheus`. Without it, the datasource is reached through
	// Grafana, and takes no credentials.
	URL string `yaml:"url,omitempty"`
	// Token is sent as a bearer token.
	Token Secret `yaml:"token,omitempty"`
	// Username is for basic authentication, in place of a token.
	Username string `yaml:"username,omitempty"`
	// Password goes with the username.
	Password Secret `yaml:"password,omitempty"`
	// Tenant is sent as `X-Scope-OrgID`.
	Tenant string `yaml:"tenant,omitempty"`
	// Headers are sent with each request.
	Headers map[string]Secret `yaml:"headers,omitempty"`
	Trust   `yaml:",inline"`
}

// DatasourceLimits keep SRELens from adding to a backend's outage.
type DatasourceLimits struct {
	// Timeout is the time for one request. Default: 30s.
	Timeout time.Duration `yaml:"timeout,omitempty"`
	// MaxRange is the longest time that one query may cover. Unless set, it is 31 days for metrics, 7 for logs and
	// traces, and 1 for profiles.
	MaxRange time.Duration `yaml:"max_range,omitempty"`
	// Concurrency is the most requests in flight, across all runs. Others wait. Default: 8.
	Concurrency int `yaml:"concurrency,omitempty"`
	// ResponseBytes is the largest answer, after decompression. Default: 32MiB.
	ResponseBytes Size `yaml:"response_bytes,omitempty"`
	// ScanBytes is the most that one run may make Loki or Tempo scan. Default: 50GiB.
	ScanBytes Size `yaml:"scan_bytes,omitempty"`
}
