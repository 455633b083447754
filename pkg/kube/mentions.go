package kube

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// The kubelet gives every container variables for all Services, and a folder about its service
// account. Here a container gets those that its command, variables or files mention, which keeps
// the output short and its size linear. Where there is an API server, each gets its address and the folder.

// mentions is what some texts refer to.
type mentions struct {
	// variables are the words that could name a Service link.
	variables []string
	account   bool
	api       bool
	// dns is set for something that only the cluster's DNS server gives.
	dns       bool
	hostsFile bool
}

func (m *mentions) scan(text string) {
	m.dns = m.dns || mentionsDNS(text)
	m.hostsFile = m.hostsFile || strings.Contains(text, "/etc/hosts")
	if strings.Contains(text, "kubernetes") {
		m.account = m.account || strings.Contains(text, "kubernetes.io/serviceaccount")
		m.api = m.api || strings.Contains(text, "://kubernetes.default") || strings.Contains(text, "kubernetes.io/serviceaccount/token")
	}
	if !strings.Contains(text, "_SERVICE_HOST") && !strings.Contains(text, "_PORT") {
		return
	}
	m.api = m.api || strings.Contains(text, "KUBERNETES_SERVICE_HOST")
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '_' && (r < 'A' || r > 'Z') && (r < '0' || r > '9') }) {
		if strings.HasSuffix(word, "_SERVICE_HOST") || strings.Contains(word, "_PORT") {
			m.variables = append(m.variables, word)
		}
	}
}

func (b *builder) followMentions(pod *Pod, c *Container) error {
	var m mentions
	if b.cluster.API != nil {
		m.variables = []string{"KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"}
	}
	for _, text := range c.texts() {
		m.scan(text)
	}
	for _, mount := range c.Mounts {
		if files := mount.Volume.Files; files != nil {
			m.variables = append(m.variables, files.mentions.variables...)
			m.account = m.account || files.mentions.account
			m.dns, m.hostsFile = m.dns || files.mentions.dns, m.hostsFile || files.mentions.hostsFile
		}
	}
	for _, name := range m.variables {
		if value, ok := b.link(pod, name); ok {
			if _, set := c.Variables[name]; !set {
				c.Variables[name] = value
			}
		}
	}
	pod.mentionsAPI, pod.mentionsDNS = pod.mentionsAPI || m.api, pod.mentionsDNS || m.dns
	pod.MentionsHostsFile = pod.MentionsHostsFile || m.hostsFile
	if m.account || b.cluster.API != nil {
		return b.mountAccount(pod, c)
	}
	return nil
}

// link gives a variable that describes a Service. Every pod has those of the API server.
func (b *builder) link(pod *Pod, name string) (Value, bool) {
	text := cmp.Or(b.apiLinks[name], b.serviceLinks(pod)[name])
	return Value{Text: text, Given: true}, text != ""
}

// texts lists the container's commands and the values of its variables.
func (c *Container) texts() []string {
	texts := slices.Concat(append(handlerCommands(c), c.Entrypoint.Text, c.Arguments.Text)...)
	for _, value := range c.Variables {
		texts = append(texts, value.Text)
	}
	return texts
}

func handlerCommands(c *Container) (commands [][]string) {
	for _, probe := range []*corev1.Probe{c.StartupProbe, c.ReadinessProbe, c.LivenessProbe} {
		if probe != nil && probe.Exec != nil {
			commands = append(commands, probe.Exec.Command)
		}
	}
	lifecycle := ptr.Deref(c.Lifecycle, corev1.Lifecycle{})
	for _, hook := range []*corev1.LifecycleHandler{lifecycle.PostStart, lifecycle.PreStop} {
		if hook != nil && hook.Exec != nil {
			commands = append(commands, hook.Exec.Command)
		}
	}
	return commands
}

// serviceLinks gives the variables that describe the Services of a pod's namespace. A Service's
// name stands in for its cluster IP.
func (b *builder) serviceLinks(pod *Pod) map[string]string {
	if !ptr.Deref(pod.Spec.EnableServiceLinks, true) {
		return nil
	}
	if len(b.links) == 0 {
		b.links[""] = nil // Marks the work as done, even without Services.
		for _, o := range b.Objects.Of("Service") {
			if b.links[o.Namespace] == nil {
				b.links[o.Namespace] = map[string]string{}
			}
			addLinks(b.links[o.Namespace], b.Objects.Service(o.Namespace, o.Name), o.Name)
		}
	}
	return b.links[pod.Namespace]
}

func addLinks(links map[string]string, s *corev1.Service, host string) {
	if isHeadless(&s.Spec) || s.Spec.Type == corev1.ServiceTypeExternalName || len(s.Spec.Ports) == 0 {
		return
	}
	variable := func(name string) string { return strings.ToUpper(strings.ReplaceAll(name, "-", "_")) }
	prefix := variable(s.Name)
	links[prefix+"_SERVICE_HOST"] = host
	for i, p := range s.Spec.Ports {
		protocol, number := string(cmp.Or(p.Protocol, corev1.ProtocolTCP)), strconv.Itoa(int(p.Port))
		address := fmt.Sprintf("%s://%s:%s", strings.ToLower(protocol), host, number)
		if i == 0 {
			links[prefix+"_SERVICE_PORT"], links[prefix+"_PORT"] = number, address
		}
		if p.Name != "" {
			links[prefix+"_SERVICE_PORT_"+variable(p.Name)] = number
		}
		link := prefix + "_PORT_" + number + "_" + protocol
		links[link], links[link+"_PROTO"], links[link+"_PORT"], links[link+"_ADDR"] = address, strings.ToLower(protocol), number, host
	}
}

// sharedState matches what looks at the things that a pod's containers share besides volumes.
var sharedState = regexp.MustCompile(`\bhostname +(-[iI]|--(all-)?ip)|\b(ip +(-\w+ +)*(a|addr|address|r|route)|ifconfig)\b|/etc/hosts|/dev/shm|/proc/(self|\d+)/ns/`)

// InspectsPod tells whether the container's command, variables or files look at the pod's address,
// or at anything else that it could tell from those of a container that runs alone.
func (c *Container) InspectsPod() bool {
	texts := []string{strings.Join(slices.Concat(c.Entrypoint.Text, c.Arguments.Text), " ")}
	for _, value := range c.Variables {
		texts = append(texts, value.Text)
	}
	return slices.ContainsFunc(texts, sharedState.MatchString) || slices.ContainsFunc(c.Mounts, func(m Mount) bool {
		return m.Volume.Files != nil && slices.ContainsFunc(m.Volume.Files.Files, func(file File) bool { return sharedState.Match(file.Data) })
	})
}
