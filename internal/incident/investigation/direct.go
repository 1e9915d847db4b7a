package investigation

import (
	"context"
	"encoding/json"
	"slices"

	"srelens/internal/app/report"
	"srelens/internal/assistant/chat"
	"srelens/internal/assistant/tool"
	"srelens/internal/diagnose"
)

// direct stands for the conversation of a diagnosis that has none: the command line's or an MCP client's.
const direct = "direct"

// Keep files a diagnosis that was made outside a conversation, and gives it its
// similar ones and its id. service is what was asked about. If storage fails, a note says so.
func (s Service) Keep(ctx context.Context, found *diagnose.Report, service string) {
	known, err := s.ownLooks(ctx, CauseOf(*found))
	if err == nil {
		found.InvestigationID, err = s.File(ctx, direct, known, s.caller.TurnOf(*found, service))
	}
	if err == nil {
		found.Similar, _, err = s.Similar(ctx, *found, found.InvestigationID)
	}
	switch {
	case err == nil:
	case found.InvestigationID == "":
		found.Notes = append(slices.Clip(found.Notes), "Storage failed, so this diagnosis was not kept, nor compared with earlier ones.")
	default:
		found.Notes = append(slices.Clip(found.Notes), "Earlier investigations could not be read.")
	}
}

// ownLooks lists, the latest last, the caller's direct investigations of a cause,
// so that a repeated command adds to one. Those that people have written on are history.
func (s Service) ownLooks(ctx context.Context, cause Cause) (ids []string, _ error) {
	if cause.Service == "" {
		return nil, nil
	}
	for r, err := range s.find(ctx, maxCompared, "service "+cause.Service) {
		if err != nil {
			return nil, err
		}
		if r.Conversation == direct && r.User == s.caller.User && !r.noted() && r.Cause.sameEntity(cause) {
			ids = append(ids, r.ID)
		}
	}
	slices.Reverse(ids)
	return ids, nil
}

// Keeping returns the tools, with a diagnose whose reports pass through keep.
func Keeping(tools []tool.Tool, keep func(context.Context, *diagnose.Report, string)) []tool.Tool {
	return chat.AfterDiagnosis(tools, func(ctx context.Context, args json.RawMessage, result *tool.Result, found *diagnose.Report) {
		var asked struct{ Service string }
		_ = json.Unmarshal(args, &asked) // the tool has accepted them
		notes := len(found.Notes)
		keep(ctx, found, asked.Service)
		if found.InvestigationID != "" {
			result.Summary += "\ninvestigation_id: " + found.InvestigationID
		}
		for _, note := range found.Notes[notes:] {
			result.Summary += "\n" + note
		}
		for _, similar := range found.Similar {
			result.Background = append(slices.Clip(result.Background), report.Recollection(similar, found.Window.From.Location()))
		}
	})
}
