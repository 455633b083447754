package mirror

import (
	"maps"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"sigs.k8s.io/yaml"

	"dekube/pkg/redact"
)

// Diff shows a change to a copy, in which either side may be nil. It shows no value of a Secret: neither
// of this one, nor of a recorded one that a chart has repeated in another object.
func (s *Secrets) Diff(at Ref, before, after map[string]any) string {
	name := at.Kind.String() + "/" + at.Namespace + "/" + at.Name
	var own Secrets
	own.Add(before, after)
	mask := func(text string) string { return s.Mask(own.Mask(text)) }
	side := func(object, other map[string]any, which string) (label, text string) {
		if object == nil {
			return "/dev/null", ""
		}
		shown := maskTexts(object, other, which, mask).(map[string]any)
		if at.Kind == Secret {
			hideData(shown, object, other, which)
		}
		setAt(shown, at.Name, "metadata", "name")
		setAt(shown, at.Namespace, "metadata", "namespace")
		encoded, _ := yaml.Marshal(shown) // Decoded JSON always encodes.
		return which + "/" + name, string(encoded)
	}
	oldLabel, oldText := side(before, after, "before")
	newLabel, newText := side(after, before, "after")
	return udiff.Unified(oldLabel, newLabel, oldText, newText)
}

// maskTexts masks each text before YAML can fold or escape it. Where the mask would hide a difference
// from the other side, the text is tagged with its side.
func maskTexts(node, other any, which string, mask func(string) string) any {
	switch node := node.(type) {
	case string:
		shown := mask(node)
		if theirs, ok := other.(string); ok && theirs != node && mask(theirs) == shown {
			shown += " (" + which + ")"
		}
		return shown
	case []any:
		items := make([]any, len(node))
		theirs, _ := other.([]any)
		for i, item := range node {
			var counterpart any
			if i < len(theirs) {
				counterpart = theirs[i]
			}
			items[i] = maskTexts(item, counterpart, which, mask)
		}
		return items
	case map[string]any:
		entries := maps.Clone(node)
		theirs, _ := other.(map[string]any)
		for key, value := range node {
			entries[key] = maskTexts(value, theirs[key], which, mask)
		}
		return entries
	}
	return node
}

// hideData hides a Secret's values whatever their length, and the annotations that may repeat them.
func hideData(shown, secret, other map[string]any, which string) {
	if data := mapAt(secret, "data"); data != nil {
		shown["data"] = maskTexts(data, other["data"], which, func(string) string { return redact.Masked })
	}
	annotations := mapAt(shown, "metadata", "annotations")
	for key := range annotations {
		if holdsContent(key) || strings.HasPrefix(key, KeyTransform) {
			annotations[key] = redact.Masked
		}
	}
}
