package certmanager_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"strings"
	"testing"
	"time"

	. "dekube/internal/converttest"
	"dekube/pkg/builtin"
	"dekube/pkg/convert"
	"dekube/pkg/operators/certmanager"
	"dekube/pkg/operators/operator"
	"dekube/pkg/pki"
)

func resource(kind, name, spec string) string {
	return Object("cert-manager.io/v1", kind, name, "spec: {"+spec+"}")
}

var (
	selfSigned = resource("ClusterIssuer", "self", "selfSigned: {}")
	// The names run against the order of signing.
	chain = strings.Join([]string{
		selfSigned,
		resource("Certificate", "cert-manager/z-root", "secretName: root, isCA: true, commonName: root, privateKey: {algorithm: ECDSA}, issuerRef: {name: self, kind: ClusterIssuer}"),
		resource("ClusterIssuer", "root", "ca: {secretName: root}"),
		resource("Certificate", "y-middle", "secretName: middle, isCA: true, commonName: middle, privateKey: {algorithm: Ed25519}, issuerRef: {name: root, kind: ClusterIssuer}"),
		resource("Issuer", "middle", "ca: {secretName: middle}"),
	}, "\n---\n")
	user = Deployment("web", "volumes: [{name: tls, secret: {secretName: web-tls}}]", "volumeMounts: [{name: tls, mountPath: /tls}]")
)

func leaf(spec string) string {
	return resource("Certificate", "a-web", "secretName: web-tls, issuerRef: {name: middle}, "+spec)
}

const quick = "dnsNames: [web], privateKey: {algorithm: ECDSA}"

// verified checks the mounted Secret as a client would.
func verified(t *testing.T, f *Folder, name string) []*x509.Certificate {
	t.Helper()
	file := func(key string) []byte { return []byte(f.Read("secrets/web-tls/" + key)) }
	pair, err := tls.X509KeyPair(file("tls.crt"), file("tls.key"))
	if err != nil {
		t.Fatal(err)
	}
	options := x509.VerifyOptions{DNSName: name, Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), CurrentTime: pair.Leaf.NotBefore}
	options.Roots.AppendCertsFromPEM(file("ca.crt"))
	options.Intermediates.AppendCertsFromPEM(file("tls.crt"))
	chains, err := pair.Leaf.Verify(options)
	if err != nil {
		t.Fatal(err)
	}
	return chains[0]
}

func TestChain(t *testing.T) {
	f, _ := Convert(t, "", chain, user, leaf(`commonName: web, dnsNames: [web.demo.svc], ipAddresses: [10.0.0.1], uris: ["spiffe://demo/web"],
		subject: {organizations: [Shop]}, usages: [server auth, digital signature], duration: 240h`))
	got := verified(t, f, "web.demo.svc")
	c := got[0]
	Equal(t, "the chain", fmt.Sprint(c.Subject, got[1].Subject, got[2].Subject), "CN=web,O=Shop CN=middle CN=root")
	Equal(t, "certificates in tls.crt", strings.Count(f.Read("secrets/web-tls/tls.crt"), "BEGIN"), 2)
	Equal(t, "other names", fmt.Sprint(c.IPAddresses, c.URIs), "[10.0.0.1] [spiffe://demo/web]")
	Equal(t, "usages", fmt.Sprintf("%d %d", c.KeyUsage, c.ExtKeyUsage), "1 [1]")
	Equal(t, "lifetime", c.NotAfter.Sub(c.NotBefore), 240*time.Hour)
	Equal(t, "the default key", strings.HasPrefix(f.Read("secrets/web-tls/tls.key"), "-----BEGIN RSA PRIVATE KEY"), true)
	Equal(t, "diagnostics", len(f.Summary.Diagnostics), 0)
}

func TestKeys(t *testing.T) {
	for spec, want := range map[string]struct {
		key   pki.KeyType
		block string
	}{
		"algorithm: ECDSA, size: 384":       {pki.KeyType{Algorithm: x509.ECDSA, Size: 384}, "BEGIN EC PRIVATE"},
		"algorithm: ECDSA, encoding: PKCS8": {pki.P256, "BEGIN PRIVATE"},
		"algorithm: Ed25519":                {pki.KeyType{Algorithm: x509.Ed25519}, "BEGIN PRIVATE"},
	} {
		f, _ := Convert(t, "", chain, user, leaf("dnsNames: [web], privateKey: {"+spec+"}"))
		key := f.Read("secrets/web-tls/tls.key")
		pair, err := pki.ParsePair([]byte(f.Read("secrets/web-tls/tls.crt")), []byte(key), nil)
		if err != nil || pki.TypeOf(pair.Key) != want.key || !strings.Contains(key, want.block) {
			t.Errorf("%s: %v, %.30s", spec, err, key)
		}
	}
}

func TestKeptUntilDue(t *testing.T) {
	f := New(t, "")
	on := func(day int) string {
		now := time.Date(2030, 1, 1+day, 0, 0, 0, 0, time.UTC)
		f.Pipeline = func() *convert.Pipeline {
			p := builtin.Compose()
			p.Operators = []operator.Operator{certmanager.New(func() time.Time { return now })}
			return p
		}
		f.Convert(chain, user, leaf(quick+", keystores: {jks: {create: true, password: changeit}, pkcs12: {create: true, password: changeit}}"))
		verified(t, f, "web")
		return f.Read("secrets/web-tls/tls.crt") + f.Read("secrets/web-tls/keystore.jks") + f.Read("secrets/web-tls/keystore.p12") + f.Read("compose.yml")
	}
	first := on(0)
	Equal(t, "kept on day 59", on(59) == first, true)
	Equal(t, "kept on day 61", on(61) == first, false)
}

func TestOutsideIssuer(t *testing.T) {
	f, _ := Convert(t, "", resource("Issuer", "middle", "acme: {server: 'https://acme.example'}"), user, leaf(quick))
	Equal(t, "the chain's length", len(verified(t, f, "web")), 2)
	f.WantReported("issuer-replaced", `Certificate demo/a-web: spec.issuerRef: Issuer "middle"`)
}

func TestSecretOfTheInputWins(t *testing.T) {
	f, _ := Convert(t, "", chain, user, leaf(quick), Object("v1", "Secret", "web-tls", "stringData: {tls.crt: real}"))
	Equal(t, "tls.crt", f.Read("secrets/web-tls/tls.crt"), "real")
	f.Convert(chain, user, leaf(quick), Object("v1", "Secret", "web-tls", "stringData: {tls.crt: '', other: kept}"))
	verified(t, f, "web")
	Equal(t, "a placeholder's other key", f.Read("secrets/web-tls/other"), "kept")
}

func TestIngressAnnotations(t *testing.T) {
	const ingress = `{apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {tls: [{hosts: [shop.localhost], secretName: web-tls}]},
		metadata: {name: web, namespace: demo, annotations: {cert-manager.io/issuer: middle, cert-manager.io/private-key-algorithm: ECDSA, cert-manager.io/common-name: shop}}}`
	f, _ := Convert(t, "", chain, user, ingress)
	Equal(t, "subject", verified(t, f, "shop.localhost")[0].Subject.String(), "CN=shop")
}

func TestAnIssuedSecretIsMirrored(t *testing.T) {
	const template = "secretTemplate: {annotations: {kubemirror.raczylo.com/sync: 'true', kubemirror.raczylo.com/target-namespaces: other}}, "
	f, _ := Convert(t, "", chain, strings.Replace(user, "namespace: demo", "namespace: other", 1), leaf(template+quick))
	verified(t, f, "web")
}

func TestLiteralSubject(t *testing.T) {
	f, _ := Convert(t, "", chain, user, leaf(quick+`, literalSubject: 'CN=Doe\, J.,OU=a\2bb, O=Shop'`))
	Equal(t, "subject", fmt.Sprint(verified(t, f, "web")[0].Subject.Names), "[{2.5.4.10 Shop} {2.5.4.11 a+b} {2.5.4.3 Doe, J.}]")
}

func TestFaults(t *testing.T) {
	for want, input := range map[string]string{
		"spec.duration: give one hour":  leaf(quick + ", duration: 90d"),
		"spec.privateKey: use RSA":      leaf("dnsNames: [web], privateKey: {size: 100000}"),
		`"serve" is not a usage`:        leaf(quick + ", usages: [serve]"),
		"spec: it names nothing":        leaf("isCA: false"),
		"spec.dnsNames: found a string": leaf("dnsNames: web"),
		"spec.secretName":               resource("Certificate", "bad", "secretName: ../x, issuerRef: {name: middle}, "+quick),
		"in turn needs this certificate": resource("Issuer", "loop", "ca: {secretName: loop}") + "\n---\n" +
			resource("Certificate", "loop", "secretName: loop, isCA: true, commonName: a, issuerRef: {name: loop}"),
	} {
		f, _ := Convert(t, "", chain, Deployment("other", "", ""), input)
		f.WantReported("resource-invalid", want)
	}
}

func TestFieldsAreReported(t *testing.T) {
	f, _ := Convert(t, "", chain, user, leaf(quick+", revisionHistoryLimit: 1, otherNames: [{oid: '1.2'}], nameConstraints: {}, duration: 2h"))
	Equal(t, "dropped", f.Reported("resource-field-dropped"), []string{"in.yaml:13: Certificate demo/a-web: spec.otherNames"})
	f.WantReported("resource-field-skipped", "spec.revisionHistoryLimit")
	f.WantReported("certificate-short-lived")
}
