package compose

import (
	"slices"

	"k8s.io/utils/ptr"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/scripts"
)

func (p *pod) needsSandbox() bool {
	if p.onDemand() { // A sandbox would keep running after the run, where `down` does not look for it.
		return p.sharesNetwork() || p.storage.held
	}
	return len(p.Containers) > 1 || len(p.storage.preparation.steps) > 0 || len(p.storage.late) > 0 ||
		ptr.Deref(p.Spec.ShareProcessNamespace, false) || p.hidesInSandbox()
}

// sharesNetwork tells whether the pod's containers must join the sandbox's network. They do so only
// if they could tell the difference: after a reboot, an older Docker Engine may start a container
// before the one whose network it joins, and then leaves it stopped.
func (p *pod) sharesNetwork() bool {
	if p.Workload.Finite() && !p.onDemand() && len(p.Containers) > 1 || ptr.Deref(p.Spec.ShareProcessNamespace, false) || p.hidesInSandbox() {
		return true
	}
	// Other pods can look a pod up while its init containers run only if a Service says so.
	knownEarly := p.KnowsIP || slices.ContainsFunc(p.Services, func(s *kube.Service) bool { return s.Spec.PublishNotReadyAddresses })
	return slices.ContainsFunc(p.Containers, func(c *kube.Container) bool {
		service := p.services[c]
		return c != p.Main() && (!c.Init || c.Sidecar() || knownEarly || service.Privileged == model.True || slices.Contains(service.CapAdd, "NET_ADMIN") || c.InspectsPod())
	})
}

// helper adds a busybox service to the pod that runs some steps of the sandbox script.
func (p *pod) helper(suffix string, role model.Role, work *preparation) (string, *model.Service) {
	service := &model.Service{Image: p.Config.HelperImages.Busybox}
	name := p.Project.Add(p.Service+"-"+suffix, service)
	p.Adopt(service, role)
	service.Command = append([]string{"sh", scripts.Mount(p.Project, service, "sandbox")}, work.steps...)
	service.Volumes = append(service.Volumes, work.mounts...)
	return name, service
}

// addSandbox adds the service that stands for the pod. It lives as long as the pod does, so it is
// what knows a new pod, whose emptyDirs must be cleared, from one that is running.
func (p *pod) addSandbox() {
	work := p.storage.preparation
	if p.onDemand() {
		// The sandbox outlives each run, so it only holds the volumes. sequence clears them.
		work = &preparation{mounts: work.mounts}
	}
	p.prepareMarks(work)
	name, sandbox := p.helper("pod", model.RoleSandbox, work)
	p.entry = name
	sandbox.Command = append(sandbox.Command, "hold")
	if !p.onDemand() {
		sandbox.Restart = model.UnlessStopped
	}
	if len(work.steps) > 0 {
		// Compose starts the containers when this returns, with none of a healthcheck's delay.
		sandbox.PostStart = []model.Hook{{Command: []string{"sh", "-c", "until [ -e /ready ]; do usleep 10000; done"}}}
	}
	if p.sharesNetwork() {
		p.join(name, sandbox)
		return
	}
	sandbox.NetworkMode = "none"
	for _, service := range p.services {
		// Compose then stops the container before it replaces the sandbox, as it does for one that joins.
		service.Depend(name, model.Dependency{Condition: model.Started, Restart: model.True})
	}
}

// join puts the containers in the sandbox's namespaces, which also makes them wait for it.
func (p *pod) join(name string, sandbox *model.Service) {
	p.Sandbox = name
	for _, service := range p.services {
		service.NetworkMode = "service:" + name
		if service.Ipc == "" && (len(p.Containers) > 1 || len(p.Security().Sysctls) > 0) {
			sandbox.Ipc, service.Ipc = "shareable", "service:"+name
		}
		if service.Pid == "" && ptr.Deref(p.Spec.ShareProcessNamespace, false) {
			service.Pid = "service:" + name
		}
	}
}
