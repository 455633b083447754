package support

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"dekube/internal/docpage"
)

// visit calls see for each field of each type that the table must cover, a type at a time.
func visit(see func(t reflect.Type, name string, entry field)) {
	queue := []reflect.Type{
		reflect.TypeFor[corev1.PodSpec](), reflect.TypeFor[corev1.ServiceSpec](), reflect.TypeFor[corev1.PersistentVolumeClaimSpec](),
		reflect.TypeFor[appsv1.StatefulSetSpec](), reflect.TypeFor[batchv1.JobSpec](), reflect.TypeFor[batchv1.CronJobSpec](),
	}
	seen := map[reflect.Type]bool{}
	for len(queue) > 0 {
		t := queue[0]
		if queue = queue[1:]; seen[t] {
			continue
		}
		seen[t] = true
		var below []reflect.Type
		for f := range t.Fields() {
			name := jsonName(f)
			entry := lookUp(t.Name(), name)
			if name == "" || entry.fate == isNested {
				below = append(below, inner(f.Type))
			}
			if name != "" {
				see(t, name, entry)
			}
		}
		queue = append(below, queue...)
	}
}

func TestEveryFieldHasAFate(t *testing.T) {
	existing := map[string]bool{}
	visit(func(typ reflect.Type, name string, entry field) {
		existing[typ.Name()+"."+name] = true
		if entry.fate == 0 {
			t.Errorf("%s.%s is neither converted, reported nor listed as harmless", typ.Name(), name)
		}
	})
	for typ, entries := range table {
		for names := range entries {
			for name := range strings.FieldsSeq(names) {
				if !existing[typ+"."+name] {
					t.Errorf("the table has %s.%s, which no type has, or has it twice", typ, name)
				}
				delete(existing, typ+"."+name)
			}
		}
	}
}

func TestDocsOfFields(t *testing.T) {
	type row struct {
		typ   string
		names []string
		field
	}
	var rows []*row
	visit(func(typ reflect.Type, name string, entry field) {
		for _, r := range rows {
			if r.typ == typ.Name() && r.fate == entry.fate && r.note == entry.note {
				r.names = append(r.names, name)
				return
			}
		}
		if entry.fate != isNested {
			rows = append(rows, &row{typ.Name(), []string{name}, entry})
		}
	})
	var page strings.Builder
	page.WriteString(`# Fields

<!-- Generated from pkg/converters/support/table.go by "make docs". -->

What becomes of each field of a pod, a Service, a claim and their controllers under Compose.
[What converts](converts.md) explains the mechanisms.

- **converted**: it is reproduced, as the last column says.
- **harmless**: it changes nothing that a container on one machine can see.
- **reported**: it is lost, and setting it gives the warning ` + "`field-lost`" + `.
`)
	for i, r := range rows {
		if i == 0 || rows[i-1].typ != r.typ {
			fmt.Fprintf(&page, "\n## %s\n\n| Fields | Fate | |\n| --- | --- | --- |\n", r.typ)
		}
		word := map[fate]string{isConverted: "converted", isHarmless: "harmless", isLost: "reported"}[r.fate]
		fmt.Fprintf(&page, "| `%s` | %s | %s |\n", strings.Join(r.names, "`, `"), word, r.note)
	}
	docpage.Check(t, "../../../docs/fields.md", page.String())
}
