package cli

import (
	"context"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"dekube/pkg/mirror"
)

// folderOrigins names the folders that -f reads, and remembers each answer.
type folderOrigins map[string]mirror.Origin

// of returns the origin of a folder, or of the one that holds a file. A pipe belongs to the current folder.
func (f folderOrigins) of(ctx context.Context, file string) mirror.Origin {
	folder := "."
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		folder = file
	} else if err == nil && info.Mode().IsRegular() && !strings.HasPrefix(file, "/dev/") {
		folder = filepath.Dir(file)
	}
	if f[folder] == "" {
		f[folder] = mirror.Folder(folderName(ctx, folder))
	}
	return f[folder]
}

// folderName is the same in every clone of a git repository, so that colleagues and CI share their copies.
// Any other folder goes by its absolute path.
func folderName(ctx context.Context, folder string) string {
	git := func(args ...string) string {
		out, _ := exec.CommandContext(ctx, "git", append([]string{"-C", folder}, args...)...).Output() // There may be no git, or no repository.
		return strings.TrimSpace(string(out))
	}
	remote := git("config", "--local", "--get", "remote.origin.url")
	if remote == "" {
		return realPath(folder)
	}
	return path.Join(repositoryName(remote), git("rev-parse", "--show-prefix"))
}

// repositoryName gives OWNER/NAME, which is the same over SSH and HTTPS, and holds no credentials.
func repositoryName(remote string) string {
	if filepath.IsAbs(remote) {
		return realPath(remote)
	}
	remote = strings.TrimSuffix(strings.TrimRight(remote, "/"), ".git")
	words := strings.FieldsFunc(strings.ToLower(remote), func(r rune) bool { return strings.ContainsRune("/:@", r) })
	return path.Join(words[max(0, len(words)-2):]...)
}

func realPath(folder string) string {
	if absolute, err := filepath.Abs(folder); err == nil {
		folder = absolute
	}
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		folder = resolved
	}
	return filepath.ToSlash(folder)
}
