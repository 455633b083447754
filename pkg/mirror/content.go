package mirror

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// A copy repeats its source's content, but not its local part: the fields that the cluster has given to
// that one object. An update of a copy leaves the copy's own local part alone.

// localMetadata are the fields of a copy's metadata that an update sends back, besides its UID and version.
var localMetadata = []string{"ownerReferences", "finalizers"}

// localAnnotations are prefixes of the keys that Kubernetes' own controllers write.
var localAnnotations = []string{
	"deployment.kubernetes.io/", "deprecated.daemonset.template.generation", "batch.kubernetes.io/job-tracking",
	"pv.kubernetes.io/", "volume.kubernetes.io/", "volume.beta.kubernetes.io/storage-provisioner",
	"endpoints.kubernetes.io/",
}

// localFields lists the fields that the API server or a controller allocates.
func localFields(kind Kind, object map[string]any) [][]string {
	spec := mapAt(object, "spec")
	switch kind.GroupKind().String() {
	case "Service":
		fields := [][]string{{"spec", "healthCheckNodePort"}}
		if !isHeadless(object) {
			fields = append(fields, []string{"spec", "clusterIP"}, []string{"spec", "clusterIPs"})
		}
		return fields
	case "PersistentVolumeClaim":
		return [][]string{{"spec", "volumeName"}}
	case "Pod":
		return [][]string{{"spec", "nodeName"}}
	case "Job.batch":
		if spec["manualSelector"] == true {
			return nil
		}
		fields := [][]string{{"spec", "selector"}}
		for _, key := range []string{"controller-uid", "batch.kubernetes.io/controller-uid", "job-name", "batch.kubernetes.io/job-name"} {
			fields = append(fields, []string{"metadata", "labels", key}, []string{"spec", "template", "metadata", "labels", key})
		}
		return fields
	}
	return nil
}

// split takes an object apart, into its content and its local part.
func split(kind Kind, object map[string]any) (content, local map[string]any) {
	content, local = maps.Clone(object), map[string]any{}
	delete(content, "status")
	content["apiVersion"], content["kind"] = kind.ToAPIVersionAndKind()
	metadata := map[string]any{}
	for key, value := range mapAt(object, "metadata") {
		switch {
		case value == nil:
		case key == "name" || key == "namespace" || key == "labels" || key == "annotations":
			metadata[key] = runtime.DeepCopyJSONValue(value)
		case slices.Contains(localMetadata, key):
			setAt(local, value, "metadata", key)
		}
	}
	content["metadata"] = metadata

	fields := localFields(kind, content)
	if fields != nil {
		content["spec"] = runtime.DeepCopyJSONValue(content["spec"])
	}
	for key := range mapAt(metadata, "annotations") {
		if hasAnyPrefix(key, localAnnotations) {
			fields = append(fields, []string{"metadata", "annotations", key})
		}
	}
	for _, field := range fields {
		if value, found, _ := unstructured.NestedFieldNoCopy(content, field...); found {
			setAt(local, value, field...)
			unstructured.RemoveNestedField(content, field...)
		}
	}
	switch kind.GroupKind().String() {
	case "Service":
		// The API server itself keeps the node ports that an update leaves out.
		ports, _ := mapAt(content, "spec")["ports"].([]any)
		for _, port := range ports {
			entries, _ := port.(map[string]any)
			delete(entries, "nodePort")
		}
	case "PersistentVolumeClaim":
		// A claim that names no class is given the default one, and may never drop it.
		if class, ok := mapAt(content, "spec")["storageClassName"]; ok {
			setAt(local, class, "spec", "storageClassName")
		}
	}
	return content, local
}

// portable returns the content of a source, which its rules then edit.
func portable(kind Kind, object map[string]any) map[string]any {
	content, _ := split(kind, object)
	for _, field := range []string{"labels", "annotations"} {
		maps.DeleteFunc(mapAt(content, "metadata", field), func(key string, value any) bool { return isForeignMark(kind, key, value) })
	}
	// A file may have nulls, and base64 in several lines. The API server would store neither.
	maps.DeleteFunc(content, func(_ string, value any) bool { return value == nil })
	for _, field := range []string{"data", "binaryData"} {
		if data := maps.Clone(mapAt(content, field)); data != nil && kind.Plain() {
			for key, value := range data {
				text, _ := value.(string)
				if kind == Secret || field == "binaryData" {
					text = strings.ReplaceAll(strings.ReplaceAll(text, "\n", ""), "\r", "")
				}
				data[key] = text
			}
			content[field] = data
		}
	}
	return content
}

func hasAnyPrefix(key string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

func mapAt(object map[string]any, fields ...string) map[string]any {
	for _, field := range fields {
		object, _ = object[field].(map[string]any)
	}
	return object
}

func setAt(object map[string]any, value any, fields ...string) {
	_ = unstructured.SetNestedField(object, value, fields...) // The objects here have maps on these paths.
}

// stringsAt returns an object's labels or annotations.
func stringsAt(object map[string]any, field string) map[string]string {
	texts := map[string]string{}
	for key, value := range mapAt(object, "metadata", field) {
		texts[key], _ = value.(string)
	}
	return texts
}
