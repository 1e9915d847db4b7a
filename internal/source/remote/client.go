// Package remote is the HTTP client behind every live datasource. One Client
// serves all runs, so its limits hold however many people ask at once: an
// investigation must never add to an outage.
package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"srelens/internal/telemetry"
)

// bytesPerObject turns the limit on an answer's size into one on its JSON objects.
const bytesPerObject = 32

// Client reads one datasource. It is safe for concurrent use. Its errors are
// *telemetry.Error values that hold no credentials.
type Client struct {
	options Options
	root    *url.URL
	http    *http.Client
	gate    *gate
}

// New checks the options and returns a client. It sends nothing.
func New(o Options) (_ *Client, err error) {
	defer func() {
		if err != nil {
			err = telemetry.Errorf(telemetry.Invalid, "datasource %q: %w", o.Info.UID, err)
		}
	}()
	if o.API.ReadPaths == nil {
		return nil, errors.New("its type has no read paths")
	}
	o.Info.Type, o.Info.Language = o.API.Type, o.API.Language
	if o.Limits, err = o.Limits.withDefaults(o.API); err != nil {
		return nil, err
	}
	root, err := o.root()
	if err != nil {
		return nil, err
	}
	transport, err := o.RoundTripper()
	if err != nil {
		return nil, err
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	return &Client{
		options: o,
		root:    root,
		gate:    newGate(o.Info.UID, o.Limits.Concurrency),
		http: &http.Client{
			Transport: transport,
			// A redirect would take credentials to another host, or a request off the read paths.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}

// Info identifies the datasource.
func (c *Client) Info() telemetry.Info { return c.options.Info }

// Limits returns the limits in force.
func (c *Client) Limits() Limits { return c.options.Limits }

// Now is the time that recent data is looked for at.
func (c *Client) Now() time.Time { return c.options.Now() }

// Request is one read. It is a POST when it has a Form or a JSON body, else a GET.
type Request struct {
	Path   string // relative, with names in it escaped by url.PathEscape
	Query  url.Values
	Form   url.Values
	JSON   any
	Header http.Header
}

// Decode sends the request and reads its JSON answer into out.
func (c *Client) Decode(ctx context.Context, r Request, out any) error {
	body, err := c.Do(ctx, r)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, out); err != nil {
		return telemetry.Errorf(telemetry.Unavailable, "%s did not answer as a %s server does; check its url: %w",
			c.options.Info.UID, c.options.Info.Type, err)
	}
	return nil
}

// Do sends the request and returns the body of a successful answer. Any other
// answer is an error that wraps a *StatusError. Each attempt is paid with
// telemetry.Spend, and only a 429 with a short wait is tried again.
// The body may be shared with other callers, so none may change it.
func (c *Client) Do(ctx context.Context, r Request) ([]byte, error) {
	key, err := json.Marshal(r)
	if err != nil {
		return nil, &telemetry.Error{Kind: telemetry.Invalid, Err: err}
	}
	return telemetry.Share(ctx, fmt.Sprintf("%p %s", c, key), func() ([]byte, error) {
		body, err := c.attempt(ctx, r)
		if Status(err) == http.StatusTooManyRequests && telemetry.KindOf(err) == telemetry.Unavailable && c.gate.opensSoon() {
			return c.attempt(ctx, r)
		}
		return body, err
	})
}

func (c *Client) attempt(ctx context.Context, r Request) ([]byte, error) {
	req, err := c.build(ctx, r)
	if err != nil {
		return nil, err
	}
	return c.gate.pass(ctx, func() ([]byte, error) { return c.send(req, r.Path) })
}

func (c *Client) build(ctx context.Context, r Request) (*http.Request, error) {
	method, contentType, body := http.MethodGet, "", []byte(nil)
	if r.Form != nil {
		method, contentType, body = http.MethodPost, "application/x-www-form-urlencoded", []byte(r.Form.Encode())
	}
	if r.JSON != nil {
		var err error
		if body, err = json.Marshal(r.JSON); err != nil {
			return nil, &telemetry.Error{Kind: telemetry.Invalid, Err: err}
		}
		method, contentType = http.MethodPost, "application/json"
	}
	// Proxies unescape a path before they resolve it, so it must be clean that way too.
	plain, err := url.PathUnescape(r.Path)
	if err != nil || plain != path.Clean(plain) || !c.options.API.ReadPaths.MatchString(method+" "+r.Path) {
		return nil, telemetry.Errorf(telemetry.Invalid, "%s %q is not a read path of %s", method, r.Path, c.options.Info.Type)
	}
	target := c.root.JoinPath(r.Path)
	target.RawQuery = r.Query.Encode()
	req, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, &telemetry.Error{Kind: telemetry.Invalid, Err: err}
	}
	req.Header.Set("User-Agent", "srelens")
	if contentType != "" {
		req.Header.Set("Content-Type", contentType)
	}
	maps.Copy(req.Header, r.Header)
	c.authorize(req)
	return req, nil
}

func (c *Client) authorize(req *http.Request) {
	o := c.options
	for name, value := range o.Headers {
		req.Header.Set(name, value)
	}
	// The transport decompresses an answer only if it set this header itself.
	req.Header.Del("Accept-Encoding")
	if o.Tenant != "" {
		req.Header.Set("X-Scope-OrgID", o.Tenant)
	}
	if o.Username != "" {
		req.SetBasicAuth(o.Username, o.Password)
	}
	if token := strings.TrimSpace(o.Token); token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
}

func (c *Client) send(req *http.Request, path string) ([]byte, error) {
	limits := c.options.Limits
	ctx, cancel := context.WithTimeout(req.Context(), limits.Timeout)
	defer cancel()
	resp, err := c.http.Do(req.WithContext(ctx))
	if err != nil {
		return nil, c.transportError(req, err)
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return nil, c.statusError(req, path, resp)
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, limits.ResponseBytes+1))
	if err != nil {
		return nil, c.transportError(req, err)
	}
	if int64(len(body)) > limits.ResponseBytes {
		return nil, telemetry.Errorf(telemetry.TooLarge, "the answer of %s passes the limit of %s; narrow or aggregate the query",
			c.options.Info.UID, humanize.IBytes(uint64(limits.ResponseBytes)))
	}
	// Decoding gives even an empty object a hundred bytes or more.
	if most := limits.ResponseBytes / bytesPerObject; int64(bytes.Count(body, []byte("{"))) > most {
		return nil, telemetry.Errorf(telemetry.TooLarge, "the answer of %s holds more than %s JSON objects; narrow or aggregate the query",
			c.options.Info.UID, humanize.Comma(most))
	}
	return body, nil
}
