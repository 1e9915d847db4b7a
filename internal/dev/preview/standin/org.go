package standin

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"
)

// Org is all that one organization holds.
type Org struct {
	ID int64
	// AnonymousRole, if set, admits visitors who do not sign in.
	AnonymousRole string
	// Renderer says whether an image renderer is installed.
	Renderer bool

	Users         []User
	Teams         []Team
	Datasources   []Datasource
	Folders       []Folder
	Dashboards    []Dashboard
	LibraryPanels []LibraryPanel
	Rules         []Rule
	Annotations   []Annotation
}

// The roles in an org.
const (
	Viewer = "Viewer"
	Editor = "Editor"
	Admin  = "Admin"
)

// User is a member of an org, whose password is the login. With a Token it is
// a service account.
type User struct {
	ID                 int64
	Login, Role, Token string
}

// Team is a group of users.
type Team struct {
	ID      int64
	Name    string
	Members []int64
}

// Datasource is a server behind the proxy.
type Datasource struct {
	UID       string         `json:"uid"`
	Name      string         `json:"name"`
	Type      string         `json:"type"`
	IsDefault bool           `json:"isDefault"`
	JSONData  map[string]any `json:"jsonData"`

	URL    string      `json:"-"`
	Header http.Header `json:"-"` // the stored credentials
	// Only, unless nil, lists the logins and roles that may query it, besides administrators.
	Only []string `json:"-"`
}

// Folder holds dashboards and rules. Its grants, to logins or roles, also hold
// in the folders below it. Administrators need none.
type Folder struct {
	UID, Title, Parent string
	Viewers, Editors   []string
}

// Dashboard is a saved dashboard. One whose JSON has "elements" is stored in schema v2.
type Dashboard struct {
	UID, Folder string
	Version     int64
	Provisioned bool
	JSON        json.RawMessage

	saves int64 // the resource version, which a deletion does not reset
}

// LibraryPanel is a panel that dashboards share.
type LibraryPanel struct {
	UID, Folder string
	Model       json.RawMessage
}

// Rule is an alert rule. It has been firing since Since, unless that is zero.
type Rule struct {
	UID, Name, Folder, Query string
	Labels, Annotations      map[string]string
	Since                    time.Time
}

// Annotation is a note on the timeline or, with a NewState, an alert's change of state.
type Annotation struct {
	Time         int64    `json:"time"` // Unix milliseconds
	TimeEnd      int64    `json:"timeEnd"`
	Text         string   `json:"text"`
	Tags         []string `json:"tags"`
	DashboardUID string   `json:"dashboardUID,omitempty"`
	PrevState    string   `json:"prevState,omitempty"`
	NewState     string   `json:"newState,omitempty"`
}

// find returns the first item that matches, in place, or nil.
func find[T any](items []T, match func(T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return &items[i]
	}
	return nil
}

// User returns the member with this login, or nil.
func (o *Org) User(login string) *User {
	return find(o.Users, func(u User) bool { return u.Login == login })
}

// Folder returns the folder with this uid, or nil.
func (o *Org) Folder(uid string) *Folder {
	return find(o.Folders, func(f Folder) bool { return f.UID == uid })
}

// Dashboard returns the dashboard with this uid, or nil.
func (o *Org) Dashboard(uid string) *Dashboard {
	return find(o.Dashboards, func(d Dashboard) bool { return d.UID == uid })
}

// Datasource returns the datasource with this uid, or nil.
func (o *Org) Datasource(uid string) *Datasource {
	return find(o.Datasources, func(ds Datasource) bool { return ds.UID == uid })
}

// lineage lists a folder and those above it, the topmost first.
func (o *Org) lineage(uid string) []Folder {
	if f := o.Folder(uid); f != nil {
		return append(o.lineage(f.Parent), *f)
	}
	return nil
}
