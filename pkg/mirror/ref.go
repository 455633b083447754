package mirror

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is a namespaced kind, with the name of its resource in the API.
type Kind struct {
	schema.GroupVersionKind
	Resource string
}

// The kinds that are mirrored unless the user names more.
var (
	Secret    = Kind{schema.GroupVersionKind{Version: "v1", Kind: "Secret"}, "secrets"}
	ConfigMap = Kind{schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}, "configmaps"}
)

// String names the kind as kubectl does, as in "deployment.apps".
func (k Kind) String() string { return strings.ToLower(k.GroupKind().String()) }

// Plain tells whether the API server stores the kind just as it is sent, so that what it would do
// with a copy can be told without asking.
func (k Kind) Plain() bool { return k == Secret || k == ConfigMap }

// Ref is the place of one object.
type Ref struct {
	Kind            Kind
	Namespace, Name string
}

func (r Ref) String() string { return r.Kind.String() + " " + r.Namespace + "/" + r.Name }

// In returns the same name in another namespace.
func (r Ref) In(namespace string) Ref {
	r.Namespace = namespace
	return r
}

// Compare orders places by kind, namespace and name.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Kind.Kind, other.Kind.Kind), cmp.Compare(r.Kind.Group, other.Kind.Group),
		cmp.Compare(r.Namespace, other.Namespace), cmp.Compare(r.Name, other.Name))
}
