package edit

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dekube/pkg/manifest"
	"dekube/pkg/report"
)

var stubEmpty = report.Code{
	ID: "stub-not-filled", Severity: report.Warning,
	Title:  "A Secret or ConfigMap that reflector or replicator would fill stays empty",
	Remedy: "Add its source to the input (with a chart: --manifest FILE), with the annotations that allow the copy.",
}

// filler is a controller that fills an empty object from another one.
type filler struct {
	// from is the stub's annotation. allowed and namespaces are the source's.
	from, allowed, namespaces string
	// everywhere is set if a source that lists no namespaces allows all.
	everywhere bool
}

const (
	reflector  = "reflector.v1.k8s.emberstack.com/"
	replicator = "replicator.v1.mittwald.de/"
)

var fillers = []filler{
	{reflector + "reflects", reflector + "reflection-allowed", reflector + "reflection-allowed-namespaces", true},
	{replicator + "replicate-from", replicator + "replication-allowed", replicator + "replication-allowed-namespaces", false},
}

// FillStubs fills the empty Secrets and ConfigMaps whose sources are in the set, as reflector and replicator do.
func FillStubs(objects *manifest.Set) error {
	for _, stub := range objects.Of("Secret", "ConfigMap") {
		source, _ := sourceOf(objects, stub)
		if source == nil || isEmpty(source) {
			continue
		}
		from, err := source.Unstructured()
		if err != nil {
			return err
		}
		to, err := stub.Unstructured()
		if err != nil {
			return err
		}
		to.Object["data"] = from.Object["data"]
		if binary, ok := from.Object["binaryData"]; ok {
			to.Object["binaryData"] = binary
		}
		filled, err := stub.Edited(to)
		if err != nil {
			return err
		}
		objects.Put(filled)
	}
	return nil
}

// ReportStubs reports the stubs that are still empty, once no step can add a source any more.
func ReportStubs(objects *manifest.Set, r *report.Report) {
	for _, stub := range objects.Of("Secret", "ConfigMap") {
		if _, err := sourceOf(objects, stub); err != nil {
			r.Add(stubEmpty, stub.Subject(), "", "%v", err)
		}
	}
}

// sourceOf returns neither a source nor an error for an object that is no empty stub.
func sourceOf(objects *manifest.Set, stub *manifest.Object) (*manifest.Object, error) {
	i := slices.IndexFunc(fillers, func(f filler) bool { return stub.Annotations[f.from] != "" })
	if i < 0 || !isEmpty(stub) {
		return nil, nil
	}
	f := fillers[i]
	reference := strings.TrimSpace(stub.Annotations[f.from])
	namespace, name, qualified := strings.Cut(reference, "/")
	if !qualified {
		namespace, name = stub.Namespace, reference
	}
	source := objects.Get(stub.Type(), namespace, name)
	if source == nil {
		return nil, fmt.Errorf("its source %s/%s is not in the input", namespace, name)
	}
	if allowed, _ := strconv.ParseBool(source.Annotations[f.allowed]); !allowed {
		return nil, fmt.Errorf("its source %s/%s lacks the annotation %s", namespace, name, f.allowed)
	}
	if !f.permits(source.Annotations[f.namespaces], stub.Namespace) {
		return nil, fmt.Errorf("its source %s/%s does not list the namespace in %s", namespace, name, f.namespaces)
	}
	return source, nil
}

// permits reads a list of regular expressions, one of which must match the whole name.
func (f filler) permits(list, namespace string) bool {
	return list == "" && f.everywhere || slices.ContainsFunc(strings.Split(list, ","), func(pattern string) bool {
		matches, _ := regexp.MatchString("^(?:"+strings.TrimSpace(pattern)+")$", namespace)
		return matches
	})
}

// isEmpty allows for the blank keys that the API server demands of a Secret for TLS or a registry.
func isEmpty(o *manifest.Object) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(o.Data())), func(value []byte) bool {
		value = bytes.TrimSpace(value)
		return len(value) > 0 && string(value) != "{}"
	})
}
