package kube

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"dekube/pkg/manifest"
	"dekube/pkg/report"
)

var excludedAtFirst = report.Code{
	ID: "cluster-only-excluded", Severity: report.Note,
	Title:  "Software that only works in a cluster is listed under exclude in the new dekube.yaml",
	Remedy: "Take it off that list to run it anyway.",
}

// clusterOnlyImages gives the role of images, by the end of their repository's name.
var clusterOnlyImages = map[string]string{
	"ingress-nginx/controller":        "an ingress controller",
	"ingress-nginx/controller-chroot": "an ingress controller",
	"nginx-ingress-controller":        "an ingress controller",
	"nginx/nginx-ingress":             "an ingress controller",
	"haproxytech/kubernetes-ingress":  "an ingress controller",
	"haproxy-ingress":                 "an ingress controller",
	"kubernetes-ingress-controller":   "an ingress controller",
	"aws-load-balancer-controller":    "an ingress controller",
	"contour":                         "an ingress controller",
	"kube-webhook-certgen":            "the set-up of a webhook",
	"cert-manager":                    "cert-manager",
	"cert-manager-controller":         "cert-manager",
	"cert-manager-webhook":            "cert-manager",
	"cert-manager-cainjector":         "cert-manager",
	"cainjector":                      "cert-manager",
	"cert-manager-startupapicheck":    "cert-manager",
	"cert-manager-ctl":                "cert-manager",
	"prometheus-operator":             "the Prometheus operator",
	"keycloak-operator":               "the Keycloak operator",
	"cloudnative-pg/cloudnative-pg":   "the CloudNativePG operator",
	"trust-manager":                   "trust-manager",
	"kubernetes-reflector":            "reflector",
}

// repository gives an image's name without its tag or digest.
func repository(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		return image[:colon]
	}
	return image
}

func (b *builder) excludeClusterOnly(workloads []*Workload) {
	webhooks := b.webhookSelectors()
	roles, lost, left := map[*Workload]string{}, map[*manifest.Release]bool{}, map[*manifest.Release]bool{}
	for _, w := range workloads {
		roles[w] = roleOfImage(w)
		if roles[w] == "" && slices.ContainsFunc(webhooks[w.Object.Namespace], func(s labels.Selector) bool { return s.Matches(labels.Set(w.Template.Labels)) }) {
			roles[w] = "an admission webhook"
		}
		if release := w.Object.Release; release != nil && len(w.Object.Hooks()) == 0 {
			lost[release], left[release] = lost[release] || roles[w] != "", left[release] || roles[w] == ""
		}
	}
	for _, w := range workloads {
		role := roles[w]
		if release := w.Object.Release; role == "" && lost[release] && !left[release] {
			role = "a hook of a release that has nothing else to run"
		}
		if role != "" {
			b.cluster.ClusterOnly = append(b.cluster.ClusterOnly, w.Name)
			b.Report.Add(excludedAtFirst, w.Object.Subject(), "", "it is %s", role)
		}
	}
}

func roleOfImage(w *Workload) string {
	c := &w.Template.Spec.Containers[0]
	parts := strings.Split(repository(c.Image), "/")
	for i := range parts {
		if role := clusterOnlyImages[strings.Join(parts[i:], "/")]; role != "" {
			return role
		}
	}
	// Traefik is also a plain proxy.
	if parts[len(parts)-1] == "traefik" && strings.Contains(strings.ToLower(strings.Join(c.Args, " ")), "--providers.kubernetes") {
		return "an ingress controller"
	}
	return ""
}

// webhookSelectors gives, by namespace, the selectors of the Services that the API server calls.
func (b *builder) webhookSelectors() map[string][]labels.Selector {
	selectors := map[string][]labels.Selector{}
	for _, o := range b.Objects.Of("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration") {
		var configuration struct {
			Webhooks []struct {
				ClientConfig struct {
					Service struct {
						Namespace string `json:"namespace"`
						Name      string `json:"name"`
					} `json:"service"`
				} `json:"clientConfig"`
			} `json:"webhooks"`
		}
		if o.Decode(&configuration) != nil {
			continue // The API server would call nothing.
		}
		for _, hook := range configuration.Webhooks {
			ref := hook.ClientConfig.Service
			if s := b.Objects.Service(ref.Namespace, ref.Name); s != nil && len(s.Spec.Selector) > 0 {
				selectors[ref.Namespace] = append(selectors[ref.Namespace], labels.SelectorFromValidatedSet(s.Spec.Selector))
			}
		}
	}
	return selectors
}
