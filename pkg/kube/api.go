package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dekube/pkg/config"
	"dekube/pkg/manifest"
	"dekube/pkg/report"
)

var (
	needsAPI = report.Code{
		ID: "needs-api-server", Severity: report.Warning,
		Title: "A workload seems to talk to the Kubernetes API server, and there is none",
		Remedy: "Set api_server: true in dekube.yaml, which needs cluster DNS. Or switch off the feature that needs it " +
			"(often discovery or leader election), or list the workload under exclude.",
	}
	noControllers = report.Code{
		ID: "no-controllers", Severity: report.Warning,
		Title:  "A workload has the right to create pods, and no controller or scheduler runs, so they would stay Pending",
		Remedy: "If it is an operator, add what it would run to the input yourself.",
	}
)

// The Service that leads to the API server.
const (
	APIName      = "kubernetes"
	APINamespace = metav1.NamespaceDefault
	APIPort      = 443
)

// API is a project's API server.
type API struct {
	// Service has its address.
	Service *Service
	// Data is where it keeps its objects.
	Data *Claim
	// Clients are the pods that must not start before it holds the project's objects.
	Clients []*Pod
	Rights  *Rights
	// Published is the host:port at which this machine reaches it, if any.
	Published string
}

// granted gives the binding that shows that a pod uses the API server, or nil.
func (b *builder) granted(pod *Pod) *Binding {
	if binding := b.rights.find(pod, (*Binding).matters); binding != nil && b.hasToken(pod) {
		return binding
	}
	return nil
}

// chooseAPI decides whether there is an API server, before any pod gets its variables.
func (b *builder) chooseAPI(workloads []*Workload) error {
	b.rights = newRights(b.Objects)
	wanted := b.Config.APIServer == config.On || b.Config.APIServer != config.Off && slices.ContainsFunc(workloads, func(w *Workload) bool {
		return (len(w.Profiles()) == 0 || w.CronJob != nil || w.RunsOnUpgrade()) && len(w.Pods) > 0 && b.granted(w.Pods[0]) != nil
	})
	if !wanted {
		return nil
	}
	address, err := b.Node.APIServer()
	if address == "" {
		return err
	}
	service := &corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: metav1.ObjectMeta{Name: APIName, Namespace: APINamespace},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "https", Port: APIPort}}},
	}
	o, err := manifest.FromValue(service, b.Config.At("api_server"))
	if err != nil {
		return err
	}
	b.cluster.API = &API{
		Service: &Service{Object: o, Spec: &service.Spec, IP: address}, Rights: b.rights,
		Data: &Claim{Namespace: metav1.NamespaceSystem, Name: "api-server", Spec: &corev1.PersistentVolumeClaimSpec{}, Subject: b.Config.At("api_server")},
	}
	b.apiLinks = map[string]string{}
	addLinks(b.apiLinks, service, address)
	return nil
}

// serveAPI lists the API server's Service, claim and clients. Without one, it names who will miss it.
func (b *builder) serveAPI() {
	c, api := b.cluster, b.cluster.API
	for _, pod := range c.Pods {
		reason := b.usesAPI(pod)
		switch subject := pod.Workload.Object.Subject(); {
		case api == nil && reason != "":
			b.Report.Add(needsAPI, subject, "", "%s", reason)
		case api != nil && (reason != "" || b.Config.APIServer == config.On):
			api.Clients = append(api.Clients, pod)
			if binding := b.createsPods(pod); binding != nil && b.hasToken(pod) {
				b.Report.Add(noControllers, subject, "", "through %s", binding)
			}
		}
	}
	if api != nil {
		key := objectKey{APINamespace, APIName}
		c.Services = append(slices.DeleteFunc(c.Services, func(s *Service) bool { return s == c.services[key] }), api.Service)
		c.services[key], c.Claims = api.Service, append(c.Claims, api.Data)
	}
}

func (b *builder) createsPods(pod *Pod) *Binding {
	return cmp.Or(b.rights.find(pod, creates("", "pods")), b.rights.find(pod, creates("batch", "jobs")),
		b.rights.find(pod, creates("apps", "deployments", "statefulsets", "daemonsets")))
}

// usesAPI says why a pod seems to call the API server. It is empty if it does not.
func (b *builder) usesAPI(pod *Pod) (reason string) {
	if binding := b.granted(pod); binding != nil {
		return fmt.Sprintf("its service account has rights through %s", binding)
	}
	switch binding := b.rights.find(pod, func(b *Binding) bool { return b.unknown }); {
	case binding != nil && b.hasToken(pod):
		return fmt.Sprintf("%s gives it the %s %s, which is not in the input", binding, binding.Role.Kind, binding.Role.Name)
	case pod.mentionsAPI:
		return "it refers to the API server's address or to its token"
	case slices.ContainsFunc(pod.Containers, func(c *Container) bool { return strings.HasSuffix("/"+repository(c.Image), "/kubectl") }):
		return "it runs a kubectl image"
	}
	return ""
}

// secretMakers gives, for each namespace, a Job that may create Secrets there.
func (b *builder) secretMakers(workloads []*Workload) map[string]*Workload {
	makers := map[string]*Workload{}
	for _, w := range slices.Backward(workloads) {
		if w.Finite() && len(w.Pods) > 0 && b.rights.find(w.Pods[0], creates("", "secrets")) != nil {
			makers[w.Object.Namespace] = w
		}
	}
	return makers
}
