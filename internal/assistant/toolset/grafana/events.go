package grafana

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	api "srelens/internal/grafana"
	"srelens/internal/telemetry"
	"srelens/internal/telemetry/lookup"
)

// event is an alert or an annotation that the user may see.
type event struct {
	kind         string
	time         time.Time
	name, detail string
	labels       telemetry.Labels
	link         string
	read         sources
}

// The kinds of event.
const (
	stillFiring = "firing since"
	began       = "began to fire"
	stopped     = "stopped firing"
	deploy      = "deploy"
	note        = "annotation"
)

func sortNewestFirst(events []event) {
	slices.SortStableFunc(events, func(a, b event) int { return b.time.Compare(a.time) })
}

// events returns what it could read, with an error that says what it could not.
func (o Options) events(ctx context.Context, w telemetry.Window) ([]event, error) {
	alerts, alertErr := o.alertEvents(ctx, w)
	if alertErr != nil {
		alertErr = fmt.Errorf("alerts: %w", alertErr)
	}
	notes, noteErr := o.annotationEvents(ctx, w)
	if noteErr != nil {
		noteErr = fmt.Errorf("annotations: %w", noteErr)
	}
	events := append(alerts, notes...)
	sortNewestFirst(events)
	return events, errors.Join(alertErr, noteErr)
}

func cutShort(found []api.Annotation) error {
	if len(found) < api.MaxAnnotations {
		return nil
	}
	return telemetry.Errorf(telemetry.TooLarge, "only the newest %d were read; shorten the window", api.MaxAnnotations)
}

var deployWord = regexp.MustCompile(`(?i)\b((re)?deploy(s|ed|ing|ments?)?|release[sd]?|roll(ed|ing)?[ -]?(out|back)s?)\b`)

func (o Options) annotationEvents(ctx context.Context, w telemetry.Window) (events []event, _ error) {
	if o.Rights != nil && !o.Rights.Can(api.ReadAnnotations, "") {
		return nil, nil
	}
	found, err := o.Content.Annotations(ctx, w)
	if err != nil {
		return nil, err
	}
	folders, err := o.foldersOf(ctx, found)
	for _, a := range found {
		if slices.Contains(a.Tags, api.OwnAnnotationTag) { // an earlier diagnosis is no evidence for the next
			continue
		}
		e := event{kind: note, time: time.UnixMilli(a.Time), name: a.Text, detail: strings.Join(a.Tags, ", "), labels: telemetry.Labels{}}
		source := api.AnnotationsSource
		if a.DashboardUID != "" || a.DashboardID != 0 {
			folder, known := folders[a.DashboardUID]
			if !known {
				continue
			}
			source, e.link = api.DashboardSource(a.DashboardUID, folder), api.PanelView{Dashboard: a.DashboardUID, Panel: a.PanelID, Window: w}.Link(o.Site)
		}
		if e.read = (sources{source}); source == api.AnnotationsSource && !o.mayRead(ctx, source) {
			continue
		}
		if deployWord.MatchString(e.detail + " " + e.name) {
			e.kind = deploy
		}
		for _, tag := range a.Tags {
			if name, value, ok := strings.Cut(strings.Replace(tag, "=", ":", 1), ":"); ok {
				e.labels[strings.TrimSpace(name)] = strings.TrimSpace(value)
			}
		}
		events = append(events, e)
	}
	return events, cmp.Or(err, cutShort(found))
}

// foldersOf gives the folder of each annotated dashboard that the user may read.
func (o Options) foldersOf(ctx context.Context, notes []api.Annotation) (map[string]string, error) {
	annotated := map[string]bool{}
	for _, a := range notes {
		annotated[a.DashboardUID] = true
	}
	if delete(annotated, ""); len(annotated) == 0 {
		return nil, nil
	}
	listed, err := o.Content.Dashboards(ctx)
	folders := map[string]string{}
	for _, l := range listed {
		if annotated[l.UID] && o.mayOpen(ctx, l.UID, l.FolderUID) == nil {
			folders[l.UID] = l.FolderUID
		}
	}
	return folders, err
}

func (o Options) serviceOf(labels telemetry.Labels) string {
	return o.Aliases.Canonical(labels.First(telemetry.ServiceCandidates...))
}

func scopeOf(labels telemetry.Labels) telemetry.Scope {
	scope := telemetry.Scope{}
	for key, candidates := range telemetry.ScopeCandidates {
		if value := labels.First(candidates...); value != "" {
			scope[key] = value
		}
	}
	return scope
}

// outside reports whether labels place an event in another scope. People write
// both prod and production, so an environment may be a prefix of the other.
func outside(scope telemetry.Scope, labels telemetry.Labels) bool {
	for key, has := range scopeOf(labels) {
		has, want := strings.ToLower(has), strings.ToLower(scope[key])
		shortened := key == telemetry.Environment && (strings.HasPrefix(has, want) || strings.HasPrefix(want, has))
		if want != "" && want != lookup.All && has != want && !shortened {
			return true
		}
	}
	return false
}

// Changes lists for a diagnosis the deploys, and the alerts that began, in a scope and window.
func (o Options) Changes(ctx context.Context, scope telemetry.Scope, w telemetry.Window) (changes []telemetry.Change, _ error) {
	events, err := o.events(ctx, w)
	for _, e := range slices.Backward(events) {
		if e.kind == note || e.kind == stopped || !w.Contains(e.time) || outside(scope, e.labels) {
			continue
		}
		change := telemetry.Change{Time: e.time, Service: o.serviceOf(e.labels), Text: "Alert " + e.name + " " + began, Query: "Grafana alerts", Link: e.link}
		if e.kind == deploy {
			change.Deploy, change.Text, change.Query = true, e.name+bracketed(e.detail), "Grafana annotations"
		}
		for _, source := range e.read {
			change.Reads = append(change.Reads, telemetry.Origin(source))
		}
		changes = append(changes, change)
	}
	return changes, err
}

type eventArgs struct {
	period
	Service string `json:"service,omitempty"`
}

// leadTime is how far before the asked window a cause is looked for.
const leadTime = 30 * time.Minute

func (o Options) listEvents(ctx context.Context, in eventArgs) (result tool.Result, _ error) {
	w, err := o.window(in.period)
	if err != nil {
		return result, err
	}
	w.From = w.From.Add(-leadTime)
	events, err := o.events(ctx, w)
	if err != nil && len(events) == 0 {
		return result, err
	} else if err != nil {
		result.NotChecked = strings.Split(err.Error(), "\n")
	}
	events = slices.DeleteFunc(events, func(e event) bool {
		return !strings.Contains(strings.ToLower(e.name+" "+e.detail+" "+e.labels.String()+" "+o.serviceOf(e.labels)), strings.ToLower(in.Service))
	})
	var read sources
	e := evidence.Evidence{Window: w, Summary: fmt.Sprintf("Grafana alerts and annotations that you may see, the newest first: %d.", len(events))}
	e.Query = "Grafana alerts and annotations" + bracketed(in.Service)
	e.Table = tableOf(events, []string{"event", "time", "name", "detail"}, func(event event) []string {
		read.add(event.read...)
		if e.Link = cmp.Or(e.Link, event.link); event.kind != deploy && event.kind != note {
			event.detail += bracketed(event.labels.String())
		}
		return []string{event.kind, clock(event.time, w, "15:04"), cell(event.name, 200), cell(event.detail, 300)}
	})
	e.Reads = read
	if result.Evidence = []evidence.Evidence{e}; len(events) == 0 {
		result.Status, result.Hint = tool.Empty, "No alert does not show health: diagnose checks the telemetry itself."
	}
	return result, nil
}
