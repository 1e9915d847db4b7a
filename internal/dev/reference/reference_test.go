package reference

import (
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"

	"srelens/internal/assistant/agent"
	"srelens/internal/assistant/chat"
	"srelens/internal/assistant/llm/endpoint"
	"srelens/internal/assistant/quota"
	"srelens/internal/assistant/tool"
	"srelens/internal/incident/investigation"
)

const root = "../../../"

var update = flag.Bool("update", false, "rewrite the generated pages")

func TestGeneratedPagesAreCurrent(t *testing.T) {
	settings, err := Settings()
	if err != nil {
		t.Fatal(err)
	}
	tools, err := Tools(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"settings.md": settings, "commands.md": Commands(), "tools.md": tools} {
		path := root + "docs/reference/" + name
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("docs/reference/%s is stale; run make reference (-page +code):\n%s", name, cmp.Diff(string(got), want))
		}
	}
}

// A default belongs to the package that enforces it, so a comment in config can go stale.
func TestStatedDefaultsAreThoseOfTheCode(t *testing.T) {
	sections, err := readSettings()
	if err != nil {
		t.Fatal(err)
	}
	stated := map[string]string{}
	for _, s := range flatten("", sections) {
		stated[s.key] = s.fallback
	}
	for key, want := range map[string]any{
		"model.context_tokens":            agent.DefaultLimits.ContextTokens,
		"model.max_output_tokens":         agent.DefaultLimits.OutputTokens,
		"model.stall_timeout":             endpoint.DefaultStallTimeout,
		"limits.max_rounds":               agent.DefaultLimits.MaxRounds,
		"limits.run_tokens":               agent.DefaultLimits.RunTokens,
		"limits.run_timeout":              agent.DefaultLimits.Deadline,
		"limits.run_requests":             agent.DefaultLimits.Requests,
		"limits.parallel_tools":           agent.DefaultLimits.ParallelCalls,
		"limits.tool_attempts":            tool.DefaultAttempts,
		"limits.tool_timeout":             tool.DefaultTimeout,
		"limits.tool_result_bytes":        tool.DefaultMaxBytes,
		"limits.daily_tokens":             quota.Defaults.DailyTokens,
		"limits.requests_per_minute":      quota.Defaults.RequestsPerMinute,
		"storage.retention":               chat.DefaultRetention,
		"storage.investigation_retention": investigation.DefaultRetention,
	} {
		got := stated[key]
		if duration, err := model.ParseDuration(got); err == nil {
			got = time.Duration(duration).String()
		}
		if got != fmt.Sprint(want) {
			t.Errorf("the comment on %s gives the default %q, and the code %v", key, stated[key], want)
		}
	}
}
