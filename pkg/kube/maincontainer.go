package kube

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// mainContainer gives the index of the container whose service has the workload's name. The lock
// keeps the choice, since overrides and users' scripts name that service.
func (b *builder) mainContainer(w *Workload) int {
	containers := w.Template.Spec.Containers
	named := func(name string) int {
		return slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name })
	}
	key, main := w.Object.Namespace+"/"+strings.ToLower(w.Object.Kind)+"/"+w.Object.Name, -1
	if b.Lock != nil {
		if b.Lock.MainContainers == nil { // The file has the key, and nothing under it.
			b.Lock.MainContainers = map[string]string{}
		}
		if main = named(b.Lock.MainContainers[key]); main < 0 && b.Lock.Upgraded {
			main = 0
		}
	}
	if main < 0 && len(containers) > 1 {
		if main = named(w.Template.Annotations["kubectl.kubernetes.io/default-container"]); main < 0 {
			main = b.servedContainer(w)
		}
	}
	if main = max(main, 0); b.Lock != nil {
		b.Lock.MainContainers[key] = containers[main].Name
	}
	return main
}

// servedContainer gives the first container that a Service leads to, or -1. A Service with the
// workload's own name counts by its first port, and before others, which are often for metrics.
func (b *builder) servedContainer(w *Workload) int {
	containers, first := w.Template.Spec.Containers, -1
	serving := func(port corev1.ServicePort) int {
		target := port.TargetPort
		if target.IntVal == 0 && target.StrVal == "" {
			target = intstr.FromInt32(port.Port)
		}
		declaring := slices.IndexFunc(containers, func(c corev1.Container) bool {
			return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool {
				return p.ContainerPort == target.IntVal || p.Name != "" && p.Name == target.StrVal
			})
		})
		return max(declaring, 0) // A container need not declare its ports.
	}
	for _, s := range b.servicesSelecting(w.Object.Namespace, newPod(w, 0).Labels) {
		for _, port := range s.Spec.Ports {
			if s.Name == w.Object.Name {
				return serving(port)
			}
			if i := serving(port); first < 0 || i < first {
				first = i
			}
		}
	}
	return first
}

func (b *builder) servicesSelecting(namespace string, labels map[string]string) (found []*corev1.Service) {
	if b.selecting == nil {
		b.selecting = map[label][]*corev1.Service{}
		for _, o := range b.Objects.Of("Service") {
			s := b.Objects.Service(o.Namespace, o.Name)
			if len(s.Spec.Selector) == 0 {
				continue
			}
			// Filing it under its rarest label keeps each list short.
			under := func(key string) label { return label{o.Namespace, key, s.Spec.Selector[key]} }
			rarest := under(slices.MinFunc(slices.Collect(maps.Keys(s.Spec.Selector)), func(x, y string) int {
				return cmp.Compare(len(b.selecting[under(x)]), len(b.selecting[under(y)]))
			}))
			b.selecting[rarest] = append(b.selecting[rarest], s)
		}
	}
	for key, value := range labels {
		for _, s := range b.selecting[label{namespace, key, value}] {
			if selects(s.Spec.Selector, labels) {
				found = append(found, s)
			}
		}
	}
	return found
}
