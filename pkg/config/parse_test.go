package config

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"dekube/pkg/report"
)

func TestFileOfThePythonDekube(t *testing.T) {
	const file = `helmfile2ComposeVersion: v1
name: shop
depends: [keycloak]
volume_root: data/
disableCaddy: yes
ingressTypes: {internal: haproxy}
caddy_email: a@example.com
caddy_tls_internal: true
extensions:
  caddy: {email: b@example.com}
  keycloak: {enabled: off}
exclude:
`
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(file, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	var r report.Report
	c, err := Parse([]byte(text), FileName, &r)
	if err != nil {
		t.Fatal(err)
	}
	var caddy struct {
		Email    string `yaml:"email"`
		Internal bool   `yaml:"tls_internal"`
	}
	if err := c.Settings("caddy", &caddy); err != nil || caddy.Email != "b@example.com" || !caddy.Internal {
		t.Errorf("caddy: %v, %v", caddy, err)
	}
	if c.VolumeRoot != "./data" || !c.DisableIngress || c.IngressTypes["internal"] != "haproxy" || c.Enabled("keycloak", true) || !c.InferNamespaces {
		t.Errorf("got %+v", c)
	}
	if notes := r.Diagnostics(); len(notes) != 2 || notes[1].String() != "dekube.yaml:3: depends" {
		t.Errorf("notes: %v", notes)
	}
}

func TestFaultsGiveTheLineAndTheRemedy(t *testing.T) {
	for text, want := range map[string]string{
		"name: a\nexcludes: [b]":        `dekube.yaml:2: unknown key "excludes": the nearest known key is "exclude"`,
		"helper_images:\n  busy_box: b": `dekube.yaml:2: helper_images: unknown key "busy_box": the nearest known key is "busybox"`,
		"volumes:\n  a: {hostpath: b}":  `dekube.yaml:2: volumes.a: unknown key "hostpath": the nearest known key is "host_path"`,
		"exclude: web":                  "dekube.yaml:1: exclude: give a list",
		"exclude: ['[a']":               "is not a shell pattern",
		"disable_ingress: maybe":        "give true or false",
		"name: My Shop":                 "dekube.yaml:1: name: use lower-case",
		"volume_root: ''":               "dekube.yaml:1: volume_root: give a folder",
		"bind_address: localhost":       "give an IP address",
		"subnet: 10.0.0.1/24":           "give an IPv4 network",
		"replacements: [{new: a}]":      "needs a text under old",
		"overrides: {web: [a]}":         "overrides.web: give a mapping",
		"services: {../a: {image: b}}":  "a service's name has",
		"name: a\nname: b":              `line 2: the key "name" is also on line 1`,
		"name: a\n---\nname: b":         "a second YAML document",
		"- name":                        "give a mapping",
		"overrides: &a {web: *a}":       "which is the limit",
		"exclude:\n\t- a":               "indent with spaces",
	} {
		if _, err := Parse([]byte(text), FileName, &report.Report{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
