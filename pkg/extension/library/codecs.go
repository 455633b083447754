// Package library holds the modules that every extension has: re, json, yaml and base64. Their
// functions have Python's names, and Starlark's usual ones.
package library

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	starjson "go.starlark.net/lib/json"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"gopkg.in/yaml.v3"

	"dekube/pkg/extension/script"
	"dekube/pkg/model"
)

// Modules gives the modules by name. They tell recoded of each text that they turn into another
// from which it can be had back, so that a Secret's value can be followed.
func Modules(recoded func(from, to string)) starlark.StringDict {
	recode := func(name string, convert func(string) (string, error)) starlark.Value {
		return script.Function(name, func(c *script.Call) (starlark.Value, error) {
			var value starlark.Value
			if err := c.Unpack("text", &value); err != nil {
				return nil, err
			}
			from, ok := script.Text(value)
			if !ok {
				return nil, fmt.Errorf("%s: got %s, want string", name, value.Type())
			}
			to, err := convert(from)
			recoded(from, to)
			return starlark.String(to), err
		})
	}
	encode := recode("base64.encode", func(text string) (string, error) { return base64.StdEncoding.EncodeToString([]byte(text)), nil })
	decode := recode("base64.decode", func(text string) (string, error) {
		data, err := base64.StdEncoding.DecodeString(text)
		return string(data), err
	})
	toJSON, fromJSON := script.Function("json.encode", encodeJSON), script.Function("json.decode", decodeJSON)
	toYAML, fromYAML := script.Function("yaml.encode", encodeYAML), script.Function("yaml.decode", decodeYAML)
	modules := starlark.StringDict{}
	for name, members := range map[string]starlark.StringDict{
		"re":     regexps(),
		"base64": {"encode": encode, "b64encode": encode, "decode": decode, "b64decode": decode},
		"json":   {"encode": toJSON, "dumps": toJSON, "decode": fromJSON, "loads": fromJSON},
		"yaml":   {"encode": toYAML, "dump": toYAML, "safe_dump": toYAML, "decode": fromYAML, "safe_load": fromYAML},
	} {
		modules[name] = &starlarkstruct.Module{Name: name, Members: members}
	}
	return modules
}

// data reads the arguments of an encoder. Keys are always sorted, and YAML is always in blocks.
func data(c *script.Call) (plain any, indent int, err error) {
	var value, ignored starlark.Value
	if err := c.Unpack("value", &value, "indent??", &indent, "sort_keys?", &ignored, "default_flow_style?", &ignored); err != nil {
		return nil, 0, err
	}
	const widest = 8
	plain, err = new(script.Reader).Plain(value)
	return plain, min(max(indent, 0), widest), err
}

func encodeJSON(c *script.Call) (starlark.Value, error) {
	plain, indent, err := data(c)
	if err != nil {
		return nil, err
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", strings.Repeat(" ", indent))
	err = encoder.Encode(plain)
	return starlark.String(strings.TrimSuffix(out.String(), "\n")), err
}

func decodeJSON(c *script.Call) (starlark.Value, error) {
	var text string
	var fallback starlark.Value
	if err := c.Unpack("text", &text, "default?", &fallback); err != nil {
		return nil, err
	}
	// This also bounds the nesting, which Starlark's decoder does not.
	switch {
	case json.Valid([]byte(text)):
		return starlark.Call(c.Thread, starjson.Module.Members["decode"], starlark.Tuple{starlark.String(text)}, nil)
	case fallback != nil:
		return fallback, nil
	}
	return nil, errors.New("json.decode: the text is not JSON")
}

func encodeYAML(c *script.Call) (starlark.Value, error) {
	plain, indent, err := data(c)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(max(indent, 2))
	err = errors.Join(encoder.Encode(model.Literal(plain)), encoder.Close())
	return starlark.String(out.String()), err
}

func decodeYAML(c *script.Call) (starlark.Value, error) {
	var text string
	var fallback starlark.Value
	if err := c.Unpack("text", &text, "default?", &fallback); err != nil {
		return nil, err
	}
	var plain any
	switch err := yaml.Unmarshal([]byte(text), &plain); {
	case err == nil:
		return script.Value(plain), nil
	case fallback != nil:
		return fallback, nil
	default:
		return nil, fmt.Errorf("yaml.decode: %w", err)
	}
}
