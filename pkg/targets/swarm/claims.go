package swarm

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"dekube/pkg/kube"
	"dekube/pkg/report"
	"dekube/pkg/targets/container"
)

var folderIgnored = report.Code{
	ID: "swarm-host-path", Severity: report.Warning,
	Title:  "A claim has a host_path, which the nodes of a Swarm do not have, so it gets an empty named volume",
	Remedy: "Replace host_path with driver and driver_opts, and copy the data into the volume.",
}

// networkFileSystems are the types of the local driver whose data is not on the node.
var networkFileSystems = []string{"nfs", "nfs4", "cifs", "smb3", "glusterfs", "ceph"}

// shared tells whether every node can mount a claim's volume.
func (p *pod) shared(claim *kube.Claim) bool {
	settings := p.Plan.Storage[claim].Settings
	driver, _ := settings["driver"].(string)
	options, _ := settings["driver_opts"].(map[string]any)
	kind, _ := options["type"].(string)
	return driver != "" && driver != "local" || slices.Contains(networkFileSystems, kind)
}

func (p *project) reportFolders() {
	for _, store := range p.Plan.Storage {
		if p.Config.Volumes[store.Key].HostPath != "" {
			p.Report.Add(folderIgnored, p.Config.At("volumes", store.Key), "volumes."+store.Key, "")
		}
	}
}

func (p *pod) hasLocalClaim() bool {
	return slices.ContainsFunc(p.Volumes, func(v *kube.Volume) bool { return v.Claim != nil && !p.shared(v.Claim) })
}

// claimVolume declares the volume for a claim, or for a part of it. A part of a network file
// system is a folder of its export.
func (p *pod) claimVolume(v *kube.Volume, subPath string) string {
	name, settings := p.Plan.Storage[v.Claim].Source, maps.Clone(p.Plan.Storage[v.Claim].Settings)
	if subPath != "" {
		part := "_" + container.PartName(subPath)
		name += part
		if given, ok := settings["name"].(string); ok {
			settings["name"] = given + part
		}
		if options, ok := settings["driver_opts"].(map[string]any); ok && options["device"] != nil {
			options = maps.Clone(options)
			options["device"], settings["driver_opts"] = path.Join(fmt.Sprint(options["device"]), subPath), options
			p.Warn(differs, "volumes["+v.Name+"]", "the folder %s must exist", options["device"])
		}
	}
	p.Project.Volumes[name] = settings
	return name
}
