package cluster

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"srelens/internal/diagnose"
)

var (
	overQuota      = regexp.MustCompile(`exceeded quota: ([^,]+), requested: (\S+), used: (\S+), limited: (\S+)`)
	noAccount      = regexp.MustCompile(`serviceaccount "([^"]+)" not found`)
	webhookService = regexp.MustCompile(`https://([a-z0-9-]+\.[a-z0-9-]+)\.svc`)
)

func namespaceEntity(name string) Entity { return Entity{Kind: "Namespace", Name: name} }

// shortOfPods reports whether a workload's controller has yet to create pods that it wants.
func (x *exam) shortOfPods(w *workload) bool {
	switch {
	case w.object == nil:
		return false
	case w.batch():
		return len(w.object.Status.Conditions) == 0 && !slices.ContainsFunc(w.pods, (*pod).live)
	case w.object.condition("ReplicaFailure", "True") != nil:
		return true
	case w.Kind == "DaemonSet":
		return w.object.Status.CurrentNumberScheduled < w.desired()
	default:
		return max(w.object.Status.Replicas, len(w.pods)) < w.desired()
	}
}

// refused explains pods that the API server would not admit.
func (x *exam) refused(w *workload) *Problem {
	if !x.shortOfPods(w) {
		return nil
	}
	creator := w.Entity
	if w.batch() {
		creator = Entity{"Job", w.Namespace, w.object.Name}
	} else if w.Kind == "Deployment" && len(w.revisions) > 0 {
		creator = w.revisions[0].Entity
	}
	failed, created := latest(x.events[creator], "FailedCreate"), latest(x.events[creator], "SuccessfulCreate")
	stated := cmp.Or(w.object.condition("ReplicaFailure", "True"), &condition{})
	if failed != nil && created != nil && created.Last.After(failed.Last) && stated.Type == "" {
		failed = nil
	}
	// The condition keeps the first refusal, and the event has the latest.
	message := cmp.Or(failed.text(), stated.Message)
	account := Entity{"ServiceAccount", w.Namespace, cmp.Or(submatch(noAccount, message), w.template.Spec.ServiceAccountName)}
	var problem *Problem
	switch m := overQuota.FindStringSubmatch(message); {
	case m != nil:
		problem = newProblem(namespaceEntity(w.Namespace), diagnose.FaultQuota, certain,
			"the ResourceQuota %s is exceeded, so %s gets no new pod: one asks for %s, with %s in use and a limit of %s",
			m[1], w.Name, m[2], amounts(m[3]), amounts(m[4])).
			next("Raise the quota (%s), or free some of it.", edit(Entity{"ResourceQuota", w.Namespace, m[1]})).affects(w.Entity)
	case containsAny(message, "failed quota", "usage per Container", "usage per Pod", "usage per PersistentVolumeClaim", "ratio per"):
		problem = newProblem(w.Entity, diagnose.FaultQuota, certain, "its resources break the namespace's quota or limit range: %s", quote(afterForbidden(message))).
			next("Set requests and limits that fit: %s.", edit(w.Entity))
	case noAccount.MatchString(message) && x.exists(account):
		return nil // made since, and the controller will try again
	case noAccount.MatchString(message), message == "" && account.Name != "" && x.absent(account):
		problem = newProblem(w.Entity, diagnose.FaultMissingReference, certain, "its serviceAccountName names the service account %s, which does not exist, so no pod can be created", account.Name).
			next("Correct the name (%s), or create it: %s.", edit(w.Entity), run(w.Namespace, "create", "serviceaccount", account.Name))
	case message == "" && stated.Type == "":
		return nil
	case message == "":
		problem = cmp.Or(x.quotaTooSmall(w), newProblem(w.Entity, diagnose.FaultDown, likely, "its controller fails to create pods").
			next("See why: %s.", run(w.Namespace, "describe", creator.String())))
	case strings.Contains(message, "failed calling webhook"):
		problem = x.webhookDown(w, message)
	case containsAny(message, "no PriorityClass", "RuntimeClass"):
		problem = newProblem(w.Entity, diagnose.FaultMissingReference, certain, "its pods name a class that does not exist: %s", quote(afterForbidden(message))).
			next("Create the class, or correct its name: %s.", edit(w.Entity))
	default:
		problem = newProblem(w.Entity, diagnose.FaultBadRelease, strong, "admission refuses its pods: %s", quote(afterForbidden(message))).
			next("Change the pod template to pass: %s.", edit(w.Entity))
	}
	if failed == nil {
		problem.fact(w.String(), "condition ReplicaFailure", stated.Message)
	}
	if w.readyPods() == 0 {
		x.addCallers(problem, w.services...)
	}
	return problem.fact(w.String(), "pods", fmt.Sprintf("%d of %d", len(w.pods), w.desired())).saw(failed).since(stated.LastTransitionTime.Time)
}

// quotaTooSmall does the quota's own sum for one more pod, where the refusal's words are gone.
func (x *exam) quotaTooSmall(w *workload) *Problem {
	one := &pod{Pod: &core.Pod{Spec: w.template.Spec}}
	for _, q := range x.quotas {
		for _, name := range sortedKeys(q.Status.Hard) {
			needed := request(one, core.ResourceName(strings.TrimPrefix(string(name), "requests.")))
			if name == core.ResourcePods || name == "count/pods" {
				needed = resource.MustParse("1")
			}
			if needed.IsZero() || q.Namespace != w.Namespace {
				continue
			}
			needed.Add(q.Status.Used[name])
			if needed.Cmp(q.Status.Hard[name]) > 0 {
				return quotaProblem(q, name, strong, "leaves no room for another pod of "+w.Name).affects(w.Entity)
			}
		}
	}
	return nil
}

// amounts drops the resource's name from "pods=10". Several resources keep theirs.
func amounts(text string) string {
	if _, amount, _ := strings.Cut(text, "="); !strings.Contains(text, ",") {
		return amount
	}
	return text
}

func afterForbidden(message string) string {
	if _, reason, found := strings.Cut(message, "is forbidden: "); found {
		return reason
	}
	return message
}

func (x *exam) webhookDown(w *workload, message string) *Problem {
	name, namespace, _ := strings.Cut(submatch(webhookService, message), ".")
	blamed := w.Entity
	if s := x.named[Entity{"Service", namespace, name}]; s != nil {
		blamed = s.blamed()
	} else if name != "" {
		blamed = Entity{"Service", namespace, name}
	}
	return newProblem(blamed, diagnose.FaultControlPlane, strong, "an admission webhook does not answer, so %s gets no new pod: %s", w.Name, quote(message)).
		next("Restore the webhook's server, or remove its registration: %s.", run("", "get", "validatingwebhookconfigurations,mutatingwebhookconfigurations")).affects(w.Entity)
}

// fullQuota blames a quota for an object that does not exist, if the namespace
// may hold no more of its kind. The refusal went to whoever tried, and left no event.
func (x *exam) fullQuota(missing Entity, resources ...string) *Problem {
	for _, q := range x.quotas {
		for _, name := range sortedKeys(q.Status.Hard) {
			hard, used := q.Status.Hard[name], q.Status.Used[name]
			if q.Namespace == missing.Namespace && slices.Contains(resources, strings.TrimPrefix(string(name), "count/")) && used.Cmp(hard) >= 0 {
				return quotaProblem(q, name, strong+0.05, "leaves no room "+toCreate(missing))
			}
		}
	}
	return nil
}

// unexposed finds a new workload that serves a port and has no Service, in a
// namespace that may hold no more Services.
func (x *exam) unexposed(w *workload) *Problem {
	serves := slices.ContainsFunc(w.template.Spec.Containers, func(c core.Container) bool { return len(c.Ports) > 0 })
	missing := Entity{"Service", w.Namespace, w.Name}
	if w.Kind != "Deployment" || w.object == nil || !serves || len(w.services) > 0 || !x.lately(w.object.CreationTimestamp.Time) || !x.absent(missing) {
		return nil
	}
	problem := x.fullQuota(missing, "services")
	if problem != nil {
		problem.affects(w.Entity).since(w.object.CreationTimestamp.Time).Strength = likely
	}
	return problem
}

// storageQuota is fullQuota for a claim, whose size is not known.
func (x *exam) storageQuota(missing Entity) *Problem {
	if problem := x.fullQuota(missing, "persistentvolumeclaims", "requests.storage"); problem != nil {
		return problem
	}
	for e := range x.claims {
		if e.Namespace == missing.Namespace && alike(e.Name, missing.Name) && !x.inUse(e) {
			return nil // the claim is there, and its name is misspelt
		}
	}
	// The claim is taken to be as large as the volumes around it, or as a usual one.
	size := resource.MustParse("10Gi")
	for _, v := range x.volumes {
		if ref := v.Spec.ClaimRef; (ref == nil || ref.Namespace == missing.Namespace) && v.Spec.Capacity.Storage().Cmp(size) > 0 {
			size = *v.Spec.Capacity.Storage()
		}
	}
	for _, q := range x.quotas {
		for _, name := range sortedKeys(q.Status.Hard) {
			needed := q.Status.Used[name].DeepCopy()
			needed.Add(size)
			if q.Namespace == missing.Namespace && strings.HasSuffix(string(name), "requests.storage") && needed.Cmp(q.Status.Hard[name]) > 0 {
				return quotaProblem(q, name, strong, "likely leaves no room "+toCreate(missing))
			}
		}
	}
	return nil
}

func (x *exam) inUse(claim Entity) bool {
	return slices.ContainsFunc(x.inNamespace[claim.Namespace], func(w *workload) bool {
		return slices.ContainsFunc(w.template.Spec.Volumes, func(v core.Volume) bool {
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name
		})
	})
}

func toCreate(missing Entity) string {
	return fmt.Sprintf("to create the %s %s, which does not exist", missing.Kind, missing.Name)
}

func quotaProblem(q *core.ResourceQuota, name core.ResourceName, strength float64, what string) *Problem {
	e, hard, used := Entity{"ResourceQuota", q.Namespace, q.Name}, q.Status.Hard[name], q.Status.Used[name]
	return newProblem(namespaceEntity(q.Namespace), diagnose.FaultQuota, strength,
		"the ResourceQuota %s %s: %s is at %s of the limit %s", q.Name, what, name, &used, &hard).
		next("Raise the quota (%s), then apply again what it refused.", edit(e)).
		fact(e.String(), "status.hard."+string(name), &hard).fact(e.String(), "status.used."+string(name), &used)
}
