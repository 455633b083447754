package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/strvals"

	"dekube/pkg/manifest"
)

type reference struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

type chartSpec struct {
	Chart         string    `json:"chart"`
	Version       string    `json:"version"`
	SourceRef     reference `json:"sourceRef"`
	ValuesFiles   []string  `json:"valuesFiles"`
	IgnoreMissing bool      `json:"ignoreMissingValuesFiles"`
}

type valuesReference struct {
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	ValuesKey  string `json:"valuesKey"`
	TargetPath string `json:"targetPath"`
	Optional   bool   `json:"optional"`
}

type helmRelease struct {
	Spec struct {
		ReleaseName     string `json:"releaseName"`
		TargetNamespace string `json:"targetNamespace"`
		Chart           struct {
			Spec chartSpec `json:"spec"`
		} `json:"chart"`
		ChartRef      *reference        `json:"chartRef"`
		Values        map[string]any    `json:"values"`
		ValuesFrom    []valuesReference `json:"valuesFrom"`
		PostRenderers []postRenderer    `json:"postRenderers"`
		Install       struct {
			DisableHooks            bool `json:"disableHooks"`
			DisableSchemaValidation bool `json:"disableSchemaValidation"`
		} `json:"install"`
	} `json:"spec"`
}

// fluxSource has the fields of a HelmRepository, an OCIRepository and a HelmChart.
type fluxSource struct {
	Spec struct {
		chartSpec
		URL      string `json:"url"`
		Insecure bool   `json:"insecure"`
		Ref      struct {
			Tag    string `json:"tag"`
			Semver string `json:"semver"`
			Digest string `json:"digest"`
		} `json:"ref"`
	} `json:"spec"`
}

func (r Reader) release(o *manifest.Object) (part Part, err error) {
	var release helmRelease
	if err := o.Decode(&release); err != nil {
		return part, err
	}
	spec := release.Spec
	part.Chart.Release = cmp.Or(spec.ReleaseName, strings.TrimPrefix(spec.TargetNamespace+"-"+o.Name, "-"))
	part.Chart.Namespace = cmp.Or(spec.TargetNamespace, o.Namespace, "default")
	part.Chart.NoHooks, part.Chart.SkipSchema = spec.Install.DisableHooks, spec.Install.DisableSchemaValidation
	for _, renderer := range spec.PostRenderers {
		part.PostRenderers = append(part.PostRenderers, renderer.run)
	}
	chart := spec.Chart.Spec
	if spec.ChartRef != nil {
		chart = chartSpec{SourceRef: *spec.ChartRef}
	}
	if chart, err = r.locate(&part, chart, o.Namespace); err != nil {
		return part, err
	}
	part.Values = func(c *helmchart.Chart) (map[string]any, error) {
		values, read := map[string]any{}, r.readFile
		if part.Fetched {
			read = func(name string) ([]byte, error) { return chartFile(c, name) }
		}
		for _, name := range chart.ValuesFiles {
			more, err := valuesFile(name, read)
			if err != nil && (!chart.IgnoreMissing || !errors.Is(err, fs.ErrNotExist)) {
				return nil, err
			}
			values = over(values, more)
		}
		return r.valuesFrom(values, o.Namespace, spec.ValuesFrom, spec.Values)
	}
	return part, nil
}

// locate points a part at its chart, and gives the spec that counts.
func (r Reader) locate(part *Part, chart chartSpec, namespace string) (_ chartSpec, err error) {
	ref := chart.SourceRef
	if ref.Kind == "GitRepository" || ref.Kind == "ExternalArtifact" {
		part.Chart.Chart, err = r.inSource(ref, namespace, chart.Chart)
		return chart, err
	}
	o := r.find(ref.Kind, cmp.Or(ref.Namespace, namespace), ref.Name)
	if o == nil {
		return chart, fmt.Errorf("it needs %s %q, which is not in the input", cmp.Or(ref.Kind, "the source"), ref.Name)
	}
	var from fluxSource
	if err := o.Decode(&from); err != nil {
		return chart, err
	}
	part.Chart.PlainHTTP = from.Spec.Insecure
	switch at := from.Spec.Ref; {
	case ref.Kind == "HelmChart" && from.Spec.SourceRef.Kind != ref.Kind:
		return r.locate(part, from.Spec.chartSpec, o.Namespace)
	case ref.Kind == "HelmRepository":
		return chart, part.fetch(from.Spec.URL, chart.Chart, chart.Version)
	case ref.Kind == "OCIRepository" && at.Digest != "":
		return chart, part.fetch(from.Spec.URL+"@"+at.Digest, "", "")
	case ref.Kind == "OCIRepository":
		return chart, part.fetch(from.Spec.URL, "", cmp.Or(at.Semver, strings.TrimPrefix(at.Tag, "latest")))
	}
	return chart, fmt.Errorf("a chart cannot be had from a %s", ref.Kind)
}

// valuesFrom merges as Flux does: the references in order, then the inline values, over which a targetPath wins.
func (r Reader) valuesFrom(values map[string]any, namespace string, refs []valuesReference, inline map[string]any) (map[string]any, error) {
	targeted := map[string]any{}
	for _, ref := range refs {
		var text []byte
		found, key := false, cmp.Or(ref.ValuesKey, chartutil.ValuesfileName)
		o := r.find(ref.Kind, namespace, ref.Name)
		if o != nil {
			text, found = o.Data()[key]
		}
		what := fmt.Sprintf("the key %s of %s %q", key, ref.Kind, ref.Name)
		switch {
		case o == nil && ref.Optional:
			continue
		case !found:
			return nil, fmt.Errorf("it needs %s, which is not in the input", what)
		case ref.TargetPath != "":
			if err := setTarget(targeted, ref.TargetPath, string(text)); err != nil {
				return nil, fmt.Errorf("%s cannot be set at %s", what, ref.TargetPath)
			}
			continue
		}
		more, err := parseValues(text, what)
		if err != nil {
			return nil, err
		}
		if values = over(values, more); ref.Kind == "Secret" {
			r.hide(more)
		}
	}
	return over(over(values, inline), targeted), nil
}

// setTarget reads a value as --set does, unless it is in quotes.
func setTarget(values map[string]any, path, text string) error {
	if len(text) > 1 && (text[0] == '"' || text[0] == '\'') && text[len(text)-1] == text[0] {
		return strvals.ParseIntoString(path+"="+text[1:len(text)-1], values)
	}
	return strvals.ParseInto(path+"="+text, values)
}

// hide counts each text among a Secret's values as secret.
func (r Reader) hide(value any) {
	switch v := value.(type) {
	case string:
		r.Secrets.Add(v)
	case []any:
		for _, item := range v {
			r.hide(item)
		}
	case map[string]any:
		for _, item := range v {
			r.hide(item)
		}
	}
}

// over merges some values over others, and keeps a null, which deletes a chart's default.
func over(under, values map[string]any) map[string]any {
	merged := maps.Clone(under)
	for key, value := range values {
		table, isTable := value.(map[string]any)
		if old, wasTable := merged[key].(map[string]any); isTable && wasTable {
			value = over(old, table)
		}
		merged[key] = value
	}
	return merged
}
