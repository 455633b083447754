package swarm

import (
	"bufio"
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"dekube/pkg/model"
	"dekube/pkg/yamltree"
)

// No Secret's name has an underscore.
const privateFolder = "/_services/"

func overlayFile(folder, service string) string { return folder + privateFolder + service + ".yml" }

// WriteSecrets puts variables in an env_file, since a stack's file cannot extend another. Anything else
// goes to a second Compose file, which Up adds to the command.
func (Target) WriteSecrets(folder, service string, public, private *yaml.Node) (map[string]model.File, error) {
	if needsOverlay(private) {
		// Without its image, the service cannot be deployed from the public file alone.
		if image := yamltree.Take(public, "image"); image != nil {
			yamltree.Set(private, "image", image)
		}
		data, err := yaml.Marshal(map[string]any{"version": format, "services": map[string]*yaml.Node{service: private}})
		return map[string]model.File{overlayFile(folder, service): {Data: data, Mode: 0o600}}, err
	}
	var data bytes.Buffer
	for pair := range slices.Chunk(private.Content[1].Content, 2) {
		line, _ := envLine(pair[0].Value, pair[1])
		data.WriteString(line)
	}
	name := folder + privateFolder + service + ".env"
	files := cmp.Or(yamltree.Child(public, "env_file"), &yaml.Node{Kind: yaml.SequenceNode})
	files.Content = append(files.Content, new(yamltree.Text("./"+name)))
	yamltree.Set(public, "env_file", files)
	return map[string]model.File{name: {Data: data.Bytes(), Mode: 0o600}}, nil
}

// needsOverlay tells whether the private part of a service is more than an env_file can carry.
func needsOverlay(private *yaml.Node) bool {
	for pair := range slices.Chunk(private.Content, 2) {
		if pair[0].Value != "environment" || pair[1].Kind != yaml.MappingNode {
			return true
		}
		for entry := range slices.Chunk(pair[1].Content, 2) {
			if _, exact := envLine(entry[0].Value, entry[1]); !exact {
				return true
			}
		}
	}
	return false
}

// lineBreaks writes the two characters that a line cannot hold as templates, which Swarm expands in
// every variable. It also undoes the escaping for Compose.
var lineBreaks = strings.NewReplacer("\n", `{{"\n"}}`, "\r", `{{"\r"}}`, "$$", "$")

// envLine gives a variable as a line of an env_file, which Docker reads without quotes or
// interpolation. A value from an override may ask for the latter.
func envLine(name string, value *yaml.Node) (line string, exact bool) {
	// A brace before a template would be read as a part of it.
	text := strings.NewReplacer("{\n", "{{\"{\"}}\n", "{\r", "{{\"{\"}}\r").Replace(value.Value)
	line = name + "=" + lineBreaks.Replace(text) + "\n"
	interpolates := strings.Contains(strings.ReplaceAll(value.Value, "$$", ""), "$")
	return line, !interpolates && len(line) < bufio.MaxScanTokenSize && !strings.HasPrefix(name, "#") && !strings.ContainsFunc(name, unicode.IsSpace)
}
