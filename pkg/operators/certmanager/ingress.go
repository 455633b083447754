package certmanager

import (
	"cmp"
	"strconv"
	"strings"
	"sync"

	networkingv1 "k8s.io/api/networking/v1"

	"dekube/pkg/kube"
	"dekube/pkg/operators/operator"
)

// fromIngresses plays cert-manager's ingress-shim, which makes a Certificate of each tls entry of
// an annotated Ingress.
func (is *issuance) fromIngresses(want func(*certificate)) {
	mounted := sync.OnceValue(is.mountedSecrets)
	for _, o := range is.ctx.Objects.Of("Ingress") {
		ingress, ok := o.Value.(*networkingv1.Ingress)
		base := annotatedSpec(o.Annotations)
		if !ok || base.IssuerRef.Name == "" {
			continue
		}
		issuer, _ := is.local(base.IssuerRef, o.Namespace)
		for _, entry := range ingress.Spec.TLS {
			// Of an outside issuer's certificates the proxy gets its own, by ACME if it is set up for that.
			if entry.SecretName == "" || len(entry.Hosts) == 0 || issuer == nil && !mounted()[secretID{o.Namespace, entry.SecretName}] {
				continue
			}
			spec := base
			spec.SecretName, spec.DNSNames = entry.SecretName, entry.Hosts
			want(&certificate{&operator.Resource{Object: o, Ctx: is.ctx}, &spec})
		}
	}
}

func annotatedSpec(annotations map[string]string) (s certificateSpec) {
	text := func(name string) string { return annotations[group+"/"+name] }
	list := func(name string) []string {
		var items []string
		for item := range strings.SplitSeq(text(name), ",") {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
		return items
	}
	s.IssuerRef = issuerRef{Name: text("issuer"), Kind: text("issuer-kind"), Group: text("issuer-group")}
	if name := text("cluster-issuer"); name != "" {
		s.IssuerRef = issuerRef{Name: name, Kind: "ClusterIssuer"}
	}
	s.CommonName, s.Duration, s.RenewBefore = text("common-name"), text("duration"), text("renew-before")
	s.Usages, s.EmailAddresses, s.IPAddresses, s.URIs = list("usages"), list("email-sans"), list("ip-sans"), list("uri-sans")
	s.Subject.Organizations, s.Subject.OrganizationalUnits = list("subject-organizations"), list("subject-organizationalunits")
	s.Subject.Countries, s.Subject.Provinces, s.Subject.Localities = list("subject-countries"), list("subject-provinces"), list("subject-localities")
	s.Subject.StreetAddresses, s.Subject.PostalCodes = list("subject-streetaddresses"), list("subject-postalcodes")
	s.Subject.SerialNumber = text("subject-serialnumber")
	s.PrivateKey.Algorithm, s.PrivateKey.Encoding = text("private-key-algorithm"), text("private-key-encoding")
	s.PrivateKey.RotationPolicy = text("private-key-rotation-policy")
	s.RenewBeforePercentage, _ = strconv.Atoi(text("renew-before-percentage"))
	var err error
	if s.PrivateKey.Size, err = strconv.Atoi(cmp.Or(text("private-key-size"), "0")); err != nil {
		s.PrivateKey.Size = -1 // No key has that size, so it is reported.
	}
	return s
}

func (is *issuance) mountedSecrets() map[secretID]bool {
	mounted := map[secretID]bool{}
	for _, o := range is.ctx.Objects.Of(kube.WorkloadKinds...) {
		template, _ := o.PodTemplate()
		for _, v := range template.Spec.Volumes {
			if v.Secret != nil {
				mounted[secretID{o.Namespace, v.Secret.SecretName}] = true
			}
			if v.Projected == nil {
				continue
			}
			for _, source := range v.Projected.Sources {
				if source.Secret != nil {
					mounted[secretID{o.Namespace, source.Secret.Name}] = true
				}
			}
		}
	}
	return mounted
}
