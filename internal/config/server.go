package config

import (
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Server says where srelens serve is reached, and who may sign in.
type Server struct {
	// URL is the address that browsers use. A path in it is the sub-path, which a proxy must pass on. With https,
	// cookies are `Secure`. Unless set, it is the listening address.
	URL string `yaml:"url,omitempty"`
	// Hosts are further names that it answers to, beside that of the url, localhost and IP addresses. Others get
	// 403, which stops DNS rebinding.
	Hosts []string `yaml:"hosts,omitempty,flow"`
	// CertFile is a PEM certificate, which switches TLS on. A renewed one is picked up.
	CertFile string `yaml:"cert_file,omitempty"`
	// KeyFile is the PEM private key of that certificate.
	KeyFile string `yaml:"key_file,omitempty"`

	// OIDC signs people in with OpenID Connect.
	OIDC OIDC `yaml:"oidc,omitempty"`
	// Proxy trusts a reverse proxy that signs people in. It needs a secret, addresses or both.
	Proxy Proxy `yaml:"proxy,omitempty"`
	// Roles lists the groups of `Viewer`, `Editor` and `Admin`. A user gets the highest.
	Roles map[string][]string `yaml:"roles,omitempty"`
	// DefaultRole is the role of a user in none of those groups. Unless set, they are refused.
	DefaultRole string `yaml:"default_role,omitempty"`
	// Teams are the groups, beside those in roles, that can be given a team context.
	Teams []string `yaml:"teams,omitempty,flow"`
	// SessionTime is how long a sign-in lasts. A change of groups shows at the next one. Default: 12h.
	SessionTime time.Duration `yaml:"session_time,omitempty"`
}

// OIDC is an OpenID Connect provider, with SRELens as its client.
type OIDC struct {
	// Issuer is the provider's address.
	Issuer string `yaml:"issuer,omitempty"`
	// ClientID is the id under which SRELens is registered there.
	ClientID string `yaml:"client_id,omitempty"`
	// ClientSecret is that client's secret. A public client needs none.
	ClientSecret Secret `yaml:"client_secret,omitempty"`
	// Scopes are asked for beside `openid`, `profile` and `email`. Some providers need `groups`.
	Scopes []string `yaml:"scopes,omitempty,flow"`
	// GroupsClaim is the ID token's claim that lists groups. Dots lead into an object, as in `realm_access.roles`.
	// Default: groups.
	GroupsClaim string `yaml:"groups_claim,omitempty"`
	Trust       `yaml:",inline"`
}

// Proxy is a reverse proxy that signs people in and names them in headers.
type Proxy struct {
	// UserHeader is the header that names the user.
	UserHeader string `yaml:"user_header,omitempty"`
	// GroupsHeader is the header that lists their groups, separated by commas.
	GroupsHeader string `yaml:"groups_header,omitempty"`
	// Secret is what the proxy must send in `X-Srelens-Proxy-Secret`: 16 characters or more.
	Secret Secret `yaml:"secret,omitempty"`
	// Addresses are the addresses or ranges that the proxy must connect from.
	Addresses []string `yaml:"addresses,omitempty,flow"`
}

// MinSecretLength keeps a secret that the network can try from being guessed.
const MinSecretLength = 16

// ForTeam reports whether people sign in under their own names.
func (s Server) ForTeam() bool { return s.OIDC.Issuer != "" || s.Proxy.UserHeader != "" }

// Network reads an address, or a range such as 10.0.0.0/24.
func Network(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen()), nil
	}
	return netip.ParsePrefix(text)
}

var (
	subPath    = regexp.MustCompile(`^(/[\w~-][\w.~-]*)*/?$`)
	hostName   = regexp.MustCompile(`^[\w.-]+$`)
	headerName = regexp.MustCompile(`^[A-Za-z0-9-]+$`)
)

func (s Server) validate(c *checker) {
	c.address("server.url", s.URL)
	if u, err := url.Parse(s.URL); err == nil && (!subPath.MatchString(u.Path) || strings.ContainsAny(s.URL, "?#@")) {
		c.fail("server.url", "expected an address such as https://example.com/srelens, with no ?, # or @")
	}
	for i, host := range s.Hosts {
		if !hostName.MatchString(host) {
			c.fail(fmt.Sprintf("server.hosts[%d]", i), "expected a name alone, such as srelens.monitoring.svc")
		}
	}
	if (s.CertFile == "") != (s.KeyFile == "") {
		c.fail("server", "set both cert_file and key_file, or neither")
	}
	for _, role := range slices.Sorted(maps.Keys(s.Roles)) {
		c.role("server.roles."+role, role)
	}
	c.role("server.default_role", s.DefaultRole)
	if s.ForTeam() && len(s.Roles) == 0 && s.DefaultRole == "" {
		c.fail("server", "nobody could sign in; give groups their roles, or set default_role")
	}
	if !isZero(s.OIDC) {
		c.address("server.oidc.issuer", s.OIDC.Issuer)
		s.OIDC.validate(c, "server.oidc")
		if s.OIDC.Issuer == "" || s.OIDC.ClientID == "" || s.URL == "" {
			c.fail("server.oidc", "needs issuer and client_id, and server.url for the provider to lead back to")
		}
	}
	if !isZero(s.Proxy) {
		s.Proxy.validate(c)
	}
}

func (p Proxy) validate(c *checker) {
	if !headerName.MatchString(p.UserHeader) {
		c.fail("server.proxy.user_header", "expected a header's name, such as X-Forwarded-User")
	}
	if p.GroupsHeader != "" && !headerName.MatchString(p.GroupsHeader) {
		c.fail("server.proxy.groups_header", "expected a header's name, such as X-Forwarded-Groups")
	}
	if p.Secret == "" && len(p.Addresses) == 0 {
		c.fail("server.proxy", "anyone could send these headers; set secret, addresses or both")
	}
	if p.Secret != "" && len(p.Secret) < MinSecretLength {
		c.fail("server.proxy.secret", "needs at least %d characters", MinSecretLength)
	}
	for i, text := range p.Addresses {
		if network, err := Network(text); err != nil || network.Bits() == 0 {
			c.fail(fmt.Sprintf("server.proxy.addresses[%d]", i), "expected the proxy's own address, or a range such as 10.0.0.0/24")
		}
	}
}
