// Package manifest decodes Kubernetes objects as the API server does, and indexes them by kind,
// namespace and name.
package manifest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "sigs.k8s.io/json"

	"dekube/pkg/report"
)

// Object is one Kubernetes object. It is not changed in place: to edit one, make another with
// FromValue or Edited, and put that in the Set.
type Object struct {
	APIVersion, Kind string
	Namespace, Name  string
	Labels           map[string]string
	Annotations      map[string]string
	// File and Line say where the object comes from. Line is 0 where there is none.
	File string
	Line int
	// Release is set for an object that a chart has made.
	Release *Release
	// Value points to the object as its k8s.io/api type, for the kinds that conversion knows, such
	// as *appsv1.Deployment. It is nil for other kinds: use Decode. A Secret's stringData is
	// already merged into its data.
	Value metav1.Object
	// Unknown lists the fields that Value's type does not have.
	Unknown []string

	json []byte
}

// Group is the API group, which is empty for the core group.
func (o *Object) Group() string {
	group, _, found := strings.Cut(o.APIVersion, "/")
	if !found {
		return ""
	}
	return group
}

// Type tells kinds of one name apart: it is the bare kind where Value is set ("Service"), and the
// kind with its group otherwise ("Service.serving.knative.dev").
func (o *Object) Type() string {
	if o.Value != nil || o.Group() == "" {
		return o.Kind
	}
	return o.Kind + "." + o.Group()
}

// Is tells whether the object is of a kind, given as a Type or as a bare kind. A bare kind matches
// any group, unless Kubernetes has that kind itself.
func (o *Object) Is(kind string) bool {
	if _, builtIn := typedKinds[kind]; builtIn || kind != o.Kind {
		return kind == o.Type()
	}
	return true
}

// KindsOverlap tells whether some object is of both kinds, as Is reads them.
func KindsOverlap(a, b string) bool {
	_, builtIn := typedKinds[bareKind(a)]
	return a == b || !builtIn && (bareKind(a) == b || a == bareKind(b))
}

// Data gives the keys of a Secret or a ConfigMap. The caller must not change them.
func (o *Object) Data() map[string][]byte {
	switch v := o.Value.(type) {
	case *corev1.Secret:
		return v.Data
	case *corev1.ConfigMap:
		data := make(map[string][]byte, len(v.Data)+len(v.BinaryData))
		maps.Copy(data, v.BinaryData)
		for key, text := range v.Data {
			data[key] = []byte(text)
		}
		return data
	}
	return nil
}

// Subject names the object in a diagnostic or an error.
func (o *Object) Subject() report.Subject {
	return report.Subject{File: o.File, Line: o.Line, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
}

// JSON gives the object as it was read. The caller must not change the bytes.
func (o *Object) JSON() []byte { return o.json }

// Decode fills a type of the caller's own from the object.
func (o *Object) Decode(into any) error {
	if err := kjson.UnmarshalCaseSensitivePreserveInts(o.json, into); err != nil {
		return o.fault(explainDecoding(err))
	}
	return nil
}

// Unstructured gives a copy of the object that the caller may edit. It has the object's namespace,
// and a Secret's stringData is merged into its data.
func (o *Object) Unstructured() (*unstructured.Unstructured, error) {
	u := &unstructured.Unstructured{}
	if err := o.Decode(&u.Object); err != nil {
		return nil, err
	}
	u.SetNamespace(o.Namespace)
	if plain, ok := u.Object["stringData"].(map[string]any); ok && o.Is("Secret") {
		data, _ := u.Object["data"].(map[string]any)
		if data == nil {
			data = map[string]any{}
		}
		for key, value := range plain {
			text, _ := value.(string)
			data[key] = base64.StdEncoding.EncodeToString([]byte(text))
		}
		u.Object["data"] = data
		delete(u.Object, "stringData")
	}
	return u, nil
}

// SetNamespace gives the object a namespace, unless it has one or its kind has none. It is for
// sources, before the object is in a Set.
func (o *Object) SetNamespace(namespace string) {
	if o.Namespace != "" || clusterScoped[o.Kind] {
		return
	}
	o.Namespace = namespace
	if o.Value != nil {
		o.Value.SetNamespace(namespace)
	}
}

// FromValue makes an object of anything whose JSON form is one, with its apiVersion and kind set.
// Diagnostics about it point to the origin's file and line.
func FromValue(value any, origin report.Subject) (*Object, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	return FromJSON(data, origin.File, origin.Line)
}

// Edited returns the object that an edited copy of this one stands for.
func (o *Object) Edited(u *unstructured.Unstructured) (*Object, error) {
	edited, err := FromValue(u.Object, o.Subject())
	if err == nil {
		edited.Release = o.Release
	}
	return edited, err
}

// Error is a fault in the input.
type Error struct {
	Subject report.Subject
	// Field is the path of the faulty field, if it is known.
	Field  string
	Reason string

	secretValues []string
}

func (e *Error) Error() string {
	return report.Diagnostic{Subject: e.Subject, Field: e.Field, Message: e.Reason}.String()
}

func (o *Object) fault(field, reason string) *Error {
	return &Error{Subject: o.Subject(), Field: field, Reason: reason}
}
