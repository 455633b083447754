package certmanager

import (
	"cmp"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"net/url"
	"strings"
	"time"

	"dekube/pkg/operators/operator"
	"dekube/pkg/pki"
)

// certificate is a Certificate, or what an Ingress's annotations ask for.
type certificate struct {
	*operator.Resource
	spec *certificateSpec
}

type certificateSpec struct {
	SecretName     string            `json:"secretName"`
	SecretTemplate operator.Metadata `json:"secretTemplate"`
	IssuerRef      issuerRef         `json:"issuerRef"`

	CommonName     string `json:"commonName"`
	LiteralSubject string `json:"literalSubject"`
	Subject        struct {
		Organizations       []string `json:"organizations"`
		OrganizationalUnits []string `json:"organizationalUnits"`
		Countries           []string `json:"countries"`
		Provinces           []string `json:"provinces"`
		Localities          []string `json:"localities"`
		StreetAddresses     []string `json:"streetAddresses"`
		PostalCodes         []string `json:"postalCodes"`
		SerialNumber        string   `json:"serialNumber"`
	} `json:"subject"`
	DNSNames       []string `json:"dnsNames"`
	IPAddresses    []string `json:"ipAddresses"`
	URIs           []string `json:"uris"`
	EmailAddresses []string `json:"emailAddresses"`

	IsCA                  bool     `json:"isCA"`
	Usages                []string `json:"usages"`
	Duration              string   `json:"duration"`
	RenewBefore           string   `json:"renewBefore"`
	RenewBeforePercentage int      `json:"renewBeforePercentage"`
	PrivateKey            struct {
		Algorithm      string `json:"algorithm"`
		Size           int    `json:"size"`
		Encoding       string `json:"encoding"`
		RotationPolicy string `json:"rotationPolicy"`
	} `json:"privateKey"`

	Keystores struct {
		JKS    keystoreSpec `json:"jks"`
		PKCS12 keystoreSpec `json:"pkcs12"`
	} `json:"keystores"`
	AdditionalOutputFormats []struct {
		Type string `json:"type"`
	} `json:"additionalOutputFormats"`
}

func (c *certificate) request() (pki.Request, error) {
	var request pki.Request
	if c.spec.SecretName == "" {
		return request, c.Fault("spec.secretName", "it is missing: add it")
	}
	for _, fill := range []func(*pki.Request) error{c.names, c.usages, c.lifetime, c.key} {
		if err := fill(&request); err != nil {
			return request, err
		}
	}
	return request, nil
}

func (c *certificate) names(request *pki.Request) (err error) {
	s, t := c.spec, &request.Template
	t.DNSNames, t.EmailAddresses = s.DNSNames, s.EmailAddresses
	t.Subject = pkix.Name{
		CommonName: s.CommonName, Organization: s.Subject.Organizations, OrganizationalUnit: s.Subject.OrganizationalUnits,
		Country: s.Subject.Countries, Province: s.Subject.Provinces, Locality: s.Subject.Localities,
		StreetAddress: s.Subject.StreetAddresses, PostalCode: s.Subject.PostalCodes, SerialNumber: s.Subject.SerialNumber,
	}
	if s.LiteralSubject != "" {
		if t.RawSubject, err = parseSubject(s.LiteralSubject); err != nil {
			return c.Fault("spec.literalSubject", "%v", err)
		}
	}
	for _, text := range s.IPAddresses {
		ip := net.ParseIP(text)
		if ip == nil {
			return c.Fault("spec.ipAddresses", "%q is not an IP address", text)
		}
		t.IPAddresses = append(t.IPAddresses, ip)
	}
	for _, text := range s.URIs {
		uri, err := url.Parse(text)
		if err != nil {
			return c.Fault("spec.uris", "%q is not a URI", text)
		}
		t.URIs = append(t.URIs, uri)
	}
	if len(s.CommonName)+len(t.RawSubject)+len(t.DNSNames)+len(t.IPAddresses)+len(t.URIs)+len(t.EmailAddresses) == 0 {
		return c.Fault("spec", "it names nothing: set commonName or dnsNames")
	}
	return nil
}

var keyUsages = map[string]x509.KeyUsage{
	"signing": x509.KeyUsageDigitalSignature, "digital signature": x509.KeyUsageDigitalSignature,
	"content commitment": x509.KeyUsageContentCommitment, "key encipherment": x509.KeyUsageKeyEncipherment,
	"key agreement": x509.KeyUsageKeyAgreement, "data encipherment": x509.KeyUsageDataEncipherment,
	"cert sign": x509.KeyUsageCertSign, "crl sign": x509.KeyUsageCRLSign,
	"encipher only": x509.KeyUsageEncipherOnly, "decipher only": x509.KeyUsageDecipherOnly,
}

var extendedUsages = map[string]x509.ExtKeyUsage{
	"any": x509.ExtKeyUsageAny, "server auth": x509.ExtKeyUsageServerAuth, "client auth": x509.ExtKeyUsageClientAuth,
	"code signing": x509.ExtKeyUsageCodeSigning, "email protection": x509.ExtKeyUsageEmailProtection,
	"s/mime": x509.ExtKeyUsageEmailProtection, "ipsec end system": x509.ExtKeyUsageIPSECEndSystem,
	"ipsec tunnel": x509.ExtKeyUsageIPSECTunnel, "ipsec user": x509.ExtKeyUsageIPSECUser,
	"timestamping": x509.ExtKeyUsageTimeStamping, "ocsp signing": x509.ExtKeyUsageOCSPSigning,
	"microsoft sgc": x509.ExtKeyUsageMicrosoftServerGatedCrypto, "netscape sgc": x509.ExtKeyUsageNetscapeServerGatedCrypto,
}

func (c *certificate) usages(request *pki.Request) error {
	t := &request.Template
	if len(c.spec.Usages) == 0 {
		t.KeyUsage = x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment
	}
	if t.IsCA = c.spec.IsCA; t.IsCA {
		t.KeyUsage |= x509.KeyUsageCertSign
	}
	for _, name := range c.spec.Usages {
		if usage, ok := extendedUsages[name]; ok {
			t.ExtKeyUsage = append(t.ExtKeyUsage, usage)
		} else if keyUsages[name] == 0 {
			return c.Fault("spec.usages", "%q is not a usage: use one such as \"server auth\"", name)
		}
		t.KeyUsage |= keyUsages[name]
	}
	return nil
}

func (c *certificate) lifetime(request *pki.Request) (err error) {
	if request.Lifetime, err = time.ParseDuration(cmp.Or(c.spec.Duration, "2160h")); err != nil || request.Lifetime < time.Hour {
		return c.Fault("spec.duration", "give one hour or more, in hours, as in 2160h")
	}
	if request.RenewBefore, err = time.ParseDuration(cmp.Or(c.spec.RenewBefore, "0")); err != nil || request.RenewBefore < 0 {
		return c.Fault("spec.renewBefore", "give it in hours, as in 360h")
	}
	if share := c.spec.RenewBeforePercentage; share > 0 && share < 100 {
		request.RenewBefore = request.Lifetime / 100 * time.Duration(share)
	}
	return nil
}

var defaultKeys = map[string]pki.KeyType{
	"rsa": {Algorithm: x509.RSA, Size: 2048}, "ecdsa": pki.P256, "ed25519": {Algorithm: x509.Ed25519},
}

func (c *certificate) key(request *pki.Request) error {
	asked := c.spec.PrivateKey
	request.Key, request.RotateKey = defaultKeys[strings.ToLower(cmp.Or(asked.Algorithm, "RSA"))], asked.RotationPolicy == "Always"
	if asked.Size != 0 && request.Key.Size != 0 {
		request.Key.Size = asked.Size
	}
	if !request.Key.Valid() {
		return c.Fault("spec.privateKey", "use RSA with 2048 to 8192 bits, ECDSA with 256, 384 or 521, or Ed25519")
	}
	return nil
}
