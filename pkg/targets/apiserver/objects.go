package apiserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"dekube/pkg/kube"
	"dekube/pkg/manifest"
)

// The stages of the loader, in its order. Webhooks come last, since their backends start after it.
const (
	kinds    = "kinds"
	objects  = "objects"
	statuses = "statuses"
	webhooks = "webhooks"
)

// served gives the version of each API group that the server has by itself.
var served = map[string]string{
	"": "v1", "admissionregistration.k8s.io": "v1", "apiextensions.k8s.io": "v1", "apiregistration.k8s.io": "v1", "apps": "v1",
	"autoscaling": "v2", "batch": "v1", "coordination.k8s.io": "v1", "discovery.k8s.io": "v1", "networking.k8s.io": "v1",
	"node.k8s.io": "v1", "policy": "v1", "rbac.authorization.k8s.io": "v1", "scheduling.k8s.io": "v1", "storage.k8s.io": "v1",
}

// contents is what the server is to hold.
type contents struct {
	*Server
	// lines has the objects of each stage, by their identity.
	lines      map[string]map[string][]byte
	namespaces map[string]bool
	faults     error
}

// stages gives the loader's files.
func (s *Server) stages() (map[string][]byte, error) {
	c := &contents{
		Server: s, namespaces: map[string]bool{},
		lines: map[string]map[string][]byte{kinds: {}, objects: {}, statuses: {}, webhooks: {}},
	}
	c.addInput()
	c.addCluster()
	files := map[string][]byte{}
	for stage, lines := range c.lines {
		// The server admits a pod only if its account is there.
		identities := slices.Sorted(maps.Keys(lines))
		isPod := func(identity string) bool { return strings.HasPrefix(identity, "Pod/") }
		pods := slices.DeleteFunc(slices.Clone(identities), func(identity string) bool { return !isPod(identity) })
		files[stage] = []byte{}
		for _, identity := range append(slices.DeleteFunc(identities, isPod), pods...) {
			files[stage] = fmt.Appendf(files[stage], "%s\t%s\n", identity, lines[identity])
		}
	}
	return files, c.faults
}

// identify names an object. The loader deletes one whose identity is gone, so fixed takes whatever
// the server lets nobody change.
func identify(kind, namespace, name string, fixed ...any) string {
	identity := strings.Join(strings.Fields(kind+"/"+name+" "+namespace), " ")
	if len(fixed) > 0 {
		data, _ := json.Marshal(fixed) // They are parts of objects.
		identity += " " + kube.Hash(8, string(data))
	}
	return identity
}

// put adds an object to a stage, unless it has it.
func (c *contents) put(stage, identity string, object any) {
	if c.lines[stage][identity] == nil {
		data, err := json.Marshal(object)
		c.lines[stage][identity], c.faults = data, errors.Join(c.faults, err)
	}
}

// putStatus gives an object the status that its controller would.
func (c *contents) putStatus(identity string, kind metav1.TypeMeta, namespace, name string, status any) {
	c.put(statuses, identity, struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta `json:"metadata"`
		Status          any               `json:"status"`
	}{kind, metav1.ObjectMeta{Namespace: namespace, Name: name}, status})
}

func (c *contents) addInput() {
	defined := map[string]bool{}
	for _, o := range c.Objects.Of("CustomResourceDefinition") {
		var definition struct {
			Spec struct {
				Group string `json:"group"`
				Names struct {
					Kind string `json:"kind"`
				} `json:"names"`
			} `json:"spec"`
		}
		if o.Decode(&definition) == nil {
			defined[definition.Spec.Names.Kind+"."+definition.Spec.Group] = true
		}
	}
	workloads := map[*manifest.Object]*kube.Workload{}
	for _, w := range c.Plan.Workloads {
		if w.Object.Kind != "Pod" && (len(w.Profiles()) == 0 || w.CronJob != nil) {
			workloads[w.Object] = w
		}
	}
	for _, o := range c.Objects.All() {
		template, _ := o.PodTemplate()
		_, builtIn := served[o.Group()]
		switch {
		case !builtIn && !defined[o.Type()], o.Kind == "PodSecurityPolicy", o.Is("Event"):
		case template != nil && workloads[o] == nil, o.Is("Service"), c.Objects.Get(o.Type(), o.Namespace, o.Name) != o:
		default:
			c.addObject(o, workloads[o])
		}
	}
}

// clean gives an object as a client would send it.
func (c *contents) clean(o *manifest.Object) *unstructured.Unstructured {
	u, err := o.Unstructured()
	if c.faults = errors.Join(c.faults, err); err != nil {
		return &unstructured.Unstructured{Object: map[string]any{}}
	}
	if version := served[o.Group()]; version != "" && strings.Contains(o.APIVersion, "beta") {
		u.SetAPIVersion(o.Group() + "/" + version)
	}
	// Owners have other UIDs here, and no controller would remove a finalizer.
	u.Object["metadata"] = map[string]any{"name": o.Name}
	u.SetNamespace(o.Namespace)
	u.SetLabels(o.Labels)
	u.SetAnnotations(o.Annotations)
	delete(u.Object, "status")
	c.namespaces[o.Namespace] = true
	return u
}

func (c *contents) addObject(o *manifest.Object, w *kube.Workload) {
	u, stage := c.clean(o), objects
	identity := identify(o.Type(), o.Namespace, o.Name)
	switch o.Kind {
	case "Namespace", "CustomResourceDefinition":
		stage, identity = kinds, identify(o.Kind, "", o.Name)
	case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration":
		hooks, _ := u.Object["webhooks"].([]any)
		hooks = slices.DeleteFunc(hooks, func(hook any) bool { return !c.backendRuns(hook, "clientConfig") })
		if stage, u.Object["webhooks"] = webhooks, hooks; len(hooks) == 0 {
			return
		}
	case "APIService":
		if stage = webhooks; !c.backendRuns(u.Object, "spec") {
			return
		}
	}
	if w != nil {
		identity = c.addWorkload(w, u)
	}
	c.put(stage, identity, u.Object)
}

// backendRuns tells whether the Service under some key leads to a pod. A URL leads out of the project.
func (c *contents) backendRuns(object any, key string) bool {
	fields, _ := object.(map[string]any)
	ref, _, _ := unstructured.NestedMap(fields, key, "service")
	namespace, _ := ref["namespace"].(string)
	name, _ := ref["name"].(string)
	s := c.Plan.Service(namespace, name)
	return s != nil && len(s.Backends) > 0
}
