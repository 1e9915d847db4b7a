package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Trust names a server's private certificate authority, as a file or as PEM text.
type Trust struct {
	// CAFile is a PEM file with a private certificate authority to trust. Not in the plugin.
	CAFile string `yaml:"ca_file,omitempty"`
	// CACert is the same as PEM text.
	CACert string `yaml:"ca_cert,omitempty"`
}

var errNoCertificate = errors.New("holds no PEM certificate; expected a line -----BEGIN CERTIFICATE-----, not indented")

// PEM returns the certificates of the file and of the text together.
func (t Trust) PEM() ([]byte, error) {
	if t.CAFile == "" {
		return []byte(t.CACert), nil
	}
	text, err := os.ReadFile(t.CAFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read ca_file: %w", err)
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil || !holdsCertificate(text) {
		return nil, fmt.Errorf("ca_file %w", errNoCertificate)
	}
	return append(text, "\n"+t.CACert...), nil
}

func holdsCertificate(text []byte) bool { return x509.NewCertPool().AppendCertsFromPEM(text) }

// TLS trusts the authority beside the system's. It returns nil if none is named.
func (t Trust) TLS() (*tls.Config, error) {
	text, err := t.PEM()
	if err != nil || len(text) == 0 {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	roots.AppendCertsFromPEM(text)
	return &tls.Config{RootCAs: roots}, nil
}

// Transport is TLS for an HTTP client, whose default nil stands for.
func (t Trust) Transport() (http.RoundTripper, error) {
	trusting, err := t.TLS()
	if trusting == nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = trusting
	return transport, nil
}

func (t Trust) validate(c *checker, path string) {
	if t.CACert != "" && !holdsCertificate([]byte(t.CACert)) {
		c.report(path+".ca_cert", errNoCertificate)
	}
}

// TLS returns what a connection to Redis trusts and presents, or nil for the defaults.
func (s Storage) TLS() (*tls.Config, error) {
	trusting, err := s.Trust.TLS()
	if err != nil || s.ClientCert == "" {
		return trusting, err
	}
	if trusting == nil {
		trusting = &tls.Config{}
	}
	pair, err := tls.X509KeyPair([]byte(s.ClientCert), []byte(s.ClientKey))
	trusting.Certificates = []tls.Certificate{pair}
	return trusting, err
}

func (s Storage) validateTLS(c *checker) {
	s.Trust.validate(c, "storage")
	switch {
	case s.ClientCert == "" && s.ClientKey == "":
	case !holdsCertificate([]byte(s.ClientCert)):
		c.report("storage.client_cert", errNoCertificate)
	case s.ClientKey == "":
		c.fail("storage.client_key", "the client certificate needs its private key")
	default:
		if _, err := tls.X509KeyPair([]byte(s.ClientCert), []byte(s.ClientKey)); err != nil {
			c.fail("storage.client_key", "expected the private key of the client certificate, in PEM and with no passphrase")
		}
	}
}

// trusts lists the Trust of each server that has an address of its own, but for Grafana.
func (c *Config) trusts() []*Trust {
	var all []*Trust
	for _, m := range []*Model{&c.Model, &c.FallbackModel} {
		if !isZero(*m) {
			all = append(all, &m.Trust)
		}
	}
	if c.Storage.RedisURL != "" {
		all = append(all, &c.Storage.Trust)
	}
	for i := range c.MCPServers {
		all = append(all, &c.MCPServers[i].Trust)
	}
	for i := range c.Alerts.Receivers {
		all = append(all, &c.Alerts.Receivers[i].Trust)
	}
	for i, ds := range c.Datasources {
		if ds.URL != "" {
			all = append(all, &c.Datasources[i].Trust)
		}
	}
	return all
}
