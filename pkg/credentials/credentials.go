// Package credentials issues the certificates and tokens of a project's API server. Each copy of a
// project has its own, in the saved state.
package credentials

import (
	"crypto"
	"crypto/sha256"
	"crypto/x509"
	"encoding/asn1"
	"encoding/base64"
	"encoding/json"
	"math/big"
	"net"
	"time"

	"dekube/pkg/kube"
	"dekube/pkg/pki"
	"dekube/pkg/redact"
)

// Issuer makes nothing until it is asked.
type Issuer struct {
	Store   pki.Store
	Secrets *redact.Index

	authority, signer *pki.Pair
}

const entry = "api-server/"

// Authority signs the server's certificate, and the administrator's.
func (i *Issuer) Authority() (_ *pki.Pair, err error) {
	if i.authority == nil {
		i.authority, err = i.Store.Authority(entry+"authority", "kubernetes")
	}
	return i.authority, err
}

// CA is the authority's certificate, as pods find it.
func (i *Issuer) CA() ([]byte, error) {
	authority, err := i.Authority()
	if err != nil {
		return nil, err
	}
	return pki.PEM(authority.Root()), nil
}

// Signer signs the tokens.
func (i *Issuer) Signer() (_ *pki.Pair, err error) {
	if i.signer == nil {
		i.signer, err = i.Store.Authority(entry+"tokens", "service-accounts")
	}
	return i.signer, err
}

// Server is the API server's own certificate.
func (i *Issuer) Server(address string) (*pki.Pair, error) {
	r := request("kube-apiserver", address, x509.ExtKeyUsageServerAuth)
	r.Template.DNSNames = kube.DNSNames(kube.APIName, kube.APINamespace)
	return i.signed("server", r)
}

// Administrator may do anything.
func (i *Issuer) Administrator() (*pki.Pair, error) {
	r := request("dekube", "", x509.ExtKeyUsageClientAuth)
	r.Template.Subject.Organization = []string{"system:masters"}
	return i.signed("administrator", r)
}

// Link is a certificate that is its own authority, so that whoever trusts it lets in nobody else.
// Both ends of a connection may show it. address is that of the server, if it shows it.
func (i *Issuer) Link(name, address string) (*pki.Pair, error) {
	r := request(name, address, x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth)
	r.Template.IsCA = true
	r.Template.KeyUsage |= x509.KeyUsageCertSign
	return i.Store.Issue(entry+name, r, nil)
}

// request asks for ten years, since a project may run that long without a new conversion.
func request(name, address string, usages ...x509.ExtKeyUsage) pki.Request {
	r := pki.Request{Key: pki.P256, Lifetime: 10 * 365 * 24 * time.Hour}
	r.Template.Subject.CommonName, r.Template.KeyUsage, r.Template.ExtKeyUsage = name, x509.KeyUsageDigitalSignature, usages
	if address != "" {
		r.Template.IPAddresses = []net.IP{net.ParseIP(address)}
	}
	return r
}

func (i *Issuer) signed(name string, r pki.Request) (*pki.Pair, error) {
	authority, err := i.Authority()
	if err != nil {
		return nil, err
	}
	return i.Store.Issue(entry+name, r, authority)
}

// Token is a service account's, in the form that does not expire: no kubelet is there to renew one.
// It is the same on every run.
func (i *Issuer) Token(namespace, account string) ([]byte, error) {
	signer, err := i.Signer()
	if err != nil {
		return nil, err
	}
	const prefix = "kubernetes.io/serviceaccount/"
	claims, _ := json.Marshal(map[string]string{ // Texts always encode.
		"iss": "kubernetes/serviceaccount", "sub": kube.AccountUser(namespace, account),
		prefix + "namespace": namespace, prefix + "secret.name": account + "-token",
		prefix + "service-account.name": account, prefix + "service-account.uid": kube.UID("ServiceAccount", namespace, account),
	})
	encode := base64.RawURLEncoding.EncodeToString
	text := encode([]byte(`{"alg":"ES256"}`)) + "." + encode(claims)
	sum := sha256.Sum256([]byte(text))
	// Without a source of randomness, the signature follows RFC 6979.
	der, err := signer.Key.Sign(nil, sum[:], crypto.SHA256)
	var signature struct{ R, S *big.Int }
	if err == nil {
		_, err = asn1.Unmarshal(der, &signature)
	}
	if err != nil {
		return nil, err
	}
	const size = 32
	seal := encode(append(signature.R.FillBytes(make([]byte, size)), signature.S.FillBytes(make([]byte, size))...))
	i.Secrets.Add(seal)
	return []byte(text + "." + seal), nil
}
