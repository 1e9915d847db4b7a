package cli

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"srelens/internal/app/wiring"
	"srelens/internal/config"
	"srelens/internal/diagnose"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

func TestACommandRecallsOnlyWhatItsOwnSourcesShowed(t *testing.T) {
	stack, err := wiring.New(config.Config{Storage: config.Storage{Path: filepath.Join(t.TempDir(), "srelens.db")}}, wiring.Options{})
	if err != nil {
		t.Fatal(err)
	}
	keep := func(datasource string, day int) diagnose.Report {
		m := openMemory(&cobra.Command{}, stack)
		defer m.close()
		began := time.Date(2026, 3, day, 10, 0, 0, 0, time.UTC)
		found := diagnose.Report{
			Verdict: diagnose.CauseFound, Began: began, Window: telemetry.Window{From: began, To: began.Add(time.Hour)},
			Suspects: []diagnose.Suspect{{Service: "orders", Cause: true}}, Evidence: []evidence.Evidence{{ID: "E1", Meta: telemetry.Meta{Datasource: datasource}}},
		}
		m.attach(t.Context(), wiring.View{}).Keep(t.Context(), &found, "")
		return found
	}
	first := keep("ours", 1)
	keep("theirs", 2)
	if got := keep("ours", 3).Similar; len(got) != 1 || got[0].ID != first.InvestigationID {
		t.Errorf("similar: %+v, want only %s", got, first.InvestigationID)
	}
}
