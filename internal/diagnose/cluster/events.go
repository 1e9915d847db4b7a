package cluster

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"srelens/internal/telemetry"
)

// Event is a Kubernetes event, of the core API or of events.k8s.io.
type Event struct {
	About           Entity
	uid             string
	container       string
	Reason, Message string
	Warning         bool
	Count           int
	First, Last     time.Time
}

// Events decodes events: the warnings first, and the newest first among those.
func Events(objects []telemetry.Object) (all []*Event) {
	for _, o := range objects {
		f := gjson.ParseBytes(o.JSON).Map()
		about := f["involvedObject"]
		if !about.Exists() {
			about = f["regarding"]
		}
		e := &Event{
			About: Entity{about.Get("kind").Str, about.Get("namespace").Str, about.Get("name").Str}, uid: about.Get("uid").Str,
			container: submatch(containerPath, about.Get("fieldPath").Str),
			Reason:    f["reason"].Str, Message: cmp.Or(f["message"].Str, f["note"].Str), Warning: f["type"].Str == "Warning",
			Count: int(max(1, f["count"].Int(), f["deprecatedCount"].Int(), f["series"].Get("count").Int())),
			First: cmp.Or(f["firstTimestamp"].Time(), f["deprecatedFirstTimestamp"].Time(), f["eventTime"].Time()),
			Last: cmp.Or(f["series"].Get("lastObservedTime").Time(), f["lastTimestamp"].Time(), f["deprecatedLastTimestamp"].Time(),
				f["eventTime"].Time(), f["metadata"].Get("creationTimestamp").Time()),
		}
		e.First = cmp.Or(e.First, e.Last)
		if e.About.Kind == "Node" {
			e.About.Namespace = ""
		}
		all = append(all, e)
	}
	normal := func(e *Event) int {
		if e.Warning {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(all, func(a, b *Event) int { return cmp.Or(normal(a)-normal(b), b.Last.Compare(a.Last)) })
	return all
}

func (c *Cluster) loadEvents() {
	for _, e := range Events(c.Objects["Event"]) {
		c.events[e.About] = append(c.events[e.About], e)
	}
	for _, events := range c.events {
		slices.SortStableFunc(events, func(a, b *Event) int { return b.Last.Compare(a.Last) })
	}
}

// latest returns the newest event with that reason and, if any are given, one of the phrases.
func latest(events []*Event, reason string, phrases ...string) *Event {
	for _, e := range events {
		if e.Reason == reason && (len(phrases) == 0 || containsAny(e.Message, phrases...)) {
			return e
		}
	}
	return nil
}

func (e *Event) text() string {
	if e == nil {
		return ""
	}
	return e.Message
}
