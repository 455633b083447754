package keycloak

import (
	"cmp"
	"net/url"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"dekube/pkg/operators/operator"
)

type ingressSpec struct {
	Enabled     *bool             `json:"enabled"`
	ClassName   *string           `json:"className"`
	TLSSecret   string            `json:"tlsSecret"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

func (s *server) addIngress(service string) {
	settings := s.spec.Ingress
	if !ptr.Deref(settings.Enabled, true) {
		return
	}
	host, secure := s.spec.Hostname.Hostname, false
	if address, err := url.Parse(host); err == nil && address.Host != "" {
		host, secure = address.Hostname(), address.Scheme == "https"
	}
	ingress := &networkingv1.Ingress{ObjectMeta: s.Meta(s.Name+"-ingress", operator.Merged(settings.Labels, s.labels))}
	ingress.Annotations = operator.Merged(settings.Annotations)
	backend := &networkingv1.IngressServiceBackend{Name: service, Port: networkingv1.ServiceBackendPort{Name: "http"}}
	if s.spec.HTTP.TLSSecret != "" {
		backend.Port.Name, ingress.Annotations["nginx.ingress.kubernetes.io/backend-protocol"] = "https", "HTTPS"
	}
	// The operator counts on a controller that passes TLS through, or has a default certificate.
	if secret := cmp.Or(settings.TLSSecret, s.spec.HTTP.TLSSecret); host != "" && (secret != "" || secure) {
		ingress.Spec.TLS = []networkingv1.IngressTLS{{Hosts: []string{host}, SecretName: secret}}
	}
	ingress.Spec.IngressClassName = settings.ClassName
	ingress.Spec.Rules = []networkingv1.IngressRule{{Host: host}}
	ingress.Spec.Rules[0].HTTP = &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{
		Path: "/", PathType: new(networkingv1.PathTypePrefix), Backend: networkingv1.IngressBackend{Service: backend},
	}}}
	s.Add(ingress)
}
