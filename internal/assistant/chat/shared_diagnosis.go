package chat

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"srelens/internal/assistant/tool"
)

// interim is a link in the chain that passes a shared diagnosis's findings to all who
// wait for it. Its text and next are set before told is closed.
type interim struct {
	text string
	next *interim
	told chan struct{}
}

func newInterim() *interim { return &interim{told: make(chan struct{})} }

// tell adds to the end of the chain. Only the diagnosis under way calls it.
func (p *interim) tell(text string) {
	for p.next != nil {
		p = p.next
	}
	p.text, p.next = text, newInterim()
	close(p.told)
}

// sharingDiagnoses returns the tools, with a diagnose that joins an
// identical one under way on this replica for a user with the same rights.
func (r *run) sharingDiagnoses(tools []tool.Tool) []tool.Tool {
	tools = slices.Clone(tools)
	i := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == diagnoseTool })
	if i < 0 || len(r.setting.Figures) > 0 {
		return tools
	}
	own, adopt, c := tools[i].Run, tools[i].Adopt, r.caller
	who := "rights " + c.Rights
	if c.Rights == "" {
		who = "user " + c.User
	}
	tools[i].Run = func(ctx context.Context, args json.RawMessage) (tool.Result, error) {
		key := fmt.Sprintf("%d %q %q %q %q %q %q %s", c.Org, who, r.setting.Zone, map[string]string(r.setting.Scope), r.setting.Baseline, r.setting.Alert, r.setting.RunbookURL, args)
		held, _ := r.svc.findings.LoadOrStore(key, newInterim())
		defer r.svc.findings.CompareAndDelete(key, held)
		first := held.(*interim)
		var led bool
		shared := r.svc.diagnoses.DoChan(key, func() (result any, err error) {
			led = true
			defer func() {
				if p := recover(); p != nil { // singleflight would end the process
					result, err = tool.Result{}, fmt.Errorf("diagnose failed: %v", p)
				}
			}()
			// The first to ask may cancel while others still wait.
			deadline, _ := ctx.Deadline() // the guards give every call one
			ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
			defer cancel()
			return own(tool.WithProgress(ctx, first.tell), args)
		})
		for p := first; ; p = p.next {
			select {
			case <-p.told:
				tool.Progress(ctx, p.text)
			case <-ctx.Done():
				return tool.Result{}, ctx.Err()
			case out := <-shared:
				result := out.Val.(tool.Result)
				if !led && (out.Err != nil || len(result.Evidence) == 0) {
					return own(ctx, args) // only its own call tells the run what such a result drew on
				}
				if !led && adopt != nil {
					adopt(result)
				}
				return result, out.Err
			}
		}
	}
	return tools
}
