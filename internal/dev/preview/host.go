// Package preview runs the real plugin binary and bundle behind a stand-in for
// Grafana, on loopback. It is not Grafana; docs/contributing/preview.md lists the differences.
package preview

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"srelens/internal/config"
	"srelens/internal/dev/preview/scripted"
	"srelens/internal/dev/preview/standin"
)

const pluginID = "srelens-app"

// Options say what a host serves. Only Binary is required.
type Options struct {
	// Listen is a loopback address. Unless set, a free port is taken.
	Listen string
	// SubPath is where Grafana's root is, such as /grafana.
	SubPath string
	// Binary is the plugin's executable, and Dist the folder with the built bundles.
	Binary, Dist string
	// Replicas is the number of plugin processes, 1 unless set.
	Replicas int
	// Config holds the plugin's first settings in each org.
	Config config.Config
	// Datasources are those of the first org, behind its proxy.
	Datasources []standin.Datasource
	// Scripted replaces the configured model with the scripted one.
	Scripted bool
	// Env is added to the plugin's environment, as KEY=VALUE.
	Env []string
	// Log receives the plugin's log.
	Log io.Writer
}

// Host is a running preview.
type Host struct {
	// URL is Grafana's root, without a slash at the end.
	URL string
	// Grafana can be changed, or made to fail, while the host runs.
	Grafana *standin.Grafana

	options      Options
	dataDir      string // holds each replica's data folder
	server       *http.Server
	managedToken string
	next         atomic.Uint64 // whose turn it is among the replicas
	unsigned     atomic.Bool

	mu       sync.Mutex
	replicas []*replica
	settings map[int64]settings // by org
}

// Start returns once the host answers.
func Start(o Options) (_ *Host, err error) {
	o.SubPath = strings.TrimSuffix(path.Join("/", o.SubPath), "/")
	if url.PathEscape(strings.ReplaceAll(o.SubPath, "/", "")) != strings.ReplaceAll(o.SubPath, "/", "") {
		return nil, fmt.Errorf("the sub-path %q has characters that a URL would need to escape", o.SubPath)
	}
	listener, err := listen(cmp.Or(o.Listen, "127.0.0.1:0"))
	if err != nil {
		return nil, err
	}
	h := &Host{URL: "http://" + listener.Addr().String() + o.SubPath, options: o, replicas: make([]*replica, max(o.Replicas, 1))}
	h.server = &http.Server{Handler: h.routes(), ReadHeaderTimeout: time.Minute}
	defer func() {
		if err != nil {
			listener.Close()
			h.Close()
		}
	}()
	if h.dataDir, err = os.MkdirTemp("", "srelens-preview-"); err != nil {
		return nil, err
	}
	if err := h.provision(); err != nil {
		return nil, err
	}
	for i := range h.replicas {
		if err := h.Restart(i); err != nil {
			return nil, err
		}
	}
	go h.server.Serve(listener) //nolint:errcheck // it ends with Close
	return h, nil
}

// Close stops the host, and its plugin processes as Grafana would.
func (h *Host) Close() {
	h.server.Close()
	h.mu.Lock()
	defer h.mu.Unlock()
	var stopping sync.WaitGroup
	for _, r := range h.replicas {
		stopping.Go(r.stop)
	}
	stopping.Wait()
	_ = os.RemoveAll(h.dataDir)
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || (err == nil && addr.IsLoopback())
}

func listen(address string) (net.Listener, error) {
	if host, _, err := net.SplitHostPort(address); err != nil || !isLoopback(host) {
		return nil, fmt.Errorf("cannot listen on %q: anyone who reaches the preview can be its administrator, so give a loopback address such as 127.0.0.1:3000", address)
	}
	return net.Listen("tcp", address)
}

func (h *Host) routes() http.Handler {
	const plugin = "/api/plugins/" + pluginID
	mux := http.NewServeMux()
	mux.Handle(plugin+"/resources/{path...}", h.signedIn(h.callResource))
	mux.Handle("GET "+plugin+"/health", h.signedIn(h.checkHealth))
	mux.Handle("GET "+plugin+"/settings", h.signedIn(h.readSettings))
	mux.Handle("POST "+plugin+"/settings", h.signedIn(h.saveSettings))
	mux.HandleFunc("GET /metrics/plugins/"+pluginID, h.collectMetrics)
	for _, prefix := range []string{"/api/", "/apis/", "/render/"} {
		mux.HandleFunc(prefix, func(w http.ResponseWriter, r *http.Request) { h.Grafana.ServeHTTP(w, r) })
	}
	if h.options.Scripted {
		mux.HandleFunc("POST "+scriptedPath+"/chat/completions", scripted.Complete)
	}
	h.routePages(mux)

	root := http.NewServeMux()
	root.Handle(h.options.SubPath+"/", http.StripPrefix(h.options.SubPath, mux))
	if h.options.SubPath != "" {
		root.Handle("GET /{$}", http.RedirectHandler(h.options.SubPath+"/", http.StatusFound))
	}
	return http.MaxBytesHandler(localOnly(root), maxRequest)
}

// maxRequest is the most that the SDK's server takes.
const maxRequest = 16 << 20

// localOnly keeps out other sites' pages, which the user's browser could
// otherwise send here: across origins, or by a name that resolves to loopback.
func localOnly(next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
			refuse(w, r, http.StatusForbidden, "The preview answers only to localhost and loopback addresses")
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (h *Host) signedIn(serve func(http.ResponseWriter, *http.Request, standin.Caller)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if caller, ok := h.Grafana.SignIn(r); ok {
			serve(w, r, caller)
		} else {
			refuse(w, r, http.StatusUnauthorized, "Sign in as admin, editor or viewer, with the name as the password")
		}
	})
}

func refuse(w http.ResponseWriter, r *http.Request, status int, message string) {
	standin.Refusal(status, message).ServeHTTP(w, r)
}
