package kube

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"dekube/pkg/report"
)

// NodeName is the name of the one node that every pod runs on.
const NodeName = "dekube"

var assumedCapacity = report.Code{
	ID: "limit-assumed", Severity: report.Note,
	Title:  "A container asks for a limit that it does not have, where Kubernetes would give the node's capacity",
	Remedy: "Set the limit, if the value matters.",
}

// NodeCapacity stands in for the machine's, which the output must not depend on.
func NodeCapacity() corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("2"), corev1.ResourceMemory: resource.MustParse("4Gi"), corev1.ResourceEphemeralStorage: resource.MustParse("20Gi"),
	}
}

// ServiceAccount is the name of the account that the pod runs as.
func (p *Pod) ServiceAccount() string {
	return cmp.Or(p.Spec.ServiceAccountName, p.Spec.DeprecatedServiceAccount, "default")
}

func (b *builder) fieldValue(pod *Pod, field, path string) (string, error) {
	switch path {
	case "metadata.name":
		return pod.Name, nil
	case "metadata.namespace":
		return pod.Namespace, nil
	case "metadata.uid":
		return UID("Pod", pod.Namespace, pod.Name), nil
	case "metadata.labels":
		return formatMap(pod.Labels), nil
	case "metadata.annotations":
		return formatMap(pod.Annotations), nil
	case "spec.nodeName", "spec.host":
		return cmp.Or(pod.Spec.NodeName, NodeName), nil
	case "spec.serviceAccountName":
		return pod.ServiceAccount(), nil
	case "status.podIP", "status.podIPs":
		return b.Node.PodIP(pod)
	case "status.hostIP", "status.hostIPs":
		return b.Node.HostIP(pod), nil
	}
	if start, closed := strings.CutSuffix(path, "']"); closed {
		switch collection, key, _ := strings.Cut(start, "['"); collection {
		case "metadata.labels":
			return pod.Labels[key], nil
		case "metadata.annotations":
			return pod.Annotations[key], nil
		}
	}
	return "", cannot(field, "the downward API has no field %q", path)
}

// formatMap writes labels or annotations as the kubelet does in a file.
func formatMap(m map[string]string) string {
	lines := make([]string, 0, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		lines = append(lines, fmt.Sprintf("%s=%q", key, m[key]))
	}
	return strings.Join(lines, "\n")
}

// Limit gives a container's limit on a resource, or else its pod's. It is zero if neither has one.
func (p *Pod) Limit(c *corev1.Container, name corev1.ResourceName) resource.Quantity {
	limit := c.Resources.Limits[name]
	if limit.IsZero() && p.Spec.Resources != nil {
		return p.Spec.Resources.Limits[name]
	}
	return limit
}

// resourceValue gives a limit or a request in units of the divisor, rounded up. c may be nil.
func (b *builder) resourceValue(pod *Pod, c *Container, field string, ref *corev1.ResourceFieldSelector) (string, error) {
	var container *corev1.Container
	if ref.ContainerName == "" && c != nil {
		container = c.Container
	}
	for _, list := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		if i := slices.IndexFunc(list, func(c corev1.Container) bool { return c.Name == ref.ContainerName }); i >= 0 {
			container = &list[i]
		}
	}
	if container == nil {
		return "", cannot(field, "it asks for the resources of container %q, which the pod does not have", ref.ContainerName)
	}
	kind, rest, _ := strings.Cut(ref.Resource, ".")
	name := corev1.ResourceName(rest)
	var amount resource.Quantity
	switch kind {
	case "requests":
		var set bool
		if amount, set = container.Resources.Requests[name]; !set {
			amount = container.Resources.Limits[name] // The API server's default.
		}
	case "limits":
		amount = pod.Limit(container, name)
		if capacity, known := NodeCapacity()[name]; known && amount.IsZero() {
			amount = capacity
			pod.Diagnose(b.Report, assumedCapacity, field, "%s is given as %s", ref.Resource, &capacity)
		}
	default:
		return "", cannot(field, "the downward API has no resource %q", ref.Resource)
	}
	divisor := ref.Divisor
	if divisor.IsZero() {
		divisor = resource.MustParse("1")
	}
	value, unit := amount.Value(), divisor.Value()
	if name == corev1.ResourceCPU {
		value, unit = amount.MilliValue(), divisor.MilliValue()
	}
	if unit <= 0 {
		return "", cannot(field, "its divisor must be positive")
	}
	return strconv.FormatInt((value+unit-1)/unit, 10), nil
}
