package standin

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxTagsLength is Grafana's default limit on an annotation's tags, written as JSON.
const maxTagsLength = 500

// annotations lists those that overlap the range. As in Grafana, a range needs both its ends.
func (c call) annotations() reply {
	from, _ := strconv.ParseInt(c.FormValue("from"), 10, 64)
	to, _ := strconv.ParseInt(c.FormValue("to"), 10, 64)
	found := []Annotation{}
	for _, a := range c.org.Annotations {
		kind := "annotation"
		if a.NewState != "" {
			kind = "alert"
		}
		a.TimeEnd = max(a.Time, a.TimeEnd)
		d := c.org.Dashboard(a.DashboardUID)
		inRange := from <= 0 || to <= 0 || a.Time <= to && a.TimeEnd >= from
		asked := cmp.Or(c.FormValue("type"), kind) == kind && cmp.Or(c.FormValue("dashboardUID"), a.DashboardUID) == a.DashboardUID
		if asked && inRange && (d == nil || c.mayView(d.Folder)) {
			found = append(found, a)
		}
	}
	slices.SortStableFunc(found, func(a, b Annotation) int {
		return cmp.Or(cmp.Compare(b.TimeEnd, a.TimeEnd), cmp.Compare(b.Time, a.Time))
	})
	return ok(page(found, 0, c.number("limit", 100)))
}

// annotate keeps two of Grafana's traps: it takes a repeat, and an unknown
// dashboard's annotation silently becomes one of the whole org.
func (c call) annotate() reply {
	var a struct {
		DashboardUID, Text string
		Time, TimeEnd      int64
		Tags               []string
	}
	if !strings.HasPrefix(c.Header.Get("Content-Type"), "application/json") || json.NewDecoder(c.Body).Decode(&a) != nil {
		return Refusal(http.StatusBadRequest, "bad request data")
	}
	d := c.org.Dashboard(a.DashboardUID)
	if d == nil {
		a.DashboardUID = ""
	}
	tags, _ := json.Marshal(a.Tags) // strings always encode
	switch {
	case d != nil && !c.mayEdit(d.Folder), d == nil && c.user.Role != Editor && c.user.Role != Admin:
		return Refusal(http.StatusForbidden, "Access denied to save the annotation")
	case a.Text == "":
		return Refusal(http.StatusBadRequest, "Failed to save annotation")
	case len(tags) > maxTagsLength:
		return Refusal(http.StatusBadRequest, "Tags length exceeds the maximum allowed.")
	}
	from := cmp.Or(a.Time, time.Now().UnixMilli())
	to := cmp.Or(a.TimeEnd, from)
	c.org.Annotations = append(c.org.Annotations, Annotation{Time: min(from, to), TimeEnd: max(from, to), Text: a.Text, Tags: a.Tags, DashboardUID: a.DashboardUID})
	return ok(object{"message": "Annotation added", "id": len(c.org.Annotations)})
}
