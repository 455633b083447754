package generated

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	_ "unsafe" // For go:linkname.

	_ "github.com/Masterminds/sprig/v3" // It owns sprigFunctions.
	"helm.sh/helm/v3/pkg/chart"
)

// sprigFunctions is the table from which Helm's engine copies its functions at each rendering. The
// engine of Helm 3 has no option to replace one, and rewriting the templates would miss the calls in
// text that tpl evaluates. The tests of this package fail if an upgrade of sprig moves the table.
//
//go:linkname sprigFunctions github.com/Masterminds/sprig/v3.genericMap
var sprigFunctions map[string]any

var sprigInUse sync.Mutex

// withFunctions runs render while the table holds the functions that replace makes of the originals.
func withFunctions(replace func(originals map[string]any) map[string]any, render func()) {
	sprigInUse.Lock()
	defer sprigInUse.Unlock()
	originals := maps.Clone(sprigFunctions)
	maps.Copy(sprigFunctions, replace(originals))
	defer func() {
		clear(sprigFunctions)
		maps.Copy(sprigFunctions, originals)
	}()
	render()
}

// enterFunction tells the recorder which template is being rendered.
const enterFunction = "dekubeEnter"

// markTemplates starts each template with a call of enterFunction, which prints nothing and moves no line.
func markTemplates(c *chart.Chart) {
	c.Templates = slices.Clone(c.Templates) // The aliases of a subchart share them.
	for i, t := range c.Templates {
		if !strings.HasPrefix(path.Base(t.Name), "_") {
			c.Templates[i] = &chart.File{Name: t.Name, Data: append([]byte("{{"+enterFunction+" $}}"), t.Data...)}
		}
	}
	for _, dependency := range c.Dependencies() {
		markTemplates(dependency)
	}
}

// sortedKeys and sortedValues stand in for sprig's keys and values, whose order is random.
func sortedKeys(tables ...map[string]any) []string {
	keys := []string{}
	for _, table := range tables {
		keys = append(keys, slices.Sorted(maps.Keys(table))...)
	}
	return keys
}

func sortedValues(table map[string]any) []any {
	values := make([]any, 0, len(table))
	for _, key := range sortedKeys(table) {
		values = append(values, table[key])
	}
	return values
}
