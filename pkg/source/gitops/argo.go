package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gobwas/glob"
	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/strvals"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"dekube/pkg/manifest"
	"dekube/pkg/source"
	"dekube/pkg/source/files"
)

type helmOptions struct {
	ReleaseName   string         `json:"releaseName"`
	ValueFiles    []string       `json:"valueFiles"`
	IgnoreMissing bool           `json:"ignoreMissingValueFiles"`
	Values        string         `json:"values"`
	ValuesObject  map[string]any `json:"valuesObject"`
	Parameters    []struct {
		Name        string `json:"name"`
		Value       string `json:"value"`
		ForceString bool   `json:"forceString"`
	} `json:"parameters"`
	FileParameters []struct {
		Name string `json:"name"`
		Path string `json:"path"`
	} `json:"fileParameters"`
	SkipSchema bool `json:"skipSchemaValidation"`
}

type directoryOptions struct {
	Recurse bool   `json:"recurse"`
	Include string `json:"include"`
	Exclude string `json:"exclude"`
}

type kustomizeOptions struct {
	changes
	Namespace   string            `json:"namespace"`
	Images      []string          `json:"images"`
	Labels      map[string]string `json:"commonLabels"`
	NoSelector  bool              `json:"labelWithoutSelector"`
	InTemplates bool              `json:"labelIncludeTemplates"`
	Annotations map[string]string `json:"commonAnnotations"`
	Replicas    []struct {
		Name  string             `json:"name"`
		Count intstr.IntOrString `json:"count"`
	} `json:"replicas"`
}

// imageSetting matches an argument of `kustomize edit set image`: [NAME=]IMAGE[:TAG][@DIGEST].
var imageSetting = regexp.MustCompile(`(?s)^(?:([^=]*)=)?(.*?)(?::([^/:@]*))?(?:@(.*))?$`)

func (o kustomizeOptions) change(k *types.Kustomization) {
	var images []types.Image
	for _, text := range o.Images {
		parts := imageSetting.FindStringSubmatch(text)
		image := types.Image{Name: cmp.Or(parts[1], parts[2]), NewTag: parts[3], Digest: parts[4]}
		if parts[1] != "" {
			image.NewName = parts[2]
		}
		images = append(images, image)
	}
	o.applyTo(k, o.Namespace, images)
	k.CommonAnnotations = labels.Merge(k.CommonAnnotations, o.Annotations)
	if len(o.Labels) > 0 {
		k.Labels = append(k.Labels, types.Label{Pairs: o.Labels, IncludeSelectors: !o.NoSelector, IncludeTemplates: o.InTemplates})
	}
	for _, r := range o.Replicas {
		k.Replicas = append(k.Replicas, types.Replica{Name: r.Name, Count: int64(r.Count.IntValue())})
	}
}

type applicationSource struct {
	RepoURL        string           `json:"repoURL"`
	Path           string           `json:"path"`
	Chart          string           `json:"chart"`
	TargetRevision string           `json:"targetRevision"`
	Ref            string           `json:"ref"`
	Helm           helmOptions      `json:"helm"`
	Directory      directoryOptions `json:"directory"`
	Kustomize      kustomizeOptions `json:"kustomize"`
	Plugin         *struct{}        `json:"plugin"`
}

func (r Reader) application(o *manifest.Object) (parts []Part, err error) {
	var application struct {
		Spec struct {
			Source      applicationSource   `json:"source"`
			Sources     []applicationSource `json:"sources"`
			Destination struct {
				Namespace string `json:"namespace"`
			} `json:"destination"`
		} `json:"spec"`
	}
	if err := o.Decode(&application); err != nil {
		return nil, err
	}
	spec := application.Spec
	if len(spec.Sources) == 0 {
		spec.Sources = []applicationSource{spec.Source}
	}
	for _, from := range spec.Sources {
		if from.Ref != "" && from.Path == "" && from.Chart == "" { // It only lends its files.
			continue
		}
		part, err := r.applicationPart(o, from, cmp.Or(spec.Destination.Namespace, "default"))
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func (r Reader) applicationPart(o *manifest.Object, from applicationSource, namespace string) (part Part, err error) {
	part.Chart.Release, part.Chart.Namespace, part.Chart.SkipSchema = cmp.Or(from.Helm.ReleaseName, o.Name), namespace, from.Helm.SkipSchema
	part.Values = func(c *helmchart.Chart) (map[string]any, error) { return r.applicationValues(c, from, part.Fetched) }
	switch {
	case from.Plugin != nil:
		return part, errors.New("it is made by a plugin of Argo CD")
	case from.Chart != "" && !strings.Contains(from.RepoURL, "://"):
		err = part.fetch("oci://"+from.RepoURL, from.Chart, from.TargetRevision)
		return part, err
	case from.Chart != "" || strings.HasPrefix(from.RepoURL, "oci://"):
		err = part.fetch(from.RepoURL, from.Chart, from.TargetRevision)
		return part, err
	}
	folder, err := r.locatePath(from.Path)
	_, noChart := os.Stat(filepath.Join(folder, chartutil.ChartfileName))
	var plain source.Source
	switch {
	case err != nil:
	case noChart == nil:
		part.Chart.Chart = folder
		return part, nil
	case kustomizationIn(folder) != "":
		plain = overlay{repository: r.Repository, folder: folder, change: from.Kustomize.change, finish: (*resource.Resource).AsYAML}
	default:
		plain, err = from.Directory.manifests(folder)
	}
	part.Manifests = source.Joined{Sources: []source.Source{plain}, Namespace: namespace}
	return part, err
}

func (d directoryOptions) manifests(folder string) (source.Source, error) {
	include, includeErr := glob.Compile(cmp.Or(d.Include, "*"))
	exclude, excludeErr := glob.Compile(d.Exclude)
	if includeErr != nil || excludeErr != nil {
		return nil, errors.New("its include or exclude is no pattern")
	}
	var paths []string
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch extension := path.Ext(name); {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (!d.Recurse || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case entry.IsDir() || !include.Match(name) || exclude.Match(name):
		case extension == ".jsonnet":
			return errors.New("it is written in Jsonnet")
		case extension == ".yaml" || extension == ".yml" || extension == ".json":
			paths = append(paths, filepath.Join(folder, name))
		}
		return nil
	})
	return files.Source{Paths: paths, Found: true}, err
}

// applicationValues merges as Argo CD does: the files in order, the inline values, then the parameters.
func (r Reader) applicationValues(c *helmchart.Chart, from applicationSource, fetched bool) (values map[string]any, err error) {
	read := func(name string) ([]byte, error) {
		switch first, rest, _ := strings.Cut(name, "/"); {
		case strings.Contains(name, "://"):
			return nil, errors.New("one of its values files is a URL")
		case first == "" || first[0] == '$':
			return r.readFile(rest)
		case fetched:
			return chartFile(c, name)
		}
		return r.readFile(path.Join(from.Path, name))
	}
	values = map[string]any{}
	for _, name := range from.Helm.ValueFiles {
		more, err := valuesFile(name, read)
		if err != nil && (!from.Helm.IgnoreMissing || !errors.Is(err, fs.ErrNotExist)) {
			return nil, err
		}
		values = over(values, more)
	}
	inline := from.Helm.ValuesObject
	if inline == nil {
		if inline, err = parseValues([]byte(from.Helm.Values), "helm.values"); err != nil {
			return nil, err
		}
	}
	values = over(values, inline)
	for _, p := range from.Helm.Parameters {
		set := strvals.ParseInto
		if p.ForceString {
			set = strvals.ParseIntoString
		}
		if !strings.HasPrefix(p.Value, "{") || !strings.HasSuffix(p.Value, "}") { // Only a list has commas that divide.
			p.Value = commas.Replace(p.Value)
		}
		if set(p.Name+"="+p.Value, values) != nil {
			return nil, fmt.Errorf("its parameter %s cannot be set", p.Name)
		}
	}
	for _, p := range from.Helm.FileParameters {
		if err := strvals.ParseIntoFile(p.Name+"="+p.Path, values, func(name []rune) (any, error) {
			text, err := read(string(name))
			return string(text), err
		}); err != nil {
			return nil, fmt.Errorf("its file parameter %s cannot be set: %w", p.Name, err)
		}
	}
	return values, nil
}

var commas = strings.NewReplacer(`\,`, `\,`, ",", `\,`)
