package kube

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// environment follows the kubelet's order: envFrom, then env, in which $(VAR) sees what came before.
func (b *builder) environment(pod *Pod, c *Container) error {
	c.Variables = make(map[string]Value, len(c.Env))
	for _, from := range c.EnvFrom {
		if err := b.environmentFrom(pod, c, from); err != nil {
			return err
		}
	}
	lookup := func(name string) (Value, bool) {
		if value, ok := c.Variables[name]; ok {
			return value, true
		}
		return b.link(pod, name)
	}
	for i := range c.Env {
		variable := &c.Env[i]
		value, err := Expand(variable.Value, lookup)
		present := true
		if variable.Value == "" && variable.ValueFrom != nil {
			value, present, err = b.valueFrom(pod, c, variable)
		}
		if err == nil && present {
			err = b.setVariable(c, variable.Name, value)
		}
		if err != nil {
			return err
		}
	}
	if _, set := c.Variables[completionIndex]; !set && pod.Workload.Indexed() {
		c.Variables[completionIndex] = Value{Text: strconv.Itoa(pod.Index)}
	}
	// Replacements reach the environment in a later step. An argument made from it must agree.
	replaced := func(name string) (Value, bool) {
		value, ok := lookup(name)
		text, secret := b.Replacements.Apply(value.Text)
		return Value{Text: text, Secret: value.Secret || secret}, ok
	}
	var err error
	if c.Entrypoint, err = ExpandAll(c.Command, replaced); err != nil {
		return err
	}
	if c.Arguments, err = ExpandAll(c.Args, replaced); err != nil {
		return err
	}
	size := 0
	for _, words := range [][]string{c.Entrypoint.Text, c.Arguments.Text} {
		for _, word := range words {
			if size += len(word); strings.Contains(word, "\x00") {
				return cannot(c.Field("command"), "it holds a NUL byte, which no argument can carry")
			}
		}
	}
	return b.spend(size)
}

const completionIndex = "JOB_COMPLETION_INDEX"

func (b *builder) setVariable(c *Container, name string, value Value) error {
	if !utf8.ValidString(value.Text) || strings.Contains(value.Text, "\x00") {
		return cannot(c.Field("env["+name+"]"), "its value is binary, which no variable can carry: mount it as a file")
	}
	c.Variables[name] = value
	return b.spend(len(name) + len(value.Text))
}

func (b *builder) environmentFrom(pod *Pod, c *Container, from corev1.EnvFromSource) error {
	if strings.Contains(from.Prefix, "=") {
		return cannot(c.Field("envFrom"), "the prefix %q has an equals sign", from.Prefix)
	}
	if ref := from.ConfigMapRef; ref != nil {
		source := b.Objects.ConfigMap(pod.Namespace, ref.Name)
		if source == nil {
			return missing(c.Field("envFrom"), "ConfigMap", ref.Name, ref.Optional)
		}
		return setVariables(b, c, from.Prefix, source.Data, false)
	}
	if ref := from.SecretRef; ref != nil {
		source := b.Objects.Secret(pod.Namespace, ref.Name)
		if source == nil {
			return missing(c.Field("envFrom"), "Secret", ref.Name, ref.Optional)
		}
		return setVariables(b, c, from.Prefix, source.Data, true)
	}
	return nil
}

func setVariables[T string | []byte](b *builder, c *Container, prefix string, data map[string]T, secret bool) (fault error) {
	faulty := ""
	for key, value := range data {
		// Of several faults, the same one is reported on every run.
		if err := b.setVariable(c, prefix+key, Value{Text: string(value), Secret: secret}); err != nil && (fault == nil || key < faulty) {
			fault, faulty = err, key
		}
	}
	return fault
}

// missing is the error for an object that is not in the input, or nil if it is optional.
func missing(field, kind, name string, optional *bool) error {
	if ptr.Deref(optional, false) {
		return nil
	}
	return &startError{field: field, reason: fmt.Sprintf("it needs %s %q, which is not in the input", kind, name), lacks: kind}
}

func missingKey(field, kind, name, key string, optional *bool) error {
	if ptr.Deref(optional, false) {
		return nil
	}
	return cannot(field, "it needs the key %q, which %s %q does not have", key, kind, name)
}

func (b *builder) valueFrom(pod *Pod, c *Container, variable *corev1.EnvVar) (value Value, present bool, err error) {
	field := func() string { return c.Field("env[" + variable.Name + "]") }
	switch from := variable.ValueFrom; {
	case from.FieldRef != nil:
		value.Text, err = b.fieldValue(pod, field(), from.FieldRef.FieldPath)
		value.Given = true
		return value, true, err
	case from.ResourceFieldRef != nil:
		value.Text, err = b.resourceValue(pod, c, field(), from.ResourceFieldRef)
		return value, true, err
	case from.ConfigMapKeyRef != nil:
		ref := from.ConfigMapKeyRef
		source := b.Objects.ConfigMap(pod.Namespace, ref.Name)
		if source == nil {
			return value, false, missing(field(), "ConfigMap", ref.Name, ref.Optional)
		}
		if value.Text, present = source.Data[ref.Key]; !present {
			err = missingKey(field(), "ConfigMap", ref.Name, ref.Key, ref.Optional)
		}
		return value, present, err
	case from.SecretKeyRef != nil:
		ref := from.SecretKeyRef
		source := b.Objects.Secret(pod.Namespace, ref.Name)
		if source == nil {
			return value, false, missing(field(), "Secret", ref.Name, ref.Optional)
		}
		data, present := source.Data[ref.Key]
		if !present {
			err = missingKey(field(), "Secret", ref.Name, ref.Key, ref.Optional)
		}
		return Value{Text: string(data), Secret: true}, present, err
	}
	return value, variable.ValueFrom.FileKeyRef == nil, nil
}
