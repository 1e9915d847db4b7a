package explain

import (
	"cmp"
	"fmt"
	"math"

	"srelens/internal/analysis/metric"
	"srelens/internal/diagnose"
	"srelens/internal/diagnose/detect"
	"srelens/internal/diagnose/fault"
	"srelens/internal/diagnose/rank"
)

// whatBroke opens a fault's summary, after the suspect's name.
var whatBroke = map[diagnose.FaultKind]string{
	diagnose.FaultDown: "is down", diagnose.FaultRestartLoop: "keeps restarting", diagnose.FaultErrors: "is failing", diagnose.FaultSlow: "is slow",
	diagnose.FaultCPU: "is short of CPU", diagnose.FaultMemory: "is running out of memory", diagnose.FaultDisk: "has a full or overloaded disk",
	diagnose.FaultNetwork: "has a slow or lossy network", diagnose.FaultConnectionPool: "has run out of connections", diagnose.FaultLock: "is held up by a lock",
	diagnose.FaultTrafficSurge: "gets far more traffic than usual", diagnose.FaultCredentials: "is refused for its credentials",
	diagnose.FaultWrongAddress: "calls an address that does not resolve", diagnose.FaultUnknown: "behaves unusually",
}

func (w *writer) fault(s *rank.Suspect) *diagnose.Fault {
	found := fault.Of(s)
	f := w.ofOperation(found.Finding, s.Operation())
	if f.Stated != nil {
		return &diagnose.Fault{Kind: found.Kind, Summary: s.Name + ": " + w.clause(f) + ".", NextStep: f.Stated.NextStep, Evidence: w.citeFinding(f, math.MaxInt)}
	}
	out := &diagnose.Fault{Kind: found.Kind, NextStep: w.nextStep(s, found.Kind, f), Evidence: w.citeFinding(f, math.MaxInt)}
	what, clause := whatBroke[found.Kind], w.clause(f)
	if f.Entity != s.Entity {
		clause = "in " + f.Name + ", " + clause
	}
	switch {
	case found.Kind == diagnose.FaultBadRelease:
		out.Summary = w.release(s, *f.Change)
		return out
	case f.Symptom == detect.Stalled:
		what = "has stalled, with work waiting for it"
	case f.Symptom == detect.Drop:
		what = "does far less work than usual"
	case found.Kind == diagnose.FaultCPU && f.Limit < detect.NearLimit:
		what = "uses far more CPU"
	case found.Kind == diagnose.FaultMemory && f.Symptom == detect.Memory && f.Limit < detect.NearLimit:
		what = "uses far more memory"
	case f.Observer != "" && found.Kind == diagnose.FaultCredentials:
		what = "refuses the credentials of " + f.Observer
	case f.Observer != "" && found.Kind == diagnose.FaultWrongAddress:
		what = "cannot be found at the address that " + f.Observer + " has"
	}
	out.Summary = fmt.Sprintf("%s %s: %s.", s.Name, what, clause)
	if restarts := s.Finding(detect.Restarts); found.Kind == diagnose.FaultMemory && f.Symptom == detect.Memory && restarts.Strength > 0 {
		out.Summary += " " + sentence(w.clause(restarts))
		out.Evidence = append(out.Evidence, w.citeFinding(restarts, math.MaxInt)...)
	}
	return out
}

func (w *writer) release(s *rank.Suspect, c detect.Change) string {
	what := fmt.Sprintf("%s: %s at %s", s.Name, change(c), w.clock(c.Time))
	if c.Kind == detect.Released {
		what = fmt.Sprintf("%s went from %s to %s at %s", s.Name, c.From, c.To, w.clock(c.Time))
	}
	for _, f := range s.Findings {
		if f.Trouble {
			sign := headlines[f.Symptom]
			if f.Symptom == detect.FirstError || f.Symptom == detect.Errors || f.Symptom == detect.ErrorLog {
				sign = "errors"
			}
			return fmt.Sprintf("%s, and %s began at %s.", what, sign, w.clock(s.Onset()))
		}
	}
	return what + "."
}

// nextStep says what a person should do, as far as the evidence supports it.
func (w *writer) nextStep(s *rank.Suspect, kind diagnose.FaultKind, f detect.Finding) string {
	name, at, over := s.Name, w.clock(w.Course.Began), !w.Course.Ended.IsZero()
	if pod := f.Labels.First(metric.PodLabels...); pod != "" && kind != diagnose.FaultBadRelease && !s.Shared {
		return fmt.Sprintf("Take %s out of service, since the trouble is confined to it, and compare it with the other instances of %s.", pod, name)
	}
	if s.Shared {
		return fmt.Sprintf("Move the workloads off the %s %s, then check its CPU, memory and network.", s.Kind, name)
	}
	switch {
	case f.Symptom == detect.Stalled && over:
		return fmt.Sprintf("It works again. Read the last log lines of %s from before %s, to learn what it was waiting for.", name, at)
	case f.Symptom == detect.Stalled:
		return fmt.Sprintf("Take a thread dump of %s to see what it has been waiting for since %s, then restart it.", name, at)
	case f.Symptom == detect.Drop:
		return fmt.Sprintf("Check whether work still reaches %s, and what changed in front of it around %s: its callers, the load balancer, DNS or a certificate.", name, at)
	}
	switch kind {
	case diagnose.FaultBadRelease:
		return w.undo(*f.Change)
	case diagnose.FaultDown:
		if over {
			return fmt.Sprintf("It is back. Read the last log lines and the exit status of %s from before %s, to learn why it stopped.", name, at)
		}
		return fmt.Sprintf("Start %s again, or fail over. Its last log lines and exit status from before %s will say why it stopped.", name, at)
	case diagnose.FaultRestartLoop:
		return fmt.Sprintf("Read the last log lines of %s before each restart, and check its exit status and its probes.", name)
	case diagnose.FaultMemory:
		return fmt.Sprintf("Restart %s or raise its memory limit to gain time, and take a heap profile to find what has grown since %s%s.", name, at, suspectFunction(s))
	case diagnose.FaultCPU:
		return fmt.Sprintf("Give %s more CPU or more replicas, and take a CPU profile to find what has run since %s%s.", name, at, suspectFunction(s))
	case diagnose.FaultDisk:
		return fmt.Sprintf("Free or add disk space and throughput on %s, and find what has been writing since %s.", name, at)
	case diagnose.FaultNetwork:
		return fmt.Sprintf("Check the network of %s for delay and lost packets, and move it to another machine if that persists.", name)
	case diagnose.FaultConnectionPool:
		return fmt.Sprintf("Find what holds the connections of %s, such as slow queries or a leak, before raising the size of the pool.", cmp.Or(f.Observer, name))
	case diagnose.FaultLock:
		return fmt.Sprintf("Find the transaction on %s that has held a lock since %s, and end it.", name, at)
	case diagnose.FaultTrafficSurge:
		return fmt.Sprintf("Find the clients that have sent the extra requests to %s since %s, and rate-limit them or scale out.", w.title(s), at)
	case diagnose.FaultCredentials:
		return fmt.Sprintf("Check whether a password, token or certificate of %s expired or was rotated around %s.", cmp.Or(f.Observer, name), at)
	case diagnose.FaultWrongAddress:
		return fmt.Sprintf("Compare the address in the error with the configuration of %s, and with DNS.", cmp.Or(f.Observer, name))
	case diagnose.FaultErrors:
		if f.TraceID != "" {
			return fmt.Sprintf("Open trace %s, and read the logs of %s around %s for the first error.", f.TraceID, name, at)
		}
		return fmt.Sprintf("Read the logs of %s around %s for the first error, and check what changed in it then.", name, at)
	case diagnose.FaultSlow:
		return fmt.Sprintf("Find what %s has been waiting for or working on since %s: look at its slowest requests%s.", w.title(s), at, suspectFunction(s))
	default:
		return fmt.Sprintf("Check what changed in %s around %s, and read its logs from then.", name, at)
	}
}

func suspectFunction(s *rank.Suspect) string {
	if f := s.Finding(detect.Profile); f.Message != "" {
		return "; start with " + f.Message
	}
	return ""
}

// undo says how to take a change back, unless that has been done.
func (w *writer) undo(c detect.Change) string {
	for _, later := range w.Changes {
		if later.Entity.Name == c.Entity.Name && later.Kind == c.Kind && later.Time.After(c.Time) && later.To == c.From && c.From != "" {
			return fmt.Sprintf("It went back to %s at %s. Find what broke with %s before trying that again.", c.From, w.clock(later.Time), c.To)
		}
	}
	switch c.Kind {
	case detect.Released:
		return fmt.Sprintf("Roll %s back to %s.", c.Entity.Name, c.From)
	case detect.Configured:
		return fmt.Sprintf("Set %s back to %s.", c.Name, c.From)
	default:
		return fmt.Sprintf("Roll back the change that was made to %s at %s.", c.Entity.Name, w.clock(c.Time))
	}
}
