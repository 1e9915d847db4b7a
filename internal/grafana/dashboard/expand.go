package dashboard

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"srelens/internal/analysis/promexpr"
	"srelens/internal/telemetry"
)

// reference matches $name, [[name:format]] and ${name.field:format}.
var reference = regexp.MustCompile(`\$(\w+)|\[\[(\w+?)(?::(\w+))?\]\]|\$\{(\w+)(?:\.([^:}]+))?(?::([^}]+))?\}`)

// A format writes a value. Some take an argument, as in ${name:join:-}.
type format func(v *value, argument string) string

var formats = map[string]format{
	"raw":  joined(",", plain),
	"csv":  joined(",", plain),
	"pipe": joined("|", plain),
	"join": func(v *value, separator string) string { return strings.Join(v.list(), cmp.Or(separator, ",")) },
	"glob": func(v *value, _ string) string { return enclosed("{", ",", "}", v.list(), plain) },
	"regex": func(v *value, _ string) string {
		return enclosed("(", "|", ")", v.list(), regexp.QuoteMeta)
	},
	"singlequote": joined(",", quoted(`'`, `\'`)),
	"doublequote": joined(",", quoted(`"`, `\"`)),
	"sqlstring":   joined(",", quoted(`'`, `''`)),
	"json": func(v *value, _ string) string {
		if !v.several {
			return cmp.Or(v.list()...)
		}
		written, _ := json.Marshal(v.list()) // strings always encode
		return string(written)
	},
	"text": func(v *value, _ string) string {
		if v.all {
			return "All"
		}
		var texts []string
		for _, o := range v.options {
			texts = append(texts, o.text)
		}
		return strings.Join(texts, " + ")
	},
	"date": func(v *value, style string) string {
		millis, _ := strconv.ParseInt(cmp.Or(v.list()...), 10, 64)
		switch style {
		case "ms":
			return strconv.FormatInt(millis, 10)
		case "seconds":
			return strconv.FormatInt((millis+500)/1000, 10)
		default:
			return time.UnixMilli(millis).UTC().Format("2006-01-02T15:04:05.000Z")
		}
	},
}

func plain(s string) string { return s }

func quoted(quote, escaped string) func(string) string {
	return func(s string) string { return quote + strings.ReplaceAll(s, quote, escaped) + quote }
}

func joined(separator string, escape func(string) string) format {
	return func(v *value, _ string) string { return enclosed("", separator, "", v.list(), escape) }
}

// enclosed joins escaped values, and puts brackets around more than one.
func enclosed(open, separator, end string, values []string, escape func(string) string) string {
	for i, s := range values {
		values[i] = escape(s)
	}
	if len(values) == 1 {
		return values[0]
	}
	return open + strings.Join(values, separator) + end
}

var inString = strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace

// wholeMatcher is a value such as job="api", which is meant as query syntax.
var wholeMatcher = regexp.MustCompile(`^\w+(=|!=|=~|!~)".*"$`)

// inQuery is how datasources write a variable that names no format: as text for
// a quoted string, and as a pattern if it can hold several values.
func inQuery(signal telemetry.Signal) format {
	return func(v *value, _ string) string {
		pattern := func(s string) string { return inString(regexp.QuoteMeta(s)) }
		switch one := cmp.Or(v.list()...); {
		case !v.several && len(v.options) <= 1 && (wholeMatcher.MatchString(one) || signal != telemetry.Metrics):
			return one
		case !v.several && len(v.options) <= 1:
			return inString(one)
		case signal == telemetry.Metrics:
			return enclosed("(", "|", ")", v.list(), pattern)
		default:
			return enclosed("", "|", "", v.list(), pattern)
		}
	}
}

// expand replaces the variables in text, and lists those that it had to leave.
// usual is for those that name no format. If it is nil, their display text is written.
func (r *Resolver) expand(ctx context.Context, text string, p Panel, usual format) (_ string, left []string) {
	return reference.ReplaceAllStringFunc(text, func(written string) string {
		parts := reference.FindStringSubmatch(written)
		name := cmp.Or(parts[1], parts[2], parts[4])
		style, argument, _ := strings.Cut(cmp.Or(parts[3], parts[6]), ":")
		v := cmp.Or(r.variable(ctx, name), r.builtIn(ctx, name, parts[5], p))
		if style == "" && usual == nil {
			style = "text"
		}
		write, known := formats[style]
		if style == "" {
			write, known = usual, true
		}
		switch {
		case v == nil && (name[0] >= '0' && name[0] <= '9'): // a group in label_replace
			return written
		case v == nil || !known:
			if !slices.Contains(left, name) {
				left = append(left, name)
			}
			return written
		case v.verbatim != "" && style != "text":
			return v.verbatim
		default:
			return write(v, argument)
		}
	}), left
}

const (
	// scrapeInterval is what Grafana assumes of a Prometheus by default.
	scrapeInterval = 15 * time.Second
	chartPoints    = 240
)

// Step is the time between a panel's points.
func (r *Resolver) Step(ctx context.Context, p Panel) time.Duration {
	written, _ := r.expand(ctx, strings.TrimPrefix(p.MinInterval, ">"), Panel{}, formats["raw"])
	least, _ := model.ParseDuration(written) // Grafana too ignores what it cannot read
	return max(r.Window.Step(chartPoints), scrapeInterval, time.Duration(least))
}

func wholeSeconds(w telemetry.Window) time.Duration {
	return max(w.Duration().Round(time.Second), time.Second)
}

func (r *Resolver) builtIn(ctx context.Context, name, field string, p Panel) *value {
	number := func(n int64) *value { return single(strconv.FormatInt(n, 10)) }
	rateInterval := func() time.Duration { return max(r.Step(ctx, p)+scrapeInterval, 4*scrapeInterval) }
	switch name {
	case "__interval", "interval", "__auto":
		return single(model.Duration(r.Step(ctx, p)).String())
	case "__interval_ms":
		return number(r.Step(ctx, p).Milliseconds())
	case "__rate_interval":
		return single(model.Duration(rateInterval()).String())
	case "__rate_interval_ms":
		return number(rateInterval().Milliseconds())
	case "__range":
		return single(fmt.Sprintf("%.0fs", wholeSeconds(r.Window).Seconds()))
	case "__range_s":
		return number(int64(wholeSeconds(r.Window).Seconds()))
	case "__range_ms":
		return number(r.Window.Duration().Milliseconds())
	case "__from":
		return number(r.Window.From.UnixMilli())
	case "__to":
		return number(r.Window.To.UnixMilli())
	case "__timezone":
		return single(r.Window.From.Location().String())
	case "__dashboard":
		if field == "uid" {
			return single(r.dashboard.UID)
		}
		return single(r.dashboard.Title)
	default:
		return nil
	}
}

// Title writes a title or a description as Grafana shows it.
func (r *Resolver) Title(ctx context.Context, text string) string {
	shown, _ := r.expand(ctx, text, Panel{}, nil)
	return shown
}

// Show writes a query to be read, not run: what has no value stays as it is.
func (r *Resolver) Show(ctx context.Context, p Panel, q Query) (_ string, left []string) {
	return r.expand(ctx, q.Text, p, inQuery(telemetry.Metrics))
}

// Prepare returns a query as Grafana would send it, and where to.
func (r *Resolver) Prepare(ctx context.Context, p Panel, q Query) (Target, string, error) {
	target, err := r.Target(ctx, q.Datasource)
	if err != nil {
		return target, "", err
	}
	query, left := r.expand(ctx, q.Text, p, inQuery(target.Signal))
	if target.Signal == telemetry.Logs { // LogQL's templates have variables of their own
		left = slices.DeleteFunc(left, func(name string) bool {
			return regexp.MustCompile(`\$` + name + `\b[^}]*:=`).MatchString(query)
		})
	}
	if len(left) > 0 {
		return target, query, unresolved(left)
	}
	return target, query, nil
}

// Filter adds to a prepared query the dashboard's ad hoc filters for its datasource.
func (r *Resolver) Filter(ctx context.Context, t Target, query string) (string, error) {
	var matchers []*labels.Matcher
	for _, v := range r.dashboard.Variables {
		if len(v.filters) == 0 {
			continue
		}
		if own, err := r.Target(ctx, v.datasource); err != nil || own.Info().UID != t.Info().UID {
			continue
		}
		for _, filter := range v.filters {
			matcher, err := promexpr.Compile(filter)
			if err != nil || t.Signal != telemetry.Metrics {
				r.Notes = append(r.Notes, fmt.Sprintf("The ad hoc filter %s%s%s was not applied.", filter.Field, filter.Op, filter.Value))
				continue
			}
			matchers = append(matchers, matcher)
		}
	}
	if len(matchers) == 0 {
		return query, nil
	}
	return promexpr.Narrow(query, matchers)
}
