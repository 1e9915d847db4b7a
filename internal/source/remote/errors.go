package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"srelens/internal/telemetry"
)

const (
	maxErrorBytes  = 64 << 10
	maxReasonRunes = 500
)

// StatusError is an answer other than a success. A source that knows its
// server's wording can wrap it in a more exact kind.
type StatusError struct {
	Code   int
	Reason string // the server's own words, on one line

	retryAfter time.Duration
}

func (e *StatusError) Error() string { return fmt.Sprintf("HTTP %d: %s", e.Code, e.Reason) }

// Status returns the HTTP status behind err, or 0 if there was no such answer.
func Status(err error) int {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Code
	}
	return 0
}

// brief leaves out the server's words, which can quote another user's query.
func brief(err error) string {
	if code := Status(err); code != 0 {
		return fmt.Sprintf("HTTP %d %s", code, http.StatusText(code))
	}
	return err.Error()
}

func (c *Client) statusError(req *http.Request, path string, resp *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // the status alone is worth reporting
	status := &StatusError{
		Code:       resp.StatusCode,
		Reason:     fmt.Sprintf("%.*s", maxReasonRunes, c.mask(req, reason(resp, body))),
		retryAfter: retryAfter(resp),
	}
	kind := c.kind(status, path)
	return telemetry.Errorf(kind, "%s answered %w%s", c.options.Info.UID, status, c.advice(status, kind))
}

func reason(resp *http.Response, body []byte) string {
	if to, err := resp.Location(); err == nil {
		return "redirected to " + (&url.URL{Scheme: to.Scheme, Host: to.Host, Path: to.Path}).String()
	}
	text := strings.TrimSpace(strings.ToValidUTF8(string(body), "?"))
	if strings.HasPrefix(text, "<") { // a proxy's HTML page
		text = ""
	}
	// Pyroscope can nest one JSON error in the message of another.
	for {
		var fields struct{ Error, Message string }
		if json.Unmarshal([]byte(text), &fields) != nil || fields.Error+fields.Message == "" {
			break
		}
		text = cmp.Or(fields.Message, fields.Error)
	}
	return cmp.Or(strings.Join(strings.Fields(text), " "), http.StatusText(resp.StatusCode))
}

// retryAfter reads the header in both its forms. For a 429 without one it returns a second.
func retryAfter(resp *http.Response) time.Duration {
	header := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	if resp.StatusCode == http.StatusTooManyRequests {
		return time.Second
	}
	return 0
}

// The servers give one status to several causes, so only their words tell a
// query that is too heavy from one that is wrong, or from an outage.
var (
	tooLarge = regexp.MustCompile(`(?i)too many (samples|bytes)|err-mimir-max-|maximum (number )?of series|` +
		`exceeds (the limit|the maximum allowed duration|\d)|max(imum)? (query )?length|message larger than max|response larger than the max|` +
		`the query hit the |exceeded (series|chunks|bytes) limit|-search\.max(Unique|Samples|Series|Memory)|not enough memory for`)
	timedOut = regexp.MustCompile(`(?i)query timed out|deadline exceeded|request timed out|timeout exceeded`)
	// Tempo 2 answers with a 500 when it is not set up for TraceQL metrics.
	switchedOff = regexp.MustCompile(`local-?blocks processor not found|error finding generators`)
)

// proxiedRefusal is how Grafana's proxy rewrites a datasource's 401, as a 400.
const proxiedRefusal = "Authentication to data source failed"

func (c *Client) kind(e *StatusError, path string) telemetry.ErrorKind {
	// A syntax error quotes the query, and with it any words at all.
	quotesQuery := strings.Contains(e.Reason, "parse error")
	optional := c.options.API.OptionalPaths
	switch {
	case e.Code == http.StatusUnauthorized, e.Code == http.StatusForbidden,
		c.options.ViaGrafana && e.Reason == proxiedRefusal:
		return telemetry.Denied
	case e.Code == http.StatusRequestEntityTooLarge, e.Code == http.StatusRequestURITooLong,
		tooLarge.MatchString(e.Reason) && !quotesQuery:
		return telemetry.TooLarge
	case e.Code == http.StatusGatewayTimeout, e.Code == http.StatusRequestTimeout,
		(e.Code >= 500 || e.Code == http.StatusUnprocessableEntity && !quotesQuery) && timedOut.MatchString(e.Reason):
		return telemetry.Timeout
	case e.Code == http.StatusBadRequest, e.Code == http.StatusUnprocessableEntity:
		return telemetry.Invalid
	case unknownPath(e.Code) && optional != nil && optional.MatchString(path), switchedOff.MatchString(e.Reason):
		return telemetry.Unsupported
	default:
		return telemetry.Unavailable
	}
}

func unknownPath(code int) bool {
	return code == http.StatusNotFound || code == http.StatusMethodNotAllowed || code == http.StatusNotImplemented
}

func (c *Client) advice(e *StatusError, kind telemetry.ErrorKind) string {
	switch {
	case e.Code/100 == 3:
		return " (redirects are not followed: check the url and the credentials)"
	case kind == telemetry.Denied && strings.Contains(e.Reason, "no org id"):
		return " (the server has tenants: set the datasource's tenant)"
	case e.Code == http.StatusNotFound && c.options.ViaGrafana:
		return " (check the uid, and that Grafana's url has its sub-path)"
	case e.Code == http.StatusNotFound && c.options.API.URLAdvice != "":
		return " (" + c.options.API.URLAdvice + ")"
	default:
		return ""
	}
}

// transportError describes a request that got no whole answer.
func (c *Client) transportError(req *http.Request, err error) error {
	uid := c.options.Info.UID
	if ctxErr := req.Context().Err(); ctxErr != nil {
		return telemetry.Errorf(telemetry.KindOf(ctxErr), "waiting for %s: %w", uid, ctxErr)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if _, network := errors.AsType[*net.OpError](err); !network && errors.Is(err, context.DeadlineExceeded) {
		return telemetry.Errorf(telemetry.Timeout, "%s did not answer within %s", uid, c.options.Limits.Timeout)
	}
	advice := ""
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		advice = " (for a private CA, give the datasource its certificate)"
	}
	return telemetry.Errorf(telemetry.Unavailable, "%s is unreachable: %s%s", uid, c.mask(req, err.Error()), advice)
}

// mask hides the request's credentials in text, since servers and proxies echo them.
func (c *Client) mask(req *http.Request, text string) string {
	secrets := []string{c.options.Password}
	for _, value := range c.options.Headers {
		// The last word is the secret of "Key abc". A short one, such as an org id, would be found in any text.
		if value = strings.TrimSpace(value); len(value) >= 6 {
			secrets = append(secrets, value[strings.LastIndexByte(value, ' ')+1:])
		}
	}
	if _, credential, ok := strings.Cut(req.Header.Get("Authorization"), " "); ok {
		secrets = append(secrets, credential)
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	return text
}
