package manifest

import (
	"encoding/json"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"
	kjson "sigs.k8s.io/json"

	"dekube/pkg/yamltree"
)

// jsonWriter turns a YAML tree without aliases into the JSON that kubectl would send for it. kubectl
// reads YAML 1.1, where yes and off are booleans and 0755 is octal. Unlike kubectl's converter, this
// one knows the line of a fault, and quotes no value in its messages.
type jsonWriter struct{ out []byte }

var booleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

func (w *jsonWriter) value(n *yaml.Node) *yamltree.Fault {
	switch n.Kind {
	case yaml.MappingNode:
		return w.mapping(n)
	case yaml.SequenceNode:
		w.out = append(w.out, '[')
		for i, item := range n.Content {
			if i > 0 {
				w.out = append(w.out, ',')
			}
			if fault := w.value(item); fault != nil {
				return fault
			}
		}
		w.out = append(w.out, ']')
		return nil
	}
	text, isString, fault := scalar(n)
	if isString {
		w.quote(text)
	} else {
		w.out = append(w.out, text...)
	}
	return fault
}

// Scalar gives a scalar node's value as kubectl reads it. One that has no form in JSON stays text.
func Scalar(n *yaml.Node) (value any) {
	text, isString, fault := scalar(n)
	if isString {
		return text
	}
	if fault != nil || kjson.UnmarshalCaseSensitivePreserveInts([]byte(text), &value) != nil {
		return n.Value
	}
	return value
}

// scalar gives a string's content, or the JSON text of any other scalar.
func scalar(n *yaml.Node) (text string, isString bool, fault *yamltree.Fault) {
	switch n.Tag {
	case "!!null":
		return "null", false, nil
	case "!!int", "!!float", "!!bool", "!!binary":
		if value, ok := booleans[n.Value]; ok {
			return strconv.FormatBool(value), false, nil
		}
		if number, err := strconv.Atoi(n.Value); err == nil && n.Tag == "!!int" && n.Value[0] > '0' {
			return strconv.Itoa(number), false, nil
		}
		var value any
		err := n.Decode(&value)
		if text, ok := value.(string); ok {
			return text, true, nil
		}
		data, jsonErr := json.Marshal(value)
		if err != nil || jsonErr != nil {
			return "", false, &yamltree.Fault{Line: n.Line, Reason: "this value has no form in JSON: put it in quotes"}
		}
		return string(data), false, nil
	}
	if n.Style == 0 && len(n.Value) <= len("yes") {
		if value, ok := booleans[n.Value]; ok {
			return strconv.FormatBool(value), false, nil
		}
	}
	return n.Value, true, nil
}

type entry struct {
	key   string
	value *yaml.Node
}

func (w *jsonWriter) mapping(n *yaml.Node) *yamltree.Fault {
	entries := make([]entry, 0, 8)
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		if key.Kind != yaml.ScalarNode {
			return &yamltree.Fault{Line: key.Line, Reason: "a key must be a string: " + templateRemedy}
		}
		name, _, fault := scalar(key)
		if fault != nil {
			return fault
		}
		entries = append(entries, entry{name, n.Content[i+1]})
	}
	w.out = append(w.out, '{')
	for i, e := range lastOfEachKey(entries) {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		w.quote(e.key)
		w.out = append(w.out, ':')
		if fault := w.value(e.value); fault != nil {
			return fault
		}
	}
	w.out = append(w.out, '}')
	return nil
}

// lastOfEachKey drops entries that a later one replaces. Charts repeat keys, and Helm keeps the last.
func lastOfEachKey(entries []entry) []entry {
	const quickToScan = 16
	var last map[string]int
	if len(entries) > quickToScan {
		last = make(map[string]int, len(entries))
		for i, e := range entries {
			last[e.key] = i
		}
	}
	kept := entries[:0]
	for i, e := range entries {
		if last[e.key] > i || last == nil && slices.ContainsFunc(entries[i+1:], func(later entry) bool { return later.key == e.key }) {
			continue
		}
		kept = append(kept, e)
	}
	return kept
}

func (w *jsonWriter) quote(text string) {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(text) // A string always has a JSON form.
			w.out = append(w.out, quoted...)
			return
		}
	}
	w.out = append(append(append(w.out, '"'), text...), '"')
}
