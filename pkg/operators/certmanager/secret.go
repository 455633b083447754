package certmanager

import (
	"cmp"
	"encoding/pem"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dekube/pkg/operators/operator"
	"dekube/pkg/pki"
)

const caKey = "ca.crt"

type keystoreSpec struct {
	Create            bool                     `json:"create"`
	Alias             string                   `json:"alias"`
	Profile           string                   `json:"profile"`
	Password          string                   `json:"password"`
	PasswordSecretRef corev1.SecretKeySelector `json:"passwordSecretRef"`
}

// secret words a certificate's Secret. It keeps the other keys of a placeholder, which may be nil.
func (c *certificate) secret(store pki.Store, pair *pki.Pair, placeholder *corev1.Secret) (*corev1.Secret, error) {
	key, err := pair.KeyBlock(strings.EqualFold(c.spec.PrivateKey.Encoding, "PKCS8"))
	if err != nil {
		return nil, err
	}
	data := map[string][]byte{}
	if placeholder != nil {
		maps.Copy(data, placeholder.Data)
	}
	data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey] = pki.PEM(pair.Presented()...), pem.EncodeToMemory(key)
	data[caKey] = pki.PEM(pair.Root())
	for _, format := range c.spec.AdditionalOutputFormats {
		switch format.Type {
		case "DER":
			data["key.der"] = key.Bytes
		case "CombinedPEM":
			data["tls-combined.pem"] = slices.Concat(data[corev1.TLSPrivateKeyKey], []byte("\n"), data[corev1.TLSCertKey])
		default:
			return nil, c.Fault("spec.additionalOutputFormats", "%q is not a format: use DER or CombinedPEM", format.Type)
		}
	}
	if err := c.addKeystores(data, store, pair, "jks", c.spec.Keystores.JKS); err != nil {
		return nil, err
	}
	if err := c.addKeystores(data, store, pair, "pkcs12", c.spec.Keystores.PKCS12); err != nil {
		return nil, err
	}
	meta := c.Meta(c.spec.SecretName, c.spec.SecretTemplate.Labels)
	meta.Annotations = operator.Merged(c.spec.SecretTemplate.Annotations, map[string]string{group + "/certificate-name": c.Name})
	return &corev1.Secret{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: meta, Type: corev1.SecretTypeTLS, Data: data}, nil
}

func (c *certificate) addKeystores(data map[string][]byte, store pki.Store, pair *pki.Pair, format string, spec keystoreSpec) (err error) {
	if !spec.Create {
		return nil
	}
	field, extension := "spec.keystores."+format, strings.Replace(format, "pkcs", "p", 1)
	k := pki.Keystore{JKS: format == "jks", Password: spec.Password, Profile: spec.Profile}
	if ref := spec.PasswordSecretRef; ref.Name != "" {
		password, err := c.Key(field+".passwordSecretRef", "Secret", ref.Name, ref.Key)
		if err != nil {
			return err
		}
		k.Password = string(password)
	}
	if data["keystore."+extension], err = store.Identity(k, cmp.Or(spec.Alias, "certificate"), pair); err == nil {
		data["truststore."+extension], err = store.Trust(k, pair.Root())
	}
	if err != nil {
		return c.Fault(field, "%v", err)
	}
	return nil
}
