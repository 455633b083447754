// Package externalsecrets stands in for External Secrets and Sealed Secrets. Their values are out of
// reach, so it tells the user which keys to supply, and where.
package externalsecrets

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"dekube/pkg/kube"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/operators/operator"
	"dekube/pkg/report"
)

// File is where the user supplies such Secrets, within the output folder. Git ignores its folder.
const File = model.StateFolder + "/secrets.yaml"

const (
	externalKind = "ExternalSecret.external-secrets.io"
	sealedKind   = "SealedSecret.bitnami.com"
)

var valuesNeeded = report.Code{
	ID: "secret-values-needed", Severity: report.Warning,
	Title:  "A Secret's values are in a store, or sealed, so dekube cannot read them",
	Remedy: "Write each Secret, with values for local use, in " + File + " in the output folder, with a line of --- between them. Git ignores that file.",
}

// New returns the stand-in.
func New() operator.Operator {
	return operator.New("external-secrets", reconcile, externalKind, sealedKind, "SecretStore.external-secrets.io", "ClusterSecretStore.external-secrets.io").Unexported()
}

// needed is a Secret that a resource would make.
type needed struct {
	name string
	keys []string
	// open is set if the store adds further keys, whose names only it knows.
	open bool
}

func reconcile(ctx *operator.Input, objects []*manifest.Object) error {
	return operator.Each(ctx, slices.Concat(operator.Only(objects, externalKind), operator.Only(objects, sealedKind)), func(r *operator.Resource) error {
		read := readSealed
		if r.Is(externalKind) {
			read = readExternal
		}
		secret, err := read(r.Object)
		if err != nil {
			return err
		}
		given := ctx.Objects.Secret(r.Namespace, secret.name)
		if secret.open {
			secret.keys = append(secret.keys, referredKeys(ctx, r.Namespace, secret.name)...)
		}
		slices.Sort(secret.keys)
		data := ptr.Deref(given, corev1.Secret{}).Data
		var entries []string
		for _, key := range slices.Compact(secret.keys) {
			if _, has := data[key]; !has {
				entries = append(entries, fmt.Sprintf(`%q: ""`, key))
			}
		}
		switch list := strings.Join(entries, ", "); {
		case given == nil:
			text := fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: %s}, stringData: {%s}}", secret.name, r.Namespace, list)
			if secret.open {
				text += ", and any other keys that the store has"
			}
			ctx.Report.Add(valuesNeeded, r.Subject(), "", "%s", text)
		case len(entries) > 0:
			ctx.Report.Add(valuesNeeded, r.Subject(), "", "Secret %s lacks %s", secret.name, list)
		}
		return nil
	})
}

func readExternal(o *manifest.Object) (needed, error) {
	var resource struct {
		Spec struct {
			Target struct {
				Name     string `json:"name"`
				Template struct {
					MergePolicy  string            `json:"mergePolicy"`
					Data         map[string]string `json:"data"`
					TemplateFrom []struct{}        `json:"templateFrom"`
				} `json:"template"`
			} `json:"target"`
			Data []struct {
				SecretKey string `json:"secretKey"`
			} `json:"data"`
			DataFrom []struct{} `json:"dataFrom"`
		} `json:"spec"`
	}
	err := o.Decode(&resource)
	spec, template := resource.Spec, resource.Spec.Target.Template
	secret := needed{cmp.Or(spec.Target.Name, o.Name), slices.Collect(maps.Keys(template.Data)), len(template.TemplateFrom) > 0}
	// A template's keys replace those from the store, unless it asks to be merged with them.
	if len(template.Data)+len(template.TemplateFrom) == 0 || template.MergePolicy == "Merge" {
		for _, entry := range spec.Data {
			secret.keys = append(secret.keys, entry.SecretKey)
		}
		secret.open = secret.open || len(spec.DataFrom) > 0
	}
	return secret, err
}

func readSealed(o *manifest.Object) (needed, error) {
	var resource struct {
		Spec struct {
			EncryptedData map[string]string `json:"encryptedData"`
			Template      struct {
				Data map[string]string `json:"data"`
			} `json:"template"`
		} `json:"spec"`
	}
	err := o.Decode(&resource)
	return needed{name: o.Name, keys: slices.Collect(maps.Keys(operator.Merged(resource.Spec.EncryptedData, resource.Spec.Template.Data)))}, err
}

// referredKeys lists the keys of a Secret that pods ask for by name.
func referredKeys(ctx *operator.Input, namespace, name string) (keys []string) {
	for _, o := range ctx.Objects.Of(kube.WorkloadKinds...) {
		template, _ := o.PodTemplate()
		if template == nil || o.Namespace != namespace {
			continue
		}
		for _, container := range slices.Concat(template.Spec.InitContainers, template.Spec.Containers) {
			for _, variable := range container.Env {
				if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil && from.SecretKeyRef.Name == name && !ptr.Deref(from.SecretKeyRef.Optional, false) {
					keys = append(keys, from.SecretKeyRef.Key)
				}
			}
		}
		for _, volume := range template.Spec.Volumes {
			if volume.Secret != nil && volume.Secret.SecretName == name {
				for _, item := range volume.Secret.Items {
					keys = append(keys, item.Key)
				}
			}
		}
	}
	return keys
}
