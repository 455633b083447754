package cli

import (
	"strings"
	"testing"
)

func TestCompletion(t *testing.T) {
	for _, c := range []struct{ program, line, want string }{
		{programName, "__complete con", "convert\t"},
		{completerName, "con", "convert\t"},
		{completerName, "convert --report ", "text\njson\nmermaid\n:4\n"},
		{completerName, "convert --output-dir ", ":16\n"},
		{completerName, "chart -f ", "yaml\nyml\njson\n:8\n"},
		{programName, "helm-plugin __complete ./shop --outp", "--output-dir\t"},
		{programName, "helm-plugin __complete ./shop --target ", "compose\n"},
		{programName, "helm-plugin __complete ./", ":0\n"},
		{programName, "helm-plugin __complete sta", "status\t"},
		{programName, "helm-plugin __complete status -o ", "text\njson\n"},
	} {
		got, _, code := typed(t, c.program, strings.Split(c.line, " ")...)
		if code != ExitDone || !strings.HasPrefix(got, c.want) {
			t.Errorf("%s %s: exit %d, got %q, want %q first", c.program, c.line, code, got, c.want)
		}
	}
}
