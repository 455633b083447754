package sites

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/ingress"
	"dekube/pkg/report"
)

var (
	certificateMissing = report.Code{
		ID: "tls-secret-missing", Severity: report.Note,
		Title:  "A host's certificate is not in the input, so the proxy makes its own",
		Remedy: "To serve that certificate, add its Secret to the input (with a chart: --manifest FILE).",
	}
	backendKeysMissing = report.Code{
		ID: "backend-tls-missing", Severity: report.Warning,
		Title:  "A route lacks a certificate that it needs towards its backend, and answers 503",
		Remedy: "Add the Secret to the input (with a chart: --manifest FILE).",
	}
)

// KeyPair is a certificate and its key, in PEM, with the Secret that holds them.
type KeyPair struct {
	Secret           *corev1.Secret
	Certificate, Key []byte
}

func keyPair(ctx *ingress.Input, source report.Subject, name string) (*KeyPair, error) {
	secret := ingress.Secret(ctx, source, name)
	if secret == nil {
		return nil, fmt.Errorf("there is no Secret %q", name)
	}
	pair := &KeyPair{secret, secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]}
	if _, err := tls.X509KeyPair(pair.Certificate, pair.Key); err != nil {
		return nil, fmt.Errorf("tls.crt and tls.key of Secret %q are not a certificate and its key", name)
	}
	return pair, nil
}

// Certificate gives the certificate of a site with TLS, or nil if the proxy must make one.
func Certificate(ctx *ingress.Input, site *Site) *KeyPair {
	route := site.Secured
	if route.TLS.Secret == "" {
		return nil
	}
	pair, err := keyPair(ctx, route.Source, route.TLS.Secret)
	if err != nil {
		ctx.Report.Add(certificateMissing, route.Source, "", "%v", err)
	}
	return pair
}

// IsPublic tells whether ACME can give a certificate for a host without access to its DNS.
func IsPublic(host string) bool {
	for _, private := range []string{".local", ".internal", ".home.arpa", ".test"} {
		if strings.HasSuffix(host, private) {
			return false
		}
	}
	return LocalName(host) != "" && strings.Contains(host, ".") && host[0] != '*'
}

// WantsACME tells whether a site's certificate should come from ACME, if the user allows that.
// Nothing here would renew one that cert-manager has issued.
func WantsACME(site *Site, own *KeyPair) bool {
	return IsPublic(site.Host) && (own == nil || own.Secret.Annotations["cert-manager.io/certificate-name"] != "")
}

// Credentials are what a route needs from Secrets.
type Credentials struct {
	// Users gives the password hashes for basic auth.
	Users map[string]string
	// CA, in PEM, and Client are for an HTTPS upstream. Either may be nil.
	CA     []byte
	Client *KeyPair
}

// ReadCredentials looks up those of each route, and closes the routes that lack some. The prefixes
// are those of the password hashes that the proxy can check, besides bcrypt.
func ReadCredentials(ctx *ingress.Input, routes []*ingress.Route, prefixes ...string) (map[*ingress.Route]Credentials, error) {
	all := map[*ingress.Route]Credentials{}
	for _, route := range routes {
		var c Credentials
		var err error
		if route.BasicAuth != nil {
			if c.Users, err = ingress.Passwords(ctx, route, prefixes...); err != nil {
				return nil, err
			}
		}
		switch err := c.readBackendKeys(ctx, route); {
		case route.Status == http.StatusForbidden:
			Close(route, route.Status)
		case err != nil:
			ctx.Report.Add(backendKeysMissing, route.Source, "", "%v", err)
			Close(route, http.StatusServiceUnavailable)
		default:
			all[route] = c
		}
	}
	return all, nil
}

func (c *Credentials) readBackendKeys(ctx *ingress.Input, route *ingress.Route) (err error) {
	if route.Scheme != ingress.SchemeHTTPS {
		return nil
	}
	if route.ServerCASecret != "" {
		if c.CA, err = authority(ctx, route.Source, route.ServerCASecret); err != nil {
			return err
		}
	}
	if route.ClientSecret != "" {
		c.Client, err = keyPair(ctx, route.Source, route.ClientSecret)
	}
	return err
}

// authority finds a CA's certificates. The Gateway API keeps them in a ConfigMap.
func authority(ctx *ingress.Input, source report.Subject, reference string) ([]byte, error) {
	var candidates [][]byte
	if secret := ingress.Secret(ctx, source, reference); secret != nil {
		// Each controller has its own key.
		candidates = append(candidates, secret.Data["ca.crt"], secret.Data["tls.ca"], secret.Data[corev1.TLSCertKey])
	}
	namespace, name, _ := strings.Cut(reference, "/")
	if bundle := ctx.Objects.ConfigMap(namespace, name); bundle != nil {
		candidates = append(candidates, []byte(bundle.Data["ca.crt"]))
	}
	for _, pem := range candidates {
		if x509.NewCertPool().AppendCertsFromPEM(pem) {
			return pem, nil
		}
	}
	return nil, fmt.Errorf("there is no Secret %q with a certificate under ca.crt", reference)
}
