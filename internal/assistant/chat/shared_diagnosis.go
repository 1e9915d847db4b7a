package chat

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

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

// sharedDiagnosis is one under way. Its result and err are set before done is closed.
type sharedDiagnosis struct {
	first   *interim
	done    chan struct{}
	result  tool.Result
	err     error
	cancel  context.CancelFunc
	waiting int // guarded by sharedDiagnoses.mu
}

// sharedDiagnoses runs each diagnosis for as long as anyone waits for it, which singleflight cannot tell.
type sharedDiagnoses struct {
	mu    sync.Mutex
	byKey map[string]*sharedDiagnosis
}

// join starts the diagnosis unless it is under way, and reports whether it did.
func (s *sharedDiagnoses) join(ctx context.Context, key string, diagnose func(context.Context) (tool.Result, error)) (d *sharedDiagnosis, led bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if d = s.byKey[key]; d != nil {
		d.waiting++
		return d, false
	}
	// The first to ask may cancel while others still wait.
	deadline, _ := ctx.Deadline() // the guards give every call one
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
	d = &sharedDiagnosis{first: newInterim(), done: make(chan struct{}), cancel: cancel, waiting: 1}
	s.byKey[key] = d
	go func() {
		defer func() {
			if p := recover(); p != nil {
				d.err = fmt.Errorf("diagnose failed: %v", p)
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			s.forget(key, d)
			close(d.done)
		}()
		d.result, d.err = diagnose(tool.WithProgress(ctx, d.first.tell))
	}()
	return d, true
}

func (s *sharedDiagnoses) leave(key string, d *sharedDiagnosis) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if d.waiting--; d.waiting == 0 {
		d.cancel()
		s.forget(key, d)
	}
}

func (s *sharedDiagnoses) forget(key string, d *sharedDiagnosis) {
	if s.byKey[key] == d {
		delete(s.byKey, key)
	}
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
		shared, led := r.svc.diagnoses.join(ctx, key, func(ctx context.Context) (tool.Result, error) { return own(ctx, args) })
		defer r.svc.diagnoses.leave(key, shared)
		for p := shared.first; ; p = p.next {
			select {
			case <-p.told:
				tool.Progress(ctx, p.text)
			case <-ctx.Done():
				return tool.Result{}, ctx.Err()
			case <-shared.done:
				if !led && (shared.err != nil || len(shared.result.Evidence) == 0) {
					return own(ctx, args) // only its own call tells the run what such a result drew on
				}
				if !led && adopt != nil {
					adopt(shared.result)
				}
				return shared.result, shared.err
			}
		}
	}
	return tools
}
