package cluster

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dekube/pkg/kubeapi"
	"dekube/pkg/mirror"
	"dekube/pkg/rules/shape"
)

// shapeLife is short, since a definition may gain fields while mirroring runs.
const shapeLife = time.Minute

// Shape returns the types of a kind's fields. Where the server publishes no schema, rules go by the
// values that the fields have, and the server still checks the result.
func (c *Client) Shape(ctx context.Context, kind mirror.Kind) *shape.Shape {
	known, builtin := shape.Builtin(kind.GroupVersionKind)
	if builtin {
		return known
	}
	if cached, ok := c.shapes.Get(kind); ok {
		return cached.(*shape.Shape)
	}
	var document struct {
		Components struct {
			Schemas map[string]struct {
				shape.Schema
				Kinds []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
			}
		}
	}
	body, err := send(ctx, c.api.Get().AbsPath("openapi/v3", kubeapi.GroupPath(kind.GroupVersion())))
	if err != nil || json.Unmarshal(body, &document) != nil {
		return known
	}
	for _, schema := range document.Components.Schemas {
		if slices.Contains(schema.Kinds, metav1.GroupVersionKind(kind.GroupVersionKind)) && len(schema.Properties) > 0 {
			known = schema.Resource()
			c.shapes.Set(kind, known, shapeLife)
		}
	}
	return known
}
