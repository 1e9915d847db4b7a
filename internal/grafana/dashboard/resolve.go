package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"srelens/internal/telemetry"
	"srelens/internal/telemetry/lookup"
)

// Viewing is how someone looks at a dashboard.
type Viewing struct {
	Window telemetry.Window
	// Chosen replaces the saved values of variables.
	Chosen      map[string][]string
	Datasources Datasources
	// Saved keeps variables at their saved values, and so sends no query.
	Saved bool
}

// Resolver gives a dashboard's variables the values that Grafana would, each
// when it is first used. It is not safe for concurrent use.
type Resolver struct {
	Viewing
	// Notes say where a value may differ from Grafana's.
	Notes []string
	// Read lists the uids of the datasources that options were read from.
	Read []string
	// ManyDatasources says that a variable named several datasources, of which only the first was taken.
	ManyDatasources bool

	dashboard *Dashboard
	values    map[string]*value // nil while being resolved, or if there is none
}

// value is what a variable stands for.
type value struct {
	options []option
	all     bool
	// several marks a variable that can hold more than one value. Queries take it as a pattern.
	several bool
	// verbatim replaces the options, and is never escaped.
	verbatim string
}

func single(s string) *value { return &value{options: []option{{s, s}}} }

// Resolver starts a viewing. It refuses a choice for a variable that the dashboard lacks.
func (d *Dashboard) Resolver(v Viewing) (*Resolver, error) {
	var names []string
	for _, variable := range d.Variables {
		names = append(names, variable.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(v.Chosen)) {
		if !slices.Contains(names, name) {
			return nil, invalid("the dashboard has no variable %q; it has: %s", name, cmp.Or(lookup.Choices(name, names), "none"))
		}
	}
	return d.resolver(v), nil
}

func (d *Dashboard) resolver(v Viewing) *Resolver {
	return &Resolver{Viewing: v, dashboard: d, values: map[string]*value{}}
}

// Selected returns the values of the variables used so far, as a link takes them.
func (r *Resolver) Selected() map[string][]string {
	selected := map[string][]string{}
	maps.Copy(selected, r.Chosen)
	for name, v := range r.values {
		switch {
		case v == nil:
		case v.all:
			selected[name] = []string{allValue}
		default:
			selected[name] = v.list()
		}
	}
	return selected
}

func (v *value) list() []string {
	values := make([]string, len(v.options))
	for i, o := range v.options {
		values[i] = o.value
	}
	return values
}

func (r *Resolver) variable(ctx context.Context, name string) *value {
	i := slices.IndexFunc(r.dashboard.Variables, func(v Variable) bool { return v.Name == name })
	if _, started := r.values[name]; !started && i >= 0 {
		r.values[name] = nil // ends a cycle
		r.values[name] = r.resolve(ctx, r.dashboard.Variables[i])
	}
	return r.values[name]
}

func (r *Resolver) resolve(ctx context.Context, v Variable) *value {
	wanted, chosen := r.Chosen[v.Name]
	if !chosen {
		wanted = v.current
	}
	switch v.Kind {
	case "constant":
		return single(cmp.Or(v.query, strings.Join(v.current, ",")))
	case "textbox", "switch":
		if wanted == nil {
			return single(v.query)
		}
		return single(strings.Join(wanted, ","))
	case "interval":
		return r.interval(v, wanted)
	case "adhoc":
		return nil
	}
	all := v.includeAll && (len(wanted) == 0 || wanted[0] == allValue || (chosen && strings.EqualFold(wanted[0], "all")))
	if all && v.customAll != "" {
		return &value{all: true, verbatim: v.customAll}
	}
	options, fresh := r.options(ctx, v)
	resolved := &value{several: v.multi || v.includeAll}
	for _, w := range wanted {
		if i := slices.IndexFunc(options, func(o option) bool { return o.value == w || o.text == w }); i >= 0 {
			resolved.options = append(resolved.options, options[i])
		} else if chosen || !fresh || len(options) == 0 {
			resolved.options = append(resolved.options, option{w, w})
		}
	}
	switch {
	case all || (len(resolved.options) == 0 && v.includeAll):
		resolved.all, resolved.options, resolved.verbatim = true, options, v.customAll
		if len(options) == 0 && v.customAll == "" {
			resolved.verbatim = ".+"
			r.Notes = append(r.Notes, fmt.Sprintf("The options of $%s are unknown, so All stands for any value.", v.Name))
		}
	case len(resolved.options) == 0 && len(options) > 0:
		resolved.options = options[:1]
	case len(resolved.options) == 0 && v.Kind != "groupby":
		return nil
	}
	return resolved
}

// autoSteps is into how many steps Grafana divides the window for "auto", by default.
const autoSteps = 30

func (r *Resolver) interval(v Variable, wanted []string) *value {
	switch {
	case len(wanted) > 0 && (strings.HasPrefix(wanted[0], "$__auto") || wanted[0] == "auto"):
		return single(model.Duration(max(r.Window.Step(autoSteps), 10*time.Second)).String())
	case len(wanted) > 0 && wanted[0] != "":
		return single(wanted[0])
	case len(v.options) > 0:
		return single(v.options[0].value)
	default:
		return nil
	}
}

// options returns what a variable offers, and whether that is known to be current.
func (r *Resolver) options(ctx context.Context, v Variable) (options []option, fresh bool) {
	var err error
	switch {
	case v.Kind == "datasource":
		options = r.Datasources.ofType(v.query)
	case v.Kind == "query" && !r.Saved:
		options, err = r.queryOptions(ctx, v)
	default:
		return v.options, v.Kind == "custom"
	}
	if err == nil {
		pattern, _ := r.expand(ctx, v.regex, Panel{}, formats["regex"])
		var kept []option
		if kept, err = filterOptions(options, pattern); v.Kind == "datasource" { // its groups do not rewrite a uid
			kept = slices.DeleteFunc(options, func(o option) bool {
				matched, _ := filterOptions([]option{o}, pattern)
				return len(matched) == 0
			})
		}
		options = kept
	}
	if err != nil {
		r.Notes = append(r.Notes, fmt.Sprintf("$%s keeps its saved value, since its options could not be read: %v.", v.Name, err))
		return v.options, false
	}
	sortOptions(options, v.sort)
	return options, true
}

// sortOptions takes the order as the classic schema numbers it, or as v2 names it.
func sortOptions(options []option, order string) {
	if order == "" || order == "0" || order == "disabled" {
		return
	}
	var rules []collate.Option
	if strings.ContainsAny(order, "3478") || strings.HasPrefix(order, "n") { // numerical or natural
		rules = append(rules, collate.Numeric)
	}
	collator := collate.New(language.Und, rules...)
	slices.SortStableFunc(options, func(a, b option) int { return collator.CompareString(a.text, b.text) })
	if strings.ContainsAny(order, "2468") || strings.HasSuffix(order, "Desc") {
		slices.Reverse(options)
	}
}

func unresolved(names []string) error {
	return invalid("no value for $%s; give one in variables", strings.Join(names, ", $"))
}
