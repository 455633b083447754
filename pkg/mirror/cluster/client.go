// Package cluster reads and writes sources and copies in one API server.
package cluster

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"dekube/pkg/kubeapi"
	"dekube/pkg/mirror"
)

// requestTimeout is a little over the longest that an admission webhook may take.
const requestTimeout = 40 * time.Second

// Namespace is the kind of namespaces, for List and Watch.
var Namespace = mirror.Kind{GroupVersionKind: schema.GroupVersionKind{Version: "v1", Kind: "Namespace"}, Resource: "namespaces"}

// Client is safe for concurrent use.
type Client struct {
	// Config is that of the client's requests.
	Config *rest.Config

	api    kubeapi.Client
	shapes *cache.Expiring
}

// New makes no request.
func New(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // The clients for Events and Leases share this config, and need no rate limit either.
	client, err := kubeapi.New(config)
	return &Client{Config: config, api: client, shapes: cache.NewExpiring()}, err
}

func (c *Client) request(verb string, at mirror.Ref) *rest.Request {
	return c.api.Request(verb, at.Kind.GroupVersion().WithResource(at.Kind.Resource), at.Namespace, at.Name)
}

func send(ctx context.Context, r *rest.Request) ([]byte, error) {
	return kubeapi.Send(ctx, r, requestTimeout)
}

func object(body []byte, err error) (*unstructured.Unstructured, error) {
	if err != nil {
		return nil, err
	}
	u := &unstructured.Unstructured{}
	return u, kjson.Unmarshal(body, &u.Object)
}

// Get returns nil for an object that does not exist.
func (c *Client) Get(ctx context.Context, at mirror.Ref) (*unstructured.Unstructured, error) {
	u, err := object(send(ctx, c.request("GET", at)))
	// Copies are deleted on the strength of this answer, so a proxy's 404 page does not count.
	if status := (*apierrors.StatusError)(nil); apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) &&
		errors.As(err, &status) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Name != "" {
		return nil, nil
	}
	return u, err
}

// Create returns the object as it was stored, or with dryRun as it would be.
func (c *Client) Create(ctx context.Context, at mirror.Ref, content map[string]any, dryRun bool) (*unstructured.Unstructured, error) {
	at.Name = ""
	return c.write(ctx, c.request("POST", at), at.Kind, content, dryRun)
}

// Update replaces an object, if it still has the content's resource version.
func (c *Client) Update(ctx context.Context, at mirror.Ref, content map[string]any, dryRun bool) (*unstructured.Unstructured, error) {
	return c.write(ctx, c.request("PUT", at), at.Kind, content, dryRun)
}

func (c *Client) write(ctx context.Context, r *rest.Request, kind mirror.Kind, content map[string]any, dryRun bool) (*unstructured.Unstructured, error) {
	body, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	if dryRun {
		r = r.Param("dryRun", metav1.DryRunAll)
	}
	if c.Config.WarningHandler != nil {
		r = r.WarningHandler(maskedWarnings{c.Config.WarningHandler, content})
	}
	if kind.Plain() {
		r = r.SetHeader("Accept", runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON)
	}
	answer, err := send(ctx, r.Param("fieldManager", mirror.Manager).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body))
	if err != nil || json.Valid(answer) {
		return object(answer, err)
	}
	return fromProtobuf(answer)
}

// fromProtobuf reads the form in which the API server answers most cheaply.
func fromProtobuf(answer []byte) (*unstructured.Unstructured, error) {
	typed, _, err := scheme.Codecs.UniversalDeserializer().Decode(answer, nil, nil)
	if err != nil {
		return nil, err
	}
	if metadata, ok := typed.(metav1.Object); ok {
		// Of each writer, only the name is read.
		for i := range metadata.GetManagedFields() {
			metadata.GetManagedFields()[i].FieldsV1 = nil
		}
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	return &unstructured.Unstructured{Object: fields}, err
}

// maskedWarnings hides a Secret's values in the warnings about its write, since an admission policy may quote them.
type maskedWarnings struct {
	next    rest.WarningHandler
	written map[string]any
}

func (m maskedWarnings) HandleWarningHeader(code int, agent, text string) {
	m.next.HandleWarningHeader(code, agent, new(mirror.Secrets).Mask(text, m.written))
}

// Delete deletes a copy, if it is still the very object whose marks were read.
func (c *Client) Delete(ctx context.Context, at mirror.Ref, seen *mirror.Copy) error {
	body, err := json.Marshal(metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: &seen.UID, ResourceVersion: &seen.Version},
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	})
	if err == nil {
		_, err = send(ctx, c.request("DELETE", at).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body))
	}
	return err
}

// ID tells this cluster from others, whatever a kubeconfig calls it. It is the UID of kube-system
// or, for a user who may not read that, a digest of the server's address and authority.
func (c *Client) ID(ctx context.Context) (string, error) {
	system, err := c.Get(ctx, mirror.Ref{Kind: Namespace, Name: metav1.NamespaceSystem})
	switch {
	case system != nil:
		return string(system.GetUID()), nil
	case err != nil && !apierrors.IsForbidden(err):
		return "", err
	}
	config := rest.CopyConfig(c.Config)
	if err := rest.LoadTLSFiles(config); err != nil {
		return "", err
	}
	sum := sha256.Sum256(slices.Concat([]byte(config.Host), config.CAData))
	return hex.EncodeToString(sum[:16]), nil
}
