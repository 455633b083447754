package cnpg

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/kube"
	"dekube/pkg/pki"
)

// credentials gives a role's password: that of the Secret which the field names, or else that of
// the operator's Secret with the suffix, which it makes if need be.
func (c *cluster) credentials(field, named, suffix, user, database string) (string, error) {
	name := cmp.Or(named, c.Name+"-"+suffix)
	if named != "" || c.Ctx.Objects.Secret(c.Namespace, name) != nil {
		password, err := c.Key(field, "Secret", name, "password")
		return string(password), err
	}
	password, err := c.Password(suffix)
	host := c.Name + "-rw"
	data := map[string]string{
		"username": user, "user": user, "password": password, "dbname": database, "host": host, "port": strconv.Itoa(port),
		"pgpass": fmt.Sprintf("%s:%d:%s:%s:%s\n", host, port, database, user, password),
	}
	for prefix, domain := range map[string]string{"": "", "fqdn-": ".svc.cluster.local"} {
		address := url.URL{Scheme: "postgresql", User: url.UserPassword(user, password), Host: fmt.Sprintf("%s.%s%s:%d", host, c.Namespace, domain, port), Path: database}
		data[prefix+"uri"] = address.String()
		address.User, address.RawQuery = nil, url.Values{"user": {user}, "password": {password}}.Encode()
		data[prefix+"jdbc-uri"] = "jdbc:" + address.String()
	}
	c.Add(&corev1.Secret{ObjectMeta: c.Meta(name, c.labels()), Type: corev1.SecretTypeBasicAuth, StringData: data})
	return password, err
}

// addCertificates makes the operator's authority and certificates, except those that the input has.
func (c *cluster) addCertificates() error {
	named := c.spec.Certificates
	names := slices.Clone(named.ServerAltDNSNames)
	for _, host := range c.hosts {
		names = append(names, kube.DNSNames(host, c.Namespace)...)
	}
	serverCA, err := c.authority("serverCASecret", named.ServerCASecret)
	if err != nil {
		return err
	}
	clientCA := serverCA
	if named.ClientCASecret != named.ServerCASecret {
		if clientCA, err = c.authority("clientCASecret", named.ClientCASecret); err != nil {
			return err
		}
	}
	server, err := c.certificate("serverTLSSecret", named.ServerTLSSecret, "server", serverCA, leaf(c.Name+"-rw", names, x509.ExtKeyUsageServerAuth))
	if err != nil {
		return err
	}
	c.private[corev1.TLSCertKey], c.private[corev1.TLSPrivateKeyKey] = server[corev1.TLSCertKey], server[corev1.TLSPrivateKeyKey]
	c.private["server-ca.crt"], c.private["client-ca.crt"] = serverCA["ca.crt"], clientCA["ca.crt"]
	if named.ReplicationTLSSecret == "" && clientCA["ca.key"] != nil {
		_, err = c.certificate("clientCASecret", "", "replication", clientCA, leaf("streaming_replica", nil, x509.ExtKeyUsageClientAuth))
	}
	return err
}

// leaf lasts longer than the operator's 90 days, since only a conversion renews it. Apple's systems
// accept up to 825 days.
func leaf(commonName string, names []string, usage x509.ExtKeyUsage) pki.Request {
	request := pki.Request{Key: pki.P256, Lifetime: 820 * 24 * time.Hour}
	request.Template = x509.Certificate{DNSNames: names, KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{usage}}
	request.Template.Subject.CommonName = commonName
	return request
}

// given returns the data of the Secret that a field names, or else of the operator's own if the
// input has that. It must have the keys.
func (c *cluster) given(field, named, suffix string, keys ...string) (map[string][]byte, error) {
	name := cmp.Or(named, c.Name+"-"+suffix)
	secret := c.Ctx.Objects.Secret(c.Namespace, name)
	if named == "" && secret == nil {
		return nil, nil
	}
	for _, key := range keys {
		if _, err := c.Key("spec.certificates."+field, "Secret", name, key); err != nil {
			return nil, err
		}
	}
	return secret.Data, nil
}

func (c *cluster) authority(field, named string) (map[string][]byte, error) {
	if data, err := c.given(field, named, "ca", "ca.crt"); data != nil || err != nil {
		return data, err
	}
	pair, err := c.store.Authority(c.Entry("ca"), c.Name)
	if err != nil {
		return nil, err
	}
	return c.addPair("ca", corev1.SecretTypeOpaque, "ca", pair)
}

func (c *cluster) certificate(field, named, suffix string, authority map[string][]byte, request pki.Request) (map[string][]byte, error) {
	if data, err := c.given(field, named, suffix, corev1.TLSCertKey, corev1.TLSPrivateKeyKey); data != nil || err != nil {
		return data, err
	}
	issuer, err := pki.ParsePair(authority["ca.crt"], authority["ca.key"], nil)
	if err != nil {
		return nil, c.Fault("spec.certificates."+field, "the authority's Secret cannot sign with ca.crt and ca.key: %v", err)
	}
	pair, err := c.store.Issue(c.Entry(suffix), request, issuer)
	if fault, ok := errors.AsType[*pki.RequestError](err); ok {
		return nil, c.Fault("spec.certificates", "%v", fault)
	} else if err != nil {
		return nil, err
	}
	return c.addPair(suffix, corev1.SecretTypeTLS, "tls", pair)
}

func (c *cluster) addPair(suffix string, secretType corev1.SecretType, stem string, pair *pki.Pair) (map[string][]byte, error) {
	key, err := pair.KeyBlock(false)
	if err != nil {
		return nil, err
	}
	data := map[string][]byte{stem + ".crt": pki.PEM(pair.Presented()...), stem + ".key": pem.EncodeToMemory(key)}
	c.Add(&corev1.Secret{ObjectMeta: c.Meta(c.Name+"-"+suffix, c.labels()), Type: secretType, Data: data})
	return data, nil
}
