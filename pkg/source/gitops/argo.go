package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/strvals"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"dekube/pkg/manifest"
	"dekube/pkg/source"
	"dekube/pkg/source/files"
	"dekube/pkg/source/kustomize"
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
	FileParameters []struct{} `json:"fileParameters"`
	SkipSchema     bool       `json:"skipSchemaValidation"`
}

type directoryOptions struct {
	Recurse bool   `json:"recurse"`
	Include string `json:"include"`
	Exclude string `json:"exclude"`
}

type applicationSource struct {
	RepoURL        string           `json:"repoURL"`
	Path           string           `json:"path"`
	Chart          string           `json:"chart"`
	TargetRevision string           `json:"targetRevision"`
	Ref            string           `json:"ref"`
	Helm           helmOptions      `json:"helm"`
	Directory      directoryOptions `json:"directory"`
	Kustomize      map[string]any   `json:"kustomize"`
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
	for _, key := range slices.Sorted(maps.Keys(from.Kustomize)) {
		r.Report.Add(notApplied, o.Subject(), "spec.source.kustomize."+key, "")
	}
	if len(from.Helm.FileParameters) > 0 {
		r.Report.Add(notApplied, o.Subject(), "spec.source.helm.fileParameters", "")
	}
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
	folder, err := r.Repository.find(from.Path)
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	}
	var plain source.Source
	switch {
	case err != nil:
	case has(chartutil.ChartfileName):
		part.Chart.Chart = folder
		return part, nil
	case slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), has):
		plain = kustomize.Source{Dir: folder, Disk: disk{filesys.MakeFsOnDisk(), r.Repository}}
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
	values = map[string]any{}
	for _, name := range from.Helm.ValueFiles {
		inChart := false
		switch first, rest, _ := strings.Cut(name, "/"); {
		case strings.Contains(name, "://"):
			return nil, errors.New("one of its values files is a URL")
		case first == "" || first[0] == '$':
			name = rest
		case fetched:
			inChart = true
		default:
			name = path.Join(from.Path, name)
		}
		more, err := r.valuesFile(c, inChart, name)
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
	return values, nil
}

var commas = strings.NewReplacer(`\,`, `\,`, ",", `\,`)
