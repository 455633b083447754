package compose

import (
	"fmt"

	"gopkg.in/yaml.v3"

	"dekube/pkg/model"
	"dekube/pkg/yamltree"
)

// WriteSecrets has a service extend a file under secrets/, which carries any key and any bytes exactly.
func (Target) WriteSecrets(service string, public, private *yaml.Node) (map[string]model.File, error) {
	if yamltree.Child(public, "extends") != nil {
		return nil, fmt.Errorf("service %s has values from Secrets, so it cannot have an extends key of its own: use its other keys", service)
	}
	// No Secret's name has an underscore.
	path := model.SecretsFolder + "/_services/" + service + ".yml"
	reference := model.Literal(map[string]string{"file": path, "service": service})
	public.Content = append(yamltree.Mapping("extends", reference).Content, public.Content...)
	data, err := model.Encode(yamltree.Mapping("services", yamltree.Mapping(service, private)))
	return map[string]model.File{path: {Data: data, Mode: 0o600}}, err
}
