package extension

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
	"k8s.io/apimachinery/pkg/util/intstr"

	"dekube/pkg/extension/script"
	"dekube/pkg/kube"
	"dekube/pkg/manifest"
	"dekube/pkg/report"
)

// functions gives the built-in functions. Each also takes the arguments of its Python namesake.
func (e *extension) functions() starlark.StringDict {
	functions := starlark.StringDict{
		"warn":         script.Function("warn", e.warn),
		"secret_value": script.Function("secret_value", secretValue),
		// A converter's result is a dict.
		"ConvertResult": starlark.Universe["dict"], "ConverterResult": starlark.Universe["dict"], "ProviderResult": starlark.Universe["dict"],
	}
	for name, call := range map[string]func(*session, *script.Call) (starlark.Value, error){
		"apply_replacements": (*session).applyReplacements, "resolve_env": (*session).resolveEnv, "resolve_backend": (*session).resolveBackend,
		"get_ingress_class": (*session).ingressClass,
	} {
		functions[name] = script.Function(name, func(c *script.Call) (starlark.Value, error) {
			if e.session == nil {
				return nil, fmt.Errorf("%s needs a conversion: call it from transform, convert or rewrite", name)
			}
			return call(e.session, c)
		})
	}
	return functions
}

func (e *extension) warn(c *script.Call) (starlark.Value, error) {
	var message string
	if err := c.Unpack("message", &message); err != nil {
		return nil, err
	}
	e.say(warned, script.Caller(c.Thread), message)
	return starlark.None, nil
}

func secretValue(c *script.Call) (starlark.Value, error) {
	var secret starlark.Value
	var key string
	if err := c.Unpack("secret", &secret, "key", &key); err != nil {
		return nil, err
	}
	if plain := script.Field(secret, "stringData", key); plain != starlark.None || script.Field(secret, "data", key) == starlark.None {
		return plain, nil
	}
	data, err := base64.StdEncoding.DecodeString(script.TextField(secret, "data", key))
	return starlark.String(data), err
}

func (s *session) applyReplacements(c *script.Call) (starlark.Value, error) {
	var text string
	var given starlark.Value = s
	if err := c.Unpack("text", &text, "replacements??", &given); err != nil {
		return nil, err
	}
	if given == s {
		replaced, _ := s.replacements().Apply(text)
		return starlark.String(replaced), nil
	}
	items, err := elements(given)
	for _, item := range items {
		if old := script.TextField(item, "old"); old != "" {
			// Unlike ReplaceAll, a replacer grows its result by steps that the watch on memory can see.
			text = strings.NewReplacer(old, script.TextField(item, "new"), old, "").Replace(text)
		}
	}
	return starlark.String(text), err
}

func (s *session) ingressClass(c *script.Call) (starlark.Value, error) {
	var shown, ignored starlark.Value
	if err := c.Unpack("manifest", &shown, "ingress_types?", &ignored); err != nil {
		return nil, err
	}
	if s.ingress != nil {
		return starlark.String(s.ingress.Class), nil
	}
	class := cmp.Or(script.TextField(shown, "spec", "ingressClassName"), script.TextField(shown, "metadata", "annotations", "kubernetes.io/ingress.class"))
	return starlark.String(cmp.Or(s.Config.IngressTypes[class], class)), nil
}

// resolveEnv gives the variables that the kubelet would give a container, as a list of name and value.
func (s *session) resolveEnv(c *script.Call) (starlark.Value, error) {
	var container *starlark.Dict
	var namespace string
	var ignored starlark.Value
	err := c.Unpack("container", &container, "configmaps?", &ignored, "secrets?", &ignored, "workload_name?", &ignored, "warnings?", &ignored,
		"replacements?", &ignored, "service_port_map?", &ignored, "namespace?", &namespace)
	if err == nil {
		err = s.readObjects()
	}
	if err != nil {
		return nil, err
	}
	spec, err := new(script.Reader).Plain(script.Dict(map[string]any{
		"name": "main", "image": "none", "env": script.Field(container, "env"), "envFrom": script.Field(container, "envFrom"),
	}))
	if err != nil {
		return nil, err
	}
	namespaces := []string{namespace}
	if namespace == "" {
		namespaces = s.namespaces()
	}
	for _, namespace := range namespaces {
		var variables starlark.Value
		if variables, err = s.environment(spec, namespace); err == nil {
			return variables, nil
		}
	}
	return nil, fmt.Errorf("resolve_env: %w", err)
}

func (s *session) environment(container any, namespace string) (starlark.Value, error) {
	pod, err := manifest.FromValue(map[string]any{
		"apiVersion": "v1", "kind": "Pod", "metadata": map[string]any{"name": "extension", "namespace": namespace},
		"spec": map[string]any{"containers": []any{container}, "enableServiceLinks": false},
	}, report.Subject{})
	if fault, ok := errors.AsType[*manifest.Error](err); ok {
		return nil, errors.New(fault.Reason)
	} else if err != nil {
		return nil, err
	}
	variables, err := kube.Environment(kube.Input{Objects: s.Objects, Config: s.Config}, pod)
	var list []any
	for _, name := range sortedKeys(variables) {
		if variables[name].Secret {
			s.secrets.expose(variables[name].Text)
		}
		list = append(list, map[string]any{"name": name, "value": variables[name].Text})
	}
	return script.List(list), err
}

// resolveBackend gives the address of the Service behind one path of an Ingress.
func (s *session) resolveBackend(c *script.Call) (starlark.Value, error) {
	var path, shown, ignored starlark.Value
	if err := c.Unpack("path_entry", &path, "manifest", &shown, "ctx?", &ignored); err != nil {
		return nil, err
	}
	backend := cmp.Or(present(script.Field(path, "backend")), path)
	name := cmp.Or(script.TextField(backend, "service", "name"), script.TextField(backend, "serviceName"))
	port := cmp.Or(present(script.Field(backend, "service", "port", "number")), present(script.Field(backend, "service", "port", "name")),
		script.Field(backend, "servicePort"))
	namespace := cmp.Or(script.TextField(shown, "metadata", "namespace"), s.namespaces()[0])
	cluster, err := s.cluster()
	if err != nil {
		return nil, err
	}
	host, number := cluster.Upstream(namespace, name, intstr.Parse(cmp.Or(script.TextOf(port), port.String())))
	if name == "" || number == 0 {
		return nil, fmt.Errorf("resolve_backend: the input has no Service %q with the port %s", name, port)
	}
	return script.Dict(map[string]any{
		"svc_name": name, "ns": namespace, "compose_name": host, "container_port": number, "upstream": net.JoinHostPort(host, strconv.Itoa(int(number))),
	}), nil
}

// present turns None into nil.
func present(value starlark.Value) starlark.Value {
	if value == starlark.None {
		return nil
	}
	return value
}
