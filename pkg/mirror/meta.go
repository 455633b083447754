package mirror

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// Meta is the part of an object's metadata that mirroring reads.
type Meta struct {
	Name              string            `json:"name"`
	Namespace         string            `json:"namespace"`
	ResourceVersion   string            `json:"resourceVersion"`
	Labels            map[string]string `json:"labels"`
	Annotations       map[string]string `json:"annotations"`
	DeletionTimestamp string            `json:"deletionTimestamp"`
	Writers           []Writer          `json:"managedFields"`
}

// Writer is a client that has set some of an object's fields, as the API server has recorded it.
type Writer struct {
	Manager string `json:"manager"`
}

// MetaOf returns the metadata of a whole object.
func MetaOf(u *unstructured.Unstructured) *Meta {
	metadata := mapAt(u.Object, "metadata")
	m := &Meta{
		Name: u.GetName(), Namespace: u.GetNamespace(), ResourceVersion: u.GetResourceVersion(),
		Labels: stringsAt(u.Object, "labels"), Annotations: stringsAt(u.Object, "annotations"),
	}
	m.DeletionTimestamp, _ = metadata["deletionTimestamp"].(string)
	entries, _ := metadata["managedFields"].([]any)
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		name, _ := fields["manager"].(string)
		m.Writers = append(m.Writers, Writer{name})
	}
	return m
}

// Ref returns the object's place.
func (m *Meta) Ref(kind Kind) Ref { return Ref{kind, m.Namespace, m.Name} }

// AsNamespace reads the metadata of a namespace.
func (m *Meta) AsNamespace() Namespace {
	return Namespace{Labels: m.Labels, Annotations: withoutContent(m.Annotations), Terminating: m.DeletionTimestamp != ""}
}
