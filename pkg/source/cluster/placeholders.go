package cluster

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dekube/pkg/manifest"
	"dekube/pkg/redact"
	"dekube/pkg/report"
)

var valueInName = report.Code{
	ID: "secret-value-in-name", Severity: report.Note,
	Title: "Values of Secrets also stand in a name, an image or a path, so their copies are left as they are",
}

// replaceValues swaps the values of Secrets for placeholders, there and wherever they were copied.
// Equal values get equal placeholders, so that an application still has its database's password.
func (e *export) replaceValues() error {
	secrets, err := indexSecrets(objectsOf(e.chosen))
	if err != nil {
		return err
	}
	placeholders, inner := map[string]string{"": ""}, map[string]string{}
	replaced := map[*item]map[string][]byte{}
	for _, it := range slices.SortedFunc(slices.Values(e.chosen), func(a, b *item) int { return a.compare(b.id) }) {
		secret, ok := it.object.Value.(*corev1.Secret)
		if !ok {
			continue
		}
		data := map[string][]byte{}
		for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
			value := strings.TrimSpace(string(secret.Data[key]))
			if _, known := placeholders[value]; !known {
				placeholders[value] = string(placeholder(it.name, key))
			}
			data[key] = []byte(placeholders[value])
			for _, password := range redact.Passwords(value) {
				inner[password] = cmp.Or(inner[password], placeholders[value]+"-password")
			}
			if secrets.inNames[value] {
				e.env.Report.Add(valueInName, it.subject(), "data."+key, "")
			}
		}
		replaced[it] = data
	}
	replace := func(value string) (string, bool) {
		return cmp.Or(placeholders[value], inner[value], "placeholder"), !secrets.inNames[value]
	}
	for _, it := range e.chosen {
		it.object, err = it.object.EditTexts(func(text string, _ bool) string { return secrets.Replace(text, replace) })
		if data, isSecret := replaced[it]; isSecret && err == nil {
			it.object, err = placeholderSecret(it.id, it.object.Labels, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func objectsOf(items []*item) (objects []*manifest.Object) {
	for _, it := range items {
		objects = append(objects, it.object)
	}
	return objects
}

func placeholder(name, key string) []byte { return []byte("placeholder-" + name + "-" + key) }

// placeholderSecret has no annotations, in which tools keep copies of the values, and no type, whose
// format a placeholder would not meet.
func placeholderSecret(secret id, labels map[string]string, data map[string][]byte) (*manifest.Object, error) {
	return manifest.FromValue(&corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: secretKind.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: secret.namespace, Name: secret.name, Labels: labels},
		Data:       data,
	}, secret.subject())
}

// standIn makes up a Secret that the user may not read, with the keys that pods name. It gives nil
// unless the user has asked for placeholders.
func (e *export) standIn(secret id, keys []string) *item {
	if !e.Placeholders || secret.kind != secretKind {
		return nil
	}
	data := map[string][]byte{}
	for _, key := range keys {
		data[key] = placeholder(secret.name, key)
	}
	it := &item{id: secret}
	it.object, it.fault = placeholderSecret(secret, nil, data)
	e.items[secret] = it
	return it
}
