package prometheus

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"dekube/pkg/kube"
	"dekube/pkg/operators/operator"
)

// discovery is what Prometheus would learn from the API server.
type discovery struct {
	cluster  *kube.Cluster
	services index[*kube.Service]
	pods     index[*kube.Pod]
}

func newDiscovery(cluster *kube.Cluster) *discovery {
	running := slices.DeleteFunc(slices.Clone(cluster.Pods), func(pod *kube.Pod) bool { return !runs(pod) })
	return &discovery{
		cluster:  cluster,
		services: newIndex(cluster.Services, func(s *kube.Service) (string, labels.Set) { return s.Object.Namespace, s.Object.Labels }),
		pods:     newIndex(running, func(pod *kube.Pod) (string, labels.Set) { return pod.Namespace, pod.Labels }),
	}
}

func runs(pod *kube.Pod) bool { return !pod.Workload.Finite() && len(pod.Workload.Profiles()) == 0 }

// monitor finds the targets of a ServiceMonitor or a PodMonitor.
type monitor struct {
	*operator.Resource
	*discovery
	spec       *monitorSpec
	selector   labels.Selector
	namespaces []string
	anywhere   bool
}

func (m *monitor) watches(namespace string) bool {
	return m.anywhere || slices.Contains(m.namespaces, namespace)
}

func (m *monitor) serviceTargets(e *endpoint) (targets []staticConfig) {
	for _, s := range m.services.find(m.selector, m.watches) {
		o := s.Object
		for _, pod := range s.Backends {
			for _, port := range servicePorts(s, pod, e) {
				t := m.target(pod, port.ContainerPort, e)
				t.Labels["service"], t.Labels["job"] = o.Name, cmp.Or(o.Labels[m.spec.JobLabel], o.Name)
				copyLabels(t.Labels, m.spec.TargetLabels, o.Labels)
				if len(e.Relabelings) > 0 {
					describe(t.Labels, "service", o.Name, o.Labels, o.Annotations)
					describe(t.Labels, "endpoints", o.Name, o.Labels, nil)
					t.Labels[meta+"endpoint_port_name"] = port.Name
				}
				targets = append(targets, t)
			}
		}
	}
	return targets
}

// servicePorts lists a pod's ports that an endpoint names, each with the name that the Service has for it.
func servicePorts(s *kube.Service, pod *kube.Pod, e *endpoint) (ports []corev1.ContainerPort) {
	switch {
	case !runs(pod):
		return nil
	case e.Port == "" && e.TargetPort != (intstr.IntOrString{}):
		return podPorts(pod, e.TargetPort)
	}
	for _, port := range s.Spec.Ports {
		undeclared := port.TargetPort.StrVal != "" && port.TargetPort.IntValue() == 0 && len(podPorts(pod, port.TargetPort)) == 0
		if number := s.TargetPort(port, pod); number != 0 && !undeclared && (e.Port == "" || e.Port == port.Name) {
			ports = append(ports, corev1.ContainerPort{Name: port.Name, ContainerPort: number})
		}
	}
	return ports
}

func (m *monitor) podTargets(e *endpoint) (targets []staticConfig) {
	wanted := e.TargetPort
	if e.Port != "" {
		wanted = intstr.FromString(e.Port)
	} else if e.PortNumber != 0 {
		wanted = intstr.FromInt32(e.PortNumber)
	}
	for _, pod := range m.pods.find(m.selector, m.watches) {
		for _, port := range podPorts(pod, wanted) {
			t := m.target(pod, port.ContainerPort, e)
			t.Labels["job"] = cmp.Or(pod.Labels[m.spec.JobLabel], m.Namespace+"/"+m.Name)
			targets = append(targets, t)
		}
	}
	return targets
}

// podPorts lists the declared ports with a name or a number, or all of them for the zero value.
func podPorts(pod *kube.Pod, wanted intstr.IntOrString) (ports []corev1.ContainerPort) {
	for _, c := range pod.Containers {
		for _, port := range c.Ports {
			if wanted == (intstr.IntOrString{}) || wanted.String() == port.Name || wanted.IntValue() == int(port.ContainerPort) {
				ports = append(ports, port)
			}
		}
	}
	return ports
}

const meta = "__meta_kubernetes_"

// target has the labels that the operator's relabeling gives and, if the endpoint has relabelings
// of its own, those of discovery.
func (m *monitor) target(pod *kube.Pod, number int32, e *endpoint) staticConfig {
	host := m.host(pod)
	set := map[string]string{"namespace": pod.Namespace, "pod": pod.Name, "endpoint": e.Port}
	if e.Port == "" && e.TargetPort != (intstr.IntOrString{}) {
		set["endpoint"] = e.TargetPort.String()
	}
	portName := ""
	for _, c := range pod.Containers {
		if i := slices.IndexFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.ContainerPort == number }); i >= 0 {
			set["container"], portName = c.Name, c.Ports[i].Name
		}
	}
	copyLabels(set, m.spec.PodTargetLabels, pod.Labels)
	if len(e.Relabelings) > 0 {
		describe(set, "pod", pod.Name, pod.Labels, pod.Annotations)
		for name, value := range map[string]string{
			"namespace": pod.Namespace, "pod_ip": host, "pod_ready": "true", "pod_phase": "Running", "pod_node_name": kube.NodeName,
			"pod_container_name": set["container"], "pod_container_port_name": portName, "pod_container_port_number": strconv.Itoa(int(number)),
		} {
			set[meta+name] = value
		}
	}
	maps.DeleteFunc(set, func(_, value string) bool { return value == "" })
	return staticConfig{Targets: []string{address(host, number)}, Labels: set}
}

// host gives a name that leads straight to one pod, in the place of its address. If the pod has
// none, it adds a headless Service for it.
func (m *monitor) host(pod *kube.Pod) string {
	if domain := pod.Domain(); domain != "" {
		return pod.Hostname + "." + domain
	}
	for _, s := range pod.Services {
		if len(s.Backends) == 1 && !s.Forwarded() {
			return s.FQDN()
		}
	}
	if len(pod.Labels) == 0 {
		return pod.Service
	}
	const room = kube.MaxLabel - len("-pod-1234")
	stem := invalidInLabels.ReplaceAllString(pod.Service, "-")
	name := stem[:min(len(stem), room)] + "-pod-" + kube.Hash(4, pod.Service)
	m.Add(&corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: pod.Namespace},
		Spec:       corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Selector: pod.Labels},
	})
	return name + "." + pod.Namespace + ".svc.cluster.local"
}

var invalidInLabels = regexp.MustCompile(`\W`)

func labelName(key string) string { return invalidInLabels.ReplaceAllString(key, "_") }

func copyLabels(into map[string]string, keys []string, from map[string]string) {
	for _, key := range keys {
		if value := from[key]; value != "" {
			into[labelName(key)] = value
		}
	}
}

// describe adds what discovery says of one object.
func describe(into map[string]string, role, name string, objectLabels, annotations map[string]string) {
	into[meta+role+"_name"] = name
	for sort, set := range map[string]map[string]string{"_label": objectLabels, "_annotation": annotations} {
		for _, key := range slices.Sorted(maps.Keys(set)) {
			if key != corev1.LastAppliedConfigAnnotation {
				into[meta+role+sort+"_"+labelName(key)], into[meta+role+sort+"present_"+labelName(key)] = set[key], "true"
			}
		}
	}
}
