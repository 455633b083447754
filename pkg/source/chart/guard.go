package chart

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/ignore"

	"dekube/pkg/source"
)

// guardOutput refuses an output folder inside a chart that does not ignore what is written there:
// `helm package` would ship the Secrets, and the next rendering would read them.
func guardOutput(env source.Env) error {
	if env.OutputDir == "" {
		return nil
	}
	output, err := source.Resolved(env.OutputDir)
	if err != nil {
		return err
	}
	for folder := output; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, chartutil.ChartfileName)); err != nil {
			continue
		}
		inside := filepath.ToSlash(strings.TrimPrefix(output, folder))
		if err := guardChart(folder, strings.TrimPrefix(inside, "/"), env.Outputs); err != nil {
			return err
		}
	}
	return nil
}

func guardChart(folder, inside string, outputs []string) error {
	file := filepath.Join(folder, ignore.HelmIgnore)
	rules, err := ignore.ParseFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		rules = ignore.Empty()
	} else if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	// The rules ask only whether a name is a folder's, so any folder can stand for those to come.
	aFolder, err := os.Stat(folder)
	if err != nil {
		return err
	}
	exposed := slices.DeleteFunc(slices.Clone(outputs), func(name string) bool {
		for name = path.Join(inside, name); name != "."; name = path.Dir(name) {
			if rules.Ignore(name, aFolder) {
				return true
			}
		}
		return false
	})
	if len(exposed) == 0 {
		return nil
	}
	if inside != "" {
		exposed = []string{inside + "/"}
	}
	return fmt.Errorf("the output would be inside the chart %s, and `helm package` would ship its Secrets: choose another --output-dir, or add these lines to %s:\n/%s",
		folder, file, strings.Join(exposed, "\n/"))
}

// dropOutput keeps .Files from reading an earlier output that lies in the chart's folder.
func dropOutput(c *helmchart.Chart, folder string, env source.Env) {
	if info, err := os.Stat(folder); err == nil && info.IsDir() && env.IsOutput != nil {
		c.Files = slices.DeleteFunc(c.Files, func(f *helmchart.File) bool { return env.IsOutput(filepath.Join(folder, f.Name)) })
	}
}
