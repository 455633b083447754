package kube

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"dekube/pkg/report"
)

// Pod is one pod of a workload.
type Pod struct {
	Workload *Workload
	// Spec is shared by the workload's pods.
	Spec            *corev1.PodSpec
	Name, Namespace string
	// Service is the name of the service that runs the pod's main container.
	Service             string
	Hostname, Subdomain string
	Labels, Annotations map[string]string
	// Index is a StatefulSet's ordinal, or the pod's place among those of its Job.
	Index int
	// Containers has the init containers in order, then the others. Excluded ones are not here.
	Containers []*Container
	// Volumes has those that a container mounts.
	Volumes []*Volume
	// Services are those that lead to the pod.
	Services []*Service
	// IP is the pod's fixed address, if it has one. KnowsIP is set if its containers are told it.
	IP      string
	KnowsIP bool
	// Sandbox is the service that owns the pod's network, if the target has added one.
	Sandbox string
	// ContainerName is set if the target keeps Service out of DNS, and the pod answers to this instead.
	ContainerName string
	// MentionsHostsFile is set if a container may edit /etc/hosts.
	MentionsHostsFile bool

	mentionsAPI, mentionsDNS bool
	// account is the volume of its service account, once a container has it.
	account *Volume
}

// Container is one container of a pod, with every reference resolved.
type Container struct {
	*corev1.Container
	// Service is the name of the service that runs it.
	Service string
	// Init is set for an init container, also for one that keeps running as a sidecar.
	Init bool
	// Variables is its environment.
	Variables map[string]Value
	// Entrypoint and Arguments are its command and args, expanded.
	Entrypoint, Arguments Words
	Mounts                []Mount
}

// Value is a text, and whether any of it comes from a Secret.
type Value struct {
	Text   string
	Secret bool
	// Given is set if the cluster gives the value, and not the input: an address, for one.
	Given bool
}

// Words is a command line, and whether any of it comes from a Secret.
type Words struct {
	Text   []string
	Secret bool
}

// Sidecar tells whether the container is an init container that keeps running.
func (c *Container) Sidecar() bool {
	return c.Init && ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

// Field gives the path of one of the container's fields, relative to the pod spec.
func (c *Container) Field(name string) string {
	list := "containers"
	if c.Init {
		list = "initContainers"
	}
	return list + "[" + c.Name + "]." + name
}

// Port resolves a port's number or name. It returns 0 for a name that the container lacks.
func (c *Container) Port(port intstr.IntOrString, protocol corev1.Protocol) int32 {
	if number := port.IntValue(); number > 0 && number <= 65535 {
		return int32(number)
	}
	for _, p := range c.Ports {
		if p.Name == port.StrVal && cmp.Or(p.Protocol, corev1.ProtocolTCP) == cmp.Or(protocol, corev1.ProtocolTCP) {
			return p.ContainerPort
		}
	}
	return 0
}

// Main returns the container whose service has the pod's name.
func (p *Pod) Main() *Container {
	return p.Containers[slices.IndexFunc(p.Containers, func(c *Container) bool { return c.Service == p.Service })]
}

// NetworkOwner is the service that holds the pod's address, names and ports.
func (p *Pod) NetworkOwner() string { return cmp.Or(p.Sandbox, p.Service) }

// NetworkMembers lists the pod's services that are on the network: its sandbox, or else all its
// containers, which then run one after the other.
func (p *Pod) NetworkMembers() []string {
	if p.Sandbox != "" {
		return []string{p.Sandbox}
	}
	names := make([]string, len(p.Containers))
	for i, c := range p.Containers {
		names[i] = c.Service
	}
	return names
}

// Domain is what follows the hostname in the pod's fully qualified name, if it has one.
func (p *Pod) Domain() string {
	if p.Subdomain == "" {
		return ""
	}
	return p.Subdomain + "." + p.Namespace + ".svc.cluster.local"
}

// Security returns the pod's security context, which is never nil.
func (p *Pod) Security() *corev1.PodSecurityContext {
	if p.Spec.SecurityContext == nil {
		return &corev1.PodSecurityContext{}
	}
	return p.Spec.SecurityContext
}

// RunAs gives a container's user and group, where the container or its pod sets them.
func (p *Pod) RunAs(c *Container) (user, group *int64) {
	own := ptr.Deref(c.SecurityContext, corev1.SecurityContext{})
	return cmp.Or(own.RunAsUser, p.Security().RunAsUser), cmp.Or(own.RunAsGroup, p.Security().RunAsGroup)
}

// Diagnose records a diagnostic about a field, given relative to the pod spec.
func (p *Pod) Diagnose(r *report.Report, code report.Code, field, format string, args ...any) {
	r.Add(code, p.Workload.Object.Subject(), p.Workload.SpecPath+"."+field, format, args...)
}

func (b *builder) makePods(w *Workload) error {
	if w.Replicas < 0 {
		return fmt.Errorf("it asks for %d pods: give 0 or more", w.Replicas)
	}
	count := w.Replicas
	if w.StatefulSet == nil && w.Job == nil {
		count = min(count, 1)
	}
	if count > MaxReplicas {
		return fmt.Errorf("it asks for %d pods, and the limit is %d: ask for fewer", count, MaxReplicas)
	}
	if b.containers += count * (len(w.Template.Spec.InitContainers) + len(w.Template.Spec.Containers)); b.containers > MaxContainers {
		return fmt.Errorf("with it, the input has more than %d containers, which is the limit", MaxContainers)
	}
	main := b.mainContainer(w)
	for i := range count {
		pod := newPod(w, i)
		if i > 0 {
			pod.Service = b.cluster.Names.Claim(w.Name+"-"+strconv.Itoa(pod.Index), "replica")
			if b.Config.Exclude.Match(pod.Service) {
				continue
			}
		}
		b.addContainers(pod, main)
		w.Pods = append(w.Pods, pod)
	}
	return nil
}

func (b *builder) addContainers(pod *Pod, main int) {
	add := func(spec *corev1.Container, role string, isInit bool) {
		suffix := "-" + role + "-" + spec.Name
		name := b.cluster.Names.Claim(pod.Service + suffix)
		if !b.Config.Exclude.Match(name) && !b.Config.Exclude.Match(pod.Workload.Name+suffix) {
			pod.Containers = append(pod.Containers, &Container{Container: spec, Service: name, Init: isInit})
		}
	}
	for i := range pod.Spec.InitContainers {
		add(&pod.Spec.InitContainers[i], "init", true)
	}
	for i := range pod.Spec.Containers {
		if spec := &pod.Spec.Containers[i]; i == main {
			if b.Config.Local[pod.Workload.Name] != 0 { // A program in a debugger answers no probe.
				bare := *spec
				bare.StartupProbe, bare.ReadinessProbe, bare.LivenessProbe, bare.Lifecycle, spec = nil, nil, nil, nil, &bare
			}
			pod.Containers = append(pod.Containers, &Container{Container: spec, Service: pod.Service})
		} else {
			add(spec, "sidecar", false)
		}
	}
}

// newPod gives a pod the name and labels that its controller would.
func newPod(w *Workload, i int) *Pod {
	o, spec := w.Object, &w.Template.Spec
	pod := &Pod{
		Workload: w, Spec: spec, Namespace: o.Namespace, Service: w.Name, Index: i,
		Hostname: spec.Hostname, Subdomain: spec.Subdomain,
		Labels: map[string]string{}, Annotations: map[string]string{},
	}
	maps.Copy(pod.Labels, w.Template.Labels)
	maps.Copy(pod.Annotations, w.Template.Annotations)
	revision := generatedSuffix(10, o.Kind, o.Namespace, o.Name)
	random := generatedSuffix(5, o.Kind, o.Namespace, o.Name, strconv.Itoa(i))
	switch o.Kind {
	case "Pod":
		pod.Name = o.Name
	case "Deployment":
		pod.Name = generatedName(o.Name+"-"+revision+"-", random)
		pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = revision
	case "StatefulSet":
		if w.StatefulSet.Ordinals != nil {
			pod.Index += int(w.StatefulSet.Ordinals.Start)
		}
		pod.Name = o.Name + "-" + strconv.Itoa(pod.Index)
		pod.Hostname, pod.Subdomain = pod.Name, w.StatefulSet.ServiceName
		pod.Labels[appsv1.StatefulSetPodNameLabel] = pod.Name
		pod.Labels[appsv1.PodIndexLabel] = strconv.Itoa(pod.Index)
		pod.Labels[appsv1.ControllerRevisionHashLabelKey] = o.Name + "-" + revision
	case "DaemonSet":
		pod.Name = generatedName(o.Name+"-", random)
		pod.Labels[appsv1.ControllerRevisionHashLabelKey] = revision
	default:
		pod.Name = generatedName(o.Name+"-", random)
	}
	if w.Job != nil && !ptr.Deref(w.Job.ManualSelector, false) {
		id := UID(o.Kind, o.Namespace, o.Name)
		pod.Labels[batchv1.JobNameLabel], pod.Labels["job-name"] = o.Name, o.Name
		pod.Labels[batchv1.ControllerUidLabel], pod.Labels["controller-uid"] = id, id
	}
	if w.Indexed() {
		index := strconv.Itoa(i)
		pod.Hostname = generatedName(o.Name, "-"+index)
		pod.Name = generatedName(o.Name, "-"+index+"-"+random)
		pod.Labels[batchv1.JobCompletionIndexAnnotation], pod.Annotations[batchv1.JobCompletionIndexAnnotation] = index, index
	}
	pod.Hostname = Hostname(cmp.Or(pod.Hostname, pod.Name))
	return pod
}

// UID makes one that is the same on every run.
func UID(parts ...string) string {
	h := Hash(30, parts...)
	return h[:8] + "-" + h[8:12] + "-4" + h[12:15] + "-8" + h[15:18] + "-" + h[18:]
}

// startPod resolves what the pod's containers refer to.
func (b *builder) startPod(pod *Pod) error {
	volumes := b.volumesOf(pod)
	for _, c := range pod.Containers {
		if err := b.environment(pod, c); err != nil {
			return err
		}
		if err := volumes.mount(c); err != nil {
			return err
		}
		if err := b.followMentions(pod, c); err != nil {
			return err
		}
	}
	return nil
}
