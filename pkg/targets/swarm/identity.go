package swarm

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/redact"
)

// fieldVariables lists the container's variables that hold one of some fields of the pod.
func fieldVariables(c *kube.Container, fields ...string) (names []string) {
	for _, variable := range c.Env {
		if from := variable.ValueFrom; from != nil && from.FieldRef != nil && slices.Contains(fields, from.FieldRef.FieldPath) {
			names = append(names, variable.Name)
		}
	}
	return names
}

// identity settles what a stack cannot say of a container's user and address.
func (p *pod) identity(c *kube.Container, service *model.Service) {
	if len(service.SecurityOpt) > 0 {
		p.Warn(lost, c.Field("securityContext"), "a stack has no security_opt for %s", strings.Join(service.SecurityOpt, ", "))
	}
	if user, group := p.RunAs(c); p.Security().FSGroup != nil && (user == nil || group == nil || *group != *p.Security().FSGroup) {
		p.Warn(differs, "securityContext.fsGroup", "the process is not in that group, so its volumes are opened to its user")
	}
	if p.Subdomain != "" {
		p.Warn(differs, "subdomain", "the pod's full name resolves, but hostname -f gives only its first label")
	}
	if p.hostnameIsTaken() {
		service.Hostname = kube.Hostname("pod-" + p.Hostname)
		p.Warn(lost, "hostname", "it is %s, since Swarm puts hostnames in DNS and a Service has that name", service.Hostname)
	}
	if c.Init && c.InspectsPod() {
		p.Warn(lost, c.Field("command"), "an init container has another address than its pod")
	}
	if c.Lifecycle != nil && c.Lifecycle.PreStop != nil {
		p.Warn(lost, c.Field("lifecycle.preStop"), "Swarm runs no hooks")
	}
	service.SecurityOpt, service.GroupAdd, service.Domainname, service.DNSOpt, service.PullPolicy = nil, nil, "", nil, ""
	if replicated(p.Pod.Pod) && slices.ContainsFunc(slices.Concat(service.Entrypoint, service.Command), func(word string) bool { return strings.Contains(word, p.Name) }) {
		p.Warn(lost, c.Field("args"), "every replica gets the same pod name here; in variables, each gets its own")
	}
	for _, name := range fieldVariables(c, "status.podIP", "status.podIPs") {
		if c == p.Main() {
			service.Alias(p.Hostname)
		}
		// A Job's wrapper needs marks, to tell its own failures from a start before the tools are there.
		if len(service.Entrypoint) == 0 || len(validation.IsCIdentifier(name)) > 0 || p.Workload.Finite() && !p.needsStage() {
			p.Warn(lost, c.Field("env["+name+"]"), "status.podIP is the pod's hostname")
		} else {
			p.wrap(service, "--address="+name)
		}
	}
}

// hostnameIsTaken tells whether the pod's hostname is the name of a Service that does not lead straight to it.
func (p *pod) hostnameIsTaken() bool {
	s := p.Plan.Service(p.Namespace, p.Hostname)
	return s != nil && (s.Remaps(true) || !slices.Contains(p.Services, s))
}

// wrap has the run script start a container's command, with some options.
func (p *pod) wrap(service *model.Service, options ...string) {
	if run := p.Tool(service, "run"); service.Entrypoint[0] != run {
		service.Entrypoint = append([]string{run, "--"}, service.Entrypoint...)
	}
	service.Entrypoint = slices.Insert(service.Entrypoint, 1, options...)
}

// replicated tells whether one service stands for several pods.
func replicated(pod *kube.Pod) bool {
	w := pod.Workload
	return w.Object.Kind == "DaemonSet" || w.StatefulSet == nil && w.Job == nil && w.Replicas > 1
}

// Text keeps Swarm from reading a text as a Go template, as it does a variable's value.
func Text(text string) string { return strings.ReplaceAll(text, "{{", `{{"{{"}}`) }

// personalize escapes a service's variables, and has Swarm fill in each task's own name and node.
// pod and c are nil for a service that comes from no container.
func personalize(secrets *redact.Index, service *model.Service, pod *kube.Pod, c *kube.Container) {
	for name, value := range service.Environment {
		// An override may use Swarm's templates, but a Secret's value in it is text.
		key := "environment." + name
		if escaped := Text(value); escaped != value && (!service.Overridden[key] || service.Private[key]) {
			if service.Environment[name] = escaped; secrets.Contains(value) {
				service.Hide(key)
			}
		}
	}
	if pod == nil {
		return
	}
	for _, name := range fieldVariables(c, "spec.nodeName") {
		if service.Environment[name] == kube.NodeName {
			service.Environment[name] = "{{.Node.Hostname}}"
		}
	}
	if !replicated(pod) {
		return
	}
	// The slot of a global service's task is the ID of its node.
	const longestSlot = 25
	stem := pod.Name[:min(strings.LastIndex(pod.Name, "-")+1, kube.MaxLabel-longestSlot)]
	own := stem + "{{.Task.Slot}}"
	service.Hostname = strings.ReplaceAll(service.Hostname, pod.Name, own)
	for name, value := range service.Environment {
		service.Environment[name] = strings.ReplaceAll(value, pod.Name, own)
	}
}
