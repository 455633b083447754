package lifecycle

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/lock"
	"dekube/pkg/model"
	"dekube/pkg/operators/externalsecrets"
	"dekube/pkg/output"
	"dekube/pkg/report"
	"dekube/pkg/source/listed"
)

// inputs are the files whose edits make a new conversion.
type inputs struct {
	roots []string
	// ours holds what a conversion or a container writes, which may lie inside a root.
	ours map[string]bool
}

// inputs goes by dekube.yaml and dekube.lock as they are. If one is faulty, the other still tells.
func (p *Project) inputs() inputs {
	cfg, err := output.ReadConfig(p.Dir, &report.Report{})
	if err != nil {
		cfg = config.Default()
	}
	text, _ := os.ReadFile(p.path(lock.FileName)) // A first run that fails leaves none.
	l, err := lock.Parse(text)
	if err != nil {
		l = lock.New()
	}
	in := inputs{ours: map[string]bool{}, roots: listed.LocalPaths(slices.Concat(cfg.Sources, l.Sources, []config.Source{{Manifests: l.GitPaths}}), p.root)}
	written := []string{lock.FileName, "Caddyfile", "crontab", model.ConfigMapsFolder, cfg.VolumeRoot, cfg.SecretsRoot, cfg.ComposeFile}
	if p.Inventory != nil {
		written = slices.AppendSeq(append(written, p.File, p.SecretsFolder), maps.Keys(p.Stores))
	}
	for _, name := range written {
		in.ours[p.path(name)] = true
	}
	in.roots = append(in.roots, p.path(config.FileName), p.path(externalsecrets.File), p.path(cmp.Or(l.ExtensionsDir, config.FileName)))
	return in
}

// stamps gives the size and the time of each file. Looking at them all works for every editor and
// every file system, which notifications do not.
func (in inputs) stamps() map[string]string {
	stamps := map[string]string{}
	for _, root := range in.roots {
		root, _ = filepath.Abs(root)
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			root += string(filepath.Separator) // A link to a folder is followed.
		}
		_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error { // What cannot be read has no stamp.
			skipped := err != nil || name != root && (in.ours[name] || strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules")
			if skipped && entry != nil && entry.IsDir() {
				return fs.SkipDir
			}
			if info, err := os.Stat(name); !skipped && err == nil && !info.IsDir() {
				stamps[name] = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
			}
			return nil
		})
	}
	return stamps
}
