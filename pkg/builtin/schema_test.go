package builtin_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"dekube/internal/converttest"
	"dekube/pkg/builtin"
	"dekube/pkg/config"
	"dekube/pkg/convert"
	"dekube/pkg/plugin"
)

// The steps read their own parts of dekube.yaml, so pkg/config cannot check those parts of the schema.

type schema struct{ Properties, Definitions map[string]schema }

func readSchema(t *testing.T) (s schema) {
	t.Helper()
	if err := json.Unmarshal([]byte(config.Schema), &s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSchemaNamesRealStepsAndEveryOptionalOne(t *testing.T) {
	listed := readSchema(t).Properties["extensions"].Properties
	names := []string{"ingress"}
	add := func(step plugin.Named) {
		names = append(names, step.Name())
		_, optional := step.(plugin.Optional)
		if _, found := listed[step.Name()]; optional && !found {
			t.Errorf("the schema lacks extensions.%s", step.Name())
		}
	}
	for _, pipeline := range builtin.Targets() {
		names = append(names, pipeline.Ingress.Name())
		for _, step := range pipeline.Operators {
			add(step)
		}
		for _, step := range pipeline.Transforms {
			add(step)
		}
	}
	for name := range listed {
		if !slices.Contains(names, name) {
			t.Errorf("the schema has extensions.%s, which is no step", name)
		}
	}
}

func TestStepsKnowTheKeysThatTheSchemaOffers(t *testing.T) {
	const input = `{apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}}`
	s := readSchema(t)
	rule := s.Definitions["rule"]
	places := map[string]schema{"rules: [{%s: null}]": rule, "rules: [{selector: {%s: null}}]": rule.Properties["selector"]}
	for name, settings := range s.Properties["extensions"].Properties {
		if len(settings.Properties) > 0 {
			places["extensions: {"+name+": {%s: null}}"] = settings
		}
	}
	for place, offered := range places {
		known := func(key string) bool {
			for _, pipeline := range builtin.Targets() {
				f := converttest.New(t, fmt.Sprintf(place, key))
				f.Pipeline = func() *convert.Pipeline { return pipeline }
				if err := f.Try(input); err != nil && strings.Contains(err.Error(), "unknown key") {
					return false
				}
			}
			return true
		}
		if known("misspelt") {
			t.Errorf("%s: nothing reads this place", place)
		}
		for key := range offered.Properties {
			if !known(key) {
				t.Errorf("the schema offers "+place+", which is unknown", key)
			}
		}
	}
}
