package passwords

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/kube"
	"dekube/pkg/override"
	"dekube/pkg/redact"
	"dekube/pkg/report"
)

// use is one value that a pod is given.
type use struct {
	// Slot is where the container finds it: $VARIABLE, or a file's path. It outlasts a Secret's name.
	Slot string `json:"slot"`
	// Secret and Key are empty for a password that stands in the pod's spec or in a ConfigMap.
	Secret string `json:"secret,omitempty"`
	Key    string `json:"key,omitempty"`
	// Value is the digest under which the records have the value.
	Value string `json:"value"`
	// Passwords are those in the value that a chart generated or was given, or that look like one.
	Passwords []string `json:"passwords,omitempty"`
	// Declined is the digest of the value that the input had, when the user chose to keep this one.
	Declined string `json:"declined,omitempty"`
	// Untried is when a volume that was new to the state got this value, which older data would not know.
	Untried time.Time `json:"untried,omitzero"`
	// Overridden is set if dekube.yaml gives the value.
	Overridden bool `json:"overridden,omitempty"`

	value string
	pod   *kube.Pod
	// recovered is set if the value was read from the last output, with no record of what is in it.
	recovered bool
}

func (u use) key() [2]string { return [2]string{u.Secret, cmp.Or(u.Key, u.Slot)} }

func (u use) subject() report.Subject {
	if u.Secret == "" {
		return u.pod.Workload.Object.Subject()
	}
	return report.Subject{Kind: "Secret", Namespace: u.pod.Namespace, Name: u.Secret}
}

func (u use) field() string {
	if u.Secret == "" {
		return "env[" + u.Slot[1:] + "]"
	}
	return "data." + u.Key
}

func distinct(uses []use) []use {
	compare := func(a, b use) int {
		return cmp.Or(cmp.Compare(a.Slot, b.Slot), cmp.Compare(a.Secret, b.Secret), cmp.Compare(a.Key, b.Key), cmp.Compare(a.value, b.value))
	}
	slices.SortStableFunc(uses, compare)
	return slices.CompactFunc(uses, func(a, b use) bool { return compare(a, b) == 0 })
}

var (
	// passwordVariable matches the names of variables that hold a password, wherever it comes from.
	passwordVariable = regexp.MustCompile(`(?i)(password|passwd|_pass)$`)
	// sensitive matches the names of keys and variables that hold some credential.
	sensitive = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|credential|auth|salt|cookie`)
)

// usesOf lists the values that a pod's containers get, but for certificates and pull secrets.
func (g *Guard) usesOf(pod *kube.Pod, in Input) (uses []use) {
	objects := in.Objects
	add := func(slot, name, key string) {
		secret := objects.Secret(pod.Namespace, name)
		if secret == nil {
			return
		}
		if value, present := secret.Data[key]; present && !isReplaceable(secret, key) {
			uses = append(uses, use{Slot: slot, Secret: name, Key: key, value: string(value)})
		}
	}
	keys := func(name string) []string {
		if secret := objects.Secret(pod.Namespace, name); secret != nil {
			return slices.Sorted(maps.Keys(secret.Data))
		}
		return nil
	}
	for _, c := range pod.Containers {
		first := len(uses)
		for _, from := range c.EnvFrom {
			if ref := from.SecretRef; ref != nil {
				for _, key := range keys(ref.Name) {
					if c.Variables[from.Prefix+key].Secret {
						add("$"+from.Prefix+key, ref.Name, key)
					}
				}
			}
		}
		for _, v := range c.Env {
			if v.ValueFrom != nil && v.ValueFrom.SecretKeyRef != nil {
				add("$"+v.Name, v.ValueFrom.SecretKeyRef.Name, v.ValueFrom.SecretKeyRef.Key)
			}
		}
		for name, v := range c.Variables {
			if !v.Secret && len(v.Text) >= redact.MinLength &&
				(passwordVariable.MatchString(name) || sensitive.MatchString(name) && g.Origins.Generated.Contains(v.Text)) {
				uses = append(uses, use{Slot: "$" + name, value: v.Text})
			}
		}
		uses = append(uses[:first], overridden(uses[first:], c, in)...)
		for _, m := range c.Mounts {
			for _, ref := range mountedSecrets(pod.Spec, m.Volume) {
				items := ref.Items
				if len(items) == 0 {
					for _, key := range keys(ref.Name) {
						items = append(items, corev1.KeyToPath{Key: key, Path: key})
					}
				}
				for _, item := range items {
					if inner, mounted := below(path.Clean(item.Path), m.SubPath); mounted {
						add(path.Join(m.Path, inner), ref.Name, item.Key)
					}
				}
			}
		}
	}
	for i := range uses {
		uses[i].pod, uses[i].Passwords = pod, g.passwordsIn(uses[i].value)
	}
	return uses
}

// overridden gives a container's variables as they are after the overrides of dekube.yaml.
func overridden(uses []use, c *kube.Container, in Input) []use {
	service := override.Alone(in.Config, in.Objects, c.Service)
	for name, value := range service.Environment {
		own := use{Slot: "$" + name, value: value, Overridden: !service.Private["environment."+name]}
		before := len(uses)
		if uses = slices.DeleteFunc(uses, func(u use) bool { return u.Slot == own.Slot }); len(uses) < before || passwordVariable.MatchString(name) {
			uses = append(uses, own)
		}
	}
	return uses
}

func mountedSecrets(spec *corev1.PodSpec, volume *kube.Volume) (refs []*corev1.SecretProjection) {
	i := slices.IndexFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == volume.Name })
	if i < 0 || volume.Files == nil {
		return nil
	}
	if s := spec.Volumes[i].Secret; s != nil {
		refs = append(refs, &corev1.SecretProjection{LocalObjectReference: corev1.LocalObjectReference{Name: s.SecretName}, Items: s.Items})
	} else if projected := spec.Volumes[i].Projected; projected != nil {
		for _, source := range projected.Sources {
			if source.Secret != nil {
				refs = append(refs, source.Secret)
			}
		}
	}
	return refs
}

// below gives a path relative to a folder, if it is that folder or in it.
func below(name, folder string) (string, bool) {
	if folder == "" || name == folder {
		return name[len(folder):], true
	}
	return strings.CutPrefix(name, folder+"/")
}

// isReplaceable tells whether no data depends on a key: a pull secret, a certificate, or the private
// key that comes with one. A private key on its own may be what the data is encrypted with.
func isReplaceable(secret *corev1.Secret, key string) bool {
	isCertificate := func(data []byte) bool {
		return bytes.HasPrefix(bytes.TrimSpace(data), []byte("-----BEGIN CERTIFICATE-----"))
	}
	value := secret.Data[key]
	switch {
	case slices.Contains([]corev1.SecretType{corev1.SecretTypeTLS, corev1.SecretTypeDockerConfigJson, corev1.SecretTypeDockercfg}, secret.Type):
		return true
	case slices.Contains([]string{".crt", ".jks", ".p12", ".pfx"}, path.Ext(key)), key == corev1.TLSPrivateKeyKey, key == corev1.DockerConfigJsonKey:
		return true
	}
	return bytes.HasPrefix(bytes.TrimSpace(value), []byte("-----BEGIN ")) &&
		(bytes.Contains(value, []byte("-----BEGIN CERTIFICATE-----")) || slices.ContainsFunc(slices.Collect(maps.Values(secret.Data)), isCertificate))
}
