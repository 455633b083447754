package cluster

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"dekube/pkg/manifest"
	"dekube/pkg/model"
)

// The files of a Folder. `kubectl apply` takes them in this order, so what a pod needs is there first.
const (
	namespacesFile = "1-namespaces.yaml"
	secretsFile    = "2-secrets.yaml"
	settingsFile   = "3-settings.yaml"
	networkFile    = "4-network.yaml"
	workloadsFile  = "5-workloads.yaml"
	// privateFile has the routes and workloads into which a Secret's value was copied.
	privateFile = "6-private.yaml"
)

const ignoreFile = ".gitignore"

var privateFiles = []string{secretsFile, privateFile}

// Folder is where an export saves its objects as manifests.
type Folder struct {
	Path string
	// Force overwrites files that are not ours, or were edited.
	Force bool

	files map[string][]byte
	// ignore is what the folder's .gitignore must become, if it has to change.
	ignore []byte
}

// fileOf gives the file for an object. Roles and bindings have none: applying a file should grant nobody rights.
func fileOf(o *manifest.Object, private bool) string {
	isSetting := slices.ContainsFunc([]string{configMapKind.Kind, claimKind.Kind, accountKind.Kind}, o.Is)
	switch {
	case o.Group() == roleBindings.Group:
		return ""
	case o.Is(secretKind.Kind), private && isSetting:
		return secretsFile
	case private:
		return privateFile
	case isSetting:
		return settingsFile
	case slices.ContainsFunc([]string{serviceKind.Kind, ingressKind.Kind, endpointsKind.Kind, endpointSliceKind.Kind}, o.Is), o.Group() == gatewayGroup:
		return networkFile
	}
	return workloadsFile
}

// plan prepares the files, and checks that nothing of the user's is in their way.
func (f *Folder) plan(objects []*manifest.Object) error {
	f.files = map[string][]byte{namespacesFile: nil, secretsFile: nil, settingsFile: nil, networkFile: nil, workloadsFile: nil, privateFile: nil}
	secrets, err := indexSecrets(objects)
	if err != nil {
		return err
	}
	last := ""
	for _, o := range slices.SortedFunc(slices.Values(objects), func(a, b *manifest.Object) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	}) {
		if o.Namespace != last {
			last = o.Namespace
			f.files[namespacesFile] = fmt.Appendf(f.files[namespacesFile], "---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: %q\n", last)
		}
		// JSON is not quite YAML, so the object is decoded first.
		var value any
		if err := o.Decode(&value); err != nil {
			return err
		}
		text, err := yaml.Marshal(value)
		if err != nil {
			return fmt.Errorf("%s: %w", o.Subject(), err)
		}
		private, err := secrets.copiedTo(o)
		if err != nil {
			return err
		}
		if name := fileOf(o, private); name != "" {
			f.files[name] = append(append(f.files[name], "---\n"...), text...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.files)) {
		path := filepath.Join(f.Path, name)
		present, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("--save-manifests: %w: name a folder that you may write to", err)
		}
		if _, content, _ := bytes.Cut(present, []byte("\n")); err == nil && !f.Force && !bytes.Equal(present, signed(content)) {
			return fmt.Errorf("%s was edited, or is not from an export: move it away, or overwrite it with --force", path)
		}
	}
	return f.planIgnore()
}

// private lists the files that hold a Secret's value.
func (f *Folder) private() []string {
	return slices.DeleteFunc(slices.Clone(privateFiles), func(name string) bool { return f.files[name] == nil })
}

// planIgnore adds the private files to the end of the folder's .gitignore, where no line can undo it.
func (f *Folder) planIgnore() error {
	f.ignore = nil
	if len(f.private()) == 0 {
		return nil
	}
	path := filepath.Join(f.Path, ignoreFile)
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file, so git would not read it, and would take the Secrets: replace it, or give --save-manifests another folder", path)
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("--save-manifests: %w: name a folder that you may write to", err)
	}
	ignored := map[string]bool{}
	for line := range strings.Lines(string(text)) {
		if ignored[strings.TrimRight(line, "\r\n")] = true; line[0] == '!' {
			clear(ignored)
		}
	}
	for _, name := range f.private() {
		if !ignored["/"+name] {
			if len(text) > 0 && text[len(text)-1] != '\n' {
				text = append(text, '\n')
			}
			text = append(text, "/"+name+"\n"...)
			f.ignore = text
		}
	}
	return nil
}

// signed puts a line before the content by which a later export knows that it may replace the file.
func signed(content []byte) []byte {
	return fmt.Appendf(nil, "# Exported by dekube (%.8x).\n%s", sha256.Sum256(content), content)
}

func (f *Folder) note() string {
	note := "The manifests are in " + f.Path
	if private := f.private(); len(private) > 0 {
		note += ", with the values of Secrets in " + strings.Join(private, " and ") + ", which git ignores"
	}
	return note + "."
}

// Files gives what the folder should hold after the last Read, where a file without data is one to
// remove. It gives nothing after a dry run.
func (f *Folder) Files() map[string]model.File {
	files := map[string]model.File{}
	for name, content := range f.files {
		if files[name] = (model.File{}); content != nil {
			files[name] = model.File{Data: signed(content), Mode: 0o644}
		}
	}
	for _, name := range f.private() {
		files[name] = model.File{Data: files[name].Data, Mode: 0o600}
	}
	if f.ignore != nil {
		files[ignoreFile] = model.File{Data: f.ignore, Mode: 0o644}
	}
	return files
}
