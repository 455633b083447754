package override

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"dekube/pkg/config"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/yamltree"
)

// placeholder matches $volume_root and $secret:<name>:<key>, where the name may start with a
// namespace and a slash. It matches $$ too, which is how Compose users write a dollar.
var placeholder = regexp.MustCompile(`\$\$|\$volume_root\b|\$secret:([^:\s]*):?([\w.-]*)`)

// placeholders fills in texts from dekube.yaml. Without objects, it leaves those of Secrets.
type placeholders struct {
	cfg     *config.Config
	objects *manifest.Set
}

// fill passes each value through quote. It tells whether a Secret's value went in.
func (p placeholders) fill(text string, quote func(string) string) (filled string, secret bool, fault error) {
	filled = placeholder.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$volume_root" {
			return quote(p.cfg.VolumeRoot)
		}
		if match == "$$" || p.objects == nil {
			return match
		}
		parts := placeholder.FindStringSubmatch(match)
		value, err := p.secretValue(parts[1], parts[2])
		if secret = true; err != nil && fault == nil {
			fault = fmt.Errorf("%s: %w", match, err)
		}
		return quote(value)
	})
	return filled, secret, fault
}

func (p placeholders) secretValue(name, key string) (string, error) {
	if name == "" || key == "" {
		return "", fmt.Errorf("write it as $secret:<name>:<key>")
	}
	found := slices.DeleteFunc(p.objects.Of("Secret"), func(o *manifest.Object) bool {
		return name != o.Name && name != o.Namespace+"/"+o.Name
	})
	if len(found) == 0 {
		return "", fmt.Errorf("the input has no Secret %q: add it, or correct the name", name)
	}
	if len(found) > 1 {
		return "", fmt.Errorf("several namespaces have a Secret %q: write $secret:%s/%s:%s", name, found[0].Namespace, name, key)
	}
	value, ok := p.objects.Secret(found[0].Namespace, found[0].Name).Data[key]
	if !ok {
		return "", fmt.Errorf("the Secret %q has no key %q: correct the key", name, key)
	}
	if !utf8.Valid(value) {
		return "", fmt.Errorf("the value is binary: mount it as a file")
	}
	return string(value), nil
}

// fillTree copies a tree in Compose's syntax, with its texts as the model has them.
func (p placeholders) fillTree(n *yaml.Node) (_ *yaml.Node, secret bool, _ error) {
	if n.Kind == yaml.ScalarNode && strings.Contains(n.Value, "$") {
		text, secret, err := p.fill(n.Value, model.Escape)
		return new(yamltree.Text(model.Interpolated(text))), secret, err
	}
	filled := *n
	filled.Content = slices.Clone(n.Content)
	for i, item := range n.Content {
		if n.Kind != yaml.MappingNode || i%2 == 1 {
			item, holds, err := p.fillTree(item)
			if err != nil {
				return n, false, err
			}
			filled.Content[i], secret = item, secret || holds
		}
	}
	return &filled, secret, nil
}

// Replacements gives those of dekube.yaml, with the placeholders in their new texts filled. After
// an error, the missing values are empty.
func Replacements(cfg *config.Config, objects *manifest.Set) (filled config.Replacements, fault error) {
	for _, r := range cfg.Replacements {
		var err error
		r.New, r.Secret, err = placeholders{cfg, objects}.fill(r.New, func(value string) string { return value })
		filled, fault = append(filled, r), errors.Join(fault, err)
	}
	if fault != nil {
		return filled, cfg.Errorf([]string{"replacements"}, "%v", fault)
	}
	return filled, nil
}
