package yamltree

import (
	"fmt"
	"slices"
	"sync/atomic"

	"gopkg.in/yaml.v3"
)

// Fault is a fault at one line of a document.
type Fault struct {
	Line   int
	Reason string
}

func (f *Fault) Error() string { return fmt.Sprintf("line %d: %s", f.Line, f.Reason) }

// Expander replaces the aliases and merge keys of documents with copies, and drops their comments,
// so that any part can stand alone. It is safe for concurrent use.
type Expander struct {
	// Allowance is how many bytes aliases may add, over all documents.
	Allowance int64
	// Strict follows the YAML specification: a repeated key is a fault, and a mapping's own keys win
	// over merged ones. Otherwise a merge key acts where it stands, as in kubectl, and repeated keys
	// stay for the reader to take the last of.
	Strict bool

	spent atomic.Int64
}

const maxDepth = 200

// Expand edits a tree in place.
func (e *Expander) Expand(root *yaml.Node) *Fault { return e.expand(root, 0, false) }

// expand is told whether n is a copy that an alias has made.
func (e *Expander) expand(n *yaml.Node, depth int, copied bool) *Fault {
	if n.Kind == yaml.AliasNode {
		*n, copied = *n.Alias, true
	}
	const nodeCost = 32
	switch {
	case depth > maxDepth:
		return &Fault{n.Line, fmt.Sprintf("values are nested more than %d deep, which is the limit", maxDepth)}
	case copied && e.spent.Add(int64(nodeCost+len(n.Value))) > e.Allowance:
		return &Fault{n.Line, fmt.Sprintf("YAML aliases expand to more than %g MiB, which is the limit", float64(e.Allowance)/(1<<20))}
	case copied:
		n.Content = slices.Clone(n.Content)
	}
	n.Anchor, n.HeadComment, n.LineComment, n.FootComment = "", "", "", ""
	merges := false
	for i, item := range n.Content {
		if copied {
			n.Content[i] = new(*item)
		}
		if fault := e.expand(n.Content[i], depth+1, copied); fault != nil {
			return fault
		}
		merges = merges || item.Tag == "!!merge"
	}
	if n.Kind == yaml.MappingNode && (merges || e.Strict) {
		return e.mergeKeys(n)
	}
	return nil
}

// mergeKeys puts the entries of merged mappings in the place of the merge keys. Of a list of
// mappings, the first wins.
func (e *Expander) mergeKeys(mapping *yaml.Node) *Fault {
	var entries, merged []*yaml.Node
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, sources := pair[0], pair[1:]
		if key.Tag != "!!merge" {
			if e.Strict && lines[key.Value] > 0 {
				return &Fault{key.Line, fmt.Sprintf("the key %q is also on line %d: join the two", key.Value, lines[key.Value])}
			}
			entries, lines[key.Value] = append(entries, pair...), key.Line
			continue
		}
		if pair[1].Kind == yaml.SequenceNode {
			sources = pair[1].Content
		}
		at := len(entries)
		for _, source := range sources {
			switch {
			case source.Kind != yaml.MappingNode:
				return &Fault{source.Line, "the merge key << takes a mapping or a list of mappings"}
			case e.Strict:
				merged = append(merged, source.Content...)
			default:
				entries = slices.Insert(entries, at, source.Content...)
			}
		}
	}
	for pair := range slices.Chunk(merged, 2) {
		if key := pair[0]; lines[key.Value] == 0 {
			entries, lines[key.Value] = append(entries, pair...), key.Line
		}
	}
	mapping.Content = entries
	return nil
}
