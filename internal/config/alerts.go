package config

import (
	"fmt"
	"regexp"
)

// Alerts says whose alerts start investigations, and where the results go.
type Alerts struct {
	// ServiceAccounts are the Grafana accounts that may post alerts to the plugin, such as `service-account:7`.
	// The server uses tokens instead.
	ServiceAccounts []string `yaml:"service_accounts,omitempty,flow"`
	// UseModel has the model check each diagnosis and add its answer. The notification waits for it.
	UseModel bool `yaml:"use_model,omitempty"`
	// Timezone is the zone of the times in investigations and notifications. Unless set, it is the server's.
	Timezone string `yaml:"timezone,omitempty"`
	// MaxQueued is the most alert groups that wait or run, up to 1000. Severe ones have as many places of their
	// own. Default: 1000.
	MaxQueued int `yaml:"max_queued,omitempty"`
	// Receivers says where the results go.
	Receivers []Receiver `yaml:"receivers,omitempty"`
}

// The types of receiver.
const (
	Slack   = "slack"
	Webhook = "webhook"
)

// Receiver is where the results of some alerts are sent.
type Receiver struct {
	// Name is required: 1 to 40 letters, digits, `-` or `_`.
	Name string `yaml:"name,omitempty"`
	// Type is `slack` or `webhook`.
	Type string `yaml:"type,omitempty"`
	// URL is where messages are posted. For Slack, it is an incoming webhook.
	URL Secret `yaml:"url,omitempty"`
	// Token is the token of a Slack bot with `chat:write`, in place of a url. A bot keeps each investigation in
	// one thread.
	Token Secret `yaml:"token,omitempty"`
	// Channel is where that bot posts.
	Channel string `yaml:"channel,omitempty"`
	Trust   `yaml:",inline"`
	// Match holds labels that one firing alert of the group must all have. Unless set, every alert matches.
	Match map[string]string `yaml:"match,omitempty,flow"`
}

// mostQueued keeps it cheap for each worker to look through the queue.
const mostQueued = 1000

var serviceAccountID = regexp.MustCompile(`^service-account:[1-9][0-9]*$`)

func (a Alerts) validate(c *checker) {
	for i, id := range a.ServiceAccounts {
		if !serviceAccountID.MatchString(id) {
			c.fail(fmt.Sprintf("alerts.service_accounts[%d]", i), "expected an id such as service-account:7")
		}
	}
	_, err := Zone(a.Timezone)
	c.report("alerts.timezone", err)
	if a.MaxQueued > mostQueued {
		c.fail("alerts.max_queued", "can be at most %d", mostQueued)
	}
	names := map[string]bool{}
	for i, r := range a.Receivers {
		path := fmt.Sprintf("alerts.receivers[%d]", i)
		c.unique(path+".name", r.Name, names)
		c.report(path+".type", oneOf("type", r.Type, []string{Slack, Webhook}))
		c.address(path+".url", string(r.URL))
		switch bot := r.Token != "" || r.Channel != ""; {
		case bot && (r.Type != Slack || r.URL != ""):
			c.fail(path, "token and channel apply only to the type slack, in place of a url")
		case bot && (r.Token == "" || r.Channel == ""):
			c.fail(path, "a Slack bot needs both token and channel")
		case !bot && r.URL == "":
			c.fail(path+".url", "the receiver needs a url")
		}
		r.validate(c, path)
	}
}
