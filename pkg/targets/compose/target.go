// Package compose is the target for Docker Compose on one host. It reproduces what the kubelet does
// for a pod.
//
// A pod with one container and nothing to prepare is one service. Any other has a sandbox: a
// service that prepares its volumes and, where its containers share a network, owns that.
package compose

import (
	"errors"
	"fmt"

	"gopkg.in/yaml.v3"

	"dekube/pkg/kube"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/redact"
	"dekube/pkg/report"
	"dekube/pkg/revision"
	"dekube/pkg/targets"
	"dekube/pkg/targets/apiserver"
	"dekube/pkg/targets/container"
	"dekube/pkg/targets/coredns"
	"dekube/pkg/targets/network"
	"dekube/pkg/yamltree"
)

type Target struct{}

var oneReplica = report.Code{
	ID: "one-replica", Severity: report.Note,
	Title:  "One instance runs in place of several replicas",
	Remedy: "Use --target swarm to run them all.",
}

// project holds what the pods of one conversion share.
type project struct {
	*container.Builder
	// serviceNames holds the Kubernetes Services by their short name.
	serviceNames map[string][]*kube.Service
	pods         map[*kube.Pod]*pod
	dns          *coredns.Server
	api          *apiserver.Server
	// These tell where the project's claims are kept.
	claimsInFolders, claimsInVolumes bool
}

// pod is one pod on its way to services.
type pod struct {
	container.Pod
	project *project
	// services holds the service of each container.
	services map[*kube.Container]*model.Service
	storage  *storage
	// entry is the first of the pod's services to start.
	entry string
}

func (Target) OneHost() bool { return true }

// Admit takes every workload.
func (Target) Admit(*kube.Cluster, *report.Report) {}

func (Target) Up(project *model.Project, _ *redact.Index) string {
	return project.Compose() + " up --wait --remove-orphans"
}

func (Target) Build(in *targets.Input) (_ targets.Finish, err error) {
	p := &project{Builder: &container.Builder{Input: in}, serviceNames: map[string][]*kube.Service{}, pods: map[*kube.Pod]*pod{}}
	for _, s := range in.Plan.Services {
		p.serviceNames[s.Object.Name] = append(p.serviceNames[s.Object.Name], s)
	}
	p.declare()
	for _, w := range in.Plan.Workloads {
		if w.StatefulSet == nil && w.Job == nil && w.Replicas > 1 {
			in.Report.Add(oneReplica, w.Object.Subject(), "spec.replicas", "")
		}
		for _, source := range w.Pods {
			p.pods[source] = &pod{Pod: container.Pod{Pod: source, Builder: p.Builder}, project: p, services: map[*kube.Container]*model.Service{}}
			if err := p.pods[source].convert(); err != nil {
				return nil, &manifest.Error{Subject: w.Object.Subject(), Reason: err.Error()}
			}
		}
		p.orderPods(w)
	}
	p.orderHooks()
	p.writeCrontab()
	p.noteUpgrade()
	if p.api, err = apiserver.Add(p.Builder); err != nil {
		return nil, err
	}
	network.AddForwarders(p.Builder, nil)
	network.AddAliases(in)
	p.dns = coredns.Add(in)
	return p.finish, nil
}

// declare adds the claims' folders and volumes, and the subnet.
func (p *project) declare() {
	for _, claim := range p.Plan.Claims {
		if store := p.Plan.Storage[claim]; store.Folder {
			p.Project.DataFolders, p.claimsInFolders = append(p.Project.DataFolders, store.Source), true
		} else {
			p.Project.Volumes[store.Source], p.claimsInVolumes = store.Settings, true
		}
	}
	if s := p.Plan.Subnet; s != nil {
		p.Project.Network(model.DefaultNetwork).IPAM = &model.IPAM{Config: []model.Subnet{{Subnet: s.String(), IPRange: s.Dynamic().String(), Gateway: s.Gateway().String()}}}
	}
}

func (p *project) finish(revisions *revision.Revisions) error {
	p.dns.Finish()
	p.hideNames()
	p.followNetwork()
	p.shareHostnames()
	p.withoutClientProxies()
	p.labelMounts()
	p.recordJobs(revisions)
	revisions.Label()
	return errors.Join(p.api.Finish(), p.writePodmanFile())
}

func (p *pod) convert() error {
	for _, c := range p.Containers {
		p.services[c] = p.Add(c)
		if err := p.healthcheck(c, p.services[c]); err != nil {
			return err
		}
		p.AddHooks(c, p.services[c])
	}
	p.storage, p.entry = p.mountVolumes(), p.Service
	if p.needsSandbox() {
		p.addSandbox()
	}
	for _, name := range p.NetworkMembers() {
		p.Identify(p.Project.Services[name])
		p.allowLowPorts(p.Project.Services[name])
	}
	// An init container that runs alone has another address: `up` starts it again beside the running pod.
	if owner := p.Project.Services[p.NetworkOwner()]; p.IP != "" && owner.NetworkMode == "" {
		owner.Attach(model.DefaultNetwork).IPv4Address = p.IP
	}
	if p.Sandbox == "" && p.wouldStealName() {
		p.goUnnamed()
	}
	p.sequence()
	p.startTogether()
	return nil
}

// startTogether has the pod's own service wait for its other containers, so that `docker compose up`
// with its name starts them all. Those that wait for its postStart hook have to come after it.
func (p *pod) startTogether() {
	main := p.services[p.Main()]
	for _, c := range p.Containers {
		if c == p.Main() && len(main.PostStart) > 0 {
			return
		}
		if _, waits := main.DependsOn[c.Service]; !waits && !c.Init && c != p.Main() && !p.Workload.Finite() {
			main.After(c.Service, model.Started)
		}
	}
}

// onDemand tells whether the pod runs through `docker compose run`, anew each time.
func (p *pod) onDemand() bool { return p.Workload.Finite() && len(p.Workload.Profiles()) > 0 }

// WriteSecrets has a service extend a file under secrets/, which carries any key and any bytes exactly.
func (Target) WriteSecrets(folder, service string, public, private *yaml.Node) (map[string]model.File, error) {
	if yamltree.Child(public, "extends") != nil {
		return nil, fmt.Errorf("service %s has values from Secrets, so it cannot have an extends key of its own: use its other keys", service)
	}
	// No Secret's name has an underscore.
	path := folder + "/_services/" + service + ".yml"
	reference := model.Literal(map[string]string{"file": path, "service": service})
	public.Content = append(yamltree.Mapping("extends", reference).Content, public.Content...)
	data, err := model.Encode(yamltree.Mapping("services", yamltree.Mapping(service, private)))
	return map[string]model.File{path: {Data: data, Mode: 0o600}}, err
}
