package container

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"dekube/pkg/kube"
)

// Tmpfs gives the settings of a volume in memory. It keeps its content while the sandbox has it mounted.
func Tmpfs(mode int32, group int64, limit *resource.Quantity) map[string]any {
	options := fmt.Sprintf("mode=%o,gid=%d", mode, group)
	if limit != nil && limit.Sign() > 0 {
		options += ",size=" + byteSize(limit.Value())
	}
	return map[string]any{"driver_opts": map[string]string{"type": "tmpfs", "device": "tmpfs", "o": options}}
}

// Overlap tells whether one mounted part of a volume lies inside another.
func Overlap(mounts []kube.Mount) bool {
	parts := map[string]bool{}
	for _, m := range mounts {
		parts[path.Clean("/"+m.SubPath)] = true
	}
	for part := range parts {
		for part != "/" {
			if part = path.Dir(part); parts[part] {
				return true
			}
		}
	}
	return false
}

// PartName turns a path into a piece of a name, which no other path gives.
func PartName(p string) string {
	const plain, longest = "abcdefghijklmnopqrstuvwxyz0123456789-./", 80
	name := strings.Map(func(r rune) rune {
		if r == '/' || !strings.ContainsRune(plain, r) {
			return '_'
		}
		return r
	}, p)
	if strings.Trim(p, plain) != "" || len(name) > longest {
		return name[:min(len(name), longest)] + "__" + kube.Hash(8, p)
	}
	return name
}

// IsHostFolder tells whether a folder can stand in for a hostPath.
func IsHostFolder(source *corev1.HostPathVolumeSource) bool {
	switch ptr.Deref(source.Type, corev1.HostPathUnset) {
	case corev1.HostPathDirectory, corev1.HostPathDirectoryOrCreate:
		return true
	case corev1.HostPathUnset:
		// A folder cannot be mounted over the file that images have at these paths.
		files := []string{"/etc/localtime", "/etc/timezone", "/etc/machine-id", "/etc/hosts", "/etc/hostname", "/etc/resolv.conf", "/etc/passwd", "/etc/group", "/etc/os-release"}
		return !slices.Contains(files, source.Path) && !strings.HasSuffix(source.Path, ".sock")
	}
	return false
}
