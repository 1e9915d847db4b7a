package signin

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"srelens/internal/config"
)

// ProxySecretHeader carries server.proxy.secret.
const ProxySecretHeader = "X-Srelens-Proxy-Secret"

func (g *Gate) namedByProxy(r *http.Request) (login string, groups []string, ok bool) {
	p := g.Config.Proxy
	// Two names mean that the proxy added its header to the client's.
	names := r.Header.Values(p.UserHeader)
	if len(names) != 1 || names[0] == "" || !isProxy(p, r) {
		return "", nil, false
	}
	for _, list := range r.Header.Values(p.GroupsHeader) {
		for group := range strings.SplitSeq(list, ",") {
			groups = append(groups, strings.TrimSpace(group))
		}
	}
	return names[0], groups, true
}

func isProxy(p config.Proxy, r *http.Request) bool {
	if p.Secret != "" && !equal(r.Header.Get(ProxySecretHeader), string(p.Secret)) {
		return false
	}
	if len(p.Addresses) == 0 {
		return p.Secret != ""
	}
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	return err == nil && slices.ContainsFunc(p.Addresses, func(text string) bool {
		network, _ := config.Network(text) // the settings were validated
		return network.Contains(peer.Addr().Unmap())
	})
}
