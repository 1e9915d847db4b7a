package cluster

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"srelens/internal/diagnose"
)

var claimNotFound = regexp.MustCompile(`persistentvolumeclaim "([^"]+)" not found`)

// claimProblem explains a pod that waits for a volume. It returns nil while one is being provisioned.
func (x *exam) claimProblem(p *pod, verdict string) *Problem {
	w := p.workload
	for _, v := range p.Spec.Volumes {
		if v.PersistentVolumeClaim == nil {
			continue
		}
		e := Entity{"PersistentVolumeClaim", p.Namespace, v.PersistentVolumeClaim.ClaimName}
		var problem *Problem
		switch claim := x.claims[e]; {
		case claim == nil && (x.absent(e) || submatch(claimNotFound, verdict) == e.Name):
			problem = x.storageQuota(e)
			if problem == nil {
				problem = newProblem(w.Entity, diagnose.FaultVolume, certain, "the volume %s names the PersistentVolumeClaim %s, which does not exist", v.Name, e.Name).
					next("Create the claim, or correct claimName: %s.", edit(w.Entity))
			}
		case claim == nil:
		case claim.DeletionTimestamp != nil:
			problem = newProblem(w.Entity, diagnose.FaultVolume, certain, "its claim %s is being deleted", e.Name).next("Create the claim again once it is gone.")
		case claim.Status.Phase == core.ClaimBound:
			problem = x.volumeOutOfReach(p, claim, verdict)
		default:
			problem = x.unbound(w, e, claim)
		}
		if problem != nil {
			return problem.fact(p.String(), "volumes["+v.Name+"].claimName", e.Name)
		}
	}
	return nil
}

func (x *exam) volumeOutOfReach(p *pod, claim *core.PersistentVolumeClaim, verdict string) *Problem {
	if !containsAny(verdict, "volume node affinity", "PersistentVolume's node affinity", "volume zone") {
		return nil
	}
	rule := "to other nodes"
	if i := slices.IndexFunc(x.volumes, func(v *core.PersistentVolume) bool { return v.Name == claim.Spec.VolumeName }); i >= 0 {
		affinity := x.volumes[i].Spec.NodeAffinity
		if affinity != nil && affinity.Required != nil {
			homes := slices.DeleteFunc(slices.Clone(x.nodes), func(n *core.Node) bool { return !admits(affinity.Required, n) })
			if len(homes) > 0 && !slices.ContainsFunc(homes, func(n *core.Node) bool { return x.nodeFault(n) == nil }) {
				return x.nodeFault(homes[0])
			}
			terms, _ := describeTerms(affinity.Required)
			rule = fmt.Sprintf("to %s (nodes: %s)", terms, series(nodeNames(homes)))
		}
	}
	return newProblem(p.workload.Entity, diagnose.FaultVolume, certain, "the node affinity of its volume %s ties it %s, where the pod cannot run", claim.Spec.VolumeName, rule).
		next("Let the pod run where the volume is (%s), or move the data.", edit(p.workload.Entity))
}

func (x *exam) unbound(w *workload, e Entity, claim *core.PersistentVolumeClaim) *Problem {
	class := ""
	if claim.Spec.StorageClassName != nil {
		class = *claim.Spec.StorageClassName
	}
	classEntity, failed := Entity{Kind: "StorageClass", Name: class}, latest(x.events[e], "ProvisioningFailed")
	provisioner := x.field(classEntity, "provisioner").Str
	ofClass := slices.ContainsFunc(x.volumes, func(v *core.PersistentVolume) bool { return v.Spec.StorageClassName == class })
	unknownClass := class != "" && (x.absent(classEntity) || strings.Contains(failed.text(), `"`+class+`" not found`))
	pending := func(format string, args ...any) *Problem {
		return newProblem(w.Entity, diagnose.FaultVolume, certain, "its claim %s is not bound: "+format, append([]any{e.Name}, args...)...).
			next("Create a volume that fits, or create the claim again to fit one: %s.", run(e.Namespace, "describe", "pvc/"+e.Name))
	}
	var problem *Problem
	switch {
	case claim.Status.Phase == core.ClaimLost:
		problem = pending("its volume %s is gone", claim.Spec.VolumeName)
	case unknownClass && !ofClass:
		var classes []string
		for _, o := range x.Objects["StorageClass"] {
			classes = append(classes, o.Name)
		}
		problem = pending("it asks for the storage class %s, which does not exist (there are: %s)", class, series(classes)).
			next("Create the claim again with a storageClassName that exists: %s.", run("", "get", "storageclass"))
	case failed != nil && !unknownClass && (failed.Count > 2 || x.age(failed.First) > mountPatience):
		problem = pending("provisioning fails: %s", quote(failed.Message)).next("Check the provisioner %s.", provisioner)
	case class != "" && !unknownClass && provisioner != "kubernetes.io/no-provisioner" && claim.Spec.VolumeName == "":
		if x.age(claim.CreationTimestamp.Time) < 2*mountPatience {
			return nil
		}
		problem = pending("the provisioner %s of the storage class %s has made no volume", provisioner, class).next("Check that the provisioner runs.")
	case !x.complete("PersistentVolume") || len(x.volumes) == 0:
		problem = pending("no PersistentVolume is available for it")
	default:
		nearest := slices.MinFunc(x.volumes, func(a, b *core.PersistentVolume) int {
			return cmp.Or(len(misfits(claim, a))-len(misfits(claim, b)), cmp.Compare(a.Status.Phase, b.Status.Phase))
		})
		reasons := misfits(claim, nearest)
		if len(reasons) == 0 {
			return x.fitsElsewhere(w, nearest)
		}
		problem = pending("%s", strings.Join(reasons, "; ")).fact("pv/"+nearest.Name, "status.phase", nearest.Status.Phase)
	}
	return problem.fact("pvc/"+e.Name, "status.phase", claim.Status.Phase).saw(cmp.Or(failed, latest(x.events[e], "FailedBinding")))
}

// fitsElsewhere explains a claim that a volume would satisfy, but for where that volume is.
func (x *exam) fitsElsewhere(w *workload, v *core.PersistentVolume) *Problem {
	if v.Spec.NodeAffinity == nil || v.Spec.NodeAffinity.Required == nil {
		return nil
	}
	terms, _ := describeTerms(v.Spec.NodeAffinity.Required)
	return newProblem(w.Entity, diagnose.FaultVolume, strong, "the node affinity of the volume %s ties it to %s, where the pod cannot run", v.Name, terms).
		next("Let the pod run where the volume is: %s.", edit(w.Entity)).fact("pv/"+v.Name, "spec.nodeAffinity", terms)
}

// misfits lists why the volume controller does not bind a claim to a volume.
func misfits(claim *core.PersistentVolumeClaim, v *core.PersistentVolume) (reasons []string) {
	add := func(format string, args ...any) { reasons = append(reasons, fmt.Sprintf(format, args...)) }
	want := claim.Spec
	if want.VolumeName != "" && want.VolumeName != v.Name {
		add("it asks for the volume %s, which does not exist", want.VolumeName)
	}
	switch ref := v.Spec.ClaimRef; {
	case v.Status.Phase == core.VolumeReleased && ref != nil:
		add("the volume %s is released, but still bound to the deleted claim %s", v.Name, ref.Name)
	case ref != nil && (ref.Name != claim.Name || ref.Namespace != claim.Namespace):
		add("the volume %s is already bound to the claim %s, which occupies it", v.Name, ref.Name)
	}
	if class := *cmp.Or(want.StorageClassName, new("")); class != v.Spec.StorageClassName {
		add("it asks for the storage class %s, and the volume %s has %s", cmp.Or(class, "none"), v.Name, cmp.Or(v.Spec.StorageClassName, "none"))
	}
	if size, have := want.Resources.Requests.Storage(), v.Spec.Capacity.Storage(); size.Cmp(*have) > 0 {
		add("it requests %s, and the volume %s has a capacity of %s", size, v.Name, have)
	}
	if slices.ContainsFunc(want.AccessModes, func(m core.PersistentVolumeAccessMode) bool { return !slices.Contains(v.Spec.AccessModes, m) }) {
		add("it asks for the access mode %s, and the volume %s offers %s", series(want.AccessModes), v.Name, series(v.Spec.AccessModes))
	}
	if want.Selector != nil && !selects(want.Selector, v.Labels) {
		add("its selector asks for %s, and the volume %s has the labels %s", meta.FormatLabelSelector(want.Selector), v.Name, cmp.Or(pairs(v.Labels), "none"))
	}
	if want.VolumeMode != nil && v.Spec.VolumeMode != nil && *want.VolumeMode != *v.Spec.VolumeMode {
		add("it asks for the volume mode %s, and the volume %s has %s", *want.VolumeMode, v.Name, *v.Spec.VolumeMode)
	}
	return reasons
}

func selects(s *meta.LabelSelector, have map[string]string) bool {
	selector, err := meta.LabelSelectorAsSelector(s)
	return err == nil && selector.Matches(labels.Set(have))
}
