package apiserver

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dekube/pkg/kube"
)

func (c *contents) addServices() {
	held := map[string]bool{}
	for _, s := range c.Plan.Services {
		if s == c.api.Service {
			continue
		}
		// A Service without a forwarder has its pod's address. The server gives an address to one
		// Service only, so any other of that pod is headless there, as it is in DNS.
		address := s.IP
		if address == "" && !s.Headless() && len(s.Backends) == 1 && !held[s.Backends[0].IP] {
			address, held[s.Backends[0].IP] = s.Backends[0].IP, true
		}
		c.addService(s, cmp.Or(address, corev1.ClusterIPNone))
		if len(s.Spec.Selector) > 0 && s.Spec.Type != corev1.ServiceTypeExternalName {
			c.addEndpoints(s)
		}
	}
}

// addService leaves out the node ports, which are in another range or taken, and which nothing serves.
func (c *contents) addService(s *kube.Service, address string) {
	o := s.Object
	spec := corev1.ServiceSpec{
		Ports: slices.Clone(s.Spec.Ports), Selector: s.Spec.Selector, ClusterIP: address,
		SessionAffinity: s.Spec.SessionAffinity, PublishNotReadyAddresses: s.Spec.PublishNotReadyAddresses,
	}
	if s.Spec.Type == corev1.ServiceTypeExternalName {
		spec.Type, spec.ExternalName, spec.ClusterIP = s.Spec.Type, s.Spec.ExternalName, ""
	}
	for i := range spec.Ports {
		spec.Ports[i].NodePort = 0
	}
	c.namespaces[o.Namespace] = true
	c.put(objects, identify("Service", o.Namespace, o.Name, spec.ClusterIP), corev1.Service{
		TypeMeta: core("Service"), Spec: spec,
		ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name, Labels: o.Labels, Annotations: o.Annotations},
	})
}

// addEndpoints groups a Service's pods by their ports, as Endpoints and as EndpointSlices.
//
//nolint:staticcheck // Endpoints are deprecated, and many programs still read them.
func (c *contents) addEndpoints(s *kube.Service) {
	o := s.Object
	all := corev1.Endpoints{TypeMeta: core("Endpoints"), ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name, Labels: o.Labels}}
	for _, pod := range s.Backends {
		address := corev1.EndpointAddress{
			IP: c.address(pod), NodeName: new(kube.NodeName), TargetRef: &corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name},
		}
		if address.IP == "" {
			continue
		}
		if pod.Subdomain == o.Name {
			address.Hostname = pod.Hostname
		}
		var ports []corev1.EndpointPort
		for _, port := range s.Spec.Ports {
			if number := s.TargetPort(port, pod); number != 0 {
				ports = append(ports, corev1.EndpointPort{Name: port.Name, Port: number, Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP), AppProtocol: port.AppProtocol})
			}
		}
		i := slices.IndexFunc(all.Subsets, func(subset corev1.EndpointSubset) bool { return slices.Equal(subset.Ports, ports) })
		if i < 0 {
			i, all.Subsets = len(all.Subsets), append(all.Subsets, corev1.EndpointSubset{Ports: ports})
		}
		all.Subsets[i].Addresses = append(all.Subsets[i].Addresses, address)
	}
	c.put(objects, identify("Endpoints", o.Namespace, o.Name), all)

	labels := map[string]string{}
	maps.Copy(labels, o.Labels)
	labels[discoveryv1.LabelServiceName], labels[discoveryv1.LabelManagedBy] = o.Name, "endpointslice-controller.k8s.io"
	for i, subset := range all.Subsets {
		slice := discoveryv1.EndpointSlice{
			TypeMeta: metav1.TypeMeta{APIVersion: discoveryv1.SchemeGroupVersion.String(), Kind: "EndpointSlice"}, AddressType: discoveryv1.AddressTypeIPv4,
			ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name + "-" + kube.Hash(5, o.Name, fmt.Sprint(i)), Labels: labels},
		}
		for _, port := range subset.Ports {
			slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{Name: &port.Name, Port: &port.Port, Protocol: &port.Protocol, AppProtocol: port.AppProtocol})
		}
		for _, address := range subset.Addresses {
			endpoint := discoveryv1.Endpoint{
				Addresses: []string{address.IP}, NodeName: address.NodeName, TargetRef: address.TargetRef,
				Conditions: discoveryv1.EndpointConditions{Ready: new(true), Serving: new(true), Terminating: new(false)},
			}
			if address.Hostname != "" {
				endpoint.Hostname = &address.Hostname
			}
			slice.Endpoints = append(slice.Endpoints, endpoint)
		}
		c.put(objects, identify("EndpointSlice", o.Namespace, slice.Name), slice)
	}
}
