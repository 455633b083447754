// Package rollouts stands in for Argo Rollouts: a Rollout becomes the Deployment that it is once a
// release has been promoted.
package rollouts

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"dekube/pkg/manifest"
	"dekube/pkg/operators/operator"
)

const (
	rolloutKind = "Rollout.argoproj.io"
	// hashLabel is what the controller adds to the selectors of a Rollout's Services, to pick one version's pods.
	hashLabel = "rollouts-pod-template-hash"
)

// New returns the stand-in.
func New() operator.Operator {
	return operator.New("argo-rollouts", reconcile, rolloutKind, "AnalysisTemplate.argoproj.io", "ClusterAnalysisTemplate.argoproj.io").Unexported()
}

type rolloutSpec struct {
	Replicas    *int32                 `json:"replicas"`
	Selector    *metav1.LabelSelector  `json:"selector"`
	Template    corev1.PodTemplateSpec `json:"template"`
	WorkloadRef *struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Name       string `json:"name"`
		ScaleDown  string `json:"scaleDown"`
	} `json:"workloadRef"`
}

// needless are the fields about the way from one version to the next.
var needless = []string{
	"strategy", "analysis", "minReadySeconds", "revisionHistoryLimit", "rollbackWindow", "paused", "restartAt",
	"progressDeadlineSeconds", "progressDeadlineAbort",
}

func reconcile(ctx *operator.Input, objects []*manifest.Object) error {
	all := operator.Only(objects, rolloutKind)
	if len(all) == 0 {
		return nil
	}
	for _, o := range ctx.Objects.Of("Service") {
		if service, ok := o.Value.(*corev1.Service); ok && service.Spec.Selector[hashLabel] != "" {
			u, err := o.Unstructured()
			if err != nil {
				return err
			}
			unstructured.RemoveNestedField(u.Object, "spec", "selector", hashLabel)
			if o, err = o.Edited(u); err != nil {
				return err
			}
			ctx.Objects.Put(o)
		}
	}
	return operator.Each(ctx, all, convert)
}

func convert(r *operator.Resource) error {
	spec, err := operator.Spec[rolloutSpec](r, needless...)
	if err != nil {
		return err
	}
	var referred *manifest.Object
	if ref := spec.WorkloadRef; ref != nil {
		referred = r.Ctx.Objects.Get(ref.Kind, r.Namespace, ref.Name)
		var template *corev1.PodTemplateSpec
		if referred != nil {
			template, _ = referred.PodTemplate()
		}
		if template == nil {
			return r.Fault("spec.workloadRef", "it needs %s %q, which is not in the input", ref.Kind, ref.Name)
		}
		// The Rollout's pods take the place of the workload's own.
		r.Replace(referred)
		spec.Template = *template
	}
	if other := r.Ctx.Objects.Get("Deployment", r.Namespace, r.Name); other != nil && other != referred {
		return r.Fault("metadata.name", "a Deployment has this name too: rename one, or refer to the Deployment with spec.workloadRef")
	}
	deployment := &appsv1.Deployment{ObjectMeta: r.Meta(r.Name, r.Labels), Spec: appsv1.DeploymentSpec{
		Replicas: spec.Replicas, Template: spec.Template, Selector: cmp.Or(spec.Selector, &metav1.LabelSelector{MatchLabels: spec.Template.Labels}),
	}}
	deployment.Annotations = r.Annotations
	r.Add(deployment)
	return nil
}
