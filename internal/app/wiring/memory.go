package wiring

import (
	"context"
	"slices"

	"srelens/internal/assistant/chat"
	"srelens/internal/diagnose"
	"srelens/internal/evidence"
	"srelens/internal/incident/investigation"
)

// Keep files a diagnosis that no conversation holds as one of the caller's investigations.
func (s *Stack) Keep(ctx context.Context, conversations *chat.Service, c chat.Caller, found *diagnose.Report, service string) {
	// Whoever continued it in chat would hand its evidence to a model.
	if slices.ContainsFunc(found.Evidence, func(e evidence.Evidence) bool {
		return slices.Contains(s.Config.Masking.WithholdDatasources, e.Datasource)
	}) {
		found.Notes = append(found.Notes, "This diagnosis was not kept as an investigation: it draws on a datasource that is withheld from models.")
		return
	}
	c.Mask, c.Provenance, c.InvestigationRetention = s.Masker.Text, s.Provenance, s.Config.Storage.InvestigationRetention
	investigation.For(conversations, c).Keep(ctx, found, service)
}
