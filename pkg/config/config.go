// Package config reads dekube.yaml, and words the one that a first run writes.
package config

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"dekube/pkg/report"
	"dekube/pkg/yamltree"
)

// FileName is the name of the configuration file in the output folder.
const FileName = "dekube.yaml"

// Config is the content of dekube.yaml, with defaults filled in. A conversion only reads it.
type Config struct {
	Layout       `yaml:",inline"`
	Sources      []Source             `yaml:"sources"`
	Volumes      map[string]Volume    `yaml:"volumes"`
	Exclude      Patterns             `yaml:"exclude"`
	Replacements Replacements         `yaml:"replacements"`
	Overrides    map[string]yaml.Node `yaml:"overrides"`
	Services     map[string]yaml.Node `yaml:"services"`
	Build        map[string]Build     `yaml:"build"`
	// Local gives the port of each workload that runs on the user's machine.
	Local           map[string]uint16    `yaml:"local"`
	Network         string               `yaml:"network"`
	DisableIngress  bool                 `yaml:"disable_ingress"`
	IngressTypes    map[string]string    `yaml:"ingress_types"`
	InferNamespaces bool                 `yaml:"infer_namespaces"`
	Extensions      map[string]yaml.Node `yaml:"extensions"`
	// Rules is read by the stage that applies it.
	Rules           yaml.Node    `yaml:"rules"`
	Publish         []string     `yaml:"publish"`
	BindAddress     string       `yaml:"bind_address"`
	Subnet          string       `yaml:"subnet"`
	ClusterDNS      Switch       `yaml:"cluster_dns"`
	APIServer       Switch       `yaml:"api_server"`
	AllowHostAccess Patterns     `yaml:"allow_host_access"`
	AllowEgress     *bool        `yaml:"allow_egress"`
	HelperImages    HelperImages `yaml:"helper_images"`
	// Engine is the oldest Docker Engine to run on, such as 26. Zero stands for 20.10.
	Engine       float64      `yaml:"engine"`
	IngressPorts IngressPorts `yaml:"ingress_ports"`

	// FirstRun is set while there is no dekube.yaml.
	FirstRun bool `yaml:"-"`
	// File names dekube.yaml in messages.
	File string `yaml:"-"`

	// OverridePatterns lists the keys of Overrides that are patterns, in the order in which they are merged.
	OverridePatterns []string `yaml:"-"`
	// Written is the part of Layout that the file itself sets.
	Written Layout `yaml:"-"`

	root *yaml.Node
}

// Volume says where a claim's data lives: in a folder, or else in a named volume.
type Volume struct {
	HostPath string `yaml:"host_path,omitempty"`
	// Settings are those of a Compose named volume, such as driver and driver_opts.
	Settings map[string]any `yaml:",inline"`
}

// Replacement swaps one piece of text for another.
type Replacement struct {
	Old string `yaml:"old"`
	New string `yaml:"new"`
	// Secret is set once a placeholder has put a Secret's value in New.
	Secret bool `yaml:"-"`
}

// HelperImages names the images of the services that dekube adds.
type HelperImages struct {
	Busybox   string `yaml:"busybox"`
	HAProxy   string `yaml:"haproxy"`
	Caddy     string `yaml:"caddy"`
	Traefik   string `yaml:"traefik"`
	CoreDNS   string `yaml:"coredns"`
	Etcd      string `yaml:"etcd"`
	APIServer string `yaml:"kube_apiserver"`
	Kubectl   string `yaml:"kubectl"`
}

// IngressPorts are the ports of this machine that stand for the proxy's 80 and 443.
type IngressPorts struct {
	HTTP  uint16 `yaml:"http"`
	HTTPS uint16 `yaml:"https"`
}

// For gives the port of this machine for one of the proxy's.
func (p IngressPorts) For(port int32) int32 {
	return cmp.Or(int32(map[int32]uint16{80: p.HTTP, 443: p.HTTPS}[port]), port)
}

// Patterns are shell patterns for names.
type Patterns []string

// Match tells whether some pattern matches the whole name.
func (p Patterns) Match(name string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		matched, _ := match(pattern, name) // Parse has checked the patterns.
		return matched
	})
}

func match(pattern, name string) (bool, error) {
	return path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name)
}

// Default returns the configuration of a first run.
func Default() *Config {
	return &Config{
		Layout:          Layout{VolumeRoot: "./data", SecretsRoot: "./secrets", ComposeFile: "compose.yml"},
		InferNamespaces: true,
		ClusterDNS:      Auto,
		APIServer:       Auto,
		BindAddress:     "127.0.0.1",
		HelperImages: HelperImages{
			Busybox:   "busybox:1.37-musl",
			HAProxy:   "haproxy:3.2-alpine",
			Caddy:     "caddy:2-alpine",
			Traefik:   "traefik:v3",
			CoreDNS:   "coredns/coredns:1.12.1",
			Etcd:      "registry.k8s.io/etcd:3.6.4-0",
			APIServer: "registry.k8s.io/kube-apiserver:v1.34.1",
			Kubectl:   "registry.k8s.io/kubectl:v1.34.1",
		},
		FirstRun: true,
		File:     FileName,
	}
}

// Replacements apply in order.
type Replacements []Replacement

// Apply edits a text. It tells whether that has put in a Secret's value.
func (all Replacements) Apply(text string) (replaced string, secret bool) {
	for _, r := range all {
		secret = secret || r.Secret && strings.Contains(text, r.Old)
		text = strings.ReplaceAll(text, r.Old, r.New)
	}
	return text, secret
}

// Folder turns a host_path into the source of a bind mount. A bare name is under volume_root.
func (c *Config) Folder(hostPath string) string {
	hostPath = strings.ReplaceAll(hostPath, "$volume_root", c.VolumeRoot)
	if !isExplicit(hostPath) {
		hostPath = c.VolumeRoot + "/" + hostPath
	}
	return explicit(hostPath)
}

func isExplicit(p string) bool {
	first, _, _ := strings.Cut(p, "/")
	return first == "" || first == "." || first == ".." || first == "~" || len(first) == 2 && first[1] == ':'
}

// explicit cleans a path, and marks it so that Compose does not take it for a volume's name.
func explicit(p string) string {
	if p = path.Clean(p); isExplicit(p) {
		return p
	}
	return "./" + p
}

// Enabled tells whether a converter, transform or rewriter runs: as extensions.<name>.enabled
// says, or else as byDefault does.
func (c *Config) Enabled(name string, byDefault bool) bool {
	settings := c.Extensions[name]
	if enabled := yamltree.Child(&settings, "enabled"); enabled != nil {
		_ = enabled.Decode(&byDefault) // Parse has checked the value.
	}
	return byDefault
}

// Settings decodes extensions.<name> into a struct with yaml tags, or into a map. A key that the
// struct lacks is an error, except for enabled.
func (c *Config) Settings(name string, into any) error {
	settings, ok := c.Extensions[name]
	if !ok {
		return nil
	}
	return c.Decode(&settings, "extensions."+name, into, "enabled")
}

// At gives the place of a key in dekube.yaml, such as At("volumes", "data").
func (c *Config) At(keys ...string) report.Subject {
	at, node := report.Subject{File: c.File}, c.root
	for _, key := range keys {
		var name *yaml.Node
		if name, node = yamltree.Entry(node, key); name != nil {
			at.Line = name.Line
		}
	}
	return at
}

// Errorf makes an error about the value at some keys.
func (c *Config) Errorf(keys []string, format string, args ...any) error {
	return fmt.Errorf("%s: %s: %s", c.At(keys...), strings.Join(keys, "."), fmt.Sprintf(format, args...))
}

// HostAddress gives the host:port at which this machine reaches a published port.
func (c *Config) HostAddress(port int32) string {
	host := c.BindAddress
	if address, err := netip.ParseAddr(host); err == nil && address.IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}
