// Package isolate keeps a project from reaching outside the machine while allow_egress is false. A
// worker that was exported with its real credentials would otherwise drain real queues.
package isolate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/model"
	"dekube/pkg/report"
)

// nowhere is the name server of every container: its own loopback address. Before version 26, Docker
// passes on the queries of an internal network to a resolver that runs on the host.
const nowhere = "127.0.0.1"

// Apply makes the project's networks internal. Docker publishes no port of such a network, so a
// forwarder at the edge takes them over. It only leads inwards.
func Apply(project *model.Project, cfg *config.Config, r *report.Report) error {
	if allowed := cfg.AllowEgress; allowed == nil || *allowed {
		return nil
	}
	project.Network(model.DefaultNetwork)
	for _, name := range slices.Sorted(maps.Keys(project.Networks)) {
		network := project.Networks[name]
		if network.External {
			return cannotClose(cfg, fmt.Sprintf("it joins the external network %q", network.Name), "remove network")
		}
		network.Internal = true
	}
	e := edge{report: r, listening: map[int32]bool{}}
	for _, name := range project.ServiceNames() {
		service := project.Services[name]
		switch mode := service.NetworkMode; {
		case mode == "":
			service.DNS = []string{nowhere}
			e.takePorts(name, service)
		case service.Origin.Role == model.RoleHelper: // That of a local workload leads only to its port.
		case mode != "none" && !strings.HasPrefix(mode, "service:"):
			return cannotClose(cfg, fmt.Sprintf("service %s has network_mode %q", name, model.Escape(mode)), "take it off allow_host_access or remove the override")
		}
	}
	e.add(project, cfg)
	r.Notes = append(r.Notes, fmt.Sprintf(
		"The project cannot reach outside this machine; its published ports still work. To let it, take it down, set allow_egress: true in %s, and run this again.", cfg.File))
	return nil
}

func cannotClose(cfg *config.Config, why, remedy string) error {
	return fmt.Errorf("the project must not reach outside this machine, but %s: in %s, %s, or set allow_egress: true", why, cfg.File, remedy)
}
