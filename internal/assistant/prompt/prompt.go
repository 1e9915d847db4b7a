// Package prompt assembles what a model is told: the base prompt, the
// datasource conventions and the user's own context, in that order of authority.
package prompt

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strings"
	"text/template"
	"time"
	"unicode/utf8"

	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// MaxUserLength is the most characters that a user's context may have.
const MaxUserLength = 4000

//go:embed *.md
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{"join": strings.Join}).ParseFS(files, "*.md"))

// Layers holds all that goes into a system prompt.
type Layers struct {
	// Base, which only an administrator sets, replaces the built-in base prompt.
	// The rules on citations and untrusted text stay.
	Base string
	// Datasources are those that the user may read.
	Datasources []Datasource
	// User is the user's own context, such as the services they own.
	User string
	// Team is the context that administrators gave the user's teams.
	Team string
	// Place is where in Grafana the question was asked, such as a panel.
	Place string
	// OmitsTurns says that some turns of a long conversation are not sent.
	OmitsTurns bool

	Now      time.Time // in the asker's zone
	Scope    telemetry.Scope
	Coverage telemetry.Window // set for recorded data
}

// Datasource is what a model is told of one datasource's conventions.
type Datasource struct {
	UID           string
	Type          string
	Signal        telemetry.Signal
	Preferred     bool
	ServiceLabels []string
	Parser        string
	Notes         string // the administrator's rules, such as lines to filter out
}

// Validate reports a layer that is too long.
func (l Layers) Validate() error {
	if n := utf8.RuneCountInString(l.User); n > MaxUserLength {
		return fmt.Errorf("your personal context has %d characters; the limit is %d", n, MaxUserLength)
	}
	return nil
}

// System returns the system prompt in parts, the most stable first: the same
// for everyone, the same for users of the same datasources, and this run's own.
// The compact form suits a context window of 8,192 tokens.
func (l Layers) System(compact bool) []string {
	base := "base.md"
	if compact {
		base = "compact.md"
	}
	parts := []string{cmp.Or(strings.TrimSpace(l.Base), render(base, nil)) + "\n\n" + render("rules.md", nil)}
	if len(l.Datasources) > 0 {
		sorted := slices.SortedStableFunc(slices.Values(l.Datasources), func(a, b Datasource) int { return cmp.Compare(a.UID, b.UID) })
		parts = append(parts, render("datasources.md", merged(sorted)))
	}
	return append(parts, l.situation())
}

// merged joins the signals of one datasource that have the same conventions, as a folder's do.
func merged(sorted []Datasource) []Datasource {
	var all []Datasource
	for _, ds := range sorted {
		if last := len(all) - 1; last >= 0 && all[last].UID == ds.UID && slices.Equal(all[last].ServiceLabels, ds.ServiceLabels) {
			all[last].Signal += ", " + ds.Signal
		} else {
			all = append(all, ds)
		}
	}
	return all
}

func (l Layers) situation() string {
	data := struct {
		Layers
		Zone, Context string
	}{Layers: l, Zone: l.Now.Location().String()}
	if data.Zone == "Local" {
		data.Zone = l.Now.Format("MST")
	}
	if user := strings.TrimSpace(l.Team + "\n" + l.User + "\n" + l.Place); user != "" {
		data.Context = tool.Delimit("user_context", user)
	}
	return render("situation.md", data)
}

// DefaultBase is the built-in base prompt, for an administrator to start from.
func DefaultBase() string { return render("base.md", nil) }

// NoTelemetry is how a model answers LookFirst when the question needs no data.
const NoTelemetry = "SKIP"

// LookFirst is said to a model that answered without calling a tool.
func LookFirst() string { return render("look-first", NoTelemetry) }

// WrapUp is added to the system prompt of the last call, which has no tools.
func WrapUp() string { return render("wrap-up", nil) }

// Repair asks a model to correct the claims that the evidence does not support.
func Repair(faults []evidence.Unsupported) string {
	const most = 10
	var lines []string
	for _, f := range faults[:min(len(faults), most)] {
		lines = append(lines, fmt.Sprintf("- %.160q: %s", f.Claim, f.Reason))
	}
	// The claims may quote telemetry, which must not speak with the user's voice.
	return render("repair", tool.Delimit("tool_result", strings.Join(lines, "\n")))
}

func render(name string, data any) string {
	var text strings.Builder
	if err := templates.ExecuteTemplate(&text, name, data); err != nil {
		panic(err) // the templates and their data are both ours
	}
	return strings.TrimSpace(text.String())
}
