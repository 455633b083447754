// Package swarm is the target for a stack on Docker Swarm: which workloads can run there, their
// services and volumes, and the wording that docker stack deploy reads.
package swarm

import (
	"cmp"

	"dekube/pkg/kube"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/report"
	"dekube/pkg/targets"
	"dekube/pkg/targets/container"
	"dekube/pkg/targets/network"
)

var (
	lost = report.Code{
		ID: "swarm-lost", Severity: report.Warning,
		Title:  "Swarm has no counterpart for something that a workload asks for",
		Remedy: "Check that the application can do without it, or use --target compose.",
	}
	differs = report.Code{
		ID: "swarm-differs", Severity: report.Note,
		Title: "Swarm does something in another way than Kubernetes",
	}
)

// Target implements targets.Target. It admits only pods with one main container.
type Target struct{}

// project holds what the pods of one conversion share.
type project struct {
	*container.Builder
	pods  []*pod
	hooks hookOrder
}

// pod is one pod on its way to services.
type pod struct {
	container.Pod
	project  *project
	services map[*kube.Container]*model.Service
	// stage prepares the pod's volumes. It is nil if they need nothing.
	stage *stage
	// scratchVolumes holds the settings of the volumes that are named by the pod's revision.
	scratchVolumes map[string]map[string]any
}

func (Target) OneHost() bool { return false }

func (Target) Build(in *targets.Input) (targets.Finish, error) {
	p := &project{Builder: &container.Builder{Input: in}}
	p.reportFolders()
	for _, w := range p.orderHooks() {
		for _, source := range w.Pods {
			next := &pod{Pod: container.Pod{Pod: source, Builder: p.Builder}, project: p, scratchVolumes: map[string]map[string]any{}}
			if err := next.convert(); err != nil {
				return nil, &manifest.Error{Subject: w.Object.Subject(), Reason: err.Error()}
			}
			p.pods = append(p.pods, next)
		}
	}
	if installer := p.Installer(); installer != nil {
		// A volume is a node's own, so each node installs the tools. A running task keeps them from a prune.
		installer.Command = append([]string{"sh", "-c", `"$@" && exec sleep 2147483647`, "-"}, installer.Command...)
		installer.Deploy, installer.StopSignal, installer.Origin.OneShot = &model.Deploy{Mode: model.Global}, "SIGKILL", false
	}
	network.AddForwarders(p.Builder, tasks)
	network.AddAliases(in)
	p.separateNamespaces()
	return p.finish, nil
}

func (p *pod) convert() error {
	p.services = map[*kube.Container]*model.Service{}
	for _, c := range p.Containers {
		p.services[c] = p.Add(c)
		p.Identify(p.services[c])
		p.identity(c, p.services[c])
	}
	if p.needsStage() {
		p.stage = p.newStage()
	}
	p.mountVolumes()
	deploy := p.schedule()
	for c, service := range p.services {
		service.Deploy = p.deployContainer(c, service, deploy)
	}
	if p.stage != nil {
		p.stage.finish(deploy)
	} else if name := p.awaitedName(); name != "" {
		p.awaitRelay(name)
	}
	p.reportOrder()
	err := p.healthcheck(p.Main(), p.services[p.Main()])
	for _, service := range p.services {
		// Kubernetes ignores an image's own check, and Swarm would replace the task when it fails.
		service.Healthcheck = cmp.Or(service.Healthcheck, &model.Healthcheck{Test: []string{"NONE"}})
	}
	return err
}

// reportOn is Warn for a field of the workload itself.
func (p *pod) reportOn(code report.Code, field, format string, args ...any) {
	p.Report.Add(code, p.Workload.Object.Subject(), field, format, args...)
}
