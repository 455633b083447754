package output

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"dekube/internal/property"
)

func TestABlockLeavesTheRestOfTheFile(t *testing.T) {
	lines := rapid.SliceOf(rapid.SampledFrom([]string{"*.log\n", "!keep\r\n", "\n", "# Begin dekube: passwords and data.\n", "no-end"}))
	property.Check(t, func(t *rapid.T) {
		before, after := strings.Join(lines.Draw(t, "before"), ""), "later\n"
		once := string(withBlock([]byte(before), "dekube", []string{"/old/"})) + after
		twice := string(withBlock([]byte(once), "dekube", []string{"/new/"}))
		if !strings.HasPrefix(once, before) || twice != strings.Replace(once, "/old/", "/new/", 1) {
			t.Fatalf("%q became %q, then %q", before, once, twice)
		}
	})
}
