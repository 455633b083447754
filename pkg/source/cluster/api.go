package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"dekube/pkg/kubeapi"
	"dekube/pkg/source"
)

const (
	// The first request tells whether there is a server at all. The later ones may be large.
	firstTimeout, laterTimeout = 10 * time.Second, 30 * time.Second
	// sideBySide is how many requests are under way at once.
	sideBySide = 16
)

// resource is a kind that the server has.
type resource struct {
	metav1.APIResource
	apiVersion string
}

func (r *resource) groupKind() schema.GroupKind {
	return schema.GroupKind{Group: r.Group, Kind: r.Kind}
}

// api reads objects as JSON, which is what the rest of dekube decodes.
type api struct {
	client    kubeapi.Client
	timeout   time.Duration
	resources []*resource
}

func connect(ctx context.Context, given *rest.Config) (*api, error) {
	config := rest.CopyConfig(given)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	client, err := kubeapi.New(config)
	if err != nil {
		return nil, err
	}
	config.Timeout = cmp.Or(given.Timeout, firstTimeout)
	first, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	groups, err := source.Interruptible(ctx, first.ServerPreferredNamespacedResources)
	// A cluster often has some broken extension, such as its metrics server.
	if err != nil && (!discovery.IsGroupDiscoveryFailedError(err) || len(groups) == 0) {
		return nil, err
	}
	a := &api{client, cmp.Or(given.Timeout, laterTimeout), nil}
	for _, group := range groups {
		for _, r := range group.APIResources {
			r.Group = schema.FromAPIVersionAndKind(group.GroupVersion, r.Kind).Group
			a.resources = append(a.resources, &resource{r, group.GroupVersion})
		}
	}
	// As in kubectl, a bare name means the kind of Kubernetes itself before a custom one.
	slices.SortFunc(a.resources, func(x, y *resource) int {
		return cmp.Or(strings.Count(x.Group, ".")-strings.Count(y.Group, "."), cmp.Compare(x.Group, y.Group), cmp.Compare(x.Name, y.Name))
	})
	return a, nil
}

// of gives the resource of a kind, or nil.
func (a *api) of(kind schema.GroupKind) *resource {
	if kind == clusterRoles.groupKind() { // Only the kinds within namespaces are discovered.
		return clusterRoles
	}
	for _, r := range a.resources {
		if r.Kind == kind.Kind && r.Group == kind.Group {
			return r
		}
	}
	return nil
}

// typed finds the resource that a user means by "deploy", "Deployment" or "deployments.apps".
func (a *api) typed(word string) (*resource, error) {
	name, group, qualified := strings.Cut(strings.ToLower(word), ".")
	for _, r := range a.resources {
		names := append([]string{r.Name, r.SingularName, strings.ToLower(r.Kind)}, r.ShortNames...)
		if slices.Contains(names, name) && (!qualified || group == r.Group || group == path.Base(r.apiVersion)+"."+r.Group) {
			return r, nil
		}
	}
	return nil, fmt.Errorf("the cluster has no type %q in its namespaces: `kubectl api-resources` lists the types", word)
}

func (a *api) request(r *resource, namespace, name string) *rest.Request {
	return a.client.Request("GET", schema.FromAPIVersionAndKind(r.apiVersion, r.Kind).GroupVersion().WithResource(r.Name), namespace, name)
}

func (a *api) get(ctx context.Context, r *resource, namespace, name string) (*item, error) {
	data, err := kubeapi.Send(ctx, a.request(r, namespace, name), a.timeout)
	if err != nil {
		return nil, err
	}
	return newItem(r, data)
}

// list reads all pages. A token that expires on the way starts it again, once.
func (a *api) list(ctx context.Context, r *resource, namespace string, count func(int)) (items []*item, err error) {
	for range 2 {
		items = nil
		_, err = kubeapi.List(ctx, a.timeout, func() *rest.Request { return a.request(r, namespace, "") }, func(d *json.Decoder) error {
			var raw json.RawMessage
			if err := d.Decode(&raw); err != nil {
				return err
			}
			it, err := newItem(r, raw)
			items = append(items, it)
			count(1)
			return err
		})
		if err == nil {
			return items, nil
		} else if !apierrors.IsResourceExpired(err) {
			break
		}
	}
	return nil, err
}
