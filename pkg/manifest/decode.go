package manifest

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"

	"dekube/pkg/report"
)

const notAnObject = "a Kubernetes object needs both apiVersion and kind"

// header is what every object has.
type header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name         string            `json:"name"`
		GenerateName string            `json:"generateName"`
		Namespace    string            `json:"namespace"`
		Labels       map[string]string `json:"labels"`
		Annotations  map[string]string `json:"annotations"`
	} `json:"metadata"`
}

// decodeAny decodes one object, or the items of a List.
func decodeAny(data []byte, file string, line int) ([]*Object, error) {
	o, err := FromJSON(data, file, line)
	if e := (*Error)(nil); errors.As(err, &e) && e.Reason != notAnObject {
		return nil, Refused{e}
	} else if err != nil {
		return nil, err
	}
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	if !strings.HasSuffix(o.Kind, "List") {
		return []*Object{o}, nil
	}
	// A custom kind may end in List too. As in kubectl, the items tell a list from it.
	if err := o.Decode(&list); o.Name != "" && o.Kind != "List" && (err != nil || list.Items == nil) {
		return []*Object{o}, nil
	} else if err != nil {
		return nil, err
	}
	if len(list.Items) > MaxObjects {
		return nil, tooMany(o.Subject())
	}
	var objects []*Object
	var faults []error
	for _, item := range list.Items {
		if kind := strings.TrimSuffix(o.Kind, "List"); kind != "" && len(item) > len("{}") && item[0] == '{' {
			// The API server leaves the type off the items of a typed list. An item's own comes later, and wins.
			item = fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,%s`, o.APIVersion, kind, item[1:])
		}
		if string(item) == "null" {
			continue
		}
		found, err := decodeAny(item, file, line)
		objects, faults = append(objects, found...), append(faults, err)
	}
	return objects, gather(faults, len(list.Items))
}

// leadingType matches an object that starts with its type, as nearly all do. Reading the type
// there saves a pass over the whole object.
var leadingType = regexp.MustCompile(`\A\{"apiVersion":"([\w./]+)","kind":"(\w+)",`)

func decodeObject(data []byte, file string, line int) (*Object, error) {
	o := &Object{File: file, Line: line, json: data}
	if start := leadingType.FindSubmatch(data); start != nil {
		o.APIVersion, o.Kind = string(start[1]), string(start[2])
		if value := emptyValue(o.APIVersion, o.Kind); value != nil && o.decodeTyped(value) == nil && o.agreesWithValue() {
			return o, o.validate()
		}
		o.Value, o.Unknown = nil, nil
	}
	var h header
	err := kjson.UnmarshalCaseSensitivePreserveInts(data, &h)
	if h.Kind == "" && h.APIVersion == "" || !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return nil, &Error{Subject: report.Subject{File: file, Line: line}, Reason: notAnObject}
	}
	o.APIVersion, o.Kind = h.APIVersion, h.Kind
	o.setMeta(&metav1.ObjectMeta{
		Name: h.Metadata.Name, GenerateName: h.Metadata.GenerateName, Namespace: h.Metadata.Namespace,
		Labels: h.Metadata.Labels, Annotations: h.Metadata.Annotations,
	})
	if value := emptyValue(o.APIVersion, o.Kind); err == nil && value != nil {
		err = o.decodeTyped(value)
	}
	if err != nil {
		return nil, o.fault(explainDecoding(err))
	}
	return o, o.validate()
}

func (o *Object) agreesWithValue() bool {
	meta, ok := reflect.ValueOf(o.Value).Elem().FieldByName("TypeMeta").Interface().(metav1.TypeMeta)
	return ok && meta.APIVersion == o.APIVersion && meta.Kind == o.Kind
}

func (o *Object) setMeta(meta metav1.Object) {
	o.Name = cmp.Or(meta.GetName(), strings.TrimRight(meta.GetGenerateName(), "-."))
	o.Namespace, o.Labels, o.Annotations = meta.GetNamespace(), meta.GetLabels(), meta.GetAnnotations()
	if clusterScoped[o.Kind] {
		o.Namespace = ""
	}
}

func (o *Object) decodeTyped(value metav1.Object) error {
	unknown, err := kjson.UnmarshalStrict(o.json, value, kjson.DisallowUnknownFields)
	if err != nil {
		return err
	}
	for _, e := range unknown {
		if field := kjson.FieldError(nil); errors.As(e, &field) {
			o.Unknown = append(o.Unknown, field.FieldPath())
		}
	}
	if secret, ok := value.(*corev1.Secret); ok && len(secret.StringData) > 0 {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		for key, text := range secret.StringData {
			secret.Data[key] = []byte(text)
		}
		secret.StringData = nil
	}
	o.Value = value
	o.setMeta(value)
	value.SetName(o.Name)
	return nil
}

var wrongType = regexp.MustCompile(`cannot unmarshal (\w+).* into Go struct field \w*\.(\S+) of type (\S+)`)

// explainDecoding words a decoder's error for users, without the value.
func explainDecoding(err error) (field, reason string) {
	if corrupt := base64.CorruptInputError(0); errors.As(err, &corrupt) {
		return "data", "a value is not base64: encode it, or move plain text to stringData (Secret) or data (ConfigMap)"
	}
	if errors.Is(err, resource.ErrFormatWrong) || errors.Is(err, resource.ErrSuffix) || errors.Is(err, resource.ErrNumeric) {
		return "", "a resource quantity is malformed: write it like 250m, 1.5 or 512Mi"
	}
	parts := wrongType.FindStringSubmatch(err.Error())
	if parts == nil {
		return "", err.Error()
	}
	var names []string
	for name := range strings.SplitSeq(parts[2], ".") {
		if name != "" && (name[0] < 'A' || name[0] > 'Z') { // Others are Go's embedded structs.
			names = append(names, name)
		}
	}
	found, wanted := jsonKinds[parts[1]], goKind(parts[3])
	remedy := "correct it"
	switch {
	case wanted == "a string" && (parts[1] == "number" || parts[1] == "bool"):
		remedy = "put the value in quotes"
	case parts[1] == "string" && (wanted == "a whole number" || wanted == "true or false"):
		remedy = "write it without quotes"
	case parts[1] == "number" && wanted == "a whole number":
		remedy = "it is a fraction, or too large"
	}
	return strings.Join(names, "."), fmt.Sprintf("found %s where %s belongs: %s", found, wanted, remedy)
}

var jsonKinds = map[string]string{
	"number": "a number", "bool": "a boolean", "string": "a string", "array": "a list", "object": "a mapping",
}

func goKind(goType string) string {
	switch {
	case goType == "string", goType == "[]uint8":
		return "a string"
	case goType == "bool":
		return "true or false"
	case strings.HasPrefix(goType, "int"), strings.HasPrefix(goType, "uint"):
		return "a whole number"
	case strings.HasPrefix(goType, "[]"):
		return "a list"
	case strings.HasPrefix(goType, "map["):
		return "a mapping"
	}
	return "a " + goType[strings.LastIndex(goType, ".")+1:]
}

// lineOf finds the line of a fault within its document. The decoder's paths have no list indexes
// or map keys, so of the values at a path it takes the first of the kind that was found.
func lineOf(root *yaml.Node, fault *Error) int {
	if fault.Field == "" {
		return 1
	}
	candidates := []*yaml.Node{root}
	for name := range strings.SplitSeq(fault.Field, ".") {
		var next []*yaml.Node
		for _, n := range candidates {
			next = appendField(next, n, name)
		}
		if len(next) == 0 {
			break
		}
		candidates = next
	}
	for _, n := range candidates {
		for i, value := range append([]*yaml.Node{n}, n.Content...) {
			if isKey := n.Kind == yaml.MappingNode && i%2 == 1; !isKey && strings.HasPrefix(fault.Reason, "found "+nodeKind(value)) {
				return value.Line
			}
		}
	}
	return candidates[0].Line
}

func appendField(found []*yaml.Node, n *yaml.Node, name string) []*yaml.Node {
	for i, child := range n.Content {
		switch {
		case n.Kind == yaml.SequenceNode:
			found = appendField(found, child, name)
		case i%2 == 0 && child.Value == name:
			found = append(found, n.Content[i+1])
		}
	}
	return found
}

func nodeKind(n *yaml.Node) string {
	switch text, isString, _ := scalar(n); {
	case n.Kind == yaml.MappingNode:
		return jsonKinds["object"]
	case n.Kind == yaml.SequenceNode:
		return jsonKinds["array"]
	case isString:
		return jsonKinds["string"]
	case text == "true", text == "false":
		return jsonKinds["bool"]
	}
	return jsonKinds["number"]
}
