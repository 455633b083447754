// Package model models the Compose project that a conversion builds, and renders it as files.
package model

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"dekube/pkg/kube"
)

// The folders of the output that hold generated files.
const (
	ConfigMapsFolder = "configmaps"
	// SecretsFolder is closed to other users of the machine, and hidden from git. Targets and transforms
	// know it by this name, and Project.MoveSecrets then gives it the one in dekube.yaml.
	SecretsFolder = "secrets"
	// SupportFolder holds the scripts and settings of helper services.
	SupportFolder = ".dekube"
	// StateFolder is as private as SecretsFolder.
	StateFolder = ".dekube/state"
)

// ToolsPath is where a container finds busybox and our scripts. Our other mounts start with it too.
const ToolsPath = "/.dekube"

// ScratchPrefix starts the name of a volume that does not outlive its pod, so that it has no name
// that a user would give to data.
const ScratchPrefix = "emptydir."

// VolumeName gives the name on the engine of the volume that a project has under a key.
func VolumeName(project, key string, settings map[string]any) string {
	name, _ := settings["name"].(string)
	if settings["external"] == true {
		return cmp.Or(name, key)
	}
	return cmp.Or(name, project+"_"+key)
}

// Project is a Compose project with the files that it mounts.
type Project struct {
	Name string
	// File is the name of the Compose file.
	File string
	// SecretsFolder is where the private files are.
	SecretsFolder string
	Services      map[string]*Service
	// Volumes holds the settings of each named volume. They may be nil.
	Volumes  map[string]map[string]any
	Networks map[string]*Network
	// Version is set for a stack, whose file has that in place of a name, and has configs and secrets.
	Version          string
	Configs, Secrets map[string]FileSource
	// Files holds generated files by their slash-separated path in the output folder.
	Files map[string]File
	// DataFolders are the sources of bind mounts that hold users' data. The writer makes those
	// that are missing, and never changes or removes one.
	DataFolders []string
	// ScratchFolders are the sources of bind mounts that sandboxes make, fill and clear.
	ScratchFolders []string
	// Names holds the names that no helper may have.
	Names kube.Names

	hostPorts map[hostPort]bool
}

// Network is a top-level network.
type Network struct {
	Name     string `yaml:"name"`
	External bool   `yaml:"external"`
	Internal bool   `yaml:"internal"`
	IPAM     *IPAM  `yaml:"ipam"`
}

// IPAM declares a network's addresses.
type IPAM struct {
	Config []Subnet `yaml:"config"`
}

// Subnet is one range of addresses. Docker hands out only those in IPRange.
type Subnet struct {
	Subnet  string `yaml:"subnet"`
	IPRange string `yaml:"ip_range"`
	Gateway string `yaml:"gateway"`
}

// File is a generated file, or an empty folder if its mode has fs.ModeDir.
type File struct {
	Data []byte
	Mode fs.FileMode
}

// NewProject returns an empty project.
func NewProject(name, file string) *Project {
	return &Project{
		Name:          name,
		File:          file,
		SecretsFolder: SecretsFolder,
		Services:      map[string]*Service{},
		Volumes:       map[string]map[string]any{},
		Networks:      map[string]*Network{},
		hostPorts:     map[hostPort]bool{},
		Files:         map[string]File{},
	}
}

// TakenNames holds the names of the services.
func (p *Project) TakenNames() (names kube.Names) {
	for name := range p.Services {
		names.Reserve(name)
	}
	return names
}

// Add adds a helper under the wanted name, or with a suffix if that is taken. It returns the name.
func (p *Project) Add(want string, service *Service) string {
	name := p.Names.Claim(want, "dekube")
	for p.Services[name] != nil {
		name = p.Names.Claim(want, "dekube")
	}
	p.Services[name] = service
	return name
}

// Compose gives the start of a Docker Compose command for the project, run in its folder.
func (p *Project) Compose() string {
	if p.File == "compose.yml" || p.File == "compose.yaml" {
		return "docker compose"
	}
	return "docker compose -f " + ShellWord(p.File)
}

// ServiceNames lists the services in order.
func (p *Project) ServiceNames() []string { return slices.Sorted(maps.Keys(p.Services)) }

// NetworkOwner gives the service whose network another joins, or nil.
func (p *Project) NetworkOwner(s *Service) *Service {
	if name, joins := strings.CutPrefix(s.NetworkMode, "service:"); joins {
		return p.Services[name]
	}
	return nil
}

// Network returns a top-level network, and declares it if need be.
func (p *Project) Network(name string) *Network {
	if p.Networks[name] == nil {
		p.Networks[name] = &Network{}
	}
	return p.Networks[name]
}

// AddFile adds a file that anyone who can reach it may read, and returns its source for a mount.
func (p *Project) AddFile(path string, data []byte) (source string) {
	p.Files[path] = File{Data: data, Mode: 0o644}
	return "./" + path
}

// IsPrivate tells whether a file is in a folder that other users and git do not see.
func (p *Project) IsPrivate(name string) bool { return strings.HasPrefix(name, p.SecretsFolder+"/") }

// MoveSecrets renames the folder of private files, in the mounts too.
func (p *Project) MoveSecrets(folder string) {
	if folder == p.SecretsFolder {
		return
	}
	files, ours := map[string]File{}, map[string]bool{}
	for name, file := range p.Files {
		if p.IsPrivate(name) {
			for above := name; above != p.SecretsFolder; above = path.Dir(above) {
				ours["./"+above] = true
			}
			name = folder + name[len(p.SecretsFolder):]
		}
		files[name] = file
	}
	move := func(source *string) {
		if ours[*source] {
			*source = "./" + folder + (*source)[len("./"+p.SecretsFolder):]
		}
	}
	for _, service := range p.Services {
		for i := range service.Volumes {
			move(&service.Volumes[i].Source)
		}
		for i := range service.Configs {
			move(&service.Configs[i].Source)
		}
	}
	p.Files, p.SecretsFolder = files, folder
}

// FilesUnder lists the files at a path, or below it, given the sorted paths of all.
func (p *Project) FilesUnder(paths []string, source string) (found []string) {
	if file, ok := p.Files[source]; ok && !file.Mode.IsDir() {
		return []string{source}
	}
	start, _ := slices.BinarySearch(paths, source+"/")
	for _, file := range paths[start:] {
		if !strings.HasPrefix(file, source+"/") {
			break
		}
		if !p.Files[file].Mode.IsDir() {
			found = append(found, file)
		}
	}
	return found
}
