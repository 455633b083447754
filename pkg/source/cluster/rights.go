package cluster

import (
	"cmp"
	"context"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// rbac gives one of the resources for rights, which every server has.
func rbac(kind, name string, namespaced bool) *resource {
	return &resource{metav1.APIResource{Group: rbacv1.GroupName, Kind: kind, Name: name, Namespaced: namespaced}, rbacv1.SchemeGroupVersion.String()}
}

var (
	roleBindings    = rbac("RoleBinding", "rolebindings", true)
	clusterBindings = rbac("ClusterRoleBinding", "clusterrolebindings", false)
	clusterRoles    = rbac("ClusterRole", "clusterroles", false)
)

// addRights adds the bindings of the chosen workloads' accounts, and their roles, where the user may
// read them. The project's API server has Kubernetes' own already.
func (e *export) addRights(ctx context.Context) error {
	accounts := map[id]bool{}
	for _, it := range e.chosen {
		if template, _ := it.object.PodTemplate(); template != nil {
			accounts[id{accountKind, it.namespace, cmp.Or(template.Spec.ServiceAccountName, "default")}] = true
		}
	}
	var wanted []id
	for _, r := range []*resource{roleBindings, clusterBindings} {
		namespace := e.Namespace
		if !r.Namespaced {
			namespace = ""
		}
		items, err := e.api.list(ctx, r, namespace, e.progress.add)
		if err := unexpected(err); err != nil {
			return err
		}
		cleanAll(items)
		for _, it := range items {
			var binding rbacv1.RoleBinding
			if it.object == nil || builtIn(it) || it.object.Decode(&binding) != nil || !slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool {
				return s.Kind == rbacv1.ServiceAccountKind && accounts[id{accountKind, cmp.Or(s.Namespace, it.namespace), s.Name}]
			}) {
				continue
			}
			e.take(it)
			role := id{schema.GroupKind{Group: rbacv1.GroupName, Kind: binding.RoleRef.Kind}, it.namespace, binding.RoleRef.Name}
			if role.kind == clusterRoles.groupKind() {
				role.namespace = ""
			}
			wanted = append(wanted, role)
		}
	}
	slices.SortFunc(wanted, id.compare)
	if _, err := e.fetch(ctx, slices.Compact(wanted)); err != nil {
		return err
	}
	for _, role := range wanted {
		if it := e.items[role]; it != nil && it.object != nil && !builtIn(it) {
			e.take(it)
		}
	}
	return nil
}

func builtIn(it *item) bool {
	return it.object.Labels["kubernetes.io/bootstrapping"] == "rbac-defaults"
}
