package config

import (
	"fmt"
	"reflect"
	"slices"

	"gopkg.in/yaml.v3"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Source is one entry of sources: a chart, manifests, a kustomization or a helmfile. Its paths are
// relative to dekube.yaml.
type Source struct {
	Chart     string `yaml:"chart,omitempty"`
	Kustomize string `yaml:"kustomize,omitempty"`
	Helmfile  string `yaml:"helmfile,omitempty"`
	// Manifests, beside a chart, are the objects that it expects to exist.
	Manifests   Texts  `yaml:"manifests,omitempty,flow"`
	Environment string `yaml:"environment,omitempty"`

	Release   string `yaml:"release,omitempty"`
	Namespace string `yaml:"namespace,omitempty"`
	Repo      string `yaml:"repo,omitempty"`
	Version   string `yaml:"version,omitempty"`
	Values    Texts  `yaml:"values,omitempty,flow"`

	// The rest are Helm's flags of the same names.
	KubeVersion      string `yaml:"kube_version,omitempty"`
	APIVersions      Texts  `yaml:"api_versions,omitempty,flow"`
	NoHooks          bool   `yaml:"no_hooks,omitempty"`
	SkipTests        bool   `yaml:"skip_tests,omitempty"`
	SkipSchema       bool   `yaml:"skip_schema_validation,omitempty"`
	PostRenderer     string `yaml:"post_renderer,omitempty"`
	PostRendererArgs Texts  `yaml:"post_renderer_args,omitempty,flow"`
	Devel            bool   `yaml:"devel,omitempty"`
	DependencyUpdate bool   `yaml:"dependency_update,omitempty"`
	PlainHTTP        bool   `yaml:"plain_http,omitempty"`
	Insecure         bool   `yaml:"insecure_skip_tls_verify,omitempty"`
	CAFile           string `yaml:"ca_file,omitempty"`
}

// Texts is one text, or a list of them.
type Texts []string

// UnmarshalYAML takes both.
func (t *Texts) UnmarshalYAML(n *yaml.Node) error {
	items := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		items = n.Content
	}
	*t = nil
	for _, item := range items {
		if item.Kind != yaml.ScalarNode {
			return fmt.Errorf("line %d: give a text or a list of texts", item.Line)
		}
		*t = append(*t, item.Value)
	}
	return nil
}

// fault says what is wrong with the entry, if anything.
func (s Source) fault() string {
	kinds := len(slices.DeleteFunc([]string{s.Chart, s.Kustomize, s.Helmfile}, func(path string) bool { return path == "" }))
	if s.Chart == "" && len(s.Manifests) > 0 {
		kinds++
	}
	others := Source{Kustomize: s.Kustomize, Helmfile: s.Helmfile, Manifests: s.Manifests, Environment: s.Environment, Namespace: s.Namespace}
	switch {
	case kinds != 1:
		return "give it one of chart, manifests, kustomize and helmfile"
	case s.Environment != "" && s.Helmfile == "":
		return "only a helmfile has an environment"
	case s.Chart == "" && !reflect.DeepEqual(s, others):
		return "it has a key that only a chart takes, such as release or values"
	case s.Namespace != "" && len(validation.IsDNS1123Label(s.Namespace)) > 0:
		return "a namespace has lower-case letters, digits and dashes"
	case slices.Contains(s.Manifests, "-") || slices.Contains(s.Values, "-"):
		return "standard input cannot be read again: name a file"
	}
	return ""
}
