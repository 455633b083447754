package extension

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	"go.starlark.net/starlark"
	"gopkg.in/yaml.v3"

	"dekube/pkg/extension/script"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/yamltree"
)

func (s *session) showServices() *script.Table {
	return script.NewTable(s.Project.ServiceNames(), func(name string) starlark.Value {
		service := s.Project.Services[name]
		dict := serviceValue(service)
		s.serviceOf[dict] = name
		for variable, value := range service.Environment {
			if service.Private["environment."+variable] || s.Secrets.Contains(value) {
				s.secrets.expose(value)
			}
		}
		for _, key := range dict.Keys() {
			if key := script.TextOf(key); key != "environment" {
				s.exposeKey(service, key, script.Field(dict, key))
			}
		}
		return dict
	})
}

// exposeKey notes the Secrets' values in a key such as command. Short words there are flags.
func (s *session) exposeKey(service *model.Service, key string, value starlark.Value) {
	if !service.Private[key] && !model.MayCarry(key) {
		return
	}
	plain, _ := new(script.Reader).Plain(value)
	texts(plain, func(text string) {
		if service.Private[key] && len(text) >= run || s.Secrets.Contains(text) {
			s.secrets.expose(text)
		}
	})
}

func serviceValue(service *model.Service) *starlark.Dict {
	return nodeValue(model.Literal(service)).(*starlark.Dict)
}

func nodeValue(n *yaml.Node) starlark.Value {
	switch {
	case n.Kind == yaml.MappingNode:
		dict := starlark.NewDict(len(n.Content) / 2)
		for pair := range slices.Chunk(n.Content, 2) {
			_ = dict.SetKey(starlark.String(pair[0].Value), nodeValue(pair[1])) // A new dict takes any string.
		}
		return dict
	case n.Kind == yaml.SequenceNode:
		items := make([]starlark.Value, len(n.Content))
		for i, item := range n.Content {
			items[i] = nodeValue(item)
		}
		return starlark.NewList(items)
	case model.Unset(n):
		return starlark.None
	case n.Tag == "!!str":
		return starlark.String(n.Value)
	}
	tagged := *n
	tagged.Tag = n.ShortTag() // The numbers of a service have no tag.
	return script.Value(manifest.Scalar(&tagged))
}

// readNewServices takes a converter's services.
func (s *session) readNewServices(value starlark.Value) error {
	dict, ok := value.(*starlark.Dict)
	if !ok && value != starlark.None {
		return fmt.Errorf("services: got %s, want a dict", value.Type())
	}
	var changes []script.Change
	if ok {
		for key, service := range dict.Entries() {
			changes = append(changes, script.Change{Key: script.TextOf(key), Value: service})
		}
	}
	return s.readServices(changes)
}

var serviceName = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_.-]*$`)

// longestName leaves room in the name of a service's file.
const longestName = 200

// readServices takes back the services that a script has touched. One that has moved to another
// name stays what it was, and so does a name whose dict was replaced.
func (s *session) readServices(changes []script.Change) error {
	services := s.Project.Services
	bases := make([]*model.Service, len(changes))
	gone := map[string]bool{}
	for _, change := range changes {
		gone[change.Key] = change.Value == nil
	}
	for i, change := range changes {
		bases[i] = services[change.Key]
		if dict, _ := change.Value.(*starlark.Dict); bases[i] == nil && gone[s.serviceOf[dict]] {
			bases[i], gone[s.serviceOf[dict]] = services[s.serviceOf[dict]], false
		}
	}
	for i, change := range changes {
		if change.Value == nil {
			delete(services, change.Key)
			continue
		}
		if services[change.Key] == nil && (len(change.Key) > longestName || !serviceName.MatchString(change.Key) || s.secrets.holdsLong(change.Key, "")) {
			return fmt.Errorf("%q cannot name a service: use letters, digits, dots, dashes and underscores, and nothing from a Secret", change.Key)
		}
		if services[change.Key] = bases[i]; bases[i] == nil {
			services[change.Key] = &model.Service{Origin: model.Origin{Role: model.RoleExtra}}
		}
	}
	// All are compared before any is changed, since a network's keys move to another service.
	var edits []edit
	for _, change := range changes {
		dict, ok := change.Value.(*starlark.Dict)
		if change.Value != nil && !ok {
			return fmt.Errorf("service %s: got %s, want a dict", change.Key, change.Value.Type())
		} else if ok {
			edits = appendEdits(edits, change.Key, serviceValue(services[change.Key]), dict)
		}
	}
	for _, e := range edits {
		if err := s.apply(e); err != nil {
			return fmt.Errorf("service %s: %s: %w", e.service, e.key, err)
		}
	}
	for _, change := range changes {
		if service := services[change.Key]; service != nil {
			s.moveNetworkKeys(service)
		}
	}
	return nil
}

// edit is the change of one key of a service. A missing value is None.
type edit struct {
	service, key  string
	before, after starlark.Value
}

func appendEdits(edits []edit, service string, before, after *starlark.Dict) []edit {
	for _, key := range before.Keys() {
		if _, kept, _ := after.Get(key); !kept {
			edits = append(edits, edit{service, script.TextOf(key), starlark.None, starlark.None})
		}
	}
	for key, value := range after.Entries() {
		if old := script.Field(before, script.TextOf(key)); !same(old, value) {
			edits = append(edits, edit{service, script.TextOf(key), old, value})
		}
	}
	return edits
}

// pathKeys cannot move to a file under secrets/, where their paths would mean something else.
var pathKeys = []string{"volumes", "env_file", "label_file", "build", "extends", "develop"}

func (s *session) apply(e edit) error {
	service := s.Project.Services[e.service]
	if e.key == "" {
		return errors.New("every key must be a string")
	}
	plain, err := s.reader.Plain(e.after)
	if err != nil {
		return err
	}
	var value *yaml.Node
	if plain != nil {
		value = model.Literal(plain)
	}
	texts(plain, func(text string) {
		if !utf8.ValidString(text) {
			err = errors.New("it holds bytes that are no text")
		}
	})
	if err = cmp.Or(err, service.Set(e.key, value)); err != nil {
		return err
	}
	switch entries, isPairs := map[string]model.Pairs{"environment": service.Environment, "labels": service.Labels}[e.key]; {
	case isPairs:
		for name, value := range entries {
			if old := script.TextField(e.before, name); value != old && (s.Secrets.Contains(old) || s.secrets.holds(value, old)) {
				service.Hide(e.key + "." + name)
			}
		}
	case slices.Contains(pathKeys, e.key):
		if s.secrets.holdsLong(plain, e.before.String()) {
			return errors.New("it would put a value from a Secret into the Compose file")
		}
	case model.MayCarry(e.key) && s.Secrets.Contains(e.before.String()), s.secrets.holds(plain, e.before.String()):
		service.Hide(e.key)
	}
	return s.declare(service, e.key)
}

// declare adds what a key refers to.
func (s *session) declare(service *model.Service, key string) error {
	switch key {
	case "ports":
		s.Project.ReservePorts(service.Ports...)
	case "networks":
		for name := range service.Networks {
			if name != model.DefaultNetwork {
				s.Project.Network(name)
			}
		}
	case "volumes":
		for _, m := range service.Volumes {
			if err := s.provideFiles(m.Source); err != nil {
				return err
			}
		}
	}
	return nil
}

// moveNetworkKeys hands ports and the like to the service that owns a pod's network, since Docker
// takes them only from that one. Lists are added to what the owner has.
func (s *session) moveNetworkKeys(service *model.Service) {
	owner := s.Project.NetworkOwner(service)
	if owner == nil || owner.Origin.Role != model.RoleSandbox {
		return
	}
	for name, place := range service.Networks {
		place.Aliases = slices.Concat(owner.Attach(name).Aliases, place.Aliases)
	}
	for pair := range slices.Chunk(model.Literal(service).Content, 2) {
		if key, value := pair[0].Value, pair[1]; slices.Contains(model.NetworkKeys, key) {
			if earlier := yamltree.Child(model.Literal(owner), key); earlier != nil && earlier.Kind == yaml.SequenceNode {
				value.Content = append(earlier.Content, value.Content...)
			}
			if service.Private[key] {
				owner.Hide(key)
			}
			_, _ = owner.Merge(key, value), service.Set(key, nil) // The value has been set once already.
		}
	}
}
