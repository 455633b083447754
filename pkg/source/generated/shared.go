package generated

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"dekube/pkg/lock"
	"dekube/pkg/manifest"
)

// Not all that a chart generates is a password. A suffix in a Job's name, or a minute in a schedule,
// must be in the files for git, so every clone needs the same one: dekube.lock shares it.
//
// Such a value is too short, or too much reshaped, to be searched for. So a trial rendering alters it,
// and shows which fields it reaches.

// shareableFunctions are those whose arguments are numbers, and so may stand in a public file.
var shareableFunctions = []string{"randAlphaNum", "randAlpha", "randAscii", "randNumeric", "randBytes", "randInt", "uuidv4", "now"}

// sharedValues are a release's values in dekube.lock.
type sharedValues struct {
	lock    *lock.Lock
	release string
}

func (s *sharedValues) get(c *randomCall) *record {
	text, ok := s.lock.Generated[s.release+" "+c.publicID]
	if !ok || c.publicID == "" {
		return nil
	}
	return &record{Result: json.RawMessage(text)}
}

func (s *sharedValues) put(c *randomCall) {
	if s.lock.Generated == nil {
		s.lock.Generated = map[string]string{}
	}
	s.lock.Generated[s.release+" "+c.publicID] = string(c.record.Result)
}

func (s *sharedValues) remove(c *randomCall) { delete(s.lock.Generated, s.release+" "+c.publicID) }

// shareable lists the calls that need a trial.
func (r *recorder) shareable() []*randomCall {
	inName := func(p location) bool {
		return strings.HasSuffix(p.Field, "/name") || strings.HasSuffix(p.Field, "/generateName")
	}
	return slices.DeleteFunc(slices.Clone(r.calls), func(c *randomCall) bool {
		return c.publicID == "" || !c.shared && !c.short && !slices.ContainsFunc(c.locations, inName)
	})
}

// reach is what some values change in the objects.
type reach struct {
	// secret is set for a Secret's data, and content for whatever else may be a password and can be
	// kept private: a variable, a command or a file.
	secret, content bool
	// fixed is set for what cannot be kept private.
	fixed, labels, annotations bool
	texts                      []string
}

// share decides which values go to dekube.lock, and makes the fields that the others reach private. It
// gives the rendering that follows from that.
func (p *replay) share(r *recorder) (*recorder, error) {
	fields, err := flatten(r.objects)
	if err != nil {
		return r, err
	}
	var decide func(calls []*randomCall)
	var shared, private []*randomCall
	decide = func(calls []*randomCall) {
		switch at := p.try(calls, fields); {
		case !at.secret && (at.fixed && len(calls) == 1 || !at.content && (at.fixed || at.labels || at.annotations)):
			shared = append(shared, calls...)
		// An annotation is no reason to look further: it can be private, and is often a checksum of the Secret.
		case len(calls) > 1 && (at.fixed || at.labels):
			decide(calls[:len(calls)/2])
			decide(calls[len(calls)/2:])
		case at.secret || at.content:
			private = append(private, calls...)
			for _, text := range at.texts {
				p.env.Secrets.AddText(text)
			}
		}
	}
	// What is shared already is tried apart, so that it stays so when a password joins it.
	for _, isShared := range []bool{true, false} {
		if calls := slices.DeleteFunc(r.shareable(), func(c *randomCall) bool { return c.shared != isShared }); len(calls) > 0 {
			decide(calls)
		}
	}
	for _, c := range shared {
		p.shared.put(c)
	}
	again := false
	for _, c := range private {
		// A new version of the chart may have given the call's turn to a password.
		again = again || c.shared
		p.shared.remove(c)
	}
	if again || slices.ContainsFunc(shared, func(c *randomCall) bool { return !c.shared }) {
		r, err = p.settle()
	}
	if !again || err != nil {
		return r, err
	}
	return p.share(r)
}

// try renders the chart with other values for some calls.
func (p *replay) try(calls []*randomCall, fields map[string]leaf) (at reach) {
	r := newRecorder(p)
	r.guesses, r.altered = maps.Clone(p.values.guesses), map[string]bool{}
	for _, c := range calls {
		r.altered[c.id] = true
	}
	err := r.run()
	others, flattenErr := flatten(r.objects)
	if err != nil || flattenErr != nil {
		return reach{secret: true} // Nothing shows that the values may be public.
	}
	for path, f := range fields {
		if others[path].text == f.text {
			continue
		}
		within := func(keys ...string) bool {
			return slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(path+"/", "/"+key+"/") })
		}
		switch {
		case f.inSecret:
			at.secret = true
		case within("annotations"):
			at.annotations = true
		case within("labels", "matchLabels", "selector"):
			at.labels = true
		case within("data", "binaryData", "command", "args", "value"):
			at.content = true
		default:
			at.fixed = true
		}
		at.texts = append(at.texts, f.text)
	}
	return at
}

// leaf is a value in an object.
type leaf struct {
	text     string
	inSecret bool
}

// flatten gives the values in the objects by their position, since names may be what differs.
func flatten(objects []*manifest.Object) (map[string]leaf, error) {
	fields := map[string]leaf{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch v := value.(type) {
		case map[string]any:
			for key, inner := range v {
				walk(path+"/"+key, inner)
			}
		case []any:
			for i, inner := range v {
				walk(fmt.Sprint(path, "/", i), inner)
			}
		default:
			fields[path] = leaf{text: fmt.Sprint(v)}
		}
	}
	for i, o := range objects {
		u, err := o.Unstructured()
		if err != nil {
			return nil, err
		}
		walk(fmt.Sprint(i), u.Object)
		for key, data := range o.Data() {
			fields[fmt.Sprint(i, "/data/", key)] = leaf{string(data), o.Is("Secret")}
		}
	}
	return fields, nil
}

// alter gives a value of the same shape, of which every part differs.
func alter(value reflect.Value, args []reflect.Value) reflect.Value {
	switch v := value.Interface().(type) {
	case time.Time:
		return reflect.ValueOf(v.AddDate(1, 1, 1).Add(time.Hour + time.Minute + time.Second + 111111111))
	case int:
		least, limit := int(args[0].Int()), int(args[1].Int())
		return reflect.ValueOf(least + (v-least+1)%(limit-least))
	}
	const from, to = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", "1234567890bcdefahijklmnopqrstuvwxyzgBCDEFGHIJKLMNOPQRSTUVWXYZA"
	return reflect.ValueOf(strings.Map(func(c rune) rune {
		if i := strings.IndexRune(from, c); i >= 0 {
			return rune(to[i])
		}
		return c
	}, value.String()))
}
