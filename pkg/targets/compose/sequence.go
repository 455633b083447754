package compose

import (
	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/plan"
	"dekube/pkg/report"
)

var sidecarOutlivesJob = report.Code{
	ID: "sidecar-outlives-job", Severity: report.Note,
	Title:  "A Job's sidecar keeps running after the Job has ended",
	Remedy: "Stop it with `docker compose stop`, if it is in the way.",
}

// gate is something that a service waits for.
type gate struct {
	service   string
	condition model.Condition
}

func wait(service *model.Service, gates []gate) {
	for _, g := range gates {
		service.After(g.service, g.condition)
	}
}

// sequence starts the pod's containers in the kubelet's order. Each already waits for the sandbox.
func (p *pod) sequence() {
	guard := &guard{pod: p}
	var previous []gate
	prepare := func(suffix string, work *preparation) {
		if work == nil || len(work.steps) == 0 {
			return
		}
		name, helper := p.helper(suffix, model.RoleHelper, work)
		helper.NetworkMode, helper.Origin.OneShot = "none", true
		if p.entry != p.Service {
			helper.After(p.entry, model.Started)
		}
		wait(helper, previous)
		previous = []gate{{name, model.Completed}}
	}
	if p.onDemand() {
		prepare("volumes", p.storage.preparation)
	}
	for _, c := range p.Containers {
		service := p.services[c]
		prepare("subpaths", p.storage.late[c])
		wait(service, previous)
		guard.apply(c, service)
		switch {
		case c.Sidecar():
			previous = []gate{{c.Service, startedOr(c.StartupProbe != nil, service)}}
			if p.Workload.Finite() {
				p.Warn(sidecarOutlivesJob, c.Field("restartPolicy"), "")
			}
		case c.Init && service.Origin.OneShot:
			previous = []gate{{c.Service, model.Completed}}
		case c.Init:
			previous = []gate{{c.Service, model.Healthy}}
		case p.onDemand() && c != p.Main(): // `docker compose run` starts only what its service depends on.
			p.services[p.Main()].After(c.Service, model.Started)
		case len(service.PostStart) > 0 && !p.onDemand(): // The kubelet starts the next container when the hook returns.
			previous = []gate{{c.Service, model.Started}}
		}
	}
}

func startedOr(healthy bool, service *model.Service) model.Condition {
	if healthy && service.Healthcheck != nil {
		return model.Healthy
	}
	return model.Started
}

// settled gives what marks the pod as complete or, if it keeps running, as ready.
func (p *pod) settled() []gate {
	var gates []gate
	for _, c := range p.Containers {
		switch {
		case c.Init:
		case p.Workload.Finite():
			gates = append(gates, gate{c.Service, model.Completed})
		default:
			gates = append(gates, gate{c.Service, startedOr(c.ReadinessProbe != nil || c.StartupProbe != nil, p.services[c])})
		}
	}
	return gates
}

func (p *pod) waitFor(gates []gate) { wait(p.Project.Services[p.entry], gates) }

// orderPods makes a workload's pods wait for each other, as its controller does.
func (p *project) orderPods(w *kube.Workload) {
	atOnce := plan.AtOnce(w)
	for i := atOnce; i < len(w.Pods); i++ {
		p.pods[w.Pods[i]].waitFor(p.pods[w.Pods[i-atOnce]].settled())
	}
}
