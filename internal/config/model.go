package config

import (
	"net/url"
	"regexp"
	"strings"
	"time"
)

// The providers of models.
const (
	OpenAI    = "openai"
	Azure     = "azure"
	Anthropic = "anthropic"
	Bedrock   = "bedrock"
	Vertex    = "vertex"
	LLMApp    = "grafana"
)

// Model names the language model and its server.
type Model struct {
	// Provider is `openai` (also for compatible servers), `azure`, `anthropic`, `bedrock`, `vertex` or `grafana`.
	// Default: openai.
	Provider string `yaml:"provider,omitempty"`
	// BaseURL is the server's address, which usually ends in `/v1`. Unless set, it is the provider's own.
	BaseURL string `yaml:"base_url,omitempty"`
	// Name is the model, or the deployment on Azure.
	Name string `yaml:"name,omitempty"`
	// APIKey is the provider's key. A local server may need none.
	APIKey Secret `yaml:"api_key,omitempty"`
	// Headers are sent with each request.
	Headers map[string]Secret `yaml:"headers,omitempty"`
	// ContextTokens is the model's context window. History is trimmed to fit. Default: 128000.
	ContextTokens int `yaml:"context_tokens,omitempty"`
	// MaxOutputTokens is the most tokens of one reply, up to an eighth of the window. Default: 8192.
	MaxOutputTokens int `yaml:"max_output_tokens,omitempty"`
	// Temperature is sent only if set, and dropped if the server refuses it.
	Temperature *float64 `yaml:"temperature,omitempty"`
	// ReasoningEffort is sent only if set, and dropped if the server refuses it.
	ReasoningEffort string `yaml:"reasoning_effort,omitempty"`
	// AzureAPIVersion selects Azure's deployment routes in place of `/openai/v1`.
	AzureAPIVersion string `yaml:"azure_api_version,omitempty"`
	// Region is required for Bedrock and Vertex.
	Region string `yaml:"region,omitempty"`
	// Project is required for Vertex.
	Project string `yaml:"project,omitempty"`
	// StallTimeout is the longest silence before or within a reply. Default: 3m.
	StallTimeout time.Duration `yaml:"stall_timeout,omitempty"`
	Trust        `yaml:",inline"`
}

// Address returns the base URL, or else the provider's own. OpenAI's is left empty.
func (m Model) Address() string {
	switch {
	case m.BaseURL != "":
		return m.BaseURL
	case m.Provider == Anthropic:
		return "https://api.anthropic.com"
	case m.Provider == Bedrock:
		return "https://bedrock-runtime." + m.Region + ".amazonaws.com"
	case m.Provider != Vertex:
		return ""
	case m.Region == "global":
		return "https://aiplatform.googleapis.com"
	case m.Region == "us" || m.Region == "eu":
		return "https://aiplatform." + m.Region + ".rep.googleapis.com"
	default:
		return "https://" + m.Region + "-aiplatform.googleapis.com"
	}
}

func (m Model) inCloud() bool { return m.Provider == Bedrock || m.Provider == Vertex }

// Both become part of an address.
var (
	regionName  = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	projectName = regexp.MustCompile(`^[a-z0-9][a-z0-9.:-]*$`)
)

func (m Model) validateCloud(c *checker, path string) {
	if !m.inCloud() {
		return
	}
	if !regionName.MatchString(m.Region) {
		c.fail(path+".region", "expected the model's region, such as us-east-1 on Bedrock or global on Vertex")
	}
	if m.Provider == Vertex && !projectName.MatchString(m.Project) {
		c.fail(path+".project", "expected the id of the Google Cloud project")
	}
	if base, err := url.Parse(m.BaseURL); err == nil && strings.Trim(base.Path, "/") != "" {
		c.fail(path+".base_url", "Bedrock's and Vertex's addresses have no path")
	}
}
