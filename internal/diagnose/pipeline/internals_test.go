package pipeline_test

import (
	"fmt"
	"testing"
)

func TestAModestRiseAmongAnUnknownExportersInternalsIsNoTroubleByItself(t *testing.T) {
	for _, c := range []struct {
		name    string
		others  int
		then    float64
		trouble bool
	}{
		{"gizmo_objects", 60, 150, false},
		{"gizmo_threads", 60, 150, false},
		{"gizmo_objects", 60, 400, true},
		{"gizmo_objects", 5, 150, true},
		{"gizmo_objects", 60, 0, true},
		{"gizmo_unassigned_shards", 60, 150, true},
		{"gizmo_queue_length", 60, 150, true},
	} {
		curves := []curve{{c.name, of("gizmo"), fromIncident(20, c.then)}}
		for i := range c.others {
			curves = append(curves, curve{fmt.Sprintf("gizmo_part%d", i), of("gizmo"), steady(50)})
		}
		if report := diagnosed(t, serving(steady(0), "shop"), curves); report.Verdict.Trouble() != c.trouble {
			t.Errorf("%+v gave %s: %s", c, report.Verdict, report.Summary)
		}
	}
}
