package generated

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"helm.sh/helm/v3/pkg/chartutil"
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
	id     string
	record *record
	// locations are where the result, or something made of it, has landed.
	locations []location
}

// recorder follows one rendering.
type recorder struct {
	values *savedValues
	keys   *keyPool

	template string
	turns    map[string]int
	calls    []*randomCall
	// forms gives the calls that a text was made of.
	forms map[string][]*randomCall
}

func newRecorder(b *savedValues, keys *keyPool) *recorder {
	return &recorder{values: b, keys: keys, turns: map[string]int{}, forms: map[string][]*randomCall{}}
}

func (r *recorder) functions(originals map[string]any) map[string]any {
	functions := map[string]any{enterFunction: r.enter, "keys": sortedKeys, "values": sortedValues}
	for _, name := range slices.Concat(characterFunctions, otherFunctions) {
		functions[name] = r.replaying(name, reflect.TypeOf(originals[name]), r.keys.generator(name, originals))
	}
	for _, name := range reshapers {
		original := reflect.ValueOf(originals[name])
		functions[name] = reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
			results := original.Call(args)
			r.derive(results[0], args)
			return results
		}).Interface()
	}
	return functions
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
		if c.record = r.values.guesses[c.id]; c.record == nil {
			results := generate(args)
			if len(results) > 1 && !results[1].IsNil() {
				return results
			}
			c.record = &record{Kind: name + " " + arguments, Result: mustJSON(results[0])}
			if slices.Contains(characterFunctions, name) {
				c.record.Kind = characters
			}
			r.values.guesses[c.id] = c.record
		}
		// A new result takes the same way as a saved one, so that the two print alike.
		result := reflect.New(signature.Out(0))
		if json.Unmarshal(c.record.Result, result.Interface()) != nil {
			panic(errDamaged) // text/template turns a function's panic into an error.
		}
		r.calls = append(r.calls, c)
		for _, text := range c.record.texts() {
			r.forms[text] = append(r.forms[text], c)
		}
		r.derive(result.Elem(), args)
		return []reflect.Value{result.Elem(), reflect.Zero(reflect.TypeFor[error]())}[:signature.NumOut()]
	}).Interface()
}

// derive notes that a result is made of the generated values among the arguments.
func (r *recorder) derive(result reflect.Value, args []reflect.Value) {
	if result.Kind() != reflect.String || result.Len() < shortestForm {
		return
	}
	for _, arg := range args {
		if arg.Kind() != reflect.String {
			continue
		}
		for _, c := range r.forms[arg.String()] {
			if form := result.String(); !slices.Contains(r.forms[form], c) {
				r.forms[form] = append(r.forms[form], c)
			}
		}
	}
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
