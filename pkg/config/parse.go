package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"dekube/pkg/manifest"
	"dekube/pkg/report"
	"dekube/pkg/yamltree"
)

// MaxSize is the limit on the size of dekube.yaml.
const MaxSize = 4 << 20

// maxExpandedSize is what its aliases may add to that.
const maxExpandedSize = 16 << 20

var installerKey = report.Code{
	ID: "config-key-unused", Severity: report.Note,
	Title:  "dekube.yaml has a key of the Python dekube's installer, which has no effect here",
	Remedy: "Remove the key.",
}

// InstallerKeys belong to the Python dekube's installer.
var InstallerKeys = []string{"depends", "core_version", "distribution", "distribution_version", "helmfile2ComposeVersion"}

// Spellings maps other spellings that the Python dekube reads to the keys that they stand for.
var Spellings = map[string][]string{
	"disableCaddy":       {"disable_ingress"},
	"ingressTypes":       {"ingress_types"},
	"caddy_email":        {"extensions", "caddy", "email"},
	"caddy_tls_internal": {"extensions", "caddy", "tls_internal"},
}

// Parse reads dekube.yaml. The file's name is for messages.
func Parse(data []byte, file string, r *report.Report) (*Config, error) {
	c := Default()
	c.FirstRun, c.File = false, file
	root, err := ParseTree(data, maxExpandedSize)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", file, strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if root == nil {
		return c, nil
	}
	c.root = root
	for _, key := range InstallerKeys {
		if at := c.At(key); yamltree.Take(root, key) != nil {
			r.Add(installerKey, at, key, "")
		}
	}
	for _, spelling := range slices.Sorted(maps.Keys(Spellings)) {
		if value := yamltree.Take(root, spelling); value != nil {
			setDefault(root, Spellings[spelling], value.Line, value)
		}
	}
	if err := c.Decode(root, "", c); err != nil {
		return nil, err
	}
	if err := cmp.Or(c.validate(), c.validateBuild(), c.readOverridePatterns()); err != nil {
		return nil, err
	}
	c.VolumeRoot, c.SecretsRoot = explicit(c.VolumeRoot), explicit(c.SecretsRoot)
	_ = root.Decode(&c.Written) // It has been decoded once already.
	if c.Written.VolumeRoot != "" {
		c.Written.VolumeRoot = c.VolumeRoot
	}
	return c, nil
}

// ParseTree returns a file's one document, or nil if it is empty. Its aliases are expanded, up to a
// limit in bytes.
func ParseTree(data []byte, limit int64) (*yaml.Node, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("the file is over the limit of %d MiB", MaxSize>>20)
	}
	text, err := manifest.Text(data)
	if err != nil {
		return nil, err
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, fmt.Errorf("%w: %s", err, manifest.SyntaxRemedy(text))
		case document.Content[0].Tag == "!!null":
		case root != nil:
			return nil, fmt.Errorf("line %d: a second YAML document starts here: remove the --- line", document.Line)
		default:
			root = document.Content[0]
			if fault := (&yamltree.Expander{Allowance: limit, Strict: true}).Expand(root); fault != nil {
				return nil, fault
			}
		}
	}
}

// setDefault sets the value at some keys, unless there is one.
func setDefault(mapping *yaml.Node, keys []string, line int, value *yaml.Node) {
	if mapping.Tag == "!!null" {
		*mapping = yaml.Node{Kind: yaml.MappingNode, Line: line}
	}
	if mapping.Kind != yaml.MappingNode {
		return
	}
	if yamltree.Child(mapping, keys[0]) == nil {
		mapping.Content = append(mapping.Content,
			&yaml.Node{Kind: yaml.ScalarNode, Value: keys[0], Line: line}, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"})
	}
	switch inner := yamltree.Child(mapping, keys[0]); {
	case len(keys) > 1:
		setDefault(inner, keys[1:], line, value)
	case inner.Tag == "!!null":
		*inner = *value
	}
}

var (
	projectName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]*$`)
	plainPath   = regexp.MustCompile(`^[\w./-]+$`)
	serviceName = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._-]*$`)
)

// volumeKeys are host_path and the keys of a Compose named volume.
var volumeKeys = []string{"host_path", "driver", "driver_opts", "external", "labels", "name"}

func (c *Config) validate() error {
	var faults []error
	require := func(ok bool, reason string, keys ...string) {
		if !ok {
			faults = append(faults, c.Errorf(keys, "%s", reason))
		}
	}
	require(c.Name == "" || projectName.MatchString(c.Name), "use lower-case letters, digits, dashes and underscores, as Compose requires", "name")
	require(c.Engine == 0 || c.Engine >= 20 && c.Engine < 1000, "give the version of a Docker Engine from 20.10 on, such as 26", "engine")
	require(c.IngressPorts.For(80) != c.IngressPorts.For(443), "give http and https a port each", "ingress_ports")
	require(c.VolumeRoot != "", "give a folder, such as ./data", "volume_root")
	secrets := c.SecretsFolder()
	top, _, _ := strings.Cut(secrets, "/")
	require(filepath.IsLocal(secrets) && !slices.Contains([]string{".", "~", "configmaps", ".dekube"}, top) && plainPath.MatchString(secrets) &&
		!strings.HasPrefix(path.Clean(c.VolumeRoot)+"/", secrets+"/"), "give a folder of its own inside the output folder, with a plain name such as ./secrets", "secrets_root")
	if err := CheckComposeFile(c.ComposeFile); err != nil {
		require(false, err.Error(), "compose_file")
	}
	for i, s := range c.Sources {
		require(s.fault() == "", fmt.Sprintf("entry %d: %s", i+1, s.fault()), "sources")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Volumes)) {
		// A misspelt host_path would otherwise move the claim to an empty named volume.
		for _, key := range slices.Sorted(maps.Keys(c.Volumes[name].Settings)) {
			require(slices.Contains(volumeKeys, key) || strings.HasPrefix(key, "x-"),
				fmt.Sprintf("unknown key %q: the nearest known key is %q", key, Nearest(key, volumeKeys)), "volumes", name)
		}
	}
	_, err := netip.ParseAddr(c.BindAddress)
	require(err == nil, "give an IP address, such as 127.0.0.1 or 0.0.0.0", "bind_address")
	require(c.ClusterDNS.valid(), "give auto, true or false", "cluster_dns")
	for _, name := range slices.Sorted(maps.Keys(c.Local)) {
		require(c.Local[name] != 0, "give the port on which it listens on this machine", "local", name)
	}
	require(c.APIServer.valid(), "give auto, true or false", "api_server")
	require(c.APIServer != On || c.ClusterDNS != Off, "it needs cluster DNS: remove cluster_dns", "api_server")
	if c.Subnet != "" {
		subnet, err := netip.ParsePrefix(c.Subnet)
		require(err == nil && subnet.Addr().Is4() && subnet.Bits() <= 28 && subnet == subnet.Masked(),
			"give an IPv4 network of at least 16 addresses, such as 10.201.0.0/22", "subnet")
	}
	for _, list := range []struct {
		key      string
		patterns Patterns
	}{{"exclude", c.Exclude}, {"allow_host_access", c.AllowHostAccess}} {
		for _, pattern := range list.patterns {
			_, err := match(pattern, "")
			require(err == nil, fmt.Sprintf("%q is not a shell pattern: close its [", pattern), list.key)
		}
	}
	for _, r := range c.Replacements {
		require(r.Old != "", "each entry needs a text under old", "replacements")
	}
	for _, section := range []struct {
		key     string
		entries map[string]yaml.Node
	}{{"overrides", c.Overrides}, {"services", c.Services}, {"extensions", c.Extensions}} {
		for _, name := range slices.Sorted(maps.Keys(section.entries)) {
			entry := section.entries[name]
			require(entry.Kind == yaml.MappingNode || entry.Tag == "!!null", "give a mapping of keys to values", section.key, name)
			require(section.key != "services" || serviceName.MatchString(name), "a service's name has letters, digits, dots, dashes and underscores", section.key, name)
			if enabled := yamltree.Child(&entry, "enabled"); enabled != nil && section.key == "extensions" {
				require(enabled.Decode(new(bool)) == nil, "give true or false", section.key, name, "enabled")
			}
		}
	}
	return errors.Join(faults...)
}
