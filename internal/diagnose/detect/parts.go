package detect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"srelens/internal/analysis/attribution"
	"srelens/internal/analysis/metric"
	"srelens/internal/analysis/stats"
	"srelens/internal/diagnose/observed"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// withParts adds the label values that explain a change, where the series' parts were read.
func withParts(f Finding, frame observed.Frame) Finding {
	s := f.Curve.Series
	if len(s.Parts.Data) == 0 {
		return f
	}
	cut, ok := attribution.Confine(partsOf(frame, s, f.Falls))
	operation := cut.Labels.First(metric.OperationLabels...)
	// Traffic that moves to a new pod or version is a rollout, not a surge.
	if !ok || s.Role == metric.Traffic && len(placeOf(cut.Labels)) > 0 && operation == "" {
		return f
	}
	f.Labels, f.Operation = cut.Labels, operation
	what, share := Describe(cut.Labels), evidence.Ratio.Format(cut.Share)
	inside := observed.Tally{}
	for _, part := range s.Parts.Data {
		if cut.Holds(part.Labels) {
			inside.Add(part.Points)
		}
	}
	pair := frame.Split(inside.Points(), s.Step)
	from, to := stats.Median(observed.Values(pair[observed.Before])), stats.Median(observed.Values(pair[observed.During]))
	// A surge says more than its effect on the service's total, unless it is too brief to move the median.
	if f.Symptom == Surge && to > from {
		f.Quantity, f.Before, f.During, f.Labels = "requests with "+what, from, to, nil
		if f.Strength >= Notable/2 {
			f.Strength = max(f.Strength, strength(0, stats.Doublings(from, to, to/1000)))
		}
		f.Evidence = []*evidence.Evidence{charted(telemetry.Metrics, s.Parts.Meta, s.Quantity, s.Unit, what, inside.Points())}
		return f
	}
	f.Evidence = append(f.Evidence, cite(telemetry.Metrics, s.Parts.Meta, fmt.Sprintf("%s: %s of the change in %s is in %s.", s.Owner.Name, share, s.Quantity, what)))
	return f
}

// partsOf gives each series' mean in the baseline and its growth. A series that
// is absent counts as zero, so one that appears or vanishes is a change.
func partsOf(f observed.Frame, s *observed.Series, falls bool) []attribution.Part {
	steps := f.Split(s.Points, s.Step)
	var parts []attribution.Part
	for _, series := range s.Parts.Data {
		var mean [2]float64
		for side, points := range f.Split(series.Points, s.Step) {
			mean[side] = telemetry.Series{Points: points}.Sum() / float64(max(1, len(steps[side])))
		}
		p := attribution.Part{Labels: maps.Clone(series.Labels), Volume: mean[observed.Before], Excess: mean[observed.During] - mean[observed.Before]}
		if falls {
			p.Excess = -p.Excess
		}
		if s.Requests != nil && !metric.Failed(series.Labels) {
			p.Excess = 0
		}
		// That failures have a failing status explains nothing.
		maps.DeleteFunc(p.Labels, func(name, value string) bool {
			return (telemetry.Labels{name: value}).First(metric.StatusLabels...) != ""
		})
		parts = append(parts, p)
	}
	return parts
}

// Describe words the labels that say most: the operation and the narrowest
// place where there are any, and else the first two.
func Describe(labels telemetry.Labels) string {
	names := slices.Sorted(maps.Keys(labels))
	var chosen []string
	for _, wanted := range [][]string{metric.OperationLabels, slices.Concat(metric.PodLabels, metric.VersionLabels, metric.NodeLabels, metric.ZoneLabels)} {
		if value := labels.First(wanted...); value != "" {
			chosen = append(chosen, names[slices.IndexFunc(names, func(name string) bool { return labels[name] == value })])
		}
	}
	if len(chosen) == 0 {
		chosen = names[:min(2, len(names))]
	}
	pairs := make([]string, len(chosen))
	for i, name := range chosen {
		pairs[i] = fmt.Sprintf("%s=%q", name, labels[name])
	}
	return strings.Join(pairs, " and ")
}

// withReasons adds why Kubernetes says the containers ended.
func withReasons(f Finding) Finding {
	s := f.Curve.Series
	f.Message = commonest(s.Reasons.Data)
	if f.Message != "" {
		summary := fmt.Sprintf("%s: %.0f of its containers last ended as %s.", f.Name, s.Reasons.Data[f.Message], f.Message)
		f.Evidence = append(f.Evidence, cite(telemetry.Metrics, s.Reasons.Meta, summary))
	}
	return f
}

// placeOf keeps the labels that say where a process runs, and which build it is.
func placeOf(resource telemetry.Labels) telemetry.Labels {
	place := telemetry.Labels{}
	for _, names := range [][]string{metric.PodLabels, metric.NodeLabels, metric.ZoneLabels, metric.VersionLabels} {
		if value := resource.First(names...); value != "" {
			place[names[0]] = value
		}
	}
	return place
}

// commonest returns the key with the highest count.
func commonest[V cmp.Ordered](counts map[string]V) string {
	if len(counts) == 0 {
		return ""
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return cmp.Compare(counts[a], counts[b]) })
}
