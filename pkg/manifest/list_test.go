package manifest

import "testing"

func TestNamedListGivesItsItems(t *testing.T) {
	const item = "{apiVersion: v1, kind: Secret, metadata: {name: item}}"
	for text, want := range map[string]string{
		"{apiVersion: v1, kind: List, metadata: {name: all}, items: [" + item + "]}":       "Secret",
		"{apiVersion: v1, kind: SecretList, metadata: {name: all}, items: [" + item + "]}": "Secret",
		"{apiVersion: example.com/v1, kind: AccessList, metadata: {name: all}, spec: {}}":  "AccessList",
	} {
		if objects, err := Read([]byte(text), "f"); err != nil || len(objects) != 1 || objects[0].Kind != want {
			t.Errorf("%s: got %v and %v", text, objects, err)
		}
	}
}
