package operator

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"dekube/pkg/kube"
)

// Mount gives a pod a volume, named for its role, and mounts it in the pod's first container.
func Mount(pod *corev1.PodSpec, role, path string, source corev1.VolumeSource) {
	var names kube.Names
	for i := range pod.Volumes {
		names.Reserve(pod.Volumes[i].Name)
	}
	name := names.Claim(role)
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name, MountPath: path})
}

// SecretVolume shows all the keys of a Secret.
func SecretVolume(name string) corev1.VolumeSource {
	return corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: name}}
}

// ConfigMapVolume shows all the keys of a ConfigMap.
func ConfigMapVolume(name string) corev1.VolumeSource {
	return corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}}
}

// SecretKey refers to one key of a Secret.
func SecretKey(name, key string) *corev1.SecretKeySelector {
	return &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: name}, Key: key}
}

// Port is a Service's port that leads to the same port of its pods.
func Port(name string, number int32) corev1.ServicePort {
	return corev1.ServicePort{Name: name, Port: number, TargetPort: intstr.FromInt32(number)}
}

// Probe is a readiness probe that leaves a server some minutes to start.
func Probe(handler corev1.ProbeHandler) *corev1.Probe {
	return &corev1.Probe{ProbeHandler: handler, PeriodSeconds: 3, TimeoutSeconds: 5, FailureThreshold: 200}
}

// Lead makes the named container the first of a user's pod template, and adds it if need be.
func Lead(pod *corev1.PodSpec, name string) *corev1.Container {
	main := corev1.Container{Name: name}
	if i := slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
		main, pod.Containers = pod.Containers[i], slices.Delete(pod.Containers, i, i+1)
	}
	pod.Containers = slices.Insert(pod.Containers, 0, main)
	return &pod.Containers[0]
}
