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
)

// Folder is where an export saves its objects as manifests.
type Folder struct {
	Path string
	// Force overwrites files that are not ours, or were edited.
	Force bool

	files map[string][]byte
}

// fileOf gives the file for an object. A RoleBinding has none: without its role it would mean nothing,
// or something else.
func fileOf(o *manifest.Object) string {
	switch {
	case o.Is(bindingKind.Kind):
		return ""
	case o.Is(secretKind.Kind):
		return secretsFile
	case slices.ContainsFunc([]string{configMapKind.Kind, claimKind.Kind, accountKind.Kind}, o.Is):
		return settingsFile
	case slices.ContainsFunc([]string{serviceKind.Kind, ingressKind.Kind, endpointsKind.Kind, endpointSliceKind.Kind}, o.Is), o.Group() == gatewayGroup:
		return networkFile
	}
	return workloadsFile
}

// plan prepares the files, and checks that nothing of the user's is in their way.
func (f *Folder) plan(objects []*manifest.Object) error {
	f.files = map[string][]byte{namespacesFile: nil, secretsFile: nil, settingsFile: nil, networkFile: nil, workloadsFile: nil}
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
		if name := fileOf(o); name != "" {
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
	return nil
}

// signed puts a line before the content by which a later export knows that it may replace the file.
func signed(content []byte) []byte {
	return fmt.Appendf(nil, "# Exported by dekube (%.8x).\n%s", sha256.Sum256(content), content)
}

func (f *Folder) note() string {
	note := "The manifests are in " + f.Path
	if f.files[secretsFile] != nil {
		note += ", with the Secrets in " + secretsFile + ": keep that file out of git"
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
	if secrets := f.files[secretsFile]; secrets != nil {
		files[secretsFile] = model.File{Data: signed(secrets), Mode: 0o600}
		if _, err := os.Lstat(filepath.Join(f.Path, ".gitignore")); err != nil {
			files[".gitignore"] = model.File{Data: []byte("/" + secretsFile + "\n"), Mode: 0o644}
		}
	}
	return files
}
