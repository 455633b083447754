package edit

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"dekube/pkg/manifest"
	"dekube/pkg/rules/shape"
)

type definition struct {
	Spec struct {
		Names struct {
			Kind string `json:"kind"`
		} `json:"names"`
		Versions []struct {
			Name   string `json:"name"`
			Schema struct {
				OpenAPI *shape.Schema `json:"openAPIV3Schema"`
			} `json:"schema"`
		} `json:"versions"`
	} `json:"spec"`
}

// shapes gives the types of a kind's fields, from its definition where the input has one.
type shapes struct {
	objects *manifest.Set
	known   map[schema.GroupVersionKind]*shape.Shape
}

func shapesOf(objects *manifest.Set) *shapes {
	return &shapes{objects, map[schema.GroupVersionKind]*shape.Shape{}}
}

func (s *shapes) of(kind schema.GroupVersionKind) *shape.Shape {
	if s.known[kind] == nil {
		s.known[kind] = s.find(kind)
	}
	return s.known[kind]
}

func (s *shapes) find(kind schema.GroupVersionKind) *shape.Shape {
	found, builtin := shape.Builtin(kind)
	if builtin {
		return found
	}
	for _, o := range s.objects.Of("CustomResourceDefinition") {
		var d definition
		if !strings.HasSuffix(o.Name, "."+kind.Group) || o.Decode(&d) != nil || d.Spec.Names.Kind != kind.Kind {
			continue
		}
		for _, version := range d.Spec.Versions {
			if version.Name == kind.Version && version.Schema.OpenAPI != nil {
				return version.Schema.OpenAPI.Resource()
			}
		}
	}
	return found
}
