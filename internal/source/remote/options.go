package remote

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"srelens/internal/telemetry"
)

// Options say how to reach one datasource.
type Options struct {
	API API
	// Info names the datasource. Its Type and Language are taken from the API.
	Info telemetry.Info
	// URL is the server's root, with any prefix such as Mimir's /prometheus.
	// With ViaGrafana it is Grafana's root instead, and requests go through the
	// datasource proxy for Info.UID, or with ViaPlugin through its plugin.
	URL                   string
	ViaGrafana, ViaPlugin bool

	Token              string // sent as a bearer token
	Username, Password string
	Tenant             string // sent as X-Scope-OrgID
	Headers            map[string]string
	CA                 []byte // PEM certificates to trust in place of the system's

	Limits Limits

	// Transport replaces the network, and with it CA. Now replaces the clock
	// that says which data is recent.
	Transport http.RoundTripper
	Now       func() time.Time
}

var grafanaUID = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// root returns the URL that paths are relative to. Credentials written in the
// URL move to Username and Password, so that no error can show them.
func (o *Options) root() (*url.URL, error) {
	root, err := url.Parse(o.URL)
	if err != nil || (root.Scheme != "http" && root.Scheme != "https") || root.Host == "" {
		return nil, errors.New("the url must look like http://host:port or https://host/path")
	}
	if root.RawQuery != "" || root.Fragment != "" {
		return nil, errors.New("the url must end with its path, without ? or #")
	}
	if root.User != nil && o.Username == "" {
		o.Username = root.User.Username()
		o.Password, _ = root.User.Password()
	}
	root.User = nil
	root.Path = cmp.Or(root.Path, "/")
	if !o.ViaGrafana {
		return root, nil
	}
	if !grafanaUID.MatchString(o.Info.UID) {
		return nil, errors.New("a uid in Grafana holds only letters, digits, - and _")
	}
	if o.ViaPlugin {
		return root.JoinPath("api/datasources/uid", o.Info.UID, "resources"), nil
	}
	return root.JoinPath("api/datasources/proxy/uid", o.Info.UID), nil
}

// RoundTripper returns a transport that trusts the options' CA.
func (o *Options) RoundTripper() (http.RoundTripper, error) {
	if o.Transport != nil {
		return o.Transport, nil
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = o.Limits.Concurrency
	if len(o.CA) > 0 {
		roots := x509.NewCertPool()
		text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), o.CA)
		if err != nil || !roots.AppendCertsFromPEM(text) {
			return nil, errors.New("the CA holds no PEM certificate; expected a line -----BEGIN CERTIFICATE-----, not indented")
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return transport, nil
}
