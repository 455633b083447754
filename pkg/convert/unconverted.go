package convert

import (
	"dekube/pkg/report"
)

var (
	kindUnknown = report.Code{
		ID: "kind-unknown", Severity: report.Warning,
		Title:  "Nothing converts objects of this kind, so whatever acts on them in a cluster is missing",
		Remedy: "Write an extension for the kind, or add what it would make under services in dekube.yaml.",
	}
	kindNeedless = report.Code{
		ID: "kind-skipped", Severity: report.Note,
		Title: "Objects that have no use on one machine are skipped",
	}
	policyDropped = report.Code{
		ID: "network-policy", Severity: report.Note,
		Title:  "Network policies are not enforced: every service can reach every other",
		Remedy: "Run what must stay apart as separate projects.",
	}
	fieldUnknown = report.Code{
		ID: "field-unknown", Severity: report.Warning,
		Title:  "An object has a field that Kubernetes does not know, and it is ignored",
		Remedy: "Check the field's spelling and indentation.",
	}
)

// unconverted gives the diagnostic for each type that is known to need no converter. A nil code
// marks one that pods refer to, or that only the API server acts on.
var unconverted = map[string]*report.Code{
	"ConfigMap": nil, "Secret": nil, "PersistentVolumeClaim": nil, "Endpoints": nil, "EndpointSlice": nil,
	"Namespace": nil, "Event": nil, "Event.events.k8s.io": nil, "ControllerRevision.apps": nil, "Lease.coordination.k8s.io": nil,
	"ServiceAccount": nil, "RoleBinding": nil, "ClusterRoleBinding": nil,
	"Role.rbac.authorization.k8s.io": nil, "ClusterRole.rbac.authorization.k8s.io": nil,
	"CustomResourceDefinition.apiextensions.k8s.io": nil, "APIService.apiregistration.k8s.io": nil,
	"IngressClass.networking.k8s.io": nil, "PriorityClass.scheduling.k8s.io": nil, "PodSecurityPolicy.policy": nil,
	"MutatingWebhookConfiguration.admissionregistration.k8s.io":     nil,
	"ValidatingWebhookConfiguration.admissionregistration.k8s.io":   nil,
	"ValidatingAdmissionPolicy.admissionregistration.k8s.io":        nil,
	"ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io": nil,
	"HelmRepository.source.toolkit.fluxcd.io":                       nil, "OCIRepository.source.toolkit.fluxcd.io": nil, "GitRepository.source.toolkit.fluxcd.io": nil,
	"HelmChart.source.toolkit.fluxcd.io": nil, "ArtifactGenerator.source.extensions.fluxcd.io": nil, "AppProject.argoproj.io": nil,

	"PodDisruptionBudget.policy": &kindNeedless, "HorizontalPodAutoscaler.autoscaling": &kindNeedless,
	"VerticalPodAutoscaler.autoscaling.k8s.io": &kindNeedless, "ResourceQuota": &kindNeedless, "LimitRange": &kindNeedless,
	"PersistentVolume": &kindNeedless, "StorageClass.storage.k8s.io": &kindNeedless, "RuntimeClass.node.k8s.io": &kindNeedless,

	"NetworkPolicy.networking.k8s.io": &policyDropped,
}

func (c *conversion) reportUnconverted() {
	for _, o := range c.Objects.All() {
		for _, field := range o.Unknown {
			c.Report.Add(fieldUnknown, o.Subject(), field, "")
		}
		switch code, known := unconverted[o.Type()]; {
		case c.taken[o]:
		case !known:
			c.Report.Add(kindUnknown, o.Subject(), "", "")
		case code != nil:
			c.Report.Add(*code, o.Subject(), "", "")
		}
	}
}
