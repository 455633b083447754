package config

import (
	"bytes"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

const preamble = `# Settings for dekube. It wrote this file once and only reads it from now on: edit it, then convert
# again. Other keys: overrides, services, replacements, rules, publish, bind_address, network,
# subnet, allow_host_access, disable_ingress, ingress_types, extensions, helper_images.
`

// FirstFile gives the dekube.yaml that a first run writes, with what the conversion has chosen.
func (c *Config) FirstFile(volumes map[string]Volume, exclude Patterns) ([]byte, error) {
	usual := Default()
	out := bytes.NewBufferString(preamble)
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	err := encoder.Encode(struct {
		Layout      `yaml:",inline"`
		Engine      float64           `yaml:"engine,omitempty"`
		Sources     []Source          `yaml:"sources,omitempty"`
		Volumes     map[string]Volume `yaml:"volumes,omitempty"`
		Exclude     Patterns          `yaml:"exclude,omitempty"`
		AllowEgress *bool             `yaml:"allow_egress,omitempty"`
	}{c.Without(Layout{SecretsRoot: usual.SecretsRoot, ComposeFile: usual.ComposeFile}), c.Engine, c.Sources, volumes, exclude, c.AllowEgress})
	return out.Bytes(), err
}

var notInProjectName = regexp.MustCompile(`[^a-z0-9_-]+`)

// ProjectName makes a Compose project name of any text.
func ProjectName(text string) string {
	if name := strings.Trim(notInProjectName.ReplaceAllString(strings.ToLower(text), "-"), "-_"); name != "" {
		return name
	}
	return "dekube"
}
