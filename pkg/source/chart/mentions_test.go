package chart

import (
	"testing"

	helmchart "helm.sh/helm/v3/pkg/chart"
)

func TestOnlyANamedTemplateThatIsCalledCounts(t *testing.T) {
	const library = `{{/* Usage: include "inner" */}}{{ define "inner" }}{{ .Release.IsUpgrade }}{{ end }}
		{{- define "outer" }}{{ include "inner" . }}{{ end }}{{ define "other" }}{{ if .Release.IsUpgrade }}{{ fail "no" }}{{ end }}{{ end }} {{/* The end. */}}`
	for _, c := range []struct {
		file, text string
		want       bool
	}{
		{"job.yaml", `{{ include "outer" . }}`, true}, {"job.yaml", `{{ .Release.IsUpgrade }}`, true},
		{"job.yaml", `{{ include "other" . }}`, false}, {"NOTES.txt", `{{ include "outer" . }}`, false},
	} {
		top := &helmchart.Chart{Templates: []*helmchart.File{{Name: "templates/" + c.file, Data: []byte(c.text)}}}
		top.AddDependency(&helmchart.Chart{Templates: []*helmchart.File{{Name: "templates/_library.tpl", Data: []byte(library)}}})
		if got := mentions(top, nil, "IsUpgrade"); got != c.want {
			t.Errorf("%s with %s: got %t", c.file, c.text, got)
		}
	}
}
