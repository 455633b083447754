package listed

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/source"
	"dekube/pkg/source/files"
)

// movePaths changes each path of an entry, whose paths start at base.
func movePaths(e config.Source, base string, move func(string) string) config.Source {
	one := func(path string) string {
		if path == "" || strings.Contains(path, "://") {
			return path
		}
		return move(path)
	}
	all := func(paths []string) (moved []string) {
		for _, path := range paths {
			moved = append(moved, one(path))
		}
		return moved
	}
	if isPath(e.Chart, base) {
		e.Chart = one(e.Chart)
	}
	if strings.ContainsAny(e.PostRenderer, `/\`) { // A bare name is looked for on the PATH.
		e.PostRenderer = one(e.PostRenderer)
	}
	e.Kustomize, e.Helmfile, e.CAFile, e.Manifests, e.Values = one(e.Kustomize), one(e.Helmfile), one(e.CAFile), all(e.Manifests), all(e.Values)
	return e
}

// isPath tells a chart on this machine from one in a repository, as Helm does.
func isPath(chart, base string) bool {
	_, err := os.Stat(filepath.Join(base, chart))
	return err == nil || filepath.IsAbs(chart) || strings.HasPrefix(chart, ".")
}

// recorded words an entry from the command line as dekube.yaml has it.
func recorded(e config.Source, project string) config.Source {
	e = movePaths(e, ".", func(path string) string { return source.ToProject(project, path) })
	e.Chart, e.Repo = withoutLogin(e.Chart), withoutLogin(e.Repo)
	for i := range e.Values {
		e.Values[i] = withoutLogin(e.Values[i])
	}
	return e
}

// withoutLogin takes from a URL the two parts that may hold a password or a token.
func withoutLogin(reference string) string {
	parsed, err := url.Parse(reference)
	if err != nil || parsed.Host == "" || parsed.User == nil && parsed.RawQuery == "" {
		return reference
	}
	parsed.User, parsed.RawQuery = nil, ""
	return parsed.String()
}

// fleeting tells whether an entry names something that cannot be read again.
func fleeting(e config.Source) bool {
	return slices.ContainsFunc(slices.Concat(e.Manifests, e.Values), isPipe)
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return path == files.Stdin || strings.HasPrefix(path, "/dev/") && !strings.HasPrefix(path, "/dev/shm/") || err == nil && !info.IsDir() && !info.Mode().IsRegular()
}
