package model

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"gopkg.in/yaml.v3"

	"dekube/pkg/redact"
	"dekube/pkg/yamltree"
)

// DefaultFile is the usual name of the Compose file.
const DefaultFile = "compose.yml"

// PodmanFile is a second Compose file, beside the first, for that engine alone.
const PodmanFile = SupportFolder + "/podman.yml"

// Preamble is the first line of the Compose file.
const Preamble = "# Written by dekube. To change it, edit dekube.yaml and convert again.\n"

// SecretWriter keeps the private part of a service out of the Compose file.
type SecretWriter interface {
	// WriteSecrets gives the files, under a folder, that hold the keys of private, a part of the named service, and
	// refers to them from public, the rest of it. It is called side by side.
	WriteSecrets(folder, service string, public, private *yaml.Node) (map[string]File, error)
}

// Render gives the Compose file, under its name, and all the project's other files. Whatever a
// service marks as private, and whatever holds one of the secrets, goes to the SecretWriter.
func (p *Project) Render(secrets *redact.Index, writer SecretWriter) (map[string]File, error) {
	names := p.ServiceNames()
	texts, kept := make([][]byte, len(names)), make([]map[string]File, len(names))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		workers.Go(func() (err error) {
			service := p.Services[name]
			public := service.Tree()
			if private := service.takePrivate(public, secrets); len(private.Content) > 0 {
				if kept[i], err = writer.WriteSecrets(p.SecretsFolder, name, public, private); err != nil {
					return err
				}
			}
			texts[i], err = Encode(yamltree.Mapping("services", yamltree.Mapping(name, public)))
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	b := treeBuilder{escape: true}
	first := yamltree.Mapping("name", b.text(p.Name))
	if p.Version != "" {
		first = yamltree.Mapping("version", new(yamltree.Text(p.Version)))
	}
	head, err := Encode(first)
	if err != nil {
		return nil, err
	}
	tail, err := Encode(b.node(reflect.ValueOf(struct {
		Volumes  map[string]map[string]any `yaml:"volumes"`
		Networks map[string]*Network       `yaml:"networks"`
		Configs  map[string]FileSource     `yaml:"configs"`
		Secrets  map[string]FileSource     `yaml:"secrets"`
	}{p.Volumes, p.Networks, p.Configs, p.Secrets}), false))
	if err != nil {
		return nil, err
	}
	files := maps.Clone(p.Files)
	for i := range texts {
		texts[i] = bytes.TrimPrefix(texts[i], []byte("services:\n"))
		maps.Copy(files, kept[i])
	}
	if len(tail) > 0 {
		texts = append(texts, tail)
	}
	if len(texts) > 0 {
		texts[0] = slices.Concat([]byte(Preamble), head, []byte("services:\n"), texts[0])
	}
	if _, taken := files[p.File]; taken {
		return nil, fmt.Errorf("the project has another file named %s: give --compose-file another name", p.File)
	}
	files[p.File] = File{Data: bytes.Join(texts, []byte("\n")), Mode: 0o644}
	return files, nil
}

// Tree gives the service as Compose will read it.
func (s *Service) Tree() *yaml.Node {
	return (&treeBuilder{escape: true}).node(reflect.ValueOf(s), false)
}

// carriers are the keys in which a chart can have put a Secret's value. Names, images and paths
// are not searched: a Secret that holds "postgres" must not hide the image.
var carriers = []string{"environment", "entrypoint", "command", "healthcheck", "post_start", "pre_stop"}

// MayCarry tells whether a key of a service is searched for the values of Secrets.
func MayCarry(key string) bool {
	return slices.Contains(carriers, key) || key == "labels" || strings.HasPrefix(key, "x-")
}

// PrivatePart gives the keys that Render hands to the SecretWriter.
func (s *Service) PrivatePart(secrets *redact.Index) *yaml.Node {
	return s.takePrivate(s.Tree(), secrets)
}

// takePrivate moves what is private out of the service's tree.
func (s *Service) takePrivate(tree *yaml.Node, secrets *redact.Index) *yaml.Node {
	private := &yaml.Node{Kind: yaml.MappingNode}
	for pair := range slices.Chunk(slices.Clone(tree.Content), 2) {
		key, value := pair[0].Value, pair[1]
		switch {
		case value.Kind == yaml.MappingNode && (key == "environment" || key == "labels"):
			shown, hidden := &yaml.Node{Kind: yaml.MappingNode}, &yaml.Node{Kind: yaml.MappingNode}
			for entry := range slices.Chunk(value.Content, 2) {
				into := shown
				if len(s.Private) > 0 && s.Private[key+"."+entry[0].Value] || holds(entry[1], secrets) {
					into = hidden
				}
				into.Content = append(into.Content, entry...)
			}
			if len(hidden.Content) > 0 {
				yamltree.Set(private, key, hidden)
				if yamltree.Set(tree, key, shown); len(shown.Content) == 0 {
					yamltree.Take(tree, key)
				}
			}
		case s.Private[key] || MayCarry(key) && holds(value, secrets):
			yamltree.Set(private, key, yamltree.Take(tree, key))
		}
	}
	return private
}

func holds(n *yaml.Node, secrets *redact.Index) bool {
	return secrets.Contains(n.Value) ||
		strings.Contains(n.Value, "$$") && secrets.Contains(strings.ReplaceAll(n.Value, "$$", "$")) ||
		slices.ContainsFunc(n.Content, func(inner *yaml.Node) bool { return holds(inner, secrets) })
}

// Encode writes a mapping, or nothing if it is empty.
func Encode(n *yaml.Node) ([]byte, error) {
	if len(n.Content) == 0 {
		return nil, nil
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(n); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}
