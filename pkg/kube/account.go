package kube

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Issuer gives what a pod needs to call the API server.
type Issuer interface {
	CA() ([]byte, error)
	Token(namespace, account string) ([]byte, error)
}

const (
	accountFolder = "/var/run/secrets/kubernetes.io/serviceaccount"
	// RootCAName is the ConfigMap that holds the cluster's certificate in every namespace.
	RootCAName = "kube-root-ca.crt"
)

// accountVolume is the one that the API server adds to pods.
var accountVolume = corev1.Volume{Name: "kube-api-access", VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
	Sources: []corev1.VolumeProjection{
		{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token"}},
		{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: corev1.LocalObjectReference{Name: RootCAName}}},
		{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{
			{Path: "namespace", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.namespace"}},
		}}},
	},
}}}

func (b *builder) mountsToken(pod *Pod) bool {
	wanted := pod.Spec.AutomountServiceAccountToken
	if o := b.Objects.Get("ServiceAccount", pod.Namespace, pod.ServiceAccount()); o != nil {
		if account, ok := o.Value.(*corev1.ServiceAccount); ok {
			wanted = cmp.Or(wanted, account.AutomountServiceAccountToken)
		}
	}
	return ptr.Deref(wanted, true)
}

// hasToken also counts a token that the pod projects itself.
func (b *builder) hasToken(pod *Pod) bool {
	return b.mountsToken(pod) || slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.Projected != nil && slices.ContainsFunc(v.Projected.Sources, func(s corev1.VolumeProjection) bool { return s.ServiceAccountToken != nil })
	})
}

// mountAccount gives a container its service account's folder, unless it declines it or has its own.
func (b *builder) mountAccount(pod *Pod, c *Container) (err error) {
	if !b.mountsToken(pod) || slices.ContainsFunc(c.Mounts, func(m Mount) bool { return m.Path == accountFolder }) {
		return nil
	}
	if pod.account == nil {
		key := objectKey{pod.Namespace, pod.ServiceAccount()}
		if b.accounts[key] == nil {
			if b.accounts[key], err = b.project(pod, &accountVolume); err != nil {
				return err
			}
			b.accounts[key].Name = "serviceaccount_" + Hostname(key.namespace+"-"+key.name)
		}
		pod.account = &Volume{Name: accountVolume.Name, Files: b.accounts[key]}
		pod.Volumes = append(pod.Volumes, pod.account)
	}
	c.Mounts = append(c.Mounts, Mount{Volume: pod.account, Path: accountFolder, ReadOnly: true})
	return nil
}

// addToken and addRootCA make the volume private, since each copy of a project has its own authority.
func (p *projector) addToken(ref *corev1.ServiceAccountTokenProjection) error {
	token, err := p.Issuer.Token(p.pod.Namespace, p.pod.ServiceAccount())
	if p.secret = true; err != nil {
		return err
	}
	return p.addFile(ref.Path, token, nil, nil)
}

func (p *projector) addRootCA(ref *corev1.ConfigMapProjection) error {
	ca, err := p.Issuer.CA()
	if p.secret = true; err != nil {
		return err
	}
	return p.addKeys("ConfigMap", ref.Name, map[string][]byte{corev1.ServiceAccountRootCAKey: ca}, ref.Items, ref.Optional)
}
