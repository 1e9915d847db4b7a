// Package serve is SRELens as a server of its own: one org, with its settings
// in a file and its own sign-in.
package serve

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	app "srelens/internal/app/site"
	"srelens/internal/app/wiring"
	"srelens/internal/auth/signin"
	"srelens/internal/config"
	"srelens/internal/source/folder"
	"srelens/internal/store"
)

const (
	// DefaultAddress is on loopback.
	DefaultAddress = "127.0.0.1:8484"
	// TokenVariable holds the administrator's token. A flag would show in the process list.
	TokenVariable = "SRELENS_TOKEN"
	// stopTime is within the 30 seconds that Kubernetes waits before it kills a pod.
	stopTime = 20 * time.Second
	// settleTime lets a program that rewrites the file in place finish.
	settleTime = 250 * time.Millisecond
)

// ErrBadAddress refuses an address that names no port.
var ErrBadAddress = errors.New("expected PORT or HOST:PORT, such as 8484 or " + DefaultAddress)

// Options are what the command line decides.
type Options struct {
	Listen       string
	Config, Data string // a file and a folder; either may be empty
	Version      string
	LookupEnv    config.LookupEnv
	Log          *slog.Logger
	// Reload makes the server read its settings again, whether or not the file has changed.
	Reload <-chan os.Signal
	// Pages, if set, take the place of the embedded ones.
	Pages fs.FS
}

// Server holds what outlasts the settings: the port, the store and the runs.
type Server struct {
	Options
	listener   net.Listener
	base       *url.URL // where browsers find it, without a slash at the end
	givenToken string
	madeToken  string // stands in where there is no other way to sign in
	data       *folder.Folder
	home       *app.Home
	notes      store.Store // nil if there is no configuration file, or nowhere to write
	keeper     *signin.Keeper

	life    context.Context // of the work on alerts
	stop    context.CancelFunc
	working sync.WaitGroup
	site    atomic.Pointer[site]
	files   map[string][sha256.Size]byte // as they were last read
	refused atomic.Pointer[error]        // why those are not in force
}

// Open reads the settings and takes the port. It contacts nothing. The caller must call Run.
func Open(ctx context.Context, o Options) (_ *Server, err error) {
	s := &Server{Options: o, madeToken: rand.Text()}
	if s.Pages == nil {
		s.Pages = embeddedPages()
	}
	s.givenToken = s.getenv(TokenVariable)
	cfg, err := s.load()
	if err != nil {
		return nil, err
	}
	if s.listener, err = listen(o.Listen); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.listener.Close()
		}
	}()
	if err := s.locate(cfg.Server); err != nil {
		return nil, err
	}
	if o.Data != "" {
		if s.data, err = wiring.OpenFolder(ctx, cfg, o.Data); err != nil {
			return nil, err
		}
	}
	if err := s.openStorage(cfg.Storage); err != nil {
		return nil, err
	}
	first, err := s.newSite(cfg)
	if err != nil {
		return nil, errors.Join(err, s.closeStorage(ctx))
	}
	s.site.Store(first)
	s.life, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	return s, nil
}

func (s *Server) getenv(name string) string {
	value, _ := s.LookupEnv(name)
	return strings.TrimSpace(value)
}

func listen(address string) (net.Listener, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if _, notANumber := strconv.ParseUint(port, 10, 16); err != nil || notANumber != nil {
		return nil, ErrBadAddress
	}
	l, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return l, nil
}

// locate works out the address in links.
func (s *Server) locate(c config.Server) (err error) {
	at := *s.listener.Addr().(*net.TCPAddr)
	local := at.IP.IsLoopback()
	if (!local || c.URL != "") && s.givenToken != "" && len(s.givenToken) < config.MinSecretLength {
		return fmt.Errorf("%s needs at least %d characters where other machines can try it", TokenVariable, config.MinSecretLength)
	}
	if at.IP.IsUnspecified() {
		at.IP = net.IPv4(127, 0, 0, 1)
	}
	scheme := "http://"
	if c.CertFile != "" {
		scheme = "https://"
	}
	if s.base, err = url.Parse(strings.TrimRight(cmp.Or(c.URL, scheme+at.String()), "/")); err != nil {
		return err
	}
	if !local && s.base.Scheme != "https" {
		s.Log.Warn("Tokens and sessions cross the network unencrypted; set server.cert_file, or an https server.url behind a proxy")
	}
	return nil
}

// Greeting says what is served and how to get in. A token that the user chose is not printed.
func (s *Server) Greeting() string {
	current := s.site.Load()
	text := "SRELens is ready.\n"
	switch {
	case s.Data != "":
		text = "SRELens is serving the recorded telemetry in " + s.Data + ".\n"
	case s.Config == "":
		text = "SRELens is serving a demo with synthetic data. For your own, give --config FILE or --data DIR.\n"
	}
	if current.gate.OwnerToken == s.madeToken {
		return fmt.Sprintf("%sThis link signs you in as its administrator:\n\n  %s/?token=%s\n\n", text, s.base, s.madeToken)
	}
	return fmt.Sprintf("%sSign in at:\n\n  %s/\n\n", text, s.base)
}

// Run serves until ctx ends, and then gives the work under way time to finish.
func (s *Server) Run(ctx context.Context) error {
	server := &http.Server{
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.site.Load().handler.ServeHTTP(w, r) }),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	go s.home.Follow(s.life)
	s.work(s.site.Load())
	failed := make(chan error, 1)
	go func() {
		if s.site.Load().certificate == nil {
			failed <- server.Serve(s.listener)
			return
		}
		server.TLSConfig = &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.site.Load().certificate, nil }}
		failed <- server.ServeTLS(s.listener, "", "")
	}()
	s.Log.Info("Serving", "address", s.listener.Addr().String(), "url", s.base.String(), "version", s.Version, "storage", cmp.Or(s.home.Location().Path, "Redis"))
	for tick := time.Tick(time.Second); ; {
		select {
		case <-tick:
			if s.changed() {
				time.Sleep(settleTime)
				s.reload()
			}
		case <-s.Reload:
			s.reload()
		case err := <-failed:
			return errors.Join(err, s.shutDown(server))
		case <-ctx.Done():
			return s.shutDown(server)
		}
	}
}

func (s *Server) work(on *site) { s.working.Go(func() { on.WorkOnAlerts(s.life) }) }

// shutDown interrupts what has not ended within stopTime. A run keeps its
// evidence, and an alert stays queued for another replica or the next start.
func (s *Server) shutDown(server *http.Server) error {
	s.Log.Info("Stopping")
	grace, cancel := context.WithTimeout(context.Background(), stopTime)
	defer cancel()
	context.AfterFunc(grace, s.stop)
	last := s.site.Load()
	last.Retire()
	if server.Shutdown(grace) != nil { // their streams end with their runs, below
		s.Log.Warn("Requests that are still open will be interrupted")
	}
	s.working.Wait()
	s.stop()
	err := s.closeStorage(grace)
	last.Close()
	lastEvents, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if server.Shutdown(lastEvents) != nil {
		server.Close()
	}
	return err
}
