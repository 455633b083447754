package listed

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/strvals"
	"pgregory.net/rapid"

	"dekube/internal/property"
)

func TestAssignmentsOneByOneGiveWhatHelmReadsAtOnce(t *testing.T) {
	keys := rapid.SampledFrom([]string{"a", "b.c", `d\.e`, "f[0]", "g[1].h", `i\=j`})
	for flag, c := range map[string]struct {
		parse  func(string, map[string]any) error
		values []string
	}{
		"set":      {strvals.ParseInto, []string{"", "1", "true", "x=y", `p\,q`, "{r,s}", `{t\},u}`, `v\\`, "w{x"}},
		"set-json": {strvals.ParseJSON, []string{"1", `"a,b"`, `[1,2]`, `{"k":"v,w=x"}`, "null", ` "y" `}},
	} {
		property.Check(t, func(t *rapid.T) {
			var typed []string
			for _, key := range rapid.SliceOfNDistinct(keys, 1, 4, rapid.ID).Draw(t, "keys") {
				typed = append(typed, key+"="+rapid.SampledFrom(c.values).Draw(t, "value"))
			}
			argument, want, got := strings.Join(typed, ","), map[string]any{}, map[string]any{}
			err := c.parse(argument, want)
			for _, one := range split(flag, argument) {
				err = errors.Join(err, c.parse(one.Key+"="+one.Value, got))
			}
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("--%s %s: got %v, want %v: %v", flag, argument, got, want, err)
			}
		})
	}
}
