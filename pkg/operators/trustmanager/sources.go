package trustmanager

import (
	"bytes"
	"crypto/x509"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/crypto/x509roots/fallback/bundle"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"dekube/pkg/manifest"
	"dekube/pkg/operators/operator"
	"dekube/pkg/pki"
)

type source struct {
	ConfigMap     *objectSource `json:"configMap"`
	Secret        *objectSource `json:"secret"`
	InLine        string        `json:"inLine"`
	UseDefaultCAs bool          `json:"useDefaultCAs"`
}

type objectSource struct {
	Name           string                `json:"name"`
	Selector       *metav1.LabelSelector `json:"selector"`
	Key            string                `json:"key"`
	IncludeAllKeys bool                  `json:"includeAllKeys"`
}

// gather lists the certificates of all sources, each once. Nothing else of a Secret is copied.
func gather(r *operator.Resource, sources []source, inputs map[string][]*manifest.Object) ([]*x509.Certificate, error) {
	var all []*x509.Certificate
	for i, s := range sources {
		field := fmt.Sprintf("spec.sources[%d]", i)
		var found []*x509.Certificate
		var err error
		switch {
		case s.ConfigMap != nil:
			found, err = s.ConfigMap.read(r, field, "ConfigMap", inputs["ConfigMap"])
		case s.Secret != nil:
			found, err = s.Secret.read(r, field, "Secret", inputs["Secret"])
		case s.InLine != "":
			if found, err = pki.Certificates([]byte(s.InLine)); err != nil {
				err = r.Fault(field+".inLine", "%v", err)
			}
		case s.UseDefaultCAs:
			found = publicRoots()
		}
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	if len(all) == 0 {
		return nil, r.Fault("spec.sources", "they give no certificate")
	}
	slices.SortFunc(all, func(a, b *x509.Certificate) int { return bytes.Compare(a.Raw, b.Raw) })
	return slices.CompactFunc(all, (*x509.Certificate).Equal), nil
}

func (s *objectSource) read(r *operator.Resource, field, kind string, objects []*manifest.Object) ([]*x509.Certificate, error) {
	selector, err := r.Selector(field, s.Selector)
	if err != nil {
		return nil, err
	}
	matches := slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool {
		return o.Name != s.Name && !selector.Matches(labels.Set(o.Labels))
	})
	// Sources are in the namespace where trust-manager is installed, which is not always the usual one.
	elsewhere := func(o *manifest.Object) bool { return o.Namespace != operator.ClusterNamespace }
	if usual := slices.DeleteFunc(slices.Clone(matches), elsewhere); len(usual) > 0 {
		matches = usual
	}
	if len(matches) == 0 && s.Selector == nil {
		return nil, r.Fault(field, "it needs %s %q, which is not in the input", kind, s.Name)
	}
	var all []*x509.Certificate
	for _, o := range matches {
		data, keys := o.Data(), []string{s.Key}
		if s.IncludeAllKeys {
			keys = slices.Sorted(maps.Keys(data))
		}
		for _, key := range keys {
			found, err := pki.Certificates(data[key])
			if err != nil {
				return nil, r.Fault(field, "the key %q of %s %q: %v", key, kind, o.Name, err)
			}
			all = append(all, found...)
		}
	}
	return all, nil
}

// publicRoots gives Mozilla's roots as of this release, so that the output is the same on any machine.
func publicRoots() []*x509.Certificate {
	var roots []*x509.Certificate
	for root := range bundle.Roots() {
		if c, err := x509.ParseCertificate(root.Certificate); err == nil {
			roots = append(roots, c)
		}
	}
	return roots
}
