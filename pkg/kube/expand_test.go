package kube

import (
	"strings"
	"testing"
)

func lookUp(name string) (Value, bool) {
	value, ok := map[string]Value{"A": {Text: "a"}, "S": {Text: "s", Secret: true}, "LOOP": {Text: "$(A)"}}[name]
	return value, ok
}

func TestExpand(t *testing.T) {
	for text, want := range map[string]Value{
		"$(A)-$(A)": {Text: "a-a"}, "$(S)": {Text: "s", Secret: true}, "$$(S)": {Text: "$(S)"}, "$$$(A)": {Text: "$a"}, "$$": {Text: "$"},
		"$(B)": {Text: "$(B)"}, "$A ${A} $": {Text: "$A ${A} $"}, "$(A": {Text: "$(A"}, "$(A $$": {Text: "$(A $"},
		"$(LOOP)": {Text: "$(A)"}, "$($(A))": {Text: "$($(A))"}, "$()": {Text: "$()"},
	} {
		if got, err := Expand(text, lookUp); err != nil || got != want {
			t.Errorf("Expand(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}

func FuzzExpand(f *testing.F) {
	for _, seed := range []string{"$(A)", "$$(S) $(", "a$", "$($(S))"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := Expand(strings.ReplaceAll(text, "$", "$$"), lookUp); err != nil || got != (Value{Text: text}) {
			t.Errorf("doubling each dollar of %q gives %v, %v", text, got, err)
		}
		if got, err := Expand(text, lookUp); err != nil || got.Secret && !strings.Contains(text, "$(S)") {
			t.Errorf("Expand(%q) = %v, %v", text, got, err)
		}
	})
}
