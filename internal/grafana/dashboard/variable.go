package dashboard

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"srelens/internal/telemetry"
)

// allValue is the value that stands for every option.
const allValue = "$__all"

// Variable is a dashboard variable as it was saved.
type Variable struct {
	Name string
	Kind string // query, custom, constant, textbox, interval, datasource, adhoc, groupby or switch

	query      string
	datasource Ref
	current    []string
	options    []option
	multi      bool
	includeAll bool
	customAll  string
	regex      string
	sort       string
	filters    []telemetry.Match
}

type option struct{ text, value string }

func readVariable(v gjson.Result, kind string, query gjson.Result, from Ref) Variable {
	variable := Variable{
		Name: text(v, "name"), Kind: kind, datasource: from,
		query: cmp.Or(text(query, "@this", "query", "__legacyStringValue"), labelQuery(query), text(v, "pluginId", "definition")),
		multi: v.Get("multi").Bool(), includeAll: v.Get("includeAll").Bool(),
		customAll: text(v, "allValue"), regex: text(v, "regex"), sort: text(v, "sort"),
	}
	current := v.Get("current")
	if current.IsObject() { // a switch holds its value directly
		current = current.Get("value")
	}
	for _, value := range current.Array() {
		variable.current = append(variable.current, strings.Clone(value.String()))
	}
	for _, o := range list(v, "options") {
		if value := text(o, "value"); value != allValue {
			variable.options = append(variable.options, option{cmp.Or(text(o, "text"), value), value})
		}
	}
	if (kind == "custom" || kind == "interval") && variable.query != "" {
		variable.options = listedOptions(variable.query)
	}
	for _, f := range slices.Concat(list(v, "baseFilters"), list(v, "filters")) {
		variable.filters = append(variable.filters, readFilter(f))
	}
	return variable
}

// labelQuery writes the form that Loki's variable editor saves as Prometheus's does.
func labelQuery(query gjson.Result) string {
	label, stream := text(query, "label"), text(query, "stream")
	if label == "" {
		return ""
	}
	return "label_values(" + strings.TrimPrefix(stream+", "+label, ", ") + ")"
}

var listItem = regexp.MustCompile(`(?:\\,|[^,])+`)

// listedOptions reads "a, b\, c, Label : value".
func listedOptions(written string) (options []option) {
	for _, item := range listItem.FindAllString(written, -1) {
		item = strings.TrimSpace(strings.ReplaceAll(item, `\,`, ","))
		label, value, labelled := strings.Cut(item, " : ")
		if !labelled {
			value = item
		}
		options = append(options, option{strings.TrimSpace(label), strings.TrimSpace(value)})
	}
	return options
}

func readFilter(f gjson.Result) telemetry.Match {
	m := telemetry.Match{Field: text(f, "key"), Op: telemetry.Op(text(f, "operator")), Value: text(f, "value")}
	if op, several := map[telemetry.Op]telemetry.Op{"=|": telemetry.Matches, "!=|": telemetry.NotMatches}[m.Op]; several {
		var values []string
		for _, value := range list(f, "values") {
			values = append(values, regexp.QuoteMeta(value.String()))
		}
		m.Op, m.Value = op, strings.Join(values, "|")
	}
	return m
}

var withSlashes = regexp.MustCompile(`^/(.*)/([gimsuy]*)$`)

// filterOptions keeps the options that a variable's regular expression matches. Its
// first group, or those named text and value, replace the option.
func filterOptions(options []option, written string) ([]option, error) {
	if written == "" {
		return options, nil
	}
	source := "^" + written + "$"
	if parts := withSlashes.FindStringSubmatch(written); parts != nil {
		if source = parts[1]; strings.Contains(parts[2], "i") {
			source = "(?i)" + source
		}
	}
	pattern, err := regexp.Compile(source)
	if err != nil {
		return nil, err
	}
	var kept []option
	seen := map[string]bool{}
	for _, o := range options {
		groups := pattern.FindStringSubmatch(o.text)
		if groups == nil {
			continue
		}
		named := func(name string) string {
			if i := pattern.SubexpIndex(name); i > 0 {
				return groups[i]
			}
			return ""
		}
		if len(groups) > 1 {
			o.value = cmp.Or(named("value"), named("text"), groups[1])
			o.text = cmp.Or(named("text"), o.value)
		}
		if !seen[o.value] {
			kept, seen[o.value] = append(kept, o), true
		}
	}
	return kept, nil
}
