package remote

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/prometheus/common/model"

	"srelens/internal/telemetry"
)

// Limits bound the load on one datasource. A zero field takes its default.
type Limits struct {
	ResponseBytes int64         // of one answer, after decompression; 32 MiB
	Range         time.Duration // of one query; the API's MaxRange
	Concurrency   int           // requests in flight, across all runs; 8
	ScanBytes     int64         // scanned for one run; 50 GiB
	Timeout       time.Duration // of one request; 30 s
}

func (l Limits) withDefaults(api API) (Limits, error) {
	if l.ResponseBytes < 0 || l.Range < 0 || l.Concurrency < 0 || l.ScanBytes < 0 || l.Timeout < 0 {
		return l, errors.New("a limit cannot be negative")
	}
	return Limits{
		ResponseBytes: cmp.Or(l.ResponseBytes, 32<<20),
		Range:         cmp.Or(l.Range, api.MaxRange),
		Concurrency:   cmp.Or(l.Concurrency, 8),
		ScanBytes:     cmp.Or(l.ScanBytes, 50<<30),
		Timeout:       cmp.Or(l.Timeout, 30*time.Second),
	}, nil
}

// CheckWindow refuses a window that is backwards or longer than the limit.
func (c *Client) CheckWindow(w telemetry.Window) error {
	if w.To.Before(w.From) {
		return telemetry.Errorf(telemetry.Invalid, "the window ends before it starts")
	}
	if limit := c.options.Limits.Range; w.Duration() > limit {
		return telemetry.Errorf(telemetry.TooLarge, "%s allows a time range of at most %s, not %s; shorten the window",
			c.options.Info.UID, model.Duration(limit), model.Duration(w.Duration()))
	}
	return nil
}

// CheckScan refuses a query if the run could not afford the bytes that it is
// estimated to scan. Pass 0 where there is no estimate.
func (c *Client) CheckScan(ctx context.Context, estimate int64) error {
	uid, limit := c.options.Info.UID, c.options.Limits.ScanBytes
	left := limit - telemetry.Scanned(ctx, uid, 0)
	switch {
	case left <= 0:
		return telemetry.Errorf(telemetry.OverBudget, "this run has used up the %s that it may scan in %s", humanize.IBytes(uint64(limit)), uid)
	case estimate > left:
		return telemetry.Errorf(telemetry.TooLarge, "the query would scan about %s, and this run may scan %s more in %s; name a service or shorten the window",
			humanize.IBytes(uint64(estimate)), humanize.IBytes(uint64(left)), uid)
	default:
		return nil
	}
}

// Scanned charges the run with the bytes that the server says it scanned.
func (c *Client) Scanned(ctx context.Context, bytes int64) {
	telemetry.Scanned(ctx, c.options.Info.UID, bytes)
}
