package observe

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"srelens/internal/telemetry"
)

// The spellings of the fields that most stacks have.
var (
	operationField = regexp.MustCompile(`^(operation|span_name|handler|uri|endpoint)$|(^|[._])route$|^g?rpc[._]method$`)
	versionField   = regexp.MustCompile(`^((service|app_kubernetes_io)[._])?version$`)
	podField       = regexp.MustCompile(`^(k8s[._])?pod([._]name)?$`)
	instanceField  = regexp.MustCompile(podField.String() + `|^(instance|service[._]instance[._]id)$`)
	codeField      = regexp.MustCompile(`(^|[._])code$`)
	nodeField      = regexp.MustCompile(`^((k8s[._])?node|host)([._]?name)?$`)
	zoneField      = regexp.MustCompile(`(^|[._])(zone|region)$`)
)

// explanatoryFields match the fields that usually explain a change, the likeliest first.
var explanatoryFields = []*regexp.Regexp{
	operationField,
	versionField,
	instanceField,
	regexp.MustCompile(codeField.String() + `|^error[._]type$`),
	regexp.MustCompile(`^(peer[._]service|server[._]address|db[._]system([._]name)?)$`),
	nodeField,
	zoneField,
}

// fieldRank returns the place of a field among explanatoryFields, or -1.
func fieldRank(field string) int {
	return slices.IndexFunc(explanatoryFields, func(re *regexp.Regexp) bool { return re.MatchString(field) })
}

// shortNames are what people call fields before they have seen the data.
var shortNames = map[string]*regexp.Regexp{
	"operation":   operationField,
	"route":       regexp.MustCompile(`[._]route$`),
	"version":     versionField,
	"pod":         podField,
	"code":        regexp.MustCompile(`(status|grpc|response)[._]code$`),
	"status_code": regexp.MustCompile(`[._]status[._]code$`),
	"node":        regexp.MustCompile(`^(k8s[._])?node[._]?name$`),
	"zone":        regexp.MustCompile(`[._]zone$`),
}

// spellOut replaces, in place, each short name that the data of sel lacks by the
// one field that it can mean, and says so. Any other name is left to the probes.
func (c *call) spellOut(ctx context.Context, sel telemetry.Selector, by []string, conditions ...[]telemetry.Match) {
	var names []*string
	for i := range by {
		names = append(names, &by[i])
	}
	for _, matches := range conditions {
		for i := range matches {
			names = append(names, &matches[i].Field)
		}
	}
	names = slices.DeleteFunc(names, func(name *string) bool {
		return shortNames[*name] == nil || (c.signal == telemetry.Traces && *name == telemetry.FieldOperation)
	})
	if len(names) == 0 {
		return
	}
	listed, err := c.source.Fields(ctx, sel, c.window)
	if err != nil {
		return // the query itself reports an outage
	}
	for _, name := range names {
		meant := slices.DeleteFunc(slices.Clone(listed.Data), func(field string) bool { return !shortNames[*name].MatchString(field) })
		if len(meant) == 1 && !slices.Contains(listed.Data, *name) {
			c.note(fmt.Sprintf("Took field %q to mean %s.", *name, meant[0]))
			*name = meant[0]
		}
	}
}
