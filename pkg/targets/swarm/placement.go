package swarm

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"dekube/pkg/model"
	"dekube/pkg/report"
)

var needsLabel = report.Code{
	ID: "swarm-node-label", Severity: report.Note,
	Title:  "A service runs only on nodes that have a label",
	Remedy: "Give nodes the label with: docker node update --label-add KEY=VALUE NODE",
}

// pinLabel marks the one node that holds a stack's local volumes.
func pinLabel(project *model.Project) string { return "dekube." + project.Name + ".data" }

// Pin is the constraint that keeps a service on the node that holds the stack's local volumes.
func Pin(project *model.Project) string { return "node.labels." + pinLabel(project) + " == true" }

// OnManager is the constraint for a node of the control plane.
const OnManager = "node.role == manager"

// attributes are the well-known labels of nodes that Swarm has as attributes.
var attributes = map[string]string{
	corev1.LabelHostname: "node.hostname", "metadata.name": "node.hostname",
	corev1.LabelOSStable: "node.platform.os", "beta.kubernetes.io/os": "node.platform.os",
	corev1.LabelArchStable: "node.platform.arch", "beta.kubernetes.io/arch": "node.platform.arch",
	"node-role.kubernetes.io/control-plane": "node.role", "node-role.kubernetes.io/master": "node.role",
}

var (
	architectures = map[string]string{"amd64": "x86_64", "arm64": "aarch64"}
	constraint    = regexp.MustCompile(`^[\w.-]+ [=!]= [\w.-]+$`)
)

// attribute gives Swarm's name for a node's label. It takes no slash in one.
func attribute(key string) string {
	return cmp.Or(attributes[key], "node.labels."+strings.ReplaceAll(key, "/", "."))
}

func (p *pod) placement() (placement model.Placement) {
	add := func(field, key, operator, value string) {
		name := attribute(key)
		switch name {
		case "node.role":
			value = "manager"
		case "node.platform.arch":
			value = cmp.Or(architectures[value], value)
		}
		text := name + " " + operator + " " + cmp.Or(value, "true")
		if !constraint.MatchString(text) {
			p.Warn(lost, field, "%q is not a constraint", text)
			return
		}
		if strings.HasPrefix(name, "node.labels.") && operator == "==" {
			p.Warn(needsLabel, field, "%s", text)
		}
		placement.Constraints = append(placement.Constraints, text)
	}
	if p.Spec.NodeName != "" {
		add("nodeName", corev1.LabelHostname, "==", p.Spec.NodeName)
	}
	for _, key := range slices.Sorted(maps.Keys(p.Spec.NodeSelector)) {
		add("nodeSelector", key, "==", p.Spec.NodeSelector[key])
	}
	affinity := ptr.Deref(p.Spec.Affinity, corev1.Affinity{})
	p.nodeAffinity(ptr.Deref(affinity.NodeAffinity, corev1.NodeAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution, add)
	if len(ptr.Deref(affinity.PodAffinity, corev1.PodAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution) > 0 {
		p.Warn(lost, "affinity.podAffinity", "tasks cannot be placed beside those of another service")
	}
	for _, term := range ptr.Deref(affinity.PodAntiAffinity, corev1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution {
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		switch own := err == nil && selector.Matches(labels.Set(p.Labels)); {
		case own && term.TopologyKey == corev1.LabelHostname && replicated(p.Pod.Pod) && p.stage == nil && !p.hasLocalClaim():
			placement.MaxPerNode = "1"
		case !own || p.Workload.Replicas > 1:
			p.Warn(lost, "affinity.podAntiAffinity", "tasks may share a node")
		}
	}
	for _, spread := range p.Spec.TopologySpreadConstraints {
		// Swarm spreads over nodes by itself.
		if name := attribute(spread.TopologyKey); strings.HasPrefix(name, "node.labels.") {
			placement.Preferences = append(placement.Preferences, model.Preference{Spread: name})
		}
	}
	slices.Sort(placement.Constraints)
	placement.Constraints = slices.Compact(placement.Constraints)
	return placement
}

// nodeAffinity takes what can be said without an "or".
func (p *pod) nodeAffinity(required *corev1.NodeSelector, add func(field, key, operator, value string)) {
	const field = "affinity.nodeAffinity"
	if required == nil || len(required.NodeSelectorTerms) == 0 {
		return
	}
	if len(required.NodeSelectorTerms) > 1 {
		p.Warn(lost, field, "a constraint cannot offer several terms")
		return
	}
	term := required.NodeSelectorTerms[0]
	for _, r := range slices.Concat(term.MatchExpressions, term.MatchFields) {
		isRole := attribute(r.Key) == "node.role"
		switch {
		case r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1:
			add(field, r.Key, "==", r.Values[0])
		case r.Operator == corev1.NodeSelectorOpNotIn:
			for _, value := range r.Values {
				add(field, r.Key, "!=", value)
			}
		case r.Operator == corev1.NodeSelectorOpExists && isRole:
			add(field, r.Key, "==", "")
		case r.Operator == corev1.NodeSelectorOpDoesNotExist && isRole:
			add(field, r.Key, "!=", "")
		default:
			p.Warn(lost, field, "a constraint cannot say %s %s %v", r.Key, r.Operator, r.Values)
		}
	}
}
