// Package quota counts each user's tokens and requests across replicas, and
// holds them to their limits. While storage is down it goes by what this
// process knows.
package quota

import (
	"cmp"
	"errors"
	"fmt"
	"time"
	_ "time/tzdata" // the day must reset on a host with no zone files

	"github.com/dustin/go-humanize"
)

// Limits are what one user may use. A zero field takes the next default.
type Limits struct {
	DailyTokens       int `json:"daily_tokens,omitempty"`
	RequestsPerMinute int `json:"requests_per_minute,omitempty"`
}

// Defaults apply where neither an override nor the configuration sets a limit.
var Defaults = Limits{DailyTokens: 2_000_000, RequestsPerMinute: 10}

// Or fills l's zero fields from defaults.
func (l Limits) Or(defaults Limits) Limits {
	return Limits{cmp.Or(l.DailyTokens, defaults.DailyTokens), cmp.Or(l.RequestsPerMinute, defaults.RequestsPerMinute)}
}

// ErrInvalid is the error of limits that cannot be set.
var ErrInvalid = errors.New("a limit cannot be negative")

// Account is a user, with the settings of their org.
type Account struct {
	Org         int64
	User, Login string
	Limits      Limits         // before the user's override
	Zone        *time.Location // where the day starts; nil is Asia/Seoul

	resolved bool // Limits are those in force
}

var seoul, _ = time.LoadLocation("Asia/Seoul") // the zones are compiled in

func nowIn(zone *time.Location) time.Time { return time.Now().In(cmp.Or(zone, seoul)) }

// nextDay returns when the day of t ends.
func nextDay(t time.Time) time.Time {
	midnight := time.Date(t.Year(), t.Month(), t.Day()+1, 0, 0, 0, 0, t.Location())
	if midnight.Day() == t.Day() { // daylight saving skips this midnight
		_, midnight = midnight.ZoneBounds()
	}
	return midnight
}

// Usage is what a user has used in a day.
type Usage struct {
	PromptTokens     int `json:"prompt_tokens"`
	CompletionTokens int `json:"completion_tokens"`
	Requests         int `json:"requests"`
}

// Tokens is what counts against the daily limit.
func (u Usage) Tokens() int { return u.PromptTokens + u.CompletionTokens }

func (u Usage) plus(o Usage) Usage {
	return Usage{u.PromptTokens + o.PromptTokens, u.CompletionTokens + o.CompletionTokens, u.Requests + o.Requests}
}

// Status is where a user stands today.
type Status struct {
	Day string `json:"day"`
	Usage
	Limits
	RemainingTokens int       `json:"remaining_tokens"`
	ResetsAt        time.Time `json:"resets_at"`
	Degraded        bool      `json:"degraded,omitempty"` // other replicas' latest usage is unknown
}

// The names of the limits.
const (
	DailyTokens       = "daily_tokens"
	RequestsPerMinute = "requests_per_minute"
)

// Exceeded is the error of a limit that is used up.
type Exceeded struct {
	Limit    string    `json:"limit"`
	Allowed  int       `json:"allowed"`
	ResetsAt time.Time `json:"resets_at"`
}

func (e *Exceeded) Error() string {
	if e.Limit == RequestsPerMinute {
		return fmt.Sprintf("you have reached your limit of %d requests a minute; try again at %s", e.Allowed, e.ResetsAt.Format("15:04:05 MST"))
	}
	return fmt.Sprintf("you have used your %s tokens for today; they reset at %s", humanize.Comma(int64(e.Allowed)), e.ResetsAt.Format("2006-01-02 15:04 MST"))
}
