// Package remap is the remap-ports transform, which writes the containers' ports in the place of
// the Services' ports, so that no forwarder has to translate them.
package remap

import (
	"slices"

	"dekube/pkg/kube"
	"dekube/pkg/plugin"
	"dekube/pkg/report"
	"dekube/pkg/targets/haproxy"
	"dekube/pkg/transforms/addresses"
)

var forwarderKept = report.Code{
	ID: "forwarder-kept", Severity: report.Note,
	Title:  "A Service's ports are not remapped, since something still needs its forwarder",
	Remedy: "Where the Service is named without a port, write the name and the port together.",
}

// forwarded is a Service with a forwarder.
type forwarded struct {
	*kube.Service
	// targets gives the container's port for each port of the Service.
	targets map[int32]int32
	// needed says why the forwarder has to stay, if it does.
	needed string
}

// Transform rewrites addresses, and drops the forwarders that this makes needless.
func Transform(d *plugin.Draft) error {
	all, byName := list(d)
	editor := addresses.Editor{Knows: func(host string) bool { return byName[host] != nil && byName[host].needed == "" }}
	// First look for addresses whose port is elsewhere, such as in another variable.
	editor.Edit = func(a addresses.Address) addresses.Address {
		if a.Reaches() == 0 {
			byName[a.Host].needed = "it is named without a port"
		}
		return a
	}
	editor.Project(d)
	editor.Edit = func(a addresses.Address) addresses.Address {
		if target := byName[a.Host].targets[a.Reaches()]; target != 0 && target != a.Reaches() {
			a.Port = target
		}
		return a
	}
	editor.Project(d)
	for _, s := range all {
		if s.needed != "" {
			d.Report.Add(forwarderKept, s.Object.Subject(), "", "%s", s.needed)
		} else {
			drop(d, s.Service)
		}
	}
	return nil
}

func list(d *plugin.Draft) (all []*forwarded, byName map[string]*forwarded) {
	namesakes := map[string]int{}
	for _, s := range d.Cluster.Services {
		namesakes[s.Object.Name]++
	}
	byName = map[string]*forwarded{}
	for _, s := range d.Cluster.Services {
		forwarder := d.Project.Services[s.Forwarder]
		if forwarder == nil || len(s.Backends) == 0 {
			continue
		}
		f := &forwarded{Service: s, targets: map[int32]int32{}}
		for _, p := range s.Spec.Ports {
			if !kube.IsTCP(p.Protocol) {
				if slices.ContainsFunc(s.Backends, func(pod *kube.Pod) bool { return s.TargetPort(p, pod) != p.Port }) {
					f.needed = "it translates a UDP port"
				}
				continue
			}
			f.targets[p.Port] = s.TargetPort(p, s.Backends[0])
			if slices.ContainsFunc(s.Backends, func(pod *kube.Pod) bool { return s.TargetPort(p, pod) != f.targets[p.Port] }) {
				f.needed = "its pods listen on different ports"
			}
		}
		switch {
		case len(forwarder.Ports) > 0:
			f.needed = "it is published"
		case namesakes[s.Object.Name] > 1:
			f.needed = "another namespace has a Service of that name"
		}
		all = append(all, f)
		for _, name := range forwarder.Aliases() {
			byName[name] = f
		}
	}
	return all, byName
}

// drop gives a forwarder's names to its backends.
func drop(d *plugin.Draft, s *kube.Service) {
	names := d.Project.Services[s.Forwarder].Aliases()
	for _, pod := range s.Backends {
		if owner := d.Project.Services[pod.NetworkOwner()]; owner != nil && owner.NetworkMode == "" {
			owner.Alias(names...)
		}
	}
	delete(d.Project.Services, s.Forwarder)
	delete(d.Project.Files, haproxy.ConfigFile(s.Forwarder))
	s.Forwarder = ""
}
