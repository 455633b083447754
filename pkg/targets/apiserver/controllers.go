package apiserver

import (
	"cmp"
	"errors"
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"dekube/pkg/kube"
)

// This file makes what the controllers and the kubelet would. Whatever the input has itself stays.

func core(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }

func (c *contents) addCluster() {
	c.addNode()
	for _, pod := range c.Plan.Pods {
		c.addAccount(pod.Namespace, pod.ServiceAccount())
		if len(pod.Workload.Profiles()) == 0 {
			c.addPod(pod)
		}
	}
	c.addServices()
	for _, binding := range c.api.Rights.Bindings {
		c.addParts(binding)
	}
	ca, err := c.Issuer.CA()
	c.faults = errors.Join(c.faults, err)
	delete(c.namespaces, "")
	for namespace := range c.namespaces {
		c.put(kinds, identify("Namespace", "", namespace), corev1.Namespace{TypeMeta: core("Namespace"), ObjectMeta: metav1.ObjectMeta{Name: namespace}})
		c.addAccount(namespace, "default")
		c.put(objects, identify("ConfigMap", namespace, kube.RootCAName), corev1.ConfigMap{
			TypeMeta: core("ConfigMap"), ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: kube.RootCAName},
			Data: map[string]string{corev1.ServiceAccountRootCAKey: string(ca)},
		})
	}
}

func (c *contents) addAccount(namespace, name string) {
	c.namespaces[namespace] = true
	c.put(objects, identify("ServiceAccount", namespace, name),
		corev1.ServiceAccount{TypeMeta: core("ServiceAccount"), ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}})
}

// addNode also lets Services have any address of the project's subnet.
func (c *contents) addNode() {
	subnet, identity := c.Plan.Subnet, identify("Node", "", kube.NodeName)
	name := "dekube-" + kube.Hash(8, subnet.String())
	c.put(kinds, identify("ServiceCIDR", "", name), networkingv1.ServiceCIDR{
		TypeMeta: metav1.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "ServiceCIDR"}, ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: networkingv1.ServiceCIDRSpec{CIDRs: []string{subnet.String()}},
	})
	c.put(objects, identity, metav1.PartialObjectMetadata{TypeMeta: core("Node"), ObjectMeta: metav1.ObjectMeta{
		Name: kube.NodeName, Labels: map[string]string{corev1.LabelHostname: kube.NodeName, corev1.LabelOSStable: "linux"},
	}})
	c.putStatus(identity, core("Node"), "", kube.NodeName, corev1.NodeStatus{
		Capacity: kube.NodeCapacity(), Allocatable: kube.NodeCapacity(),
		Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: subnet.Gateway().String()}, {Type: corev1.NodeHostName, Address: kube.NodeName}},
	})
}

// address is empty for a Job's pod, which gets one only as it starts.
func (c *contents) address(pod *kube.Pod) string {
	if pod.OnHostNetwork() {
		return c.Plan.Subnet.Gateway().String()
	}
	return pod.IP
}

func (c *contents) addPod(pod *kube.Pod) {
	spec := *pod.Spec
	spec.NodeName, spec.SchedulingGates = cmp.Or(spec.NodeName, kube.NodeName), nil
	if pod.Subdomain != "" {
		spec.Hostname, spec.Subdomain = pod.Hostname, pod.Subdomain
	}
	if set := pod.Workload.StatefulSet; set != nil {
		spec.Volumes = slices.Clone(spec.Volumes)
		for _, template := range set.VolumeClaimTemplates {
			spec.Volumes = append(slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == template.Name }), corev1.Volume{
				Name:         template.Name,
				VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: template.Name + "-" + pod.Name}},
			})
		}
	}
	identity := identify("Pod", pod.Namespace, pod.Name, spec)
	c.put(objects, identity, corev1.Pod{
		TypeMeta: core("Pod"), Spec: spec,
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels, Annotations: pod.Annotations},
	})
	status := corev1.PodStatus{Phase: corev1.PodRunning, HostIP: c.Plan.Subnet.Gateway().String(), PodIP: c.address(pod)}
	if status.PodIP != "" {
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	}
	for _, condition := range []corev1.PodConditionType{corev1.PodScheduled, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: condition, Status: corev1.ConditionTrue})
	}
	for _, container := range spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Ready: true, Started: new(true), State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
		})
	}
	c.putStatus(identity, core("Pod"), pod.Namespace, pod.Name, status)
}

// addWorkload has a workload ask for the pods that run, and report them ready. It returns its identity.
func (c *contents) addWorkload(w *kube.Workload, u *unstructured.Unstructured) string {
	o, n := w.Object, int32(len(w.Pods))
	identity := identify(o.Type(), o.Namespace, o.Name)
	// No generation that the server counts is later.
	const observed = math.MaxInt32
	var status any
	switch o.Kind {
	case "Job":
		return identify(o.Type(), o.Namespace, o.Name, w.Job)
	case "Deployment":
		status = appsv1.DeploymentStatus{
			ObservedGeneration: observed, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n,
			Conditions: []appsv1.DeploymentCondition{{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue}},
		}
	case "StatefulSet":
		status = appsv1.StatefulSetStatus{ObservedGeneration: observed, Replicas: n, CurrentReplicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n}
	default:
		return identity
	}
	c.faults = errors.Join(c.faults, unstructured.SetNestedField(u.Object, int64(n), "spec", "replicas"))
	c.putStatus(identity, metav1.TypeMeta{APIVersion: u.GetAPIVersion(), Kind: o.Kind}, o.Namespace, o.Name, status)
	return identity
}

// addParts binds the roles that a controller would have gathered into the binding's own.
func (c *contents) addParts(b *kube.Binding) {
	for _, part := range b.Parts {
		o, name := b.Object, b.Object.Name+":"+part
		c.put(objects, identify(o.Kind, o.Namespace, name), rbacv1.RoleBinding{
			TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: o.Kind},
			ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: name, Labels: o.Labels},
			Subjects:   b.Subjects, RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: part},
		})
	}
}
