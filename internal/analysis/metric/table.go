package metric

import (
	"bytes"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// Rule is a user's word on what some metrics mean.
type Rule struct {
	// Match is a metric's name, in which `*` stands for any text.
	Match string `yaml:"match"`
	// Role is `up`, `errors`, `latency`, `traffic`, `restarts`, `cpu`, `memory`, `disk`, `network`,
	// `connection_pool`, `lock`, `saturation`, `detail` (can back a suspect, but is never trouble) or `ignore`
	// (not read).
	Role Role `yaml:"role"`
	// FallIsBad makes a fall the trouble, as for a success rate.
	FallIsBad bool `yaml:"fall_is_bad,omitempty"`
}

// RuleRoles are the roles that a rule may give.
var RuleRoles = []Role{Up, Errors, Latency, Traffic, Restarts, CPU, Memory, Disk, Network, Pool, Lock, Saturation, Detail, Ignore}

// Validate says what is wrong with the rule.
func (r Rule) Validate() error {
	if strings.TrimSpace(r.Match) == "" {
		return fmt.Errorf("match is needed: a metric's name, in which * stands for any text")
	}
	if !slices.Contains(RuleRoles, r.Role) {
		return fmt.Errorf("the role of %s must be one of %v, not %q", r.Match, RuleRoles, r.Role)
	}
	return nil
}

// Table gives metrics their meaning: from the user's rules, then from the
// documentation of stock exporters, and last from the words in the name. The
// zero Table has no rules.
type Table struct {
	rules    []Rule
	patterns []*regexp.Regexp
}

// NewTable puts rules above the built-in meanings. The first that matches counts.
func NewTable(rules []Rule) Table {
	t := Table{rules: rules}
	for _, r := range rules {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(underscored(strings.TrimSpace(r.Match))), `\*`, ".*")
		t.patterns = append(t.patterns, regexp.MustCompile("^"+pattern+"(_total|_count|_sum|_bucket)?$"))
	}
	return t
}

// Lookup returns what a family means.
func (t Table) Lookup(name string) Meaning {
	name = underscored(name)
	m, known := documented(name)
	if !known {
		m = guess(name)
	}
	for i, r := range t.rules {
		if t.patterns[i].MatchString(name) || t.patterns[i].MatchString(name+"_count") {
			if r.Role != m.Role {
				m.Limit, m.Where, m.Flag = nil, nil, false
			}
			m.Role, m.Inverse, m.Guessed, m.Runtime = r.Role, r.FallIsBad, false, false
			break
		}
	}
	return m
}

func underscored(name string) string { return strings.ReplaceAll(name, ".", "_") }

//go:embed exporters.yaml
var exportersYAML []byte

// exporter is one section of exporters.yaml, which explains the fields.
type exporter struct {
	Prefix     string
	Technology string
	Owner      Owner
	Runtime    bool
	Rest       Role
	Metrics    []struct {
		Match   pattern
		Meaning `yaml:",inline"`
	}
}

// pattern is a regular expression for a whole text.
type pattern struct{ *regexp.Regexp }

func (p *pattern) UnmarshalText(text []byte) (err error) {
	p.Regexp, err = regexp.Compile("^(?:" + string(text) + ")$")
	return err
}

var exporters = sync.OnceValue(func() (all []exporter) {
	decoder := yaml.NewDecoder(bytes.NewReader(exportersYAML))
	decoder.KnownFields(true)
	if err := decoder.Decode(&all); err != nil {
		panic(err)
	}
	return all
})

func documented(name string) (Meaning, bool) {
	for _, e := range exporters() {
		rest, ok := strings.CutPrefix(name, e.Prefix)
		if !ok {
			continue
		}
		m := Meaning{Role: e.Rest}
		for _, entry := range e.Metrics {
			if entry.Match.MatchString(rest) {
				m = entry.Meaning
				break
			}
		}
		if m.Role != Unknown {
			m.Technology, m.Runtime = e.Technology, e.Runtime
			if m.Owner == "" {
				m.Owner = e.Owner
			}
			return m, true
		}
	}
	return Meaning{}, false
}
