package override

import (
	"gopkg.in/yaml.v3"

	"dekube/pkg/model"
	"dekube/pkg/yamltree"
)

// rotateLogs gives a service the kubelet's limits, five files of 10 MiB, where Docker's default has
// none. Whoever sets logging gets just that, since another driver would refuse these options.
//
// What ends by itself writes no endless log. And a Job whose container changed might run again.
// The user's own services stay as they are given.
func rotateLogs(service *model.Service) error {
	_, set := service.Other["logging"]
	if role := service.Origin.Role; set || service.Overridden["logging"] || service.Origin.OneShot || role == model.RoleSandbox || role == model.RoleExtra {
		return nil
	}
	text := func(value string) *yaml.Node { return new(yamltree.Text(value)) }
	options := yamltree.Mapping("max-size", text("10m"))
	yamltree.Set(options, "max-file", text("5"))
	logging := yamltree.Mapping("driver", text("json-file"))
	yamltree.Set(logging, "options", options)
	logging.Style = yaml.FlowStyle
	return service.Set("logging", logging)
}
