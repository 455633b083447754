package cluster

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"dekube/pkg/kubeapi"
	"dekube/pkg/report"
)

var kindDenied = report.Code{
	ID: "kind-not-listed", Severity: report.Error,
	Title:  "A kind cannot be listed, so the export may lack objects of it",
	Remedy: "Ask for the right to list it, and export again.",
}

// controlPlane names the namespaces that an export of all namespaces leaves out.
var controlPlane = []string{metav1.NamespaceSystem, metav1.NamespacePublic, "kube-node-lease"}

// listedResources gives what is listed: the kinds that run or route, and the custom ones that convert.
func (e *export) listedResources() (resources []*resource) {
	kinds := slices.Concat(workloadKinds, []schema.GroupKind{serviceKind, ingressKind, configMapKind, claimKind})
	for _, r := range e.api.resources {
		// A bare kind means that of any group, unless Kubernetes has one of that name itself.
		builtIn := slices.ContainsFunc(kinds, func(kind schema.GroupKind) bool { return kind.Kind == r.Kind })
		converts := slices.Contains(e.Kinds, r.groupKind().String()) || slices.Contains(e.Kinds, r.Kind) && !builtIn
		if slices.Contains(kinds, r.groupKind()) || isCustom(r.groupKind()) && converts && !unneeded(r.groupKind()) {
			resources = append(resources, r)
		}
	}
	return resources
}

// list reads the lists side by side, and cleans what could be exported.
func (e *export) list(ctx context.Context) error {
	resources := e.listedResources()
	lists, faults := make([][]*item, len(resources)), make([]error, len(resources))
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(sideBySide)
	requests.Go(func() error { return e.checkNamespace(ctx) })
	for i, r := range resources {
		requests.Go(func() error {
			lists[i], faults[i] = e.api.list(ctx, r, e.Namespace, e.progress.add)
			// A custom resource's conversion webhook may be down while all else works.
			if apierrors.IsForbidden(faults[i]) || isCustom(r.groupKind()) && apierrors.IsInternalError(faults[i]) {
				return nil
			}
			return faults[i]
		})
	}
	if err := requests.Wait(); err != nil {
		return err
	}
	if !slices.Contains(faults, nil) {
		return fmt.Errorf("you may list nothing in %s of context %s: check the name given to -n, and your rights (`kubectl auth can-i --list`)", e.scope(), e.Context)
	}
	for i, r := range resources {
		if faults[i] != nil {
			e.env.Report.Add(kindDenied, report.Subject{Kind: r.Kind}, "", "%v", faults[i])
		}
		for _, it := range lists[i] {
			if e.Namespace != "" || !slices.Contains(controlPlane, it.namespace) {
				e.items[it.id], e.listed = it, append(e.listed, it)
			}
		}
	}
	e.listed = slices.DeleteFunc(e.listed, func(it *item) bool { return it.leaving || e.madeBy(it) != nil })
	cleanAll(e.listed)
	e.listed = slices.DeleteFunc(e.listed, isOldRevision)
	return nil
}

// checkNamespace tells a misspelt namespace from an empty one, if the user may look.
func (e *export) checkNamespace(ctx context.Context) error {
	if e.Namespace == "" {
		return nil
	}
	_, err := kubeapi.Send(ctx, e.api.client.Get().AbsPath("/api/v1/namespaces", e.Namespace), e.api.timeout)
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("namespace %s does not exist in context %s: `kubectl get namespaces` lists those that do", e.Namespace, e.Context)
	}
	return nil
}

func cleanAll(items []*item) {
	var cleaners errgroup.Group
	cleaners.SetLimit(runtime.GOMAXPROCS(0))
	for _, it := range items {
		cleaners.Go(func() error {
			it.clean()
			return nil
		})
	}
	_ = cleaners.Wait() // Each item has its own fault, which counts only if it is chosen.
}

// isOldRevision spots a ReplicaSet that an operator, such as Argo Rollouts, keeps to roll back to.
func isOldRevision(it *item) bool {
	if it.owner == nil || it.object == nil {
		return false
	}
	set, ok := it.object.Value.(*appsv1.ReplicaSet)
	return ok && ptr.Deref(set.Spec.Replicas, 1) == 0
}
