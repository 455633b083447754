package mirror

import (
	"slices"
	"strconv"
	"strings"

	"dekube/pkg/rules"
)

// What users put on sources and namespaces.
const (
	KeySync       = rules.Prefix + "sync"
	KeyTargets    = rules.Prefix + "target-namespaces"
	KeyTargetName = rules.Prefix + "target-name"
	KeyTransform  = rules.Prefix + "transform"
	KeyStrict     = rules.Prefix + "transform-strict"
	KeyExclude    = rules.Prefix + "exclude"
	KeyMaxTargets = rules.Prefix + "max-targets"
	KeyRecreate   = rules.Prefix + "recreate-on-immutable-change"
	KeyAllow      = rules.Prefix + "allow-mirrors"
)

// The marks of a copy. They are stored in clusters, so their meaning never changes.
const (
	LabelMirror    = rules.Prefix + "mirror"
	LabelManagedBy = rules.Prefix + "managed-by"

	KeySourceNamespace = rules.Prefix + "source-namespace"
	KeySourceName      = rules.Prefix + "source-name"
	KeySourceUID       = rules.Prefix + "source-uid"
	KeySourceOrigin    = rules.Prefix + "source-origin"
	// KeySourceSelector holds the label selector that picked the source, so that a later run with the
	// same selector knows the copies of sources that it no longer finds.
	KeySourceSelector = rules.Prefix + "source-selector"
	// KeyPlace holds the copy's own NAMESPACE/NAME, so that a duplicate of it elsewhere is not taken for ours.
	KeyPlace = rules.Prefix + "mirrored-to"
	// KeyFlags lists the flags that have shaped the copy, which a run without them cannot know.
	KeyFlags = rules.Prefix + "mirrored-with"

	// Manager is the value of LabelManagedBy, and the field manager of every write.
	Manager     = "dekube"
	predecessor = "kubemirror"
)

// CopySelector is the label selector for all copies.
const CopySelector = LabelMirror + "=true"

// Flags is the value of KeyFlags.
type Flags string

// The flags that a copy records.
const (
	FlagTo    = "--to"
	FlagRules = "--rules"
)

// Has tells whether a flag is listed.
func (f Flags) Has(flag string) bool { return slices.Contains(strings.Fields(string(f)), flag) }

// Owner is the source that a copy belongs to. The source has the copy's kind.
type Owner struct {
	Namespace, Name string
	Origin          Origin
	// Selector is the value of KeySourceSelector.
	Selector string
	Flags    Flags
}

// Source returns the place of the owner of a copy that has some kind.
func (o *Owner) Source(kind Kind) Ref { return Ref{kind, o.Namespace, o.Name} }

// Owner reads an object's marks. It returns nil for an object that is not a copy, even one that a user
// has made from a copy, marks and all.
func (m *Meta) Owner() *Owner {
	if m.Labels[LabelMirror] != "true" {
		return nil
	}
	marks := m.Annotations
	owner := &Owner{marks[KeySourceNamespace], marks[KeySourceName], Origin(marks[KeySourceOrigin]), marks[KeySourceSelector], Flags(marks[KeyFlags])}
	place, marked := marks[KeyPlace]
	// Copies by kubemirror and by release 0.1.0 have no such mark, and always have their source's name.
	inPlace := place == m.Namespace+"/"+m.Name || !marked && owner.Name == m.Name
	switch by := m.Labels[LabelManagedBy]; {
	case !inPlace || owner.Namespace == "" || owner.Name == "":
		return nil
	case by == predecessor && owner.Origin == "":
		owner.Origin = Annotated
	case by != Manager || owner.Origin == "" || m.createdByAnother():
		return nil
	}
	return owner
}

// createdByAnother goes by the API server's record of an object's writers, which a duplicate does not inherit.
func (m *Meta) createdByAnother() bool {
	return len(m.Writers) > 0 && !slices.ContainsFunc(m.Writers, func(w Writer) bool {
		// The server itself uses the last two names, for writers of which it has lost track.
		return w.Manager == Manager || w.Manager == "ancient-changes" || w.Manager == "before-first-apply"
	})
}

const keyResourcePolicy = "helm.sh/resource-policy"

// hasKeepPolicy reads the annotation as Helm does.
func hasKeepPolicy(annotations map[string]string) bool {
	return strings.EqualFold(strings.TrimSpace(annotations[keyResourcePolicy]), "keep")
}

// IsAnnotated tells whether an object asks to be mirrored. A value that is neither true nor false
// counts as yes, so that the typo is reported and the object's copies are not pruned.
func IsAnnotated(annotations map[string]string) bool {
	text, present := annotations[KeySync]
	enabled, err := strconv.ParseBool(text)
	return present && (enabled || err != nil)
}
