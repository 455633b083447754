package trustmanager_test

import (
	"strings"
	"testing"

	"software.sslmate.com/src/go-pkcs12"

	. "dekube/internal/converttest"
)

var authority = Object("cert-manager.io/v1", "Issuer", "cert-manager/self", "spec: {selfSigned: {}}") + "\n---\n" +
	Object("cert-manager.io/v1", "Certificate", "cert-manager/root",
		"spec: {secretName: root, isCA: true, commonName: root, privateKey: {algorithm: ECDSA}, issuerRef: {name: self}}")

func bundle(sources, target string) string {
	return "{apiVersion: trust.cert-manager.io/v1alpha1, kind: Bundle, metadata: {name: trust}, spec: {sources: [" + sources + "], target: {configMap: {key: ca.pem}, " + target + "}}}"
}

func client(name string) string {
	return Deployment(name, "volumes: [{name: trust, configMap: {name: trust, optional: true}}]", "volumeMounts: [{name: trust, mountPath: /trust}]")
}

func TestSourcesAreJoined(t *testing.T) {
	const root = "{secret: {name: root, key: ca.crt}}, {secret: {name: root, key: tls.crt}}"
	f, project := Convert(t, "", authority, client("web"), bundle(root, "additionalFormats: {pkcs12: {key: ca.p12}}"))
	Equal(t, "certificates, each once", strings.Count(f.Mounted(project.Services["web"], "/trust/ca.pem"), "BEGIN CERTIFICATE"), 1)
	if trusted, err := pkcs12.DecodeTrustStore([]byte(f.Mounted(project.Services["web"], "/trust/ca.p12")), ""); err != nil || trusted[0].Subject.CommonName != "root" {
		t.Errorf("ca.p12: %v", err)
	}
	project = f.Convert(authority, client("web"), bundle(root+", {useDefaultCAs: true}", ""))
	if n := strings.Count(f.Mounted(project.Services["web"], "/trust/ca.pem"), "BEGIN CERTIFICATE"); n < 50 {
		t.Errorf("with the public roots, there are %d certificates", n)
	}
}

func TestNamespaces(t *testing.T) {
	f, project := Convert(t, "", authority, client("in/a"), client("out/b"), client("unknown/c"),
		"{apiVersion: v1, kind: Namespace, metadata: {name: in, labels: {trust: 'yes'}}}", "{apiVersion: v1, kind: Namespace, metadata: {name: out}}",
		bundle("{secret: {name: root, key: ca.crt}}", "namespaceSelector: {matchLabels: {trust: 'yes'}}"))
	Equal(t, "the same bundle", f.Mounted(project.Services["a"], "/trust/ca.pem"), f.Mounted(project.Services["c"], "/trust/ca.pem"))
	Equal(t, "the volume where it is not selected", Mounts(project.Services["b"])["/trust"], "./configmaps/b_trust")
}

func TestAKeyIsNeverCopied(t *testing.T) {
	f, _ := Convert(t, "", authority, client("web"), bundle("{secret: {name: root, includeAllKeys: true}}", ""))
	f.WantReported("resource-invalid", `the key "tls.key" of Secret "root": it holds a PEM block that is no certificate`)
	f.WantHidden("PRIVATE KEY")
}
