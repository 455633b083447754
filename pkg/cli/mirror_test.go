package cli

import (
	"strings"
	"testing"
)

func TestMirrorRefusesFlagsThatDisagree(t *testing.T) {
	for want, args := range map[string][]string{
		"--to is empty":           {"secret/db", "--to", ""},
		"--selector is empty":     {"-l", "", "--to", "a"},
		"--to-selector is empty":  {"secret/db", "--to-selector", ""},
		"neither a namespace nor": {"secret/db", "--to", "preview-.*"},
		"--set needs --chart":     {"-f", "app.yaml", "--set", "a=b"},
		"in one way":              {"secret/db", "-f", "app.yaml"},
		"--rules needs --to":      {"--rules", "rules.yaml"},
		"--name needs --to":       {"secret/db", "--name", "other"},
		"--name is empty":         {"secret/db", "--to", "a", "--name", ""},
		"--name: template":        {"secret/db", "--to", "a", "--name", "{{"},
		"--release needs":         {"secret/db", "--to", "a", "--release", "r"},
		"--to-context is empty":   {"delete", "secret/db", "--to-context", ""},
		"needs --watch":           {"--leader-elect"},
		"leave out --watch":       {"--watch", "--dry-run"},
		"use table or json":       {"status", "-o", "xml"},
	} {
		var out strings.Builder
		code := New(strings.NewReader(""), &out, &out).Run(t.Context(), append([]string{"mirror", "--server", "http://127.0.0.1:0"}, args...))
		if code != ExitFailed || !strings.Contains(out.String(), want) {
			t.Errorf("%q: exit %d and %q, want %q", args, code, out.String(), want)
		}
	}
}
