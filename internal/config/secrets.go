package config

import (
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
)

// A secret's key in secureJsonData is its path, then @ and the address that it
// is sent to. Grafana never shows a secret or lets its key be renamed, so
// whoever changes an address has to know the secret to use it there.

// field is one key of a configuration.
type field struct {
	name    string
	path    string // with list items by name, as in datasources.loki.token
	address string // the url or base_url beside it
	value   reflect.Value
}

func (f field) secureKey(path string) string {
	if f.address == "" {
		return path
	}
	return path + "@" + f.address
}

// fieldsOf lists the keys under v, so that no new secret can be forgotten.
func fieldsOf(v reflect.Value, path string) (all []field) {
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Slice:
		for _, item := range v.Seq2() {
			if item.Kind() == reflect.Struct {
				all = append(all, fieldsOf(item, path+"."+textOf(item, "UID", "Name"))...)
			}
		}
	case reflect.Struct:
		for _, declared := range reflect.VisibleFields(v.Type()) {
			if name, _, _ := strings.Cut(declared.Tag.Get("yaml"), ","); name != "" {
				f := field{name, strings.TrimPrefix(path+"."+name, "."), textOf(v, "URL", "BaseURL"), v.FieldByIndex(declared.Index)}
				all = append(append(all, f), fieldsOf(f.value, f.path)...)
			}
		}
	}
	return all
}

// textOf returns the first of the named fields that a struct has as plain text.
func textOf(v reflect.Value, names ...string) string {
	for _, name := range names {
		if f := v.FieldByName(name); f.IsValid() && f.Type() == reflect.TypeFor[string]() {
			return f.String()
		}
	}
	return ""
}

const serverSide = "; a server's administrator sets %s under [plugin.srelens-app] in Grafana's configuration"

// checkPublic refuses what must not be readable by Viewers, or up to an org's administrator.
func (c *checker) checkPublic(cfg *Config) {
	for i, ds := range cfg.Datasources {
		// Without a url, an org would read with the server's own kubeconfig or service account.
		if ds.Type == Kubernetes && ds.URL == "" {
			c.fail(fmt.Sprintf("datasources[%d].url", i), "in the plugin, a cluster needs its API server's url, with ca_cert and a token")
		}
	}
	for i, source := range cfg.Runbooks {
		if source.Path != "" {
			c.fail(fmt.Sprintf("runbooks[%d].path", i), "the settings name no files; write runbooks on the Runbooks page, or allow a url")
		}
	}
	for _, f := range fieldsOf(reflect.ValueOf(cfg), "") {
		if f.value.IsZero() {
			continue
		}
		switch value := f.value.Interface(); {
		case f.name == "command", f.name == "env":
			c.fail(f.path, "the plugin starts no commands; reach the gateway by url")
		case f.name == "ca_file":
			c.fail(f.path, "the settings name no files, so give the text as ca_cert"+serverSide, "ca_file")
		case (f.name == "ca_cert" || f.name == "client_cert") && strings.Contains(f.value.String(), "PRIVATE KEY"):
			c.fail(f.path, "it holds a private key, which every Viewer could read; give only the certificate")
		case f.path == "server", f.path == "grafana.min_role":
			c.fail(f.path, "applies only to srelens serve; in the plugin, Grafana says who may do what")
		case f.path == "storage.path":
			c.fail(f.path, "the settings name no files"+serverSide, "storage_path")
		case f.path == "grafana.url":
			c.fail(f.path, "the plugin speaks only to the Grafana that runs it"+serverSide, "grafana_url")
		case f.path == "prompt.user_context":
			c.fail(f.path, "each user sets their own, and an administrator those of teams")
		case (f.path == "storage.redis_url" || f.path == "storage.previous_redis_url") && !holdsCredentials(f.value.String()):
		case (f.name == "url" || f.name == "base_url") && strings.ContainsAny(f.address, "?#"):
			c.fail(f.path, "every Viewer can read the address, so it takes no ? or #; send a key as a secret header")
		default:
			c.refuseSecret(f, value)
		}
	}
}

func (c *checker) refuseSecret(f field, value any) {
	const message = "every Viewer can read jsonData; set this in secureJsonData, under %s"
	if _, err := url.Parse(f.address); err != nil || strings.ContainsAny(f.address, "@?#") {
		f.address = "ADDRESS" // which may itself hold a secret
	}
	switch value := value.(type) {
	case Secret:
		c.fail(f.path, message, f.secureKey(f.path))
	case map[string]Secret:
		if len(value) > 0 {
			c.fail(f.path, message, f.secureKey(f.path+".NAME"))
		}
	}
}

func holdsCredentials(address string) bool {
	u, err := url.Parse(address)
	return err != nil || strings.Contains(address, "@") || u.Query().Has("password") || u.Query().Has("username")
}

// fillSecrets sets each secret that was entered for the address it now has.
func (c *checker) fillSecrets(cfg *Config, secure map[string]string) {
	fields := fieldsOf(reflect.ValueOf(cfg), "")
	for _, key := range slices.Sorted(maps.Keys(secure)) {
		secret := Secret(strings.TrimSpace(secure[key]))
		path, _, _ := strings.Cut(key, "@")
		i := slices.IndexFunc(fields, func(f field) bool { return f.takes(path) })
		switch {
		case secret == "": // Grafana cannot remove a key, only empty it
		case strings.HasPrefix(path, "model.") && cfg.Model.removed():
		case strings.HasPrefix(path, "fallback_model.") && cfg.FallbackModel.removed():
		case i < 0:
			if !strings.HasPrefix(path, "datasources.") && !strings.HasPrefix(path, "mcp_servers.") &&
				!strings.HasPrefix(path, "alerts.receivers.") { // no longer listed
				c.fail("secureJsonData", "%q is not a secret's key", path)
			}
		case key == fields[i].secureKey(path):
			fields[i].set(path, secret)
		case secure[fields[i].secureKey(path)] == "":
			c.fail(path, "it was not entered for this address; enter it again (as %s), or clear it", fields[i].secureKey(path))
		}
	}
	cfg.Model.checkBound(c, "model")
	cfg.FallbackModel.checkBound(c, "fallback_model")
}

func (m Model) removed() bool { return m.Name == "" && m.BaseURL == "" }

// unbound reports whether the model has a secret whose key names no address.
func (m Model) unbound() bool { return m.BaseURL == "" && (m.APIKey != "" || len(m.Headers) > 0) }

// checkBound keeps such a secret for OpenAI, or it would follow a change of provider.
func (m Model) checkBound(c *checker, path string) {
	switch {
	case m.inCloud() && m.APIKey == "" && !m.removed():
		c.fail(path+".api_key", "the plugin does not lend its host's cloud identity to an org; set base_url to %s, and enter a key", m.Address())
	case m.unbound() && m.Address() != "":
		c.fail(path+".base_url", "a secret entered without one goes only to OpenAI; set it to %s, and enter the key for that address", m.Address())
	case m.unbound() && m.Provider == LLMApp && len(m.Headers) > 0:
		c.fail(path+".headers", "a secret entered without a base_url goes only to OpenAI; clear them")
	}
}

// takes reports whether path names this secret, or one of these headers.
func (f field) takes(path string) bool {
	if _, ok := f.value.Interface().(Secret); ok {
		return path == f.path
	}
	return f.name == "headers" && strings.HasPrefix(path, f.path+".")
}

func (f field) set(path string, secret Secret) {
	switch target := f.value.Addr().Interface().(type) {
	case *Secret:
		*target = secret
	case *map[string]Secret:
		if *target == nil {
			*target = map[string]Secret{}
		}
		(*target)[strings.TrimPrefix(path, f.path+".")] = secret
	}
}

// takeSecrets removes the secrets from cfg, and returns them by key.
func takeSecrets(cfg *Config) map[string]string {
	secure := map[string]string{}
	for _, f := range fieldsOf(reflect.ValueOf(cfg), "") {
		switch value := f.value.Interface().(type) {
		case Secret:
			secure[f.secureKey(f.path)] = string(value)
			f.value.SetZero()
		case map[string]Secret:
			for name, secret := range value {
				secure[f.secureKey(f.path+"."+name)] = string(secret)
			}
			f.value.SetZero()
		}
	}
	maps.DeleteFunc(secure, func(_, secret string) bool { return secret == "" })
	return secure
}
