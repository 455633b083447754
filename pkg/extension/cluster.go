package extension

import (
	"cmp"

	"go.starlark.net/starlark"
	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/config"
	"dekube/pkg/extension/script"
	"dekube/pkg/kube"
	"dekube/pkg/manifest"
	"dekube/pkg/override"
)

func (s *session) cluster() (_ *kube.Cluster, err error) {
	if s.preview == nil {
		s.preview, err = s.Preview()
	}
	return s.preview, err
}

// replacements leaves out the value of a Secret that a later step is yet to add.
func (s *session) replacements() config.Replacements {
	filled, _ := override.Replacements(s.Config, s.Objects)
	return filled
}

// showAliases gives, for each Service whose name is not its workload's, the service that it leads to.
func (s *session) showAliases() (starlark.Value, error) {
	cluster, err := s.cluster()
	if err != nil {
		return nil, err
	}
	aliases := map[string]string{}
	for _, service := range cluster.Services {
		name := service.Object.Name
		if target, _ := cluster.Resolve(service); target != nil && len(target.Backends) > 0 && target.Backends[0].Service != name {
			aliases[name] = cmp.Or(aliases[name], target.Backends[0].Service)
		}
	}
	return frozen(script.Dict(aliases)), nil
}

func (s *session) showSelectors() (starlark.Value, error) {
	byKey := keyed(s.Objects.Of("Service"))
	return frozen(script.NewTable(sortedKeys(byKey), func(key string) starlark.Value {
		o := byKey[key]
		spec := &s.Objects.Service(o.Namespace, o.Name).Spec
		ports := script.Field(s.showObject(o), "spec", "ports")
		if ports == starlark.None {
			ports = starlark.NewList(nil)
		}
		return frozen(script.Dict(map[string]any{
			"name": o.Name, "namespace": o.Namespace, "selector": spec.Selector, "ports": ports,
			"type": string(cmp.Or(spec.Type, corev1.ServiceTypeClusterIP)),
		}))
	})), nil
}

// keyed gives objects by name or, where several namespaces have the name, by namespace/name.
func keyed(objects []*manifest.Object) map[string]*manifest.Object {
	namesakes := map[string]int{}
	for _, o := range objects {
		namesakes[o.Name]++
	}
	byKey := make(map[string]*manifest.Object, len(objects))
	for _, o := range objects {
		if namesakes[o.Name] > 1 {
			byKey[o.Namespace+"/"+o.Name] = o
		} else {
			byKey[o.Name] = o
		}
	}
	return byKey
}

// namespaces are where an object goes that names none: to the objects being converted, or else to
// all workloads.
func (s *session) namespaces() []string {
	if s.homes != nil && s.ingress == nil {
		return s.homes
	}
	for _, objects := range []func() []*manifest.Object{
		func() []*manifest.Object { return s.subjects },
		func() []*manifest.Object { return s.Objects.Of(kube.WorkloadKinds...) },
	} {
		found := map[string]bool{}
		for _, o := range objects() {
			found[o.Namespace] = true
		}
		if delete(found, ""); len(found) > 0 {
			s.homes = sortedKeys(found)
			return s.homes
		}
	}
	return []string{corev1.NamespaceDefault}
}
