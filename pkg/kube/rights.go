package kube

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"dekube/pkg/manifest"
)

// Rights is what the input's roles and bindings grant.
type Rights struct {
	// Bindings are in the order of their objects.
	Bindings []*Binding

	objects      *manifest.Set
	clusterRoles map[string]*rbacv1.ClusterRole
	bySubject    map[string][]*Binding
}

// Binding is a RoleBinding or a ClusterRoleBinding.
type Binding struct {
	Object   *manifest.Object
	Subjects []rbacv1.Subject
	Role     rbacv1.RoleRef
	// Parts names the ClusterRoles that a controller would gather into its role.
	Parts []string

	rules []rbacv1.PolicyRule
	// unknown is set if the role is neither in the input nor on every cluster.
	unknown bool
}

const aggregateTo = "rbac.authorization.k8s.io/aggregate-to-"

// builtInRoles stands for the roles that every API server has. Of their rules, it has only enough
// to answer the questions that are asked here.
func builtInRoles() map[string]*rbacv1.ClusterRole {
	allow := func(verb string) []rbacv1.PolicyRule {
		return []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{verb}}}
	}
	roles := map[string]*rbacv1.ClusterRole{"cluster-admin": {Rules: allow("*")}}
	for name, of := range map[string]struct{ verb, partOf string }{"view": {"get", "edit"}, "edit": {"*", "admin"}, "admin": {"*", ""}} {
		own := map[string]string{aggregateTo + name: "true"}
		roles["system:aggregate-to-"+name] = &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Labels: own}, Rules: allow(of.verb)}
		roles[name] = &rbacv1.ClusterRole{AggregationRule: &rbacv1.AggregationRule{ClusterRoleSelectors: []metav1.LabelSelector{{MatchLabels: own}}}}
		if of.partOf != "" {
			roles[name].Labels = map[string]string{aggregateTo + of.partOf: "true"}
		}
	}
	return roles
}

// AccountUser is the name under which the API server knows a service account.
func AccountUser(namespace, account string) string {
	return "system:serviceaccount:" + namespace + ":" + account
}

func newRights(objects *manifest.Set) *Rights {
	r := &Rights{objects: objects, bySubject: map[string][]*Binding{}}
	for _, o := range objects.Of("RoleBinding", "ClusterRoleBinding") {
		b := &Binding{Object: o}
		switch v := o.Value.(type) {
		case *rbacv1.RoleBinding:
			b.Subjects, b.Role = v.Subjects, v.RoleRef
		case *rbacv1.ClusterRoleBinding:
			b.Subjects, b.Role = v.Subjects, v.RoleRef
		}
		r.resolve(b)
		r.Bindings = append(r.Bindings, b)
		for _, s := range b.Subjects {
			if s.Kind == rbacv1.ServiceAccountKind {
				s.Name = AccountUser(cmp.Or(s.Namespace, o.Namespace), s.Name)
			}
			r.bySubject[s.Name] = append(r.bySubject[s.Name], b)
		}
	}
	return r
}

// decodeRole gives no rules for a role that the API server would refuse.
func decodeRole(o *manifest.Object) *rbacv1.ClusterRole {
	role := &rbacv1.ClusterRole{}
	if o.Decode(role) != nil {
		return &rbacv1.ClusterRole{}
	}
	return role
}

func (r *Rights) resolve(b *Binding) {
	if b.Role.Kind != "ClusterRole" {
		o := r.objects.Get("Role."+rbacv1.GroupName, b.Object.Namespace, b.Role.Name)
		if b.unknown = o == nil; o != nil {
			b.rules = decodeRole(o).Rules
		}
		return
	}
	if r.clusterRoles == nil {
		r.clusterRoles = builtInRoles()
		for _, o := range r.objects.Of("ClusterRole." + rbacv1.GroupName) {
			r.clusterRoles[o.Name] = decodeRole(o)
		}
	}
	switch name := b.Role.Name; {
	case r.clusterRoles[name] != nil:
		r.gather(b, r.clusterRoles[name])
		slices.Sort(b.Parts)
	case strings.HasPrefix(name, "system:openshift:"):
	case strings.HasPrefix(name, "system:"): // Such as system:auth-delegator.
		b.rules = r.clusterRoles["system:aggregate-to-view"].Rules
	default:
		b.unknown = true
	}
}

func (r *Rights) gather(b *Binding, role *rbacv1.ClusterRole) {
	if b.rules = append(b.rules, role.Rules...); role.AggregationRule == nil {
		return
	}
	for _, written := range role.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&written)
		for name, part := range r.clusterRoles {
			if err == nil && name != b.Role.Name && selector.Matches(labels.Set(part.Labels)) && !slices.Contains(b.Parts, name) {
				b.Parts = append(b.Parts, name)
				r.gather(b, part)
			}
		}
	}
}

// find gives the first binding of a pod's account that a test accepts, or nil.
func (r *Rights) find(pod *Pod, accept func(*Binding) bool) *Binding {
	for _, subject := range []string{AccountUser(pod.Namespace, pod.ServiceAccount()), "system:serviceaccounts:" + pod.Namespace, "system:serviceaccounts"} {
		if i := slices.IndexFunc(r.bySubject[subject], accept); i >= 0 {
			return r.bySubject[subject][i]
		}
	}
	return nil
}

// matters tells whether a binding grants anything that the pod itself would use. Pod security
// policies, and OpenShift's kin of them, only let a pod be admitted.
func (b *Binding) matters() bool {
	return slices.ContainsFunc(b.rules, func(rule rbacv1.PolicyRule) bool {
		return len(rule.NonResourceURLs) > 0 || slices.ContainsFunc(rule.Resources, func(resource string) bool {
			return resource != "podsecuritypolicies" && resource != "securitycontextconstraints"
		})
	})
}

// creates gives a test for the right to create objects of some resources in one API group.
func creates(group string, resources ...string) func(*Binding) bool {
	covers := func(list []string, wanted ...string) bool {
		return slices.ContainsFunc(list, func(item string) bool { return item == "*" || slices.Contains(wanted, item) })
	}
	return func(b *Binding) bool {
		return slices.ContainsFunc(b.rules, func(rule rbacv1.PolicyRule) bool {
			return covers(rule.APIGroups, group) && covers(rule.Resources, resources...) && covers(rule.Verbs, "create")
		})
	}
}

func (b *Binding) String() string { return b.Object.Kind + " " + b.Object.Name }
