package generated

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"

	"dekube/pkg/manifest"
	"dekube/pkg/redact"
)

// characters is the kind of a password. One stays even if the chart now asks for another length or
// alphabet. A result of any other function is only good for the same arguments.
const characters = "characters"

var (
	characterFunctions = []string{"randAlphaNum", "randAlpha", "randAscii", "randNumeric", "shuffle"}
	otherFunctions     = []string{
		"randBytes", "randInt", "uuidv4", "now", "bcrypt", "htpasswd", "encryptAES", "genPrivateKey",
		"genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
	}
	// reshapers are the functions that charts pass a generated value through on its way to a field.
	reshapers = []string{
		"b64enc", "b64dec", "b32enc", "sha1sum", "sha256sum", "sha512sum", "lower", "upper", "title",
		"trunc", "substr", "replace", "nospace", "regexReplaceAll", "regexReplaceAllLiteral",
	}
)

// randomCall is one call of a random function in one rendering.
type randomCall struct {
	// id names the call in the state, and publicID in dekube.lock. Most functions have no publicID.
	id, publicID string
	record       *record
	// locations are where the result, or something made of it, has landed.
	locations []location
	// short is set if the result, or something made of it, cannot be searched for.
	short bool
	// shared is set if the result comes from dekube.lock.
	shared bool
}

// recorder follows one rendering.
type recorder struct {
	*replay
	// guesses gives the answer to each call. A trial has a copy, and alters some answers.
	guesses map[string]*record
	altered map[string]bool

	template    string
	turns       map[string]int
	calls       []*randomCall
	forms       forms
	derivations []derivation
	noted       map[derivation]bool
	objects     []*manifest.Object
	result      any
}

func newRecorder(p *replay) *recorder {
	return &recorder{replay: p, guesses: p.values.guesses, turns: map[string]int{}, noted: map[derivation]bool{}}
}

func (r *recorder) run() (err error) {
	withFunctions(r.functions, func() { r.result, r.objects, err = r.render() })
	return err
}

// private lists the calls whose values the state keeps.
func (r *recorder) private() []*randomCall {
	return slices.DeleteFunc(slices.Clone(r.calls), func(c *randomCall) bool { return c.shared })
}

func (r *recorder) functions(originals map[string]any) map[string]any {
	functions := maps.Clone(originals)
	for _, name := range slices.Concat(characterFunctions, otherFunctions) {
		functions[name] = r.replaying(name, reflect.TypeOf(originals[name]), r.keys.generator(name, originals))
	}
	for _, name := range reshapers {
		functions[name] = r.reshaping(name, reflect.ValueOf(originals[name]))
	}
	for name, function := range functions {
		if makesText(name, reflect.TypeOf(function)) {
			functions[name] = r.noting(function)
		}
	}
	maps.Copy(functions, map[string]any{enterFunction: r.enter, "keys": sortedKeys, "values": sortedValues, "printf": r.printf})
	return functions
}

func (r *recorder) reshaping(name string, original reflect.Value) any {
	subject := original.Type().NumIn() - 1
	if strings.HasPrefix(name, "regexReplace") {
		subject = 1
	}
	return reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
		result := r.values.pinnedOr(original.Call(args)[0].String())
		r.forms.derive(result, args, subject)
		return []reflect.Value{reflect.ValueOf(result)}
	}).Interface()
}

// enter is also called by a template that another includes, with whatever that passes to it.
func (r *recorder) enter(top any) string {
	var values chartutil.Values
	switch v := top.(type) {
	case chartutil.Values:
		values = v
	case map[string]any:
		values = v
	}
	if template, ok := values["Template"].(chartutil.Values); ok {
		r.template = fmt.Sprint(template["Name"])
	}
	return ""
}

// replaying makes a function of the given type. It is built by reflection because the type of sprig's
// certificates has no name that other packages can use.
func (r *recorder) replaying(name string, signature reflect.Type, generate func([]reflect.Value) []reflect.Value) any {
	return reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
		arguments := r.values.state.Digest(mustJSON(args...))
		site := r.template + " " + name + " " + arguments
		r.turns[site]++
		c := &randomCall{id: fmt.Sprint(site, " ", r.turns[site])}
		if slices.Contains(shareableFunctions, name) {
			c.publicID = fmt.Sprintf("%s %s(%s) %d", r.template, name, mustJSON(args...), r.turns[site])
		}
		if c.record = r.shared.get(c); c.record != nil {
			c.shared = true
		} else if c.record = r.guesses[c.id]; c.record == nil {
			results := generate(args)
			if len(results) > 1 && !results[1].IsNil() {
				return results
			}
			c.record = &record{Kind: name + " " + arguments, Result: mustJSON(results[0])}
			if slices.Contains(characterFunctions, name) {
				c.record.Kind = characters
			}
			r.guesses[c.id] = c.record
		}
		// A new result takes the same way as a saved one, so that the two print alike.
		result := reflect.New(signature.Out(0)).Elem()
		if json.Unmarshal(c.record.Result, result.Addr().Interface()) != nil {
			panic(errDamaged) // text/template turns a function's panic into an error.
		}
		if r.altered[c.id] {
			result.Set(alter(result, args))
		}
		r.follow(c, name, result, args)
		return []reflect.Value{result, reflect.Zero(reflect.TypeFor[error]())}[:signature.NumOut()]
	}).Interface()
}

// follow notes a call and the forms of its result, which it may replace by a pinned text.
func (r *recorder) follow(c *randomCall, name string, result reflect.Value, args []reflect.Value) {
	r.calls = append(r.calls, c)
	if result.Kind() != reflect.String {
		c.short = c.publicID != ""
		for _, text := range c.record.texts() {
			r.forms.add(text, false, part{call: c})
		}
		return
	}
	result.SetString(r.values.pinnedOr(result.String()))
	c.short = result.Len() < redact.MinLength
	r.forms.add(result.String(), !c.shared && (c.publicID != "" || name == "shuffle"), part{call: c})
	r.forms.derive(result.String(), args, -1)
}

// mustJSON encodes values one after another, for a template function, whose panic becomes an error.
func mustJSON(values ...reflect.Value) (data []byte) {
	for i, value := range values {
		encoded, err := json.Marshal(value.Interface())
		if err != nil {
			panic(err)
		}
		if i > 0 {
			data = append(data, ',')
		}
		data = append(data, encoded...)
	}
	return data
}
