package extension

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"go.starlark.net/starlark"

	"dekube/pkg/extension/script"
	"dekube/pkg/kube"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/report"
)

var tooLate = report.Code{
	ID: "extension-too-late", Severity: report.Warning,
	Title:  "A transform changes a key of a ConfigMap or Secret that pods have read already, and no mounted file follows",
	Remedy: "Change the services' environment or ctx.files in the transform, or change the object in a converter.",
}

func (s *session) showFiles() (starlark.Value, error) {
	var names []string
	for _, name := range sortedKeys(s.Project.Files) {
		if !s.Project.Files[name].Mode.IsDir() {
			names = append(names, name)
		}
	}
	return script.NewTable(names, func(name string) starlark.Value {
		text := string(s.Project.Files[name].Data)
		if s.Project.IsPrivate(name) {
			s.secrets.expose(text)
		}
		return starlark.String(text)
	}), nil
}

func (s *session) readFiles() error {
	table, shown := s.shown["files"].(*script.Table)
	if !shown {
		return nil
	}
	changes, err := table.Touched()
	if err != nil {
		return fmt.Errorf("ctx.files: %w", err)
	}
	for _, change := range changes {
		text, isText := script.Text(change.Value)
		switch {
		case change.Value == nil:
			delete(s.Project.Files, change.Key)
		case !isText:
			err = fmt.Errorf("got %s, want a string", change.Value.Type())
		default:
			err = s.writeFile(change.Key, text)
		}
		if err != nil {
			return fmt.Errorf("ctx.files[%q]: %w", change.Key, err)
		}
	}
	return nil
}

func (s *session) writeFile(name, text string) error {
	file, exists := s.Project.Files[name]
	if exists && string(file.Data) == text {
		return nil
	}
	if _, err := s.reader.Plain(starlark.String(text)); err != nil {
		return err
	}
	top, rest, _ := strings.Cut(name, "/")
	switch {
	case exists:
	// Names that start with a dot or an underscore are the program's own.
	case top != model.ConfigMapsFolder && top != model.SecretsFolder, path.Clean(name) != name, !manifest.IsLocalPath(name),
		rest == "", rest[0] == '.', rest[0] == '_':
		return errors.New("a new file needs a plain path in configmaps/ or secrets/, such as configmaps/web/extra.conf")
	}
	if !s.Project.IsPrivate(name) && s.secrets.holdsLong(text, string(file.Data)) {
		return errors.New("it would hold a value from a Secret: write it under secrets/, and mount that")
	}
	s.Project.Files[name] = model.File{Data: []byte(text), Mode: cmp.Or(file.Mode, 0o644)}
	return nil
}

// updateMounted carries a late change of a ConfigMap or Secret into the folder that pods mount.
func (s *session) updateMounted(old, now *manifest.Object) error {
	if old == nil || s.Cluster == nil || len(s.Cluster.Pods) == 0 {
		return nil
	}
	before, after := old.Data(), now.Data()
	folder := ""
	for _, top := range []string{model.ConfigMapsFolder, model.SecretsFolder} {
		for key, data := range before {
			if file, ok := s.Project.Files[top+"/"+old.Name+"/"+key]; ok && bytes.Equal(file.Data, s.replaced(data)) {
				folder = top + "/" + old.Name + "/"
			}
		}
	}
	for key := range before {
		if _, kept := after[key]; !kept && folder != "" {
			delete(s.Project.Files, folder+key)
		}
	}
	for _, key := range sortedKeys(after) {
		if data, had := before[key]; had && bytes.Equal(data, after[key]) {
			continue
		}
		if folder == "" {
			s.Report.Add(tooLate, old.Subject(), "data."+key, "in %s", s.extension.File)
		} else if err := s.writeFile(folder+key, string(s.replaced(after[key]))); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) replaced(data []byte) []byte {
	if kube.IsText(data) {
		text, _ := s.replacements().Apply(string(data))
		return []byte(text)
	}
	return data
}

// provideFiles writes the folder of a ConfigMap or Secret that a script mounts by its usual path.
func (s *session) provideFiles(source string) error {
	parts := strings.Split(path.Clean(source), "/")
	kind := map[string]string{model.ConfigMapsFolder: "ConfigMap", model.SecretsFolder: "Secret"}[parts[0]]
	if kind == "" || len(parts) < 2 {
		return nil
	}
	for _, namespace := range s.namespaces() {
		o := s.Objects.Get(kind, namespace, parts[1])
		if o == nil {
			continue
		}
		data := o.Data()
		for _, key := range sortedKeys(data) {
			name := path.Join(parts[0], o.Name, key)
			if _, exists := s.Project.Files[name]; !exists {
				if err := s.writeFile(name, string(s.replaced(data[key]))); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
		}
	}
	return nil
}
