package chart_test

import (
	"fmt"
	"testing"

	"dekube/pkg/source/sourcetest"
)

func TestChartThatEitherHelmRendersConverts(t *testing.T) {
	for helm, files := range map[string]map[string]string{
		"4, by its schema": {"values.schema.json": `{"properties": {"env": {"additionalProperties": {"type": "string"}}}}`},
		"4, by a template": {"templates/a.yaml": fmt.Sprintf(configMap, `a{{ range .Values.env }}{{ lower . }}{{ end }}`)},
		"3":                {"values.schema.json": `{"properties": {"env": {"required": ["PORT"]}}}`},
	} {
		t.Run(helm, func(t *testing.T) {
			files["values.yaml"] = "env: {PORT: null}"
			if objects := sourcetest.Read(t, newChart(t, files), sourcetest.Env()).Objects; len(objects) != 1 || objects[0].Name != "a" {
				t.Errorf("got %q", sourcetest.Names(objects))
			}
		})
	}
}

func TestCapabilitiesHaveTheKindsOfACluster(t *testing.T) {
	for _, c := range []struct {
		version, api string
		served       bool
	}{
		{"", "networking.k8s.io/v1/Ingress", true}, {"", "v1/Secret", true}, {"", "autoscaling/v2/HorizontalPodAutoscaler", true},
		{"", "apiextensions.k8s.io/v1/CustomResourceDefinition", true},
		{"", "networking.k8s.io/v1beta1/Ingress", false}, {"", "policy/v1beta1/PodDisruptionBudget", false}, {"", "v1/SecretList", false},
		{"1.18.0", "networking.k8s.io/v1beta1/Ingress", true}, {"1.18.0", "networking.k8s.io/v1/Ingress", false},
	} {
		s := newChart(t, map[string]string{"templates/a.yaml": fmt.Sprintf(configMap, fmt.Sprintf("is-{{ .Capabilities.APIVersions.Has %q }}", c.api))})
		s.KubeVersion = c.version
		if got := sourcetest.Read(t, s, sourcetest.Env()).Objects[0].Name; got != fmt.Sprint("is-", c.served) {
			t.Errorf("%v: got %s", c, got)
		}
	}
}
