package cluster

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"dekube/pkg/manifest"
	"dekube/pkg/report"
)

// The kinds of Kubernetes itself that an export knows.
var (
	configMapKind     = schema.GroupKind{Kind: "ConfigMap"}
	secretKind        = schema.GroupKind{Kind: "Secret"}
	claimKind         = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	serviceKind       = schema.GroupKind{Kind: "Service"}
	endpointsKind     = schema.GroupKind{Kind: "Endpoints"}
	accountKind       = schema.GroupKind{Kind: "ServiceAccount"}
	podKind           = schema.GroupKind{Kind: "Pod"}
	deploymentKind    = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	replicaSetKind    = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	ingressKind       = schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}
	endpointSliceKind = schema.GroupKind{Group: "discovery.k8s.io", Kind: "EndpointSlice"}

	workloadKinds = []schema.GroupKind{
		deploymentKind, replicaSetKind, podKind, {Kind: "ReplicationController"},
		{Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "DaemonSet"}, {Group: "batch", Kind: "Job"}, {Group: "batch", Kind: "CronJob"},
	}
)

type id struct {
	kind            schema.GroupKind
	namespace, name string
}

func (i id) subject() report.Subject {
	return report.Subject{Kind: i.kind.Kind, Namespace: i.namespace, Name: i.name}
}

func (i id) compare(other id) int {
	return cmp.Or(cmp.Compare(i.kind.Kind, other.kind.Kind), cmp.Compare(i.kind.Group, other.kind.Group),
		cmp.Compare(i.namespace, other.namespace), cmp.Compare(i.name, other.name))
}

// item is an object as the server has it. Most Pods and ReplicaSets are never decoded any further.
type item struct {
	id
	apiVersion string
	raw        []byte
	// owner is the controller, if there is one.
	owner   *id
	leaving bool

	// object is the cleaned object, unless fault says why there is none.
	object *manifest.Object
	fault  error
	chosen bool
}

func newItem(r *resource, raw []byte) (*item, error) {
	var header struct {
		Metadata struct {
			Namespace, Name, DeletionTimestamp string
			OwnerReferences                    []metav1.OwnerReference
		}
	}
	if err := json.Unmarshal(raw, &header); err != nil {
		return nil, err
	}
	meta := header.Metadata
	it := &item{id: id{r.groupKind(), meta.Namespace, meta.Name}, apiVersion: r.apiVersion, raw: raw, leaving: meta.DeletionTimestamp != ""}
	for _, ref := range meta.OwnerReferences {
		owner := id{schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), meta.Namespace, ref.Name}
		// Some operators do not mark themselves as the controller. A workload always does.
		if ref.Controller != nil && *ref.Controller || it.owner == nil && !slices.Contains(workloadKinds, owner.kind) {
			it.owner = &owner
		}
	}
	return it, nil
}

func (it *item) isWorkload() bool { return slices.Contains(workloadKinds, it.kind) }

// isCustom tells whether the kind is not one of Kubernetes itself.
func isCustom(kind schema.GroupKind) bool {
	return strings.Contains(kind.Group, ".") && (!strings.HasSuffix(kind.Group, ".k8s.io") || kind.Group == gatewayGroup)
}

// madeBy gives the workload that would make this one again, or nil.
func (e *export) madeBy(it *item) *item {
	if it.owner == nil || !it.isWorkload() || !slices.Contains(workloadKinds, it.owner.kind) || it.owner.kind == it.kind {
		return nil
	}
	owner := e.items[*it.owner]
	// A user who may list Pods and Deployments may still be denied the ReplicaSets between them.
	if cut := strings.LastIndexByte(it.owner.name, '-'); owner == nil && it.owner.kind == replicaSetKind && cut > 0 {
		return e.items[id{deploymentKind, it.namespace, it.owner.name[:cut]}]
	}
	return owner
}

// top gives the workload at the start of an item's chain of makers.
func (e *export) top(it *item) *item {
	for range workloadKinds { // No real chain is longer, and a loop must end.
		it = cmp.Or(e.madeBy(it), it)
	}
	return it
}
