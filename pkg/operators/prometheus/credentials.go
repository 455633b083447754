package prometheus

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/operators/operator"
)

// credentials say how an endpoint and Prometheus prove themselves to each other.
type credentials struct {
	BasicAuth *struct {
		Username corev1.SecretKeySelector `json:"username"`
		Password corev1.SecretKeySelector `json:"password"`
	} `json:"basicAuth"`
	Authorization struct {
		Type        string                   `json:"type"`
		Credentials corev1.SecretKeySelector `json:"credentials"`
	} `json:"authorization"`
	BearerTokenSecret corev1.SecretKeySelector `json:"bearerTokenSecret"`
	BearerTokenFile   string                   `json:"bearerTokenFile"`
	TLSConfig         struct {
		CA                 keySource                `json:"ca"`
		Cert               keySource                `json:"cert"`
		KeySecret          corev1.SecretKeySelector `json:"keySecret"`
		CAFile             string                   `json:"caFile"`
		CertFile           string                   `json:"certFile"`
		KeyFile            string                   `json:"keyFile"`
		ServerName         string                   `json:"serverName"`
		InsecureSkipVerify bool                     `json:"insecureSkipVerify"`
	} `json:"tlsConfig"`
}

type keySource struct {
	Secret    corev1.SecretKeySelector    `json:"secret"`
	ConfigMap corev1.ConfigMapKeySelector `json:"configMap"`
}

// access is credentials as Prometheus reads them.
type access struct {
	BasicAuth struct {
		Username     string `yaml:"username,omitempty"`
		PasswordFile string `yaml:"password_file,omitempty"`
	} `yaml:"basic_auth,omitempty"`
	Authorization struct {
		Type            string `yaml:"type,omitempty"`
		CredentialsFile string `yaml:"credentials_file,omitempty"`
	} `yaml:"authorization,omitempty"`
	TLS struct {
		CAFile             string `yaml:"ca_file,omitempty"`
		CertFile           string `yaml:"cert_file,omitempty"`
		KeyFile            string `yaml:"key_file,omitempty"`
		ServerName         string `yaml:"server_name,omitempty"`
		InsecureSkipVerify bool   `yaml:"insecure_skip_verify,omitempty"`
	} `yaml:"tls_config,omitempty"`
}

// assets copies the keys that one endpoint refers to next to a server's configuration.
type assets struct {
	server  *server
	monitor *operator.Resource
	field   string
	// stem tells the endpoint's files from the monitor's others.
	stem string
}

func (a assets) access(c *credentials) (to access, fault error) {
	read := func(kind, name, key string) string {
		value, err := a.monitor.Key(a.field, kind, name, key)
		if fault == nil {
			fault = err
		}
		a.server.private = a.server.private || kind == "Secret"
		return string(value)
	}
	// file gives the path of a copy of the source or, if that is empty, the path that the user gave.
	file := func(role string, source keySource, given string) string {
		name := fileName(a.monitor, a.stem+"."+role)
		switch {
		case source.Secret.Name != "":
			a.server.files[name] = read("Secret", source.Secret.Name, source.Secret.Key)
		case source.ConfigMap.Name != "":
			a.server.files[name] = read("ConfigMap", source.ConfigMap.Name, source.ConfigMap.Key)
		case strings.HasPrefix(given, "/var/run/secrets/kubernetes.io/"):
			a.monitor.Dropped(a.field, "there is no service account, so no %s", given)
			return ""
		default:
			return given
		}
		return name
	}
	if basic := c.BasicAuth; basic != nil && basic.Username.Name != "" {
		to.BasicAuth.Username = read("Secret", basic.Username.Name, basic.Username.Key)
		to.BasicAuth.PasswordFile = file("password", keySource{Secret: basic.Password}, "")
	}
	token := c.Authorization.Credentials
	if token.Name == "" {
		token = c.BearerTokenSecret
	}
	to.Authorization.Type, to.Authorization.CredentialsFile = c.Authorization.Type, file("token", keySource{Secret: token}, c.BearerTokenFile)
	tls := &c.TLSConfig
	to.TLS.CAFile, to.TLS.CertFile = file("ca", tls.CA, tls.CAFile), file("cert", tls.Cert, tls.CertFile)
	to.TLS.KeyFile = file("key", keySource{Secret: tls.KeySecret}, tls.KeyFile)
	to.TLS.ServerName, to.TLS.InsecureSkipVerify = tls.ServerName, tls.InsecureSkipVerify
	return to, fault
}
