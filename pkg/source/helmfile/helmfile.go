// Package helmfile renders releases through the user's own helmfile program.
package helmfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"dekube/pkg/manifest"
	"dekube/pkg/source"
	"dekube/pkg/source/generated"
)

// Source renders the helmfile in a folder.
type Source struct{ Dir, Environment string }

func (s Source) Read(ctx context.Context, env source.Env) (*source.Input, error) {
	if info, err := os.Stat(s.Dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("--helmfile-dir %s: no such folder: name the one that holds helmfile.yaml", s.Dir)
	}
	first, err := s.render(ctx)
	if err != nil {
		return nil, err
	}
	// Helm runs outside this process, so only a second rendering can show what the charts generate.
	second, err := s.render(ctx, "--skip-deps")
	if err != nil {
		return nil, err
	}
	objects, err := generated.Keep(env, first, second)
	return &source.Input{Objects: objects, Name: source.FolderName(s.Dir)}, err
}

// releaseFolder tells helmfile where to put each release. Charts often leave the namespace off their
// objects, so only this path has it. The prefix keeps the folder when the release names none.
const releaseFolder = "{{ .OutputDir }}/in-{{ .Release.Namespace }}/{{ .Release.Name }}"

func (s Source) render(ctx context.Context, flags ...string) ([]*manifest.Object, error) {
	folder, err := os.MkdirTemp("", "dekube-helmfile-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	args := append([]string{"template", "--output-dir", folder, "--output-dir-template", releaseFolder}, flags...)
	if s.Environment != "" {
		args = append(args, "--environment", s.Environment)
	}
	var messages bytes.Buffer
	program := exec.CommandContext(ctx, "helmfile", args...)
	program.Dir, program.Stderr = s.Dir, &messages
	// An interrupt lets helmfile remove the values that it has decrypted.
	program.Cancel, program.WaitDelay = func() error { return program.Process.Signal(os.Interrupt) }, 5*time.Second
	switch err := program.Run(); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("--helmfile-dir needs the helmfile program: install it, and put it on PATH")
	case err != nil:
		return nil, fmt.Errorf("`helmfile template` failed in %s (%w): run it there to see all that it says\n%s", s.Dir, err, gist(messages.String()))
	}
	return readReleases(folder)
}

// gist keeps the cause from helmfile's report of a failed command. The rest of that report repeats
// the command's arguments, among them the values that it sets.
func gist(messages string) string {
	if _, output, found := strings.Cut(messages, "\nSTDERR:\n"); found {
		messages, _, _ = strings.Cut(output, "\nCOMBINED OUTPUT:")
	} else if before, _, found := strings.Cut(messages, "\nARGS:\n"); found {
		messages = before
	}
	return strings.TrimSpace(messages)
}

func readReleases(folder string) (all []*manifest.Object, err error) {
	rendered := os.DirFS(folder)
	err = fs.WalkDir(rendered, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(rendered, path)
		if err != nil {
			return err
		}
		namespace, template, _ := strings.Cut(strings.TrimPrefix(path, "in-"), "/")
		objects, err := source.ReadRendered(text, filepath.FromSlash(template))
		for _, o := range objects {
			o.SetNamespace(namespace)
		}
		all = append(all, objects...)
		return err
	})
	return all, err
}
