package serve

import (
	"cmp"
	"embed"
	"encoding/json"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzhttp"

	"srelens/internal/app/httpapi"
	"srelens/internal/auth/signin"
	"srelens/internal/config"
)

// pages holds the templates, and under dist the frontend if it was built before this package.
//
//go:embed pages
var pages embed.FS

var templates = template.Must(template.ParseFS(pages, "pages/*.html"))

func embeddedPages() fs.FS {
	dist, _ := fs.Sub(pages, "pages/dist") // it fails only for a malformed name
	return dist
}

const script = "public/build/main.js"

// boot is what the frontend knows before its first request. web/serve/boot.ts reads it.
type boot struct {
	Prefix     string `json:"prefix"`
	URL        string `json:"url"`
	User       string `json:"user"`
	Login      string `json:"login"`
	Role       string `json:"role"`
	CanSignOut bool   `json:"canSignOut"`
	GrafanaURL string `json:"grafanaUrl"`
	Demo       bool   `json:"demo"`
	Data       string `json:"data"`
}

// notice is a page that needs no frontend: the sign-in, or how to get the frontend.
type notice struct {
	Prefix, Next, Problem  string
	Provider, Token, Proxy bool
	Unbuilt, SignedIn      bool
}

func (s *site) built() bool {
	_, err := fs.Stat(s.server.Pages, script)
	return err == nil
}

func (s *site) render(w http.ResponseWriter, status int, n notice) {
	n.Prefix, n.Unbuilt = s.server.base.Path, !s.built()
	writePage(w, status, "notice.html", n)
}

func writePage(w http.ResponseWriter, status int, name string, data any) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = templates.ExecuteTemplate(w, name, data) // the browser has gone
}

func (s *site) servePage(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		httpapi.Fail(w, r, httpapi.Refuse(httpapi.NotFound, "there is no such route; the API is under %s/api/v1", s.server.base.Path))
		return
	}
	if r.URL.Query().Has("token") {
		s.signInWithLink(w, r)
		return
	}
	who, err := s.gate.Identify(r)
	if err == nil && who.Only != "" {
		err = signin.ErrBadToken
	}
	switch {
	case err != nil:
		s.askToSignIn(w, r.URL.RequestURI(), err)
	case !s.built():
		s.render(w, http.StatusOK, notice{SignedIn: true})
	default:
		s.serveApp(w, r, who)
	}
}

func (s *site) serveApp(w http.ResponseWriter, r *http.Request, who signin.Caller) {
	cfg, base := s.stack.Config, s.server.base
	b := boot{
		Prefix: base.Path, URL: base.String(), User: who.ID, Login: who.Login, Role: string(who.Role), CanSignOut: s.gate.HasSession(r),
		GrafanaURL: strings.TrimRight(cfg.Grafana.URL, "/"),
	}
	if s.server.data != nil {
		b.Data = cmp.Or(s.stack.Masker.Text(s.server.data.Description()), path.Base(s.server.Data))
	} else {
		b.Demo = slices.ContainsFunc(cfg.Datasources, func(ds config.Datasource) bool { return ds.Type == config.Demo })
	}
	encoded, _ := json.Marshal(b) // strings and booleans always encode
	writePage(w, http.StatusOK, "app.html", map[string]string{"Prefix": base.Path, "Boot": string(encoded), "Script": script})
}

func (s *site) assets() http.Handler {
	files := gzhttp.GzipHandler(http.FileServerFS(s.server.Pages))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := s.admit(r, ""); err != nil {
			httpapi.Fail(w, r, err)
			return
		}
		if r.URL.Path != "/"+script { // it names the other scripts by their content
			w.Header().Set("Cache-Control", "private, max-age=86400")
		}
		files.ServeHTTP(w, r)
	})
}
