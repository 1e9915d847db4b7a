package httpapi

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"srelens/internal/assistant/chat"
	"srelens/internal/assistant/quota"
	"srelens/internal/auth"
	"srelens/internal/store"
	"srelens/internal/telemetry"
)

// Code is the kind of a refusal.
type Code string

// The codes.
const (
	Invalid            Code = "invalid"
	Unauthenticated    Code = "unauthenticated"
	Forbidden          Code = "forbidden"
	NotFound           Code = "not_found"
	WrongMethod        Code = "wrong_method"
	Busy               Code = "busy"
	Changed            Code = "changed"
	TooLarge           Code = "too_large"
	LimitExceeded      Code = "limit_exceeded"
	Internal           Code = "internal"
	Paused             Code = "paused"
	StorageUnavailable Code = "storage_unavailable"
	NotConfigured      Code = "not_configured"
	Unavailable        Code = "unavailable"
)

func (c Code) status() int {
	switch c {
	case Invalid:
		return http.StatusBadRequest
	case Unauthenticated:
		return http.StatusUnauthorized
	case Forbidden:
		return http.StatusForbidden
	case NotFound:
		return http.StatusNotFound
	case WrongMethod:
		return http.StatusMethodNotAllowed
	case Busy, Changed:
		return http.StatusConflict
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	case LimitExceeded:
		return http.StatusTooManyRequests
	case Internal:
		return http.StatusInternalServerError
	default:
		return http.StatusServiceUnavailable
	}
}

// refusal is the body of every answer that is not a success.
type refusal struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Field   string `json:"field,omitempty"`
	*quota.Exceeded
}

func (r *refusal) Error() string { return r.Message }

// Refuse returns an error whose text the caller is shown.
func Refuse(code Code, format string, args ...any) error {
	return &refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

// ErrBroken tells of wrong settings without the reason, which is for administrators.
var ErrBroken = Refuse(NotConfigured, "SRELens's settings are wrong; an administrator can see why on its settings page")

// known are the errors whose text is fit to show.
var known = []struct {
	err  error
	code Code
}{
	{auth.ErrUnauthenticated, Unauthenticated},
	{auth.ErrOtherOrg, Forbidden},
	{chat.ErrInvalid, Invalid},
	{chat.ErrForbidden, Forbidden},
	{chat.ErrNotFound, NotFound},
	{chat.ErrBusy, Busy},
	{chat.ErrChanged, Changed},
	{chat.ErrPaused, Paused},
	{chat.ErrPauseUnknown, StorageUnavailable},
	{context.Canceled, Unavailable},
}

func refusalOf(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	if exceeded, ok := errors.AsType[*quota.Exceeded](err); ok {
		return &refusal{Code: LimitExceeded, Message: exceeded.Error(), Exceeded: exceeded}
	}
	if wrong, ok := errors.AsType[*chat.FieldError](err); ok {
		return &refusal{Code: Invalid, Message: wrong.Error(), Field: wrong.Field}
	}
	if errors.Is(err, store.ErrUnavailable) { // its cause names servers
		return &refusal{Code: StorageUnavailable, Message: "storage is unavailable; questions are still answered, without history"}
	}
	for _, k := range known {
		if errors.Is(err, k.err) {
			return &refusal{Code: k.code, Message: err.Error()}
		}
	}
	if _, ok := errors.AsType[*telemetry.Error](err); ok {
		return &refusal{Code: Unavailable, Message: err.Error()}
	}
	return &refusal{Code: Internal, Message: "SRELens failed; the server's log has the cause"}
}

func (c *call) fail(err error) {
	r := refusalOf(err)
	if r.Exceeded != nil {
		c.w.Header().Set("Retry-After", strconv.Itoa(max(1, int(math.Ceil(time.Until(r.ResetsAt).Seconds())))))
	}
	_ = c.send(r.Code.status(), r) // strings, a number and a time always encode
}
