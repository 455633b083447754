package gitops

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"dekube/pkg/manifest"
)

// kustomizationSpec is that of Flux's Kustomization.
type kustomizationSpec struct {
	changes
	Path            string        `json:"path"`
	SourceRef       reference     `json:"sourceRef"`
	TargetNamespace string        `json:"targetNamespace"`
	Images          []types.Image `json:"images"`
	CommonMetadata  struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"commonMetadata"`
	PostBuild struct {
		Substitute     map[string]string `json:"substitute"`
		SubstituteFrom []valuesReference `json:"substituteFrom"`
		Strategy       string            `json:"substituteStrategy"`
	} `json:"postBuild"`
}

func (r Reader) kustomization(o *manifest.Object) (part Part, err error) {
	var object struct {
		Spec kustomizationSpec `json:"spec"`
	}
	if err := o.Decode(&object); err != nil {
		return part, err
	}
	spec := object.Spec
	folder, err := r.inSource(spec.SourceRef, o.Namespace, spec.Path)
	if err != nil {
		return part, err
	}
	variables, err := r.variables(spec, o.Namespace)
	part.Manifests = overlay{
		repository: r.Repository, folder: folder,
		change: func(k *types.Kustomization) { spec.applyTo(k, spec.TargetNamespace, spec.Images) },
		finish: func(built *resource.Resource) ([]byte, error) { return spec.finish(built, variables) },
	}
	return part, err
}

// inSource finds a path of a Git source, or of an artifact that an ArtifactGenerator copies from one.
func (r Reader) inSource(ref reference, namespace, name string) (string, error) {
	if ref.Kind == "GitRepository" {
		return r.locatePath(name)
	}
	name, found, longest := path.Clean("/"+name)+"/", "", -1
	for _, o := range r.Objects {
		var generator struct {
			Spec struct {
				Artifacts []struct {
					Name string `json:"name"`
					Copy []struct {
						From string `json:"from"`
						To   string `json:"to"`
					} `json:"copy"`
				} `json:"artifacts"`
			} `json:"spec"`
		}
		if ref.Kind != "ExternalArtifact" || !o.Is("ArtifactGenerator.source.extensions.fluxcd.io") ||
			!inNamespace(o, cmp.Or(ref.Namespace, namespace)) || o.Decode(&generator) != nil {
			continue
		}
		for _, artifact := range generator.Spec.Artifacts {
			for _, rule := range artifact.Copy {
				_, from, _ := strings.Cut(rule.From, "/")
				to := strings.TrimSuffix(strings.TrimPrefix(rule.To, "@artifact"), "/") + "/"
				from, whole := strings.CutSuffix(from, "**")
				if rest, inside := strings.CutPrefix(name, to); artifact.Name == ref.Name && whole && inside && len(to) > longest {
					found, longest = path.Join(from, rest), len(to)
				}
			}
		}
	}
	if longest < 0 {
		return "", fmt.Errorf("its files come from %s %q, and only the repository at hand is read", ref.Kind, ref.Name)
	}
	return r.locatePath(found)
}

func (r Reader) variables(spec kustomizationSpec, namespace string) (map[string]string, error) {
	variables := map[string]string{}
	for _, ref := range spec.PostBuild.SubstituteFrom {
		if o := r.find(ref.Kind, namespace, ref.Name); o != nil {
			for name, value := range o.Data() {
				variables[name] = string(value)
			}
		} else if !ref.Optional {
			return nil, fmt.Errorf("it needs %s %q, which is not in the input", ref.Kind, ref.Name)
		}
	}
	maps.Copy(variables, spec.PostBuild.Substitute)
	return variables, nil
}

// finish does what Flux does after the build. It substitutes in the YAML text, and drops a value's line breaks.
func (spec kustomizationSpec) finish(built *resource.Resource, variables map[string]string) ([]byte, error) {
	labelled, annotations := labels.Merge(built.GetLabels(), spec.CommonMetadata.Labels), labels.Merge(built.GetAnnotations(), spec.CommonMetadata.Annotations)
	if err := cmp.Or(built.SetLabels(labelled), built.SetAnnotations(annotations)); err != nil {
		return nil, err
	}
	const key = "kustomize.toolkit.fluxcd.io/substitute"
	text, err := built.AsYAML()
	if err != nil || len(variables) == 0 && spec.PostBuild.Strategy != "Always" || labelled[key] == "disabled" || annotations[key] == "disabled" {
		return text, err
	}
	filled, err := envsubst.Eval(string(text), func(name string) (string, bool) { return strings.ReplaceAll(variables[name], "\n", ""), true })
	if err != nil { // Its message may quote the object.
		return nil, fmt.Errorf("%s %s has a ${...} that is no variable: write $${ to keep it", built.GetKind(), built.GetName())
	}
	return []byte(filled), nil
}
