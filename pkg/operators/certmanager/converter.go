// Package certmanager stands in for cert-manager: each Certificate becomes its Secret, signed as
// its issuer would sign it.
package certmanager

import (
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/manifest"
	"dekube/pkg/operators/operator"
	"dekube/pkg/pki"
	"dekube/pkg/report"
)

const (
	group             = "cert-manager.io"
	certificateKind   = "Certificate." + group
	issuerKind        = "Issuer." + group
	clusterIssuerKind = "ClusterIssuer." + group
)

var shortLived = report.Code{
	ID: "certificate-short-lived", Severity: report.Warning,
	Title:  "A certificate expires within a week, and only a conversion renews it",
	Remedy: "Give it a longer duration, or convert again before it expires.",
}

// New returns a stand-in that tells by a clock when certificates are due for renewal.
func New(now func() time.Time) operator.Operator {
	// Requests, orders and challenges are cert-manager's own records.
	return operator.New("cert-manager", clock(now).reconcile, certificateKind, issuerKind, clusterIssuerKind, "CertificateRequest."+group, "Order.acme."+group, "Challenge.acme."+group)
}

type clock func() time.Time

type secretID struct{ namespace, name string }

// issuance is one conversion's work.
type issuance struct {
	ctx   *operator.Input
	store pki.Store
	// pending holds the Certificates that are yet to be issued, by their Secret.
	pending map[secretID]*certificate
	// underway marks those that wait for their issuer's Secret.
	underway map[secretID]bool
	issuers  map[*manifest.Object]*issuerSpec
	// namespaces gives, for the name of a Secret that is or will be there, where it is.
	namespaces map[string][]string
}

func (now clock) reconcile(ctx *operator.Input, objects []*manifest.Object) error {
	is := &issuance{
		ctx: ctx, store: pki.Store{State: ctx.State, Now: now()},
		pending: map[secretID]*certificate{}, underway: map[secretID]bool{},
		issuers: map[*manifest.Object]*issuerSpec{}, namespaces: map[string][]string{},
	}
	var order []secretID
	want := func(c *certificate) {
		id := secretID{c.Namespace, c.spec.SecretName}
		if is.pending[id] == nil {
			is.pending[id], order = c, append(order, id)
			is.namespaces[id.name] = append(is.namespaces[id.name], id.namespace)
		}
	}
	err := operator.Each(ctx, objects, func(r *operator.Resource) (err error) {
		switch r.Type() {
		case issuerKind, clusterIssuerKind:
			is.issuers[r.Object], err = operator.Spec[issuerSpec](r)
		case certificateKind:
			spec, err := operator.Spec[certificateSpec](r, "revisionHistoryLimit", "encodeUsagesInRequest")
			if err != nil {
				return err
			}
			if other := is.pending[secretID{r.Namespace, spec.SecretName}]; other != nil {
				return r.Fault("spec.secretName", "Certificate %q has that Secret too", other.Name)
			}
			want(&certificate{r, spec})
		}
		return err
	})
	if err != nil {
		return err
	}
	is.fromIngresses(want)
	for _, o := range ctx.Objects.Of("Secret") {
		is.namespaces[o.Name] = append(is.namespaces[o.Name], o.Namespace)
	}
	for _, id := range order {
		if err := is.ensure(id); err != nil {
			return err
		}
	}
	return nil
}

// ensure makes a Secret, if a Certificate asks for it and the input has none with a certificate.
func (is *issuance) ensure(id secretID) error {
	c := is.pending[id]
	delete(is.pending, id)
	given := is.ctx.Objects.Secret(id.namespace, id.name)
	if c == nil || given != nil && len(given.Data[corev1.TLSCertKey]) > 0 {
		return nil
	}
	is.underway[id] = true
	defer delete(is.underway, id)
	return operator.ReportFault(is.ctx, is.issue(c, given))
}

func (is *issuance) issue(c *certificate, placeholder *corev1.Secret) error {
	request, err := c.request()
	if err != nil {
		return err
	}
	issuer, err := is.signer(c)
	if err != nil {
		return err
	}
	pair, err := is.store.Issue("cert-manager/"+c.Namespace+"/"+c.spec.SecretName, request, issuer)
	if fault, ok := errors.AsType[*pki.RequestError](err); ok {
		return c.Fault("spec", "%v", fault)
	} else if err != nil {
		return err
	}
	if request.Lifetime < 7*24*time.Hour {
		is.ctx.Report.Add(shortLived, c.Subject(), "spec.duration", "it expires at %s", pair.Chain[0].NotAfter.Format(time.RFC3339))
	}
	secret, err := c.secret(is.store, pair, placeholder)
	if err != nil {
		return err
	}
	o, err := manifest.FromValue(secret, c.Subject())
	if fault, ok := errors.AsType[*manifest.Error](err); ok {
		return c.Fault("spec.secretName", "%s", fault.Reason)
	} else if err != nil {
		return err
	}
	is.ctx.Objects.Put(o)
	return nil
}
