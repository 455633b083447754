package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"dekube/pkg/kubeapi"
	"dekube/pkg/mirror"
)

// listSilence is the API server's own limit on a list.
const listSilence = time.Minute

// Collection is the objects of one kind in one namespace, or in all if Namespace is empty.
type Collection struct {
	Kind      mirror.Kind
	Namespace string
}

func (c Collection) String() string {
	if c.Namespace == "" {
		return c.Kind.Resource
	}
	return c.Kind.Resource + " in " + c.Namespace
}

// Holds tells whether a place is in the collection.
func (c Collection) Holds(at mirror.Ref) bool {
	return at.Kind == c.Kind && (c.Namespace == "" || c.Namespace == at.Namespace)
}

func (c *Client) collection(of Collection) *rest.Request {
	return c.request("GET", mirror.Ref{Kind: of.Kind, Namespace: of.Namespace})
}

func metadataOnly(r *rest.Request, as string) *rest.Request {
	return r.SetHeader("Accept", "application/json;as="+as+";g=meta.k8s.io;v=v1,application/json")
}

// Probe fails as List would. It reads at most one object's metadata.
func (c *Client) Probe(ctx context.Context, of Collection) error {
	_, err := send(ctx, metadataOnly(c.collection(of), "PartialObjectMetadataList").Param("limit", "1"))
	return err
}

// List visits the metadata of each object, and returns the version from which to Watch.
func (c *Client) List(ctx context.Context, of Collection, visit func(*mirror.Meta)) (version string, err error) {
	request := func() *rest.Request { return metadataOnly(c.collection(of), "PartialObjectMetadataList") }
	return kubeapi.List(ctx, listSilence, request, func(d *json.Decoder) error {
		var item struct{ Metadata mirror.Meta }
		err := d.Decode(&item)
		if err == nil {
			visit(&item.Metadata)
		}
		return err
	})
}

// ListCopies visits each object that has the label of a copy.
func (c *Client) ListCopies(ctx context.Context, of Collection, visit func(*unstructured.Unstructured)) error {
	request := func() *rest.Request { return c.collection(of).Param("labelSelector", mirror.CopySelector) }
	_, err := kubeapi.List(ctx, listSilence, request, func(d *json.Decoder) error {
		var item unstructured.Unstructured
		d.UseNumber()
		if err := d.Decode(&item.Object); err != nil {
			return err
		}
		if err := kjson.ConvertMapNumbers(item.Object, 0); err != nil {
			return err
		}
		// The items of a list of a built-in kind do not say their kind.
		item.SetGroupVersionKind(of.Kind.GroupVersionKind)
		visit(&item)
		return nil
	})
	return err
}

// ErrExpired means that a watch cannot go on from its version, and the objects must be listed again.
var ErrExpired = errors.New("the watch cannot be resumed")

// Watch visits the metadata of each object that changes after some version. It ends without an error
// when the server ends it or has been silent for some time, and returns the version to go on from.
func (c *Client) Watch(ctx context.Context, of Collection, version string, silence time.Duration,
	connected func(), visit func(m *mirror.Meta, deleted bool),
) (string, error) {
	r := metadataOnly(c.collection(of), "PartialObjectMetadata").
		Param("watch", "true").Param("allowWatchBookmarks", "true").Param("resourceVersion", version)
	err := kubeapi.Stream(ctx, r, silence, func(d *json.Decoder) error {
		for connected(); ; {
			var event struct {
				Type   watch.EventType
				Object struct {
					Metadata mirror.Meta
					Message  any
				}
			}
			if err := d.Decode(&event); err != nil {
				return err
			}
			switch event.Type {
			case watch.Error:
				return fmt.Errorf("%w: %v", ErrExpired, event.Object.Message)
			case watch.Added, watch.Modified, watch.Deleted:
				visit(&event.Object.Metadata, event.Type == watch.Deleted)
			}
			version = event.Object.Metadata.ResourceVersion
		}
	})
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, kubeapi.ErrSilent):
		err = nil
	case apierrors.IsResourceExpired(err), apierrors.IsGone(err), apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge):
		err = fmt.Errorf("%w: %w", ErrExpired, err)
	}
	return version, err
}
