package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"dekube/pkg/rules"
	"dekube/pkg/rules/shape"
)

// DefaultMaxTargets is the limit on the copies of one source, unless the user sets another.
const DefaultMaxTargets = 1000

// Options are what a run adds to the annotations of its sources.
type Options struct {
	Origin Origin
	// Folders are the origins of the folders that a run reads, each with all that is below it.
	Folders []Origin
	// Selector is the label selector of an ad hoc run.
	Selector string
	// Targets and Name replace those in the annotations, if they are set.
	Targets *Targets
	Name    *rules.Template
	// Rules apply after those in the annotations. RulesFault is why they cannot be read.
	Rules      rules.Set
	RulesFault error
	Strict     bool
	Prune      Pruning
	MaxTargets int
	// Remote is set where the sources are not in the cluster that gets the copies, so that a
	// source's own namespace can be a target.
	Remote bool
	Cache  *rules.Cache
}

func (o *Options) flags() Flags {
	var given []string
	if o.Targets != nil {
		given = append(given, FlagTo)
	}
	if len(o.Rules) > 0 {
		given = append(given, FlagRules)
	}
	return Flags(strings.Join(given, " "))
}

// Source is an object to be mirrored, or a former one that may still have copies.
type Source struct {
	Ref
	UID types.UID
	// Refusal is why no copy of the source can be written.
	Refusal error
	// Stopped is why the source is to have no copies.
	Stopped string
	// Gone is set for a former source.
	Gone     bool
	Targets  *Targets
	Rules    rules.Set
	Recreate bool
	// Shape gives the types of the fields. It may be replaced before the first Render.
	Shape *shape.Shape

	options *Options
	// revoked is set if the source is deleted or excluded, which prunes in ad hoc runs too.
	revoked bool
	// strict blocks a copy for any failing rule, and lenient only for one on a Secret's data.
	strict, lenient bool
	maxTargets      int
	name            *rules.Template
	content         map[string]any
	variables       rules.Variables
}

func bareSource(ref Ref, options *Options) *Source {
	return &Source{
		Ref: ref, Targets: &Targets{}, options: options, maxTargets: options.MaxTargets,
		variables: rules.Variables{SourceNamespace: ref.Namespace, SourceName: ref.Name},
	}
}

// Dropped returns a former source that the run no longer picks, or that its chart no longer renders.
func Dropped(ref Ref, options *Options) *Source {
	s := bareSource(ref, options)
	s.Gone, s.Stopped = true, "the object is no longer a source"
	return s
}

// Deleted returns a former source whose object was deleted from its cluster.
func Deleted(ref Ref, options *Options) *Source {
	s := bareSource(ref, options)
	s.Gone, s.revoked, s.Stopped = true, true, "the source was deleted"
	return s
}

// NewSource reads an object's mirroring annotations. It changes neither the object nor the options.
func NewSource(ref Ref, object *unstructured.Unstructured, options *Options) *Source {
	s, meta := bareSource(ref, options), MetaOf(object)
	s.UID, s.content = object.GetUID(), portable(ref.Kind, object.Object)
	s.Shape, _ = shape.Builtin(ref.Kind.GroupVersionKind)
	s.variables.Labels, s.variables.Annotations = meta.Labels, withoutContent(meta.Annotations)
	if meta.Owner() != nil && !options.Origin.Rendered() {
		s.Refusal = errors.New("it is a copy, and a copy is never a source: mirror the original")
	} else {
		s.Refusal = s.readSettings(options)
	}
	return s
}

// Content is the source without its local part. It must not be changed.
func (s *Source) Content() map[string]any { return s.content }

// Origin is the origin that the source's copies get.
func (s *Source) Origin() Origin { return s.options.Origin }

func (s *Source) readSettings(options *Options) error {
	var faults []error
	read := func(from map[string]string, key string) (on, off bool) {
		text, present := from[key]
		on, err := strconv.ParseBool(text)
		if present && err != nil {
			faults = append(faults, fmt.Errorf(`%s is %q: write "true" or "false"`, key, text))
		}
		return on, err == nil && !on
	}
	annotations := s.variables.Annotations
	byAnnotation, _ := read(annotations, KeyExclude)
	byLabel, _ := read(s.variables.Labels, KeyExclude)
	// No fault in another setting may keep a Secret from being revoked.
	if byAnnotation || byLabel {
		s.revoked, s.Stopped = true, "the source is excluded by "+KeyExclude
		return nil
	}
	read(annotations, KeySync)
	s.Recreate, _ = read(annotations, KeyRecreate)
	s.strict, s.lenient = read(annotations, KeyStrict)
	s.strict = s.strict || options.Strict
	return cmp.Or(append(faults, checkMirrorable(s.Kind, s.content), s.readTargets(options), s.readName(options), s.readRules(options))...)
}

func (s *Source) readName(options *Options) (err error) {
	text, present := s.variables.Annotations[KeyTargetName]
	if s.name = options.Name; s.name != nil || !present {
		return nil
	}
	if s.name, err = rules.ParseTemplate(text); err != nil {
		return fmt.Errorf("%s: %w", KeyTargetName, err)
	}
	return nil
}

func (s *Source) readTargets(options *Options) error {
	if text, present := s.variables.Annotations[KeyMaxTargets]; present {
		limit, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || limit < 0 {
			return fmt.Errorf("%s is %q: write a whole number", KeyMaxTargets, text)
		}
		s.maxTargets = min(s.maxTargets, limit)
	}
	targets := options.Targets
	if targets == nil {
		var err error
		if targets, err = ParseTargets(s.variables.Annotations[KeyTargets], nil); err != nil {
			return fmt.Errorf("%s: %w", KeyTargets, err)
		}
	}
	s.Targets = targets
	return nil
}

func (s *Source) readRules(options *Options) error {
	for _, key := range slices.Sorted(maps.Keys(s.variables.Annotations)) {
		// Rules under a mistyped key would silently not apply.
		if key != KeyTransform && strings.HasPrefix(key, "kubemirror") && strings.Contains(s.variables.Annotations[key], "path:") {
			return fmt.Errorf("the annotation %s holds rules: rename it to %s", key, KeyTransform)
		}
	}
	own, err := options.Cache.Parse(s.variables.Annotations[KeyTransform], "transform")
	if err = errors.Join(err, options.RulesFault); err != nil {
		return fmt.Errorf("the rules cannot be read: %w", err)
	}
	s.Rules = slices.Concat(own, options.Rules)
	return nil
}

// checkMirrorable refuses tokens and Helm's release records, which are valid only in their own namespace.
func checkMirrorable(kind Kind, content map[string]any) error {
	secretType, _ := content["type"].(string)
	switch {
	case kind == Secret && (secretType == string(corev1.SecretTypeServiceAccountToken) || secretType == string(corev1.SecretTypeBootstrapToken)):
		return fmt.Errorf("a Secret of type %s is never mirrored", secretType)
	case kind == Secret && strings.HasPrefix(secretType, "helm.sh/release"),
		kind.Plain() && mapAt(content, "metadata", "labels")["owner"] == "helm" && mapAt(content, "data")["release"] != nil:
		return errors.New("a Helm release record is never mirrored")
	}
	return nil
}

// Owns tells whether a copy is this source's to change or delete.
func (s *Source) Owns(c *Copy) bool {
	if c == nil || c.Owner == nil || c.Owner.Source(s.Kind) != s.Ref || !s.options.Answers(c.Owner.Origin) {
		return false
	}
	// An object that this run's selector does not pick may be another run's source.
	return !s.Gone || s.options.Selector == "" || c.Owner.Selector == s.options.Selector
}
