package keycloak

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/operators/operator"
)

type serverSpec struct {
	Instances      *int32                      `json:"instances"`
	Image          string                      `json:"image"`
	StartOptimized *bool                       `json:"startOptimized"`
	Resources      corev1.ResourceRequirements `json:"resources"`
	Unsupported    struct {
		PodTemplate corev1.PodTemplateSpec `json:"podTemplate"`
	} `json:"unsupported"`

	DB struct {
		Vendor          string                    `json:"vendor"`
		URL             string                    `json:"url"`
		Host            string                    `json:"host"`
		Port            *int                      `json:"port"`
		Database        string                    `json:"database"`
		Schema          string                    `json:"schema"`
		UsernameSecret  *corev1.SecretKeySelector `json:"usernameSecret"`
		PasswordSecret  *corev1.SecretKeySelector `json:"passwordSecret"`
		PoolInitialSize *int                      `json:"poolInitialSize"`
		PoolMinSize     *int                      `json:"poolMinSize"`
		PoolMaxSize     *int                      `json:"poolMaxSize"`
	} `json:"db"`
	HTTP struct {
		TLSSecret        string            `json:"tlsSecret"`
		HTTPEnabled      bool              `json:"httpEnabled"`
		HTTPPort         int32             `json:"httpPort"`
		HTTPSPort        int32             `json:"httpsPort"`
		ServiceName      string            `json:"serviceName"`
		ServiceHTTPPort  int32             `json:"serviceHttpPort"`
		ServiceHTTPSPort int32             `json:"serviceHttpsPort"`
		Labels           map[string]string `json:"labels"`
		Annotations      map[string]string `json:"annotations"`
	} `json:"http"`
	HTTPManagement struct {
		Port int32 `json:"port"`
	} `json:"httpManagement"`
	Hostname struct {
		Hostname           string `json:"hostname"`
		Admin              string `json:"admin"`
		AdminURL           string `json:"adminUrl"`
		Strict             *bool  `json:"strict"`
		StrictBackchannel  *bool  `json:"strictBackchannel"`
		BackchannelDynamic *bool  `json:"backchannelDynamic"`
	} `json:"hostname"`
	Proxy struct {
		Headers string `json:"headers"`
	} `json:"proxy"`
	Features struct {
		Enabled  []string `json:"enabled"`
		Disabled []string `json:"disabled"`
	} `json:"features"`
	Transaction struct {
		XAEnabled *bool `json:"xaEnabled"`
	} `json:"transaction"`
	BootstrapAdmin struct {
		User    secretName `json:"user"`
		Service secretName `json:"service"`
	} `json:"bootstrapAdmin"`
	Truststores map[string]struct {
		Name      string      `json:"name"`
		Secret    *trustedRef `json:"secret"`
		ConfigMap *trustedRef `json:"configMap"`
	} `json:"truststores"`
	Ingress           ingressSpec `json:"ingress"`
	AdditionalOptions []value     `json:"additionalOptions"`
	Env               []value     `json:"env"`
}

// needless are the fields about several instances and their updates.
var needless = []string{"scheduling", "update", "networkPolicy", "cache", "import", "readinessProbe", "livenessProbe", "startupProbe"}

type secretName struct {
	Secret string `json:"secret"`
}

type trustedRef struct {
	Name     string `json:"name"`
	Optional *bool  `json:"optional"`
}

// value is an option or a variable, given in place or in a Secret.
type value struct {
	Name   string                    `json:"name"`
	Value  string                    `json:"value"`
	Secret *corev1.SecretKeySelector `json:"secret"`
}

func (v value) variable(name string) corev1.EnvVar {
	if v.Secret != nil {
		return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: v.Secret}}
	}
	return corev1.EnvVar{Name: name, Value: v.Value}
}

// options gives the server's options by name. A field of the spec wins over additionalOptions.
func (s *serverSpec) options() map[string]value {
	options := map[string]value{"health-enabled": {Value: "true"}}
	for _, option := range s.AdditionalOptions {
		options[option.Name] = option
	}
	texts := map[string]string{
		"db": s.DB.Vendor, "db-url": s.DB.URL, "db-url-host": s.DB.Host, "db-url-port": text(s.DB.Port),
		"db-url-database": s.DB.Database, "db-schema": s.DB.Schema, "db-pool-initial-size": text(s.DB.PoolInitialSize),
		"db-pool-min-size": text(s.DB.PoolMinSize), "db-pool-max-size": text(s.DB.PoolMaxSize),

		"hostname": s.Hostname.Hostname, "hostname-admin": s.Hostname.Admin, "hostname-admin-url": s.Hostname.AdminURL,
		"hostname-strict": text(s.Hostname.Strict), "hostname-strict-backchannel": text(s.Hostname.StrictBackchannel),
		"hostname-backchannel-dynamic": text(s.Hostname.BackchannelDynamic),

		"http-enabled": nonZero(s.HTTP.HTTPEnabled), "http-port": nonZero(s.HTTP.HTTPPort), "https-port": nonZero(s.HTTP.HTTPSPort),
		"http-management-port": nonZero(s.HTTPManagement.Port), "proxy-headers": s.Proxy.Headers,

		"features": strings.Join(s.Features.Enabled, ","), "features-disabled": strings.Join(s.Features.Disabled, ","),
		"transaction-xa-enabled": text(s.Transaction.XAEnabled),
	}
	if s.HTTP.TLSSecret != "" {
		texts["https-certificate-file"], texts["https-certificate-key-file"] = certificateFolder+"/tls.crt", certificateFolder+"/tls.key"
	}
	for name, text := range texts {
		if text != "" {
			options[name] = value{Value: text}
		}
	}
	admin := s.BootstrapAdmin
	for name, ref := range map[string]*corev1.SecretKeySelector{
		"db-username": s.DB.UsernameSecret, "db-password": s.DB.PasswordSecret,
		"bootstrap-admin-username":      operator.SecretKey(admin.User.Secret, "username"),
		"bootstrap-admin-password":      operator.SecretKey(admin.User.Secret, "password"),
		"bootstrap-admin-client-id":     operator.SecretKey(admin.Service.Secret, "client-id"),
		"bootstrap-admin-client-secret": operator.SecretKey(admin.Service.Secret, "client-secret"),
	} {
		if ref != nil && ref.Name != "" {
			options[name] = value{Secret: ref}
		}
	}
	return options
}

// variables lists the server's environment. Of two with one name the later wins, so the pod
// template comes last, as it wins with the operator.
func (s *serverSpec) variables(placeholders, template []corev1.EnvVar) []corev1.EnvVar {
	variables := slices.Clone(placeholders)
	for _, v := range s.Env {
		variables = append(variables, v.variable(v.Name))
	}
	options := s.options()
	for _, name := range slices.Sorted(maps.Keys(options)) {
		variables = append(variables, options[name].variable("KC_"+variableName(name)))
	}
	// A variable's name loses an option's dots and case, which Keycloak restores from these.
	for _, option := range s.AdditionalOptions {
		if option.Name != "health-enabled" && option.Name != "cache" {
			variables = append(variables, corev1.EnvVar{Name: "KCKEY_" + variableName(option.Name), Value: option.Name})
		}
	}
	return append(variables, template...)
}

func variableName(option string) string {
	return strings.ToUpper(strings.Map(func(r rune) rune {
		if isAlphanumeric(r) {
			return r
		}
		return '_'
	}, option))
}

// ports gives the ports that the server listens on.
func (s *serverSpec) ports() (http, https, management int32) {
	return cmp.Or(s.HTTP.HTTPPort, 8080), cmp.Or(s.HTTP.HTTPSPort, 8443), cmp.Or(s.HTTPManagement.Port, 9000)
}

func text[T any](optional *T) string {
	if optional == nil {
		return ""
	}
	return fmt.Sprint(*optional)
}

func nonZero[T comparable](v T) string {
	if v == *new(T) {
		return ""
	}
	return fmt.Sprint(v)
}
