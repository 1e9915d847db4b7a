package grafana

import (
	"cmp"
	"context"
	"net/url"
	"strconv"
	"strings"
	"time"

	"srelens/internal/source/remote"
	"srelens/internal/telemetry"
)

// AlertRule is a Grafana-managed rule with the present state of its alerts.
type AlertRule struct {
	UID, Name, FolderUID string
	Labels               telemetry.Labels
	Alerts               []AlertInstance
}

// AlertInstance is a rule's state for one set of labels.
type AlertInstance struct {
	Labels, Annotations telemetry.Labels
	State               string
	ActiveAt            time.Time
}

// Firing reports whether a state is that of a firing alert. A state may be
// followed by its reason, as in "Alerting (NoData)".
func Firing(state string) bool {
	return strings.HasPrefix(state, "Alerting") || strings.HasPrefix(state, "Recovering")
}

// Link returns the rule's address.
func (r AlertRule) Link(site Site) string {
	return site.link("/alerting/grafana/"+url.PathEscape(r.UID)+"/view", url.Values{})
}

// AlertRules lists the rules that Grafana itself evaluates.
func (c *Content) AlertRules(ctx context.Context) (rules []AlertRule, _ error) {
	var answer struct {
		Data struct {
			Groups []struct {
				FolderUID string
				Rules     []AlertRule
			}
		}
	}
	err := c.http.Decode(ctx, remote.Request{Path: "api/prometheus/grafana/api/v1/rules"}, &answer)
	for _, group := range answer.Data.Groups {
		for _, rule := range group.Rules {
			rule.FolderUID = cmp.Or(rule.FolderUID, group.FolderUID)
			rules = append(rules, rule)
		}
	}
	return rules, err
}

// Annotation is a note on the timeline, or an alert's change of state.
type Annotation struct {
	Time, TimeEnd int64 // Unix milliseconds
	Text          string
	Tags          []string
	DashboardID   int64 // zero for a note of the whole organization
	DashboardUID  string
	PanelID       int

	NewState, PrevState string
}

// OwnAnnotationTag marks the annotations that SRELens proposes.
const OwnAnnotationTag = "srelens"

// MaxAnnotations is the most that one request returns, the newest first.
const MaxAnnotations = 1000

// Annotations lists what people and pipelines noted in w.
func (c *Content) Annotations(ctx context.Context, w telemetry.Window) ([]Annotation, error) {
	return c.annotations(ctx, "annotation", w)
}

// AlertHistory lists the changes of alerts' states in w.
func (c *Content) AlertHistory(ctx context.Context, w telemetry.Window) ([]Annotation, error) {
	return c.annotations(ctx, "alert", w)
}

func (c *Content) annotations(ctx context.Context, kind string, w telemetry.Window) (found []Annotation, err error) {
	query := url.Values{"type": {kind}, "from": {millis(w.From)}, "to": {millis(w.To)}, "limit": {strconv.Itoa(MaxAnnotations)}}
	err = c.http.Decode(ctx, remote.Request{Path: "api/annotations", Query: query}, &found)
	return found, err
}

// OfRule reports whether a change of state belongs to a rule of that name, and
// with which labels. It has only a text to tell: "name {a=1, b=2} - values".
func (a Annotation) OfRule(name string) (telemetry.Labels, bool) {
	rest, ok := strings.CutPrefix(a.Text, name+" {")
	if !ok {
		return nil, false
	}
	pairs, _, _ := strings.Cut(rest, "} - ")
	labels := telemetry.Labels{}
	for pair := range strings.SplitSeq(pairs, ", ") {
		if label, value, ok := strings.Cut(pair, "="); ok {
			labels[label] = value
		}
	}
	return labels, true
}
