package chart

import (
	"testing"

	helmchart "helm.sh/helm/v3/pkg/chart"
)

func TestWhichChartsMayHideHooks(t *testing.T) {
	const library = `{{/* Usage: include "inner" */}}{{ define "inner" }}{{ .Release.IsUpgrade }}{{ end }}
		{{- define "outer" }}{{ include "inner" . }}{{ end }}{{ define "other" }}{{ if .Release.IsUpgrade }}{{ fail "no" }}{{ end }}{{ end }} {{/* The end. */}}`
	chart := func(file, text string) *helmchart.Chart {
		return &helmchart.Chart{Metadata: &helmchart.Metadata{}, Templates: []*helmchart.File{{Name: "templates/" + file, Data: []byte(text)}}}
	}
	for _, c := range []struct {
		file, text string
		want       bool
	}{
		{"job.yaml", `{{ include "outer" . }}`, true}, {"job.yaml", `{{ .Release.IsUpgrade }}`, true},
		{"job.yaml", `{{ include (printf "out%s" "er") . }}`, true}, {"job.yaml", `{{ include $name . }}`, true},
		{"job.yaml", `{{ include (print $.Template.BasePath "/a.yaml") . }}`, false},
		{"job.yaml", `{{ include "other" . }}`, false}, {"NOTES.txt", `{{ include "outer" . }}`, false},
	} {
		charts := []*helmchart.Chart{chart(c.file, "pre-upgrade "+c.text), chart("_library.tpl", library), chart("sub.yaml", "{{ .Release.IsUpgrade }}")}
		if got := mayHideHooks(charts, nil); got != c.want {
			t.Errorf("%s with %s: got %t", c.file, c.text, got)
		}
	}
}
