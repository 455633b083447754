package generated

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"dekube/pkg/manifest"
	"dekube/pkg/redact"
	"dekube/pkg/source"
)

// derivation is a text that a template function was given, and one that it made of it. Which texts
// are secret is known only after the rendering, so all are noted.
type derivation struct{ from, to string }

// transparent are the functions that charts call most, and whose results the index sees through.
var transparent = []string{"quote", "squote", "indent", "nindent", "toString", "b64enc", "trim", "cat", "kindOf", "typeOf"}

// makesText tells whether a function may cut up, hash or recode a text.
func makesText(name string, function reflect.Type) bool {
	return function.NumIn() > 0 && !slices.Contains(transparent, name) && slices.Contains(
		[]reflect.Type{reflect.TypeFor[string](), reflect.TypeFor[[]string](), reflect.TypeFor[map[string]string]()}, function.Out(0))
}

// noting wraps a function, so that what it makes of its arguments is noted.
func (r *recorder) noting(function any) any {
	original := reflect.ValueOf(function)
	call := original.Call
	if original.Type().IsVariadic() {
		call = original.CallSlice
	}
	return reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
		results := call(args)
		for _, arg := range args {
			eachText(arg, func(from string) {
				eachText(results[0], func(to string) { r.note(from, to) })
			})
		}
		return results
	}).Interface()
}

// recoding matches a format that does more to a text than insert it.
var recoding = regexp.MustCompile(`%[^sdvq]`)

// printf stands in for the function of text/template.
func (r *recorder) printf(format string, args ...any) string {
	text := fmt.Sprintf(format, args...)
	if recoding.MatchString(format) {
		eachText(reflect.ValueOf(args), func(from string) { r.note(from, text) })
	}
	return text
}

func (r *recorder) note(from, to string) {
	d := derivation{from, to}
	if len(from) >= redact.MinLength && len(to) >= redact.MinLength && !r.noted[d] && !strings.Contains(to, from) {
		r.noted[d], r.derivations = true, append(r.derivations, d)
	}
}

func eachText(value reflect.Value, visit func(string)) {
	switch value.Kind() {
	case reflect.String:
		visit(value.String())
	case reflect.Interface:
		eachText(value.Elem(), visit)
	case reflect.Slice:
		for i := range value.Len() {
			eachText(value.Index(i), visit)
		}
	case reflect.Map:
		if texts, ok := value.Interface().(map[string]string); ok {
			for _, text := range texts {
				visit(text)
			}
		}
	}
}

// index records what the rendering has generated, and all that it has made of any secret. It also
// does so for a rendering that failed, whose error may repeat a value.
func (r *recorder) index(env source.Env) {
	for _, value := range manifest.SecretValues(r.objects, nil) {
		env.Secrets.Add(value)
	}
	for _, index := range []*redact.Index{env.Secrets, &env.Origins.Generated} {
		for _, f := range r.forms.byText {
			if slices.ContainsFunc(f.parts, func(p part) bool { return !p.call.shared }) {
				index.Add(f.text)
			}
		}
	}
	for _, index := range []*redact.Index{env.Secrets, &env.Origins.Generated, &env.Origins.Passwords} {
		masked := map[string]string{}
		for _, d := range r.derivations {
			if _, known := masked[d.from]; !known {
				masked[d.from] = index.Mask(d.from)
			}
			// A piece that was cut from beside the secret is none.
			if rest := masked[d.from]; rest != d.from && !strings.Contains(rest, d.to) && !index.Contains(d.to) {
				index.Add(d.to)
			}
		}
	}
}
