package reference

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"srelens/internal/app/wiring"
	"srelens/internal/assistant/tool"
	"srelens/internal/auth"
	"srelens/internal/config"
	"srelens/internal/grafana"
)

const toolsIntro = "These are the tools that a model or an MCP client can call, in the words that they are given. " +
	"[Using the tools](using-tools.md) has examples, explains the common arguments, and says when each tool is offered."

// common are the arguments that most tools take, which using-tools.md explains once.
var common = []string{"from", "to", "service", "scope", "where", "compare", "datasource"}

// Tools describes every built-in tool and its arguments.
func Tools(ctx context.Context) (string, error) {
	tools, err := allTools(ctx)
	if err != nil {
		return "", err
	}
	p := newPage("Tools", "the tools' schemas", toolsIntro)
	for _, t := range tools {
		p.paragraph("## `%s`", t.Name)
		p.paragraph("%s", t.Description)
		schema := gjson.ParseBytes(t.Schema)
		p.table([]string{"Argument", "Type", "Notes"}, arguments("", schema))
		taken := slices.DeleteFunc(slices.Clone(common), func(name string) bool { return !schema.Get("properties." + name).Exists() })
		if len(taken) > 0 {
			p.paragraph("Common arguments: %s.", codes(taken))
		}
	}
	return p.text(), nil
}

// allTools wires a stack with everything that some tool depends on. Nothing is contacted.
func allTools(ctx context.Context) ([]tool.Tool, error) {
	const nowhere = "https://nowhere.invalid"
	cfg := config.Config{Grafana: config.Grafana{URL: nowhere, Token: "unused"}, Runbooks: []config.RunbookSource{{URL: nowhere}}}
	for _, kind := range []string{config.Prometheus, config.Loki, config.Tempo, config.Pyroscope, config.Kubernetes} {
		cfg.Datasources = append(cfg.Datasources, config.Datasource{UID: kind, Type: kind, Access: config.Access{URL: nowhere}})
	}
	stack, err := wiring.New(cfg, wiring.Options{})
	if err != nil {
		return nil, err
	}
	defer stack.Close()
	view, err := stack.View(ctx, time.UTC, nil)
	if err != nil {
		return nil, err
	}
	view.Rights = grafana.NewRights(stack.Grafana, auth.Principal{Org: 1, Role: auth.Admin}, map[string][]string{
		grafana.ReadDashboards: {"*"}, grafana.WriteDashboards: {"*"},
	})
	return stack.BuiltinTools(view), nil
}

// arguments has a row for each property of the schema and of the objects within it, except the common ones.
func arguments(prefix string, schema gjson.Result) (rows [][]string) {
	required := texts(schema.Get("required"))
	for name, property := range schema.Get("properties").ForEach {
		path := prefix + name.Str
		if slices.Contains(common, path) {
			continue
		}
		var notes []string
		if slices.Contains(required, name.Str) {
			notes = append(notes, "required")
		}
		if values := texts(property.Get("enum")); len(values) > 0 {
			notes = append(notes, "one of "+codes(values))
		}
		if description := property.Get("description").Str; description != "" {
			notes = append(notes, description)
		}
		rows = append(rows, []string{code(path), strings.Join(texts(property.Get("type")), " or "), strings.Join(notes, "; ")})
		rows = append(rows, arguments(path+".", property)...)
		rows = append(rows, arguments(path+"[].", property.Get("items"))...)
	}
	return rows
}

func texts(list gjson.Result) (all []string) {
	for _, item := range list.Array() {
		all = append(all, item.Str)
	}
	return all
}
