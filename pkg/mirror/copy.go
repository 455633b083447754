package mirror

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// Digest stands for an object's content. It is only ever held in memory.
type Digest [sha256.Size]byte

// DigestOf sums up a rendered copy.
func DigestOf(content map[string]any) Digest {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(content) // Decoded JSON always encodes, with its keys sorted.
	return Digest(hash.Sum(nil))
}

// Copy sums up a copy, or another object that is in a copy's place. It holds none of the object's data,
// so its size does not grow with the object's.
type Copy struct {
	// Owner is nil for an object that is not a copy.
	Owner       *Owner
	UID         types.UID
	Version     string
	Terminating bool
	// Newcomer is set for an object that another client has created while this process was watching.
	Newcomer bool
	// Digest is that of the stored content. Sent is that of the rendering that we last wrote, if it is
	// known. The two differ where the API server has added defaults.
	Digest, Sent Digest

	local          map[string]any
	headless, keep bool
}

// Observe sums up a live object.
func Observe(kind Kind, live *unstructured.Unstructured) *Copy {
	content, local := split(kind, live.Object)
	meta := MetaOf(live)
	return &Copy{
		Owner: meta.Owner(), UID: live.GetUID(), Version: meta.ResourceVersion, Terminating: meta.DeletionTimestamp != "",
		Digest: DigestOf(content), local: local, headless: isHeadless(content), keep: hasKeepPolicy(meta.Annotations),
	}
}

// Matches tells whether writing a rendering would change nothing.
func (c *Copy) Matches(rendering Digest) bool { return rendering == c.Digest || rendering == c.Sent }

// StaysHeadless tells whether the copy is a headless Service and the rendering is not. The API server
// would accept that update, and silently keep the copy without an address.
func (c *Copy) StaysHeadless(rendering map[string]any) bool {
	return c.headless && !isHeadless(rendering) && mapAt(rendering, "spec")["type"] != "ExternalName"
}

func isHeadless(object map[string]any) bool {
	return object["apiVersion"] == "v1" && mapAt(object, "spec")["clusterIP"] == "None"
}

// Replacement returns the update that gives the copy a rendering's content.
func (c *Copy) Replacement(rendering map[string]any) map[string]any {
	identity := map[string]any{"metadata": map[string]any{"uid": string(c.UID), "resourceVersion": c.Version}}
	return fill(rendering, fill(c.local, identity))
}

// fill adds what an object lacks.
func fill(object, from map[string]any) map[string]any {
	filled := maps.Clone(from)
	for key, value := range object {
		if extra, inner := mapAt(from, key), mapAt(object, key); extra != nil && inner != nil {
			value = fill(inner, extra)
		}
		filled[key] = value
	}
	return filled
}

// Content returns the part of a live object that is compared with a rendering.
func Content(kind Kind, live *unstructured.Unstructured) map[string]any {
	content, _ := split(kind, live.Object)
	return content
}

// Frozen tells whether the API server would refuse to change a Secret's or ConfigMap's content so.
func Frozen(before, after map[string]any) bool {
	fields := []string{"type"}
	if before["immutable"] == true {
		fields = append(fields, "immutable", "data", "binaryData")
	}
	for _, field := range fields {
		if !reflect.DeepEqual(before[field], after[field]) {
			return true
		}
	}
	return false
}
