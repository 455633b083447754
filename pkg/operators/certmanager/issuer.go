package certmanager

import (
	"cmp"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/manifest"
	"dekube/pkg/operators/operator"
	"dekube/pkg/pki"
	"dekube/pkg/report"
)

var localAuthority = report.Code{
	ID: "issuer-replaced", Severity: report.Note,
	Title:  "A certificate's issuer is out of reach, so the project's own authority signs it",
	Remedy: "Have clients trust the ca.crt of the certificate's Secret, or add the real Secret to the input.",
}

type issuerSpec struct {
	SelfSigned *struct{} `json:"selfSigned"`
	CA         *struct {
		SecretName string `json:"secretName"`
	} `json:"ca"`
	// These sign elsewhere. Each certificate of theirs gets a diagnostic.
	ACME   json.RawMessage `json:"acme"`
	Vault  json.RawMessage `json:"vault"`
	Venafi json.RawMessage `json:"venafi"`
}

type issuerRef struct {
	Name  string `json:"name"`
	Kind  string `json:"kind"`
	Group string `json:"group"`
}

// local finds an issuer that is in the input and needs no outside service.
func (is *issuance) local(ref issuerRef, namespace string) (*manifest.Object, *issuerSpec) {
	if ref.Kind == "ClusterIssuer" {
		namespace = ""
	}
	o := is.ctx.Objects.Get(cmp.Or(ref.Kind, "Issuer")+"."+cmp.Or(ref.Group, group), namespace, ref.Name)
	if spec := is.issuers[o]; spec != nil && (spec.SelfSigned != nil || spec.CA != nil) {
		return o, spec
	}
	return nil, nil
}

// signer gives the pair that signs a certificate, or nil if it signs itself.
func (is *issuance) signer(c *certificate) (*pki.Pair, error) {
	const field = "spec.issuerRef"
	ref := c.spec.IssuerRef
	standIn := func(format string, args ...any) (*pki.Pair, error) {
		is.ctx.Report.Add(localAuthority, c.Subject(), field, format, args...)
		return is.store.Authority("cert-manager/authority", "dekube local authority")
	}
	issuer, spec := is.local(ref, c.Namespace)
	switch {
	case ref.Name == "":
		return nil, c.Fault(field+".name", "it is missing: add it")
	case issuer == nil:
		return standIn("%s %q is an outside service, or not in the input", cmp.Or(ref.Kind, "Issuer"), ref.Name)
	case spec.CA == nil:
		return nil, nil
	}
	id := secretID{issuer.Namespace, spec.CA.SecretName}
	if id.namespace == "" {
		// The Secret of a ClusterIssuer is wherever cert-manager is installed.
		id.namespace = operator.ClusterNamespace
		if holders := is.namespaces[id.name]; len(holders) > 0 && !slices.Contains(holders, id.namespace) {
			id.namespace = holders[0]
		}
	}
	if is.underway[id] {
		return nil, c.Fault(field, "%s %q signs with Secret %q, which in turn needs this certificate", issuer.Kind, ref.Name, id.name)
	}
	if err := is.ensure(id); err != nil {
		return nil, err
	}
	secret := is.ctx.Objects.Secret(id.namespace, id.name)
	if secret == nil {
		return standIn("%s %q signs with Secret %q, which is not in the input", issuer.Kind, ref.Name, id.name)
	}
	pair, err := pki.ParsePair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey], secret.Data[caKey])
	if err != nil {
		return nil, c.Fault(field, "%s %q signs with Secret %q, but %v", issuer.Kind, ref.Name, id.name, err)
	}
	if !pair.Chain[0].IsCA {
		return nil, c.Fault(field, "%s %q signs with Secret %q, whose certificate is no CA: set isCA on it", issuer.Kind, ref.Name, id.name)
	}
	return pair, nil
}
