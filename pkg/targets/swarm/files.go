package swarm

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/report"
	"dekube/pkg/state"
	"dekube/pkg/targets"
)

var nodePath = report.Code{
	ID: "swarm-bind-mount", Severity: report.Warning,
	Title:  "A service mounts a folder of the project, which only this machine has",
	Remedy: "Use a named volume, or make the folder on every node.",
}

// files turns the project's files into configs and secrets. Those never change in Swarm, so each
// is named by a digest of its content: a new name is what rolls a change out.
type files struct {
	*targets.Input
	state   *state.State
	private *privateNames
	paths   []string
	// keys gives the key of each file that is declared.
	keys map[use]string
}

// use is the nth mount of a file in one service. The engine mounts a config only once in each.
type use struct {
	file string
	n    int
}

func newFiles(in *targets.Input, key *state.State, private *privateNames) *files {
	in.Project.Configs, in.Project.Secrets = map[string]model.FileSource{}, map[string]model.FileSource{}
	return &files{in, key, private, slices.Sorted(maps.Keys(in.Project.Files)), map[use]string{}}
}

// mount replaces a service's mounts of the project's files, which a node does not have.
func (f *files) mount(name string, service *model.Service) error {
	mounts := service.Configs
	service.Configs = nil
	service.Volumes = slices.DeleteFunc(service.Volumes, func(m model.Mount) bool {
		source, relative := strings.CutPrefix(m.Source, "./")
		if !relative {
			return false
		}
		found := f.Project.FilesUnder(f.paths, source)
		for _, file := range found {
			mounts = append(mounts, model.FileMount{
				Source: "./" + file, Target: m.Target + strings.TrimPrefix(file, source), Mode: model.Number(int(f.Project.Files[file].Mode.Perm())),
			})
		}
		if len(found) == 0 {
			f.Report.Add(nodePath, service.Origin.Object, "", "service %s: %s", name, m.Source)
		}
		return len(found) > 0
	})
	uses := map[string]int{}
	for _, m := range mounts {
		file, ours := strings.CutPrefix(m.Source, "./")
		if ours {
			uses[file]++
			key, err := f.declare(use{file, uses[file]})
			if err != nil {
				return fmt.Errorf("service %s: %w", name, err)
			}
			m.Source = key
		}
		if ours && f.Project.IsPrivate(file) {
			service.Secrets = append(service.Secrets, m)
		} else {
			service.Configs = append(service.Configs, m)
		}
	}
	return nil
}

func (f *files) declare(u use) (key string, err error) {
	if key, known := f.keys[u]; known {
		return key, nil
	}
	name := u.file
	file := f.Project.Files[name]
	if len(file.Data) > largestFile {
		return "", fmt.Errorf("%s is over Swarm's limit of 500 KiB for a config or a secret", name)
	}
	source := model.FileSource{File: "./" + name}
	if len(file.Data) == 0 { // Swarm refuses an empty file, but not a template that gives one.
		source = model.FileSource{File: f.Project.AddFile(model.SupportFolder+"/empty", []byte(`{{""}}`)), TemplateDriver: "golang"}
	}
	digest, secret := kube.Hash(16, fmt.Sprint(u), string(file.Data)), f.Project.IsPrivate(name)
	if secret { // The key is public, so only the name changes with the content.
		digest = kube.Hash(16, fmt.Sprint(u))
	}
	label := strings.Trim(strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(path.Base(path.Dir(name))+"-"+path.Base(name))), "-")
	room := max(longestName-len(f.Project.Name)-len(digest)-len("_-"), 0)
	key = strings.TrimLeft(label[:min(len(label), room)]+"-"+digest, "-")
	if f.keys[u] = key; secret {
		f.Project.Secrets[key] = source
		source.Name = f.Project.Name + "_" + strings.TrimSuffix(key, digest) + f.state.Digest(fmt.Append(nil, u), file.Data)
		f.private.Secrets[key] = source
	} else {
		f.Project.Configs[key] = source
	}
	return key, nil
}
