package yamltree

import (
	"reflect"
	"testing"

	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	"dekube/internal/property"
)

func tree(depth int, leaves ...any) *rapid.Generator[any] {
	if depth == 0 {
		return rapid.SampledFrom(leaves)
	}
	inner := rapid.OneOf(tree(0, leaves...), tree(depth-1, leaves...))
	return rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "c"}), inner).AsAny()
}

// merged is the law, on plain values.
func merged(base, patch any) any {
	changes, isMapping := patch.(map[string]any)
	if !isMapping {
		return patch
	}
	result := map[string]any{}
	before, _ := base.(map[string]any)
	for key, value := range before {
		result[key] = value
	}
	for key, value := range changes {
		if result[key] = merged(before[key], value); value == nil {
			delete(result, key)
		}
	}
	return result
}

func TestMerge(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		base, patch := tree(3, "x", []any{1}).Draw(t, "base"), tree(3, "y", []any{2}, nil).Draw(t, "patch")
		var baseNode, patchNode yaml.Node
		if baseNode.Encode(base) != nil || patchNode.Encode(patch) != nil {
			t.Fatal("no YAML form")
		}
		once := Merge(&baseNode, &patchNode)
		for name, c := range map[string]struct {
			node *yaml.Node
			want any
		}{"once": {once, merged(base, patch)}, "twice": {Merge(once, &patchNode), merged(base, patch)}, "the base after": {&baseNode, base}} {
			var got any
			if err := c.node.Decode(&got); err != nil || !reflect.DeepEqual(got, c.want) {
				t.Fatalf("%s: got %v, want %v: %v", name, got, c.want, err)
			}
		}
	})
}
