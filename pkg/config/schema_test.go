package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"dekube/pkg/report"
)

func compileSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	var document any
	if err := json.Unmarshal([]byte(Schema), &document); err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("dekube.schema.json", document); err != nil {
		t.Fatal(err)
	}
	schema, err := compiler.Compile("dekube.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestSchemaHasTheKeysTypesAndDefaultsOfConfig(t *testing.T) {
	schema := compileSchema(t)
	for _, key := range slices.Concat(InstallerKeys, slices.Collect(maps.Keys(Spellings))) {
		if schema.Properties[key] == nil {
			t.Errorf("the schema lacks %s", key)
		}
		delete(schema.Properties, key)
	}
	compareSchema(t, "dekube.yaml", schema, reflect.ValueOf(*Default()))
}

func compareSchema(t *testing.T, at string, schema *jsonschema.Schema, value reflect.Value) {
	t.Helper()
	if value.Type() == reflect.TypeFor[yaml.Node]() {
		return
	}
	wanted := map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer",
		reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object",
	}[value.Kind()]
	if wanted != "" && (schema.Types == nil || !slices.Contains(schema.Types.ToStrings(), wanted)) {
		t.Errorf("%s: the schema does not allow the type %s", at, wanted)
		return
	}
	switch value.Kind() {
	case reflect.Pointer:
		compareSchema(t, at, schema, reflect.Zero(value.Type().Elem()))
	case reflect.Slice:
		compareSchema(t, at+"[]", schema.Items.(*jsonschema.Schema), reflect.Zero(value.Type().Elem()))
	case reflect.Map:
		compareSchema(t, at+".*", schema.AdditionalProperties.(*jsonschema.Schema), reflect.Zero(value.Type().Elem()))
	case reflect.Struct:
		compareKeys(t, at, schema, value)
	default:
		if documented := schema.Default; documented == nil && !value.IsZero() || documented != nil && fmt.Sprint(*documented) != fmt.Sprint(value) {
			t.Errorf("%s: the schema must give the default %v", at, value)
		}
	}
}

func compareKeys(t *testing.T, at string, schema *jsonschema.Schema, value reflect.Value) {
	t.Helper()
	known, _ := keysOf(value.Type())
	if got, want := slices.Sorted(maps.Keys(schema.Properties)), slices.Sorted(maps.Keys(known)); !slices.Equal(got, want) {
		t.Errorf("%s: the schema has the keys %v, want %v", at, got, want)
	}
	for field, inner := range value.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if field.Anonymous {
			for field, inner := range inner.Fields() {
				key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
				compareSchema(t, at+"."+key, schema.Properties[key], inner)
			}
		}
		if property := schema.Properties[key]; property != nil {
			if property.Description == "" {
				t.Errorf("%s.%s has no description", at, key)
			}
			compareSchema(t, at+"."+key, property, inner)
		}
	}
}

func TestSchemaAgreesWithParse(t *testing.T) {
	first := Default()
	first.Name, first.Volumes = "shop", map[string]Volume{"data": {HostPath: "data"}}
	firstFile, err := first.FirstFile(first.Volumes, first.Exclude)
	if err != nil {
		t.Fatal(err)
	}
	schema := compileSchema(t)
	for text, valid := range map[string]bool{
		string(firstFile):             true,
		"# only a comment":            true,
		"exclude:\nvolumes:\n  data:": true,
		"x-base: &b {user: '1'}\noverrides: {web: *b, db: {ports: null}}": true,
		"volumes: {data: {driver: local}}":                                true,
		"replacements: [{old: 8080, new: 80}]":                            true,
		"{disableCaddy: true, depends: [nginx]}":                          true,
		"extensions: {mine: {enabled: false, size: 3}}":                   true,
		"volume_rot: ./data":                                              false,
		"name: My Shop":                                                   false,
		"exclude: web":                                                    false,
		"replacements: [{new: b}]":                                        false,
		"services: {'a b': {}}":                                           false,
		"overrides: {web: [a]}":                                           false,
		"helper_images: {nginx: nginx}":                                   false,
		"extensions: {mine: {enabled: [no]}}":                             false,
	} {
		var document any
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(document); (err == nil) != valid {
			t.Errorf("%q: the schema says %v, want valid = %t", text, err, valid)
		}
		if _, err := Parse([]byte(text), FileName, &report.Report{}); (err == nil) != valid {
			t.Errorf("%q: Parse says %v, want valid = %t", text, err, valid)
		}
	}
}
