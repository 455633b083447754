// Package trustmanager stands in for trust-manager: each Bundle becomes a ConfigMap or a Secret of
// certificates in the namespaces that it selects.
package trustmanager

import (
	"cmp"
	"crypto/x509"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"dekube/pkg/manifest"
	"dekube/pkg/operators/operator"
	"dekube/pkg/pki"
)

// New returns the stand-in.
func New() operator.Operator {
	return operator.New("trust-manager", reconcile, "Bundle.trust.cert-manager.io")
}

type bundleSpec struct {
	Sources []source `json:"sources"`
	Target  struct {
		ConfigMap         *target               `json:"configMap"`
		Secret            *target               `json:"secret"`
		NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector"`
		AdditionalFormats struct {
			JKS    *format `json:"jks"`
			PKCS12 *format `json:"pkcs12"`
		} `json:"additionalFormats"`
	} `json:"target"`
}

type target struct {
	Key      string            `json:"key"`
	Metadata operator.Metadata `json:"metadata"`
}

type format struct {
	Key      string  `json:"key"`
	Password *string `json:"password"`
	Profile  string  `json:"profile"`
}

func reconcile(ctx *operator.Input, objects []*manifest.Object) error {
	if len(objects) == 0 {
		return nil
	}
	namespaces := operator.Namespaces(ctx)
	inputs := map[string][]*manifest.Object{"ConfigMap": ctx.Objects.Of("ConfigMap"), "Secret": ctx.Objects.Of("Secret")}
	return operator.Each(ctx, objects, func(r *operator.Resource) error {
		spec, err := operator.Spec[bundleSpec](r)
		if err != nil {
			return err
		}
		certificates, err := gather(r, spec.Sources, inputs)
		if err != nil {
			return err
		}
		return distribute(r, spec, certificates, namespaces)
	})
}

func distribute(r *operator.Resource, spec *bundleSpec, certificates []*x509.Certificate, namespaces []string) error {
	to := &spec.Target
	if to.ConfigMap == nil && to.Secret == nil {
		return r.Fault("spec.target", "give it a configMap or a secret")
	}
	selector, err := r.Selector("spec.target.namespaceSelector", cmp.Or(to.NamespaceSelector, &metav1.LabelSelector{}))
	if err != nil {
		return err
	}
	store, stores := pki.Store{State: r.Ctx.State}, map[string][]byte{}
	if f := to.AdditionalFormats.JKS; f != nil {
		stores[f.Key], err = store.Trust(pki.Keystore{JKS: true, Password: ptr.Deref(f.Password, "changeit")}, certificates...)
	}
	if f := to.AdditionalFormats.PKCS12; f != nil && err == nil {
		stores[f.Key], err = store.Trust(pki.Keystore{Password: ptr.Deref(f.Password, ""), Profile: f.Profile}, certificates...)
	}
	if err != nil {
		return r.Fault("spec.target.additionalFormats", "%v", err)
	}
	text := string(pki.PEM(certificates...))
	for _, namespace := range namespaces {
		if !operator.SelectsNamespace(r.Ctx, selector, namespace) {
			continue
		}
		meta := func(t *target) metav1.ObjectMeta {
			labels := operator.Merged(t.Metadata.Labels, map[string]string{"trust.cert-manager.io/bundle": r.Name})
			return metav1.ObjectMeta{Name: r.Name, Namespace: namespace, Labels: labels, Annotations: t.Metadata.Annotations}
		}
		if t := to.ConfigMap; t != nil {
			r.Add(&corev1.ConfigMap{ObjectMeta: meta(t), Data: map[string]string{t.Key: text}, BinaryData: stores})
		}
		if t := to.Secret; t != nil {
			r.Add(&corev1.Secret{ObjectMeta: meta(t), StringData: map[string]string{t.Key: text}, Data: stores})
		}
	}
	return nil
}
