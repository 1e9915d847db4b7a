// Package fault says what kind of thing broke in a suspect, and which finding shows it.
package fault

import (
	"regexp"
	"slices"

	"srelens/internal/diagnose"
	"srelens/internal/diagnose/detect"
	"srelens/internal/diagnose/observed"
	"srelens/internal/diagnose/rank"
)

// Fault is a kind with the finding that shows it.
type Fault struct {
	Kind    diagnose.FaultKind
	Finding detect.Finding
}

// Of tries the rules in order. A cause comes before its effects: a leak before
// the restarts that it brings, and those before the time that the service is down.
func Of(s *rank.Suspect) Fault {
	for _, rule := range []func(*rank.Suspect) (Fault, bool){stated, release, exhaustedMemory, outage, surge, byMessage, resource, stall, felt} {
		if fault, ok := rule(s); ok {
			return fault
		}
	}
	return Fault{diagnose.FaultUnknown, s.Findings[0]}
}

// strongEnough reports a finding that is strong enough to name a fault by.
func strongEnough(f detect.Finding) bool { return f.Trouble || f.Strength >= 2*detect.Notable }

// stated takes the cluster's word, unless that is only a guess beside weightier signs.
func stated(s *rank.Suspect) (Fault, bool) {
	f := s.Finding(detect.Misconfigured)
	if !f.Trouble || !f.Stated.Definite() && s.Findings[0].Symptom != f.Symptom {
		return Fault{}, false
	}
	return Fault{f.Stated.Kind, f}, true
}

func release(s *rank.Suspect) (Fault, bool) {
	f := s.Finding(detect.Release)
	return Fault{diagnose.FaultBadRelease, f}, f.Change != nil
}

func exhaustedMemory(s *rank.Suspect) (Fault, bool) {
	memory, restarts := s.Finding(detect.Memory), s.Finding(detect.Restarts)
	if restarts.Message == "OOMKilled" && !strongEnough(memory) {
		return Fault{diagnose.FaultMemory, restarts}, true
	}
	return Fault{diagnose.FaultMemory, memory}, strongEnough(memory) && (restarts.Strength > 0 || strongEnough(s.Finding(detect.Down)))
}

func outage(s *rank.Suspect) (Fault, bool) {
	restarts, down := s.Finding(detect.Restarts), s.Finding(detect.Down)
	// A wrong password or address is why it restarts.
	if named, ok := byMessage(s); ok && (named.Kind == diagnose.FaultCredentials || named.Kind == diagnose.FaultWrongAddress) {
		return Fault{}, false
	}
	switch {
	case restarts.Trouble && (restarts.Counts[observed.During].Events >= 1.5 || !strongEnough(down)):
		return Fault{diagnose.FaultRestartLoop, restarts}, true
	case strongEnough(down):
		return Fault{diagnose.FaultDown, down}, true
	default:
		vanished := s.Finding(detect.Vanished)
		return Fault{diagnose.FaultDown, vanished}, strongEnough(vanished)
	}
}

// surge takes more traffic for the fault where it is the clients' doing: at the
// entry, or on one operation. Retries against a struggling service surge too, but
// by less than it slows or fails.
func surge(s *rank.Suspect) (Fault, bool) {
	f := s.Finding(detect.Surge)
	first := s.Entry && (f.Size >= 2 || f.Size+1 >= max(s.Finding(detect.Latency).Size, s.Finding(detect.Errors).Size))
	return Fault{diagnose.FaultTrafficSurge, f}, strongEnough(f) && (first || f.Operation != "" && f.Size >= 1.5)
}

// What errors say of their cause, in the words of common libraries and systems.
var messages = []struct {
	kind  diagnose.FaultKind
	words *regexp.Regexp
}{
	{diagnose.FaultDisk, regexp.MustCompile(`(?i)no space left|disk (is )?full|ENOSPC|read-only file ?system|disk quota`)},
	{diagnose.FaultMemory, regexp.MustCompile(`(?i)out ?of ?memory|OOMKilled|cannot allocate memory|MemoryError|used memory > 'maxmemory'`)},
	{diagnose.FaultCredentials, detect.BadLogin},
	{diagnose.FaultCredentials, regexp.MustCompile(`(?i)unauthori[sz]ed|unauthenticated|invalid token|(certificate|token) (has )?expired|x509:|certificate.verify.failed`)},
	{diagnose.FaultWrongAddress, detect.Unresolved},
	{diagnose.FaultLock, regexp.MustCompile(`(?i)deadlock|lock (wait )?time ?out|could not (obtain|acquire) lock|database is locked`)},
	{diagnose.FaultConnectionPool, regexp.MustCompile(`(?i)pool.{0,20}(exhausted|limit|time(d )?out|is full)|too many (connections|clients)|connection is not available|remaining connection slots|max number of clients`)},
}

var refused = regexp.MustCompile(`(?i)connection refused|ECONNREFUSED|no healthy upstream|no route to host`)

func byMessage(s *rank.Suspect) (Fault, bool) {
	// Callers run out of connections because they wait for the lock.
	if lock := s.Finding(detect.Lock); strongEnough(lock) {
		return Fault{diagnose.FaultLock, lock}, true
	}
	for _, f := range s.Findings {
		if !strongEnough(f) || f.Basis == detect.Silence {
			continue
		}
		for _, m := range messages {
			if m.words.MatchString(f.Message) {
				return Fault{m.kind, f}, true
			}
		}
		if f.Observer != "" && refused.MatchString(f.Message) {
			return Fault{diagnose.FaultDown, f}, true
		}
	}
	return Fault{}, false
}

var resources = map[detect.Symptom]diagnose.FaultKind{
	detect.CPU: diagnose.FaultCPU, detect.Memory: diagnose.FaultMemory, detect.Disk: diagnose.FaultDisk,
	detect.Network: diagnose.FaultNetwork, detect.Pool: diagnose.FaultConnectionPool,
}

// resource picks the one that changed most. Filling memory costs CPU too, while
// burning CPU needs little memory, so a severalfold rise in memory comes first.
func resource(s *rank.Suspect) (Fault, bool) {
	if memory := s.Finding(detect.Memory); memory.Trouble && memory.Size >= 1.5 {
		return Fault{diagnose.FaultMemory, memory}, true
	}
	for _, f := range s.Findings {
		// Calls to a slow service hold their connections for longer.
		if kind, ok := resources[f.Symptom]; ok && strongEnough(f) && (f.Symptom != detect.Pool || f.Limit > detect.NearLimit) {
			return Fault{kind, f}, true
		}
		// Time between two spans is the network's, but a database's span is all that shows of its work.
		if f.Symptom == detect.SlowLink && strongEnough(f) && s.Kind != diagnose.KindDependency && !strongEnough(s.Finding(detect.CPU)) {
			return Fault{diagnose.FaultNetwork, f}, true
		}
	}
	return Fault{}, false
}

func stall(s *rank.Suspect) (Fault, bool) {
	f := s.Finding(detect.Stalled)
	return Fault{diagnose.FaultSlow, f}, f.Trouble
}

// felt falls back on what users notice.
func felt(s *rank.Suspect) (Fault, bool) {
	i := slices.IndexFunc(s.Findings, func(f detect.Finding) bool { return f.Symptom.Felt() && f.Symptom != detect.Down && strongEnough(f) })
	if i < 0 {
		return Fault{}, false
	}
	if f := s.Findings[i]; f.Symptom.IsError() {
		return Fault{diagnose.FaultErrors, f}, true
	}
	return Fault{diagnose.FaultSlow, s.Findings[i]}, true
}
