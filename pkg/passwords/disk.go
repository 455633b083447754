package passwords

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"dekube/pkg/config"
	"dekube/pkg/model"
)

// content is what can be told of a store without Docker.
type content int

const (
	empty content = iota + 1
	filled
	// unseen is a named volume, which counts as filled once a run has mounted it.
	unseen
)

func (s *store) content(dir string) content {
	if s.known != 0 {
		return s.known
	}
	folder := filepath.FromSlash(s.Source)
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(s.Source, "~") {
		folder = filepath.Join(home, folder[1:])
	} else if !filepath.IsAbs(folder) {
		folder = filepath.Join(dir, folder)
	}
	switch {
	case !s.Folder:
		s.known = unseen
	case holdsFile(folder):
		s.known = filled
	default:
		s.known = empty
	}
	return s.known
}

// holdsFile tells whether there is anything but folders in a folder: a subPath is made before any pod
// runs. One that a container has closed to this user may hold anything.
func holdsFile(folder string) bool {
	dir, err := os.Open(folder)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer dir.Close()
	for {
		entries, err := dir.ReadDir(1)
		if err != nil {
			return !errors.Is(err, io.EOF)
		}
		if !entries[0].IsDir() || holdsFile(filepath.Join(folder, entries[0].Name())) {
			return true
		}
	}
}

// lastOutput is the project that the last run wrote. Where the state is lost, or is older than its
// records, the private files still tell what the containers were given.
type lastOutput struct {
	files    fs.FS
	private  string
	Services map[string]*lastService `yaml:"services"`
}

type lastService struct {
	Environment map[string]string `yaml:"environment"`
	Volumes     []model.Mount     `yaml:"volumes"`
}

func (o *lastOutput) decode(name string, into any) {
	if data, err := fs.ReadFile(o.files, name); err == nil {
		_ = yaml.Unmarshal(data, into) // What does not decode tells nothing, which is handled.
	}
}

// swarmLine undoes the templates in a line of a stack's env_file.
var swarmLine = strings.NewReplacer(`{{"\n"}}`, "\n", `{{"\r"}}`, "\r", `{{"{"}}`, "{", `{{"{{"}}`, "{{")

// variables gives a service's environment, with the private part.
func (o *lastOutput) variables(name string) map[string]string {
	var private lastOutput
	stem, all := o.private+"/_services/"+name, map[string]string{}
	o.decode(stem+".yml", &private)
	for _, service := range []*lastService{o.Services[name], private.Services[name]} {
		if service != nil {
			for variable, value := range service.Environment {
				all[variable] = strings.ReplaceAll(value, "$$", "$")
			}
		}
	}
	lines, _ := fs.ReadFile(o.files, stem+".env")
	for line := range strings.Lines(string(lines)) {
		variable, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		all[variable] = swarmLine.Replace(value)
	}
	return all
}

// file gives what a use's path held: through the mounts of the services or, if those were copies,
// from the folder of its Secret.
func (o *lastOutput) file(u use, services []string) (string, bool) {
	var names []string
	for _, service := range services {
		for _, m := range o.Services[service].Volumes {
			if inner, ok := below(u.Slot, m.Target); ok && strings.HasPrefix(path.Clean(m.Source), o.private+"/") {
				names = append(names, path.Join(m.Source, inner))
			}
		}
	}
	for _, name := range append(names, path.Join(o.private, u.Secret, u.Key)) {
		if data, err := fs.ReadFile(o.files, name); err == nil {
			return string(data), true
		}
	}
	return "", false
}

// fromLastOutput gives the values that the last output had in the slots of a store's uses.
func (g *Guard) fromLastOutput(cfg *config.Config, s *store) (earlier []use) {
	if g.last == nil {
		g.last = &lastOutput{files: os.DirFS(filepath.Clean(g.Dir)), private: cfg.SecretsFolder()}
		g.last.decode(cfg.ComposeFile, g.last)
		maps.DeleteFunc(g.last.Services, func(_ string, service *lastService) bool { return service == nil })
	}
	var services []string
	mounted := false
	for _, name := range slices.Sorted(maps.Keys(g.last.Services)) {
		mounts := slices.ContainsFunc(g.last.Services[name].Volumes, func(m model.Mount) bool {
			_, inside := below(m.Source, s.Source)
			// A stack gives each subPath a volume of its own.
			return inside || !s.Folder && strings.HasPrefix(m.Source, s.Source+"_")
		})
		if mounted = mounted || mounts; mounts || slices.Contains(s.services, name) {
			services = append(services, name)
		}
	}
	if !mounted && !s.Folder {
		return nil
	}
	var environments []map[string]string
	for _, name := range services {
		environments = append(environments, g.last.variables(name))
	}
	for _, u := range s.uses {
		add := func(value string, found bool) {
			if found {
				u.value, u.Passwords, u.recovered = value, g.passwordsIn(value), true
				earlier = append(earlier, u)
			}
		}
		variable, isVariable := strings.CutPrefix(u.Slot, "$")
		if !isVariable {
			add(g.last.file(u, services))
			continue
		}
		for _, environment := range environments {
			value, found := environment[variable]
			add(value, found)
		}
	}
	return distinct(earlier)
}
