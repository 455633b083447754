package kube

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"dekube/pkg/manifest"
)

// Projection is the content of a volume that the kubelet fills with files. Pods share one where
// they can.
type Projection struct {
	// Name is that of the ConfigMap or Secret or, for other volumes, of the workload and the volume.
	Name string
	// Secret is set if any file comes from a Secret.
	Secret bool
	// Files are sorted by path, and have had the replacements applied.
	Files []File

	mentions mentions
}

// File is one file of a Projection.
type File struct {
	Path string
	Data []byte
	Mode fs.FileMode
	// User owns the file.
	User int64
}

const defaultMode = 0o644

type projectionKey struct {
	objectKey
	secret bool
	mode   int32
}

func (b *builder) project(pod *Pod, volume *corev1.Volume) (*Projection, error) {
	// The common case, a whole object, is projected once for all the pods that mount it.
	var key projectionKey
	switch c, s := volume.ConfigMap, volume.Secret; {
	case c != nil && len(c.Items) == 0 && c.DefaultUser == nil:
		key = projectionKey{objectKey{pod.Namespace, c.Name}, false, ptr.Deref(c.DefaultMode, defaultMode)}
	case s != nil && len(s.Items) == 0 && s.DefaultUser == nil:
		key = projectionKey{objectKey{pod.Namespace, s.SecretName}, true, ptr.Deref(s.DefaultMode, defaultMode)}
	}
	if len(pod.Workload.Hooks) > 0 { // A hook may find another object of that name.
		key = projectionKey{}
	}
	if shared := b.projections[key]; shared != nil {
		return shared, nil
	}
	name, source := asProjected(volume)
	p := projector{builder: b, pod: pod, field: "volumes[" + volume.Name + "]", source: source, files: map[string]File{}}
	for _, part := range source.Sources {
		if err := p.add(part); err != nil {
			return nil, err
		}
	}
	if name == "" || p.absent {
		name = pod.Workload.Name + "_" + volume.Name
	}
	projection, err := p.finish(name)
	if err == nil && key.name != "" && !p.absent {
		b.projections[key] = projection
	}
	return projection, err
}

// asProjected words each kind of volume as the projected volume that it equals, and names the one
// object that it shows, if there is one.
func asProjected(v *corev1.Volume) (name string, source *corev1.ProjectedVolumeSource) {
	one := func(part corev1.VolumeProjection, mode *int32, user *int64) *corev1.ProjectedVolumeSource {
		return &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{part}, DefaultMode: mode, DefaultUser: user}
	}
	switch c, s, d := v.ConfigMap, v.Secret, v.DownwardAPI; {
	case c != nil:
		part := &corev1.ConfigMapProjection{LocalObjectReference: c.LocalObjectReference, Items: c.Items, Optional: c.Optional}
		return c.Name, one(corev1.VolumeProjection{ConfigMap: part}, c.DefaultMode, c.DefaultUser)
	case s != nil:
		part := &corev1.SecretProjection{LocalObjectReference: corev1.LocalObjectReference{Name: s.SecretName}, Items: s.Items, Optional: s.Optional}
		return s.SecretName, one(corev1.VolumeProjection{Secret: part}, s.DefaultMode, s.DefaultUser)
	case d != nil:
		return "", one(corev1.VolumeProjection{DownwardAPI: &corev1.DownwardAPIProjection{Items: d.Items}}, d.DefaultMode, d.DefaultUser)
	}
	return "", v.Projected
}

// projector gathers the files of one volume. A later source wins a path.
type projector struct {
	*builder
	pod    *Pod
	field  string
	source *corev1.ProjectedVolumeSource
	files  map[string]File
	secret bool
	// absent is set if an optional object is not in the input.
	absent bool
}

func (p *projector) add(part corev1.VolumeProjection) error {
	switch {
	case part.ServiceAccountToken != nil:
		return p.addToken(part.ServiceAccountToken)
	case part.ConfigMap != nil && part.ConfigMap.Name == RootCAName:
		return p.addRootCA(part.ConfigMap)
	case part.ConfigMap != nil:
		ref := part.ConfigMap
		source := p.Objects.ConfigMap(p.pod.Namespace, ref.Name)
		if source == nil {
			p.absent = true
			return missing(p.field, "ConfigMap", ref.Name, ref.Optional)
		}
		data := make(map[string][]byte, len(source.Data)+len(source.BinaryData))
		maps.Copy(data, source.BinaryData)
		for key, text := range source.Data {
			data[key] = []byte(text)
		}
		return p.addKeys("ConfigMap", ref.Name, data, ref.Items, ref.Optional)
	case part.Secret != nil:
		ref := part.Secret
		source := p.Objects.Secret(p.pod.Namespace, ref.Name)
		if source == nil {
			p.absent = true
			return missing(p.field, "Secret", ref.Name, ref.Optional)
		}
		p.secret = true
		return p.addKeys("Secret", ref.Name, source.Data, ref.Items, ref.Optional)
	case part.DownwardAPI != nil:
		for _, item := range part.DownwardAPI.Items {
			if err := p.addDownward(item); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *projector) addKeys(kind, name string, data map[string][]byte, items []corev1.KeyToPath, optional *bool) error {
	if len(items) == 0 {
		for key := range data {
			items = append(items, corev1.KeyToPath{Key: key, Path: key})
		}
	}
	for _, item := range items {
		content, present := data[item.Key]
		if !present {
			if err := missingKey(p.field, kind, name, item.Key, optional); err != nil {
				return err
			}
			continue
		}
		if len(p.Replacements) > 0 && IsText(content) {
			text, secret := p.Replacements.Apply(string(content))
			content, p.secret = []byte(text), p.secret || secret
		}
		if err := p.addFile(item.Path, content, item.Mode, item.User); err != nil {
			return err
		}
	}
	return nil
}

// IsText tells whether a file's content is text, which replacements may edit.
func IsText(data []byte) bool { return utf8.Valid(data) && !slices.Contains(data, 0) }

func (p *projector) addDownward(item corev1.DownwardAPIVolumeFile) (err error) {
	var text string
	switch {
	case item.FieldRef != nil:
		text, err = p.fieldValue(p.pod, p.field, item.FieldRef.FieldPath)
	case item.ResourceFieldRef != nil:
		text, err = p.resourceValue(p.pod, nil, p.field, item.ResourceFieldRef)
	}
	if err != nil {
		return err
	}
	return p.addFile(item.Path, []byte(text), item.Mode, item.User)
}

func (p *projector) addFile(name string, data []byte, mode *int32, user *int64) error {
	clean := path.Clean(name)
	if !manifest.IsLocalPath(name) || clean == "." || strings.HasPrefix(clean, "..") {
		return cannot(p.field, "the path %q must be relative, and neither contain nor start with ..", name)
	}
	bits := ptr.Deref(cmp.Or(mode, p.source.DefaultMode), defaultMode)
	if bits < 0 || bits > 0o777 {
		return cannot(p.field, "the mode %d is over 0777: write octal with a leading 0, as in 0644", bits)
	}
	p.files[clean] = File{Path: clean, Data: data, Mode: fs.FileMode(bits), User: ptr.Deref(cmp.Or(user, p.source.DefaultUser), 0)}
	return p.spend(len(clean) + len(data))
}

func (p *projector) finish(name string) (*Projection, error) {
	projection := &Projection{Name: name, Secret: p.secret}
	for _, name := range slices.Sorted(maps.Keys(p.files)) {
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			if _, isFile := p.files[folder]; isFile {
				return nil, cannot(p.field, "the path %q is both a file and a folder", folder)
			}
		}
		projection.Files = append(projection.Files, p.files[name])
		projection.mentions.scan(string(p.files[name].Data))
	}
	slices.Sort(projection.mentions.variables)
	projection.mentions.variables = slices.Compact(projection.mentions.variables)
	return projection, nil
}
