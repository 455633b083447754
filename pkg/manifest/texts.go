package manifest

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
)

// A field either holds a user's own text, which may have a copy of a password in it, or it names,
// selects or locates something.
var (
	// freeText has the keys below which all is text.
	freeText = []string{"data", "binaryData", "annotations", "command", "args"}
	// structure has the keys that hold no text, and nameEndings the endings of more.
	structure = []string{
		"apiVersion", "kind", "type", "name", "namespace", "key", "image", "subPath", "mountPath", "workingDir", "hostname",
		"subdomain", "host", "hosts", "hostnames", "port", "targetPort", "fieldPath", "hostPath", "items",
	}
	nameEndings = []string{"Name", "Policy", "Type"}
)

// EditTexts gives the object with each string replaced by what edit makes of it, or the object
// itself if nothing changes. Base64 data is passed decoded. isName marks a string that is a name, an
// image or a path, which other objects or the image depend on.
func (o *Object) EditTexts(edit func(text string, isName bool) string) (*Object, error) {
	u, err := o.Unstructured()
	if err != nil {
		return nil, err
	}
	changed := false
	for _, key := range slices.Sorted(maps.Keys(u.Object)) {
		encoded := key == "binaryData" || key == "data" && o.Is("Secret")
		u.Object[key] = editTexts(u.Object[key], roleOf(key, undecided), func(text string, isName bool) string {
			plain := text
			if encoded {
				decoded, _ := base64.StdEncoding.DecodeString(text) // FromJSON has checked it.
				plain = string(decoded)
			}
			edited := edit(plain, isName)
			if edited == plain {
				return text
			}
			if changed = true; encoded {
				return base64.StdEncoding.EncodeToString([]byte(edited))
			}
			return edited
		})
	}
	if !changed {
		return o, nil
	}
	return o.Edited(u)
}

type role int

const (
	undecided role = iota
	isText
	isName
)

func roleOf(key string, outer role) role {
	switch {
	case outer != undecided:
		return outer
	case slices.Contains(freeText, key):
		return isText
	case slices.Contains(structure, key):
		return isName
	}
	return undecided
}

func editTexts(value any, r role, edit func(text string, isName bool) string) any {
	switch v := value.(type) {
	case string:
		return edit(v, r == isName)
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			inner := roleOf(key, r)
			if _, isString := v[key].(string); isString && inner == undecided &&
				slices.ContainsFunc(nameEndings, func(ending string) bool { return strings.HasSuffix(key, ending) }) {
				inner = isName
			}
			v[key] = editTexts(v[key], inner, edit)
		}
	case []any:
		for i := range v {
			v[i] = editTexts(v[i], r, edit)
		}
	}
	return value
}

// InNames gives the values that find sees in the names, images and paths of the objects.
func InNames(objects []*Object, find func(text string) []string) (map[string]bool, error) {
	found := map[string]bool{}
	for _, o := range objects {
		if _, err := o.EditTexts(func(text string, isName bool) string {
			if isName {
				for _, value := range find(text) {
					found[value] = true
				}
			}
			return text
		}); err != nil {
			return nil, err
		}
	}
	return found, nil
}
