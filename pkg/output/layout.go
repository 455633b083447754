package output

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"

	"dekube/pkg/config"
	"dekube/pkg/model"
)

// usualComposeFiles are those that a bare `docker compose` reads.
var usualComposeFiles = []string{
	"compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml",
	"compose.override.yml", "compose.override.yaml", "docker-compose.override.yml", "docker-compose.override.yaml",
}

// PickLayout chooses, for a first run, names that keep clear of the user's own files. It leaves a
// field empty where the usual name is free.
func (f *Folder) PickLayout() (picked config.Layout) {
	free := func(taken func(string) bool, usual, prefix, suffix string) string {
		name := prefix + suffix
		for n := 2; taken(name); n++ {
			name = prefix + "-" + strconv.Itoa(n) + suffix
		}
		if !taken(usual) {
			return ""
		}
		return name
	}
	usual := config.Default()
	picked.VolumeRoot = free(f.IsForeign, usual.VolumeRoot, "./dekube-data", "")
	picked.SecretsRoot = free(f.IsForeign, usual.SecretsRoot, "./dekube-secrets", "")
	picked.ComposeFile = free(func(name string) bool {
		return f.isUsersComposeFile(name) || name == usual.ComposeFile && slices.ContainsFunc(usualComposeFiles, f.isUsersComposeFile)
	}, usual.ComposeFile, "compose.dekube", ".yml")
	if hasOurComposeFile(f.path(usual.ComposeFile)) {
		picked.ComposeFile = ""
	}
	return picked
}

// IsForeign tells whether something is at a path that is not one of our private folders.
func (f *Folder) IsForeign(folder string) bool {
	_, err := os.Lstat(f.source(folder))
	mark, _ := os.ReadFile(f.source(folder + "/.gitignore"))
	return err == nil && string(mark) != ignoreAll
}

// wasPrivate tells whether a file is in a folder of secrets that an earlier run has made.
func (f *Folder) wasPrivate(name string) bool {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if slices.Contains(f.ledger.Files[folder+"/.gitignore"], digest(model.File{Data: []byte(ignoreAll)})) {
			return true
		}
	}
	return false
}

func (f *Folder) isUsersComposeFile(name string) bool {
	_, err := os.Lstat(f.path(name))
	return err == nil && !hasOurComposeFile(f.path(name))
}

var composeVariable = regexp.MustCompile(`(?m)^\s*(?:export\s+)?COMPOSE_(FILE|PROJECT_NAME)\s*[=:]`)

// ComposeFlags gives what Compose must be told in this folder to reach the project, and nothing of
// the user's own.
func (f *Folder) ComposeFlags(project *model.Project) (flags []string) {
	variables, _ := os.ReadFile(f.path(".env"))
	found := composeVariable.FindAll(variables, -1)
	if len(found) > 0 || !slices.Contains(usualComposeFiles[:2], project.File) ||
		slices.ContainsFunc(usualComposeFiles, func(name string) bool { return name != project.File && f.isUsersComposeFile(name) }) {
		flags = append(flags, "-f", project.File)
	}
	if bytes.Contains(bytes.Join(found, nil), []byte("PROJECT_NAME")) {
		flags = append(flags, "-p", project.Name)
	}
	return flags
}

// checkSecretsFolder refuses one that has come to hold the user's own files since the first run.
func (p *Plan) checkSecretsFolder(files map[string]model.File) error {
	f, folder := p.folder, p.content.SecretsFolder
	if _, needed := files[folder+"/.gitignore"]; !needed || f.ledger.Files[folder+"/.gitignore"] != nil || !f.IsForeign(folder) {
		return nil
	}
	if _, err := f.inspect(folder + "/.gitignore"); err != nil {
		return err
	}
	if f.onlyOursBelow(folder) != nil {
		return fmt.Errorf("%s holds files of yours, and dekube would hide it from git and other users: set secrets_root to another folder in %s", f.path(folder), config.FileName)
	}
	return nil
}
