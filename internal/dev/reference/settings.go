package reference

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/invopop/jsonschema"

	"srelens/internal/config"
)

const settingsIntro = "These keys go in the YAML file that `--config` names, or in the plugin's settings. " +
	"Every section is optional, and a limit that is missing or 0 takes its default. " +
	"[Configuration](configuration.md) explains the file's syntax and where the plugin keeps secrets."

// setting is one key of the configuration.
type setting struct {
	key, kind, fallback, meaning string
	children                     []setting
}

// Settings describes every key of the configuration, in the words of its field's comment.
func Settings() (string, error) {
	sections, err := readSettings()
	if err != nil {
		return "", err
	}
	p := newPage("Settings", "the comments in internal/config", settingsIntro)
	for _, section := range sections {
		p.paragraph("## `%s`", section.key)
		p.paragraph("%s", section.meaning)
		var rows [][]string
		for _, s := range flatten("", []setting{section})[1:] {
			rows = append(rows, []string{code(s.key), s.kind, code(s.fallback), s.meaning})
		}
		p.table([]string{"Key", "Type", "Default", "Meaning"}, rows)
	}
	return p.text(), nil
}

// readSettings reads the source, so it must run in this package's folder.
func readSettings() ([]setting, error) {
	var source jsonschema.Reflector
	for _, dir := range []string{"../../config", "../../analysis/metric"} {
		if err := source.AddGoComments(reflect.TypeFor[setting]().PkgPath(), dir); err != nil {
			return nil, err
		}
	}
	r := reader{comments: source.CommentMap, firstKey: map[reflect.Type]string{}}
	return r.fields(reflect.TypeFor[config.Config]())
}

type reader struct {
	comments map[string]string       // by package, type and field
	firstKey map[reflect.Type]string // where each section's type was described
}

func (r reader) fields(t reflect.Type) (all []setting, err error) {
	for field := range t.Fields() {
		key, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if options == "inline" {
			inlined, err := r.fields(field.Type)
			if err != nil {
				return nil, err
			}
			all = append(all, inlined...)
			continue
		}
		s := setting{key: key, kind: kind(field.Type)}
		comment := r.comments[t.PkgPath()+"."+t.Name()+"."+field.Name]
		if s.meaning, s.fallback = readComment(field.Name, comment); s.meaning == "" {
			return nil, fmt.Errorf("%s.%s needs a comment for users that starts with its name", t, field.Name)
		}
		if s.children, err = r.section(&s, field.Type); err != nil {
			return nil, err
		}
		all = append(all, s)
	}
	return all, nil
}

// section returns the keys below s, unless an earlier section has the same.
func (r reader) section(s *setting, t reflect.Type) ([]setting, error) {
	if t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct {
		s.meaning += " It is a list, and each item has the keys below."
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil, nil
	}
	if first, described := r.firstKey[t]; described {
		s.meaning += " It takes the keys of " + code(first) + "."
		return nil, nil
	}
	r.firstKey[t] = s.key
	return r.fields(t)
}

// readComment turns "Timeout is the time for one request. Default: 30s." into
// "The time for one request." and "30s".
func readComment(field, comment string) (meaning, fallback string) {
	meaning, named := strings.CutPrefix(strings.Join(strings.Fields(comment), " "), field+" ")
	if !named {
		return "", ""
	}
	meaning, fallback, _ = strings.Cut(meaning, " Default: ")
	meaning = strings.TrimPrefix(strings.TrimPrefix(meaning, "is "), "are ")
	return strings.ToUpper(meaning[:1]) + meaning[1:], strings.TrimSuffix(fallback, ".")
}

func kind(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[config.Secret]():
		return "secret"
	case reflect.TypeFor[map[string]config.Secret]():
		return "map of secrets"
	case reflect.TypeFor[config.Size]():
		return "size"
	case reflect.TypeFor[time.Duration]():
		return "duration"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return kind(t.Elem())
	case reflect.Struct:
		return "section"
	case reflect.Slice:
		return "list"
	case reflect.Map:
		return "map"
	case reflect.Bool:
		return "boolean"
	case reflect.String:
		return "text"
	default:
		return "number"
	}
}

// flatten lists the settings and all below them, each with its whole key.
func flatten(prefix string, settings []setting) (all []setting) {
	for _, s := range settings {
		s.key = prefix + s.key
		below := s.key + "."
		if s.kind == "list" {
			below = s.key + "[]."
		}
		all = append(append(all, s), flatten(below, s.children)...)
	}
	return all
}
