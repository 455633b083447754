// Package extension loads Starlark files as converters, rewriters and transforms. A script sees
// plain dicts and lists, and reaches neither the disk nor the network.
package extension

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dekube/pkg/ingress"
	"dekube/pkg/manifest"
	"dekube/pkg/plugin"
	"dekube/pkg/report"
)

const maxSourceSize = 1 << 20

var notPorted = report.Code{
	ID: "extension-in-python", Severity: report.Warning,
	Title:  "A Python extension is not loaded: extensions are Starlark files (*.star)",
	Remedy: "Port it as docs/extensions.md shows under \"Porting from Python\", or remove it if what it does is built in.",
}

// Load runs the *.star files in a folder, and in the folders just below it. A file whose name
// starts with an underscore is only for others to load, and hidden ones are skipped.
func Load(folder string) (loaded plugin.Extensions, err error) {
	files, err := list(folder, 1)
	if err != nil {
		return loaded, fmt.Errorf("--extensions-dir: %w", err)
	}
	sources := map[string][]byte{}
	for _, file := range files {
		if filepath.Ext(file) == ".star" {
			if sources[file], err = read(file); err != nil {
				return loaded, fmt.Errorf("%s: %w", file, err)
			}
		}
	}
	for _, file := range files {
		stem, isPython := strings.CutSuffix(file, ".py")
		if _, ported := sources[stem+".star"]; isPython && !ported && !strings.HasPrefix(filepath.Base(file), "_") {
			loaded.Diagnostics = append(loaded.Diagnostics, report.Diagnostic{Code: notPorted, Subject: report.Subject{File: file}})
		}
	}
	for _, file := range slices.Sorted(maps.Keys(sources)) {
		if strings.HasPrefix(filepath.Base(file), "_") {
			continue
		}
		e, err := start(file, sources)
		if err == nil {
			err = e.addTo(&loaded)
		}
		if err != nil {
			return loaded, err
		}
	}
	// The pipeline runs converters, and asks rewriters, in this order.
	slices.SortStableFunc(loaded.Converters, func(a, b plugin.Converter) int { return cmp.Compare(a.(*converter).priority, b.(*converter).priority) })
	slices.SortStableFunc(loaded.Rewriters, func(a, b ingress.Rewriter) int { return cmp.Compare(a.(*rewriter).priority, b.(*rewriter).priority) })
	return loaded, nil
}

func list(folder string, depth int) (files []string, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		// Stat follows links, so that an extension can be linked in from its own repository.
		switch info, err := os.Stat(path); {
		case strings.HasPrefix(entry.Name(), "."):
		case errors.Is(err, fs.ErrNotExist) && filepath.Ext(path) != ".star":
		case err != nil:
			return nil, err
		case info.Mode().IsRegular():
			files = append(files, path)
		case info.IsDir() && depth > 0:
			inner, err := list(path, depth-1)
			if err != nil {
				return nil, err
			}
			files = append(files, inner...)
		}
	}
	return files, err
}

func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSourceSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxSourceSize {
		return nil, fmt.Errorf("it has more than %d MiB, which is the limit", maxSourceSize>>20)
	}
	return manifest.Text(data)
}
