// Package recording reads and writes data folders: telemetry saved as OTLP/JSON
// and pprof files. docs/reference/data-folders.md describes the format.
package recording

import (
	"github.com/google/pprof/profile"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"srelens/internal/telemetry"
)

// Sink receives telemetry batch by batch, one call at a time. It may keep what
// it is given, so the caller must not change a batch afterwards.
type Sink interface {
	Metrics(pmetric.Metrics) error
	Logs(plog.Logs) error
	Traces(ptrace.Traces) error
	// Profile takes one profile with the resource attributes of the process it
	// came from, such as service.name.
	Profile(telemetry.Labels, *profile.Profile) error
}
