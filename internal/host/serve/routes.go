package serve

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"srelens/internal/app/httpapi"
	app "srelens/internal/app/site"
	"srelens/internal/assistant/chat"
	"srelens/internal/auth/signin"
)

// contentPolicy allows inline styles because Grafana's components write theirs at run time.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; " +
	"font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func (s *site) routes() (http.Handler, error) {
	mux := http.NewServeMux()
	mux.Handle("/api/", http.StripPrefix("/api", httpapi.New(s)))
	mux.HandleFunc("/mcp", s.serveMCP)
	mux.HandleFunc("GET /metrics", s.serveMetrics)
	mux.HandleFunc("POST /auth/token", s.signInWithForm)
	mux.HandleFunc("POST /auth/logout", s.signOut)
	if s.gate.HasProvider() {
		mux.HandleFunc("GET /auth/login", s.beginSignIn)
		mux.HandleFunc("GET "+signin.CallbackPath, s.finishSignIn)
	}
	mux.Handle("GET /public/", s.assets())
	mux.HandleFunc("/", s.servePage)

	// Probes carry no credential, and learn only that the server answers. It is
	// ready without storage or datasources, since it has most to do when they fail.
	alive := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }
	root, prefix := http.NewServeMux(), s.server.base.Path
	for _, probe := range []string{"GET /healthz", "GET /readyz"} {
		mux.HandleFunc(probe, alive)
		root.HandleFunc(probe, alive)
	}
	root.Handle(prefix+"/", http.StripPrefix(prefix, mux))

	sameOrigin := http.NewCrossOriginProtection()
	sameOrigin.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		httpapi.Fail(w, r, httpapi.Refuse(httpapi.Forbidden, "another site's page may not send this"))
	}))
	// A proxy may have replaced the Host header, with which the origin is otherwise compared.
	err := sameOrigin.AddTrustedOrigin(s.server.base.Scheme + "://" + s.server.base.Host)
	return s.guard(sameOrigin.Handler(root)), err
}

// guard sets the headers of every answer, and refuses a name that is not the server's.
func (s *site) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("Cache-Control", "no-store")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("WWW-Authenticate", "Bearer") // a 401 must have it, and any answer may
		if name := (&url.URL{Host: r.Host}).Hostname(); !s.answersTo(name) {
			httpapi.Fail(w, r, httpapi.Refuse(httpapi.Forbidden, "this server does not answer to the name %.100q; set server.url, or add it to server.hosts", name))
			return
		}
		next.ServeHTTP(w, r)
	})
}

// answersTo allows any IP address: a page can point only a name of its own at this server.
func (s *site) answersTo(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	names := append([]string{"localhost", s.server.base.Hostname()}, s.stack.Config.Server.Hosts...)
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, strings.TrimSuffix(host, ".")) })
}

func (s *site) serveMetrics(w http.ResponseWriter, r *http.Request) {
	if _, err := s.admit(r, signin.Metrics); err != nil {
		httpapi.Fail(w, r, err)
		return
	}
	own := prometheus.NewRegistry()
	own.MustRegister(app.StorageGauge(r.Context(), func() []*chat.Service { return []*chat.Service{s.Chat()} }))
	promhttp.HandlerFor(prometheus.Gatherers{prometheus.DefaultGatherer, own}, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

// serveMCP gives each user a gateway of their own, so that nobody can join another's session.
func (s *site) serveMCP(w http.ResponseWriter, r *http.Request) {
	user, err := s.admit(r, "")
	if err != nil {
		httpapi.Fail(w, r, err)
		return
	}
	key := [2]string{user.ID, string(user.Role)}
	gateway, made := s.gateways.Load(key)
	if !made {
		if gateway, err = s.Gateway(r.Context(), user); err != nil {
			httpapi.Fail(w, r, err)
			return
		}
		gateway, _ = s.gateways.LoadOrStore(key, gateway)
	}
	gateway.(http.Handler).ServeHTTP(w, r)
}
