package mirror

import (
	"maps"
	"strings"

	"dekube/pkg/rules"
)

// foreignMarks are prefixes of the labels and annotations by which other tools know their objects. A
// tool that found them on a copy would delete it as a leftover, overwrite it, or copy it onward.
var foreignMarks = []string{
	// Deployment tools.
	"meta.helm.sh/", "helm.sh/hook",
	"argocd.argoproj.io/instance", "argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id", "argocd.argoproj.io/hook",
	"kustomize.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io/", "fluxcd.io/sync-",
	"applyset.kubernetes.io/", "config.k8s.io/owning-inventory", "kapp.k14s.io/", "objectset.rio.cattle.io/",
	// Controllers that copy or generate objects.
	rules.Prefix, "reflector.v1.k8s.emberstack.com/", "replicator.v1.mittwald.de/", "kubed.appscode.com/",
	"generate.kyverno.io/", "reconcile.external-secrets.io/", "trust.cert-manager.io/",
}

func isForeignMark(kind Kind, key string, value any) bool {
	text, _ := value.(string)
	switch key {
	case "app.kubernetes.io/instance":
		return true // Argo CD tracks by this label, unless it is told otherwise.
	case "app.kubernetes.io/managed-by":
		return text == "Helm" || text == "kyverno" || strings.HasPrefix(text, "strimzi-")
	case "app.kubernetes.io/name", "app.kubernetes.io/part-of":
		return kind.Plain() && strings.HasPrefix(text, "strimzi-")
	}
	if strings.HasPrefix(key, "strimzi.io/") {
		// On Strimzi's own resources these are the user's settings, such as the cluster of a KafkaTopic.
		return !strings.HasSuffix(kind.Group, "strimzi.io")
	}
	return hasAnyPrefix(key, foreignMarks) || holdsContent(key)
}

// holdsContent tells whether an annotation repeats the object, with the keys that a rule deletes.
func holdsContent(key string) bool {
	return strings.Contains(key, "last-applied") || key == "kapp.k14s.io/original" || key == "objectset.rio.cattle.io/applied"
}

func withoutContent(annotations map[string]string) map[string]string {
	annotations = maps.Clone(annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool { return holdsContent(key) })
	return annotations
}
