package metric

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"srelens/internal/analysis/promexpr"
	"srelens/internal/telemetry"
)

func TestSucceededPicksWhatDidNotFail(t *testing.T) {
	values := []string{"200", "404", "503", "5xx", "2", "5", "14", "OK", "Unavailable", "UNKNOWN", "CLIENT_ERROR", "STATUS_CODE_ERROR", "none", "java.io.IOException"}
	var names []string
	for _, name := range StatusLabels {
		names = append(names, name, telemetry.Underscored(name))
	}
	meets := func(t *testing.T, labels telemetry.Labels) bool {
		return !slices.ContainsFunc(Succeeded(slices.Collect(maps.Keys(labels))), func(m telemetry.Match) bool {
			matcher, err := promexpr.Compile(m)
			if err != nil {
				t.Fatal(err)
			}
			return !matcher.Matches(labels[m.Field])
		})
	}
	for _, healthy := range []telemetry.Labels{{"code": "200"}, {"code": "404"}, {"envoy_response_code_class": "2"}, {"grpc_code": "OK", "error_type": "none"}} {
		if !meets(t, healthy) {
			t.Errorf("%v is left out", healthy)
		}
	}
	rapid.Check(t, func(r *rapid.T) {
		labels := telemetry.Labels(rapid.MapOfN(rapid.SampledFrom(names), rapid.SampledFrom(values), 1, 3).Draw(r, "labels"))
		if Failed(labels) && meets(t, labels) {
			r.Fatal("a failure is taken for a success")
		}
	})
}
