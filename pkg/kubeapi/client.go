// Package kubeapi is the client of an API server, for exports and for mirroring. It speaks JSON, and
// knows no types.
//
// It reads lists and watches as streams, one object at a time. client-go's own lists and informers
// hold a whole page in memory, and even a page of bare metadata can be huge: kubectl apply repeats
// each object in an annotation.
package kubeapi

import (
	"context"
	"path"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// Client is safe for concurrent use.
type Client struct{ *rest.RESTClient }

// New makes no request.
func New(config *rest.Config) (Client, error) {
	config = rest.CopyConfig(config)
	// Callers bound the number of requests in flight, and the server has its own fairness.
	config.QPS, config.NegotiatedSerializer = -1, scheme.Codecs.WithoutConversion()
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	client, err := rest.UnversionedRESTClientFor(config)
	return Client{client}, err
}

// GroupPath is where the server has the resources of a group.
func GroupPath(group schema.GroupVersion) string {
	if group.Group == "" {
		return path.Join("api", group.Version)
	}
	return path.Join("apis", group.Group, group.Version)
}

// Request starts a request for one object or, without a name, for all of a resource.
func (c Client) Request(verb string, resource schema.GroupVersionResource, namespace, name string) *rest.Request {
	r := c.Verb(verb).Prefix(GroupPath(resource.GroupVersion())).NamespaceIfScoped(namespace, namespace != "").Resource(resource.Resource)
	if name != "" {
		r = r.Name(name)
	}
	return r
}

// Send makes a request, and returns the body of the answer.
func Send(ctx context.Context, r *rest.Request, timeout time.Duration) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result := r.Do(ctx)
	body, _ := result.Raw() // Error gives the same error, with the server's reasons.
	return body, result.Error()
}
